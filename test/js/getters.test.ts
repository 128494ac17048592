/** Plain arrays that hold something other than numbers, in each of the ways that V8 stores them. */
import { expect, it } from "vitest";
import { expectCompiled, expectFallback, ramp } from "./helpers.ts";

const DOUBLE = "(a, b) => { for (let i = 0; i < a.length; i++) a[i] = b[i] * 2; }";
const halves = () => ramp(Array, 90, (i) => i + 0.5);
const boxed = () => Object.assign(Array(90).fill(null), halves());
const KINDS = { integers: () => ramp(Array, 90), doubles: halves, boxed };

it.each(Object.entries(KINDS))("runs nothing of the caller's in an array of %s", (_, make) => {
  let runs = 0;
  const run = () => ++runs;
  const changed = (descriptor) => Object.defineProperty(make(), 80, descriptor);
  const holey = () => [make()].filter((array) => delete array[80])[0];
  const fast = expectCompiled(
    DOUBLE,
    () => [make(), make()],
    () => [make(), Object.freeze(make())],
  );
  for (const odd of [changed({ get: run }), changed({ value: { valueOf: run } }), changed({ value: "1" }), holey()])
    expect(() => fast(make(), odd)).toThrow(/a hole, a getter or something else/);
  for (const prototype of [Array.prototype, Object.prototype]) {
    const args = [make(), holey()];
    Object.defineProperty(prototype, 80, { get: run, set() {}, configurable: true });
    let thrown = {};
    try {
      fast(...args);
    } catch (error) {
      thrown = error;
    }
    delete prototype[80];
    Array.prototype.length = 0;
    expect(thrown.reason).toMatch(/getter/);
  }
  expect(runs).toBe(0);
  expectFallback(DOUBLE, () => [changed({ writable: false }), make()], /frozen/);
});
