/** The ways in which the code generator spares lanes a gather, as far as the cost model must know of them. */
import type { Machine } from "../target/machine.ts";

/** What each lane loads or stores at once when a block is transposed in registers (vector/transposed.ts). */
export const CHUNK_BYTES = 16;
/** The most elements between lanes that follow each other along one row (vector/sliding.ts). */
export const WIDEST_SLIDE = 4;

export function isTransposable(elementBytes: number, lanes: number): boolean {
  return (elementBytes === 4 || elementBytes === 8) && elementBytes * lanes >= CHUNK_BYTES;
}

/**
 * Whether lanes this many bytes apart, such as one channel of some pixels, are the low parts of wider lanes. To load
 * those reads past the last element, which is harmless only in WebAssembly.
 */
export function loadsAsWords({ mayOverRead }: Machine, elementBytes: number, stride: number): boolean {
  return mayOverRead && elementBytes < stride && (stride === 2 || stride === 4);
}
