/**
 * Chooses the loops for a SCoP, outermost first. At each depth the statements are distributed as far as their
 * dependences allow and fused again where that is cheaper; each group then takes the cheapest of the strategies
 * that apply to it, most of which plan what lies inside their own loops in the same way.
 */

import type { Dependence } from "../scop/dependences.ts";
import type { Scop } from "../scop/model.ts";
import { spend } from "../support/budget.ts";
import { carryingAxis, parallelAxes, sourceAxis } from "./axes.ts";
import { CostModel } from "./cost/estimate.ts";
import type { Settings } from "./options.ts";
import { heaviest, isTiled, wholeStatement } from "./piece.ts";
import { PARALLEL, type Plan, SEQUENTIAL, sequenceOf } from "./plan.ts";
import { type Axis, components, type Problem, subproblem, wholeProblem } from "./problem.ts";
import { profileStatements } from "./profile.ts";
import {
  around,
  type Continuation,
  permutableBand,
  timeTiles,
  triangularBlocks,
  wavefronts,
} from "./strategies/bands.ts";
import { byLoop, inOrder } from "./strategies/in-order.ts";
import { RegisterTiler } from "./strategies/register-tiles.ts";
import { sharedLoops } from "./strategies/shared-loops.ts";
import { splitAtPin } from "./strategies/split-points.ts";

/** The most components that are tried as one fused group. */
const LONGEST_FUSION = 10;
/** Costing a candidate does no integer-set work, but has to be bounded like the rest. */
const STEPS_PER_COSTED_PIECE = 40;

interface Choice {
  readonly plans: readonly Plan[];
  readonly cycles: number;
}

/**
 * The components, with neighbours of one loop body joined where that costs no parallel axis, as with the channels of a
 * pixel. The search for fusions grows with the square of their number, and `kernel()` plans while its caller waits.
 */
function withSiblingsJoined(problem: Problem): number[][] {
  const freedom = (part: readonly number[]): number => parallelAxes(subproblem(problem, part)).length;
  const bodyOf = (at: number): unknown => problem.pieces[at].statement.loops.at(-1);
  const parts: number[][] = [];
  for (const part of components(problem)) {
    const last = parts.at(-1) ?? [];
    const joined = [...last, ...part];
    const areSiblings = last.length > 0 && joined.every((at) => bodyOf(at) === bodyOf(part[0]));
    if (areSiblings && freedom(joined) >= Math.max(1, freedom(last), freedom(part))) last.push(...part);
    else parts.push(part);
  }
  return parts;
}

class Planner {
  private readonly rest: Continuation = (problem) => this.plan(problem);

  constructor(
    private readonly settings: Settings,
    private readonly costs: CostModel,
  ) {}

  plan(problem: Problem): Plan {
    const statements = [...new Set(problem.pieces.map(({ statement }) => statement))];
    const isArranged = statements.length > 1 && statements.some(({ loops }) => loops.some((loop) => loop.isArranged));
    return isArranged ? this.asArranged(problem) : this.fused(problem);
  }

  /** The input's loops as far as the last that is arranged, with each nest inside or beside them planned alone. */
  private asArranged(problem: Problem): Plan {
    const level = problem.pieces[0].steps.length;
    const plans = byLoop(problem.pieces, level).map((group) => {
      const members = group.map((piece) => problem.pieces.indexOf(piece));
      const part = subproblem(problem, members);
      const axis = sourceAxis(part, level);
      const isKept = group.some(({ statement }) => statement.loops.slice(level).some((loop) => loop.isArranged));
      return axis && isKept ? around(part, [{ axis, role: SEQUENTIAL }], this.rest) : this.fused(part);
    });
    return sequenceOf(plans);
  }

  /** The cheapest way to cut the sequence of components into fused groups, by dynamic programming. */
  private fused(problem: Problem): Plan {
    const parts = this.settings.machine.isJustInTime ? withSiblingsJoined(problem) : components(problem);
    const loopOf = (part: number): unknown => {
      const piece = problem.pieces[parts[part]?.[0]];
      return piece?.statement.loops[piece.own[0]];
    };
    const depthOf = (part: number): number => problem.pieces[parts[part][0]].own.length;
    const isBoundary = (part: number): boolean => loopOf(part) === undefined || loopOf(part) !== loopOf(part - 1);
    const best: Choice[] = [{ plans: [], cycles: 0 }];
    for (let end = 1; end <= parts.length; end++) {
      const choices: Choice[] = [];
      const consider = (start: number, plan: Plan): void => {
        choices.push({ plans: [...best[start].plans, plan], cycles: best[start].cycles + this.costs.cycles(plan) });
      };
      const group = (start: number): Problem => subproblem(problem, parts.slice(start, end).flat());
      consider(end - 1, this.component(group(end - 1)));
      for (let start = end - 2; start >= Math.max(0, end - LONGEST_FUSION); start--) {
        const fused = group(start);
        const axes = parallelAxes(fused);
        if (axes.length === 0) break;
        consider(start, this.costs.cheapest(this.registerTiles(fused, axes)));
      }
      if (isBoundary(end) || (depthOf(end - 1) === 2 && depthOf(end) < 2))
        for (let start = end - 2; start >= Math.max(0, end - LONGEST_FUSION); start--)
          if (isBoundary(start) && !(this.settings.machine.isJustInTime && parallelAxes(group(start)).length > 1))
            for (const plan of sharedLoops(group(start), this.settings, this.rest)) consider(start, plan);
      best.push(choices.reduce((a, b) => (b.cycles < a.cycles ? b : a)));
    }
    return sequenceOf(best[parts.length].plans);
  }

  private registerTiles(problem: Problem, axes: readonly Axis[]): Plan[] {
    const plans = new RegisterTiler(problem, axes, this.settings, this.costs).candidates();
    spend(STEPS_PER_COSTED_PIECE * plans.length * problem.pieces.length);
    return plans;
  }

  private component(problem: Problem): Plan {
    const { pieces, edges } = problem;
    const depth = heaviest(pieces).own.length;
    if (pieces.length === 1 && depth === 0) return { kind: "leaf", piece: pieces[0] };
    const axes = parallelAxes(problem);
    const tiled = this.costs.cheapest(this.registerTiles(problem, axes));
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
    return sequenceOf(parts.map((part) => this.costs.cheapest(this.registerTiles(part, parallelAxes(part)))));
  }

  private banded(problem: Problem): Plan[] {
    const { settings, rest } = this;
    const { pieces, edges } = problem;
    const mayTile = !pieces.some(isTiled);
    const levels = new Set(edges.map(({ dependence }) => dependence.level).filter(Number.isFinite));
    const mayInterleave = levels.size > 1 && pieces.every(({ own }) => own.length <= 2);
    if (!mayTile && !mayInterleave) return [];
    const band = permutableBand(problem);
    if (band.length < 2) return [];
    return [
      ...(mayInterleave ? wavefronts(problem, band, settings, rest) : []),
      ...(mayTile
        ? [...timeTiles(problem, band, settings, rest), ...triangularBlocks(problem, band, settings, rest)]
        : []),
    ];
  }
}

export interface Planned {
  readonly plan: Plan;
  /** The estimated time of the loops as they are written, over that of the plan. */
  readonly gain: number;
  readonly cycles: number;
}

export function planScop(scop: Scop, dependences: readonly Dependence[], settings: Settings): Planned {
  const profiles = profileStatements(scop);
  const pieces = scop.statements.flatMap((statement) => {
    const profile = profiles.get(statement);
    return profile === undefined ? [] : [wholeStatement(scop, statement, profile)];
  });
  const costs = new CostModel(scop, settings.machine);
  const plan = new Planner(settings, costs).plan(wholeProblem(pieces, dependences));
  const cycles = costs.cycles(plan);
  return { plan, cycles, gain: costs.cycles(inOrder(pieces, dependences)) / cycles };
}
