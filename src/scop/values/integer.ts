/** An integer as a polynomial, and what it takes to read that as a signed or an unsigned number. */
import type { Instruction, Value } from "../../ir/index.ts";
import { integerRange } from "../algebra/intervals.ts";
import { negate, plus, uniqueBy } from "../algebra/terms.ts";
import { asConstant, constant, type Polynomial, polynomialKey } from "../polynomial.ts";

/** `constraint >= 0` must hold wherever the value is used. */
export interface Need {
  readonly constraint: Polynomial;
  /** The bits below this one are right even if it does not. */
  readonly bit: number;
  /** The instruction that could not be seen through without it. */
  readonly origin: Instruction;
}

/** Given its needs, the integer equals `value` modulo its width. */
export interface Integer {
  readonly value: Polynomial;
  /** Whether, read as signed, it equals `value` itself (or else is poison). */
  readonly exact: boolean;
  readonly needs: readonly Need[];
}

/** The run-time check computes in 64 bits, so it can vouch only for values well within them. */
const WIDEST_CHECK = 61;

/** The values of narrower integers are bounded well enough by their type. */
export const NARROW = 32;

export function widthOf({ type }: Value): number {
  return type.kind === "int" ? type.bits : 64;
}

export function exactly(value: Polynomial): Integer {
  return { value, exact: true, needs: [] };
}

export function needsOf(...parts: readonly { readonly needs: readonly Need[] }[]): readonly Need[] {
  const needy = parts.filter(({ needs }) => needs.length > 0);
  if (needy.length <= 1) return needy[0]?.needs ?? [];
  return uniqueBy(
    needy.flatMap(({ needs }) => needs),
    ({ constraint, bit }) => `${bit} ${polynomialKey(constraint)}`,
  );
}

/** The needs of operands whose high bits reach the low bits of the result, and some more. */
export function strictNeeds(
  origin: Instruction,
  operands: readonly { readonly needs: readonly Need[] }[],
  ...more: Polynomial[]
): Need[] {
  const inherited = needsOf(...operands).map((need) => ({ ...need, bit: 0 }));
  return [...inherited, ...more.map((constraint) => ({ constraint, bit: 0, origin }))];
}

/** The same integer, with a `value` that is the number itself. */
export function interpret(integer: Integer, width: number, signed: boolean, origin: Instruction): Integer {
  const { value, exact, needs } = integer;
  const fixed = asConstant(value);
  if (fixed !== undefined)
    return { value: constant(signed ? BigInt.asIntN(width, fixed) : BigInt.asUintN(width, fixed)), exact: true, needs };
  const { low, high } = integerRange(Math.min(width, WIDEST_CHECK), signed);
  const limits = exact ? (signed ? [] : [value]) : [plus(value, -low), plus(negate(value), high)];
  return { value, exact: true, needs: [...needs, ...limits.map((constraint) => ({ constraint, bit: width, origin }))] };
}
