/**
 * One bounds check for neighbouring elements, such as the channels of a pixel or the two ends of an interpolation. Giving
 * up leaves no trace, so a check may be made early wherever it is sure to come. The loads then stand in one block.
 */

import {
  type BasicBlock,
  type BrInst,
  type CallInst,
  constInt,
  constZero,
  Flag,
  IRBuilder,
  type IRFunction,
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { keepOnlySuccessor } from "../../transforms/edit/cfg.ts";
import type { Exit } from "../runtime/contract.ts";
import { asGiveUp, runsOf } from "./runs.ts";

/** Of `root + offset`, against `length`. */
interface Check {
  readonly branch: BrInst;
  readonly giveUp: CallInst;
  readonly index: Value;
  readonly root: Value;
  readonly offset: number;
  readonly length: Value;
}

/** Further apart than this, elements are no neighbours, and the sums below could overflow. */
const MAX_OFFSET = 2 ** 16;

function checkIn({ terminator: branch }: BasicBlock): Check | undefined {
  if (branch.opcode !== "br" || !branch.condition || !isOpcode(branch.condition, "icmp")) return undefined;
  const [giveUp, [index, length]] = [asGiveUp(branch.successors[1].first), branch.condition.operands];
  if (branch.condition.predicate !== "ult" || !giveUp || giveUp.block.predecessors.length > 1) return undefined;
  let [root, offset] = [index, 0];
  while ((isOpcode(root, "add") || isOpcode(root, "sub")) && root.rhs.kind === "int")
    [root, offset] = [root.lhs, offset + (root.opcode === "add" ? 1 : -1) * root.rhs.number];
  // An array's length is a natural number, but the limits of other tests are constants that need not be.
  const isLength = length.kind !== "int" || length.value >= 0n;
  return isLength && Math.abs(offset) < MAX_OFFSET ? { branch, giveUp, index, root, offset, length } : undefined;
}

/** `checks` are in the order in which they run. */
function merge(checks: readonly Check[]): void {
  const [{ branch, giveUp, root, length }] = checks;
  const sorted = checks.toSorted((a, b) => a.offset - b.offset);
  const [lowest, highest] = [sorted[0], sorted[sorted.length - 1]];
  const b = new IRBuilder(branch);
  const plus = (value: Value, amount: number): Value =>
    amount === 0 ? value : b.add(value, constInt(value.type, amount), { flags: Flag.nsw });
  const first = plus(root, lowest.offset);
  const room = b.intrinsic("smax", [root.type], [plus(length, lowest.offset - highest.offset), constZero(root.type)]);
  branch.operandUses[0].set(b.icmp("ult", first, room));
  const exit = b.before(giveUp).select(b.icmp("ult", first, length), highest.giveUp.args[0], lowest.giveUp.args[0]);
  giveUp.operandUses[0].set(exit);
  for (const later of checks.slice(1)) keepOnlySuccessor(later.branch.block, later.branch.successors[0]);
}

/** Says whether it has merged any of the checks whose indices are `wanted`. */
export function mergeChecks(fn: IRFunction, exits: readonly Exit[], isWanted: (index: Value) => boolean): boolean {
  const groups: Check[][] = [];
  for (const run of runsOf(fn.blocks, exits)) {
    const byRoot = new Map<Value, Check[][]>();
    for (const block of run.slice(0, -1)) {
      const check = checkIn(block);
      if (check === undefined) continue;
      const alike = byRoot.get(check.root) ?? [];
      const group = alike.find(([{ length }]) => length === check.length);
      if (group) group.push(check);
      else byRoot.set(check.root, [...alike, [check]]);
    }
    groups.push(...[...byRoot.values()].flat().filter((group) => group.length > 1 && isWanted(group[0].root)));
  }
  groups.forEach(merge);
  return groups.length > 0;
}
