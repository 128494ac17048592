import type { VersionName } from "../target/extensions.ts";
import type { Machine } from "../target/machine.ts";
import type { StackRestraints } from "../target/stack.ts";
import type { ScheduleExchange } from "./given.ts";

export interface TunedNest {
  /** A nest that was cold, or whose new loops lost, is left alone. */
  readonly verdict: "hot" | "cold" | "lost";
  /** The typical value of each of its model's parameters. */
  readonly sizes?: readonly number[] | undefined;
}

/** How the loop optimiser is to work. Sizes that are left out come from the target. */
export interface LoopOptions {
  /** Turns off every "is it worth it" test, at compile time and at run time. */
  readonly processUnprofitable?: boolean;
  /** Runs the outermost parallel loop on the OpenMP runtime. */
  readonly parallel?: boolean;
  /** What to build each fast version for, in a file for x86-64 without AVX. By default, `avx2` and `avx512`. */
  readonly versions?: readonly VersionName[];
  /** The edge of every cache tile, in iterations. */
  readonly tileSize?: number;
  readonly l1Bytes?: number;
  readonly l2Bytes?: number;
  /** The steps of integer-set work that one nest may take before it is left as written. */
  readonly budget?: number;
  /** If given, the only functions to optimise. */
  readonly only?: readonly string[];
  readonly skip?: readonly string[];
  /** The name of a 64-bit global that counts each run of an optimised nest, to show which path a program takes. */
  readonly countRunsIn?: string;
  /** Takes plans from the user, and hands over the chosen ones. @internal */
  readonly schedules?: ScheduleExchange;
  /** Given by a driver that measures frames. The pass may then run again, and plans what has been restrained since. @internal */
  readonly stack?: StackRestraints | undefined;
  /** Hears of each function that is improved, at once. @internal */
  readonly onChange?: (() => void) | undefined;
  /** Adds the probes that `loopwright tune` reads. */
  readonly profile?: boolean;
  /** What `loopwright tune` has recorded of each nest, by its name there. @internal */
  readonly tuning?: ReadonlyMap<string, TunedNest>;
  /** Called on a fault of our own. Unless it throws, the function stays as written, with a warning. */
  readonly onInternalError?: (error: unknown) => void;
}

/** What planning one SCoP depends on. */
export interface Settings {
  readonly machine: Machine;
  /** What the original loops are compiled for: an older machine, when this is a version for a newer processor. */
  readonly host: Machine;
  readonly tileSize: number | undefined;
  readonly parallel: boolean;
  /** The steps that each stage may take for one nest. No limit, unless it is given. */
  readonly budget?: number;
  /** How many plans a nest may have, for calls of different shapes. One, unless it is given. */
  readonly mostVersions?: number;
  /** The most lanes across an irregular loop, once more have taken too much stack. */
  readonly mostLanes?: number;
  /** The value of each parameter in a typical call, where that is known. */
  readonly typical?: readonly (number | undefined)[] | undefined;
  /** Whether the new code may claim scratch beyond a little stack. */
  readonly mayAllocate: boolean;
}
