/** The instructions that only compute. */
import {
  constInt,
  type ExtractElementInst,
  type ExtractValueInst,
  elementTypeAt,
  type GetElementPtrInst,
  type InsertElementInst,
  type InsertValueInst,
  i128,
  intType,
  isOpcode,
  isZeroConstant,
  type SelectInst,
  type ShuffleVectorInst,
  scalarType,
  splatValue,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { constant, type Node, splitConstant } from "../graph.ts";
import { mapParts, resize } from "./conversions.ts";
import { IntegerRules } from "./integers.ts";
import {
  extractLane,
  fromLanes,
  gatherLanes,
  laneOf,
  range,
  replaceLane,
  scalarSelect,
  splat,
  splatConstant,
  type Vector,
} from "./lanes.ts";
import { maskFromBits } from "./memory.ts";
import { scalarOperation } from "./scalars.ts";
import { integerShape, isWide, type Operation, registerOf, shapeOf, Unsupported } from "./types.ts";
import { asVectorType, isMask, type Lowered, type Values } from "./values.ts";
import { alike, maskBits, selectLanes, vectorOperation } from "./vectors.ts";
import { wideOperation } from "./wide.ts";

/** The operators that the host computes, under their names in C. */
const LIBRARY = /^(?:frem|fma|pow|powi|ldexp|exp(?:2|10)?|log(?:2|10)?|a?(?:sin|cos|tan)|(?:sin|cos|tan)h|atan2)$/;

export function applyToScalars(values: Values, operation: Operation, args: readonly Node[]): Node {
  const { g, linker } = values;
  const direct = scalarOperation(g, operation, args);
  if (direct !== undefined) return direct;
  const { name, result } = operation;
  if (!LIBRARY.test(name)) throw new Unsupported(`the intrinsic llvm.${name}`);
  const symbol = (name === "frem" ? "fmod" : name) + (result.bits === 32 ? "f" : "");
  const call = g.effect("call", args, [registerOf(result)]);
  call.target = linker.imported(
    symbol,
    linker.signature(
      args.map(({ type }) => type),
      [registerOf(result)],
    ),
  );
  return call.results[0];
}

/** The vector of which this one is a truncation, if the lanes of both are whole ones. */
function beforeTruncation(values: Values, value: Value): Vector | undefined {
  const isWhole = ({ type }: Value): boolean => [8, 16, 32, 64].includes(values.types.scalar(type).bits);
  return isOpcode(value, "trunc") && isWhole(value) && isWhole(value.value) ? values.vector(value.value) : undefined;
}

/** To truncate and then extend or convert, the lanes need not move twice. */
function widenedInPlace(values: Values, { name, source, result }: Operation, operand: Value): Vector | undefined {
  const { g } = values;
  const wide = /^([sz]ext|[su]itofp)$/.test(name) ? beforeTruncation(values, operand) : undefined;
  if (wide === undefined || (wide.shape.bits > result.bits && result.kind !== "int")) return undefined;
  const { shape } = wide;
  const spare = constant("i32", shape.bits - source.bits);
  const extended = mapParts(wide, shape, (part) =>
    name[0] === "s"
      ? g.op(`${shape.name}.shr_s`, g.op(`${shape.name}.shl`, part, spare), spare)
      : g.op("v128.and", part, splatConstant(shape, (1n << BigInt(source.bits)) - 1n)),
  );
  if (result.kind === "int")
    return shapeOf(result).bits === result.bits ? resize(g, extended, result.bits, true) : undefined;
  return vectorOperation(g, { name: "sitofp", source: values.types.scalar(intType(shape.bits)), result }, [extended]);
}

/** Whether each lane is all ones or all zeros, as are the flags of a loop that ends on data. */
function isFlag(start: Value): boolean {
  const sources = new Set([start]);
  for (const value of sources) {
    if (isOpcode(value, "phi") || isOpcode(value, "select"))
      for (const operand of value.operands.slice(value.opcode === "phi" ? 0 : 1)) sources.add(operand);
    else if (!isZeroConstant(value) && splatValue(value) !== constInt(scalarType(value.type), -1)) return false;
  }
  return true;
}

/** An operator that works on each lane alone. */
export function applyOperator(
  values: Values,
  name: string,
  type: Type,
  operands: readonly Value[],
  predicate?: string,
): Lowered {
  if (isWide(type) || isWide(operands[0].type)) return wideOperation(values, name, type, operands, predicate);
  const { types } = values;
  const operation = { name, predicate, source: types.scalar(operands[0].type), result: types.scalar(type) };
  if (type.kind !== "vector")
    return [
      applyToScalars(
        values,
        operation,
        operands.map((operand) => values.scalar(operand)),
      ),
    ];
  if (predicate === "slt" && operation.source.bits >= 8 && isZeroConstant(operands[1]) && isFlag(operands[0]))
    return values.vector(operands[0]);
  const widened = widenedInPlace(values, operation, operands[0]);
  if (widened !== undefined) return widened;
  const vectors = operands.filter((operand) => operand.type.kind === "vector").map((operand) => values.vector(operand));
  const lane = (index: number): Node =>
    applyToScalars(
      values,
      operation,
      operands.map((operand) => values.lane(operand, index)),
    );
  return vectorOperation(values.g, operation, vectors) ?? values.fromLanes(type, range(type.length).map(lane));
}

export function bitcast(values: Values, value: Value, type: Type): Lowered {
  const { g, types } = values;
  if (value.type === type) return values.get(value);
  const sides = [value.type, type];
  if (sides.includes(i128) && sides.some((side) => side.kind === "vector" && !isMask(side))) {
    const [parts, words] = [values.parts(value), integerShape(64)];
    return type === i128
      ? range(2).map((lane) => extractLane(g, words, parts[0], lane))
      : fromLanes(g, words, parts).parts;
  }
  const [source, result] = [types.scalar(value.type), types.scalar(type)];
  for (const { kind, text, lane } of [
    { ...value.type, lane: source },
    { ...type, lane: result },
  ])
    if (kind === "vector" && lane.bits !== 1 && shapeOf(lane).bits !== lane.bits)
      throw new Unsupported(`a bitcast of ${text}`);
  const size = types.layout.sizeInBits(type);
  const [fromParts, toParts] = sides.map((side) => side.kind === "vector" && !isMask(side));
  if (fromParts && toParts) return values.parts(value);
  if (size > 64) throw new Unsupported(`a bitcast from ${value.type} to ${type}`);
  const rules = new IntegerRules(g, size);
  const shape = integerShape(Math.max(size, 32));
  let bits: Node;
  if (fromParts) bits = rules.wrap(extractLane(g, shape, values.parts(value)[0], 0));
  else if (isMask(value.type)) bits = maskBits(g, values.vector(value));
  else bits = source.kind === "float" ? rules.op(`reinterpret_f${size}`, values.scalar(value)) : values.scalar(value);
  if (toParts) return [splat(g, shape, bits)];
  if (type.kind === "vector") return maskFromBits(values, type, bits);
  return [result.kind === "float" ? g.op(`f${size}.reinterpret_i${size}`, bits) : bits];
}

export function select(values: Values, { condition, trueValue, falseValue, type }: SelectInst): Lowered {
  const { g } = values;
  if (condition.type.kind !== "vector") {
    const no = values.parts(falseValue);
    return values.parts(trueValue).map((part, index) => scalarSelect(g, values.scalar(condition), part, no[index]));
  }
  const vectors = [condition, trueValue, falseValue].map((operand) => values.vector(operand));
  const [mask, yes, no] = isMask(type) ? alike(g, vectors) : vectors;
  return selectLanes(g, mask, yes, no);
}

export function elementAddress(values: Values, { sourceType, pointer, indices, type }: GetElementPtrInst): Lowered {
  const { g, types } = values;
  const offset = types.layout.gepOffset(sourceType, indices);
  if (offset === null) throw new Unsupported(`an address within ${sourceType}`);
  const { bits } = types.scalar(type);
  const rules = new IntegerRules(g, bits);
  // Constants go last, where a load or a store can take them as its offset.
  let addend = offset.constant;
  let sum: Node | null = null;
  const terms = [{ index: pointer, scale: 1n }, ...offset.terms];
  for (const { index, scale } of terms.filter((term) => term.index.type.kind !== "vector")) {
    const [variable, known] = splitConstant(values.resized(index, bits, true));
    addend += known * scale;
    if (variable === null) continue;
    const scaled = scale === 1n ? variable : rules.op("mul", variable, scale);
    sum = sum === null ? scaled : rules.op("add", sum, scaled);
  }
  const start = g.plus(sum ?? rules.number(0), addend);
  if (type.kind !== "vector") return [start];
  const shape = types.shape(type);
  const spread = splat(g, shape, start);
  let parts = types.parts(type).map(() => spread);
  for (const { index, scale } of terms.filter((term) => term.index.type.kind === "vector")) {
    const lane = types.scalar(index.type);
    if (lane.bits !== 1 && shapeOf(lane).bits !== lane.bits) throw new Unsupported(`an index of type ${index.type}`);
    parts = resize(g, values.vector(index), bits, bits > lane.bits).parts.map((part, at) =>
      g.op(
        `${shape.name}.add`,
        parts[at],
        scale === 1n ? part : g.op(`${shape.name}.mul`, part, splatConstant(shape, scale)),
      ),
    );
  }
  return parts;
}

function isLane(values: Values, index: Value, lane: number): Node {
  return values.g.op("i64.eq", values.resized(index, 64, false), constant("i64", lane));
}

export function extractElement(values: Values, { vector, index }: ExtractElementInst): Lowered {
  const { length } = asVectorType(vector.type);
  if (index.kind === "int") {
    const lane = index.unsigned < length ? Number(index.unsigned) : 0;
    const wide = beforeTruncation(values, vector);
    if (wide === undefined) return [values.lane(vector, lane)];
    const { shape } = values.vector(vector);
    return [laneOf(values.g, { ...wide, shape }, (lane * wide.shape.bits) / shape.bits)];
  }
  const lanes = range(length).map((lane) => values.lane(vector, lane));
  return [lanes.reduce((rest, node, lane) => values.g.select(isLane(values, index, lane), node, rest))];
}

export function insertElement(values: Values, { vector, value, index }: InsertElementInst): Vector {
  const { g } = values;
  const type = asVectorType(vector.type);
  const scalar = values.scalar(value);
  if (index.kind !== "int")
    return values.fromLanes(
      type,
      range(type.length).map((lane) => g.select(isLane(values, index, lane), scalar, values.lane(vector, lane))),
    );
  const old = values.vector(vector);
  const { shape } = old;
  const position = Number(index.unsigned);
  const node = values.toLane(type, shape, scalar);
  return mapParts(old, shape, (part, at) => {
    if (at !== Math.floor(position / shape.count)) return part;
    return part === values.undefinedPart
      ? splat(g, shape, node)
      : replaceLane(g, shape, part, position % shape.count, node);
  });
}

export function shuffleVector(values: Values, { lhs, rhs, mask, type }: ShuffleVectorInst): Vector {
  const { g } = values;
  const operands = [values.vector(lhs), values.vector(rhs)];
  const sides = isMask(type) ? alike(g, operands) : operands;
  const [{ shape, length }] = sides;
  const sources = mask.map((index) => {
    if (index < 0) return null;
    const lane = index % length;
    return { part: sides[index < length ? 0 : 1].parts[Math.floor(lane / shape.count)], lane: lane % shape.count };
  });
  const parts = range(Math.ceil(mask.length / shape.count)).map((at) =>
    gatherLanes(g, shape, sources.slice(at * shape.count, (at + 1) * shape.count)),
  );
  return { parts, shape, length: mask.length };
}

/** Where a member's parts start among those of its aggregate. */
function firstPart({ types }: Values, { aggregate, path }: ExtractValueInst | InsertValueInst): number {
  let type = aggregate.type;
  let start = 0;
  for (const index of path) {
    for (const member of types.members(type).slice(0, index)) start += types.parts(member.type).length;
    type = elementTypeAt(type, index) ?? type;
  }
  return start;
}

export function extractValue(values: Values, instruction: ExtractValueInst): Lowered {
  const start = firstPart(values, instruction);
  return values.parts(instruction.aggregate).slice(start, start + values.types.parts(instruction.type).length);
}

export function insertValue(values: Values, instruction: InsertValueInst): Lowered {
  const parts = values.parts(instruction.value);
  return values.parts(instruction.aggregate).toSpliced(firstPart(values, instruction), parts.length, ...parts);
}
