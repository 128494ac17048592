/** <stdlib.h>, C++'s allocation, and the clocks. */
import { Errno, type Library, type Process, Termination } from "./process.ts";

/** What a shell reports of a program that SIGABRT ended. */
export const ABORTED = 134;

export function allocationFunctions(process: Process): Library {
  const malloc = (size: number): number => process.allocate(size) || process.fail(Errno.ENOMEM, 0);
  const free = (address: number): void => process.program().heap.release(address);
  // As in glibc, an alignment that is no power of two stands for the next that is.
  const aligned = (align: number, size: number): number =>
    process.allocate(size, 2 ** Math.ceil(Math.log2(Math.max(process.size(align), 16)))) ||
    process.fail(Errno.ENOMEM, 0);
  const create = (size: number): number => {
    const address = malloc(size);
    if (address === 0) throw new WebAssembly.RuntimeError("operator new is out of memory");
    return address;
  };
  return {
    malloc,
    free,
    calloc(count, size): number {
      const bytes = process.size(count) * process.size(size);
      const address = malloc(bytes);
      if (address !== 0) process.view(address, bytes).fill(0);
      return address;
    },
    realloc(old, wanted): number {
      const [held, size] = [process.program().heap.sizeOf(old) ?? 0, process.size(wanted)];
      if (old !== 0 && size === 0) {
        free(old);
        return 0;
      }
      // A block that shrinks by half gives its room back.
      if (size <= held && 2 * size > held) return old;
      // Room to spare keeps an array that grows by small steps from being copied at each.
      const address = (size > held && process.allocate(Math.max(size, Math.ceil(1.5 * held)))) || malloc(size);
      if (address === 0) return 0;
      process.bytes.copyWithin(address, old, old + Math.min(held, size));
      free(old);
      return address;
    },
    aligned_alloc: aligned,
    memalign: aligned,
    posix_memalign(result, align, size): number {
      if (align < process.wordBytes || !Number.isInteger(Math.log2(align))) return Errno.EINVAL;
      const address = aligned(align, size);
      if (address === 0) return Errno.ENOMEM;
      process.store(result, address);
      return 0;
    },
    ...Object.fromEntries(["_Znwm", "_Znam"].map((name) => [name, create])),
    ...Object.fromEntries(["_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"].map((name) => [name, free])),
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
      process.view(start, count * size);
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
  const errno = (): number => process.errnoAddress;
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
    __error: errno,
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
