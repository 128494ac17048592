/**
 * Lanes that each walk along a row of their own. A few iterations are unrolled, so that each lane loads or stores 16
 * contiguous bytes, and the block is transposed in registers: a few shuffles in place of a gather or a scatter.
 */

import { type AllocaInst, type Value, vectorType } from "../../ir/index.ts";
import type { StraightLine } from "../../lower/nest.ts";
import { sequence } from "../../presburger/row.ts";
import { asConstant, involves, stride } from "../../scop/polynomial.ts";
import type { Emitter } from "../emitter.ts";
import { areAlike, type Location, type Locator, mayCoincide } from "../locations.ts";
import { type LoopContext, StraightLineEmitter } from "../straight-line.ts";
import { loadColumns, storeColumns, transposingShuffles } from "../transposition.ts";
import type { Use } from "../uses.ts";
import type { Carry } from "./carried.ts";
import { type LoopRecipe, registersOf } from "./recipe.ts";

/** What each lane loads or stores at once: shuffles within this many bytes are the cheap ones on every target. */
export const CHUNK_BYTES = 16;

function isTransposable(elementBytes: number, lanes: number): boolean {
  return (elementBytes === 4 || elementBytes === 8) && elementBytes * lanes >= CHUNK_BYTES;
}

export const transposed: LoopRecipe = {
  description: "transposed in registers",
  seemsToFit: ({ shape: { size, width }, along }) => Math.abs(along) === size && isTransposable(size, width),
  cost(shape, machine) {
    const [registers, chunks] = [registersOf(shape, machine), (shape.width * shape.size) / CHUNK_BYTES];
    return { accesses: chunks, shuffles: transposingShuffles(chunks, registers, CHUNK_BYTES / shape.size) };
  },
};

export interface Walk {
  readonly location: Location;
  /** 1 or -1: the way that the loop goes along the row. */
  readonly direction: number;
  readonly isLoaded: boolean;
  readonly isStored: boolean;
}

/** The iterations that make up a whole number of chunks for every walk. */
export function unrollingFor(emitter: Emitter, walks: readonly Walk[]): number {
  return Math.max(...walks.map(({ location }) => CHUNK_BYTES / emitter.sizeOf(location.access.type)));
}

/** `counter` is the loop's variable in polynomials, and `uses` are those of its one straight line that are not promoted. */
export function findWalks(locator: Locator, counter: number, uses: readonly Use[], carries: readonly Carry[]): Walk[] {
  const walks: Walk[] = [];
  const carryOf = (location: Location): Carry | undefined => carries.find(({ load }) => areAlike(load, location));
  // Moving a load up or a store down within a block must not take one past the other.
  const isFed = (load: Use, store: Use): boolean => {
    const carry = carryOf(load.location);
    if (carry?.shift === 0) return false;
    const lanes = carry && [carry.shift > 0 ? 0 : load.location.width - 1];
    const lags = sequence(areAlike(load.location, store.location) ? 1 : 0, CHUNK_BYTES / 4);
    return lags.some((lag) => mayCoincide(load.location, store.location, { counter, lag, lanes }));
  };
  for (const use of uses) {
    const { location } = use;
    const size = locator.sizeOf(location.access.type);
    const direction = Number(asConstant(stride(location.offset, counter))) / size;
    const peers = uses.filter((other) => other.location.owner === location.owner);
    const same = peers.filter((other) => areAlike(other.location, location));
    if (same[0] !== use || Math.abs(direction) !== 1 || location.key === undefined) continue;
    if (!locator.isStrided(location) || !isTransposable(size, location.width) || location.access.type.kind === "ptr")
      continue;
    if (
      same.some(({ isGuarded }) => isGuarded) ||
      !locator.pointerIngredients(location).every((part) => part && !involves(part, counter))
    )
      continue;
    const stores = peers.filter(({ isStore }) => isStore);
    const isStored = same.some(({ isStore }) => isStore);
    const loads = (isStored ? peers : same).filter(({ isStore }) => !isStore);
    if (
      (isStored && !stores.every((store) => same.includes(store))) ||
      loads.some((load) => stores.some((store) => isFed(load, store)))
    )
      continue;
    const isLoaded = !use.isStore && carryOf(location) === undefined;
    if (isLoaded || isStored) walks.push({ location, direction, isLoaded, isStored });
  }
  return walks;
}

/** One block of iterations of the walks. */
export class TransposedBlock {
  private readonly slots: AllocaInst[];
  /** For each walk, its vector in each iteration of the block. */
  private readonly columns: Value[][];
  readonly context: LoopContext;

  /** `during` runs code as in one iteration of the block. */
  constructor(
    private readonly emitter: Emitter,
    private readonly outer: LoopContext,
    private readonly run: StraightLine,
    private readonly walks: readonly Walk[],
    private readonly during: (iteration: number, emit: () => void) => void,
  ) {
    this.slots = walks.map(({ location }) =>
      emitter.slot(vectorType(location.width, location.access.type), location.owner.name),
    );
    this.columns = walks.map(() => []);
    const slotOf = (wanted: Location): AllocaInst | undefined =>
      this.slots[walks.findIndex(({ location }) => areAlike(location, wanted))] ?? outer.slotOf(wanted);
    this.context = { ...outer, slotOf };
  }

  /** `visit` gets the iterations of one chunk in the order of memory, and the address of each lane's chunk. */
  private eachChunk(walk: Walk, visit: (iterations: number[], addresses: Value[]) => void): void {
    const { emitter } = this;
    const side = CHUNK_BYTES / emitter.sizeOf(walk.location.access.type);
    for (let first = 0; first < unrollingFor(emitter, this.walks); first += side) {
      const iterations = walk.direction > 0 ? sequence(first, side) : sequence(first, side).reverse();
      this.during(iterations[0], () =>
        visit(
          iterations,
          new StraightLineEmitter(emitter, this.outer, this.run.lanes).memory(walk.location).eachAddress(),
        ),
      );
    }
  }

  emit(body: (context: LoopContext) => void): void {
    const { builder } = this.emitter;
    const { walks, slots, columns } = this;
    for (const [at, walk] of walks.entries()) if (walk.isLoaded) this.load(walk, columns[at]);
    for (const iteration of sequence(0, unrollingFor(this.emitter, walks)))
      this.during(iteration, () => {
        for (const [at, { isLoaded }] of walks.entries())
          if (isLoaded) builder.store(columns[at][iteration], slots[at]);
        body(this.context);
        for (const [at, { isStored }] of walks.entries())
          if (isStored) columns[at][iteration] = builder.load(slots[at].allocatedType, slots[at]);
      });
    for (const [at, walk] of walks.entries()) if (walk.isStored) this.store(walk, columns[at]);
  }

  private load(walk: Walk, columns: Value[]): void {
    const { builder } = this.emitter;
    const { access } = walk.location;
    this.eachChunk(walk, (iterations, addresses) => {
      const loaded = loadColumns(builder, addresses, access.type, iterations.length, access.alignment);
      for (const [at, column] of loaded.entries()) columns[iterations[at]] = column;
    });
  }

  private store(walk: Walk, columns: readonly Value[]): void {
    const { builder } = this.emitter;
    const { access } = walk.location;
    this.eachChunk(walk, (iterations, addresses) => {
      const stored = iterations.map((iteration) => columns[iteration]);
      storeColumns(builder, addresses, stored, access.alignment);
    });
  }
}
