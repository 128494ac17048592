/** The `scope` option: what the names mean that a kernel does not declare. */
import { Source, textOf } from "./compile/source.ts";

/** A function must be of the form `() => ({ size, helper })`. It is read at each call, and survives minifiers. */
export type KernelScope = object | (() => object);

/** Each key of the object literal, with the name that the variable behind it has in the running code. */
function renamings(read: () => object): [key: string, name: string][] {
  const { body } = new Source(textOf(read), "scope").node;
  const last = body.type === "BlockStatement" && body.body.length === 1 ? body.body[0] : body;
  const literal = last.type === "ReturnStatement" ? last.argument : last;
  if (literal?.type !== "ObjectExpression")
    throw new TypeError("a scope function must be of the form () => ({ name, ... })");
  return literal.properties.flatMap((property): [string, string][] => {
    if (property.type !== "Property" || property.computed || property.value.type !== "Identifier") return [];
    const { key, value } = property;
    return [[key.type === "Identifier" ? key.name : String(key.type === "Literal" && key.value), value.name]];
  });
}

export function scopeReader(scope: KernelScope = {}): () => object {
  if (typeof scope !== "function") return () => scope;
  const read = scope as () => Record<string, unknown>;
  const names = renamings(read);
  return () => {
    const values = read();
    return Object.fromEntries(names.map(([key, name]) => [name, values[key]]));
  };
}
