/** The new loops in full, with every register tile spelt out: what the code generator and the reports read. */
import type { Type } from "../ir/index.ts";
import type { Piece } from "../plan/piece.ts";
import type { LoopPlan } from "../plan/plan.ts";
import type { AstCondition, AstExpr } from "../schedule/ast/nodes.ts";
import type { Access, Load, Operation, PrivateArray } from "../scop/model.ts";

/** In a run with lanes, the number of the lane. */
export const LANE = "lane";
/** Where an instance stands in its register tile, until the tile is spelt out. */
export const ROW_IN_TILE = "@row";
export const LANE_IN_TILE = "@lane";

/** Storage of our own, in row-major order. */
export interface Buffer {
  readonly name: string;
  readonly type: Type;
  /** Over the parameters and `Panels.strips`. One may be below 1 when the buffer is not used. */
  readonly extents: readonly AstExpr[];
  /** Nothing in it passes from one iteration to another of the plan's `scope` outermost loops. */
  readonly scope: number;
  /** It holds values of one register tile only, with room for the lanes that are off. */
  readonly isTileLocal: boolean;
  /** Each load is made, and a tile's lanes beyond the edge have room of their own. */
  readonly staysInMemory?: boolean | undefined;
  /** The scalar whose last value it holds after the nest. */
  readonly result?: PrivateArray;
}

export interface Place {
  readonly buffer: Buffer;
  readonly index: readonly AstExpr[];
}

/** The panels of one panel tile. Their first extent is the name `strips`: as many as fit in `bytes`, up to `most`. */
export interface Panels {
  readonly strips: string;
  readonly most: AstExpr;
  readonly bytes: number;
  readonly buffers: readonly Buffer[];
  /** Set when their second extent is the name `thickness`, and they hold that much at a time of a longer loop. */
  readonly reductionTile?: { readonly thickness: string; readonly length: AstExpr };
}

export interface Instance {
  readonly piece: Piece;
  readonly counters: readonly AstExpr[];
  /** The accesses that go to a buffer instead of the program's memory. */
  readonly places: ReadonlyMap<Access, Place>;
  /** The values that were worked out beforehand, and the loads from a buffer that fetch them. */
  readonly standIns?: ReadonlyMap<Operation, Load>;
}

export interface Lanes {
  readonly width: number;
  /** Which lanes are inside the loop's range. At least one is, and the others' values are never used. */
  readonly edge: readonly AstCondition[];
  /** Which of those take part in this run. Perhaps none does. */
  readonly active: readonly AstCondition[];
}

/** Straight-line code. */
export interface StraightLine {
  readonly kind: "straight";
  readonly instances: readonly Instance[];
  readonly lanes?: Lanes;
}

export interface Loop {
  readonly kind: "loop";
  readonly iterator: string;
  readonly lower: AstExpr;
  /** Inclusive. */
  readonly upper: AstExpr;
  readonly step: AstExpr;
  readonly body: Nest;
  /** The loop of the plan that it runs all or part of. */
  readonly plan: LoopPlan | undefined;
  /** `tile` is a loop that has been cut into register tiles; `edge` runs a few left-over iterations. */
  readonly part: "whole" | "tile" | "edge";
  /** Set when threads share out the iterations. Each then has its own copy of the buffers of a greater scope. */
  readonly threadedAt?: number;
  /** Its body on lanes, with each instance's conditions. The iterations in which none holds are passed over. */
  readonly probe?: {
    readonly line: StraightLine & { readonly lanes: Lanes };
    readonly conditions: readonly (readonly Operation[])[];
  };
  /** Makes it a single iteration, whose counter says how many elements past a multiple of `width` an access lies. */
  readonly phaseOf?: { readonly instance: Instance; readonly access: Access; readonly width: number };
}

export interface Branch {
  readonly kind: "if";
  readonly condition: AstCondition;
  readonly body: Nest;
  readonly otherwise: Nest | undefined;
}

export interface Block {
  readonly kind: "block";
  readonly children: readonly Nest[];
}

export type Nest = StraightLine | Loop | Branch | Block;

export interface Program {
  readonly nest: Nest;
  readonly panels: readonly Panels[];
}

/** Flat, with neighbouring runs of the same lanes joined so that they share their common values. */
export function blockOf(nests: readonly (Nest | undefined)[]): Nest {
  const children: Nest[] = [];
  for (const child of nests.flatMap((nest) => (nest?.kind === "block" ? nest.children : (nest ?? [])))) {
    const last = children.at(-1);
    if (child.kind !== "straight" || last?.kind !== "straight" || last.lanes !== child.lanes) children.push(child);
    else children[children.length - 1] = { ...last, instances: [...last.instances, ...child.instances] };
  }
  return children.length === 1 ? children[0] : { kind: "block", children };
}

export function childrenOf(nest: Nest): readonly Nest[] {
  if (nest.kind === "straight") return [];
  if (nest.kind === "block") return nest.children;
  return nest.kind === "if" && nest.otherwise ? [nest.body, nest.otherwise] : [nest.body];
}

export function mapChildren(nest: Nest, change: (child: Nest) => Nest): Nest {
  if (nest.kind === "straight") return nest;
  if (nest.kind === "block") return blockOf(nest.children.map(change));
  if (nest.kind === "loop") return { ...nest, body: change(nest.body) };
  return { ...nest, body: change(nest.body), otherwise: nest.otherwise && change(nest.otherwise) };
}

/** The nest and all that it holds, outermost first. */
export function descendants(nest: Nest): Nest[] {
  return [nest, ...childrenOf(nest).flatMap(descendants)];
}

export function straightLinesOf(nest: Nest): StraightLine[] {
  return descendants(nest).filter((node) => node.kind === "straight");
}

/** The few iterations at an edge are not worth waking threads for. */
export function isThreaded(nest: Nest): boolean {
  return nest.kind === "loop" && nest.threadedAt !== undefined && nest.part !== "edge";
}

export function instancesIn(nest: Nest): Instance[] {
  return straightLinesOf(nest).flatMap(({ instances }) => instances);
}

export function placesIn(nest: Nest): Place[] {
  return instancesIn(nest).flatMap(({ places }) => [...places.values()]);
}

export function buffersIn(nest: Nest): Buffer[] {
  return [...new Set(placesIn(nest).map(({ buffer }) => buffer))];
}

export function mapPlaces(nest: Nest, change: (place: Place) => Place): Nest {
  if (nest.kind !== "straight") return mapChildren(nest, (child) => mapPlaces(child, change));
  const instances = nest.instances.map((instance) => ({
    ...instance,
    places: new Map([...instance.places].map(([access, place]) => [access, change(place)])),
  }));
  return { ...nest, instances };
}
