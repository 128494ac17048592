import type { IRFunction, Module } from "../ir/index.ts";
import type { Remark } from "../support/remark.ts";
import type { Batch, PassStep } from "./plan.ts";
import type { AnyAnalysis } from "./requirements.ts";

/** Where a pass or an analysis runs. */
export interface Site {
  readonly module: Module;
  /** The function that is, or holds, the subject. */
  readonly fn: IRFunction | undefined;
  /** As in `loop 'for.cond' of function 'main'`. */
  describe(): string;
  /** The names of the cached results, here and around, that differ from freshly computed ones. */
  staleResults(): string[];
}

/** Watches a pass manager at work. Timing, tracing, verification and bisecting are all made of these hooks. */
export interface Instrumentation {
  /** The plan is about to run. */
  start?(plan: Batch): void;
  /** Asked before each planned pass that is not mandatory. */
  shouldRun?(step: PassStep, site: Site): boolean;
  beforePass?(step: PassStep, site: Site): void;
  /** Must call `run`, which runs the pass, and return what it returns. */
  aroundPass?(step: PassStep, site: Site, run: () => boolean): boolean;
  /** The results that the pass did not preserve are gone by now. */
  afterPass?(step: PassStep, site: Site, changed: boolean): void;
  beforeAnalysis?(analysis: AnyAnalysis, site: Site): void;
  afterAnalysis?(analysis: AnyAnalysis, site: Site): void;
  /** A result is gone: `invalidated` by a change, or `freed` after its last user. */
  dropped?(analysis: AnyAnalysis, site: Site, why: "invalidated" | "freed"): void;
  count?(owner: string, what: string, amount: number): void;
  remark?(remark: Remark): void;
  /** The kinds that `remark` cares for, if not all. It may still be handed others. */
  readonly remarkKinds?: readonly Remark["kind"][];
  /** A pass has written a report. */
  write?(text: string): void;
  finish?(): void;
}
