/**
 * The integer program whose points are the possible members of a schedule (Bondhugula et al., "A Practical Automatic
 * Polyhedral Parallelizer and Locality Optimizer", PLDI 2008).
 *
 * All unknowns are non-negative, and their order is the order of preference. The costs come first. Then, for each
 * statement, come a negative and a positive part for each counter's coefficient, innermost first, the coefficients
 * of the parameters, and the constant. The last two need no sign: adding one term to all statements changes nothing.
 */
import { abs, type Int, neg, sub } from "../../presburger/int.ts";
import { Polyhedron } from "../../presburger/polyhedron.ts";
import { negateRow, type Point, primitiveRow, type Row, sequence, variableRow, zeros } from "../../presburger/row.ts";
import { type Edge, entryOf, type Graph, type Member, type Statement } from "./graph.ts";

/** The unknowns that bound how fast proximity distances grow with the parameters, and their size at the vertices. */
export const GROWTH = 0;
export const DISTANCE = 1;
/** The unknowns that sum the parameters' coefficients, the counters' absolute ones, and the constants. */
export const PARAMETRIC_SHIFTS = 2;
export const SKEW = 3;
const SHIFTS = 4;
const COSTS = 5;

export interface Bounds {
  /** The largest absolute coefficient of a counter or a parameter. */
  readonly maxCoefficient?: number;
  /** The largest constant term. */
  readonly maxConstant?: number;
}

/** The distance at one generator of an edge, as a form in the unknowns. */
interface Distance {
  readonly form: Row;
  readonly generator: Row;
  readonly isLine: boolean;
}

export class CoefficientSpace {
  readonly dimension: number;
  private readonly starts = new Map<Statement, number>();
  /** The parameters that some edge mentions. Shifting by any other is of no use. */
  private readonly parameters: readonly number[];

  constructor(private readonly graph: Graph) {
    const { statements, edges } = graph;
    this.parameters = sequence(0, statements.length > 1 ? statements[0].parameters : 0).filter((parameter) =>
      edges.some((edge) => edge.source !== edge.target && edge.pairs.involves(parameter)),
    );
    let next = COSTS;
    for (const statement of statements) {
      this.starts.set(statement, next);
      next += 2 * statement.dimensions + this.parameters.length + 1;
    }
    this.dimension = next;
  }

  /** The members that run no validity edge backwards. A bound on coefficients brings in the statements' own. */
  validMembers({ maxCoefficient, maxConstant }: Bounds): Polyhedron {
    const { dimension } = this;
    const sums = [PARAMETRIC_SHIFTS, SKEW, SHIFTS].map((cost) => variableRow(dimension, cost, -1));
    const inequalities: Row[] = sequence(0, dimension).map((v) => variableRow(dimension, v));
    const include = (sum: Int[], first: number, count: number, bound: number | undefined): void => {
      for (let v = first; v < first + count; v++) {
        sum[v + 1] = 1;
        if (bound !== undefined) inequalities.push(variableRow(dimension, v, -1, bound));
      }
    };
    for (const [{ dimensions, maxSlopes }, start] of this.starts) {
      const shifts = start + 2 * dimensions;
      include(sums[0], shifts, this.parameters.length, maxCoefficient);
      for (let d = 0; d < dimensions; d++)
        include(sums[1], shifts - 2 * (d + 1), 2, maxCoefficient && Math.min(maxCoefficient, maxSlopes[d] ?? Infinity));
      include(sums[2], shifts + this.parameters.length, 1, maxConstant);
    }
    const equalities: Row[] = sums;
    for (const { form, isLine } of this.distances(this.graph.edges.filter((edge) => edge.roles.validity)))
      (isLine ? equalities : inequalities).push(form);
    return Polyhedron.of(dimension, equalities, inequalities);
  }

  /** Inequalities that make `GROWTH` and `DISTANCE` bound the proximity edges. */
  proximityBounds(): Row[] {
    const parameters = this.graph.statements[0].parameters;
    return this.distances(this.graph.edges.filter((edge) => edge.roles.proximity)).flatMap(({ form, generator }) => {
      const steepest = generator.slice(1, 1 + parameters).reduce((most: Int, n) => (abs(n) > most ? abs(n) : most), 1);
      const [cost, scale] = generator[0] === 0 ? [GROWTH, steepest] : [DISTANCE, generator[0]];
      return [form.with(cost + 1, scale), negateRow(form).with(cost + 1, scale)];
    });
  }

  /** The distinct distances at the edges' generators. Along an edge from a statement to itself, most are the same. */
  distances(edges: readonly Edge[]): Distance[] {
    const seen = new Set<string>();
    const result: Distance[] = [];
    for (const edge of edges) {
      const { source, target, firstTarget } = edge;
      const shared = 1 + source.parameters;
      const ends = `${this.starts.get(source)} ${this.starts.get(target)}`;
      const visit = (generator: Row, isLine: boolean): void => {
        const from = generator.slice(shared, firstTarget);
        const to = generator.slice(firstTarget, firstTarget + target.dimensions);
        const isLoop = source === target;
        const counters = isLoop ? to.map((value, d) => sub(value, from[d])) : from.concat(to);
        const key = `${ends} ${isLine} ${generator[0]} ${counters} ${isLoop ? "" : generator.slice(1, shared)}`;
        if (seen.has(key)) return;
        seen.add(key);
        const form = zeros(this.dimension + 1);
        if (isLoop) this.setCounters(form, source, counters);
        else {
          this.setValue(form, source, negateRow(generator), negateRow(from));
          this.setValue(form, target, generator, to);
        }
        result.push({ form, generator, isLine });
      };
      for (const ray of edge.generators.rays) visit(ray, false);
      for (const line of edge.generators.lines) visit(line, true);
    }
    return result;
  }

  /** How much the statement's row changes along one of its directions, as a form in the unknowns. */
  slope(statement: Statement, direction: Row): Row {
    const form = zeros(this.dimension + 1);
    this.setCounters(form, statement, direction.slice(1 + statement.parameters));
    return primitiveRow(form);
  }

  memberAt(point: Point): Member {
    const member = new Map<Statement, Row>();
    for (const [statement, start] of this.starts) {
      const { parameters, dimensions } = statement;
      const row = zeros(1 + parameters + dimensions);
      let v = start;
      for (let d = dimensions; d > 0; d--, v += 2) row[parameters + d] = sub(point[v + 1], point[v]);
      for (const parameter of this.parameters) row[1 + parameter] = point[v++];
      row[0] = point[v];
      member.set(statement, row);
    }
    return member;
  }

  private setCounters(form: Int[], statement: Statement, counters: Row): void {
    let index = 1 + entryOf(this.starts, statement);
    for (let d = counters.length - 1; d >= 0; d--) {
      form[index++] = neg(counters[d]);
      form[index++] = counters[d];
    }
  }

  /** Makes `form` the statement's row at the counters, and at the constant and parameters that begin `generator`. */
  private setValue(form: Int[], statement: Statement, generator: Row, counters: Row): void {
    this.setCounters(form, statement, counters);
    let index = 1 + entryOf(this.starts, statement) + 2 * statement.dimensions;
    for (const parameter of this.parameters) form[index++] = generator[1 + parameter];
    form[index] = generator[0];
  }
}
