// Irregular kernels as they are, beside their rewrites for ISPC at the best of its widths: times clang's speed.
// Usage: node bench/ispc.mjs [NAME...]   (after npm run build; ISPC names the compiler, if it is not `ispc` on the path)
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
const ispc = process.env.ISPC ?? "ispc";
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const ROUNDS = 3;
const hasAvx512 = /\bavx512vl\b/.test(readFileSync("/proc/cpuinfo", "utf8"));
const TARGETS = hasAvx512 ? ["avx512skx-i32x16", "avx512skx-i16x32"] : ["avx2-i32x8", "avx2-i32x16"];

const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const run = ([program, ...args]) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });
const link = (compiler, name, ...files) =>
  run([...compiler, "-O3", "-march=native", "-I", path("kernels/c"), ...files, "harness.o", "-lm", "-o", name]);

function measure(name) {
  const [source, rewrite] = [path(`kernels/irregular/${name}.c`), path(`kernels/ispc/${name}.ispc`)];
  link([clang], "clang", source);
  link([process.execPath, path("../dist/loopwright.js"), "cc"], "ours", source);
  // The C file gives the data and the timing, and its kernel gives way to ISPC's.
  const [, kernel] = /export void (\w+)/.exec(readFileSync(rewrite, "utf8"));
  writeFileSync(join(folder, "main.c"), `#pragma weak ${kernel}\n#include "${source}"\n`);
  for (const target of TARGETS) {
    run([ispc, "-O3", "--pic", "--wno-perf", `--target=${target}`, rewrite, "-o", "kernel.o"]);
    link([clang], target, "main.c", "kernel.o");
  }
  const results = ["clang", "ours", ...TARGETS].map((program) => ({ program, seconds: Infinity }));
  for (let round = 0; round < ROUNDS; round++)
    for (const result of results) {
      const [hash, seconds] = run([`./${result.program}`]).split(" ");
      Object.assign(result, { hash, seconds: Math.min(result.seconds, Number(seconds)) });
    }
  const [plain, ours, ...theirs] = results;
  if (ours.hash !== plain.hash) throw new Error(`${name}: the result is not clang's`);
  const [best] = theirs.sort((a, b) => a.seconds - b.seconds);
  const gains = [ours, best].map(({ seconds }) => (plain.seconds / seconds).toFixed(1).padStart(12));
  console.log(`${name.padEnd(16)}${gains.join("")}  ${best.program}${best.hash === plain.hash ? "" : ", other bits"}`);
  return best.seconds / ours.seconds;
}

try {
  run([clang, "-O2", "-c", path("kernels/c/harness.c")]);
  const all = readdirSync(path("kernels/ispc")).map((file) => basename(file, ".ispc"));
  console.log(`${"times clang".padEnd(16)}${["Loopwright", "ISPC"].map((title) => title.padStart(12)).join("")}`);
  const ratios = (process.argv.length > 2 ? process.argv.slice(2) : all).map(measure);
  console.log(`over_ispc=${(ratios.reduce((a, b) => a * b) ** (1 / ratios.length)).toFixed(2)}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
