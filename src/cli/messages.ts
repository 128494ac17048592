/** What the commands say on standard error. */

import { culpritOf, PassError } from "../pass/errors.ts";
import { InputError, LocatedError } from "../support/located-error.ts";
import { stderrHasColours, writeToStderr } from "../toolchain/streams.ts";

const SEVERITY_COLOURS: Record<string, number> = { error: 31, warning: 35, remark: 34 };

export const HOW_TO_REPORT =
  "This is a bug in Loopwright. Please report it, with the command line, the output of 'loopwright --version' " +
  "and the input (for C and C++, the output of -E).";

/** Prints `place: severity: text`, with the severity in colour on a terminal. */
export function printDiagnostic(text: string): void {
  const paint = (_: string, severity: string): string => `: \x1b[1;${SEVERITY_COLOURS[severity]}m${severity}:\x1b[0m `;
  writeToStderr(`${stderrHasColours() ? text.replace(/: (error|warning|remark): /, paint) : text}\n`);
}

/** Only a fault of our own gets a stack trace. */
export function reportError(error: unknown): void {
  const fromSystem = error instanceof Error && "syscall" in error;
  if (error instanceof LocatedError) printDiagnostic(error.message);
  else if (error instanceof InputError || error instanceof PassError || fromSystem) {
    printDiagnostic(`loopwright: error: ${error.message}`);
  } else printDiagnostic(`loopwright: error: ${error instanceof Error ? error.stack : error}\n${HOW_TO_REPORT}`);
  const culprit = error instanceof InputError ? culpritOf(error) : undefined;
  if (culprit !== undefined) printDiagnostic(`loopwright: note: ${culprit}`);
}
