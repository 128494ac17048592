/**
 * For each piece of advice, a C function that gets it, and the same function after following it. Each is the body of
 * `void NAME(int n, int *a, int *b)`, where n is 24 and the arrays hold n * n numbers from 0 to 9.
 */
export interface Case {
  code: string;
  /** A part of the advice. */
  advice: string;
  before: string;
  /** What to replace in `before`, and with what. */
  edits: [string, string][];
}

const nest = (body: string) => `for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { ${body} }`;
const ADD = "a[i * n + j] += b[j * n + i];";
const OWN_LOOP = "give the call a loop of its own";

/** What the cases call. `_outside` functions are defined in another file. */
export const PRELUDE = `#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
int twice_outside(int);
extern int **kept;
int *one;
void *rows_outside(int **);
static inline int twice_inside(int x) { return 2 * x; }
static int (*chosen)(int) = twice_outside;
void choose(int (*f)(int)) { chosen = f; }
__attribute__((noinline)) static int twice_apart(int x) { return 2 * x; }
__attribute__((weak)) int twice_weak(int x) { return 2 * x; }
static void show(int x) { printf("%d ", x); }
static void release(int *x) { printf("released %d ", *x); }
static void apart(int n, int *a, int *b) { ${nest(ADD)} }
typedef int Three __attribute__((ext_vector_type(3)));
`;

export const OUTSIDE = `int twice_outside(int x) { return 2 * x; }
int **kept;
void *rows_outside(int **rows) { return kept = rows; }
`;

const calling = (callee: string, advice: string): Case => ({
  code: "call",
  advice,
  before: nest(`a[i * n + j] += ${callee}(b[j * n + i]);`),
  edits: [[callee, "twice_inside"]],
});

const printing = (code: string, call: string, opening = ""): Case => ({
  code,
  advice: OWN_LOOP,
  before: `${opening} ${nest(`${ADD} ${call}`)}\n/**/`,
  edits: [
    [call, ""],
    ["/**/", nest(call)],
  ],
});

const many = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join(" ");
const LONG = many(
  15,
  () => `{ double x = a[i * n + j]; ${many(48, (at) => `x = (x + ${at + 1}) / 3;`)} if (x > 0) a[i * n + j] += x; }`,
);

export const CASES: Record<string, Case> = {
  prints: printing("call", 'printf("%d ", b[j]);'),
  helper_that_prints: printing("call", "show(b[j]);"),
  throwing: printing("may-throw", 'printf("%d ", b[j]);', "int held __attribute__((cleanup(release))) = 1;"),
  elsewhere: calling("twice_outside", "define it in this file"),
  pointer: calling("chosen", "by its name"),
  no_inline: calling("twice_apart", "drop its noinline"),
  weak: calling("twice_weak", "make it static"),
  jump: {
    code: "tangled-flow",
    advice: "as loops and if statements",
    before: nest("int k = 0; if (b[j] > 4) goto odd; even: k += 3; odd: k++; if (k < 3) goto even; a[i * n + j] += k;"),
    edits: [["if (b[j] > 4) goto odd; even: k += 3; odd: k++; if (k < 3) goto even;", "if (b[j] > 4) k++; k += 4;"]],
  },
  search: {
    code: "early-exit",
    advice: "let the loop run to its end",
    before: `int at = -1; ${nest("if (b[i * n + j] == 7) { at = i; goto found; }")} found: a[0] = at;`,
    edits: [["== 7) { at = i; goto found; }", "== 7 && at < 0) at = i;"]],
  },
  halving: {
    code: "no-bound",
    advice: "count up to that",
    before: "for (int size = n; size > 0; size /= 2) for (int j = 0; j < n; j++) a[j] += size;",
    edits: [
      [
        "int size = n; size > 0; size /= 2",
        "int size = n, k = 0, count = 32 - __builtin_clz(n); k < count; k++, size /= 2",
      ],
    ],
  },
  wide: {
    code: "wide-counter",
    advice: "a narrower type",
    before: "for (__int128 i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j] += b[j] + (int)i;",
    edits: [["__int128", "long"]],
  },
  rewritten_bound: {
    code: "data-bound",
    advice: "copy it to a local variable",
    before: "a[0] = n; for (int i = 1; i < n; i++) for (int j = 0; j < a[0]; j++) a[i * n + j] += b[j];",
    edits: [
      ["a[0] = n;", "a[0] = n; int m = a[0];"],
      ["j < a[0]", "j < m"],
    ],
  },
  square_bound: {
    code: "non-affine-bound",
    advice: "test the old bound with an if",
    before: "for (int i = 0; i < n; i++) for (int j = 0; j < i * i; j++) a[j] += b[i];",
    edits: [["j < i * i; j++)", "j < n * n; j++) if (j < i * i)"]],
  },
  narrow: {
    code: "wrapping-index",
    advice: "a wider type",
    before: nest(many(8, (at) => `if ((Index)(j + ${256 + at}) == 255) a[j] += b[i];`)).replace(
      /^/,
      "typedef unsigned char Index; ",
    ),
    edits: [["unsigned char", "int"]],
  },
  errno_inside: {
    code: "errno",
    advice: "test errno once",
    before: `int failed = 0; errno = 0; ${nest("a[i * n + j] = sqrt(b[j]); failed |= errno != 0;")} a[0] = failed;`,
    edits: [
      ["failed |= errno != 0;", ""],
      ["a[0] = failed", "a[0] = errno != 0"],
    ],
  },
  volatile_scale: {
    code: "volatile",
    advice: "a plain copy",
    before: `volatile int scale = 3; ${nest("a[i * n + j] += scale * b[j];")}`,
    edits: [
      ["= 3;", "= 3; int copy = scale;"],
      ["scale * b", "copy * b"],
    ],
  },
  strict: {
    code: "strict-floating-point",
    advice: "drop FENV_ACCESS",
    before: `_Pragma("STDC FENV_ACCESS ON") ${nest("a[i * n + j] = b[j] * 1.5f;")}`,
    edits: [['_Pragma("STDC FENV_ACCESS ON")', ""]],
  },
  vectors: {
    code: "unsupported-type",
    advice: "on single numbers",
    before:
      "for (int i = 0; i < n; i++) for (int j = 0; j < n; j += 3) { Three t = {b[j], b[j + 1], b[j + 2]}; t += t; a[i * n + j] = t.x, a[i * n + j + 1] = t.y, a[i * n + j + 2] = t.z; }",
    edits: [
      [
        "j += 3) { Three t = {b[j], b[j + 1], b[j + 2]}; t += t; a[i * n + j] = t.x, a[i * n + j + 1] = t.y, a[i * n + j + 2] = t.z; }",
        "j++) a[i * n + j] = b[j] + b[j];",
      ],
    ],
  },
  growing_array: {
    code: "stack-array",
    advice: "at its greatest size",
    before: `/**/ for (int i = 0; i < n; i++) { int row[i + 1]; for (int j = 0; j <= i; j++) row[j] = b[j];
      for (int j = 0; j <= i; j++) a[i * n + j] = row[i - j]; }`,
    edits: [
      ["int row[i + 1];", ""],
      ["/**/", "int row[n];"],
    ],
  },
  chased: {
    code: "changing-pointer",
    advice: "index one array",
    before:
      "int *p = b; for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[i * n + j] += p[j]; p = b[i] > 4 ? a : b + i; a[i * n] = 0; }",
    edits: [
      [
        "int *p = b;",
        "int both[2 * n * n]; memcpy(both, a, n * n * sizeof *a); memcpy(both + n * n, b, n * n * sizeof *a); int at = n * n;",
      ],
      [
        "a[i * n + j] += p[j]; p = b[i] > 4 ? a : b + i; a[i * n] = 0; }",
        "both[i * n + j] += both[at + j]; at = b[i] > 4 ? 0 : n * n + i; both[i * n] = 0; } memcpy(a, both, n * n * sizeof *a);",
      ],
    ],
  },
  scattered: {
    code: "unbounded-index",
    advice: "restrict",
    before: nest("a[a[j] & n * 4] += b[j];"),
    edits: [["int *a, int *b", "int *restrict a, int *restrict b"]],
  },
  guarded_pointer: {
    code: "conditional-load",
    advice: "read it into a local variable before the nest",
    before: `rows_outside(&b); int **from = kept; ${nest("if (a[i * n + j] > 4) a[i * n + j] += (*from)[j];")}`,
    edits: [
      ["= kept;", "= kept, *row = *from;"],
      ["(*from)[j]", "row[j]"],
    ],
  },
  global_pointer: {
    code: "unprotected-load",
    advice: "if it is the same all through the nest",
    before: `one = rows_outside((int **)b); /**/ ${nest("((char *)a)[one[j]] += b[j];")}`,
    edits: [
      ["/**/", "int *index = one;"],
      ["one[j]", "index[j]"],
    ],
  },
  overlapping_move: {
    code: "block-operation",
    advice: "a loop over the elements",
    before:
      "for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) a[j] += b[j]; memmove(a + 1, a, n * sizeof *a); }",
    edits: [["memmove(a + 1, a, n * sizeof *a);", "for (int j = n; j > 0; j--) a[j] = a[j - 1];"]],
  },
  asserted: {
    code: "error-exit",
    advice: "test it in a loop of its own",
    before: `/**/\n${nest(`assert(b[i * n + j] * b[j] < 100); ${ADD}`)}`,
    edits: [
      ["assert(b[i * n + j] * b[j] < 100);", ""],
      ["/**/", nest("assert(b[i * n + j] * b[j] < 100);")],
    ],
  },
  huge: {
    code: "too-large",
    advice: "a nest of its own",
    before: nest(`${LONG} /**/ ${LONG}`),
    edits: [["/**/", "}\nfor (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {"]],
  },
  pragma: {
    code: "pragma",
    advice: "remove the pragma",
    before: `for (int i = 0; i < n; i++) _Pragma("clang loop vectorize(disable)") for (int j = 0; j < n; j++) ${ADD}`,
    edits: [['_Pragma("clang loop vectorize(disable)")', ""]],
  },
  reordered: {
    code: "reordering-pragma",
    advice: "remove the pragma",
    before: `for (int i = 0; i < n; i++) { float sum = 0; _Pragma("clang loop vectorize(enable)")
      for (int j = 0; j < n; j++) sum += b[j * n + i]; a[i] = sum; }`,
    edits: [['_Pragma("clang loop vectorize(enable)")', ""]],
  },
  not_optimised: {
    code: "optnone",
    advice: "without that attribute",
    before: `/*__attribute__((optnone, noinline))*/ ${nest(ADD)}`,
    edits: [["__attribute__((optnone, noinline))", ""]],
  },
  cold: {
    code: "for-size",
    advice: "do not mark it cold",
    before: `/*__attribute__((cold))*/ ${nest(ADD)}`,
    edits: [["__attribute__((cold))", ""]],
  },
  labels: {
    code: "label-address",
    advice: "a function of its own",
    before: `static void *next[] = { &&last, &&first }; goto *next[n > 0]; first: ${nest(ADD)} last: a[0]++;`,
    edits: [[nest(ADD), "apart(n, a, b);"]],
  },
};

/** Obstacles that only other targets have. These are whole files, which are explained and not run. */
export const ELSEWHERE = [
  {
    code: "funclet",
    flags: ["--target=x86_64-pc-windows-msvc", "-xc++"],
    before: `void fail(); void f(int n, int *a, int *b) { try { fail(); } catch (...) { ${nest(ADD)} } }`,
    after: `void fail(); __attribute__((noinline)) void apart(int n, int *a, int *b) { ${nest(ADD)} }
      void f(int n, int *a, int *b) { try { fail(); } catch (...) { apart(n, a, b); } }`,
    moreFlags: [],
  },
  {
    code: "split-sum",
    flags: ["--target=aarch64-linux-gnu"],
    before: `void f(int n, float *y, float *a, float *x) {
      for (int i = 0; i < n; i++) { float s = 0; for (int j = 0; j < n; j++) s += a[i * n + j] * x[j]; y[i] = s; } }`,
    moreFlags: ["-ffp-contract=off"],
  },
];

export const sourceOf = (name: string, { before, edits }: Case, isFollowed: boolean): string => {
  const [, attribute = "", body] = /^(?:\/\*(__attribute__.*?)\*\/)?(.*)$/s.exec(before) ?? [];
  let text = `${attribute} void ${name}(int n, int *a, int *b) {\n${body}\n}\n`;
  for (const [from, to] of isFollowed ? edits : []) {
    if (!text.includes(from)) throw new Error(`${name} has no '${from}'`);
    text = text.replace(from, () => to);
  }
  return text;
};
