/** The metadata on instructions that optimisers act on. */
import type { Instruction } from "../instruction-types.ts";
import { MDNode, type MDOperand, ValueMetadata } from "../metadata.ts";
import type { Opcode } from "../opcodes.ts";
import { scalarType } from "../types.ts";
import { fail } from "./fault.ts";

const CALLS: readonly Opcode[] = ["call", "invoke", "callbr"];
const CARRIERS: ReadonlyMap<string, readonly Opcode[]> = new Map([
  ["range", ["load", ...CALLS]],
  ["nonnull", ["load"]],
  ["align", ["load"]],
  ["dereferenceable", ["load", "inttoptr"]],
  ["dereferenceable_or_null", ["load", "inttoptr"]],
  ["invariant.group", ["load", "store"]],
  ["tbaa", ["load", "store", "va_arg", "atomicrmw", "cmpxchg", ...CALLS]],
  ["memprof", CALLS],
  ["callsite", CALLS],
]);

export function integerOperand(operand: MDOperand | undefined): bigint | null {
  return operand instanceof ValueMetadata && operand.value.kind === "int" ? operand.value.value : null;
}

const isAccessGroup = (node: MDOperand): boolean =>
  node instanceof MDNode && node.distinct && node.operands.length === 0;

function isScope(node: MDOperand): boolean {
  return node instanceof MDNode && node.operands.length <= 3 && node.operands[1] instanceof MDNode;
}

function checkBranchWeights(inst: Instruction, { operands }: MDNode): void {
  if (typeof operands[0] !== "string") fail(inst, "!prof must start with the name of its kind");
  if (operands[0] !== "branch_weights" || !inst.isTerminator || inst.opcode === "invoke") return;
  const weights = operands.filter((operand) => typeof operand !== "string").length;
  if (weights !== inst.successors.length)
    fail(inst, `there are ${weights} branch weights for ${inst.successors.length} successors`);
}

function fits(inst: Instruction, name: string, node: MDNode): boolean {
  const { operands } = node;
  switch (name) {
    case "tbaa":
      // A tag that starts with a name is the old form, which LLVM upgrades.
      return (
        typeof operands[0] === "string" ||
        operands.length < 3 ||
        (operands.length <= 5 && operands[1] instanceof MDNode && integerOperand(operands[2]) !== null)
      );
    case "range": {
      const type = scalarType(inst.type);
      const bounds = operands.every((bound) => bound instanceof ValueMetadata && bound.value.type === type);
      return bounds && operands.length > 0 && operands.length % 2 === 0;
    }
    case "nonnull":
      return inst.type.kind === "ptr";
    case "align":
    case "dereferenceable":
    case "dereferenceable_or_null":
      return inst.type.kind === "ptr" && operands.length === 1 && integerOperand(operands[0]) !== null;
    case "fpmath":
      return scalarType(inst.type).kind !== "int" && inst.type.kind !== "void" && operands.length === 1;
    case "alias.scope":
    case "noalias":
      return operands.every(isScope);
    case "llvm.access.group":
      return isAccessGroup(node) || operands.every(isAccessGroup);
    case "annotation":
    case "memprof":
      return operands.length > 0;
    default:
      return true;
  }
}

export function checkAttachments(inst: Instruction): void {
  for (let index = 0; index < inst.attachments.length; index++) {
    const { name, node } = inst.attachments[index];
    if (CARRIERS.get(name)?.includes(inst.opcode) === false) fail(inst, `!${name} does not apply to ${inst.opcode}`);
    if (!fits(inst, name, node)) fail(inst, `the !${name} of this instruction is malformed`);
    if (name === "prof") checkBranchWeights(inst, node);
  }
}
