/** One point of a set of instances, in words, for a refusal. */
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { evaluateRow, type Point, type Row, sequence, variableRow } from "../presburger/row.ts";
import type { Tuple } from "../presburger/space.ts";

export class Witness {
  private readonly point: Point;

  /** The parameters are the first variables of `points`. The smallest that are not negative are easiest to follow. */
  constructor(
    points: Polyhedron,
    private readonly parameters: readonly string[],
  ) {
    const natural = sequence(0, parameters.length).map((at) => variableRow(points.dimension, at));
    const least = points.add([], natural).lexMin();
    this.point = typeof least === "string" ? (points.sample() ?? []) : least;
  }

  /** `S0[i = 1, j = 0]`. The counters are by default the variables after the parameters. */
  instance({ name, labels }: Tuple, counters?: readonly Row[]): string {
    const counter = (at: number): unknown =>
      counters ? evaluateRow(counters[at], this.point) : this.point[this.parameters.length + at];
    return `${name}[${labels.map((label, at) => `${label ? `${label} = ` : ""}${counter(at)}`).join(", ")}]`;
  }

  /** ` when n = 2, m = 1`, or nothing. */
  get when(): string {
    const values = this.parameters.map((name, at) => `${name} = ${this.point[at]}`);
    return values.length === 0 ? "" : ` when ${values.join(", ")}`;
  }
}
