/**
 * V8 orders code from its end backwards. If what a loop has summed is used straight after it, all the arithmetic is placed
 * before the first load can be, so the loads come together at the top and push the sums out of the registers. That does
 * not happen to values that leave through a phi. So such a loop gets a way round it, which is never taken. The same
 * would befall all but the last copy of an unrolled loop, so it is also kept from unrolling.
 */
import { Block, type Body, constant, Graph, type Node, variable } from "./graph.ts";
import { SUM_SLOTS } from "./memory.ts";

/** With fewer vectors than V8 has registers on x86-64, their order does no harm. */
const CROWDED = 15;
/** More than this would not stay in registers in any order. */
const MOST_SUMS = 14;

/** The sums are placed in the order of their uses, which is made that of their loads by passing them through memory. */
function inOrder(join: Block): Node[] {
  const [g, origin] = [new Graph(join), constant("i32", 0)];
  const offsets = join.params.map((_, at) => SUM_SLOTS + 16 * at);
  for (const [at, sum] of join.params.entries()) g.effect("v128.store", [origin, sum]).offset = offsets[at];
  return offsets.map((offset) => g.load("v128.load", origin, offset));
}

/** `before` jumps to `loop`, which is one block. Gives the block after it, and what stands for each of its sums there. */
function bypass(before: Block, loop: Block): { join: Block; results: Map<Node, Node> } | undefined {
  const [again, out] = [true, false].map((stays) => loop.exit.edges.find(({ target }) => (target === loop) === stays));
  if (!again || !out || loop.exit.kind !== "branch" || before.exit.kind !== "jump") return undefined;
  const sums = loop.nodes.filter((node) => node.type === "v128" && again.values.includes(node));
  const loads = loop.nodes.filter(({ type, name }) => type === "v128" && name.includes("load"));
  const inputs = new Set(
    loop.nodes
      .flatMap(({ args }) => args)
      .filter((arg) => arg.type === "v128" && arg.home !== loop && !loop.params.includes(arg)),
  );
  if (sums.length + loads.length + inputs.size < CROWDED || sums.length > MOST_SUMS) return undefined;
  // Each sum is then finished before the next is begun, which is no good where it has many terms.
  if (loads.length > 2 * (sums.length + 1) || sums.length < 2) return undefined;
  loop.staysRolled = true;
  const join = new Block();
  join.params = sums.map(({ type }) => variable(type));
  // A loop that counts to a constant is mostly too short to pay for more.
  const isShort = loop.exit.operands[0].args.some(({ isConstant }) => isConstant);
  const ordered = isShort ? join.params : inOrder(join);
  const results = new Map(sums.map((sum, at) => [sum, ordered[at]]));
  join.exit = { kind: "jump", operands: [], edges: [out] };
  loop.exit = {
    ...loop.exit,
    edges: loop.exit.edges.map((edge) => (edge === out ? { target: join, values: sums } : edge)),
  };
  const [g, zero] = [new Graph(before), constant("i32", 0)];
  g.effect("i32.store", [zero, zero]).offset = SUM_SLOTS;
  const never = g.load("i32.load", zero, SUM_SLOTS);
  const round = { target: join, values: sums.map(({ type }) => constant(type, 0)) };
  before.exit = { kind: "branch", operands: [never], edges: [round, ...before.exit.edges] };
  return { join, results };
}

export function leaveThroughPhis(body: Body): Body {
  const blocks: Block[] = [];
  const results = new Map<Node, Node>();
  const replaced = (nodes: readonly Node[]): Node[] => nodes.map((node) => results.get(node) ?? node);
  const redirect = (block: Block): void => {
    blocks.push(block);
    if (results.size === 0) return;
    for (const node of block.nodes) node.args = replaced(node.args);
    const { exit } = block;
    block.exit = {
      ...exit,
      operands: replaced(exit.operands),
      edges: exit.edges.map((edge) => ({ ...edge, values: replaced(edge.values) })),
    };
  };
  for (const [at, block] of body.blocks.entries()) {
    redirect(block);
    const before = body.blocks[at - 1];
    const made = before?.exit.edges[0]?.target === block ? bypass(before, block) : undefined;
    for (const [sum, result] of made?.results ?? []) results.set(sum, result);
    if (made) redirect(made.join);
  }
  return { ...body, blocks };
}
