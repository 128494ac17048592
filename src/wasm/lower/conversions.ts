/** Vectors from one lane type to another. */
import { f32, f64 } from "../../ir/index.ts";
import { type Graph, type Node, sameConstant } from "../graph.ts";
import { FloatRules } from "./floats.ts";
import { half, isUniform, range, shuffle, splatConstant, type Vector } from "./lanes.ts";
import { negated, not } from "./masks.ts";
import { conversionLimits, isBiased } from "./scalars.ts";
import { integerShape, type LaneLayout, type Operation, shapeOf } from "./types.ts";

export function mapParts(vector: Vector, shape: LaneLayout, map: (part: Node, index: number) => Node): Vector {
  return { parts: vector.parts.map(map), shape, length: vector.length };
}

/** To lanes of twice the width. */
function split({ parts, length }: Vector, shape: LaneLayout, make: (part: Node, isUpper: boolean) => Node): Vector {
  const count = Math.ceil(length / shape.count);
  return { parts: range(count).map((index) => make(parts[index >> 1], index % 2 === 1)), shape, length };
}

/** To lanes of half the width. */
function merge({ parts, length }: Vector, shape: LaneLayout, make: (lower: Node, upper: Node) => Node): Vector {
  const count = Math.ceil(length / shape.count);
  return { parts: range(count).map((at) => make(parts[2 * at], parts[2 * at + 1] ?? parts[2 * at])), shape, length };
}

function widen(g: Graph, vector: Vector, sign: "s" | "u"): Vector {
  const { bits, name } = vector.shape;
  const wide = integerShape(2 * bits);
  return split(vector, wide, (part, isUpper) =>
    g.isFresh(part, "v128.load", "v128.load64_zero") && (!isUpper || part.name === "v128.load")
      ? g.reload(`v128.load${bits}x${wide.count}_${sign}`, part, isUpper ? 8 : 0)
      : g.op(`${wide.name}.extend_${isUpper ? "high" : "low"}_${name}_${sign}`, part),
  );
}

function narrow(g: Graph, vector: Vector, fitsSigned: boolean): Vector {
  const { bits, name } = vector.shape;
  const shape = integerShape(bits / 2);
  const even = range(shape.count).map((lane) => 2 * lane);
  const isUpperHalf = ({ name: operator, args }: Node): boolean =>
    operator === `${name}.shr_u` && args[1].isConstant && args[1].bits === BigInt(shape.bits);
  if (bits === 64 && vector.parts.every(isUpperHalf))
    return merge(vector, shape, (lower, upper) =>
      shuffle(
        g,
        shape,
        lower.args[0],
        upper.args[0],
        even.map((lane) => lane + 1),
      ),
    );
  return merge(vector, shape, (lower, upper) =>
    fitsSigned && bits < 64
      ? g.op(`${shape.name}.narrow_${name}_s`, lower, upper)
      : shuffle(g, shape, lower, upper, even),
  );
}

/** Extends or truncates. `fitsSigned` promises that truncation changes no signed value, and asks for sign extension. */
export function resize(g: Graph, vector: Vector, bits: number, fitsSigned: boolean): Vector {
  let result = vector;
  while (result.shape.bits < bits) result = widen(g, result, fitsSigned ? "s" : "u");
  while (result.shape.bits > bits) result = narrow(g, result, fitsSigned);
  return result;
}

export function resizeMask(g: Graph, mask: Vector, bits: number): Vector {
  const { parts, length } = mask;
  const [first] = parts;
  if (bits !== mask.shape.bits && parts.every(negated)) {
    const flipped = (vector: Vector): Vector => mapParts(vector, vector.shape, (part) => not(g, part));
    return flipped(resizeMask(g, flipped(mask), bits));
  }
  if (!isUniform(integerShape(8), first) || parts.some((part) => part !== first && !sameConstant(part, first)))
    return resize(g, mask, bits, true);
  const shape = integerShape(bits);
  return { parts: range(Math.ceil(length / shape.count)).map(() => first), shape, length };
}

/** Joins the lower halves that `name` makes of each two parts. */
function halve(g: Graph, vector: Vector, shape: LaneLayout, name: string): Vector {
  const halves = mapParts(vector, vector.shape, (part) => g.op(name, part));
  return merge(halves, shape, (lower, upper) =>
    lower === upper ? lower : shuffle(g, vector.shape, lower, upper, [0, 2]),
  );
}

function double(g: Graph, vector: Vector, name: string): Vector {
  return split(vector, shapeOf(f64), (part, isUpper) => g.op(name, half(g, part, isUpper)));
}

function toFloat(g: Graph, { name, source, result }: Operation, vector: Vector): Vector {
  const words = resize(g, vector, 32, name === "sitofp");
  const sign = name === "sitofp" || source.bits < 32 ? "s" : "u";
  if (result.bits === 64) return double(g, words, `f64x2.convert_low_i32x4_${sign}`);
  return mapParts(words, shapeOf(f32), (part) => g.op(`f32x4.convert_i32x4_${sign}`, part));
}

function toInteger(g: Graph, operation: Operation, vector: Vector): Vector {
  const { name, source, result } = operation;
  if (isBiased(operation)) {
    const rules = new FloatRules(g, f64, true);
    return resize(
      g,
      mapParts(vector, integerShape(64), (part) => rules.biased(part)),
      result.bits,
      false,
    );
  }
  const shape = integerShape(32);
  const isSigned = name.startsWith("fptosi");
  const sign = isSigned || result.bits < 32 ? "s" : "u";
  let words =
    source.bits === 64
      ? halve(g, vector, shape, `i32x4.trunc_sat_f64x2_${sign}_zero`)
      : mapParts(vector, shape, (part) => g.op(`i32x4.trunc_sat_f32x4_${sign}`, part));
  if (name.endsWith(".sat") && result.bits < 32) {
    const [least, greatest] = conversionLimits(operation).map((limit) => splatConstant(shape, limit));
    words = mapParts(words, shape, (part) => g.op("i32x4.min_s", g.op("i32x4.max_s", part, least), greatest));
  }
  return resize(g, result.bits === 8 ? narrow(g, words, true) : words, result.bits, isSigned);
}

/** For lanes of 8, 16, 32 or 64 bits. Undefined when it is no conversion, or must be done lane by lane. */
export function convertVector(g: Graph, operation: Operation, vector: Vector): Vector | undefined {
  const { name, source, result } = operation;
  if (source.kind === "int") {
    if (name === "trunc" || name === "zext") return resize(g, vector, result.bits, false);
    if (name === "sext") return resize(g, vector, result.bits, true);
    return name.endsWith("itofp") && source.bits <= 32 ? toFloat(g, operation, vector) : undefined;
  }
  if (name === "fpext") return double(g, vector, "f64x2.promote_low_f32x4");
  if (name === "fptrunc") return halve(g, vector, shapeOf(f32), "f32x4.demote_f64x2_zero");
  return name.startsWith("fpto") && result.bits <= 32 ? toInteger(g, operation, vector) : undefined;
}
