/**
 * Simplifies induction variables with scalar evolution: computes the values that a loop leaves behind directly, decides
 * comparisons that its bounds settle, and gives counters that are extended in every iteration a wide twin.
 */
import {
  dominatorsAnalysis,
  isInvariantIn,
  isRecurrenceOf,
  type Loop,
  loopsAnalysis,
  loopUnit,
  type ScalarEvolution,
  scalarEvolutionAnalysis,
} from "../analysis/index.ts";
import { constBool, type Instruction, inverseIntPredicate, isOpcode, type Value } from "../ir/index.ts";
import type { Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { eraseIfDead } from "./edit/erase.ts";
import { Expander } from "./edit/expand.ts";
import { closeValues } from "./lcssa.ts";
import { simplifyLoop } from "./loop-simplify.ts";

/** The largest expression, in nodes, that is worth computing instead of keeping a value of the loop. */
const MAX_EXPRESSION = 24;

/** Returns how many changes were made. Loops and dominators are kept up to date, and `evolution` forgets what it knew. */
function simplifyInductionVariables(loop: Loop, evolution: ScalarEvolution): number {
  const { loops } = evolution;
  let count = Number(simplifyLoop(loop, loops));
  if (!loop.isSimplified()) return count;
  const own = loop.blocks.filter((block) => loops.loopOf(block) === loop).flatMap((block) => block.instructions);
  count += closeValues(own, loops);
  if (count > 0) evolution.forget();

  // All is decided before anything is replaced, so that no expression speaks of an erased instruction.
  const replacements = new Map<Instruction, Value>();
  const wide = new Expander(evolution, loop.header.firstInsertionPoint ?? loop.header.terminator);
  for (const instruction of own) {
    const value = decided(instruction, evolution) ?? widened(instruction, loop, evolution, wide);
    if (value !== null) replacements.set(instruction, value);
  }
  findExitValues(loop, evolution, replacements);
  for (const [instruction, value] of replacements) instruction.replaceAllUsesWith(value);
  for (const instruction of replacements.keys()) eraseIfDead(instruction);
  if (replacements.size > 0) evolution.forget();
  return count + replacements.size;
}

function decided(compare: Instruction, evolution: ScalarEvolution): Value | null {
  if (compare.opcode !== "icmp" || compare.lhs.type.kind !== "int") return null;
  const [left, right] = [evolution.get(compare.lhs), evolution.get(compare.rhs)];
  if (left.kind !== "addrec" && right.kind !== "addrec") return null;
  if (evolution.isKnownPredicate(compare.predicate, left, right, compare.block)) return constBool(true);
  return evolution.isKnownPredicate(inverseIntPredicate(compare.predicate), left, right, compare.block)
    ? constBool(false)
    : null;
}

function widened(cast: Instruction, loop: Loop, evolution: ScalarEvolution, expander: Expander): Value | null {
  if ((cast.opcode !== "sext" && cast.opcode !== "zext") || cast.type.kind !== "int" || cast.type.bits > 64)
    return null;
  if (!isOpcode(cast.value, "phi") || cast.value.parent !== loop.header) return null;
  const expression = evolution.get(cast);
  const isCheap = isRecurrenceOf(expression, loop) && expression.size <= MAX_EXPRESSION;
  return isCheap && expander.canExpand(expression) ? expander.expand(expression) : null;
}

function findExitValues(loop: Loop, evolution: ScalarEvolution, replacements: Map<Instruction, Value>): void {
  for (const exit of loop.exitBlocks()) {
    if (exit.singlePredecessor?.terminator.opcode !== "br") continue;
    const expander = new Expander(evolution, exit.firstInsertionPoint ?? exit.terminator);
    for (const phi of exit.phis) {
      const value = phi.operand(0);
      if (loop.isInvariant(value) || !evolution.isAnalysable(phi.type)) continue;
      const last = evolution.atScope(evolution.get(value), loop.parent);
      if (last.size > MAX_EXPRESSION || !isInvariantIn(last, loop) || !expander.canExpand(last)) continue;
      replacements.set(phi, expander.expand(last));
    }
  }
}

export const indVarsPass: Pass<Loop> = {
  name: "indvars",
  description: "Simplify induction variables",
  unit: loopUnit,
  isLocal: true,
  requires: [scalarEvolutionAnalysis],
  preserves: [dominatorsAnalysis, loopsAnalysis],
  run: (loop, context) =>
    counted(context, "changes", simplifyInductionVariables(loop, context.get(scalarEvolutionAnalysis))),
};
