/** Plain arrays once there have been so many that V8 is asked how it holds them. */
import v8 from "node:v8";
import { beforeAll, expect, it, vi } from "vitest";
import { loadProbe } from "../../src/js/node/probe.ts";
import { probeFor, probeWith } from "../../src/js/runtime/backing.ts";
import { expectCompiled, expectFallback, ramp } from "./helpers.ts";

const setFlags = vi.spyOn(v8, "setFlagsFromString");
beforeAll(() => {
  probeWith(loadProbe);
  probeFor(Infinity);
});

const DOUBLE = "(a, b) => { for (let i = 0; i < a.length; i++) a[i] = b[i] * 2; }";
const halves = () => ramp(Array, 90, (i) => i + 0.5);
const boxed = () => Object.assign(Array(90).fill(null), halves());
const KINDS = { integers: () => ramp(Array, 90), doubles: halves, boxed };

it("tells V8's backings apart, and touches none of its flags", () => {
  const arrays = [...Object.values(KINDS).map((make) => make()), Object.freeze(halves())];
  expect(arrays.map(probeFor(90))).toEqual(["numbers", "numbers", "values", undefined]);
  expect(setFlags).not.toHaveBeenCalled();
  expect(() => new Function("%HasSmiElements([])")).toThrow(SyntaxError);
});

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
