/** All that ships with kernels that were compiled when their program was built. */
import { Pace, type Times } from "./pace.ts";
import { Runner } from "./runner.ts";
import { elementBits } from "./sizes.ts";
import { restore, type Stored, type Variant } from "./variant.ts";

export * from "./marks.ts";

/** The form of what a build writes. A runtime that meets another one leaves the function to run. */
export const BUILT_FORMAT = 1;

export interface Built {
  readonly format: number;
  /** By size class, from the record. */
  readonly times: readonly (readonly [number, Times])[];
  /** JSON, which is not read until a call is long enough to pay for that. */
  readonly variants: string;
}

/** With no record to go by, a call with over a million elements is taken to pay for loading the code. */
const LARGE_BITS = 20;

class BuiltRunner extends Runner {
  constructor(private readonly built: Built) {
    super("");
    for (const [sizeClass, times] of built.times) this.paces.set(sizeClass, new Pace(times));
  }

  protected override recall(sizeClass: number): Times | undefined {
    return this.built.times.length === 0 && elementBits(sizeClass) > LARGE_BITS ? [0] : undefined;
  }

  protected override stored(): readonly Variant[] {
    return restore(JSON.parse(this.built.variants) as Stored) as Variant[];
  }
}

export const kernel = (built: Built): Pick<Runner, "enter" | "unseen"> =>
  built.format === BUILT_FORMAT ? new BuiltRunner(built) : { unseen: 0, enter: () => undefined };
