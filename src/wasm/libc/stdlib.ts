/** <stdlib.h>, C++'s allocation, and the clocks. */
import { decompose } from "../host/maths.ts";
import { type Library, type Process, Termination } from "./process.ts";

const ENOMEM = 12;
/** What a shell reports of a program that SIGABRT ended. */
export const ABORTED = 134;

export function allocationFunctions(process: Process): Library {
  const malloc = (size: number): number => process.allocate(size);
  const free = (address: number): void => process.program().heap.release(address);
  const aligned = (align: number, size: number): number => process.allocate(size, Math.max(align, 16));
  const create = (size: number): number => {
    const address = malloc(size);
    if (address === 0) throw new WebAssembly.RuntimeError("operator new is out of memory");
    return address;
  };
  return {
    malloc,
    free,
    calloc(count, size): number {
      const address = count < 0 || size < 0 ? 0 : malloc(count * size);
      if (address !== 0) process.view(address, count * size).fill(0);
      return address;
    },
    realloc(old, size): number {
      const held = process.program().heap.sizeOf(old) ?? 0;
      if (size > 0 && size <= held) return old;
      // Room to spare keeps an array that grows by small steps from being copied at each.
      const address = (size > 0 && malloc(Math.max(size, Math.ceil(1.5 * held)))) || malloc(size);
      if (address === 0) return 0;
      process.bytes.copyWithin(address, old, old + Math.min(held, size));
      free(old);
      return address;
    },
    aligned_alloc: aligned,
    memalign: aligned,
    posix_memalign(result, align, size): number {
      const address = aligned(align, size);
      if (address === 0) return ENOMEM;
      process.store(result, address);
      return 0;
    },
    ...Object.fromEntries(["_Znwm", "_Znam"].map((name) => [name, create])),
    ...Object.fromEntries(["_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"].map((name) => [name, free])),
  };
}

export function numberFunctions(process: Process): Library {
  const parseInteger =
    (bits: number, isSigned: boolean) =>
    (start: number, end = 0, base = 10): bigint => {
      const text = process.text(start);
      const hexadecimalPrefix = base === 0 || base === 16 ? "(0x(?=[\\da-f]))?" : "";
      const [head, sign, prefix] = new RegExp(`^[ \\t-\\r]*([-+]?)${hexadecimalPrefix}`, "i").exec(text) ?? [""];
      const radix = prefix ? 16 : base || (text[head.length] === "0" ? 8 : 10);
      let [position, magnitude] = [head.length, 0n];
      for (; Number.parseInt(text[position] ?? "", 36) < radix; position++)
        magnitude = magnitude * BigInt(radix) + BigInt(Number.parseInt(text[position], 36));
      if (end !== 0) process.store(end, start + (position > head.length ? position : 0));
      const limit = (1n << BigInt(isSigned ? bits - 1 : bits)) - (isSigned && sign === "-" ? 0n : 1n);
      if (magnitude > limit) return isSigned && sign === "-" ? -limit : limit;
      return sign === "-" ? -magnitude : magnitude;
    };
  const strtod = (start: number, end = 0): number => {
    const [text = "", sign, body = "0"] =
      /^[ \t-\r]*([-+]?)((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)/i.exec(process.text(start)) ?? [];
    if (end !== 0) process.store(end, start + text.length);
    return (sign === "-" ? -1 : 1) * (/^i/i.test(body) ? Number.POSITIVE_INFINITY : Number(body));
  };
  const [strtol, strtoll] = [8 * process.wordBytes, 64].map((bits) => parseInteger(bits, true));
  const frexp = (value: number, result: number): number => {
    const [integer, scale] = decompose(Math.abs(value));
    const length = integer.toString(2).length;
    const isOrdinary = value !== 0 && Number.isFinite(value);
    process.store(result, isOrdinary ? scale + length : 0, 4);
    return isOrdinary ? (Math.sign(value) * Number(integer)) / 2 ** length : value;
  };
  const modf =
    (size: 4 | 8) =>
    (value: number, whole: number): number => {
      process.data(whole, size)[size === 4 ? "setFloat32" : "setFloat64"](0, Math.trunc(value), true);
      return Math.abs(value) === Number.POSITIVE_INFINITY ? 0 * Math.sign(value) : value % 1;
    };
  return {
    strtol,
    strtoll,
    strtoul: parseInteger(8 * process.wordBytes, false),
    strtoull: parseInteger(64, false),
    atoi: strtol,
    atol: strtol,
    atoll: strtoll,
    strtod,
    strtof: strtod,
    atof: strtod,
    frexp,
    frexpf: frexp,
    modf: modf(8),
    modff: modf(4),
  };
}

/** The additive generator behind glibc's `rand`, so that a seed gives the numbers that it does on Linux. */
export function randomFunctions(): Library {
  let state: number[] = [];
  let index = 0;
  const rand = (): number => {
    index = (index + 1) % 31;
    state[index] = (state[index] + state[(index + 28) % 31]) | 0;
    return state[index] >>> 1;
  };
  const srand = (seed: number): void => {
    state = [seed | 0 || 1];
    for (let last = state[0]; state.length < 31; state.push(last))
      last = (((16807 * last) % 2147483647) + 2147483647) % 2147483647;
    index = 2;
    for (let count = 0; count < 310; count++) rand();
  };
  srand(1);
  return { rand, srand, random: rand, srandom: srand };
}

export function searchFunctions(process: Process): Library {
  return {
    qsort(start, count, size, comparator): void {
      const order = Array.from({ length: count }, (_, index) => index * size);
      order.sort((a, b) => process.call(comparator, start + a, start + b));
      const array = process.view(start, count * size);
      const before = array.slice();
      for (const [index, offset] of order.entries()) array.set(before.subarray(offset, offset + size), index * size);
    },
    bsearch(key, start, count, size, comparator): number {
      for (let [low, high] = [0, count]; low < high; ) {
        const middle = Math.floor((low + high) / 2);
        const order = process.call(comparator, key, start + middle * size);
        if (order === 0) return start + middle * size;
        if (order < 0) high = middle;
        else low = middle + 1;
      }
      return 0;
    },
  };
}

export function systemFunctions(process: Process): Library {
  const { wordBytes, world, exitHandlers } = process;
  const errno = (): number =>
    process.static("errno", () => {
      const address = process.allocate(4);
      process.store(address, 0, 4);
      return address;
    });
  /** Seconds as a `time_t` of 64 bits, and then their fraction. */
  const putTime = (address: number, milliseconds: number, ticksPerSecond: number): number => {
    process.store(address, Math.floor(milliseconds / 1000), 8);
    process.store(address + 8, Math.floor(((milliseconds % 1000) * ticksPerSecond) / 1000), wordBytes);
    return 0;
  };
  const sinceEpoch = (): number => performance.timeOrigin + performance.now();
  const stop = (status: number): never => {
    throw new Termination(status & 255);
  };
  return {
    exit(status): never {
      for (let handler = exitHandlers.pop(); handler !== undefined; handler = exitHandlers.pop()) handler();
      return stop(status);
    },
    _exit: stop,
    _Exit: stop,
    abort: () => stop(ABORTED),
    atexit: (handler) => exitHandlers.push(() => process.call(handler)) && 0,
    __cxa_atexit: (handler, object) => exitHandlers.push(() => process.call(handler, object)) && 0,
    __cxa_pure_virtual: () => stop(ABORTED),
    __cxa_guard_acquire: (guard) => process.view(guard, 1)[0] === 0,
    __cxa_guard_release: (guard) => process.store(guard, 1, 1),
    __errno_location: errno,
    getenv(name): number {
      const key = new TextDecoder().decode(process.string(name));
      const value = Object.hasOwn(world.environment, key) ? world.environment[key] : undefined;
      return value === undefined
        ? 0
        : process.static(`$${key}`, () => process.newString(new TextEncoder().encode(value)));
    },
    time(result): number {
      const seconds = Math.floor(sinceEpoch() / 1000);
      if (result !== 0) process.store(result, seconds, 8);
      return seconds;
    },
    clock: () => Math.floor(performance.now() * 1000),
    clock_gettime: (clock, result) => putTime(result, clock === 0 ? sinceEpoch() : performance.now(), 1e9),
    gettimeofday: (result) => putTime(result, sinceEpoch(), 1e6),
  };
}
