/** All that a plan's time is made of and that does not depend on the sizes, each part worked out once. */

import { masksEdges } from "../plan/lanes.ts";
import { countersMovedBy, lockstepOf, loopColumn, type Piece } from "../plan/piece.ts";
import { depthOf, isLockstep, type LoopPlan, leavesOf, type Plan, sequenceOf, tripsOf } from "../plan/plan.ts";
import { type Skipping, skippingOf } from "../plan/skipping.ts";
import type { Access, Scop, ScopArray, Statement } from "../scop/model.ts";
import { accessesMemory, haveSameSubscripts } from "../scop/operations.ts";
import { type Author, type Body, type BodyPrice, type Item, priceBody } from "./body.ts";
import { automaticLanes, isReductionToLlvm, UNROLLED_TRIPS } from "./llvm.ts";
import { Locality } from "./locality.ts";
import { recurrence } from "./recurrence.ts";

/** Copies of one statement. With ten instructions each they reach LLVM's threshold at -O3, which is 300. */
const UNROLLED_TOTAL = 32;
/** A statement that has under this share of a loop's iterations is peeled off it. Borders have far less at nominal sizes, and triangles half. */
const PEELED_SHARE = 0.25;

/** The iterations that run in step. Where one is not given, it is the plan's full number. */
export interface Tile {
  readonly rows?: number;
  readonly width?: number;
  /** The private arrays that live within it. */
  readonly local: ReadonlySet<ScopArray>;
  readonly assumed?: Body["assumed"];
}

export interface InnermostPrice {
  readonly body: Body;
  readonly price: BodyPrice;
  readonly latency: number;
  /** The same where its conditions on data fail. */
  readonly idleLatency: number;
  /** The same loop on the lanes that the compiler after us gives it, or on those that speculate. */
  readonly automatic: { readonly body: Body; readonly price: BodyPrice; readonly latency: number } | undefined;
}

export interface LoopFacts {
  /** The loop, or the loops that it falls into where its statements run on different parts of its range. */
  readonly parts: readonly LoopPlan[];
  /** Its statements, if it holds no loop that will stay one. */
  readonly items: readonly Item[] | undefined;
  readonly masksEdges: boolean;
  /** Whether it loads from an array of the program's that it stores to, and whether also from other elements. */
  readonly inPlace: "update" | "stencil" | undefined;
  /** Whether the loop around it comes back to all that it stores, so that one run's chain leads into the next. */
  readonly isRevisited: boolean;
  /** Set if a test before it skips it. */
  readonly skips: Skipping | undefined;
  readonly prices: Map<number, InnermostPrice>;
  /** Worked out only if it is asked for. */
  latency?: number;
}

function straightLine(plan: Plan): Item[] | undefined {
  if (plan.kind === "leaf") return [{ piece: plan.piece, times: 1 }];
  if (plan.kind === "sequence") {
    const parts = plan.children.map(straightLine);
    return parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
  }
  const depth = depthOf(plan);
  const trips = tripsOf(plan);
  const isKnown = plan.inside.every(({ steps, profile }) => profile.isBounded[steps[depth].counter ?? -1] ?? true);
  if (plan.role.kind !== "plain" || trips > UNROLLED_TRIPS || !isKnown) return undefined;
  const items = straightLine(plan.body)?.map(({ piece, times }) => ({ piece, times: times * trips }));
  return items?.every(({ times }) => times <= UNROLLED_TOTAL) ? items : undefined;
}

const placings = new WeakMap<Statement, LoopFacts["inPlace"]>();

function inPlaceOf(statement: Statement): LoopFacts["inPlace"] {
  if (placings.has(statement)) return placings.get(statement);
  const accessesBy = (kind: "load" | "store"): Access[] =>
    statement.operations.filter(accessesMemory).flatMap((step) => (step.kind === kind ? step.access : []));
  const [loads, stores] = [accessesBy("load"), accessesBy("store").filter(({ array }) => array.kind === "memory")];
  const meets = (kind: (load: Access, store: Access) => boolean): boolean =>
    stores.some((store) => loads.some((load) => load.array === store.array && kind(load, store)));
  const isStencil = meets((load, store) => !haveSameSubscripts(load, store));
  placings.set(statement, isStencil ? "stencil" : meets(() => true) ? "update" : undefined);
  return placings.get(statement);
}

function inPlace(pieces: readonly Piece[]): LoopFacts["inPlace"] {
  const kinds = pieces.map(({ statement }) => inPlaceOf(statement));
  return kinds.includes("stencil") ? "stencil" : kinds.find((kind) => kind !== undefined);
}

/** A condition on the counter, such as a bound that is read from a table, holds for whole runs of iterations. */
function counts({ items, column }: Body): boolean {
  return items.some(({ piece }) =>
    piece.profile.operations.some(
      ({ operation, counters }) => operation.kind === "index" && counters & countersMovedBy(piece, column),
    ),
  );
}

function isRevisited(piece: Piece): boolean {
  const around = piece.steps.length - 1;
  if (piece.steps[around]?.role.kind !== "plain") return false;
  const moved = countersMovedBy(piece, loopColumn(piece, around));
  return piece.profile.operations.every(
    ({ operation, address }) =>
      operation.kind !== "store" || !address?.strides.some((stride, c) => stride && moved & (1 << c)),
  );
}

/** For a loop with only some of its statements, the plan's own. */
const wholes = new WeakMap<LoopPlan, LoopPlan>();

function restrictedTo(kept: readonly Statement[], plan: Plan): Plan[] {
  const isKept = ({ statement }: Piece): boolean => kept.includes(statement);
  if (plan.kind === "leaf") return isKept(plan.piece) ? [plan] : [];
  if (plan.kind === "sequence") return plan.children.flatMap((child) => restrictedTo(kept, child));
  const body = restrictedTo(kept, plan.body);
  const [outside, inside] = [plan.outside.filter(isKept), plan.inside.filter(isKept)];
  if (body.length === 0) return [];
  const part = { ...plan, outside, inside, body: sequenceOf(body) };
  wholes.set(part, wholes.get(plan) ?? plan);
  return [part];
}

/** The statements of a loop that run together. Borders run apart, and so do the cases of one statement of the source. */
function companions(loop: LoopPlan): Statement[][] {
  const extents = new Map<Statement, number>();
  for (const [at, { statement, extents: ofCounters }] of loop.outside.entries()) {
    const extent = ofCounters[loop.inside[at].steps[depthOf(loop)].counter ?? -1] ?? 1;
    extents.set(statement, Math.max(extent, extents.get(statement) ?? 0));
  }
  const longest = Math.max(...extents.values());
  const [long, short]: Statement[][][] = [[], []];
  for (const [statement, extent] of extents) {
    const groups = extent < PEELED_SHARE * longest ? short : long;
    const isCase = (other: Statement): boolean =>
      other.instruction !== undefined &&
      other.instruction === statement.instruction &&
      other.domain !== statement.domain;
    const group = groups.find((members) => !members.some(isCase)) ?? groups[groups.push([]) - 1];
    group.push(statement);
  }
  return [...long, ...short];
}

export class Pricer {
  readonly locality: Locality;
  private readonly facts = new Map<LoopPlan, LoopFacts>();
  private readonly leaves = new Map<Piece, Map<number, BodyPrice>>();

  constructor(
    scop: Scop,
    readonly author: Author,
  ) {
    this.locality = new Locality(scop);
  }

  get scratchBytes(): number {
    return this.author.scratchBytes ?? 0;
  }

  /** The private arrays that live within one iteration. */
  localTo(loop: LoopPlan): ReadonlySet<ScopArray> {
    return this.locality.localTo(wholes.get(loop) ?? loop);
  }

  factsOf(loop: LoopPlan): LoopFacts {
    let facts = this.facts.get(loop);
    if (facts === undefined) {
      const groups = loop.outside.length > 1 ? companions(loop) : [];
      facts = {
        parts: groups.length > 1 ? (groups.flatMap((group) => restrictedTo(group, loop)) as LoopPlan[]) : [loop],
        items: straightLine(loop.body),
        masksEdges: loop.role.kind === "lanes" && masksEdges(loop, this.author.machine),
        inPlace: inPlace(loop.inside),
        isRevisited: loop.outside.every(isRevisited),
        skips: this.skipsOf(loop),
        prices: new Map(),
      };
      this.facts.set(loop, facts);
    }
    return facts;
  }

  private skipsOf(loop: LoopPlan): Skipping | undefined {
    const { proved } = this.author;
    return proved && leavesOf(loop).some((leaf) => proved.get(leaf)?.isSkipped === false)
      ? undefined
      : skippingOf(loop);
  }

  /** The rows and lanes of a piece's code. */
  shapeOf(piece: Piece, { rows, width }: Tile): Pick<Body, "rows" | "lanes"> {
    const lanes = this.author.proved?.get(piece)?.hasLanes === false ? undefined : lockstepOf(piece, "lanes");
    return {
      rows: rows ?? lockstepOf(piece, "jam")?.size ?? 1,
      lanes: lanes && width !== 1 ? { column: lanes.column, size: width ?? lanes.size } : undefined,
    };
  }

  /** How many times the code runs for one tile: more than once if it lost the lanes that it was planned with. */
  repeatsOf(piece: Piece, { width }: Tile): number {
    const lanes = lockstepOf(piece, "lanes");
    return lanes && this.author.proved?.get(piece)?.hasLanes === false ? (width ?? lanes.size) : 1;
  }

  leaf(piece: Piece, tile: Tile): BodyPrice {
    const prices = this.leaves.get(piece) ?? new Map<number, BodyPrice>();
    this.leaves.set(piece, prices);
    let price = prices.get(keyOf(tile));
    if (price === undefined) {
      const column = loopColumn(piece, piece.steps.length - 1);
      const body = {
        items: [{ piece, times: 1 }],
        column,
        local: tile.local,
        assumed: tile.assumed,
        ...this.shapeOf(piece, tile),
      };
      price = priceBody(body, this.author);
      prices.set(keyOf(tile), price);
    }
    return price;
  }

  /** The latency that each iteration of a loop with others inside adds. */
  outerLatency(loop: LoopPlan): number {
    const facts = this.factsOf(loop);
    if (facts.latency === undefined) {
      const items = leavesOf(loop).map((piece) => ({ piece, times: 1 }));
      facts.latency = recurrence(
        { items, column: loopColumn(items[0].piece, depthOf(loop)), lanes: undefined },
        this.author,
      );
    }
    return facts.latency;
  }

  innermost(loop: LoopPlan, items: readonly Item[], tile: Tile): InnermostPrice {
    const { prices } = this.factsOf(loop);
    const known = prices.get(keyOf(tile));
    if (known !== undefined) return known;
    const { author } = this;
    const { role } = loop;
    const [{ piece }] = items;
    const column = loopColumn(piece, depthOf(loop));
    const body: Body = { items, column, local: tile.local, assumed: tile.assumed, ...this.shapeOf(piece, tile) };
    const isFree = isLockstep(role) || (role.kind === "plain" && role.parallel);
    const speculated = role.kind === "plain" ? role.speculated : undefined;
    const size = speculated ?? (lockstepOf(piece, "lanes") ? undefined : automaticLanes(loop, author));
    const vector = size === undefined ? undefined : { ...body, lanes: { column, size } };
    const { machine } = author;
    const vectorBits = (!speculated && machine.automaticVectorBits) || machine.vectorBits;
    const latency = isFree ? 0 : recurrence(body, author);
    const isLagged = role.kind === "plain" && !isReductionToLlvm(loop, author) && !role.flowsDown;
    const vectorPrice = vector && priceBody(vector, { ...author, machine: { ...machine, vectorBits } });
    const price = {
      body,
      price: priceBody(body, author),
      latency,
      idleLatency: author.isSource && latency > 0 && !counts(body) ? recurrence(body, author, true) : latency,
      // Whether LLVM takes lanes that it has to gather is a close call, so our code does not count on it.
      automatic:
        vector && vectorPrice && (author.isSource || speculated || vectorPrice.gathered === 0)
          ? { body: vector, price: vectorPrice, latency: isLagged ? (size ?? 1) * latency : 0 }
          : undefined,
    };
    prices.set(keyOf(tile), price);
    return price;
  }
}

function keyOf({ rows = 0, width = 0, assumed }: Tile): number {
  return 128 * width + 2 * rows + (assumed ? 1 : 0);
}
