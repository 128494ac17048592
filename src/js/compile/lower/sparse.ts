/**
 * Arrays that start empty and are not filled in order, as rows are that were all made first:
 *
 *     const c = Array.from({ length: n }, () => []);
 *     for (...) c[j][i] = ...;
 *
 * Each is made as `new Array(room)` would be, with room for the greatest index that its loops seem to reach. That is
 * its length too, once its last element is there.
 */
import { constInt, i32 } from "../../../ir/index.ts";
import { LENGTHS } from "../../runtime/ranges.ts";
import { literal, type Num, resized } from "../numbers/number.ts";
import { compare } from "../numbers/operators.ts";
import { loadAt } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { Restart } from "./knowledge.ts";
import { fork, join } from "./merge.ts";
import { newSize, type Size } from "./sizes.ts";
import type { ArrayValue, Origin } from "./values.ts";

/** Whether its arrays were given at most a first item when they were made, as in `table[i] = [i]`, and the key may lie past that. */
export function isOnlySeeded(e: KernelEmitter, origin: Origin, key: Num): boolean {
  const additions = origin.grows ? e.growing.get(origin)?.additions : undefined;
  const seeds = additions?.every((loops) => loops.length === 0) ? additions.length : origin.literalLength;
  return seeds !== undefined && seeds <= 1 && key.high >= seeds;
}

/** Starts again with such arrays, unless that has been tried. */
export function trySparse(origins: readonly Origin[]): void {
  if (origins.length === 0 || origins.some(({ isSparse }) => isSparse !== undefined)) return;
  for (const origin of origins) origin.isSparse = true;
  throw new Restart();
}

export function ruleOutSparse(origin: Origin): never {
  origin.isSparse = false;
  throw new Restart();
}

/** `width` is that of the array whose row it is, if it is made in its place. */
export function roomFor(e: KernelEmitter, origin: Origin, width: Size | undefined): Size {
  const size = width ?? newSize(e, LENGTHS.high, { doWithout: () => ruleOutSparse(origin), widen: () => {} });
  size.sparse ??= { origins: new Set(), stores: [] };
  size.sparse.origins.add(origin);
  return size;
}

export function noteSparseStore(e: KernelEmitter, { origins, length }: ArrayValue, key: Num): void {
  if (!origins.some(({ isSparse }) => isSparse)) return;
  for (const { sparse } of e.sizes)
    if (origins.some((origin) => sparse?.origins.has(origin))) sparse?.stores.push({ key, loops: [...e.loops] });
  e.guard(compare(e, "<", key, length), "guess", "adds more to an array than there is room for");
}

/** For where the program asks for the length. */
export function requireLast(e: KernelEmitter, array: ArrayValue): void {
  if (array.widths.length > 0 || !array.storages.some(({ isSparse }) => isSparse)) return;
  const { yes, no } = fork(e, compare(e, ">", array.length, literal(0)));
  join(e, yes);
  if (e.isLive) {
    const last = loadAt(e, array, e.b.sub(resized(e.b, array.length, i32), constInt(i32, 1)));
    e.guard(compare(e, "===", last, last), "guess", "is not as long as it seemed to be");
  }
  join(e, [...e.leave(), ...no]);
}
