/** Cuts each jammed or vector loop into full register tiles and what is left over. */

import { edgeLanes, type LanesRole, lanesPerRegister, masksAll, masksEdges } from "../plan/lanes.ts";
import { loopColumn, type Role, strideAlong } from "../plan/piece.ts";
import { busiestLeaf, depthOf, tripsOf } from "../plan/plan.ts";
import { speculationOf } from "../plan/speculation.ts";
import { connective, nameExpr } from "../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../schedule/ast/nodes.ts";
import { reductionOf } from "../scop/reductions.ts";
import type { Machine } from "../target/machine.ts";
import {
  atMost,
  bindInstance,
  constantOf,
  exprOf,
  extremum,
  isLinearIn,
  minus,
  plus,
  roundDown,
} from "./expressions.ts";
import { alone, jammed, vectorised } from "./lockstep.ts";
import {
  blockOf,
  descendants,
  isThreaded,
  LANE,
  type Loop,
  mapChildren,
  type Nest,
  type StraightLine,
} from "./nest.ts";
import { withPartialResults } from "./reductions.ts";

const LEAST_ALIGNED_TILES = 24;
/** With fewer, a reduction gains less than its wide arithmetic costs. */
const LEAST_REDUCTION_LANES = 4;

/** Of more, the rows that are left over take under a tenth of the time. */
const FEW_TILES = 24;

const FLOATING_CHAINS = 4;

/** The first iteration that tiles of `size`, laid from `lower`, leave over. */
function leftOver({ lower, upper }: Pick<Loop, "lower" | "upper">, size: number): AstExpr {
  return plus(lower, roundDown(extremum("max", 0, plus(minus(upper, lower), 1)), size));
}

function unlessEmpty(loop: Loop): Loop | undefined {
  return (constantOf(minus(loop.upper, loop.lower)) ?? 0) < 0 ? undefined : loop;
}

function fullTiles(loop: Loop, size: number, body: Nest): Loop | undefined {
  return unlessEmpty({ ...loop, upper: minus(loop.upper, size - 1), step: exprOf(size), body, part: "tile" });
}

/** Rows that depend on each other may only share one loop, with no code beside it that they could overtake. */
function isOneLoop(nest: Nest): boolean {
  return nest.kind === "loop" || (nest.kind === "if" && nest.otherwise === undefined && isOneLoop(nest.body));
}

function isSteppedEvenly({ instances }: StraightLine, iterator: string): boolean {
  return instances.every(({ counters }) => counters.every((counter) => isLinearIn(counter, iterator)));
}

function canRunInStep(loop: Loop, role: Extract<Role, { kind: "jam" | "lanes" }>): boolean {
  const isSimple = (node: Nest): boolean =>
    node.kind === "loop"
      ? constantOf(node.step) === 1
      : node.kind !== "straight" || isSteppedEvenly(node, loop.iterator);
  return descendants(loop).every(isSimple) && (role.parallel || isOneLoop(loop.body));
}

/**
 * A row of two vectors has too few sums to keep the processor busy. That matters where the rows that tiles of six leave
 * over are a fair share of all, as with the filters of a convolution.
 */
function endsInFours({ plan }: Loop, size: number, { isJustInTime }: Machine): boolean {
  if (plan === undefined || isJustInTime || size !== 6 || tripsOf(plan) > FEW_TILES) return false;
  const [first, ...inner] = busiestLeaf(plan).steps.slice(depthOf(plan) + 1);
  return inner.length > 0 && first.role.kind === "lanes" && first.role.size <= 2 * first.role.register;
}

/** Where tiles of six stop so that tiles of four can take the rest: one early, if they would leave two or three rows. */
function endOfSixes({ lower, upper }: Loop): AstExpr {
  const [whole, ifFour, ifTwo] = [1, 3, 5].map((more) => roundDown(plus(minus(upper, lower), more), 6));
  return plus(lower, extremum("max", 0, minus(plus(whole, ifFour), ifTwo)));
}

function jam(loop: Loop, size: number, machine: Machine): Nest {
  const whole = { ...loop, plan: undefined };
  const singly = (lower: AstExpr): Loop | undefined =>
    unlessEmpty({ ...whole, lower, body: alone(loop, "jam"), part: "edge" });
  if (!endsInFours(loop, size, machine))
    return blockOf([fullTiles(whole, size, jammed(loop, size)), singly(leftOver(loop, size))]);
  const rest = { ...whole, lower: endOfSixes(loop) };
  return blockOf([
    fullTiles({ ...whole, upper: minus(rest.lower, 1) }, size, jammed(loop, size)),
    fullTiles(rest, 4, jammed(loop, 4)),
    singly(leftOver(rest, 4)),
  ]);
}

class LaneTiler {
  private readonly mayMask: boolean;
  private readonly masksAll: boolean;
  private readonly counter: AstExpr;

  constructor(
    private readonly loop: Loop,
    private readonly role: LanesRole,
    machine: Machine,
  ) {
    this.mayMask = loop.plan !== undefined && masksEdges(loop.plan, machine);
    this.masksAll = loop.plan !== undefined && masksAll(loop.plan, machine);
    this.counter = nameExpr(loop.iterator);
  }

  private tile(start: AstExpr, width: number, edge: readonly AstCondition[] = []): Nest {
    return vectorised(this.loop, start, { width, edge, active: [] }, this.mayMask);
  }

  private scalar(lower: AstExpr, upper: AstExpr): Loop | undefined {
    return unlessEmpty({ ...this.loop, lower, upper, body: alone(this.loop, "lanes"), part: "edge" });
  }

  /** The ragged end of a jammed tile is a few iterations long. */
  private get edgeWidth(): number {
    return this.loop.part === "edge" ? this.role.register : edgeLanes(this.role);
  }

  private maskedTiles(lower: AstExpr, upper: AstExpr, startsEarly: boolean): Loop | undefined {
    const { loop, counter, edgeWidth } = this;
    const position = plus(counter, nameExpr(LANE));
    const edge = [...(startsEarly ? [atMost(loop.lower, position)] : []), atMost(position, loop.upper)];
    return unlessEmpty({
      ...loop,
      lower,
      upper,
      step: exprOf(edgeWidth),
      body: this.tile(counter, edgeWidth, edge),
      part: "edge",
    });
  }

  private from(lower: AstExpr): Nest {
    const { counter } = this;
    const loop = { ...this.loop, lower };
    const { size, register } = this.role;

    const width = loop.part === "edge" ? register : size;
    const whole =
      (loop.part === "edge" && this.mayMask) || this.masksAll
        ? undefined
        : fullTiles(loop, width, this.tile(counter, width));
    const rest = { ...loop, lower: whole ? leftOver(loop, width) : loop.lower };
    if (this.mayMask) return blockOf([whole, this.maskedTiles(rest.lower, loop.upper, false)]);
    const narrow = width > register ? fullTiles(rest, register, this.tile(counter, register)) : undefined;
    return blockOf([whole, narrow && { ...narrow, part: "edge" }, this.scalar(leftOver(loop, register), loop.upper)]);
  }

  /** The store that a long, streaming loop should be aligned on: an access that straddles cache lines costs double. */
  private storeToAlign(): Loop["phaseOf"] {
    const { body, plan, part, iterator, lower } = this.loop;
    if (
      !this.mayMask ||
      body.kind !== "straight" ||
      part !== "whole" ||
      isThreaded(this.loop) ||
      !plan ||
      tripsOf(plan) < LEAST_ALIGNED_TILES
    )
      return undefined;
    const [first] = body.instances;
    const column = loopColumn(first.piece, depthOf(plan));
    const store = first.piece.profile.operations.find(
      ({ operation, address }) =>
        operation.kind === "store" &&
        !first.places.has(operation.access) &&
        !operation.access.pointer &&
        address &&
        strideAlong(first.piece, address.strides, column) === address.size,
    )?.operation;
    const instance = bindInstance(first, new Map([[iterator, lower]]));
    return store?.kind === "store" ? { instance, access: store.access, width: this.role.register } : undefined;
  }

  /** Tiles from the loop's first iteration on, or from the first whose store is aligned. */
  streamed(): Nest {
    const { loop } = this;
    const phaseOf = this.storeToAlign();
    if (phaseOf === undefined) return this.from(loop.lower);
    const iterator = `${loop.iterator}_phase`;
    const start = minus(loop.lower, nameExpr(iterator));
    const position = plus(start, nameExpr(LANE));
    const head = this.tile(start, phaseOf.width, [atMost(loop.lower, position), atMost(position, loop.upper)]);
    const body = blockOf([head, this.from(plus(start, phaseOf.width))]);
    const once: Loop = { ...loop, iterator, lower: exprOf(0), upper: exprOf(0), body, plan: undefined, phaseOf };
    return { kind: "if", condition: atMost(loop.lower, loop.upper), body: once, otherwise: undefined };
  }

  /** Tiles at multiples of their size, so that none straddles two strips of a panel. */
  aligned(): Nest {
    const { loop } = this;
    const { lower, upper } = loop;
    const { size } = this.role;
    const rest = (from: AstExpr, to: AstExpr): Nest =>
      blockOf([this.mayMask ? this.maskedTiles(roundDown(from, this.edgeWidth), to, true) : this.scalar(from, to)]);
    const iterator = `${loop.iterator}_strip`;
    const [first, last] = [nameExpr(iterator), plus(nameExpr(iterator), size - 1)];
    const body: Nest = {
      kind: "if",
      condition: connective("and", [atMost(lower, first), atMost(last, upper)]),
      body: this.tile(first, size),
      otherwise: rest(extremum("max", lower, first), extremum("min", upper, last)),
    };
    const strips: Loop = { ...loop, iterator, lower: roundDown(lower, size), step: exprOf(size), body, part: "tile" };
    return {
      kind: "if",
      condition: atMost(lower, upper),
      body: loop.part === "edge" ? rest(lower, upper) : strips,
      otherwise: undefined,
    };
  }
}

function reduced(loop: Loop, machine: Machine): Nest | undefined {
  const { plan, part, step } = loop;
  if (plan === undefined || part !== "whole" || constantOf(step) !== 1) return undefined;
  const register = lanesPerRegister(plan.inside, tripsOf(plan), machine);
  // A floating-point update takes several cycles, so it pays to have several registers of them under way.
  const isFloating = plan.inside.every(({ statement }) => reductionOf(statement)?.update.type.kind === "float");
  const width = register && (isFloating ? FLOATING_CHAINS * register : register);
  return width && width >= LEAST_REDUCTION_LANES ? withPartialResults(loop, width) : undefined;
}

function probed(loop: Loop, width: number): Loop {
  const { body, iterator, step, part } = loop;
  if (body.kind !== "straight" || part !== "whole" || constantOf(step) !== 1 || !isSteppedEvenly(body, iterator))
    return loop;
  const lanes = { width, edge: [], active: [] };
  const ahead = new Map([[iterator, plus(nameExpr(iterator), nameExpr(LANE))]]);
  const instances = body.instances.map((instance) => bindInstance(instance, ahead));
  const conditions = speculationOf(instances.map(({ piece }) => piece.statement));
  return conditions ? { ...loop, probe: { line: { kind: "straight", instances, lanes }, conditions } } : loop;
}

export function spellOutTiles(nest: Nest, machine: Machine, isInPanel = false): Nest {
  const role = nest.kind === "loop" ? nest.plan?.role : undefined;
  const inner = (part: Nest): Nest =>
    mapChildren(part, (child) => spellOutTiles(child, machine, isInPanel || role?.kind === "panel"));
  if (nest.kind === "loop" && role?.kind === "plain" && role.reduction && machine.isLastOptimiser)
    return reduced(nest, machine) ?? inner(nest);
  if (nest.kind === "loop" && role?.kind === "plain" && role.speculated) return probed(nest, role.speculated);
  if (nest.kind !== "loop" || (role?.kind !== "jam" && role?.kind !== "lanes")) return inner(nest);
  if (!canRunInStep(nest, role)) return inner({ ...nest, body: alone(nest, role.kind), plan: undefined });
  if (role.kind === "jam") return inner(jam(nest, role.size, machine));
  const vectoriser = new LaneTiler(nest, role, machine);
  return isInPanel ? vectoriser.aligned() : vectoriser.streamed();
}
