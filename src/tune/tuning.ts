/** `-lw-tuning`: what a record says of the code at hand. It can only choose among plans that are all correct. */
import type { Loop } from "../analysis/index.ts";
import type { IRFunction } from "../ir/index.ts";
import type { TunedNest } from "../plan/options.ts";
import { hasLoop } from "../transforms/canonicalise.ts";
import { functionId, functionIdOf, loopIdsOf, type NestIds } from "./identity.ts";

type Tuning = ReadonlyMap<string, TunedNest>;

interface Digest {
  readonly coldFunctions: ReadonlySet<string>;
  /** Each loop of the nests that lost, by itself. */
  readonly lostLoops: ReadonlySet<string>;
}

const digests = new WeakMap<Tuning, Digest>();

function digestOf(tuning: Tuning): Digest {
  const known = digests.get(tuning);
  if (known !== undefined) return known;
  const coldFunctions = new Set([...tuning.keys()].map(functionIdOf));
  for (const [id, { verdict }] of tuning) if (verdict !== "cold") coldFunctions.delete(functionIdOf(id));
  const lostLoops = new Set([...tuning].flatMap(([id, { verdict }]) => (verdict === "lost" ? loopIdsOf(id) : [])));
  digests.set(tuning, { coldFunctions, lostLoops });
  return { coldFunctions, lostLoops };
}

/** Such a function need not even be copied. One that the record does not know is not cold. */
export function isAllCold(fn: IRFunction, tuning: Tuning): boolean {
  return hasLoop(fn) && digestOf(tuning).coldFunctions.has(functionId(fn));
}

function withRelatives(loop: Loop): Loop[] {
  const all = [...loop.preorder()];
  for (let around = loop.parent; around !== null; around = around.parent) all.push(around);
  return all;
}

/**
 * A nest is not left alone while one inside it is hot. Neighbours that were timed one by one are cold if each is. In
 * place of a nest that lost, no plan is made for a loop around it or within it, since that was never timed.
 */
export function tunedNest(loops: readonly Loop[], ids: NestIds, tuning: Tuning): TunedNest | undefined {
  const verdictOf = (loop: Loop): TunedNest["verdict"] | undefined => tuning.get(ids.of([loop]))?.verdict;
  if (loops.some((loop) => loop.preorder().some((inner) => inner !== loop && verdictOf(inner) === "hot")))
    return undefined;
  const own = tuning.get(ids.of(loops));
  if (own !== undefined) return own;
  if (loops.every((loop) => verdictOf(loop) === "cold")) return { verdict: "cold" };
  const { lostLoops } = digestOf(tuning);
  const hasLost = (loop: Loop): boolean => withRelatives(loop).some((each) => lostLoops.has(ids.of([each])));
  return loops.every(hasLost) ? { verdict: "lost" } : undefined;
}
