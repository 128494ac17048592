/** What differs between the texts of LLVM 15 to 22, as far as Loopwright may write it itself. */
import { Flag, type Opcode } from "./opcodes.ts";

/** The first version that prints `splat (i32 1)`. */
export const SPLAT_SINCE = 20;

/** The first version that reads calls of intrinsics that are not declared. */
export const IMPLICIT_INTRINSICS_SINCE = 19;

/** The first version that reads one flag bit on an opcode. */
export function flagSince(opcode: Opcode | string, flag: number): number {
  if (flag === Flag.disjoint) return 18;
  if (flag === Flag.nneg) return opcode === "zext" ? 18 : 19;
  if (opcode === "trunc" || (opcode === "getelementptr" && flag !== Flag.inbounds)) return 19;
  return flag === Flag.samesign || opcode === "fptrunc" || opcode === "fpext" ? 20 : 0;
}

const STILL = 1000;

/** The first and last versions that write an attribute, for those that tell versions apart. */
export const ATTRIBUTE_VERSIONS: ReadonlyMap<string, readonly [number, number]> = new Map([
  ["argmemonly", [15, 15]],
  ["inaccessiblememonly", [15, 15]],
  ["inaccessiblemem_or_argmemonly", [15, 15]],
  ["nocapture", [15, 20]],
  ["memory", [16, STILL]],
  ["nofpclass", [17, STILL]],
  ["range", [19, STILL]],
  ["initializes", [19, STILL]],
  ["captures", [21, STILL]],
  ["nocreateundeforpoison", [22, STILL]],
]);
