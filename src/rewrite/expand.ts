/** Expansion (Feautrier, "Array expansion", 1988): storage with a copy for each iteration of some outer loops. */
import type { Type } from "../ir/index.ts";
import { type Row, sequence, variableRow } from "../presburger/row.ts";
import type { Access, PrivateArray, Statement } from "../scop/model.ts";
import { ZERO } from "../scop/polynomial.ts";

export function expanded(name: string, type: Type, depth: number, extents: PrivateArray["extents"] = []): PrivateArray {
  return { kind: "private", name, type, depth, extents, isResult: false };
}

/** An element of the copy that belongs to the statement's current iteration. */
export function ownCopy(
  array: PrivateArray,
  { domain, loops }: Pick<Statement, "domain" | "loops">,
  element: readonly (Row | undefined)[] = [],
): Access {
  const counters = sequence(domain.dimension - loops.length, array.depth).map((at) =>
    variableRow(domain.dimension, at),
  );
  return { array, type: array.type, alignment: 1, subscripts: [...counters, ...element], offset: ZERO };
}
