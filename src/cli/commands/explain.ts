import { PassManager } from "../../pass/manager.ts";
import { optimiseLoops } from "../../pipeline/optimise-loops.ts";
import { surveyLoops } from "../../pipeline/survey-loops.ts";
import type { LoopOptions } from "../../plan/options.ts";
import { Entries, type Entry, type Illustrator, tally } from "../../report/entries.ts";
import { entriesAsText } from "../../report/text.ts";
import { InputError } from "../../support/located-error.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { type CommandLine, parseCommandLine, text, toggle } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput, writeOutput } from "../files.ts";
import { loadModule, refuseClangFlags, splitClangFlags } from "../load-module.ts";
import { LOOP_FLAGS } from "../loop-flags.ts";
import { showProgress } from "../progress.ts";
import { remarkPrinter } from "../remarks.ts";
import { pathOf, refuseToOverwrite, sourceReader } from "../sources.ts";

interface Flags extends LoopOptions {
  readonly json: boolean;
  readonly html: string;
}

const COMMAND_LINE: CommandLine<Flags> = {
  usage: "loopwright explain [options] [clang's flags] <file>",
  description: `Says what becomes of each loop nest: the new loops and what they assume, or the one thing that stops it.
The file is C, C++, LLVM IR or a JavaScript module, and is never run. C and C++ are read at -O3, with
any of clang's -I, -D, -U, -O, -std, -f and -m flags.`,
  flags: {
    json: toggle("json", "print JSON instead of text"),
    html: text("html", "file", "write one self-contained page, with pictures"),
    ...LOOP_FLAGS,
  },
  examples: [
    "loopwright explain -march=native -Iinclude blur.c",
    "loopwright explain solver.cpp --html solver.html",
    "loopwright explain --json kernels.mjs",
  ],
};

const JAVASCRIPT_FILE = /\.[cm]?js$/;
const GUESSED_TYPES =
  "Arrays were taken to be Float64Arrays, and numbers integers. kernel() plans for the real ones.\n";

async function entriesOf(
  path: string,
  clangFlags: readonly string[],
  { json, html, ...options }: Partial<Flags>,
  illustrate?: Illustrator,
): Promise<Entry[]> {
  if (JAVASCRIPT_FILE.test(path)) {
    refuseClangFlags(path, clangFlags);
    if (Object.keys(options).length > 0) throw new InputError("the -lw- flags do not apply to JavaScript");
    const { explainModule } = await import("../../js/compile/explain-module.ts");
    return explainModule(new TextDecoder().decode(readInput(path)), path, illustrate);
  }
  const { module, isForSpeed } = await loadModule(path, clangFlags);
  const entries = new Entries(({ line, column, ...rest }) => ({ file: pathOf(rest), line, column }), illustrate);
  const progress = showProgress();
  new PassManager([progress, { remark: remarkPrinter(["warning"], path) }])
    .add(isForSpeed ? optimiseLoops(options, entries.observe) : surveyLoops(entries.observe))
    .run(module);
  return entries.list();
}

export async function explain(args: readonly string[]): Promise<ExitStatus> {
  const { ours, clangs } = splitClangFlags(args);
  const parsed = parseCommandLine(COMMAND_LINE, ours);
  if (parsed === undefined) return 0;
  const { flags, operands } = parsed;
  const { html, json } = flags;
  const [file] = operands;
  if (html !== undefined) refuseToOverwrite(html, "-html");
  if (operands.length !== 1) throw new InputError("explain reads one file: loopwright explain kernel.c");
  if (html === "-" && json) throw new InputError("the page and the JSON cannot both go to standard output");
  const page = html === undefined ? undefined : new (await import("../../report/html/page.ts")).Page();
  const nests = await entriesOf(file, clangs, flags, page?.illustrate);
  const linesOf = sourceReader();
  if (html !== undefined && page !== undefined) {
    const content = await page.render(nests, { file, linesOf });
    writeOutput(html, (write) => write(content));
  }
  const colour = process.stdout.isTTY === true && process.stdout.hasColors();
  const note = JAVASCRIPT_FILE.test(file) && nests.length > 0 ? GUESSED_TYPES : "";
  if (json) writeToStdout(`${JSON.stringify({ version: 1, file, nests }, null, 2)}\n`);
  else if (html === undefined) writeToStdout(entriesAsText(nests, { file, linesOf, colour }) + note);
  else if (html !== "-") writeToStdout(`${tally(nests)} The page is ${html}\n`);
  return 0;
}
