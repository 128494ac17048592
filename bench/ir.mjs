// Reading, verifying and printing against opt-22, and the visitor against a switch. commands.mjs has start-up.
// Usage: node bench/ir.mjs FILE.ll [COPIES]   (after npm run build; docs/ir.md says how to get SQLite's IR)
// With COPIES, it times one run on that many copies of the file's functions, which must have no debug information.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { InstVisitor, parseModule } from "../dist/index.js";

const [file, copies] = process.argv.slice(2);
if (file === undefined) throw new Error("usage: node bench/ir.mjs FILE.ll [COPIES]");
const loopwright = [process.execPath, fileURLToPath(new URL("../dist/loopwright.js", import.meta.url)), "opt"];

/** The best time of each action, in milliseconds. They take turns, so that a noisy neighbour hits them alike. */
function race(rounds, ...actions) {
  const best = actions.map(() => Infinity);
  for (let round = 0; round < rounds; round++)
    for (const [index, action] of actions.entries()) {
      const start = performance.now();
      action();
      best[index] = Math.min(best[index], performance.now() - start);
    }
  return best;
}

function run([program, ...args]) {
  const { status, stderr, error } = spawnSync(program, args, { encoding: "utf8", env: { PATH: process.env.PATH } });
  if (status !== 0) throw error ?? new Error(stderr);
  return stderr;
}

function report(title, unit, [ours, theirs]) {
  console.log(`${title}: ${ours.toFixed(1)} against ${theirs.toFixed(1)} ${unit}, ratio ${(ours / theirs).toFixed(2)}`);
}

function compareRoundTrips(input, rounds) {
  const megabytes = [];
  const roundTrips = [loopwright, ["opt-22"]].map((tool, index) => () => {
    megabytes[index] = Number(run(["/usr/bin/time", "-f%M", ...tool, "-S", input, "-o", devNull])) / 1024;
  });
  report("read, verify and print, against opt-22", "ms", race(rounds, ...roundTrips));
  report("peak memory", "MB", megabytes);
}

/** Each copy's functions have their own names, and call one another. */
function compareOnCopies(count) {
  const text = readFileSync(file, "latin1");
  const bodies = text.match(/^define .*?^}$/gms).join("\n");
  const defined = new Set(bodies.match(/^define [^@]*@[\w.]+/gm).map((header) => header.slice(header.indexOf("@"))));
  const folder = mkdtempSync(join(tmpdir(), "loopwright-"));
  const input = join(folder, "copies.ll");
  try {
    appendFileSync(input, text, "latin1");
    for (let copy = 1; copy < count; copy++) {
      const renamed = bodies.replace(/@[\w.]+/g, (name) => (defined.has(name) ? `${name}.copy${copy}` : name));
      appendFileSync(input, `${renamed}\n`, "latin1");
    }
    compareRoundTrips(input, 1);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

class Weigher extends InstVisitor {
  total = 0;
  visitBinaryOperator() {
    this.total += 2;
  }
  visitLoad(load) {
    this.total += load.align;
  }
  visitCall(call) {
    this.total += call.argCount;
  }
  visitTerminator() {
    this.total += 3;
  }
  visitInstruction() {
    this.total += 1;
  }
}

function weight(instruction) {
  switch (instruction.opcode) {
    case "load":
      return instruction.align;
    case "call":
      return instruction.argCount;
    case "br":
    case "ret":
    case "switch":
    case "indirectbr":
    case "invoke":
    case "callbr":
    case "resume":
    case "catchswitch":
    case "catchret":
    case "cleanupret":
    case "unreachable":
      return 3;
    case "add":
    case "sub":
    case "mul":
    case "udiv":
    case "sdiv":
    case "urem":
    case "srem":
    case "shl":
    case "lshr":
    case "ashr":
    case "and":
    case "or":
    case "xor":
    case "fadd":
    case "fsub":
    case "fmul":
    case "fdiv":
    case "frem":
      return 2;
    default:
      return 1;
  }
}

function compareVisits(title, rounds, byVisitor, bySwitch) {
  const [weigher, counter] = [new Weigher(), { total: 0 }];
  const actions = [() => byVisitor(weigher), () => bySwitch(counter)];
  report(`visitor against switch, ${title}`, "ms", race(rounds, ...actions));
  if (weigher.total !== counter.total) throw new Error("the visitor and the switch disagree");
}

/** Only the dispatch differs. */
function compareDispatch(title, instructions, rounds) {
  const byVisitor = (weigher) => {
    for (const instruction of instructions) weigher.visit(instruction);
  };
  compareVisits(title, rounds, byVisitor, (counter) => {
    for (const instruction of instructions) counter.total += weight(instruction);
  });
}

/** Both walk in the way that is safe under edits. */
function compareWalks(title, blocks, rounds) {
  const byVisitor = (weigher) => weigher.visit(blocks);
  compareVisits(title, rounds, byVisitor, (counter) => {
    for (const block of blocks)
      for (const instruction of block.instructions)
        if (instruction.parent === block) counter.total += weight(instruction);
  });
}

if (copies !== undefined) compareOnCopies(Number(copies));
else {
  compareRoundTrips(file, 3);
  const blocks = parseModule(readFileSync(file)).functions.flatMap((fn) => fn.blocks);
  const instructions = blocks.flatMap((block) => block.instructions);
  const repeated = (items) => Array(20).fill(items).flat();
  compareDispatch("each instruction", instructions, 30);
  compareDispatch("2,000 instructions in cache", repeated(instructions.slice(0, 2000)), 300);
  compareWalks("each block", blocks, 30);
  compareWalks("300 blocks in cache", repeated(blocks.slice(0, 300)), 300);
}
