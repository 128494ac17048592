// What the commands cost, as ratios to their peers in the same run: starting up, and `cc -O3` on a large C file.
// Usage: node bench/commands.mjs [FILE.c]
import { execFile, execFileSync } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";

const loopwright = [process.execPath, "dist/loopwright.cjs"];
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

/** A virtual machine's speed drifts. Two commands that share one core at the same time meet the same drift. */
async function compareOnOneCore(title, commands) {
  const timed = ["-c", "0", "bash", "--norc", "-c", 'TIMEFORMAT="%U %S"; time "$@"', "-"];
  const runs = await Promise.all(commands.map((line) => promisify(execFile)("taskset", [...timed, ...line], { env })));
  const [ours, peer] = runs.map(({ stderr }) => stderr.split(" ").reduce((sum, part) => sum + Number(part), 0));
  console.log(`${title}: ${ours.toFixed(1)} s against ${peer.toFixed(1)} s, ${(ours / peer).toFixed(2)} times`);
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
  const commands = [
    [...loopwright, "cc", ...flags],
    [clang, ...flags],
  ];
  await compareOnOneCore(`cc -O3 ${file}, to clang, in processor time`, commands);
  compare(`cc -O3 ${file}, to clang, by the clock`, 3, commands);
}
