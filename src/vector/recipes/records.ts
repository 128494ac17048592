/**
 * Lanes that each have a record of their own, as in an array of structs, of pixels or of complex numbers. Neighbouring
 * fields go to and from memory together, and are shuffled apart in registers. Small records that lie side by side are
 * one long vector. Of others, each lane moves a chunk, and the chunks are transposed.
 */
import { arrayType, constNumber, constZero, i1, i8, type Value, vectorType } from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import type { Machine } from "../../target/machine.ts";
import type { MemoryAccess } from "../memory.ts";
import { concatenate, loadColumns, storeColumns, transposingShuffles } from "../transposition.ts";
import { type LaneShape, type Motion, type Recipe, registersOf } from "./recipe.ts";

/** Fields that move together. */
export interface Bundle {
  /** In bytes, in rising order. */
  readonly offsets: readonly number[];
  /** The elements that each lane moves, from the first field on. Any that are no field are loaded and dropped. */
  readonly length: number;
  /** Whether the lanes' elements lie side by side. */
  readonly isDense: boolean;
}

/** Taking a long vector apart costs the square of this, so larger records are transposed. */
const DENSEST = 4;
const WIDEST_CHUNK_BYTES = 32;
/** To choose and extract the address of one lane, where some are off. */
const DIVERSION_CYCLES = 0.5;

function denseBundle(left: readonly number[], shape: LaneShape, machine: Machine): Bundle | undefined {
  const { size, stride, isStore, isMasked } = shape;
  const length = stride / size;
  if (!Number.isInteger(length) || length < 2 || length > DENSEST) return undefined;
  if (machine.isLastOptimiser || (isMasked && 8 * size < machine.maskedBits)) return undefined;
  const offsets = left.filter((offset) => offset < left[0] + stride);
  return offsets.length >= (isStore ? length : isMasked ? 1 : 2) ? { offsets, length, isDense: true } : undefined;
}

function chunk(left: readonly number[], { size, width, isStore }: LaneShape, machine: Machine): Bundle | undefined {
  if ((size !== 4 && size !== 8) || (width & (width - 1)) !== 0) return undefined;
  // Only AVX-512 shuffles two registers across their 16-byte parts in one instruction.
  const widest = Math.min(width, (machine.vectorBits >= 512 ? WIDEST_CHUNK_BYTES : 16) / size);
  for (let length = widest; length > 1; length /= 2) {
    const last = left[0] + (length - 1) * size;
    const offsets = left.filter((offset) => offset <= last);
    // What lies between two fields of a record can be read.
    const isReadable = left.some((offset) => offset >= last && offset <= last + WIDEST_CHUNK_BYTES);
    if (isStore ? offsets.length === length : isReadable && offsets.length > length / 2)
      return { offsets, length, isDense: false };
  }
  return undefined;
}

/** The accesses differ in nothing but their constant offsets. Those in no bundle are best made alone. */
export function bundlesOf(offsets: readonly number[], shape: LaneShape, machine: Machine): Bundle[] {
  let left = [...new Set(offsets)].sort((a, b) => a - b);
  if (left.some((offset) => (offset - left[0]) % shape.size !== 0)) return [];
  const bundles: Bundle[] = [];
  while (left.length > 0) {
    const alone = { offsets: [left[0]], length: 1, isDense: false };
    const bundle = denseBundle(left, shape, machine) ?? chunk(left, shape, machine) ?? alone;
    bundles.push(bundle);
    left = left.slice(bundle.offsets.length);
  }
  // Once the addresses are at hand, they serve the odd fields better than a masked gather or scatter.
  const hasAddresses = shape.isMasked && bundles.some(({ length, isDense }) => length > 1 && !isDense);
  return bundles.filter(({ length }) => length > 1 || hasAddresses);
}

function recipeFor({ offsets, length, isDense }: Bundle, peers: number): Recipe {
  const share = length / offsets.length;
  return {
    description: "taken apart by fields in registers",
    takesMasks: true,
    cost(shape, machine) {
      const { width, size, isMasked } = shape;
      const registers = registersOf(shape, machine);
      if (isDense) return { accesses: share * registers, shuffles: registers * (length - Number(!isMasked)) };
      const shuffles = share * transposingShuffles(width / length, registers, length);
      const diversion = isMasked ? (DIVERSION_CYCLES * width) / peers : 0;
      return { accesses: width / offsets.length, shuffles: (size * length < 16 ? 2 : 1) * shuffles + diversion };
    },
  };
}

/** For the planner: which of a loop's strided accesses to one array will be in bundles. */
export function recordRecipes<M extends Motion>(motions: readonly M[], machine: Machine): Map<M, Recipe> {
  const recipes = new Map<M, Recipe>();
  const left = new Set(motions);
  for (const first of left) {
    const { operation, shape } = first;
    const peers = [...left].filter(
      (other) =>
        other.operation.kind === operation.kind &&
        other.across === first.across &&
        other.along === first.along &&
        other.operation.access.type === operation.access.type &&
        other.operation.access.pointer === operation.access.pointer &&
        (shape.isStore ? other.isGuarded === first.isGuarded : other.operation.guard === operation.guard),
    );
    const offsets = peers.map(({ offset }) => offset);
    for (const bundle of bundlesOf(offsets, shape, machine)) {
      const recipe = recipeFor(bundle, peers.length);
      for (const peer of peers) if (bundle.offsets.includes(peer.offset)) recipes.set(peer, recipe);
    }
    for (const peer of peers) left.delete(peer);
  }
  return recipes;
}

/** Moves the bundles of one record in each lane. No lane that is masked off touches the program's memory. */
export class RecordAccess {
  private starts: Value[] | undefined;

  /** `memory` is the access at the offset `origin`, and no bundle ends more than `span` bytes after it. */
  constructor(
    private readonly memory: MemoryAccess,
    private readonly origin: number,
    private readonly span: number,
    private readonly mask: Value | undefined,
  ) {}

  /** A lane that is off is sent to a slot of ours, which takes no branch. */
  private divert(mask: Value, isStore: boolean): Value[] {
    const { emitter, width } = this.memory;
    const { builder } = emitter;
    const slot = emitter.spillSlot(arrayType(Math.ceil(this.span / 64) * 64, i8), Number(isStore));
    const addresses = builder.select(mask, this.memory.allAddresses(), builder.splat(width, slot));
    return sequence(0, width).map((lane) => builder.extractElement(addresses, lane));
  }

  private moved(address: Value, { offsets }: Bundle): Value {
    return offsets[0] === this.origin
      ? address
      : this.memory.emitter.builder.gep(i8, address, [offsets[0] - this.origin]);
  }

  private addresses(bundle: Bundle, isStore: boolean): Value[] {
    this.starts ??= this.mask ? this.divert(this.mask, isStore) : this.memory.eachAddress();
    return this.starts.map((start) => this.moved(start, bundle));
  }

  /** The mask for the elements of dense records: those of the lanes that are on, as far as `used`. */
  private widened(mask: Value, length: number, used = length): Value {
    const { emitter, width } = this.memory;
    const lanes = sequence(0, width * length).map((at) => (at % length < used ? Math.floor(at / length) : width));
    return emitter.builder.shuffleVector(mask, constNumber(vectorType(width, i1), 0), lanes);
  }

  /** A vector for each field. Lanes that are off get zero. */
  load(bundle: Bundle): Value[] {
    const { memory, mask } = this;
    const { emitter, type, width, lanesType } = memory;
    const { builder } = emitter;
    const { offsets, length } = bundle;
    const size = emitter.sizeOf(type);
    const align = Math.min(memory.align, size);
    const fields = offsets.map((offset) => (offset - offsets[0]) / size);
    if (!bundle.isDense) {
      const addresses = this.addresses(bundle, false);
      const columns =
        length > 1
          ? loadColumns(builder, addresses, type, length, align)
          : [emitter.indices.gather(width, (lane) => builder.load(type, addresses[lane], { align }))];
      return fields.map((field) =>
        mask ? builder.select(mask, columns[field], constZero(lanesType)) : columns[field],
      );
    }
    // The last record may end with its last field.
    const used = fields[fields.length - 1] + 1;
    const long = vectorType(mask ? width * length : (width - 1) * length + used, type);
    const start = this.moved(memory.addressOf(0), bundle);
    const all = mask
      ? builder.maskedLoad(long, start, align, this.widened(mask, length, used), constZero(long))
      : builder.load(long, start, { align });
    const lanesOf = (field: number): number[] => sequence(0, width).map((lane) => lane * length + field);
    return fields.map((field) => builder.shuffleVector(all, null, lanesOf(field)));
  }

  store(bundle: Bundle, fields: readonly Value[]): void {
    const { memory, mask } = this;
    const { emitter, type, width } = memory;
    const { builder } = emitter;
    const { length } = bundle;
    const align = Math.min(memory.align, emitter.sizeOf(type));
    if (!bundle.isDense) {
      const addresses = this.addresses(bundle, true);
      if (length > 1) storeColumns(builder, addresses, fields, align);
      else
        for (const [lane, address] of addresses.entries())
          builder.store(builder.extractElement(fields[0], lane), address, { align });
      return;
    }
    const parts = length === 3 ? [...fields, fields[2]] : fields;
    const lanes = sequence(0, width * length).map((at) => (at % length) * width + Math.floor(at / length));
    const all = builder.shuffleVector(concatenate(builder, parts, parts.length * width), null, lanes);
    const start = this.moved(memory.addressOf(0), bundle);
    if (mask) builder.maskedStore(all, start, align, this.widened(mask, length));
    else builder.store(all, start, { align });
  }
}
