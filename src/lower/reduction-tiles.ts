/**
 * Reduction tiles: cache tiles along the inner loop of a panel tile. A long reduction would leave room for only a strip or
 * two of a panel, so the panel holds one tile of it, and all the points go through that before the next. The points are
 * independent, and each still does the same things in the same order. Between the tiles their scalars wait in scratch,
 * which a reduction of a single tile never touches. To bound that, the points go through the tiles a block at a time.
 */

import { depthOf, isLockstep, type LoopPlan } from "../plan/plan.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../schedule/ast/nodes.ts";
import { printExpr } from "../schedule/ast/print-c.ts";
import { atMost, constantOf, exprOf, extreme, extremum, minus, namesIn, plus, times } from "./expressions.ts";
import {
  type Buffer,
  blockOf,
  descendants,
  type Instance,
  instancesIn,
  type Loop,
  mapChildren,
  mapPlaces,
  type Nest,
  type Panels,
  type Place,
  type Program,
  placesIn,
} from "./nest.ts";

/** A reduction known to be no longer than this is not worth cutting. */
const LONGEST_UNCUT = 256;
/** Scales a difference of 1 or more beyond any extent that scratch can have. */
const HUGE = 2 ** 30;

/** Points whose scalars rest at once, along a panel of 2 or 3 KB. Packing again for each such block costs about 1%. */
const RESTING_POINTS = 1536;
/** Every height of a register tile divides this. */
const ROW_MULTIPLE = 24;

function when(condition: AstCondition, body: Nest, otherwise?: Nest): Nest {
  return { kind: "if", condition, body, otherwise };
}

/** A bound on an expression over the parameters alone, while some loops run. */
function overall(kind: "min" | "max", expr: AstExpr, loops: readonly Loop[]): AstExpr {
  return loops.reduceRight((bound, { iterator, lower, upper }) => extreme(kind, bound, iterator, lower, upper), expr);
}

function copyOf({ piece }: Instance, from: Place, to: Place): Instance {
  const { name, type } = from.buffer;
  const array = { kind: "private", name, type, depth: 0, extents: [], isResult: false } as const;
  const [source, target] = [from, to].map(() => ({ array, type, alignment: 1, subscripts: [], offset: [] }));
  const value = { kind: "load", type, access: source } as const;
  const operations = [value, { kind: "store", access: target, value } as const];
  return {
    piece: { ...piece, statement: { ...piece.statement, operations } },
    counters: [],
    places: new Map([
      [source, from],
      [target, to],
    ]),
  };
}

class ReductionTiler {
  /** Cleared when the panel tile has a shape that cannot be cut. */
  isSound = true;
  readonly buffers: Map<Buffer, Buffer>;
  readonly length: AstExpr;
  private readonly iterator: string;
  private readonly thickness: AstExpr;
  private readonly start: AstExpr;
  private readonly isFirst: AstCondition;
  private readonly isLast: AstCondition;
  private readonly innerNames: ReadonlySet<string>;
  /** For each loop of lanes, the loops between the panel tile and it, and how many scalars rest. */
  private readonly points: { readonly loops: readonly Loop[]; readonly resting: number }[] = [];
  /** For each of those loops, one over blocks of it, or none if they are not blocked. */
  private blocks: readonly { readonly loop: Loop; readonly size: number }[] = [];

  /** `outer` are the loops around the panel tile, and `thickness` names the length of a reduction tile. */
  constructor(
    private readonly panelTile: Loop,
    private readonly depth: number,
    private readonly outer: readonly Loop[],
    { buffers }: Panels,
    thickness: string,
  ) {
    this.length = extremum("max", ...buffers.map(({ extents }) => extents[1]));
    this.thickness = nameExpr(thickness);
    this.iterator = `${panelTile.iterator}_tile`;
    this.start = nameExpr(this.iterator);
    this.isFirst = atMost(this.start, 0);
    this.isLast = atMost(this.length, plus(this.start, this.thickness));
    this.buffers = new Map(
      buffers.map((buffer) => [buffer, { ...buffer, extents: buffer.extents.with(1, this.thickness) }]),
    );
    this.innerNames = new Set(
      descendants(panelTile.body).flatMap((node) => (node.kind === "loop" ? node.iterator : [])),
    );
  }

  cut(): Loop {
    const toTile = (place: Place): Place => {
      const buffer = this.buffers.get(place.buffer);
      return buffer ? { buffer, index: place.index.with(1, minus(place.index[1], this.start)) } : place;
    };
    const whole = this.aroundPoints(this.panelTile.body, []);
    this.blocks = this.blocksOfPoints();
    const reductionTiles: Loop = {
      kind: "loop",
      iterator: this.iterator,
      lower: exprOf(0),
      upper: extremum("max", 0, minus(this.length, 1)),
      step: this.thickness,
      body: mapPlaces(this.blocks.length > 0 ? this.aroundPoints(this.panelTile.body, []) : whole, toTile),
      plan: undefined,
      part: "whole",
    };
    return {
      ...this.panelTile,
      body: this.blocks.reduceRight((body, { loop }) => ({ ...loop, body }), reductionTiles),
    };
  }

  /** A point that lacked one of the loops would run again with each block. */
  private blocksOfPoints(): { loop: Loop; size: number }[] {
    const { points } = this;
    const resting = points.reduce((sum, point) => sum + point.resting, 0);
    const isLike = (loop: Loop, at: number): boolean =>
      loop.plan === points[0].loops[at].plan && constantOf(loop.step) === 1;
    if (resting === 0 || !points.every(({ loops }) => loops.length === points[0].loops.length && loops.every(isLike)))
      return [];
    const side = (RESTING_POINTS / resting) ** (1 / points[0].loops.length);
    return points[0].loops.map(({ iterator, plan }, at) => {
      const size = plan?.role.kind === "jam" ? ROW_MULTIPLE * Math.ceil(side / ROW_MULTIPLE) : Math.ceil(side);
      const end = (kind: "min" | "max"): AstExpr =>
        extremum(kind, ...points.map(({ loops }) => overall(kind, nameExpr(loops[at].iterator), loops)));
      // With a single reduction tile nothing rests, and one block takes all.
      const step = extremum("max", size, times(HUGE, plus(minus(this.thickness, this.length), 1)));
      const range = { iterator: `${iterator}_block`, lower: end("min"), upper: end("max"), step };
      return { loop: { kind: "loop", ...range, body: blockOf([]), plan: undefined, part: "whole" }, size };
    });
  }

  private refuse(nest: Nest): Nest {
    this.isSound = false;
    return nest;
  }

  /** Where in the reduction an instance uses a panel. */
  private positionsOf({ places }: Instance): AstExpr[] {
    return [...places.values()].flatMap(({ buffer, index }) => (this.buffers.has(buffer) ? index[1] : []));
  }

  private usesPanel(nest: Nest): boolean {
    return placesIn(nest).some(({ buffer }) => this.buffers.has(buffer));
  }

  private fillsPanel({ piece, places }: Instance): boolean {
    return piece.statement.operations.some((step) => {
      const place = step.kind === "store" ? places.get(step.access) : undefined;
      return place !== undefined && this.buffers.has(place.buffer);
    });
  }

  /** The loop within the reduction tile, if it is the reduction's. All its instances then lie in one tile or another. */
  private clipped(loop: Loop): Loop | undefined {
    const positions = instancesIn(loop).map((instance) => this.positionsOf(instance));
    const origins = positions.flat().map((position) => minus(nameExpr(loop.iterator), position));
    const [origin] = origins;
    if (
      constantOf(loop.step) !== 1 ||
      positions.some(({ length }) => length === 0) ||
      new Set(origins.map((each) => printExpr(each))).size !== 1 ||
      namesIn(origin).some((name) => this.innerNames.has(name))
    )
      return undefined;
    return {
      ...loop,
      lower: extremum("max", loop.lower, plus(origin, this.start)),
      upper: extremum("min", loop.upper, plus(origin, this.start, this.thickness, -1)),
    };
  }

  private packing(nest: Nest): Nest {
    if (nest.kind === "straight") return this.refuse(nest);
    return (nest.kind === "loop" && this.clipped(nest)) || mapChildren(nest, (child) => this.packing(child));
  }

  private aroundPoints(nest: Nest, loops: readonly Loop[]): Nest {
    if (instancesIn(nest).every((instance) => this.fillsPanel(instance))) return this.packing(nest);
    if (nest.kind === "straight") return this.refuse(nest);
    if (nest.kind !== "loop") return mapChildren(nest, (child) => this.aroundPoints(child, loops));
    const { plan } = nest;
    if (plan?.role.kind === "lanes") return { ...nest, body: this.point(nest, plan, loops) };
    const body = this.aroundPoints(nest.body, [...loops, nest]);
    const block = this.blocks[loops.length]?.loop;
    if (block === undefined) return { ...nest, body };
    const start = nameExpr(block.iterator);
    const [lower, upper] = [
      extremum("max", nest.lower, start),
      extremum("min", nest.upper, plus(start, block.step, -1)),
    ];
    return { ...nest, lower, upper, body };
  }

  /** What one point does in one reduction tile. `loops` lie between the panel tile and the lanes. */
  private point(lanes: Loop, plan: LoopPlan, loops: readonly Loop[]): Nest {
    const { body } = lanes;
    if (!this.usesPanel(body)) {
      this.points.push({ loops, resting: 0 });
      return when(this.isFirst, body);
    }
    const scope = depthOf(plan) + 1;
    const inStep = plan.inside[0].steps.filter(({ role }) => isLockstep(role)).length;
    const places = [...new Map(placesIn(body).map((place) => [place.buffer, place])).values()].filter(
      ({ buffer }) => !this.buffers.has(buffer) && buffer.scope > this.depth && buffer.scope <= scope,
    );
    if (places.some(({ buffer, index }) => buffer.scope < scope || index.length > inStep)) return this.refuse(body);
    this.points.push({ loops, resting: places.length });
    const [instance] = instancesIn(body);
    const rests = places.map((place) => this.restingPlace(place.buffer, lanes, loops));
    const copies = (order: (place: Place, rest: Place) => [Place, Place]): Nest => ({
      kind: "straight",
      instances: places.map((place, at) => copyOf(instance, ...order(place, rests[at]))),
    });
    const [resume, suspend] = [copies((place, rest) => [rest, place]), copies((place, rest) => [place, rest])];
    return places.length > 0 ? this.phase(body, resume, suspend) : this.phase(body, undefined, undefined);
  }

  private restingPlace({ name, type }: Buffer, lanes: Loop, loops: readonly Loop[]): Place {
    const { panelTile } = this;
    const around = [...this.outer, panelTile, ...loops];
    const firsts = loops.map(({ iterator }) => overall("min", nameExpr(iterator), around));
    const counts = loops.map(({ iterator }, at) =>
      plus(minus(overall("max", nameExpr(iterator), around), firsts[at]), 1),
    );
    const ifCut = times(HUGE, minus(this.length, this.thickness));
    const extents = [
      ...counts.map((count, at) => extremum("min", count, ifCut, this.blocks[at]?.size ?? count)),
      panelTile.step,
    ];
    const origins = [
      ...firsts.map((first, at) => (this.blocks[at] ? nameExpr(this.blocks[at].loop.iterator) : first)),
      nameExpr(panelTile.iterator),
    ];
    return {
      buffer: { name: `${name}_resting`, type, extents, scope: this.depth + 1, isTileLocal: false },
      index: [...loops, lanes].map(({ iterator }, at) => minus(nameExpr(iterator), origins[at])),
    };
  }

  /** What stands before the reduction runs with the first reduction tile, and what stands after it with the last. */
  private phase(nest: Nest, resume: Nest | undefined, suspend: Nest | undefined): Nest {
    const parts = nest.kind === "block" ? nest.children : [nest];
    const at = parts.findIndex((part) => this.usesPanel(part));
    if (at < 0) return this.refuse(nest);
    const [before, after] = [parts.slice(0, at), parts.slice(at + 1)];
    if (after.some((part) => this.usesPanel(part))) return this.refuse(nest);
    const either = (condition: AstCondition, own: readonly Nest[], otherwise: Nest | undefined): Nest | undefined =>
      own.length > 0 || otherwise ? when(condition, blockOf(own), otherwise) : undefined;
    return blockOf([
      either(this.isFirst, before, resume),
      this.reduction(parts[at]),
      either(this.isLast, after, suspend),
    ]);
  }

  private reduction(nest: Nest): Nest {
    if (nest.kind === "loop") return this.clipped(nest) ?? this.refuse(nest);
    if (nest.kind === "straight") return this.refuse(nest);
    if (nest.kind === "block") return this.phase(nest, undefined, undefined);
    return mapChildren(nest, (arm) => (this.usesPanel(arm) ? this.reduction(arm) : when(this.isFirst, arm)));
  }
}

function isDeep({ buffers }: Panels): boolean {
  return (
    buffers.length > 0 &&
    buffers.every(({ extents }) => extents.length > 2) &&
    buffers.some(({ extents }) => (constantOf(extents[1]) ?? HUGE) > LONGEST_UNCUT)
  );
}

/** The loops, with the long reductions of their panel tiles cut where their shape allows. */
export function withReductionTiles(whole: Nest, panelTiles: ReadonlyMap<LoopPlan, Panels>): Program {
  const panels = new Map(panelTiles);
  const isAlone = (plan: LoopPlan): boolean =>
    descendants(whole).filter((node) => node.kind === "loop" && node.plan === plan).length === 1;
  const visit = (nest: Nest, outer: readonly Loop[]): Nest => {
    if (nest.kind !== "loop") return mapChildren(nest, (child) => visit(child, outer));
    const { plan } = nest;
    const own = plan && panelTiles.get(plan);
    if (plan === undefined || own === undefined) return { ...nest, body: visit(nest.body, [...outer, nest]) };
    if (!isDeep(own) || !isAlone(plan)) return nest;
    const thickness = `${own.strips}_tile`;
    const cutter = new ReductionTiler(nest, depthOf(plan), outer, own, thickness);
    const cut = cutter.cut();
    if (!cutter.isSound) return nest;
    panels.set(plan, {
      ...own,
      buffers: [...cutter.buffers.values()],
      reductionTile: { thickness, length: cutter.length },
    });
    return cut;
  };
  const nest = visit(whole, []);
  return { nest, panels: [...panels.values()] };
}
