// Does the gain survive a change of spelling? Times each spelling of each kernel of kernels/spellings.c, and prints its
// speed over clang's and as a share of its fastest sibling's. Usage: node bench/spellings.mjs [CLANG FLAGS]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const source = "bench/kernels/spellings.c";
const flags = ["-O3", "-w", ...(process.argv.length > 2 ? process.argv.slice(2) : ["-march=native"])];
const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
const compilers = { clang: [clang], ours: [process.execPath, "dist/loopwright.js", "cc"] };
const kernels = [...readFileSync(source, "utf8").matchAll(/^NEST\((\w+)\)/gm)].map(([, name]) => name);
const spellings = [0, 1, 2, 3, 4];
const folder = mkdtempSync(join(tmpdir(), "loopwright-spellings-"));
const run = ([program, ...args]) => execFileSync(program, args, { encoding: "utf8" });

function measure(compiler, spelling, kernel, turns) {
  const runs = Array.from({ length: turns }, () => run([join(folder, compiler + spelling), kernel]).split(" "));
  return { hash: runs[0][0], seconds: Math.min(...runs.map(([, seconds]) => Number(seconds))) };
}

try {
  const harness = join(folder, "harness.o");
  run([clang, "-O2", "-c", "bench/kernels/c/harness.c", "-o", harness]);
  for (const spelling of spellings)
    for (const [name, command] of Object.entries(compilers))
      run([
        ...command,
        ...flags,
        `-DSPELLING=${spelling}`,
        source,
        harness,
        "-lm",
        "-o",
        join(folder, name + spelling),
      ]);
  let underHalf = 0;
  for (const kernel of kernels) {
    const rows = spellings.map((at) => ({
      theirs: measure("clang", at, kernel, 1),
      ours: measure("ours", at, kernel, 3),
    }));
    const best = Math.min(...rows.map(({ ours }) => ours.seconds));
    const cells = rows.map(({ theirs, ours }) => {
      if (theirs.hash !== ours.hash) process.exitCode = 1;
      underHalf += ours.seconds > 2 * best;
      const cell = `${(theirs.seconds / ours.seconds).toFixed(1)}x ${Math.round((100 * best) / ours.seconds)}%`;
      return (theirs.hash === ours.hash ? cell : "WRONG").padStart(13);
    });
    console.log(kernel.padEnd(14) + cells.join(""));
  }
  console.log(`under_half_of_best_sibling=${underHalf} spellings=${kernels.length * spellings.length}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
