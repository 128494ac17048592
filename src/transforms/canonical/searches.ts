/** Recognises, before slots are promoted, loops that walk through memory until they find something. */
import type { Loop } from "../../analysis/index.ts";
import { type BasicBlock, type Instruction, i8, isCallLike, isOpcode, type Value } from "../../ir/index.ts";
import { constantOffset } from "../edit/address.ts";

/** How many of the instructions behind a value are looked at. */
const MAX_SOURCES = 32;

/** The instructions of `loop` that `start` is computed from, itself included, through slots but not through calls. */
export function sourcesOf(start: Value, loop: Loop): Instruction[] {
  const sources = new Set<Instruction>();
  const add = (value: Value): void => {
    if (value.kind === "instruction" && sources.size < MAX_SOURCES && loop.contains(value)) sources.add(value);
  };
  add(start);
  for (const source of sources) {
    if (source.opcode === "load" && isOpcode(source.pointer, "alloca"))
      for (const user of source.pointer.instructionUsers) if (user.opcode === "store") add(user);
    if (source.opcode !== "call" && source.opcode !== "invoke") for (const { value } of source.operandUses) add(value);
  }
  return [...sources];
}

/** Whether a value comes round the loop: through a phi of the header, or a slot that is stored from itself. */
export function advances(value: Value, loop: Loop): boolean {
  return sourcesOf(value, loop).some((source) => {
    if (source.opcode === "phi") return source.parent === loop.header;
    return source.opcode === "store" && sourcesOf(source.value, loop).includes(source);
  });
}

/**
 * Such a loop has no trip count, and if it goes through text or a list, it does too little else to gain from lanes.
 * Exits that end the program are not counted.
 */
export function isSearch(loop: Loop): boolean {
  const isLink = ({ type }: Value): boolean => type.kind === "ptr" || type === i8;
  if (loop.blocks.some(({ instructions }) => instructions.some(({ opcode }) => opcode === "fcmp"))) return false;
  return loop.exitingBlocks().some(({ terminator }) => {
    if (terminator.opcode !== "br" && terminator.opcode !== "switch") return false;
    if (terminator.successors.every((to) => loop.contains(to) || to.terminator.opcode === "unreachable")) return false;
    return sourcesOf(terminator.operand(0), loop).some(
      (source) => source.opcode === "load" && isLink(source) && advances(source.pointer, loop),
    );
  });
}

/** A member of a local struct, or a slot that a call fills: `sourcesOf` does not see what is put there. */
function readsLocalObject(load: Instruction): boolean {
  if (load.opcode !== "load") return false;
  const { base } = constantOffset(load.pointer, load.fn.module.dataLayout);
  const isFilledByCall = (user: Instruction): boolean => isCallLike(user) && user.intrinsic === null;
  return isOpcode(base, "alloca") && (base !== load.pointer || base.instructionUsers.some(isFilledByCall));
}

/** Whether the loop, or one around it, may turn out to have a counter. A call can hide one, as an iterator's does. */
export function mayBeCounted(loop: Loop): boolean {
  for (let around: Loop | null = loop; around !== null; around = around.parent) {
    const level = around;
    const counts = ({ terminator }: BasicBlock): boolean =>
      advances(terminator, level) ||
      sourcesOf(terminator, level).some((source) => isCallLike(source) || readsLocalObject(source));
    if (level.exitingBlocks().some(counts)) return true;
  }
  return false;
}
