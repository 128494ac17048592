/** About how many cycles a plan takes at some sizes. The figure only ever serves to compare plans with each other. */

import { edgeLanes } from "../plan/lanes.ts";
import { countersMovedBy, lockstepOf, type Role, strideAlong } from "../plan/piece.ts";
import { depthOf, isLockstep, type LoopPlan, type Plan } from "../plan/plan.ts";
import { stridesAt } from "../plan/profile.ts";
import { type Range, type Sizes, valueAt } from "../plan/trip-counts.ts";
import type { Body, BodyPrice, Item, Walker } from "./body.ts";
import type { InnermostPrice, LoopFacts, Pricer, Tile } from "./pricer.ts";
import { rowCycles } from "./rows.ts";
import { extentAt, outermostPieces, Traffic } from "./traffic.ts";

// A constant that names no other source is fitted to the benchmark kernels and to `bench/losses`, on Zen 3 and Zen 5.

/** To enter a loop. Ours have bounds to work out. */
const LOOP_START_CYCLES = { source: 2, planned: 6 };
/** For LLVM's tests of overlap and length before a vector loop, and for joining its partial results after it. */
const VECTOR_START_CYCLES = 4;
/** The work after a loop starts this many cycles' worth of instructions before the loop's last chain has ended. */
const OVERLAPPED_CYCLES = 40;
/** The depth of the pipeline on recent x86-64 cores, which is 12 to 20. */
const MISPREDICTION_CYCLES = 16;
/** How much of the shorter of computing and fetching does not hide behind the longer. */
const UNHIDDEN_SHARE = 0.4;
/** The same for a loop's chain of dependences and the rest of its work. */
const UNHIDDEN_CHAIN = 0.15;
/** Where masks are cheap our vectors are aligned and have no scalar ends, unlike LLVM's. */
const LEFT_TO_LLVM = 1.1;
/** Bytes a cycle. */
const RATES = { memory: 6, l3: 28, l2: 64 };
/** What one core can count on of the last cache: a quarter of a Zen chiplet's. */
const L3_BYTES = 8 << 20;
/** Shares of each cache. The first has few ways, so it starts to lose lines early. */
const USABLE = { l1: { sure: 0.5, limit: 1 }, l2: { sure: 0.7, limit: 0.8 }, l3: { sure: 1, limit: 3 } };
/**
 * A line that is fetched on demand, against one that is streamed. It mostly takes little longer, least of all in a tile.
 * But it takes far longer where rows are a power of two apart, so plans are chosen to avoid it.
 */
const SCATTER = { source: 2, planned: 1.3, feared: 12 };
/** For each element that is copied into a panel. */
const PACKING_CYCLES = 1.2;
/** A row's edge takes as long as so many elements: some fifty instructions work out its bounds and its mask. */
const PACKED_EDGE = 10;
/** For each point that runs alone at the ends of a wavefront, behind tests of its bounds. */
const LONE_POINT_CYCLES = 20;
/** A masked store is not forwarded, and where rows are short the next row's load overlaps it. */
const MASKED_ROW_CYCLES = { update: 22, stencil: 65 };
/** For each lane of a gather or a scatter that was not planned as one: under a mask, or left over from transposing. */
const LONE_LANE_CYCLES = { masked: 3, leftOver: 1.2 };
/** LLVM gives the last iterations of a vector loop narrower vectors, of this many lanes at most in the code of LLVM 22. */
const EPILOGUE_LANES = 8;
/** For an iteration in which only some lanes run: `polynomials` of `bench/losses` takes 33 to 50 on Zen 5. */
const RAGGED_CYCLES = 36;
/** Of a speculated loop: to join and test its masks; and a mispredicted branch, one iteration and the next test's latency. */
const [TEST_CYCLES, CHANGE_CYCLES] = [2, 45];
/** With this many tiles, the edge is too small a part to price on its own: under a tenth. */
const MANY_TILES = 12;

const ENDLESS: Sizes = { values: new Array(256).fill(1e9), density: 1 };

type Lockstep = Extract<Role, { kind: "jam" | "lanes" }>;

/** What the loops around some code have settled. */
interface Enclosure extends Tile {
  /** A test has found that the guards hold. */
  readonly isEntered?: boolean;
  /** It is a masked tile at an edge. */
  readonly isEdge?: boolean;
}

function overlapped(a: number, b: number, unhidden = UNHIDDEN_SHARE): number {
  return Math.max(a, b) + unhidden * Math.min(a, b);
}

/** The tiles that a loop in step falls into, and how many of each there are. A length that can vary gets the mean. */
function tilesOf(
  role: Lockstep,
  { masksEdges }: LoopFacts,
  extent: number,
  isFixed: boolean,
  isInPanel: boolean,
): [number, number?][] {
  const { size } = role;
  if (extent >= MANY_TILES * size) return [[extent / size + (isFixed && extent % size === 0 ? 0 : 0.25)]];
  const leftOf = (count: number, width: number): number =>
    isFixed || count < width ? count % width : Math.min((width - 1) / 2, count - width);
  const rest = leftOf(extent, size);
  const full: [number] = [(extent - rest) / size];
  if (role.kind === "jam" || (isInPanel && !masksEdges)) return [full, [rest, 1]];
  if (masksEdges) {
    const width = edgeLanes(role);
    return [full, [rest === 0 ? 0 : isFixed || rest < width ? Math.ceil(rest / width) : rest / width + 0.4, width]];
  }
  const single = leftOf(rest, role.register);
  return [full, [(rest - single) / role.register, role.register], [single, 1]];
}

function wholeRange({ inside }: LoopPlan, depth: number): Range {
  return (sizes) => inside.reduce((most, { steps }) => Math.max(most, steps[depth].range(sizes)), 0);
}

export class Estimate {
  private readonly known = new Map<Plan, number>();
  private readonly isSource: boolean;
  private readonly whose: "source" | "planned";

  constructor(
    private readonly pricer: Pricer,
    private readonly sizes: Sizes,
    readonly traffic = new Traffic(pricer.locality, sizes),
  ) {
    this.isSource = pricer.author.isSource;
    this.whose = this.isSource ? "source" : "planned";
  }

  /** A part of a nest, which finds nothing in the caches. */
  cold(plan: Plan): number {
    return this.withTraffic(plan, Number.POSITIVE_INFINITY, SCATTER.feared);
  }

  /** A whole nest that is called again and again, so that its data stays in whichever cache it fits. */
  warm(plan: Plan): number {
    const data = this.traffic.touched(outermostPieces(plan)) + this.traffic.scratch(plan);
    return this.withTraffic(plan, data, SCATTER[this.whose]);
  }

  private withTraffic(plan: Plan, data: number, worstScatter: number): number {
    if (plan.kind === "sequence")
      return plan.children.reduce((sum, child) => sum + this.withTraffic(child, data, worstScatter), 0);
    const { l1Bytes, l2Bytes } = this.pricer.author.machine;
    const { density } = this.sizes;
    const into = (bytes: number, { sure, limit }: typeof USABLE.l1): number =>
      data <= sure * bytes
        ? 0
        : this.traffic.into({ sure: sure * bytes, limit: limit * bytes, worstScatter, density }, plan);
    const [computing, refilling] = [this.working(plan), into(l1Bytes, USABLE.l1) / RATES.l2];
    const working = this.isSource ? overlapped(computing, refilling) : computing + refilling;
    const missed = into(l2Bytes, USABLE.l2);
    // The planner counts on nothing from the last cache. A call finds there what it reuses soon, and a share of the rest.
    const fetched = Number.isFinite(data) ? into(L3_BYTES, USABLE.l3) * (1 - L3_BYTES / Math.max(1, data)) : missed;
    const waiting = missed / RATES.l3 + Math.min(missed, fetched) * (1 / RATES.memory - 1 / RATES.l3);
    return overlapped(working, waiting);
  }

  /** The time with every access a hit. */
  working(plan: Plan, context: Enclosure = { local: new Set() }): number {
    if (plan.kind === "sequence") return plan.children.reduce((sum, child) => sum + this.working(child, context), 0);
    if (plan.kind === "leaf") {
      const price = this.pricer.leaf(plan.piece, context);
      return this.pricer.repeatsOf(plan.piece, context) * (price.once + this.issued(price, context));
    }
    const isUsual = context.rows === undefined && context.width === undefined && !context.isEntered && !context.isEdge;
    let cycles = isUsual ? this.known.get(plan) : undefined;
    if (cycles === undefined) {
      const { parts, items } = this.pricer.factsOf(plan);
      const own = isLockstep(plan.role) || items ? this.pricer.localTo(plan) : undefined;
      const within = own?.size ? { ...context, local: new Set([...context.local, ...own]) } : context;
      cycles = parts.reduce((sum, part) => sum + this.unlessSkipped(part, within), 0);
      if (isUsual) this.known.set(plan, cycles);
    }
    return cycles;
  }

  private unlessSkipped(loop: LoopPlan, context: Enclosure): number {
    const facts = this.pricer.factsOf(loop);
    const { role } = loop;
    const isOneTile = isLockstep(role) && extentAt(loop, ENDLESS) === role.size;
    const start = isOneTile ? 0 : LOOP_START_CYCLES[this.whose];
    if (facts.skips === undefined || context.isEntered) return start + this.loop(loop, facts, context);
    const { rows, lanes } = this.pricer.shapeOf(loop.outside[0], context);
    const points = (facts.skips.byRow ? rows : 1) * (facts.skips.byLane ? (lanes?.size ?? 1) : 1);
    const share = 1 - (1 - this.sizes.density) ** points;
    const test = this.isSource ? 1 : start;
    return (
      test +
      share *
        ((1 - share) * MISPREDICTION_CYCLES +
          this.loop(loop, facts, { ...context, isEntered: true, assumed: facts.skips.assumed }))
    );
  }

  private loop(loop: LoopPlan, facts: LoopFacts, context: Enclosure): number {
    const { role, body } = loop;
    const { items } = facts;
    const repeated = (trips: number, inner: Enclosure): number => {
      if (trips === 0) return 0;
      return items ? this.innermost(loop, items, trips, inner) : trips * this.working(body, inner);
    };
    // The strips of all the panels are priced as one run of the loop over lanes.
    if (role.kind === "panel") return this.packing(loop) + repeated(1, context);
    const extent = extentAt(loop, this.sizes);
    if (role.kind === "plain") {
      const cycles = repeated(extent, context);
      // So short an inner loop does not hide the chain that runs through this one.
      const isExposed = !items && !role.parallel && !this.isSource && cycles < OVERLAPPED_CYCLES * extent;
      return isExposed ? Math.max(cycles, extent * this.pricer.outerLatency(loop)) : cycles;
    }
    if (role.kind === "tile") return repeated(Math.max(Math.min(1, extent), extent / role.size), context);
    const panel = role.kind === "lanes" ? loop.outside[0].steps.findIndex((step) => step.role.kind === "panel") : -1;
    const range = wholeRange(loop, panel < 0 ? depthOf(loop) : panel);
    const tiles = tilesOf(role, facts, range(this.sizes), range(this.sizes) === range(ENDLESS), panel >= 0);
    // A wavefront starts and ends with a triangle of points that run one at a time.
    const lone = role.parallel
      ? 0
      : tiles.reduce((sum, [count, size = role.size]) => sum + count * size * (size - 1), 0);
    const shaped = (size: number | undefined): Enclosure => {
      if (size === undefined) return context;
      if (role.kind === "jam") return { ...context, rows: size };
      return { ...context, ...(size < role.size && { width: size }), isEdge: facts.masksEdges };
    };
    const cycles = tiles.reduce((sum, [count, size]) => sum + repeated(count, shaped(size)), LONE_POINT_CYCLES * lone);
    const stalls = items && facts.masksEdges && tiles[1]?.[0] > 0;
    return stalls && facts.inPlace ? Math.max(cycles, MASKED_ROW_CYCLES[facts.inPlace]) : cycles;
  }

  private packing(panel: LoopPlan): number {
    let elements = 0;
    for (const [at, { profile, packed, ranges }] of panel.outside.entries()) {
      const lanes = panel.inside[at].steps[depthOf(panel)].counter;
      const extentOf = (c: number): number => ranges[c](this.sizes) + (c === lanes ? PACKED_EDGE : 0);
      for (const { operation, counters } of profile.operations)
        if (operation.kind === "load" && packed.includes(operation.access))
          elements += ranges.reduce((product, _, c) => (counters & (1 << c) ? product * extentOf(c) : product), 1);
    }
    return PACKING_CYCLES * elements;
  }

  /** One iteration, by its ports and branches. */
  private issued(
    { always, conditional, branches, gathered, deciders }: BodyPrice,
    { isEntered, isEdge }: Enclosure,
  ): number {
    const density = isEntered ? 1 : 1 - (1 - this.sizes.density) ** deciders;
    // A predictor learns about half of what a coin would get wrong.
    const mispredicted = (branches * density * (1 - density)) / 2;
    const masked = isEdge ? gathered : 0;
    return always.cycles(conditional, density) + mispredicted * MISPREDICTION_CYCLES + masked * LONE_LANE_CYCLES.masked;
  }

  /** One iteration of a loop that has so many. */
  private iteration(
    { price, body }: Pick<InnermostPrice, "price" | "body">,
    trips: number,
    context: Enclosure,
  ): number {
    return this.issued(price, context) + rowCycles(price, body, trips, this.sizes, this.isSource);
  }

  /** Where rows are shorter than a masked vector, each one's load overlaps the store to the row before. */
  private maskedStall(loop: LoopPlan, { price, body }: InnermostPrice, { isEdge }: Enclosure): number {
    const { inPlace } = this.pricer.factsOf(loop);
    if (!isEdge || inPlace === undefined || body.lanes?.column === body.column) return 0;
    const stalls = price.walkers.map(({ piece, operation, address, copies, width }) => {
      const overlaps = (column: number | undefined): boolean =>
        column !== undefined &&
        Math.abs(strideAlong(piece, stridesAt(operation.access, address, this.sizes), column)) <= width * address.size;
      if (operation.kind !== "store") return 0;
      return overlaps(lockstepOf(piece, "jam")?.column) ? copies : Number(overlaps(body.column));
    });
    return Math.max(0, ...stalls) * MASKED_ROW_CYCLES[inPlace];
  }

  /** The iterations in which only some lanes run, because each has its own window of the loop's range. */
  private raggedTrips(loop: LoopPlan, { items: [{ piece }], lanes }: Body, trips: number): number {
    const { counter } = piece.steps[depthOf(loop)];
    const moved = lanes ? countersMovedBy(piece, lanes.column) : 0;
    const window =
      counter === undefined || moved & (1 << counter)
        ? undefined
        : piece.profile.bounds[counter].find(({ slidesWith }) => slidesWith & moved);
    if (window === undefined || lanes === undefined) return 0;
    const length = Math.max(1, valueAt(window, this.sizes));
    // Where other bounds are tighter, few tiles meet the window's ends.
    return Math.min(1, trips / length) * (lanes.size - 1 + Math.min(length, lanes.size - 1));
  }

  /**
   * A loop of the source whose strides are parameters gets a vector version for strides of one, and no other. These are
   * its lanes at the sizes of this call.
   */
  private lanesAtUnitStride({ walkers }: BodyPrice, { column }: Body): number | undefined {
    const { automaticVectorBits } = this.pricer.author.machine;
    if (!this.isSource || automaticVectorBits === 0) return undefined;
    const strided = walkers.filter(({ piece, address }) => address.unknown & countersMovedBy(piece, column));
    if (strided.length === 0 || strided.some(({ address }) => address.indirect)) return undefined;
    const isUnit = ({ piece, operation, address }: Walker): boolean =>
      Math.abs(strideAlong(piece, stridesAt(operation.access, address, this.sizes), column)) <= address.size;
    return strided.every(isUnit)
      ? automaticVectorBits / 8 / Math.max(...walkers.map(({ address }) => address.size))
      : 1;
  }

  /** The cycles from the first iteration's result to the last one's, less those that later work overlaps. */
  private chain(
    loop: LoopPlan,
    { latency, idleLatency }: InnermostPrice,
    trips: number,
    each: number,
    context: Enclosure,
  ): number {
    const { inPlace, isRevisited } = this.pricer.factsOf(loop);
    // A chain goes on only from one iteration that has work to the next.
    const linked = context.isEntered ? 1 : this.sizes.density ** 2;
    const stall = context.isEdge && latency > 0 && inPlace === "stencil" ? MASKED_ROW_CYCLES.stencil : 0;
    const exposed = Math.max(0, trips - (isRevisited ? 0 : OVERLAPPED_CYCLES / each));
    return exposed * Math.max(idleLatency + linked * (latency - idleLatency), stall);
  }

  /** The iterations that LLVM's vector loop leaves to scalar code. */
  private scalarTrips(loop: LoopPlan, trips: number, lanes: number): number {
    if (trips % lanes === 0 && trips === extentAt(loop, ENDLESS)) return 0;
    return this.isSource && trips >= Math.min(lanes / 2, EPILOGUE_LANES) ? 1 : Math.min(trips, lanes);
  }

  /** In random order, the k-th of some vectors holds a new maximum once in k times. The scalars of the whole nest go on from run to run. */
  private changesIn({ inside }: LoopPlan, vectors: number): [changes: number, dense: number] {
    const [{ steps }] = inside;
    const isLasting =
      inside.every(({ statement }) =>
        statement.operations.every(
          (step) => step.kind !== "store" || step.access.array.kind === "memory" || step.access.array.depth === 0,
        ),
      ) &&
      inside.some(({ statement }) =>
        statement.operations.some((step) => step.kind === "store" && step.access.array.kind === "private"),
      );
    const runs = isLasting
      ? steps
          .slice(0, -1)
          .reduce(
            (product, { role, range }) => product * (role.kind === "plain" ? Math.max(1, range(this.sizes)) : 1),
            1,
          )
      : 1;
    // Smooth data has a crest in many of the runs.
    return [Math.max(1, (2 + Math.log(runs * vectors)) / runs), 1 / runs];
  }

  private innermost(loop: LoopPlan, items: readonly Item[], trips: number, context: Enclosure): number {
    const prices = this.pricer.innermost(loop, items, context);
    const { body, price, latency, automatic } = prices;
    const each = Math.max(this.iteration(prices, trips, context), this.maskedStall(loop, prices, context));
    const { lanes, block } = price.transposed;
    const unblocked = LONE_LANE_CYCLES.leftOver * lanes * (trips < block ? trips : (block - 1) / 2);
    const ragged = this.raggedTrips(loop, body, trips) * Math.min(RAGGED_CYCLES, 2 * (body.lanes?.size ?? 0));
    const running = overlapped(trips * each, this.chain(loop, prices, trips, each, context), UNHIDDEN_CHAIN);
    const asPlanned = this.pricer.repeatsOf(items[0].piece, context) * (price.once + unblocked + ragged + running);
    const unitLanes = latency === 0 || automatic ? this.lanesAtUnitStride(price, body) : undefined;
    if (unitLanes !== undefined)
      return Math.min(asPlanned, VECTOR_START_CYCLES + asPlanned / Math.min(unitLanes, trips));
    const size = automatic?.body.lanes?.size;
    if (automatic === undefined || size === undefined) return asPlanned;
    const vector = this.iteration(automatic, trips / size, context);
    if (loop.role.kind === "plain" && loop.role.speculated) {
      if (trips < size) return asPlanned;
      // The first iterations change the state too often for a test to pass over any.
      const [changes, dense] = this.changesIn(loop, trips / size);
      return (
        VECTOR_START_CYCLES +
        Math.ceil(trips / size) * (vector + TEST_CYCLES) +
        changes * CHANGE_CYCLES +
        (dense * size * asPlanned) / trips
      );
    }
    const leftOver = this.scalarTrips(loop, trips, size);
    const vectors =
      Math.max(1, (trips - leftOver / 2) / size) *
      (this.isSource || this.pricer.author.machine.maskedBits > 8 ? 1 : LEFT_TO_LLVM);
    const inVectors = vectors * Math.max(vector, automatic.latency);
    return Math.min(asPlanned, VECTOR_START_CYCLES + automatic.price.once + inVectors + leftOver * each);
  }
}
