/**
 * Where an iteration works on small arrays of its own in short loops, as on the corners of a finite element, those
 * loops are unrolled completely. The arrays then become values, and the loop around them is one long statement.
 */
import { DominatorTree, type Loop, LoopInfo, ScalarEvolution, underlyingObject } from "../../analysis/index.ts";
import { type IRFunction, isOpcode, type Value } from "../../ir/index.ts";
import { callsOnlyArithmetic } from "../canonical/summaries.ts";
import { isCheapToCopy } from "../edit/clone.ts";
import type { Unrolling } from "./unroll.ts";

/** Of the header: eight corners, and the test that ends the loop. */
const MAX_TRIPS = 9n;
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

export function loopsOverLocalArrays(fn: IRFunction): Unrolling[] {
  if (!fn.entry.instructions.some((slot) => slot.opcode === "alloca" && slot.allocatedType.kind === "array")) return [];
  const loops = new LoopInfo(new DominatorTree(fn));
  const evolution = new ScalarEvolution(loops);
  const tripsOf = (loop: Loop): number => {
    const trips = evolution.constantTripCount(loop);
    return trips !== null && trips <= MAX_TRIPS ? Number(trips) : Number.POSITIVE_INFINITY;
  };
  const sizeOf = (loop: Loop): number => {
    const own = loop.blocks.filter((block) => loops.loopOf(block) === loop).flatMap((block) => block.instructions);
    return loop.children.reduce((size, inner) => size + tripsOf(inner) * sizeOf(inner), own.length);
  };
  const bodies = new Set(
    homesOf(loops).flatMap((home) => {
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
