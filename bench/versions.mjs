// What versions for newer processors cost and gain: kernels built without -march, against -march=native.
// Usage: node bench/versions.mjs KERNEL...   (names of files in kernels/c; after npm run build)
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
const BUILDS = ["-march=native", "-lw-versions=avx2,avx512", "-lw-versions=avx2", "-lw-versions=own"];

const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });

/** Processor seconds of compiling, bytes of code, and the best seconds of running. */
function measure(kernel, flag) {
  const command = [
    process.execPath,
    near("../dist/loopwright.js"),
    "cc",
    "-O3",
    flag,
    "-c",
    near(`kernels/c/${kernel}.c`),
  ];
  const timer = ["-c", 'TIMEFORMAT="%U %S"; time "$@"', "bash", ...command, "-o", "kernel.o"];
  const { status, stderr } = spawnSync("bash", timer, { cwd: folder, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number);
  run(clang, "kernel.o", "harness.o", "-lm", "-o", "kernel");
  const seconds = Math.min(...[1, 2, 3].map(() => Number(run("./kernel").split(" ")[1])));
  return [user + system, Number.parseInt(run("size", "kernel.o").split("\n")[1], 10), seconds];
}

try {
  run(clang, "-O2", "-c", near("kernels/c/harness.c"));
  const kernels = process.argv.slice(2).map((kernel) => BUILDS.map((flag) => measure(kernel, flag)));
  const mean = (value) => Math.exp(kernels.reduce((sum, all) => sum + Math.log(value(all)), 0) / kernels.length);
  console.log("over -march=native".padEnd(26), "compile time", "code size", "speed");
  for (const [at, flag] of BUILDS.entries()) {
    const [time, size, seconds] = [0, 1, 2].map((figure) => mean((all) => all[at][figure] / all[0][figure]));
    console.log(
      flag.padEnd(26),
      time.toFixed(2).padStart(12),
      size.toFixed(2).padStart(9),
      (1 / seconds).toFixed(2).padStart(5),
    );
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
