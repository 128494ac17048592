import fc from "fast-check";
import { expect, it } from "vitest";
import { stronglyConnectedComponents } from "../../src/support/graph/components.ts";
import { Dominance } from "../../src/support/graph/dominance.ts";
import { addFrontiers, iteratedFrontier } from "../../src/support/graph/frontiers.ts";
import { sinks } from "../../src/support/graph/sinks.ts";
import { postorder, preorder, reversePostorder } from "../../src/support/graph/traversal.ts";

const graphs = fc
  .integer({ min: 1, max: 12 })
  .chain((n) => fc.array(fc.array(fc.nat(n - 1), { maxLength: 3 }), { minLength: n, maxLength: n }));

function forAllGraphs(check) {
  const property = fc.property(graphs, (lists) => {
    check([...lists.keys()], (node) => lists[node]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
}

it("walks in the order of the edges", () => {
  const edges = (node) => ({ a: ["b", "c"], b: ["d"], c: ["d", "a"], d: [] })[node];
  expect(preorder(["a"], edges).join("")).toBe("abdc");
  expect(postorder(["a"], edges).join("")).toBe("dbca");
  expect(reversePostorder(["a"], edges).join("")).toBe("acbd");
});

it("groups exactly the nodes that reach each other, in topological order", () => {
  forAllGraphs((nodes, edges) => {
    const components = stronglyConnectedComponents(nodes, edges);
    const rank = (node) => components.findIndex((component) => component.includes(node));
    const reaches = (a, b) => preorder([a], edges).includes(b);
    for (const a of nodes) {
      expect(nodes.filter((b) => rank(a) === rank(b))).toEqual(nodes.filter((b) => reaches(a, b) && reaches(b, a)));
      expect(edges(a).filter((b) => rank(b) < rank(a))).toEqual([]);
    }
  });
});

it("says a dominates b when removing a cuts b off", () => {
  forAllGraphs((nodes, edges) => {
    const tree = new Dominance([0], edges);
    for (const a of nodes) {
      const without = preorder([0], edges, new Set([a]));
      expect(nodes.filter((b) => tree.dominates(a, b))).toEqual(nodes.filter((b) => !without.includes(b)));
    }
  });
});

it("finds frontiers and iterated frontiers as they are defined", () => {
  forAllGraphs((nodes, edges) => {
    const tree = new Dominance([0], edges);
    const frontiers = new Map();
    addFrontiers(tree, (node) => nodes.filter((from) => edges(from).includes(node)), frontiers);
    const frontier = (node) => [...(frontiers.get(node) ?? [])];
    for (const a of tree.preorder()) {
      const targets = tree.preorder(a).flatMap(edges);
      expect(frontier(a).sort()).toEqual([...new Set(targets.filter((b) => !tree.properlyDominates(a, b)))].sort());
      expect(iteratedFrontier(tree, edges, [a]).sort()).toEqual(preorder(frontier(a), frontier).sort());
    }
  });
});

it("picks sinks that every node reaches and that do not reach each other", () => {
  forAllGraphs((nodes, edges) => {
    const predecessors = (node) => nodes.filter((from) => edges(from).includes(node));
    const roots = sinks(nodes, edges, predecessors);
    expect(preorder(roots, predecessors)).toHaveLength(nodes.length);
    for (const root of roots) expect(preorder([root], edges).filter((node) => roots.includes(node))).toEqual([root]);
  });
});

it("takes a cycle of 100,000 nodes", () => {
  const edges = (node) => [(node + 1) % 100_000];
  expect(stronglyConnectedComponents([0], edges)).toHaveLength(1);
  expect(new Dominance([0], edges).depth(99_999)).toBe(99_999);
});
