/** The scheduler's view of a program: statements with the directions still to be ordered, and edges between them. */
import { type Int, sub } from "../../presburger/int.ts";
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import {
  addConstant,
  combineRows,
  complementRow,
  negateRow,
  type Row,
  sequence,
  variableRow,
  zeros,
} from "../../presburger/row.ts";
import { dot, type Generators, generatorsOf, slideOnto } from "./generators.ts";

/** One dimension of a schedule: for each statement, a row over `[constant, parameters, counters]`. */
export type Member = ReadonlyMap<Statement, Row>;

export class Statement {
  /**
   * The directions, as `[0, 0 for each parameter, counters]`, along which instances are not yet ordered. They are in
   * echelon form, so the first belongs to the outermost such loop.
   */
  freeDirections: readonly Row[];

  constructor(
    readonly parameters: number,
    readonly dimensions: number,
    /** For each counter, a bound on its coefficient that keeps it from absorbing a short loop, where there is one. */
    readonly maxSlopes: readonly number[] = [],
  ) {
    this.freeDirections = sequence(parameters, dimensions).map((v) => variableRow(parameters + dimensions, v));
  }

  countersIn(row: Row): number {
    return row.slice(1 + this.parameters).filter((entry) => entry !== 0).length;
  }

  /** Notes that the row has one value on all the instances that remain to be ordered. */
  fix(row: Row): void {
    this.freeDirections = directionsWithin(this.freeDirections, row);
  }
}

/** A basis of the combinations of `directions` along which the row does not change. */
export function directionsWithin(directions: readonly Row[], row: Row): readonly Row[] {
  const index = directions.findLastIndex((direction) => dot(row, direction) !== 0);
  if (index < 0) return directions;
  const along = dot(row, directions[index]) > 0 ? directions[index] : negateRow(directions[index]);
  return directions.toSpliced(index, 1).map((direction) => slideOnto(row, direction, along));
}

/** Shares the generators of equal polyhedra: a stencil's flow and anti-dependences are often the same pairs. */
export class GeneratorCache {
  private readonly known = new Map<string, Generators>();

  of(pairs: Polyhedron, firstTarget: number): Generators {
    const key = `${pairs.dimension} ${pairs.equalities.join(" ")};${pairs.inequalities.join(" ")}`;
    let generators = this.known.get(key);
    if (generators === undefined) {
      // Should constraints have to be left out, those that order source and target are the last to go.
      const couples = (row: Row): number =>
        Number(row.some((entry, i) => entry !== 0 && i > 0 && i < firstTarget)) &
        Number(row.some((entry, i) => entry !== 0 && i >= firstTarget));
      const ordered = pairs.inequalities.toSorted((a, b) => couples(b) - couples(a));
      generators = generatorsOf(pairs, ordered);
      this.known.set(key, generators);
    }
    return generators;
  }
}

export interface Roles {
  /** The source must run before the target. */
  readonly validity: boolean;
  /** They should run close together. */
  readonly proximity: boolean;
  /** A member is coincident only if it gives both the same value. */
  readonly coincidence: boolean;
}

export class Edge {
  private dual: Generators | undefined = undefined;

  constructor(
    readonly source: Statement,
    readonly target: Statement,
    /** Over `[constant, parameters, source counters, target counters]`, then any existential variables. */
    readonly pairs: Polyhedron,
    readonly roles: Roles,
    private readonly cache: GeneratorCache,
  ) {}

  /** The index in a row of the target's first counter. */
  get firstTarget(): number {
    return 1 + this.source.parameters + this.source.dimensions;
  }

  get generators(): Generators {
    this.dual ??= this.cache.of(this.pairs, this.firstTarget);
    return this.dual;
  }

  /** The target's value less the source's, as a row over the pairs. */
  distance(sourceRow: Row, targetRow: Row): Row {
    const result: Int[] = combineRows(1, zeros(this.pairs.dimension + 1), -1, sourceRow);
    const shared = 1 + this.source.parameters;
    for (let i = 0; i < shared; i++) result[i] = sub(targetRow[i], sourceRow[i]);
    for (let d = 0; d < this.target.dimensions; d++) result[this.firstTarget + d] = targetRow[shared + d];
    return result;
  }

  distanceIn(member: Member): Row {
    return this.distance(entryOf(member, this.source), entryOf(member, this.target));
  }

  /** Whether the member gives every source and its target values at most `limit` apart. */
  staysWithin(member: Member, limit: number): boolean {
    const distance = this.distanceIn(member);
    const { rays, lines } = this.generators;
    const isNear = (generator: Row): boolean =>
      Math.abs(Number(dot(distance, generator))) <= limit * Number(generator[0]);
    return rays.every(isNear) && lines.every(isNear);
  }

  /** Whether the member gives no target a smaller value than its source. */
  runsForwards(member: Member): boolean {
    const distance = this.distanceIn(member);
    const { rays, lines } = this.generators;
    return rays.every((ray) => dot(distance, ray) >= 0) && lines.every((line) => dot(distance, line) === 0);
  }

  /** The edge of the pairs at which all the distances are zero, if there are any. */
  where(distances: readonly Row[]): Edge | undefined {
    const { rays, lines } = this.dual ?? {};
    const isZero = (row: Row): boolean => [rays, lines].every((all) => all?.every((one) => dot(row, one) === 0));
    const open = distances.filter((row) => !isZero(row));
    if (open.length === 0) return this;
    return this.narrowedTo(this.pairs.add(open, []));
  }

  /** The edge cut by the first counter in which source and target differ, and by the sign of that difference. */
  byLevel(): Edge[] {
    const { parameters, dimensions } = this.source;
    const parts: Polyhedron[] = [];
    let tied = this.pairs;
    for (const v of sequence(parameters, Math.min(dimensions, this.target.dimensions))) {
      const gap = variableRow(tied.dimension, v + dimensions).with(v + 1, -1);
      parts.push(tied.addInequality(addConstant(gap, -1)), tied.addInequality(complementRow(gap)));
      tied = tied.addEquality(gap);
    }
    return [...parts, tied].flatMap((part) => this.narrowedTo(part) ?? []);
  }

  private narrowedTo(part: Polyhedron): Edge | undefined {
    const pairs = part.simplify();
    return pairs.isEmpty() ? undefined : new Edge(this.source, this.target, pairs, this.roles, this.cache);
  }
}

/** Statements, and edges that begin and end among them. */
export interface Graph {
  readonly statements: readonly Statement[];
  readonly edges: readonly Edge[];
}

export function entryOf<T>(table: ReadonlyMap<Statement, T>, statement: Statement): T {
  const entry = table.get(statement);
  if (entry === undefined) throw new RangeError("the statement is not in this part of the graph");
  return entry;
}
