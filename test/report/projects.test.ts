import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const SUMS = `#include "shared.h"
void sums(int n, REAL *sum, const REAL *grid) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++) sum[x] += grid[y * n + x];
  for (int x = 0; x < n; x++) note(x);
  shared(n);
}
`;

describeWith(["clang-22"], "explain on a project", () => {
  const project = projectIn(scratchFolder(), {
    "sums.c": SUMS,
    "OTHER.CPP": `#include "shared.h"\nvoid other(int n) { shared(n); }\n`,
    "broken.c": "void f( {\n",
    "bad.json": '[{"file": "a.c",}]',
    "many.c": `#include <stdio.h>
#include <stdlib.h>
volatile int ticks;
int many(int n, int *a) {
  for (int i = 0; i < n; i++) {
    puts("row");
    for (int size = n; size > 0; size /= 2) a[size]++;
    for (int j = 0; j < n; j++) {
      a[j] += rand();
      if (a[j] == 7) return i;
      ticks = j;
      puts("column");
    }
  }
  return -1;
}
`,
    "names.c": `void bytes(int n, unsigned char *out, const unsigned char *a, const unsigned *w) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      unsigned sum = 0;
      for (int k = 0; k < n; k++) sum += a[k * n + j] * w[i * n + k];
      out[i * n + j] = sum >> 3;
    }
}
void scatter(int n, int f, float *out, const float *a, const float *w) {
  for (int j = 0; j < n; j++)
    for (int fj = 0; fj < f; fj++) out[j + fj] += a[j] * w[fj];
}
#define BLOCKS(b) for (int b = 0; b < n; b += 32)
#define WITHIN(i, b) for (int i = b; i < (b + 32 < n ? b + 32 : n); i++)
void blocked(int n, double *c, const double *a, const double *b) {
  BLOCKS(ii) BLOCKS(jj) BLOCKS(kk)
    WITHIN(i, ii) WITHIN(j, jj) WITHIN(k, kk) c[i * n + j] += a[i * n + k] * b[k * n + j];
}
`,
  });
  for (const folder of ["include", "build"]) mkdirSync(join(project.folder, folder));
  writeFileSync(
    join(project.folder, "include/shared.h"),
    "void note(int);\nstatic void shared(int n) {\n  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) note(j);\n}\n",
  );
  const directory = join(project.folder, "build");
  const database = [
    {
      directory,
      file: "../sums.c",
      command: 'gcc -I../include "-DREAL=float" -fno-gnu-unique -MD -MF s.d -o s.o -c ../sums.c',
    },
    { directory, file: "../OTHER.CPP", arguments: ["ccache", "g++", "-I", "../include", "-c", "../OTHER.CPP"] },
    { directory, file: "../start.S", command: "gcc -c ../start.S" },
  ];
  writeFileSync(join(directory, "compile_commands.json"), `\ufeff${JSON.stringify(database)}`);
  const explain = (...args) => [process.execPath, loopwright, "explain", ...args];
  const nestsOf = (...args) => JSON.parse(project.succeed(explain("--json", ...args)).stdout).nests;
  const places = (nests) => nests.map(({ location }) => `${location.file}:${location.line}`);

  it("reads a compilation database, and writes nothing", () => {
    const files = new Set(places(nestsOf("-p", "build")).map((place) => place.split(":")[0]));
    expect([...files]).toEqual(["include/shared.h", "sums.c"]);
    expect(places(nestsOf("-p", "build", "OTHER.CPP"))).toEqual(["include/shared.h:3"]);
    expect(readdirSync(directory)).toEqual(["compile_commands.json"]);
  });

  it("takes a pasted command, with our flags in it", () => {
    const text = project.succeed(
      explain("cd build && lwcc -O2 -I../include -DREAL=float -lw-only=sums -c ../sums.c -o s.o"),
    ).stdout;
    expect(text).toMatch(/^\d loop nests?: 1 optimised.*\nNot listed without --all: .*1 in functions that -lw-only/);
    expect(text).not.toContain("shared.h");
    expect(readdirSync(directory)).not.toContain("s.o");
  });

  it("reports on the other files when one is broken, and on a header's loops once", () => {
    const args = ["-Iinclude", "-DREAL=int", "sums.c", "broken.c", "./sums.c"];
    const { status, stdout, stderr } = project.attempt(explain(...args));
    expect([status, stdout.match(/^include\/shared.h:3/gm).length]).toEqual([1, 1]);
    expect(stderr).toContain("could not compile broken.c");
  });

  it("gives all of a nest's obstacles at once", () => {
    const [nest] = nestsOf("many.c");
    const obstacles = [nest, ...nest.otherObstacles].map(({ code, cause }) => `${cause.line} ${code}`);
    expect(obstacles.sort()).toEqual(["10 early-exit", "11 volatile", "12 call", "6 call", "7 no-bound", "9 call"]);
    const text = project.succeed(explain("many.c")).stdout;
    expect(text.match(/calls puts/g)).toHaveLength(1);
    expect(text).toContain("The same at line 12.");
  });

  it("keeps the source's types and counters", () => {
    const [bytes, scatter, blocked] = nestsOf("--target=x86_64-linux-gnu", "-march=haswell", "names.c");
    expect(bytes.loops).toContain("uint32_t sum");
    expect(bytes.loops).not.toMatch(/\bint(8|32)_t/);
    expect(scatter.message).toContain("lanes along j_plus_fj");
    expect(scatter.loops).toContain("out[j_plus_fj] += a[j_plus_fj - fj] * w[fj];");
    // The nest's outermost loop is gone, with the tiling that was done by hand.
    expect(blocked.message).toMatch(/^order [ijk], [ijk], [ijk];.* packed/);
  });

  it.each([
    [["-p", "bad.json"], "bad.json:1:17: error: this is not JSON"],
    [["-p", "include"], "cannot read 'include/compile_commands.json'"],
    [["-p", "build", "many.c"], "has no command for 'many.c'"],
    [["gcc", "a.o", "-o", "a"], "compiles no source file"],
  ])("refuses %j", (args, message) => {
    const { status, stdout, stderr } = project.attempt(explain(...args));
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).toContain(message);
  });
});
