// Each value is used twice by the next, so that anything which walks them as a tree never ends.
import { expect, it } from "vitest";
import { expectCompiled, ramp } from "./helpers.ts";

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("\n");
const LAYERS = 250;
const inLoop = (start, layer, end) =>
  `(a, b, out, n) => { for (let i = 0; i < n; i++) { let t, ${start}; ${times(LAYERS, () => layer)} out[i] = ${end}; } }`;

it.each([
  [
    "minima and maxima of floats",
    inLoop("p = a[i] - a[i + 1], q = a[i + 2] * a[i]", "t = Math.min(p, q); q = Math.max(p, q); p = t;", "p"),
  ],
  [
    "clamped indices",
    inLoop(
      "p = Math.min(i, n - 1), q = i % n",
      "t = Math.max(p + q - p, 0); q = Math.max(0, p + q - q); p = t;",
      "a[p]",
    ),
  ],
  ["sums of clamped indices", inLoop("p = Math.min(i, n), q = 0", "t = q * p; q = t + t;", "a[q + p]")],
  ["wide integers", inLoop("p = b[i] * 2 ** 30, q = p * 0", "t = q + q; q = t * t;", "(p + q) | 0")],
  ["choices", inLoop("p = b[i], q = b[i + 1]", "t = p < q ? p : q; q = p < q ? q : p; p = t ^ 1;", "a[p & 7]")],
])("compiles a long chain of %s", (_, source) => {
  const fast = expectCompiled(source, () => [ramp(Float32Array, 90), ramp(Int8Array, 90), new Float32Array(80), 80]);
  expect(fast.lastCall.loops).toHaveLength(1);
});
