/** The bytes that mean something in LLVM's text. Enums, because the bundler writes their values in place. */
export enum Byte {
  Newline = 10,
  Return = 13,
  Space = 32,
  Bang = 33,
  Quote = 34,
  Percent = 37,
  Star = 42,
  Plus = 43,
  Minus = 45,
  Dot = 46,
  Slash = 47,
  Zero = 48,
  Colon = 58,
  Semicolon = 59,
  At = 64,
  Backslash = 92,
  OpenBrace = 123,
  CloseBrace = 125,
}

/** In this order, so that one comparison tells a name character, and another what matters when skipping a body. */
export enum Class {
  Digit,
  Name,
  Blank,
  Other,
  Comment,
  Delimiter,
}

/** The class of each byte. Digits are name characters too. */
export const CLASSES: Uint8Array = new Uint8Array(256).fill(Class.Other);
for (const [characters, kind] of [
  [";/", Class.Comment],
  ['{}"', Class.Delimiter],
  ["-$._abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", Class.Name],
  ["0123456789", Class.Digit],
  [" \t\r\n\0", Class.Blank],
] as const)
  for (let index = 0; index < characters.length; index++) CLASSES[characters.charCodeAt(index)] = kind;

/** Times a byte, it gives four of that byte. */
export enum Each {
  Byte = 0x01010101,
}

/**
 * Sets the top bit of the lowest of four bytes that is zero, and none below it (Warren, "Hacker's Delight", 6-1).
 * Other bits mean nothing: mask them with `0x80 * Each.Byte`.
 */
export const markZero = (four: number): number => (four - Each.Byte) & ~four;
