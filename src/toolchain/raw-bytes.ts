/**
 * Arguments and paths are bytes, and need not be UTF-8. Such bytes are kept in strings as the lone surrogates U+DC80
 * to U+DCFF (as in Python's PEP 383), so that clang gets what the user wrote.
 */
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";

const RAW_BYTE = /([\udc80-\udcff])/u;
const SURROGATE_BASE = 0xdc00;
const OWN_COMMAND_LINE = "/proc/self/cmdline";

export const hasRawBytes = (text: string): boolean => RAW_BYTE.test(text);

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const escaped = (byte: string): string => String.fromCharCode(SURROGATE_BASE + byte.charCodeAt(0));
  return bytes.toString("latin1").replace(/[\x80-\xff]/g, escaped);
}

export function toBytes(text: string): Buffer {
  const parts = text.split(RAW_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - SURROGATE_BASE))),
  );
}

/** Our own arguments as they were given. Node has put U+FFFD for what it could not decode. */
export function withRawBytes(args: readonly string[]): readonly string[] {
  if (!args.some((arg) => arg.includes("\ufffd")) || !existsSync(OWN_COMMAND_LINE)) return args;
  const given = readFileSync(OWN_COMMAND_LINE, "latin1").split("\0").slice(0, -1);
  return args.map((arg, at) => {
    const bytes = Buffer.from(given.at(at - args.length) ?? "", "latin1");
    return bytes.toString() === arg ? fromBytes(bytes) : arg;
  });
}
