/**
 * Lanes that follow each other along one row, a few elements apart, as on a wavefront over a table that is kept as a
 * single row. The elements between the first lane and the last stay in registers and move along them: each iteration
 * loads one element for the first lane. What a lane stores, the next one soon overwrites, so only the last lane's
 * stores go to memory, and those of the final iterations.
 */

import { type AllocaInst, constInt, i64, type Value, vectorType } from "../../ir/index.ts";
import type { Lanes } from "../../lower/nest.ts";
import { sequence } from "../../presburger/row.ts";
import { add, asConstant, constant, stride, subtract } from "../../scop/polynomial.ts";
import { LANE_VARIABLE } from "../atoms.ts";
import type { Emitter } from "../emitter.ts";
import { areAlike, areApart, type Location, type Locator } from "../locations.ts";
import type { MemoryAccess } from "../memory.ts";
import { type LoopContext, StraightLineEmitter } from "../straight-line.ts";
import type { Use } from "../uses.ts";
import { carried } from "./carried.ts";
import type { LoopRecipe } from "./recipe.ts";

/** Each element between two lanes takes a register. */
const WIDEST_SLIDE = 4;

function isSpacing(iterations: number): boolean {
  return Number.isInteger(iterations) && iterations >= 1 && iterations <= WIDEST_SLIDE;
}

export const sliding: LoopRecipe = {
  description: "slid along the lanes",
  seemsToFit({ operation, offset, across, along }, peers) {
    if (!isSpacing(-across / along) || operation.access.pointer) return false;
    const staysBetweenLanes = peers.every(
      (other) => other.along === 0 || (other.across === across && Math.abs(other.offset - offset) < Math.abs(across)),
    );
    return staysBetweenLanes || peers.every((other) => other.operation.kind === "load");
  },
  cost: carried.cost,
};

/** Register `lag` holds, in each lane, the element that `leader` was at `lag` iterations ago. */
export interface Slide {
  readonly leader: Location;
  /** The bytes that an iteration moves on. */
  readonly step: number;
  /** The iterations from one lane's visit of an element to the next lane's. */
  readonly spacing: number;
  readonly members: readonly { readonly use: Use; readonly lag: number }[];
}

function bytesPer({ offset }: Location, variable: number): number {
  return Number(asConstant(stride(offset, variable)));
}

/** How many iterations `other` runs behind `location` on the same elements; NaN if it is not on their track. */
function lagOf(other: Location, location: Location, step: number): number {
  const lag = Number(asConstant(subtract(location.offset, other.offset))) / step;
  return other.access.type === location.access.type && Number.isInteger(lag) ? lag : Number.NaN;
}

/** `counter` is the loop's variable in polynomials, and `uses` are those of its one straight line that are not promoted. */
export function findSlides(locator: Locator, counter: number, uses: readonly Use[]): Slide[] {
  const slides: Slide[] = [];
  for (const use of uses) {
    const { location } = use;
    const step = bytesPer(location, counter);
    const spacing = -bytesPer(location, LANE_VARIABLE) / step;
    if (!isSpacing(spacing) || location.width < 2) continue;
    const free = uses.filter(
      (other) =>
        other.location.owner === location.owner &&
        !slides.some(({ members }) => members.some((member) => member.use === other)),
    );
    const track = free
      .map((other) => ({ use: other, lag: lagOf(other.location, location, step) }))
      .filter(({ lag }) => !Number.isNaN(lag));
    const members = track.filter(({ lag }) => lag >= 0 && lag < spacing);
    if (!free.includes(use) || track.some(({ lag }) => lag < 0)) continue;
    const isStored = members.some((member) => member.use.isStore);
    const meets = (other: Use): boolean =>
      other.location.owner === location.owner &&
      (isStored || other.isStore) &&
      !members.some((member) => member.use === other) &&
      !members.every((member) => areFieldsApart(member.use.location, other.location));
    const isPlain = members.every((member) => !member.use.isGuarded && !member.use.location.access.pointer);
    const fits = Math.abs(step) >= locator.sizeOf(location.access.type) && location.access.type.text !== "i1";
    if (isPlain && fits && !uses.some(meets) && (isStored || locator.isStrided(location)))
      slides.push({ leader: location, step, spacing, members });
  }
  return slides;
}

/** Apart by a subscript that is a constant in both, and so in every iteration. */
function areFieldsApart(a: Location, b: Location): boolean {
  const fixed = (location: Location): Location => ({
    ...location,
    subscripts: location.subscripts.map((part) => (part && asConstant(part) !== undefined ? part : undefined)),
  });
  return areApart(fixed(a), fixed(b));
}

export class Slider {
  private readonly registers: AllocaInst[][];

  /** Loads what the first iteration needs; the loop's counter must stand at its first value. */
  constructor(
    private readonly emitter: Emitter,
    private readonly outer: LoopContext,
    private readonly lanes: Lanes | undefined,
    private readonly slides: readonly Slide[],
  ) {
    this.registers = slides.map((slide) =>
      sequence(0, slide.spacing).map((lag) => {
        const { width, access, owner } = slide.leader;
        const register = emitter.slot(vectorType(width, access.type), owner.name);
        // Behind all that the last lane uses, the array may have ended.
        const last = width - (slide.members.some((member) => member.lag >= lag) ? 1 : 2);
        const memory = this.memory(slide, lag);
        emitter.builder.store(
          emitter.indices.gather(width, (lane) => memory.loadOne(Math.min(lane, last))),
          register,
        );
        return register;
      }),
    );
  }

  private memory({ leader, step }: Slide, lag: number): MemoryAccess {
    const location = { ...leader, offset: add(leader.offset, constant(-lag * step)) };
    return new StraightLineEmitter(this.emitter, this.outer, this.lanes).memory(location);
  }

  private registerOf(wanted: Location): AllocaInst | undefined {
    for (const [at, { members }] of this.slides.entries()) {
      const member = members.find(({ use: { location } }) => areAlike(location, wanted));
      if (member !== undefined) return this.registers[at][member.lag];
    }
    return undefined;
  }

  /** One iteration, which `left` more will follow. */
  iterate(context: LoopContext, left: () => Value, body: (context: LoopContext) => void): void {
    const { builder } = this.emitter;
    const read = (register: AllocaInst): Value => builder.load(register.allocatedType, register);
    for (const [at, slide] of this.slides.entries()) {
      const [first] = this.registers[at];
      builder.store(builder.insertElement(read(first), this.memory(slide, 0).loadOne(), 0), first);
    }
    body({ ...context, slotOf: (location) => this.registerOf(location) ?? context.slotOf(location) });
    for (const [at, slide] of this.slides.entries()) {
      const values = this.registers[at].map(read);
      this.writeThrough(slide, values, left);
      const passedOn = builder.shuffleVector(values[slide.spacing - 1], null, sequence(-1, slide.leader.width));
      for (const [lag, register] of this.registers[at].entries()) builder.store(values[lag - 1] ?? passedOn, register);
    }
  }

  private writeThrough(slide: Slide, values: readonly Value[], left: () => Value): void {
    const { emitter } = this;
    const { builder } = emitter;
    const last = slide.leader.width - 1;
    for (const lag of new Set(slide.members.filter(({ use }) => use.isStore).map((member) => member.lag))) {
      const memory = this.memory(slide, lag);
      emitter.branch(
        builder.icmp("slt", left(), constInt(i64, slide.spacing)),
        () => memory.storeLanes(values[lag], undefined),
        () => memory.storeOne(builder.extractElement(values[lag], last), last),
      );
    }
  }
}
