/** Rewrites the accesses of a twin whose addresses depend on data, so that the model need not bound them. */
import { addressStep, underlyingObject } from "../../analysis/index.ts";
import {
  constInt,
  constZero,
  type DataLayout,
  Flag,
  IRBuilder,
  i8,
  i32,
  i64,
  intType,
  isOpcode,
  type LoadInst,
  type StoreInst,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { slotSize } from "../../transforms/edit/slots.ts";
import { splitBlock } from "../../transforms/edit/split.ts";
import { mark } from "./markers.ts";
import type { Shapes } from "./shapes.ts";

/** `base + offset + Σ index * scale`. Each index is read as signed. */
interface IndexedAddress {
  readonly base: Value;
  readonly offset: bigint;
  readonly terms: readonly { readonly index: Value; readonly scale: bigint }[];
}

/** An access to a private array of more elements than this costs too much as a choice among them all. */
const MOST_CHOICES = 64;
const MOST_REDONE = 4;

const bitsOf = ({ type }: Value): number => (type.kind === "int" ? type.bits : 0);

/**
 * Takes extensions and constants off the indices, so that `p[i]` and `p[i + 1]` differ in their offsets alone. What the
 * lanes share is left whole, and is taken off a wide index, which may leave a narrow one.
 */
function addressOf(pointer: Value, layout: DataLayout, isShared: (value: Value) => boolean): IndexedAddress {
  let [base, offset] = [pointer, 0n];
  const terms: { index: Value; scale: bigint }[] = [];
  for (let step = addressStep(base, layout); step?.offset && !isShared(base); step = addressStep(base, layout)) {
    [base, offset] = [step.base, offset + step.offset.constant];
    terms.push(...step.offset.terms.map(({ index, scale }) => ({ index, scale: BigInt(scale) })));
  }
  for (const term of terms)
    while (term.index.kind === "instruction") {
      const { opcode, operands } = term.index;
      const [first, second] = operands;
      const isShifted = (opcode === "add" || opcode === "sub") && term.index.hasFlag("nsw") && second.kind === "int";
      const isSplit = !isShifted && opcode === "add" && term.index.type === i64 && isShared(first) !== isShared(second);
      const [own, other] = isSplit && isShared(first) ? [second, first] : [first, second];
      if (isShifted) offset += (opcode === "add" ? second.value : -second.value) * term.scale;
      else if (isSplit) terms.push({ index: other, scale: term.scale });
      else if (opcode !== "sext") break;
      term.index = own;
    }
  return { base, offset, terms };
}

/** Sums and products are made again in the narrower type, where more lanes fit a vector. */
function resized(builder: IRBuilder, value: Value, type: Type, depth = 0): Value {
  if (value.kind !== "instruction" || value.type.kind !== "int" || type.kind !== "int" || value.type.bits <= type.bits)
    return builder.sextOrTrunc(value, type);
  if (value.opcode === "sext") return resized(builder, value.value, type, depth);
  if (depth === MOST_REDONE || !(value.opcode === "add" || value.opcode === "sub" || value.opcode === "mul"))
    return builder.trunc(value, type);
  const [left, right] = value.operands.map((operand) => resized(builder, operand, type, depth + 1));
  return builder.binary(value.opcode, left, right);
}

/**
 * Conditions that together imply a test of bounds. If that is on a wide sum of a shared offset and a narrow index,
 * those that differ among the lanes are narrow: within these limits, no sum that wraps can come back into bounds.
 */
export function narrowedTests(builder: IRBuilder, test: Value, shapes: Shapes): Value[] {
  if (!isOpcode(test, "icmp") || test.predicate !== "ult" || !isOpcode(test.lhs, "add")) return [test];
  const { lhs: sum, rhs: length } = test;
  const [own, offset] = shapes.varies(sum.lhs) ? [sum.lhs, sum.rhs] : [sum.rhs, sum.lhs];
  if (
    sum.type !== i64 ||
    !isOpcode(own, "sext") ||
    bitsOf(own.value) > 32 ||
    shapes.varies(offset) ||
    shapes.varies(length)
  )
    return [test];
  const below = (value: Value, bits: number): Value => builder.icmp("ult", value, constInt(i64, 2 ** bits));
  return [
    builder.and(below(builder.add(offset, constInt(i64, 2 ** 30)), 31), below(length, 30)),
    builder.icmp("ult", resized(builder, sum, i32), builder.trunc(length, i32)),
  ];
}

function sumOf(builder: IRBuilder, terms: IndexedAddress["terms"], zero: Value): Value {
  const parts = terms.map(({ index, scale }) => {
    const part = resized(builder, index, zero.type);
    return scale === 1n ? part : builder.mul(part, constInt(zero.type, scale));
  });
  return parts.length === 0 ? zero : parts.reduce((sum, part) => builder.add(sum, part));
}

/** The arguments of the marker. What is the same in all lanes goes into the base. */
function argumentsFor(builder: IRBuilder, { base, offset, terms }: IndexedAddress, shapes: Shapes): Value[] {
  const wide = builder.module.dataLayout.indexType();
  const [own, shared] = [true, false].map((varies) => terms.filter(({ index }) => shapes.varies(index) === varies));
  const start = shared.length === 0 ? base : builder.gep(i8, base, [sumOf(builder, shared, constZero(wide))]);
  const { index, scale } = own.length === 1 ? own[0] : { index: sumOf(builder, own, constZero(wide)), scale: 1n };
  const isNarrow = bitsOf(index) <= 32 || (isOpcode(index, "zext") && bitsOf(index.operand(0)) < 32);
  return [start, resized(builder, index, isNarrow ? i32 : wide), constInt(wide, scale), constInt(wide, offset)];
}

function areNeighbours(low: IndexedAddress, high: IndexedAddress, size: number): boolean {
  return (
    low.base === high.base &&
    high.offset - low.offset === BigInt(size) &&
    low.terms.length === high.terms.length &&
    low.terms.every(({ index, scale }, at) => index === high.terms[at].index && scale === high.terms[at].scale)
  );
}

/** Makes look-ups of some loads. Two of one block that read neighbouring elements become one of twice the size. */
export function markLookUps(loads: readonly LoadInst[], shapes: Shapes): void {
  const layout = shapes.root.header.fn.module.dataLayout;
  const addresses = new Map(
    loads.map((load) => [load, addressOf(load.pointer, layout, (base) => !shapes.varies(base))]),
  );
  const replacements = new Map<LoadInst, Value>();
  for (const [load, address] of addresses) {
    const size = layout.storeSize(load.type);
    const mayPair = size <= 4 && layout.sizeInBits(load.type) === 8 * size && load.type.kind !== "ptr";
    const [partner, other] = [...addresses].find(
      ([later, its]) =>
        mayPair &&
        !layout.bigEndian &&
        later.block === load.block &&
        later.type === load.type &&
        (areNeighbours(address, its, size) || areNeighbours(its, address, size)),
    ) ?? [undefined, address];
    const builder = new IRBuilder(load);
    const isLow = address.offset <= other.offset;
    const args = argumentsFor(builder, isLow ? address : other, shapes);
    const found = mark(builder, "load", partner ? intType(16 * size) : load.type, args);
    const half = (isLower: boolean): Value => {
      const bits = isLower ? found : builder.lshr(found, constInt(found.type, 8 * size));
      return builder.bitcast(builder.trunc(bits, intType(8 * size)), load.type);
    };
    addresses.delete(load);
    replacements.set(load, partner ? half(isLow) : found);
    if (partner === undefined) continue;
    addresses.delete(partner);
    replacements.set(partner, half(!isLow));
  }
  for (const [load, value] of replacements) load.replaceAndErase(value);
}

/** How many elements an access to a private array would have to choose among, if that is possible. */
export function choicesFor({ pointer, accessType, fn }: LoadInst | StoreInst): number | undefined {
  const layout = fn.module.dataLayout;
  const [array, size] = [underlyingObject(pointer), layout.allocSize(accessType)];
  const count = ((isOpcode(array, "alloca") && slotSize(array)) || Number.NaN) / size;
  const { base, offset, terms } = addressOf(pointer, layout, () => false);
  const isWhole = [offset, ...terms.map(({ scale }) => scale)].every((bytes) => bytes % BigInt(size) === 0n);
  return base === array && isWhole && Number.isInteger(count) && count <= MOST_CHOICES ? count : undefined;
}

/** Replaces the access by a loop over all `count` elements that picks the one meant. Each lane then picks its own. */
export function chooseAmong(access: LoadInst | StoreInst, count: number): void {
  const { accessType: type, block: before, fn } = access;
  const size = BigInt(fn.module.dataLayout.allocSize(type));
  const { base, offset, terms } = addressOf(access.pointer, fn.module.dataLayout, () => false);
  const builder = new IRBuilder(access);
  const scaled = terms.map(({ index, scale }) => ({ index, scale: scale / size }));
  const wanted = builder.add(sumOf(builder, scaled, constZero(i32)), constInt(i32, offset / size));
  const after = splitBlock(access, "chosen");
  const [header, body] = ["choices", "choice"].map((name) => fn.addBlock(name, after));
  before.terminator.replaceOperand(after, header);
  const at = builder.atEnd(header).phi(i32, [{ value: constZero(i32), block: before }], "element");
  builder.condBr(builder.icmp("slt", at, constInt(i32, count)), body, after);
  const element = builder.atEnd(body).gep(type, base, [at], { flags: Flag.inbounds });
  const [old, isWanted] = [builder.load(type, element), builder.icmp("eq", at, wanted)];
  if (access.opcode === "store") builder.store(builder.select(isWanted, access.value, old), element);
  else {
    const chosen = builder.atStart(header).phi(type, [{ value: constZero(type), block: before }], access.name);
    chosen.addIncoming(builder.atEnd(body).select(isWanted, old, chosen), body);
    access.replaceAllUsesWith(chosen);
  }
  at.addIncoming(builder.add(at, constInt(i32, 1), { flags: Flag.nsw }), body);
  builder.br(header);
  access.erase();
}
