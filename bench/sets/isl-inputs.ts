import { UnionRelation, UnionSet } from "../../src/presburger.ts";
import { readCorpus } from "../../test/presburger/corpus.ts";
import { prepare } from "../../test/presburger/operations.ts";
import type { Case } from "./case.ts";

function cases(kind: string, methods: string[], ...operands: string[]): Case[] {
  return methods
    .map((method) => [`${kind}.${method}`, ...operands])
    .map((request) => ({ request, prepare: () => prepare(request) }));
}

/** Operations on the domains, dependences and schedules of isl's own tests. */
export function islInputCases(folder: string): Case[] {
  const { domains, dependences, schedules } = readCorpus(folder);
  return [
    ...domains.flatMap((text) => {
      const domain = UnionSet.parse(text);
      const hull = String(domain.simpleHull());
      const firstPieces = String(domain.map((set) => set.withPieces(set.pieces.slice(0, 1))));
      return [
        ...cases("set", ["parse", "coalesce", "affineHull", "simpleHull", "lexMin", "parameterSet"], text),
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
      ...cases("relation", ["applyRange"], text, String(UnionRelation.parse(text).inverse())),
    ]),
  ];
}
