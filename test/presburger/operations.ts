import { IntegerSet, PiecewiseAffine, Relation, UnionRelation, UnionSet } from "../../src/presburger.ts";

const KINDS = { set: UnionSet, relation: UnionRelation, one: IntegerSet, affine: PiecewiseAffine };

function secondOperand(kind: string, method: string, text: string) {
  if (/^\d+$/.test(text)) return Number(text);
  if (method === "apply") return UnionRelation.parse(text);
  if (/Parameters$/.test(method) || (kind === "affine" && /gist|Domain/.test(method))) return IntegerSet.parse(text);
  return (/^(intersect|subtract|gist)(Domain|Range)$/.test(method) ? UnionSet : KINDS[kind]).parse(text);
}

/**
 * Our side of an operation of isl-sets.c, such as "relation.applyRange". It reads the operands at once, and returns
 * the work itself.
 */
export function prepare([operation, first, second]: readonly string[]): () => unknown {
  const [kind, method, next] = operation.split(".");
  if (kind === "range") {
    const [a, b] = [first, second].map((text) => text && Relation.parse(text));
    return () => (method === "explicit" ? a.range() : a.range()[method](b?.range()));
  }
  if (method === "parse") return () => KINDS[kind].parse(first);
  if (operation === "affine.lexMin") return PiecewiseAffine.lexMin.bind(null, Relation.parse(first));
  const a = KINDS[kind].parse(first);
  if (method === "points") return () => [...a.points()];
  if (method === "projectOut") return () => a.projectOut(0, 1);
  const b = method === "projectOutParameters" ? a.parameters : second && secondOperand(kind, method, second);
  const work = a[method].bind(a, b);
  return next === undefined ? work : () => work()[next]();
}
