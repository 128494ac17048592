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

function escapeByte(byte: number): string {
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

const HEX_DIGITS = encoder.encode("0123456789ABCDEF");

/** The same for the contents of `c"..."`, which can be a whole embedded file. */
export function quoteBytes(bytes: Uint8Array): string {
  const [quotation, backslash] = [0x22, 0x5c];
  const text = new Uint8Array(3 * bytes.length);
  let length = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    const isPlain = byte >= 0x20 && byte < 0x7f && byte !== quotation;
    if (!isPlain || byte === backslash) text[length++] = backslash;
    if (!isPlain) text[length++] = HEX_DIGITS[byte >> 4];
    text[length++] = isPlain ? byte : HEX_DIGITS[byte & 15];
  }
  return `"${decoder.decode(text.subarray(0, length))}"`;
}

const BARE_NAME = /^[-a-zA-Z$._][-a-zA-Z$._0-9]*$/;

/** A name as it stands after `%`, `@` or `$`. */
export function spellName(name: string): string {
  return BARE_NAME.test(name) ? name : quote(name);
}

/** The same text as a property key, which the engine compares with literals by address. */
export function interned(text: string): string {
  return Object.keys({ [text]: 0 })[0];
}
