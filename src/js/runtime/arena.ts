/** The memories that kernels run in: one that is shared by all calls that copy, and users' workspaces. */
import { Heap } from "../../wasm/host/heap.ts";
import { DEFAULT_STACK_BYTES, PAGE_BYTES, RESERVED_BYTES } from "../../wasm/memory.ts";
import type { ArrayClass, TypedArray } from "./elements.ts";

/** A kernel's constants lie between the stack and the heap. */
export const HEAP_START = RESERVED_BYTES + DEFAULT_STACK_BYTES + PAGE_BYTES;
/** Just under 2 GiB, so that every address is a positive i32. */
export const MAX_BYTES: number = 32767 * PAGE_BYTES;
/** At 64 MiB, making a memory would start a full collection in V8. */
const FIRST_BYTES = 32 << 20;
/** A cache line. */
export const ALIGNMENT = 64;
/** So much memory stays for later calls, however long they are in coming. */
const KEPT_BYTES = 16 << 20;
/** What it costs to touch fresh pages, in milliseconds: 1 to 4 µs each on Linux. */
const TIME_PER_BYTE = 0.002 / 4096;
const IDLE_TIME = 1000;

/** Engines collect garbage for up to a second before they refuse a memory, so they are asked only until they do. */
let refused: { readonly bytes: number; readonly error?: unknown } = { bytes: Infinity };

export class Arena {
  readonly memory: WebAssembly.Memory;
  readonly heap: Heap;

  /**
   * It never grows. That would detach its buffer, after which V8 runs every loop over typed arrays more slowly, in the
   * whole program. Pages cost nothing until they are touched. Users' arrays lie below `heapStart`.
   */
  constructor(
    readonly bytes: number,
    readonly heapStart: number = HEAP_START,
  ) {
    if (bytes >= refused.bytes) throw refused.error;
    try {
      const pages = Math.ceil(bytes / PAGE_BYTES);
      this.memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    } catch (error) {
      refused = { bytes, error };
      throw error;
    }
    this.heap = new Heap(this.memory, heapStart);
  }

  /** Whether it has been asked for more than it has, since it was last wiped. */
  get isOutgrown(): boolean {
    return this.heap.peak > this.bytes;
  }

  holds(array: TypedArray): boolean {
    return array.buffer === this.memory.buffer;
  }

  /** Whoever has one of a workspace's arrays has its whole buffer, so no copy of another array may stay there. */
  wipe(): void {
    new Uint8Array(this.memory.buffer)
      .fill(0, 0, RESERVED_BYTES + DEFAULT_STACK_BYTES)
      .fill(0, this.heapStart, this.heap.peak);
    this.heap.peak = 0;
  }

  view<T extends TypedArray>(Class: ArrayClass<T>, address: number, length: number): T {
    return new Class(this.memory.buffer, address, length);
  }
}

/** By their buffers, so that each lives as long as one of its arrays. */
export const workspaces: WeakMap<ArrayBufferLike, Arena> = new WeakMap();

export const isInWorkspace = (array: TypedArray): boolean => workspaces.has(array.buffer);

let scratch: Arena | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

let scratchBytes = FIRST_BYTES;

/** For calls whose arrays are all copied. */
export function scratchArena(): Arena {
  // A call can finish without the scratch that its fast loops asked for.
  enlargeScratch();
  scratch ??= new Arena(scratchBytes);
  return scratch;
}

/** Has a larger one take its place, if it was outgrown. False if it was not, or can be no larger. */
export function enlargeScratch(): boolean {
  if (!scratch?.isOutgrown || scratchBytes === MAX_BYTES) return false;
  const bytes = Math.min(4 * scratch.heap.peak, MAX_BYTES);
  dropScratch();
  scratch = new Arena(bytes);
  scratchBytes = bytes;
  return true;
}

function dropScratch(): void {
  scratch = undefined;
}

/**
 * A memory cannot shrink, so one that is much used is left to the collector: at once if making it again costs little beside the
 * call that has just taken `time`, and otherwise when no call has come for a while.
 */
export function trimScratch(time: number): void {
  const bytes = scratch?.heap.peak ?? 0;
  if (bytes <= KEPT_BYTES) return;
  globalThis.clearTimeout?.(timer);
  if (bytes * TIME_PER_BYTE < time / 20) dropScratch();
  // A worklet has no timers, and a browser's have no `unref`.
  else timer = globalThis.setTimeout?.(dropScratch, IDLE_TIME);
  timer?.unref?.();
}
