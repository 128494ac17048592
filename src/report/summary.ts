/** What a plan does to the busiest statement, in a sentence. */

import type { Loop } from "../analysis/index.ts";
import { descendants, isThreaded } from "../lower/nest.ts";
import type { Optimised } from "../optimise/optimise.ts";
import type { Piece } from "../plan/piece.ts";
import { busiestLeaf, leavesOf, sequenceOf } from "../plan/plan.ts";
import { stepName } from "../plan/print.ts";
import { isMarked } from "../scop/irregular/markers.ts";
import type { ScopArray } from "../scop/model.ts";
import { counted, listed } from "./overview.ts";

/** The busiest piece of one of the source's nests, unless all its work is done elsewhere. */
export function busiestIn({ plan }: Optimised, nest: Loop): Piece | undefined {
  // A rewriting may have given a statement loops of its own making.
  const pieces = leavesOf(plan).filter(
    ({ statement: { loops, instruction } }) =>
      loops.some(({ loop }) => loop === nest) || (instruction?.erased === false && nest.contains(instruction)),
  );
  // Of equals, the first is taken.
  pieces.sort((a, b) => Number(hasLanes(b)) - Number(hasLanes(a)));
  return pieces.length === 0 ? undefined : busiestLeaf(sequenceOf(pieces.map((piece) => ({ kind: "leaf", piece }))));
}

const hasLanes = ({ steps }: Piece): boolean => steps.some(({ role }) => role.kind === "lanes");

/** What lanes across an irregular loop do beyond plain arithmetic. */
function irregularities({ scop, plan, prospect }: Optimised): string[] {
  if (prospect === undefined) return [];
  const { occupancy } = prospect;
  const operations = scop.statements.flatMap((statement) => statement.operations);
  const inLanes = leavesOf(plan)
    .filter(({ steps }) => steps.length > 0)
    .map(hasLanes);
  const facts = [
    occupancy < 1 &&
      `inner loops run until their last lane is done, with about ${Math.round(100 * occupancy)}% of the lanes at work`,
    operations.some((operation) => isMarked(operation, "load")) &&
      "each look-up is tested against what the loop writes",
    inLanes.at(0) === false && "its recurrences run ahead of the lanes",
    inLanes.at(-1) === false && "what depends on the order is applied afterwards",
  ];
  return facts.filter((fact) => fact !== false);
}

export function summarise(optimised: Optimised, nest: Loop, nameOf: (array: ScopArray) => string): string {
  const piece = busiestIn(optimised, nest);
  if (piece === undefined) return "what it computes is now computed where it is used";
  const order: string[] = [];
  const tiles: string[] = [];
  const rest: string[] = [];
  for (const step of piece.steps) {
    const { role } = step;
    const name = stepName(piece, step);
    if (role.kind === "tile") tiles.push(`${name} by ${role.size}`);
    else if (role.kind === "panel") tiles.push(`${name} to fit the cache`);
    else order.push(name);
    const manner = "parallel" in role && role.parallel ? "" : ", on a wavefront";
    if (role.kind === "jam") rest.push(`unroll-and-jam of ${name} by ${role.size}${manner}`);
    if (role.kind === "plain" && role.reduction && !role.parallel) rest.push(`a reduction along ${name}`);
    if (role.kind === "plain" && role.speculated)
      rest.push(`${role.speculated} lanes along ${name} pass over what changes nothing`);
    if (role.kind === "lanes") rest.push(`${role.size} lanes along ${name}${manner}`);
  }
  const promoted = [...optimised.vectorised.loops.values()]
    .flatMap(({ promotion }) => promotion.promoted)
    .flatMap(({ location: { instance, access }, stored }) =>
      instance.piece === piece && access.array.kind === "memory" && stored !== "never" ? nameOf(access.array) : [],
    );
  const others = optimised.others.length;
  const packed = [...new Set(piece.packed.map(({ array }) => nameOf(array)))];
  return [
    ...(optimised.origin === undefined ? [] : [`by the schedule in ${optimised.origin}`]),
    `order ${order.join(", ")}`,
    ...(tiles.length > 0 ? [`tiles of ${tiles.join(", ")}`] : []),
    ...rest,
    ...(packed.length > 0 ? [`${packed.join(" and ")} packed`] : []),
    ...(promoted.length > 0 ? [`scalar promotion of ${listed([...new Set(promoted)])}`] : []),
    ...irregularities(optimised),
    ...(descendants(optimised.outline).some(isThreaded) ? ["on threads"] : []),
    ...(others > 0 ? [`${counted(others, "more plan")} for other sizes`] : []),
  ].join("; ");
}
