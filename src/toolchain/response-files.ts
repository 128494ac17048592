/** Clang's `@file` arguments, in the GNU quoting that it uses everywhere but on Windows. */
import { readFileSync } from "node:fs";
import { fromBytes, toBytes } from "./raw-bytes.ts";

/** Files that name each other any deeper are left for clang to complain about. */
const NESTING_LIMIT = 16;

const WINDOWS_QUOTING = ["--rsp-quoting=windows", "--driver-mode=cl"];
const BYTE_ORDER_MARK = /^(\ufeff|\udcef\udcbb\udcbf)/;

const WORD = /(?:[^ \t\r\n\\"']+|\\.|"(?:[^\\"]+|\\.)*"?|'(?:[^\\']+|\\.)*'?)+/gs;
const QUOTED_OR_ESCAPED = /\\.|"((?:[^\\"]+|\\.)*)"?|'((?:[^\\']+|\\.)*)'?/gs;

/** Splits at white space, and takes off quotes and backslashes. `clang -###` prints its jobs in this form too. */
export function splitWords(text: string): string[] {
  const unquote = (match: string, double?: string, single?: string): string =>
    (double ?? single ?? match).replace(/\\(.)/gs, "$1");
  return (text.match(WORD) ?? []).map((word) => word.replace(QUOTED_OR_ESCAPED, unquote));
}

export function joinWords(words: readonly string[]): string {
  return words.map((word) => `"${word.replace(/["\\$]/g, "\\$&")}"`).join(" ");
}

/** The text of a response file, unless it cannot be read or is UTF-16. Clang deals with those. */
function textOf(path: string): string | undefined {
  try {
    const bytes = readFileSync(toBytes(path));
    return bytes.includes(0) ? undefined : fromBytes(bytes).replace(BYTE_ORDER_MARK, "");
  } catch {
    return undefined;
  }
}

/** `args` with the contents of each response file in its place, so that a pipe is read only once. */
export function expandResponseFiles(args: readonly string[], open: readonly string[] = []): string[] {
  if (args.some((arg) => WINDOWS_QUOTING.includes(arg))) return [...args];
  return args.flatMap((arg) => {
    if (!arg.startsWith("@") || open.includes(arg) || open.length >= NESTING_LIMIT) return [arg];
    const text = textOf(arg.slice(1));
    return text === undefined ? [arg] : expandResponseFiles(splitWords(text), [...open, arg]);
  });
}
