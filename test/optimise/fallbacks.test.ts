import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig } from "../nests/rig.ts";
import { expectSameBits, kernel, MATMUL, RIG_NEEDS } from "./kernels.ts";

describeWith(RIG_NEEDS, "the original loops", () => {
  const folder = scratchFolder();
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });
  const check = (source, runs, options = {}, flags = []) =>
    rig.check([{ source, runs, options }], { flags: ["-ffp-contract=off", ...flags] })[0];
  const sizes = [20, 40, 30];

  it("run when malloc fails, with nothing written before", () => {
    const accumulating = MATMUL.replace("= sum", "+= sum");
    const { fault, runs } = check(accumulating, [{ sizes, mallocFails: true }, { sizes }]);
    expect(fault).toBeUndefined();
    expect(runs).toMatchObject([
      { verdict: "same", allocations: 1, optimised: 0 },
      { verdict: "same", allocations: 1, optimised: 1 },
    ]);
  });

  it("leave the errno that the new ones do, when a call is repeated after another", () => {
    const body = `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
      double zero = j - j * (double)(ld > -9), negative = -1 - j;
      a[i * m + j] = (log(zero) < 0) + (log(negative) < 0) + (log(zero) < 0);
    }`;
    expectSameBits(check(kernel("logs", "double *a", body), [{ sizes }]));
  });

  it("run for a small call or one with nothing to reorder, which allocates nothing", () => {
    const calls = [
      [4, 4, 4],
      [1, 1, 4000],
      [100, 130, 200],
    ].map((one) => ({ sizes: one }));
    const verdict = check(MATMUL, calls, { processUnprofitable: false });
    expectSameBits(verdict, "either");
    expect(verdict.runs.map(({ optimised }) => optimised)).toEqual([0, 0, 1]);
    expect(verdict.runs.map(({ allocations }) => allocations)).toEqual([0, 0, 1]);
  });

  it("are all that is left of a nest that is always small, or already good", () => {
    const nest = (rows, columns) =>
      kernel(
        "scale",
        "float *b, const float *a",
        `for (int i = 0; i < ${rows}; i++) for (int j = 0; j < ${columns}; j++) b[i * ld + j] = 2 * a[i * ld + j];`,
      );
    const [small, good] = [nest(4, 4), nest("n", "m")].map((source) =>
      check(source, [{ sizes }], { processUnprofitable: false }),
    );
    expect([small.outcomes, good.outcomes]).toEqual([["too-small"], ["already-good"]]);
    expectSameBits(small, "original");
    expectSameBits(good, "original");
  });

  it("run in freestanding code, unless the plan can do without malloc", () => {
    const verdict = check(MATMUL, [{ sizes }], {}, ["-ffreestanding"]);
    expectSameBits(verdict, "either");
    expect(verdict.runs[0].allocations).toBe(0);
  });
});
