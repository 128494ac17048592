/** Builds programs/driver.c with a file of kernels, as written and with its SCoPs replayed, and runs both. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../helpers/oracles.ts";
import { replayModule } from "./replay.ts";

export const programs = fileURLToPath(new URL("programs", import.meta.url));
export const UNOPTIMISED = ["-O3", "-Xclang", "-disable-llvm-passes"];
/** Rotated loops, LCSSA, widened counters and offsets in bytes. */
export const OPTIMISED = ["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"];

export function flagsFor(source) {
  return [`-I${programs}`, "-ffp-contract=off", ...(source.endsWith(".cpp") ? ["-std=c++20"] : [])];
}

export function irOf(source, flags) {
  return run("clang-22", [
    ...flagsFor(source),
    ...flags,
    "-fno-discard-value-names",
    "-S",
    "-emit-llvm",
    source,
    "-o",
    "-",
  ]);
}

/** Links a source, an object or IR with the driver. Each run gives its kernel, its inputs, a hash and a count. */
export function runWithDriver(folder, input) {
  const [driver, program] = [join(folder, "driver.o"), join(folder, "program")];
  if (!existsSync(driver)) run("clang-22", ["-O2", "-c", join(programs, "driver.c"), "-o", driver]);
  run("clang-22", [...flagsFor(input), "-w", input, driver, "-lstdc++", "-lm", "-o", program]);
  return run(program, [])
    .trim()
    .split("\n")
    .map((line) => {
      const [kernel, inputs, hash, optimised] = line.split(" ");
      return { kernel, inputs, hash, optimised: Number(optimised) };
    });
}

export function replayAndRun(folder, source, flags) {
  const { ir, found } = replayModule(irOf(source, flags));
  writeFileSync(join(folder, "replayed.ll"), ir);
  return { found, runs: runWithDriver(folder, join(folder, "replayed.ll")) };
}

export function hashesOf(runs, kernel?) {
  return runs
    .filter((one) => kernel === undefined || one.kernel === kernel)
    .map(({ kernel, inputs, hash }) => `${kernel} ${inputs} ${hash}`);
}

/** The kernels of a file, each with the comment before it. */
export function kernelsIn(source) {
  return [...readFileSync(source, "utf8").matchAll(/^\/\/ (.*)\nKERNEL \w+ (\w+)/gm)].map(([, title, name]) => ({
    title,
    name,
  }));
}
