/** The metadata on instructions that optimisers act on. */
import type { Instruction } from "../instruction-types.ts";
import { MDNode, type MDOperand, ValueMetadata } from "../metadata.ts";
import type { Opcode } from "../opcodes.ts";
import { i64, scalarType, type Type } from "../types.ts";
import type { Value } from "../value.ts";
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

const constantOperand = (operand: MDOperand | undefined): Value | null =>
  operand instanceof ValueMetadata ? operand.value : null;

export function integerOperand(operand: MDOperand | undefined): bigint | null {
  const value = constantOperand(operand);
  return value?.kind === "int" ? value.value : null;
}

/** Pairs of different bounds, in order and with gaps between them. A pair may wrap around. */
function isRangeList(operands: readonly MDOperand[], type: Type): boolean {
  const bounds = operands.flatMap((bound) =>
    constantOperand(bound)?.type === type ? (integerOperand(bound) ?? []) : [],
  );
  if (bounds.length !== operands.length || bounds.length === 0 || bounds.length % 2 !== 0) return false;
  return bounds.every((bound, index) =>
    index % 2 === 1
      ? bound !== bounds[index - 1]
      : index === 0 || (bound > bounds[index - 1] && bound > bounds[index - 2]),
  );
}

const isAccessGroup = (node: MDOperand): boolean =>
  node instanceof MDNode && node.distinct && node.operands.length === 0;

function isScope(node: MDOperand): boolean {
  return node instanceof MDNode && node.operands.length <= 3 && node.operands[1] instanceof MDNode;
}

function checkBranchWeights(inst: Instruction, { operands }: MDNode): void {
  if (typeof operands[0] !== "string") fail(inst, "!prof must start with the name of its kind");
  const ways =
    inst.opcode === "select" ? 2 : inst.isTerminator && inst.opcode !== "invoke" ? inst.successors.length : null;
  if (operands[0] !== "branch_weights" || ways === null) return;
  const weights = operands.filter((operand) => typeof operand !== "string").length;
  if (weights !== ways) fail(inst, `there are ${weights} branch weights for ${ways} ways to go`);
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
    case "range":
      return isRangeList(operands, scalarType(inst.type));
    case "nonnull":
      return inst.type.kind === "ptr" && operands.length === 0;
    case "align":
    case "dereferenceable":
    case "dereferenceable_or_null": {
      const bytes = operands.length === 1 ? constantOperand(operands[0]) : null;
      if (inst.type.kind !== "ptr" || bytes?.kind !== "int" || bytes.type !== i64) return false;
      return name !== "align" || (bytes.value > 0n && (bytes.value & (bytes.value - 1n)) === 0n);
    }
    case "fpmath": {
      const accuracy = operands.length === 1 ? constantOperand(operands[0]) : null;
      const isPositive = accuracy?.kind === "float" && accuracy.value > 0;
      return isPositive && scalarType(inst.type).kind !== "int" && inst.type.kind !== "void";
    }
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
