/**
 * Row panels. In a panel tile, each strip goes through the reduction with the same rows, so what depends on the row and
 * not on the lane, such as `alpha * a[i][k]`, would be worked out again for every strip. It is worked out once before
 * the strips instead, and stored in the order of use. So is an operand that the reduction walks with a long stride.
 */

import { countersMovedBy, loopColumn, type Piece, strideAlong } from "../plan/piece.ts";
import { depthOf } from "../plan/plan.ts";
import type { OperationProfile } from "../plan/profile.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { Access, Load, Operation, ScopArray } from "../scop/model.ts";
import { effectsOf, inputsOf, neededBy, operatorOf } from "../scop/operations.ts";
import { ZERO } from "../scop/polynomial.ts";
import { atMost, exprOf, mentions } from "./expressions.ts";
import {
  type Buffer,
  blockOf,
  type Instance,
  instancesIn,
  type Loop,
  mapChildren,
  type Nest,
  type Place,
  ROW_IN_TILE,
} from "./nest.ts";

const CACHE_LINE = 64;
/** These cost nothing where their result is used. */
const FREE_OPERATORS = ["fneg", "freeze", "bitcast"];

/** A bit for each counter that the piece's loop at `depth` moves. */
function movedAt(piece: Piece, depth: number): number {
  return countersMovedBy(piece, loopColumn(piece, depth));
}

function isWorthKeeping(piece: Piece, { operation, address }: OperationProfile): boolean {
  if (operation.kind === "compute")
    return operation.type.kind === "float" && !FREE_OPERATORS.includes(operatorOf(operation));
  const step = strideAlong(piece, address?.strides ?? [], loopColumn(piece, piece.steps.length - 1));
  return operation.kind === "load" && operation.type.kind !== "ptr" && Math.abs(step) > CACHE_LINE;
}

/** A nest with its row operands taken from panels, and the loops that fill them. */
interface Parted {
  readonly filling: Nest | undefined;
  readonly using: Nest;
}

class RowPacker {
  private readonly written: ReadonlySet<ScopArray>;

  /** `rows` iterations of the loop at depth `jam` run in step around `lanes`, which is at depth `across`. */
  constructor(
    private readonly lanes: Loop,
    private readonly jam: number,
    private readonly across: number,
    private readonly rows: number,
  ) {
    const operations = instancesIn(lanes).flatMap(({ piece }) => piece.statement.operations);
    this.written = new Set(operations.flatMap((step) => (step.kind === "store" ? step.access.array : [])));
  }

  private mayRunEarly(operation: Operation): boolean {
    if (operation.kind === "compute") return operation.speculatable;
    return operation.kind !== "load" || (!operation.guard && !this.written.has(operation.access.array));
  }

  /** The outermost values that a row and a position in the panel of `packed` decide. */
  private operandsOf(piece: Piece, packed: OperationProfile): Operation[] {
    const { statement, profile, steps } = piece;
    const moved = steps.map((_, depth) => movedAt(piece, depth));
    const isUnseen = (bits: number, depth: number): boolean =>
      depth === this.across || (depth > this.across && (bits & packed.counters) === 0);
    const isOperand = (candidate: OperationProfile): boolean =>
      [moved[this.jam], moved[steps.length - 1]].every((bits) => bits & candidate.counters) &&
      !moved.some((bits, depth) => bits & candidate.counters && isUnseen(bits, depth)) &&
      isWorthKeeping(piece, candidate) &&
      neededBy(statement.operations, [candidate.operation]).every((needed) => this.mayRunEarly(needed));
    const operands = profile.operations.filter(isOperand).map(({ operation }) => operation);
    const inputs = (operation: Operation): Operation[] => (operands.includes(operation) ? [] : inputsOf(operation));
    return neededBy(statement.operations, effectsOf(statement), inputs).filter((live) => operands.includes(live));
  }

  private instance(instance: Instance): { filler?: Instance; user: Instance } {
    const { piece } = instance;
    const panelOf = ({ operation }: OperationProfile): Place | undefined =>
      operation.kind === "load" && piece.packed.includes(operation.access)
        ? instance.places.get(operation.access)
        : undefined;
    const packed = piece.profile.operations.find(panelOf);
    const panel = packed && panelOf(packed);
    const operands = packed ? this.operandsOf(piece, packed) : [];
    if (panel === undefined || operands.length === 0) return { user: instance };

    const places = new Map(instance.places);
    const standIns = new Map<Operation, Load>();
    const stores = operands.flatMap((value): Operation[] => {
      if (value.kind === "store") return [];
      const { type } = value;
      const array = { kind: "private", name: "row_panel", type, depth: 0, extents: [], isResult: false } as const;
      const access: Access = { array, type, alignment: 1, subscripts: [], offset: ZERO };
      const extents = [...panel.buffer.extents.slice(1, -1), exprOf(this.rows)];
      const buffer: Buffer = { name: array.name, type, extents, scope: this.jam + 1, isTileLocal: false };
      places.set(access, { buffer, index: [...panel.index.slice(1, -1), nameExpr(ROW_IN_TILE)] });
      standIns.set(value, { kind: "load", type, access });
      return [{ kind: "store", access, value }];
    });
    const operations = [...neededBy(piece.statement.operations, operands), ...stores];
    const needed = new Set(operations.flatMap((step) => ("access" in step ? step.access : [])));
    const filler = {
      piece: { ...piece, statement: { ...piece.statement, operations } },
      counters: instance.counters.map((value) => (mentions(value, this.lanes.iterator) ? exprOf(0) : value)),
      places: new Map([...places].filter(([access]) => needed.has(access))),
    };
    return { filler, user: { ...instance, places, standIns } };
  }

  part(nest: Nest): Parted {
    if (nest.kind === "straight") {
      const parts = nest.instances.map((instance) => this.instance(instance));
      const instances = parts.flatMap(({ filler }) => filler ?? []);
      const using = { ...nest, instances: parts.map(({ user }) => user) };
      return { filling: instances.length > 0 ? { kind: "straight", instances } : undefined, using };
    }
    // Only what every lane runs may be run on behalf of them all.
    const controls = nest.kind === "loop" ? [nest.lower, nest.upper] : nest.kind === "if" ? [nest.condition] : [];
    if (controls.some((control) => mentions(control, this.lanes.iterator))) return { filling: undefined, using: nest };
    const fillings: (Nest | undefined)[] = [];
    const using = mapChildren(nest, (child) => {
      const parted = this.part(child);
      fillings.push(parted.filling);
      return parted.using;
    });
    if (fillings.every((filling) => filling === undefined)) return { filling: undefined, using };
    const filling = mapChildren(nest, () => fillings.shift() ?? blockOf([]));
    return { filling: filling.kind === "loop" ? { ...filling, plan: undefined, part: "edge" } : filling, using };
  }
}

/** The loops, with a row panel filled before the strips of each register tile that gains by one. */
export function withRowPanels(nest: Nest, jam?: { depth: number; rows: number }): Nest {
  const plan = nest.kind === "loop" ? nest.plan : undefined;
  if (nest.kind !== "loop" || plan?.role.kind !== "lanes" || jam === undefined) {
    const inner = plan?.role.kind === "jam" ? { depth: depthOf(plan), rows: plan.role.size } : jam;
    return mapChildren(nest, (child) => withRowPanels(child, inner));
  }
  const { filling, using } = new RowPacker(nest, jam.depth, depthOf(plan), jam.rows).part(nest.body);
  if (filling === undefined) return nest;
  const condition = atMost(nest.lower, nest.upper);
  return blockOf([
    { kind: "if", condition, body: filling, otherwise: undefined },
    { ...nest, body: using },
  ]);
}
