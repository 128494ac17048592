/**
 * Moves loops into functions of their own. V8 starts a function in its baseline compiler, several times slower, and
 * uses the optimised code only from the next call on. So an outlined loop also returns every so many iterations, and is
 * called again with the values it had reached.
 *
 * A value that crosses the border is one node on both sides: a parameter inside, or a result of the call outside.
 */
import { Loop, nest } from "./binary/nesting.ts";
import type { WasmFunction } from "./binary/sections.ts";
import { Block, type Body, constant, type Edge, type Exit, Graph, type Node, variable } from "./graph.ts";
import type { Linker } from "./linker.ts";
import { MOST_PARTS } from "./lower/types.ts";
import { countUses, forgetUses } from "./uses.ts";

/** Iterations for each call, by the depth of the nest: 1, 2, and more. */
const ITERATIONS = [8192, 32, 8];
/** The number of the exit that asks to be called again. */
const RESUME = 0;

/** The function, or a loop that will be one. */
class Unit {
  readonly blocks: Block[] = [];
  readonly inputs = new Set<Node>();
  readonly outputs = new Set<Node>();
  /** Stands for the loop in its parent. */
  readonly call = new Block();
  readonly depth: number;

  constructor(
    readonly parent: Unit | null,
    readonly header: Block,
    readonly iterations: number,
  ) {
    this.depth = parent === null ? 0 : parent.depth + 1;
  }
}

function commonUnit(first: Unit, second: Unit): Unit {
  let [a, b] = [first, second];
  while (a !== b) [a, b] = a.depth > b.depth ? [a.parent ?? b, b] : [a, b.parent ?? a];
  return a;
}

/**
 * Every innermost loop is to end up in an outlined one, as deep as is possible while a call still has much to do. It may
 * not have in an innermost loop, nor in one that accumulates numbers, such as that over the rows of a filter.
 */
function choose(
  loops: readonly Loop[],
  outermost: ReadonlySet<unknown>,
  includesSingleLoops: boolean,
): Map<Loop, number> {
  const chosen = new Map<Loop, number>();
  const heights = new Map<Loop, number>();
  const exposed = new Set<Loop>();
  for (const loop of loops.toReversed()) {
    const children = loop.items.filter((item) => item instanceof Loop);
    const height = children.reduce((most, child) => Math.max(most, heights.get(child) ?? 0), 0) + 1;
    heights.set(loop, height);
    if (height > 1 && !children.some((child) => exposed.has(child))) continue;
    const accumulates = loop.entries[0].params.some(({ type }) => type !== "i32" && type !== "i64");
    const pays = outermost.has(loop) ? height > 1 || includesSingleLoops : height > 1 && !accumulates;
    if (pays && loop.entries.length === 1) chosen.set(loop, ITERATIONS[Math.min(height, ITERATIONS.length) - 1]);
    else exposed.add(loop);
  }
  return chosen;
}

/** The units, parents first, and that of each block. */
function divide(body: Body, includesSingleLoops: boolean): [Unit[], Map<Block, Unit>] {
  const { items, entered } = nest(body.blocks[0]);
  const chosen = choose([...new Set(entered.values())], new Set(items), includesSingleLoops);
  const units = [new Unit(null, body.blocks[0], 0)];
  const owners = new Map<Block, Unit>();
  const pending = [{ items, unit: units[0] }];
  for (const { items, unit } of pending)
    for (const item of items)
      if (item instanceof Loop) {
        const iterations = chosen.get(item);
        const inner = iterations === undefined ? unit : new Unit(unit, item.entries[0], iterations);
        if (inner !== unit) units.push(inner);
        pending.push({ items: item.items, unit: inner });
      } else owners.set(item, unit);
  return [units, owners];
}

const jump = (target: Block, ...values: Node[]): Exit => ({ kind: "jump", operands: [], edges: [{ target, values }] });

class Outliner {
  private readonly root: Unit;

  constructor(
    private readonly units: readonly Unit[],
    private readonly owners: ReadonlyMap<Block, Unit>,
  ) {
    this.root = units[0];
  }

  private unitOf(block: Block | null | undefined): Unit {
    return (block && this.owners.get(block)) ?? this.root;
  }

  findCrossings(body: Body): void {
    const homes = new Map(body.blocks.flatMap((block) => block.params.map((param) => [param, block] as const)));
    for (const unit of this.units.slice(1))
      for (const param of unit.header.params) {
        unit.inputs.add(param);
        unit.outputs.add(param);
      }
    countUses(body, (node, block, edge) => {
      if (node.isConstant || (node.home === block && edge === undefined)) return;
      const user = edge ? commonUnit(this.unitOf(block), this.unitOf(edge.target)) : this.unitOf(block);
      const definer = this.unitOf(node.home ?? homes.get(node));
      const common = commonUnit(user, definer);
      for (let unit = user; unit !== common; unit = unit.parent ?? common) unit.inputs.add(node);
      for (let unit = definer; unit !== common; unit = unit.parent ?? common) unit.outputs.add(node);
    });
    forgetUses(body);
  }

  /** Returns what is left of the body. */
  run(body: Body, define: (body: Body, results: readonly Node[]) => WasmFunction): Body {
    for (const block of body.blocks) {
      const unit = this.unitOf(block);
      unit.blocks.push(block);
      if (block === unit.header) unit.parent?.blocks.push(unit.call);
    }
    for (const unit of this.units.slice(1).reverse()) this.extract(unit, define);
    this.redirect(this.root, (edge) => edge);
    return { params: body.params, blocks: this.root.blocks };
  }

  /** Leads the edges into inner units to their calls, and lets `other` change the rest. */
  private redirect(unit: Unit, other: (edge: Edge) => Edge): void {
    for (const block of unit.blocks) {
      const edges = block.exit.edges.map((edge) => {
        const entered = this.unitOf(edge.target);
        if (entered.parent === unit) return { ...edge, target: entered.call };
        // An inner call's edge to itself has been made for this unit already.
        return edge.target === block && !this.owners.has(block) ? edge : other(edge);
      });
      block.exit = { ...block.exit, edges };
    }
  }

  private extract(unit: Unit, define: (body: Body, results: readonly Node[]) => WasmFunction): void {
    const { header, call } = unit;
    const [entry, latch, leave] = [new Block(), new Block(), new Block()];
    const exits: Edge[] = [{ target: call, values: header.params }];
    const exitBy = (index: number): Edge => ({ target: leave, values: [constant("i32", index)] });
    this.redirect(unit, (edge) => {
      if (edge.target === header) return { ...edge, target: latch };
      return this.unitOf(edge.target) === unit ? edge : exitBy(exits.push(edge) - 1);
    });

    call.params = latch.params = header.params;
    header.params = [variable("i32")];
    entry.exit = jump(header, constant("i32", unit.iterations));
    const remaining = new Graph(latch).plus(header.params[0], -1);
    latch.exit = {
      kind: "branch",
      operands: [remaining],
      edges: [{ target: header, values: [remaining] }, exitBy(RESUME)],
    };
    leave.params = [variable("i32")];
    const results = [...leave.params, ...unit.outputs];
    leave.exit = { kind: "return", operands: results, edges: [] };

    const params = [...unit.inputs];
    const node = new Graph(call).effect("call", params);
    node.target = define({ params, blocks: [entry, ...unit.blocks, latch, leave] }, results);
    node.results = results;
    const cases = exits.map((_, index) => [BigInt(index), index] as const).slice(1);
    call.exit = { kind: "switch", operands: leave.params, edges: exits, cases };
  }
}

/** A single loop is worth a function only in code that may be called just once. */
export function outlineLoops(name: string, body: Body, linker: Linker, includesSingleLoops: boolean): Body {
  const [units, owners] = divide(body, includesSingleLoops);
  if (units.length === 1) return body;
  const outliner = new Outliner(units, owners);
  outliner.findCrossings(body);
  if (units.some(({ inputs, outputs }) => Math.max(inputs.size, outputs.size) >= MOST_PARTS)) return body;
  let count = 0;
  return outliner.run(body, (loop, results) => linker.addFunction(`${name}.loop${++count}`, loop, results));
}
