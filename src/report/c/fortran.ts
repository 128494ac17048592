/** Fortran's arrays as its source spells them: `a(i, j)` from an offset in bytes. */

import { type GlobalVariable, type IRFunction, MDNode } from "../../ir/index.ts";
import { divide } from "../../scop/algebra/terms.ts";
import { add, asConstant, constant, multiply, type Polynomial, ZERO } from "../../scop/polynomial.ts";
import { divideTerms, type Typed } from "./addresses.ts";
import { bytesOf, elementsOf, typeOf } from "./debug-types.ts";
import { hasDescriptor } from "./library-types.ts";
import type { Terms } from "./terms.ts";

/**
 * An element of an array, and the offset that is left within it. `spellings` gives the ways in which an offset may
 * hold one of the compiler's variables for an extent or a bound.
 */
export function fortranElement(
  terms: Terms,
  { text, type }: Typed,
  offset: Polynomial,
  spellings: (variable: MDNode) => Polynomial[],
): [element: Typed, rest: Polynomial] {
  const ranges = elementsOf(type);
  const bytes = constant(Math.max(1, bytesOf(typeOf(type))));
  const valuesOf = (range: MDNode, field: string): Polynomial[] => {
    const [given, fixed] = [range.field(field), range.numberField(field)];
    return fixed !== null ? [constant(fixed)] : given instanceof MDNode ? spellings(given) : [];
  };
  const stridesOf = (dimension: number): Polynomial[] => {
    if (!hasDescriptor(type) && dimension === 0) return [bytes];
    if (!hasDescriptor(type))
      return stridesOf(dimension - 1).flatMap((inner) =>
        valuesOf(ranges[dimension - 1], "count").map((count) => multiply(inner, count)),
      );
    // A descriptor's stride is in bytes, unless it has been divided into elements.
    const own = `stride(${text}, ${dimension + 1})`;
    const found = terms.textsIn(offset).filter((atom) => atom.replace(/^\((.*) (\/|>>) \d+\)$/, "$1") === own);
    const strides = found.map((atom) => (atom === own ? terms.atom(atom) : multiply(terms.atom(atom), bytes)));
    if (dimension === 0) return [...strides, bytes];
    // The strides of an allocatable array follow from its extents.
    const extent = terms.atom(`size(${text}, ${dimension})`);
    return [...strides, ...stridesOf(dimension - 1).map((inner) => multiply(inner, extent))];
  };
  let rest = offset;
  const subscripts = [...ranges.entries()].reverse().map(([dimension, range]) => {
    const strides = stridesOf(dimension).filter(({ length }) => length > 0);
    // One offset may spell a stride in several ways.
    const used = strides.filter((each) => divide(rest, each).quotient.length > 0);
    let index = ZERO;
    for (const stride of used.length > 0 ? used : strides.slice(0, 1)) {
      // In a(i - 1, j) the first subscript's constant is below zero.
      const fixed = dimension > 0 && divide(rest, stride).remainder.length > 1 ? asConstant(stride) : undefined;
      const [steps, left] = divideTerms(rest, stride, -(fixed ?? 0n) / 4n);
      [index, rest] = [add(index, steps), left];
    }
    const isStored = range.nodeField("lowerBound")?.tag === "DIExpression";
    const [lower = constant(1)] = isStored
      ? [terms.atom(`lbound(${text}, ${dimension + 1})`)]
      : valuesOf(range, "lowerBound");
    return terms.print(add(index, lower));
  });
  return [{ text: `${text}(${subscripts.reverse().join(", ")})`, type: typeOf(type) }, rest];
}

/** The member of a `COMMON` block that holds a byte, and where it starts. Each routine has its own names for them. */
export function commonMember(block: GlobalVariable, byte: number, fn: IRFunction): [Typed, start: number] | undefined {
  const members = block.attachments.flatMap(({ node }) => {
    const variable = node.nodeField("var");
    const scope = variable?.nodeField("scope");
    const start = Number(node.nodeField("expr")?.operands[1] ?? 0);
    if (!variable || scope?.tag !== "DICommonBlock" || start > byte) return [];
    return [{ variable, start, isOwn: Number(scope.nodeField("scope") === fn.subprogram) }];
  });
  const [best] = members.sort((a, b) => b.isOwn - a.isOwn || b.start - a.start);
  return (
    best && [{ text: best.variable.stringField("name") ?? "", type: typeOf(best.variable), isObject: true }, best.start]
  );
}
