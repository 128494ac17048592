/** Dominators, post-dominators and frontiers of a function's blocks. */
import type { BasicBlock, Instruction, IRFunction, Value } from "../ir/index.ts";
import { Dominance } from "../support/graph/dominance.ts";
import { dominanceFrontiers } from "../support/graph/frontiers.ts";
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
    super(sinks(fn.blocks, successorsOf, predecessorsOf), predecessorsOf);
    this.fn = fn;
  }
}

const noBlocks: ReadonlySet<BasicBlock> = new Set();

/** The frontiers of a dominator tree. With a post-dominator tree, they are the control dependences. */
export class DominanceFrontier {
  private readonly frontiers: Map<BasicBlock, Set<BasicBlock>>;

  constructor(tree: Dominance<BasicBlock>, edges = tree instanceof PostDominatorTree ? predecessorsOf : successorsOf) {
    this.frontiers = dominanceFrontiers(tree, edges);
  }

  of(block: BasicBlock): ReadonlySet<BasicBlock> {
    return this.frontiers.get(block) ?? noBlocks;
  }

  equals(other: DominanceFrontier): boolean {
    const isSame = ([block, own]: [BasicBlock, Set<BasicBlock>]): boolean =>
      own.size === other.of(block).size && [...own].every((target) => other.of(block).has(target));
    return this.frontiers.size === other.frontiers.size && [...this.frontiers].every(isSame);
  }
}
