/** Walks IR and hands each instruction to the most specific method that the visitor defines. */
import type { BasicBlock } from "./basic-block.ts";
import type { IRFunction } from "./function.ts";
import type { CallInst, Instruction } from "./instruction-types.ts";
import { Module } from "./module.ts";
import { IRError } from "./value.ts";
import { VisitorMethods } from "./visitor-methods.ts";
import { routesOf } from "./visitor-routes.ts";

export type Visitable = Module | IRFunction | BasicBlock | Instruction | Iterable<Visitable>;

type Handler<R> = (this: ResultVisitor<R>, instruction: Instruction) => R;

/** What `InstVisitor<R>` is when `R` is not void. Extend it directly when `R` is itself a type parameter. */
export abstract class ResultVisitor<R> extends VisitorMethods<R> {
  /** These are filled at the first visit, when a subclass's fields exist too. */
  private handlerSlots: readonly number[] | null = null;
  private handlers: Handler<R>[] = [];
  /** The engine inlines a call that has one target, so each of the busiest handlers has a field and a call of its own. */
  private handler0!: Handler<R>;
  private handler1!: Handler<R>;
  private handler2!: Handler<R>;
  private handler3!: Handler<R>;
  private handler4!: Handler<R>;
  private handler5!: Handler<R>;

  /** These three are called before the contents are visited. */
  visitModule(_module: Module): void {}
  visitFunction(_fn: IRFunction): void {}
  visitBasicBlock(_block: BasicBlock): void {}

  /** A method may erase or move any instruction, and what it inserts next to its own is not visited. */
  visit(instruction: Instruction): R;
  visit(unit: Visitable): void;
  visit(unit: Visitable): R | undefined {
    // Only an instruction has a row.
    const instruction = unit as Instruction;
    const row: number | undefined = instruction.info?.index;
    if (row === undefined) return this.walkUnit(unit);
    const slot = (this.handlerSlots ?? this.findHandlers())[row];
    // A `switch` would become a jump table, which is predicted worse.
    if (slot === 0) return this.handler0(instruction);
    if (slot === 1) return this.handler1(instruction);
    if (slot === 2) return this.handler2(instruction);
    if (slot === 3) return this.handler3(instruction);
    if (slot === 4) return this.handler4(instruction);
    if (slot === 5) return this.handler5(instruction);
    return this.handlers[slot].call(this, instruction);
  }

  private walkUnit(unit: Visitable): undefined {
    // A string would yield itself for ever.
    if (typeof unit !== "object") throw new IRError(`cannot visit a ${typeof unit}`);
    const part = unit as IRFunction | BasicBlock | { kind?: undefined };
    if (part.kind === "block") return this.walkBlock(part);
    if (part.kind === "function") this.visitFunction(part);
    else if (unit instanceof Module) this.visitModule(unit);
    for (const inner of unit as Iterable<Visitable>) this.visit(inner);
  }

  private walkBlock(block: BasicBlock): undefined {
    this.visitBasicBlock(block);
    const instructions = new Array<Instruction>(block.size);
    for (let at = block.first, index = 0; at !== null; at = at.next) instructions[index++] = at;
    for (let index = 0; index < instructions.length; index++)
      if (instructions[index].parent === block) this.visit(instructions[index]);
  }

  private findHandlers(): readonly number[] {
    const { methods, slots } = routesOf(this);
    this.handlers = methods.map((name) => (name === null ? this.dispatchCall : this[name]) as Handler<R>);
    [this.handler0, this.handler1, this.handler2, this.handler3, this.handler4, this.handler5] = this.handlers;
    this.handlerSlots = slots;
    return slots;
  }

  private dispatchCall(call: CallInst): R {
    const name = call.intrinsic;
    if (name === null) return this.visitCall(call);
    if (name === "memcpy" || name === "memcpy.inline") return this.visitMemCpy(call);
    if (name === "memset" || name === "memset.inline") return this.visitMemSet(call);
    if (name === "memmove") return this.visitMemMove(call);
    return name.startsWith("dbg.") ? this.visitDebugIntrinsic(call) : this.visitIntrinsic(call);
  }
}

/** What `InstVisitor` is when there is no result: an instruction that no method claims is passed over. */
export class VoidVisitor extends ResultVisitor<void> {
  visitInstruction(_instruction: Instruction): void {}
}

/** The wrapping keeps a union such as `number | undefined` from being taken apart. */
export type InstVisitor<R = void> = Iterable<R> extends Iterable<void> ? VoidVisitor : ResultVisitor<R>;
/** Extend it and override the methods you need. With a result type, the compiler demands `visitInstruction`. */
export const InstVisitor = VoidVisitor as abstract new <R = void>() => InstVisitor<R>;
