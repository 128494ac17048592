/**
 * Decides where the values that an innermost loop does not change are to wait. V8 gets two things wrong:
 *
 * - It computes a value where it is used, whatever the code says, and hoists it only from a block that comes before
 *   every exit. So a loop with a bounds check redoes all its invariants in each iteration.
 * - Short of registers, it spills what the loop carries, which lengthens the recurrences, and keeps the invariants.
 *
 * It never moves an access to memory. So such a value is stored before the loop, and loaded either there or at each use.
 */
import { Loop, nest } from "./binary/nesting.ts";
import { Block, type Body, constant, Graph, type Node } from "./graph.ts";
import { INVARIANT_SLOTS, RESERVED_BYTES } from "./memory.ts";
import { countUses, forgetUses } from "./uses.ts";

/** What V8 has for floats and vectors on x86-64, less two for the values that are used once. */
const VECTOR_REGISTERS = 13;
const SLOT_BYTES = 16;

const isInVectorRegister = ({ type }: Node): boolean => type !== "i32" && type !== "i64";
const isLive = ({ uses, role }: Node): boolean => uses > 0 || role === "effect";
const mayTrap = ({ name }: Node): boolean => /^i..\.(div|rem)/.test(name);

/** Whether it takes no more to compute it from what is in registers than to keep it in another. */
function isCheap(node: Node): boolean {
  if (node.isConstant) return node.isZero || !isInVectorRegister(node);
  if (node.role !== "pure") return true;
  return (
    /wrap|extend_i32|^i..\.add/.test(node.name) &&
    node.args.every((arg, at) => (at > 0 ? arg.isConstant : arg.role !== "pure"))
  );
}

class InnermostLoop {
  private readonly inside: Set<Node>;
  private readonly before = new Block();
  private slots = 0;

  /** `blocks` are in the order of the body, so the header is first. */
  constructor(private readonly blocks: readonly Block[]) {
    this.inside = new Set(
      blocks.flatMap(({ params, nodes }) => [...params, ...nodes, ...nodes.flatMap(({ results }) => results)]),
    );
  }

  private hoist(): void {
    const { inside, before } = this;
    for (const block of this.blocks) {
      for (const node of block.nodes)
        if (node.role === "pure" && !mayTrap(node) && !node.args.some((arg) => inside.has(arg))) {
          inside.delete(node);
          node.home = before;
          before.nodes.push(node);
        }
      block.nodes = block.nodes.filter((node) => inside.has(node));
    }
  }

  /** With the number of their uses. Equal constants have one key. */
  private invariants(): Map<unknown, { node: Node; uses: number }> {
    const found = new Map<unknown, { node: Node; uses: number }>();
    for (const { nodes, exit } of this.blocks)
      for (const node of [...nodes.filter(isLive).flatMap(({ args }) => args), ...exit.operands])
        if (!this.inside.has(node) && !(node.isConstant && isCheap(node)))
          found.set(keyOf(node), { node, uses: 1 + (found.get(keyOf(node))?.uses ?? 0) });
    return found;
  }

  /** The vector registers that the loop's own values take: those that it carries, and the most that wait for a further use. */
  private pressure(): number {
    const left = new Map<Node, number>();
    let most = 0;
    for (const node of this.blocks.flatMap(({ nodes }) => nodes).filter(isLive)) {
      for (const arg of node.args) {
        const uses = left.get(arg) ?? 0;
        if (uses > 1) left.set(arg, uses - 1);
        else left.delete(arg);
      }
      if (node.uses > 1 && !node.isPassed && isInVectorRegister(node)) left.set(node, node.uses);
      most = Math.max(most, left.size);
    }
    return most + this.blocks[0].params.filter(isInVectorRegister).length;
  }

  /** Gives what loads it in a block. */
  private stored(node: Node): (block: Block) => Node {
    const offset = INVARIANT_SLOTS + SLOT_BYTES * this.slots++;
    const origin = constant("i32", 0);
    new Graph(this.before).effect(`${node.type}.store`, [origin, node]).offset = offset;
    // Nothing else stores there, so the load need keep no place among the effects.
    return (block) => Object.assign(new Graph(block).op(`${node.type}.load`, origin), { offset });
  }

  /** Returns the block that is to come before the loop. */
  place(): Block {
    const { blocks, before } = this;
    this.hoist();
    const invariants = [...this.invariants()].sort(([, a], [, b]) => b.uses - a.uses);
    const sources = new Map<unknown, (block: Block) => Node>();
    let room = VECTOR_REGISTERS - this.pressure();
    for (const [key, { node }] of invariants.slice(0, (RESERVED_BYTES - INVARIANT_SLOTS) / SLOT_BYTES))
      if (isInVectorRegister(node) && room-- <= 0) sources.set(key, this.stored(node));
      else if (blocks.length > 1 && !isCheap(node)) {
        const loaded = this.stored(node)(before);
        sources.set(key, () => loaded);
      }
    for (const block of sources.size > 0 ? blocks : []) {
      const { nodes, exit } = block;
      const loads = new Map<unknown, Node>();
      const replaced = (node: Node): Node => {
        const key = keyOf(node);
        const load = loads.get(key) ?? sources.get(key)?.(block);
        if (load) loads.set(key, load);
        return load ?? node;
      };
      block.nodes = [];
      for (const node of nodes) {
        if (isLive(node)) node.args = node.args.map(replaced);
        block.nodes.push(node);
      }
      block.exit = { ...exit, operands: exit.operands.map(replaced) };
    }
    return before;
  }
}

const keyOf = (node: Node): unknown => (node.isConstant ? `${node.type} ${node.bits}` : node);

export function placeInvariants(body: Body): Body {
  const loops = [...new Set(nest(body.blocks[0]).entered.values())].filter(
    ({ entries, items }) =>
      entries.length === 1 &&
      items.every((item) => !(item instanceof Loop) && !item.nodes.some(({ name }) => name.startsWith("call"))),
  );
  if (loops.length === 0) return body;
  const sources = new Map<Block, Block[]>(loops.map(({ entries }) => [entries[0], []]));
  for (const block of body.blocks) for (const { target } of block.exit.edges) sources.get(target)?.push(block);
  countUses(body);
  const preheaders = new Map<Block, Block>();
  for (const { entries, items } of loops) {
    const [[header], blocks] = [entries, items as Block[]];
    const [entering, other] = (sources.get(header) ?? []).filter((block) => !blocks.includes(block));
    if (entering === undefined || other !== undefined) continue;
    const before = new InnermostLoop(blocks).place();
    const edges = entering.exit.edges.map((edge) => {
      if (edge.target !== header) return edge;
      before.exit = { kind: "jump", operands: [], edges: [edge] };
      return { target: before, values: [] };
    });
    entering.exit = { ...entering.exit, edges };
    preheaders.set(header, before);
  }
  const placed = { ...body, blocks: body.blocks.flatMap((block) => [preheaders.get(block) ?? [], block].flat()) };
  forgetUses(placed);
  return placed;
}
