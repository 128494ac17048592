/** Calls. Variadic arguments go into the caller's frame, and the callee gets their address as a last parameter. */
import { type CallLike, type Instruction, i32, type Module, type Type, type VAArgInst } from "../../ir/index.ts";
import { constant, type Node } from "../graph.ts";
import { alignUp } from "../memory.ts";
import type { Frame } from "./frame.ts";
import { IntegerRules } from "./integers.ts";
import type { Memory } from "./memory.ts";
import { Unsupported } from "./types.ts";
import type { Lowered, Values } from "./values.ts";

/** What lowering a function has at hand. */
export interface Context {
  readonly values: Values;
  readonly memory: Memory;
  /** There if any instruction `needsFrame`. */
  frame(): Frame;
  /** The address of the function's own variadic arguments. */
  readonly rest: Node;
}

/** A target's `va_list`, set up to say that all its registers are used up, so that `va_arg` looks in memory. */
export interface ArgumentList {
  readonly size: number;
  /** The offset of the pointer to the next argument. */
  readonly cursor: number;
  /** Offsets and values of 32-bit fields. */
  readonly counters: readonly (readonly [number, number])[];
}

export function argumentListOf({ targetTriple, dataLayout }: Module): ArgumentList {
  if (/^(x86_64|amd64)(?!.*windows)/.test(targetTriple))
    return {
      size: 24,
      cursor: 8,
      counters: [
        [0, 48],
        [4, 176],
      ],
    };
  if (/^aarch64(?!.*(apple|windows))/.test(targetTriple))
    return {
      size: 32,
      cursor: 0,
      counters: [
        [24, 0],
        [28, 0],
      ],
    };
  return { size: dataLayout.pointerBits() / 8, cursor: 0, counters: [] };
}

function passedByValue(call: CallLike, index: number): { type: Type; align: number } | null {
  const attributes = [call.paramAttributes[index], call.calledFunction?.args[index]?.attributes].find((set) =>
    set?.has("byval"),
  );
  const type = attributes?.type("byval");
  return type ? { type, align: attributes?.integer("align") ?? call.fn.module.dataLayout.abiAlign(type) } : null;
}

export function needsFrame(instruction: Instruction): boolean {
  if (instruction.opcode !== "call" && instruction.opcode !== "invoke") return instruction.opcode === "alloca";
  if (instruction.intrinsic !== null) return instruction.intrinsic.startsWith("stack");
  return instruction.functionType.variadic || instruction.args.some((_, index) => passedByValue(instruction, index));
}

function packRest({ values, memory, frame }: Context, call: CallLike): Node {
  const { layout, pointer } = values.types;
  const fixed = call.functionType.params.length;
  let size = 0;
  const slots = call.args.slice(fixed).map((arg, index) => {
    const copied = passedByValue(call, fixed + index);
    const offset = alignUp(size, Math.max(copied?.align ?? layout.abiAlign(arg.type), pointer.bits / 8));
    size = offset + layout.allocSize(copied?.type ?? arg.type);
    return { arg, offset, copiedBytes: copied && size - offset };
  });
  const start = frame().reserve(size, 16);
  for (const { arg, offset, copiedBytes } of slots)
    if (copiedBytes === null) memory.store(arg.type, values.parts(arg), start, offset);
    else memory.copy(values.g.plus(start, offset), values.scalar(arg), constant("i32", copiedBytes));
  return start;
}

export function lowerCall(context: Context, call: CallLike): Lowered {
  const { values, memory } = context;
  const { g, linker, types } = values;
  const { functionType, callee } = call;
  if (callee.kind === "asm") {
    // An empty one is a barrier to optimisers, and does nothing.
    if (callee.assembly === "" && call.type.kind === "void") return [];
    throw new Unsupported("inline assembly");
  }
  const args = call.args.slice(0, functionType.params.length).flatMap((arg, index) => {
    const copied = passedByValue(call, index);
    if (copied === null) return values.parts(arg);
    const size = types.layout.allocSize(copied.type);
    const copy = context.frame().reserve(size, copied.align);
    memory.copy(copy, values.scalar(arg), constant("i32", size));
    return [values.pointerTo(copy)];
  });
  if (functionType.variadic) args.push(packRest(context, call));
  const signature = linker.signatureOf(functionType);
  const direct = callee.kind === "function" ? linker.function(callee) : undefined;
  const isDirect = direct?.signature === signature;
  if (!isDirect) args.push(memory.word(values.scalar(callee)));
  const node = g.effect(isDirect ? "call" : "call_indirect", args, signature.results);
  node.target = isDirect ? direct : signature;
  if (!isDirect) node.trailer = [0];
  return values.received(call.type, node.results);
}

export function startArguments({ values, memory, rest }: Context, list: Node): void {
  const { cursor, counters } = argumentListOf(values.linker.module);
  memory.storeScalar(values.types.pointer, values.pointerTo(rest), list, cursor);
  for (const [offset, value] of counters) memory.storeScalar(i32, constant("i32", value), list, offset);
}

export function nextArgument({ values, memory }: Context, { pointer, type }: VAArgInst): Lowered {
  const { g, types } = values;
  const { cursor } = argumentListOf(values.linker.module);
  const list = values.scalar(pointer);
  const align = Math.max(types.layout.abiAlign(type), types.pointer.bits / 8);
  const unaligned = g.plus(memory.loadScalar(types.pointer, list, cursor), align - 1);
  const address = new IntegerRules(g, types.pointer.bits).op("and", unaligned, -align);
  memory.storeScalar(
    types.pointer,
    g.plus(address, alignUp(types.layout.allocSize(type), types.pointer.bits / 8)),
    list,
    cursor,
  );
  return memory.load(type, address);
}
