/**
 * Counts a triangular loop by the subscript that it walks. Fortran counts the trips of `do i = k + 1, n`, and LINPACK's
 * style the elements after the pivot. Blocks of the triangle are rectangles only in the subscripts' own terms.
 */
import { lastVariable, negateRow, rowsEqual } from "../presburger/row.ts";
import type { Scop, SourceLoop, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";
import { shifted, spansOf, withInnerLoops } from "./basis.ts";

/** Whether the length of a loop changes with an outer counter. */
function isTriangular(statement: Statement, parameters: number, level: number): boolean {
  const spans = spansOf(statement, parameters + level);
  return spans.length > 0 && spans.every(({ span }) => lastVariable(span) >= parameters);
}

function aligned(scop: Scop, loop: SourceLoop): Scop {
  const parameters = scop.parameters.length;
  const inside = scop.statements.filter(({ loops }) => loops.includes(loop));
  const level = inside[0].loops.indexOf(loop);
  const own = parameters + level + 1;
  const moving = inside
    .flatMap(({ operations }) => operations.filter(accessesMemory))
    .filter(({ access: { array, offset } }) => array.kind === "memory" && involves(offset, own - 1));
  const subscripts = moving.flatMap(({ access }) => access.subscripts.filter((row) => row?.[own] !== 0));
  const [first] = subscripts;
  if (!first?.slice(1, own).some(Boolean)) return scop;
  const areAlike = subscripts.every(
    (row) => row?.[own] === 1 && !row.slice(own + 1).some(Boolean) && rowsEqual(row.slice(1, own), first.slice(1, own)),
  );
  if (!areAlike || !inside.every((statement) => isTriangular(statement, parameters, level))) return scop;
  return shifted(scop, loop, negateRow(first.slice(0, own)));
}

export const withTrianglesAligned = (scop: Scop): Scop => withInnerLoops(scop, aligned);
