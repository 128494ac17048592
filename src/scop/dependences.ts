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
import type { Access, Scop, ScopArray, Statement } from "./model.ts";
import { accessesMemory, isWritable } from "./operations.ts";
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
  const arrays: ScopArray[] = [];
  const references = new Map<unknown, Reference>();
  for (const { kind, access } of statement.operations.filter(accessesMemory)) {
    if (!isWritable(access)) continue;
    const { array, type, subscripts } = access;
    if (!arrays.includes(array)) arrays.push(array);
    const key = subscripts.includes(undefined)
      ? references.size
      : `${arrays.indexOf(array)} ${type} ${subscripts.join(";")}`;
    const reference = references.get(key) ?? { statement, accesses: [], writes: false };
    reference.accesses.push(access);
    reference.writes ||= kind === "store";
    references.set(key, reference);
  }
  return [...references.values()];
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

type Parts = readonly Pick<Dependence, "level" | "relation">[];

/** Whether two constant subscripts differ. It is only a short cut, which most pairs of a large statement take. */
export function areOtherFields({ subscripts }: Access, other: Access): boolean {
  return subscripts.some((row, at) => {
    const second = other.subscripts[at];
    return row && second && row[0] !== second[0] && lastVariable(row) < 0 && lastVariable(second) < 0;
  });
}

/** `known` holds the relations between the two statements so far. The fields of a record all have the same. */
function between(
  source: Reference,
  target: Reference,
  context: Polyhedron,
  sourceIsEarlier: boolean,
  known: Map<string, Parts>,
): Parts {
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
  if (sameElement.some((gap) => lastVariable(gap) < 0 && gap[0] !== 0)) return [];
  const key = sameElement.join(";");
  const found = known.get(key);
  if (found !== undefined) return found;
  const pairs = source.statement.domain
    .remap(dimension, ofSource)
    .intersect(target.statement.domain.remap(dimension, ofTarget))
    .intersect(context.insertVariables(parameters, dimension - parameters))
    .add(sameElement, []);
  const depth = sharedDepth(source.statement, target.statement);
  const gaps = sequence(0, depth).map((level) =>
    combineRows(1, variableRow(dimension, first + level), -1, variableRow(dimension, parameters + level)),
  );
  if (sourceIsEarlier) gaps.push(constantRow(dimension, 1));
  const parts = positiveByLevel(pairs, gaps).map(({ level, part }) => ({
    level: level < depth ? level : Number.POSITIVE_INFINITY,
    relation: part.simplify(),
  }));
  known.set(key, parts);
  return parts;
}

export function computeDependences({ statements, context }: Scop): Dependence[] {
  const references = statements.map(referencesOf);
  const dependences: Dependence[] = [];
  for (const [from, sources] of references.entries()) {
    const known = statements.map(() => new Map<string, Parts>());
    for (const source of sources)
      for (const [to, targets] of references.entries())
        for (const target of targets) {
          const [a, b] = [source.accesses[0], target.accesses[0]];
          if (a.array !== b.array || !(source.writes || target.writes) || areOtherFields(a, b)) continue;
          const parts = between(source, target, context, from < to, known[to]);
          const isReduction = parts.length > 0 && source === target && isAccumulator(source);
          for (const part of parts) dependences.push({ source, target, ...part, isReduction });
        }
  }
  return dependences;
}
