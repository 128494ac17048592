import type { BasicBlock } from "../basic-block.ts";
import { constInt } from "../constants.ts";
import { instructionFromRow as make } from "../instruction-node.ts";
import type { AllocaInst, FenceInst, Instruction, MemoryInst } from "../instruction-types.ts";
import { type AtomicOrdering, type OpcodeInfo, ORDERINGS } from "../opcodes.ts";
import { gepResultType, typeAtPath } from "../type-rules.ts";
import { i1, i32, pointerType, ptr, structType, voidType } from "../types.ts";
import type { Value } from "../value.ts";
import { CallParser } from "./parse-calls.ts";
import { resultType } from "./parse-constants.ts";

const TAIL_KINDS = ["tail", "musttail", "notail"] as const;
const ATOMIC_OPERATIONS = `xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum
  fmaximumnum fminimumnum uinc_wrap udec_wrap usub_cond usub_sat`.split(/\s+/);

export class InstructionParser extends CallParser {
  /** Whether the comma before the first attachment has been taken, in looking for another operand. */
  protected commaTaken = false;

  private hasAnotherOperand(): boolean {
    if (this.commaTaken || !this.take(",")) return false;
    this.commaTaken = this.at("!");
    return !this.commaTaken;
  }

  private parseNextOperand(): Value {
    this.expect(",");
    return this.parseTypedValue();
  }

  /** From the opcode up to the attachments. */
  protected parseOperation(): Instruction {
    const tail = this.word.opcode === null ? this.takeOneOf(TAIL_KINDS) : null;
    if (tail !== null && !this.atWord("call")) this.expected('"call"');
    const info = (this.at("word") ? this.word.opcode : null) ?? this.expected("an instruction");
    this.advance();
    const atomic = (info.opcode === "load" || info.opcode === "store") && this.takeWord("atomic");
    const flags = this.parseFlags(info);
    if (info.opcode === "call" || info.opcode === "invoke" || info.opcode === "callbr")
      return this.parseCall(info, flags, tail);
    const inst = info.class === "memory" ? this.parseAccess(info, atomic) : this.parseOperandsOf(info);
    inst.flags |= flags;
    return inst;
  }

  private parseOperandsOf(info: OpcodeInfo): Instruction {
    switch (info.class) {
      case "terminator":
        return this.parseTerminator(info);
      case "binary":
      case "compare": {
        const predicate = info.class === "compare" ? this.parsePredicate(info) : 0;
        const lhs = this.parseTypedValue();
        this.expect(",");
        const operands = [lhs, this.parseValue(lhs.type)];
        const inst = make(info, resultType(info, operands), operands);
        inst.detail = predicate;
        return inst;
      }
      case "cast": {
        const value = this.parseTypedValue();
        this.expectWord("to");
        return make(info, this.parseType(), [value]);
      }
      case "pad":
        return this.parseExceptionHandling(info);
      default:
        return this.parseOther(info);
    }
  }

  private parseOther(info: OpcodeInfo): Instruction {
    switch (info.opcode) {
      case "getelementptr": {
        const sourceType = this.parseType();
        const operands = [this.parseNextOperand()];
        while (this.hasAnotherOperand()) operands.push(this.parseTypedValue());
        const gep = make(info, gepResultType(operands), operands);
        gep.detailType = sourceType;
        return gep;
      }
      case "alloca":
        return this.parseAlloca(info);
      case "phi":
        return this.parsePhi(info);
      case "fence": {
        const fence = make(info, voidType, []) as FenceInst;
        this.parseAtomicity(fence);
        return fence;
      }
      case "va_arg": {
        const list = this.parseTypedValue();
        this.expect(",");
        return make(info, this.parseType(), [list]);
      }
      case "extractvalue":
      case "insertvalue": {
        const operands = [this.parseTypedValue()];
        const { type } = operands[0];
        if (info.opcode === "insertvalue") operands.push(this.parseNextOperand());
        const path: number[] = [];
        while (this.hasAnotherOperand()) path.push(this.parseUnsigned());
        if (path.length === 0) this.expected("an index");
        const inst = make(info, (info.opcode === "extractvalue" && typeAtPath(type, path)) || type, operands);
        inst.details = path;
        return inst;
      }
      default: {
        const count = info.opcode === "fneg" || info.opcode === "freeze" ? 1 : info.opcode === "extractelement" ? 2 : 3;
        const operands = [this.parseTypedValue()];
        while (operands.length < count) operands.push(this.parseNextOperand());
        return make(info, resultType(info, operands), operands);
      }
    }
  }

  private parseTerminator(info: OpcodeInfo): Instruction {
    switch (info.opcode) {
      case "br": {
        if (this.atWord("label")) return make(info, voidType, [this.parseLabel()]);
        const condition = this.parseTypedValue();
        this.expect(",");
        const trueTarget = this.parseLabel();
        this.expect(",");
        return make(info, voidType, [condition, trueTarget, this.parseLabel()]);
      }
      case "ret": {
        const { start } = this;
        const type = this.parseTypeOrVoid();
        if (type !== this.fn?.returnType) this.fail(`the function returns ${this.fn?.returnType}, not ${type}`, start);
        return make(info, voidType, type === voidType ? [] : [this.parseValue(type)]);
      }
      case "switch": {
        const operands = [this.parseTypedValue()];
        this.expect(",");
        operands.push(this.parseLabel());
        this.expect("[");
        while (!this.take("]")) {
          operands.push(this.parseTypedConstant());
          this.expect(",");
          operands.push(this.parseLabel());
        }
        return make(info, voidType, operands);
      }
      case "indirectbr": {
        const address = this.parseTypedValue();
        this.expect(",");
        return make(info, voidType, [address, ...this.parseLabels()]);
      }
      case "resume":
        return make(info, voidType, [this.parseTypedValue()]);
      case "unreachable":
        return make(info, voidType, []);
      default:
        return this.parseExceptionHandling(info);
    }
  }

  private parsePhi(info: OpcodeInfo): Instruction {
    const type = this.parseType();
    const values: Value[] = [];
    const blocks: BasicBlock[] = [];
    for (let more = this.at("["); more; more = this.hasAnotherOperand()) {
      this.expect("[");
      values.push(this.parseValue(type));
      this.expect(",");
      blocks.push(this.parseBlockName());
      this.expect("]");
    }
    const phi = make(info, type, values);
    phi.details = blocks.slice();
    return phi;
  }

  private parseAlloca(info: OpcodeInfo): Instruction {
    const type = this.parseType();
    let count: Value | null = null;
    let align = 0;
    let resultType = ptr;
    while (this.hasAnotherOperand())
      if (align === 0 && resultType === ptr && this.takeWord("align")) align = this.parseAlignment();
      else if (this.atWord("addrspace")) resultType = pointerType(this.parseAddressSpace(0));
      else if (count === null && align === 0 && resultType === ptr) count = this.parseTypedValue();
      else this.expected("a metadata attachment");
    const alloca = make(info, resultType, [count ?? constInt(i32, 1)]) as AllocaInst;
    alloca.allocatedType = type;
    alloca.align = align;
    return alloca;
  }

  private parseAccess(info: OpcodeInfo, atomic: boolean): Instruction {
    let access: MemoryInst;
    if (info.opcode === "load") access = make(info, this.parseType(), [this.parseNextOperand()]) as MemoryInst;
    else if (info.opcode === "store")
      access = make(info, voidType, [this.parseTypedValue(), this.parseNextOperand()]) as MemoryInst;
    else access = this.parseUpdate(info);
    if (atomic) this.parseAtomicity(access);
    if (this.hasAnotherOperand()) {
      this.expectWord("align");
      access.align = this.parseAlignment();
    } else if (atomic) this.expected(`the alignment of an atomic ${info.opcode}`);
    return access;
  }

  private parseUpdate(info: OpcodeInfo): MemoryInst {
    const isExchange = info.opcode === "cmpxchg";
    const operation = isExchange ? "" : (this.takeOneOf(ATOMIC_OPERATIONS) ?? this.expected("an atomic operation"));
    const operands = [this.parseTypedValue(), this.parseNextOperand()];
    if (isExchange) operands.push(this.parseNextOperand());
    const { type } = operands[1];
    const update = make(info, isExchange ? structType([type, i1]) : type, operands) as MemoryInst;
    this.parseAtomicity(update);
    if (update.opcode === "cmpxchg") update.failureOrdering = this.parseOrdering();
    else if (update.opcode === "atomicrmw") update.operation = operation;
    return update;
  }

  private parseAtomicity(inst: MemoryInst | FenceInst): void {
    if (this.takeWord("syncscope")) {
      this.expect("(");
      inst.syncScope = this.parseString();
      this.expect(")");
    }
    inst.ordering = this.parseOrdering();
  }

  private parseOrdering(): AtomicOrdering {
    return this.takeOneOf(ORDERINGS) ?? this.expected("an atomic ordering");
  }
}
