import { LocatedError } from "../support/located-error.ts";
import type { ModuleSource } from "./module.ts";

const NEWLINE = 10;
/** Of a longer line, only this many bytes on either side of the place are decoded. */
const LONGEST_EXCERPT = 1 << 20;

/** An error at a byte of a module's text. */
export function errorAt({ file, bytes }: ModuleSource, offset: number, reason: string): LocatedError {
  let line = 1;
  let start = 0;
  for (let end = bytes.indexOf(NEWLINE); end >= 0 && end < offset; end = bytes.indexOf(NEWLINE, start)) {
    line++;
    start = end + 1;
  }
  if (offset - start > LONGEST_EXCERPT) return new LocatedError(reason, { file, line, column: offset - start + 1 });
  const decoder = new TextDecoder();
  const before = decoder.decode(bytes.subarray(start, offset));
  const [after] = decoder.decode(bytes.subarray(offset, offset + LONGEST_EXCERPT)).split(/\r?\n/, 1);
  // Control characters in a quoted line would act on the user's terminal.
  const lineText = (before + after).replace(/[^\t\P{Cc}]/gu, "?");
  return new LocatedError(reason, { file, line, column: before.length + 1, lineText });
}
