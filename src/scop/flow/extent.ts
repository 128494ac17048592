/**
 * The single-entry single-exit region around some neighbouring loops, once error exits are left out. (With them it
 * would be no region at all, which is why the function's region tree does not serve.)
 *
 * The body of each loop, and the extent itself, is an acyclic graph of nodes: blocks, and inner loops, each of
 * which is known by its header.
 */
import type { Loop, LoopInfo } from "../../analysis/index.ts";
import type { BasicBlock, Instruction, Value } from "../../ir/index.ts";
import { Dominance } from "../../support/graph/dominance.ts";
import { postorder } from "../../support/graph/traversal.ts";
import { Rejection } from "../reasons.ts";
import type { Exits } from "./exits.ts";

export interface FlowEdge {
  readonly from: BasicBlock;
  readonly to: BasicBlock;
}

/** Limits that keep the work on one SCoP, and the depth of all recursion over it, bounded. */
export const MAX_INSTRUCTIONS = 2500;
export const MAX_DEPTH = 10;
/** Long formulas, as in a solver for blocks that is written out in full, may be this long, at so many to a block. */
export const LONG_FORMULAS = { instructions: 12_000, perBlock: 100 };

export class Extent {
  /** The extent starts at this block's terminator. */
  readonly entry: BasicBlock;
  /** The first block after it. */
  readonly exit: BasicBlock;
  /** From `entry` on, in an order in which they can run, with the blocks of each loop together. */
  readonly blocks: BasicBlock[] = [];
  /** In the same order. */
  readonly instructions: Instruction[] = [];
  /** Edges that are assumed not to be taken. */
  readonly errorEdges: FlowEdge[] = [];
  /** Beyond the usual limit, it has to have so many instructions. */
  private readonly leastIfLong: number;
  private readonly parent: Loop | null;
  private readonly info: LoopInfo;
  private readonly positions = new Map<Instruction | BasicBlock, number>();
  private readonly incoming = new Map<BasicBlock, FlowEdge[]>();
  private readonly anchors = new Map<BasicBlock, BasicBlock>();
  private readonly joins = new Map<BasicBlock, BasicBlock>();
  private readonly nests = new Map<Loop | null, readonly Loop[]>();

  /** `loops` are siblings, in the order in which they run. */
  constructor(
    readonly loops: readonly Loop[],
    readonly exits: Exits,
  ) {
    this.info = exits.loops;
    this.parent = loops[0].parent;
    this.nests.set(this.parent, []);
    const { dominators } = this.info;
    const preheaders = loops.map((loop) => loop.preheader() ?? this.tangled(loop.header));
    this.entry = preheaders.reduce((a, b) => dominators.nearestCommonDominator(a, b) ?? a);
    const { nodes, exit } = this.outermostNodes();
    this.exit = exit;
    const blocks = loops.reduce((sum, loop) => sum + loop.blocks.length, 0);
    this.leastIfLong = blocks * LONG_FORMULAS.perBlock;
    this.addLevel([...nodes, exit], this.parent);
    if (this.instructions.length > MAX_INSTRUCTIONS && this.instructions.length < this.leastIfLong)
      throw new Rejection("too-large", loops[0].header.terminator);
    this.positions.set(exit, this.instructions.length);
  }

  contains(value: Value): value is Instruction {
    return value.kind === "instruction" && this.positions.has(value);
  }

  /** Whether the block's terminator is part of the extent. */
  hasBlock(block: BasicBlock): boolean {
    return block !== this.exit && this.positions.has(block);
  }

  /** An index into `instructions`; for a block, that of its first. */
  position(item: Instruction | BasicBlock): number {
    return this.positions.get(item) ?? this.instructions.length;
  }

  /** The loops of the extent around a block, outermost first. */
  loopsAround(block: BasicBlock): readonly Loop[] {
    return this.nests.get(this.info.loopOf(block)) ?? [];
  }

  loopHeadedBy(block: BasicBlock): Loop | undefined {
    const loop = this.loopsAround(block).at(-1);
    return loop?.header === block ? loop : undefined;
  }

  /** The edges into a block or the exit, without back edges. */
  edgesInto(block: BasicBlock): readonly FlowEdge[] {
    return this.incoming.get(block) ?? [];
  }

  /** The node that an edge comes from: the header of the loop that it leaves, or else its own source. */
  sourceNode({ from, to }: FlowEdge): BasicBlock {
    const loop = this.loopsAround(from).at(-1);
    return loop !== undefined && !loop.contains(to) ? loop.header : from;
  }

  /** An earlier node that is reached exactly when this one is, unless their loop ends between them. */
  anchor(node: BasicBlock): BasicBlock | undefined {
    return this.anchors.get(node);
  }

  /** Where the paths from a branch meet again. */
  join(block: BasicBlock): BasicBlock {
    return this.joins.get(block) ?? this.exit;
  }

  /** The successors of a block within one iteration of its loop. */
  onward(block: BasicBlock): BasicBlock[] {
    const loop = this.loopsAround(block).at(-1);
    return this.exits.successors(block).filter((to) => loop === undefined || (to !== loop.header && loop.contains(to)));
  }

  /** The blocks that test whether a loop goes on, in order. */
  tests(loop: Loop): BasicBlock[] {
    return this.blocks.filter(
      (block) => loop.contains(block) && this.exits.successors(block).some((to) => !loop.contains(to)),
    );
  }

  dominates(a: BasicBlock, b: BasicBlock): boolean {
    return this.info.dominators.dominates(a, b);
  }

  immediateDominator(block: BasicBlock): BasicBlock {
    const sources = this.edgesInto(block).map(({ from }) => from);
    return sources.reduce((a, b) => this.info.dominators.nearestCommonDominator(a, b) ?? a, sources[0] ?? block);
  }

  private tangled(block: BasicBlock): never {
    throw new Rejection("tangled-flow", block.terminator);
  }

  /** The loop of which `node` is the header, if that lies directly within `level`. */
  private innerLoop(node: BasicBlock, level: Loop | null): Loop | undefined {
    const loop = this.info.loopOf(node);
    return loop === null || loop === level ? undefined : loop;
  }

  private nodesAfter(node: BasicBlock, level: Loop | null): BasicBlock[] {
    const inner = this.innerLoop(node, level);
    if (inner === undefined)
      return this.exits.successors(node).filter((to) => to !== level?.header && (level?.contains(to) ?? true));
    const end = this.exits.endOf(inner);
    if (end === undefined) throw new Rejection("no-bound", node.terminator);
    if (this.info.loopOf(end) !== level || end === level?.header) throw new Rejection("early-exit", node.terminator);
    return [end];
  }

  /** Takes nodes whose predecessors have all been taken, until all the loops are in and one way leads on. */
  private outermostNodes(): { nodes: BasicBlock[]; exit: BasicBlock } {
    const { parent, info } = this;
    if (info.loopOf(this.entry) !== parent) this.tangled(this.entry);
    const nodes: BasicBlock[] = [];
    const taken = new Set<BasicBlock>();
    const open = new Set([this.entry]);
    const isReady = (node: BasicBlock): boolean =>
      node === this.entry ||
      node.predecessors.every((from) => taken.has(from) || this.innerLoop(node, parent)?.contains(from));
    while (open.size > 1 || this.loops.some((loop) => !taken.has(loop.header))) {
      const node = [...open].find(isReady) ?? this.tangled(this.entry);
      const inner = this.innerLoop(node, parent);
      const after = this.nodesAfter(node, parent);
      const leaves = inner === undefined && (after.length === 0 || after.length < this.exits.successors(node).length);
      if (leaves || (inner !== undefined && !this.loops.includes(inner))) this.tangled(node);
      if (nodes.push(node) > MAX_INSTRUCTIONS) throw new Rejection("too-large", node.terminator);
      for (const block of inner?.blocks ?? [node]) taken.add(block);
      open.delete(node);
      for (const next of after) open.add(next);
    }
    return { nodes, exit: [...open][0] };
  }

  /** `nodes` are in topological order, from the one source to the one sink. */
  private addLevel(nodes: readonly BasicBlock[], level: Loop | null): void {
    const sink = nodes[nodes.length - 1];
    const after = new Map(nodes.map((node) => [node, node === sink ? [] : this.nodesAfter(node, level)]));
    const before = new Map(nodes.map((node): [BasicBlock, BasicBlock[]] => [node, []]));
    for (const [node, targets] of after) for (const to of targets) before.get(to)?.push(node);
    const dominators = new Dominance([nodes[0]], (node) => after.get(node) ?? []);
    const postDominators = new Dominance([sink], (node) => before.get(node) ?? []);
    const seen = new Set<BasicBlock>();
    for (const node of nodes) {
      if (!postDominators.isReachable(node) || before.get(node)?.some((from) => !seen.has(from))) this.tangled(node);
      seen.add(node);
      const above = dominators.immediateDominator(node);
      if (above !== null && postDominators.dominates(node, above)) this.anchors.set(node, above);
      if (node === this.exit) continue;
      const inner = this.innerLoop(node, level);
      if (inner !== undefined) this.addLoop(inner);
      else {
        this.joins.set(node, postDominators.immediateDominator(node) ?? node);
        this.addBlock(node);
      }
    }
  }

  private addLoop(loop: Loop): void {
    const around = [...(this.nests.get(loop.parent) ?? []), loop];
    if (around.length > MAX_DEPTH) throw new Rejection("too-large", loop.header.terminator);
    this.nests.set(loop, around);
    const latch = loop.latch() ?? this.tangled(loop.header);
    const nodes = postorder([loop.header], (node) => this.nodesAfter(node, loop).reverse()).reverse();
    if (loop.preheader() === null || nodes.at(-1) !== latch || this.info.loopOf(latch) !== loop)
      this.tangled(loop.header);
    this.addLevel(nodes, loop);
    for (const test of this.tests(loop))
      if (!this.dominates(test, latch)) throw new Rejection("early-exit", test.terminator);
  }

  private addBlock(block: BasicBlock): void {
    const { instructions } = this;
    this.blocks.push(block);
    this.positions.set(block, instructions.length);
    for (const instruction of block === this.entry ? [block.terminator] : block.instructions)
      this.positions.set(instruction, instructions.push(instruction) - 1);
    const most = this.leastIfLong < LONG_FORMULAS.instructions ? LONG_FORMULAS.instructions : MAX_INSTRUCTIONS;
    if (instructions.length > most) throw new Rejection("too-large", block.terminator);
    const expected = this.exits.successors(block);
    for (const to of new Set(block.successors)) {
      if (!expected.includes(to)) this.errorEdges.push({ from: block, to });
      else if (to !== this.info.loopOf(block)?.header)
        this.incoming.set(to, [...this.edgesInto(to), { from: block, to }]);
    }
  }
}
