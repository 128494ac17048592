// Runs the C kernels as WebAssembly: Loopwright's optimiser and back end against clang's, at -O3 with SIMD.
// Usage: node bench/wasm.mjs [kernels...]. SIZE scales every extent, in percent. Needs clang-22 and lld-22.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { emitWasm, PassManager, parseModule, parsePipeline, standardRegistry, targetWasm } from "../dist/index.js";

const home = fileURLToPath(new URL("kernels/c", import.meta.url));
const all = readdirSync(home).flatMap((file) => /^(?!harness)(.*)\.c$/.exec(file)?.[1] ?? []);
const kernels = process.argv.length > 2 ? process.argv.slice(2) : all;
const ROUNDS = 3;
const PAGES = 8192;

// There is no C library for this target, and the kernels need little of one.
const scratch = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const declarations = `#include <stddef.h>
#define INFINITY __builtin_inff()
double sqrt(double), exp(double), log(double), fabs(double), fmin(double, double), fmax(double, double);
float sqrtf(float), expf(float), tanhf(float), fabsf(float), fminf(float, float), fmaxf(float, float);
void *malloc(size_t), free(void *), *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);
int abs(int);`;
for (const header of ["math.h", "stdlib.h", "string.h"]) writeFileSync(join(scratch, header), declarations);

const FLAGS = ["--target=wasm32", "-O3", "-msimd128", "-ffp-contract=off", `-I${scratch}`];
const clang = (...args) => execFileSync("clang-22", [...FLAGS, ...args], { maxBuffer: 1 << 28 });

function byClang(source) {
  const output = join(scratch, "kernel.wasm");
  clang("-nostdlib", "-Wl,--no-entry,--allow-undefined,--import-memory,--export=main", source, "-o", output);
  return readFileSync(output);
}

function byLoopwright(source) {
  const module = parseModule(clang("-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", source, "-o", "-"));
  new PassManager().add(...parsePipeline("default<O2>", standardRegistry())).run(targetWasm(module));
  return emitWasm(module, { importMemory: true });
}

/** The milliseconds of the first run and of the best, and a hash of the arrays. */
function measure(bytes) {
  const memory = new WebAssembly.Memory({ initial: PAGES });
  const times = [];
  let [top, state, arrays, started] = [0, 0, [], 0];
  const malloc = (size) => {
    top += size + 64 - (size % 64);
    return top - (size + 64 - (size % 64));
  };
  const filled = (Type, value) => (count, below) => {
    const array = new Type(memory.buffer, malloc(count * Type.BYTES_PER_ELEMENT), count);
    for (let index = 0; index < count; index++) {
      state = (Math.imul(state, 1664525) + 1013904223) | 0;
      array[index] = value(state >>> 8, below);
    }
    arrays.push(array);
    return array.byteOffset;
  };
  const real = (random) => ((random % 9973) + 1) / 9973;
  const maths = { exp: Math.exp, log: Math.log, tanh: Math.tanh, fmin: Math.min, fmax: Math.max };
  const env = {
    ...Object.fromEntries(Object.entries(maths).flatMap(([name, fn]) => [name, `${name}f`].map((each) => [each, fn]))),
    memory,
    malloc,
    free() {},
    size: (full) => Math.max(1, Math.floor((full * (process.env.SIZE ?? 100)) / 100)),
    doubles: filled(Float64Array, real),
    floats: filled(Float32Array, real),
    ints: filled(Int32Array, (random, below) => random % below),
    bytes: filled(Uint8Array, (random) => random),
    start() {
      started = performance.now();
    },
    stop: () => times.push(performance.now() - started),
  };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { env });
  for (let round = 0; round < ROUNDS; round++) {
    [top, state, arrays] = [64 << 20, 1, []];
    exports.main(0, 0);
  }
  const hash = arrays.reduce((sum, array) => sum.update(array), createHash("md5")).digest("hex");
  return { first: times[0], best: Math.min(...times), hash };
}

const row = (name, ...cells) => console.log(name.padEnd(20) + cells.map((cell) => cell.padStart(12)).join(""));
row("kernel", "clang, ms", "ours, ms", "first run", "speed-up", "bits");
let logarithms = 0;
for (const name of kernels) {
  const [peer, ours] = [byClang, byLoopwright].map((build) => measure(build(join(home, `${name}.c`))));
  const figures = [peer.best, ours.best, ours.first, peer.best / ours.best];
  row(name, ...figures.map((figure) => figure.toFixed(1)), peer.hash === ours.hash ? "same" : "DIFFERENT");
  logarithms += Math.log(peer.best / ours.best);
  if (peer.hash !== ours.hash) process.exitCode = 1;
}
row("geometric mean", "", "", "", Math.exp(logarithms / kernels.length).toFixed(2));
