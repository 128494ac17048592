/** Flang spells an array's sections in one way and its elements in another. A nest that has both must see one array. */
import {
  BasicAliasAnalysis,
  DominatorTree,
  type Loop,
  LoopInfo,
  locationOf,
  ModRef,
  mayWrite,
} from "../../analysis/index.ts";
import { constZero, IRBuilder, type IRFunction, isOpcode, type LoadInst, type PhiInst } from "../../ir/index.ts";
import { constantOffset } from "../edit/address.ts";
import { stepOf } from "../unrolling/counters.ts";

/** Sections use the copy of a descriptor that is read on entry, and each element reads the descriptor again. */
function reuseDescriptors(fn: IRFunction): number {
  const { instructions } = fn;
  const aliases = new BasicAliasAnalysis(fn);
  const writes = instructions.filter(mayWrite);
  // Flang's type tags hold for one call of a routine, so they say nothing across its inlined copies.
  const isFixed = (load: LoadInst): boolean =>
    load.attachments.every(({ name }) => name === "tbaa") &&
    writes.every((write) => (aliases.modRef(write, { ...locationOf(load), tbaa: null }) & ModRef.write) === 0);
  const fields = new Map<string, { readonly load: LoadInst; isFixed?: boolean }>();
  let count = 0;
  for (const load of instructions) {
    if (load.opcode !== "load" || !load.isSimple || load.type.kind === "float") continue;
    const { base, offset } = constantOffset(load.pointer, fn.module.dataLayout);
    if (base.kind !== "argument") continue;
    const key = `${base.index} ${offset} ${load.type}`;
    const first = fields.get(key);
    if (first === undefined) {
      if (load.block === fn.entry) fields.set(key, { load });
      continue;
    }
    first.isFixed ??= isFixed(first.load);
    if (!first.isFixed) continue;
    load.replaceAndErase(first.load);
    count++;
  }
  return count;
}

/** The phi that does nothing but count a loop down, while it is positive. */
function countdownOf(loop: Loop): PhiInst | undefined {
  const branch = loop.header.terminator;
  if (branch.opcode !== "br" || branch.condition === null || loop.contains(branch.successors[1])) return undefined;
  const test = branch.condition;
  if (!isOpcode(test, "icmp") || test.predicate !== "sgt" || test.rhs !== constZero(test.rhs.type)) return undefined;
  const phi = test.lhs;
  if (!isOpcode(phi, "phi") || phi.block !== loop.header) return undefined;
  const step = stepOf(phi, loop);
  return step?.hasOneUse && phi.instructionUsers.every((user) => user === test || user === step) ? phi : undefined;
}

/** A section's length is `max(n, 0)`, and that of `do i = a, b, -1` a quotient. Both loops count down from a sum. */
function simplifyTripCounts(fn: IRFunction): number {
  let count = 0;
  for (const loop of new LoopInfo(new DominatorTree(fn)).preorder()) {
    const phi = countdownOf(loop);
    for (const use of phi?.operandUses ?? []) {
      const start = use.value;
      if (isOpcode(start, "call") && start.intrinsic === "smax" && start.operand(1) === constZero(start.type))
        use.set(start.operand(0));
      else if (isOpcode(start, "sdiv") && start.rhs.kind === "int" && start.rhs.isAllOnes)
        use.set(new IRBuilder(start).sub(constZero(start.type), start.lhs));
      else continue;
      count++;
    }
  }
  return count;
}

/** Returns how many changes were made. */
export const alignSections = (fn: IRFunction): number => reuseDescriptors(fn) + simplifyTripCounts(fn);
