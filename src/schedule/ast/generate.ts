/**
 * AST generation: loops that run each statement instance of a schedule tree once, in the tree's order
 * (Grosser, Verdoolaege and Cohen, "Polyhedral AST generation is more than scanning polyhedra", 2015).
 *
 * This file takes pieces down the tree. `scan.ts` makes the loops of each dimension, and `emit.ts` the AST.
 */

import type { IntegerSet } from "../../presburger/integer-set.ts";
import type { PiecewiseAffine } from "../../presburger/piecewise-affine.ts";
import { Tuple } from "../../presburger/space.ts";
import type { UnionRelation } from "../../presburger/unions.ts";
import { withDefaultBudget } from "../../support/budget.ts";
import { InputError } from "../../support/located-error.ts";
import type { BandMember, BandNode, FilterNode, ScheduleNode, ScheduleTree } from "../tree/nodes.ts";
import { surveyTree } from "../tree/survey.ts";
import { type Code, guarded, hoistGuards } from "./code.ts";
import { Context, negations, type Rows } from "./constraints.ts";
import { emit } from "./emit.ts";
import { Form, loopVariable } from "./form.ts";
import { applySchedule, blankPiece, casesOf, intersect, requireSize, withNewCounters } from "./import.ts";
import { leafCode } from "./leaves.ts";
import type { AstNode } from "./nodes.ts";
import { byStatement, restrict, type ScanPiece, shadowOf } from "./piece.ts";
import { mayPrecede } from "./precedence.ts";
import { type Dimension, scanDimension, scanIsolating } from "./scan.ts";
import { type Range, rangeOf } from "./spans.ts";

function inhabited(pieces: readonly ScanPiece[], context: Context): ScanPiece[] {
  return pieces.filter(({ rows }) => !context.excludes(rows));
}

/** The parts of `piece`, without those that a split has left empty. */
function parts(piece: ScanPiece, split: ScanPiece[], context: Context): ScanPiece[] {
  return split.length === 1 && split[0].rows === piece.rows ? split : inhabited(split, context);
}

function isTotal(schedule: PiecewiseAffine, piece: ScanPiece, context: Context): boolean {
  if (schedule.pieces.some(({ domain }) => domain.polyhedron.isUniverse())) return true;
  return !intersect(piece, schedule.domain().complement(), piece.counters).some(({ rows }) => context.admits(rows));
}

function scheduled(piece: ScanPiece, member: BandMember, context: Context): ScanPiece[] {
  const schedule = member.schedule.on(piece.statement);
  if (schedule !== undefined && isTotal(schedule, piece, context))
    return parts(piece, applySchedule(piece, schedule), context);
  if (!context.admits(piece.rows)) return [];
  const name = piece.statement.name ?? "[]";
  throw new InputError(`the band member ${member.schedule} has no value for some instances of ${name}`);
}

/** The values that the isolated part allows the next dimension, after `time`. */
function isolatedRanges(isolate: IntegerSet, time: readonly Form[], context: Context): Range[] {
  const loop = loopVariable(time.length);
  const later = withNewCounters(blankPiece(time), Tuple.of(isolate.tuple.size - time.length - 1));
  const pieces = inhabited(intersect(later, isolate, [...time, Form.of(loop), ...later.counters]), context);
  return pieces.flatMap((piece) => rangeOf(shadowOf(piece), loop) ?? []);
}

/** Whether the members of a band scanned so far have left its isolated part. */
type Isolation = "outside" | "inside";

function bandCode(
  band: BandNode,
  index: number,
  isolation: Isolation,
  pieces: readonly ScanPiece[],
  context: Context,
): Code[] {
  const member = band.members.at(index);
  if (member === undefined) return nodeCode(band.child, pieces, context);
  const { time } = pieces[0];
  const dimension = (part: Isolation): Dimension => ({
    depth: time.length,
    member,
    loopType: part === "inside" ? member.isolatedLoopType : member.loopType,
    mayPrecede: (a, b) => mayPrecede({ ...band, members: band.members.slice(index + 1) }, a.statement, b.statement),
    beneath: (inner, inside) => bandCode(band, index + 1, part, inner, inside),
  });
  const timed = pieces.flatMap((piece) => scheduled(piece, member, context));
  const ranges = band.isolate && isolation === "inside" ? isolatedRanges(band.isolate, time, context) : [];
  if (ranges.length === 0) return scanDimension(timed, context, dimension("outside"));
  return scanIsolating(timed, context, dimension("outside"), ranges, dimension("inside"));
}

/** Disjoint conjunctions that cover the values of the outer dimensions at which the pieces have instances. */
function occupiedCases(pieces: readonly ScanPiece[], context: Context): Rows[] {
  const cases: Rows[] = [];
  const shadows = pieces.flatMap((piece) => {
    const shadow = shadowOf(piece);
    return shadow === undefined || context.excludes(shadow) ? [] : [context.gist(shadow)];
  });
  for (const shadow of shadows.sort((a, b) => a.length - b.length)) {
    let fresh = [shadow];
    for (const taken of cases) {
      fresh = fresh.flatMap((rows) => negations(taken).map((outside) => rows.concat(outside)));
      fresh = fresh.filter((rows) => !context.excludes(rows));
    }
    cases.push(...fresh);
  }
  return cases;
}

function extensionPieces(extension: UnionRelation, pieces: readonly ScanPiece[], context: Context): ScanPiece[] {
  const { time } = pieces[0];
  const places = occupiedCases(pieces, context).flatMap((rows) => restrict([blankPiece(time)], rows));
  return extension.members.flatMap((relation) => {
    requireSize(relation.space.input, time.length, "an extension");
    return places.flatMap((place) => {
      const piece = withNewCounters(place, relation.space.output);
      return inhabited(intersect(piece, relation, time.concat(piece.counters)), context);
    });
  });
}

function expanded(expansion: UnionRelation, piece: ScanPiece, context: Context): ScanPiece[] {
  const relations = expansion.members.filter(({ space }) => space.input.key === piece.statement.key);
  return relations.flatMap((relation) => {
    const member = withNewCounters(piece, relation.space.output);
    return inhabited(intersect(member, relation, piece.counters.concat(member.counters)), context);
  });
}

/** The pieces share the values of the outer dimensions. */
function nodeCode(node: ScheduleNode, pieces: readonly ScanPiece[], context: Context): Code[] {
  if (pieces.length === 0) return [];
  const { time } = pieces[0];
  switch (node.kind) {
    case "leaf":
      return leafCode(pieces, context);
    case "band":
      if (node.isolate) requireSize(node.isolate.tuple, time.length + node.members.length, "an isolate option");
      return bandCode(node, 0, "inside", pieces, context);
    case "sequence":
    case "set": {
      const groups = byStatement(pieces);
      const named = ({ filter }: FilterNode): ScanPiece[] =>
        filter.members.flatMap(({ tuple }) => groups.get(tuple.key) ?? []);
      return node.children.flatMap((child) => nodeCode(child, named(child), context));
    }
    case "filter": {
      const kept = pieces.flatMap((piece) => {
        const set = node.filter.get(piece.statement);
        return set ? parts(piece, intersect(piece, set, piece.counters), context) : [];
      });
      return nodeCode(node.child, kept, context);
    }
    case "mark":
      return hoistGuards({ kind: "mark", name: node.name, tag: node.tag, body: nodeCode(node.child, pieces, context) });
    case "context": {
      const cases = casesOf(node.context, time, "a context");
      const inside = context.withAnyOf(cases);
      const action = { kind: "assume", cases, body: nodeCode(node.child, pieces, inside) } as const;
      // Outside all loops hoisting gains nothing, and the tests would lose what the context says of their divisions.
      return time.length > 0 || action.body.length === 0
        ? hoistGuards(action)
        : [{ guard: { rows: [], cases: [] }, action }];
    }
    case "guard":
      return casesOf(node.guard, time, "a guard").flatMap((rows) =>
        guarded(context, rows, (inside) => nodeCode(node.child, inhabited(pieces, inside), inside)),
      );
    case "extension":
      return nodeCode(node.child, pieces.concat(extensionPieces(node.extension, pieces, context)), context);
    case "expansion":
      return nodeCode(
        node.child,
        pieces.flatMap((piece) => expanded(node.expansion, piece, context)),
        context,
      );
  }
}

/** `c`, or as many underscores after it as keep `c0`, `c1`, ... from hiding a name of the tree. */
function iteratorPrefix(names: readonly string[]): string {
  let prefix = "c";
  while (names.some((name) => name.startsWith(prefix) && /^\d+$/.test(name.slice(prefix.length)))) prefix += "_";
  return prefix;
}

/** Throws an `InputError` for a tree that no loops can scan, such as one with no first instance. */
export function generateAst(tree: ScheduleTree): AstNode {
  return withDefaultBudget(() => {
    const { parameters, statements } = surveyTree(tree);
    const pieces = tree.domain.members.flatMap((set) => {
      const piece = withNewCounters(blankPiece([]), set.tuple);
      return intersect(piece, set, piece.counters);
    });
    return emit(nodeCode(tree.child, pieces, Context.universe()), iteratorPrefix([...parameters, ...statements]));
  });
}
