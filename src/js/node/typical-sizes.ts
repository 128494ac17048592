/** The integers and the lengths that compiled code has read in one call, by the names that the user knows. */
import { namesIn, Source } from "../compile/source.ts";
import { CALL } from "../runtime/inputs.ts";
import type { Match } from "../runtime/runner.ts";
import { rowsOf } from "../runtime/shapes.ts";

const MOST_SIZES = 8;

export function sizesOf(text: string, { entry, values }: Match): Record<string, number> {
  const { inputs } = entry.variant;
  const { node } = new Source(text, "");
  const nameOf = (index: number): string => {
    const { parent, via, key, isColumn } = inputs[index];
    if (via === "name" || key === "this") return String(key);
    if (parent === CALL) {
      const pattern = "params" in node ? node.params[Number(key)] : undefined;
      const isNamed =
        pattern?.type === "Identifier" || (pattern?.type === "AssignmentPattern" && pattern.left.type === "Identifier");
      return isNamed ? namesIn(pattern)[0] : `arguments[${key}]`;
    }
    const owner = nameOf(parent) + (isColumn ? "[0]" : "");
    if (via === "private") return `${owner}.${inputs[Number(key)].key}`;
    return via === "prototype" ? owner : typeof key === "number" ? `${owner}[${key}]` : `${owner}.${key}`;
  };
  const sizes = inputs.flatMap(({ shape, isColumn, aliases }, at): [string, number][] => {
    // One that the kernel assigns is a count or a position.
    if (shape.kind === "integer" && !aliases) return [[nameOf(at), values[at] as number]];
    if (shape.kind !== "array") return [];
    const skipped = isColumn ? 1 : 0;
    return shape.sizes
      .slice(skipped)
      .map((_, level) => [`${nameOf(at)}${"[0]".repeat(level)}.length`, rowsOf(values[at], level + skipped)[0].length]);
  });
  return Object.fromEntries(sizes.slice(0, MOST_SIZES));
}
