/** Any candidate plan may win on some kernel or machine, so each has to be right, not just today's cheapest. */
import { CostModel } from "../../src/cost/cost-model.ts";
import type { Plan } from "../../src/plan/plan.ts";
import { Random } from "./random.ts";

const LARGEST_FACTOR = 30;

/** Runs `action` while each estimate of cost is off by a seeded factor. With no seed, they are as they were. */
export function withNoisyCosts(seed: number | undefined, action: () => void) {
  const { cycles } = CostModel.prototype;
  const random = new Random(seed ?? 0);
  const factors = new WeakMap<Plan, number>();
  if (seed !== undefined)
    CostModel.prototype.cycles = function (plan) {
      if (!factors.has(plan)) factors.set(plan, LARGEST_FACTOR ** random.fraction());
      return cycles.call(this, plan) * (plan.kind === "loop" ? factors.get(plan) : 1);
    };
  try {
    action();
  } finally {
    CostModel.prototype.cycles = cycles;
  }
}
