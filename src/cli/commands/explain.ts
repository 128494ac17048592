import { existsSync, statSync } from "node:fs";
import type { Instrumentation } from "../../pass/instrumentation.ts";
import { PassManager } from "../../pass/manager.ts";
import { optimiseLoops } from "../../pipeline/optimise-loops.ts";
import { surveyLoops } from "../../pipeline/survey-loops.ts";
import { bySource, Entries, type Entry, type Illustrator } from "../../report/entries.ts";
import { summaryOf } from "../../report/overview.ts";
import { reportAsText } from "../../report/text.ts";
import { InputError } from "../../support/located-error.ts";
import { StackRestraints } from "../../target/stack.ts";
import { splitWords } from "../../toolchain/response-files.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { type CommandLine, parseCommandLine, text, toggle } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { forClang, isCompilerCommand, type Unit, unitsOfCommand, unitsOfDatabase } from "../compile-commands.ts";
import { whileTuned } from "../engine.ts";
import { readInput, writeOutput } from "../files.ts";
import { loadModule, refuseClangFlags, splitClangFlags, TAKES_WORD } from "../load-module.ts";
import { LOOP_FLAGS, type LoopFlags, loopOptionsOf } from "../loop-flags.ts";
import { reportError } from "../messages.ts";
import { showProgress } from "../progress.ts";
import { remarkPrinter } from "../remarks.ts";
import { pathOf, refuseToOverwrite, shortPath, sourceReader } from "../sources.ts";

interface Flags extends LoopFlags {
  readonly database: string;
  readonly all: boolean;
  readonly json: boolean;
  readonly html: string;
}

const COMMAND_LINE: CommandLine<Flags> = {
  usage: `loopwright explain [options] [clang's flags] <files>
       loopwright explain [options] -p <folder> [files]
       loopwright explain [options] <a compiler's command>`,
  description: `Says what becomes of each loop nest: the new loops and what they assume, or all that stops it.
A file is C, C++, Fortran, Rust, LLVM IR, JavaScript or TypeScript, and is never run. C and C++ are read at -O3, with
any of clang's -I, -D, -U, -O, -std, -f and -m flags.`,
  flags: {
    database: text("p", "folder", "take the files and their flags from compile_commands.json"),
    all: toggle("all", "list single loops and opted-out functions too"),
    json: toggle("json", "print JSON instead of text"),
    html: text("html", "file", "write one self-contained page, with pictures"),
    ...LOOP_FLAGS,
  },
  examples: [
    "loopwright explain -march=native -Iinclude blur.c sharpen.c",
    "loopwright explain -p build --html loops.html",
    "loopwright explain gcc -O2 -DNDEBUG -c src/solver.c -o solver.o",
    "loopwright explain --json kernels.ts",
  ],
};

const SCRIPT_FILE = /\.[cm]?[jt]sx?$/i;
const isLoopFlag = (flag: string): boolean => /^--?lw-/.test(flag);

/** A folder may be named `clang`, and a file `gcc tests/a.c`. */
function isSourcePath(arg: string): boolean {
  return existsSync(arg) && (arg.includes(" ") || statSync(arg).isDirectory());
}

/** Our own arguments, and the words of a compiler's command after them, which may be in one pair of quotes. */
function splitCommand(args: readonly string[]): [own: readonly string[], command: string[]] {
  const start = args.findIndex(
    (arg, at) =>
      isCompilerCommand(splitWords(arg)) &&
      !isSourcePath(arg) &&
      !TAKES_WORD.test(args[at - 1] ?? "") &&
      !/^--?(p|html)$/.test(args[at - 1] ?? ""),
  );
  if (start < 0) return [args, []];
  return [args.slice(0, start), start === args.length - 1 ? splitWords(args[start]) : args.slice(start)];
}

function unitsOf(files: readonly string[], command: readonly string[], database: string | undefined): Unit[] {
  if (command.length === 0 && database !== undefined) return unitsOfDatabase(database, files);
  if (command.length === 0 && files.length > 0) return files.map((file) => ({ file, flags: [] }));
  if (command.length === 0) throw new InputError("explain needs a file to read: loopwright explain kernel.c");
  if (files.length > 0 || database !== undefined)
    throw new InputError("explain takes files, or -p, or a compiler's command, but not two of those");
  const units = unitsOfCommand(command);
  if (units.length === 0) throw new InputError(`this '${command[0]}' command compiles no source file`);
  return units;
}

async function entriesOf(
  { file, flags }: Unit,
  given: LoopFlags,
  illustrate: Illustrator | undefined,
  progress: Instrumentation,
): Promise<Entry[]> {
  const clangFlags = flags.filter((flag) => !isLoopFlag(flag));
  const options = { ...parseCommandLine(COMMAND_LINE, flags.filter(isLoopFlag))?.flags, ...given };
  if (SCRIPT_FILE.test(file)) {
    refuseClangFlags(file, clangFlags);
    const { only, skip, ...others } = options;
    if (Object.keys(others).length > 0)
      throw new InputError("of the -lw- flags, only -lw-only and -lw-skip apply to JavaScript");
    const [{ explainModule }, { Survey }, { Modules }] = await Promise.all([
      import("../../js/explain/module.ts"),
      import("../../js/transform/survey.ts"),
      import("../../tools/modules.ts"),
    ]);
    const survey = new Survey(new TextDecoder().decode(readInput(file)), file);
    return explainModule(survey, Object.assign(new Modules(survey), { shortPath }), options, illustrate);
  }
  const { module, isForSpeed } = await loadModule(file, clangFlags);
  const entries = new Entries(
    ({ line, column, ...rest }) => ({ file: shortPath(pathOf(rest)), line, column }),
    illustrate,
  );
  // The plans are those of `cc`, which measures frames.
  const planning = { ...(await loopOptionsOf(options)), stack: new StackRestraints() };
  const pass = isForSpeed ? optimiseLoops(planning, entries.observe) : surveyLoops(entries.observe);
  whileTuned(() => new PassManager([progress, { remark: remarkPrinter(["warning"], file) }]).add(pass).run(module));
  return entries.list();
}

/** One file that cannot be read does not cost the report on the others. */
async function survey(
  units: readonly Unit[],
  options: LoopFlags,
  illustrate: Illustrator | undefined,
): Promise<{ files: string[]; entries: Entry[] }> {
  const files: string[] = [];
  const entries: Entry[] = [];
  const progress = showProgress();
  for (const unit of units) {
    try {
      entries.push(...(await entriesOf(unit, options, illustrate, progress)));
      files.push(shortPath(unit.file));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      reportError(error);
    }
  }
  // The loops of a header are met again in each file that includes it.
  const identity = ({ symbol, location, message }: Entry, at: number): string =>
    JSON.stringify([symbol, location ?? at, message]);
  const firsts = new Map(entries.map((entry, at) => [identity(entry, at), entry]));
  return { files, entries: units.length > 1 ? [...firsts.values()].sort(bySource) : entries };
}

export async function explain(args: readonly string[]): Promise<ExitStatus> {
  const [own, command] = splitCommand(args);
  const { ours, clangs } = splitClangFlags(own);
  const parsed = parseCommandLine(COMMAND_LINE, ours);
  if (parsed === undefined) return 0;
  const { html, json, all, database, ...options } = parsed.flags;
  if (html !== undefined) refuseToOverwrite(html, "-html");
  if (html === "-" && json) throw new InputError("the page and the JSON cannot both go to standard output");
  const units = await forClang(unitsOf(parsed.operands, command, database));
  const page = html === undefined ? undefined : new (await import("../../report/html/page.ts")).Page();
  const { files, entries } = await survey(
    units.map(({ file, flags }) => ({ file, flags: [...flags, ...clangs] })),
    options,
    page?.illustrate,
  );
  if (files.length === 0) return 1;
  const shared = units[0].flags.filter((flag) => units.every(({ flags }) => flags.includes(flag)));
  const flags = [
    ...shared.filter((flag) => !flag.startsWith("-working-directory")),
    ...clangs,
    ...ours.filter(isLoopFlag),
  ];
  const report = { files, flags, entries, listsAll: all };
  const linesOf = sourceReader();
  if (html !== undefined && page !== undefined) {
    const content = await page.render(report, { linesOf });
    writeOutput(html, (write) => write(content));
  }
  const colour = process.stdout.isTTY === true && process.stdout.hasColors();
  if (json) writeToStdout(`${JSON.stringify({ version: 1, file: files[0], files, flags, nests: entries }, null, 2)}\n`);
  else if (html === undefined) writeToStdout(reportAsText(report, { linesOf, colour }));
  else if (html !== "-") writeToStdout(`${summaryOf(report)[0]} The page is ${html}\n`);
  return files.length < units.length ? 1 : 0;
}
