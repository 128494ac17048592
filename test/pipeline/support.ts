/** Takes C and C++ through the loop optimiser in this process, and runs what comes out. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule, printModule, verifyModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { remarkOf } from "../../src/report/outcome.ts";
import { run } from "../helpers/oracles.ts";

export function irOf(source: string, ...flags: string[]) {
  const unoptimised = ["-O2", "-w", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-S", "-emit-llvm"];
  return run("clang-22", ["-xc", ...unoptimised, ...flags, "-", "-o", "-"], { input: source });
}

/** The new IR, and for each function what was said of its nests. */
export function optimise(ir: string, options = {}) {
  const module = parseModule(ir);
  const said: Record<string, string> = {};
  const onInternalError = (error) => {
    throw error;
  };
  const pass = optimiseLoops({ ...options, onInternalError }, (outcome) => {
    said[outcome.function.name] = `${said[outcome.function.name] ?? ""}${remarkOf(outcome).message}\n`;
  });
  new PassManager().add(pass).run(module);
  verifyModule(module);
  return { ir: printModule(module), said };
}

export function outputOf(folder: string, ir: string, ...flags: string[]) {
  const [input, program] = [join(folder, "program.ll"), join(folder, "program")];
  writeFileSync(input, ir);
  run("clang-22", ["-w", ...flags, input, "-lm", "-o", program]);
  return run(program, []);
}

/** Runs a program as written and optimised. It may print `runs`, on its last line, which counts the optimised nests. */
export function compare(folder: string, source: string, options = {}, level = "-O0") {
  const original = irOf(`#include <stdio.h>\n#include <math.h>\nlong long runs;\n${source}`);
  const { ir, said } = optimise(original, { countRunsIn: "runs", ...options });
  const [expected, actual] = [outputOf(folder, original), outputOf(folder, ir, level)].map((text) => text.split("\n"));
  const runs = Number(actual.pop());
  return { expected: expected.slice(0, -1), actual, runs, said };
}
