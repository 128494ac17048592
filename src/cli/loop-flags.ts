/** The `-lw-` flags, which every command that optimises loops takes. */
import { type Command, Option } from "commander";
import type { LoopOptions } from "../optimise/options.ts";
import { commaList, integerFrom } from "./command-line.ts";

interface Parser {
  parse(text: string, earlier: unknown): unknown;
}

function rethrow(error: unknown): never {
  throw error;
}

/** For each field of the options: its flag, the flag's help, and what turns the flag's text into the field's value. */
const LOOP_FLAGS: Record<keyof LoopOptions, readonly [usage: string, help: string, parse?: Parser["parse"]]> = {
  parallel: ["parallel", "run outer loops on all cores, through the OpenMP runtime"],
  only: ["only <functions>", "optimise only these functions (symbol names, with commas)", commaList],
  skip: ["skip <functions>", "leave these functions as they are", commaList],
  processUnprofitable: ["process-unprofitable", "turn off every 'is it worth it' test, at run time too"],
  tileSize: ["tile-size <iterations>", "the edge of every cache tile", integerFrom(1)],
  l1Bytes: ["l1-size <bytes>", "the size of the first-level data cache", integerFrom(1024)],
  l2Bytes: ["l2-size <bytes>", "the size of the second-level cache", integerFrom(1024)],
  budget: ["budget <steps>", "the work that one nest may take before it is left as written", integerFrom(0)],
  countRunsIn: ["count-runs <symbol>", "count the runs of optimised nests in this 64-bit global"],
  onInternalError: ["fatal-errors", "fail on a bug in Loopwright, instead of warning", () => rethrow],
};

const optionOf = (usage: string, help?: string): Option => new Option(`--lw-${usage}`, help);

export function addLoopFlags(command: Command): void {
  command.optionsGroup("The loop optimiser:");
  for (const [usage, help, parse] of Object.values(LOOP_FLAGS)) {
    const option = optionOf(usage, help);
    command.addOption(parse ? option.argParser(parse) : option);
  }
}

/** What the parsed `command` was given. */
export function loopOptionsOf(command: Command): LoopOptions {
  const valueOfFlag = (usage: string): unknown => command.getOptionValue(optionOf(usage).attributeName());
  const entries = Object.entries(LOOP_FLAGS).map(([field, [usage]]) => [field, valueOfFlag(usage)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
