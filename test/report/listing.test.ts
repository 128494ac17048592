import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const FLAT = "double *c, double *a, double *b";
const SQUARE = "double c[n][n], double a[n][n], double b[n][n]";
const EACH = "for (int i = 0; i < n; i++)";

/** Parameters, a body, and a line that its listing must have. */
const NESTS = [
  [
    SQUARE,
    `${EACH} for (int j = 0; j < n; j++) { double dot = 0; for (int k = 0; k < n; k++) dot += a[i][k] * b[k][j]; c[i][j] = dot; }`,
    "c[i][j] = dot",
  ],
  [
    SQUARE,
    `${EACH} for (int j = 0; j <= i; j++) for (int k = 0; k < n; k++) c[i][j] += a[i][k] * a[j][k] / b[j][j];`,
    "c[i][j]",
  ],
  [
    SQUARE,
    "for (int y = 1; y < n; y++) for (int x = 1; x < n - 1; x++) c[y][x] = (c[y - 1][x + 1] - c[y][x - 1]) / 3 - (a[y][x] - b[x][y]);",
    "c[y - 1][x + 1]",
  ],
  [
    FLAT,
    "for (int i = n - 1; i > 2; i--) for (int j = 3; j < n; j += 2) c[i * n + j] = -a[j * n + i] + (i - j);",
    "i--",
  ],
  [
    FLAT,
    `${EACH} for (int j = 0; j < n; j++) { double old = c[i * n + j]; c[i * n + j] = a[j * n + i]; if (old > 0.5) b[i * n + j] = old; }`,
    "double old",
  ],
  [
    FLAT,
    "for (int t = 0; t < n; t++) { for (int x = 1; x < n - 1; x++) c[x] = (a[x - 1] + a[x + 1]) / 2; for (int x = 1; x < n - 1; x++) a[x] = c[x] * 0.9; }",
    "a[x - 1] + a[x + 1]",
  ],
  [
    "struct body *c, struct body *a, double *b",
    `${EACH} for (int j = 1; j < n; j++) c[i].mass += a[j - 1].at[1] * b[(int)(a[j].mass > 0.5)];`,
    "a[j - 1].at[1]",
  ],
  [
    "double c[][40], double a[][40], double *b",
    "for (int x = 1; x < 39; x++) for (int y = 1; y < n; y++) c[y][x] = a[y - 1][x + 1] + a[y + 1][x - 1] * a[y][39];",
    "a[y + 1][x - 1] * a[y][39]",
  ],
  [
    "double c[9][5][n], double a[][n / 8 + 1][n], double *b",
    "for (int x = 0; x < n; x++) for (int y = 0; y < n / 8; y++) for (int z = 0; z < 9; z++) c[z][y][x] -= a[z][y + 1][x] * b[x];",
    "a[z][y + 1][x]",
  ],
  [
    "double c[][n][2], double a[][n + 1][3], double *b",
    "for (int x = 0; x < n; x++) for (int z = 0; z < 9; z++) c[z][x][1] = a[z][x + 1][2] + b[z];",
    "a[z][x + 1][2]",
  ],
];

const PRELUDE = `#include <stdint.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
struct body { double at[3], mass; };
static long min(long a, long b) { return a < b ? a : b; }
static long max(long a, long b) { return a > b ? a : b; }
static long floord(long a, long b) { return (a - (a % b + b) % b) / b; }
enum { strips = 2, strips2 = 3 };
`;

const functions = (prefix, bodies) =>
  bodies.map((body, at) => `void ${prefix}${at}(int n, ${NESTS[at][0]}) {\n${body}\n}\n`).join("");

const MAIN = `static double data[2][3][2000];
int main(void) {
  void (*pairs[][2])(int, void *, void *, void *) = {${NESTS.map((_, at) => `{(void *)written${at}, (void *)listed${at}}`)}};
  for (int at = 0; at < ${NESTS.length}; at++)
    for (int n = 1; n < 40; n += 6) {
      for (int side = 0; side < 2; side++) {
        for (int k = 0; k < 6000; k++) data[side][k / 2000][k % 2000] = (k * 7919 % 1009 + 1) / 1009.0;
        pairs[at][side](n, data[side][0], data[side][1], data[side][2]);
      }
      if (memcmp(data[0], data[1], sizeof data[0]) != 0) printf("nest %d differs at n = %d\\n", at, n);
    }
}
`;

describeWith(["clang-22"], "the listing of the new loops", () => {
  const scratch = scratchFolder();
  const written =
    PRELUDE +
    functions(
      "written",
      NESTS.map(([, body]) => body),
    );

  it.each([[[]], [["-lw-tile-size=4", "-lw-parallel"]]])("is C that computes the same bits, under %j", (flags) => {
    const explain = [process.execPath, loopwright, "explain", "--json", "-lw-process-unprofitable", "-lw-fatal-errors"];
    const { stdout } = projectIn(scratch, { "nests.c": written }).succeed([...explain, ...flags, "nests.c"]);
    const listings = JSON.parse(stdout).nests.map(({ loops }) => loops);
    expect(listings).toEqual(NESTS.map(([, , line]) => expect.stringContaining(line)));
    const project = projectIn(scratch, { "both.c": written + functions("listed", listings) + MAIN });
    project.succeed(["clang-22", "-ffp-contract=off", "both.c", "-o", "both"]);
    expect(project.succeed(["./both"]).stdout).toBe("");
  });
});
