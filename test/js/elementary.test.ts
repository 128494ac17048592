import { afterEach, describe, expect, it, vi } from "vitest";
import { FORMULAS } from "../../src/js/compile/numbers/elementary.ts";
import { disagreements, samplesFor } from "../../src/js/compile/numbers/engine.ts";
import { add, mul, sub, withHighWord } from "../../src/js/compile/numbers/formulas.ts";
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

/** Runs a kernel twice with another `Math.exp`, and counts the calls that it gets the second time. */
async function runWith(exp) {
  vi.resetModules();
  const { kernel } = await import("../../src/js/kernel.ts");
  const spy = vi.spyOn(Math, "exp").mockImplementation(exp);
  const fast = kernel(parsed(mapping("Math.exp(a[i])")), { strict: true });
  const [out, a] = [new Float64Array(102), new Float64Array(102).fill(0.7)];
  fast(out, a);
  spy.mockClear();
  fast(out, a);
  return { calls: spy.mock.calls.length, value: out[1] };
}

it("calls an engine whose last bits differ", async () => {
  const other = (x) => Math.E ** x;
  expect(await runWith(other)).toEqual({ calls: 100, value: other(0.7) });
});

// Engines for other processors may be built with fused multiply-add.
describe.runIf(process.arch === "x64")("where the engine follows fdlibm", () => {
  it("does not call it", async () => {
    expect((await runWith(Math.exp)).calls).toBe(0);
  });

  const halves = (x) => [x * 134217729 - (x * 134217729 - x)].flatMap((high) => [high, x - high]);
  /** By Dekker's product and Knuth's sum. */
  function fma(x, y, z) {
    const [[a, b], [c, d], product] = [halves(x), halves(y), x * y];
    const sum = product + z;
    const lost = product - (sum - (sum - product)) + (z - (sum - product)) + (a * c - product + a * d + b * c + b * d);
    return Number.isFinite(lost) && sum !== 0 ? sum + lost : sum;
  }
  const is = (term, operator) => term.primitive === operator().primitive;
  function fused(term, known = new Map()) {
    if (term.primitive === undefined || known.has(term)) return known.get(term) ?? term;
    const operands = term.operands.map((operand) => fused(operand, known));
    const [left, right] = operands;
    const sign = is(term, add) ? 1 : is(term, sub) ? -1 : 0;
    let result = { ...term, operands };
    if (sign && is(left, mul))
      result = { primitive: { compute: (x, y, z) => fma(x, y, sign * z) }, operands: [...left.operands, right] };
    else if (sign && is(right, mul))
      result = { primitive: { compute: (x, y, z) => fma(sign * x, y, z) }, operands: [...right.operands, left] };
    return known.set(term, result).get(term);
  }

  it.each(NAMES)("the samples tell %s from one with fused multiply-add", (name) => {
    const formula = FORMULAS.get(name)({ argument: 0 });
    const samples = [samplesFor(0)];
    expect(disagreements(formula, Math[name], samples)).toEqual([]);
    expect(disagreements({ ...formula, value: fused(formula.value) }, Math[name], samples).length).toBeGreaterThan(7);
  });
});
