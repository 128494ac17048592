/** From a plan to the loops that carry it out: storage, panels, the AST, and last the register tiles. */

import type { Settings } from "../plan/options.ts";
import type { Piece } from "../plan/piece.ts";
import { depthOf, type LoopPlan, type Plan } from "../plan/plan.ts";
import { panelBytes } from "../plan/strategies/register-tiles.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { generateAst } from "../schedule/ast/generate.ts";
import type { AstExpr, AstNode, CallNode, ForNode } from "../schedule/ast/nodes.ts";
import type { ScheduleTree } from "../schedule/tree/nodes.ts";
import type { Access, Scop, ScopArray } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { bindInstance, bindNest, exprOf, plus, roundDown, rowExpr, times } from "./expressions.ts";
import {
  blockOf,
  LANE_IN_TILE,
  type Loop,
  type Nest,
  type Panels,
  type Place,
  type Program,
  ROW_IN_TILE,
  type StraightLine,
} from "./nest.ts";
import { addPanels, type Packing } from "./panels.ts";
import { type Placement, placePrivateArray } from "./private-arrays.ts";
import { withReductionTiles } from "./reduction-tiles.ts";
import { withRowPanels } from "./row-panels.ts";
import { scheduleTreeOf } from "./schedule-tree.ts";
import { loopName, PANEL_WIDTH, variablesOf } from "./spans.ts";
import { spellOutTiles } from "./tiles.ts";

class AstReader {
  /** The counters of the loops of lanes around the node at hand, by the plan's names for them. */
  private readonly lanes = new Map<string, AstExpr>();

  constructor(
    private readonly scop: Scop,
    private readonly pieces: ReadonlyMap<string, Piece>,
    private readonly placements: ReadonlyMap<ScopArray, Placement>,
    private readonly packing: Packing,
  ) {}

  read(node: AstNode): Nest {
    switch (node.kind) {
      case "block":
        return blockOf(node.children.map((child) => this.read(child)));
      case "mark":
        return this.read(node.body);
      case "if":
        return {
          kind: "if",
          condition: node.condition,
          body: this.read(node.body),
          otherwise: node.otherwise && this.read(node.otherwise),
        };
      case "for":
        return this.loop(node);
      case "call":
        return this.call(node);
    }
  }

  private loop(node: ForNode): Nest {
    const { iterator, lower, upper } = node;
    if (upper === undefined) throw new Error("a loop of the plan has no end");
    const plan = node.tag as LoopPlan;
    const name = loopName(depthOf(plan));
    if (plan.role.kind === "lanes") this.lanes.set(name, nameExpr(iterator));
    const body = this.read(node.body);
    this.lanes.delete(name);
    const loop: Loop = {
      kind: "loop",
      iterator,
      lower,
      upper,
      step: exprOf(Number(node.step)),
      body,
      plan,
      part: "whole",
    };
    const panels = this.packing.panels.get(plan);
    if (plan.role.kind !== "panel" || panels === undefined) return loop;
    // The AST slides the panel tile one step at a time. Keep the positions that tile the range, from a strip's edge on.
    const width = times(plan.role.strip, nameExpr(panels.strips));
    const first = roundDown(plus(lower, nameExpr(PANEL_WIDTH), -1), plan.role.strip);
    return bindNest({ ...loop, lower: first, step: width }, new Map([[PANEL_WIDTH, width]]));
  }

  private call({ statement, counters: values }: CallNode): StraightLine {
    const piece = this.pieces.get(statement);
    if (piece === undefined) throw new Error(`the AST calls ${statement}, which is not in the plan`);
    // The AST may give a constant for the counter of a statement that only one lane runs. A panel is still read by lanes.
    const packed = { piece, counters: [], places: this.packing.places.get(piece) ?? new Map() };
    const places = new Map<Access, Place>(bindInstance(packed, this.lanes).places);
    for (const { access } of piece.statement.operations.filter(accessesMemory)) {
      const placement = this.placements.get(access.array);
      if (placement !== undefined) places.set(access, placement.placeOf(piece, access));
    }
    const counters = piece.counters.map((row) => rowExpr(row, variablesOf(this.scop, piece.steps.length)));
    const loops = new Map(values.map((value, depth) => [loopName(depth), value]));
    return { kind: "straight", instances: [bindInstance({ piece, counters, places }, loops)] };
  }
}

export interface Lowered {
  readonly tree: ScheduleTree;
  /** The loops and their panels before reduction tiles and register tiles are spelt out: the form for people to read. */
  readonly outline: Nest;
  readonly panels: readonly Panels[];
  readonly program: Program;
}

/** Passed in, so that a bundle for WebAssembly alone holds no code for threads. */
export interface Threading {
  /** Chooses the loops that threads share. */
  readonly withThreads?: ((nest: Nest) => Nest) | undefined;
}

export function lowerPlan(scop: Scop, plan: Plan, settings: Settings & Threading): Lowered {
  const placements = new Map<ScopArray, Placement>();
  for (const array of scop.arrays) {
    const placement = array.kind === "private" && placePrivateArray(scop, array, plan);
    if (placement) placements.set(array, placement);
  }
  const packing = addPanels(scop, plan, panelBytes(settings));
  const { tree, pieces } = scheduleTreeOf(scop, packing.plan, placements, settings.parallel);
  const read = new AstReader(scop, pieces, placements, packing).read(generateAst(tree));
  // A loop that runs only once is not in the AST, and its statements are alone in their tile.
  const origin = new Map([ROW_IN_TILE, LANE_IN_TILE].map((name) => [name, exprOf(0)]));
  const outline = settings.withThreads?.(read) ?? read;
  const { nest, panels } = withReductionTiles(outline, packing.panels);
  const program = { nest: bindNest(spellOutTiles(withRowPanels(nest), settings.machine), origin), panels };
  return { tree, outline, panels: [...packing.panels.values()], program };
}
