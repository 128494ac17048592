// What the commands cost, as ratios to their peers in the same run: starting up, and `cc -O3` on a large C file.
// Usage: node bench/commands.mjs [FILE.c]
import { execFileSync } from "node:child_process";
import { devNull } from "node:os";

const loopwright = [process.execPath, "dist/loopwright.js"];
const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
// Some variables, such as NODE_EXTRA_CA_CERTS, slow every start of Node and would flatter the ratio.
const env = { PATH: process.env.PATH, LOOPWRIGHT_CLANG: clang };

/** Prints the best time of each of the two commands, run in turns. */
function compare(title, rounds, commands, input = "") {
  const best = commands.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [index, [program, ...args]] of commands.entries()) {
      const start = performance.now();
      execFileSync(program, args, { input, env });
      best[index] = Math.min(best[index], (performance.now() - start) / 1000);
    }
  }
  const [ours, peer] = best;
  console.log(`${title}: ${ours.toFixed(3)} s against ${peer.toFixed(3)} s, ${(ours / peer).toFixed(2)} times`);
}

const tiny = "define void @f() {\n  ret void\n}\n";
for (const flag of ["-passes=verify", "-O3"]) {
  compare(
    `opt ${flag}, to node -e 0`,
    15,
    [
      [...loopwright, "opt", flag],
      [process.execPath, "-e", "0"],
    ],
    tiny,
  );
}
for (const file of process.argv.slice(2)) {
  const flags = ["-O3", "-w", "-c", file, "-o", devNull];
  compare(`cc -O3 ${file}, to clang`, 1, [
    [...loopwright, "cc", ...flags],
    [clang, ...flags],
  ]);
}
