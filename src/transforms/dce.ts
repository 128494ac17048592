/** Erases instructions whose results nothing uses. */
import type { IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { eraseIfDead } from "./edit/erase.ts";

/** Returns how many unused expressions were erased. */
export function removeDeadCode(fn: IRFunction): number {
  return fn.instructions.reverse().filter(eraseIfDead).length;
}

export const dcePass: Pass = {
  name: "dce",
  description: "Erase unused instructions",
  unit: functionUnit,
  preserves: "cfg",
  run: (fn, context) => counted(context, "unused expressions erased", removeDeadCode(fn)),
};
