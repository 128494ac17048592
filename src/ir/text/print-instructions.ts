import { type AttributeSet, attributeText } from "../attributes.ts";
import type { CallLike, FenceInst, Instruction, MemoryInst } from "../instruction-types.ts";
import type { DebugRecord } from "../metadata.ts";
import { Flag } from "../opcodes.ts";
import { quote } from "../strings.ts";
import { i32, type Type, voidType } from "../types.ts";
import { MetadataPrinter } from "./print-metadata.ts";

/** With a space before it, unless it is empty. */
export const spaced = (text: string | null): string => (text === null || text === "" ? "" : ` ${text}`);

export const spacedAttributes = (set: AttributeSet): string => (set.isEmpty ? "" : ` ${set.toString()}`);

export const alignment = (align: number): string => (align === 0 ? "" : `, align ${align}`);

function atomicity({ syncScope, ordering }: MemoryInst | FenceInst): string {
  if (ordering === null) return "";
  return `${syncScope === null ? "" : ` syncscope(${quote(syncScope)})`} ${ordering}`;
}

export class InstructionPrinter extends MetadataPrinter {
  /** The numbers of the attribute groups, by their text. */
  protected readonly groups = new Map<string, number>();
  private readonly groupOfSet = new Map<AttributeSet, string>();

  /** ` #3`, or nothing for an empty set. */
  protected group(attributes: AttributeSet): string {
    if (attributes.isEmpty) return "";
    let reference = this.groupOfSet.get(attributes);
    if (reference === undefined) {
      const text = attributes.list.map((entry) => attributeText(entry, true)).join(" ");
      if (!this.groups.has(text)) this.groups.set(text, this.groups.size);
      reference = ` #${this.groups.get(text)}`;
      this.groupOfSet.set(attributes, reference);
    }
    return reference;
  }

  /** Of a function or a callee. */
  protected codeAddressSpace(type: Type): string {
    const space = type.kind === "ptr" ? type.addressSpace : 0;
    return space === 0 && (this.module?.dataLayout.programAddressSpace ?? 0) === 0 ? "" : ` addrspace(${space})`;
  }

  /** Whole lines. */
  protected records(records: readonly DebugRecord[]): string {
    let text = "";
    for (const { name, operands } of records)
      text += `    #${name}(${operands.map((operand) => this.metadata(operand)).join(", ")})\n`;
    return text;
  }

  instruction(inst: Instruction): string {
    const name = inst.type === voidType ? "" : `${this.value(inst)} = `;
    return name + this.operation(inst) + this.location(inst) + this.attachments(inst.attachments, ", ");
  }

  protected location({ debugLoc }: Instruction): string {
    return debugLoc === null ? "" : `, !dbg ${this.metadata(debugLoc)}`;
  }

  private operandList(inst: Instruction, from = 0, end = inst.operandCount): string {
    let text = "";
    for (let index = from; index < end; index++) text += (index === from ? "" : ", ") + this.typed(inst.operand(index));
    return text;
  }

  protected operation(inst: Instruction): string {
    const flags = inst.flags === 0 ? "" : this.flags(inst.opcode, inst.flags);
    const head = inst.opcode + flags;
    switch (inst.opcode) {
      case "load":
      case "store": {
        const start = inst.ordering === null ? head : `${inst.opcode} atomic${flags}`;
        const first = inst.opcode === "load" ? inst.type.text : this.typed(inst.value);
        return `${start} ${first}, ${this.typed(inst.pointer)}${atomicity(inst)}${alignment(inst.align)}`;
      }
      case "getelementptr":
        return `${head} ${inst.sourceType.text}, ${this.operandList(inst)}`;
      case "br":
        return `br ${this.operandList(inst)}`;
      case "call":
      case "invoke":
      case "callbr":
        return this.call(inst, head);
      case "icmp":
      case "fcmp":
        return `${head} ${inst.predicate} ${this.typed(inst.lhs)}, ${this.value(inst.rhs)}`;
      case "alloca": {
        const { count, type } = inst;
        const size = count.kind === "int" && count.type === i32 && count.isOne ? "" : `, ${this.typed(count)}`;
        const space = type.kind === "ptr" && type.addressSpace !== 0 ? `, addrspace(${type.addressSpace})` : "";
        return `${head} ${inst.allocatedType.text}${size}${alignment(inst.align)}${space}`;
      }
      case "phi": {
        const entries = inst.incoming.map(({ value, block }) => ` [ ${this.value(value)}, ${this.localName(block)} ]`);
        return `${head} ${inst.type.text}${entries.join(",")}`;
      }
      case "ret":
        return inst.returnValue === null ? "ret void" : `ret ${this.typed(inst.returnValue)}`;
      default:
        if (inst.info.class === "binary")
          return `${head} ${this.typed(inst.operand(0))}, ${this.value(inst.operand(1))}`;
        if (inst.info.class === "cast") return `${head} ${this.typed(inst.operand(0))} to ${inst.type.text}`;
        return head + this.rareOperands(inst);
    }
  }

  private rareOperands(inst: Instruction): string {
    const last = inst.operandCount - 1;
    switch (inst.opcode) {
      case "switch": {
        const cases = inst.cases.map(({ value, target }) => `\n    ${this.typed(value)}, ${this.typed(target)}`);
        return ` ${this.operandList(inst, 0, 2)} [${cases.join("")}\n  ]`;
      }
      case "indirectbr":
        return ` ${this.typed(inst.operand(0))}, [${this.operandList(inst, 1)}]`;
      case "extractvalue":
      case "insertvalue":
        return ` ${this.operandList(inst)}, ${inst.path.join(", ")}`;
      case "va_arg":
        return ` ${this.operandList(inst)}, ${inst.type}`;
      case "fence":
        return atomicity(inst);
      case "cmpxchg":
        return ` ${this.operandList(inst)}${atomicity(inst)} ${inst.failureOrdering}${alignment(inst.align)}`;
      case "atomicrmw":
        return ` ${inst.operation} ${this.operandList(inst)}${atomicity(inst)}${alignment(inst.align)}`;
      case "landingpad": {
        const clauses = inst.operands.map(
          (clause) => `${clause.type.kind === "array" ? "filter" : "catch"} ${this.typed(clause)}`,
        );
        return [` ${inst.type}`, ...((inst.flags & Flag.cleanup) === 0 ? [] : ["cleanup"]), ...clauses].join(
          "\n          ",
        );
      }
      case "catchswitch": {
        const handlers = this.operandList(inst, 1, inst.unwindsToCaller ? last + 1 : last);
        const target = inst.unwindsToCaller ? "to caller" : this.typed(inst.operand(last));
        return ` within ${this.value(inst.operand(0))} [${handlers}] unwind ${target}`;
      }
      case "catchpad":
      case "cleanuppad":
        return ` within ${this.value(inst.operand(0))} [${this.operandList(inst, 1)}]`;
      case "catchret":
        return ` from ${this.value(inst.operand(0))} to ${this.typed(inst.operand(1))}`;
      case "cleanupret":
        return ` from ${this.value(inst.operand(0))} unwind ${last === 0 ? "to caller" : this.typed(inst.operand(1))}`;
      default:
        return spaced(this.operandList(inst));
    }
  }

  private call(call: CallLike, head: string): string {
    const { functionType, callee, paramAttributes, argCount, tail } = call;
    let text =
      (tail === null ? head : `${tail} ${head}`) +
      spaced(call.callingConvention) +
      spacedAttributes(call.returnAttributes);
    if (call.opcode !== "callbr") text += this.codeAddressSpace(callee.type);
    text += ` ${(functionType.variadic ? functionType : call.type).text} ${this.value(callee)}(`;
    for (let index = 0; index < argCount; index++) {
      const arg = call.operand(index);
      const attributes = index < paramAttributes.length ? spacedAttributes(paramAttributes[index]) : "";
      text += `${index === 0 ? "" : ", "}${arg.type.text}${attributes} ${this.value(arg)}`;
    }
    if (tail === "musttail" && call.parent?.parent?.functionType.variadic) text += argCount === 0 ? "..." : ", ...";
    text += `)${this.group(call.attributes)}`;
    const bundles = call.bundles.map(({ tag, operands }) => `${quote(tag)}(${this.typedList(operands)})`);
    if (bundles.length > 0) text += ` [ ${bundles.join(", ")} ]`;
    if (call.opcode === "call") return text;
    const [normal, ...others] = call.successors;
    const rest = call.opcode === "invoke" ? `unwind ${this.typedList(others)}` : `[${this.typedList(others)}]`;
    return `${text}\n          to ${this.typed(normal)} ${rest}`;
  }
}
