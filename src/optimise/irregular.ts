/**
 * The plan for a twin (scop/irregular/): lanes across its outermost loop, and all within that in the source's order.
 * So a loop that ends on data is never tiled or moved, and each lane does just what its iteration did.
 */

import { termsOf } from "../cost/gain.ts";
import type { Prospect } from "../cost/irregular.ts";
import { integral } from "../cost/samples.ts";
import type { SizeTest } from "../cost/size-tests.ts";
import { sourceAxis } from "../plan/axes.ts";
import { laneBits } from "../plan/lanes.ts";
import type { Settings } from "../plan/options.ts";
import type { Piece, Role } from "../plan/piece.ts";
import { nest, type Plan, SEQUENTIAL, sequenceOf } from "../plan/plan.ts";
import { nominalPieces } from "../plan/sizes.ts";
import { byLoop, inOrder } from "../plan/strategies/in-order.ts";
import { isConstantBound, tripBounds } from "../plan/trip-counts.ts";
import { type Phased, withOrderedWorkApart } from "../rewrite/ordered-work.ts";
import { errnoSetBy } from "../scop/flow/screen.ts";
import { isMarked } from "../scop/irregular/markers.ts";
import { straighten } from "../scop/irregular/straighten.ts";
import type { Operation, Scop, Statement } from "../scop/model.ts";
import { accessesMemory, ordersErrno, withInputs } from "../scop/operations.ts";
import { involves, stride, variable } from "../scop/polynomial.ts";
import type { Machine } from "../target/machine.ts";
import { endsEveryOpenLoop } from "../vector/divergence.ts";
import type { Verdict } from "./optimise.ts";
import { realise } from "./version.ts";

/** More than the planner asks, since no one knows how far the lanes will diverge. A kernel is timed before it is trusted. */
export function leastGainOn({ isJustInTime }: Machine): number {
  return isJustInTime ? 1 : 1.5;
}

/** To work out the ends of two arrays and compare them: about a dozen instructions. */
const SEPARATION_CYCLES = 4;

const NO_GAIN: Verdict = { kind: "already-good" };

const mayGiveUp = (operation: Operation): boolean => isMarked(operation, "load") || isMarked(operation, "require");
const setsErrno = (operation: Operation): boolean =>
  operation.kind === "compute" ? errnoSetBy(operation.instruction) !== "none" : ordersErrno(operation);

/** A loop without a bound does not count. But each lane keeps the source's order, so the outermost counter says enough. */
function withOuterTimestamps(scop: Scop): Scop {
  const timestamp = [variable(scop.parameters.length)];
  const statements = scop.statements.map((statement) => {
    const copies = new Map<Operation, Operation>();
    for (const step of statement.operations) {
      const stamped = step.kind === "compute" && step.timestamp ? { ...step, timestamp } : step;
      copies.set(
        step,
        withInputs(stamped, (input) => copies.get(input) ?? input),
      );
    }
    return { ...statement, operations: [...copies.values()] };
  });
  return { ...scop, statements };
}

/**
 * Whether the original loop can take over wherever a tile gives up. The tile must have stored nothing yet, and the
 * bytes that the SCoP may write must be known. To start again from the first iteration, it must read none of them.
 */
function canGiveUp({ statements, parameters }: Scop, isRestarted: boolean): boolean {
  const steps = statements.flatMap((statement) => statement.operations.map((operation) => ({ statement, operation })));
  const tests = steps.filter(({ operation }) => mayGiveUp(operation));
  return steps.every(({ statement, operation }, at) => {
    if (tests.length === 0 || !accessesMemory(operation) || operation.access.array.kind !== "memory") return true;
    const { array, pointer, offset } = operation.access;
    if (operation.kind === "load") return !(isRestarted && array.isWritten);
    const counters = statement.loops.map((_, c) => parameters.length + c);
    const isLinear = counters.every((a) => counters.every((b) => !involves(stride(offset, a), b)));
    const comesLater = (test: (typeof steps)[number]): boolean =>
      steps.indexOf(test) > at || (statement.loops.length > 1 && test.statement.loops[1] === statement.loops[1]);
    return pointer === undefined && isLinear && !tests.some(comesLater);
  });
}

function planOf({ scop, dependences, phases }: Phased, lanes: Role & { size: number }): Plan | undefined {
  const pieces = nominalPieces(scop);
  if (laneBits(pieces) === undefined) return undefined;
  const around = (group: readonly Piece[], role: Role, body: (inside: readonly Piece[]) => Plan): Plan =>
    nest(group, [{ axis: sourceAxis({ pieces: group }, 0) ?? [], role }], body);
  const rest = (inside: readonly Piece[]): Plan => inOrder(inside, dependences, undefined, 1);
  const inPhases = (inside: readonly Piece[]): Plan =>
    sequenceOf(
      ["beforehand", undefined, "afterwards"].flatMap((phase) => {
        const group = inside.filter(({ statement }) => phases.get(statement) === phase);
        return group.length > 0 ? around(group, phase ? SEQUENTIAL : lanes, rest) : [];
      }),
    );
  const plans = byLoop(pieces, 0).map((group): Plan => {
    if (group[0].statement.loops.length === 0) return { kind: "leaf", piece: group[0] };
    if (!group.some(({ statement }) => phases.has(statement))) return around(group, lanes, rest);
    return around(group, { kind: "tile", size: lanes.size, parallel: false }, inPhases);
  });
  return sequenceOf(plans);
}

/** Passes when the loop around a statement has so many iterations. */
function atLeast(iterations: number, statement: Statement, { parameters }: Scop): SizeTest {
  const [bounds] = tripBounds(statement, parameters.length);
  const thresholds = bounds
    .filter((bound) => !isConstantBound(bound))
    .map((bound) => {
      const row = integral(bound);
      const stride = Math.max(...row.map((entry, at) => (at > 0 && entry !== 0 ? entry / bound.row[at] : 1)));
      return { measure: [row], least: Math.round(iterations * stride), below: Number.POSITIVE_INFINITY };
    });
  return [thresholds];
}

export function optimiseTwin(twin: Scop, prospect: Prospect, settings: Settings, force: boolean): Verdict {
  const { gain, lanes, register } = prospect;
  if (gain <= (force ? 0 : leastGainOn(settings.machine))) return NO_GAIN;
  const phased = withOrderedWorkApart(straighten(withOuterTimestamps(twin)));
  if (phased === undefined) return NO_GAIN;
  const { scop, dependences, phases } = phased;
  const opening = scop.statements.find(({ operations }) => operations.some((step) => isMarked(step, "iteration")));
  const marker = opening?.operations.find((step) => isMarked(step, "iteration"));
  if (opening?.loops.length !== 1 || marker?.kind !== "compute") return NO_GAIN;
  const isRestarted = marker.operands[0].kind === "invariant";
  const inOrderOnly = [...phases.keys()].flatMap(({ operations }) => operations);
  if (inOrderOnly.length > 0 && (!isRestarted || inOrderOnly.some(setsErrno))) return NO_GAIN;
  if (!canGiveUp(scop, isRestarted)) return NO_GAIN;

  const plan = planOf(phased, { kind: "lanes", size: lanes, register, parallel: true });
  if (plan === undefined) return NO_GAIN;
  const realised = realise({ scop, dependences, plan }, { ...settings, parallel: false });
  const { program, vectorised } = realised;
  if (![...vectorised.proved.values()].some(({ hasLanes }) => hasLanes) || !endsEveryOpenLoop(program.nest))
    return NO_GAIN;
  const entry = termsOf(settings.machine).entryCycles + SEPARATION_CYCLES * twin.preconditions.separations.length;
  // The entry may take half of what the lanes save.
  const paying = (2 * entry) / (prospect.cycles * (1 - 1 / gain));
  const sizeTest = force ? undefined : atLeast(Math.ceil(Math.max(register, lanes / 2, paying)), opening, scop);
  return { ...realised, kind: "optimised", gain, gainAt: () => gain, sizeTest, others: [], prospect };
}
