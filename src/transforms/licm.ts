/** Loop-invariant code motion: hoists what does not change, and keeps updated locations in registers. */
import {
  type AliasAnalysis,
  aliasAnalysis,
  dominatorsAnalysis,
  type Loop,
  type LoopInfo,
  loopsAnalysis,
  loopUnit,
  ModRef,
  mayWrite,
  memoryEffect,
} from "../analysis/index.ts";
import type { Instruction } from "../ir/index.ts";
import type { Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { isDebugIntrinsic } from "./edit/debug.ts";
import { forgetPath, isAlwaysLoadable, isComputation, isSpeculatable } from "./edit/speculate.ts";
import { LoopMemory } from "./licm/loop-memory.ts";
import { promoteLocations } from "./licm/promote.ts";
import { simplifyLoop } from "./loop-simplify.ts";

/** Returns how many changes were made. `loops` and its dominators are kept up to date. */
function hoistInvariants(loop: Loop, loops: LoopInfo, aliases: AliasAnalysis, speculates: boolean): number {
  let count = Number(simplifyLoop(loop, loops));
  const preheader = loop.preheader();
  if (preheader === null) return count;
  const memory = new LoopMemory(loop, aliases, speculates);
  for (const block of loop.blocks)
    for (const instruction of block.instructions) {
      if (!memory.speculates && !memory.certain.has(instruction)) continue;
      if (!instruction.operandUses.every(({ value }) => loop.isInvariant(value)) || !canHoist(instruction, memory))
        continue;
      if (!memory.certain.has(instruction)) forgetPath(instruction);
      instruction.setMetadata("llvm.access.group", null);
      // Stepping would jump into the loop and back. A call keeps its location, which inlining needs.
      if (instruction.opcode !== "call") instruction.debugLoc = null;
      instruction.insertBefore(preheader.terminator);
      count++;
    }
  return count + promoteLocations(loop, preheader, memory, loops.dominators);
}

function canHoist(instruction: Instruction, memory: LoopMemory): boolean {
  const isCertain = memory.certain.has(instruction);
  if (instruction.opcode === "load") {
    if (!instruction.isSimple || !(isCertain || isAlwaysLoadable(instruction.pointer, instruction))) return false;
    return memory.touching(instruction, ModRef.write)?.length === 0;
  }
  // A coroutine may be resumed on another thread, where even a call without effects gives another answer.
  if (instruction.opcode === "call" && instruction.fn.attributes.has("presplitcoroutine")) return false;
  if (isSpeculatable(instruction)) return true;
  if (instruction.opcode !== "call") return isCertain && isComputation(instruction);
  if (
    !isCertain ||
    isDebugIntrinsic(instruction) ||
    instruction.hasAttribute("convergent") ||
    instruction.type.kind === "token"
  )
    return false;

  return memoryEffect(instruction) === ModRef.none || !memory.accesses.some(mayWrite);
}

function licm(name: string, speculates: boolean): Pass<Loop> {
  return {
    name,
    description: "Move invariant code out of loops",
    unit: loopUnit,
    isLocal: true,
    requires: [loopsAnalysis, aliasAnalysis],
    preserves: [dominatorsAnalysis, loopsAnalysis],
    run(loop, context): boolean {
      const moved = hoistInvariants(loop, context.get(loopsAnalysis), context.get(aliasAnalysis), speculates);
      return counted(context, "instructions moved", moved);
    },
  };
}

export const licmPass: Pass<Loop> = /* @__PURE__ */ licm("licm", true);
export const unspeculatingLICMPass: Pass<Loop> = /* @__PURE__ */ licm("licm<no-allowspeculation>", false);
