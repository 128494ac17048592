/** The metadata on instructions and globals that optimisers act on. */
import type { IRFunction } from "../function.ts";
import type { GlobalVariable } from "../globals.ts";
import type { Instruction } from "../instruction-types.ts";
import { constantOperand, integerOperand, MDNode, type MDOperand } from "../metadata.ts";
import type { Opcode } from "../opcodes.ts";
import { f32, i32, i64, ptr, scalarType, type Type } from "../types.ts";
import { fail } from "./fault.ts";
import { isTypeTag } from "./type-tags.ts";

const CALLS: readonly Opcode[] = ["call", "invoke", "callbr"];
const ACCESSES: readonly Opcode[] = ["load", "store", "atomicrmw", "cmpxchg", ...CALLS];
const CARRIERS: ReadonlyMap<string, readonly Opcode[]> = new Map([
  ["range", ["load", ...CALLS]],
  ["nonnull", ["load"]],
  ["align", ["load"]],
  ["dereferenceable", ["load", "inttoptr"]],
  ["dereferenceable_or_null", ["load", "inttoptr"]],
  ["invariant.group", ["load", "store"]],
  ["tbaa", ["va_arg", ...ACCESSES]],
  ["noalias.addrspace", ACCESSES],
  ["mmra", ["fence", ...ACCESSES]],
  ["callee_type", CALLS],
  ["nofree", ["inttoptr"]],
  ["memprof", CALLS],
  ["callsite", CALLS],
]);

/** Pairs of different bounds, in order and with gaps between them. A pair may wrap around. */
function isRangeList(operands: readonly MDOperand[], type: Type): boolean {
  const bounds = operands.flatMap((bound) =>
    constantOperand(bound)?.type === type ? (integerOperand(bound) ?? []) : [],
  );
  if (bounds.length !== operands.length || bounds.length === 0 || bounds.length % 2 !== 0) return false;
  const [start, end] = bounds.slice(-2);
  if (bounds.length > 2 && end < start && end >= bounds[0]) return false;
  return bounds.every((bound, index) =>
    index % 2 === 1
      ? bound !== bounds[index - 1]
      : index === 0 || (bound > bounds[index - 1] && bound > bounds[index - 2]),
  );
}

const isAccessGroup = (node: MDOperand): boolean =>
  node instanceof MDNode && node.distinct && node.operands.length === 0;

function isScope(node: MDOperand): boolean {
  const isNamed = (item: MDOperand, length: number): item is MDNode =>
    item instanceof MDNode &&
    item.operands.length <= length &&
    (item.operands[0] === item || typeof item.operands[0] === "string");
  return isNamed(node, 3) && isNamed(node.operands[1], 2);
}

function checkBranchWeights(inst: Instruction, { operands }: MDNode): void {
  if (typeof operands[0] !== "string") fail(inst, "!prof must start with the name of its kind");
  if (operands[0] !== "branch_weights") return;
  const weights = operands.slice(operands[1] === "expected" ? 2 : 1);
  const { opcode } = inst;
  const ways = opcode === "select" ? 2 : opcode === "call" ? 1 : inst.successors.length;
  if (weights.length !== ways && !(opcode === "invoke" && weights.length === 1))
    fail(inst, `there are ${weights.length} branch weights for ${ways} ways to go`);
  if (weights.some((weight) => integerOperand(weight) === null)) fail(inst, "a branch weight must be an integer");
}

function fits(inst: Instruction, name: string, node: MDNode): boolean {
  const { operands } = node;
  switch (name) {
    case "tbaa":
      return isTypeTag(node);
    case "noalias.addrspace":
      return isRangeList(operands, i32);
    case "captures":
      return inst.opcode === "store" && inst.value.type.kind === "ptr" && operands.length > 0;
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
      const isPositive = accuracy?.kind === "float" && accuracy.type === f32 && accuracy.value > 0;
      return isPositive && scalarType(inst.type).kind !== "int" && inst.type.kind !== "void";
    }
    case "alias.scope":
    case "noalias":
      return operands.every(isScope);
    case "llvm.access.group":
      return isAccessGroup(node) || operands.every(isAccessGroup);
    case "annotation":
      return operands.length > 0 && operands.every((item) => typeof item === "string" || item instanceof MDNode);
    case "memprof":
      return operands.length > 0 && operands.every((item) => item instanceof MDNode && item.operands.length >= 2);
    case "callsite":
      return operands.length > 0 && operands.every((item) => integerOperand(item) !== null);
    case "callee_type":
      return operands.every((item) => item instanceof MDNode);
    default:
      return true;
  }
}

export function checkAttachments(inst: Instruction): void {
  for (let index = 0; index < inst.attachments.length; index++) {
    const { name, node } = inst.attachments[index];
    // By far the commonest.
    if (name === "tbaa" && node.isSoundTag && inst.info.class === "memory") continue;
    if (CARRIERS.get(name)?.includes(inst.opcode) === false) fail(inst, `!${name} does not apply to ${inst.opcode}`);
    if (!fits(inst, name, node)) fail(inst, `the !${name} of this instruction is malformed`);
    if (
      name !== "llvm.loop" &&
      node.tag === "" &&
      node.operands.some((part) => part instanceof MDNode && part.tag === "DILocation")
    )
      fail(inst, `the !${name} of an instruction cannot hold a location`);
    if (name === "prof") checkBranchWeights(inst, node);
    else if (name === "tbaa") node.isSoundTag = true;
  }
}

export function checkFunctionAttachments(fn: IRFunction): void {
  const [kind, count] = fn.getMetadata("prof")?.operands ?? ["unknown"];
  if (
    kind !== "unknown" &&
    !(/^(?:synthetic_)?function_entry_count$/.test(String(kind)) && integerOperand(count) !== null)
  )
    fail(fn, 'the !prof of a function is "function_entry_count" and a count');
  const hash = fn.getMetadata("kcfi_type")?.operands;
  if (hash !== undefined && (hash.length !== 1 || constantOperand(hash[0])?.type !== i32))
    fail(fn, "!kcfi_type takes one i32");
}

export function checkVariableAttachments(variable: GlobalVariable): void {
  const associated = variable.getMetadata("associated")?.operands;
  const other = constantOperand(associated?.[0]);
  if (
    associated !== undefined &&
    (associated.length !== 1 || other === variable || (other?.type ?? ptr).kind !== "ptr")
  )
    fail(variable, "!associated takes one operand, a pointer to another global");
  const bounds = variable.getMetadata("absolute_symbol")?.operands.map(integerOperand);
  if (bounds !== undefined && (bounds.length === 0 || bounds.length % 2 !== 0 || bounds.includes(null)))
    fail(variable, "!absolute_symbol takes pairs of integers");
}
