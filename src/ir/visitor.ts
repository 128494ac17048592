/** Walks IR and hands each instruction to the most specific method that the visitor defines. */
import type { BasicBlock } from "./basic-block.ts";
import type { IRFunction } from "./function.ts";
import type { CallInst, Instruction } from "./instruction-types.ts";
import { Module } from "./module.ts";
import { OPCODE_INFO, type OPCODES, type Opcode } from "./opcodes.ts";
import { VisitorMethods } from "./visitor-methods.ts";

export type Visitable = Module | IRFunction | BasicBlock | Instruction | Iterable<Visitable>;

type Handler<R> = (this: ResultVisitor<R>, instruction: Instruction) => R;
/** Indexing the visitor with this makes the compiler ask for a method for each row of the opcode table. */
type MethodName = `visit${(typeof OPCODES)[Opcode]["title"]}`;

/** What `InstVisitor<R>` is when `R` is not void. Extend it directly when `R` is itself a type parameter. */
export abstract class ResultVisitor<R> extends VisitorMethods<R> {
  /** By the opcode's row. Filled at the first visit, when a subclass's fields exist too. */
  private handlers: Handler<R>[] | null = null;

  /** These three are called before the contents are visited. */
  visitModule(_module: Module): void {}
  visitFunction(_fn: IRFunction): void {}
  visitBasicBlock(_block: BasicBlock): void {}

  /** A method may erase or move any instruction, and what it inserts next to its own is not visited. */
  visit(instruction: Instruction): R;
  visit(unit: Visitable): void;
  visit(unit: Visitable): R | undefined {
    const part = unit as IRFunction | BasicBlock | Instruction | { kind?: undefined };
    if (part.kind === "instruction") return this.dispatch(part);
    if (part.kind === "block") return this.walkBlock(part);
    if (part.kind === "function") this.visitFunction(part);
    else if (unit instanceof Module) this.visitModule(unit);
    for (const inner of unit as Iterable<Visitable>) this.visit(inner);
    return undefined;
  }

  private walkBlock(block: BasicBlock): undefined {
    this.visitBasicBlock(block);
    const { instructions } = block;
    for (let index = 0; index < instructions.length; index++)
      if (instructions[index].parent === block) this.dispatch(instructions[index]);
  }

  /** The commonest opcodes are written out, so that the engine can inline their methods; the table serves the rest. */
  private dispatch(instruction: Instruction): R {
    switch (instruction.opcode) {
      case "load":
        return this.visitLoad(instruction);
      case "br":
        return this.visitBr(instruction);
      case "call":
        return this.dispatchCall(instruction);
      case "getelementptr":
        return this.visitGetElementPtr(instruction);
      case "store":
        return this.visitStore(instruction);
      case "icmp":
        return this.visitICmp(instruction);
      case "alloca":
        return this.visitAlloca(instruction);
      case "phi":
        return this.visitPhi(instruction);
      case "add":
        return this.visitAdd(instruction);
      case "zext":
        return this.visitZExt(instruction);
      case "sext":
        return this.visitSExt(instruction);
      default:
        return this.findHandlers()[instruction.info.index].call(this, instruction);
    }
  }

  private findHandlers(): Handler<R>[] {
    this.handlers ??= Array.from(
      OPCODE_INFO.values(),
      ({ title }) => this[`visit${title}` as MethodName] as Handler<R>,
    );
    return this.handlers;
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
