/**
 * Array privatisation (Tu and Padua, "Automatic array privatization", 1993). A scratch row that each iteration of
 * some outer loops fills before it reads it only seems to chain those iterations. It gets a copy for each of them,
 * and the last copy is written back, so the program's memory ends as it did.
 */

import { BasicSet } from "../presburger/basic-set.ts";
import { isCovered } from "../presburger/difference.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { projectPiece } from "../presburger/projection.ts";
import { combineRows, lastVariable, padRow, type Row, rowsEqual, sequence, variableRow } from "../presburger/row.ts";
import { uniqueBy } from "../scop/algebra/terms.ts";
import { areOtherFields, type Dependence, sharedDepth } from "../scop/dependences.ts";
import { groupBy } from "../scop/memory/arrays.ts";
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
import { accessesMemory, haveSameSubscripts, withOperations } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";
import { expanded, ownCopy } from "./expand.ts";

/** A loop that starts later is not taken to be entered. */
const SMALL_SIZE = 16;

interface ArrayAccess {
  readonly statement: Statement;
  readonly operation: Load | Store;
  readonly subscripts: readonly Row[];
}

const isCertainStore = ({ kind, guard }: Load | Store): boolean => kind === "store" && guard === undefined;

/** One for each element that a statement names. */
function firstOfEachElement(uses: readonly ArrayAccess[]): ArrayAccess[] {
  return groupBy(uses, ({ statement }) => statement).flatMap((own) =>
    uniqueBy(own, ({ subscripts }) => subscripts.join(";")),
  );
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

/** Whether each instance of every load follows a certain store to its element in the same iteration of the outer loops. */
function readOwnIteration(
  scop: Scop,
  uses: readonly ArrayAccess[],
  depth: number,
  dependences: readonly Dependence[],
): boolean {
  const certain = new Set(uses.flatMap(({ operation }) => (isCertainStore(operation) ? operation.access : [])));
  const feeding = new Map<Access, Dependence[]>();
  for (const dependence of dependences) {
    const { source, target, level } = dependence;
    if (level < depth || !source.accesses.some((access) => certain.has(access))) continue;
    // The accesses of a reference are to one element, so the first of them speaks for all.
    const [first] = target.accesses;
    if (!feeding.get(first)?.push(dependence)) feeding.set(first, [dependence]);
  }
  return firstOfEachElement(uses).every(({ statement, operation }) => {
    if (isCertainStore(operation)) return true;
    const isRead = ({ operation: other, statement: own }: ArrayAccess): boolean =>
      own === statement && other.kind === "load" && haveSameSubscripts(other.access, operation.access);
    if (operation.kind === "store" && !uses.some(isRead)) return true;
    const fed = (feeding.get(operation.access) ?? []).flatMap(({ source, relation }) =>
      shadow(relation, scop.parameters.length, source.statement.loops.length),
    );
    return isCovered(BasicSet.fromPolyhedron(inContext(scop, statement.domain)), fed);
  });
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
  statement: Statement,
  stores: readonly Statement[],
  depth: number,
): Polyhedron | undefined {
  const ends: Row[] = [];
  for (const column of sequence(scop.parameters.length, depth)) {
    const end = statement.domain.inequalities
      .find((row) => lastVariable(row) === column && row[column + 1] === -1)
      ?.slice(0, column + 2);
    if (end === undefined || !stores.every(({ domain }) => domain.implies(padRow(end, domain.dimension))))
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
  readonly writeBacks: readonly Statement[];
  /** The position of the last statement in the loops that make copies. */
  readonly end: number;
}

/** A store whose last iteration is written back. */
interface Filler extends ArrayAccess {
  readonly last: Polyhedron;
  readonly elements: readonly BasicSet[];
}

/** Certain stores that write in the last iteration of the outer loops all that any iteration writes, if some do. */
function fillersAmong(scop: Scop, stores: readonly ArrayAccess[], depth: number): Filler[] | undefined {
  const statements = [...new Set(stores.map(({ statement }) => statement))];
  const lasts = new Map(statements.map((statement) => [statement, lastIteration(scop, statement, statements, depth)]));
  const fillers: Filler[] = [];
  const isKept = (store: ArrayAccess): boolean => {
    const kept = fillers.flatMap((filler) =>
      areOtherFields(filler.operation.access, store.operation.access) ? [] : filler.elements,
    );
    return (
      kept.length > 0 &&
      elementsOf(scop, store.statement.domain, store.subscripts).every((part) => isCovered(part, kept))
    );
  };
  const unsure = firstOfEachElement(stores.filter(({ operation }) => operation.guard));
  for (const store of firstOfEachElement(stores.filter(({ operation }) => !operation.guard))) {
    if (isKept(store)) continue;
    const last = lasts.get(store.statement);
    if (last !== undefined) fillers.push({ ...store, last, elements: elementsOf(scop, last, store.subscripts) });
    unsure.push(store);
  }
  return unsure.every(isKept) ? fillers : undefined;
}

function asScratch(scop: Scop, array: MemoryArray, dependences: readonly Dependence[]): SharedArray | undefined {
  const uses = usesOf(scop, array);
  const depth = uses ? stillDepth(scop, uses) : 0;
  if (uses === undefined || depth === 0 || !readOwnIteration(scop, uses, depth, dependences)) return undefined;
  const stores = uses.filter(({ operation }) => operation.kind === "store");
  const fillers = fillersAmong(scop, stores, depth);
  if (!fillers?.length) return undefined;

  const { name } = array;
  const { type, subscripts } = fillers[0].operation.access;
  const copies = expanded(
    `${name}_private`,
    type,
    depth,
    subscripts.map(() => undefined),
  );
  const writeBacks = groupBy(fillers, ({ statement }) => statement).map((group, at): Statement => {
    const [{ statement, last }] = group;
    const operations = group.flatMap(({ operation: { access } }): Operation[] => {
      const load: Operation = { kind: "load", type, access: ownCopy(copies, statement, access.subscripts) };
      return [load, { kind: "store", access, value: load }];
    });
    const loops = statement.loops.map((loop, level) => (level < depth ? loop : { ...loop }));
    return { name: `keep_${name}${at || ""}`, loops, domain: last, operations };
  });
  const end = scop.statements.findLastIndex((statement) => sharedDepth(statement, fillers[0].statement) >= depth);
  return { array, copies, writeBacks, end };
}

/** The least sizes at which all the loops around these statements are entered. Their own conditions on sizes are left out. */
function leastSizes({ context }: Scop, statements: readonly Statement[]): Row[] {
  const rows = statements.flatMap(({ domain, loops }) =>
    domain
      .projectOut(context.dimension, loops.length)
      .polyhedron.inequalities.filter(
        (row) =>
          row.every((entry, at) => (at === 0 ? entry > -SMALL_SIZE : entry === 0 || entry === 1)) &&
          !domain.inequalities.some((own) => rowsEqual(own, padRow(row, domain.dimension))),
      ),
  );
  return context
    .add([], rows)
    .removeRedundant()
    .inequalities.filter((row) => !context.implies(row));
}

/**
 * The same computation with its scratch arrays private, if it has any. With a line of no length, a solver would read a
 * `last[n - 1]` that it has not written. So the result may be only for sizes at which its loops are entered.
 */
export function withPrivateScratch(written: Scop, dependences: readonly Dependence[]): Scop {
  const arrays = written.arrays.filter((array): array is MemoryArray => mayBeScratch(written, array));
  let scop = written;
  const found = arrays.flatMap((array) => {
    const shared = asScratch(scop, array, dependences);
    if (shared !== undefined) return shared;
    const least = leastSizes(scop, [...new Set(usesOf(scop, array)?.map(({ statement }) => statement))]);
    const context = scop.context.add([], least);
    if (least.length === 0 || context.isEmpty()) return [];
    const narrower = { ...scop, context, leastSizes: [...(scop.leastSizes ?? []), ...least] };
    const assuming = asScratch(narrower, array, dependences);
    if (assuming !== undefined) scop = narrower;
    return assuming ?? [];
  });
  if (found.length === 0) return scop;
  const toCopy = (statement: Statement, access: Access): Access => {
    const copies = found.find(({ array }) => array === access.array)?.copies;
    return copies ? ownCopy(copies, statement, access.subscripts) : access;
  };
  // What is written back within an inner loop comes before what follows that loop.
  const deepestFirst = found.toSorted((a, b) => b.copies.depth - a.copies.depth);
  const statements = scop.statements.flatMap((statement, at) => [
    withOperations(statement, (access) => toCopy(statement, access)),
    ...deepestFirst.flatMap(({ writeBacks, end }) => (end === at ? writeBacks : [])),
  ]);
  return { ...scop, arrays: [...scop.arrays, ...found.map(({ copies }) => copies)], statements };
}
