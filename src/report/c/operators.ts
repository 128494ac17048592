/** What an instruction computes, in C's spelling. Conversions that lose nothing are left to C's own rules. */
import { type Instruction, isCast, isCompare } from "../../ir/index.ts";
import { type CText, call, choice, infix, prefix, typeName } from "./text.ts";

const OPERATORS: Readonly<Record<string, string>> = {
  add: "+",
  fadd: "+",
  sub: "-",
  fsub: "-",
  mul: "*",
  fmul: "*",
  sdiv: "/",
  udiv: "/",
  fdiv: "/",
  srem: "%",
  urem: "%",
  shl: "<<",
  lshr: ">>",
  ashr: ">>",
  and: "&",
  or: "|",
  xor: "^",
  getelementptr: "+",
};
const LOGICAL: Readonly<Record<string, string>> = { and: "&&", or: "||", xor: "!=" };
const RELATIONS: Readonly<Record<string, string>> = { eq: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=" };
const FUNCTIONS: Readonly<Record<string, string>> = {
  smin: "min",
  umin: "min",
  smax: "max",
  umax: "max",
  minnum: "fmin",
  maxnum: "fmax",
  minimum: "min",
  maximum: "max",
  "fptosi.sat": "trunc",
  frem: "fmod",
};
const UNWRITTEN = ["sext", "zext", "fpext", "freeze", "ptrtoint"];

export function infixOperator({ opcode, type }: Instruction): string | undefined {
  return (type.kind === "int" && type.bits === 1 ? LOGICAL : OPERATORS)[opcode];
}

/** IR has no signs on its types, but the way in which a value is widened again shows the source's. */
export function givesUnsigned({ opcode, instructionUsers }: Instruction): boolean {
  return opcode === "fptoui" || instructionUsers.some((user) => user.opcode === "zext" || user.opcode === "uitofp");
}

export function operationText(instruction: Instruction, operands: readonly CText[]): CText {
  const [first, second, third] = operands;
  const { opcode, type } = instruction;
  const operator = infixOperator(instruction);
  if (UNWRITTEN.includes(opcode)) return first;
  if (opcode === "fneg") return prefix("-", first);
  if (opcode === "select") return choice(first, second, third);
  if (opcode === "xor" && (second.text === "true" || second.text === "-1"))
    return prefix(second.text === "true" ? "!" : "~", first);
  if (opcode === "add" && /^-\d+$/.test(second.text))
    return infix(first, "-", { ...second, text: second.text.slice(1) });
  if (operator !== undefined) return operands.reduce((left, right) => infix(left, operator, right));
  if (isCast(instruction) && opcode !== "bitcast")
    return prefix(`(${typeName(type, givesUnsigned(instruction))})`, first);
  if (isCompare(instruction)) {
    const relation = RELATIONS[instruction.predicate.slice(-2)];
    if (relation !== undefined) return infix(first, relation, second);
    return prefix(instruction.predicate === "ord" ? "!" : "", call("isunordered", operands));
  }
  const name = opcode === "call" ? (instruction.intrinsic ?? instruction.calledFunction?.name ?? opcode) : opcode;
  if (name === "fmuladd") return infix(infix(first, "*", second), "+", third);
  return call(FUNCTIONS[name] ?? name, name === "abs" ? [first] : operands);
}
