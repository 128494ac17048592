/** `@file` arguments, as clang reads them: in GNU's quoting, on Windows too, unless a flag asks for that of Windows. */
import { readFileSync } from "node:fs";
import { fromBytes, toBytes } from "./raw-bytes.ts";

/** Files that name each other any deeper are left for clang to complain about. */
const NESTING_LIMIT = 16;

const BYTE_ORDER_MARK = /^(\ufeff|\udcef\udcbb\udcbf)/;

const WORD = /(?:[^ \t\r\n\\"']+|\\.|"(?:[^\\"]+|\\.)*"?|'(?:[^\\']+|\\.)*'?)+/gs;
const QUOTED_OR_ESCAPED = /\\.|"((?:[^\\"]+|\\.)*)"?|'((?:[^\\']+|\\.)*)'?/gs;

/** Splits at white space, and takes off quotes and backslashes. `clang -###` prints its jobs in this form too. */
export function splitWords(text: string): string[] {
  const unquote = (match: string, double?: string, single?: string): string =>
    (double ?? single ?? match).replace(/\\(.)/gs, "$1");
  return (text.match(WORD) ?? []).map((word) => word.replace(QUOTED_OR_ESCAPED, unquote));
}

const WINDOWS_WORD = /(?:[^ \t\r\n\\"]+|\\[\\"]?|"(?:[^\\"]+|\\[\\"]?)*"?)+/g;

/** Backslashes stand for themselves, but before a quote; and two quotes within quotes are one. */
export function splitWindowsWords(text: string): string[] {
  return (text.match(WINDOWS_WORD) ?? []).map((word) => {
    let isQuoted = false;
    return word.replace(/(\\*)("+)|\\+/g, (match, slashes = "", quotes = "") => {
      if (quotes === "") return match;
      let kept = "\\".repeat(slashes.length >> 1) + '"'.repeat(slashes.length % 2);
      for (let left = quotes.length - (slashes.length % 2); left > 0; left--) {
        if (isQuoted && left > 1) [kept, left] = [`${kept}"`, left - 1];
        else isQuoted = !isQuoted;
      }
      return kept;
    });
  });
}

export function joinWords(words: readonly string[]): string {
  return words.map((word) => `"${word.replace(/["\\]/g, "\\$&")}"`).join(" ");
}

const joinWindowsWords = (words: readonly string[]): string =>
  words.map((word) => `"${word.replace(/\\+("|$)|"/g, (run) => run.replace(/./g, "\\$&"))}"`).join(" ");

/** The bytes of a response file that gives `program` these arguments. */
export function responseFileFor(program: string, args: readonly string[]): Buffer {
  const name = /([^/\\]*?)(?:\.exe)?$/.exec(program.toLowerCase())?.[1] ?? "";
  if (name === "rustc") return toBytes(args.join("\n"));
  // Microsoft's tools take any other encoding for the system's code page. On Windows, lld follows them.
  const isMicrosofts = /^(lld-)?link$|^lib$/.test(name) || (process.platform === "win32" && /lld|^wasm-ld/.test(name));
  return isMicrosofts ? Buffer.from(`\ufeff${joinWindowsWords(args)}`, "utf16le") : toBytes(joinWords(args));
}

/** The text of a response file, unless it cannot be read. The compiler says why. */
export function responseTextOf(path: string): string | undefined {
  try {
    const bytes = readFileSync(toBytes(path));
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
    return encoding ? new TextDecoder(encoding).decode(bytes) : fromBytes(bytes).replace(BYTE_ORDER_MARK, "");
  } catch {
    return undefined;
  }
}

/** `args` with the contents of each response file in its place, so that a pipe is read only once. */
export function expandResponseFiles(args: readonly string[]): string[] {
  const quoting = args.findLast((arg) => arg.startsWith("--rsp-quoting="));
  const isWindows = quoting === undefined ? args.includes("--driver-mode=cl") : quoting.endsWith("=windows");
  const expand = (words: readonly string[], open: readonly string[]): string[] =>
    words.flatMap((word) => {
      if (!word.startsWith("@") || open.includes(word) || open.length >= NESTING_LIMIT) return [word];
      const text = responseTextOf(word.slice(1));
      return text === undefined ? [word] : expand((isWindows ? splitWindowsWords : splitWords)(text), [...open, word]);
    });
  return expand(args, []);
}
