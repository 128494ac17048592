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

/** Knuth, Morris and Pratt's table: for each prefix of `wanted`, the length of the longest shorter one that ends it. */
function bordersOf(wanted: Uint8Array): Uint32Array {
  const borders = new Uint32Array(wanted.length + 1);
  for (let [at, length] = [1, 0]; at < wanted.length; at++) {
    while (length > 0 && wanted[at] !== wanted[length]) length = borders[length];
    if (wanted[at] === wanted[length]) length++;
    borders[at + 1] = length;
  }
  return borders;
}

/** None reads further than its answer needs, since programs call them at one place after another in a long text. */
export function stringFunctions(process: Process): Library {
  const string = (address: number, limit?: number): Uint8Array => process.string(address, limit);
  const found = (start: number, index: number): number => (index < 0 ? 0 : start + index);
  const memmove = (target: number, source: number, size: number): number => {
    process.view(target, size).set(process.view(source, size));
    return target;
  };
  const comparison =
    (endsAtZero: boolean, fold: (byte: number) => number = Number) =>
    (a: number, b: number, limit = Number.POSITIVE_INFINITY): number => {
      for (let [index, end] = [0, process.size(limit)]; index < end; index++) {
        const byte = process.byteAt(a + index);
        const difference = fold(byte) - fold(process.byteAt(b + index));
        if (difference !== 0 || (endsAtZero && byte === 0)) return difference;
      }
      return 0;
    };
  const strncat = (target: number, source: number, limit?: number): number => {
    process.putString(target + string(target).length, string(source, limit));
    return target;
  };
  /** The address of the first byte that passes, or else of the terminator. */
  const seek = (start: number, passes: (byte: number) => boolean): number => {
    for (let address = start; ; address++) {
      const byte = process.byteAt(address);
      if (byte === 0 || passes(byte)) return address;
    }
  };
  const pastSpan = (start: number, set: number, isIn: boolean): number => {
    const members = new Set(string(set));
    return seek(start, (byte) => members.has(byte) !== isIn);
  };
  const strndup = (source: number, limit?: number): number => process.newString(string(source, limit).slice());
  let nextToken = 0;
  return {
    memcpy: memmove,
    memmove,
    memset(target, byte, size): number {
      process.view(target, size).fill(byte);
      return target;
    },
    memcmp: comparison(false),
    bcmp: comparison(false),
    memchr: (start, byte, size) =>
      found(start, process.bytes.subarray(start, start + process.size(size)).indexOf(byte & 255)),
    strlen: (address) => string(address).length,
    strnlen: (address, limit) => string(address, limit).length,
    strcmp: comparison(true),
    strncmp: comparison(true),
    strcasecmp: comparison(true, tolower),
    strncasecmp: comparison(true, tolower),
    strcpy: (target, source) => process.putString(target, string(source)),
    stpcpy: (target, source) => process.putString(target, string(source)) + string(target).length,
    strncpy(target, source, size): number {
      process.view(target, size).fill(0).set(string(source, size));
      return target;
    },
    strcat: strncat,
    strncat,
    strchr(start, wanted): number {
      const address = seek(start, (byte) => byte === (wanted & 255));
      return process.byteAt(address) === (wanted & 255) ? address : 0;
    },
    strrchr: (start, byte) => found(start, process.view(start, string(start).length + 1).lastIndexOf(byte & 255)),
    strstr(start, needle): number {
      const wanted = string(needle);
      if (wanted.length === 0) return start;
      const borders = bordersOf(wanted);
      let matched = 0;
      const last = seek(start, (byte) => {
        while (matched > 0 && wanted[matched] !== byte) matched = borders[matched];
        return wanted[matched] === byte && ++matched === wanted.length;
      });
      return matched === wanted.length ? last + 1 - matched : 0;
    },
    strspn: (start, set) => pastSpan(start, set, true) - start,
    strcspn: (start, set) => pastSpan(start, set, false) - start,
    strpbrk(start, set): number {
      const address = pastSpan(start, set, false);
      return process.byteAt(address) === 0 ? 0 : address;
    },
    strtok(address, separators): number {
      const start = pastSpan(address || nextToken, separators, true);
      const end = pastSpan(start, separators, false);
      nextToken = process.byteAt(end) === 0 ? end : end + 1;
      if (start === end) return 0;
      process.bytes[end] = 0;
      return start;
    },
    strdup: strndup,
    strndup,
  };
}
