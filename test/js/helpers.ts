import { join } from "node:path";
import { expect } from "vitest";
import { KernelError, kernel } from "../../src/index.ts";
import { root } from "../helpers/oracles.ts";
import { outcomeOf, parsed, plain, same } from "./outcomes.ts";

/** The library as users get it. */
export const built = () => import(join(root, "dist/index.js"));

export { outcomeOf, parsed, same };

export const ramp = (Type, length, value = (i) => ((i * 37) % 101) - 30) => Type.from({ length }, (_, i) => value(i));

export function expectSame(actual, expected) {
  if (!same(actual, expected)) expect(plain(actual)).toStrictEqual(plain(expected));
}

/** Checks that each call is compiled and does what the function does. Each maker gives fresh arguments. */
export function expectCompiled(source, ...makers) {
  const fn = typeof source === "string" ? parsed(source) : source;
  const fast = kernel(fn, { strict: true });
  for (const make of makers) {
    const actual = outcomeOf(fast, make());
    if (actual.thrown instanceof KernelError) throw actual.thrown;
    expectSame(actual, outcomeOf(fn, make()));
    expect(fast.lastCall.compiled).toBe(true);
  }
  return fast;
}

/** Checks that the compiled code declines for the given reason, and leaves the call for the function to do. */
export function expectFallback(source, make, reason) {
  const fn = parsed(source);
  const fast = kernel(fn, { strict: true });
  const orItself = (...args) => {
    try {
      return fast(...args);
    } catch (error) {
      if (error instanceof KernelError) return fn(...args);
      throw error;
    }
  };
  expectSame(outcomeOf(orItself, make()), outcomeOf(fn, make()));
  expect(fast.lastCall).toMatchObject({ compiled: false, reason: expect.stringMatching(reason) });
  return fast.lastCall;
}
