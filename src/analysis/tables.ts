/** Small global tables, which AVX-512 holds in registers and looks up by permuting those. */

import type { Type, Value } from "../ir/index.ts";
import type { Machine } from "../target/machine.ts";
import { sizeOfGlobal } from "./pointers.ts";

/** One instruction picks 16 words from two registers. */
export const PERMUTED = { lanes: 16, bytes: 128 };
/** With more, the permutations and the choices among them take as long as a gather. */
const MOST_PERMUTATIONS = 8;

/** How many permutations a look-up in `table` takes, if it is to be made so. An element must lie within one word. */
export function permutationsFor(table: Value, type: Type, align: number, { vectorBits }: Machine): number | undefined {
  const size = ["i8", "i16", "i32", "float"].includes(type.text) ? (type as { bits: number }).bits / 8 : 0;
  const count = Math.ceil((sizeOfGlobal(table) ?? Number.NaN) / PERMUTED.bytes);
  const isAligned = table.kind === "global" && size > 0 && Math.min(align, table.align || 1) >= size;
  return vectorBits >= 512 && isAligned && count > 0 && count <= MOST_PERMUTATIONS ? count : undefined;
}

/** Instructions for one register of look-ups. */
export const permutingCost = (permutations: number): number => 2 * permutations + 2;
