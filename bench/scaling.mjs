// Whether ten times the nests take ten times as long to optimise. It counts processor time, with start-up.
// Usage: node bench/scaling.mjs [NESTS] [SHAPE...]   (after npm run build)
import { execFileSync, spawnSync } from "node:child_process";

const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
const [count = 10, ...wanted] = process.argv.slice(2);

const product = (seed, check) => `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
  ${check} float sum = ${seed};
  for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
  c[i * m + j] = sum;
}\n`;
const columns = (seed, check) => `for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) {
  ${check} a[i * m + j] = c[i * m + j] * ${seed} + b[j];
}\n`;
const swapping = (seed) => `for (int t = 0; t < p; t++) {
  for (int i = 1; i < n; i++) c[i] = a[i - 1] * ${seed} + a[i];
  float *old = a; a = c; c = old;
}\n`;
const nests = (length, check = "") => Array.from({ length }, (_, seed) => [product, columns][seed % 2](seed, check));
const define = (body, number = 0) => `void f${number}(int n, int m, int p, float *a, float *b, float *c) {\n${body}}\n`;

const SHAPES = {
  functions: (length) => nests(length).map(define).join(""),
  neighbours: (length) => define(nests(length).join("")),
  "between-calls": (length) => define(nests(length).join("step();\n")),
  returns: (length) =>
    define(`${nests(length, "if (i >= p) goto failed;").join("step();\n")}return;\nfailed: step();\n`),
  rejoining: (length) =>
    define(
      nests(length)
        .map((nest, at) => `${nest.replace("{", `{ if (i >= p) goto after${at};`)}step();\nafter${at}: step();\n`)
        .join(""),
    ),
  periodic: (length) => define(Array.from({ length }, (_, seed) => swapping(seed)).join("step();\n")),
  assertions: (length) => define(nests(length, "assert(i < p);").join("step();\n")),
};

function measure(source) {
  const flags = ["-O3", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-"];
  const input = execFileSync(clang, flags, {
    input: `#include <assert.h>\nvoid step(void);\n${source}`,
    maxBuffer: 1e9,
  });
  const opt = ["dist/loopwright.js", "opt", "-passes=loopwright", "-pass-remarks=loopwright", "-lw-fatal-errors"];
  const timed = ["-c", 'TIMEFORMAT="%U %S"; time "$@" >/dev/null', "-", process.execPath, ...opt];
  const { status, stderr } = spawnSync("bash", timed, { input, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  const [user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { seconds: user + system, optimised: stderr.match(/remark:/g)?.length ?? 0 };
}

for (const shape of wanted.length > 0 ? wanted : Object.keys(SHAPES)) {
  const [few, many] = [1, 10].map((factor) => measure(SHAPES[shape](factor * count)));
  const sides = [few, many].map(({ seconds, optimised }) => `${seconds.toFixed(1)} s (${optimised} optimised)`);
  console.log(
    `${shape}, ${count} and ${10 * count} nests: ${sides.join(", ")}, ${(many.seconds / few.seconds).toFixed(1)} times`,
  );
}
