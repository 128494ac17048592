/** Sizes, alignments and offsets, from a module's `target datalayout`. All are in bytes unless a name says bits. */
import { splatValue } from "./constants.ts";
import { type IntType, intType, primitiveBits, type StructType, scalarType, type Type } from "./types.ts";
import { IRError, type Value } from "./value.ts";

interface Alignment {
  readonly abi: number;
  readonly preferred: number;
}
interface PointerLayout extends Alignment {
  readonly bits: number;
  readonly indexBits: number;
}
export interface StructLayout {
  readonly size: number;
  readonly align: number;
  readonly offsets: readonly number[];
}

/** An address as `constant + Σ index * scale` bytes from the base. Each index is sign-extended or truncated to the index width. */
export interface GepOffset {
  readonly constant: bigint;
  readonly terms: readonly { readonly index: Value; readonly scale: bigint }[];
}

const DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64";
const SPECIFICATION =
  /^(?:[eE]|[SPAG]\d+|F[in]\d+|m:[aelmowx]|ni(?::0*[1-9]\d*)+|n0*[1-9]\d*(?::0*[1-9]\d*)*|s[\d:]*|[ifv]\d+(?::\d+){1,2}|a0?(?::\d+){1,2}|p[ue]*\d*(?:\(\w+\))?(?::\d+){2,4})$/;

const roundUp = (size: number, align: number): number => Math.ceil(size / align) * align;
const powerOfTwoAtLeast = (size: number): number => 2 ** Math.ceil(Math.log2(Math.max(size, 1)));

export class DataLayout {
  bigEndian = false;
  programAddressSpace = 0;
  allocaAddressSpace = 0;
  globalsAddressSpace = 0;
  /** The widths, in bits, that the target's registers handle well. */
  nativeIntegers: readonly number[] = [];
  nonIntegralAddressSpaces: readonly number[] = [];
  /** By specification: "i64", "f80", "v128", "a0". */
  private readonly alignments = new Map<string, Alignment>();
  private readonly pointers = new Map<number, PointerLayout>();
  private readonly structs = new WeakMap<StructType, StructLayout>();

  /** Throws an IRError when the text is malformed. */
  constructor(readonly text: string) {
    for (const specification of (text === "" ? DEFAULTS : `${DEFAULTS}-${text}`).split("-")) this.read(specification);
  }

  private read(specification: string): void {
    const malformed = (): IRError => new IRError(`malformed data layout specification "${specification}"`);
    if (!SPECIFICATION.test(specification)) throw malformed();
    const [head, ...rest] = specification.split(":");
    const letter = head[0];
    const number = Number(/^\D*?(\d+|\(|$)/.exec(head)?.[1].replace("(", ""));
    const values = rest.map(Number);
    const alignment = (abi: number, preferred = abi): Alignment => {
      const valid = (bits: number): boolean => bits === powerOfTwoAtLeast(bits) && bits >= 8 && bits < 2 ** 16;
      if (!(valid(abi) || (abi === 0 && letter === "a")) || preferred < abi) throw malformed();
      if (preferred !== abi && !valid(preferred)) throw malformed();
      return { abi: Math.max(abi / 8, 1), preferred: Math.max(preferred / 8, 1) };
    };
    if (number >= 2 ** 24 || (head === "i8" && values[0] !== 8)) throw malformed();
    if ((letter === "S" || letter === "F") && number !== 0) alignment(number);
    if (letter === "e" || letter === "E") this.bigEndian = letter === "E";
    else if (letter === "P") this.programAddressSpace = number;
    else if (letter === "A") this.allocaAddressSpace = number;
    else if (letter === "G") this.globalsAddressSpace = number;
    else if (head === "ni") this.nonIntegralAddressSpaces = values;
    else if (letter === "n") this.nativeIntegers = [number, ...values];
    else if (letter === "p") {
      const [bits, abi, preferred, indexBits = bits] = values;
      if (indexBits === 0 || indexBits > bits || bits >= 2 ** 23) throw malformed();
      this.pointers.set(number, { bits, indexBits, ...alignment(abi, preferred) });
    } else if ("ifva".includes(letter)) this.alignments.set(letter + number, alignment(values[0], values[1]));
  }

  private pointer(addressSpace: number): PointerLayout {
    return this.pointers.get(addressSpace) ?? (this.pointers.get(0) as PointerLayout);
  }

  pointerBits(addressSpace = 0): number {
    return this.pointer(addressSpace).bits;
  }

  /** The integer type in which `getelementptr` computes offsets. */
  indexType(addressSpace = 0): IntType {
    return intType(this.pointer(addressSpace).indexBits);
  }

  /** The integer type as wide as a pointer. */
  intPtrType(addressSpace = 0): IntType {
    return intType(this.pointerBits(addressSpace));
  }

  /** For a scalable vector, sizes are those at vscale = 1. Throws for a type that has no size. */
  sizeInBits(type: Type): number {
    if (type.kind === "ptr") return this.pointerBits(type.addressSpace);
    if (type.kind === "vector") return type.length * this.sizeInBits(type.element);
    if (type.kind === "array") return type.length * this.allocSize(type.element) * 8;
    if (type.kind === "struct") return this.structLayout(type).size * 8;
    const bits = primitiveBits(type);
    if (bits === 0) throw new IRError(`the type ${type} has no size`);
    return bits;
  }

  /** The bytes that a store may overwrite. */
  storeSize(type: Type): number {
    return Math.ceil(this.sizeInBits(type) / 8);
  }

  /** The distance between neighbours in an array: C's `sizeof`. */
  allocSize(type: Type): number {
    return roundUp(this.storeSize(type), this.abiAlign(type));
  }

  abiAlign(type: Type): number {
    return this.alignment(type, "abi");
  }

  preferredAlign(type: Type): number {
    return this.alignment(type, "preferred");
  }

  private alignment(type: Type, which: keyof Alignment): number {
    if (type.kind === "ptr") return this.pointer(type.addressSpace)[which];
    if (type.kind === "array") return this.alignment(type.element, which);
    if (type.kind === "struct") {
      if (type.packed && which === "abi") return 1;
      return Math.max(this.structLayout(type).align, this.alignments.get("a0")?.[which] ?? 1);
    }
    if (type.kind === "byte") return this.alignment(intType(type.bits), which);
    const key =
      type.kind === "int" ? this.integerKey(type) : (type.kind === "float" ? "f" : "v") + this.sizeInBits(type);
    return this.alignments.get(key)?.[which] ?? powerOfTwoAtLeast(this.storeSize(type));
  }

  /** An integer without a specification of its own takes the next wider one's, or else the widest. */
  private integerKey(type: IntType): string {
    if (this.alignments.has(type.text)) return type.text;
    const widths = [...this.alignments.keys()].filter((key) => key[0] === "i").map((key) => Number(key.slice(1)));
    return `i${Math.min(Math.max(...widths), ...widths.filter((width) => width > type.bits))}`;
  }

  structLayout(type: StructType): StructLayout {
    const known = this.structs.get(type);
    if (known !== undefined) return known;
    if (type.opaque) throw new IRError(`the opaque type ${type} has no size`);
    let size = 0;
    let align = 1;
    const offsets = type.fields.map((field) => {
      const fieldAlign = type.packed ? 1 : this.abiAlign(field);
      const offset = roundUp(size, fieldAlign);
      align = Math.max(align, fieldAlign);
      size = offset + this.allocSize(field);
      return offset;
    });
    const layout = { size: roundUp(size, align), align, offsets };
    this.structs.set(type, layout);
    return layout;
  }

  /** The offset that a `getelementptr` adds; null when it steps over scalable vectors, or types with no size. */
  gepOffset(sourceType: Type, indices: readonly Value[]): GepOffset | null {
    if (!hasFixedSize(sourceType)) return null;
    let constant = 0n;
    const terms: { index: Value; scale: bigint }[] = [];
    let type = sourceType;
    for (const [position, index] of indices.entries()) {
      const known = splatValue(index) ?? index;
      if (position > 0 && type.kind === "struct") {
        if (known.kind !== "int") return null;
        constant += BigInt(this.structLayout(type).offsets[known.number]);
        type = type.fields[known.number];
        continue;
      }
      const inVector = position > 0 && type.kind === "vector";
      if (position > 0) type = type.kind === "array" ? type.element : scalarType(type);
      const scale = BigInt(inVector ? this.storeSize(type) : this.allocSize(type));
      if (known.kind === "int") constant += known.value * scale;
      else terms.push({ index, scale });
    }
    return { constant, terms };
  }
}

/** Remembers its answers for structs, which would otherwise be walked once for each path to them. */
function everyLeaf(type: Type, test: (leaf: Type) => boolean, passed: WeakSet<Type>): boolean {
  if (type.kind === "array") return everyLeaf(type.element, test, passed);
  if (type.kind !== "struct") return test(type);
  if (passed.has(type)) return true;
  if (type.opaque) return false;
  // A closure over the parameters would be paid for at every call, scalars' included.
  for (const field of type.fields) if (!everyLeaf(field, test, passed)) return false;
  // Scalable vectors can be laid out only beside their own kind.
  if (type.fields.some((field) => field.kind === "vector" && field.scalable) && new Set(type.fields).size > 1)
    return false;
  passed.add(type);
  return true;
}

const sized = new WeakSet<Type>();
const fixed = new WeakSet<Type>();
const isFixedLeaf = (leaf: Type): boolean =>
  leaf.kind === "vector" ? !leaf.scalable : leaf.kind === "ptr" || primitiveBits(leaf) > 0;
const isSizedLeaf = (leaf: Type): boolean => leaf.kind === "vector" || leaf.kind === "target" || isFixedLeaf(leaf);

/** Whether values of the type can be in memory. */
export function isSized(type: Type): boolean {
  return everyLeaf(type, isSizedLeaf, sized);
}

/** Whether its size is a constant that the data layout knows: no scalable vector, opaque struct or target type. */
export function hasFixedSize(type: Type): boolean {
  return everyLeaf(type, isFixedLeaf, fixed);
}

const unscaled = new WeakSet<Type>();

export function holdsScalableVector(type: Type): boolean {
  return isSized(type) && !everyLeaf(type, (leaf) => leaf.kind !== "vector" || !leaf.scalable, unscaled);
}
