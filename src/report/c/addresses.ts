/** From a pointer and an offset in bytes to what the source would write: `a[i][k]`, `m->cols`, `bodies[j].mass`. */

import { content, degree, divide, floorDivide } from "../../scop/algebra/terms.ts";
import {
  add,
  asConstant,
  constant,
  constantTerm,
  type Polynomial,
  scale,
  subtract,
  ZERO,
} from "../../scop/polynomial.ts";
import {
  bytesOf,
  extentsOf,
  isRecord,
  isReserved,
  MAX_TYPE_DEPTH,
  memberAt,
  type SourceType,
  tagOf,
  typeOf,
} from "./debug-types.ts";
import { libraryField } from "./library-types.ts";
import type { Terms } from "./terms.ts";

/** An expression that needs no brackets, and its type in the source if that is known. */
export interface Typed {
  readonly text: string;
  readonly type: SourceType;
  /** The IR's value is the address of the object that `text` names, as for a global or a local array. */
  readonly isObject?: boolean;
  /** It points at the elements of a container of the standard library, and `text` names the container. */
  readonly isContainer?: boolean;
  /** For a variable-length array, the bytes in its rows and planes, which are not in its type. Smallest first. */
  readonly rowLengths?: readonly Polynomial[];
}

/** With a constant divisor, the constant is shared out too, so that the rest of it lies in `[least, least + divisor)`. */
export function divideTerms(
  dividend: Polynomial,
  divisor: Polynomial,
  least = 0n,
): [quotient: Polynomial, rest: Polynomial] {
  const { quotient, remainder } = divide(dividend, divisor);
  const size = asConstant(divisor);
  const carry = size === undefined ? 0n : floorDivide(constantTerm(remainder) - least, size);
  return [add(quotient, constant(carry)), subtract(remainder, scale(divisor, carry))];
}

/** `extents` are those of all dimensions but the first. The index and the row lengths count elements. */
function subscripts(
  terms: Terms,
  { text: array, rowLengths = [] }: Typed,
  index: Polynomial,
  extents: readonly (number | undefined)[],
): string {
  let rest = index;
  let text = array;
  for (const at of extents.keys()) {
    const inner = extents.slice(at);
    const unknown = inner.filter((extent) => extent === undefined).length;
    const fixed = constant(inner.reduce<number>((product, extent) => product * (extent ?? 1), 1));
    const fits = (length: Polynomial): boolean =>
      degree(length) === unknown && content(length) % constantTerm(fixed) === 0n;
    const length = unknown === 0 ? fixed : rowLengths.find(fits);
    // In a[i][j - 1] the column's constant is below zero.
    const least = unknown === 0 && divide(rest, fixed).remainder.length > 1 ? -constantTerm(fixed) / 4n : 0n;
    const [quotient, left] = length ? divideTerms(rest, length, least) : [ZERO, rest];
    text += `[${terms.print(quotient)}]`;
    rest = left;
  }
  return `${text}[${terms.print(rest)}]`;
}

/** The element of an array that holds a byte, and the byte's offset in it. */
function element(
  terms: Terms,
  array: Typed,
  itemType: SourceType,
  outer: readonly (number | undefined)[],
  offset: Polynomial,
  size: number,
): [Typed, Polynomial] {
  const extents = [...outer];
  let type = itemType;
  for (; tagOf(type) === "array_type" && extents.length < MAX_TYPE_DEPTH; type = typeOf(type))
    extents.push(...extentsOf(type));
  const bytes = constant(Math.ceil(isRecord(type) ? bytesOf(type) : 0) || size);
  const [quotient, rest] = divideTerms(offset, bytes);
  const rowLengths = array.rowLengths
    ?.map((length) => divide(length, bytes).quotient)
    .filter((length) => length.length > 0);
  return [{ text: subscripts(terms, { ...array, rowLengths }, quotient, extents), type }, rest];
}

/** What stands before a field of an object, and before one that is reached through a pointer. */
const SELECTORS = { C: [".", "->"], Fortran: ["%", "%"], other: [".", "."] } as const;

/** The `size` bytes at `offset` from a pointer. */
export function dereference(
  terms: Terms,
  pointer: Typed,
  offset: Polynomial,
  size: number,
  language: keyof typeof SELECTORS,
): Typed {
  const tag = tagOf(pointer.type);
  const [direct, indirect] = SELECTORS[language];
  const target = pointer.isObject ? pointer.type : tag === "" && !pointer.isContainer ? null : typeOf(pointer.type);
  const isInside =
    !pointer.isContainer && isRecord(target) && offset.every(({ coefficient }) => coefficient < bytesOf(target));
  const isRustArray = tagOf(target) === "array_type" && pointer.type?.stringField("name")?.startsWith("&");
  const isItself = (pointer.isObject && target !== null) || tag.endsWith("reference_type") || isRustArray;
  let [{ text, type }, rest] =
    isItself || isInside ? [{ ...pointer, type: target }, offset] : element(terms, pointer, target, [], offset, size);
  let dot: string = isInside && !isItself ? indirect : direct;
  /** Where we are in an object of the standard library, whose fields are not worth showing. */
  let hiddenOffset = 0;
  let isContainer = false;
  for (let depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
    const field = libraryField({ text, type }, Number(constantTerm(rest)), size);
    if (field !== undefined) return field;
    const member = isRecord(type) ? memberAt(type, Number(constantTerm(rest))) : undefined;
    if (member !== undefined) {
      const name = member.stringField("name") ?? "";
      isContainer = isReserved(name);
      if (isContainer) hiddenOffset += bytesOf(member, "offset");
      else if (name !== "") [text, dot] = [text === "this" ? name : text + dot + name, direct];
      [type, rest] = [typeOf(member), subtract(rest, constant(Math.floor(bytesOf(member, "offset"))))];
    } else if (tagOf(type) === "array_type")
      [{ text, type }, rest] = element(terms, { ...pointer, text }, typeOf(type), extentsOf(type).slice(1), rest, size);
    else break;
  }
  if (rest.length > 0) return { text: `at_byte(${pointer.text}, ${terms.print(offset)})`, type: null };
  if (hiddenOffset > 0) return { text: `${text}${dot}${tagOf(type) === "pointer_type" ? "end" : "size"}()`, type };
  return { text: dot === "->" ? `(*${text})` : text, type, isContainer };
}
