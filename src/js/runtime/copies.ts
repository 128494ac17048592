/** Copying the elements of one array, where `set` will not do. */
import type { Backing } from "./backing.ts";
import { TransferFailure } from "./contract.ts";
import type { ArrayClass, TypedArray } from "./elements.ts";
import { elementAt } from "./properties.ts";
import type { ArrayShape, Flavour } from "./shapes.ts";

const { includes } = Array.prototype;

export function copyPlain(
  row: unknown[],
  backing: Backing | undefined,
  numbers: TypedArray,
  start: number,
  { flavour, hasHoles }: ArrayShape,
): void {
  const type = flavour === "numbers" ? "number" : "boolean";
  if (backing === "numbers" && type === "number" && (hasHoles || !includes.call(row, undefined))) {
    numbers.set(row as number[], start);
    return;
  }
  for (let at = 0; at < row.length; at++) {
    const item = backing === "values" ? row[at] : elementAt(row, at);
    if (typeof item !== type && !(hasHoles && !(at in row)))
      throw new TransferFailure(`an array of ${flavour} has a hole, a getter or something else`);
    numbers[start + at] = item as number;
  }
}

/** Throws now if writing back would. */
export function requireWritable(row: unknown[], { hasHoles }: ArrayShape): void {
  try {
    if (hasHoles && !Object.isExtensible(row)) throw row;
    // biome-ignore lint/correctness/noSelfAssign: only its failing counts
    for (let at = 0; at < row.length; at++) if (!hasHoles || at in row) row[at] = row[at];
  } catch {
    throw new TransferFailure("an array that is written is frozen");
  }
}

/** Another thread may own the elements that have not changed. */
export function copyChanges(...arrays: [before: TypedArray, after: TypedArray, target: TypedArray]): void {
  const [before, after, target] = arrays.map(({ buffer, byteOffset, byteLength, BYTES_PER_ELEMENT: bytes }) => {
    const Word: ArrayClass = bytes === 1 ? Uint8Array : bytes === 2 ? Uint16Array : Int32Array;
    return new Word(buffer, byteOffset, byteLength / Word.BYTES_PER_ELEMENT);
  });
  for (let at = 0; at < target.length; at++) if (after[at] !== before[at]) target[at] = after[at];
}

/** Where one store meets unboxed arrays and others, V8 boxes them all for good. So each kind has a loop of its own. */
export function copyOut(
  numbers: TypedArray,
  start: number,
  array: unknown[],
  flavour: Flavour,
  isUnboxed: boolean,
): void {
  const { length } = array;
  if (flavour === "booleans") for (let at = 0; at < length; at++) array[at] = numbers[start + at] !== 0;
  else if (isUnboxed) for (let at = 0; at < length; at++) array[at] = numbers[start + at];
  else for (let at = 0; at < length; at++) array[at] = numbers[start + at];
}
