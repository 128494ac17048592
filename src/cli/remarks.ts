/** Remarks in clang's format. */
import { readFileSync, statSync } from "node:fs";
import { formatDiagnostic, InputError } from "../support/located-error.ts";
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
  return ({ kind, message, location, function: name }) => {
    if (!kinds.includes(kind)) return;
    const severity = kind === "warning" ? kind : "remark";
    const text = kind === "warning" ? message : `${message} [${FLAGS[kind]}=${REMARK_SOURCE}]`;
    if (location === undefined) printDiagnostic(`${file}: ${severity}: in function '${name}': ${text}`);
    else
      printDiagnostic(
        formatDiagnostic({ lineText: linesOf(location.file)[location.line - 1], ...location }, severity, text),
      );
    if (kind === "warning") printDiagnostic(HOW_TO_REPORT);
  };
}

function readLines(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  return new TextDecoder().decode(readFileSync(path)).split(/\r?\n/);
}
