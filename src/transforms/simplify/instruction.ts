/** Finds a constant or an existing value that may stand for an instruction. Nothing is created or changed. */
import type { DominatorTree } from "../../analysis/index.ts";
import {
  type CallInst,
  constantElement,
  constPoison,
  constZero,
  type ExtractElementInst,
  type ExtractValueInst,
  foldICmp,
  foldInstruction,
  type Instruction,
  type IntPredicate,
  isBinary,
  isCast,
  isOpcode,
  isZeroConstant,
  type PhiInst,
  type SelectInst,
  sameValue,
  type Value,
} from "../../ir/index.ts";
import { intConstant, simplifyBinary, simplifyCast } from "./arithmetic.ts";
import { simplifyCompare } from "./compare.ts";
import { loadedConstant } from "./constant-load.ts";
import { isWellDefined } from "./facts.ts";

/** How far a chain of insertions is searched for a member. */
const MAX_INSERTIONS = 64;
/** How far two addresses are compared. */
const MAX_STEPS = 4;

/** For each integer minimum and maximum, the comparison under which it gives its first operand. */
const EXTREMES: ReadonlyMap<string, IntPredicate> = new Map([
  ["smin", "slt"],
  ["smax", "sgt"],
  ["umin", "ult"],
  ["umax", "ugt"],
] as const);

/** With `dominators`, more phis are recognised. */
export function simplifiedValue(inst: Instruction, dominators?: () => DominatorTree): Value | null {
  const value = applyRules(inst, dominators);
  // Unreachable code may define a value by itself.
  return value === inst ? null : value;
}

function applyRules(inst: Instruction, dominators?: () => DominatorTree): Value | null {
  switch (inst.opcode) {
    case "store":
    case "br":
    case "alloca":
      return null;
    case "load":
      return loadedConstant(inst);
    case "phi":
      return simplifyPhi(inst, dominators);
    case "call":
      return simplifyCall(inst);
    case "getelementptr":
      for (let index = inst.operandUses.length - 1; index > 0; index--)
        if (!isZeroConstant(inst.operandUses[index].value)) return null;
      return inst.pointer.type === inst.type ? inst.pointer : null;
    case "icmp":
      return foldInstruction(inst) ?? simplifyCompare(inst);
    default:
      return applyRarerRules(inst);
  }
}

/** Apart, so that the engine optimises the common rules early, and need not start again when it meets one of these. */
function applyRarerRules(inst: Instruction): Value | null {
  switch (inst.opcode) {
    case "select":
      return foldInstruction(inst) ?? simplifySelect(inst);
    case "freeze":
      if (inst.value.kind === "undef" || inst.value.kind === "poison")
        return inst.type.kind === "int" ? constZero(inst.type) : null;
      return isWellDefined(inst.value) ? inst.value : null;
    case "fneg":
      return isOpcode(inst.value, "fneg") ? inst.value.value : foldInstruction(inst);
    case "extractvalue":
      return foldInstruction(inst) ?? insertedMember(inst);
    case "extractelement":
      return foldInstruction(inst) ?? insertedLane(inst);
    default:
      return (
        foldInstruction(inst) ?? (isBinary(inst) ? simplifyBinary(inst) : isCast(inst) ? simplifyCast(inst) : null)
      );
  }
}

function simplifyPhi(phi: PhiInst, dominators?: () => DominatorTree): Value | null {
  let common: Value | null = null;
  let skipped: Value | null = null;
  for (let index = 0; index < phi.operandUses.length; index++) {
    const { value } = phi.operandUses[index];
    if (value === phi) continue;
    if (value.kind === "undef") skipped = value;
    else if (value.kind === "poison") skipped ??= value;
    else if (common === null) common = value;
    else if (!sameValue(common, value)) return null;
  }
  if (common === null) return skipped ?? constPoison(phi.type);
  if (skipped === null) return common;
  // Poison may not take the place of undef, and the value must exist on the edges that did not bring it.
  if (skipped.kind === "undef" && !isWellDefined(common)) return null;
  if (common.kind !== "instruction") return common;
  return common.parent !== phi.parent && dominators?.().isAvailableAt(common, phi) ? common : null;
}

/** Whether `special` is worked out just as `general` is, but for a step by `index`. */
function isAddressWithout(index: Value, general: Value, special: Value): boolean {
  for (let step = 0; step < MAX_STEPS && isOpcode(general, "getelementptr"); step++) {
    const { indices, sourceType, flags, pointer } = general;
    if (pointer === special) return indices.every((each) => each === index);
    if (!isOpcode(special, "getelementptr") || special.sourceType !== sourceType || special.flags !== flags)
      return false;
    const others = special.indices;
    if (others.length !== indices.length || others.some((each, at) => each !== indices[at])) return false;
    [general, special] = [pointer, special.pointer];
  }
  return false;
}

function simplifySelect({ condition, trueValue, falseValue }: SelectInst): Value | null {
  const known = intConstant(condition);
  if (known !== null) return known.isZero ? falseValue : trueValue;
  if (trueValue === falseValue || falseValue.kind === "poison" || condition.kind === "undef") return trueValue;
  if (trueValue.kind === "poison") return falseValue;
  if (falseValue.kind === "undef" && isWellDefined(trueValue)) return trueValue;
  if (trueValue.kind === "undef" && isWellDefined(falseValue)) return falseValue;
  if (condition.type === trueValue.type) {
    const yieldsTrue = trueValue === condition || intConstant(trueValue)?.isOne;
    if (yieldsTrue && (falseValue === condition || isZeroConstant(falseValue))) return condition;
  }
  if (!isOpcode(condition, "icmp")) return null;
  const { lhs, rhs, predicate } = condition;
  if (trueValue.type.kind === "ptr" && isZeroConstant(rhs)) {
    if (predicate === "eq") return isAddressWithout(lhs, falseValue, trueValue) ? falseValue : null;
    return (predicate === "ne" || predicate === "ugt") && isAddressWithout(lhs, trueValue, falseValue)
      ? trueValue
      : null;
  }
  // Equal pointers need not be interchangeable.
  if (trueValue.type.kind !== "int") return null;
  if (!(lhs === trueValue && rhs === falseValue) && !(lhs === falseValue && rhs === trueValue)) return null;
  return predicate === "eq" ? falseValue : predicate === "ne" ? trueValue : null;
}

function simplifyCall(call: CallInst): Value | null {
  const { intrinsic } = call;
  const predicate = intrinsic === null ? undefined : EXTREMES.get(intrinsic);
  if (predicate === undefined) return null;
  const [a, b] = call.args;
  const first = a === b ? null : foldICmp(predicate, a, b);
  return a === b ? a : first?.kind === "int" ? (first.isZero ? b : a) : null;
}

function insertedMember({ aggregate, path }: ExtractValueInst): Value | null {
  let source = aggregate;
  for (let step = 0; step < MAX_INSERTIONS && isOpcode(source, "insertvalue"); step++) {
    const inserted = source.path;
    const overlaps = inserted.every((index, depth) => depth >= path.length || index === path[depth]);
    if (overlaps) return inserted.length === path.length ? source.value : null;
    source = source.aggregate;
  }
  return path.reduce((part: Value | null, index) => part && constantElement(part, index), source);
}

function insertedLane({ vector, index }: ExtractElementInst): Value | null {
  if (index.kind !== "int") return null;
  let source = vector;
  for (let step = 0; step < MAX_INSERTIONS && isOpcode(source, "insertelement"); step++) {
    if (source.index.kind !== "int") return null;
    if (source.index.unsigned === index.unsigned) return source.value;
    source = source.vector;
  }
  return constantElement(source, Number(index.unsigned));
}
