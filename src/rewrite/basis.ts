/** A statement under a change of its variables. */
import { composeRow, type Row } from "../presburger/row.ts";
import type { Access, Statement } from "../scop/model.ts";
import { withOperations } from "../scop/operations.ts";
import { fromRow, type Polynomial, substitute } from "../scop/polynomial.ts";

/**
 * `images` gives each old variable in terms of the new. The copies of a private array stay numbered by the outermost
 * counters, so the change must keep apart the iterations that they stand for.
 */
export function inBasis(statement: Statement, images: readonly Row[]): Statement {
  const dimension = images[0].length - 1;
  const polynomial = (old: Polynomial): Polynomial => substitute(old, (at) => fromRow(images[at]));
  const access = (old: Access): Access => {
    const copies = old.array.kind === "private" ? old.array.depth : 0;
    const subscripts = old.subscripts.map((row, at) =>
      row && at >= copies ? composeRow(row, dimension, images) : row,
    );
    return { ...old, subscripts, offset: polynomial(old.offset) };
  };
  return {
    ...withOperations(statement, access, polynomial),
    domain: statement.domain.preimage(dimension, images).simplify(),
  };
}
