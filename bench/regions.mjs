// Times the region tree of a function of 100,000 blocks against opt-22's, in a fresh process each.
// Both times cover dominators, post-dominators, frontiers and the regions themselves, and leave out reading the IR.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const BLOCKS = 100_000;
const ROUNDS = 3;
const FLAGS = ["-passes=require<regions>", "-disable-output", "-disable-verify", "-time-passes"];
const loopwright = fileURLToPath(new URL("../dist/loopwright.js", import.meta.url));
const fork = (name, yes, no) => `${name}: br i1 %c, label %${yes}, label %${no}\n`;
const jump = (name, target) => `${name}: br label %${target}\n`;

/** Each shape is four blocks from `a<i>` to `a<i+1>`. */
const shapes = {
  diamonds: (i) =>
    fork(`a${i}`, `b${i}`, `c${i}`) + jump(`b${i}`, `d${i}`) + jump(`c${i}`, `d${i}`) + jump(`d${i}`, `a${i + 1}`),
  "loop nests": (i) =>
    fork(`a${i}`, `b${i}`, `a${i + 1}`) +
    fork(`b${i}`, `c${i}`, `d${i}`) +
    jump(`c${i}`, `b${i}`) +
    jump(`d${i}`, `a${i}`),
  irreducible: (i) =>
    fork(`a${i}`, `b${i}`, `c${i}`) +
    fork(`b${i}`, `c${i}`, `d${i}`) +
    jump(`c${i}`, `b${i}`) +
    jump(`d${i}`, `a${i + 1}`),
};

function functionOf(shape) {
  const body = Array.from({ length: BLOCKS / 4 }, (_, i) => shape(i)).join("");
  return `define void @f(i1 %c) {\n${jump("entry", "a0")}${body}a${BLOCKS / 4}: ret void\n}\n`;
}

function timeReport([program, ...args], input) {
  const { status, stderr } = spawnSync(program, [...args, ...FLAGS], { input, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  return stderr;
}

function ourSeconds(input) {
  return Number(/([\d.]+) +100\.0% +Total/.exec(timeReport([process.execPath, loopwright, "opt"], input))[1]);
}

function llvmSeconds(input) {
  // LLVM recurses along the dominator tree, so it needs a larger stack.
  const report = timeReport(["sh", "-c", 'ulimit -s unlimited; exec opt-22 "$@"', "sh"], input);
  const rows = report.matchAll(
    /([\d.]+) \( *[\d.]+%\) +(?:RegionInfo|(?:Post)?DominatorTree|DominanceFrontier)Analysis$/gm,
  );
  return [...rows].reduce((sum, [, wall]) => sum + Number(wall), 0);
}

for (const [name, shape] of Object.entries(shapes)) {
  const text = functionOf(shape);
  const rounds = Array.from({ length: ROUNDS }, () => [ourSeconds(text), llvmSeconds(text)]);
  const [ours, llvm] = [0, 1].map((side) => Math.min(...rounds.map((round) => round[side])));
  console.log(`${name.padEnd(12)} ${ours.toFixed(3)} s, LLVM ${llvm.toFixed(3)} s, ratio ${(ours / llvm).toFixed(2)}`);
}
