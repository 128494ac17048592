/** Erases instructions whose results nothing uses. */
import type { Instruction, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { eraseIfDead, isDead } from "./edit/erase.ts";

/** Returns how many unused expressions were erased. */
export function removeDeadCode(fn: IRFunction): number {
  const unused: Instruction[] = [];
  for (let block = fn.lastBlock; block !== null; block = block.previous)
    for (let at = block.last; at !== null; at = at.previous) if (isDead(at)) unused.push(at);
  return unused.filter(eraseIfDead).length;
}

export const dcePass: Pass = {
  name: "dce",
  description: "Erase unused instructions",
  unit: functionUnit,
  isLocal: true,
  preserves: "cfg",
  run: (fn, context) => counted(context, "unused expressions erased", removeDeadCode(fn)),
};
