import type { BasicSet } from "./basic-set.ts";
import { add, type Int, min, neg } from "./int.ts";
import { UnboundedError } from "./lexicographic.ts";
import type { Polyhedron } from "./polyhedron.ts";
import { type Point, variableRow } from "./row.ts";

/** In one piece without floors, the last coordinate takes every value between two. */
function lastRun(
  prefix: Point,
  variables: number,
  parts: readonly Polyhedron[],
): { first: Int; last: Int } | undefined {
  if (prefix.length !== variables - 1 || parts.length > 1 || parts[0].dimension > variables) return undefined;
  const row = variableRow(variables, prefix.length);
  const [first, last] = [parts[0].minimum(row), parts[0].maximum(row)];
  return typeof first === "string" || typeof last === "string" ? undefined : { first, last };
}

/** Each point of a union of pieces once, in lexicographic order. A coordinate with no lower bound is an error. */
export function* enumeratePoints(variables: number, pieces: readonly BasicSet[]): Generator<Point> {
  // Each entry stands for the points that begin with `prefix` and have not been given yet.
  const pending = [{ prefix: [] as Point, parts: pieces.map((piece) => piece.polyhedron) }];
  for (let item = pending.pop(); item !== undefined; item = pending.pop()) {
    const { prefix } = item;
    const parts = item.parts.filter((part) => !part.isEmpty());
    if (parts.length === 0) continue;
    if (prefix.length === variables) {
      yield prefix;
      continue;
    }
    const offset = (part: Polyhedron, origin: Int): Int[] => variableRow(part.dimension, prefix.length, 1, neg(origin));
    const run = lastRun(prefix, variables, parts);
    if (run !== undefined) {
      for (let value = run.first; value <= run.last; value = add(value, 1)) yield [...prefix, value];
      continue;
    }
    const starts = parts.map((part) => {
      const least = part.minimum(offset(part, 0));
      if (typeof least === "string") throw new UnboundedError("an unbounded set cannot be enumerated");
      return least;
    });
    const value = starts.reduce(min);
    pending.push(
      { prefix, parts: parts.map((part) => part.addInequality(offset(part, add(value, 1))).simplify()) },
      {
        prefix: [...prefix, value],
        parts: parts.filter((_, i) => starts[i] === value).map((part) => part.addEquality(offset(part, value))),
      },
    );
  }
}
