/** Chains in which each value is used twice by the next, which take for ever if they are walked as trees. */
import { expect, it } from "vitest";
import { findScops, functionAnalyses } from "../../src/index.ts";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { functionOf, transform, transformed } from "../transforms/support.ts";
import { compare, irOf, optimise } from "./support.ts";

const LINKS = {
  "minima and maxima": "t = x < y ? x : y; y = (x > y ? x : y) + 1; x = t;",
  "sums and products": "t = x + y; y = x * y; x = t;",
  "quotients and remainders": "t = (x + y) / 3; y = (x + y) % 7 + x; x = t;",
  selects: "t = i > x ? y : x; y = j > y ? x + 1 : y; x = t;",
  branches: "if (x < j) { if (y > i) x += y; else y -= x; }",
  conditions: "u = p & q | (i > j); q = p | q & (j > 3); p = u; x += p & q;",
  "bare conditions": "u = p && q; q = p || q; p = u;",
  pointers: "w = p ? w + 1 : w + x;",
};
const SEEDS = {
  data: "x = a[i * n + j], y = a[j * n + i]",
  counters: "x = i, y = j",
  sizes: "x = n, y = m",
};
const USES = [
  "o[j * n + i] = table[x] + y + *w + p;",
  "if (p && x < y) for (int k = x; k < y; k++) o[k * n + j] += table[i];",
  "o[j * n + i] = x + y + p;",
];

const nest = (name: string, seed: string, chain: string, use: string) => `
  void ${name}(int n, int m, const unsigned char *a, int *o, const int *table) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        int ${seed}, t;
        _Bool p = x > 2, q = y > 1, u;
        const int *w = table;
        ${chain}
        ${use}
      }
  }`;

describeWith(["clang-22"], "a chain of shared values", () => {
  const folder = scratchFolder();

  it.each(Object.entries(LINKS))("of %s goes through the loop optimiser and the scalar passes", (_, link) => {
    const nests = Object.entries(SEEDS).map(([name, seed], at) => nest(name, seed, link.repeat(50), USES[at]));
    nests.push(nest("longest", SEEDS.data, link.repeat(300), USES[0]));
    const ir = irOf(nests.join("\n"));
    expect(Object.keys(optimise(ir).said)).toHaveLength(nests.length);
    const passes = "sroa,early-cse,sccp,instsimplify,simplifycfg,loop-simplify,loop-rotate,licm,indvars,adce";
    expect(transform(ir, `function(${passes})`, false)).toContain("define");
  });

  it.each(["p && q && x < @", "p || q || x > @"])("of %s may guard dear work on lanes, or end a loop", (link) => {
    const chain = Array.from({ length: 50 }, (_, at) => `u = ${link.replace("@", `${at + 3}`)}; q = p; p = u;`).join(
      "",
    );
    const ir = irOf(
      `float expf(float), logf(float);
       void guards(int n, int m, const float *a, float *o) {
         for (int i = 0; i < n; i++)
           for (float x = a[i], j = 0; j < m && x < 9; j++, x = x * x + 1) {
             _Bool p = x > 2, q = x < a[i + 1], u;
             ${chain}
             o[i] += p ? expf(x) / j : logf(x);
           }
       }
       void ends(int n, int x, _Bool p, _Bool q, const float *a, float *o) {
         _Bool u;
         ${chain}
         for (int i = 0; i < n; i++)
           for (int j = 0; j < n && ${link.includes("&&") ? "p" : "!p"}; j++) o[j * n + i] += a[i * n + j];
       }`,
      "-march=x86-64-v4",
    );
    const { said } = optimise(ir, { processUnprofitable: true });
    expect(said.guards).toContain("lanes along i");
    expect(said.ends).toContain("optimised in ends");
  });

  it("keeps its range, so that a median can index a table", () => {
    const values = Array.from({ length: 25 }, (_, at) => `v${at} = a[(i + ${(at / 5) | 0}) * n + j + ${at % 5}]`);
    const swaps = Array.from({ length: 25 * 12 }, (_, at) => {
      const low = 2 * (at % 12) + (((at / 12) | 0) % 2);
      const [x, y] = [`v${low}`, `v${low + 1}`];
      return `t = ${x} < ${y} ? ${x} : ${y}; ${y} = ${x} > ${y} ? ${x} : ${y}; ${x} = t;`;
    });
    const source = `unsigned char in[400], out[400], table[256];
       __attribute__((noinline)) void median(int n, const unsigned char *a, unsigned char *o, const unsigned char *lut) {
         for (int i = 0; i < n - 4; i++)
           for (int j = 0; j < n - 4; j++) {
             int ${values}, t;
             ${swaps.join("\n")}
             o[i * n + j] = lut[v12];
           }
       }
       int main(void) {
         for (int i = 0; i < 400; i++) in[i] = i * i * 31 + i / 7, table[i & 255] = 255 - i;
         median(20, in, out, table);
         for (int i = 0; i < 400; i++) printf("%d\\n", out[i]);
         printf("%lld", runs);
       }`;
    const { expected, actual, runs } = compare(folder, source, { processUnprofitable: true, only: ["median"] });
    expect(actual).toEqual(expected);
    // Lanes across the columns take it, a row at a time. The whole nest has a model too.
    expect(runs).toBe(16);
    const median = functionOf(transformed(irOf(source.split("int main")[0]), "canonicalise-loops"), "median");
    expect(findScops(median, functionAnalyses(median)).rejected).toEqual([]);
  });
});
