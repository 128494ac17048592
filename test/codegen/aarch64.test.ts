import { expect, it } from "vitest";
import { describeWith, run, scratchFolder } from "../helpers/oracles.ts";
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
import { irOf, optimise } from "../pipeline/support.ts";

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

describeWith(["clang-22"], "a sum of products on AArch64", () => {
  it("stays fused in the scalar loops at a tile's edge, which LLVM would vectorise", () => {
    const target = "--target=aarch64-linux-gnu";
    const source = `
      void f(int n, int m, int p, float *a, float *b, float *c) {
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++) {
            float s = 0;
            for (int k = 0; k < p; k++) s += a[i * p + k] * b[k * m + j];
            c[i * m + j] = s > 0 ? s : 0;
          }
      }`;
    const finished = run("clang-22", [target, "-O2", "-S", "-emit-llvm", "-xir", "-", "-o", "-"], {
      input: optimise(irOf(source, target)).ir,
    });
    const loops = finished.split("\ndefine ").find((fn) => /^.*@f\.loops\(/.test(fn));
    expect(loops).toContain("@llvm.fma.f32");
    expect(loops).not.toContain("reduce.fadd");
  });
});
