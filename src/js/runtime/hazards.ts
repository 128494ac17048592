/** What would make compiled code differ from the function, though each input by itself is as it assumes. */
import type { Contract } from "./contract.ts";
import { ELEMENTS, type TypedArray } from "./elements.ts";
import type { Input } from "./inputs.ts";
import { Accessor, nativeName, propertyOf } from "./properties.ts";
import { innermostRows, rowsOf } from "./shapes.ts";

interface Span {
  readonly start: number;
  readonly end: number;
  readonly input: Input;
}

/** Whether a typed array that is written shares bytes with another, unless the code was made for that. */
function hasOverlap(inputs: readonly Input[], values: readonly unknown[]): boolean {
  const byBuffer = new Map<ArrayBufferLike, Span[]>();
  for (const [at, input] of inputs.entries()) {
    const { shape, access } = input;
    if (shape.kind !== "array" || !access || (shape.flavour !== "typed" && shape.flavour !== "subclass")) continue;
    for (const { buffer, byteOffset, byteLength } of innermostRows<TypedArray>(values[at], shape)) {
      const span = { start: byteOffset, end: byteOffset + byteLength, input };
      if (byteLength > 0 && byBuffer.get(buffer)?.push(span) === undefined) byBuffer.set(buffer, [span]);
    }
  }
  for (const spans of byBuffer.values()) {
    let open: Span[] = [];
    for (const span of spans.some(({ input }) => input.access === "written")
      ? spans.sort((a, b) => a.start - b.start)
      : []) {
      // One span of each input is enough: the one that reaches furthest.
      open = open.filter(({ end }) => end > span.start);
      const clashes = ({ input }: Span): boolean =>
        (input.access === "written" || span.input.access === "written") &&
        !(input.isOverlapping && span.input.isOverlapping);
      if (open.some(clashes)) return true;
      open = open.filter(({ input, end }) => input !== span.input || end > span.end);
      if (!open.some(({ input }) => input === span.input)) open.push(span);
    }
  }
  return false;
}

const ELEMENTS_KEY = Symbol("elements");

/** Some objects, the property of theirs that an input stands for, and whether it is written. */
type Claim = readonly [holders: readonly unknown[], key: PropertyKey, isWritten: boolean];

function claimsOf(input: Input, value: unknown, inputs: readonly Input[], values: readonly unknown[]): Claim[] {
  const { shape, access, via, parent, isColumn } = input;
  const claims: Claim[] = shape.kind === "list" ? [[[value], ELEMENTS_KEY, false]] : [];
  const depth = shape.kind === "array" ? shape.sizes.length : 0;
  const key = via === "private" ? inputs[input.key as number].key : input.key;
  if (via === "property" || via === "private")
    claims.push(
      isColumn
        ? [values[parent] as unknown[], key, depth === 1 && access === "written"]
        : [[values[parent]], key, Boolean(input.aliases ?? input.isAdded)],
    );
  if (shape.kind !== "array") return claims;
  // Objects are compared by their places, so none may have two.
  if (shape.flavour === "objects" && access) claims.push([value as unknown[], Symbol(), true]);
  const plainLevels = shape.flavour === "numbers" || shape.flavour === "booleans" ? depth : depth - 1;
  for (let level = isColumn ? 1 : 0; level < plainLevels; level++)
    claims.push([rowsOf(value, level), ELEMENTS_KEY, access === "written"]);
  return claims;
}

/** Whether a plain array or a field that is written is reached in two ways, each of which has a copy of its own. */
function hasSharing(inputs: readonly Input[], values: readonly unknown[]): boolean {
  const isCopied = ({ shape, access, isColumn }: Input): boolean =>
    isColumn ||
    (shape.kind === "array" && access !== undefined && (shape.flavour !== "typed" || shape.sizes.length > 1));
  if (!inputs.some(isCopied)) return false;
  const claims = inputs.flatMap((input, at) => claimsOf(input, values[at], inputs, values));
  return claims.some((claim) => {
    const [holders, key, isWritten] = claim;
    if (!isWritten) return false;
    const written = new Set(holders);
    return (
      written.size < holders.length ||
      claims.some((other) => other !== claim && other[1] === key && other[0].some((holder) => written.has(holder)))
    );
  });
}

function replacedMethod(
  { methods }: Contract,
  inputs: readonly Input[],
  values: readonly unknown[],
): string | undefined {
  return methods.find(([className, name, isAbsent]) => {
    const key = name === "values" ? Symbol.iterator : name === "[Symbol.toStringTag]" ? Symbol.toStringTag : name;
    const isBuiltIn = (holder: object): boolean => {
      const found = propertyOf(holder, key);
      const native = nativeName(found instanceof Accessor ? found.get : found);
      if (found === undefined || isAbsent) return found === undefined && (isAbsent || key === Symbol.toStringTag);
      return native === (name === "constructor" ? className : name);
    };
    const Class = ELEMENTS.get(className)?.Class ?? (className === "String" ? String : Array);
    if (className !== "" && !isBuiltIn(Class.prototype)) return true;
    return inputs.some(({ shape }, at) => {
      const depth = shape.kind === "array" ? shape.sizes.length : shape.kind === "list" ? 1 : 0;
      const isReplaced = (row: object): boolean =>
        className === "" ? ArrayBuffer.isView(row) && !isBuiltIn(row) : Object.hasOwn(row, key);
      for (let level = 0; level < depth; level++) if (rowsOf<object>(values[at], level).some(isReplaced)) return true;
      return false;
    });
  })?.[1];
}

/** Why the code must not run on these values, if it must not. */
export function hazardOf(contract: Contract, inputs: readonly Input[], values: readonly unknown[]): string | undefined {
  const method = replacedMethod(contract, inputs, values);
  if (method !== undefined) return `an array's \`${method}\` is not the built-in one`;
  return hasOverlap(inputs, values) || hasSharing(inputs, values)
    ? "an array or an object that is written overlaps another"
    : undefined;
}
