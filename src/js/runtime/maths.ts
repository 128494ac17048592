/**
 * The engine's own `Math`, and the evidence on which a formula may stand in for it. Code meets other engines than the
 * one that compiled it, so this is asked where it runs.
 */
import { nativeName } from "./properties.ts";

type MathFunction = (...args: number[]) => number;

export const hostMath = (name: string): MathFunction => Reflect.get(Math, name);

/** A function that differs at one argument in 20,000 goes unnoticed twice in a million times. It takes about 10 ms. */
export const SAMPLES: number = 2 ** 18;
/** Engines mend single values, and the ends of ranges. */
const SPECIAL = [0, 1, 2, 0.5, 10, 22, Math.E, Math.PI, 5e-324, 709.782712893384, 745.1332191019411, Infinity, NaN];
const SCALES = [1, 1, 2, 2, 4, 16, 64, 1024, 1 / 1024, 1 / 16, 1048576];

/** Multiples of an irrational number spread evenly, and use every bit. Arithmetic gives the same ones everywhere. */
export function sampleAt(at: number, argument: number): number {
  const count = SPECIAL.length;
  if (at < 4 * count * count) {
    const which = argument ? (at / (2 * count)) | 0 : at;
    return SPECIAL[(which >> 1) % count] * (which & 1 ? -1 : 1);
  }
  const multiple = at * (argument ? Math.LN10 : Math.SQRT2);
  // Few are negative, since `log` and `pow` have little to say of those.
  return (multiple - Math.floor(multiple) - 0.125) * SCALES[(argument ? at >> 4 : at) % SCALES.length];
}

/** A hash of the function's results on all the samples. Any one that differs changes it. */
export function fingerprintOf(fn: MathFunction): number {
  const result = new Float64Array(1);
  const words = new Int32Array(result.buffer);
  let hash = 0;
  for (let at = 0; at < SAMPLES; at++) {
    const x = sampleAt(at, 0);
    const y = sampleAt(at, 1);
    // Engines have code of their own for a `hypot` of two sides, and of three.
    const value = at & 1 ? fn(x, y) : at & 6 ? fn(x, y, x - y) : fn(x, y, x - y, x + y, 1);
    result[0] = Number.isNaN(value) ? 1.5 : value;
    hash = Math.imul(hash ^ words[0], 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 15) ^ words[1], 0x85ebca6b);
  }
  return hash;
}

/** Those of an engine that rounds as the formulas do. A test compares the formulas with it on the same samples. */
export const FINGERPRINTS: Readonly<Record<string, number>> = {
  exp: -851094214,
  log: 2050148808,
  tanh: 861357125,
  sin: 1437777539,
  cos: -2063021465,
  pow: 240965523,
  hypot: 1979639357,
};

const verdicts = new WeakMap<MathFunction, boolean>();

const isReplaced = (name: string): boolean => nativeName(hostMath(name)) !== name;

export const isCompared = (name: string): boolean => verdicts.has(hostMath(name)) || isReplaced(name);

/** A function that a program has put in the engine's place could differ anywhere, so it never does. */
export function followsFormula(name: string): boolean {
  if (isReplaced(name)) return false;
  const fn = hostMath(name);
  const verdict = verdicts.get(fn) ?? fingerprintOf(fn) === FINGERPRINTS[name];
  verdicts.set(fn, verdict);
  return verdict;
}
