/** Sizes that are known when compiling. They get other plans, and LLVM then folds our masks and unrolls our loops. */
import type { Generated } from "./generate.ts";
import { Random } from "./random.ts";
import type { Case } from "./rig.ts";

const PERIOD = 5;

/** For one seed in five, sets some sizes to those of one run. The others get no larger than its, which bounds the work. */
export function withKnownSizes<Kernel extends Case & Partial<Generated>>(kernel: Kernel, seed: number): Kernel {
  if (seed % PERIOD !== PERIOD - 1) return kernel;
  const { source, print, runs } = kernel;
  const random = new Random(-seed);
  // The second run may be huge.
  const { sizes: drawn, ld } = runs[random.pick([0, 2, 3, 4, 5, 6])];
  const sizes = drawn.map((size) => (random.chance(0.1) ? 1 : size));
  const isKnown = sizes.map(() => random.chance(0.75));
  const known = ["n", "m", "p"].flatMap((name, at) => (isKnown[at] ? `${name} = ${sizes[at]}; ` : []));
  if (ld !== undefined && random.chance(0.6)) known.push(`ld = ${ld}; `);
  const assigning = (text: string) => text.replace("{", `{ ${known.join("")}`);
  return {
    ...kernel,
    source: assigning(source),
    print: print && ((name, lines) => assigning(print(name, lines))),
    runs: runs.map((run) => ({
      ...run,
      sizes: run.sizes.map((size, at) => (isKnown[at] ? sizes[at] : Math.min(size, sizes[at]))),
      ld,
      rowStride: Math.abs(run.rowStride) === run.ld ? Math.sign(run.rowStride) * ld : run.rowStride,
    })),
  };
}
