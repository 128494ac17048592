/** Which recipe an access gets for the shape of its lanes. The cost model and the code generator both ask here. */
import type { Machine } from "../../target/machine.ts";
import { contiguous, shuffled, spread, words } from "./dense.ts";
import { gathered } from "./gathered.ts";
import { permuted } from "./permuted.ts";
import type { DirectRecipe, LaneShape } from "./recipe.ts";

/** The cheapest that fits. */
export function directRecipe(shape: LaneShape, machine: Machine): DirectRecipe {
  return [contiguous, words, shuffled, spread, permuted].find((recipe) => recipe.fits(shape, machine)) ?? gathered;
}

/** Whether a recipe that spans iterations could do better. */
export function isStrided(shape: LaneShape, machine: Machine): boolean {
  return shape.width > 1 && ![contiguous, words].includes(directRecipe(shape, machine));
}

/** Whether it could do better to move with its neighbours, as a field of a record. */
export function mayBeField(shape: LaneShape, machine: Machine): boolean {
  return shape.access.array.kind === "memory" && isStrided(shape, machine) && !permuted.fits(shape, machine);
}
