import { expect, it } from "vitest";
import { printModule } from "../../src/index.ts";
import { describeWith, run } from "../helpers/oracles.ts";
import { errorIn, everything, input, llvmTests, normalised, read, reprint } from "./helpers.ts";

/** LOOPWRIGHT_IR_STRIDE=1 puts every file to opt, which takes minutes. */
const stride = Number(process.env.LOOPWRIGHT_IR_STRIDE ?? 25);

describeWith(["shared"], "LLVM's test files", () => {
  it("accepts every valid file, and prints what reads back the same", () => {
    const files = llvmTests("valid", "polly", "regions");
    expect(files.length).toBeGreaterThan(1400);
    const withoutComments = (text) => text.replace(/ *; preds = .*/g, "");
    for (const { name, bytes } of files) {
      const module = read(bytes, { file: name });
      const printed = printModule(module);
      const again = printModule(read(printed, { llvmVersion: module.llvmVersion }));
      expect(withoutComments(again), name).toBe(withoutComments(printed));
    }
  });

  it("gives every invalid file a located error", () => {
    const files = llvmTests("invalid");
    expect(files).toHaveLength(250);
    expect(files.filter(({ bytes }) => errorIn(bytes) === null).map(({ name }) => name)).toEqual([]);
  });
});

describeWith(["shared", "opt-22"], "opt on LLVM's test files", () => {
  it("prints the same from our output as from the original", { timeout: 1_200_000 }, () => {
    for (const { name, bytes } of llvmTests("valid", "polly", "regions").filter((_, index) => index % stride === 0))
      expect(normalised(reprint(bytes)), name).toBe(normalised(bytes));
  });
});

describeWith(["opt-22", "clang-15", "clang-19", "clang-22"], "opt on compilers' output", () => {
  it("keeps one of each rare construct", () => {
    expect(normalised(reprint(everything))).toBe(normalised(everything));
  });

  for (const version of [15, 19, 22])
    for (const source of ["sample.c", "sample.cpp"])
      it.each([["-O0"], ["-O0 -g"], ["-O2"], ["-O2 -g"]])(`keeps ${source} from clang ${version} %s`, (flags) => {
        const clang = `clang-${version}`;
        const language = source.endsWith(".cpp") ? ["-std=c++17"] : [];
        const text = run(clang, [...language, ...flags.split(" "), "-S", "-emit-llvm", "-o", "-", input(source)]);
        const module = read(text);
        expect(module.llvmVersion).toBe(version);
        const printed = printModule(module);
        const byProducer = (ir) =>
          run(clang, ["-x", "ir", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "-"], {
            input: ir,
          }).replace(/ *; preds = .*/g, "");
        expect(byProducer(printed)).toBe(byProducer(text));
        // opt 22 cannot read the `inrange` in clang 15's virtual tables.
        if (version !== 15 || source === "sample.c") expect(normalised(printed)).toBe(normalised(text));
      });

  it("keeps Windows exception handling", () => {
    const flags = ["--target=x86_64-pc-windows-msvc", "-std=c++17", "-O1", "-g", "-S", "-emit-llvm", "-o", "-"];
    const text = run("clang-22", [...flags, input("sample.cpp")]);
    expect(text).toContain("catchswitch");
    expect(normalised(reprint(text))).toBe(normalised(text));
  });
});

describeWith(["opt-22", "rustc"], "opt on rustc's output", () => {
  it("prints the same from our output", () => {
    const text = run("rustc", ["--crate-type=lib", "-g", "--emit=llvm-ir=-", input("sample.rs")]);
    expect(normalised(reprint(text))).toBe(normalised(text));
  });
});
