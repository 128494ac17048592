/**
 * Finds a permutable band, one member at a time (Bondhugula et al., PLDI 2008). Each member runs no dependence
 * backwards, and is independent of the earlier ones for the statements that have the most loops left.
 *
 * Independence is not convex: some free direction must get a non-zero slope. So the search branches on the innermost
 * direction that does, and on its sign (Verdoolaege and Janssens, "Scheduling for PPCG", 2017).
 */
import { add, type Int, neg } from "../../presburger/int.ts";
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import { addConstant, complementRow, evaluateRow, type Point, type Row } from "../../presburger/row.ts";
import { type Bounds, CoefficientSpace, DISTANCE, GROWTH, PARAMETRIC_SHIFTS, SKEW } from "./coefficients.ts";
import { dot } from "./generators.ts";
import { directionsWithin, entryOf, type Graph, type Member, type Statement } from "./graph.ts";

export interface BandOptions extends Bounds {
  /** Looks for coincident members first. */
  readonly seekCoincidence?: boolean;
}

export interface BandMember {
  readonly rows: Member;
  readonly coincident: boolean;
}

/** A greater skew than this in effect coalesces two loops of a fixed size, and tiles nothing. */
export const DEFAULT_MAX_COEFFICIENT = 16;
/** A greater shift than this runs one statement after the other, rather than with it. */
export const NEAR_SHIFT = 16;
/** The search for a member gives up after this many dead ends, and the band ends there. */
const MAX_DEAD_ENDS = 24;

/** A program and its least point. */
interface Candidate {
  readonly program: Polyhedron;
  readonly point: Point;
  readonly rows: Member;
}

/** Makes the inequality that gives a slope a sign. */
type Sign = (slope: Row) => Row;
const forwards: Sign = (slope) => addConstant(slope, -1);

/** The deepest band that the search finds: possibly empty. The graph is left as it is. */
export function findBand(graph: Graph, options: BandOptions): BandMember[] {
  if (graph.statements.every((statement) => statement.freeDirections.length === 0)) return [];
  const space = new CoefficientSpace(graph);
  const { maxCoefficient = DEFAULT_MAX_COEFFICIENT, maxConstant } = options;
  const valid = space.validMembers({ maxCoefficient, maxConstant }).add([], space.proximityBounds());
  const coincidence = graph.edges.filter((edge) => edge.roles.coincidence);
  const programs = [valid];
  if (options.seekCoincidence && coincidence.length > 0) {
    const distances = space.distances(coincidence).map(({ form }) => form);
    programs.unshift(valid.add(distances, []));
  }
  const search = new MemberSearch(graph, space);
  const band: BandMember[] = [];
  for (const program of programs)
    for (let rows = search.next(program); rows !== undefined; rows = search.next(program)) {
      const member = rows;
      band.push({ rows, coincident: coincidence.every((edge) => edge.staysWithin(member, 0)) });
    }
  return band;
}

class MemberSearch {
  private readonly free: Map<Statement, readonly Row[]>;
  /** With no proximity edge to go by, the loops are taken in their original order. */
  private readonly keepsOrder: boolean;

  constructor(
    private readonly graph: Graph,
    private readonly space: CoefficientSpace,
  ) {
    this.free = new Map(graph.statements.map((statement) => [statement, statement.freeDirections]));
    this.keepsOrder = !graph.edges.some((edge) => edge.roles.proximity);
  }

  /** The next member among the program's points, if any. */
  next(program: Polyhedron): Member | undefined {
    const { statements } = this.graph;
    const depth = (statement: Statement): number => entryOf(this.free, statement).length;
    const deepest = statements.reduce((most, statement) => Math.max(most, depth(statement)), 0);
    if (deepest === 0) return undefined;
    const required = statements.filter((statement) => depth(statement) === deepest);
    let best = this.search(program, required);
    if (best === undefined) return undefined;
    for (const statement of statements)
      if (depth(statement) > 0 && !this.advances(best, statement)) best = this.embed(best, statement, required);
    for (const [statement, row] of best.rows)
      this.free.set(statement, directionsWithin(entryOf(this.free, statement), row));
    return best.rows;
  }

  /** Depth first, the most promising branch first, until every required statement advances. */
  private search(program: Polyhedron, required: readonly Statement[]): Candidate | undefined {
    const origin = Array.from({ length: program.dimension }, () => 0);
    const root = { program, point: origin, rows: this.space.memberAt(origin) };
    const stack: Iterator<Candidate>[] = [[root].values()];
    for (let deadEnds = 0; stack.length > 0 && deadEnds < MAX_DEAD_ENDS; ) {
      const { done, value: candidate } = stack[stack.length - 1].next();
      if (done) {
        stack.pop();
        deadEnds++;
        continue;
      }
      const stuck = required.find((statement) => !this.advances(candidate, statement));
      if (stuck === undefined) return candidate;
      stack.push(this.rankedBranches(candidate, stuck, required));
    }
    return undefined;
  }

  /** A branch that costs nothing is offered before the others are even solved. */
  private *rankedBranches(
    parent: Candidate,
    statement: Statement,
    required: readonly Statement[],
  ): Iterator<Candidate> {
    const costly: { candidate: Candidate; cost: Int[] }[] = [];
    for (const candidate of this.branches(parent.program, statement, [forwards, complementRow])) {
      const advancing = required.filter((other) => this.advances(candidate, other));
      const rowOf = (other: Statement): Row => entryOf(candidate.rows, other);
      const isFree = this.keepsOrder
        ? advancing.every((other) => isNear(rowOf(other), other.parameters))
        : costsNoMore(candidate, parent) && advancing.every((other) => other.countersIn(rowOf(other)) === 1);
      if (isFree) yield candidate;
      else {
        // Each statement that has yet to advance will add at least one to the skew.
        const skew = add(candidate.point[SKEW], required.length - advancing.length);
        costly.push({ candidate, cost: [...candidate.point.slice(0, SKEW), skew] });
      }
    }
    for (const { candidate } of costly.sort((a, b) => compareCosts(a.cost, b.cost))) yield candidate;
  }

  /** The ways for the statement to advance: for each sign, outer loops before inner ones. */
  private *branches(program: Polyhedron, statement: Statement, signs: readonly Sign[]): Generator<Candidate> {
    const slopes = entryOf(this.free, statement).map((direction) => this.space.slope(statement, direction));
    for (const nonZero of signs)
      for (let k = 0; k < slopes.length; k++) {
        const branch = program.add(slopes.slice(k + 1), [nonZero(slopes[k])]);
        const point = branch.lexMin();
        if (typeof point !== "string") yield { program: branch, point, rows: this.space.memberAt(point) };
      }
  }

  /**
   * Lets a shallower statement advance too, where that changes no deeper statement's loop. If it waited until it had
   * to, it could be left with a loop that the others have used, and force a skew on them.
   */
  private embed(chosen: Candidate, statement: Statement, required: readonly Statement[]): Candidate {
    const unchanged = required.flatMap((other) =>
      other.freeDirections.map((direction) => {
        const slope = this.space.slope(other, direction);
        return addConstant(slope, neg(evaluateRow(slope, chosen.point)));
      }),
    );
    for (const candidate of this.branches(chosen.program.add(unchanged, []), statement, [forwards])) {
      const staysNear = [statement, ...required].every((one) => isNear(entryOf(candidate.rows, one), one.parameters));
      if (staysNear && costsNoMore(candidate, chosen)) return candidate;
    }
    return chosen;
  }

  private advances({ rows }: Candidate, statement: Statement): boolean {
    const row = entryOf(rows, statement);
    return entryOf(this.free, statement).some((direction) => dot(row, direction) !== 0);
  }
}

function costsNoMore(candidate: Candidate, other: Candidate): boolean {
  return [GROWTH, DISTANCE, PARAMETRIC_SHIFTS].every((cost) => candidate.point[cost] <= other.point[cost]);
}

function compareCosts(a: readonly Int[], b: readonly Int[]): number {
  const index = a.findIndex((cost, i) => cost !== b[i]);
  return index < 0 ? 0 : a[index] < b[index] ? -1 : 1;
}

function isNear(row: Row, parameters: number): boolean {
  return row[0] <= NEAR_SHIFT && row.slice(1, 1 + parameters).every((entry) => entry === 0);
}
