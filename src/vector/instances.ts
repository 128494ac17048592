import { constInt, type IRBuilder, i64, type Value } from "../ir/index.ts";
import { extremum, rowExpr } from "../lower/expressions.ts";
import { tripBounds } from "../plan/trip-counts.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { Statement } from "../scop/model.ts";
import { Indices } from "./indices.ts";

/** No product of two such numbers overflows. */
const MOST_INSTANCES = 2 ** 31;

/** About how often a statement runs, from above, for decisions at run time on which only speed depends. */
export function countInstances(builder: IRBuilder, statement: Statement, parameters: readonly Value[]): Value {
  const indices = new Indices(builder, (name) => parameters[Number(name)]);
  const names = parameters.map((_, at) => nameExpr(`${at}`));
  return tripBounds(statement, parameters.length)
    .map((bounds) => extremum("min", MOST_INSTANCES, ...bounds.map(({ row }) => rowExpr(row.map(Math.ceil), names))))
    .map((trips) => indices.value(extremum("max", 1, trips)))
    .reduce(
      (product, trips) => indices.extremum("min", builder.mul(product, trips), constInt(i64, MOST_INSTANCES)),
      constInt(i64, 1),
    );
}
