/** Finds the strides that a nest takes as variables though they have a usual value: BLAS's `incx`, and the bytes of a pixel. */

import type { Loop } from "../../analysis/index.ts";
import { isCast, isOpcode, type LoadInst, type StoreInst, type Value } from "../../ir/index.ts";
import { listed } from "../../support/words.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { stepOf } from "../unrolling/counters.ts";

/** By how much a loop moves an address: a variable, times some constant, or else one of these. */
type Stride = Value | "constant" | "formula";

/** What a loop's tests are computed from within a nest. */
type Limits = (loop: Loop, nest: Loop) => Value[];

export interface Walk {
  readonly access: LoadInst | StoreInst;
  /** The innermost loop, in which it stands. */
  readonly loop: Loop;
  readonly strides: ReadonlyMap<Loop, Stride>;
}

/** A clamp leaves a stride as it is, away from the borders. */
const keepsStrides = listed("add sub shl sext zext trunc getelementptr select smin smax umin umax");
const divides = listed("sdiv udiv srem urem");

export const withoutCasts = (value: Value): Value =>
  isCast(value) && value.value.type.kind === "int" ? value.value : value;

const isVariable = (stride: Stride | undefined): stride is Value => typeof stride === "object";

/** The moving accesses of a nest's innermost loops. */
export function walksIn(nest: Loop): Walk[] {
  const loops = nest.preorder();
  const known = new Map<Value, ReadonlyMap<Loop, Stride>>();
  const of = (value: Value): [Loop, Stride][] => [...(known.get(value) ?? [])];
  const times = (stride: Stride, factor: Value): Stride => {
    if (factor.kind === "int") return stride;
    return stride === "constant" && nest.isInvariant(withoutCasts(factor)) ? withoutCasts(factor) : "formula";
  };
  for (const step of instructionsOf(nest.blocks)) {
    const own = step.opcode === "phi" ? loops.find(({ header }) => header === step.block) : undefined;
    if (own && isOpcode(step, "phi")) {
      const amount = stepOf(step, own)?.operand(1);
      const start = step.incomingValueFor(own.preheader() ?? own.header);
      if (amount) known.set(step, new Map([...of(start), [own, times("constant", amount)]]));
    } else if (isOpcode(step, "mul")) {
      const [moving, factor] = known.has(step.lhs) ? [step.lhs, step.rhs] : [step.rhs, step.lhs];
      known.set(step, new Map(of(moving).map(([loop, stride]) => [loop, times(stride, factor)])));
    } else if (divides(step.opcode) || (isOpcode(step, "load") && step.type.kind === "ptr"))
      known.set(step, new Map(step.operands.flatMap(of).map(([loop]) => [loop, "formula"])));
    else if (step.opcode === "phi" || keepsStrides((step.opcode === "call" && step.intrinsic) || step.opcode))
      known.set(step, new Map(step.operands.flatMap(of)));
    if (known.get(step)?.size === 0) known.delete(step);
  }
  return loops.flatMap((loop) =>
    instructionsOf(loop.isInnermost ? loop.blocks : []).flatMap((access) =>
      (access.opcode === "load" || access.opcode === "store") && known.has(access.pointer)
        ? { access, loop, strides: new Map(of(access.pointer)) }
        : [],
    ),
  );
}

const loopsWith = ({ strides }: Walk, stride: Stride): Loop[] =>
  [...strides.keys()].filter((loop) => strides.get(loop) === stride);

/** The limits of a nest's loops, and the strides of accesses that something else moves too. */
function rowLengthsIn(nest: Loop, limitsOf: Limits): Set<Stride> {
  const rows = walksIn(nest)
    .map(({ strides }) => [...strides.values()])
    .filter((strides) => !strides.every(isVariable));
  return new Set([...rows.flat(), ...nest.preorder().flatMap((loop) => limitsOf(loop, nest))]);
}

/**
 * Of an access with only variable strides, that of its innermost loop, unless it is a row's length here or in a loop around.
 * A nest that uses no element twice gains nothing over LLVM's own version for unit strides, and has none.
 */
export function likelyUnitStrides(nest: Loop, walks: readonly Walk[], limitsOf: Limits): Value[] {
  if (walks.every(({ loop, strides }) => strides.size > loop.depth - nest.depth)) return [];
  let candidates = walks.flatMap(({ loop, strides }) => {
    const [[deepest, stride]] = [...strides].sort(([a], [b]) => b.depth - a.depth);
    return isVariable(stride) ? { stride, isInnermost: deepest === loop } : [];
  });
  const arePromising = (): boolean => candidates.some(({ isInnermost }) => isInnermost);
  for (let around: Loop | null = nest; around !== null && arePromising(); around = around.parent) {
    const lengths = rowLengthsIn(around, limitsOf);
    candidates = candidates.filter(({ stride }) => !lengths.has(stride));
  }
  return arePromising() ? [...new Set(candidates.map(({ stride }) => stride))] : [];
}

/** The `c` of bytes at `(y * width + x) * c + channel`, where a loop counts the channels up to it, or three are spelt out. */
export function likelyPixelSize(nest: Loop, walks: readonly Walk[], limitsOf: Limits): Value | undefined {
  const ofBytes = walks.filter(({ access }) => access.accessType.text === "i8");
  const isPixelSize = (walk: Walk, size: Value): boolean => {
    const channels = loopsWith(walk, "constant");
    const hasRows = walk.strides.size > channels.length + loopsWith(walk, size).length;
    const spelt = ofBytes.filter(({ loop, strides }) => loop === walk.loop && strides.get(loop) === size);
    return (
      hasRows &&
      (channels.length > 0 ? channels.every((loop) => limitsOf(loop, nest).includes(size)) : spelt.length >= 3)
    );
  };
  return ofBytes
    .flatMap((walk) => [...walk.strides.values()].filter(isVariable).filter((size) => isPixelSize(walk, size)))
    .at(0);
}
