import { IntegerSet, Relation, UnionRelation, UnionSet } from "../../src/presburger.ts";

/**
 * Our side of an operation of isl-sets.c, such as "relation.applyRange". It reads the operands at once, and returns
 * the work itself.
 */
export function prepare([operation, first, second]: readonly string[]): () => unknown {
  const [kind, method, next] = operation.split(".");
  if (operation === "one.complement") {
    const set = IntegerSet.parse(first);
    return () => set.complement();
  }
  if (kind === "range") {
    const [a, b] = [first, second].map((text) => text && Relation.parse(text));
    return () => (method === "explicit" ? a.range() : a.range()[method](b?.range()));
  }
  const own = kind === "set" ? UnionSet : UnionRelation;
  if (method === "parse") return () => own.parse(first);
  const other = method === "apply" ? UnionRelation : method === "intersectDomain" ? UnionSet : own;
  const [a, b] = [own.parse(first), second === undefined ? undefined : other.parse(second)];
  return next === undefined ? () => a[method](b) : () => a[method](b)[next]();
}
