/** `LIBM_BLOCKS=0` tries every float, -1 those of middling size, and `LIBM_BLOCKS=250000` a billion arguments of each function. */
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { describeWith, loopwright, root, run, scratchFolder } from "../helpers/oracles.ts";
import { runnableCpus } from "../nests/rig.ts";

const both = (...names) => names.flatMap((name) => [`${name}f`, name]);
const PLAIN = both("exp", "exp2", "log", "log2", "sin", "cos", "pow");
const NAMES = [...PLAIN, ...both("sincos_sin", "sincos_cos")];
const BLOCKS = process.env.LIBM_BLOCKS ?? "200";
const TRIED = Number(BLOCKS) <= 0 ? NAMES.filter((name) => name.endsWith("f") && name !== "powf") : NAMES;
const source = (name) => join(root, "test", "libm", name);

describeWith(["clang-22", "musl-gcc"], "the C library's functions in lanes", () => {
  const cwd = scratchFolder();
  const hasFma = runnableCpus().includes("x86-64-v3");
  const cpu = runnableCpus().includes("x86-64-v4") ? "x86-64-v4" : "x86-64-v3";
  const doesNotPay = (name) => name === "log2" && cpu === "x86-64-v3";
  const build = (library, linker) => {
    const flags = ["-O3", `-march=${cpu}`, "-lw-process-unprofitable"];
    const target = [`--target=x86_64-linux-${library}`, "-isystem", "/usr/include/x86_64-linux-gnu"];
    run(process.execPath, [loopwright, "cc", ...flags, ...target, "-c", source("lanes.c")], { cwd });
    const wrapped = `-Wl,${[...PLAIN, ...both("sincos")].map((name) => `--wrap=${name}`)}`;
    run(linker, ["-O1", "-fno-builtin", source("compare.c"), "lanes.o", wrapped, "-lm", "-o", library], { cwd });
  };
  const verdicts = (library, env = {}) =>
    run(join(cwd, library), [BLOCKS, ...TRIED], { env })
      .trim()
      .split("\n");
  const expected = (isCalled = (_) => false) =>
    TRIED.map((name) => `${name}: 0 wrong, ${isCalled(name) || doesNotPay(name) ? "called" : "in lanes"}`);
  beforeAll(() => {
    build("gnu", "clang-22");
    build("musl", "musl-gcc");
  });

  it.runIf(hasFma)("have glibc's bits and errno", () => {
    expect(verdicts("gnu")).toEqual(expected());
  });

  it.runIf(hasFma)("have those of its code for processors without FMA", () => {
    expect(verdicts("gnu", { GLIBC_TUNABLES: "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2" })).toEqual(expected());
  });

  it.runIf(hasFma)("have musl's", () => {
    expect(verdicts("musl")).toEqual(expected((name) => /(sin|cos)$/.test(name)));
  });

  it.runIf(hasFma)("leave every call to a library that is less accurate", () => {
    expect(verdicts("gnu", { SLOPPY: "1" })).toEqual(expected(() => true));
  });
});
