/**
 * Rust's iterators give each item as an `Option`, which the loop then tests. Once `next` is inlined, that leaves values
 * which are chosen by a condition and tests of those choices. Here the tests become the condition itself, and past the
 * branch on it each choice becomes what was chosen.
 */
import { DominatorTree, underlyingObject } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type BrInst,
  constBool,
  constZero,
  foldInstruction,
  type ICmpInst,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i1,
  inverseIntPredicate,
  isOpcode,
  type Use,
  type Value,
} from "../../ir/index.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { prependPhi } from "../edit/make.ts";
import { isSpeculatable } from "../edit/speculate.ts";
import { blockOfUse } from "../edit/ssa.ts";
import { isNonNull } from "../simplify/facts.ts";

/** How many values are looked at to show that a pointer is not null, or to find what a branch has chosen. */
const MAX_VALUES = 64;

/** The pointer that a call promises not to be null. Rust says so each time it takes one out of a `NonNull`. */
function promisedBy(call: Instruction): Value | undefined {
  const test = call.opcode === "call" && call.intrinsic === "assume" ? call.operand(0) : call;
  return test !== call && isOpcode(test, "icmp") && test.predicate === "ne" && test.rhs.kind === "null"
    ? test.lhs
    : undefined;
}

function isNonNullAt(pointer: Value, block: BasicBlock, dominators: DominatorTree): boolean {
  const sources = new Map([[pointer, block]]);
  for (const [source, at] of sources) {
    const isPromised =
      source.kind !== "null" &&
      source.instructionUsers.some((test) =>
        test.instructionUsers.some(
          (call) => promisedBy(call) === source && dominators.isAvailableAt(call, at.terminator),
        ),
      );
    if (isPromised || isNonNull(source) || (isOpcode(source, "load") && source.getMetadata("nonnull"))) continue;
    if (sources.size > MAX_VALUES) return false;
    const add = (value: Value, where: BasicBlock): unknown => sources.has(value) || sources.set(value, where);
    if (isOpcode(source, "getelementptr") && source.hasFlag("inbounds")) add(source.pointer, at);
    else if (isOpcode(source, "select")) for (const arm of source.operands.slice(1)) add(arm, at);
    else if (isOpcode(source, "phi")) for (const { value, block: from } of source.incoming) add(value, from);
    else return false;
  }
  return true;
}

/** The test of one operand that `test` makes, if it is known for `operand` at the end of `block`. */
function outcomeOf(test: Instruction, operand: Value, block: BasicBlock, dominators: DominatorTree): Value | null {
  if (test.opcode === "icmp" && test.rhs.kind === "null" && (test.predicate === "eq" || test.predicate === "ne")) {
    const isKnown = operand.kind === "null" || isNonNullAt(operand, block, dominators);
    return isKnown ? constBool((operand.kind === "null") === (test.predicate === "eq")) : null;
  }
  if (operand.kind !== "int") return null;
  const copy = test.clone();
  copy.setOperand(0, operand);
  const outcome = foldInstruction(copy);
  copy.erase();
  return outcome;
}

/** `min(a, b) <= a`, which `split_at` checks of a chunk's length. */
function boundByMinimum({ lhs, rhs, predicate }: ICmpInst): Value | null {
  const isBound = isOpcode(lhs, "call") && lhs.intrinsic === "umin" && lhs.args.includes(rhs);
  return isBound && (predicate === "ule" || predicate === "ugt") ? constBool(predicate === "ule") : null;
}

/** A test of a choice, as a choice between the outcomes. */
function pushedIntoChoice(test: Instruction, dominators: DominatorTree): Value | null {
  const isTest = test.type === i1 && (test.opcode === "trunc" || test.opcode === "icmp");
  if (!isTest) return null;
  const [tested, other] = test.operands;
  const builder = new IRBuilder(test);
  if (test.opcode === "trunc" && isOpcode(tested, "zext"))
    return tested.value.type === i1 ? tested.value : builder.cast("trunc", tested.value, i1);
  if (test.opcode === "icmp" && other.kind !== "int" && other.kind !== "null") return boundByMinimum(test);
  if (test.opcode === "icmp" && isOpcode(tested, "ptrtoint") && other === constZero(other.type))
    return tested.type === test.fn.module.dataLayout.intPtrType() && /eq|ne/.test(test.predicate)
      ? builder.icmp(test.predicate, tested.value, constZero(tested.value.type))
      : null;
  if (isOpcode(tested, "phi")) {
    const outcomes = tested.incoming.map(({ value, block }) => outcomeOf(test, value, block, dominators));
    if (!outcomes.includes(null)) {
      const phi = prependPhi(tested.block, i1, test.name);
      for (const [at, { block }] of tested.incoming.entries()) phi.addIncoming(outcomes[at] ?? test, block);
      return phi;
    }
  }
  if (!isOpcode(tested, "select") || tested.condition.type !== i1)
    return outcomeOf(test, tested, test.block, dominators);
  const arms = [tested.trueValue, tested.falseValue];
  const known = arms.map((arm) => outcomeOf(test, arm, test.block, dominators));
  if (known.every((outcome) => outcome === null)) return null;
  const [ifTrue, ifFalse] = arms.map((arm, at) => known[at] ?? copyWith(test, [arm, other], test));
  return ifTrue === constBool(false) && ifFalse === constBool(true)
    ? builder.not(tested.condition)
    : builder.select(tested.condition, ifTrue, ifFalse);
}

function copyWith(original: Instruction, operands: readonly Value[], before: Instruction): Instruction {
  const copy = original.clone();
  for (let at = 0; at < copy.operandCount; at++) copy.setOperand(at, operands[at]);
  copy.insertBefore(before);
  return copy;
}

/** The conditions that are known once `condition` has turned out to be `outcome`. */
function factsFrom(condition: Value, outcome: boolean): Map<Value, boolean> {
  const facts = new Map([[condition, outcome]]);
  for (const [fact, holds] of facts) {
    if (fact.kind !== "instruction") continue;
    if (fact.opcode === "xor" && fact.rhs === constBool(true)) facts.set(fact.lhs, !holds);
    else if (fact.opcode === (holds ? "and" : "or")) for (const part of fact.operands) facts.set(part, holds);
    else if (fact.opcode === "select" && fact.operands.slice(1).includes(constBool(!holds))) {
      const isFirst = fact.falseValue === constBool(!holds);
      facts.set(fact.condition, isFirst).set(isFirst ? fact.trueValue : fact.falseValue, holds);
    } else if (fact.opcode === "icmp")
      for (const twin of fact.lhs.instructionUsers)
        if (
          twin.opcode === "icmp" &&
          twin.lhs === fact.lhs &&
          twin.rhs === fact.rhs &&
          twin.predicate === inverseIntPredicate(fact.predicate)
        )
          if (!facts.has(twin)) facts.set(twin, !holds);
  }
  return facts;
}

/** Whether a use can be reached only along one of a branch's two edges. */
export function liesBeyond(use: Use, { block }: BrInst, target: BasicBlock, dominators: DominatorTree): boolean {
  const at = blockOfUse(use);
  if (at === block) return isOpcode(use.user, "phi") && use.user.block === target;
  return at !== null && dominators.edgeDominates(block, target, at);
}

/** Beyond an edge, uses what the selects before it have chosen, and what follows from that. */
function resolveChoices(branch: BrInst, condition: Value, target: BasicBlock, dominators: DominatorTree): number {
  const facts = factsFrom(condition, target === branch.trueTarget);
  const affected = new Set<Instruction>();
  const add = (value: Instruction): unknown => dominators.isAvailableAt(value, branch) && affected.add(value);
  for (const fact of facts.keys())
    for (const user of fact.instructionUsers) if (user.opcode === "select" && user.condition === fact) add(user);
  for (const value of affected)
    for (const user of affected.size > MAX_VALUES ? [] : value.instructionUsers) if (isSpeculatable(user)) add(user);
  const resolved = new Map<Value, Value>();
  const resolve = (value: Value): Value => {
    if (value.kind !== "instruction" || !affected.has(value)) return value;
    const chosen = value.opcode === "select" ? facts.get(value.condition) : undefined;
    if (chosen !== undefined) return resolve(value.operand(chosen ? 1 : 2));
    const copy = resolved.get(value) ?? copyWith(value, value.operands.map(resolve), branch);
    resolved.set(value, copy);
    return copy;
  };
  const uses = [...affected]
    .filter((value) => !facts.has(value))
    .flatMap((value) => value.uses.filter((use) => liesBeyond(use, branch, target, dominators)));
  const items = new Set(uses.map(({ value }) => value));
  for (const use of uses) use.set(resolve(use.value));
  // The loop's variable is the item, and keeps its name.
  for (const item of items)
    if (isOpcode(item, "select") && !item.hasUses && facts.has(item.condition))
      item.redirectMentions(item.operand(facts.get(item.condition) ? 1 : 2));
  for (const value of affected) if (!value.erased) eraseIfDead(value);
  return uses.length;
}

/** Returns how many changes it made. */
export function unwrapOptions(fn: IRFunction): number {
  const dominators = new DominatorTree(fn);
  let count = 0;
  for (const test of fn.instructions) {
    const value = test.parent === null || !test.hasUses || isPromise(test) ? null : pushedIntoChoice(test, dominators);
    if (value === null) continue;
    test.replaceAllUsesWith(value);
    eraseIfDead(test);
    count++;
  }
  for (const { terminator: branch } of fn.blocks) {
    if (branch.opcode !== "br" || branch.condition === null || branch.trueTarget === branch.falseTarget) continue;
    for (const target of branch.successors) count += resolveChoices(branch, branch.condition, target, dominators);
  }
  return count;
}

/** Such a test would prove itself, and take the promise with it. */
const isPromise = (test: Instruction): boolean => test.instructionUsers.some((call) => promisedBy(call) !== undefined);

/** A load from a slot takes what it promises with it when the slot is promoted, so that is said in a call first. */
export function keepPromises(fn: IRFunction): void {
  for (const load of fn.instructions) {
    if (load.opcode !== "load" || !load.getMetadata("nonnull") || !load.getMetadata("noundef")) continue;
    if (!isOpcode(underlyingObject(load.pointer), "alloca") || load.instructionUsers.some(isPromise)) continue;
    const builder = new IRBuilder(load.next ?? load);
    builder.intrinsic("assume", [], [builder.icmp("ne", load, constZero(load.type))]);
  }
}

/** Once the promises have been used, they only keep blocks from being merged. */
export function dropPromises(fn: IRFunction): number {
  const calls = fn.instructions.filter(promisedBy);
  for (const call of calls) {
    const test = call.operand(0);
    call.erase();
    eraseIfDead(test);
  }
  return calls.length;
}
