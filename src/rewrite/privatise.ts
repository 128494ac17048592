/**
 * Array privatisation (Tu and Padua, "Automatic array privatization", 1993). A scratch row that each iteration of
 * some outer loops fills before it reads it only seems to chain those iterations. It gets a copy for each of them,
 * and the last copy is written back, so the program's memory ends as it did.
 */

import { BasicSet } from "../presburger/basic-set.ts";
import { isCovered } from "../presburger/difference.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { projectPiece } from "../presburger/projection.ts";
import { combineRows, lastVariable, padRow, type Row, sequence, variableRow } from "../presburger/row.ts";
import { type Dependence, sharedDepth } from "../scop/dependences.ts";
import type {
  Access,
  Load,
  MemoryArray,
  Operation,
  PrivateArray,
  Scop,
  ScopArray,
  Statement,
  Store,
} from "../scop/model.ts";
import { accessesMemory, withOperations } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";
import { expanded, ownCopy } from "./expand.ts";

interface ArrayAccess {
  readonly statement: Statement;
  readonly operation: Load | Store;
  readonly subscripts: readonly Row[];
}

function usesOf(scop: Scop, array: MemoryArray): ArrayAccess[] | undefined {
  const uses = scop.statements.flatMap((statement) =>
    statement.operations
      .filter(accessesMemory)
      .filter(({ access }) => access.array === array)
      .map((operation) => ({
        statement,
        operation,
        subscripts: operation.access.subscripts.filter((row) => row !== undefined),
      })),
  );
  const isPlain = ({ operation: { access }, subscripts }: ArrayAccess): boolean =>
    access.pointer === undefined &&
    access.type === uses[0].operation.access.type &&
    subscripts.length === access.subscripts.length;
  return uses.length > 0 && uses.every(isPlain) ? uses : undefined;
}

/** How many outer loops hold all the uses without moving any of them. */
function stillDepth({ parameters }: Scop, uses: readonly ArrayAccess[]): number {
  const shared = Math.min(...uses.map(({ statement }) => sharedDepth(statement, uses[0].statement)));
  const moves = (column: number): boolean =>
    uses.some(
      ({ operation, subscripts }) =>
        involves(operation.access.offset, column) || subscripts.some((row) => row[column + 1] !== 0),
    );
  const depth = sequence(parameters.length, shared).findIndex(moves);
  return depth < 0 ? shared : depth;
}

function shadow(polyhedron: Polyhedron, first: number, count: number): BasicSet[] {
  return projectPiece(BasicSet.fromPolyhedron(polyhedron), sequence(first, count));
}

function inContext({ context }: Scop, domain: Polyhedron): Polyhedron {
  return domain.intersect(context.insertVariables(context.dimension, domain.dimension - context.dimension));
}

/** Whether each instance of a load follows a certain store to its element in the same iteration of the outer loops. */
function readsOwnIteration(
  scop: Scop,
  { statement, operation }: ArrayAccess,
  depth: number,
  dependences: readonly Dependence[],
): boolean {
  const fed = dependences.flatMap(({ source, target, level, relation }) => {
    const isCertain = source.statement.operations.some(
      (step) => step.kind === "store" && !step.guard && source.accesses.includes(step.access),
    );
    if (level < depth || !isCertain || target.statement !== statement || !target.accesses.includes(operation.access))
      return [];
    return shadow(relation, scop.parameters.length, source.statement.loops.length);
  });
  return isCovered(BasicSet.fromPolyhedron(inContext(scop, statement.domain)), fed);
}

/** The elements that some instances touch, over the parameters and the subscripts. */
function elementsOf(scop: Scop, domain: Polyhedron, subscripts: readonly Row[]): BasicSet[] {
  const dimension = domain.dimension + subscripts.length;
  const ties = subscripts.map((row, at) =>
    combineRows(1, variableRow(dimension, domain.dimension + at), -1, padRow(row, dimension)),
  );
  const graph = inContext(scop, domain).insertVariables(domain.dimension, subscripts.length).add(ties, []);
  return shadow(graph, scop.parameters.length, domain.dimension - scop.parameters.length);
}

/** A store's instances in the last iteration of the outer loops, if one bound ends each of those for every store. */
function lastIteration(
  scop: Scop,
  { statement }: ArrayAccess,
  stores: readonly ArrayAccess[],
  depth: number,
): Polyhedron | undefined {
  const ends: Row[] = [];
  for (const column of sequence(scop.parameters.length, depth)) {
    const end = statement.domain.inequalities
      .find((row) => lastVariable(row) === column && row[column + 1] === -1)
      ?.slice(0, column + 2);
    if (
      end === undefined ||
      !stores.every(({ statement: { domain } }) => domain.implies(padRow(end, domain.dimension)))
    )
      return undefined;
    ends.push(padRow(end, statement.domain.dimension));
  }
  return statement.domain.add(ends, []).simplify();
}

/** Whether some outer loop comes back to the same elements of an array in each iteration. */
export function mayBeScratch(scop: Scop, array: ScopArray): boolean {
  const uses = array.kind === "memory" && array.isWritten ? usesOf(scop, array) : undefined;
  return uses !== undefined && stillDepth(scop, uses) > 0;
}

interface SharedArray {
  readonly array: MemoryArray;
  readonly copies: PrivateArray;
  readonly writeBack: Statement;
  /** The position of the last statement in the loops that make copies. */
  readonly end: number;
}

function asScratch(scop: Scop, array: MemoryArray, dependences: readonly Dependence[]): SharedArray | undefined {
  const uses = usesOf(scop, array);
  const depth = uses ? stillDepth(scop, uses) : 0;
  if (uses === undefined || depth === 0 || uses.every(({ statement }) => statement.loops.length === depth))
    return undefined;
  const stores = uses.filter(({ operation }) => operation.kind === "store");
  const loads = uses.filter(({ operation }) => operation.kind === "load");
  if (loads.length === 0 || !loads.every((load) => readsOwnIteration(scop, load, depth, dependences))) return undefined;
  // The written-back elements must be all that any iteration writes.
  const [filler] = stores.filter(({ operation }) => operation.guard === undefined);
  const last = filler && lastIteration(scop, filler, stores, depth);
  if (last === undefined) return undefined;
  const kept = elementsOf(scop, last, filler.subscripts);
  if (
    !stores.every(({ statement, subscripts }) =>
      elementsOf(scop, statement.domain, subscripts).every((part) => isCovered(part, kept)),
    )
  )
    return undefined;

  const { access: real } = filler.operation;
  const { name } = array;
  const copies = expanded(
    `${name}_private`,
    real.type,
    depth,
    real.subscripts.map(() => undefined),
  );
  const load: Operation = { kind: "load", type: real.type, access: ownCopy(copies, filler.statement, real.subscripts) };
  const writeBack: Statement = {
    name: `keep_${name}`,
    loops: filler.statement.loops.map((loop, level) => (level < depth ? loop : { ...loop })),
    domain: last,
    operations: [load, { kind: "store", access: real, value: load }],
  };
  const end = scop.statements.findLastIndex((statement) => sharedDepth(statement, filler.statement) >= depth);
  return { array, copies, writeBack, end };
}

/** The same computation with its scratch arrays private, if it has any. */
export function withPrivateScratch(scop: Scop, dependences: readonly Dependence[]): Scop {
  const found = scop.arrays.flatMap(
    (array) => (array.kind === "memory" && array.isWritten && asScratch(scop, array, dependences)) || [],
  );
  if (found.length === 0) return scop;
  const toCopy = (statement: Statement, access: Access): Access => {
    const copies = found.find(({ array }) => array === access.array)?.copies;
    return copies ? ownCopy(copies, statement, access.subscripts) : access;
  };
  // What is written back within an inner loop comes before what follows that loop.
  const deepestFirst = found.toSorted((a, b) => b.copies.depth - a.copies.depth);
  const statements = scop.statements.flatMap((statement, at) => [
    withOperations(statement, (access) => toCopy(statement, access)),
    ...deepestFirst.flatMap(({ writeBack, end }) => (end === at ? writeBack : [])),
  ]);
  return { ...scop, arrays: [...scop.arrays, ...found.map(({ copies }) => copies)], statements };
}
