/** Sign and zero extension of expressions. An extension moves inwards wherever nothing wraps. */
import type { IntType } from "../../ir/index.ts";
import { isAffine, type Scev, type Sign } from "./expressions.ts";
import { fits } from "./ranges.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

export function extend(se: ScalarEvolution, operand: Scev, type: IntType, sign: Sign): Scev {
  const pushed = pushInwards(se, operand, type, sign);
  if (pushed !== null) return pushed;
  if (se.range(operand, "signed").min < 0n) return se.node(sign === "signed" ? "sext" : "zext", type, [operand]);
  // Both extensions agree on a value that is not negative, so they get one form.
  return pushInwards(se, operand, type, sign === "signed" ? "unsigned" : "signed") ?? se.node("sext", type, [operand]);
}

function pushInwards(se: ScalarEvolution, operand: Scev, type: IntType, sign: Sign): Scev | null {
  const widened = (part: Scev): Scev => extend(se, part, type, sign);
  const isSigned = sign === "signed";
  const [first, second] = operand.operands;
  switch (operand.kind) {
    case "constant":
      return se.constant(type, isSigned ? operand.value : BigInt.asUintN(operand.width, operand.value));
    case "zext":
      return extend(se, first, type, "unsigned");
    case "sext":
      return isSigned ? widened(first) : null;
    case "trunc":
      return fits(se.range(first, sign), operand.width, sign) ? se.resize(first, type, sign) : null;
    case "add":
    case "mul":
      return se.neverWraps(operand, sign) ? se[operand.kind](...operand.operands.map(widened)) : null;
    case "addrec":
      if (!isAffine(operand) || !se.neverWraps(operand, sign)) return null;
      return se.addRec(widened(first), extend(se, second, type, "signed"), operand.loop);
    case "udiv":
      return isSigned ? null : se.udiv(widened(first), widened(second));
    case "smax":
    case "smin":
    case "umax":
    case "umin":
      return operand.kind.startsWith("s") === isSigned
        ? se.minMax(operand.kind, ...operand.operands.map(widened))
        : null;
    default:
      return null;
  }
}
