/** The scheduler on named sets and relations: from schedule constraints to a schedule tree. */

import type { BasicSet } from "../../presburger/basic-set.ts";
import { affineHullOf } from "../../presburger/hull.ts";
import { IntegerSet } from "../../presburger/integer-set.ts";
import { wherePositive } from "../../presburger/lexicographic.ts";
import { PiecewiseAffine } from "../../presburger/piecewise-affine.ts";
import { QuasiAffine } from "../../presburger/quasi-affine.ts";
import type { Relation } from "../../presburger/relation.ts";
import { rowsEqual, sequence, variableRow } from "../../presburger/row.ts";
import { mergeParameters, Space, Tuple } from "../../presburger/space.ts";
import { UnionAffine } from "../../presburger/union-affine.ts";
import { type UnionRelation, UnionSet } from "../../presburger/unions.ts";
import { withDefaultBudget } from "../../support/budget.ts";
import { InputError } from "../../support/located-error.ts";
import { leaf, type ScheduleNode, type ScheduleTree } from "../tree/nodes.ts";
import { Edge, entryOf, GeneratorCache, type Member, type Roles, Statement } from "./graph.ts";
import { type DraftTree, Planner, type ScheduleOptions } from "./plan.ts";

/** The relations map instances to instances. Pairs outside the domain or the context are ignored. */
export interface ScheduleConstraints {
  readonly domain: UnionSet;
  /** The parameter values for which the schedule must be valid. */
  readonly context?: IntegerSet;
  /** Each source must run before its targets, unless they are the same instance. */
  readonly validity: UnionRelation;
  /** Pairs that should run close together. By default, those of `validity`. */
  readonly proximity?: UnionRelation;
  /** Pairs that a coincident member does not separate. By default, those of `validity`. */
  readonly coincidence?: UnionRelation;
}

/** The validity constraints have a cycle, or can be met only by splitting a statement's domain. */
export class NoScheduleError extends InputError {
  override name = "NoScheduleError";
}

export function computeSchedule(constraints: ScheduleConstraints, options: ScheduleOptions = {}): ScheduleTree {
  return withDefaultBudget(() => {
    checkOptions(options);
    const { domain, context, validity, proximity = validity, coincidence = validity } = constraints;
    const parameters = [validity, proximity, coincidence, context?.space].reduce(
      (all, one) => mergeParameters(all, one?.parameters ?? []),
      domain.parameters,
    );
    const instances = (context === undefined ? domain : domain.intersectParameters(context)).withParameters(parameters);
    const statements = new Map(instances.members.map((set) => [set.tuple.key, statementOf(set)]));
    const spaces = new Map([...statements.values()].map((statement, i) => [statement, instances.members[i].space]));
    const edges = edgesOf({ validity, proximity, coincidence }, instances, statements);
    const planner = new Planner(options, (cycle) => {
      const names = cycle.map((statement) => entryOf(spaces, statement).output).map(({ name, key }) => name ?? key);
      throw new NoScheduleError(`no affine schedule satisfies the validity constraints among ${names.join(", ")}`);
    });
    const child = nodeOf(planner.plan({ statements: [...statements.values()], edges }), spaces);
    return { kind: "domain", domain: context === undefined ? domain : instances, child };
  });
}

function checkOptions({
  algorithm = "pluto",
  fusion = "proximity",
  maxCoefficient = 1,
  maxConstant = 0,
}: ScheduleOptions): void {
  const require = (holds: boolean, message: string): void => {
    if (!holds) throw new RangeError(message);
  };
  require(["pluto", "feautrier"].includes(algorithm), `algorithm is "pluto" or "feautrier", not "${algorithm}"`);
  require(["proximity", "maximal", "none"].includes(
    fusion,
  ), `fusion is "proximity", "maximal" or "none", not "${fusion}"`);
  require(Number.isSafeInteger(maxCoefficient) &&
    maxCoefficient > 0, `maxCoefficient is a positive integer, not ${maxCoefficient}`);
  require(Number.isSafeInteger(maxConstant) &&
    maxConstant >= 0, `maxConstant is a non-negative integer, not ${maxConstant}`);
}

function statementOf({ space, pieces, tuple }: IntegerSet): Statement {
  const extents = sequence(space.parameters.length, tuple.size).map((v) => statedExtent(pieces, v));
  // With 16 values of j, the row 16i + j is valid but no loop worth having. Stencils need a slope of 2.
  const maxSlopes = extents.map((_, d) => Math.max(2, Math.ceil(Math.min(...extents.toSpliced(d, 1)) / 2)));
  const statement = new Statement(space.parameters.length, tuple.size, maxSlopes);
  for (const row of affineHullOf(space.variables, pieces).equalities) statement.fix(row);
  return statement;
}

/** The distance between a variable's constant bounds, or infinity if a piece does not state both. */
function statedExtent(pieces: readonly BasicSet[], variable: number): number {
  const reach = (sign: number): number[] =>
    pieces.map(({ polyhedron }) => {
      const direction = variableRow(polyhedron.dimension, variable, sign);
      return Number(polyhedron.inequalities.find((row) => rowsEqual(row, direction, 1))?.[0] ?? Infinity);
    });
  return Math.max(...reach(1)) + Math.max(...reach(-1));
}

/** One edge for each convex piece. A piece that several relations share becomes one edge with all their roles. */
function edgesOf(
  relations: Record<keyof Roles, UnionRelation>,
  instances: UnionSet,
  statements: ReadonlyMap<string, Statement>,
): Edge[] {
  const found = new Map<string, { relation: Relation; roles: Record<keyof Roles, boolean> }>();
  for (const role of ["validity", "proximity", "coincidence"] as const)
    for (const member of relations[role].withParameters(instances.parameters).members)
      for (const piece of member.pieces) {
        const { equalities, inequalities } = piece.polyhedron;
        const key = `${member.space.key} ${equalities.join(" ")};${inequalities.join(" ")}`;
        const entry = found.get(key) ?? {
          relation: member.withPieces([piece]),
          roles: { validity: false, proximity: false, coincidence: false },
        };
        entry.roles[role] = true;
        found.set(key, entry);
      }
  const cache = new GeneratorCache();
  return [...found.values()].flatMap(({ relation, roles }) => {
    const { input, output } = relation.space;
    const [from, to] = [instances.get(input), instances.get(output)];
    const [source, target] = [statements.get(input.key), statements.get(output.key)];
    if (!from || !to || !source || !target) return [];
    return relation
      .intersectDomain(from)
      .intersectRange(to)
      .pieces.flatMap((piece) => (source === target ? withoutIdentity(piece, source) : [piece]))
      .map(({ polyhedron }) => new Edge(source, target, polyhedron, roles, cache));
  });
}

/** No schedule separates an instance from itself, so such pairs would keep an edge alive for ever. */
function withoutIdentity(pairs: BasicSet, { parameters, dimensions }: Statement): BasicSet[] {
  const gaps = sequence(parameters, dimensions).map((v) =>
    QuasiAffine.fromRow(variableRow(pairs.variables, v + dimensions).with(v + 1, -1)),
  );
  if (pairs.where(gaps, []).isEmpty()) return [pairs];
  return [gaps, gaps.map((gap) => gap.scale(-1))].flatMap((signed) => wherePositive(pairs, signed));
}

function nodeOf(plan: DraftTree, spaces: ReadonlyMap<Statement, Space>): ScheduleNode {
  if (plan === undefined) return leaf;
  if (plan.kind === "band") {
    const members = plan.members.map(({ rows, coincident }) => ({ schedule: functionOf(rows, spaces), coincident }));
    return { kind: "band", members, permutable: plan.permutable, child: nodeOf(plan.child, spaces) };
  }
  const children = plan.parts.map((part) => ({
    kind: "filter" as const,
    filter: new UnionSet(part.statements.map((statement) => IntegerSet.universe(entryOf(spaces, statement)))),
    child: nodeOf(part.plan, spaces),
  }));
  return { kind: plan.kind, children };
}

function functionOf(member: Member, spaces: ReadonlyMap<Statement, Space>): UnionAffine {
  return new UnionAffine(
    [...member].map(([statement, row]) => {
      const { parameters, output } = entryOf(spaces, statement);
      return PiecewiseAffine.of(new Space(parameters, output, Tuple.of(1)), [QuasiAffine.fromRow(row)]);
    }),
  );
}
