/**
 * The sources whose values can reach one sink (Feautrier, "Dataflow Analysis of Array and Scalar References", 1991),
 * taken level by level from the innermost, so that the search stops once every read has a certain source (Maslov,
 * "Lazy Array Data-Flow Dependence Analysis", 1994).
 *
 * A "read" below is a point of the sink: `[parameters, instance, cell]`. A "pair" is a read followed by the counters
 * of a source's instance.
 */
import type { BasicSet } from "../../presburger/basic-set.ts";
import { intersectPieces, subtractPieces } from "../../presburger/difference.ts";
import {
  type AffinePiece,
  lexOptimum,
  pickBetter,
  wherePositive,
  wherePositiveByLevel,
} from "../../presburger/lexicographic.ts";
import { projectPiece } from "../../presburger/projection.ts";
import { QuasiAffine } from "../../presburger/quasi-affine.ts";
import { sequence } from "../../presburger/row.ts";
import { mayTie, partingLevel, type TimedAccess } from "./timed-access.ts";

export interface Source extends TimedAccess {
  /** A kill hides earlier sources as a certain write does, but is no source itself. */
  readonly kind: "must" | "may" | "kill";
}

export interface Link {
  readonly source: Source;
  readonly pairs: BasicSet;
}

/** Pairs in which the source runs first, and the source's time as forms of a pair. */
interface Candidate extends Link {
  readonly time: readonly QuasiAffine[];
}

/** The links that no certain write or kill comes strictly between, and the reads that none of those precedes. */
export function reachingSources(sink: TimedAccess, sources: readonly Source[]): { links: Link[]; open: BasicSet[] } {
  const levels = sink.time.map((): Candidate[] => []);
  for (const source of sources) addCandidates(levels, sink, source);
  const links: Link[] = [];
  let open = [sink.touches];
  for (let level = levels.length - 1; level >= 0 && open.length > 0; level--) {
    const candidates = levels[level].flatMap((candidate) =>
      within(candidate.pairs, open).map((pairs) => ({ ...candidate, pairs })),
    );
    const reads = sink.touches.variables;
    const last = candidates
      .filter(({ source }) => source.kind !== "may")
      .reduce((best: AffinePiece[], one) => pickBetter(best, latestTime(one, reads, level), -1), []);
    const covered = last.map(({ domain }) => domain);
    open = subtractPieces(open, covered);
    for (const candidate of candidates)
      for (const pairs of survivors(candidate, last, open, level)) links.push({ source: candidate.source, pairs });
  }
  return { links, open };
}

/** Files the source's pairs under the level at which the source first runs earlier than the sink. */
function addCandidates(levels: Candidate[][], sink: TimedAccess, source: Source): void {
  const parting = partingLevel(source, sink);
  const reads = sink.touches.variables;
  const cell = sequence(reads - sink.array.size, sink.array.size);
  const parameters = reads - cell.length - sink.statement.size;
  const total = reads + source.statement.size;
  const instance = sequence(0, parameters).concat(sequence(reads, source.statement.size));
  const time = source.time.map((form) => form.remap(total, instance));
  const sameCell = widen(sink.touches, total).intersect(source.touches.remap(total, instance.concat(cell)));
  const gaps = time
    .slice(0, parting + 1)
    .map((form, level) => sink.time[level].remap(total, sequence(0, reads - cell.length)).subtract(form));
  for (const { level, part } of wherePositiveByLevel(sameCell, gaps)) levels[level].push({ source, pairs: part, time });
}

function widen(set: BasicSet, variables: number): BasicSet {
  return set.insertVariables(set.variables, variables - set.variables);
}

/** The non-empty parts of `pairs` whose reads are among `reads`. */
function within(pairs: BasicSet, reads: readonly BasicSet[]): BasicSet[] {
  return intersectPieces(
    [pairs],
    reads.map((piece) => widen(piece, pairs.variables)),
  );
}

/** For each read, the candidate's latest time, from `level` on. */
function latestTime({ pairs, time }: Candidate, reads: number, level: number): AffinePiece[] {
  const moving = time.slice(level).filter((form) => !form.isConstant());
  const total = pairs.variables + moving.length;
  const ties = moving.map((form, k) =>
    form.remap(total, sequence(0, pairs.variables)).subtract(QuasiAffine.variable(total, pairs.variables + k)),
  );
  const times = projectPiece(widen(pairs, total).where(ties, []), sequence(reads, pairs.variables - reads));
  return lexOptimum(times, moving.length, -1).map(({ domain, values }) => {
    let next = 0;
    const valueAt = (form: QuasiAffine): QuasiAffine =>
      form.isConstant() ? QuasiAffine.constant(reads, form.row[0]) : values[next++];
    return { domain, values: time.slice(level).map(valueAt) };
  });
}

/** The candidate's pairs that are no earlier than the last certain write, or whose read is still open. */
function survivors(
  candidate: Candidate,
  last: readonly AffinePiece[],
  open: readonly BasicSet[],
  level: number,
): BasicSet[] {
  const { source, pairs, time } = candidate;
  const isCertain = source.kind !== "may";
  const result = isCertain ? [] : within(pairs, open);
  for (const { domain, values } of last) {
    const reads = sequence(0, domain.variables);
    const gaps = time.slice(level).map((form, k) => form.subtract(values[k].remap(pairs.variables, reads)));
    if (isCertain && gaps.some((gap) => gap.isConstant() && gap.row[0] !== 0)) continue;
    const here = pairs.intersect(widen(domain, pairs.variables));
    result.push(here.where(gaps, []), ...(isCertain ? [] : wherePositive(here, gaps)));
  }
  return result.filter((piece) => !piece.isEmpty());
}

export function readsOf({ source, pairs }: Link): BasicSet[] {
  const { size } = source.statement;
  return projectPiece(pairs, sequence(pairs.variables - size, size));
}

/** The pairs of a certain write's link for which no other instance, among all the links of its sink, reaches the read. */
export function uncontested(link: Link, links: readonly Link[]): BasicSet[] {
  const { source, pairs } = link;
  const { size } = source.statement;
  const reads = pairs.variables - size;
  const contested = links.flatMap((rival) => {
    if (rival.source.kind !== "may" && !mayTie(source, rival.source)) return [];
    if (rival.source.statement.key !== source.statement.key)
      return readsOf(rival).map((piece) => widen(piece, pairs.variables));
    const total = pairs.variables + size;
    const both = widen(pairs, total).intersect(rival.pairs.insertVariables(reads, size));
    const gaps = sequence(reads, size).map((v) =>
      QuasiAffine.variable(total, v).subtract(QuasiAffine.variable(total, v + size)),
    );
    return [gaps, gaps.map((gap) => gap.scale(-1))]
      .flatMap((signed) => wherePositive(both, signed))
      .flatMap((piece) => projectPiece(piece, sequence(pairs.variables, size)));
  });
  return subtractPieces([pairs], contested);
}
