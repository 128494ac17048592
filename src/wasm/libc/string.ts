/** <string.h> and <ctype.h>, in the C locale. */
import type { Library, Process } from "./process.ts";

/** In the order of their bits in glibc's table, which its macros read. */
const CLASSES: Readonly<Record<string, RegExp>> = {
  blank: /[ \t]/,
  cntrl: /[^ -~]/,
  punct: /[!-/:-@[-`{-~]/,
  alnum: /[a-z\d]/i,
  upper: /[A-Z]/,
  lower: /[a-z]/,
  alpha: /[a-z]/i,
  digit: /\d/,
  xdigit: /[\da-f]/i,
  space: /[ \t-\r]/,
  print: /[ -~]/,
  graph: /[!-~]/,
};

const isOfClass = (name: string, code: number): boolean =>
  code >= 0 && code < 128 && CLASSES[name].test(String.fromCharCode(code));
const toupper = (code: number): number => (isOfClass("lower", code) ? code - 32 : code);
const tolower = (code: number): number => (isOfClass("upper", code) ? code + 32 : code);
const classBits = (code: number): number =>
  Object.keys(CLASSES).reduce(
    (bits, name, index) => bits | (Number(isOfClass(name, code)) << (index < 4 ? index : index + 4)),
    0,
  );

export function characterFunctions(process: Process): Library {
  /** The address of a pointer into a table that is indexed from -128 to 255. */
  const table = (name: string, size: number, entry: (code: number) => number) => (): number =>
    process.static(name, () => {
      const pointer = process.allocate(process.wordBytes + 384 * size);
      const origin = pointer + process.wordBytes + 128 * size;
      for (let code = -128; code < 256; code++) process.store(origin + code * size, entry(code), size);
      process.store(pointer, origin);
      return pointer;
    });
  return {
    ...Object.fromEntries(
      Object.keys(CLASSES).map((name) => [`is${name}`, (code: number): boolean => isOfClass(name, code)]),
    ),
    toupper,
    tolower,
    __ctype_b_loc: table("classes", 2, classBits),
    __ctype_toupper_loc: table("upper", 4, toupper),
    __ctype_tolower_loc: table("lower", 4, tolower),
  };
}

/** The end of an array counts as a zero. */
function compare(a: Uint8Array, b: Uint8Array): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a[index] ?? 0) - (b[index] ?? 0);
}

export function stringFunctions(process: Process): Library {
  const string = (address: number, limit?: number): Uint8Array =>
    process.string(address, limit !== undefined && limit < 0 ? undefined : limit);
  const found = (start: number, index: number): number => (index < 0 ? 0 : start + index);
  const terminated = (address: number): Uint8Array => process.view(address, string(address).length + 1);
  const memmove = (target: number, source: number, size: number): number => {
    process.view(target, size).set(process.view(source, size));
    return target;
  };
  const memcmp = (a: number, b: number, size: number): number => compare(process.view(a, size), process.view(b, size));
  const strncat = (target: number, source: number, limit?: number): number => {
    process.putString(target + string(target).length, string(source, limit));
    return target;
  };
  const span = (address: number, set: number, isIn: boolean): number => {
    const members = string(set);
    return terminated(address).findIndex((byte) => byte === 0 || members.includes(byte) !== isIn);
  };
  const strncmp = (a: number, b: number, limit?: number): number => compare(string(a, limit), string(b, limit));
  const strndup = (source: number, limit?: number): number => process.newString(string(source, limit).slice());
  let nextToken = 0;
  return {
    memcpy: memmove,
    memmove,
    memset(target, byte, size): number {
      process.view(target, size).fill(byte);
      return target;
    },
    memcmp,
    bcmp: memcmp,
    memchr: (start, byte, size) => found(start, process.bytes.subarray(start, start + size).indexOf(byte & 255)),
    strlen: (address) => string(address).length,
    strnlen: (address, limit) => string(address, limit).length,
    strcmp: strncmp,
    strncmp,
    strcasecmp: (a, b) => compare(string(a).map(tolower), string(b).map(tolower)),
    strcpy: (target, source) => process.putString(target, string(source)),
    stpcpy: (target, source) => process.putString(target, string(source)) + string(target).length,
    strncpy(target, source, size): number {
      process.view(target, size).fill(0).set(string(source, size));
      return target;
    },
    strcat: strncat,
    strncat,
    strchr: (start, byte) => found(start, terminated(start).indexOf(byte & 255)),
    strrchr: (start, byte) => found(start, terminated(start).lastIndexOf(byte & 255)),
    strstr: (start, wanted) => found(start, process.text(start).indexOf(process.text(wanted))),
    strspn: (address, set) => span(address, set, true),
    strcspn: (address, set) => span(address, set, false),
    strpbrk(start, set): number {
      const address = start + span(start, set, false);
      return process.bytes[address] === 0 ? 0 : address;
    },
    strtok(address, separators): number {
      const start = (address || nextToken) + span(address || nextToken, separators, true);
      const end = start + span(start, separators, false);
      nextToken = process.bytes[end] === 0 ? end : end + 1;
      if (start === end) return 0;
      process.bytes[end] = 0;
      return start;
    },
    strdup: strndup,
    strndup,
  };
}
