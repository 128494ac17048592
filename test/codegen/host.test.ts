import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { CC, program } from "./programs.ts";

const COLUMN_SUMS = `for (int j = 0; j < 8000; j++) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i][j];
  out[j] += sum / 2;
}`;

const REPEATED = `double a[16][8000], out[8000];
void pause(void);
void thrice(int n) { ${COLUMN_SUMS} pause(); ${COLUMN_SUMS} pause(); ${COLUMN_SUMS} }`;

const LOCAL_ROWS = `void pause(void);
static void row(int m, const double *a, const double *b, double *c) {
  double sums[500];
  for (int j = 0; j < 500; j++) {
    sums[j] = 0;
    for (int k = 0; k < m; k++) sums[j] += a[k] * b[k * 500 + j];
  }
  for (int j = 0; j < 500; j++) c[j] = sums[j] + sums[499 - j];
}
void twice(int n, int m, double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) row(m, a + i * m, b, c + i * 500);
  pause();
  for (int i = 0; i < n; i++) row(m, c + i * m, b, a + i * 500);
}`;

const COLUMNS = "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[i * m + j] += b[i * m + j];";
const ROWS = "for (int i = 0; i < n; i++) row(m, a + i * m, b, c + i * 5000);";
const rowOf = (length: number) => `void row(int m, const float *a, const float *b, double *c) {
  float sums[${length}];
  for (int j = 0; j < ${length}; j++) {
    sums[j] = 0;
    for (int k = 0; k < m; k++) sums[j] += a[k] * b[k * ${length} + j];
  }
  for (int j = 0; j < ${length}; j++) c[j] = sums[j] + sums[${length - 1} - j];
}`;

/** For each, a helper and a nest. */
const RECURSIVE = {
  "a plain nest": ["", COLUMNS],
  "a loop that ends on data": [
    "",
    `for (int i = 0; i < n; i++) {
       float x = b[i];
       for (int k = 0; k < m && x < 4; k++) x = x * x + b[(int)x & 7];
       a[i] = x;
     }`,
  ],
  "a search that runs ahead": [
    "",
    `for (int i = 0; i < n; i++) {
       int best = 0;
       float least = 1e30f;
       for (int j = 0; j < m; j++) {
         float sum = 0;
         for (int k = 0; k < depth; k++) sum += b[i * depth + k] * b[j * depth + k];
         if (sum < least) least = sum, best = j;
       }
       c[best]++;
     }`,
  ],
  sincos: ["", "for (int i = 0; i < n; i++) sincos(b[i], &c[2 * i], &c[2 * i + 1]);"],
  "a helper's small array": [rowOf(200), ROWS],
  "a helper's large array": [rowOf(5000), `${ROWS} ${COLUMNS}`],
  "an array of a constant length": [
    "",
    `for (int i = 0; i < n; i++) {
       const int length = 200;
       float sums[length];
       for (int j = 0; j < length; j++) sums[j] = a[j * n + i] * b[j];
       for (int j = 0; j < length; j++) c[j * n + i] = sums[j] + sums[length - 1 - j];
     }`,
  ],
};
/** In bytes: values that live across the call of the fast version, and that LLVM has no register for. */
const SPILLS = 16;

/** `reload` may keep `*gain` in a register only while LLVM knows that a store to `field` cannot change it. */
const STATIC_POINTERS = `#include <stdlib.h>
static double *field, *gain;
void start(int n) { field = malloc(8L * n * n), gain = malloc(8), *gain = n; }
void fill(int n, const double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) field[i * n + j] = a[i * n + j] * *gain;
}
double reload(void) { double before = *gain; *field = 1; return before + *gain; }`;

/** The same, but the caller has the block too. */
const SHARED_POINTERS = `${STATIC_POINTERS}
double *reveal(void) { return field; }`;

const SMALL_HELPER = `void scale(int n, int m, float *a, const float *b) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[i * m + j] += b[i * m + j];
}
void caller(int n, int m, float *a, const float *b) { scale(n, m, a, b); }`;

const ROW_UPDATES = `void update(int n, int m, int p, int *c, const int *a, const int *b) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++) c[i * m + j] += a[k * n + i] * b[k * m + j];
}`;

/** All the quotients are live at once, each in a vector. */
function spilling(count: number) {
  const each = (term: (k: number) => string, joint: string) =>
    Array.from({ length: count }, (_, k) => term(k)).join(joint);
  return `void spill(int n, double *a) {
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) {
        double ${each((k) => `q${k} = a[i * n + j] / ${k}.3`, ", ")}, sum = ${each((k) => `q${k}`, " + ")};
        a[i * n + j] = ${each((k) => `q${k} * sum`, " + ")};
      }
  }`;
}

describeWith(["clang-22"], "the function around a fast version", () => {
  const folder = scratchFolder();
  const compile = (source: string, ...flags: string[]) => {
    const { succeed, read } = projectIn(folder, { "a.c": source });
    const { stdout, stderr } = succeed([...CC.slice(0, -1), "-lw-versions=own", "-S", "a.c", "-o", "-", ...flags]);
    return { stdout, stderr, read, succeed };
  };
  const bodyOf = (ir: string, name: string) => new RegExp(`^define [^\\n]*@${name}\\(.*?^}`, "ms").exec(ir)[0];

  it("gets none of its frame, and shares one among identical nests", () => {
    const { stdout } = compile(REPEATED, "-emit-llvm");
    expect(bodyOf(stdout, "thrice")).not.toContain("alloca");
    expect(bodyOf(stdout, "thrice").match(/@thrice\.fast\(/g)).toHaveLength(3);
    expect(stdout.match(/^define .*@thrice\./gm)).toHaveLength(2);
  });

  it("keeps tiny calls out by itself, with a version for each of two processors", () => {
    const { stdout } = compile(readFileSync(program("product.c"), "utf8"), "-lw-versions=avx2,avx512", "-emit-llvm");
    expect(bodyOf(stdout, "product").split("@product.fast")[0]).toMatch(/icmp [su]gt i64 %\w+, \d\d+/);
  });

  it.each(Object.entries(RECURSIVE))("has about clang's frame, with %s", (_, [helper, nest]) => {
    const source = `void sincos(double, double *, double *); ${helper}
      void walk(int depth, int n, int m, float *a, const float *b, double *c) {
        ${nest}
        if (depth > 0) walk(depth - 1, n, m, a, b, c), walk(depth - 1, m, n, a, b, c), a[0]++;
      }`;
    const flags = ["-march=x86-64-v3", "-fstack-usage", "-g", "-o", "a.s"];
    const { read, succeed } = compile(source, "-lw-only=walk", "-lw-process-unprofitable", ...flags);
    const frame = () => Number(/:walk\t(\d+)/.exec(read("a.su"))[1]);
    const ours = frame();
    expect(read("a.su")).toContain("walk.fast");
    succeed(["clang-22", "-O2", "-S", "a.c", ...flags]);
    expect(ours).toBeLessThanOrEqual(frame() + SPILLS);
  });

  it("hands its stack protector and its `restrict` on, with a helper's array", () => {
    const source = `${rowOf(200)}
      void all(int n, int m, const float *a, const float *b, double *restrict c) { ${ROWS} }`;
    const { stdout } = compile(source, "-lw-only=all", "-fstack-protector-strong", "-emit-llvm");
    const [, parameters, group] = /^define .*@all\.nest\((.*)\) .*?#(\d+)/m.exec(stdout);
    expect(parameters.match(/noalias/g)).toHaveLength(1);
    expect(stdout).toMatch(new RegExp(`^attributes #${group} = .*sspstrong`, "m"));
  });

  it("still lets the local arrays of its nests share their room", () => {
    const { read } = compile(LOCAL_ROWS, "-fstack-usage", "-o", "a.s");
    expect(read("a.su")).toContain("twice.fast");
    expect(Number(/:twice\t(\d+)/.exec(read("a.su"))[1])).toBeLessThan(4500);
  });

  it("is inlined at the cost that it had", () => {
    const flags = ["-Rpass=inline", "-Rpass-missed=inline"];
    const { stdout, stderr, succeed } = compile(SMALL_HELPER, "-lw-only=scale", ...flags);
    const costIn = (remarks: string) => Number(/'scale' inlined into 'caller' with \(cost=(-?\d+)/.exec(remarks)[1]);
    expect(stdout).toContain("scale.fast");
    expect(Math.abs(costIn(stderr) - costIn(succeed(["clang-22", "-O2", ...flags, "-c", "a.c"]).stderr))).toBeLessThan(
      30,
    );
  });

  it("starts its own loops on a cache line, unless they ask for something else", () => {
    const alignments = (attribute: string) => {
      const source = `void f(int n, int m, float *a, const float *b) { ${COLUMNS.replaceAll("for", `${attribute} for`)} }`;
      const [host] = /^f:.*?^\.Lfunc_end/ms.exec(compile(source, "-O2").stdout);
      expect(host).toContain("f.fast");
      return host.match(/(?<=\.p2align\s)\d/g);
    };
    expect(alignments("")).toContain("6");
    expect(alignments("[[clang::code_align(32)]]")).not.toContain("6");
  });

  it("has its own loops' subscripts widened as they were", () => {
    const host = bodyOf(compile(ROW_UPDATES, "-emit-llvm", "-O3", "-march=x86-64-v3").stdout, "update");
    expect(host).toContain("@update.fast");
    expect(host).not.toContain("trunc i64");
  });

  it.each([
    [100, true],
    [170, false],
  ])("has no fast version that spills over 4 KiB, where %i vectors are live", (count, isOptimised) => {
    const flags = ["-march=x86-64-v4", "-lw-process-unprofitable", "-Rpass=loopwright"];
    const { stderr, read, succeed } = compile(spilling(count), ...flags, "-fstack-usage", "-o", "a.s");
    // Where smaller tiles will do, the file is compiled once.
    expect(stderr).toContain(isOptimised ? "loop nest optimised" : "they stay as written");
    expect(stderr.includes("took over 4 KiB")).toBe(!isOptimised);
    const frames = read("a.su").match(/(?<=\t)\d+/g);
    expect(Math.max(...frames.map(Number))).toBeLessThan(4096);
    // Nothing measures the frames of what `opt` writes, so the estimate alone has to hold them.
    succeed(["clang-22", "-O2", flags[0], "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "a.c"]);
    const { stdout } = succeed([...CC.slice(0, 2), "opt", "-passes=loopwright", flags[1], "-S", "a.ll"]);
    expect(stdout.includes("spill.loops")).toBe(isOptimised);
    expect(stdout).not.toContain("<8 x double>");
  });

  it.each(["-fno-lto", "-flto"])("is planned again, by itself, if LLVM spills too much, under %s", (lto) => {
    const flags = ["-march=x86-64-v4", "-lw-process-unprofitable", "-Rpass=loopwright", lto];
    const { stdout, stderr } = compile(`${spilling(170)}\n${SMALL_HELPER}`, ...flags);
    expect(stderr.match(/loops of \w+ took over 4 KiB.*/g)).toEqual([
      "loops of spill took over 4 KiB of stack, so they get smaller register tiles",
      "loops of spill took over 4 KiB of stack, so they stay as written",
    ]);
    expect(stdout).not.toContain("spill.loops");
    expect(stdout).toContain("scale.loops");
  });

  it("takes fewer lanes where those around calls of libm would spill over 4 KiB", () => {
    const flags = ["-march=x86-64-v4", "-lw-only=tones", "-Rpass=loopwright"];
    const { stdout, stderr } = compile(readFileSync(program("tones.c"), "utf8"), ...flags);
    // The estimate saw it coming, so the file was compiled once.
    expect(stderr).not.toContain("KiB of stack");
    expect(stdout).toContain("tones.loops");
  });

  it("leaves LLVM knowing that blocks behind static pointers are apart", () => {
    const { stdout } = compile(STATIC_POINTERS, "-emit-llvm");
    expect(stdout).toContain("@fill.fast");
    expect(bodyOf(stdout, "reload").match(/load double/g)).toHaveLength(1);
  });

  it("still tests for overlap when such a block gets out", () => {
    expect(bodyOf(compile(SHARED_POINTERS, "-emit-llvm").stdout, "fill.fast")).toContain("ptrtoint");
  });
});
