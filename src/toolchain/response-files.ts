/** Clang's `@file` arguments, in the GNU quoting that it uses everywhere but on Windows. */
import { readFileSync, statSync } from "node:fs";

/** Files that name each other any deeper are left for clang to complain about. */
const NESTING_LIMIT = 16;

const WORD = /(?:[^\s\\"']+|\\.|"(?:[^\\"]+|\\.)*"?|'(?:[^\\']+|\\.)*'?)+/gs;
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

/** `args` with the contents of each response file in its place. A pipe can be read only once, so it is left to clang. */
export function expandResponseFiles(args: readonly string[], open: readonly string[] = []): string[] {
  return args.flatMap((arg) => {
    if (!arg.startsWith("@") || open.includes(arg) || open.length >= NESTING_LIMIT) return [arg];
    const path = arg.slice(1);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return [arg];
    return expandResponseFiles(splitWords(new TextDecoder().decode(readFileSync(path))), [...open, arg]);
  });
}
