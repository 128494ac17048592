/** Simplifies control flow: folds branches, merges and removes blocks, makes selects and threads jumps. */
import type { BasicBlock, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { removeForwardingBlock } from "./cfg/forwarding.ts";
import { convertToSelects, joinConditions, type SpeculationLimits } from "./cfg/selects.ts";
import { cutAfterNoReturn, simplifyTerminator } from "./cfg/terminators.ts";
import { threadJumps } from "./cfg/threading.ts";
import { counted } from "./counted.ts";
import { absorbSuccessor, explore, removeBlocksOutside } from "./edit/cfg.ts";
import { eraseIfDead } from "./edit/erase.ts";
import { simplifiedValue } from "./simplify/instruction.ts";

export interface SimplifyCFGOptions extends SpeculationLimits {
  /** How many instructions may be copied to thread a jump. */
  readonly duplication: number;
}

const DEFAULTS: SimplifyCFGOptions = { speculation: 2, duplication: 2 };
/** Real functions settle in a handful of rounds. */
const MAX_ROUNDS = 32;

/** Returns how many changes were made. */
export function simplifyCFG(fn: IRFunction, options = DEFAULTS): number {
  let count = 0;
  for (let block = fn.firstBlock; block !== null; block = block.next) if (cutAfterNoReturn(block)) count++;
  for (let round = 0, before = -1; count > before; round++) {
    const { headers, postorder } = explore(fn);
    if (removeBlocksOutside(fn, postorder)) count++;
    if (round === MAX_ROUNDS) break;
    before = count;
    count += mergeChains(postorder) + simplifyBlocks(postorder, headers, options);
    // Threading comes last: it spoils diamonds that could have become selects.
    if (count === before) count += threadAll(postorder, headers, options.duplication);
  }
  return count;
}

function threadAll(blocks: readonly BasicBlock[], headers: ReadonlySet<BasicBlock>, budget: number): number {
  let count = 0;
  for (let index = 0; index < blocks.length; index++)
    if (blocks[index].first?.opcode === "phi" && threadJumps(blocks[index], headers, budget)) count++;
  return count;
}

/** From their heads, so that no instruction moves twice. */
function mergeChains(postorder: readonly BasicBlock[]): number {
  let count = 0;
  for (let index = postorder.length - 1; index >= 0; index--)
    while (postorder[index].parent !== null && absorbSuccessor(postorder[index])) count++;
  return count;
}

/** From the end backwards, so that inner diamonds are flattened before those around them. */
function simplifyBlocks(
  postorder: readonly BasicBlock[],
  headers: ReadonlySet<BasicBlock>,
  limits: SpeculationLimits,
): number {
  let count = 0;
  for (let index = 0; index < postorder.length; index++) {
    const block = postorder[index];
    if (block.parent === null || (block.firstUse === null && block.previous !== null)) continue;
    if (block.first?.opcode === "phi") count += simplifyPhis(block);
    while (simplifyEnd(block, limits)) count++;
    if (removeForwardingBlock(block, headers)) count++;
  }
  return count;
}

function simplifyEnd(block: BasicBlock, limits: SpeculationLimits): boolean {
  const { opcode, operandUses } = block.terminator;
  if (opcode === "br" && operandUses.length === 1) return absorbSuccessor(block);
  return (
    simplifyTerminator(block) ||
    (limits.speculation > 0 && (convertToSelects(block, limits) || joinConditions(block, limits)))
  );
}

function simplifyPhis(block: BasicBlock): number {
  let count = 0;
  const { phis } = block;
  for (let index = 0; index < phis.length; index++) {
    const phi = phis[index];
    const value = phi.erased ? null : simplifiedValue(phi);
    if (value !== null) phi.replaceAndErase(value);
    if (value !== null || eraseIfDead(phi)) count++;
  }
  return count;
}

export const simplifyCFGPass: Pass = {
  name: "simplifycfg",
  description: "Fold branches, merge blocks and make selects",
  unit: functionUnit,
  isLocal: true,
  run: (fn, context) => counted(context, "simplifications", simplifyCFG(fn)),
};

export const unspeculatingSimplifyCFGPass: Pass = {
  ...simplifyCFGPass,
  name: "simplifycfg<no-speculate-blocks>",
  run: (fn, context) => counted(context, "simplifications", simplifyCFG(fn, { ...DEFAULTS, speculation: 0 })),
};
