/** A place in a user's text. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The text of that line, when it is known. */
  readonly lineText?: string;
}

/** A fault in what the user gave us. Commands print the message alone and exit with status 1. */
export class InputError extends Error {
  override name = "InputError";
}

/** Bad input at a known place. The message reads `file:line:column: error: reason`, with the line and a caret. */
export class LocatedError extends InputError {
  override name = "LocatedError";

  constructor(
    readonly reason: string,
    readonly location: SourceLocation,
  ) {
    super(formatDiagnostic(location, "error", reason));
  }
}

/** The most of a line that a diagnostic quotes on either side of its caret. */
const EXCERPT_RADIUS = 200;

export function formatDiagnostic(location: SourceLocation, severity: string, text: string): string {
  const heading = `${location.file}:${location.line}:${location.column}: ${severity}: ${text}`;
  if (location.lineText === undefined) return heading;
  const caret = Math.max(0, location.column - 1);
  const start = Math.max(0, caret - EXCERPT_RADIUS);
  const excerpt = location.lineText.slice(start, caret + EXCERPT_RADIUS);
  // Tabs stay tabs, so that the caret lines up at any tab width.
  const indent = excerpt.slice(0, caret - start).replace(/[^\t]/g, " ");
  return `${heading}\n${excerpt}\n${indent}^`;
}

/** The location of the character at `offset` in `text`. */
export function locate(file: string, text: string, offset: number): SourceLocation {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", lineStart)) {
    line++;
    lineStart = end + 1;
  }
  const lineEnd = text.indexOf("\n", lineStart);
  const lineText = text.slice(lineStart, lineEnd === -1 ? undefined : lineEnd).replace(/\r$/, "");
  return { file, line, column: offset - lineStart + 1, lineText };
}
