import { PassError } from "../pass/errors.ts";
import type { LoopOptions } from "../plan/options.ts";
import { tuningIn } from "../tune/record.ts";
import { choice, type FlagTable, integer, list, text, toggle } from "./command-line.ts";
import { readJson } from "./files.ts";

/** Whoever asks for this wants to find the bug, so the stack goes into the message. */
function rethrow(error: unknown): never {
  throw error instanceof Error && !(error instanceof PassError) ? new PassError(error.stack, { cause: error }) : error;
}

export interface LoopFlags extends Omit<LoopOptions, "schedules" | "stack" | "onChange"> {
  readonly importSchedules?: string;
  readonly exportSchedules?: string;
}

/** The code for schedules, and the YAML reader with it, is loaded only when a flag asks. */
export async function loopOptionsOf(flags: LoopFlags): Promise<LoopOptions> {
  const { importSchedules, exportSchedules } = flags;
  if (importSchedules === undefined && exportSchedules === undefined) return flags;
  const { scheduleFolders } = await import("./schedule-folders.ts");
  return { ...flags, schedules: scheduleFolders(importSchedules, exportSchedules) };
}

const VERSION = choice("lw-versions", ["avx2", "avx512", "own"], "without -march, what to build fast versions for");

/** The `-lw-` flags, which every command that optimises loops takes. */
export const LOOP_FLAGS: FlagTable<LoopFlags> = {
  parallel: toggle("lw-parallel", "run outer loops on all cores, through the OpenMP runtime"),
  only: list("lw-only", "functions", "optimise only these functions (source or symbol names, with commas)"),
  skip: list("lw-skip", "functions", "leave these functions as they are"),
  processUnprofitable: toggle("lw-process-unprofitable", "turn off every 'is it worth it' test, at run time too"),
  versions: {
    ...VERSION,
    operand: "names",
    parse: (names) => names.split(",").map((name) => VERSION.parse(name, undefined)),
  },
  tileSize: integer("lw-tile-size", "iterations", 1, "the edge of every cache tile"),
  l1Bytes: integer("lw-l1-size", "bytes", 1024, "the size of the first-level data cache"),
  l2Bytes: integer("lw-l2-size", "bytes", 1024, "the size of the second-level cache"),
  budget: integer("lw-budget", "steps", 0, "the work that one nest may take before it is left as written"),
  exportSchedules: {
    ...text("lw-export-schedules", "folder", "write each nest's model and schedule to a file there"),
    path: "output",
  },
  importSchedules: {
    ...text("lw-import-schedules", "folder", "compile with the schedules that are there"),
    path: "input",
  },
  countRunsIn: text("lw-count-runs", "symbol", "count the runs of optimised nests in this 64-bit global"),
  profile: toggle("lw-profile", "add the probes that 'loopwright tune' reads"),
  tuning: {
    ...text("lw-tuning", "file", "plan by this record of 'loopwright tune'"),
    path: "input",
    parse: (path) => tuningIn(readJson(path), path),
  },
  onInternalError: {
    ...toggle("lw-fatal-errors", "fail on a bug in Loopwright, instead of warning"),
    parse: () => rethrow,
  },
};
