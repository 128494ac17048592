/** Dominators, post-dominators and frontiers of a function's blocks. */

import { BlockTable } from "../ir/block-table.ts";
import type { BasicBlock, Instruction, IRFunction, Value } from "../ir/index.ts";
import { Dominance } from "../support/graph/dominance.ts";
import { addFrontiers } from "../support/graph/frontiers.ts";
import { sinks } from "../support/graph/sinks.ts";
import { predecessorsOf, successorsOf } from "./cfg.ts";

/** Null for a value that exists before the function starts. */
export function definingBlock(value: Value): BasicBlock | null {
  return value.kind === "instruction" ? value.parent : null;
}

export class DominatorTree extends Dominance<BasicBlock> {
  readonly fn: IRFunction;

  constructor(fn: IRFunction) {
    super([fn.entry], successorsOf);
    this.fn = fn;
  }

  /** @internal */
  protected override newTable(): BlockTable<number> {
    return new BlockTable();
  }

  recompute(): void {
    this.rebuild([this.fn.entry], successorsOf);
  }

  /** Whether every path to `block` takes the one edge between `from` and `to`. */
  edgeDominates(from: BasicBlock, to: BasicBlock, block: BasicBlock): boolean {
    if (!this.dominates(to, block)) return false;
    const entering = predecessorsOf(to).filter((source) => source === from || !this.dominates(to, source));
    return entering.length === 1 && entering[0] === from;
  }

  /** Whether `value` has been computed whenever `point` is reached. */
  isAvailableAt(value: Value, point: Instruction): boolean {
    const block = point.parent;
    if (value.kind !== "instruction" || block === null || !this.isReachable(block)) return true;
    if (value.parent === null) return false;
    if (value.opcode === "invoke") return this.edgeDominates(value.parent, value.normalTarget, block);
    return value.parent === block ? value.comesBefore(point) : this.dominates(value.parent, block);
  }
}

/** `dominates(a, b)` says that every path from b to the function's end passes a. Each end is a root of its own. */
export class PostDominatorTree extends Dominance<BasicBlock> {
  readonly fn: IRFunction;

  constructor(fn: IRFunction) {
    const { blocks } = fn;
    super(
      blocks.filter((block) => successorsOf(block).length === 0),
      predecessorsOf,
    );
    // Endless loops are rare, and looking for them costs another walk.
    if (this.size < blocks.length) this.rebuild(sinks(blocks, successorsOf, predecessorsOf), predecessorsOf);
    this.fn = fn;
  }

  /** @internal */
  protected override newTable(): BlockTable<number> {
    return new BlockTable();
  }
}

const noBlocks: readonly BasicBlock[] = [];

/** The frontiers of a dominator tree. With a post-dominator tree, they are the control dependences. */
export class DominanceFrontier {
  private readonly frontiers = new BlockTable<BasicBlock[]>();

  constructor(
    tree: Dominance<BasicBlock>,
    edgesInto = tree instanceof PostDominatorTree ? successorsOf : predecessorsOf,
  ) {
    addFrontiers(tree, edgesInto, this.frontiers);
  }

  of(block: BasicBlock): readonly BasicBlock[] {
    return this.frontiers.get(block) ?? noBlocks;
  }

  equals(other: DominanceFrontier): boolean {
    return this.frontiers.equals(
      other.frontiers,
      (own, others) => own.length === others.length && new Set([...own, ...others]).size === own.length,
    );
  }
}
