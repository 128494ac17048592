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
  let count = fn.blocks.filter(cutAfterNoReturn).length;
  for (let round = 0, before = -1; count > before; round++) {
    const { headers, postorder } = explore(fn);
    if (removeBlocksOutside(fn, postorder)) count++;
    if (round === MAX_ROUNDS) break;
    before = count;
    count += mergeChains(postorder) + simplifyBlocks(postorder, headers, options);
    // Threading comes last: it spoils diamonds that could have become selects.
    if (count === before) count += postorder.filter((block) => threadJumps(block, headers, options.duplication)).length;
  }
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
  for (const block of postorder) {
    if (block.parent === null || (!block.hasUses && block.previous !== null)) continue;
    if (block.first?.opcode === "phi") count += simplifyPhis(block);
    while (
      simplifyTerminator(block) ||
      absorbSuccessor(block) ||
      (limits.speculation > 0 && (convertToSelects(block, limits) || joinConditions(block, limits)))
    )
      count++;
    if (removeForwardingBlock(block, headers)) count++;
  }
  return count;
}

function simplifyPhis(block: BasicBlock): number {
  let count = 0;
  for (const phi of block.phis) {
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
