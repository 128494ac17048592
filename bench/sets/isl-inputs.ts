import { sequence } from "../../src/presburger/row.ts";
import { type IntegerSet, QuasiAffine, UnionRelation, UnionSet } from "../../src/presburger.ts";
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
        ...domain.members.slice(0, 1).flatMap((set) => cases("one", ["complement"], String(set))),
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
    ]),
  ];
}
