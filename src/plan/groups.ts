/** The smallest groups of pieces that the planner keeps in one nest: the components, with a few joined beforehand. */
import type { ScopArray } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import type { Machine } from "../target/machine.ts";
import { parallelAxes } from "./axes.ts";
import { heaviest, isTiled, type Piece } from "./piece.ts";
import { components, type Problem, subproblem } from "./problem.ts";

type Groups = readonly (readonly number[])[];

function freedom(problem: Problem, group: readonly number[]): number {
  return parallelAxes(subproblem(problem, group)).length;
}

/**
 * Joins neighbours of one loop body where that costs no parallel axis, as with the channels of a pixel. The search for
 * fusions grows with the square of their number, and `kernel()` plans while its caller waits.
 */
function withSiblingsJoined(problem: Problem, groups: Groups): Groups {
  const bodyOf = (at: number): unknown => problem.pieces[at].statement.loops.at(-1);
  const joined: number[][] = [];
  for (const group of groups) {
    const last = joined.at(-1) ?? [];
    const both = [...last, ...group];
    const areSiblings = last.length > 0 && both.every((at) => bodyOf(at) === bodyOf(group[0]));
    if (areSiblings && freedom(problem, both) >= Math.max(1, freedom(problem, last), freedom(problem, group)))
      last.push(...group);
    else joined.push([...group]);
  }
  return joined;
}

/** The scalars of a piece that would fill a whole table if they had to outlive its loops. */
function tablesOf({ statement, own }: Piece): ScopArray[] {
  return statement.operations
    .filter(accessesMemory)
    .flatMap(({ access: { array } }) =>
      array.kind === "private" && (own[1] ?? array.depth) < array.depth ? array : [],
    );
}

/**
 * A recurrence such as a factorisation is blocked as a whole, and no loop can be put around the blocks afterwards. So
 * what shares such a scalar with it has to go into the blocks too.
 */
function withRecurrenceClosed(problem: Problem, groups: Groups): Groups {
  const { pieces } = problem;
  const busiest = heaviest(pieces);
  const core = groups.find((group) => group.includes(pieces.indexOf(busiest))) ?? [];
  const tables = new Set(core.flatMap((at) => tablesOf(pieces[at])));
  if (busiest.own.length < 3 || isTiled(busiest) || tables.size === 0 || freedom(problem, core) > 1) return groups;
  const shares = (group: readonly number[]): boolean =>
    group.some((at) => tablesOf(pieces[at]).some((array) => tables.has(array)));
  const [first, end] = [groups.findIndex(shares), groups.findLastIndex(shares) + 1];
  return groups.toSpliced(first, end - first, groups.slice(first, end).flat());
}

/** In a valid order. */
export function smallestGroups(problem: Problem, { isJustInTime }: Machine): Groups {
  const groups = components(problem);
  if (groups.length < 2) return groups;
  return withRecurrenceClosed(problem, isJustInTime ? withSiblingsJoined(problem, groups) : groups);
}
