/** What each IR value of a function has become. */
import { constantElement, isConstant, type Type, type Value, type VectorType } from "../../ir/index.ts";
import { constant, type Graph, type Node } from "../graph.ts";
import type { Linker } from "../linker.ts";
import { resizeMask } from "./conversions.ts";
import { IntegerRules } from "./integers.ts";
import { fromLanes, laneOf, range, type Vector } from "./lanes.ts";
import { isAggregate, isWide, type LaneLayout, type Representation, registerOf, Unsupported } from "./types.ts";

/** A scalar's or an aggregate's nodes, or a vector. */
export type Lowered = readonly Node[] | Vector;

export const isMask = (type: Type): boolean => type.kind === "vector" && type.element.text === "i1";

export function asVectorType(type: Type): VectorType {
  if (type.kind !== "vector") throw new Unsupported(`${type} in place of a vector`);
  return type;
}

export class Values {
  private readonly known = new Map<Value, Lowered>();
  readonly types: Representation;
  /** Each part of a vector that is `undef` or `poison`. */
  readonly undefinedPart = constant("v128", 0);

  constructor(
    readonly g: Graph,
    readonly linker: Linker,
  ) {
    this.types = linker.types;
  }

  define(value: Value, lowered: Lowered): void {
    this.known.set(value, lowered);
  }

  get(value: Value): Lowered {
    let lowered = this.known.get(value);
    if (lowered === undefined) {
      lowered = this.constant(value);
      this.known.set(value, lowered);
    }
    return lowered;
  }

  private constant(value: Value): Lowered {
    const { type } = value;
    if (!isConstant(value))
      throw new Unsupported(value.kind === "asm" ? "inline assembly" : `an operand of type ${type}`);
    const parts = this.types.parts(type);
    if (type.kind !== "vector" && !isAggregate(type))
      return parts.map((part, index) => constant(part, this.linker.bitsOf(value) >> BigInt(64 * index)));
    if (type.kind === "vector" && (value.kind === "undef" || value.kind === "poison"))
      return parts.map(() => this.undefinedPart);
    const element = (index: number): Value => {
      const found = constantElement(value, index);
      if (found === null) throw new Unsupported(`a constant expression of type ${type}`);
      return found;
    };
    if (type.kind !== "vector") return this.types.members(type).flatMap((_, index) => this.parts(element(index)));
    return this.fromLanes(
      type,
      range(type.length).map((index) => this.scalar(element(index))),
    );
  }

  scalar(value: Value): Node {
    return this.parts(value)[0];
  }

  vector(value: Value): Vector {
    return this.asVector(this.get(value), value.type);
  }

  asVector(lowered: Lowered, type: Type): Vector {
    if ("parts" in lowered) return lowered;
    const vectorType = asVectorType(type);
    return { parts: lowered, shape: this.types.shape(vectorType), length: vectorType.length };
  }

  /** In the form in which it passes between blocks and functions. */
  parts(value: Value): readonly Node[] {
    return this.asParts(this.get(value), value.type);
  }

  asParts(lowered: Lowered, type: Type): readonly Node[] {
    if (!("parts" in lowered)) return lowered;
    return (isMask(type) ? resizeMask(this.g, lowered, this.types.shape(asVectorType(type)).bits) : lowered).parts;
  }

  /** One lane of a vector; a scalar stands for all lanes. */
  lane(value: Value, index: number): Node {
    if (value.type.kind !== "vector") return this.scalar(value);
    const vector = this.vector(value);
    const lane = laneOf(this.g, vector, index);
    return isMask(value.type) ? new IntegerRules(this.g, vector.shape.bits).resize(lane, 1, false) : lane;
  }

  /** A scalar as it lies in a lane of this shape. */
  toLane(type: VectorType, shape: LaneLayout, node: Node): Node {
    return isMask(type) ? new IntegerRules(this.g, 1).resize(node, Math.max(32, shape.bits), true) : node;
  }

  fromLanes(type: VectorType, lanes: readonly Node[]): Vector {
    const shape = this.types.shape(type);
    return fromLanes(
      this.g,
      shape,
      lanes.map((lane) => this.toLane(type, shape, lane)),
    );
  }

  /** An integer or a pointer at another width. */
  resized(value: Value, bits: number, isSigned: boolean): Node {
    return new IntegerRules(this.g, this.types.scalar(value.type).bits).resize(this.scalar(value), bits, isSigned);
  }

  /** An i32 address as a pointer, which may have 64 bits. */
  pointerTo(address: Node): Node {
    return registerOf(this.types.pointer) === "i32" ? address : this.g.op("i64.extend_i32_u", address);
  }

  /** What a host passes may have anything above a narrow integer. */
  received(type: Type, parts: readonly Node[]): readonly Node[] {
    return type.kind === "int" && !isWide(type) ? [new IntegerRules(this.g, type.bits).wrap(parts[0])] : parts;
  }
}
