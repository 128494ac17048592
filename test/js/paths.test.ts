/** That the optimised loops are the ones that run. The loops as written would have their array backed up first. */
import { expect, it } from "vitest";
import { kernel, Workspace } from "../../src/index.ts";
import { History, Inputs } from "../../src/js/compile/inputs.ts";
import { lowerKernel } from "../../src/js/compile/lower/lower.ts";
import { Source } from "../../src/js/compile/source.ts";
import { optimise } from "../../src/js/compile/translate.ts";
import { ODD_NUMBERS } from "./generator.ts";
import { expectCompiled, expectFallback, expectSame, parsed, ramp } from "./helpers.ts";

const [W, H] = [37, 24];
const GRID = "for (let y = 0; y < h; y++) for (let x = 0; x < w; x++)";
const AROUND = "for (let j = -1; j <= 1; j++) for (let i = -1; i <= 1; i++)";
const odd = (i) => ODD_NUMBERS[(i * i + (i >> 3)) % ODD_NUMBERS.length];

it.each([
  [
    "pixels in steps of four",
    Uint8ClampedArray,
    "for (let i = 0; i < a.length; i += 4) a[i] = a[i + 2] = a[i] * 0.5 + b[i + 1] + a[i + 2] / 4;",
  ],
  ["pairs of signed samples", Int16Array, "for (let i = 0; i < a.length; i += 2) a[i + 1] = b[i] * 0.5 - b[i + 1];"],
  ["pairs of floats", Float32Array, "for (let i = 0; i < w * h; i++) a[i] = b[2 * i] * b[2 * i + 1];"],
  ["a short vector", Float64Array, "for (let i = 0; i < w; i++) a[i] += b[i];"],
  ["a size that is a quotient", Float64Array, "const n = b.length / w; for (let i = 0; i < n; i++) a[i] = b[n + i];"],
  [
    "a size cut from a real",
    Float64Array,
    "const n = Math.exp(h / 4) | 0; for (let i = 0; i < n; i++) a[i] = b[n - i];",
  ],
  ["a count down to zero", Float64Array, "let k = w * h; while (k--) a[k] = b[k];"],
  [
    "neighbours that wrap around",
    Uint8Array,
    `${GRID} { let s = 0; ${AROUND} s += b[((y + j + h) % h) * w + ((x + i + w) % w)]; a[y * w + x] = s; }`,
  ],
  [
    "clamps that are branches",
    Int32Array,
    `const clamp = (v, n) => (v < 0 ? 0 : v >= n ? n - 1 : v);
     ${GRID} { let s = 0; ${AROUND} s += b[clamp(y + j, h) * w + clamp(x + i, w)]; a[y * w + x] = s; }`,
  ],
  [
    "a table of offsets",
    Float32Array,
    `${GRID} for (const [i, j] of [[0, 1], [2, 0], [1, 2]]) a[y * w + x] += b[(y + j) * w + x + i];`,
  ],
  [
    "the extremes of odd numbers",
    Float64Array,
    `let lo = 0, hi = -0;
     for (let i = 1; i < w * h; i++) { a[i] = Math.min(b[i], b[i - 1]); a[i + w * h] = Math.max(b[i], b[i - 1]); }
     for (let i = 0; i < w * h; i++) lo = Math.min(lo, (i & 1 ? 0 : -0) * i);
     for (let i = 0; i < w * h; i++) hi = Math.max(hi, b[i]);
     return [lo, hi];`,
  ],
])("optimises %s", (_, Type, body) => {
  const fn = parsed(`(a, b, w, h) => { ${body} }`);
  const fast = kernel(fn, { strict: true });
  const b = ramp(Type, 4 * W * H, Type === Float64Array ? odd : undefined);
  const [actual, expected] = [new Workspace(b.byteLength).array(Type, b.length), ramp(Type, b.length)];
  actual.set(expected);
  expectSame([fast(actual, b, W, H), actual], [fn(expected, b, W, H), expected]);
  expect(fast.lastCall.loops.every(({ optimised }) => optimised)).toBe(true);
  // With a later nest that could still give up, the first must be undone in any case.
  if (fast.lastCall.loops.length === 1) expect(fast.lastCall.copiedBytes).toBe(b.byteLength);
});

const NEAREST = (beyond) => `(a, b) => { for (let i = 0; i < a.length; i++) {
  let at = 0, least = Infinity;
  for (let k = 0; k < b.length; k++) if (Math.abs(a[i] - b[k]) < least) [least, at] = [Math.abs(a[i] - b[k]), k];
  a[i] = b[at + ${beyond}]; } }`;
const samples = () => [ramp(Float32Array, 500), ramp(Float32Array, 64, (i) => i)];

it("optimises a search together with the look-up after it", () => {
  const { loops } = expectCompiled(NEAREST(0), samples).lastCall;
  expect(loops.map(({ message }) => message)).toEqual([expect.stringContaining("lanes along i")]);
});

it("notices a look-up that strays", () => {
  expectFallback(NEAREST(1), samples, /`b\[at \+ 1\]` is out of bounds/);
});

it("optimises a table that has an element for each index, and notices a shorter one", () => {
  const source = "(a, b) => { for (let i = 1; i < a.length; i++) a[i] = b[Math.abs(a[i] - a[0])]; }";
  const tables = [256, 255].map((length) => () => [ramp(Uint8Array, 500), ramp(Float32Array, length)]);
  expect(expectCompiled(source, tables[0]).lastCall.loops[0].optimised).toBe(true);
  expect(expectCompiled(source, ...tables).lastCall.loops[0].optimised).toBe(false);
});

it("takes a nest apart when the call that it is compiled for would fail its check", () => {
  const fast = expectCompiled(
    `(a, b, w, h) => { for (let t = 0; t < w; t++) { b.set(a); ${GRID} a[y * w + x] = b[y * w + x] / 2 + x; } }`,
    () => [ramp(Float64Array, W * H), new Float64Array(W * H), W, H],
  );
  expect(fast.lastCall.loops.map(({ optimised }) => optimised)).toEqual([false, true, true]);
});

it.each([
  [3, "at += 4"],
  [4, "at += 4"],
  [4, "at = (at + 4) | 0"],
])("runs %i channels in lanes where a table gives the number of taps, with %s", (count, step) => {
  const sums = ["r", "g", "b", "o"].slice(0, count);
  const source = `(pixels, taps, out) => { for (let x = 0, next = 0; x < 9; x++) {
    let ${sums.map((sum) => `${sum} = 0`)}, at = 8 * x;
    for (let left = taps[next++] & 7; left > 0; left--, ${step}) {
      const tap = taps[next++];
      ${sums.map((sum, channel) => `${sum} = (${sum} + tap * pixels[at + ${channel}]) | 0;`).join(" ")}
    }
    out.set([${sums}], 4 * x); } }`;
  const make = (length) => () => [ramp(Uint8Array, length), ramp(Int16Array, 99), new Int32Array(36)];
  expectCompiled(source, make(99));
  expectFallback(source, make(66), /out of bounds/);
  const inputs = new Inputs({ args: make(99)(), scope: {} }, new History(), false);
  const lowered = lowerKernel(new Source(source, ""), inputs, true);
  optimise(lowered, () => {});
  expect(lowered.fn.instructions.map(({ opcode, type }) => `${opcode} ${type}`)).toContain(`mul <${count} x i32>`);
});

it("reads the counter of a strided loop afterwards, also where that has not run", () => {
  const source = `(n, p, a, b, c, count) => { for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) {
    let s = 0, k = i;
    for (; k < p; k += 3) s += a[i * n + k] * b[k * n + j];
    c[i * n + j] = s;
    count[i * n + j] = k; } }`;
  const make = () => [70, 60, ...[0, 1, 2].map(() => ramp(Float64Array, 4900)), new Int32Array(4900)];
  expect(expectCompiled(source, make).lastCall.loops).toMatchObject([{ optimised: true }]);
});
