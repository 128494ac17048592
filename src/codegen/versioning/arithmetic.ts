/**
 * Arithmetic in 64 bits that cannot overflow unnoticed. Each number has a range that is known while compiling. Where
 * a result might not fit, the operands are required to be smaller: a product falls back to the original loops if it
 * passes 2^62, or if one factor passes 2^31 while the other may too.
 */
import { constBool, constInt, i64, type Value } from "../../ir/index.ts";
import { greatest, type Interval, least, productRange, reach } from "../../scop/algebra/intervals.ts";
import type { CheckFlow } from "./flow.ts";

/** An `i64`, within its range provided that all that has been required so far holds. */
export interface Bounded extends Interval {
  readonly value: Value;
}

const PRODUCT_LIMIT = 1n << 62n;
const FACTOR_LIMIT = 1n << 31n;

export class ExactArithmetic {
  constructor(private readonly flow: CheckFlow) {}

  constant(value: bigint): Bounded {
    const fits = value >= -PRODUCT_LIMIT && value <= PRODUCT_LIMIT;
    if (!fits) this.flow.require(() => constBool(false), "sizes");
    return fits ? { value: constInt(i64, value), low: value, high: value } : this.constant(0n);
  }

  /** Requires `-limit <= number < limit`. */
  within(number: Bounded, limit: bigint): Bounded {
    if (number.low >= -limit && number.high <= limit) return number;
    const { builder } = this.flow;
    this.flow.require(
      () => builder.icmp("ult", builder.add(number.value, constInt(i64, limit)), constInt(i64, 2n * limit)),
      "sizes",
    );
    return { value: number.value, low: greatest([number.low, -limit]), high: least([number.high, limit - 1n]) };
  }

  add(left: Bounded, right: Bounded): Bounded {
    const fits = reach(left) + reach(right) < 2n * PRODUCT_LIMIT;
    const [a, b] = [left, right].map((number) => (fits ? number : this.within(number, PRODUCT_LIMIT / 2n)));
    return { value: this.flow.builder.add(a.value, b.value), low: a.low + b.low, high: a.high + b.high };
  }

  multiply(left: Bounded, right: Bounded): Bounded {
    let [small, large] = reach(left) <= reach(right) ? [left, right] : [right, left];
    if (small.low === 1n && small.high === 1n) return large;
    if (reach(small) * reach(large) > PRODUCT_LIMIT) {
      if (small.low !== small.high) small = this.within(small, FACTOR_LIMIT);
      large = this.within(large, PRODUCT_LIMIT / reach(small));
    }
    return { value: this.flow.builder.mul(large.value, small.value), ...productRange(small, large) };
  }

  extreme(kind: "min" | "max", a: Bounded, b: Bounded): Bounded {
    const pick = kind === "min" ? least : greatest;
    const value = kind === "min" ? this.flow.least(a.value, b.value) : this.flow.greatest(a.value, b.value);
    return { value, low: pick([a.low, b.low]), high: pick([a.high, b.high]) };
  }

  select(condition: Value, a: Bounded, b: Bounded): Bounded {
    return {
      value: this.flow.builder.select(condition, a.value, b.value),
      low: least([a.low, b.low]),
      high: greatest([a.high, b.high]),
    };
  }

  /** Rounds down. A divisor that is not positive counts as 1: the result is not used then, and must not trap. */
  divide(kind: "quotient" | "remainder", dividend: Bounded, given: Bounded): Bounded {
    const { builder } = this.flow;
    const divisor = given.low >= 1n ? given : this.extreme("max", given, this.constant(1n));
    const isShift = divisor.low === divisor.high && (divisor.low & (divisor.low - 1n)) === 0n;
    // A negative dividend is complemented, divided and complemented again, which rounds it down.
    const sign = (): Value => builder.ashr(dividend.value, constInt(i64, 63));
    const value = isShift
      ? builder.ashr(dividend.value, constInt(i64, divisor.low.toString(2).length - 1))
      : builder.xor(builder.udiv(builder.xor(dividend.value, sign()), divisor.value), sign());
    if (kind === "quotient")
      return {
        value,
        low: least([dividend.low / divisor.low - 1n, 0n]),
        high: greatest([dividend.high / divisor.low, 0n]),
      };
    return { value: builder.sub(dividend.value, builder.mul(value, divisor.value)), low: 0n, high: divisor.high - 1n };
  }

  isNonNegative({ value, low, high }: Bounded): Value {
    return low >= 0n || high < 0n ? constBool(low >= 0n) : this.flow.builder.icmp("sge", value, constInt(i64, 0));
  }
}
