/**
 * Blocks and instructions have a `mark`, for the few walks in which a `Set` or a `Map` of them took most of the time.
 * A walk takes fresh numbers here, so it has nothing to clear. Its marks hold only until another walk marks the same
 * kind of thing, so it must not call one meanwhile.
 */
let next = 1;

/** @internal The first of `count` numbers that are greater than all marks so far. */
export function newMarks(count: number): number {
  next += count;
  return next - count;
}
