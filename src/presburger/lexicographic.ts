/** Parametric lexicographic optima of unions, as functions in pieces. */

import { withDefaultBudget } from "../support/budget.ts";
import { flatMap } from "../support/flat-map.ts";
import { BasicSet } from "./basic-set.ts";
import { subtractPieces } from "./difference.ts";
import { solveParametric } from "./parametric.ts";
import type { Polyhedron } from "./polyhedron.ts";
import { withUnknowns } from "./projection.ts";
import { QuasiAffine } from "./quasi-affine.ts";
import { addConstant, type Row, sequence, variableRow } from "./row.ts";

/** A function's values on one part of its domain. */
export interface AffinePiece {
  readonly domain: BasicSet;
  readonly values: readonly QuasiAffine[];
}

/** 1 asks for the least, -1 for the greatest. */
export type Sense = 1 | -1;

/** An optimum was asked for where the values go on for ever. */
export class UnboundedError extends RangeError {
  override name = "UnboundedError";
}

/** The optimum of the last `outputs` variables as a function of the others. */
export function lexOptimum(pieces: readonly BasicSet[], outputs: number, sense: Sense): AffinePiece[] {
  return withDefaultBudget(() =>
    pieces.reduce<AffinePiece[]>((best, piece) => pickBetter(best, optimumOfPiece(piece, outputs, sense), sense), []),
  );
}

function optimumOfPiece(piece: BasicSet, outputs: number, sense: Sense): AffinePiece[] {
  if (piece.isEmpty()) return [];
  const problem = withUnknowns(piece, sequence(piece.variables - outputs, outputs));
  const known = problem.variables + problem.floors.length;
  const { dimension } = problem.polyhedron;
  const mirror = sequence(0, dimension).map((v) => variableRow(dimension, v, v < known ? 1 : -1));
  const polyhedron = sense === 1 ? problem.polyhedron : problem.polyhedron.preimage(dimension, mirror);
  return solveParametric({ ...problem, polyhedron }, outputs).map(({ domain, values }) => ({
    domain,
    values: values.map((value) => {
      if (value === undefined)
        throw new UnboundedError(`the lexicographic ${sense === 1 ? "minimum" : "maximum"} is unbounded`);
      return value.scale(sense);
    }),
  }));
}

/** The points where the vector `gaps` is lexicographically positive, by the level of its first gap that is not zero. */
export function positiveByLevel(points: Polyhedron, gaps: readonly Row[]): { level: number; part: Polyhedron }[] {
  const parts: { level: number; part: Polyhedron }[] = [];
  let tied = points;
  for (let level = 0; level < gaps.length && !tied.isEmpty(); level++) {
    const part = tied.addInequality(addConstant(gaps[level], -1));
    if (!part.isEmpty()) parts.push({ level, part });
    tied = tied.addEquality(gaps[level]);
  }
  return parts;
}

/** The same, where floors may occur. */
export function wherePositiveByLevel(
  domain: BasicSet,
  gaps: readonly QuasiAffine[],
): { level: number; part: BasicSet }[] {
  const { floors, polyhedron, rows } = domain.withForms(gaps);
  return positiveByLevel(polyhedron, rows).map(({ level, part }) => ({
    level,
    part: BasicSet.withFloors(floors, part),
  }));
}

/** The disjoint parts of `domain` where the vector `gaps` is lexicographically positive. */
export function wherePositive(domain: BasicSet, gaps: readonly QuasiAffine[]): BasicSet[] {
  return wherePositiveByLevel(domain, gaps).map(({ part }) => part);
}

/** The better of two functions where both are defined, and either where only it is. */
export function pickBetter(first: readonly AffinePiece[], second: readonly AffinePiece[], sense: Sense): AffinePiece[] {
  if (first.length === 0) return second.filter(({ domain }) => !domain.isEmpty());
  return withDefaultBudget(() => {
    const lossesOfFirst = first.map((): BasicSet[] => []);
    const lossesOfSecond = second.map((b) =>
      flatMap(first, (a, k) => {
        const both = a.domain.intersect(b.domain);
        if (both.isEmpty()) return [];
        const gaps = a.values.map((value, i) => value.subtract(b.values[i]).scale(sense));
        const secondWins = wherePositive(both, gaps);
        lossesOfFirst[k].push(...secondWins);
        return subtractPieces([both], secondWins);
      }),
    );
    const rest = ({ domain, values }: AffinePiece, lost: readonly BasicSet[]): AffinePiece[] =>
      subtractPieces([domain], lost).map((part) => ({ domain: part, values }));
    return flatMap(first, (a, k) => rest(a, lossesOfFirst[k])).concat(
      flatMap(second, (b, j) => rest(b, lossesOfSecond[j])),
    );
  });
}

/** The points `[x, values(x)]`. */
export function graphOf({ domain, values }: AffinePiece): BasicSet {
  if (domain.floors.length === 0 && values.every(({ floors }) => floors.length === 0))
    return BasicSet.fromPolyhedron(domain.polyhedron.graphOf(values.map(({ row }) => row)));
  const total = domain.variables + values.length;
  const same = sequence(0, domain.variables);
  const ties = values.map((value, i) =>
    value.remap(total, same).subtract(QuasiAffine.variable(total, domain.variables + i)),
  );
  return domain.remap(total, same).where(ties, []);
}
