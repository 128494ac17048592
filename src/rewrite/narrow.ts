/**
 * Does integer arithmetic at the width that its values need. C and JavaScript widen bytes to 32 bits before they touch
 * them, which leaves a vector a quarter of its lanes. The low bits of a sum, a product or a choice depend on the low
 * bits of its operands alone; comparisons and right shifts need operands whose whole range fits.
 */

import {
  constInt,
  constPoison,
  createTemplate,
  type IntPredicate,
  i1,
  intType,
  isCompare,
  type Opcode,
  type Type,
} from "../ir/index.ts";
import type { Compute, Operation, Scop, Statement } from "../scop/model.ts";
import { effectsOf, inputsOf, neededBy, operatorOf, withInputs } from "../scop/operations.ts";
import { typeOf } from "../scop/statements/drafts.ts";
import { bitsOf, fitsSigned, fitsUnsigned, ValueRanges } from "./value-ranges.ts";

const WIDTHS = [8, 16];
const MODULAR = new Set(["add", "sub", "mul", "and", "or", "xor"]);
/** A value may be needed at two widths, so the rewrite is kept only if it leaves this share of the bits, or less. */
const MOST_LEFT = 0.75;
/** This bounds the depth of the recursion. A network that sorts 25 values has about 600. */
const MOST_OPERATIONS = 1000;

class Narrower {
  readonly operations: Operation[] = [];
  private readonly ranges: ValueRanges;
  private readonly copies = new Map<Operation, Operation>();
  private readonly lows = new Map(WIDTHS.map((bits) => [bits, new Map<Operation, Operation>()]));

  constructor({ operations }: Statement) {
    this.ranges = new ValueRanges(operations);
    for (const operation of operations) {
      const narrow = operation.kind === "compute" ? this.narrowed(operation) : undefined;
      this.copies.set(operation, narrow ?? this.add(withInputs(operation, (input) => this.copyOf(input))));
    }
  }

  private copyOf(operation: Operation): Operation {
    return this.copies.get(operation) ?? operation;
  }

  private add(operation: Operation): Operation {
    this.operations.push(operation);
    return operation;
  }

  private compute(opcode: Opcode, type: Type, operands: readonly Operation[], predicate?: IntPredicate): Operation {
    const instruction = createTemplate(
      opcode,
      type,
      operands.map((operand) => constPoison(typeOf(operand))),
    );
    if (predicate && isCompare(instruction)) instruction.predicate = predicate;
    return this.add({ kind: "compute", type, instruction, operands, speculatable: true });
  }

  private choose(condition: Operation, whenTrue: Operation, whenFalse: Operation): Operation {
    return this.add({ kind: "select", type: typeOf(whenTrue), condition, whenTrue, whenFalse });
  }

  /** How values that all fit in `bits` are to be read there, if they do. */
  private signOf(values: readonly Operation[], bits: number): "s" | "u" | undefined {
    const ranges = values.map((value) => this.ranges.of(value));
    if (ranges.every((range) => fitsSigned(range, bits))) return "s";
    return ranges.every((range) => fitsUnsigned(range, bits)) ? "u" : undefined;
  }

  /** A truncation or a comparison, from narrower operands. */
  private narrowed({ instruction, operands }: Compute): Operation | undefined {
    const { opcode, type } = instruction;
    if (opcode === "trunc" && type.kind === "int" && WIDTHS.includes(type.bits))
      return this.low(operands[0], type.bits);
    if (instruction.opcode !== "icmp") return undefined;
    const bits = WIDTHS.find((width) => width < bitsOf(operands[0]) && this.signOf(operands, width));
    if (bits === undefined) return undefined;
    // Widening by sign keeps the unsigned order too.
    const { predicate } = instruction;
    const same = this.signOf(operands, bits) === "u" ? (predicate.replace(/^s/, "u") as IntPredicate) : predicate;
    return this.compute(
      "icmp",
      i1,
      operands.map((operand) => this.low(operand, bits)),
      same,
    );
  }

  /** The low bits of a value that has at least so many. */
  private low(operation: Operation, bits: number): Operation {
    if (bitsOf(operation) === bits) return this.copyOf(operation);
    const known = this.lows.get(bits);
    const wider = WIDTHS.find((width) => width > bits && width < bitsOf(operation));
    const value =
      known?.get(operation) ??
      this.direct(operation, bits) ??
      this.compute("trunc", intType(bits), [wider ? this.low(operation, wider) : this.copyOf(operation)]);
    known?.set(operation, value);
    return value;
  }

  private direct(operation: Operation, bits: number): Operation | undefined {
    const type = intType(bits);
    const low = (operand: Operation): Operation => this.low(operand, bits);
    const constant = (value: bigint): Operation =>
      this.add({ kind: "invariant", type, value: constInt(type, BigInt.asIntN(bits, value)) });
    if (operation.kind === "invariant" && operation.value.kind === "int") return constant(operation.value.value);
    if (operation.kind === "index") return this.add({ ...operation, type });
    if (operation.kind === "select")
      return this.choose(this.copyOf(operation.condition), low(operation.whenTrue), low(operation.whenFalse));
    if (operation.kind !== "compute") return undefined;
    const { operands } = operation;
    const { opcode } = operation.instruction;
    const [operator, [a, b]] = [operatorOf(operation), operands];
    if (opcode === "sext" || opcode === "zext" || opcode === "trunc")
      return bitsOf(a) < bits ? this.compute(opcode, type, [this.copyOf(a)]) : low(a);
    if (MODULAR.has(operator)) return this.compute(opcode, type, operands.map(low));
    const isShortShift = b !== undefined && fitsUnsigned(this.ranges.of(b), Math.log2(bits));
    if (opcode === "shl" && isShortShift) return this.compute(opcode, type, operands.map(low));
    const sign = this.signOf(operator === "smin" || operator === "smax" ? operands : operands.slice(0, 1), bits);
    if (sign === undefined) return undefined;
    if (isShortShift && (opcode === "ashr" || (opcode === "lshr" && this.ranges.of(a)[0] >= 0)))
      return this.compute(sign === "s" ? "ashr" : "lshr", type, operands.map(low));
    if (operator === "smin" || operator === "smax")
      return this.choose(
        this.compute("icmp", i1, operands.map(low), `${sign}${operator === "smin" ? "lt" : "gt"}`),
        low(a),
        low(b),
      );
    if (operator !== "abs" || sign !== "s") return undefined;
    const zero = constant(0n);
    return this.choose(
      this.compute("icmp", i1, [low(a), zero], "slt"),
      this.compute("sub", type, [zero, low(a)]),
      low(a),
    );
  }
}

/** A comparison works at the width of its operands. */
function bitsAtWork(operations: readonly Operation[]): number {
  const working = operations.filter(({ kind }) => kind === "compute" || kind === "select");
  return working.reduce((sum, step) => sum + Math.max(bitsOf(step), ...inputsOf(step).map(bitsOf)), 0);
}

function narrowed(statement: Statement): Statement {
  const { operations } = statement;
  const hasNarrowData = operations.some((step) => step.kind === "load" && WIDTHS.includes(bitsOf(step)));
  if (!hasNarrowData || operations.length > MOST_OPERATIONS) return statement;
  const all = { ...statement, operations: new Narrower(statement).operations };
  const live = neededBy(all.operations, effectsOf(all));
  return bitsAtWork(live) < MOST_LEFT * bitsAtWork(operations) ? { ...statement, operations: live } : statement;
}

/** The same computation with its integers as narrow as they can be. */
export function withNarrowIntegers(scop: Scop): Scop {
  const statements = scop.statements.map(narrowed);
  return statements.some((statement, at) => statement !== scop.statements[at]) ? { ...scop, statements } : scop;
}
