/**
 * Vectors have no division of integers. A float with well over as many digits as the integers cannot round their quotient
 * up to the next whole number, so that stands in. Spelt out here, it is shared with the same division in doubles.
 */
import {
  constZero,
  f32,
  f64,
  type Instruction,
  IRBuilder,
  type IRFunction,
  splatValue,
  vectorType,
} from "../ir/index.ts";

/** A power of two takes only shifts. */
function isShift(division: Instruction): boolean {
  const divisor = splatValue(division.operand(1));
  return divisor?.kind === "int" && divisor.value > 0n && (divisor.value & (divisor.value - 1n)) === 0n;
}

export function divideAsFloats(fn: IRFunction): void {
  for (const division of fn.instructions) {
    const { opcode, type, operands } = division;
    if (!/^[su](div|rem)$/.test(opcode) || type.kind !== "vector" || type.element.kind !== "int") continue;
    if (![8, 16, 32].includes(type.element.bits) || isShift(division)) continue;
    const b = new IRBuilder(division);
    const floats = vectorType(type.length, type.element.bits === 32 ? f64 : f32);
    const [toFloat, toInteger] = opcode[0] === "s" ? (["sitofp", "fptosi"] as const) : (["uitofp", "fptoui"] as const);
    const [dividend, divisor] = operands.map((operand) => b.cast(toFloat, operand, floats));
    const whole = b.intrinsic("trunc", [floats], [b.fdiv(dividend, divisor)]);
    const quotient = b.cast(toInteger, whole, type);
    if (opcode.endsWith("rem")) {
      division.replaceAndErase(b.sub(operands[0], b.mul(quotient, operands[1])));
      continue;
    }
    // Adding zero takes the sign off a zero.
    for (const user of division.instructionUsers)
      if (user.opcode === toFloat && user.type === floats) user.replaceAndErase(b.fadd(whole, constZero(floats)));
    division.replaceAndErase(quotient);
  }
}
