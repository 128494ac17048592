/** A SCoP in the terms of `loopwright/presburger`: named sets, relations and a schedule tree. */
import { isInside } from "../presburger/difference.ts";
import { IntegerSet } from "../presburger/integer-set.ts";
import { PiecewiseAffine } from "../presburger/piecewise-affine.ts";
import { Polyhedron } from "../presburger/polyhedron.ts";
import { QuasiAffine } from "../presburger/quasi-affine.ts";
import { Relation } from "../presburger/relation.ts";
import { combineRows, type Row, variableRow } from "../presburger/row.ts";
import { Space, Tuple } from "../presburger/space.ts";
import { isKeyword } from "../presburger/text/tokens.ts";
import { UnionAffine } from "../presburger/union-affine.ts";
import { UnionRelation, UnionSet } from "../presburger/unions.ts";
import { type BandMember, leaf, type ScheduleNode, type ScheduleTree } from "../schedule/tree/nodes.ts";
import { computeDependences } from "../scop/dependences.ts";
import type { Scop, ScopArray, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { subscriptsOf } from "./subscripts.ts";

/** What a schedule for a SCoP is made from, and checked against. */
export interface ScopSets {
  /** What is known or assumed of the parameters. */
  readonly context: IntegerSet;
  /** The loops as they are written. Loops with nothing between them are one band. */
  readonly tree: ScheduleTree;
  readonly reads: UnionRelation;
  /** Those under a condition on data are among them. */
  readonly writes: UnionRelation;
  /** From each instance to the later ones that touch an element of its, where either writes. */
  readonly dependences: UnionRelation;
}

const identifier = (name: string): string => (isKeyword(name) ? `${name}_` : name);

/** Coalescing would do this too, but it merges neighbouring distances into forms that are hard to read. */
function withoutRepeats(relation: Relation): Relation {
  const { pieces } = relation;
  return relation.withPieces(
    pieces.filter((piece, at) => !pieces.slice(0, at).some((other) => isInside(piece, other))),
  );
}

/** A band of `member` over `child`, which takes in the child's members if that is a band. */
export function bandOver(member: BandMember, child: ScheduleNode): ScheduleNode {
  return child.kind === "band"
    ? { ...child, members: [member, ...child.members] }
    : { kind: "band", members: [member], child };
}

/** A SCoP under the names that a schedule uses. Those of a file may differ from the model's own, which follow `-g`. */
export class NamedScop {
  readonly context: IntegerSet;

  constructor(
    readonly scop: Scop,
    readonly parameters: readonly string[] = scop.parameters.map(({ name }) => identifier(name)),
    readonly arrays: readonly string[] = scop.arrays.map(({ name }) => identifier(name)),
  ) {
    this.context = IntegerSet.fromPolyhedra(Space.set(parameters), [scop.context]);
  }

  nameOf(array: ScopArray): string {
    return this.arrays[this.scop.arrays.indexOf(array)];
  }

  tupleOf({ name, loops }: Statement): Tuple {
    return Tuple.of(
      loops.map((loop) => identifier(loop.name)),
      name,
    );
  }

  instancesOf(statement: Statement): IntegerSet {
    return IntegerSet.fromPolyhedra(Space.set(this.parameters, this.tupleOf(statement)), [statement.domain]);
  }

  /** A function of a statement's parameters and counters, as a band member takes it. */
  functionOf(statement: Statement, value: QuasiAffine): PiecewiseAffine {
    return PiecewiseAffine.of(new Space(this.parameters, this.tupleOf(statement), Tuple.of(1)), [value]);
  }

  treeOver(child: ScheduleNode): ScheduleTree {
    const sets = this.scop.statements.map((statement) => this.instancesOf(statement));
    return { kind: "domain", domain: new UnionSet(sets, this.parameters), child };
  }

  asWritten(statements: readonly Statement[] = this.scop.statements, level = 0): ScheduleNode {
    const groups: Statement[][] = [];
    for (const statement of statements) {
      const [loop, last] = [statement.loops[level], groups.at(-1)];
      if (loop !== undefined && last?.[0].loops[level] === loop) last.push(statement);
      else groups.push([statement]);
    }
    if (groups.length > 1) {
      const filterOf = (group: Statement[]): UnionSet =>
        new UnionSet(group.map((one) => this.instancesOf(one))).universe();
      return {
        kind: "sequence",
        children: groups.map((group) => ({
          kind: "filter",
          filter: filterOf(group),
          child: this.asWritten(group, level),
        })),
      };
    }
    if (statements[0]?.loops[level] === undefined) return leaf;
    const counters = statements.map((statement) =>
      this.functionOf(statement, QuasiAffine.variable(statement.domain.dimension, this.parameters.length + level)),
    );
    return bandOver({ schedule: new UnionAffine(counters) }, this.asWritten(statements, level + 1));
  }

  /** They are not cut down to the domains. A subscript that depends on data takes every value. */
  accesses(kind: "load" | "store"): UnionRelation {
    const subscripts = subscriptsOf(this.scop);
    const relations = this.scop.statements.flatMap((statement) =>
      statement.operations.filter(accessesMemory).flatMap((operation) => {
        if (operation.kind !== kind) return [];
        const rows = subscripts.get(operation.access) ?? [];
        const element = Tuple.of(rows.length, this.nameOf(operation.access.array));
        const space = new Space(this.parameters, this.tupleOf(statement), element);
        const equalities = rows.flatMap((row, at): Row[] =>
          row ? [combineRows(1, variableRow(space.variables, space.firstOutput + at), -1, row)] : [],
        );
        return [Relation.fromPolyhedra(space, [Polyhedron.of(space.variables, equalities, [])])];
      }),
    );
    return new UnionRelation(relations, this.parameters).map(withoutRepeats);
  }

  dependences(): UnionRelation {
    const relations = computeDependences(this.scop).map(({ source, target, relation }) =>
      Relation.fromPolyhedra(
        new Space(this.parameters, this.tupleOf(source.statement), this.tupleOf(target.statement)),
        [relation],
      ).gistParameters(this.context),
    );
    return new UnionRelation(relations, this.parameters).map(withoutRepeats);
  }
}

/** The SCoP's schedule tree, accesses and dependences. */
export function setsOf(scop: Scop): ScopSets {
  const named = new NamedScop(scop);
  return {
    context: named.context,
    tree: named.treeOver(named.asWritten()),
    reads: named.accesses("load"),
    writes: named.accesses("store"),
    dependences: named.dependences(),
  };
}
