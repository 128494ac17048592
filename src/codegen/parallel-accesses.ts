/**
 * When LLVM may be told that a loop's iterations are independent. It then looks for no dependence at all, and merges
 * strided accesses into wide ones, also across a store to the same element in the same iteration.
 */
import { type Loop, straightLinesOf } from "../lower/nest.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { accessesMemory } from "../scop/operations.ts";
import { asConstant, stride } from "../scop/polynomial.ts";
import { areApart, type Locator } from "../vector/locations.ts";

export function mayDeclareParallel(loop: Loop, locator: Locator): boolean {
  const counter = locator.atoms.variableOf(nameExpr(loop.iterator));
  const step = Number(asConstant(locator.atoms.polynomialOf(loop.step)) ?? 1);
  const accesses = straightLinesOf(loop)
    .flatMap(({ instances }) => instances)
    .flatMap((instance) =>
      instance.piece.statement.operations
        .filter(accessesMemory)
        .map(({ kind, access }) => ({ isStore: kind === "store", place: locator.locate(instance, access, 1) })),
    )
    .map((one) => {
      const { offset, access } = one.place;
      const bytes = step * Number(asConstant(stride(offset, counter)) ?? 0);
      return { ...one, isStrided: Math.abs(bytes) > locator.sizeOf(access.type) };
    });
  return accesses.every(
    (first, at) =>
      !first.isStore ||
      accesses
        .slice(at + 1)
        .every(
          ({ place, isStrided }) =>
            place.owner !== first.place.owner || !(isStrided || first.isStrided) || areApart(first.place, place),
        ),
  );
}
