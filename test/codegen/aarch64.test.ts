import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig } from "../nests/rig.ts";
import {
  DENSE_LAYER,
  DISTANCES,
  EDIT_DISTANCE,
  expectSameBits,
  JACOBI,
  LU,
  MATMUL,
  RIG_NEEDS,
  SOME_RUNS,
} from "../optimise/kernels.ts";

const LIBRARIES = "/usr/aarch64-linux-gnu";

describeWith([...RIG_NEEDS, "qemu-aarch64", "aarch64-linux-gnu-gcc", LIBRARIES], "code for AArch64", () => {
  const folder = scratchFolder();

  it("has vectors, and keeps the bits", () => {
    const rig = new Rig(folder, { flags: ["--target=aarch64-linux-gnu"], emulator: ["qemu-aarch64", "-L", LIBRARIES] });
    const sources = [MATMUL, DISTANCES, DENSE_LAYER, JACOBI, LU, EDIT_DISTANCE];
    const cases = sources.map((source) => ({ source, runs: SOME_RUNS, options: { tileSize: 8, l2Bytes: 8192 } }));
    for (const verdict of rig.check(cases, { flags: ["-ffp-contract=off"], level: "-O2" })) expectSameBits(verdict);
    expect(rig.ir).toMatch(/fmul <\d+ x double>/);
  });
});
