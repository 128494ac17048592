/**
 * V8's settings for a run of the optimiser. Its defaults suit a program that runs for long: on a few seconds of ours,
 * more than half of the processor time went on compiling code that was hardly used again. The process is ours; the
 * library leaves V8 alone.
 */
import { setFlagsFromString } from "node:v8";

/** For each flag, our value and V8's default. */
type Settings = Readonly<Record<string, readonly [number, number] | readonly [boolean, boolean]>>;

/**
 * With less inlining and no peeled loops, a function is compiled in about half the time. The young generation grows sooner.
 *
 * V8 compiles on another thread, so a flag here must be safe to change in the middle of that.
 * `max-inlined-bytecode-size` is not: V8 asks twice whether a callee is small enough, and aborts if the answers differ.
 */
const COMMON: Settings = {
  "max-inlined-bytecode-size-cumulative": [120, 920],
  "turbo-loop-peeling": [false, true],
  "semi-space-growth-factor": [4, 2],
};

/** A function is compiled once it has run for about as long as that takes. V8 complains of a flag that it lacks. */
const BY_VERSION: Readonly<Record<string, Settings>> = {
  11: { ...COMMON, "interrupt-budget": [500_000, 67_584] },
  12: { ...COMMON, "invocation-count-for-turbofan": [30_000, 3000] },
  13: { ...COMMON, "invocation-count-for-turbofan": [100_000, 3000] },
};

/** Nearly all that the parser allocates stays alive, so collections meanwhile find nothing, and are put off. */
const WHILE_PARSING: Settings = { "heap-growing-percent": [1500, 0] };

const VERSION = Number.parseInt(process.versions.v8, 10);
const TUNED: Settings | undefined = BY_VERSION[VERSION];

const WHILE_STREAMING: Settings = {
  ...TUNED,
  ...WHILE_PARSING,
  // The globals live long, and V8 would conclude that the uses in bodies do too, which would then keep those alive.
  "allocation-site-pretenuring": [false, true],
  // The same code runs on every function, so what is warm early stays so. The optimiser would lose a tenth by this.
  ...(VERSION === 11 && { "interrupt-budget": [250_000, 67_584], "ticks-before-optimization": [1, 3] }),
};

/** The defaults come back afterwards, since V8 takes saved bytecode, Node's own included, only under them. */
function withSettings<T>(settings: Settings, work: () => T): T {
  if (TUNED === undefined) return work();
  const set = (side: number): void => {
    for (const [flag, { [side]: value }] of Object.entries(settings))
      setFlagsFromString(typeof value === "number" ? `--${flag}=${value}` : `--${value ? "" : "no-"}${flag}`);
  };
  set(0);
  try {
    return work();
  } finally {
    set(1);
  }
}

export const whileTuned = <T>(work: () => T): T => withSettings(TUNED ?? {}, work);
export const whileTunedToParse = <T>(parse: () => T): T => withSettings(WHILE_PARSING, parse);
export const whileTunedToStream = <T>(work: () => T): T => withSettings(WHILE_STREAMING, work);
