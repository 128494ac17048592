// What `npm start` runs: optimises product.c and times it before and after, as WebAssembly and, with clang, natively.
// product.ll is that file as clang hands it to its optimiser, so the first part needs only Node. Its first line says
// how it was made. `npm start -- 1000` chooses the size of the matrices.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile, PassManager, parseModule, parsePipeline, standardRegistry } from "loopwright";

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const ROUNDS = 3;
const LARGEST = 4000;
const size = Number(process.argv[2] ?? 600);
if (!Number.isInteger(size) || size < 1 || size > LARGEST) {
  console.error(`The size must be a whole number from 1 to ${LARGEST}.`);
  process.exit(1);
}

function timeAsWebAssembly(module) {
  const { exports, memory, allocate } = compile(module);
  const count = size * size;
  const [c, a, b] = [0, 1, 2].map(() => allocate(8 * count));
  const matrix = (address) => new Float64Array(memory.buffer, address, count);
  matrix(a).set(matrix(a).map((_, index) => Math.sin(index)));
  matrix(b).set(matrix(b).map((_, index) => Math.cos(index)));
  const times = Array.from({ length: ROUNDS }, () => {
    const start = performance.now();
    exports.product(size, size, size, c, a, b);
    return performance.now() - start;
  });
  return { time: Math.min(...times), hash: createHash("sha256").update(matrix(c)).digest("hex") };
}

/** Without a working C compiler, a string that says why. */
function timeNatively(folder, ...flags) {
  const program = join(folder, "product");
  const tuning = process.arch === "x64" ? "-march=native" : "-mcpu=native";
  const sources = [near("product.c"), near("time-product.c")];
  const cc = [near("../dist/loopwright.js"), "cc", "-O3", tuning, ...flags, ...sources, "-o", program];
  const build = spawnSync(process.execPath, cc, { encoding: "utf8" });
  if (build.status !== 0) return build.stderr.trim().replace("loopwright: error: ", "");
  const run = spawnSync(program, [String(size)], { encoding: "utf8" });
  if (run.status !== 0) throw new Error(`the native program failed: ${run.error ?? run.signal ?? run.status}`);
  const [time, hash] = run.stdout.split(" ");
  return { time: Number(time), hash };
}

function report(title, before, after) {
  const isSame = before.hash === after.hash;
  const figures = `${before.time.toFixed(1)} ms before, ${after.time.toFixed(1)} ms after: ${(before.time / after.time).toFixed(1)} times as fast`;
  console.log(`  ${title.padEnd(22)}${figures}, ${isSame ? "with the same bits" : "BUT THE RESULTS DIFFER"}`);
  if (!isSame) process.exitCode = 1;
}

const indented = (text) => text.trimEnd().replace(/^(?=.)/gm, "  ");
const load = () => parseModule(readFileSync(near("product.ll")), { file: "product.ll" });

console.log(`Before (examples/product.c):\n\n${indented(readFileSync(near("product.c"), "utf8"))}\n`);
const optimised = load();
const explain = [near("../dist/loopwright.js"), "explain", "--json", near("product.ll")];
const [{ message, loops }] = JSON.parse(execFileSync(process.execPath, explain)).nests;
console.log(`After (${message}):\n\n${indented(loops)}\n`);
new PassManager().add(...parsePipeline("loopwright", standardRegistry())).run(optimised);

console.log(`On matrices of ${size} by ${size}, the best of ${ROUNDS} runs:\n`);
report("WebAssembly", timeAsWebAssembly(load()), timeAsWebAssembly(optimised));
const folder = mkdtempSync(join(tmpdir(), "loopwright-example-"));
try {
  // With the function skipped, `loopwright cc` is plain clang.
  const plain = timeNatively(folder, "-lw-skip=product");
  const ours = typeof plain === "string" ? plain : timeNatively(folder);
  if (typeof ours === "string") console.log(`  Not timed natively: ${ours}`);
  else report("Native, on clang -O3", plain, ours);
} finally {
  rmSync(folder, { recursive: true });
}
