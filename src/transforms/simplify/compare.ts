/** Comparisons whose answer is known. */
import {
  type ConstantInt,
  constNumber,
  constPoison,
  type ICmpInst,
  type IntPredicate,
  isConstant,
  isOpcode,
  scalarType,
  swappedPredicate,
  type Value,
} from "../../ir/index.ts";
import { addressRoot, constantOffset } from "../edit/address.ts";
import { intConstant } from "./arithmetic.ts";
import { isNonNull, possibleBits } from "./facts.ts";

export function simplifyCompare(inst: ICmpInst): Value | null {
  const swaps = isConstant(inst.lhs) && inst.rhs.kind !== "null" && inst.rhs.kind !== "int";
  const x = swaps ? inst.rhs : inst.lhs;
  const y = swaps ? inst.lhs : inst.rhs;
  const predicate = swaps ? swappedPredicate(inst.predicate) : inst.predicate;
  const answer = (holds: boolean): Value => constNumber(inst.type, holds ? 1 : 0);
  if (x.kind === "poison" || y.kind === "poison") return constPoison(inst.type);
  if (x === y) return answer(predicate === "eq" || predicate[2] === "e");
  const isEquality = predicate === "eq" || predicate === "ne";
  if (y.kind === "null") return isEquality && isNonNull(x) ? answer(predicate === "ne") : null;
  if (isEquality && x.type.kind === "ptr") {
    if (addressRoot(x) !== addressRoot(y)) return null;
    const layout = inst.fn.module.dataLayout;
    const [a, b] = [constantOffset(x, layout), constantOffset(y, layout)];
    const distance = BigInt.asIntN(layout.indexType(x.type.addressSpace).bits, BigInt(a.offset - b.offset));
    return a.base === b.base ? answer((distance === 0n) === (predicate === "eq")) : null;
  }
  const c = intConstant(y);
  if (c === null) return null;
  const truth = isOpcode(x, "zext") ? x.value : x;
  if (truth.type === inst.type && (predicate === "ne" ? c.isZero : predicate === "eq" && c.isOne)) return truth;
  const holds = decide(predicate, x, c);
  return holds === null ? null : answer(holds);
}

function signedRange(x: Value, bits: number): readonly [bigint, bigint] {
  const narrow = isOpcode(x, "sext") ? scalarType(x.value.type) : null;
  const limit = 1n << BigInt((narrow?.kind === "int" ? narrow.bits : bits) - 1);
  const highest = possibleBits(x);
  return highest < limit ? [0n, highest] : [-limit, limit - 1n];
}

/** The answer, if it is the same over the whole range of `x`. */
function decide(predicate: IntPredicate, x: Value, c: ConstantInt): boolean | null {
  if (predicate === "eq" || predicate === "ne")
    return c.isZero || (c.unsigned & ~possibleBits(x)) === 0n ? null : predicate === "ne";
  const isSigned = predicate[0] === "s";
  const [low, high] = isSigned ? signedRange(x, c.type.bits) : [0n, possibleBits(x)];
  const bound = isSigned ? c.value : c.unsigned;
  const holdsFor = (value: bigint): boolean =>
    value === bound ? predicate[2] === "e" : value > bound === (predicate[1] === "g");
  return holdsFor(low) === holdsFor(high) ? holdsFor(low) : null;
}
