import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { Module, printModule } from "../../src/index.ts";
import { llvmVersionIn } from "../../src/ir/dialect.ts";
import { clang23, describeWith, run } from "../helpers/oracles.ts";
import { errorIn, everything, input, read, reprint } from "./helpers.ts";

it("writes for LLVM 22 unless the text needs more", () => {
  expect(new Module().llvmVersion).toBe(22);
  expect(reprint("@x = global double 0x400921FB54442D18")).toContain("double 0x400921FB54442D18");
  expect(reprint("@x = global float 0.1")).toContain("float f0x3DCCCCCD");
  expect(errorIn('@x = global float 0.1\n!0 = !{!"clang version 22.1.0"}').reason).toContain("not exactly");
});

it.each(["float f0x1", "float 1.0e60", "float 1.0e-60", "fp128 0x3FF0000000000000"])("refuses %s", (constant) =>
  expect(errorIn(`@x = global ${constant}`)).not.toBeNull(),
);

it.each([
  ["Debian clang version 19.1.7", 19],
  ["Apple clang version 14.0.0 (clang-1400.0.29.202)", 14],
  ["Apple clang version 14.0.3 (clang-1403.0.22.14.1)", 15],
  ["Apple clang version 17.0.0 (clang-1700.0.13.5)", 19],
  ["Apple clang version 21.0.0", 21],
  ["flang-new version 19.1.7", 19],
])("knows the LLVM of %s", (banner, version) => expect(llvmVersionIn(banner)).toBe(version));

describeWith([clang23], "LLVM 23", () => {
  const emit = ["--target=x86_64-linux-gnu", "-w", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"];
  const normalised = (ir) => run(clang23, [...emit, "-x", "ir", "-"], { input: ir }).replace(/ *; preds = .*/g, "");
  function expectKept(text) {
    const module = read(text);
    expect(module.llvmVersion).toBe(23);
    expect(normalised(printModule(module))).toBe(normalised(text));
  }

  it("keeps each new construct", () => expectKept(readFileSync(input("llvm-23.ll"), "utf8")));

  it("keeps the old ones, as it spells them", () => expectKept(normalised(everything)));

  it.each(["-O2 -g sample.c", "-Ofast -fopenmp -mdaz-ftz sample.c", "-O2 -g -std=c++17 sample.cpp"])(
    "keeps what clang makes of %s",
    (line) => expectKept(run(clang23, [...emit, ...line.split(" ")], { cwd: input("") })),
  );

  it("rounds decimals as it does", () => {
    const ranges = { half: 3, bfloat: 37, float: 37, double: 300, x86_fp80: 4900, fp128: 4900, ppc_fp128: 200 };
    const lines = Object.entries(ranges).flatMap(([type, range]) => {
      const parts = fc.tuple(
        fc.constantFrom("", "-"),
        fc.bigInt(0n, 10n ** 40n),
        fc.integer({ min: -range, max: range }),
      );
      return fc
        .sample(parts, { seed: 1, numRuns: 200 })
        .map(([sign, digits, power]) => `${type} ${sign}1.${digits}e${power}`);
    });
    expectKept(lines.map((constant, index) => `@g${index} = global ${constant}\n`).join(""));
  });
});
