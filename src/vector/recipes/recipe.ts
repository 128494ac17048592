/**
 * A recipe is one way to carry out a load or a store on vector lanes. Its file has all there is to it: when the planner
 * may count on it, what it costs, the proof that it is safe where it needs one, its code, and its name in reports.
 */
import type { Value } from "../../ir/index.ts";
import type { Access, Load, Statement, Store } from "../../scop/model.ts";
import type { Machine } from "../../target/machine.ts";
import type { MemoryAccess } from "../memory.ts";

/** How the lanes of an access lie in memory. */
export interface LaneShape {
  readonly access: Access;
  /** The bytes of an element. */
  readonly size: number;
  readonly width: number;
  /** In bytes from lane to lane; NaN unless it is a constant. */
  readonly stride: number;
  readonly isStore: boolean;
  readonly isMasked: boolean;
  /** A store to an array that its statement reads too. */
  readonly isReread?: boolean;
}

/** That of a load with no mask. Bits do not pack into a vector as they do into memory, so they have no stride. */
export function laneShape(access: Access, size: number, width: number, stride: number): LaneShape {
  const known = access.type.text === "i1" ? Number.NaN : stride;
  return { access, size, width, stride: known, isStore: false, isMasked: false };
}

export function rereads({ operations }: Statement, { array }: Access): boolean {
  return operations.some((step) => step.kind === "load" && step.access.array === array);
}

/** The instructions that one execution takes. */
export interface RecipeCost {
  readonly accesses: number;
  readonly shuffles: number;
}

export interface Recipe {
  /** Finishes the sentence "the array is ...". */
  readonly description: string;
  /** Its cost includes that of a mask. */
  readonly takesMasks?: boolean;
  cost(shape: LaneShape, machine: Machine): RecipeCost;
}

/** A recipe that goes to memory on every execution. No lane that is masked off is read or written, and such a lane loads zero. */
export interface DirectRecipe extends Recipe {
  fits(shape: LaneShape, machine: Machine): boolean;
  load(memory: MemoryAccess, mask: Value | undefined): Value;
  store(memory: MemoryAccess, vector: Value, mask: Value | undefined): void;
}

/** An access in an innermost loop as the planner knows it, by nominal addresses in bytes. */
export interface Motion {
  readonly operation: Load | Store;
  readonly isGuarded: boolean;
  readonly shape: LaneShape;
  readonly offset: number;
  /** From lane to lane, and from one iteration to the next. */
  readonly across: number;
  readonly along: number;
}

/** A recipe that spans iterations. `seemsToFit` is a quick guess; the stage that vectorises proves it for the winner. */
export interface LoopRecipe extends Recipe {
  /** `peers` are all the accesses of the loop to the same array, this one among them. */
  seemsToFit(motion: Motion, peers: readonly Motion[]): boolean;
}

/** The registers that the lanes fill. */
export function registersOf({ size, width }: LaneShape, { vectorBits }: Machine): number {
  return Math.ceil((width * size * 8) / (vectorBits || 64));
}
