/**
 * The inputs of one call. A kernel is a C function `void name(int n, int m, int p, int ld, ARRAYS...)`, of any integer
 * type for the sizes; `ld` is a row length with room to spare.
 */
export interface Run {
  readonly sizes: readonly number[];
  readonly ld?: number;
  readonly seed?: number;
  readonly data?: "ordinary" | "special" | "ties";
  /** Two arrays, by position, and how many elements after the first the second starts. */
  readonly overlap?: readonly number[];
  /** From one row to the next, in arrays of row pointers. */
  readonly rowStride?: number;
  readonly mallocFails?: boolean;
  readonly mode?: (typeof MODES)[number];
  /** Each floating-point exception that the original does not raise has its trap on. */
  readonly traps?: boolean;
  /** A signal arrives in the midst of the kernel, and its handler calls the kernel on other arrays. */
  readonly isInterrupted?: boolean;
  /** It may not call `malloc` or map memory and, if LLVM has optimised it, has 4 KiB more stack than the original. */
  readonly isConfined?: boolean;
}

export const MODES = ["to nearest", "upward", "downward", "toward zero", "flush to zero"] as const;

const TYPES = [/8/, /16/, /32|^int$/, /64/, /float/, /double/];

export function nameOf(source: string) {
  return /^void (\w+)\(/m.exec(source)[1];
}

export function arraysOf(source: string) {
  const parameters = /^void \w+\(([^)]*)\)/m.exec(source)[1].split(",").slice(4);
  return parameters.map((text) => ({
    type: /(?:const )?(\w+)/.exec(text)[1],
    tables: Math.max(0, text.split("*").length - 2),
  }));
}

/** The four sizes, and where each array lies: overlapping arrays share a slot. */
export function layoutOf(source: string, run: Run) {
  const { sizes, ld = 2 * Math.max(...sizes) + 4, overlap = [], rowStride = ld } = run;
  const [n, m = 0, p = 0] = sizes;
  const arrays = arraysOf(source).map(({ type, tables }, at) => ({
    type: TYPES.findIndex((pattern) => pattern.test(type)),
    slot: at === overlap[1] ? overlap[0] : at,
    start: at === overlap[1] ? overlap[2] : 0,
    tables,
  }));
  return { sizes: [n, m, p, ld], arrays, rowStride };
}

/** A line of the driver's input. */
export function describeRun(source: string, run: Run): string {
  const { seed = 1, data = "ordinary", mode = MODES[0] } = run;
  const { sizes, arrays, rowStride } = layoutOf(source, run);
  const places = arrays.flatMap(({ type, slot, start, tables }) => [type, slot, start, tables, rowStride]);
  const flavour = ["ordinary", "special", "ties"].indexOf(data);
  const setting = [run.mallocFails, MODES.indexOf(mode), run.traps, run.isInterrupted, run.isConfined];
  const numbers = [...sizes, seed, flavour, ...setting, arrays.length, ...places].map((value) => Number(value ?? 0));
  return [nameOf(source), ...numbers].join(" ");
}
