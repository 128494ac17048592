/** What is left to schedule inside some loops: pieces, and the dependences between them that no loop carries yet. */
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { type Row, remapRow, sequence, variableRow } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import { stronglyConnectedComponents } from "../support/graph/components.ts";
import { type AffineForm, enterLoop, lazy, type Piece, type Role, sharedCount } from "./piece.ts";

export interface Edge {
  /** Positions among the problem's pieces. */
  readonly source: number;
  readonly target: number;
  readonly dependence: Dependence;
  /** Over the shared variables, the source's own counters and the target's own counters. */
  readonly relation: () => Polyhedron;
}

export interface Problem {
  /** In textual order. */
  readonly pieces: readonly Piece[];
  readonly edges: readonly Edge[];
}

/** A form for each piece of a problem: a candidate for a loop around them all. */
export type Axis = readonly AffineForm[];

/** Where the variables of two pieces stand in a relation between them, when the first `shared` are common. */
export class PairSpace {
  readonly dimension: number;
  private readonly ofSource: number[];
  private readonly ofTarget: number[];

  constructor(
    private readonly source: Piece,
    private readonly target: Piece,
    shared = sharedCount(source),
  ) {
    const [sourceEnd, targetEnd] = [source, target].map((piece) => sharedCount(piece) + piece.own.length);
    this.dimension = sourceEnd + targetEnd - shared;
    this.ofSource = sequence(0, sourceEnd);
    this.ofTarget = [...sequence(0, shared), ...sequence(sourceEnd, targetEnd - shared)];
  }

  sourceRow(row: Row): Row {
    return remapRow(row, this.dimension, this.ofSource);
  }

  targetRow(row: Row): Row {
    return remapRow(row, this.dimension, this.ofTarget);
  }

  /** Every instance of the source with every instance of the target. */
  pairs(): Polyhedron {
    const { dimension } = this;
    return this.source
      .domain()
      .remap(dimension, this.ofSource)
      .intersect(this.target.domain().remap(dimension, this.ofTarget));
  }

  dependentPairs(dependence: Dependence): Polyhedron {
    const images = [
      ...sequence(0, this.source.parameters).map((at) => variableRow(this.dimension, at)),
      ...this.source.counters.map((row) => this.sourceRow(row)),
      ...this.target.counters.map((row) => this.targetRow(row)),
    ];
    return dependence.relation.preimage(this.dimension, images).intersect(this.pairs()).simplify();
  }
}

function edge(pieces: readonly Piece[], source: number, target: number, dependence: Dependence): Edge {
  const relation = lazy(() => new PairSpace(pieces[source], pieces[target]).dependentPairs(dependence));
  return { source, target, dependence, relation };
}

export function wholeProblem(pieces: readonly Piece[], dependences: readonly Dependence[]): Problem {
  const positions = new Map(pieces.map(({ statement }, at) => [statement, at]));
  const edges = dependences.map((dependence) => {
    const [source, target] = [dependence.source, dependence.target].map(
      ({ statement }) => positions.get(statement) ?? -1,
    );
    return edge(pieces, source, target, dependence);
  });
  return { pieces, edges };
}

/** The problem with each piece replaced by parts of it. */
export function refine(problem: Problem, partsOf: (piece: Piece, at: number) => readonly Piece[]): Problem {
  const pieces: Piece[] = [];
  const positions = problem.pieces.map((piece, at) => partsOf(piece, at).map((part) => pieces.push(part) - 1));
  const edges = problem.edges
    .flatMap(({ source, target, dependence }) =>
      positions[source].flatMap((from) => positions[target].map((to) => edge(pieces, from, to, dependence))),
    )
    .filter(({ relation }) => !relation().isEmpty());
  return { pieces, edges };
}

/** The problem in one iteration of a loop along `axis`. */
export function inside(problem: Problem, axis: Axis, role: Role): Problem {
  return refine(problem, (piece, at) => [enterLoop(piece, axis[at], role)]);
}

/** The problem of some of the pieces. */
export function subproblem(problem: Problem, members: readonly number[]): Problem {
  const sorted = members.toSorted((a, b) => a - b);
  const positions = new Map(sorted.map((member, at) => [member, at]));
  const edges = problem.edges.flatMap((old): Edge[] => {
    const [source, target] = [positions.get(old.source), positions.get(old.target)];
    return source === undefined || target === undefined ? [] : [{ ...old, source, target }];
  });
  return { pieces: sorted.map((member) => problem.pieces[member]), edges };
}

/** The groups of pieces that cannot be distributed, in a valid order that stays as close to the text as it can. */
export function components({ pieces, edges }: Problem): number[][] {
  const successors = pieces.map((): number[] => []);
  for (const { source, target } of edges) successors[source].push(target);
  const waiting = stronglyConnectedComponents(sequence(0, pieces.length), (at) => successors[at]).sort(
    (a, b) => Math.min(...a) - Math.min(...b),
  );
  const ordered: number[][] = [];
  while (waiting.length > 0) {
    const blocked = new Set(
      waiting.flatMap((group) => group.flatMap((at) => successors[at].filter((to) => !group.includes(to)))),
    );
    const next = waiting.findIndex((group) => !group.some((at) => blocked.has(at)));
    ordered.push(...waiting.splice(next, 1));
  }
  return ordered;
}
