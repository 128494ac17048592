/** Questions about the straight-line code of a statement. */

import { constBool } from "../ir/index.ts";
import { rowsEqual } from "../presburger/row.ts";
import { mathFunctionOf } from "../target/library-calls.ts";
import type { Access, Compute, Load, Operation, Statement, Store } from "./model.ts";
import type { Polynomial } from "./polynomial.ts";

/** The values that an operation reads, its guard and the data-dependent part of its address among them. */
export function inputsOf(operation: Operation): Operation[] {
  const present = (...inputs: (Operation | undefined)[]): Operation[] => inputs.filter((input) => input !== undefined);
  switch (operation.kind) {
    case "invariant":
    case "index":
      return [];
    case "load":
      return present(operation.access.pointer, operation.guard);
    case "store":
      return present(operation.value, operation.access.pointer, operation.guard);
    case "compute":
      return present(...operation.operands, operation.guard);
    case "select":
      return [operation.condition, operation.whenTrue, operation.whenFalse];
  }
}

export function accessesMemory(operation: Operation): operation is Load | Store {
  return operation.kind === "load" || operation.kind === "store";
}

export function isWritable(access: Access): boolean {
  return access.array.kind === "private" || access.array.isWritten;
}

export function mayWriteErrno(operation: Operation): boolean {
  return operation.kind === "compute" && operation.instruction.opcode === "call" && !operation.speculatable;
}

/** Whether it is the store that keeps such a call in order. No value ties the two, yet they must stay in one statement. */
export function ordersErrno(operation: Operation): boolean {
  return (
    operation.kind === "store" && operation.access.array.kind === "private" && operation.access.array.isErrno === true
  );
}

/** The opcode, or the intrinsic that is called. The library's square root is the intrinsic's, plus `errno`. */
export function operatorOf({ instruction }: Compute): string {
  if (instruction.opcode !== "call") return instruction.opcode;
  return instruction.intrinsic ?? (mathFunctionOf(instruction) === "sqrt" ? "sqrt" : "call");
}

/** The intrinsics that give the same bits on a vector as on each of its lanes, with instructions to match. */
export const LANEWISE_INTRINSICS: ReadonlySet<string> = new Set(
  `fmuladd fma sqrt fabs copysign floor ceil trunc rint nearbyint round roundeven minimum maximum minnum maxnum
   smin smax umin umax abs sadd.sat uadd.sat ssub.sat usub.sat fshl fshr ctpop bswap fptosi.sat fptoui.sat`.split(
    /\s+/,
  ),
);

/** Whether it is a call that no instruction stands for. */
export function isLibraryCall(operation: Operation): boolean {
  return (
    operation.kind === "compute" &&
    operation.instruction.opcode === "call" &&
    !LANEWISE_INTRINSICS.has(operatorOf(operation))
  );
}

/** Those of `operations` that `roots` need, in order. `inputs` says what each one reads. */
export function neededBy(
  operations: readonly Operation[],
  roots: readonly Operation[],
  inputs: (operation: Operation) => Operation[] = inputsOf,
): Operation[] {
  const needed = new Set(roots);
  for (const operation of operations.toReversed())
    if (needed.has(operation)) for (const input of inputs(operation)) needed.add(input);
  return operations.filter((operation) => needed.has(operation));
}

/** Whether a load from the program's memory can be made apart from its statement, if no other instance feeds it. */
export function canLoadEarly({ operations }: Statement, load: Load): boolean {
  const { array } = load.access;
  const isPlain = (needed: Operation): boolean =>
    needed === load ||
    needed.kind === "invariant" ||
    needed.kind === "index" ||
    (needed.kind === "compute" && needed.speculatable) ||
    (needed.kind === "load" && !needed.guard && !isWritable(needed.access));
  return (
    load.guard === undefined &&
    array.kind === "memory" &&
    neededBy(operations, [load]).every(isPlain) &&
    !operations
      .slice(0, operations.indexOf(load))
      .some((other) => other.kind === "store" && other.access.array === array)
  );
}

/** The guard, and the conditions that must each hold for it to. */
export function conjunctsOf(guard: Operation): Operation[] {
  const isFalse = (operation: Operation): boolean =>
    operation.kind === "invariant" && operation.value === constBool(false);
  const conjuncts = new Set([guard]);
  for (const part of conjuncts)
    if (part.kind === "select" && isFalse(part.whenFalse)) conjuncts.add(part.condition).add(part.whenTrue);
  return [...conjuncts];
}

/** Whether a guard only compares a counter with something, as a bound from a table does. It holds for whole runs of iterations. */
export function isRangeTest(guard: Operation): boolean {
  if (guard.kind !== "compute" || guard.instruction.opcode !== "icmp") return false;
  return guard.operands.some(({ kind }) => kind === "index");
}

export function haveSameSubscripts(a: Access, b: Access): boolean {
  return (
    a.array === b.array &&
    a.type === b.type &&
    a.subscripts.every((row, at) => row !== undefined && rowsEqual(row, b.subscripts[at] ?? []))
  );
}

/** Whether, in one instance of a statement, a constant lies between two subscripts. */
export function differsInField(a: Access, b: Access): boolean {
  return a.subscripts.some((row, at) => {
    const other = b.subscripts[at];
    return row && other && row[0] !== other[0] && row.every((entry, column) => column === 0 || entry === other[column]);
  });
}

/** What a statement does apart from computing values. */
export function effectsOf({ operations }: Statement): Operation[] {
  return operations.filter(
    (operation) => operation.kind === "store" || (operation.kind === "compute" && !operation.speculatable),
  );
}

/** A copy of an operation that reads other values. */
export function withInputs(operation: Operation, changed: (input: Operation) => Operation): Operation {
  if (operation.kind === "invariant" || operation.kind === "index") return operation;
  if (operation.kind === "select") {
    const [condition, whenTrue, whenFalse] = inputsOf(operation).map(changed);
    return { ...operation, condition, whenTrue, whenFalse };
  }
  const guard = operation.guard && changed(operation.guard);
  if (operation.kind === "compute") return { ...operation, guard, operands: operation.operands.map(changed) };
  const { pointer } = operation.access;
  const access = { ...operation.access, pointer: pointer && changed(pointer) };
  return operation.kind === "load"
    ? { ...operation, guard, access }
    : { ...operation, guard, access, value: changed(operation.value) };
}

/** A copy of the statement, with its accesses and indices changed and some operations replaced by ones without inputs. */
export function withOperations(
  statement: Statement,
  changeAccess: (access: Access) => Access = (access) => access,
  changeIndex: (polynomial: Polynomial) => Polynomial = (polynomial) => polynomial,
  replacements: ReadonlyMap<Operation, Operation> = new Map(),
): Statement {
  const copies = new Map<Operation, Operation>();
  const copy = (operation: Operation): Operation => {
    if (operation.kind === "index") return { ...operation, polynomial: changeIndex(operation.polynomial) };
    const moved = accessesMemory(operation)
      ? { ...operation, access: changeAccess(operation.access) }
      : operation.kind === "compute" && operation.timestamp
        ? { ...operation, timestamp: operation.timestamp.map((part) => changeIndex(part)) }
        : operation;
    return withInputs(moved, (input) => copies.get(input) ?? input);
  };
  for (const operation of statement.operations) copies.set(operation, replacements.get(operation) ?? copy(operation));
  return { ...statement, operations: [...copies.values()] };
}
