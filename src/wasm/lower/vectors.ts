/** Operators on vectors, where SIMD instructions can do them. */
import { i8, i32 } from "../../ir/index.ts";
import { hasOpcode } from "../binary/opcodes.ts";
import { constant, type Graph, type Node } from "../graph.ts";
import { convertVector, mapParts, resize, resizeMask } from "./conversions.ts";
import { FloatRules } from "./floats.ts";
import { comparison, IntegerRules } from "./integers.ts";
import { interleaved } from "./interleave.ts";
import { extractLane, isUniform, splatConstant, type Vector } from "./lanes.ts";
import { and, bitSelect, negated, not, or, xor } from "./masks.ts";
import { integerShape, type LaneLayout, type Operation, type Scalar, shapeOf } from "./types.ts";

const DIRECT: Readonly<Record<string, string>> = {
  add: "add",
  sub: "sub",
  mul: "mul",
  abs: "abs",
  ctpop: "popcnt",
  smin: "min_s",
  smax: "max_s",
  umin: "min_u",
  umax: "max_u",
  "sadd.sat": "add_sat_s",
  "uadd.sat": "add_sat_u",
  "ssub.sat": "sub_sat_s",
  "usub.sat": "sub_sat_u",
};
const SHIFTS: Readonly<Record<string, string>> = { shl: "shl", lshr: "shr_u", ashr: "shr_s" };
const BITWISE: Readonly<Record<string, typeof and>> = { and, or, xor };
/** x86 has these only as the negations of their opposites. */
const OPPOSITES: Readonly<Record<string, string>> = { ne: "eq", ult: "uge", ugt: "ule" };
const fillsLane = (type: Scalar): boolean => shapeOf(type).bits === type.bits;

function compare(g: Graph, shape: LaneLayout, predicate: string, a: Node, b: Node): Node {
  const name = `${shape.name}.${comparison(predicate)}`;
  if (hasOpcode(name))
    return predicate in OPPOSITES ? not(g, compare(g, shape, OPPOSITES[predicate], a, b)) : g.op(name, a, b);
  // Only the unsigned order of 64-bit lanes is missing. Flipping the signs turns it into the signed one.
  const flipped = (part: Node): Node => g.op("v128.xor", part, splatConstant(shape, 1n << 63n));
  return compare(g, shape, `s${predicate.slice(1)}`, flipped(a), flipped(b));
}

/** The exponent, if all lanes are one power of two. */
function logarithm(g: Graph, shape: LaneLayout, part: Node): number | undefined {
  if (!part.isConstant || !isUniform(shape, part)) return undefined;
  const digits = extractLane(g, shape, part, 0).bits.toString(2);
  return /^10*$/.test(digits) ? digits.length - 1 : undefined;
}

/** Multiplication and division by a power of two. */
function byShifting(g: Graph, shape: LaneLayout, name: string, a: Node, exponent: number): Node | undefined {
  const shift = (kind: string, part: Node, amount: number): Node =>
    g.op(`${shape.name}.${kind}`, part, constant("i32", amount));
  const lowBits = splatConstant(shape, (1n << BigInt(exponent)) - 1n);
  if (name === "mul") return shift("shl", a, exponent);
  if (name === "udiv") return shift("shr_u", a, exponent);
  if (name === "urem") return g.op("v128.and", a, lowBits);
  if (exponent === shape.bits - 1) return undefined;
  const towardsZero = g.op(`${shape.name}.add`, a, g.op("v128.and", shift("shr_s", a, shape.bits - 1), lowBits));
  if (name === "sdiv") return shift("shr_s", towardsZero, exponent);
  return g.op(`${shape.name}.sub`, a, g.op("v128.andnot", towardsZero, lowBits));
}

function integerPart(g: Graph, { name, predicate = "" }: Operation, shape: LaneLayout, args: Node[]): Node | undefined {
  const [a, b] = args;
  if (name in BITWISE) return BITWISE[name](g, a, b);
  if (name === "icmp") return compare(g, shape, predicate, a, b);
  const exponent = /^(mul|[su]div|[su]rem)$/.test(name) ? logarithm(g, shape, b) : undefined;
  if (exponent !== undefined) return byShifting(g, shape, name, a, exponent);
  if (hasOpcode(`${shape.name}.${DIRECT[name]}`)) return g.op(`${shape.name}.${DIRECT[name]}`, ...args);
  if (/^[su]m(in|ax)$/.test(name))
    return bitSelect(g, compare(g, shape, name[0] + (name.endsWith("min") ? "lt" : "gt"), a, b), a, b);
  if (!(name in SHIFTS) || !isUniform(shape, b)) return undefined;
  const amount = new IntegerRules(g, shape.bits).resize(extractLane(g, shape, b, 0), i32.bits, false);
  return g.op(`${shape.name}.${SHIFTS[name]}`, a, amount);
}

/** Masks in one width: that of the first which would cost something to resize. */
export function alike(g: Graph, masks: readonly Vector[]): Vector[] {
  const { bits } = (masks.find(({ parts }) => !parts[0].isConstant) ?? masks[0]).shape;
  return masks.map((mask) => resizeMask(g, mask, bits));
}

function maskOperation(g: Graph, operation: Operation, operands: readonly Vector[]): Vector | undefined {
  const { name, result } = operation;
  if (name in BITWISE) {
    const [a, b] = alike(g, operands);
    return mapParts(a, a.shape, (part, index) => BITWISE[name](g, part, b.parts[index]));
  }
  if (!fillsLane(result) || !/^([sz]ext|[su]itofp)$/.test(name)) return undefined;
  const signed = resizeMask(g, operands[0], result.kind === "int" ? result.bits : 32);
  const { shape } = signed;
  const integers = name[0] === "s" ? signed : mapParts(signed, shape, (part) => g.op(`${shape.name}.neg`, part));
  return result.kind === "int" ? integers : convertVector(g, { name: "sitofp", source: i32, result }, integers);
}

/** Undefined when it must be done lane by lane. */
export function vectorOperation(g: Graph, operation: Operation, operands: readonly Vector[]): Vector | undefined {
  const { name, source, result } = operation;
  if (source.bits === 1) return maskOperation(g, operation, operands);
  const isComparison = name === "icmp" || name === "fcmp";
  if (!fillsLane(source) || !(isComparison || fillsLane(result))) return undefined;
  const [{ shape, length, parts: firsts }] = operands;
  const converted = convertVector(g, operation, operands[0]);
  if (converted !== undefined) return converted;
  if (name === "mul" && source === i8) {
    const [a, b] = operands.map((operand) => resize(g, operand, 16, false));
    return resize(
      g,
      mapParts(a, a.shape, (part, index) => g.op("i16x8.mul", part, b.parts[index])),
      8,
      false,
    );
  }
  const parts: Node[] = [];
  for (let index = 0; index < firsts.length; index++) {
    const args = operands.map((operand) => operand.parts[index]);
    const part =
      source.kind === "int"
        ? integerPart(g, operation, shape, args)
        : new FloatRules(g, source, true).apply(operation, args);
    if (part === undefined) return undefined;
    parts.push(part);
  }
  if (isComparison) return { parts, shape: integerShape(shape.bits), length };
  return { parts: source.kind === "int" ? parts : interleaved(g, parts), shape, length };
}

export function selectLanes(g: Graph, condition: Vector, yes: Vector, no: Vector): Vector {
  const mask = resizeMask(g, condition, yes.shape.bits);
  return mapParts(yes, yes.shape, (part, index) => bitSelect(g, mask.parts[index], part, no.parts[index]));
}

/** The parts of a mask, with its spare lanes cleared. */
export function exactParts(g: Graph, { parts, shape, length }: Vector): Node[] {
  const used = length % shape.count;
  if (used === 0) return [...parts];
  return parts.with(-1, and(g, parts[parts.length - 1], constant("v128", (1n << BigInt(used * shape.bits)) - 1n)));
}

export function anyLane(g: Graph, mask: Vector): Node {
  const any = exactParts(g, mask).reduce((a, b) => or(g, a, b));
  const none = negated(any);
  return none ? g.op("i32.eqz", g.op("i8x16.all_true", none)) : g.op("v128.any_true", any);
}

/** A mask of up to 64 lanes as an integer. */
export function maskBits(g: Graph, { parts, shape, length }: Vector): Node {
  const [word, whole] = [new IntegerRules(g, 32), new IntegerRules(g, length)];
  const pieces = parts.map((part, index) =>
    whole.op("shl", word.resize(g.op(`${shape.name}.bitmask`, part), length, false), index * shape.count),
  );
  return whole.wrap(pieces.reduce((a, b) => whole.op("or", a, b)));
}
