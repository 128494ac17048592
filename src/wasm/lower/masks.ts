/**
 * Logic on v128s. x86 has no instruction for `not` and takes three for a select, and engines simplify neither. So
 * negations move outwards, until they cancel or something absorbs them.
 */
import { constant, type Graph, type Node, sameConstant } from "../graph.ts";

const ONES = (1n << 128n) - 1n;

const isOnes = (node: Node): boolean => node.isConstant && node.bits === ONES;
const isSame = (a: Node, b: Node): boolean => a === b || sameConstant(a, b);

/** What a node is the negation of. */
export const negated = (node: Node): Node | undefined => (node.name === "v128.not" ? node.args[0] : undefined);

export function not(g: Graph, a: Node): Node {
  return a.isConstant ? constant("v128", ~a.bits) : (negated(a) ?? g.op("v128.not", a));
}

/** Whether it is plain that each bit of `a` is in `b`. */
function implies(a: Node, b: Node): boolean {
  const terms = a.name === "v128.and" ? a.args : a.name === "v128.andnot" ? a.args.slice(0, 1) : [];
  return a === b || a.isZero || isOnes(b) || terms.includes(b);
}

export function and(g: Graph, a: Node, b: Node): Node {
  if (implies(a, b)) return a;
  if (implies(b, a)) return b;
  const [x, y] = [negated(a), negated(b)];
  if (x && y) return not(g, g.op("v128.or", x, y));
  if (x) return g.op("v128.andnot", b, x);
  return y ? g.op("v128.andnot", a, y) : g.op("v128.and", a, b);
}

export function or(g: Graph, a: Node, b: Node): Node {
  if (implies(a, b)) return b;
  if (implies(b, a)) return a;
  return negated(a) || negated(b) ? not(g, and(g, not(g, a), not(g, b))) : g.op("v128.or", a, b);
}

export function xor(g: Graph, a: Node, b: Node): Node {
  return isOnes(b) ? not(g, a) : g.op("v128.xor", a, b);
}

/** The instruction that chooses as a select does between the floats which it compares, if it is such a select. */
export function extremeOf({ name, args: [less, greater] }: Node, yes: Node, no: Node): "pmin" | "pmax" | undefined {
  if (!/^f.*\.lt$/.test(name)) return undefined;
  if (isSame(less, yes) && isSame(greater, no)) return "pmin";
  return isSame(less, no) && isSame(greater, yes) ? "pmax" : undefined;
}

export function bitSelect(g: Graph, mask: Node, yes: Node, no: Node): Node {
  if (negated(mask)) return bitSelect(g, not(g, mask), no, yes);
  const extreme = extremeOf(mask, yes, no);
  if (extreme !== undefined) return g.op(mask.name.replace("lt", extreme), no, yes);
  if (no.isZero || no === mask) return and(g, yes, mask);
  if (yes.isZero) return and(g, no, not(g, mask));
  if (isOnes(yes)) return or(g, mask, no);
  if (yes.name === "v128.bitselect") {
    const [first, second, inner] = yes.args;
    if (second === no) return bitSelect(g, and(g, mask, inner), first, no);
    if (first === no) return bitSelect(g, and(g, mask, not(g, inner)), second, no);
  }
  return g.op("v128.bitselect", yes, no, mask);
}
