/**
 * Short loops that are details of one iteration of a long one: over the corners of a finite element, or the speeds of a
 * cell. They are unrolled completely, so that local arrays become values, and the loop around is one long statement.
 */
import { DominatorTree, type Loop, LoopInfo, ScalarEvolution, underlyingObject } from "../../analysis/index.ts";
import { type Instruction, type IRFunction, isOpcode, type Value } from "../../ir/index.ts";
import { callsOnlyArithmetic } from "../canonical/summaries.ts";
import { arithmeticIn } from "../canonical/vectoriser-obstacles.ts";
import { isCheapToCopy } from "../edit/clone.ts";
import type { Unrolling } from "./unroll.ts";

/** Of the header, which runs once more than the body: a cell and its neighbours in a plane, and in space. */
const [MAX_TRIPS, MAX_LONE_TRIPS] = [10, 28];
/** The floating-point operations that make a body more than the frame of its short loops. */
const LEAST_OWN_ARITHMETIC = 12;
/** Beside a loop with so many, no search for a plan is made, and short loops would only load the same values again. */
const LONG_ARITHMETIC = 300;
/** In instructions, before the copies of addresses and tests fold away. */
const MAX_SIZE = 5000;

/** For each array on the stack that is indexed by a variable, the innermost loop around all its accesses. */
function homesOf(loops: LoopInfo): Loop[] {
  const homes = new Map<Value, Loop | null>();
  const indexed = new Set<Value>();
  for (const access of loops.fn.instructions) {
    if (access.opcode !== "load" && access.opcode !== "store") continue;
    const array = underlyingObject(access.pointer);
    if (!isOpcode(array, "alloca")) continue;
    let home = homes.has(array) ? (homes.get(array) ?? null) : loops.loopOf(access.block);
    while (home !== null && !home.contains(access)) home = home.parent;
    homes.set(array, home);
    if (loops.loopOf(access.block)?.isInvariant(access.pointer) === false) indexed.add(array);
  }
  return [...indexed].flatMap((array) => homes.get(array) ?? []);
}

export function detailLoops(fn: IRFunction): Unrolling[] {
  const loops = new LoopInfo(new DominatorTree(fn));
  const evolution = new ScalarEvolution(loops);
  const countOf = (loop: Loop): number => Number(evolution.constantTripCount(loop) ?? Number.POSITIVE_INFINITY);
  const tripsOf = (loop: Loop): number => {
    const trips = countOf(loop);
    // Sixteen iterations fill vectors by themselves.
    const isLone = loop.isInnermost && trips !== 17 && loop.parent !== null && countOf(loop.parent) > MAX_LONE_TRIPS;
    return trips <= (isLone ? MAX_LONE_TRIPS : MAX_TRIPS) ? trips : Number.POSITIVE_INFINITY;
  };
  const ownOf = (loop: Loop): Instruction[] =>
    loop.blocks.filter((block) => loops.loopOf(block) === loop).flatMap((block) => block.instructions);
  const sizeOf = (loop: Loop): number =>
    loop.children.reduce((size, inner) => size + tripsOf(inner) * sizeOf(inner), ownOf(loop).length);
  const long = new Set(
    loops
      .preorder()
      .filter((loop) => arithmeticIn(ownOf(loop)) >= LONG_ARITHMETIC)
      .map(({ parent }) => parent),
  );
  const isFormula = (loop: Loop): boolean =>
    !loop.isInnermost &&
    ((loop.parent !== null && long.has(loop.parent)) ||
      (loop.children.every(({ isInnermost }) => isInnermost) && arithmeticIn(ownOf(loop)) >= LEAST_OWN_ARITHMETIC));
  const bodies = new Set(
    [...homesOf(loops), ...loops.preorder().filter(isFormula)].flatMap((home) => {
      let long: Loop | null = home;
      while (long !== null && Number.isFinite(tripsOf(long))) long = long.parent;
      return long ?? [];
    }),
  );
  return [...bodies]
    .filter((loop) => loop.preorder().length < MAX_SIZE / 10 && sizeOf(loop) <= MAX_SIZE && callsOnlyArithmetic(loop))
    .flatMap((loop) => loop.preorder().slice(1))
    .filter((inner) => inner.blocks.every((block) => isCheapToCopy(block, MAX_SIZE)))
    .map((inner) => ({ loop: inner, factor: tripsOf(inner), isComplete: true }));
}
