/**
 * LLVM's names and strings are bytes. We hold them as JavaScript strings, decoded as UTF-8; in a string that is
 * not UTF-8, each byte from 0x80 up is held as the lone surrogate U+DC00 + byte, so that it is written back unchanged.
 */
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const RAW_BYTE = 0xdc00;

export function decodeBytes(bytes: Uint8Array): string {
  const text = decoder.decode(bytes);
  if (!text.includes("\ufffd")) return text;
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : RAW_BYTE + byte)).join("");
}

export function escapeByte(byte: number): string {
  return `\\${byte.toString(16).toUpperCase().padStart(2, "0")}`;
}

/** The `\XX` escapes of the bytes of one character. */
export function escapeCharacter(character: string): string {
  const code = character.charCodeAt(0);
  if (code >= RAW_BYTE + 0x80 && code <= RAW_BYTE + 0xff) return escapeByte(code - RAW_BYTE);
  return Array.from(encoder.encode(character), escapeByte).join("");
}

export function quote(text: string): string {
  return `"${text.replace(/[^ !#-[\]-~]/gu, escapeCharacter)}"`;
}

const BARE_NAME = /^[-a-zA-Z$._][-a-zA-Z$._0-9]*$/;

/** A name as it stands after `%`, `@` or `$`. */
export function spellName(name: string): string {
  return BARE_NAME.test(name) ? name : quote(name);
}
