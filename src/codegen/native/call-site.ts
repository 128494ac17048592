/** Tells LLVM what the call of a fast version does not do, so that it compiles the rest of the host as it would have. */

import {
  type Attribute,
  attribute,
  type CallInst,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isConstant,
  isOpcode,
  stringAttribute,
  type Value,
} from "../../ir/index.ts";
import { isComputation } from "../../transforms/edit/speculate.ts";
import { setWeights } from "../../transforms/edit/weights.ts";
import type { FastVersion } from "../fast-version.ts";
import { blocksOf } from "./extract.ts";

/** What LLVM's inliner charges for an instruction. */
const INSTRUCTION_COST = 5;
/** To set and read the slot that says where the original loop takes over, and to start there. Counted in LLVM 22's remarks. */
const HAND_OVER_INSTRUCTIONS = 6;
/** A call that passes the size test is long, so the registers and the layout should favour one that does not. */
const [TAKEN, NOT_TAKEN] = [1, 100];
const FIRST_WITH_CAPTURES = 21;

/** Casts cost nothing but for `sext`, and a comparison with its `select` becomes one minimum or maximum. */
const isCharged = ({ opcode, info }: Instruction): boolean =>
  (info.class !== "cast" || opcode === "sext") && opcode !== "freeze" && opcode !== "select" && opcode !== "phi";

/** Whether the check only reads fields through it, and takes its address. */
function isOnlyRead(pointer: Value): boolean {
  const derived = new Set([pointer]);
  for (const { instructionUsers } of derived)
    for (const user of instructionUsers)
      if (user.opcode === "getelementptr") derived.add(user);
      else if (user.opcode !== "load" && user.opcode !== "ptrtoint") return false;
  return true;
}

/**
 * The test in the host widens the sizes and moves them by constants. The fast version does that again, so that it takes
 * the values which the original loops need anyway, and the host has no others to keep.
 */
export function repeatConversions({ roughTest, area }: FastVersion): void {
  const blocks = blocksOf(area);
  for (const value of roughTest.toReversed()) {
    const uses = value.uses.filter(({ user }) => user.kind === "instruction" && blocks.has(user.block));
    // Two freezes of one value may differ.
    if (uses.length === 0 || !isComputation(value) || value.opcode === "freeze") continue;
    if (value.operands.filter((operand) => !isConstant(operand)).length > 1) continue;
    const copy = new IRBuilder().atStart(area.entry).insert(value.clone());
    for (const use of uses) use.set(copy);
  }
}

/** The check compares addresses, but only to choose between two ways to the same result. */
export function describePointers(fn: IRFunction, { keepsPointers }: FastVersion): void {
  if (keepsPointers) return;
  const isNew = fn.module.llvmVersion >= FIRST_WITH_CAPTURES;
  const uncaptured: Attribute = isNew ? attribute("captures", "none") : attribute("nocapture");
  for (const arg of fn.args.filter(({ type }) => type.kind === "ptr"))
    arg.attributes = arg.attributes.with(uncaptured, ...(isOnlyRead(arg) ? ["readonly"] : []));
}

/**
 * LLVM would fold the test before the original loops into each of the two ways that lead there. Neither copy then
 * dominates the loops, so it no longer knows that their lengths are positive, and keeps their subscripts in 32 bits.
 * A side effect where the ways meet stops that, and becomes no code.
 */
export function keepLoopGuards({ area: { refusal } }: FastVersion): void {
  if (refusal && !refusal.erased) new IRBuilder().atStart(refusal.successors[0]).intrinsic("sideeffect", [], []);
}

/** The call, the branch on its result and the test before it count for nothing when the host is to be inlined. */
export function hideCost(call: CallInst, { roughTest }: FastVersion): void {
  const handsOver = call.args.some((arg) => isOpcode(arg, "alloca"));
  const cost = INSTRUCTION_COST * (1 + roughTest.filter(isCharged).length + (handsOver ? HAND_OVER_INSTRUCTIONS : 0));
  call.attributes = call.attributes.with(stringAttribute("call-inline-cost", `${-cost}`));
  const branch = call.block.predecessors[0].terminator;
  if (isOpcode(branch, "br") && branch.condition?.kind !== "int") setWeights(branch, TAKEN, NOT_TAKEN);
}
