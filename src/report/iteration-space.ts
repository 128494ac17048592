/** A corner of a statement's iteration space, at small sizes and seen along two of its loops. */
import type { Optimised } from "../optimise/optimise.ts";
import type { Piece, Step } from "../plan/piece.ts";
import { stepName } from "../plan/print.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { sequence, variableRow } from "../presburger/row.ts";
import type { SourceLoop, Statement } from "../scop/model.ts";

/** Down and across. */
export type Pair = readonly [number, number];

export const WINDOW: Pair = [8, 12];
/** Real tiles would not fit in the window. */
const SHOWN_TILE = 4;
/** The distances of the dependences that are looked for, nearest first. */
const STEPS: readonly Pair[] = [1, 2].flatMap((reach) =>
  sequence(-reach, 2 * reach + 1).flatMap((down) =>
    sequence(-reach, 2 * reach + 1)
      .filter((across) => Math.max(Math.abs(down), Math.abs(across)) === reach)
      .map((across): Pair => [down, across]),
  ),
);
const MOST_DEPENDENCES = 48;

export interface Space {
  readonly axes: readonly [string, string];
  /** Positions are within the window. Neighbouring tiles differ in `shade`, which is 0 or 1. */
  readonly points: readonly { readonly at: Pair; readonly shade: number }[];
  /** The second point must wait for the first. */
  readonly arrows: readonly (readonly [Pair, Pair])[];
  /** What the tiles are along. */
  readonly tiled: readonly string[];
}

/** Small values of the parameters at which the loops are long enough to fill the window. */
function sampleSizes({ scop }: Optimised, { domain, loops }: Statement, axes: Pair): number[] {
  const count = scop.parameters.length;
  let roomy = domain.intersect(scop.context.insertVariables(count, loops.length));
  const tryAdding = (variable: number, sign: number, least: number): boolean => {
    const narrower = roomy.addInequality(variableRow(domain.dimension, variable, sign, -least));
    if (!narrower.isEmpty()) roomy = narrower;
    return roomy === narrower;
  };
  for (const counter of [...axes, ...loops.keys()]) {
    const least = axes.includes(counter) ? WINDOW[1] - 1 : 2;
    if (!tryAdding(count + counter, 1, least)) tryAdding(count + counter, -1, least);
  }
  for (let at = 0; at < count; at++) tryAdding(at, 1, 0);
  const least = roomy.lexMin();
  return [...(typeof least === "string" ? (roomy.sample() ?? []) : least)].slice(0, count).map(Number);
}

/** The shadow on some variables, at fixed values of the parameters. */
function shadow(set: Polyhedron, sizes: readonly number[], kept: readonly number[]): Polyhedron {
  const fixed = set.add(
    sizes.map((size, at) => variableRow(set.dimension, at, 1, -size)),
    [],
  );
  const all = sequence(0, set.dimension);
  const { polyhedron } = fixed.eliminate(all.filter((variable) => !kept.includes(variable)));
  return polyhedron.remap(
    kept.length,
    all.map((variable) => kept.indexOf(variable)),
  );
}

function arrowsOf(
  optimised: Optimised,
  loops: readonly SourceLoop[],
  sizes: readonly number[],
  points: readonly Pair[],
): [Pair, Pair][] {
  const relations = optimised.dependences
    .filter(({ source, target }) =>
      [source, target].every((end) => loops.every((loop) => end.statement.loops.includes(loop))),
    )
    .slice(0, MOST_DEPENDENCES)
    .map(({ source, target, relation, level }) => {
      const from = loops.map((loop) => sizes.length + source.statement.loops.indexOf(loop));
      const to = loops.map(
        (loop) => sizes.length + source.statement.loops.length + target.statement.loops.indexOf(loop),
      );
      // One that a loop outside the picture carries would join all its points.
      return loops.includes(source.statement.loops[level]) ? shadow(relation, sizes, [...from, ...to]) : undefined;
    });
  const isShown = new Set(points.map(String));
  return points.flatMap((from) => {
    const ends = STEPS.map(([down, across]): Pair => [from[0] + down, from[1] + across]);
    const nearest = relations.flatMap((relation) =>
      ends.filter((to) => relation?.contains([...from, ...to])).slice(0, 1),
    );
    return [...new Set(nearest)].filter((to) => isShown.has(String(to))).map((to): [Pair, Pair] => [from, to]);
  });
}

function spaceOn(optimised: Optimised, piece: Piece, axes: Pair): Space {
  const { statement, steps } = piece;
  const sizes = sampleSizes(optimised, statement, axes);
  const domain = shadow(
    statement.domain,
    sizes,
    axes.map((counter) => sizes.length + counter),
  );
  const origin = [0, 1].map((axis) => Number(domain.minimum(variableRow(2, axis))) || 0);
  const points = sequence(origin[0], WINDOW[0])
    .flatMap((down) => sequence(origin[1], WINDOW[1]).map((across): Pair => [down, across]))
    .filter((point) => domain.contains(point));
  const tilings = axes.flatMap(
    (axis) => steps.find(({ role, counter }) => role.kind !== "plain" && counter === axis) ?? [],
  );
  const tileOf = ({ form }: Step, [down, across]: Pair): number =>
    Math.floor((form.counters[axes[0]] * down + form.counters[axes[1]] * across) / SHOWN_TILE);
  const inWindow = ([down, across]: Pair): Pair => [down - origin[0], across - origin[1]];
  const loops = axes.map((counter) => statement.loops[counter]);
  return {
    axes: [loops[0].name, loops[1].name],
    points: points.map((point) => ({
      at: inWindow(point),
      shade: tilings.reduce((sum, step) => sum + tileOf(step, point), 0) & 1,
    })),
    arrows: arrowsOf(optimised, loops, sizes, points).map(([from, to]) => [inWindow(from), inWindow(to)]),
    tiled: tilings.map((step) => stepName(piece, step)),
  };
}

/** The view that shows the tiles, and if it has no dependences, one that does. None for a single loop. */
export function iterationSpaces(optimised: Optimised, piece: Piece): Space[] {
  const cut = piece.steps.flatMap(({ role, counter }) => (role.kind === "plain" ? [] : (counter ?? [])));
  const [first, second, ...others] = new Set([...cut, ...[...piece.statement.loops.keys()].reverse()]);
  if (second === undefined) return [];
  const view = (a: number, b: number): Space => spaceOn(optimised, piece, a < b ? [a, b] : [b, a]);
  const tiles = view(first, second);
  const ordered = tiles.arrows.length > 0 ? [] : others.map((other) => view(first, other));
  return [tiles, ...ordered.filter(({ arrows }) => arrows.length > 0).slice(0, 1)];
}
