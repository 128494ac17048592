/** Finds the strides that a nest takes as variables though they are mostly 1, as BLAS's `incx` and a view's column stride are. */

import type { Loop } from "../../analysis/index.ts";
import { isCast, isOpcode, type Value } from "../../ir/index.ts";
import { listed } from "../../support/words.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { stepOf } from "../unrolling/counters.ts";

/** For each loop that moves an address, the variable by which it does, or `null` for a constant or a formula. */
type Strides = ReadonlyMap<Loop, Value | null>;

const isLinear = listed("add sub shl sext zext trunc getelementptr");

export const withoutCasts = (value: Value): Value =>
  isCast(value) && value.value.type.kind === "int" ? value.value : value;

/** Of each access in an innermost loop. */
function stridesIn(nest: Loop): { loop: Loop; strides: Strides }[] {
  const loops = nest.preorder();
  const known = new Map<Value, Strides>();
  const of = (value: Value): [Loop, Value | null][] => [...(known.get(value) ?? [])];
  const asVariable = (value: Value): Value | null =>
    value.kind !== "int" && nest.isInvariant(withoutCasts(value)) ? withoutCasts(value) : null;
  for (const step of instructionsOf(nest.blocks)) {
    const own = loops.find(({ header }) => header === step.block);
    if (own && isOpcode(step, "phi")) {
      const amount = stepOf(step, own)?.operand(1);
      const start = step.incomingValueFor(own.preheader() ?? own.header);
      if (amount) known.set(step, new Map([...of(start), [own, asVariable(amount)]]));
    } else if (isOpcode(step, "mul")) {
      const [moving, factor] = known.has(step.lhs) ? [step.lhs, step.rhs] : [step.rhs, step.lhs];
      const scaled = (by: Value | null): Value | null => (factor.kind === "int" ? by : by ? null : asVariable(factor));
      if (known.has(moving)) known.set(step, new Map(of(moving).map(([loop, by]) => [loop, scaled(by)])));
    } else if (isLinear(step.opcode) && step.operands.some((operand) => known.has(operand)))
      known.set(step, new Map(step.operands.flatMap(of)));
  }
  return loops.flatMap((loop) =>
    instructionsOf(loop.isInnermost ? loop.blocks : []).flatMap((access) =>
      access.opcode === "load" || access.opcode === "store" ? { loop, strides: new Map(of(access.pointer)) } : [],
    ),
  );
}

/**
 * Of an access with no constant stride, that of its innermost loop. `limits` are the lengths of loops, and so of rows.
 * A nest that uses no element twice gains nothing over LLVM's own version for unit strides, and has none.
 */
export function likelyUnitStrides(nest: Loop, limits: ReadonlySet<Value>): Value[] {
  const accesses = stridesIn(nest).filter(({ strides }) => strides.size > 0);
  if (accesses.every(({ loop, strides }) => strides.size > loop.depth - nest.depth)) return [];
  const isRow = ({ strides }: (typeof accesses)[number]): boolean => [...strides.values()].includes(null);
  const rowLengths = accesses.filter(isRow).flatMap(({ strides }) => [...strides.values()]);
  const candidates = accesses.flatMap(({ loop, strides }) => {
    const [[deepest, stride]] = [...strides].sort(([a], [b]) => b.depth - a.depth);
    return stride && !limits.has(stride) && !rowLengths.includes(stride)
      ? { stride, isInnermost: deepest === loop }
      : [];
  });
  return candidates.some(({ isInnermost }) => isInnermost) ? [...new Set(candidates.map(({ stride }) => stride))] : [];
}
