// The Rust and Fortran kernels, against their own compilers. Each program prints a hash of its result, and its seconds.
// Usage: node bench/languages.mjs [rust] [fortran]   (after npm run build; by default both)
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const LANGUAGES = {
  rust: { peer: "rustc", command: "rustc", flags: ["-Copt-level=3", "-Ctarget-cpu=native"] },
  fortran: { peer: "flang-22", command: "flang", flags: ["-O3", "-march=native"] },
};
const ROUNDS = 3;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });

for (const language of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(LANGUAGES)) {
  const { peer, command, flags } = LANGUAGES[language];
  const gains = readdirSync(here(`kernels/${language}`)).map((name) => {
    const args = [...flags, here(`kernels/${language}/${name}`), "-o"];
    run(peer, ...args, "peer");
    run(process.execPath, here("../dist/loopwright.js"), command, ...args, "ours");
    const rounds = Array.from({ length: ROUNDS }, () =>
      ["./peer", "./ours"].map((program) => run(program).split("\n")),
    );
    assert.equal(new Set(rounds.flat().map(([hash]) => hash)).size, 1, `${name} gives other bits`);
    const [theirs, ours] = [0, 1].map((side) => Math.min(...rounds.map((round) => Number(round[side][1]))));
    console.log(`${name.padEnd(22)} ${theirs.toFixed(4)} s  ${ours.toFixed(4)} s  ${(theirs / ours).toFixed(1)} times`);
    return theirs / ours;
  });
  console.log(
    `${language}: ${(gains.reduce((a, b) => a * b) ** (1 / gains.length)).toFixed(1)} times, in the geometric mean`,
  );
}
