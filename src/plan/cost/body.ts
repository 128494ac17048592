/** The cycles that straight-line code takes on each iteration of its loop: by its busiest port, or its recurrence. */
import type { Load, ScopArray, Store } from "../../scop/model.ts";
import { accessesMemory, haveSameSubscripts } from "../../scop/operations.ts";
import type { Machine } from "../../target/machine.ts";
import { CHUNK_BYTES, isTransposable, loadsAsWords, WIDEST_SLIDE } from "../lane-accesses.ts";
import { countersMovedBy, loopColumn, type Piece, strideAlong } from "../piece.ts";
import type { NominalAddress, OperationProfile } from "../profile.ts";
import { costOf } from "./operations.ts";

/** A statement in the body; `times` is above 1 when a short loop around it will be unrolled. */
export interface Item {
  readonly piece: Piece;
  readonly times: number;
}

/** Iterations of the loop in `column` that run in step. */
export interface Spread {
  readonly column: number;
  readonly size: number;
}

export interface Body {
  readonly items: readonly Item[];
  /** The loop that repeats it. */
  readonly column: number;
  readonly trips: number;
  readonly lanes: Spread | undefined;
  readonly vectorBits: number;
  /** The private arrays that live within one register tile, laid out to suit it. */
  readonly local: ReadonlySet<ScopArray>;
}

const ISSUE_WIDTH = 4;
/** Beyond this stride no prefetcher follows, and a long walk overflows the first cache and its address translation. */
const FAR_STRIDE = 512;
const LONG_WALK = 64;
/** A walk across more pages than this misses the second level of address translation too. */
const TRANSLATED_PAGES = 1500;
/** More rows than this, walked side by side, are more than the cache and its prefetcher keep open. */
export const OPEN_ROWS = 16;
const FAR_LINE_CYCLES = 2.5;
const FORWARDING_LATENCY = 3;
const MISPREDICTION_SHARE = 2;
const CHOICE_CYCLES = 0.3;

export function spreadOf(piece: Piece, kind: "jam" | "lanes"): Spread | undefined {
  const depth = piece.steps.findIndex(({ role }) => role.kind === kind);
  const role = piece.steps[depth]?.role;
  return role?.kind === kind ? { column: loopColumn(piece, depth), size: role.size } : undefined;
}

/** Whether the load's next value is one that the same lane or a neighbour has just handled (vector/carried.ts). */
function isCarried(piece: Piece, load: Load, address: NominalAddress, column: number, lanes: Spread): boolean {
  const next = address.offset + strideAlong(piece, address.strides, column);
  const across = strideAlong(piece, address.strides, lanes.column);
  return piece.profile.operations.some(
    ({ operation, address: other }) =>
      accessesMemory(operation) &&
      operation.access.array === load.access.array &&
      String(other?.strides) === String(address.strides) &&
      [0, across, -across].includes(next - (other?.offset ?? 0)),
  );
}

/** Whether the lanes follow each other along a row, and all that they store there stays between them. */
function slides(
  { items, column }: Body,
  piece: Piece,
  { access }: Load | Store,
  address: NominalAddress,
  lanes: Spread,
): boolean {
  const across = strideAlong(piece, address.strides, lanes.column);
  const spacing = -across / strideAlong(piece, address.strides, column);
  if (!Number.isInteger(spacing) || spacing < 1 || spacing > WIDEST_SLIDE || access.pointer) return false;
  const own = piece.profile.operations.filter(
    (other) => accessesMemory(other.operation) && other.operation.access.array === access.array && other.address,
  );
  const isStored = items.some((item) =>
    item.piece.statement.operations.some((step) => step.kind === "store" && step.access.array === access.array),
  );
  const isNear = (other: NominalAddress): boolean =>
    strideAlong(piece, other.strides, column) === 0 ||
    (String(other.strides) === String(address.strides) && Math.abs(other.offset - address.offset) < Math.abs(across));
  return !isStored || own.every((other) => isNear(other.address ?? address));
}

/** Then a conditional store to the element can wait in a register (codegen/promoted.ts). */
function isAlwaysRead({ statement }: Piece, { access }: Load | Store): boolean {
  return statement.operations.some(
    (other) => other.kind === "load" && other.guard === undefined && haveSameSubscripts(other.access, access),
  );
}

class Ports {
  loads = 0;
  stores = 0;
  arithmetic = 0;
  stalls = 0;

  cycles(): number {
    const issued = (2 * this.loads + this.stores + 2 * Math.min(this.arithmetic, this.loads + 8) + 2) / ISSUE_WIDTH;
    return Math.max(this.loads, this.stores, this.arithmetic, issued) + this.stalls;
  }
}

class BodyCoster {
  /** Paid on each iteration, and once for the whole loop. */
  readonly each = new Ports();
  readonly once = new Ports();
  private readonly seen = new Set<number>();
  private readonly touched = new Map<ScopArray, Set<number>>();
  private readonly stored: Set<ScopArray>;

  constructor(
    private readonly body: Body,
    private readonly machine: Machine,
  ) {
    const operations = body.items.flatMap(({ piece }) => piece.statement.operations);
    this.stored = new Set(
      operations.flatMap((operation) => (operation.kind === "store" ? [operation.access.array] : [])),
    );
  }

  /** How many of the jammed copies of an access touch an element that none has touched before. */
  private freshCopies(
    piece: Piece,
    { access, kind }: Load | Store,
    address: NominalAddress,
    jam: Spread | undefined,
  ): number {
    const places = this.touched.get(access.array) ?? new Set();
    this.touched.set(access.array, places);
    const before = places.size;
    const step = jam ? strideAlong(piece, address.strides, jam.column) : 0;
    const origin = address.strides.reduce((sum, stride, c) => sum + stride * (101 + 13 * c), address.offset);
    for (let row = 0; row < (jam?.size ?? 1); row++) places.add(origin + row * step + (kind === "store" ? 0.5 : 0));
    return places.size - before;
  }

  private access(item: Item, operation: Load | Store, address: NominalAddress, isVector: boolean): void {
    const { piece } = item;
    const { lanes, column, trips, vectorBits } = this.body;
    const copies = item.times * this.freshCopies(piece, operation, address, spreadOf(piece, "jam"));
    const isPrivate = this.body.local.has(operation.access.array);
    const isPacked = piece.packed.includes(operation.access);
    const step = Math.abs(strideAlong(piece, address.strides, column));
    const across = lanes && isVector ? Math.abs(strideAlong(piece, address.strides, lanes.column)) : 0;
    const isPromoted = step === 0 && (operation.guard === undefined || isAlwaysRead(piece, operation));
    const ports = isPromoted ? this.once : this.each;
    if (isPromoted && operation.guard !== undefined)
      this.each.arithmetic +=
        CHOICE_CYCLES *
        copies *
        Math.ceil(((isVector ? (lanes?.size ?? 1) : 1) * address.size * 8) / (vectorBits || 64));
    const width = across === 0 || lanes === undefined ? 1 : lanes.size;
    const registers = Math.ceil((width * address.size * 8) / (vectorBits || 64));
    const isDense = isPacked || isPrivate || across <= address.size;
    let count = registers * (isPacked || width === 1 ? 1 : 1.4);
    let shuffles = 0;
    if (!isDense && lanes !== undefined) {
      const isPlain = operation.guard === undefined && lanes.column !== column && item.times === 1;
      const isLoad = operation.kind === "load";
      const isPassedOn = (): boolean =>
        slides(this.body, piece, operation, address, lanes) ||
        (isLoad && isCarried(piece, operation, address, column, lanes));
      if (operation.guard === undefined && loadsAsWords(this.machine, address.size, across))
        count = isLoad ? Math.ceil((width * across) / CHUNK_BYTES) : width;
      else if (isPlain && isPassedOn()) [count, shuffles] = [1, registers];
      else if (isPlain && step === address.size && isTransposable(address.size, width)) {
        count = (width * address.size) / CHUNK_BYTES;
        shuffles = (count - registers) / 2 + registers * Math.log2(CHUNK_BYTES / address.size);
      } else {
        count = isLoad && across <= 4 * address.size ? (2 * registers * across) / address.size : 2 * width;
        shuffles = count / 2;
      }
    }
    if (operation.guard !== undefined) {
      const masks = width > 1 && isDense && address.size * 8 >= this.machine.maskedBits;
      ports.stalls += copies * (masks ? registers : MISPREDICTION_SHARE * width);
    }
    if (operation.kind === "load") ports.loads += 0.5 * count * copies;
    else ports.stores += count * copies;
    ports.arithmetic += shuffles * copies;
    if (!isDense && across >= FAR_STRIDE && width > OPEN_ROWS) ports.stalls += FAR_LINE_CYCLES * copies * width;
    const pages = trips * (lanes?.column === column ? width : 1);
    // What is the same in all lanes of a window comes from a row panel.
    const isInRowPanel = piece.packed.length > 0 && !isVector && !this.stored.has(operation.access.array);
    if (step >= FAR_STRIDE && pages > LONG_WALK && !isPacked && !isPrivate && !isInRowPanel)
      ports.stalls +=
        (pages > TRANSLATED_PAGES ? 3 : 1) *
        FAR_LINE_CYCLES *
        copies *
        Math.min(width, Math.ceil((width * Math.max(across, address.size)) / 64));
  }

  add(item: Item): void {
    const { piece } = item;
    const { lanes, column, vectorBits } = this.body;
    const jam = spreadOf(piece, "jam");
    const [inJam, inLanes, inLoop] = [jam?.column, lanes?.column, column].map((at) =>
      at === undefined ? 0 : countersMovedBy(piece, at),
    );
    const moves: boolean[] = [];
    for (const profile of piece.profile.operations) {
      const { operation, counters, address } = profile;
      const isRewritten = accessesMemory(operation) && this.stored.has(operation.access.array);
      moves.push((counters & inLoop) !== 0 || isRewritten || profile.inputs.some((input) => moves[input]));
      if (accessesMemory(operation) && address) this.access(item, operation, address, (counters & inLanes) !== 0);
      if (this.seen.has(profile.identity)) continue;
      this.seen.add(profile.identity);
      const cost = costOf(operation, profile.bits, this.machine);
      let cycles = cost.scalar;
      if (lanes && (counters & inLanes) !== 0)
        cycles =
          cost.vector === undefined
            ? lanes.size * (cost.scalar + 1)
            : cost.vector * Math.ceil((lanes.size * workingBits(profile, piece)) / vectorBits);
      (moves.at(-1) ? this.each : this.once).arithmetic +=
        cycles * item.times * (jam && counters & inJam ? jam.size : 1);
    }
  }
}

/** A comparison works at the width of its operands. */
function workingBits({ bits, inputs }: OperationProfile, piece: Piece): number {
  return Math.max(bits, piece.profile.operations[inputs[0]]?.bits ?? 0);
}

/** The latency that each iteration adds, found by timing a few iterations on a machine of unlimited width. */
export function recurrence({ items, column }: Body, machine: Machine): number {
  const ready = new Map<ScopArray, Map<number, number>>();
  let finish = 0;
  let previous = 0;
  for (let iteration = 0; iteration < 4; iteration++) {
    previous = finish;
    for (const { piece, times } of items) {
      const done: number[] = [];
      for (const { operation, inputs, address, bits } of piece.profile.operations) {
        let time =
          Math.max(0, ...inputs.map((input) => done[input])) + times * costOf(operation, bits, machine).latency;
        if (accessesMemory(operation) && address) {
          const step = strideAlong(piece, address.strides, column);
          const place = address.strides.reduce(
            (sum, stride, c) => sum + stride * (101 + 13 * c),
            address.offset + iteration * step,
          );
          const times = ready.get(operation.access.array) ?? new Map<number, number>();
          ready.set(operation.access.array, times);
          if (operation.kind === "store") times.set(place, time + (step === 0 ? 0 : FORWARDING_LATENCY));
          else time = Math.max(time, times.get(place) ?? 0);
        }
        done.push(time);
        finish = Math.max(finish, time);
      }
    }
  }
  return finish - previous;
}

export function throughput(body: Body, machine: Machine): { each: number; once: number } {
  const coster = new BodyCoster(body, machine);
  for (const item of body.items) coster.add(item);
  return { each: coster.each.cycles(), once: coster.once.cycles() };
}
