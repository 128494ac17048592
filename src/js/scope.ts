/** The free names of a function that is given to `kernel()`: those of its `scope`, and the globals that it surely means. */
import type { AnyNode } from "acorn";
import { Source } from "./compile/source.ts";
import { closureOf, textOf, valueOfName } from "./runtime/closures.ts";
import { Refusal } from "./runtime/refusal.ts";

/** A function must be of the form `() => ({ size, helper })`. It is read at each call, and survives minifiers. */
export type KernelScope = object | (() => object);

type Getters = Map<string, () => unknown>;

/** Built-ins that compile, or that a kernel may throw, but whose names a module may well use for something else. */
const GLOBALS = /\b(?:isNaN|isFinite|NaN|Infinity|Array|Number|Boolean|Object|(?:Range|Type)?Error)\b/g;

/** What a function returns last. Coverage tools put their counters before it. */
function resultOf(node: AnyNode | null | undefined): AnyNode | null | undefined {
  if (node?.type === "BlockStatement") return resultOf(node.body.at(-1));
  if (node?.type === "SequenceExpression") return resultOf(node.expressions.at(-1));
  return node?.type === "ReturnStatement" ? resultOf(node.argument) : node;
}

function keyIn(key: AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "Literal") return String(key.value);
  return key.type === "Identifier" && !isComputed ? key.name : undefined;
}

/** Each key of the object literal, with the expression behind it in the running code. */
function entriesOf(read: () => object): [key: string, value: AnyNode][] {
  const literal = resultOf(new Source(textOf(read), "scope").node.body);
  if (literal?.type !== "ObjectExpression" || literal.properties.some(({ type }) => type !== "Property"))
    throw new Refusal("a scope function must be of the form () => ({ name, ... })", {
      function: "scope",
      line: 1,
      column: 1,
    });
  return literal.properties.flatMap((property): [string, AnyNode][] => {
    if (property.type !== "Property") return [];
    const key = keyIn(property.key, property.computed);
    return key === undefined ? [] : [[key, property.value]];
  });
}

/** Whether the text does nothing with `owner` but take these members, so that they can stand for the whole of it. */
function takesOnly(text: string, owner: string, members: ReadonlyMap<string, string>): boolean {
  const uses = text.matchAll(
    /(?<![\p{ID_Continue}$])([\p{ID_Continue}$]+)(?=(?:\.([\p{ID_Continue}$]+)|\["([^"]+)"\])?)/gu,
  );
  return [...uses].every(([, word, dotted, quoted]) => word !== owner || members.has(dotted ?? quoted));
}

function gettersOfFunction(read: () => Record<string, unknown>, text: string): Getters {
  const getters: Getters = new Map();
  // Compilers and bundlers turn an imported `GAIN` into something like `util_1.GAIN`.
  const modules = new Map<string, Map<string, string>>();
  for (const [key, value] of entriesOf(read)) {
    if (value.type === "Identifier") getters.set(value.name, () => read()[key]);
    if (value.type !== "MemberExpression" || value.object.type !== "Identifier") continue;
    const [owner, member] = [value.object.name, keyIn(value.property, value.computed)];
    if (member !== undefined) modules.set(owner, (modules.get(owner) ?? new Map()).set(member, key));
  }
  for (const [owner, members] of modules) {
    if (getters.has(owner) || !takesOnly(text, owner, members)) continue;
    getters.set(owner, () => {
      const values = read();
      const entries = [...members].map(([member, key]) => [member, values[key]]);
      // A method would see the stand-in as its `this`.
      if (
        entries.some(
          ([member, value]) =>
            typeof value === "function" && text.includes(`${owner}.${member}(`) && /\bthis\b/.test(textOf(value)),
        )
      )
        throw new TypeError();
      return Object.freeze(Object.fromEntries(entries));
    });
  }
  return getters;
}

function gettersOfObject(scope: object): Getters {
  const dataAt = (name: string): unknown => {
    const property = Object.getOwnPropertyDescriptor(scope, name);
    if (property === undefined || !("value" in property)) throw new TypeError();
    return property.value;
  };
  return new Map(Object.getOwnPropertyNames(scope).map((name) => [name, () => dataAt(name)]));
}

/** Throws a `Refusal` for a scope function that it cannot read. */
export function namesOf(fn: object, scope: KernelScope = {}): object {
  const text = textOf(fn);
  const getters =
    typeof scope === "function"
      ? gettersOfFunction(scope as () => Record<string, unknown>, text)
      : gettersOfObject(scope);
  for (const [name] of text.matchAll(GLOBALS)) {
    const names = getters.has(name) ? undefined : closureOf(fn)?.names;
    if (names !== undefined && name in names) getters.set(name, () => valueOfName(names, name));
  }
  return Object.create(null, Object.fromEntries([...getters].map(([name, get]) => [name, { get }])));
}
