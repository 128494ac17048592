/**
 * Arithmetic on vectors of doubles, and on pairs of them for twice the precision (Dekker, "A floating-point technique
 * for extending the available precision", 1971). No instruction gets a fast-math flag, so none is rearranged.
 */
import {
  constNumber,
  type FloatPredicate,
  f64,
  type IRBuilder,
  i64,
  type Type,
  type Value,
  vectorType,
} from "../../ir/index.ts";

export type Real = Value | number;

/** The sum of two doubles, of which `low` is much the smaller. */
export interface Pair<Part extends Real = Value> {
  readonly high: Part;
  readonly low: Part;
}

const SCALE_BITS = 200;

/** `1 / denominator`, to about 106 bits. */
export function reciprocal(denominator: bigint): Pair<number> {
  const scaled = (1n << BigInt(SCALE_BITS)) / denominator;
  const high = Number(scaled);
  return { high: high / 2 ** SCALE_BITS, low: Number(scaled - BigInt(high)) / 2 ** SCALE_BITS };
}

export class Reals {
  constructor(
    readonly builder: IRBuilder,
    readonly width: number,
    private readonly type: Type = f64,
  ) {}

  private of(real: Real): Value {
    return typeof real === "number"
      ? constNumber(vectorType(this.width, this.type), this.type === f64 ? real : Math.fround(real))
      : real;
  }

  add(a: Real, b: Real): Value {
    return this.builder.fadd(this.of(a), this.of(b));
  }

  sub(a: Real, b: Real): Value {
    return this.builder.fsub(this.of(a), this.of(b));
  }

  mul(a: Real, b: Real): Value {
    return this.builder.fmul(this.of(a), this.of(b));
  }

  div(a: Real, b: Real): Value {
    return this.builder.fdiv(this.of(a), this.of(b));
  }

  neg(a: Value): Value {
    return this.builder.fneg(a);
  }

  private intrinsic(name: string, ...args: Real[]): Value {
    const values = args.map((arg) => this.of(arg));
    return this.builder.intrinsic(name, [values[0].type], values);
  }

  /** `a * b + c`, rounded once. */
  fma(a: Real, b: Real, c: Real): Value {
    return this.intrinsic("fma", a, b, c);
  }

  abs(a: Value): Value {
    return this.intrinsic("fabs", a);
  }

  compare(a: Real, predicate: FloatPredicate, b: Real): Value {
    return this.builder.fcmp(predicate, this.of(a), this.of(b));
  }

  select(condition: Value, a: Real, b: Real): Value {
    return this.builder.select(condition, this.of(a), this.of(b));
  }

  integer(value: bigint): Value {
    return constNumber(vectorType(this.width, i64), value);
  }

  bits(a: Real): Value {
    return this.builder.bitcast(this.of(a), vectorType(this.width, i64));
  }

  fromBits(bits: Value): Value {
    return this.builder.bitcast(bits, vectorType(this.width, f64));
  }

  /** The greatest power of two that is at most `|a|`. */
  binade(a: Value): Value {
    return this.fromBits(this.builder.and(this.bits(a), this.integer(0x7ffn << 52n)));
  }

  /** `a * b`, exactly. */
  product(a: Value, b: Real): Pair {
    const high = this.mul(a, b);
    return { high, low: this.fma(a, b, this.neg(high)) };
  }

  /** `a + b`, exactly (Knuth's two-sum). */
  sum(a: Value, b: Value): Pair {
    const high = this.add(a, b);
    const part = this.sub(high, a);
    return { high, low: this.add(this.sub(a, this.sub(high, part)), this.sub(b, part)) };
  }

  /** The same for `|a| >= |b|`, or `a` zero. */
  orderedSum(a: Real, b: Value): Pair {
    const high = this.add(a, b);
    return { high, low: this.add(this.sub(a, high), b) };
  }

  times(a: Pair, b: Pair<Real>): Pair {
    const { high, low } = this.product(a.high, b.high);
    return { high, low: this.fma(a.high, b.low, this.fma(a.low, b.high, low)) };
  }

  /** The polynomial with these coefficients, lowest first, in plain doubles. Its even and odd terms overlap in time. */
  polynomial(coefficients: readonly Pair<number>[], x: Value): Value {
    const square = this.mul(x, x);
    const [even, odd] = [0, 1].map((parity) =>
      coefficients
        .filter((_, power) => power % 2 === parity)
        .map(({ high }): Real => high)
        .reduceRight((rest, coefficient) => this.fma(rest, square, coefficient)),
    );
    return this.fma(odd, x, even);
  }

  /**
   * The same, with the last `steps` steps of Horner's rule keeping their rounding errors. Each of those must give
   * between half and twice its coefficient, so that their difference is exact (Sterbenz's lemma).
   */
  precisePolynomial(coefficients: readonly Pair<number>[], steps: number, x: Value, xLow?: Value): Pair {
    let high = this.polynomial(coefficients.slice(steps), x);
    let low: Value | undefined;
    for (const coefficient of coefficients.slice(0, steps).reverse()) {
      const next = this.fma(high, x, coefficient.high);
      let error = this.fma(high, x, this.sub(coefficient.high, next));
      if (coefficient.low !== 0) error = this.add(error, coefficient.low);
      if (xLow !== undefined) error = this.fma(high, xLow, error);
      [high, low] = [next, low === undefined ? error : this.fma(low, x, error)];
    }
    return { high, low: low ?? this.of(0) };
  }
}
