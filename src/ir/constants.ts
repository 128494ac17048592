/**
 * Constants. Integers, floats, `null`, `undef`, `poison`, `zeroinitializer` and vectors of these are interned on
 * their type, so `===` compares them; they have no use lists. For the rest there is `sameValue`.
 */
import type { BasicBlock } from "./basic-block.ts";
import { bitsToNumber, numberToBits } from "./float-bits.ts";
import type { GlobalValue } from "./globals.ts";
import type { ValueMetadata } from "./metadata.ts";
import type { Opcode, Predicate } from "./opcodes.ts";
import {
  type ArrayType,
  arrayType,
  elementTypeAt,
  type FloatType,
  type IntType,
  i1,
  i8,
  ptr,
  type Type,
  vectorType,
} from "./types.ts";
import { IRError, makeUses, type Use, UserBase, type Value, ValueBase } from "./value.ts";

export type Constant =
  ConstantInt | ConstantFloat | ConstantMarker | ConstantBytes | ConstantAggregate | ConstantExpr | GlobalValue;

/** @internal */
export type ConstantPool = Map<number | bigint | string, Constant>;

export abstract class SharedValue extends ValueBase {
  firstUse: Use | null = null;
  /** @internal */ mentions: ValueMetadata[] | null = null;
  /** @internal */ override attachUse(): void {}
  /** @internal */ override attachMention(): void {}
}

/** A negative constant of the widest type would take a megabyte. */
const MAX_CACHED_BITS = 128;

export class ConstantInt extends SharedValue {
  readonly kind = "int";
  /** Worked out once, since each operation on a bigint is a call into the engine. */
  private readonly bits: bigint;
  private readonly rounded: number;

  /** @internal */
  constructor(
    readonly type: IntType,
    /** Read as signed, so `i1 true` is -1n. */
    readonly value: bigint,
  ) {
    super();
    this.bits = value < 0n && type.bits <= MAX_CACHED_BITS ? BigInt.asUintN(type.bits, value) : value;
    this.rounded = Number(value);
  }

  get unsigned(): bigint {
    return this.type.bits <= MAX_CACHED_BITS ? this.bits : BigInt.asUintN(this.type.bits, this.value);
  }

  /** The signed value as a number: rounded beyond 2^53. */
  get number(): number {
    return this.rounded;
  }

  get isZero(): boolean {
    return this.rounded === 0;
  }

  get isOne(): boolean {
    return this.rounded === (this.type.bits === 1 ? -1 : 1);
  }

  get isAllOnes(): boolean {
    return this.rounded === -1;
  }
}

export class ConstantFloat extends SharedValue {
  readonly kind = "float";
  /** Exact for types of up to 64 bits. */
  readonly value: number;

  /** @internal */
  constructor(
    readonly type: FloatType,
    readonly bits: bigint,
  ) {
    super();
    this.value = bitsToNumber(type.text, bits);
  }
}

/** `null`, `undef`, `poison`, `zeroinitializer` (never of an integer, float or pointer type) or the token `none`. */
export type ConstantMarker = { [K in MarkerKind]: Marker<K> }[MarkerKind];
type MarkerKind = "null" | "undef" | "poison" | "zero" | "none";

class Marker<K extends MarkerKind> extends SharedValue {
  constructor(
    readonly kind: K,
    readonly type: Type,
  ) {
    super();
  }
}

/** `c"..."`. */
export class ConstantBytes extends SharedValue {
  readonly kind = "bytes";
  readonly type: ArrayType;

  constructor(readonly bytes: Uint8Array) {
    super();
    this.type = arrayType(bytes.length, i8);
  }
}

abstract class CompoundConstant extends UserBase {
  firstUse: Use | null = null;
  /** @internal */ mentions: ValueMetadata[] | null = null;
  operandUses: Use[];

  constructor(
    readonly type: Type,
    operands: readonly (Constant | BasicBlock)[],
  ) {
    super();
    this.operandUses = makeUses(this, operands);
  }
}

/** An array, struct or fixed vector, element by element. Make one with `constAggregate`. */
export class ConstantAggregate extends CompoundConstant {
  readonly kind = "aggregate";
  /** @internal */ interned = false;

  get elements(): Constant[] {
    return this.operands as Constant[];
  }

  /** @internal */
  override attachUse(use: Use): void {
    if (!this.interned) super.attachUse(use);
  }

  /** @internal */
  override attachMention(mention: ValueMetadata): void {
    if (!this.interned) super.attachMention(mention);
  }
}

/** `splat` is only for scalable vectors. The operands of `blockaddress` are a function and a block. */
export type ConstantOperator = Opcode | "splat" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth";

/** A constant computed from others, such as `getelementptr (i8, ptr @g, i64 4)`. Operands are as in the instruction. */
export class ConstantExpr extends CompoundConstant {
  readonly kind = "expr";
  flags = 0;
  /** Of a `getelementptr`. */
  sourceType: Type | null = null;
  /** Of a `getelementptr`: a range of bytes, or before LLVM 19 the number of the marked operand. */
  inRange: readonly [bigint, bigint] | number | null = null;
  predicate: Predicate | null = null;

  constructor(
    readonly opcode: ConstantOperator,
    type: Type,
    operands: readonly (Constant | BasicBlock)[],
  ) {
    super(type, operands);
  }
}

export class InlineAsm extends SharedValue {
  readonly kind = "asm";
  readonly type: Type = ptr;

  constructor(
    readonly assembly: string,
    readonly constraints: string,
    /** Any of `sideeffect`, `alignstack`, `inteldialect` and `unwind`, in that order. */
    readonly options: readonly string[],
  ) {
    super();
  }
}

function poolOf(type: Type): ConstantPool {
  type.constants ??= new Map();
  return type.constants;
}

function remember<C extends Constant>(type: Type, key: number | bigint | string, constant: C): C {
  poolOf(type).set(key, constant);
  return constant;
}

/** The value wraps to the type's width. */
export function constInt(type: Type, value: number | bigint): ConstantInt {
  if (type.kind !== "int") throw new IRError(`an integer constant cannot have type ${type}`);
  const known = typeof value === "number" ? poolOf(type).get(value) : undefined;
  if (known !== undefined) return known as ConstantInt;
  const signed = BigInt.asIntN(type.bits, BigInt(value));
  const number = Number(signed);
  // Maps hash a bigint by its lowest word alone.
  const key = Number.isSafeInteger(number) ? number : signed.toString(32);
  return (poolOf(type).get(key) as ConstantInt | undefined) ?? remember(type, key, new ConstantInt(type, signed));
}

export function constBool(value: boolean): ConstantInt {
  return constInt(i1, value ? -1 : 0);
}

export function constFloatFromBits(type: Type, bits: bigint): ConstantFloat {
  if (type.kind !== "float") throw new IRError(`a floating-point constant cannot have type ${type}`);
  if (BigInt.asUintN(type.bits, bits) !== bits) throw new IRError(`${type} has only ${type.bits} bits`);
  const key = bits.toString(32);
  // The prefix keeps the digits apart from the markers' names.
  const known = poolOf(type).get(`#${key}`) as ConstantFloat | undefined;
  return known ?? remember(type, `#${key}`, new ConstantFloat(type, bits));
}

/** The value is rounded to the nearest of the type. */
export function constFloat(type: Type, value: number): ConstantFloat {
  return constFloatFromBits(type, type.kind === "float" ? numberToBits(type.text, value) : 0n);
}

function marker(kind: MarkerKind, type: Type): ConstantMarker {
  if (type.kind === "void" || type.kind === "function") throw new IRError(`there is no constant of type ${type}`);
  return (poolOf(type).get(kind) ?? remember(type, kind, new Marker(kind, type) as ConstantMarker)) as ConstantMarker;
}

export const constUndef = (type: Type): ConstantMarker => marker("undef", type);
export const constPoison = (type: Type): ConstantMarker => marker("poison", type);

/** 0, +0.0, `null`, `none` or `zeroinitializer`, as suits the type. */
export function constZero(type: Type): Constant {
  if (type.kind === "int") return constInt(type, 0);
  if (type.kind === "float") return constFloatFromBits(type, 0n);
  return marker(type.kind === "ptr" ? "null" : type.kind === "token" ? "none" : "zero", type);
}

/** An integer or float constant, or a vector with one in every lane. */
export function constNumber(type: Type, value: number | bigint): Constant {
  if (type.kind === "vector") return constSplat(type.length, constNumber(type.element, value), type.scalable);
  return type.kind === "float" ? constFloat(type, Number(value)) : constInt(type, value);
}

function laneKey(lane: Constant): string | null {
  if (lane.kind === "int") return lane.value.toString(32);
  if (lane.kind === "float") return lane.bits.toString(32);
  return lane instanceof Marker ? `.${lane.kind}` : null;
}

/** As in LLVM, elements that are all zero, all `undef` or all `poison` give that marker. */
export function constAggregate(type: Type, elements: readonly Constant[]): Constant {
  const fits = (element: Constant, index: number): boolean =>
    element?.type === elementTypeAt(type, index) && isConstant(element);
  if (
    !elements.every(fits) ||
    elementTypeAt(type, elements.length) !== null ||
    !["array", "struct", "vector"].includes(type.kind)
  )
    throw new IRError(`these elements do not make a constant of type ${type}`);
  if (elements.every(isZeroConstant)) return constZero(type);
  if (elements.every((element) => element.kind === "poison")) return constPoison(type);
  if (elements.every((element) => element.kind === "undef")) return constUndef(type);
  const keys = type.kind === "vector" ? elements.map(laneKey) : [null];
  if (keys.includes(null)) return new ConstantAggregate(type, elements);
  const key = `<${keys.join()}`;
  const known = poolOf(type).get(key);
  if (known !== undefined) return known;
  const vector = new ConstantAggregate(type, elements);
  vector.interned = true;
  return remember(type, key, vector);
}

export function constVector(lanes: readonly Constant[]): Constant {
  return constAggregate(vectorType(lanes.length, lanes[0]?.type), lanes);
}

export function constSplat(length: number, lane: Constant, scalable = false): Constant {
  if (!scalable) return constVector(new Array<Constant>(length).fill(lane));
  const type = vectorType(length, lane.type, true);
  return isZeroConstant(lane) ? constZero(type) : new ConstantExpr("splat", type, [lane]);
}

export function isConstant(value: Value): value is Constant {
  const kind = value.kind;
  return kind !== "instruction" && kind !== "argument" && kind !== "block" && kind !== "asm" && kind !== "metadata";
}

/** Whether all its bits are zero. So -0.0 is not. */
export function isZeroConstant(value: Value): boolean {
  if (value.kind === "int") return value.isZero;
  if (value.kind === "float") return value.bits === 0n;
  return value.kind === "null" || value.kind === "zero";
}

/** An element of a constant array, struct or vector in any of their forms; null when it is not known. */
export function constantElement(value: Value, index: number): Constant | null {
  const type = elementTypeAt(value.type, index);
  if (type === null) return null;
  if (value.kind === "aggregate") return value.operand(index) as Constant;
  if (value.kind === "bytes") return constInt(i8, value.bytes[index]);
  if (value.kind === "zero") return constZero(type);
  if (value.kind === "undef" || value.kind === "poison") return marker(value.kind, type);
  return value.kind === "expr" && value.opcode === "splat" ? (value.operand(0) as Constant) : null;
}

/** The constant in every lane of a constant vector, or null. */
export function splatValue(value: Value): Constant | null {
  if (value.type.kind !== "vector") return null;
  const first = constantElement(value, 0);
  return value.kind !== "aggregate" || value.operandUses.every((use) => use.value === first) ? first : null;
}

/** Whether two values are one, or are constants written alike. */
export function sameValue(a: Value, b: Value): boolean {
  return a === b || (a.type === b.type && a.kind !== "instruction" && sameContents(a, b));
}

function sameContents(a: Value, b: Value): boolean {
  if (a.kind === "bytes" && b.kind === "bytes") return a.bytes.every((byte, index) => byte === b.bytes[index]);
  if (a.kind === "expr" && b.kind === "expr") {
    const alike = a.opcode === b.opcode && a.flags === b.flags && a.sourceType === b.sourceType;
    if (!alike || a.predicate !== b.predicate || String(a.inRange) !== String(b.inRange)) return false;
  } else if (a.kind !== "aggregate" || b.kind !== "aggregate") return false;
  return a.operandCount === b.operandCount && a.operandUses.every((use) => sameValue(use.value, b.operand(use.index)));
}
