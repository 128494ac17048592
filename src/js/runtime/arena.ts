/** The memories that kernels run in, and the arrays that users allocate there. */
import { PAGE_BYTES } from "../../wasm/binary/sections.ts";
import { Heap } from "../../wasm/host/heap.ts";
import { DEFAULT_STACK_BYTES, RESERVED_BYTES } from "../../wasm/target.ts";
import { type ArrayClass, ELEMENTS, type TypedArray } from "./elements.ts";

/** A kernel's constants lie between the stack and the heap. */
export const HEAP_START = RESERVED_BYTES + DEFAULT_STACK_BYTES + PAGE_BYTES;
/** Just under 2 GiB, so that every address is a positive i32. */
const MAX_PAGES = 32767;
const LEAST_LIBRARY_PAGES = 1024;
/** A cache line. */
export const ALIGNMENT = 64;

export class Arena {
  readonly memory: WebAssembly.Memory;
  readonly heap: Heap;

  constructor(initial: number, maximum: number) {
    this.memory = new WebAssembly.Memory({ initial, maximum });
    this.heap = new Heap(this.memory, HEAP_START);
  }

  view<T extends TypedArray>(Class: ArrayClass<T>, address: number, length: number): T {
    return new Class(this.memory.buffer, address, length);
  }
}

let scratch: Arena | undefined;
let library: { readonly arena: Arena; readonly buffer: ArrayBuffer; readonly live: WeakSet<TypedArray> } | undefined;

/** For calls whose arrays are all copied. It grows as they need. */
export function scratchArena(): Arena {
  scratch ??= new Arena(HEAP_START / PAGE_BYTES + 1, MAX_PAGES);
  return scratch;
}

/** Growing would detach users' arrays, so this is reserved whole. Pages cost nothing until they are touched. */
function reserve(pages: number): Arena {
  try {
    return new Arena(pages, pages);
  } catch (error) {
    if (pages <= LEAST_LIBRARY_PAGES) throw error;
    return reserve(pages >> 1);
  }
}

function openLibrary(): NonNullable<typeof library> {
  if (library !== undefined) return library;
  const arena = reserve(MAX_PAGES);
  library = { arena, buffer: arena.memory.buffer, live: new WeakSet() };
  return library;
}

export const libraryArena = (): Arena => openLibrary().arena;

export const isLibraryArray = (array: TypedArray): boolean => library !== undefined && array.buffer === library.buffer;

/** A zeroed typed array that kernels use in place. It lives until `releaseArray`. */
export function allocateArray<T extends TypedArray>(Class: ArrayClass<T>, length: number): T {
  if (ELEMENTS.get(Class?.name)?.Class !== Class)
    throw new TypeError("allocateArray needs a typed array class, such as Float64Array");
  if (!Number.isSafeInteger(length) || length < 0) throw new RangeError(`${length} is not the length of an array`);
  const { arena, live } = openLibrary();
  const address = arena.heap.allocate(length * Class.BYTES_PER_ELEMENT, ALIGNMENT);
  if (address === 0)
    throw new RangeError(`there is no room for a ${Class.name} of ${length} elements: release other arrays`);
  const array = arena.view(Class, address, length);
  array.fill(0);
  live.add(array);
  return array;
}

/** Gives an array's memory back. Neither it nor its subarrays may be used afterwards. */
export function releaseArray(array: TypedArray): void {
  if (!library?.live.delete(array))
    throw new TypeError("this array is not from allocateArray, or has been released already");
  library.arena.heap.release(array.byteOffset);
}
