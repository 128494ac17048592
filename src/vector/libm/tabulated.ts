/**
 * `expf` and `logf` in pairs of floats, by tables of 32 entries (Tang, "Table-driven implementation of the exponential
 * function", 1989). AVX-512 holds such a table in two registers, and then takes half as long as it does in doubles.
 */
import { PERMUTED } from "../../analysis/tables.ts";
import { constFloat, constNumber, constVector, f32, i32, type Value, vectorType } from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import type { LibmFunction } from "../../target/libm.ts";
import { permuteWords } from "../recipes/permuted.ts";
import { type Estimate, FLOAT_EXPONENT_LIMIT, LOG_OF_FLOAT_ERRORS } from "./formulas.ts";
import { Reals } from "./reals.ts";

const ENTRIES = 2 * PERMUTED.lanes;
const FRACTION_BITS = 23;
/** Those of the fraction that are below an entry's number. */
const LOW_BITS = FRACTION_BITS - Math.log2(ENTRIES);
/** Adding it rounds to an integer, which then stands in the low bits of the sum. */
const ROUNDER = 1.5 * 2 ** FRACTION_BITS;

class Floats extends Reals {
  word(value: number): Value {
    return constNumber(vectorType(this.width, i32), value | 0);
  }

  words(a: Value): Value {
    return this.builder.bitcast(a, vectorType(this.width, i32));
  }

  fromWords(words: Value): Value {
    return this.builder.bitcast(words, vectorType(this.width, f32));
  }

  /** The sign and the exponent of some words. */
  exponents(words: Value): Value {
    return this.builder.and(words, this.word(-1 << FRACTION_BITS));
  }

  /** The entries that the low bits of `index` pick. */
  lookUp(entry: (at: number) => number, index: Value): Value {
    const registers = [0, PERMUTED.lanes].map((first) => {
      const floats = constVector(sequence(first, PERMUTED.lanes).map((at) => constFloat(f32, Math.fround(entry(at)))));
      return this.builder.bitcast(floats, vectorType(PERMUTED.lanes, i32));
    });
    return this.fromWords(permuteWords(this.builder, registers, index, this.width));
  }

  horner(coefficients: readonly number[], x: Value): Value {
    const [highest, next, ...rest] = coefficients.toReversed();
    return rest.reduce((sum: Value, coefficient) => this.fma(sum, x, coefficient), this.fma(x, highest, next));
  }
}

/** The library's relative error of 1.69 * 2^-34, and our 0.33. */
const EXP_MARGIN = 2.1 * 2 ** -34;

/** `x = k ln 2 / 32 + high + low`, where `high` is exact, and `low` also makes up for the rounding of the entry. */
function exp(floats: Floats, x: Value): Estimate {
  const { builder } = floats;
  const step = Math.LN2 / ENTRIES;
  const power = (at: number): number => Math.exp(at * step);
  const rounded = floats.fma(x, 1 / step, ROUNDER);
  const [k, index] = [floats.sub(rounded, ROUNDER), floats.words(rounded)];
  const entry = floats.lookUp(power, index);
  const high = floats.fma(k, -Math.fround(step), x);
  const lost = floats.lookUp((at) => power(at) / Math.fround(power(at)) - 1, index);
  const low = floats.fma(k, Math.fround(step) - step, lost);
  const r = floats.add(high, low);
  const rest = floats.fma(floats.mul(r, r), floats.horner([1 / 2, 1 / 6, 1 / 24], r), low);
  const sum = floats.fma(entry, high, entry);
  const error = floats.fma(entry, high, floats.sub(entry, sum));
  const [above, below] = [EXP_MARGIN, -EXP_MARGIN].map((margin) =>
    floats.add(sum, floats.fma(entry, floats.add(rest, margin), error)),
  );
  const scale = floats.exponents(builder.shl(index, floats.word(LOW_BITS)));
  const isValid = floats.compare(floats.abs(x), "olt", FLOAT_EXPONENT_LIMIT);
  const isSure = builder.and(isValid, floats.compare(above, "oeq", below));
  return { value: floats.fromWords(builder.add(floats.words(above), scale)), isSure, isValid };
}

/** The bits of the least `m`. Every second interval from there on lies around an end of one of the library's. */
const LEAST_FRACTION = 0x3f310000;
const [LEAST_NORMAL, INFINITY] = [1 << FRACTION_BITS, 0xff << FRACTION_BITS];

/** The middle of an interval of `m`, or 1 for the one that holds it. */
function middleOf(at: number): number {
  const [low, high] = new Float32Array(
    Int32Array.of(at, at + 1).map((end) => LEAST_FRACTION + (end << LOW_BITS)).buffer,
  );
  return low <= 1 && high > 1 ? 1 : (low + high) / 2;
}

/** Sums of such numbers are exact. */
const shortened = (real: number): number => Math.round(real * 2 ** 16) / 2 ** 16;

/** `x = 2^e m`, and `m` times an entry is `1 + high + low`. Our own error is below 2^-35. */
function log(floats: Floats, x: Value): Estimate {
  const { builder } = floats;
  const inverse = (at: number): number => Math.fround(1 / middleOf(at));
  const logarithm = (at: number): number => 0 - Math.log(inverse(at));
  const bits = floats.words(x);
  const offset = builder.sub(bits, floats.word(LEAST_FRACTION));
  const index = builder.lshr(offset, floats.word(LOW_BITS));
  const e = builder.sitofp(builder.ashr(offset, floats.word(FRACTION_BITS)), x.type);
  const [m, entry] = [floats.fromWords(builder.sub(bits, floats.exponents(offset))), floats.lookUp(inverse, index)];
  const { high: product, low } = floats.product(m, entry);
  const r = floats.fma(m, entry, -1);
  const rest = floats.fma(floats.mul(r, r), floats.horner([-1 / 2, 1 / 3, -1 / 4, 1 / 5], r), low);
  const whole = floats.fma(
    e,
    shortened(Math.LN2),
    floats.lookUp((at) => shortened(logarithm(at)), index),
  );
  const lost = floats.lookUp((at) => logarithm(at) - shortened(logarithm(at)), index);
  const sum = floats.orderedSum(whole, floats.sub(product, 1));
  const error = floats.add(sum.low, floats.add(floats.fma(e, Math.LN2 - shortened(Math.LN2), lost), rest));
  const { usual, atEnds } = LOG_OF_FLOAT_ERRORS;
  const margin = floats.lookUp((at) => (at % 2 === 0 && middleOf(at) > 1 ? atEnds : usual), index);
  const [above, below] = [floats.add(error, margin), floats.sub(error, margin)].map((end) => floats.add(sum.high, end));
  const isValid = builder.icmp(
    "ult",
    builder.sub(bits, floats.word(LEAST_NORMAL)),
    floats.word(INFINITY - LEAST_NORMAL),
  );
  return { value: above, isSure: builder.and(isValid, floats.compare(above, "oeq", below)), isValid };
}

/** Undefined for another function. Only for AVX-512. */
export function evaluateByTable(
  { builder, width }: Reals,
  { name, type }: LibmFunction,
  [x]: readonly Value[],
): Estimate | undefined {
  const formula = name === "exp" ? exp : name === "log" ? log : undefined;
  return type === f32 && width >= PERMUTED.lanes ? formula?.(new Floats(builder, width, f32), x) : undefined;
}
