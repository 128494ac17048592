/**
 * How IR values are held. An integer lies in an i32 or i64 with zeros above it, and a pointer is the integer of its
 * width. A vector fills as many v128s as it needs, with anything in the spare lanes. An aggregate is its leaves in a row.
 */
import { type DataLayout, type FloatType, type IntType, intType, type Type, type VectorType } from "../../ir/index.ts";
import type { ValueType } from "../binary/opcodes.ts";

/** Thrown where the place is not known; the function's lowering adds it. */
export class Unsupported extends Error {}

export type Scalar = IntType | FloatType;

/** How a v128 is divided into lanes. */
export interface LaneLayout {
  readonly name: string;
  readonly bits: number;
  readonly count: number;
  readonly scalar: ValueType;
}

function makeShape(letter: "i" | "f", bits: number): LaneLayout {
  const scalar: ValueType = `${letter}${bits === 64 ? 64 : 32}`;
  return { name: `${letter}${bits}x${128 / bits}`, bits, count: 128 / bits, scalar };
}

const INTEGER_SHAPES = [8, 16, 32, 64].map((bits) => makeShape("i", bits));
const FLOAT_SHAPES = [32, 64].map((bits) => makeShape("f", bits));

/** The narrowest lanes that hold so many bits. */
export function integerShape(bits: number): LaneLayout {
  return INTEGER_SHAPES[bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3];
}

export function shapeOf(lane: Scalar): LaneLayout {
  return lane.kind === "int" ? integerShape(lane.bits) : FLOAT_SHAPES[lane.bits / 32 - 1];
}

export function registerOf(type: Scalar): ValueType {
  return shapeOf(type).scalar;
}

/** Engines allow a function 1000 parameters and as many results. */
export const MOST_PARTS = 1000;

export class Representation {
  readonly pointer: IntType;

  constructor(readonly layout: DataLayout) {
    this.pointer = layout.intPtrType();
  }

  /** Of a vector, its lanes' type. */
  scalar(type: Type): Scalar {
    if (type.kind === "vector" && !type.scalable) return this.scalar(type.element);
    if (type.kind === "ptr") return intType(this.layout.pointerBits(type.addressSpace));
    if ((type.kind === "int" && type.bits <= 64) || (type.kind === "float" && (type.bits === 32 || type.bits === 64)))
      return type;
    throw new Unsupported(`the type ${type}`);
  }

  /** A mask's lanes are all ones or all zeros. They have any width, but this one where blocks or functions meet. */
  shape(type: VectorType): LaneLayout {
    const lane = this.scalar(type);
    return lane.bits === 1 ? integerShape(128 / type.length) : shapeOf(lane);
  }

  parts(type: Type): ValueType[] {
    if (type.kind === "void") return [];
    if (isWide(type)) return ["i64", "i64"];
    if (type.kind === "struct") return type.fields.flatMap((field) => this.parts(field));
    if (type.kind !== "vector" && type.kind !== "array") return [registerOf(this.scalar(type))];
    const each: ValueType[] = type.kind === "vector" ? ["v128"] : this.parts(type.element);
    const count = type.kind === "vector" ? Math.ceil(type.length / this.shape(type).count) : type.length;
    if (count * each.length > MOST_PARTS) throw new Unsupported(`a value as large as ${type}`);
    return Array.from({ length: count }, () => each).flat();
  }

  /** The types and byte offsets of an aggregate's members. */
  members(type: Type): { type: Type; offset: number }[] {
    if (type.kind === "struct")
      return this.layout.structLayout(type).offsets.map((offset, index) => ({ type: type.fields[index], offset }));
    if (type.kind !== "array") return [];
    const size = this.layout.allocSize(type.element);
    return Array.from({ length: type.length }, (_, index) => ({ type: type.element, offset: index * size }));
  }
}

/** The brand keeps a failed test from ruling out every integer. */
export function isWide(type: Type): type is IntType & { readonly brand: "wide" } {
  return type.kind === "int" && type.bits > 64 && type.bits <= 128;
}

export function isAggregate(type: Type): boolean {
  return type.kind === "struct" || type.kind === "array";
}

/** One operator of the IR on one lane: an opcode, or an intrinsic's name. */
export interface Operation {
  readonly name: string;
  readonly predicate?: string;
  /** The type of the first operand. */
  readonly source: Scalar;
  readonly result: Scalar;
}
