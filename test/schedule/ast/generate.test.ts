import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  type AstNode,
  BudgetExceededError,
  descendantsOf,
  generateAst,
  InputError,
  parseScheduleTree,
  printC,
  replaceNode,
  type ScheduleNode,
  UnionSet,
  withBudget,
} from "../../../src/presburger.ts";
import { root } from "../../helpers/oracles.ts";
import { interpret, spell } from "./interpret.ts";

/** A tree in which each argument is a node, and the child of the one before. */
function chain(...nodes: string[]) {
  return parseScheduleTree(nodes.reduceRight((child, node) => `${node}\nchild:\n${child.replace(/^/gm, "  ")}`));
}

const loops = (...nodes: string[]) => printC(generateAst(chain(...nodes)));
const lines = (...text: string[]) => `${text.join("\n")}\n`;
const calls = (ast: AstNode, parameters = {}) => interpret(ast, parameters).map(spell).join(" ");
const A_THEN_B = 'sequence:\n- filter: "{ A[i] }"\n- filter: "{ B[i] }"';

describe("bounds and guards", () => {
  it("scans the counters that the schedule leaves open, with no guard for empty loops", () => {
    expect(loops('domain: "[n] -> { S[i, j] : 0 <= j <= i < n and n >= 1 }"')).toBe(
      lines("for (int c0 = 0; c0 < n; c0 += 1)", "  for (int c1 = 0; c1 <= c0; c1 += 1)", "    S(c0, c1);"),
    );
  });

  it("drops what the context implies, and hoists what the loop does not change", () => {
    const domain = 'domain: "[n, m, on] -> { S[i] : 0 <= i < n and i < m and on > 0 }"';
    expect(loops(domain, 'context: "[n, m] -> { [] : n <= m }"')).toBe(
      lines("if (on >= 1)", "  for (int c0 = 0; c0 < n; c0 += 1)", "    S(c0);"),
    );
  });

  it("uses C's division only where the dividend cannot be negative", () => {
    const domain = 'domain: "[n] -> { S[t, i] : 0 <= i < n and 32t <= i < 32t + 32 }"';
    expect(loops(domain)).toContain("c0 <= floord(n - 1, 32)");
    expect(loops(domain, 'context: "[n] -> { [] : n > 0 }"')).toContain("c0 <= (n - 1) / 32");
  });

  it("replaces a loop of at most one iteration by a test", () => {
    expect(loops('domain: "[n] -> { S[t] : n - 4 < 4t < n }"', 'context: "[n] -> { [] : n >= 0 }"')).toBe(
      lines("if ((n + 3) % 4 <= 2)", "  S((n - 1) / 4);"),
    );
  });

  it("tests a disjunction once, outside the loop", () => {
    expect(loops('domain: "[p, q] -> { S[i] : 0 <= i < 9 and p != q }"')).toMatch(
      /^if \(.* \|\| .*\)\n {2}for [^\n]*\n {4}S\(c0\);\n$/,
    );
  });

  it("makes opposite tests an else", () => {
    expect(loops('domain: "[n] -> { A[] : n > 0; B[] : n <= 0 }"')).toBe(
      lines("if (n >= 1) {", "  A();", "} else {", "  B();", "}"),
    );
  });

  it("keeps coefficients beyond 2^53 exact", () => {
    const big = 2n ** 70n + 1n;
    const ast = generateAst(chain(`domain: "[n] -> { S[i] : i mod ${big} = 3 and 0 <= i <= n }"`));
    expect(calls(ast, { n: 2n * big + 2n })).toBe(`S(3) S(${big + 3n})`);
  });

  it("does not hide a parameter behind an iterator", () => {
    expect(loops('domain: "[c0] -> { S[i] : 0 <= i < c0 }"')).toContain("for (int c_0 = 0; c_0 < c0; c_0 += 1)");
  });

  it("leaves a tiled nest with no test inside its full tiles", () => {
    const text = printC(generateAst(parseScheduleTree(readFileSync(join(root, "bench/trees/product.st"), "utf8"))));
    expect(text).toMatch(/c6 = 6 \* c4; c6 <= 6 \* c4 \+ 5;.*\n.*c7 = 16 \* c3; c7 <= 16 \* c3 \+ 15;.*\n *Full/);
    expect(text.match(/\w+(?=\(c0)/g)).toEqual(["Zero", "Pack", "Full", "Below", "Right"]);
    expect(text.match(/if/g)).toHaveLength(2);
  });
});

describe("strides", () => {
  it("combines congruences", () => {
    expect(loops('domain: "{ S[i] : i mod 2 = 1 and i mod 3 = 2 and 0 <= i < 30 }"')).toBe(
      lines("for (int c0 = 5; c0 <= 29; c0 += 6)", "  S(c0);"),
    );
  });

  it("interleaves statements on different residues without a test", () => {
    expect(
      loops('domain: "{ A[i] : 0 <= i < 9; B[i] : 0 <= i < 9 }"', 'schedule: "[{ A[i] -> [2i]; B[i] -> [2i + 1] }]"'),
    ).toBe(lines("for (int c0 = 0; c0 <= 16; c0 += 2) {", "  A(c0 / 2);", "  B(c0 / 2);", "}"));
  });
});

describe("options", () => {
  const domain = 'domain: "{ A[i] : 0 <= i < 4; B[i] : 2 <= i < 6 }"';
  const band = (options: string) => `schedule: "[{ A[i] -> [i]; B[i] -> [i] }]"\noptions: "{ ${options} }"`;

  it.each([
    ["", 1, 2],
    ["atomic[0]", 1, 2],
    ["separate[0]", 3, 0],
    ["unroll[0]", 0, 0],
    ["isolate[[] -> [x]] : 2 <= x <= 3; [isolate[] -> unroll[0]]", 2, 0],
  ])("{ %s } gives %i loops and %i tests", (options, loopCount, testCount) => {
    const ast = generateAst(chain(domain, band(options), A_THEN_B));
    expect(calls(ast)).toBe("A(0) A(1) A(2) B(2) A(3) B(3) B(4) B(5)");
    expect(["for", "if"].map((word) => printC(ast).split(word).length - 1)).toEqual([loopCount, testCount]);
  });

  it("keeps a loop that has no constant length to unroll", () => {
    expect(loops('domain: "[n] -> { A[i] : 0 <= i < n }"', band("unroll[0]"))).toContain("c0 < n");
  });
});

describe("other nodes", () => {
  const domain = 'domain: "[n] -> { A[i] : 0 <= i < n }"';
  const tiles = 'schedule: "[{ A[i] -> [floor(i/4)] }]"';

  it("tests a guard", () => {
    const ast = generateAst(chain(domain, tiles, 'guard: "[n] -> { [t] : t mod 2 = 0 or 4t + 1 = n }"'));
    expect(calls(ast, { n: 5n })).toBe("A(0) A(1) A(2) A(3) A(4)");
    expect(calls(ast, { n: 6n })).toBe("A(0) A(1) A(2) A(3)");
  });

  it("runs an extension once wherever another instance is", () => {
    const ast = generateAst(
      chain(
        'domain: "[n] -> { A[i] : 0 <= i < n; B[i] : 1 <= i <= 2 or i = 5 }"',
        'schedule: "[{ A[i] -> [i]; B[i] -> [i] }]"',
        'extension: "{ [t] -> Copy[t, k] : 0 <= k < 2 and k <= t }"',
        'sequence:\n- filter: "{ Copy[t, k] }"\n- filter: "{ A[i]; B[i] }"',
      ),
    );
    expect(calls(ast, { n: 2n })).toBe(
      "Copy(0,0) A(0) Copy(1,0) Copy(1,1) A(1) B(1) Copy(2,0) Copy(2,1) B(2) Copy(5,0) Copy(5,1) B(5)",
    );
  });

  it("expands groups", () => {
    const expansion =
      'contraction: "{ A[i] -> G[floor(i/2)]; B[i] -> G[i] }"\nexpansion: "{ G[g] -> A[i] : 2g <= i <= 2g + 1; G[g] -> B[g] }"';
    const ast = generateAst(
      chain('domain: "{ G[g] : 0 <= g < 2 }"', 'schedule: "[{ G[g] -> [-g] }]"', expansion, A_THEN_B),
    );
    expect(calls(ast)).toBe("A(2) A(3) B(1) A(0) A(1) B(0)");
  });

  it("gives a loop its member's schedule, marks and tag", () => {
    const tree = chain(domain, `${tiles}\ncoincident: [ 1 ]`, 'mark: "tile"');
    const [band] = descendantsOf(tree).filter((node) => node.kind === "band");
    const tagged = replaceNode(tree, band, {
      ...band,
      members: [{ ...band.members[0], reduction: true, tag: "outer" }],
    });
    expect(generateAst(tagged)).toMatchObject({
      schedule: band.members[0].schedule,
      parallel: true,
      reduction: true,
      tag: "outer",
      body: { kind: "mark", name: "tile", body: { kind: "for", depth: 1, parallel: false, schedule: undefined } },
    });
  });

  it("keeps a mark's name inside its comment", () => {
    expect(loops('domain: "{ S[] }"', 'mark: "one\\nexit(1);\\\\"')).toBe("// one exit(1); \nS();\n");
  });
});

describe("refusals", () => {
  it("allows a loop with no end, but not one with no start", () => {
    expect(loops('domain: "{ S[i] : i >= 0 }"')).toContain("c0 = 0; 1; c0 += 1");
    expect(() => loops('domain: "{ S[i] : i <= 0 }"')).toThrow("S has no first instance");
    expect(loops('domain: "{ S[i, j, k] : i <= 0 and 1 <= 3j - 3k <= 2 }"')).toBe("{\n}\n");
  });

  it.each(["T[i] -> [i]", "S[i] -> [i] : i < 5"])(
    "refuses to lose instances that { %s } does not schedule",
    (member) => {
      expect(() => loops('domain: "{ S[i] : 0 <= i < 9 }"', `schedule: "[{ ${member} }]"`)).toThrow(
        /no value for some instances of S/,
      );
    },
  );

  it("stops when the budget is spent", () => {
    const tree = chain(
      'domain: "{ S[i, j] : 0 <= i, j < 1000 }"',
      'schedule: "[{ S[i, j] -> [i] }, { S[i, j] -> [j] }]"\noptions: "{ unroll[x] }"',
    );
    expect(() => withBudget(10_000, () => generateAst(tree))).toThrow(BudgetExceededError);
  });

  it("refuses a tree too deep to walk, and walks the deepest that it accepts", () => {
    let child: ScheduleNode = { kind: "leaf" };
    for (let i = 0; i < 100_000; i++) child = { kind: "mark", name: "m", child };
    expect(() => generateAst({ kind: "domain", domain: UnionSet.parse("{ S[] }"), child })).toThrow(InputError);
    const counters = Array.from({ length: 198 }, (_, i) => `i${i} = 0:1`);
    expect(loops(`domain: "{ S[${counters}] }"`)).toContain("c197 <= 1");
  }, 60_000);
});
