import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { expectSameBits, kernel, RIG_NEEDS } from "./kernels.ts";

const nearest = (point, centre) => `
  int best = 0;
  float least = 1e30f;
  for (int c = 0; c < m; c++) {
    float d = 0;
    for (int k = 0; k < p; k++) d += (${point}[k] - ${centre}[k]) * (${point}[k] - ${centre}[k]);
    if (d < least) least = d, best = c;
  }`;

const ROWS = kernel(
  "rows",
  "float **sums, float **points, float **centres, int32_t *members",
  `int moved = 0;
   for (int i = 0; i < n; i++) {
     ${nearest("points[i]", "centres[c]")}
     moved += members[best]++ & 1;
     for (int k = 0; k < p; k++) sums[best][k] += points[i][k];
   }
   keep_integer(moved);`,
);

const FLAT = kernel(
  "flat",
  "float *sums, const float *points, const float *centres, float *worst",
  `const float *point = points;
   for (int i = 0; i < n; i++, point += p) {
     ${nearest("point", "(centres + c * p)")}
     if (least > worst[best]) worst[best] = least;
     for (int k = 0; k < p; k++) sums[best * p + k] = 0.5f * (sums[best * p + k] + point[k]);
   }`,
);

/** The table is made of runs, with a jump wherever a byte of `breaks` is small. */
const throughTable = (name, use) =>
  kernel(
    name,
    "float *out, const float *in, const uint8_t *breaks, int32_t *next",
    `for (int i = 0, at = 0; i < n; i++) next[i] = at = breaks[i] < 6 ? breaks[i + 1] : at + 1, keep_integer(at);
     for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) ${use};`,
  );

describeWith(RIG_NEEDS, "indices from data", () => {
  const folder = scratchFolder();
  const flags = [`-march=${runnableCpus().at(-1)}`];
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });

  it("let a search run ahead of its scatter, which may overwrite what it reads", () => {
    const sizes = [
      [40, 5, 7],
      [150, 9, 3],
      [3, 2, 1],
    ];
    const overlaps = [undefined, [0, 2, 0], [2, 0, 4], [1, 0, 21], [0, 1, 0]];
    const runs = sizes.flatMap((each, seed) => overlaps.map((overlap) => ({ sizes: each, seed, overlap })));
    const empty = [
      [9, 0, 3],
      [9, 3, 0],
      [0, 3, 3],
    ].map((each) => ({ sizes: each }));
    const cases = [ROWS, FLAT].map((source) => ({ source, runs: [...runs, ...empty] }));
    for (const verdict of rig.check(cases, { flags })) {
      expectSameBits(verdict, "either");
      expect(verdict.strategies).toContain("lanes");
      expect(verdict.runs[0].optimised).toBeGreaterThan(0);
    }
    expect(rig.ir.match(/%best_ahead = alloca/g)).toHaveLength(2);
  });

  it("let no search trap on what its scatter has yet to overwrite", () => {
    const source = kernel(
      "stale",
      "float *points, const float *centres, int32_t *members",
      `for (int k = p; k < (n + 1) * p; k++) points[k] = 3e38f, keep_integer(k);
       for (int i = 0; i < n; i++) {
         ${nearest("(points + i * p)", "(centres + c * p)")}
         members[best]++;
         for (int k = 0; k < p; k++) points[(i + 1) * p + k] = 0.5f * centres[best * p + k];
       }`,
    );
    const runs = [false, true].map((traps) => ({ sizes: [40, 5, 7], traps }));
    expectSameBits(rig.check([{ source, runs }], { flags })[0], "either");
    expect(rig.ir).toMatch(/%best_ahead = alloca/);
    // A target that gets no lanes has no test of its mode either.
    const columns = "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) members[i * m + j]++;";
    rig.check([{ source: source.replace("{", `{${columns}`), runs: [] }], { flags: ["-mno-implicit-float"] });
    expect(rig.ir).toContain("@stale.fast");
    expect(rig.ir).not.toContain("_ahead");
  });

  it("leave a step that could trap in its loop", () => {
    const source = kernel(
      "steps",
      "float *out, const float *in",
      `for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) out[i * m + j] += in[i * m + j];
       for (int i = 0; i < p; i++, out += (int)(2.0f / p)) keep_integer(*out > 0);`,
    );
    expectSameBits(rig.check([{ source, runs: [{ sizes: [40, 40, 0], traps: true }] }], { flags })[0], "either");
  });

  it("bound an address whose parts are shared in linear time", () => {
    const chain = "at = at + at - at;".repeat(60);
    const source = kernel(
      "shared",
      "float *sums, const float *points, const float *centres",
      `for (long i = 0; i < n; i++) {
         long at = i * p;
         ${chain}
         ${nearest("(points + at)", "(centres + c * p)")}
         sums[best] += least;
       }`,
    );
    expectSameBits(rig.check([{ source, runs: [{ sizes: [40, 5, 7] }] }], { flags })[0], "either");
    expect(rig.ir).toMatch(/%best_ahead = alloca/);
  });

  it.runIf(flags[0].endsWith("v4"))("look up small global tables in registers", () => {
    const entries = (count, entry) => `{${Array.from({ length: count }, (_, at) => entry(at))}}`;
    const tables = `uint8_t hashes[301] = ${entries(301, (at) => (at * 89) % 251)};
      static const int16_t steps[7][9] = ${entries(63, (at) => 1000 - 37 * at)};
      static float curve[256] = ${entries(256, (at) => Math.sin(at))};\n`;
    const body = `for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++) {
        int hash = hashes[in[i] + j];
        out[j * n + i] = curve[hashes[hash + 50]] * (hash < 63 ? steps[hash / 9][hash % 9] : 3);
      }`;
    const runs = [16, 45, 200].map((n, seed) => ({ sizes: [n, 40], seed }));
    const source = tables + kernel("tables", "float *out, const uint8_t *in", body);
    expectSameBits(rig.check([{ source, runs }], { flags, level: "-O2" })[0]);
    expect(rig.ir).toMatch(/vpermi2var/);
    expect(rig.ir).not.toMatch(/masked\.gather/);
  });

  it("take no global table of rows for one of its rows", () => {
    const body = `for (int j = 0; j < 4; j++) rows[j] = in + j, keep_integer(j);
      for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) out[j * n + i] = rows[j][i] + rows[0][picks[i]];`;
    const source = `const float *rows[4];\n${kernel("first", "float *out, const float *in, const uint8_t *picks", body)}`;
    expectSameBits(rig.check([{ source, runs: [{ sizes: [200, 4] }] }], { flags })[0]);
  });

  it("load a run of consecutive ones as a vector", () => {
    const runs = [33, 100, 300].map((n, seed) => ({ sizes: [n, 3], seed }));
    const sources = [
      throughTable("always", "out[j * n + i] = in[j * ld + next[i]] / (2 + in[i])"),
      throughTable("sometimes", "if (breaks[i] & 3) out[j * n + i] = 1 / in[next[i] + 2]"),
    ];
    for (const source of sources.slice(0, flags[0].endsWith("x86-64") ? 1 : 2)) {
      expectSameBits(rig.check([{ source, runs }], { flags })[0]);
      expect(rig.ir).toMatch(/%lw\.run/);
    }
  });
});
