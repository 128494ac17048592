/**
 * The reverse of expansion: a sum is kept in the element that it ends up in (Kruse and Grosser, "DeLICM", 2018). In a
 * factorisation, `sum = a[i][j]; ...; a[i][j] = sum / d` has to wait from one block to the next, and the element is
 * free room for it. Only elements that the same iteration writes anyway are written.
 */
import { BasicSet } from "../presburger/basic-set.ts";
import { isCovered } from "../presburger/difference.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { combineRows, padRow, type Row } from "../presburger/row.ts";
import { sharedDepth } from "../scop/dependences.ts";
import type { Access, Load, PrivateArray, Scop, Statement, Store } from "../scop/model.ts";
import { accessesMemory, isWritable, neededBy, withOperations } from "../scop/operations.ts";

interface StatementAccess {
  readonly statement: Statement;
  readonly operation: Load | Store;
}

/** The differences between the subscripts of an access and those of `element`, which has no more counters. */
function gapsTo(element: Access, { statement, operation }: StatementAccess): Row[] {
  return operation.access.subscripts.flatMap((row, at) => {
    const other = element.subscripts[at];
    return row && other ? [combineRows(1, row, -1, padRow(other, statement.domain.dimension))] : [];
  });
}

/** The iterations of the outer `depth` loops in which a statement runs, or more. */
function outerIterations({ domain, loops }: Statement, depth: number): Polyhedron {
  return domain.projectOut(domain.dimension - loops.length + depth, loops.length - depth).polyhedron;
}

/** Whether the element that `last` stores to is sure to be written, and is of no use to anyone, while `scalar` lives. */
function isRoomFor(scalar: PrivateArray, last: StatementAccess, all: readonly StatementAccess[]): boolean {
  const { depth } = scalar;
  const element = last.operation.access;
  const isOwn = ({ operation }: StatementAccess): boolean => operation.access.array === scalar;
  const own = all.filter(isOwn);
  const iterationsOf = ({ statement }: StatementAccess): Polyhedron => outerIterations(statement, depth);
  const isFinal = (use: StatementAccess): boolean => {
    const { statement, operation } = use;
    const { access } = operation;
    const gaps = operation.kind === "store" && access.array === element.array ? gapsTo(element, use) : [];
    return (
      statement.loops.length === depth &&
      operation.guard === undefined &&
      access.type === scalar.type &&
      gaps.length === element.subscripts.length &&
      gaps.every((gap) => statement.domain.impliesEquality(gap)) &&
      all
        .slice(all.indexOf(use))
        .every((later) => !isOwn(later) || iterationsOf(later).intersect(statement.domain).isEmpty())
    );
  };
  const finals = all.filter(isFinal);
  const written = finals.map(({ statement }) => BasicSet.fromPolyhedron(statement.domain));
  const lifetime = all.slice(
    all.indexOf(own[0]),
    all.findLastIndex((use) => isOwn(use) || finals.includes(use)),
  );
  const others = lifetime.filter((use) => use.operation.access.array === element.array && !finals.includes(use));
  return (
    own[0].statement.loops.length === depth &&
    own.every((use) => isCovered(BasicSet.fromPolyhedron(iterationsOf(use)), written)) &&
    others.every((use) => use.statement.domain.add(gapsTo(element, use), []).isEmpty())
  );
}

/** The statement with the element in place of the scalar. It gets its own copy of what finds the element's row. */
function moved(statement: Statement, scalar: PrivateArray, last: StatementAccess): Statement {
  const { pointer, subscripts, ...element } = last.operation.access;
  const address = withOperations({
    ...last.statement,
    operations: neededBy(last.statement.operations, pointer ? [pointer] : []),
  }).operations;
  const padded = subscripts.map((row) => row && padRow(row, statement.domain.dimension));
  return withOperations({ ...statement, operations: [...address, ...statement.operations] }, (access) =>
    access.array === scalar ? { ...element, subscripts: padded, pointer: address.at(-1) } : access,
  );
}

function contracted(scop: Scop, scalar: PrivateArray): Scop | undefined {
  const { depth } = scalar;
  const touches = ({ operations }: Statement): boolean =>
    operations.some((step) => accessesMemory(step) && step.access.array === scalar);
  const users = scop.statements.filter(touches);
  if (users.some((user) => sharedDepth(user, users[0]) < depth)) return undefined;
  const all = scop.statements
    .filter((statement) => users.length > 0 && sharedDepth(statement, users[0]) >= depth)
    .flatMap((statement) =>
      statement.operations.filter(accessesMemory).map((operation): StatementAccess => ({ statement, operation })),
    );
  const summed = all.filter(({ statement }) => statement.loops.length > depth && users.includes(statement));
  const last = all.findLast((use) => {
    const { statement, operation } = use;
    const { array, pointer } = operation.access;
    const isFixed = neededBy(statement.operations, pointer ? [pointer] : []).every((step) =>
      step.kind === "load" ? !step.guard && !isWritable(step.access) : step.kind !== "compute" || step.speculatable,
    );
    const isRecurrence = array.kind === "memory" && summed.some((other) => other.operation.access.array === array);
    const isResult = operation.kind === "store" && statement.loops.length === depth && users.includes(statement);
    return isResult && isRecurrence && isFixed && isRoomFor(scalar, use, all);
  });
  if (last === undefined) return undefined;
  const statements = scop.statements.map((one) => (users.includes(one) ? moved(one, scalar, last) : one));
  return { ...scop, statements, arrays: scop.arrays.filter((array) => array !== scalar) };
}

/** The same computation with the sums of its recurrences in place. */
export function withSumsInPlace(scop: Scop): Scop {
  const scalars = scop.arrays.flatMap((array) =>
    array.kind === "private" && array.depth > 1 && array.extents.length === 0 ? array : [],
  );
  return scalars.reduce((current, scalar) => contracted(current, scalar) ?? current, scop);
}
