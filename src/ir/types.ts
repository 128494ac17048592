/**
 * Types. All but named structs are interned, so `===` compares them and no context is needed.
 * A derived type is remembered by its youngest part, so types built on a module's structs die with that module.
 */
import type { ConstantPool } from "./constants.ts";
import { IRError } from "./misuse.ts";
import { quote, spellName } from "./strings.ts";

export type Type =
  | IntType
  | ByteType
  | FloatType
  | PointerType
  | VectorType
  | ArrayType
  | StructType
  | FunctionType
  | TargetType
  | SimpleType;

interface TypeBase {
  /** The type as LLVM writes it. Also what `toString` gives. */
  readonly text: string;
  /** @internal */ readonly id: number;
  /** @internal */ derived: Map<string, Type> | null;
  /** @internal */ constants: ConstantPool | null;
}

export interface SimpleType extends TypeBase {
  readonly kind: "void" | "label" | "metadata" | "token" | "x86_amx" | "x86_mmx";
}
export interface IntType extends TypeBase {
  readonly kind: "int";
  readonly bits: number;
}
/** `b8`: the contents of memory, which can only be moved and bitcast. A constant is a `bitcast` of an integer. */
export interface ByteType extends TypeBase {
  readonly kind: "byte";
  readonly bits: number;
}
export type FloatFormat = "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128";
export interface FloatType extends TypeBase {
  readonly kind: "float";
  readonly text: FloatFormat;
  readonly bits: number;
}
export interface PointerType extends TypeBase {
  readonly kind: "ptr";
  readonly addressSpace: number;
}
export interface VectorType extends TypeBase {
  readonly kind: "vector";
  /** The number of lanes; for a scalable vector, its minimum. */
  readonly length: number;
  readonly element: Type;
  readonly scalable: boolean;
}
export interface ArrayType extends TypeBase {
  readonly kind: "array";
  readonly length: number;
  readonly element: Type;
}
export interface StructType extends TypeBase {
  readonly kind: "struct";
  /** Null for a literal struct such as `{ i32, ptr }`. */
  readonly name: string | null;
  fields: readonly Type[];
  packed: boolean;
  opaque: boolean;
}
export interface FunctionType extends TypeBase {
  readonly kind: "function";
  readonly returnType: Type;
  readonly params: readonly Type[];
  readonly variadic: boolean;
}
export interface TargetType extends TypeBase {
  readonly kind: "target";
  readonly name: string;
  readonly params: readonly Type[];
  readonly integers: readonly number[];
}

let nextId = 0;

/** The one object shape behind every type. */
class TypeNode {
  kind = "";
  text = "";
  id = nextId++;
  derived = null;
  constants = null;
  bits = 0;
  addressSpace = 0;
  length = 0;
  element = null;
  scalable = false;
  name = null;
  fields = null;
  packed = false;
  opaque = false;
  returnType = null;
  params = null;
  variadic = false;
  integers = null;

  toString(): string {
    return this.text;
  }
}

type Description<T extends Type> = Omit<T, "id" | "derived" | "constants">;

function makeType<T extends Type>(description: Description<T>): T {
  return Object.assign(new TypeNode(), description) as unknown as T;
}

export const voidType: SimpleType = makeType({ kind: "void", text: "void" });
export const labelType: SimpleType = makeType({ kind: "label", text: "label" });
export const metadataType: SimpleType = makeType({ kind: "metadata", text: "metadata" });
export const tokenType: SimpleType = makeType({ kind: "token", text: "token" });
export const amxType: SimpleType = makeType({ kind: "x86_amx", text: "x86_amx" });
export const mmxType: SimpleType = makeType({ kind: "x86_mmx", text: "x86_mmx" });

const NOT_DATA = ["void", "label", "metadata", "function", "token"];
const LANES = ["int", "byte", "float", "ptr", "target"];

/** Which kinds of type may stand where. */
const PARTS = {
  "a vector": (kind) => LANES.includes(kind),
  "an array": (kind) => kind !== "x86_amx" && !NOT_DATA.includes(kind),
  "a struct": (kind) => !NOT_DATA.includes(kind),
  "a variable": (kind) => kind !== "x86_amx" && !NOT_DATA.includes(kind),
  "a parameter": (kind) => kind !== "void" && kind !== "function",
  "a function's result": (kind) => kind !== "function" && kind !== "label" && kind !== "metadata",
} satisfies Record<string, (kind: string) => boolean>;

/** @internal Why a type cannot stand in this place, or null. */
export function partFault(place: keyof typeof PARTS, part: Type): string | null {
  return part instanceof TypeNode && PARTS[place](part.kind) ? null : `${place} cannot hold ${part}`;
}

/** @internal */
export function checkPart(place: keyof typeof PARTS, part: Type): void {
  const fault = partFault(place, part);
  if (fault !== null) throw new IRError(fault);
}

function intern<T extends Type>(label: string, parts: readonly Type[], describe: () => Description<T>): T {
  let owner: Type = voidType;
  let key = label;
  for (const part of parts) {
    if (part.id > owner.id) owner = part;
    key += `,${part.id}`;
  }
  owner.derived ??= new Map();
  let type = owner.derived.get(key);
  if (type === undefined) {
    type = makeType(describe());
    owner.derived.set(key, type);
  }
  return type as T;
}

/** LLVM's own limit. */
export const MAX_INT_BITS = 1 << 23;

export function intType(bits: number): IntType {
  if (!Number.isInteger(bits) || bits < 1 || bits > MAX_INT_BITS) throw new RangeError(`there is no type i${bits}`);
  return intern<IntType>(`i${bits}`, [], () => ({ kind: "int", text: `i${bits}`, bits }));
}

export function byteType(bits: number): ByteType {
  return intern<ByteType>("b", [intType(bits)], () => ({ kind: "byte", text: `b${bits}`, bits }));
}

export function pointerType(addressSpace = 0): PointerType {
  return addressSpace === 0 ? ptr : internPointer(addressSpace);
}

function internPointer(addressSpace: number): PointerType {
  if (addressSpace !== (addressSpace & 0xffffff)) throw new RangeError(`there is no address space ${addressSpace}`);
  const text = addressSpace === 0 ? "ptr" : `ptr addrspace(${addressSpace})`;
  return intern<PointerType>(text, [], () => ({ kind: "ptr", text, addressSpace }));
}

const floatType = (text: FloatFormat, bits: number): FloatType => makeType<FloatType>({ kind: "float", text, bits });

export const i1: IntType = intType(1);
export const i8: IntType = intType(8);
export const i16: IntType = intType(16);
export const i32: IntType = intType(32);
export const i64: IntType = intType(64);
export const i128: IntType = intType(128);
export const ptr: PointerType = internPointer(0);
export const f16: FloatType = floatType("half", 16);
export const bf16: FloatType = floatType("bfloat", 16);
export const f32: FloatType = floatType("float", 32);
export const f64: FloatType = floatType("double", 64);
export const f80: FloatType = floatType("x86_fp80", 80);
export const f128: FloatType = floatType("fp128", 128);
export const ppcf128: FloatType = floatType("ppc_fp128", 128);

const list = (types: readonly Type[]): string => types.map((type) => type.text).join(", ");

export function vectorType(length: number, element: Type, scalable = false): VectorType {
  if (!Number.isInteger(length) || length < 1) throw new RangeError(`a vector cannot have ${length} lanes`);
  checkPart("a vector", element);
  const head = `<${scalable ? "vscale x " : ""}${length}`;
  return intern<VectorType>(head, [element], () => ({
    kind: "vector",
    text: `${head} x ${element.text}>`,
    length,
    element,
    scalable,
  }));
}

export function arrayType(length: number | bigint, element: Type): ArrayType {
  if (!Number.isInteger(Number(length)) || length < 0) throw new RangeError(`an array cannot have ${length} elements`);
  checkPart("an array", element);
  return intern<ArrayType>(`[${length}`, [element], () => ({
    kind: "array",
    text: `[${length} x ${element.text}]`,
    length: Number(length),
    element,
  }));
}

export function structBodyText(fields: readonly Type[], packed: boolean): string {
  const body = fields.length === 0 ? "{}" : `{ ${list(fields)} }`;
  return packed ? `<${body}>` : body;
}

export function structType(fields: readonly Type[], packed = false): StructType {
  for (const field of fields) checkPart("a struct", field);
  return intern<StructType>(packed ? "<{" : "{", fields, () => ({
    kind: "struct",
    text: structBodyText(fields, packed),
    name: null,
    fields: [...fields],
    packed,
    opaque: false,
  }));
}

/** @internal A new opaque struct, named or numbered. Users call `Module.addStruct`. */
export function identifiedStruct(name: string | number): StructType {
  const text = `%${typeof name === "number" ? name : spellName(name)}`;
  return makeType<StructType>({ kind: "struct", text, name: String(name), fields: [], packed: false, opaque: true });
}

export function functionType(returnType: Type, params: readonly Type[], variadic = false): FunctionType {
  checkPart("a function's result", returnType);
  for (const param of params) checkPart("a parameter", param);
  return intern<FunctionType>(variadic ? "(..." : "(", [returnType, ...params], () => ({
    kind: "function",
    text: `${returnType.text} (${[...params, ...(variadic ? ["..."] : [])].join(", ")})`,
    returnType,
    params: [...params],
    variadic,
  }));
}

export function targetType(name: string, params: readonly Type[], integers: readonly number[]): TargetType {
  const text = `target(${[quote(name), ...params, ...integers].join(", ")})`;
  return intern<TargetType>(text, params, () => ({ kind: "target", text, name, params, integers }));
}

/** A vector's element type; any other type itself. */
export function scalarType(type: Type): Type {
  return type.kind === "vector" ? type.element : type;
}

/** `scalar`, with as many lanes as `shape` has. */
export function withShapeOf(shape: Type, scalar: Type): Type {
  return shape.kind === "vector" ? vectorType(shape.length, scalar, shape.scalable) : scalar;
}

/** The type of a struct's, array's or vector's element, or null when there is none at `index`. */
export function elementTypeAt(type: Type, index: number): Type | null {
  if (type.kind === "struct") return type.fields[index] ?? null;
  if (type.kind === "array" || type.kind === "vector") return index >= 0 && index < type.length ? type.element : null;
  return null;
}

/** The bits of an integer, a float or a vector of these; 0 for other types, whose size depends on the data layout. */
export function primitiveBits(type: Type): number {
  if (type.kind === "vector") return type.length * primitiveBits(type.element);
  if (type.kind === "x86_mmx") return 64;
  if (type.kind === "x86_amx") return 8192;
  return type.kind === "int" || type.kind === "float" || type.kind === "byte" ? type.bits : 0;
}
