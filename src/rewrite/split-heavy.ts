/**
 * Statement splitting. A division or a square root that only feeds a recurrence, as in a sum of forces, is itself
 * free of it. As a statement of its own it can run on vector lanes, and leave the additions in their order.
 */
import { sequence, variableRow } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Access, Operation, PrivateArray, Scop, Statement } from "../scop/model.ts";
import { effectsOf, neededBy, operatorOf, withOperations } from "../scop/operations.ts";
import { ZERO } from "../scop/polynomial.ts";

function isHeavy(operation: Operation): boolean {
  return operation.kind === "compute" && operation.speculatable && ["fdiv", "sqrt"].includes(operatorOf(operation));
}

function split(
  scop: Scop,
  statement: Statement,
  dependences: readonly Dependence[],
): [Statement, Statement, PrivateArray] | undefined {
  const { operations, loops, domain } = statement;
  const last = operations.findLast(isHeavy);
  const own = dependences.filter(
    ({ source, target }) => source.statement === statement && target.statement === statement,
  );
  if (last?.kind !== "compute" || loops.length < 2 || !own.some(({ level }) => level === loops.length - 1))
    return undefined;
  const early = neededBy(operations, [last]);
  const isFree = (operation: Operation): boolean => {
    if (operation.kind !== "load") return operation.kind !== "compute" || operation.speculatable;
    // No instance of the statement, this one included, writes what it reads.
    const { access } = operation;
    const before = operations.slice(0, operations.indexOf(operation));
    return (
      !own.some(({ target }) => target.accesses.includes(access)) &&
      !before.some(
        (other) =>
          other.kind === "store" && other.access.array === access.array && !differsInField(other.access, access),
      )
    );
  };
  if (!early.every(isFree)) return undefined;
  const { type } = last;
  const array: PrivateArray = {
    kind: "private",
    name: `${statement.name}_term`,
    type,
    depth: loops.length,
    extents: [],
    isResult: false,
  };
  const subscripts = sequence(scop.parameters.length, loops.length).map((column) =>
    variableRow(domain.dimension, column),
  );
  const access = (): Access => ({ array, type, alignment: 1, subscripts, offset: ZERO });
  const producer = withOperations({
    ...statement,
    name: `${statement.name}_early`,
    operations: [...early, { kind: "store", access: access(), value: last }],
  });
  const replaced = withOperations(
    statement,
    undefined,
    undefined,
    new Map([[last, { kind: "load", type, access: access() }]]),
  );
  return [producer, { ...replaced, operations: neededBy(replaced.operations, effectsOf(replaced)) }, array];
}

function differsInField(a: Access, b: Access): boolean {
  return a.subscripts.some((row, at) => {
    const other = b.subscripts[at];
    return row && other && row[0] !== other[0] && String(row.slice(1)) === String(other.slice(1));
  });
}

/** The same computation with its heavy arithmetic taken out of its recurrences. */
export function withHeavyWorkApart(scop: Scop, dependences: readonly Dependence[]): Scop {
  const splits = scop.statements.map((statement) => split(scop, statement, dependences));
  if (splits.every((parts) => parts === undefined)) return scop;
  return {
    ...scop,
    statements: splits.flatMap((parts, at) => (parts ? [parts[0], parts[1]] : [scop.statements[at]])),
    arrays: [...scop.arrays, ...splits.flatMap((parts) => (parts ? [parts[2]] : []))],
  };
}
