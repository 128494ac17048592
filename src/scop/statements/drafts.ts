/**
 * Makes the operations of one statement, each once. They are drafts in one respect: their polynomials are over
 * symbols, since the parameters can be numbered only when all statements are known.
 */
import {
  type BinaryOpcode,
  constBool,
  constPoison,
  createTemplate,
  declareIntrinsic,
  type Instruction,
  type IntPredicate,
  type IntType,
  i1,
  i8,
  type Module,
  type Type,
  type Value,
} from "../../ir/index.ts";
import type { Symbols } from "../algebra/symbols.ts";
import type { FlatLoops } from "../memory/flat-loops.ts";
import type { Access, Operation, Select } from "../model.ts";
import { type Polynomial, polynomialKey } from "../polynomial.ts";
import { signatureOf } from "../values/invariants.ts";

/** The model's `Access`, before its subscripts are rows. */
export interface Address extends Omit<Access, "subscripts"> {
  readonly subscripts: readonly (Polynomial | undefined)[];
}

/** A condition, or its value where that is known. */
export type Truth = Operation | boolean;

export function operandsOf(operation: Operation): Operation[] {
  const guard = "guard" in operation && operation.guard !== undefined ? [operation.guard] : [];
  const pointer = "access" in operation && operation.access.pointer !== undefined ? [operation.access.pointer] : [];
  if (operation.kind === "select") return [operation.condition, operation.whenTrue, operation.whenFalse];
  return [
    ...guard,
    ...pointer,
    ...(operation.kind === "compute" ? operation.operands : operation.kind === "store" ? [operation.value] : []),
  ];
}

export function typeOf(operation: Operation): Type {
  return operation.kind === "store" ? operation.access.type : operation.type;
}

export class Drafts {
  readonly addresses: Map<Access, Address> = new Map();
  private readonly byKey = new Map<string, Operation>();
  /** Effects keep their places. All else comes as early as it can. */
  private readonly positions = new Map<Operation, number>();
  private readonly effects: Operation[] = [];

  constructor(
    private readonly symbols: Symbols,
    private readonly flatLoops: FlatLoops,
  ) {}

  /** The effects and all that they need, in order. */
  get operations(): Operation[] {
    const needed = new Set(this.effects);
    for (const operation of needed) for (const operand of operandsOf(operation)) needed.add(operand);
    return [...this.positions]
      .filter(([operation]) => needed.has(operation))
      .sort((a, b) => a[1] - b[1])
      .map(([operation]) => operation);
  }

  private add(operation: Operation, detail: string, position = Number.NEGATIVE_INFINITY): Operation {
    const operands = operandsOf(operation);
    const key = `${operation.kind} ${typeOf(operation)} ${detail} ${position} ${operands.map((operand) => this.symbols.idOf(operand))}`;
    const known = this.byKey.get(key);
    if (known !== undefined) return known;
    this.byKey.set(key, operation);
    this.positions.set(
      operation,
      Math.max(position, ...operands.map((operand) => this.positions.get(operand) ?? position)),
    );
    return operation;
  }

  invariant(value: Value): Operation {
    return this.add({ kind: "invariant", type: value.type, value }, String(this.symbols.idOf(value)));
  }

  index(polynomial: Polynomial, type: IntType): Operation {
    return this.add(
      { kind: "index", type, polynomial: this.flatLoops.polynomial(polynomial) },
      polynomialKey(polynomial),
    );
  }

  /** A `guard` is given exactly for what is not speculatable. With a `position`, it is an effect. */
  compute(
    instruction: Instruction,
    operands: readonly Operation[],
    guard?: Truth,
    position?: number,
    timestamp?: readonly Polynomial[],
  ): Operation {
    const detail = `${signatureOf(instruction)} ${instruction.flags} ${instruction.opcode === "call" ? this.symbols.idOf(instruction.callee) : ""}`;
    const draft = {
      kind: "compute",
      type: instruction.type,
      instruction,
      operands,
      speculatable: guard === undefined,
      timestamp,
      ...this.guarded(guard ?? true),
    } as const;
    const operation = this.add(draft, detail, position);
    if (position !== undefined) this.effects.push(operation);
    return operation;
  }

  /** `after` is the position of the last store to the array that it must follow. */
  load(address: Address, guard: Truth, after: number, instruction?: Instruction): Operation {
    const detail = [address.array, ...(guard === true ? [] : [this.asOperation(guard)])].map((part) =>
      this.symbols.idOf(part),
    );
    const place = [address.offset, ...address.subscripts].map((part) => part && polynomialKey(part));
    return this.add(
      { kind: "load", type: address.type, access: this.access(address), instruction, ...this.guarded(guard) },
      `${detail} ${place}`,
      after,
    );
  }

  store(address: Address, value: Operation, guard: Truth, position: number, instruction?: Instruction): void {
    if (guard !== false)
      this.effects.push(
        this.add(
          { kind: "store", access: this.access(address), value, instruction, ...this.guarded(guard) },
          "",
          position,
        ),
      );
  }

  select(condition: Truth, whenTrue: Operation, whenFalse: Operation): Operation {
    if (condition === true || whenTrue === whenFalse) return whenTrue;
    if (condition === false) return whenFalse;
    const isNegation =
      condition.kind === "compute" &&
      condition.instruction.opcode === "xor" &&
      condition.operands[1] === this.asOperation(true);
    if (isNegation) return this.select(condition.operands[0], whenFalse, whenTrue);
    // In `a ? (a && b ? x : y) : y`, the inner choice says it all.
    const isImplied = ({ condition: inner }: Select): boolean =>
      inner.kind === "select" && inner.condition === condition && inner.whenFalse === this.asOperation(false);
    if (whenTrue.kind === "select" && whenTrue.whenFalse === whenFalse && isImplied(whenTrue)) return whenTrue;
    return this.add({ kind: "select", type: typeOf(whenTrue), condition, whenTrue, whenFalse }, "");
  }

  /** A select between a new value and the old, with a minimum or a maximum of integers spelled as one. */
  update(condition: Truth, value: Operation, old: Operation, module: Module): Operation {
    if (typeof condition === "boolean") return this.select(condition, value, old);
    if (condition.kind === "select" && condition.whenFalse === this.asOperation(false))
      return this.select(condition.condition, this.update(condition.whenTrue, value, old, module), old);
    const type = typeOf(value);
    const isOrder =
      condition.kind === "compute" && [value, old].every((operand) => condition.operands.includes(operand));
    if (
      !isOrder ||
      condition.instruction.opcode !== "icmp" ||
      type.kind !== "int" ||
      condition.instruction.predicate.length < 3
    )
      return this.select(condition, value, old);
    const [sign, order] = condition.instruction.predicate;
    const callee = declareIntrinsic(
      module,
      `${sign}${(order === "l") === (condition.operands[0] === value) ? "min" : "max"}`,
      [type],
    );
    const call = createTemplate("call", type, [...placeholders(old, value), callee]);
    return this.compute(Object.assign(call, { functionType: callee.functionType }), [old, value]);
  }

  /** As C's `&&`: the second may be poison where the first is false. */
  and(first: Truth, second: () => Truth): Truth {
    const other = first === false ? false : second();
    if (typeof first === "boolean" || other === false) return other;
    return other === true ? first : this.select(first, other, this.asOperation(false));
  }

  or(first: Truth, second: () => Truth): Truth {
    const other = first === true ? true : second();
    if (typeof first === "boolean" || other === true) return other;
    return other === false ? first : this.select(first, this.asOperation(true), other);
  }

  not(truth: Truth): Truth {
    return typeof truth === "boolean" ? !truth : this.binary("xor", truth, this.asOperation(true));
  }

  /** `guard` as for `compute`. */
  binary(opcode: BinaryOpcode, left: Operation, right: Operation, guard?: Truth): Operation {
    return this.compute(createTemplate(opcode, typeOf(left), placeholders(left, right)), [left, right], guard);
  }

  compare(predicate: IntPredicate, left: Operation, right: Operation): Operation {
    return this.compute(Object.assign(createTemplate("icmp", i1, placeholders(left, right)), { predicate }), [
      left,
      right,
    ]);
  }

  resize(operation: Operation, type: IntType, signed: boolean): Operation {
    const own = typeOf(operation);
    if (own === type || own.kind !== "int") return operation;
    const opcode = own.bits > type.bits ? "trunc" : signed ? "sext" : "zext";
    return this.compute(createTemplate(opcode, type, placeholders(operation)), [operation]);
  }

  advance(pointer: Operation, bytes: Operation): Operation {
    const step = createTemplate("getelementptr", typeOf(pointer), placeholders(pointer, bytes));
    return this.compute(Object.assign(step, { sourceType: i8 }), [pointer, bytes]);
  }

  asOperation(truth: Truth): Operation {
    return typeof truth === "boolean" ? this.invariant(constBool(truth)) : truth;
  }

  private guarded(guard: Truth): { guard?: Operation } {
    return guard === true ? {} : { guard: this.asOperation(guard) };
  }

  private access(address: Address): Access {
    const offset = this.flatLoops.polynomial(address.offset);
    const access = { ...address, offset, subscripts: [] };
    this.addresses.set(access, { ...address, offset });
    return access;
  }
}

/** An instruction that the source does not have stands in no block, and uses no value of the function. */
function placeholders(...operands: Operation[]): Value[] {
  return operands.map((operand) => constPoison(typeOf(operand)));
}
