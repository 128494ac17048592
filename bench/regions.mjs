// Times the region tree of a function of 100,000 blocks against opt-22's, in a fresh process each.
// Both times cover dominators, post-dominators, frontiers and the regions themselves, and leave out reading the IR.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { DominatorTree, parseModule, RegionInfo } from "../dist/index.js";

const BLOCKS = 100_000;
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

function ourSeconds(input) {
  return Number(execFileSync(process.execPath, [fileURLToPath(import.meta.url), "--child"], { input }));
}

function llvmSeconds(input) {
  // LLVM recurses along the dominator tree, so it needs a larger stack.
  const command = "ulimit -s unlimited; opt-22 -passes='require<regions>' -disable-output -disable-verify -time-passes";
  const { status, stderr } = spawnSync("sh", ["-c", command], { input, encoding: "utf8" });
  if (status !== 0) throw new Error(`opt-22 failed: ${stderr}`);
  const rows = stderr.matchAll(
    /([\d.]+) \( *[\d.]+%\) +(?:RegionInfo|(?:Post)?DominatorTree|DominanceFrontier)Analysis$/gm,
  );
  return [...rows].reduce((sum, [, wall]) => sum + Number(wall), 0);
}

if (process.argv[2] === "--child") {
  const [fn] = parseModule(readFileSync(0, "utf8")).functions;
  fn.materialise();
  const start = performance.now();
  new RegionInfo(new DominatorTree(fn));
  console.log((performance.now() - start) / 1000);
} else {
  for (const [name, shape] of Object.entries(shapes)) {
    const text = functionOf(shape);
    const rounds = Array.from({ length: 3 }, () => [ourSeconds(text), llvmSeconds(text)]);
    const [ours, llvm] = [0, 1].map((side) => Math.min(...rounds.map((round) => round[side])));
    console.log(
      `${name.padEnd(12)} ${ours.toFixed(3)} s, LLVM ${llvm.toFixed(3)} s, ratio ${(ours / llvm).toFixed(2)}`,
    );
  }
}
