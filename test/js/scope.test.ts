/** A free name is never guessed. */
import { describe, expect, it } from "vitest";
import { kernel } from "../../src/index.ts";
import { inspectWith } from "../../src/js/runtime/closures.ts";
import { expectSame, parsed, ramp } from "./helpers.ts";
import { GAIN, halve } from "./imported.ts";

const EACH = (value) => `(a) => { for (let i = 0; i < a.length; i++) a[i] = ${value}; return a; }`;
const input = () => ramp(Float64Array, 9);

/** `setting` declares the variables around the kernel and its scope function. */
function made(setting, value, scope) {
  const [fn, read] = parsed(`() => { ${setting}; return [${EACH(value)}, ${scope}]; }`)();
  return [fn, kernel(fn, { scope: read, strict: true })];
}

function expectRight([fn, fast]) {
  expectSame(fast(input()), fn(input()));
}

const HAZARDS = [
  [
    "a helper's own closure",
    "const gain = 2, boost = ((gain) => (x) => x * gain)(5)",
    "boost(a[i]) + gain",
    "() => ({ boost, gain })",
  ],
  ["a module's own isNaN", "const isNaN = (x) => x === 7", "isNaN(a[i]) ? 1 : 0", "undefined"],
  ["a helper's own Number", "const f = ((Number) => (x) => Number(x))((x) => x + 1)", "f(a[i])", "() => ({ f })"],
  ["the global isFinite", "", "isFinite(1 / (a[i] - 7)) ? 1 : 0", "undefined"],
];

it.each(HAZARDS)("resolves %s", (_, ...parts) => expectRight(made(...parts)));

it.each([
  ["Infinity", "const Infinity = 5", "Math.min(a[i], Infinity)"],
  ["NaN", "const NaN = -9999", "a[i] > 7 ? NaN : a[i]"],
  ["Array", "const Array = (n) => ({ length: n + 1 })", "Array(3).length"],
])("resolves a module's own %s", (_, before, value) => expectRight(made(before, value, "undefined")));

describe("without an inspector, as in a browser", () => {
  it.each(HAZARDS)("refuses %s", (_, ...parts) => {
    const [, fast] = made(...parts);
    inspectWith(undefined);
    expect(() => fast(input())).toThrow(/comes from outside/);
  });

  it("takes built-ins from the scope", () => {
    const both = made("", "isNaN(a[i]) || Number.isInteger(a[i]) ? 1 : 0", "() => ({ isNaN, Number })");
    inspectWith(undefined);
    expectRight(both);
  });
});

it("follows a variable that only a helper can see", () => {
  const [boost, set] = parsed("() => { let gain = 2; return [(x) => x * gain, (to) => { gain = to; }]; }")();
  const fn = parsed(EACH("boost(a[i])"), { boost });
  const fast = kernel(fn, { scope: { boost }, strict: true });
  for (const gain of [2, 3, 4.5]) {
    set(gain);
    expectRight([fn, fast]);
  }
});

it.each([
  ["tsc", "a[i] * util_1.GAIN + (0, util_1.f)(i)", "() => ({ GAIN: util_1.GAIN, f: util_1.f })"],
  ["webpack", 'a[i] * util_1["GAIN"]', '() => ({ GAIN: util_1["GAIN"] })'],
  ["Istanbul", "a[i] * GAIN", "() => { cov.f[0]++; return cov.f[0]++, { GAIN }; }"],
])("reads a scope function as %s leaves it", (_, value, scope) =>
  expectRight(
    made("const GAIN = 3, cov = { f: [0] }, util_1 = { get GAIN() { return 3; }, f: (x) => -x }", value, scope),
  ),
);

it("reads imported names under Vitest", () => {
  const fn = (a) => a.map((x) => halve(x) * GAIN);
  expectRight([fn, kernel(fn, { scope: () => ({ GAIN, halve }), strict: true })]);
});

it("takes part of an object for no more than that part", () => {
  const [, fast] = made("const o = { p: 1, q: 2 }", "o.p + o.q", "() => ({ p: o.p })");
  expect(() => fast(input())).toThrow(/`o` comes from outside/);
});

it("runs the function if it cannot read the scope function", async () => {
  const fast = kernel(parsed(EACH("1")), { scope: () => Object.create(null) });
  expect(await fast.prepare(input())).toMatchObject({ compiled: false, reason: expect.stringMatching(/of the form/) });
  expect(fast(input())[0]).toBe(1);
});
