import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Random } from "../nests/random.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { expectSameBits, kernel, RIG_NEEDS } from "./kernels.ts";

const runs = [1, 7, 16, 37, 130].map((n, seed) => ({ sizes: [n, 3], seed }));

/** Reads and writes some fields of each record, in any order, more than once, and under conditions. */
function anyFields(seed: number) {
  const random = new Random(seed);
  const type = random.pick(["float", "float", "double", "int32_t", "uint8_t", "uint16_t"]);
  const size = random.pick([2, 3, 4, 4, 5, 8, 9, 19]);
  const record = random.pick(["(j * n + i)", "(j * n + i)", "(j * n + n - 1 - i)", "(i * m + j)"]);
  const field = (array, at = random.between(0, size - 1), which = record) => `${array}[${which} * ${size} + ${at}]`;
  const looked = random.chance(0.25) ? "index[i]" : record;
  const operand = () => (random.chance(0.3) ? field("out") : field("in", undefined, looked));
  const half = type.includes("int") ? "& 1" : "> 0";
  const guard = (chance) => (random.chance(chance) ? `if (index[i + ${random.between(0, 1)}] & 1)` : "");
  const fields = random.shuffled(Array.from({ length: size }, (_, at) => at)).slice(random.pick([0, 0, 0, 1]));
  const stores = [...fields, ...random.times(0, 2, () => random.pick(fields))].map(
    (at) => `${guard(0.05)} ${field("out", at)} = (${operand()} ${half} ? ${operand()} : scale) / 2 + scale / 4;`,
  );
  const scale = `${type} scale = ${operand()} / 2 + ${operand()} / 4;`;
  return kernel(
    `fields${seed}`,
    `${type} *out, const ${type} *in, const uint8_t *index`,
    `for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) ${guard(0.4)} { ${scale} ${stores.join("\n")} }`,
  );
}

const CELLS = kernel(
  "cells",
  "float next[][9], const float cell[][9], const int32_t *solid",
  `for (int y = 0; y < m; y++)
     for (int x = y * n; x < y * n + n; x++)
       if (solid[x] & 1 && (y & 1 || (solid[x] & 14) == 0)) {
         float mass = 0, settled[9];
         for (int k = 0; k < 9; k++) mass += cell[x][k];
         float u = (cell[x][1] - cell[x][3]) / mass, v = (cell[x][2] - cell[x][4]) / mass;
         for (int k = 0; k < 9; k++) settled[k] = mass * (1 + (k * u + v) / 3 + u * v / (k + 1));
         for (int k = 0; k < 9; k++) next[x][k] = cell[x][k] + 0.5f * (settled[k] - cell[x][k]);
       }`,
);

const PLANES = kernel(
  "planes",
  "double *out, const double *in",
  "for (int i = 0; i < n; i++) out[i] = in[i] * in[i], out[n * m + i] = sqrt(in[i]) / in[i];",
);

describeWith(RIG_NEEDS, "records in lanes", () => {
  const folder = scratchFolder();
  const cpus = runnableCpus();
  const options = { processUnprofitable: false };
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });

  it.runIf(cpus.length > 1)("take the cells of a lattice apart without being forced, and without gathers", () => {
    const large = [{ sizes: [250, 60], seed: 1 }];
    const [verdict] = rig.check([{ source: CELLS, runs: large, options }], { flags: [`-march=${cpus.at(-1)}`] });
    expect(verdict.outcomes).toEqual(["optimised"]);
    expectSameBits(verdict);
    expect(rig.ir).toMatch(/lw\.survivor/);
    expect(rig.ir).not.toMatch(/masked\.(gather|scatter)/);
  });

  it("take the planes that one loop stores to for arrays of their own", () => {
    const sizes = (m) => ({ source: PLANES.replace("planes", `planes${m}`), runs: [{ sizes: [100, m] }] });
    const [apart, together] = rig.check([sizes(2), sizes(0)], { flags: [] });
    expect(apart.strategies).toContain("lanes");
    expectSameBits(apart);
    expectSameBits(together, "original");
  });

  it.each(cpus)("keep the bits of any fields for %s", (cpu) => {
    const count = Number(process.env.RECORD_KERNELS ?? 6);
    const first = count * cpus.indexOf(cpu);
    const cases = Array.from({ length: count }, (_, at) => ({ source: anyFields(first + at), runs, whim: at }));
    const verdicts = rig.check(cases, { flags: [`-march=${cpu}`] });
    expect(verdicts.flatMap(({ fault }, at) => (fault ? `${cases[at].source}${fault}` : []))).toEqual([]);
    expect(rig.ir).toMatch(/%lw\.field/);
  });
});
