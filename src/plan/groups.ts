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

function privateArraysOf({ statement }: Piece): ScopArray[] {
  return statement.operations
    .filter(accessesMemory)
    .flatMap(({ access: { array } }) => (array.kind === "private" ? array : []));
}

function memoryWrittenBy({ statement }: Piece): ScopArray[] {
  return statement.operations.flatMap((step) =>
    step.kind === "store" && step.access.array.kind === "memory" ? step.access.array : [],
  );
}

/**
 * Joins neighbours where that costs no parallel axis, since the search for fusions grows with the square of their
 * number. A sum stays with its start and its end if a register tile can hold all three. Where the program waits for
 * us, so do the statements of one loop body, such as the channels of a pixel.
 */
function withNeighboursJoined(problem: Problem, groups: Groups, { isJustInTime }: Machine): Groups {
  const { pieces } = problem;
  const bodyOf = (at: number): unknown => pieces[at].statement.loops.at(-1);
  const joined: number[][] = [];
  for (const group of groups) {
    const last = joined.at(-1) ?? [];
    const both = [...last, ...group];
    const areSiblings = isJustInTime && last.length > 0 && both.every((at) => bodyOf(at) === bodyOf(group[0]));
    const scalars = new Set(last.flatMap((at) => privateArraysOf(pieces[at])));
    // A second store to one array goes across the first, as in a symmetric matrix, and may want tiles of its own.
    const written = new Set(last.flatMap((at) => memoryWrittenBy(pieces[at])));
    const areLinked =
      group.some((at) => privateArraysOf(pieces[at]).some((array) => scalars.has(array))) &&
      !group.some((at) => memoryWrittenBy(pieces[at]).some((array) => written.has(array)));
    const keepsAxes = (least: number): boolean =>
      freedom(problem, both) >= Math.max(least, freedom(problem, last), freedom(problem, group));
    if ((areSiblings || areLinked) && keepsAxes(areSiblings ? 1 : 2)) last.push(...group);
    else joined.push([...group]);
  }
  return joined;
}

/** The scalars of a piece that would fill a whole table if they had to outlive its loops. */
function tablesOf(piece: Piece): ScopArray[] {
  return privateArraysOf(piece).filter(
    (array) => array.kind === "private" && (piece.own[1] ?? array.depth) < array.depth,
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
export function smallestGroups(problem: Problem, machine: Machine): Groups {
  const groups = components(problem);
  if (groups.length < 2) return groups;
  return withRecurrenceClosed(problem, withNeighboursJoined(problem, groups, machine));
}
