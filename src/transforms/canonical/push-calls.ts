/** Recognises `Vec::push`, and reads from its body where a `Vec` keeps its fields, which Rust does not promise. */
import { type ICmpInst, type Instruction, type IRFunction, isOpcode, type Value } from "../../ir/index.ts";
import { constantOffset } from "../edit/address.ts";
import { type InlineSite, isInlineSite } from "../edit/inline-legality.ts";

/** In either of rustc's manglings. */
const PUSH = /^_(ZN5alloc3vec16Vec\$LT\$T\$C\$A\$GT\$|RNvM\w*5alloc3vec\w*3Vec\w*)(4push|8push_mut)/;

/** Marks a push whose nest has a copy that runs most of its iterations. */
export const BATCHED = "lw-batched";

/** Names the number of iterations for which there is room. */
export const BATCH_SIZE = "lw.batch";

export const isBatchSize = (value: Value): boolean => value.kind === "instruction" && value.name === BATCH_SIZE;

export interface PushParts {
  /** The offsets of two fields. */
  readonly length: number;
  readonly capacity: number;
  readonly isFull: ICmpInst;
  readonly grow: InlineSite;
}

/** Of numbers, which are passed in registers. */
export function isPush(call: Instruction): boolean {
  if (!isInlineSite(call) || !PUSH.test(call.calledFunction?.name ?? "")) return false;
  return call.argCount > 1 && call.args.slice(1).every(({ type }) => type.kind === "int" || type.kind === "float");
}

export const isBatched = (call: Instruction): boolean => isInlineSite(call) && call.attributes.string(BATCHED) !== null;

/** Of a tidied body, which must begin with `if length == capacity { grow() }`. */
export function partsOfPush(push: IRFunction): PushParts | undefined {
  const branch = push.entry.terminator;
  if (branch.opcode !== "br" || branch.condition === null) return undefined;
  const offsetOf = (load: Value): number | undefined => {
    const place = isOpcode(load, "load") ? constantOffset(load.pointer, push.module.dataLayout) : undefined;
    return place?.base === push.args[0] ? place.offset : undefined;
  };
  const { condition, trueTarget } = branch;
  if (!isOpcode(condition, "icmp") || condition.predicate !== "eq") return undefined;
  const [length, capacity] = condition.operands.map(offsetOf);
  const grow = trueTarget.instructions.find(isInlineSite);
  return length !== undefined && capacity !== undefined && grow?.calledFunction?.name.includes("grow_one")
    ? { length, capacity, isFull: condition, grow }
    : undefined;
}
