import { expect, it } from "vitest";
import { expectCompiled, expectFallback, ramp } from "./helpers.ts";

const pair = () => [ramp(Float64Array, 40), ramp(Int32Array, 40)];
const rows = (widths) => widths.map((width, y) => ramp(Float32Array, width, (x) => x * y + 0.1));

it.each([
  [
    "labels",
    "(a, b) => { out: for (let i = 0; i < 9; i++) for (let j = 0; ; j++) { if (j > i) continue out; if (b[j] > 60 && i > 6) break out; a[i] += j; } }",
  ],
  [
    "do and while",
    "(a) => { let i = 0; do a[i] *= 2; while (++i < 7); while (i--) { if (a[i] > 50) return i; } return -1; }",
  ],
  [
    "switch",
    "(a, b) => { for (let i = 0; i < 40; i++) switch (b[i] & 7) { case 0: continue; case 1: a[i]++; default: a[i] *= 2; break; case 5: a[i] = 0; } }",
  ],
  [
    "var",
    "function (a, b) { for (var i = 0; i < 5; i++) for (var j = 0; j < 5; j++) { var t = b[j]; a[i] += t; } for (i = 0.5; i < 3; i++) a[0] += i; return i; }",
  ],
  ["swaps", "(a) => { for (let i = 0, j = a.length - 1; i < j; i++, j--) [a[i], a[j]] = [a[j], a[i]]; return a; }"],
  [
    "helpers that assign",
    "(a) => { let n = 0; const next = () => n++; function twice(f, x = 1) { return f() + f() * x; } for (let i = 0; i < 9; i++) a[next()] = twice(next); return n; }",
  ],
  [
    "helpers that return several values",
    "(a, b) => { const order = (x, y) => (x < y ? { lo: x, hi: y } : { lo: y, hi: x }); for (let i = 0; i < 40; i++) { const { lo, hi } = order(a[i], i); b[i] = hi - lo; } }",
  ],
  [
    "tables",
    "(a) => { const steps = [[0, 1], [2, -1], [3, 0.5]]; for (const [at, weight] of steps) a[at] += weight * steps[2 - (at & 1)][1]; }",
  ],
  [
    "methods",
    "(a, b) => { a.fill(1.5, -4); b.set(a.subarray(30), 3); b.set(b.subarray(0, 9), 2); a.copyWithin(2, 0, 5); a.set([7, 8]); return [b.slice(2, -30), a.subarray(9, 2).length]; }",
  ],
  [
    "callbacks",
    "(a, b) => { b.forEach((v, i) => { a[i] += v; }); let s = 0; for (const v of a) s += v; return { s, most: b.reduce((x, y) => Math.max(x, y)), halves: b.map((v) => v / 2) }; }",
  ],
  [
    "new arrays in loops",
    "(a) => { let last = new Float32Array(4); for (let i = 0; i < 30; i++) { const row = new Float32Array(4); for (let j = 0; j < 4; j++) row[j] += last[3 - j] + a[i + j]; if (i % 7) last = row; } return last; }",
  ],
  [
    "a small array for each iteration",
    "(a) => { for (let i = 0; i < 30; i++) { const w = new Int16Array(3); for (let j = 0; j < 9; j++) w[j % 3] += a[i + j]; a[i] = w[i % 3]; } }",
  ],
  [
    "new rows",
    "(a, b) => { const t = Array.from({ length: 3 }, () => new b.constructor(a.length + 1)); t[1].set(b, 1); t[2][0] = 9; return t; }",
  ],
  [
    "a loop over an array whose variable is given a new one",
    "(a) => { let t = new Float64Array(1), s = 0; for (let k = 0; k < 4; k++) for (const v of t) { s += v; t = new Float64Array(4).fill(s + 1); t = t.length ? t : a; } return s; }",
  ],
  [
    "an argument whose variable is given a new array",
    "(a) => { let t = a, u = a, s = 0; for (let k = 0; k < 9; k++) { s += ((p) => p[1])(t, (t = a), (u = new Float64Array(5))); t = u.fill(k + 1); u = a; } return s; }",
  ],
  [
    "short loops that jump, or whose bound changes",
    "(a) => { let n = 2; const more = () => n++; for (let i = 0; i < n; i++) { if (i < 7) more(); for (const d of [1, 2, 3]) { if (d === 2) continue; if (a[i] > 60) break; a[i] += d; } } return n; }",
  ],
  [
    "loops that run until a counter meets its end",
    "(a, b) => { for (let i = 1; i !== a.length; i++) a[i] += a[i - 1]; let k = 9, z = -5; while (k--) b[k] = k; while (z++ !== 0) a[0]++; return k; }",
  ],
  ["returns of several types in one expression", "(a, b) => (a[0]++, a[1] > 99 ? null : a[2] > 0 ? b : false)"],
  [
    "a binary search",
    "(a, b) => { let lo = 0, hi = 39; while (lo < hi) { const mid = (lo + hi) >>> 1; if (b[mid] < 5) lo = mid + 1; else hi = mid; } return lo === hi && a[lo] > 0; }",
  ],
  [
    "a generator of random numbers",
    "(a) => { let seed = 7; for (let i = 0; i < 40; i++) { seed = (seed * 1103515245 + 12345) % 2147483647; a[seed % 40] = i; } return seed; }",
  ],
  [
    "order of evaluation",
    "(a, b) => { let i = 1; a[i++] = a[i++] + (i = 7) * b[i--]; a[i] += a[i] = 3; i ||= 4; return i; }",
  ],
  [
    "variables that start without a number",
    "(a, b) => { let least, at = null, seen = false; for (let i = 0; i < 40; i++) { if (least === undefined || a[i] < least) [least, at] = [a[i], i]; seen |= b[i] > 9; } return [least, b[at], seen]; }",
  ],
  [
    "tests and arithmetic on values of several types",
    "(a, b) => { const of = (k) => [undefined, null, true, false, 0, -0, 1, NaN][k]; for (let i = 0; i < 40; i++) { const x = of(i & 7), y = of((i * 3 >> 2) & 7); a[i] = x * 2; b[i] = (x == y) + 2 * (x !== y) + 4 * !x + 8 * (x ?? 5) + 64 * (x >= y) + 128 * (x == null); } return [0, 1, 2, 3, 5].length && [of(b[0] & 0), of(b[0] * 0 + 1), of(b[0] * 0 + 2), of(b[0] * 0 + 5)]; }",
  ],
  [
    "a variable that some paths never set",
    "function (a, b) { for (var i = 0; i < 40; i++) { var k; if (b[i] > 0) k = i; a[i] = k + 1; } return k; }",
  ],
  [
    "objects that a loop replaces",
    "(a, b) => { let p = { x: 0, at: [1, a] }; for (const v of b) if (v > 3) p = { x: p.x + v / 2, at: [p.at[0] * 77, a.slice(v & 7)] }; return [p.x, p.at[0], p.at[1][0]]; }",
  ],
  ["optional chains", "(a, b, o) => { for (let i = 0; i < 9; i++) a[i] = (o?.bias[i++] ?? 2) + b?.[i]; }"],
  [
    "a function declared in a block",
    "(a) => { for (let i = 0; i < 9; i++) { a[i] = next(); function next() { return a[i + 1]; } } }",
  ],
  [
    "searches",
    "(a, b) => [b.indexOf(7), b.indexOf(7, 2), a.some((x) => x > 69), a.every((x) => x), b.findIndex((x) => x > 50), a.at(-2), b.byteLength, b.subarray(1).reverse()]",
  ],
  [
    "arrays made from others",
    "(a) => [Int8Array.from(a, (x, i) => (a[39 - i] = x * 3)), Float32Array.from({ length: 7 }, (_, i) => i / 3), Uint8Array.of(a[0], 2)]",
  ],
  [
    "loops through a generator",
    "(a, b) => { function* pairs(n) { for (let i = 0; i < n; i++) { yield [i, b[i]]; if (i & 1) yield [0, 1]; } } let s = 0; for (const [i, x] of pairs(40)) { if (x < 0) continue; if (i > 30) break; a[i] += s += x; } return s; }",
  ],
  [
    "recursion that the types end",
    "(a, b) => { const sum = (x) => (typeof x === 'number' ? x : x.reduce((s, y) => s + sum(y), 0)); return sum([a, a.slice(3)]) + sum(b); }",
  ],
  ["a search from minus zero", "(a) => 1 / a.fill(7).indexOf(7, -0)"],
  [
    "a function made in a loop's header",
    "(a) => { let s = 0; for (let i = 0, f = () => i; i < 30; i++) s += f() + i; return s; }",
  ],
  [
    "a method's text",
    "({ scale(a, b, k = 2) { if (typeof k !== 'number' || !(a instanceof Float64Array)) throw 1; a[0] = k * b.length; } }).scale",
  ],
])("compiles %s", (_, source) => {
  expectCompiled(source, pair);
});

it("reads objects, options and functions among the arguments", () => {
  const source = `({ data, size: { width } }, { mode = "add", bias, flip } = {}, f = Math.abs) => {
    for (let x = 0; x < width; x++) data[x] = f(mode === "add" ? data[x] + (bias ? bias[x] : 0) : flip ? -x : x);
  }`;
  const image = () => ({ data: ramp(Int16Array, 9), size: { width: 9 } });
  expectCompiled(
    source,
    () => [image()],
    () => [image(), { bias: ramp(Float32Array, 9) }, Math.sqrt],
    () => [image(), { mode: "set", flip: true }, (x) => x * 3],
    () => [image(), { mode: "set", flip: true }, (x) => x * 4],
  );
});

it("takes rows, even and ragged", () => {
  expectCompiled(
    "(m) => { for (const row of m) for (let x = 1; x < row.length; x++) row[x] += row[x - 1] + m[0][0]; return m; }",
    ...[[5, 5, 5], [3, 0, 9], [1], []].map((widths) => () => [rows(widths)]),
  );
});

it("works in place, and on separate parts of one buffer", () => {
  const source = "(to, from) => { for (let i = 1; i < to.length; i++) to[i] = from[i - 1] + 1; return from; }";
  const twice = (a) => [a, a];
  const halves = (a) => [a.subarray(0, 20), a.subarray(20)];
  expectCompiled(
    source,
    () => twice(pair()[0]),
    () => halves(pair()[0]),
    () => [Buffer.from("abcdefgh"), ramp(Uint8Array, 8)],
  );
});

it("returns subarrays of the arrays that they were cut from", () => {
  const source = "(a) => { const c = a.slice(); return [a.subarray(3).subarray(2, 9), c.subarray(4, 6), c]; }";
  const [given] = pair();
  const [part, newPart, copy] = expectCompiled(source, pair)(given.subarray(1));
  expect([part.byteOffset, part.length, newPart.byteOffset]).toEqual([48, 7, 32]);
  expect(part.buffer).toBe(given.buffer);
  expect(newPart.buffer).toBe(copy.buffer);
});

const SHIFT = "(a, b) => { for (let i = 0; i < 30; i++) a[i] = b[i] * 2; }";
const withProperty = (object, key, descriptor) => Object.defineProperty(object, key, descriptor);

it.each([
  [
    "reads past the end",
    "(a) => { for (let i = 0; i < 40; i++) a[i] = a[i + 1]; }",
    pair,
    /`a\[i \+ 1\]` is out of bounds/,
  ],
  ["writes before the start", "(a) => { for (let i = 5; i > -3; i--) a[i] = i; }", pair, /out of bounds/],
  ["has a fractional index", "(a) => { for (let i = 0; i < 9; i++) a[i / 2] += 1; }", pair, /not an integer/],
  ["throws after writing", "(a) => { a[0] = 1; if (a[1] > 0) throw new RangeError('no'); }", pair, /was reached/],
  ["sets past the end", "(a, b) => { a[0] = 1; a.set(b, 1); }", pair, /out of bounds/],
  ["makes an array of negative length", "(a) => new Int8Array(a[0])", pair, /length/],
  ["reads a variable too early", "(a) => { a[0] = k; let k = 1; }", pair, /before its declaration/],
  ["assigns to a constant", "(a) => { const k = 1; a[0] = 2; k = 3; }", pair, /constant/],
  ["reads an array that was never set", "(a) => { let k; if (a[0] > 0) k = a; a[1] = k[0]; }", pair, /same type/],
  ["has null for an index", "(a) => { let k = null; if (a[0] > 0) k = 1; a[1] = a[k]; }", pair, /not a number/],
  [
    "calls a function outside its block",
    "(a) => { { function isNaN() { return 7; } } return isNaN(1); }",
    pair,
    /before/,
  ],
  [
    "returns one of two subarrays",
    "(a) => { const p = a[0] ? a.subarray(1) : a.subarray(2); return p; }",
    pair,
    /slice/,
  ],
  ["is recursive", "(a) => { const f = (n) => (n ? n * f(n - 1) : 1); return f(a.length); }", pair, /recursive/],
  ["builds a string", "(a) => 'n' + a.length", pair, /not a number/],
  ["gets one row twice", "(m) => { m[0][0]++; m[1][0]++; }", () => [Array(2).fill(new Int8Array(2))], /overlaps/],
  [
    "gets a resizable buffer",
    SHIFT,
    () => [new Float64Array(new ArrayBuffer(320, { maxByteLength: 640 })), pair()[1]],
    /resizable/,
  ],
  ["gets big integers", SHIFT, () => [pair()[0], new BigInt64Array(40)], /not an array of numbers/],
  ["gets a proxy", "(o) => o.n", () => [new Proxy({ n: 1 }, { get: () => 2 })], /proxy/],
  ["gets a false length", "(a) => a.length", () => [withProperty(pair()[0], "length", { value: 3 })], /length/],
])("runs the function itself when it %s", (_, source, make, reason) => {
  expectFallback(source, make, reason);
});

it("runs a getter exactly as often as the function does", () => {
  const counting = () => {
    const tally = { reads: 0 };
    return [withProperty({}, "n", { get: () => ++tally.reads }), tally];
  };
  expectCompiled("(o, tally) => { const { n } = o; for (let i = 0; i < 3; i++) o.n; }", counting);
});

it("throws what the function throws for a detached buffer", () => {
  const array = new Float64Array(4);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  const report = expectFallback(
    "(make) => make.array.fill(1).length",
    () => [withProperty({}, "array", { value: array })],
    /detached/,
  );
  expect(report.line).toBe(1);
});
