/**
 * The pairs of statement instances that touch one element, at least one of them writing, exact over the integers.
 * They are memory-based: keeping all of them in order is the same as keeping the value-based flow, anti and output
 * dependences, whose transitive closure they are, and it needs no parametric optimisation.
 */
import { positiveByLevel } from "../presburger/lexicographic.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import {
  combineRows,
  constantRow,
  lastVariable,
  type Row,
  remapRow,
  sequence,
  variableRow,
} from "../presburger/row.ts";
import type { Access, Scop, Statement } from "./model.ts";
import { accessesMemory, haveSameSubscripts, isWritable } from "./operations.ts";
import { reductionOf } from "./reductions.ts";

/** The accesses of one statement to one element. */
export interface Reference {
  readonly statement: Statement;
  readonly accesses: Access[];
  writes: boolean;
}

export interface Dependence {
  readonly source: Reference;
  readonly target: Reference;
  /** The depth of the input's loop that carries it; infinite when it stays within one iteration of them all. */
  readonly level: number;
  /** Over the parameters, the source's counters and the target's counters. */
  readonly relation: Polyhedron;
  /** It only orders the updates of one reorderable reduction. */
  readonly isReduction: boolean;
}

function referencesOf(statement: Statement): Reference[] {
  const references: Reference[] = [];
  for (const { kind, access } of statement.operations.filter(accessesMemory)) {
    if (!isWritable(access)) continue;
    const reference = references.find(({ accesses }) => haveSameSubscripts(accesses[0], access));
    if (reference === undefined) references.push({ statement, accesses: [access], writes: kind === "store" });
    else {
      reference.accesses.push(access);
      reference.writes ||= kind === "store";
    }
  }
  return references;
}

export function sharedDepth(a: Statement, b: Statement): number {
  const depth = a.loops.findIndex((loop, level) => loop !== b.loops[level]);
  return depth === -1 ? a.loops.length : depth;
}

function isAccumulator(reference: Reference): boolean {
  const reduction = reductionOf(reference.statement);
  return (
    reduction !== undefined && reference.accesses.length === 2 && reference.accesses.includes(reduction.store.access)
  );
}

function between(source: Reference, target: Reference, context: Polyhedron, sourceIsEarlier: boolean): Dependence[] {
  const parameters = context.dimension;
  const first = parameters + source.statement.loops.length;
  const dimension = first + target.statement.loops.length;
  const ofSource = sequence(0, first);
  const ofTarget = [...sequence(0, parameters), ...sequence(first, target.statement.loops.length)];
  const sameElement = source.accesses[0].subscripts.flatMap((row, at): Row[] => {
    const other = target.accesses[0].subscripts[at];
    if (row === undefined || other === undefined) return [];
    return [combineRows(1, remapRow(row, dimension, ofSource), -1, remapRow(other, dimension, ofTarget))];
  });
  // Most pairs of a large statement are different fields.
  if (sameElement.some((gap) => lastVariable(gap) < 0 && gap[0] !== 0)) return [];
  const pairs = source.statement.domain
    .remap(dimension, ofSource)
    .intersect(target.statement.domain.remap(dimension, ofTarget))
    .intersect(context.insertVariables(parameters, dimension - parameters))
    .add(sameElement, []);
  const isReduction = source === target && isAccumulator(source);
  const depth = sharedDepth(source.statement, target.statement);
  const gaps = sequence(0, depth).map((level) =>
    combineRows(1, variableRow(dimension, first + level), -1, variableRow(dimension, parameters + level)),
  );
  if (sourceIsEarlier) gaps.push(constantRow(dimension, 1));
  return positiveByLevel(pairs, gaps).map(({ level, part }) => ({
    source,
    target,
    level: level < depth ? level : Number.POSITIVE_INFINITY,
    relation: part.simplify(),
    isReduction,
  }));
}

export function computeDependences(scop: Scop): Dependence[] {
  const references = scop.statements.flatMap(referencesOf);
  return references.flatMap((source, from) =>
    references.flatMap((target, to) => {
      if (source.accesses[0].array !== target.accesses[0].array || !(source.writes || target.writes)) return [];
      return between(source, target, scop.context, from < to && source.statement !== target.statement);
    }),
  );
}
