/** Arrays as stacks, queues and collections of objects: shrinking, filtering and sorting them. */
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchArena } from "../../src/js/runtime/arena.ts";
import { Transfer } from "../../src/js/runtime/transfer.ts";
import { expectCompiled, expectFallback, ramp } from "./helpers.ts";

const numbers = (length) => ramp(Array, length, (i) => ((i * 37) % 101) / 4 - 9);
const points = (length) => numbers(length).map((x, i) => ({ x, y: i % 5, isOn: i % 3 === 0 }));
const sized = (make) => [3, 90, 91].map((length) => () => [make(length)]);

describe("shrinking", () => {
  it.each([
    "const c = a.slice(); while (c.length > 1 && c.at(-1) !== a[1]) c.pop(); return c;",
    "const c = []; let s = 0; for (const x of a) { while (c.length && c.at(-1) < x) s += c.pop(); c.push(x); } return [s, c];",
    "const q = [0], out = []; while (q.length) { const i = q.shift(); out.push(a[i]); for (const j of [2 * i + 1, 2 * i + 2]) if (j < a.length) q.push(j); } return [q, out];",
    "const c = [1]; for (const x of a) if (c.unshift(x) > 9) c.pop(); return c;",
    "const c = []; let s = 0; for (const x of a) { c.push(x, s); s += c[0]; if (x > 3) c.length = 0; } return [s, c];",
    "const c = a.map((x) => [x, 1]), last = c.pop(); c.push([7, 8]); last[1]++; return [last, c.shift(), c];",
    "const c = a.map((x) => x > 0); return [c.pop(), c.shift(), c];",
  ])("%s", (body) => void expectCompiled(`(a) => { ${body} }`, ...sized(numbers)));

  it.each([
    ["an empty array", "const c = []; if (a[0] > 0) c.push(1); return c.pop();", /too long|out of bounds/],
    ["the caller's array", "return a.pop();", /changes the length/],
    ["a longer length", "const c = a.slice(); c.length = 99; return c;", /too long/],
    ["new objects", "const c = a.map((x) => ({ x })), p = c.pop(); c.push({ x: 0 }); return p.x;", /takes an object/],
  ])("leaves %s to the function", (_, body, reason) => {
    expectFallback(`(a) => { ${body} }`, () => [numbers(90)], reason);
  });
});

describe("filtering and sorting", () => {
  const MADE = "const c = a.map((p, i) => ({ d: p.y, i }));";

  it.each([
    "return a.filter((p) => p.isOn);",
    "for (const p of a.filter((q) => q.y > 1)) p.x += 1;",
    "return [[...a].sort((p, q) => q.y - p.y), a.slice(1).reverse(), a.concat(a)];",
    "return a.slice().sort((p, q) => Math.abs(p.x - 1) - Math.abs(q.x - 1))[0] === a[1];",
    "return [0, 1, 2].map((y) => a.filter((p) => p.y === y));",
    "const c = []; for (const p of a) { if (c.length && p.isOn) c.pop().x++; c.push(p); } return c;",
    `${MADE} const first = c[1]; c.sort((p, q) => q.d - p.d); return [first.i, c.slice(0, 9)];`,
    `${MADE} let s = 0; for (let t = 0; t < 3; t++) { c.sort((p, q) => (p.i * t) % 7 - (q.i * t) % 7); s = 9 * s + c[1].i; } return s;`,
    `${MADE} return c.filter((p) => p.d > 1);`,
    "return a.map((p, i) => [p.y, i]).sort((p, q) => p[0] - q[0]);",
  ])("%s", (body) => void expectCompiled(`(a) => { ${body} }`, ...sized(points)));

  it.each([
    ["two arrays that share objects", `${MADE} return [c, c.slice()];`, /same as another/],
    ["an object that is there twice", `${MADE} return c.map(() => c[0]);`, /twice/],
    ["a change through a copy", `${MADE} c.slice()[0].d++; return c[0].d;`, /changes/],
    ["the caller's objects in place", "a.sort((p, q) => p.x - q.x);", /caller's/],
    ["keys that differ", "return a.slice().sort((x, y) => x.x - y.y);", /sorts by other/],
    [
      "a key that counts",
      "let n = 0; const f = (p) => p.x + n++; return [...a].sort((p, q) => f(p) - f(q));",
      /changes/,
    ],
    ["a key that stores", "const f = (p) => p.y++; return [...a].sort((p, q) => f(p) - f(q));", /changes/],
    ["holes", "const c = new Array(9); c[4] = 1; return c.sort((x, y) => (x | 0) - (y | 0))[0];", /hole/],
  ])("leaves %s to the function", (_, body, reason) => {
    expectFallback(`(a) => { ${body} }`, () => [points(90)], reason);
  });
});

it("frees the rows that it replaces, and no others", () => {
  const source = `(a, rounds) => {
    const m = a.map((row) => row.slice()), first = m[0], saved = [];
    for (let t = 0; t < rounds; t++) {
      const pivot = m[t % m.length];
      if (t % 400 === 0) saved.push(pivot);
      for (let i = 0; i < m.length; i++) m[i] = m[i].map((x, j) => (x + pivot[j] + first[j]) / 3);
    }
    return [m, first, saved]; }`;
  // That is 96 MB of rows, where the first memory has 32.
  expectCompiled(source, () => [ramp(Array, 20, (i) => numbers(200 + i).slice(i)), 3000]);
  expect(scratchArena().bytes).toBe(32 << 20);
});

it.each([
  ["numbers", "i % 7", "w.shift()"],
  ["rows", "[i % 7, i]", "w.shift()[0]"],
])("keeps a queue of %s in memory for its greatest length", (_, item, taken) => {
  const source = `(n) => { const w = []; let s = 0;
    for (let i = 0; i < n; i++) { w.push(${item}); if (w.length > 8 + (i >> 10) % 50) s += ${taken}; } return [s, w]; }`;
  const [made, freed] = [vi.spyOn(Transfer.prototype, "malloc"), vi.spyOn(Transfer.prototype, "free")];
  onTestFinished(() => void vi.restoreAllMocks());
  expectCompiled(source, () => [100_000]);
  expect(made.mock.calls.length - freed.mock.calls.length).toBeLessThan(1000);
  expect(made.mock.calls.filter(([bytes]) => bytes > 2000)).toEqual([]);
});

it("keeps what is still in use when an array grows", () => {
  const source = `(n) => { const c = [{ x: 5 }], first = c[0], all = []; let last = [1];
    for (let t = 0; t < 9; t++) { const w = [], row = [];
      for (let i = 0; w.length < n; i++) { w.push(i + last[0]); row.push(t - i); c.push({ x: i + first.x }); }
      all.push(row); last = w; }
    return [first.x, c, all, last]; }`;
  expectCompiled(source, () => [300]);
});

it("writes out a loop over a few objects of different kinds", () => {
  const scale = (by) => ({
    by,
    apply(a) {
      return a.map((x) => x * this.by);
    },
  });
  const narrow = Object.create({ apply: (a) => Float32Array.from(a) });
  for (const body of [
    "return steps.reduce((b, step) => step.apply(b), a);",
    "for (const step of steps) a = step.apply(a); return a;",
  ])
    expectCompiled(
      `(steps, a) => { ${body} }`,
      () => [[scale(0.1), narrow, scale(3)], numbers(90)],
      () => [[narrow, scale(0.1)], numbers(90)],
    );
});

it("takes the length of a vector of any size", () => {
  const source = "(a) => a.map((row) => Math.hypot(...row))";
  expectCompiled(source, () => [ramp(Array, 60, (length) => numbers(length).map((x) => x * 1.1 ** length))]);
  for (const odd of [NaN, Infinity]) expectFallback(source, () => [[[...numbers(90), odd]]], /./);
});

it.each(["!== undefined", "=== undefined", "!= null", "== null", "=== null"])("looks past an edge by %s", (test) => {
  const body = `let n = 0; if (a[i + 1] ${test}) n += 1; if (row[i - 1] ${test}) n += 2; return n;`;
  expectCompiled(`(a) => a.map((row, i) => { ${body} })`, ...sized((length) => ramp(Array, length, () => numbers(9))));
});

it("reads parts of a string, and leaves returning one to the function", () => {
  const text = () => ["abcab".repeat(20), "cab"];
  const count = "let n = 0; for (let i = 0; i < s.length; i++) if (s.substring(i, i + 3) === word) n += i;";
  expectCompiled(`(s, word) => { ${count} return [n, s.slice(-4, -1)[1], s.slice(7, 2).length]; }`, text);
  expectFallback("(s) => s.slice(0, 9)", text, /part of a string/);
  expectFallback("(s) => s.substring(9, 2).length", text, /./);
});

it("computes with an argument that was left out, and with null", () => {
  expectCompiled("(a, k, none) => a.map((x) => [x * (k | 1) + none, x + k, +(x < k)])", () => [
    numbers(40),
    undefined,
    null,
  ]);
});
