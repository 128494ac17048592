import type { Plan } from "./plan.ts";

/** What the planner asks of the cost model, at the sizes that it plans for. */
export interface Costs {
  cycles(plan: Plan): number;
  /** Of plans for the same pieces, the simplest of those that are about the fastest. */
  cheapest(plans: readonly Plan[], by?: "cycles" | "computing"): Plan;
  /** The cycles with every access a hit. */
  computing(plan: Plan): number;
  waitsForMemory(plan: Plan): boolean;
  /** Whether the values that pass out of the plan's loops take more scratch than a call should have. */
  overflowsScratch(plan: Plan): boolean;
}
