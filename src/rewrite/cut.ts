/**
 * Cuts a statement where work enters a cycle of its dependences. A division, a root or a call that only feeds a
 * recurrence, as in a sum of forces, is itself free of it, and a stencil is free of its residual. As a statement of its
 * own it can run on vector lanes, and leave the recurrence in its order. Its results are expanded.
 */

import type { Dependence } from "../scop/dependences.ts";
import type { Operation, PrivateArray, Scop, ScopArray, Statement } from "../scop/model.ts";
import {
  accessesMemory,
  differsInField,
  effectsOf,
  inputsOf,
  isLibraryCall,
  mayWriteErrno,
  neededBy,
  operatorOf,
  ordersErrno,
  withOperations,
} from "../scop/operations.ts";
import { describeMachine } from "../target/machine.ts";
import { cutInTwo } from "./cut-in-two.ts";
import { expanded, ownCopy } from "./expand.ts";

/** Each costs a store and a load. */
const MOST_CUT_VALUES = 4;
/** Operations. The shortest formula has about twice as many. */
const FORMULA = 30;

function isHeavy(operation: Operation): boolean {
  return isLibraryCall(operation) || (operation.kind === "compute" && ["fdiv", "sqrt"].includes(operatorOf(operation)));
}

/** What a cut needs of each operation that goes first: that nothing which it overtakes could have changed its result. */
function mayGoFirst({ operations }: Statement, operation: Operation): boolean {
  if (operation.kind === "store") return false;
  if (operation.kind !== "load") return !mayWriteErrno(operation) || !operations.some(ordersErrno);
  const { access } = operation;
  return !operations
    .slice(0, operations.indexOf(operation))
    .some(
      (other) => other.kind === "store" && other.access.array === access.array && !differsInField(other.access, access),
    );
}

interface Cut {
  readonly statements: readonly Statement[];
  readonly arrays: readonly PrivateArray[];
}

/** The statement as two, of which the first computes `values` and the second reads them; or undefined if it may not be. */
function cutAt(statement: Statement, values: readonly Exclude<Operation, { kind: "store" }>[]): Cut | undefined {
  const { operations, loops, name } = statement;
  const early = neededBy(operations, values);
  if (!early.every((operation) => mayGoFirst(statement, operation))) return undefined;
  const arrays = values.map(({ type }, at) => expanded(`${name}_term${at || ""}`, type, loops.length));
  // Under the guard of its work, the first statement can still be skipped whole.
  const guard = values
    .map((value) => ("guard" in value ? value.guard : undefined))
    .reduce((a, b) => (a === b ? a : undefined));
  const stores = values.map(
    (value, at): Operation => ({ kind: "store", access: ownCopy(arrays[at], statement), value, guard }),
  );
  const loads = new Map<Operation, Operation>(
    values.map((value, at) => [value, { kind: "load", type: value.type, access: ownCopy(arrays[at], statement) }]),
  );
  const rest = withOperations(statement, undefined, undefined, loads);
  const effects = effectsOf(rest).filter((effect) => !early.includes(operations[rest.operations.indexOf(effect)]));
  const producer = withOperations({ ...statement, name: `${name}_early`, operations: [...early, ...stores] });
  return { statements: [producer, { ...rest, operations: neededBy(rest.operations, effects) }], arrays };
}

/** Cuts at the last heavy operations that no instance of the statement feeds. */
function cutHeavyWork(scop: Scop, statement: Statement, dependences: readonly Dependence[]): Cut | undefined {
  const { operations, loops } = statement;
  const own = dependences.filter(
    ({ source, target }) => source.statement === statement && target.statement === statement,
  );
  if (!own.some(({ level }) => level === loops.length - 1)) return undefined;
  const free = new Set<Operation>();
  for (const operation of operations) {
    const isFed = operation.kind === "load" && own.some(({ target }) => target.accesses.includes(operation.access));
    if (!isFed && mayGoFirst(statement, operation) && inputsOf(operation).every((input) => free.has(input)))
      free.add(operation);
  }
  // In a JavaScript kernel `Math.exp` and its kin are written out.
  const hasFormulas = describeMachine(scop.function).isLastOptimiser;
  const taken = new Set(hasFormulas ? operations.flatMap((step) => (free.has(step) ? [] : inputsOf(step))) : []);
  const endsFormula = (step: Operation): boolean => taken.has(step) && neededBy(operations, [step]).length >= FORMULA;
  const heavy = operations.flatMap((step) =>
    step.kind === "compute" && free.has(step) && (isHeavy(step) || endsFormula(step)) ? step : [],
  );
  const stopsAtHeavy = (operation: Operation): Operation[] =>
    heavy.some((one) => one === operation) ? [] : inputsOf(operation);
  const stores = operations.filter(({ kind }) => kind === "store");
  const reached = neededBy(operations, stores, stopsAtHeavy);
  const values = heavy.filter((value) => reached.includes(value));
  return values.length > 0 && values.length <= MOST_CUT_VALUES ? cutAt(statement, values) : undefined;
}

/** The same computation with its heavy arithmetic taken out of its recurrences. */
export function withHeavyWorkApart(scop: Scop, dependences: readonly Dependence[]): Scop {
  const cuts = scop.statements.map((statement) => cutHeavyWork(scop, statement, dependences));
  if (cuts.every((cut) => cut === undefined)) return scop;
  return {
    ...scop,
    statements: cuts.flatMap((cut, at) => cut?.statements ?? scop.statements[at]),
    arrays: [...scop.arrays, ...cuts.flatMap((cut) => cut?.arrays ?? [])],
  };
}

/** The updates of scalars that last through all of a statement's loops, and what they feed, if the rest can do without that. */
function accumulatingIn({ operations, loops }: Statement): Set<Operation> | undefined {
  const stored = new Set(
    operations.flatMap((step) => (step.kind === "store" && !ordersErrno(step) ? step.access.array : [])),
  );
  const isAccumulator = (array: ScopArray): boolean =>
    array.kind === "private" && array.extents.length === 0 && array.depth < loops.length - 1 && stored.has(array);
  const late = new Set<Operation>();
  for (const step of operations)
    if ((accessesMemory(step) && isAccumulator(step.access.array)) || inputsOf(step).some((input) => late.has(input)))
      late.add(step);
  const [early, written] = [
    operations.filter((step) => !late.has(step)),
    new Set([...late].filter(accessesMemory).map(({ access }) => access.array)),
  ];
  const areApart =
    !early.some((step) => accessesMemory(step) && written.has(step.access.array)) &&
    ![...late].some((step) => mayWriteErrno(step) || ordersErrno(step));
  return late.size > 0 && areApart && early.some(({ kind }) => kind === "store") ? late : undefined;
}

/** The same computation with its residuals and best scores taken out of the statements that they chain. */
export function withAccumulatorsApart(scop: Scop): Scop {
  const arrays = [...scop.arrays];
  const statements = scop.statements.flatMap((statement) => {
    const late = accumulatingIn(statement);
    return late ? cutInTwo(statement, "early", (operation) => late.has(operation), arrays) : statement;
  });
  const added = arrays.length - scop.arrays.length;
  return added > 0 && added <= MOST_CUT_VALUES ? { ...scop, statements, arrays } : scop;
}
