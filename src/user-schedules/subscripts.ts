/**
 * Affine subscripts for every access. The model has them only for what is written, since nothing else can be part of a
 * dependence. An offset into an input, such as `8*i*p + 8*k`, gets one for each of its strides: `[i, k]`.
 */
import { toInt } from "../presburger/int.ts";
import { constantRow, type Row } from "../presburger/row.ts";
import type { Access, Scop, Statement } from "../scop/model.ts";
import { accessesMemory, isWritable } from "../scop/operations.ts";
import type { Term } from "../scop/polynomial.ts";

type Subscripts = readonly (Row | undefined)[];

/** The variables of a term apart from those of `stride`, if it has all of those. */
function quotient({ variables }: Term, stride: readonly number[]): number[] | undefined {
  const rest = [...variables];
  for (const factor of stride) {
    if (!rest.includes(factor)) return undefined;
    rest.splice(rest.indexOf(factor), 1);
  }
  return rest;
}

function delinearised(uses: readonly [Statement, Access][], parameters: number, size: bigint): [Access, Subscripts][] {
  const terms = uses.flatMap(([, { offset }]) => offset);
  const unit = terms.every(({ coefficient }) => coefficient % size === 0n) ? size : 1n;
  const products = terms
    .filter(({ variables }) => variables.some((variable) => variable >= parameters))
    .map(({ variables }) => variables.filter((variable) => variable < parameters));
  const strides = [...new Map([...products, []].map((stride) => [String(stride), stride])).values()].sort(
    (a, b) => b.length - a.length,
  );
  return uses.map(([{ domain }, access]) => {
    const rows = strides.map(() => constantRow(domain.dimension, 0));
    let isAffine = access.pointer === undefined;
    for (const term of access.offset) {
      const at = strides.findIndex((stride) => (quotient(term, stride)?.length ?? 2) < 2);
      if (at < 0) isAffine = false;
      else rows[at][1 + (quotient(term, strides[at])?.[0] ?? -1)] = toInt(term.coefficient / unit);
    }
    return [access, isAffine ? rows : rows.map(() => undefined)];
  });
}

export function subscriptsOf({ arrays, statements, parameters, function: fn }: Scop): Map<Access, Subscripts> {
  const all = statements.flatMap((statement) =>
    statement.operations.filter(accessesMemory).map(({ access }): [Statement, Access] => [statement, access]),
  );
  return new Map(
    arrays.flatMap((array) => {
      const uses = all.filter(([, access]) => access.array === array);
      if (uses.every(([, access]) => isWritable(access)))
        return uses.map(([, access]): [Access, Subscripts] => [access, access.subscripts]);
      return delinearised(uses, parameters.length, BigInt(fn.module.dataLayout.allocSize(uses[0][1].type)));
    }),
  );
}
