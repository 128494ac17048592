/** The clean-up before lowering. The engine shares and hoists arithmetic by itself, but leaves memory as it finds it. */
import { DominatorTree } from "../analysis/index.ts";
import type { IRFunction } from "../ir/index.ts";
import { removeDeadValues } from "../transforms/adce.ts";
import { eliminateCommonSubexpressions } from "../transforms/early-cse.ts";
import { removeUnreachableBlocks } from "../transforms/edit/cfg.ts";
import { replaceAggregates } from "../transforms/sroa.ts";

export function prepare(fn: IRFunction): void {
  removeUnreachableBlocks(fn);
  const dominators = new DominatorTree(fn);
  replaceAggregates(fn, dominators);
  eliminateCommonSubexpressions(fn, dominators);
  removeDeadValues(fn);
}
