import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";
import { runnableCpus } from "../nests/rig.ts";
import { CC, program } from "./programs.ts";

const SOURCE = ["-DROWS=45", "-DCOLUMNS=53", "-DDEPTH=31", program("product.c")];

describeWith(["clang-15", "clang-19", "clang-22", "qemu-x86_64"], "versions for newer processors", () => {
  const { succeed } = projectIn(scratchFolder());
  const versionsUnder = (...flags: string[]) =>
    succeed([...CC, ...flags, "-S", program("product.c"), "-o", "-"])
      .stdout.match(/(?<=^product\.)(avx2|avx512|loops)(?=:)/gm)
      .sort();

  it.each([15, 19, 22])("are chosen by the processor, and keep the file's bits, with clang %i", (clang) => {
    succeed([`clang-${clang}`, "-O0", ...SOURCE, "-o", "plain"]);
    const [hash] = succeed(["./plain"]).stdout.split(" ");
    const env = { LOOPWRIGHT_CLANG: `clang-${clang}` };
    const { stdout, stderr } = succeed([...CC, ...SOURCE, "-S", "-o", "fast.s"], { env });
    expect(stdout + stderr).toBe("");
    expect(succeed(["grep", "-c", "zmm", "fast.s"]).stdout).not.toBe("0\n");
    succeed([`clang-${clang}`, "fast.s", "-o", "fast"]);
    expect(succeed(["./fast"]).stdout).toBe(`${hash} ${Number(runnableCpus().length > 1)}`);
    // QEMU has no AVX-512. Without XSAVE, a processor has AVX2 and may not use it.
    const runs = { Nehalem: 0, SandyBridge: 0, "Haswell,-xsave": 0, Haswell: 1, "Skylake-Server": 1 };
    for (const [cpu, count] of Object.entries(runs))
      expect([cpu, succeed(["qemu-x86_64", "-cpu", cpu, "./fast"]).stdout]).toEqual([cpu, `${hash} ${count}`]);
  });

  it("still run as WebAssembly", () => {
    succeed(["clang-22", "-O0", ...SOURCE, "-o", "plain"]);
    succeed(["clang-22", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", ...SOURCE, "-o", "in.ll"]);
    succeed([
      process.execPath,
      loopwright,
      "opt",
      "-O2",
      "-S",
      "-lw-count-runs=optimised_runs",
      "in.ll",
      "-o",
      "out.ll",
    ]);
    const { stdout } = succeed([process.execPath, loopwright, "run", "-O0", "out.ll"]);
    expect(stdout).toBe(succeed(["./plain"]).stdout.replace(/0$/, "1"));
  });

  it.each([
    ["-lw-versions=own", ["loops"]],
    ["-lw-versions=avx2,own", ["avx2", "loops"]],
    ["-march=x86-64-v3", ["loops"]],
    ["-mno-avx", ["loops"]],
    ["-mno-avx512f", ["avx2"]],
    ["-ffreestanding", ["loops"]],
  ])("under %s are %j", (flag, expected) => expect(versionsUnder(flag)).toEqual(expected));
});
