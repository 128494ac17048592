import { UnionRelation, UnionSet } from "../../src/presburger.ts";

/**
 * Our side of an operation of isl-sets.c, such as "relation.applyRange". It reads the operands at once, and returns
 * the work itself.
 */
export function prepare([operation, first, second]: readonly string[]): () => unknown {
  const [kind, method] = operation.split(".");
  const own = kind === "set" ? UnionSet : UnionRelation;
  if (method === "parse") return () => own.parse(first);
  const other = method === "apply" ? UnionRelation : method === "intersectDomain" ? UnionSet : own;
  const [a, b] = [own.parse(first), second === undefined ? undefined : other.parse(second)];
  return () => a[method](b);
}
