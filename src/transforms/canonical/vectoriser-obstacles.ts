/** What stops LLVM's vectoriser in an innermost loop, but not us. It is seen before slots are promoted, and after. */
import {
  isFunctionLocal,
  isIdentifiedObject,
  type Loop,
  pragmasOf,
  tagsMayAlias,
  underlyingObject,
} from "../../analysis/index.ts";
import { type Instruction, isOpcode, type LoadInst, type StoreInst } from "../../ir/index.ts";
import { errnoEffect } from "../../target/library-calls.ts";
import { isIndirectCall } from "./callbacks.ts";
import { advances, sourcesOf } from "./searches.ts";

/** A pass over some indices takes a cycle or less for each: a tenth of so many operations in scalar code. */
export const ARITHMETIC_FOR_AN_INSPECTION = 20;

export function arithmeticIn(instructions: readonly Instruction[]): number {
  return instructions.filter(({ type, opcode }) => type.kind === "float" && opcode !== "load" && opcode !== "phi")
    .length;
}

function mayOverwrite(store: StoreInst, load: LoadInst): boolean {
  const [a, b] = [store, load].map(({ pointer }) => underlyingObject(pointer));
  const areDistinct = a !== b && ((isIdentifiedObject(a) && isIdentifiedObject(b)) || [a, b].some(isFunctionLocal));
  return !areDistinct && tagsMayAlias(store.getMetadata("tbaa"), load.getMetadata("tbaa"));
}

/** Whether the loop's bound, or the base of an array, is read again in each iteration because a store might change it. */
function reloadsInvariants(loop: Loop, instructions: readonly Instruction[]): boolean {
  const isInMemory = ({ pointer }: LoadInst | StoreInst): boolean => !isOpcode(underlyingObject(pointer), "alloca");
  const stores = instructions.filter((store): store is StoreInst => store.opcode === "store" && isInMemory(store));
  const moving = stores.filter(({ pointer }) => advances(pointer, loop));
  // A loop that also updates a field, as a coder does its state, is a recurrence whatever we test.
  if (moving.length === 0 || moving.length < stores.length) return false;
  const bounds = loop.exitingBlocks().flatMap(({ terminator }) => sourcesOf(terminator, loop));
  return instructions.some((load) => {
    // An accessor, such as a vector's `size()`, hides its loads until it is inlined.
    if (load.opcode === "call" && load.intrinsic === null)
      return load.type.kind === "ptr" && moving.some(({ value: { type } }) => type.text === "i8");
    if (load.opcode !== "load" || !isInMemory(load) || (load.type.kind !== "ptr" && !bounds.includes(load)))
      return false;
    return moving.some((store) => mayOverwrite(store, load)) && !advances(load.pointer, loop);
  });
}

/** Whether the loop loads at indices that it reads as it goes. */
export function gathers(loop: Loop): boolean {
  const isIndex = (load: Instruction): boolean =>
    load.opcode === "load" && load.type.kind === "int" && advances(load.pointer, loop);
  return loop.blocks.some(({ instructions }) =>
    instructions.some((load) => load.opcode === "load" && sourcesOf(load.pointer, loop).some(isIndex)),
  );
}

/** Whether something stops it that a model of the loop does not show. */
export function hasHiddenObstacle(loop: Loop): boolean {
  if (!loop.isInnermost) return false;
  const instructions = loop.blocks.flatMap((block) => block.instructions);
  // In the source a group's length is unknown, and LLVM's vector loop is made for long ones.
  return (
    pragmasOf(loop).likelySize !== undefined ||
    instructions.some(isIndirectCall) ||
    reloadsInvariants(loop, instructions) ||
    // LLVM cannot bound such indices, to test for overlap. We can, by going through them first.
    (arithmeticIn(instructions) >= 4 * ARITHMETIC_FOR_AN_INSPECTION && gathers(loop))
  );
}

export function stopsVectoriser(loop: Loop): boolean {
  const setsErrno = (call: Instruction): boolean => call.opcode === "call" && (errnoEffect(call) ?? "none") !== "none";
  const callsLibrary = loop.isInnermost && loop.blocks.some(({ instructions }) => instructions.some(setsErrno));
  return callsLibrary || hasHiddenObstacle(loop);
}
