import type { Instruction } from "../../ir/index.ts";

/**
 * Gives an access the `!tbaa` of the larger one that it is a part of, unless that names a place within a struct.
 * Without its tag, LLVM would not take a Fortran descriptor's fields out of a loop that stores.
 */
export function withTypeTagOf<Part extends Instruction>(whole: Instruction, part: Part): Part {
  const tag = whole.getMetadata("tbaa");
  if (tag !== null && tag.operands[0] === tag.operands[1]) part.setMetadata("tbaa", tag);
  return part;
}
