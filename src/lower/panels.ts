/**
 * Packing. At the top of a panel tile, what a packed load will read is copied into a panel laid out in the order of
 * use: strip by strip, then along the inner loops, then lane by lane. The copy reads exactly the elements that the
 * load would have read, so a load whose range has no exact projection is left as it is.
 */

import {
  countersMovedBy,
  dimensionOf,
  lazy,
  loopColumn,
  type Piece,
  type Role,
  type Step,
  strideAlong,
} from "../plan/piece.ts";
import { depthOf, type LoopPlan, leavesOf, PARALLEL, type Plan, sequenceOf } from "../plan/plan.ts";
import type { OperationProfile } from "../plan/profile.ts";
import { Polyhedron } from "../presburger/polyhedron.ts";
import { remapRow, sequence, variableRow } from "../presburger/row.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Access, Load, Scop, Statement } from "../scop/model.ts";
import { neededBy } from "../scop/operations.ts";
import { ZERO } from "../scop/polynomial.ts";
import { exprOf, floorDiv, minus, plus, roundDown } from "./expressions.ts";
import { type Buffer, LANE_IN_TILE, type Panels, type Place } from "./nest.ts";
import { localSpan, loopName, overallSpan, type Span } from "./spans.ts";

export type PackedPlaces = Map<Piece, Map<Access, Place>>;

interface Panel {
  readonly buffer: Buffer;
  readonly spans: readonly Span[];
  readonly copy: Plan;
}

class Packer {
  readonly panels = new Map<string, Panel>();
  private readonly depth: number;

  constructor(
    private readonly scop: Scop,
    panelTile: LoopPlan,
    private readonly strip: number,
    private readonly strips: string,
    private readonly places: PackedPlaces,
  ) {
    this.depth = depthOf(panelTile);
  }

  /** `lanes` and `inner` are the depths of the loops that the panel is indexed by. */
  private place(
    piece: Piece,
    access: Access,
    panel: Omit<Panel, "copy">,
    lanes: number,
    inner: readonly number[],
  ): void {
    // Counting from the tile's first lane keeps the lane itself out of the division.
    const start = minus(minus(nameExpr(loopName(lanes)), nameExpr(LANE_IN_TILE)), nameExpr(loopName(this.depth)));
    const index: AstExpr[] = [
      floorDiv(start, this.strip),
      ...inner.map((depth, at) => minus(nameExpr(loopName(depth)), panel.spans[at].first)),
      plus(minus(start, roundDown(start, this.strip)), nameExpr(LANE_IN_TILE)),
    ];
    this.places.set(piece, (this.places.get(piece) ?? new Map()).set(access, { buffer: panel.buffer, index }));
  }

  pack(piece: Piece, load: Load, profile: OperationProfile): void {
    const { depth, scop } = this;
    const lanes = piece.steps.findIndex(({ role }) => role.kind === "lanes");
    const below = sequence(depth + 1, piece.steps.length - depth - 1);
    const inner = below.filter(
      (at) => at !== lanes && (countersMovedBy(piece, loopColumn(piece, at)) & profile.counters) !== 0,
    );
    const unused = below.filter((at) => at !== lanes && !inner.includes(at));
    const shadow = piece.domain().eliminate(unused.map((at) => loopColumn(piece, at)));
    if (!shadow.exact) return;
    const isDense =
      strideAlong(piece, profile.address?.strides ?? [], loopColumn(piece, lanes)) === profile.address?.size;
    const order = isDense ? [...inner, lanes] : [lanes, ...inner];
    const first = loopColumn(piece, depth + 1);
    const targets = [
      ...sequence(0, first),
      ...below.map((at) => (order.includes(at) ? first + order.indexOf(at) : -1)),
    ];
    const domain = shadow.polyhedron.remap(first + order.length, targets).removeRedundant();
    const counters = piece.counters.map((row) => remapRow(row, domain.dimension, targets));
    const used = counters.filter((_, c) => profile.counters & (1 << c));
    const key = [profile.identity, used.join(";"), domain.halfSpaces().map(String).sort().join(";")].join("|");
    let panel = this.panels.get(key);
    if (panel === undefined) {
      const spans = inner.map((at) =>
        localSpan(scop, piece.domain(), variableRow(dimensionOf(piece), loopColumn(piece, at)), depth),
      );
      const extents = [nameExpr(this.strips), ...spans.map(({ count }) => count), exprOf(this.strip)];
      const buffer: Buffer = {
        name: `${load.access.array.name}_panel`,
        type: load.type,
        extents,
        scope: depth + 1,
        isTileLocal: false,
      };
      const steps = [...piece.steps.slice(0, depth + 1), ...order.map((at) => copyStep(piece.steps[at], isDense))];
      const { statement, target } = copyStatement(piece.statement, load);
      const copier: Piece = { ...piece, statement, steps, counters, packed: [], domain: lazy(() => domain) };
      const at = (original: number): number => depth + 1 + order.indexOf(original);
      this.place(copier, target, { buffer, spans }, at(lanes), inner.map(at));
      panel = { buffer, spans, copy: loopsAround(copier, depth + 1) };
      this.panels.set(key, panel);
    }
    this.place(piece, load.access, panel, lanes, inner);
  }
}

/** A strided operand is gathered a register at a time, so that few rows are open at once. */
function copyStep(step: Step, isDense: boolean): Step {
  const role: Role =
    step.role.kind !== "lanes" ? PARALLEL : { ...step.role, size: isDense ? step.role.size : step.role.register };
  return { ...step, role };
}

function copyStatement(reader: Statement, load: Load): { statement: Statement; target: Access } {
  const { type } = load;
  const array = { kind: "private", name: "panel", type, depth: 0, extents: [], isResult: false } as const;
  const target: Access = { array, type, alignment: load.access.alignment, subscripts: [], offset: ZERO };
  const operations = [...neededBy(reader.operations, [load]), { kind: "store", access: target, value: load } as const];
  return {
    statement: {
      ...reader,
      name: `pack_${load.access.array.name}`,
      domain: Polyhedron.universe(reader.domain.dimension),
      operations,
    },
    target,
  };
}

function loopsAround(piece: Piece, depth: number): Plan {
  if (depth === piece.steps.length) return { kind: "leaf", piece };
  const [outside, inside] = [depth, depth + 1].map((count) => [{ ...piece, steps: piece.steps.slice(0, count) }]);
  return { kind: "loop", role: piece.steps[depth].role, outside, inside, body: loopsAround(piece, depth + 1) };
}

export interface Packing {
  readonly plan: Plan;
  readonly panels: Map<LoopPlan, Panels>;
  readonly places: PackedPlaces;
}

/** The plan with the copies added. */
export function addPanels(scop: Scop, whole: Plan, bytes: number): Packing {
  const panels = new Map<LoopPlan, Panels>();
  const places: PackedPlaces = new Map();
  const visit = (plan: Plan): Plan => {
    if (plan.kind === "leaf") return plan;
    if (plan.kind === "sequence") return sequenceOf(plan.children.map(visit));
    if (plan.role.kind !== "panel") return { ...plan, body: visit(plan.body) };
    const { strip } = plan.role;
    const strips = `_strips${panels.size}`;
    const packer = new Packer(scop, plan, strip, strips, places);
    const leaves = leavesOf(plan);
    for (const piece of leaves)
      for (const profile of piece.profile.operations)
        if (profile.operation.kind === "load" && piece.packed.includes(profile.operation.access))
          packer.pack(piece, profile.operation, profile);
    const made = [...packer.panels.values()];
    const panelTile = { ...plan, body: sequenceOf([...made.map(({ copy }) => copy), plan.body]) };
    const across = leaves.map((piece) => {
      const lanes = piece.steps.findIndex(({ role }) => role.kind === "lanes");
      return { domain: piece.domain(), row: variableRow(dimensionOf(piece), loopColumn(piece, lanes)) };
    });
    const most = plus(floorDiv(overallSpan(scop, across).count, strip), 2);
    panels.set(panelTile, { strips, most, bytes, buffers: made.map(({ buffer }) => buffer) });
    return panelTile;
  };
  return { plan: visit(whole), panels, places };
}
