/** What a program or its profile says of how often a branch is taken. */
import { type BrInst, constInt, type IRFunction, i32, isOpcode, mdTuple, type Value } from "../../ir/index.ts";

/** LLVM's for `__builtin_expect`, and the ratio from which it takes a branch for predictable. */
const [LIKELY, UNLIKELY, PREDICTABLE] = [2000, 1, 99];

export function setWeights(branch: BrInst, whenTrue: number, whenFalse: number): void {
  branch.setMetadata("prof", mdTuple(["branch_weights", constInt(i32, whenTrue), constInt(i32, whenFalse)]));
}

export function isPredictable(branch: BrInst): boolean {
  const operands = branch.getMetadata("prof")?.operands ?? [];
  const weights = operands.flatMap((weight) =>
    typeof weight === "object" && weight?.kind === "value" && weight.value.kind === "int"
      ? Number(weight.value.value)
      : [],
  );
  return weights.length === 2 && Math.max(...weights) > PREDICTABLE * Math.min(...weights);
}

/** The value that `llvm.expect` gives a condition, if it speaks of it. */
function expectedOf(condition: Value): boolean | undefined {
  if (isOpcode(condition, "call") && condition.intrinsic === "expect") {
    const [, expected] = condition.args;
    return expected.kind === "int" ? !expected.isZero : undefined;
  }
  if (!isOpcode(condition, "icmp") || condition.rhs.kind !== "int" || !condition.rhs.isZero) return undefined;
  const isNonZero = isOpcode(condition.lhs, "call") ? expectedOf(condition.lhs) : undefined;
  if (isNonZero === undefined || !["eq", "ne"].includes(condition.predicate)) return undefined;
  return isNonZero === (condition.predicate === "ne");
}

/** Puts each `llvm.expect` on its branch, since the call hides the condition and will go. */
export function weighExpectedBranches(fn: IRFunction): void {
  for (const { terminator } of fn.blocks) {
    if (terminator.opcode !== "br" || terminator.condition === null || terminator.getMetadata("prof")) continue;
    const expected = expectedOf(terminator.condition);
    if (expected !== undefined) setWeights(terminator, expected ? LIKELY : UNLIKELY, expected ? UNLIKELY : LIKELY);
  }
}
