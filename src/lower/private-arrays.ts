/**
 * Finds room for the private arrays. The model gives a scalar a copy for each iteration of its outer loops; a new
 * loop that keeps all uses of each copy within one iteration lets the copies share storage again. What is left is
 * usually one register tile's worth, and a whole row or matrix only where the scalar's users were distributed.
 */

import { type AffineForm, loopColumn, type Piece, rowOf, sharedCount, statementRow } from "../plan/piece.ts";
import { depthOf, type LoopPlan, leavesOf, type Plan } from "../plan/plan.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { padRow, type Row, rowsEqual } from "../presburger/row.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Access, PrivateArray, Scop } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { constantOf, exprOf, minus, rowExpr, times } from "./expressions.ts";
import { type Buffer, LANE_IN_TILE, type Place, ROW_IN_TILE } from "./nest.ts";
import { overallSpan, variablesOf } from "./spans.ts";

interface BufferDimension {
  readonly extent: AstExpr;
  readonly index: (piece: Piece, access: Access) => AstExpr;
}

export interface Placement {
  readonly buffer: Buffer;
  placeOf(piece: Piece, access: Access): Place;
}

/** Whether a variable of a register tile starts afresh in each iteration of a loop, and so needs no memory there. */
export function isFreshIn(loop: LoopPlan, { isTileLocal, result, scope }: Buffer): boolean {
  return isTileLocal && !result && depthOf(loop) < scope;
}

function accessesTo(array: PrivateArray, { statement }: Piece): Access[] {
  return statement.operations
    .filter(accessesMemory)
    .map(({ access }) => access)
    .filter((access) => access.array === array);
}

/** Whether two instances that touch one copy of the array always have equal values of these forms. */
function keepsCopiesTogether(array: PrivateArray, forms: readonly AffineForm[], shared: number): boolean {
  const [first] = forms;
  return forms.every(
    (form) =>
      rowsEqual(padRow(form.shared, shared), padRow(first.shared, shared)) &&
      form.counters.every((coefficient, c) => coefficient === (c < array.depth ? first.counters[c] : 0)),
  );
}

/** How many of the outermost loops hold all the users, and keep each copy's uses within one iteration. */
function scopeOf(array: PrivateArray, plan: Plan, users: readonly Piece[]): number {
  if (array.isResult || plan.kind === "leaf") return 0;
  if (plan.kind === "sequence") {
    const home = plan.children.find((child) => users.every((user) => leavesOf(child).includes(user)));
    return home === undefined ? 0 : scopeOf(array, home, users);
  }
  const depth = plan.outside[0].steps.length;
  const forms = users.map(({ steps }) => steps[depth].form);
  return keepsCopiesTogether(array, forms, sharedCount(plan.outside[0])) ? 1 + scopeOf(array, plan.body, users) : 0;
}

export function placePrivateArray(scop: Scop, array: PrivateArray, plan: Plan): Placement | undefined {
  const users = leavesOf(plan).filter((piece) => accessesTo(array, piece).length > 0);
  if (users.length === 0) return undefined;
  const expr = (piece: Piece, row: Row): AstExpr => rowExpr(row, variablesOf(scop, piece.steps.length));
  const subscript = (piece: Piece, access: Access, at: number): Row => {
    const row = access.subscripts[at];
    if (row === undefined) throw new Error(`the private array ${array.name} has an unknown subscript`);
    return statementRow(piece, row);
  };
  const steps = users[0].steps.slice(0, scopeOf(array, plan, users));

  const dimensions: BufferDimension[] = [];
  for (let c = 0; c < array.depth; c++) {
    const along = steps
      .map((step, depth) => ({ ...step, depth }))
      .filter(({ form }) => form.counters.every((coefficient, at) => Math.abs(coefficient) === Number(at === c)));
    if (along.some(({ role }) => role.kind !== "tile" && role.kind !== "panel")) continue;
    const tile = along.findLast(({ role }) => role.kind === "tile");
    if (tile?.role.kind === "tile") {
      const { size } = tile.role;
      const index = (piece: Piece): AstExpr =>
        minus(
          expr(piece, rowOf(piece, piece.steps[tile.depth].form)),
          times(size, variablesOf(scop, tile.depth + 1)[loopColumn(piece, tile.depth)]),
        );
      dimensions.push({ extent: exprOf(size), index });
    } else {
      const { first, count } = overallSpan(
        scop,
        users.map((piece) => ({ domain: piece.domain(), row: piece.counters[c] })),
      );
      dimensions.push({ extent: count, index: (piece) => minus(expr(piece, piece.counters[c]), first) });
    }
  }
  for (const [offset, extent] of array.extents.entries()) {
    const at = array.depth + offset;
    const reach = (piece: Piece): { domain: Polyhedron; row: Row }[] =>
      accessesTo(array, piece).map((access) => ({ domain: piece.domain(), row: subscript(piece, access, at) }));
    const { first, count } =
      extent === undefined ? overallSpan(scop, users.flatMap(reach)) : { first: exprOf(0), count: exprOf(extent) };
    dimensions.push({
      extent: count,
      index: (piece, access) => minus(expr(piece, subscript(piece, access, at)), first),
    });
  }
  for (const { role } of steps)
    if (role.kind === "jam" || role.kind === "lanes") {
      const offset = nameExpr(role.kind === "lanes" ? LANE_IN_TILE : ROW_IN_TILE);
      dimensions.push({
        extent: exprOf(role.size),
        index: () => offset,
      });
    }

  const extents = dimensions.map(({ extent }) => extent);
  const hasLanes = steps.some(({ role }) => role.kind === "lanes");
  const buffer: Buffer = {
    name: array.name,
    type: array.type,
    extents,
    scope: steps.length,
    isTileLocal: hasLanes && extents.every((extent) => constantOf(extent) !== undefined),
    staysInMemory: hasLanes && array.staysInMemory && !extents.every((extent) => constantOf(extent) !== undefined),
    result: array.isResult ? array : undefined,
  };
  return {
    buffer,
    placeOf: (piece, access) => ({ buffer, index: dimensions.map(({ index }) => index(piece, access)) }),
  };
}
