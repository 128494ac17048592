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
  intType,
  isOpcode,
  type LoadInst,
  type StoreInst,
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

const bitsOf = ({ type }: Value): number => (type.kind === "int" ? type.bits : 0);

/** Takes extensions and constants off the indices, so that `p[i]` and `p[i + 1]` differ in their offsets alone. */
function addressOf(pointer: Value, layout: DataLayout, isFinal: (base: Value) => boolean): IndexedAddress {
  let [base, offset] = [pointer, 0n];
  const terms: { index: Value; scale: bigint }[] = [];
  for (let step = addressStep(base, layout); step?.offset && !isFinal(base); step = addressStep(base, layout)) {
    [base, offset] = [step.base, offset + step.offset.constant];
    terms.push(...step.offset.terms.map(({ index, scale }) => ({ index, scale: BigInt(scale) })));
  }
  for (const term of terms)
    while (term.index.kind === "instruction") {
      const { opcode, operands } = term.index;
      const [first, second] = operands;
      const isShifted = (opcode === "add" || opcode === "sub") && term.index.hasFlag("nsw") && second.kind === "int";
      if (isShifted) offset += (opcode === "add" ? second.value : -second.value) * term.scale;
      else if (opcode !== "sext") break;
      term.index = first;
    }
  return { base, offset, terms };
}

function sumOf(builder: IRBuilder, terms: IndexedAddress["terms"], zero: Value): Value {
  const parts = terms.map(({ index, scale }) => {
    const resized = builder.sextOrTrunc(index, zero.type);
    return scale === 1n ? resized : builder.mul(resized, constInt(zero.type, scale));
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
  return [start, builder.sextOrTrunc(index, isNarrow ? i32 : wide), constInt(wide, scale), constInt(wide, offset)];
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
