/**
 * Cuts from the outermost loop the work that depends on its order. A recurrence that steers an iteration, such as a
 * phase, goes beforehand, and a sum or a histogram afterwards. What is left is parallel. Private scalars pass values on.
 */

import { computeDependences, type Dependence } from "../scop/dependences.ts";
import { isMarked, markerOf } from "../scop/irregular/markers.ts";
import type { Operation, Scop, Statement } from "../scop/model.ts";
import { accessesMemory, inputsOf } from "../scop/operations.ts";
import { cutInTwo } from "./cut-in-two.ts";

export type Phase = "beforehand" | "afterwards";

export interface Phased {
  readonly scop: Scop;
  readonly dependences: readonly Dependence[];
  /** The statements that are not here are parallel. */
  readonly phases: ReadonlyMap<Statement, Phase>;
}

const operationsInLoop = ({ statements }: Scop): Operation[] =>
  statements.flatMap(({ loops, operations }) => (loops.length > 0 ? operations : []));

/** What the `lead` markers are computed from, and all other uses of the scalars among that. */
function leadingOperations(scop: Scop): Set<Operation> {
  const all = operationsInLoop(scop);
  const leading = new Set(
    all.flatMap((step) => (step.kind === "compute" && isMarked(step, "lead") ? step.operands : [])),
  );
  for (const operation of leading) {
    for (const input of inputsOf(operation)) leading.add(input);
    if (operation.kind !== "load" || operation.access.array.kind !== "private") continue;
    for (const other of all)
      if (accessesMemory(other) && other.access.array === operation.access.array) leading.add(other);
  }
  return leading;
}

/** What it takes to run some iterations early: that it cannot fail, and that nothing which it overtakes changes its result. */
function mayLead(operation: Operation, scop: Scop, dependences: readonly Dependence[]): boolean {
  if (operation.kind === "compute") return operation.speculatable;
  if (!accessesMemory(operation)) return true;
  const { array, pointer } = operation.access;
  if (array.kind === "private") return array.extents.length === 0;
  const all = operationsInLoop(scop);
  return (
    pointer === undefined &&
    !dependences.some(({ level, source }) => level === 0 && source.accesses[0].array === array) &&
    !all.slice(0, all.indexOf(operation)).some((other) => other.kind === "store" && other.access.array === array)
  );
}

/** The operations on the arrays through which one iteration depends on another, and all that they feed. */
function orderedOperations({ scop: { statements }, dependences, phases }: Phased): Set<Operation> {
  const carried = dependences.filter(({ level, source }) => level === 0 && !phases.has(source.statement));
  const arrays = new Set(carried.map(({ source }) => source.accesses[0].array));
  const ordered = new Set<Operation>();
  for (let known = -1; known < arrays.size; ) {
    known = arrays.size;
    for (const operation of statements.flatMap(({ operations }) => operations)) {
      const touches = accessesMemory(operation) && arrays.has(operation.access.array);
      if (!touches && !inputsOf(operation).some((input) => ordered.has(input))) continue;
      ordered.add(operation);
      if (operation.kind === "store") arrays.add(operation.access.array);
    }
  }
  return ordered;
}

/** Undefined if some of the work is within an inner loop. */
function withPhase(before: Phased, phase: Phase, work: ReadonlySet<Operation>): Phased | undefined {
  if (work.size === 0) return before;
  const isLast = phase === "afterwards";
  const phases = new Map(before.phases);
  const arrays = [...before.scop.arrays];
  const statements: Statement[] = [];
  for (const statement of before.scop.statements) {
    const isCut = statement.loops.length > 0 && statement.operations.some((operation) => work.has(operation));
    if (isCut && (statement.loops.length > 1 || phases.has(statement))) return undefined;
    const parts = isCut
      ? cutInTwo(statement, isLast ? "early" : "lead", (operation) => work.has(operation) === isLast, arrays)
      : [statement];
    if (isCut) phases.set(parts[Number(isLast)], phase);
    statements.push(...parts.filter(({ operations }) => operations.length > 0));
  }
  const scop = { ...before.scop, statements, arrays };
  return { scop, dependences: computeDependences(scop), phases };
}

/** Undefined if the ordered work is within an inner loop, or if what comes afterwards decides what the rest does. */
export function withOrderedWorkApart(scop: Scop): Phased | undefined {
  const dependences = computeDependences(scop);
  const leading = leadingOperations(scop);
  if (![...leading].every((operation) => mayLead(operation, scop, dependences))) return undefined;
  const led = withPhase({ scop, dependences, phases: new Map() }, "beforehand", leading);
  if (led === undefined) return undefined;
  const ordered = orderedOperations(led);
  const steers = [...ordered].some((step) => step.kind === "compute" && markerOf(step.instruction) !== undefined);
  return steers ? undefined : withPhase(led, "afterwards", ordered);
}
