// What a call pays for a fast version that it is too small for: nanoseconds for each call, beside clang's.
// Where in a cache line the loops start changes their time by more than the test does, so each is the mean of four places.
// Usage: node bench/falling-back.mjs [FLAG...]   (after npm run build; the timings run under the command in `PIN`)
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
const loopwright = fileURLToPath(new URL("../dist/loopwright.js", import.meta.url));

const NESTS = {
  product: `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
    double sum = 0;
    for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
    c[i * m + j] = sum;
  }`,
  columns: "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) c[i * m + j] = a[i * m + j] + b[j];",
  filter: `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
    double sum = 0;
    for (int y = 0; y < p; y++) for (int x = 0; x < p; x++) sum += a[(i + y) * (m + p) + j + x] * b[y * p + x];
    c[i * m + j] = sum;
  }`,
};
const PARAMETERS = "int n, int m, int p, double *c, const double *a, const double *b";

/** The nest as a function that is called, and inside a loop that changes its sizes. */
const sourceOf = (nest) => `#include <stdio.h>
#include <time.h>
enum { CALLS = 1 << 16 };
double a[256], b[256], c[256];
volatile int size;
__attribute__((noinline)) void called(${PARAMETERS}) { ${nest} }
__attribute__((noinline)) void inside(double *c, const double *a, const double *b) {
  for (int call = 0; call < CALLS; call++) { int n = size, m = size, p = size; ${nest} }
}
int main(void) {
  for (size = 1; size <= 3; size++)
    for (int isInside = 0; isInside < 2; isInside++) {
      double best = 1e9;
      for (int round = 0; round < 5; round++) {
        double start = clock();
        if (isInside) inside(c, a, b);
        else for (int call = 0; call < CALLS; call++) called(size, size, size, c, a, b);
        double time = (clock() - start) * 1e9 / CLOCKS_PER_SEC / CALLS;
        if (time < best) best = time;
      }
      printf("%f ", best);
    }
}`;

const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
const run = ([program, ...args]) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });
/** Bytes before each function, which itself starts on a cache line. */
const PLACES = [0, 16, 32, 48];
const TURNS = 3;
function programsOf(compiler, name) {
  run([...compiler, "-O3", ...process.argv.slice(2), "-falign-functions=64", "-S", "nest.c"]);
  const assembly = readFileSync(join(folder, "nest.s"), "utf8");
  return PLACES.map((bytes) => {
    writeFileSync(join(folder, "moved.s"), assembly.replace(/^(called|inside):/gm, `.skip ${bytes}\n$&`));
    run([clang, "moved.s", "-o", `${name}${bytes}`]);
    return `./${name}${bytes}`;
  });
}
/** Clang's times and ours: at each place the best of some turns, and the mean of those. */
function timesOf(sides) {
  const time = (program) =>
    run([...(process.env.PIN?.split(" ") ?? []), program])
      .trim()
      .split(" ")
      .map(Number);
  const turns = Array.from({ length: TURNS }, () => PLACES.map((_, place) => sides.map((side) => time(side[place]))));
  const best = (side, place, at) => Math.min(...turns.map((turn) => turn[place][side][at]));
  return turns[0][0].map((times, side) =>
    times.map((_, at) => PLACES.reduce((sum, _, place) => sum + best(side, place, at), 0) / PLACES.length),
  );
}
try {
  const titles = [1, 2, 3].flatMap((size) => [`called, ${size}`, `inside, ${size}`]);
  console.log(["clang's + ours", ...titles].map((title) => title.padStart(14)).join(""));
  for (const [name, nest] of Object.entries(NESTS)) {
    writeFileSync(join(folder, "nest.c"), sourceOf(nest));
    const [theirs, ours] = timesOf([
      programsOf([clang], "theirs"),
      programsOf([process.execPath, loopwright, "cc"], "ours"),
    ]);
    const cells = theirs.map(
      (time, at) => `${time.toFixed(1)} ${ours[at] < time ? "-" : "+"} ${Math.abs(ours[at] - time).toFixed(1)}`,
    );
    console.log([name, ...cells].map((cell) => cell.padStart(14)).join(""));
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
