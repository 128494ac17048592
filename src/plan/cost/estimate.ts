/** The cost model: about how many cycles a plan takes at the nominal sizes. It only ever compares plans. */
import type { Scop, ScopArray, Statement } from "../../scop/model.ts";
import { accessesMemory } from "../../scop/operations.ts";
import type { Machine } from "../../target/machine.ts";
import { loopColumn, type Piece } from "../piece.ts";
import { depthOf, isLockstep, type LoopPlan, type Plan, tripsOf } from "../plan.ts";
import { laneBits } from "../strategies/lanes.ts";
import { type Body, type Item, recurrence, spreadOf, throughput } from "./body.ts";
import { traffic } from "./traffic.ts";

const LOOP_START_CYCLES = 6;
/** How much of the shorter of computing and fetching does not hide behind the longer. */
const UNHIDDEN_SHARE = 0.4;
/** Bytes a cycle. */
const MEMORY_RATE = 6;
const L2_RATE = 64;
const USABLE_CACHE = 0.75;
/** Loops of known, short length get unrolled by whoever compiles the result. */
const UNROLLED_TRIPS = 8;
const UNROLLED_TOTAL = 32;
const PACKING_CYCLES = 1.2;
const LONE_POINT_CYCLES = 20;

/** The statements of a plan that holds no loop that will stay one. */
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

/** A wavefront starts and ends with a triangle of points that run one at a time. */
function raggedEnds({ role }: LoopPlan): number {
  return isLockstep(role) && !role.parallel ? LONE_POINT_CYCLES * role.size ** 2 : 0;
}

export class CostModel {
  private readonly users = new Map<ScopArray, Set<Statement>>();
  private readonly known = new Map<Plan, number>();

  constructor(
    scop: Scop,
    private readonly machine: Machine,
  ) {
    for (const statement of scop.statements)
      for (const { access } of statement.operations.filter(accessesMemory))
        if (access.array.kind === "private")
          this.users.set(access.array, (this.users.get(access.array) ?? new Set()).add(statement));
  }

  cycles(plan: Plan): number {
    if (plan.kind === "sequence") return plan.children.reduce((sum, child) => sum + this.cycles(child), 0);
    const { l1Bytes, l2Bytes } = this.machine;
    const local = (loop: LoopPlan): ReadonlySet<ScopArray> => this.localTo(loop);
    const working = this.working(plan) + traffic(plan, USABLE_CACHE * l1Bytes, local) / L2_RATE;
    const waiting = traffic(plan, USABLE_CACHE * l2Bytes, local) / MEMORY_RATE;
    return Math.max(working, waiting) + UNHIDDEN_SHARE * Math.min(working, waiting);
  }

  waitsForMemory(plan: Plan): boolean {
    return this.cycles(plan) > 2 * this.working(plan);
  }

  cheapest(plans: readonly Plan[]): Plan {
    if (plans.length === 1) return plans[0];
    const costs = plans.map((plan) => this.cycles(plan));
    // Earlier candidates are simpler, and a later one has to be clearly better.
    return plans[costs.reduce((best, cost, at) => (cost < 0.97 * costs[best] ? at : best), 0)];
  }

  private localTo(loop: LoopPlan): Set<ScopArray> {
    const local = new Set<ScopArray>();
    const depth = depthOf(loop);
    for (const [array, users] of this.users) {
      const pieces = loop.inside.filter(({ statement }) => users.has(statement));
      const isFresh = ({ steps }: Piece): boolean =>
        array.kind === "private" && (steps[depth].counter ?? 0) < array.depth;
      if (new Set(pieces.map(({ statement }) => statement)).size === users.size && pieces.every(isFresh))
        local.add(array);
    }
    return local;
  }

  /** The time with every access a hit. */
  private working(plan: Plan, local: ReadonlySet<ScopArray> = new Set()): number {
    let cycles = this.known.get(plan);
    if (cycles !== undefined) return cycles;
    if (plan.kind === "leaf") cycles = this.alone(plan.piece, local);
    else if (plan.kind === "sequence")
      cycles = plan.children.reduce((sum, child) => sum + this.working(child, local), 0);
    else {
      const items = straightLine(plan.body);
      const within = isLockstep(plan.role) || items ? new Set([...local, ...this.localTo(plan)]) : local;
      const inner = items
        ? this.innermost(plan, items, within)
        : tripsOf(plan) * (this.working(plan.body, within) + this.packing(plan) + raggedEnds(plan));
      cycles = LOOP_START_CYCLES + inner;
    }
    this.known.set(plan, cycles);
    return cycles;
  }

  private packing({ role, inside }: LoopPlan): number {
    if (role.kind !== "panel") return 0;
    let elements = 0;
    for (const { profile, packed, extents } of inside)
      for (const { operation, counters } of profile.operations)
        if (operation.kind === "load" && packed.includes(operation.access))
          elements += extents.reduce((product, extent, c) => (counters & (1 << c) ? product * extent : product), 1);
    return PACKING_CYCLES * elements;
  }

  private alone(piece: Piece, local: ReadonlySet<ScopArray>): number {
    const { machine } = this;
    const column = loopColumn(piece, piece.steps.length - 1);
    const body = {
      items: [{ piece, times: 1 }],
      column,
      trips: 1,
      local,
      lanes: spreadOf(piece, "lanes"),
      vectorBits: machine.vectorBits,
    };
    const { each, once } = throughput(body, machine);
    return each + once;
  }

  private innermost(loop: LoopPlan, items: readonly Item[], local: ReadonlySet<ScopArray>): number {
    const { machine } = this;
    const { role } = loop;
    const [{ piece }] = items;
    const column = loopColumn(piece, depthOf(loop));
    const trips = tripsOf(loop);
    const body: Body = { items, column, trips, local, lanes: spreadOf(piece, "lanes"), vectorBits: machine.vectorBits };
    const { each, once } = throughput(body, machine);
    const isFree = isLockstep(role) || (role.kind === "plain" && role.parallel);
    const asPlanned = once + trips * Math.max(each, isFree ? 0 : recurrence(body, machine));
    const bits = laneBits(loop.inside);
    // Where nothing after us vectorises a reduction, we do (lower/reductions.ts).
    const vectorBits =
      machine.isLastOptimiser && role.kind === "plain" && role.reduction
        ? machine.vectorBits
        : machine.automaticVectorBits;
    const isAutomatic = role.kind === "plain" && (role.parallel || role.reduction || role.flowsDown) && vectorBits > 0;
    // LLVM often gives up on a loop with conditional accesses.
    const isConditional = items.some((item) =>
      item.piece.statement.operations.some((step) => accessesMemory(step) && step.guard),
    );
    if (!isAutomatic || isConditional || body.lanes !== undefined || bits === undefined) return asPlanned;
    const size = vectorBits / bits;
    const vector = throughput({ ...body, lanes: { column, size }, vectorBits }, machine);
    const leftOver = Math.min(trips, size) * each;
    return Math.min(asPlanned, vector.once + (trips / size) * vector.each + leftOver);
  }
}
