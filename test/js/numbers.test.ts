import { describe, expect, it } from "vitest";
import { ELEMENTS } from "../../src/js/runtime/elements.ts";
import { ODD_NUMBERS } from "./generator.ts";
import { expectCompiled, ramp } from "./helpers.ts";

const BINARY = [
  ..."+ - * / % ** & | ^ << >> >>> < <= > >= === !== && ||".split(" ").map((operator) => `x ${operator} y`),
  ..."min max pow imul atan2 hypot".split(" ").map((name) => `Math.${name}(x, y)`),
  ...[
    "Math.fround(x * y)",
    "Math.fround(x / y)",
    "Math.fround(Math.max(x + y, 0))",
    "Math.floor(x / y)",
    "(x * y) | 0",
    "Math.min(x + y, x)",
  ],
];
const UNARY = [
  ...[
    "-x",
    "~x",
    "!x",
    "x ** 2",
    "x ** 3",
    "x % 8",
    "x % 7",
    "x / 4",
    "(x / 4) | 0",
    "x * 0",
    "x * -1",
    "isNaN(x)",
    "Number.isInteger(x)",
  ],
  ..."abs floor ceil round trunc sign sqrt fround clz32 exp log sin cos tanh cbrt"
    .split(" ")
    .map((name) => `Math.${name}(x)`),
  ...["Math.round(x / 3)", "Math.ceil(x / 512)", "Math.fround(Math.sqrt(x))"],
];

describe.each([Float64Array, Float32Array, Int32Array, Uint32Array, Int8Array].map((Type) => [Type.name, Type]))(
  "on a %s",
  (_, Type) => {
    it("gives every operator's value for every pair of odd numbers", () => {
      const all = [...BINARY, ...UNARY];
      const size = ODD_NUMBERS.length;
      // The helper takes one pair, so that what is tested is the front end alone.
      const source = `(out, a) => {
      for (let at = 0; at < a.length ** 2; at++) {
        if (a[0] === 12345) break;
        const x = a[at % a.length], y = a[Math.floor(at / a.length)];
        ${all.map((expression, k) => `out[at * ${all.length} + ${k}] = ${expression};`).join("\n")}
      }
    }`;
      expectCompiled(source, () => [new Float64Array(size * size * all.length), Type.from(ODD_NUMBERS)]);
    });
  },
);

it.each([...ELEMENTS].map(([name, { Class }]) => [name, Class]))("converts as a %s does, in lanes too", (_, Type) => {
  const source = "(out, a) => { for (let i = 0; i < a.length; i++) out[i] = a[i]; }";
  const odd = (From) => () => [new Type(3000), ramp(From, 3000, (i) => ODD_NUMBERS[i % ODD_NUMBERS.length])];
  expect(expectCompiled(source, odd(Int32Array), odd(Float64Array)).lastCall.loops[0].optimised).toBe(true);
});

it("keeps -0 through integer variables and loops", () => {
  expectCompiled(
    "(out, n) => { let p = n; for (let k = -n, i = 0; k <= n; k++) { p *= k; out[i++] = 1 / k + 1 / (k % 2); } return [p, -n]; }",
    ...[0, 1, 3].map((n) => () => [new Float64Array(9), n]),
  );
});

it("rounds sums and products that pass 2^53 as doubles do", () => {
  expectCompiled(
    "(a) => { let s = 1, p = 1; for (let i = 0; i < a.length; i++) { s += a[i] * a[i] + 1; p = p * 3 + 1; } return [s, p]; }",
    () => [ramp(Int32Array, 20)],
    () => [ramp(Int32Array, 500, (i) => 2 ** 31 - 1 - i)],
  );
});

it("notices when integer arrays outgrow the range that was assumed", () => {
  const source =
    "(d, n) => { for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) d[i * n + j] = Math.min(d[i * n + j], d[i] + d[j]); }";
  const values = [(i) => i, (i) => 2 ** 31 - 1 - i, (i) => i - 2 ** 31];
  expectCompiled(source, ...values.map((value) => () => [ramp(Int32Array, 900, value), 30]));
});

it("checks clamped and wrapped indices exactly when their limits pass the end", () => {
  const source = "(a, n, last) => { for (let i = 0; i < n; i++) a[Math.min(i, last)] += a[i % last] + 1; }";
  expectCompiled(
    source,
    () => [ramp(Int16Array, 9), 20, 8],
    () => [ramp(Int16Array, 9), 9, 50],
  );
  expect(() => expectCompiled(source, () => [ramp(Int16Array, 9), 10, 50])).toThrow(/is out of bounds/);
});

it("withdraws a wrong guess that an index's parts are integers", () => {
  expectCompiled(
    "(a, n) => { const half = n / 2; for (let i = 0; i < n; i++) a[half + half + i] = i; }",
    ...[8, 9, 8].map((n) => () => [new Int16Array(40), n]),
  );
});

it("takes remainders of products that need more than 32 bits, in lanes", () => {
  const source = "(out, a, b, p) => { for (let i = 1; i < a.length; i++) out[i] = (a[i] * b[i] - b[i - 1]) % p; }";
  const large = (step) => ramp(Int32Array, 3000, (i) => ((i * step) % 2 ** 23) * (i % 3 === 0 ? -1 : 1));
  const makers = [7, 10007, 2 ** 31 - 1].map((p) => () => [new Float64Array(3000), large(70049), large(991), p]);
  expect(expectCompiled(source, ...makers).lastCall.loops[0].message).toContain("lanes");
});
