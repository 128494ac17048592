import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { RECORD_FILE } from "../../js/build/record.ts";
import { InputError } from "../../support/located-error.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { Workspace } from "../../toolchain/workspace.ts";
import { readRecord, updatedRecord } from "../../tools/records.ts";
import { type Comparison, type Difference, type RankedNest, rankNests } from "../../tune/comparison.ts";
import { comparisonAsPage } from "../../tune/page.ts";
import { isRecord, recordText } from "../../tune/record.ts";
import { comparisonAsText } from "../../tune/text.ts";
import { type CommandLine, list, parseCommandLine, text, toggle } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput, readJson, writeOutput } from "../files.ts";
import { printDiagnostic } from "../messages.ts";
import { refuseToOverwrite, shortPath, sourceReader } from "../sources.ts";
import { type Run, Workload } from "../workload.ts";

interface Flags {
  readonly record: string;
  readonly compare: readonly string[];
  readonly json: boolean;
  readonly html: string;
}

const RECORD = "loopwright-tuning.json";

const COMMAND_LINE: CommandLine<Flags> = {
  usage: "loopwright tune [options] -- <command>",
  description: `Runs the command twice, with the optimised loops and with the original ones. Says whether it did the same,
what it gained, and which nests its time went to, and writes a record for -lw-tuning. The program must be built
with -lw-profile, or use JavaScript kernels.`,
  flags: {
    record: text("o", "file", `where to write the record; ${RECORD} by default`),
    compare: list("compare", "files", "files that the command writes, to be compared too"),
    json: toggle("json", "print JSON instead of text"),
    html: text("html", "file", "write one self-contained page, with the source"),
  },
  examples: [
    "loopwright tune -- ./solver input.dat",
    "loopwright tune --compare out.png --html tune.html -- ./blur in.png out.png",
    "loopwright tune -- node app.mjs",
  ],
};

/** The exit status when the two runs differ. */
const DIFFERENT = 2;
const MOST_QUOTED = 160;
const LAST_WORDS_BYTES = 1000;
/** A shell adds this to the number of the signal that ended its command. */
const SHELL_SIGNALS = 128;

function firstDifference(what: string, original: Buffer, optimised: Buffer): Difference[] {
  if (original.equals(optimised)) return [];
  let [at, line, start] = [0, 1, 0];
  for (; original[at] === optimised[at]; at++) if (original[at] === 0x0a) [line, start] = [line + 1, at + 1];
  const quote = (bytes: Buffer): string => {
    const from = Math.max(start, at - MOST_QUOTED / 2);
    return from < bytes.length ? bytes.toString("utf8", from, from + MOST_QUOTED).split("\n")[0] : "(the end)";
  };
  return [{ what, line, original: quote(original), optimised: quote(optimised) }];
}

function signalOf({ status }: Run): string | undefined {
  if (typeof status === "string") return status;
  return Object.entries(constants.signals).find(([, number]) => number + SHELL_SIGNALS === status)?.[0];
}

function refuseCrash(original: Run, optimised: Run): void {
  const crashed = [original, optimised].find(signalOf);
  if (crashed === undefined) return;
  const when =
    crashed === original
      ? "with the original loops, so Loopwright's are not the cause"
      : "with the optimised loops only. If it does so every time, that is a bug in Loopwright";
  const said = readFileSync(crashed.stderr).subarray(-LAST_WORDS_BYTES).toString().trimEnd();
  throw new InputError(
    `the workload was ended by ${signalOf(crashed)} ${when}. No record was written.${said && ` Its last words:\n${said}`}`,
  );
}

function withShortPaths(nest: RankedNest): RankedNest {
  const [location, cause] = [nest.location, nest.cause].map((at) => at && { ...at, file: shortPath(at.file) });
  return { ...nest, location, cause };
}

async function compareRuns(
  command: readonly string[],
  files: readonly string[],
  workspace: Workspace,
): Promise<[Comparison, Run[]]> {
  const workload = new Workload(command, workspace);
  // Whatever the first run pays for cold caches must not count in our favour.
  const optimised = await workload.run("optimised");
  if (optimised.profile === undefined && optimised.status === 0)
    throw new InputError("nothing that this command ran was built with -lw-profile at -O2 or above, or used a kernel");
  const copies = files.map((file) => {
    const copy = workspace.newPath("copy");
    if (existsSync(file)) copyFileSync(file, copy);
    else if (optimised.status === 0) throw new InputError(`the command did not write '${file}'`);
    return copy;
  });
  const original = await workload.run("original");
  refuseCrash(original, optimised);
  if (original.profile === undefined || optimised.profile === undefined) {
    const said = readFileSync(original.stderr).subarray(-LAST_WORDS_BYTES).toString().trimEnd();
    throw new InputError(`the workload failed with status ${original.status}, and gave no profile\n${said}`.trimEnd());
  }
  const pairs = [
    ["standard output", original.stdout, optimised.stdout],
    ["standard error", original.stderr, optimised.stderr],
    ...files.map((file, at) => [file, file, copies[at]]),
  ];
  const bytesOf = (path: string): Buffer => (existsSync(path) ? readInput(path) : Buffer.alloc(0));
  const statuses = { what: "exit status", original: String(original.status), optimised: String(optimised.status) };
  const comparison = {
    command,
    status: Number(original.status || optimised.status),
    compared: [...pairs.map(([what]) => what), statuses.what],
    differences: [
      ...pairs.flatMap(([what, before, after]) => firstDifference(what, bytesOf(before), bytesOf(after))),
      ...(original.status === optimised.status ? [] : [statuses]),
    ],
    originalSeconds: original.profile.seconds,
    seconds: optimised.profile.seconds,
    gain: original.profile.seconds / optimised.profile.seconds,
    nests: rankNests(original.profile, optimised.profile).map(withShortPaths),
  };
  return [comparison, [optimised, original]];
}

function isReplaceable(path: string): boolean {
  try {
    return !existsSync(path) || readInput(path).length === 0 || isRecord(readJson(path));
  } catch {
    return false;
  }
}

export async function tune(args: readonly string[]): Promise<ExitStatus> {
  const parsed = parseCommandLine(COMMAND_LINE, args);
  if (parsed === undefined) return 0;
  const { record = RECORD, compare = [], json, html } = parsed.flags;
  if (parsed.operands.length === 0) throw new InputError("tune needs a command to run: loopwright tune -- ./program");
  if (html !== undefined) refuseToOverwrite(html, "-html");
  if (record === "-" || (html === "-" && json)) throw new InputError("only one output can go to standard output");
  if (!isReplaceable(record))
    throw new InputError(`'${record}' is not a record of 'loopwright tune', and would be lost`);
  if (existsSync(RECORD_FILE)) readRecord(RECORD_FILE);
  const [comparison, runs] = await Workspace.use((workspace) => compareRuns(parsed.operands, compare, workspace));
  if (html !== undefined) writeOutput(html, (write) => write(comparisonAsPage(comparison, sourceReader())));
  if (json) writeToStdout(`${JSON.stringify({ version: 1, ...comparison }, null, 2)}\n`);
  else if (html !== "-") writeToStdout(comparisonAsText(comparison));
  // A run that stopped halfway would have its other nests taken for cold.
  if (comparison.status !== 0)
    throw new InputError(`the workload failed with status ${comparison.status}, so no record was written`);
  const kernels = runs.flatMap((run) => run.kernels);
  if (kernels.length > 0) {
    writeOutput(RECORD_FILE, (write) => write(updatedRecord(RECORD_FILE, kernels)));
    printDiagnostic(`The kernels' calls are in ${RECORD_FILE}, for 'loopwright build' and the plugins. Commit it.`);
  }
  // Test runners print their own times, so with no native code it takes more than what was printed to fail.
  if (!runs.some(({ isNative }) => isNative))
    return comparison.differences.every(({ what }) => what.startsWith("standard ")) ? 0 : DIFFERENT;
  writeOutput(record, (write) => write(recordText(comparison.nests)));
  printDiagnostic(`The record is ${record}. Build with -lw-tuning=${record} to use it.`);
  return comparison.differences.length === 0 ? 0 : DIFFERENT;
}
