/** Comparisons whose answer is known. */
import {
  type ConstantInt,
  constNumber,
  constPoison,
  type DataLayout,
  type ICmpInst,
  type IntPredicate,
  isConstant,
  isOpcode,
  type PointerType,
  scalarType,
  swappedPredicate,
  type Value,
} from "../../ir/index.ts";
import { addressRoot, constantOffset } from "../edit/address.ts";
import { intConstant } from "./arithmetic.ts";
import { isNonNull, possibleBits } from "./facts.ts";

const answer = ({ type }: ICmpInst, holds: boolean): Value => constNumber(type, holds ? 1 : 0);

export function simplifyCompare(inst: ICmpInst): Value | null {
  const { lhs, rhs } = inst;
  const swaps = isConstant(lhs) && rhs.kind !== "null" && rhs.kind !== "int";
  const x = swaps ? rhs : lhs;
  const y = swaps ? lhs : rhs;
  const predicate = swaps ? swappedPredicate(inst.predicate) : inst.predicate;
  if (x.kind === "poison" || y.kind === "poison") return constPoison(inst.type);
  if (x === y) return answer(inst, predicate === "eq" || predicate[2] === "e");
  const isEquality = predicate === "eq" || predicate === "ne";
  if (y.kind === "null") return isEquality && isNonNull(x) ? answer(inst, predicate === "ne") : null;
  if (isEquality && x.type.kind === "ptr") {
    const isSame = addressRoot(x) === addressRoot(y) ? isSameAddress(x, y, x.type, inst.fn.module.dataLayout) : null;
    return isSame === null ? null : answer(inst, isSame === (predicate === "eq"));
  }
  const c = intConstant(y);
  if (c === null) return null;
  const truth = isOpcode(x, "zext") ? x.value : x;
  if (truth.type === inst.type && (predicate === "ne" ? c.isZero : predicate === "eq" && c.isOne)) return truth;
  const holds = decide(predicate, x, c);
  return holds === null ? null : answer(inst, holds);
}

function isSameAddress(x: Value, y: Value, type: PointerType, layout: DataLayout): boolean | null {
  const [a, b] = [constantOffset(x, layout), constantOffset(y, layout)];
  const distance = BigInt.asIntN(layout.indexType(type.addressSpace).bits, BigInt(a.offset - b.offset));
  return a.base === b.base ? distance === 0n : null;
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
