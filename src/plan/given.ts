/** How plans from outside, which user-schedules/ reads and writes, reach the loop pass. */
import type { LoopInfo } from "../analysis/index.ts";
import type { IRFunction, Module } from "../ir/index.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Scop } from "../scop/model.ts";
import type { Remark } from "../support/remark.ts";
import type { Settings } from "./options.ts";
import type { Plan } from "./plan.ts";

/** The steps that checking a user's schedule may take, and then lowering it: about a minute each. */
export const GIVEN_BUDGET = 20_000_000;

/** It has been checked. */
export interface GivenPlan {
  /** The SCoP that the plan is for: the nest's own, or one with more counters. */
  readonly scop: Scop;
  readonly plan: Plan;
  readonly dependences: readonly Dependence[];
  /** The file that it came from. */
  readonly origin?: string;
}

export interface FunctionSchedules {
  readonly hasPlans: boolean;
  has(scop: Scop): boolean;
  /** Whether there is none for the SCoP, but one for some of its loops. */
  isGivenInParts(scop: Scop): boolean;
  planFor(scop: Scop, settings: Settings): GivenPlan | undefined;
  /** Hears what was chosen for a SCoP, before its code changes. Nothing, if it stays as written. */
  record(scop: Scop, settings: Settings, chosen: Pick<GivenPlan, "scop" | "plan"> | undefined): void;
  /** Throws if a schedule has found no nest. */
  close(): void;
}

export interface ScheduleExchange {
  hasPlansFor(fn: IRFunction): boolean;
  /** `loops` are those of the function's canonical copy. */
  open(fn: IRFunction, loops: LoopInfo): FunctionSchedules;
  /** Warnings of the schedules for this module that name none of its functions. */
  strays(module: Module): Remark[];
}
