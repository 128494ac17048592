/** Remarks in clang's format. */
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { formatDiagnostic, InputError, type SourceLocation } from "../support/located-error.ts";
import type { Remark } from "../support/remark.ts";
import { HOW_TO_REPORT, printDiagnostic } from "./messages.ts";

/** The name by which `-Rpass=` and `-pass-remarks=` select our remarks. */
const REMARK_SOURCE = "loopwright";

const FLAGS = { passed: "-Rpass", missed: "-Rpass-missed" };

export function selectsOurRemarks(pattern: string | undefined): boolean {
  try {
    return pattern !== undefined && new RegExp(pattern).test(REMARK_SOURCE);
  } catch {
    throw new InputError(`'${pattern}' is not a regular expression`);
  }
}

/** The kinds of remark that clang's flags ask us for. */
export function remarksAskedOfClang(args: readonly string[]): Remark["kind"][] {
  return (["passed", "missed"] as const).filter((kind) => {
    const flag = FLAGS[kind];
    const switches = [flag, flag.replace("-R", "-Rno-"), "-Reverything", "-Rno-everything"];
    const last = args.findLast((arg) => switches.includes(arg) || arg.startsWith(`${flag}=`));
    return last !== undefined && !last.startsWith("-Rno-") && selectsOurRemarks(last.split(/=(.*)/s)[1] ?? "");
  });
}

/** Prints the remarks of the given kinds. `file` stands in for a place that is not known. */
export function remarkPrinter(kinds: readonly Remark["kind"][], file: string): (remark: Remark) => void {
  const sources = new Map<string, string[]>();
  const linesOf = (path: string): string[] => {
    const lines = sources.get(path) ?? readLines(path);
    sources.set(path, lines);
    return lines;
  };
  const locate = ({ directory = ".", ...location }: NonNullable<Remark["location"]>): SourceLocation => {
    // Clang cuts an absolute path in two where it parts from the working directory.
    const path = resolve(directory) === process.cwd() ? location.file : resolve(directory, location.file);
    return { lineText: linesOf(path)[location.line - 1], ...location, file: path };
  };
  // A helper's loops are met again in each function that it is inlined into.
  const printed = new Set<string>();
  return ({ kind, message, location, function: name }) => {
    if (!kinds.includes(kind)) return;
    const severity = kind === "warning" ? kind : "remark";
    const text = kind === "warning" ? message : `${message} [${FLAGS[kind]}=${REMARK_SOURCE}]`;
    const diagnostic = location
      ? formatDiagnostic(locate(location), severity, text)
      : `${file}: ${severity}: in function '${name}': ${text}`;
    if (location && printed.has(diagnostic)) return;
    printed.add(diagnostic);
    printDiagnostic(kind === "warning" ? `${diagnostic}\n${HOW_TO_REPORT}` : diagnostic);
  };
}

function readLines(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  return new TextDecoder().decode(readFileSync(path)).split(/\r?\n/);
}
