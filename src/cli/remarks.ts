/** Remarks in clang's format. */
import { formatDiagnostic, InputError, type SourceLocation } from "../support/located-error.ts";
import { INTERNAL_ERROR, type Remark } from "../support/remark.ts";
import { HOW_TO_REPORT, printDiagnostic } from "./messages.ts";
import { pathOf, sourceReader } from "./sources.ts";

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

/** A document of LLVM's optimisation record. JSON's strings are YAML's too. */
export function recordOf({ kind, name = kind, function: symbol, location, message }: Remark): string {
  if (kind === "warning") return "";
  const quoted = JSON.stringify;
  const place = location && `{ File: ${quoted(location.file)}, Line: ${location.line}, Column: ${location.column} }`;
  return `--- !${kind === "passed" ? "Passed" : "Missed"}
Pass:            ${REMARK_SOURCE}
Name:            ${name}
${place ? `DebugLoc:        ${place}\n` : ""}Function:        ${quoted(symbol)}
Args:
  - String:          ${quoted(message)}
...
`;
}

/** Prints the remarks of the given kinds. `file` stands in for a place that is not known. */
export function remarkPrinter(kinds: readonly Remark["kind"][], file: string): (remark: Remark) => void {
  const linesOf = sourceReader();
  const locate = (location: NonNullable<Remark["location"]>): SourceLocation => {
    const file = pathOf(location);
    return { lineText: linesOf(file)[location.line - 1], ...location, file };
  };
  // A helper's loops are met again in each function that it is inlined into.
  const printed = new Set<string>();
  return ({ kind, name, message, location, function: symbol }) => {
    if (!kinds.includes(kind)) return;
    const severity = kind === "warning" ? kind : "remark";
    const text = kind === "warning" ? message : `${message} [${FLAGS[kind]}=${REMARK_SOURCE}]`;
    const diagnostic = location
      ? formatDiagnostic(locate(location), severity, text)
      : `${file}: ${severity}: in function '${symbol}': ${text}`;
    if (location && printed.has(diagnostic)) return;
    printed.add(diagnostic);
    printDiagnostic(name === INTERNAL_ERROR ? `${diagnostic}\n${HOW_TO_REPORT}` : diagnostic);
  };
}
