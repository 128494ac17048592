/** Sizes that are known when compiling. They get other plans, and LLVM then folds our masks and unrolls our loops. */
import { Random } from "./random.ts";
import type { Run } from "./runs.ts";

const PERIOD = 5;

/** For one seed in five, sets some sizes to those of one run. The others get no larger than its, which bounds the work. */
export function knownSizes(seed: number, runs: readonly Run[]): { assignments: string; runs: readonly Run[] } {
  if (seed % PERIOD !== PERIOD - 1) return { assignments: "", runs };
  const random = new Random(-seed);
  // The second run may be huge.
  const { sizes, ld } = runs[random.pick([0, 2, 3, 4, 5, 6])];
  const isKnown = sizes.map(() => random.chance(0.75));
  const known = ["n", "m", "p"].flatMap((name, at) => (isKnown[at] ? `${name} = ${sizes[at]}; ` : []));
  if (ld !== undefined && random.chance(0.6)) known.push(`ld = ${ld}; `);
  return {
    assignments: known.join(""),
    runs: runs.map((run) => ({
      ...run,
      sizes: run.sizes.map((size, at) => (isKnown[at] ? sizes[at] : Math.min(size, sizes[at]))),
      ld,
      rowStride: Math.abs(run.rowStride) === run.ld ? Math.sign(run.rowStride) * ld : run.rowStride,
    })),
  };
}
