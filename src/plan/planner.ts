/**
 * Chooses the loops for a SCoP, outermost first. At each depth the statements are distributed as far as their
 * dependences allow and fused again where that is cheaper; each group then takes the cheapest of the strategies
 * that apply to it, most of which plan what lies inside their own loops in the same way.
 */

import { sequence } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import { unlessOverBudget, withBudget } from "../support/budget.ts";
import { carryingAxis, parallelAxes, sourceAxis } from "./axes.ts";
import type { Costs } from "./costs.ts";
import { smallestGroups } from "./groups.ts";
import type { Settings } from "./options.ts";
import { heaviest, isTiled, type Piece } from "./piece.ts";
import { PARALLEL, type Plan, SEQUENTIAL, sequenceOf } from "./plan.ts";
import { type Axis, components, type Problem, subproblem, wholeProblem } from "./problem.ts";
import {
  around,
  type Continuation,
  permutableBand,
  timeTiles,
  triangularBlocks,
  wavefronts,
} from "./strategies/bands.ts";
import { byLoop } from "./strategies/in-order.ts";
import { KnownPrices } from "./strategies/orientations.ts";
import { RegisterTiler } from "./strategies/register-tiles.ts";
import { sharedLoops } from "./strategies/shared-loops.ts";
import { splitAtPin } from "./strategies/split-points.ts";

/** The most components that are tried as one fused group, unless they are all that there are. */
const LONGEST_FUSION = 10;
/** Up to this many are tried wherever they start. More must start a loop of the source, or extend a group that paid. */
const FREE_FUSION = 3;
/**
 * Planning inside a shared loop takes as long again. It is not tried if the parts, fused or left apart, take under this
 * share of their separate arithmetic. With 1.1 for both, three of the benchmark kernels lost a tenth.
 */
const SHARING = { fused: 0.8, apart: 1.1 };
/** The integer program for a band may take this share of a nest's budget. Without a band there is still a plan. */
const BAND_SHARE = 1 / 8;

interface Choice {
  readonly plans: readonly Plan[];
  readonly cycles: number;
  /** The first component of the last plan. */
  readonly start: number;
}

const cheapestOf = (choices: readonly Choice[]): Choice => choices.reduce((a, b) => (b.cycles < a.cycles ? b : a));

class Planner {
  private readonly rest: Continuation = (problem) => this.fused(problem);

  constructor(
    private readonly settings: Settings,
    private readonly costs: Costs,
  ) {}

  /** The input's loops as far as the last that is arranged, with each nest inside or beside them planned alone. */
  asArranged(problem: Problem): Plan {
    const level = problem.pieces[0].steps.length;
    const plans = byLoop(problem.pieces, level).map((group) => {
      const members = group.map((piece) => problem.pieces.indexOf(piece));
      const part = subproblem(problem, members);
      const axis = sourceAxis(part, level);
      const isKept = group.some(({ statement }) => statement.loops.slice(level).some((loop) => loop.isArranged));
      return axis && isKept
        ? around(part, [{ axis, role: SEQUENTIAL }], (inner) => this.asArranged(inner))
        : this.fused(part);
    });
    return sequenceOf(plans);
  }

  /** The cheapest way to cut the sequence of smallest groups into fused ones, by dynamic programming. */
  fused(problem: Problem, known = new KnownPrices(problem.pieces)): Plan {
    const { settings, costs } = this;
    const parts = smallestGroups(problem, settings.machine);
    const leaders = parts.map(([first]) => problem.pieces[first]);
    const loops = leaders.map(({ statement, own }) => statement.loops[own[0]]);
    const startsNest = (part: number): boolean => loops[part] === undefined || loops[part] !== loops[part - 1];
    // A pass over the rows of a matrix may be followed, in its own loop, by scalar work that need not share the rows.
    const endsRows = (end: number): boolean => leaders[end - 1].own.length === 2 && leaders[end].own.length < 2;
    const best: Choice[] = [{ plans: [], cycles: 0, start: 0 }];
    const computing: number[] = [];
    for (let end = 1; end <= parts.length; end++) {
      const choices: Choice[] = [];
      const consider = (start: number, plan: Plan): void => {
        choices.push({ plans: [...best[start].plans, plan], cycles: best[start].cycles + costs.cycles(plan), start });
      };
      const group = (start: number): Problem => subproblem(problem, parts.slice(start, end).flat());
      const starts = sequence(Math.max(0, end - LONGEST_FUSION), Math.min(end, LONGEST_FUSION) - 1).reverse();
      const alone = this.component(group(end - 1), known);
      computing.push(costs.computing(alone));
      consider(end - 1, alone);
      const isPromising = (start: number): boolean =>
        end - start <= FREE_FUSION || start === best[end - 1].start || (startsNest(start) && startsNest(end));
      const whole = end === parts.length && end > LONGEST_FUSION ? [0] : [];
      for (const start of [...starts.filter(isPromising), ...whole]) {
        const fused = group(start);
        const axes = parallelAxes(fused);
        if (axes.length === 0) break;
        consider(start, this.registerTile(fused, axes, known));
      }
      for (const start of startsNest(end) || endsRows(end) ? starts.filter(startsNest) : []) {
        const shared = group(start);
        // A shared loop saves no arithmetic, and it keeps data in the cache no better than one fused group does.
        const rival = cheapestOf(choices);
        const apart = computing.slice(start).reduce((a, b) => a + b);
        const last = rival.plans[rival.plans.length - 1];
        const isFused = rival.start <= start && !costs.overflowsScratch(last);
        if (
          isFused
            ? costs.computing(last) < SHARING.fused * apart
            : rival.cycles - best[start].cycles < SHARING.apart * apart
        )
          continue;
        if (settings.machine.isJustInTime && parallelAxes(shared).length > 1) continue;
        for (const plan of sharedLoops(shared, settings, costs, (inner) => this.fused(inner, known)))
          consider(start, plan);
      }
      best.push(cheapestOf(choices));
    }
    return sequenceOf(best[parts.length].plans);
  }

  private registerTile(problem: Problem, axes: readonly Axis[], known = new KnownPrices(problem.pieces)): Plan {
    return new RegisterTiler(problem, axes, this.settings, this.costs).best(known);
  }

  private component(problem: Problem, known: KnownPrices): Plan {
    const { pieces, edges } = problem;
    const depth = heaviest(pieces).own.length;
    if (pieces.length === 1 && depth === 0) return { kind: "leaf", piece: pieces[0] };
    const axes = parallelAxes(problem);
    const tiled = this.registerTile(problem, axes, known);
    // With two parallel axes a register tile is hard to beat, unless its inner loops overflow the cache.
    if (edges.length === 0 || (axes.length > 1 && (depth - axes.length < 2 || !this.costs.waitsForMemory(tiled))))
      return tiled;
    const plans = [tiled];

    const carrying = carryingAxis(problem);
    if (carrying !== undefined && depth > 1)
      plans.push(around(problem, [{ axis: carrying, role: SEQUENTIAL }], this.rest));
    if (axes.length === 1 && depth > 2) plans.push(around(problem, [{ axis: axes[0], role: PARALLEL }], this.rest));
    const split = axes.length === 0 ? splitAtPin(problem) : undefined;
    if (split !== undefined && components(split).length > 1) plans.push(this.afterSplit(split));
    if (axes.length < 2 && depth - axes.length > 1) plans.push(...this.banded(problem));
    return this.costs.cheapest(plans);
  }

  /** The parts are not split again, so that planning ends. */
  private afterSplit(problem: Problem): Plan {
    const parts = components(problem).map((members) => subproblem(problem, members));
    return sequenceOf(parts.map((part) => this.registerTile(part, parallelAxes(part))));
  }

  private banded(problem: Problem): Plan[] {
    const { settings, rest } = this;
    const { pieces, edges } = problem;
    const mayTile = !pieces.some(isTiled);
    const levels = new Set(edges.map(({ dependence }) => dependence.level).filter(Number.isFinite));
    const mayInterleave = levels.size > 1 && pieces.every(({ own }) => own.length <= 2);
    if (!mayTile && !mayInterleave) return [];
    const steps = BAND_SHARE * (settings.budget ?? Number.POSITIVE_INFINITY);
    const band = unlessOverBudget(() => withBudget(steps, () => permutableBand(problem))) ?? [];
    if (band.length < 2) return [];
    return [
      ...(mayInterleave ? wavefronts(problem, band, settings, rest) : []),
      ...(mayTile
        ? [...timeTiles(problem, band, settings, rest), ...triangularBlocks(problem, band, settings, rest)]
        : []),
    ];
  }
}

export function planPieces(
  pieces: readonly Piece[],
  dependences: readonly Dependence[],
  settings: Settings,
  costs: Costs,
): Plan {
  const [planner, problem] = [new Planner(settings, costs), wholeProblem(pieces, dependences)];
  const isArranged = pieces.some(({ statement }) => statement.loops.some((loop) => loop.isArranged));
  return isArranged ? planner.asArranged(problem) : planner.fused(problem);
}
