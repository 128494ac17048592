import { afterEach, describe, expect, it, vi } from "vitest";
import { withHighWord } from "../../src/js/compile/numbers/formulas.ts";
import { kernel } from "../../src/js/kernel.ts";
import { FINGERPRINTS, fingerprintOf, followsFormula, SAMPLES, sampleAt } from "../../src/js/runtime/maths.ts";
import { ODD_NUMBERS } from "./generator.ts";
import { expectCompiled, parsed, ramp } from "./helpers.ts";

const NAMES = ["exp", "log", "tanh", "sin", "cos"];
/** Where fdlibm changes its method. */
const BORDERS = [
  0x3e300000, 0x3e400000, 0x3fc62e43, 0x3fd33333, 0x3fd62e43, 0x3fe90000, 0x3fe921fb, 0x3ff00000, 0x3ff0a2b2,
  0x3ff6147a, 0x3ff6a09c, 0x3ff6b851, 0x3ff921fb, 0x4002d97c, 0x40360000, 0x40862e42, 0x40874910, 0x413921fb,
];
const spread = (i) => (i * Math.SQRT2) % 1;
const hard = Float64Array.from(
  [
    ...ODD_NUMBERS,
    ...BORDERS.flatMap((word) => [
      ...ramp(Float64Array, 200, (i) => withHighWord(word + (i % 7) - 3) * (1 + spread(i) * (i % 2) * 2 ** -21)),
    ]),
    ...ramp(Float64Array, 4000, (i) => ((i >> 4) * Math.PI) / 2 + spread(i) * 2 ** -(4 * (i % 16))),
    ...ramp(Float64Array, 4000, (i) => spread(i) * 2 ** ((i % 2100) - 1075)),
    ...ramp(Float64Array, 8000, (i) => spread(i) * [2, 40, 760, 2e6][i % 4]),
  ].flatMap((x) => [x, -x]),
);
const mapping = (expression) => `(out, a) => { for (let i = 1; i < a.length - 1; i++) out[i] = ${expression}; }`;

afterEach(() => vi.restoreAllMocks());

it.each([
  ...NAMES.map((name) => `Math.${name}(a[i])`),
  "Math.hypot(a[i], a[i - 1])",
  "a[i] ** a[(i + 3) % a.length]",
  "a[i] ** ((i % 41) / 2 - 4)",
  "Math.pow(a[i], 2.2)",
  "a[i] ** 0.5",
  "Math.hypot(a[i], 3, a[i + 1])",
])("gives the engine's %s", (expression) => {
  expectCompiled(mapping(expression), () => [new Float64Array(hard.length), hard]);
});

it.each(["Math.exp(a[i])", "a[i] * Math.exp(0.7)"])("notices that it runs on another engine, in %s", (expression) => {
  const fast = kernel(parsed(mapping(expression)), { strict: true });
  const [out, a] = [new Float64Array(102), new Float64Array(102).fill(0.7)];
  fast(out, a);
  const [before, exp] = [out[1], Math.exp];
  vi.spyOn(Math, "exp").mockImplementation((x) => (x === 0.7 ? 2 * exp(x) : exp(x)));
  fast(out, a);
  expect(out[1]).toBe(2 * before);
});

it("does not take one of the engine's functions for another whose place it has", () => {
  const { sin, cos } = Math;
  followsFormula("cos");
  Math.sin = cos;
  const follows = followsFormula("sin");
  Math.sin = sin;
  expect(follows).toBe(false);
});

// Engines for other processors may be built with fused multiply-add, and Node 24 has the C library's pow.
describe.runIf(process.arch === "x64")("where the engine follows fdlibm", () => {
  const [xs, ys] = [0, 1].map((argument) => ramp(Float64Array, SAMPLES, (at) => sampleAt(at, argument)));

  it.each(Object.keys(FINGERPRINTS))("the formula for %s agrees on the samples", (name) => {
    expect(followsFormula(name) || name === "pow").toBe(true);
    const fn = parsed(`(xs, ys) => xs.map((x, i) => Math.${name}(x, ys[i]))`);
    const imports = vi.spyOn(WebAssembly.Module, "imports");
    const [actual, expected] = [kernel(fn, { strict: true })(xs, ys), fn(xs, ys)];
    expect(actual.findIndex((value, at) => !Object.is(value, expected[at]))).toBe(-1);
    const calls = imports.mock.results[0].value.some((entry) => entry.name.startsWith("Math."));
    expect(calls).toBe(!followsFormula(name));
  });

  it.each(NAMES)("the samples tell %s from one that differs in the last bit, once in 20,000", (name) => {
    const bits = new Float64Array(1);
    const words = new Uint32Array(bits.buffer);
    const engine = Math[name];
    const other = (x) => {
      bits[0] = x;
      const isRare = (words[0] ^ words[1]) % 20011 === 7;
      bits[0] = engine(x);
      words[0] ^= isRare;
      return bits[0];
    };
    expect(fingerprintOf(other)).not.toBe(FINGERPRINTS[name]);
  });
});
