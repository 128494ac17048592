/** Memory in which kernels use arrays in place. */
import { alignUp } from "../wasm/memory.ts";
import { ALIGNMENT, Arena, HEAP_START, MAX_BYTES, workspaces } from "./runtime/arena.ts";
import { type ArrayClass, ELEMENTS, type TypedArray } from "./runtime/elements.ts";

/** Room for what a call copies in and allocates. A call that needs more copies all of its arrays elsewhere. */
const SPARE_BYTES = 32 << 20;
const MOST_BYTES = MAX_BYTES - HEAP_START - SPARE_BYTES;

const isCount = (count: number): boolean => Number.isSafeInteger(count) && count >= 0;

/** One buffer, from which arrays are cut. Nothing is released: the collector frees it when all of them have gone. */
export class Workspace {
  readonly #buffer: ArrayBuffer;
  readonly #start: number;
  #used = 0;

  /** Each array takes its bytes, rounded up to a multiple of 64. */
  constructor(readonly byteLength: number) {
    if (!isCount(byteLength) || byteLength > MOST_BYTES)
      throw new RangeError(`a workspace has from 0 to ${MOST_BYTES} bytes, not ${byteLength}`);
    const bytes = alignUp(byteLength, ALIGNMENT);
    try {
      const arena = new Arena(HEAP_START + bytes + SPARE_BYTES, HEAP_START + bytes);
      [this.#buffer, this.#start] = [arena.memory.buffer, HEAP_START];
      workspaces.set(this.#buffer, arena);
    } catch {
      [this.#buffer, this.#start] = [new ArrayBuffer(bytes), 0];
    }
  }

  /** A new array of zeros. */
  array<T extends TypedArray>(Class: ArrayClass<T>, length: number): T {
    if (ELEMENTS.get(Class?.name)?.Class !== Class)
      throw new TypeError("a workspace needs a typed array class, such as Float64Array");
    if (!isCount(length)) throw new RangeError(`${length} is not the length of an array`);
    const [offset, bytes] = [this.#used, length * Class.BYTES_PER_ELEMENT];
    if (bytes > 0 && offset + bytes > this.byteLength)
      throw new RangeError(`the workspace has no room left for a ${Class.name} of ${length} elements`);
    this.#used += alignUp(bytes, ALIGNMENT);
    return new Class(this.#buffer, this.#start + offset, length);
  }
}
