/**
 * A simulation on `Float32Array`s converts each cell for each of its neighbours, in every step. So such a nest works on
 * copies in doubles, which are written back after it. A store rounds to a float and widens again, so the values are the same.
 */

import { isIdentifiedObject, type Loop, ModRef, memoryEffect, underlyingObjects } from "../../../analysis/index.ts";
import type { BasicBlock } from "../../../ir/index.ts";
import { f32, f64, type Instruction, IRBuilder, isOpcode, ptr, type Value } from "../../../ir/index.ts";
import { instructionsOf } from "../../../transforms/edit/cfg.ts";
import type { Lowered } from "../lower/lower.ts";
import { type Access, isAccess } from "../places.ts";
import type { Workload } from "../workload.ts";

import { copier, extentOf, LEAST_REUSE, writer } from "./copies.ts";

/** The copies are read and written in every step, which gains only while they stay in the last cache. */
const MOST_BYTES = 8 << 20;
/** For each conversion that is added, so many must go. */
const LEAST_SAVING = 3;

const isWidening = ({ opcode }: Instruction): boolean => opcode === "fpext";
const givesUp = ({ terminator }: BasicBlock): boolean => terminator.opcode === "unreachable";

/** Arrays that a variable swaps between, and all accesses to them. */
interface Group {
  readonly arrays: readonly Value[];
  readonly accesses: readonly Access[];
}

function groupsOf(accesses: readonly Access[]): Group[] {
  let groups: Group[] = [];
  for (const access of accesses) {
    const arrays = underlyingObjects(access.pointer);
    const joined = groups.filter((group) => group.arrays.some((array) => arrays.includes(array)));
    groups = groups.filter((group) => !joined.includes(group));
    groups.push({
      arrays: [...new Set([...joined.flatMap((group) => group.arrays), ...arrays])],
      accesses: [...joined.flatMap((group) => group.accesses), access],
    });
  }
  return groups;
}

/** The instructions that lead from the arrays to the accesses, if they are all in the nest and count in floats. */
function pointersOf({ arrays, accesses }: Group, nest: Loop): Instruction[] | undefined {
  const pointers = new Set(accesses.map(({ pointer }) => pointer));
  const steps: Instruction[] = [];
  for (const pointer of pointers) {
    if (arrays.includes(pointer)) continue;
    const isStep = isOpcode(pointer, "getelementptr") && pointer.sourceType === f32;
    if (!(isStep || isOpcode(pointer, "phi") || isOpcode(pointer, "select")) || !nest.contains(pointer))
      return undefined;
    steps.push(pointer);
    for (const operand of pointer.operands) if (operand.type === ptr) pointers.add(operand);
  }
  return steps;
}

function pays({ accesses }: Group, elements: number, workload: Workload): boolean {
  let [saved, added] = [0, 0];
  for (const access of accesses)
    if (access.opcode === "load" && access.instructionUsers.every(isWidening)) saved += workload.runsOf(access, true);
    else added += workload.runsOf(access, true);
  return saved >= LEAST_SAVING * added && saved - added >= 2 * LEAST_REUSE * elements && 8 * elements <= MOST_BYTES;
}

/** `twins` has the copy of each array, and gets the same place in it for each pointer. */
function redirect(accesses: readonly Access[], pointers: readonly Instruction[], twins: Map<Value, Value>): void {
  const b = new IRBuilder();
  const twinOf = (value: Value): Value => twins.get(value) ?? value;
  const made = pointers.map((pointer) => {
    b.before(pointer);
    const twin = isOpcode(pointer, "getelementptr")
      ? b.gep(f64, pointer.pointer, pointer.indices, { flags: pointer.flags })
      : b.insert(pointer.clone());
    twins.set(pointer, twin);
    return twin;
  });
  for (const twin of made) for (const use of (twin as Instruction).operandUses) use.set(twinOf(use.value));
  for (const access of accesses) {
    b.before(access);
    if (access.opcode === "store") {
      b.store(b.cast("fpext", access.value, f64), twinOf(access.pointer));
      access.erase();
    } else {
      const double = b.load(f64, twinOf(access.pointer));
      const widenings = access.instructionUsers.filter(isWidening);
      access.replaceAndErase(b.cast("fptrunc", double, f32));
      for (const widening of widenings) widening.replaceAndErase(double);
    }
  }
}

/** Says whether the nest has changed. What it leaves behind is dead code. */
export function mirrorFloats(nest: Loop, lowered: Lowered, workload: Workload): boolean {
  const [preheader, exits] = [nest.preheader(), nest.exitBlocks().filter((exit) => !givesUp(exit))];
  const touching = instructionsOf(nest.blocks).filter((step) => memoryEffect(step) !== ModRef.none);
  if (!preheader || !nest.hasDedicatedExits() || !touching.every(isAccess)) return false;
  const groups = groupsOf(touching);
  if (!groups.every(({ arrays }) => arrays.every(isIdentifiedObject))) return false;
  const { module } = lowered.fn;
  const mirrored = groups.filter((group) => {
    const { arrays, accesses } = group;
    const extents = arrays.flatMap((array) => extentOf(array, nest, lowered, workload) ?? []);
    const elements = extents.reduce((sum, { likelyBytes }) => sum + likelyBytes / 4, 0);
    const isFit = extents.length === arrays.length && accesses.every(({ accessType }) => accessType === f32);
    const pointers = isFit && pays(group, elements, workload) && pointersOf(group, nest);
    if (!pointers || !accesses.some(({ opcode }) => opcode === "store")) return false;
    const twins = new Map<Value, Value>();
    for (const [at, array] of arrays.entries()) {
      const b = new IRBuilder().beforeTerminator(preheader);
      const bytes = extents[at].bytes(b);
      const copy = b.call(copier(module, f32, "fpext", 1), [array, bytes], "name" in array ? array.name : "");
      twins.set(array, copy);
      for (const exit of exits) b.atStart(exit).call(writer(module), [array, bytes, copy]);
    }
    redirect(accesses, pointers, twins);
    return true;
  });
  return mirrored.length > 0;
}
