import { instance } from "@viz-js/viz";
import { expect, it } from "vitest";
import { loopUnit, Region, regionsToDot, regionUnit } from "../../src/analysis/index.ts";
import { IRBuilder, parseModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { stronglyConnectedComponents } from "../../src/support/graph/components.ts";
import { analyse, analyseText, cfgText, effort, randomCfg, randomSource } from "./helpers.ts";

// A nest of two loops, then a diamond.
const example = () =>
  analyseText(
    cfgText({
      entry: ["outer"],
      outer: ["inner", "fork"],
      inner: ["inner", "latch"],
      latch: ["outer"],
      fork: ["left", "right"],
      left: ["join"],
      right: ["join"],
      join: ["end"],
      end: [],
    }),
  );
const names = (items) => items.map((item) => item.name);

it("describes a region", () => {
  const { regions, named, loops } = example();
  const [nest, inner, diamond] = [named.outer, named.inner, named.left].map((block) => regions.regionOf(block));
  expect(names([nest, inner, diamond])).toEqual(["outer => fork", "inner => latch", "fork => join"]);
  expect([inner.depth, inner.parent, nest.isSimple, diamond.isSimple]).toEqual([2, nest, true, false]);
  expect(names(diamond.exitingBlocks())).toEqual(["left", "right"]);
  expect(names(nest.blocks())).toEqual(["outer", "inner", "latch"]);
  expect(names(nest.elements())).toEqual(["outer", "inner => latch", "latch"]);
  expect(stronglyConnectedComponents([nest.elementAt(nest.entry)], nest.elementSuccessors)).toEqual([nest.elements()]);
  expect([nest.contains(named.latch.terminator), nest.contains(named.fork)]).toEqual([true, false]);
  expect(nest.outermostLoopAroundBlock(loops, named.inner).header).toBe(named.outer);
  expect(inner.outermostLoopAroundBlock(loops, named.inner).header).toBe(named.inner);
  expect(nest.expanded().name).toBe("outer => join");
  expect(names(nest.expanded().elements())).toEqual(["outer => fork", "fork => join"]);
  expect(regions.commonRegion(named.inner, named.latch)).toBe(nest);
  expect(regions.commonRegion(inner, diamond)).toBe(regions.topLevel);
  expect([regions.furthestExit(named.outer), regions.furthestExit(named.left)]).toEqual([named.end, named.join]);
  expect(regions.statistics()).toEqual({ regions: 4, simpleRegions: 2 });
});

it("counts as simple the regions that say they are", () => {
  for (let seed = 0; seed < 150 * effort; seed++) {
    const { regions } = analyseText(cfgText(randomCfg(randomSource(seed))));
    const simple = regions.topLevel.preorder().filter((region) => region.isSimple);
    expect(regions.statistics().simpleRegions, `seed ${seed}`).toBe(simple.length);
  }
});

it("refuses an edit that would make a cycle or take from another region, and leaves the tree as it was", () => {
  const { regions, named } = example();
  const { topLevel } = regions;
  const [nest, inner] = [named.outer, named.inner].map((block) => regions.regionOf(block));
  expect(() => inner.addSubregion(topLevel)).toThrow("cannot be put inside itself");
  expect(() => topLevel.transferChildrenTo(inner)).toThrow("outer => fork cannot be put inside itself");
  expect(() => nest.transferChildrenTo(inner)).toThrow("inner => latch cannot be put inside itself");
  const arm = new Region(regions, named.left, named.join);
  expect(() => topLevel.addSubregion(arm, { adopt: true })).toThrow("cannot adopt");
  expect(() => arm.addSubregion(arm)).toThrow("cannot be put inside itself");
  regions.verify();
});

it("answers containment and expansion as the sets of blocks do", () => {
  for (let seed = 0; seed < 150 * effort; seed++) {
    const { regions, loops, fn } = analyseText(cfgText(randomCfg(randomSource(seed))));
    const canonical = regions.topLevel.preorder();
    for (const region of [...canonical, ...canonical.flatMap((region) => region.expanded() ?? [])]) {
      region.verify();
      const blocks = new Set(region.blocks());
      const hasAll = (others) => others.every((block) => blocks.has(block));
      expect(fn.blocks.filter((block) => region.contains(block) !== blocks.has(block))).toEqual([]);
      expect(
        loops.preorder().filter((loop) => region.contains(loop) !== hasAll(loop.blocks)),
        `seed ${seed}`,
      ).toEqual([]);
      expect(
        names(canonical.filter((other) => region.contains(other) !== hasAll(other.blocks()))),
        `seed ${seed}`,
      ).toEqual([]);
    }
    for (const block of fn.blocks) {
      const exit = regions.furthestExit(block);
      if (exit !== null) new Region(regions, block, exit).verify();
    }
  }
});

it("adds a subregion that adopts what it contains, and takes it out again", () => {
  const { regions, named, fn } = example();
  const both = new Region(regions, named.outer, named.end);
  regions.topLevel.addSubregion(both, { adopt: true });
  regions.verify();
  expect(names(both.children)).toEqual(["outer => fork", "fork => join"]);
  expect(regions.regionOf(named.join)).toBe(both);

  both.transferChildrenTo(regions.topLevel);
  regions.topLevel.removeSubregion(both);
  expect(() => regions.verify()).toThrow("block %join is recorded in another region");
  regions.setRegionOf(named.join, regions.topLevel);
  expect(regions.equals(analyse(fn).regions)).toBe(true);
});

it("replaces bounds, alone or in every subregion that shares them", () => {
  const { regions, named } = example();
  const both = new Region(regions, named.outer, named.join);
  regions.topLevel.addSubregion(both, { adopt: true });
  both.replaceEntryRecursively(named.entry);
  both.replaceExitRecursively(named.end);
  expect(names(both.preorder())).toEqual(["entry => end", "entry => fork", "inner => latch", "fork => end"]);
  both.replaceExit(named.left);
  expect(names(both.children)).toEqual(["entry => fork", "fork => end"]);
  expect(() => both.verify()).toThrow("broken region entry => left");
});

it("follows the split of any block", () => {
  for (let seed = 0; seed < 200 * effort; seed++) {
    const random = randomSource(seed);
    const { regions, dominators, fn } = analyseText(cfgText(randomCfg(random)));
    const head = random.pick(dominators.preorder());
    const tail = fn.addBlock("tail", head.next);
    tail.takeTail(head.terminator);
    new IRBuilder(head).br(tail);
    dominators.insertBelow(head, tail);
    regions.afterSplit(head, tail);
    regions.verify();
    expect(dominators.equals(analyse(fn).dominators)).toBe(true);
  }
});

it("runs loop and region passes from the inside out", () => {
  const seen = [];
  const recorder = (unit) => ({ name: "record", unit, run: (subject) => seen.push(unit.describe(subject)) > 0 });
  new PassManager().add(recorder(loopUnit), recorder(regionUnit)).run(example().fn.module);
  expect(seen).toEqual([
    "inner",
    "outer",
    "inner => latch",
    "outer => fork",
    "fork => join",
    "entry => <Function Return>",
  ]);
});

it("calls a loop without a name by its header's number", () => {
  const module = parseModule("define void @f() {\n  br label %1\n1:\n  br label %1\n}");
  const seen = [];
  const watch = { beforePass: (_, site) => seen.push(site.describe()) };
  new PassManager([watch]).add({ name: "idle", unit: loopUnit, run: () => false }).run(module);
  expect(seen).toEqual(["loop '%1' of function 'f'"]);
});

it("draws regions as nested boxes, and keeps names as text", async () => {
  const { regions, named } = example();
  named.inner.name = 'a"]; x [label="\\N &lt; <b>';
  const viz = await instance();
  const graph = viz.renderJSON(regionsToDot(regions));
  const clusters = graph.objects.filter(({ name }) => name.startsWith("cluster"));
  expect(clusters.map((cluster) => cluster.nodes.length)).toEqual(expect.arrayContaining([9, 3, 1]));
  expect(graph.objects).toHaveLength(4 + 9);
  const svg = viz.renderString(regionsToDot(regions), { format: "svg" });
  expect(svg).toContain(">a&quot;]; x [label=&quot;\\N &amp;lt; &lt;b&gt;:</text>");
  expect(regionsToDot(regions, { instructions: false })).not.toContain("br ");
});

it("takes 10,000 loops in a row and 1,000 in a nest", () => {
  const row = Array.from({ length: 10_000 }, (_, i) => [`h${i}`, [`h${i}`, `h${i + 1}`]]);
  const flat = analyseText(cfgText({ entry: ["h0"], ...Object.fromEntries(row), h10000: [] }));
  expect([flat.loops.topLevel.length, flat.regions.topLevel.children.length]).toEqual([10_000, 10_000]);
  const nest = Array.from({ length: 1000 }, (_, i) => [
    [`h${i}`, [`h${i + 1}`, `x${i}`]],
    [`x${i}`, i === 0 ? [] : [`h${i - 1}`]],
  ]);
  const deep = analyseText(cfgText({ entry: ["h0"], ...Object.fromEntries(nest.flat()), h1000: ["h999"] }));
  expect([deep.loops.depthOf(deep.named.h1000), deep.regions.regionOf(deep.named.h1000).depth]).toEqual([1000, 1000]);
});
