import { constInt, Flag, type Instruction, IRBuilder, isOpcode, type PhiInst, type Value } from "../../../ir/index.ts";

/** An integer as a multiple of something, which is written only when it is asked for, and a constant. */
interface Multiple {
  readonly quotient: (b: IRBuilder) => Value;
  readonly rest: number;
}

const MAX_DEPTH = 8;
const NSW = { flags: Flag.nsw };

export function multipleOf(value: Value, divisor: number, depth = 0): Multiple | undefined {
  const number = (amount: number): Value => constInt(value.type, amount);
  if (divisor === 1) return { quotient: () => value, rest: 0 };
  if (value.kind === "int")
    return { quotient: () => number(Math.trunc(value.number / divisor)), rest: value.number % divisor };
  if (value.kind !== "instruction" || depth === MAX_DEPTH) return undefined;
  const part = (operand: Value): Multiple | undefined => multipleOf(operand, divisor, depth + 1);
  if (value.opcode === "sext") {
    const narrow = part(value.value);
    return narrow && { ...narrow, quotient: (b) => b.sext(narrow.quotient(b), value.type) };
  }
  if (value.opcode === "phi") return counterMultiple(value, divisor, part);
  if (!value.hasFlag("nsw") || value.operandCount !== 2) return undefined;
  const [lhs, rhs] = value.operands;
  const [x, y] = [part(lhs), part(value.opcode === "shl" && rhs.kind === "int" ? number(2 ** rhs.number) : rhs)];
  if (value.opcode === "add" || value.opcode === "sub") {
    const { opcode } = value;
    if (!x || !y) return undefined;
    const rest = opcode === "add" ? x.rest + y.rest : x.rest - y.rest;
    return { quotient: (b) => b.binary(opcode, x.quotient(b), y.quotient(b), NSW), rest };
  }
  if (value.opcode !== "mul" && (value.opcode !== "shl" || rhs.kind !== "int")) return undefined;
  if (y?.rest === 0) return { quotient: (b) => b.mul(lhs, y.quotient(b), NSW), rest: 0 };
  return x?.rest === 0 && value.opcode === "mul"
    ? { quotient: (b) => b.mul(x.quotient(b), rhs, NSW), rest: 0 }
    : undefined;
}

/** A counter that steps by a multiple gets another beside it. */
function counterMultiple(
  phi: PhiInst,
  divisor: number,
  part: (start: Value) => Multiple | undefined,
): Multiple | undefined {
  const [entering, again] = phi.incoming.toSorted(
    (a, b) => Number(stepsFrom(a.value, phi)) - Number(stepsFrom(b.value, phi)),
  );
  const amount = phi.operandCount === 2 && stepsFrom(again.value, phi) ? again.value.operand(1) : undefined;
  const start = amount?.kind === "int" && amount.number % divisor === 0 ? part(entering.value) : undefined;
  if (start === undefined || amount?.kind !== "int") return undefined;
  const quotient = (): Value => {
    const b = new IRBuilder().beforeTerminator(entering.block);
    const first = start.quotient(b);
    const counter = b.before(phi).phi(phi.type, [{ value: first, block: entering.block }], phi.name);
    const next = b.beforeTerminator(again.block).add(counter, constInt(phi.type, amount.number / divisor), NSW);
    counter.addIncoming(next, again.block);
    return counter;
  };
  return { quotient, rest: start.rest };
}

const stepsFrom = (next: Value, phi: PhiInst): next is Instruction =>
  isOpcode(next, "add") && next.lhs === phi && next.hasFlag("nsw");
