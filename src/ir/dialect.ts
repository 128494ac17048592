/** What differs between the texts of LLVM 15 to 23, as far as Loopwright may write it itself. */
import { Flag, type Opcode } from "./opcodes.ts";

export const OLDEST_LLVM = 15;
export const NEWEST_LLVM = 23;
/** Of a module that shows no version. The newest reads its text too, which is not so the other way round. */
export const DEFAULT_LLVM = 22;

/** The first version that prints `splat (i32 1)`. */
export const SPLAT_SINCE = 20;

/** The first version that reads calls of intrinsics that are not declared. */
export const IMPLICIT_INTRINSICS_SINCE = 19;

/** The first version that reads `f0x3F800000`, `+inf` and decimals that must be rounded. */
export const FLOAT_LITERALS_SINCE = 23;

/** The first version in which `module asm` has properties and several lines. */
export const ASM_BLOCKS_SINCE = 23;

/** The first version with types such as `b8`. */
export const BYTE_TYPES_SINCE = 23;

/** Apple numbered its clang by Xcode, up to the one that it called 17. These are the LLVMs that they branched from. */
const APPLE_BRANCHES: Readonly<Record<string, number>> = { "14.0.3": 15, 15: 16, 16: 17, 17: 19 };

/** The major version of the LLVM behind a clang or a flang, from the words by which it names itself. */
export function llvmVersionIn(text: string): number | null {
  const [, apple, whole, major] = /(Apple )?[cf]lang(?:-new)? version ((\d+)[\d.]*)/.exec(text) ?? [];
  if (major === undefined) return null;
  return (apple && (APPLE_BRANCHES[whole] ?? APPLE_BRANCHES[major])) || Number(major);
}

/** The first version that reads one flag bit on an opcode. */
export function flagSince(opcode: Opcode | string, flag: number): number {
  if (flag === Flag.disjoint) return 18;
  if (flag === Flag.nneg) return opcode === "zext" ? 18 : 19;
  if (flag === Flag.elementwise || opcode === "sitofp" || opcode === "uitofp") return 23;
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
  ["denormal_fpenv", [23, STILL]],
  ["flatten", [23, STILL]],
  ["noipa", [23, STILL]],
]);
