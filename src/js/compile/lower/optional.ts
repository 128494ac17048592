/** Reads that the program expects may find nothing: `a?.b`, `a[i - 1] ?? 0`, `rows[y] && rows[y][x]`. Elsewhere the code gives up. */
import type { AnyNode } from "acorn";
import { literal } from "../numbers/number.ts";
import { compare } from "../numbers/operators.ts";
import { nodesUnder } from "../source.ts";
import { wholeNumber } from "./arrays.ts";
import { truthOf } from "./conditions.ts";
import type { Edge, KernelEmitter } from "./emitter.ts";
import { evaluate, numberOf } from "./expressions.ts";
import { memoryOf } from "./growing.ts";
import { isArray, memberKeyOf, readProperty } from "./members.ts";
import { fork, join } from "./merge.ts";
import { isNullish } from "./primitives.ts";
import { type JsValue, UNDEFINED } from "./values.ts";

/** What the last read of an expression may miss. A test of an element is mostly about its value, and one of a row is not. */
export type Leniency = "nothing" | "rows" | "anything";

/** Lowers an expression. The paths on which it is `undefined` for want of something go to `missing`, and may be all. */
export function evaluateOptional(e: KernelEmitter, node: AnyNode, leniency: Leniency, missing: Edge[]): JsValue {
  const goOnIf = (holds: Parameters<typeof fork>[1]): boolean => {
    const { yes, no } = fork(e, holds);
    missing.push(...no);
    join(e, yes);
    return e.isLive;
  };
  const link = (part: AnyNode, mayMiss: Leniency): JsValue => {
    if (
      part.type === "CallExpression" &&
      node.type === "ChainExpression" &&
      nodesUnder(part).some((inner) => "optional" in inner && inner.optional)
    )
      e.refuse("is not supported");
    if (part.type !== "MemberExpression" || part.object.type === "Super") return evaluate(e, part);
    const owner = e.at(part.object, () => link(part.object, part.optional ? "anything" : "nothing"));
    if (part.optional && owner.kind === "tagged") e.refuse("is not supported");
    if (!e.isLive || (part.optional && (isNullish(owner) || owner.kind === "item") && !goOnIf(truthOf(e, owner))))
      return UNDEFINED;
    const key = e.holding([owner], () => memberKeyOf(e, part));
    const hasRows = (owner.kind === "array" || owner.kind === "growing") && memoryOf(e, owner).widths.length > 0;
    if (key.kind !== "number" || !isArray(owner) || mayMiss === "nothing" || (mayMiss === "rows" && !hasRows))
      return readProperty(e, owner, key);
    const index = wholeNumber(e, key, "has an index that is not an integer");
    // Between the length of a sparse array and its room there are holes, which are missing too.
    const length =
      owner.kind === "array" ? owner.length : numberOf(e, readProperty(e, owner, { kind: "fixed", value: "length" }));
    const isThere =
      (index.low >= 0 || goOnIf(compare(e, ">=", index, literal(0)))) && goOnIf(compare(e, "<", index, length));
    return isThere ? readProperty(e, owner, index) : UNDEFINED;
  };
  if (node.type === "ChainExpression" && node.expression.type === "CallExpression") e.refuse("is not supported");
  const last = node.type === "ChainExpression" ? node.expression : node;
  return last.type === "MemberExpression" ? e.at(node, () => link(last, leniency)) : evaluate(e, node);
}
