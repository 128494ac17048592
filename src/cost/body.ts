/** What straight-line code asks of a processor's ports on each iteration of its loop, whatever the sizes. */

import { countersMovedBy, lockstepOf, type Piece, strideAlong } from "../plan/piece.ts";
import type { NominalAddress, OperationProfile } from "../plan/profile.ts";
import { commonGuardOf } from "../plan/skipping.ts";
import type { Load, Operation, ScopArray, Store } from "../scop/model.ts";
import { accessesMemory, isLibraryCall, isRangeTest, mayWriteErrno } from "../scop/operations.ts";
import type { Machine } from "../target/machine.ts";
import { costOf } from "../vector/operation-costs.ts";
import { directRecipe, isStrided, mayBeField } from "../vector/recipes/choice.ts";
import { contiguous } from "../vector/recipes/dense.ts";
import { gathered } from "../vector/recipes/gathered.ts";
import { permuted } from "../vector/recipes/permuted.ts";
import { seemsPromotable } from "../vector/recipes/promoted.ts";
import { laneShape, type Motion, type Recipe, registersOf, rereads } from "../vector/recipes/recipe.ts";
import { recordRecipes } from "../vector/recipes/records.ts";
import { CHUNK_BYTES, transposed } from "../vector/recipes/transposed.ts";
import { likelyLoopRecipe, type Proved } from "../vector/vectorise.ts";
import { extremumOf, interleaved, shareAfterPairing, significantBits } from "./llvm.ts";
import { Ports } from "./ports.ts";
import { LINE } from "./traffic.ts";

/** A statement in the body; `times` is above 1 when a short loop around it will be unrolled. */
export interface Item {
  readonly piece: Piece;
  readonly times: number;
}

export interface Body {
  readonly items: readonly Item[];
  /** The loop that repeats it. */
  readonly column: number;
  /** The jammed copies. */
  readonly rows: number;
  readonly lanes: { readonly column: number; readonly size: number } | undefined;
  /** The private arrays that live within one register tile, laid out to suit it. */
  readonly local: ReadonlySet<ScopArray>;
  /** The guards that a test outside has found to hold. */
  readonly assumed?: ReadonlySet<Operation> | undefined;
}

/** Whose code is priced. */
export interface Author {
  readonly machine: Machine;
  /** It is the source as LLVM compiles it. That is priced at its best, and our code at its worst. */
  readonly isSource: boolean;
  /** The source's arrays are not known to be apart. */
  readonly mayOverlap?: boolean;
  /** The scratch that a call may have. */
  readonly scratchBytes?: number;
  /** Once a plan is vectorised, this replaces the guesses. */
  readonly proved?: ReadonlyMap<Piece, Proved>;
}

/** An access that goes to memory on each iteration. What it waits for depends on the sizes. */
export interface Walker {
  readonly piece: Piece;
  readonly operation: Load | Store;
  readonly address: NominalAddress;
  readonly copies: number;
  readonly width: number;
  /** Another one has gone to a neighbouring field, and so has waited for the line. */
  readonly isSecondField: boolean;
}

export interface BodyPrice {
  readonly always: Ports;
  /** What runs only where a condition on data holds. */
  readonly conditional: Ports;
  /** Cycles before and after the loop. */
  readonly once: number;
  /** The branches on data that an iteration takes. */
  readonly branches: number;
  /** The lanes of which any one can call for the conditional work. */
  readonly deciders: number;
  readonly walkers: readonly Walker[];
  /** The lanes that an iteration loads or stores one by one. */
  readonly gathered: number;
  /** Those that it transposes. That takes a block of so many iterations, and any that are left over gather them. */
  readonly transposed: { readonly lanes: number; readonly block: number };
}

/** A vector of the program's memory straddles two lines most of the time. Fitted to the stencil benchmarks. */
const UNALIGNED = 1.4;
/** A select that stands in for a conditional store: one instruction, of the three or four that issue in a cycle. */
const CHOICE_CYCLES = 0.3;
/** Where masks have registers of their own, and apply to any access. An estimate: under one instruction to make the mask. */
const NATIVE_MASK_CYCLES = 0.2;
/** The mask of less than a register has to be padded with zeros first: four shifts and an `or`, in LLVM 22's code. */
const PADDED_MASK_CYCLES = 2;
/** An engine looks for interrupts in each iteration, and works out each address anew. An estimate, as are the next two. */
const ENGINE_ITERATION_CYCLES = 0.3;
/** The test of an index, and the arithmetic on it that no optimiser will clear away: about six instructions. */
const UNOPTIMISED_ACCESS_CYCLES = 1.5;
/** The clamp, remainder or test of parity that the model has cut out of a subscript: about three. */
const BENT_ACCESS_CYCLES = 0.7;

interface Placed extends Motion {
  readonly item: Item;
  readonly address: NominalAddress;
  readonly profile: OperationProfile;
}

/** One iteration, at which addresses are compared. Primes far above a tile's rows keep other strides from meeting by chance. */
const WITNESS = [101, 127, 151, 179, 199, 227, 251, 277];

/** Equal for the same element. */
export function placeOf({ strides, offset }: NominalAddress): number {
  return strides.reduce((sum, stride, c) => sum + stride * WITNESS[c % WITNESS.length], offset);
}

/** Whether two addresses are within one record of at most a line. */
function areFields(a: NominalAddress, b: NominalAddress): boolean {
  const gap = Math.abs(a.offset - b.offset);
  return (
    gap < LINE && a.strides.every((stride, c) => stride === b.strides[c] && (stride === 0 || Math.abs(stride) > gap))
  );
}

class BodyPricer implements BodyPrice {
  readonly always = new Ports();
  readonly conditional = new Ports();
  readonly walkers: Walker[] = [];
  branches = 0;
  gathered = 0;
  readonly transposed = { lanes: 0, block: 1 };
  deciders = 1;
  private readonly outside: Ports;
  private readonly seen = new Set<number>();
  private readonly touched = new Map<ScopArray, Set<number>>();
  private readonly motions = new Map<ScopArray, Placed[]>();
  private readonly skipped = new Map<Piece, boolean>();
  private readonly records = new Map<readonly Placed[], Map<Placed, Recipe>>();

  constructor(
    private readonly body: Body,
    private readonly author: Author,
  ) {
    this.outside = author.isSource && !author.machine.isLastOptimiser ? new Ports(0) : new Ports();
    for (const item of body.items)
      for (const profile of item.piece.profile.operations) {
        const { operation, address } = profile;
        if (!accessesMemory(operation) || address === undefined) continue;
        const peers = this.motions.get(operation.access.array) ?? [];
        this.motions.set(operation.access.array, peers);
        peers.push(this.motionOf(item, profile, operation, address));
      }
    for (const peers of this.motions.values()) for (const motion of peers) this.access(motion, peers);
    for (const item of body.items) this.arithmetic(item);
    if (author.isSource) this.repeatCalls();
    if (author.isSource && !body.lanes)
      this.always.scale(
        shareAfterPairing(
          body.items.map(({ piece }) => piece),
          author,
        ),
      );
    if (author.machine.isLastOptimiser) this.always.stalls += ENGINE_ITERATION_CYCLES;
  }

  get once(): number {
    return this.outside.cycles();
  }

  /** Of a root, LLVM's back end hoists all but the test. */
  private repeatCalls(): void {
    for (const instruction of new Set(this.body.items.flatMap(({ piece }) => piece.statement.repeatedCalls ?? []))) {
      const { type } = instruction;
      const call: Operation = { kind: "compute", type, instruction, operands: [], speculatable: false };
      if (isLibraryCall(call)) this.always.stalls += costOf(call, 64, this.author.machine).scalar;
    }
  }

  private isStored(array: ScopArray): boolean {
    return this.motions.get(array)?.some(({ shape }) => shape.isStore) ?? false;
  }

  private motionOf(item: Item, profile: OperationProfile, operation: Load | Store, address: NominalAddress): Placed {
    const { piece } = item;
    const { lanes, column, local } = this.body;
    const { access } = operation;
    const isGuarded = operation.guard !== undefined && !this.body.assumed?.has(operation.guard);
    const inLanes = lanes ? countersMovedBy(piece, lanes.column) : 0;
    const across = lanes ? strideAlong(piece, address.strides, lanes.column) : 0;
    const isLaidOut = local.has(access.array) || piece.packed.includes(access);
    const stride = isLaidOut ? address.size : address.unknown & inLanes ? Number.NaN : across;
    const shape = {
      ...laneShape(access, address.size, across === 0 ? 1 : (lanes?.size ?? 1), stride),
      isStore: operation.kind === "store",
      isReread: operation.kind === "store" && rereads(piece.statement, access),
      isMasked: isGuarded && (!this.author.isSource || this.guardMoves(item, profile)),
    };
    const along = strideAlong(piece, address.strides, column);
    return { item, profile, operation, isGuarded, address, shape, offset: address.offset, across, along };
  }

  private guardMoves({ piece }: Item, { inputs }: OperationProfile): boolean {
    const guard = piece.profile.operations[inputs[inputs.length - 1]];
    return (guard.counters & countersMovedBy(piece, this.body.column)) !== 0;
  }

  /** How many of the jammed copies of an access touch an element that none has touched before. */
  private freshCopies({ item, operation, address }: Placed): number {
    const places = this.touched.get(operation.access.array) ?? new Set();
    this.touched.set(operation.access.array, places);
    const before = places.size;
    const jam = lockstepOf(item.piece, "jam");
    const step = jam ? strideAlong(item.piece, address.strides, jam.column) : 0;
    const origin = placeOf(address) + (operation.kind === "store" ? 0.5 : 0);
    for (let row = 0; row < this.body.rows; row++) places.add(origin + row * step);
    return item.times * (places.size - before);
  }

  private inRecords(peers: readonly Placed[]): Map<Placed, Recipe> {
    const { machine } = this.author;
    const recipes =
      this.records.get(peers) ??
      recordRecipes(
        peers.filter(({ shape }) => mayBeField(shape, machine)),
        machine,
      );
    this.records.set(peers, recipes);
    return recipes;
  }

  /** LLVM has none of our recipes for tables and records. */
  private llvmsRecipe({ shape }: Placed, peers: readonly Placed[]): Recipe {
    const direct = directRecipe(shape, this.author.machine);
    // It does not store a group with gaps whole.
    const stored = peers.reduce((bytes, peer) => bytes + (peer.shape.isStore ? peer.item.times * shape.size : 0), 0);
    const hasGaps = shape.isStore && stored < shape.stride;
    return !hasGaps && interleaved.fits(shape) ? interleaved : direct === permuted ? gathered : direct;
  }

  private recipeOf(motion: Placed, peers: readonly Placed[]): Recipe {
    const { machine, isSource, proved } = this.author;
    const { shape, item, operation } = motion;
    if (shape.width === 1) return contiguous;
    if (!isStrided(shape, machine)) return directRecipe(shape, machine);
    if (isSource) return this.llvmsRecipe(motion, peers);
    const direct = this.inRecords(peers).get(motion) ?? directRecipe(shape, machine);
    if (this.body.lanes?.column === this.body.column) return direct;
    if (proved) return proved.get(item.piece)?.recipes.get(operation.access) ?? direct;
    return (item.times === 1 && likelyLoopRecipe(motion, peers)) || direct;
  }

  /** Our own buffers need no proof, and nor do the loops that LLVM will unroll: it hoists from those by itself. */
  private isPromoted(motion: Placed, peers: readonly Placed[]): boolean {
    const {
      item,
      operation: { access },
    } = motion;
    const needsProof = access.array.kind === "memory" && item.times === 1 && !item.piece.packed.includes(access);
    const facts = needsProof ? this.author.proved?.get(item.piece) : undefined;
    return seemsPromotable(motion, peers) && (facts?.promoted.has(access) ?? true);
  }

  private access(motion: Placed, peers: readonly Placed[]): void {
    const { machine, isSource } = this.author;
    const { item, operation, shape, address, profile } = motion;
    const { piece } = item;
    const { array } = operation.access;
    const copies = this.freshCopies(motion);
    if (copies === 0 || (isSource && array.kind === "private" && array.extents.length === 0)) return;
    const isPromoted = this.isPromoted(motion, peers);
    const ports = isPromoted ? this.outside : this.portsFor(piece, profile);
    const recipe = this.recipeOf(motion, peers);
    const { accesses, shuffles } = recipe.cost(shape, machine);
    if (recipe === gathered && !isPromoted) this.gathered += copies * shape.width;
    if (recipe === transposed) {
      this.transposed.lanes += copies * shape.width;
      this.transposed.block = Math.max(this.transposed.block, CHUNK_BYTES / shape.size);
    }
    const isPacked = piece.packed.includes(operation.access);
    const isUnaligned = recipe === contiguous && shape.width > 1 && !isPacked;
    ports[shape.isStore ? "stores" : "loads"] += copies * accesses * (isUnaligned ? UNALIGNED : 1);
    ports.arithmetic += copies * shuffles;
    if (isSource && machine.isLastOptimiser) this.always.stalls += copies * UNOPTIMISED_ACCESS_CYCLES;
    // Each guarded access of ours has a branch and an address of its own, which only LLVM would merge.
    if (!isSource && machine.isLastOptimiser && motion.isGuarded && shape.width === 1 && array.kind === "memory")
      this.always.stalls += copies * 2 * UNOPTIMISED_ACCESS_CYCLES;
    if (isSource && piece.statement.isPiecewise) this.always.stalls += copies * BENT_ACCESS_CYCLES;
    if (isPromoted && motion.isGuarded) this.always.arithmetic += CHOICE_CYCLES * copies * registersOf(shape, machine);
    else if (shape.isMasked && !recipe.takesMasks) {
      const hasMasks = shape.width > 1 && recipe === contiguous && shape.size * 8 >= machine.maskedBits;
      const native = shape.width * shape.size < 16 ? PADDED_MASK_CYCLES : NATIVE_MASK_CYCLES;
      if (hasMasks) ports.stalls += copies * accesses * (machine.maskedBits > 8 ? 1 : native);
      else if (shape.width === 1) this.branches += operation.guard && isRangeTest(operation.guard) ? 0 : copies;
      else ports.stalls += 2 * copies * shape.width;
    }
    // What is the same in all lanes of a panel comes from a row panel.
    const isInRowPanel = piece.packed.length > 0 && shape.width === 1 && !this.isStored(array);
    if (isPromoted || isPacked || isInRowPanel || array.kind !== "memory") return;
    const isSecondField = this.walkers.some(
      (other) =>
        !other.isSecondField &&
        other.operation.kind === operation.kind &&
        other.operation.access.array === array &&
        areFields(other.address, address),
    );
    this.walkers.push({ piece, operation, address, copies, width: shape.width, isSecondField });
  }

  /** Our code branches around a long statement, and around each guarded store. LLVM moves there what only that store needs. */
  private isSkipped(piece: Piece): boolean {
    const isSunk = (): boolean => {
      const stores = [...this.motions.values()].flatMap((peers) =>
        peers.flatMap((one) => (one.item.piece === piece && one.shape.isStore ? [[one, peers] as const] : [])),
      );
      const [only, peers] = stores[0] ?? [];
      return stores.length === 1 && only.isGuarded && !this.isPromoted(only, peers);
    };
    const skips =
      this.skipped.get(piece) ??
      (commonGuardOf(piece.statement) !== undefined || (!this.author.machine.isLastOptimiser && isSunk()));
    this.skipped.set(piece, skips);
    return skips;
  }

  /** The source's scalar code branches around what it does not need. Other code does it all, but for calls and what it skips. */
  private portsFor(piece: Piece, { isConditional, operation }: OperationProfile): Ports {
    const { lanes } = this.body;
    if (isConditional && !this.author.isSource && this.isSkipped(piece)) {
      this.deciders = lanes?.size ?? 1;
      this.branches ||= 1;
      return this.conditional;
    }
    const branches = this.author.isSource ? this.body.lanes === undefined : mayWriteErrno(operation);
    return isConditional && branches ? this.conditional : this.always;
  }

  private arithmetic({ piece, times }: Item): void {
    const { lanes, column, rows } = this.body;
    const { machine, isSource } = this.author;
    const { operations } = piece.profile;
    const [inJam, inLanes, inLoop] = [lockstepOf(piece, "jam")?.column, lanes?.column, column].map((at) =>
      at === undefined ? 0 : countersMovedBy(piece, at),
    );
    const widths = isSource && lanes ? significantBits(piece) : operations.map(({ bits }) => bits);
    // The smaller or larger of two numbers is one instruction, with no comparison.
    const fused =
      isSource && !machine.isLastOptimiser
        ? operations.flatMap((step) => (extremumOf(operations, step) ? step.inputs[0] : []))
        : [];
    const moves: boolean[] = [];
    for (const [at, profile] of operations.entries()) {
      const { operation, counters, inputs } = profile;
      const isRepeated = accessesMemory(operation) ? this.isStored(operation.access.array) : mayWriteErrno(operation);
      moves.push((counters & inLoop) !== 0 || isRepeated || inputs.some((input) => moves[input]));
      if (this.seen.has(profile.identity) || fused.includes(at)) continue;
      this.seen.add(profile.identity);
      const cost = costOf(operation, profile.bits, machine);
      let cycles = cost.scalar;
      // A call of which only the guard differs between lanes is made once for all of them.
      const isShared =
        operation.kind === "compute" &&
        operation.guard !== undefined &&
        operation.operands.every((_, position) => (operations[inputs[position]].counters & inLanes) === 0);
      if (lanes && (counters & inLanes) !== 0 && (isSource || !isShared)) {
        // A comparison works at the width of its operands.
        const bits = widths[at] === 0 ? 0 : Math.max(widths[at], widths[inputs[0]] ?? 0);
        const registers = Math.ceil((lanes.size * bits) / machine.vectorBits);
        cycles =
          cost.vector === undefined ? lanes.size * (cost.scalar + 1) : cost.vector * registers + (cost.perVector ?? 0);
      }
      (moves[at] ? this.portsFor(piece, profile) : this.outside).arithmetic +=
        cycles * times * (counters & inJam || (operation.kind === "compute" && operation.timestamp) ? rows : 1);
    }
  }
}

export function priceBody(body: Body, author: Author): BodyPrice {
  return new BodyPricer(body, author);
}
