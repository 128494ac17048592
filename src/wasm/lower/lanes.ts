/** Moving lanes into, out of and between v128s. Where a lane comes straight from memory, one instruction does both. */

import { f32, f64 } from "../../ir/index.ts";
import { constant, type Graph, type Node } from "../graph.ts";
import { bitSelect, extremeOf } from "./masks.ts";
import { integerShape, type LaneLayout, shapeOf } from "./types.ts";

/** An IR vector. The spare lanes of its last part hold anything. */
export interface Vector {
  readonly parts: readonly Node[];
  readonly shape: LaneLayout;
  readonly length: number;
}

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

function packConstant(shape: LaneLayout, lanes: readonly bigint[]): Node {
  const bits = lanes.reduceRight((rest, lane) => (rest << BigInt(shape.bits)) | BigInt.asUintN(shape.bits, lane), 0n);
  return constant("v128", bits);
}

export function splatConstant(shape: LaneLayout, lane: bigint): Node {
  return packConstant(shape, new Array<bigint>(shape.count).fill(lane));
}

const laneLoad = ({ bits, scalar }: LaneLayout): string => (bits < 32 ? `i32.load${bits}_u` : `${scalar}.load`);
const isFreshLane = (g: Graph, shape: LaneLayout, node: Node): boolean => g.isFresh(node, laneLoad(shape));

export function splat(g: Graph, shape: LaneLayout, lane: Node): Node {
  if (lane.isConstant) return splatConstant(shape, lane.bits);
  if (lane.name === "f64.promote_f32" && g.isFresh(lane.args[0], "f32.load"))
    return g.op("f64x2.promote_low_f32x4", g.reload("v128.load32_splat", lane.args[0]));
  return isFreshLane(g, shape, lane)
    ? g.reload(`v128.load${shape.bits}_splat`, lane)
    : g.op(`${shape.name}.splat`, lane);
}

/** Whether all its lanes are known to be equal. */
export function isUniform(shape: LaneLayout, part: Node): boolean {
  if (part.isConstant) return splatConstant(shape, part.bits).bits === part.bits;
  if (part.name === "f64x2.promote_low_f32x4") return shape.bits === 64 && part.args[0].name === "v128.load32_splat";
  return part.name === `${shape.name}.splat` || part.name === `v128.load${shape.bits}_splat`;
}

function atLane(node: Node, lane: number): Node {
  node.lane = lane;
  return node;
}

export function extractLane(g: Graph, shape: LaneLayout, part: Node, lane: number): Node {
  if (part.isConstant)
    return constant(shape.scalar, BigInt.asUintN(shape.bits, part.bits >> BigInt(lane * shape.bits)));
  if (g.isFresh(part, "v128.load", "v128.load64_zero", "v128.load32_zero") && shape.scalar[0] === "i")
    return g.reload(laneLoad(shape), part, (lane * shape.bits) / 8);
  // A narrow lane is cut from a scalar that may have more bits.
  if (shape.bits < 32) return atLane(g.op(`${shape.name}.extract_lane_u`, part), lane);
  let source = part;
  for (let steps = shape.count; steps > 0 && source.name === `${shape.name}.replace_lane`; steps--) {
    if (source.lane === lane) return source.args[1];
    source = source.args[0];
  }
  return source.name === `${shape.name}.splat`
    ? source.args[0]
    : atLane(g.op(`${shape.name}.extract_lane`, source), lane);
}

export function replaceLane(g: Graph, shape: LaneLayout, part: Node, lane: number, value: Node): Node {
  return atLane(
    isFreshLane(g, shape, value)
      ? g.reload(`v128.load${shape.bits}_lane`, value, 0, part)
      : g.op(`${shape.name}.replace_lane`, part, value),
    lane,
  );
}

export function laneOf(g: Graph, { parts, shape }: Vector, index: number): Node {
  return extractLane(g, shape, parts[Math.floor(index / shape.count)], index % shape.count);
}

export function fromLanes(g: Graph, shape: LaneLayout, lanes: readonly Node[]): Vector {
  const parts = range(Math.ceil(lanes.length / shape.count)).map((index) => {
    const own = lanes.slice(index * shape.count, (index + 1) * shape.count);
    if (own.every((lane) => lane.isConstant)) {
      // Spare lanes repeat the first, so that a short splat is still seen to be one.
      return packConstant(
        shape,
        range(shape.count).map((lane) => (own[lane] ?? own[0]).bits),
      );
    }
    return own.reduce(
      (part, value, lane) => (value === own[0] ? part : replaceLane(g, shape, part, lane, value)),
      splat(g, shape, own[0]),
    );
  });
  return { parts, shape, length: lanes.length };
}

/** Lanes of `a` and then `b`, by their numbers. */
export function shuffle(g: Graph, shape: LaneLayout, a: Node, b: Node, lanes: readonly number[]): Node {
  const size = shape.bits / 8;
  const node = g.op("i8x16.shuffle", a, b);
  node.trailer = range(16).map((byte) => lanes[Math.floor(byte / size)] * size + (byte % size));
  return node;
}

/** A v128 whose lower half is that half of `part`. */
export function half(g: Graph, part: Node, isUpper: boolean): Node {
  if (g.isFresh(part, "v128.load")) return g.reload("v128.load64_zero", part, isUpper ? 8 : 0);
  return isUpper ? shuffle(g, integerShape(64), part, part, [1, 1]) : part;
}

export interface LaneSource {
  readonly part: Node;
  readonly lane: number;
}

/** A v128 with lanes from any others. Null stands for a lane that does not matter. */
export function gatherLanes(g: Graph, shape: LaneLayout, sources: readonly (LaneSource | null)[]): Node {
  const wanted = sources.filter((source) => source !== null);
  const [first, ...others] = new Set(wanted.map(({ part }) => part));
  if (first === undefined) return constant("v128", 0);
  const lanes = range(shape.count);
  const place = (lane: number): number => (sources[lane]?.part === first ? sources[lane].lane : lane);
  if (others.length === 0) {
    if (lanes.every((lane) => place(lane) === lane) || isUniform(shape, first)) return first;
    if (wanted.every(({ lane }) => lane === wanted[0].lane))
      return splat(g, shape, extractLane(g, shape, first, wanted[0].lane));
    return shuffle(g, shape, first, first, lanes.map(place));
  }
  return others.reduce((merged, part, step) => {
    const pick = (lane: number): number =>
      sources[lane]?.part === part ? shape.count + sources[lane].lane : step === 0 ? place(lane) : lane;
    return shuffle(g, shape, merged, part, lanes.map(pick));
  }, first);
}

/** V8 branches to choose between floats. So the lesser or the greater of two is found in a vector, as is one or else zero. */
export function scalarSelect(g: Graph, condition: Node, yes: Node, no: Node): Node {
  const extreme = extremeOf(condition, yes, no);
  const order = [`${yes.type}.lt`, `${yes.type}.le`].includes(condition.name) && condition.name.slice(-2);
  if (extreme === undefined && !(order && (yes.isZero || no.isZero))) return g.select(condition, yes, no);
  const shape = shapeOf(yes.type === "f32" ? f32 : f64);
  const [first, second, ...compared] = [yes, no, ...condition.args].map((lane) => splat(g, shape, lane));
  const chosen = extreme
    ? g.op(`${shape.name}.${extreme}`, second, first)
    : bitSelect(g, g.op(`${shape.name}.${order}`, ...compared), first, second);
  return extractLane(g, shape, chosen, 0);
}
