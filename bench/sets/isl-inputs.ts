import { sequence } from "../../src/presburger/row.ts";
import {
  type IntegerSet,
  PiecewiseAffine,
  QuasiAffine,
  type Relation,
  UnboundedError,
  UnionRelation,
  UnionSet,
} from "../../src/presburger.ts";
import { readCorpus } from "../../test/presburger/corpus.ts";
import { prepare } from "../../test/presburger/operations.ts";
import type { Case } from "./case.ts";

function cases(kind: string, methods: string[], ...operands: string[]): Case[] {
  return methods
    .map((method) => [`${kind}.${method}`, ...operands])
    .map((request) => ({ request, prepare: () => prepare(request) }));
}

/** One step along its first dimension. Most sets in isl's tests are single pieces, and a union with this is not. */
function shift(set: IntegerSet): IntegerSet {
  const { variables, firstOutput } = set.space;
  const images = sequence(0, variables).map((v) =>
    QuasiAffine.variable(variables, v).addConstant(v === firstOutput ? -1 : 0),
  );
  return set.withPieces(set.pieces.map((piece) => piece.preimage(variables, images)));
}

const domainOf = (text: string): string => String(UnionRelation.parse(text).domain());

/** Whether it has few enough points to list. */
function isFew(set: UnionSet): boolean {
  const points = set.points();
  try {
    return set.parameters.length === 0 && sequence(0, 2000).some(() => points.next().done);
  } catch (error) {
    if (error instanceof UnboundedError) return false;
    throw error;
  }
}

function casesOfOne(set: IntegerSet): Case[] {
  const [text, overlapping] = [String(set), String(set.union(shift(set)))];
  return [
    ...cases("one", ["complement", "removeRedundant", ...(set.tuple.size > 0 ? ["projectOut"] : [])], text),
    ...cases("one", ["makeDisjoint"], overlapping),
    ...cases("one", ["product"], text, text),
  ];
}

/** On the first coordinate of the time at which a statement runs. */
function casesOfFunction(schedule: Relation): Case[] {
  if (!schedule.isSingleValued()) return [];
  const times = PiecewiseAffine.lexMin(schedule);
  const [first, last] = [0, schedule.space.output.size - 1].map((at) => String(times.output(at)));
  const domain = schedule.domain();
  return [
    ...cases("affine", ["lexMin"], String(schedule)),
    ...cases("affine", ["toRelation", "coalesce", "domain", "zeroSet", "nonNegativeSet"], last),
    ...cases("affine", ["add", "min", "isEqual"], first, last),
    ...cases("affine", ["floorDiv", "mod"], last, "32"),
    ...cases("affine", ["gist", "intersectDomain"], last, String(shift(domain))),
    ...cases("affine", ["pullback"], last, String(PiecewiseAffine.lexMin(domain.identity()))),
  ];
}

function furtherCases(schedule: UnionRelation): Case[] {
  const text = String(schedule);
  const [before, after] = [schedule.domain(), schedule.range()].map((set) => String(set.map(shift)));
  const timed = schedule.members.filter(({ space }) => space.output.size > 0);
  return [
    ...cases("relation", ["rangeMap", "isInjective", "toString"], text),
    ...cases("relation", ["flatRangeProduct"], text, text),
    ...cases("relation", ["subtractDomain", "gistDomain"], text, before),
    ...cases("relation", ["intersectRange", "subtractRange"], text, after),
    ...cases("relation", ["rangeFactorDomain", "rangeFactorRange", "uncurry"], String(schedule.rangeProduct(schedule))),
    ...cases("relation", ["curry"], String(schedule.domainMap())),
    ...cases("set", ["unwrap"], String(schedule.wrap())),
    ...timed.slice(0, 1).flatMap(casesOfFunction),
  ];
}

/** Operations on the domains, dependences and schedules of isl's own tests. */
export function islInputCases(folder: string): Case[] {
  const { domains, dependences, schedules } = readCorpus(folder);
  return [
    ...domains.flatMap((text) => {
      const domain = UnionSet.parse(text);
      const hull = String(domain.simpleHull());
      const firstPieces = String(domain.map((set) => set.withPieces(set.pieces.slice(0, 1))));
      const shifted = String(domain.map(shift));
      return [
        ...cases("set", ["parse", "coalesce", "affineHull", "simpleHull", "lexMin", "parameterSet"], text),
        ...cases("set", ["isEmpty", "identity"], text),
        ...cases("set", ["union", "isSubset", "isDisjoint"], text, shifted),
        ...cases("set", ["union.coalesce", "union.simpleHull"], text, shifted),
        ...cases("set", ["lexMax", "sample", "universe", "toString", "projectOutParameters"], text),
        ...cases("set", ["intersectParameters", "gistParameters"], text, String(domain.parameterSet())),
        ...(isFew(domain) ? cases("set", ["points"], text) : []),
        ...domain.members.slice(0, 1).flatMap(casesOfOne),
        ...cases("set", ["gist", "isEqual"], text, hull),
        ...cases("set", ["subtract", "intersect"], hull, firstPieces),
      ];
    }),
    ...dependences.flatMap((text) => [
      ...cases("relation", ["deltas", "isSingleValued"], text),
      ...cases("relation", ["applyRange"], text, text),
    ]),
    ...schedules.flatMap((text) => [
      ...cases("relation", ["parse", "coalesce", "domain", "range", "lexMax"], text),
      ...cases("relation", ["inverse", "wrap", "domainMap"], text),
      ...cases("relation", ["applyDomain", "rangeProduct"], text, text),
      ...cases("relation", ["intersectDomain"], text, domainOf(text)),
      ...cases("set", ["apply"], domainOf(text), text),
      ...cases("relation", ["applyRange"], text, String(UnionRelation.parse(text).inverse())),
      ...furtherCases(UnionRelation.parse(text)),
    ]),
  ];
}
