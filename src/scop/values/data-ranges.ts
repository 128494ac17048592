/** What the last step of its computation, or its type, says of the range of a value that we cannot follow. */
import { isBinary, isOpcode, type Value } from "../../ir/index.ts";
import { fixedRange, integerRange, rangeOf, reach } from "../algebra/intervals.ts";
import { PARAMETER_LIMIT, type Symbols } from "../algebra/symbols.ts";
import { negate, plus } from "../algebra/terms.ts";
import { asConstant, constant, type Polynomial, ZERO } from "../polynomial.ts";
import type { Context } from "./context.ts";
import { type Integer, NARROW, strictNeeds, widthOf } from "./integer.ts";

interface DataRange {
  readonly low?: Polynomial;
  readonly high?: Polynomial;
  readonly needs: Integer["needs"];
}

/** For a formula in data of fixed ranges alone, such as the median of some bytes. */
export function formulaRange(symbols: Symbols, { value, exact, needs }: Integer): DataRange | undefined {
  const isBounded = (id: number): boolean => {
    const definition = symbols.definition(id);
    return "operands" in definition || (definition.kind === "data" && fixedRange(definition) !== undefined);
  };
  if (!exact || needs.length > 0 || !symbols.closure(value).every(isBounded)) return undefined;
  const { low, high } = rangeOf(symbols, value);
  return reach({ low, high }) < PARAMETER_LIMIT ? { low: constant(low), high: constant(high), needs } : undefined;
}

export function dataRange(context: Context, value: Value, signed: boolean): DataRange {
  const width = widthOf(value);
  const isLimit = isBinary(value)
    ? ["and", "urem", "srem", "lshr"].includes(value.opcode)
    : isOpcode(value, "call") && value.intrinsic === "umin";
  const limit =
    isLimit && value.kind === "instruction" && context.invariants.has(value.operand(1))
      ? context.values.at(value.operand(1), value.block)
      : undefined;
  const fixed = limit && asConstant(limit.value);
  if (
    limit?.exact &&
    value.kind === "instruction" &&
    (fixed === undefined ? value.opcode.endsWith("rem") : fixed > 0n)
  ) {
    const needs = strictNeeds(value, [limit], plus(limit.value, -1));
    if (value.opcode === "urem") return { low: ZERO, high: plus(limit.value, -1), needs };
    if (value.opcode === "srem" && signed)
      return { low: plus(negate(limit.value), 1), high: plus(limit.value, -1), needs };
    if (value.opcode === "and" || value.opcode === "call") return { low: ZERO, high: limit.value, needs };
    if (value.opcode === "lshr" && width - Number(fixed) < NARROW && width > Number(fixed))
      return { low: ZERO, high: constant(integerRange(width - Number(fixed), false).high), needs };
  }
  if (width >= NARROW || (width === 1 && !signed)) return { needs: [] };
  const { low, high } = integerRange(width, signed);
  return { low: constant(low), high: constant(high), needs: [] };
}
