/** `-lw-tuning`: what a record says of the code at hand. It can only choose among plans that are all correct. */
import type { Loop } from "../analysis/index.ts";
import type { IRFunction } from "../ir/index.ts";
import type { TunedNest } from "../plan/options.ts";
import { hasLoop } from "../transforms/canonicalise.ts";
import { functionId, functionIdOf, type NestIds } from "./identity.ts";

type Tuning = ReadonlyMap<string, TunedNest>;

const coldFunctions = new WeakMap<Tuning, ReadonlySet<string>>();

function coldFunctionsOf(tuning: Tuning): Set<string> {
  const cold = new Set([...tuning.keys()].map(functionIdOf));
  for (const [id, { verdict }] of tuning) if (verdict !== "cold") cold.delete(functionIdOf(id));
  return cold;
}

/** Such a function need not even be copied. One that the record does not know is not cold. */
export function isAllCold(fn: IRFunction, tuning: Tuning): boolean {
  const cold = coldFunctions.get(tuning) ?? coldFunctionsOf(tuning);
  coldFunctions.set(tuning, cold);
  return hasLoop(fn) && cold.has(functionId(fn));
}

/** Neighbours that were timed one by one are cold if each is. A nest is not cold while one inside it is hot. */
export function tunedNest(loops: readonly Loop[], ids: NestIds, tuning: Tuning): TunedNest | undefined {
  const verdictOf = (loop: Loop): TunedNest["verdict"] | undefined => tuning.get(ids.of([loop]))?.verdict;
  if (loops.some((loop) => loop.preorder().some((inner) => inner !== loop && verdictOf(inner) === "hot")))
    return undefined;
  return (
    tuning.get(ids.of(loops)) ?? (loops.every((loop) => verdictOf(loop) === "cold") ? { verdict: "cold" } : undefined)
  );
}
