/**
 * Sizes that are needed before the code that tells them: the room for what a loop will push, and the width of rows
 * that are still to be made. Knowing them at once lets all of an array be allocated before its loops, which are then an
 * ordinary nest. Each is a placeholder until the function is whole; then its computation is repeated there. It is only
 * a guess, and is checked where it is used.
 */
import { DominatorTree } from "../../../analysis/index.ts";
import { type CallInst, constInt, type Instruction, type IRBuilder, i32, i64, type Value } from "../../../ir/index.ts";
import { LENGTHS, range } from "../../runtime/ranges.ts";
import { constantOf, integer, literal, lowWord, type Num } from "../numbers/number.ts";
import type { KernelEmitter } from "./emitter.ts";
import { Restart } from "./knowledge.ts";
import type { LoopTop } from "./loops.ts";
import type { Growing, Origin } from "./values.ts";

/** `times` the product of the numbers of iterations of some loops, or of some integers. */
export interface Term {
  readonly times: number;
  readonly factors: readonly (LoopTop | Num)[];
}

interface Store {
  readonly key: Num;
  readonly loops: readonly LoopTop[];
}

export interface Size {
  readonly value: Num;
  readonly placeholder: CallInst;
  /** Their sum is the guess. Undefined where there is none to make. */
  terms?: () => readonly Term[] | undefined;
  /** In place of terms: the stores that it is to have room for. */
  sparse?: { readonly origins: Set<Origin>; readonly stores: Store[] };
  /** Start the lowering again, in a way that needs no such size, or with a wider range for it. */
  readonly doWithout: () => never;
  readonly widen: (high: number) => void;
}

export function newSize(e: KernelEmitter, high: number, ways: Pick<Size, "doWithout" | "widen">): Size {
  const placeholder = e.callHost("unknown.i32", i32, [constInt(i32, 0)]);
  const size = { ...ways, placeholder, value: integer(placeholder, range(0, high)) };
  e.sizes.push(size);
  return size;
}

/**
 * What an array will have been given, if each iteration of its loops adds the same number of items. A single loop that
 * adds only some, as a filter does, may have room for all.
 */
export function termsOf({ additions, count, place, origin }: Growing, initial: Num): Term[] | undefined {
  const terms: Term[] = [{ times: 1, factors: [initial] }];
  for (const loop of new Set(additions.map((loops) => loops.at(-1)))) {
    const own = additions.filter((loops) => loops.at(-1) === loop);
    const isInnermost = loop && additions.every((loops) => own.includes(loops) || !loops.includes(loop));
    const step = isInnermost ? loop.steps.get(count) : range(own.length, own.length);
    const mayHaveSpare = place === undefined && origin.depth === 0 && own[0].length === 1;
    if (step === undefined || (step.low < step.high && !mayHaveSpare)) return undefined;
    terms.push({ times: step.high, factors: own[0] });
  }
  return terms;
}

const MAX_DEPTH = 24;
const PURE =
  /^(add|sub|mul|shl|[al]shr|and|or|xor|f(add|sub|mul|div|neg)|[if]cmp|select|[sz]ext|trunc|fp(ext|trunc)|[su]itofp|bitcast)$/;

function isRepeatable(instruction: Instruction): boolean {
  if (instruction.opcode === "sdiv" || instruction.opcode === "srem")
    return instruction.rhs.kind === "int" && instruction.rhs.number > 0;
  return instruction.opcode === "call" ? instruction.hasAttribute("speculatable") : PURE.test(instruction.opcode);
}

type Repeater = (value: Value) => Value | undefined;

/** Computes values again before `point`. Gives undefined for one that depends on what happens after it, unless it is `known`. */
function repeaterAt(
  b: IRBuilder,
  dominators: DominatorTree,
  point: Instruction,
  known = new Map<Value, Value | undefined>(),
): Repeater {
  const repeat = (value: Value, depth: number): Value | undefined => {
    if (known.has(value)) return known.get(value);
    if (value.kind !== "instruction" || dominators.isAvailableAt(value, point)) return value;
    known.set(value, undefined);
    if (depth > MAX_DEPTH || !isRepeatable(value) || !value.operands.every((operand) => repeat(operand, depth + 1)))
      return undefined;
    const copy = value.clone();
    copy.remap((operand) => known.get(operand));
    copy.dropPoisonFlags();
    known.set(value, b.before(point).insert(copy));
    return copy;
  };
  return (value) => repeat(value, 0);
}

/** The sum as an i32, with an upper bound. */
function sumOf(b: IRBuilder, terms: readonly Term[], repeat: Repeater): [Value, number] | undefined {
  let isKnown = true;
  const wide = ({ ir }: Num): Value => {
    const value = repeat(ir);
    isKnown &&= value !== undefined;
    return b.sext(value ?? constInt(i64, 0), i64);
  };
  const factorOf = (factor: LoopTop | Num): [Value, number] => {
    const span = "kind" in factor ? { from: literal(0), to: factor, extra: 0, step: 1 } : factor.span;
    isKnown &&= span !== undefined;
    if (span === undefined) return [constInt(i64, 0), 0];
    const { from, to, extra, step } = span;
    const distance = b.add(b.sub(wide(to), wide(from)), constInt(i64, extra + step - 1));
    const trips = step === 1 ? distance : b.sdiv(distance, constInt(i64, step));
    const isNatural = to.low - from.high + extra >= 0 && to.ir.kind !== "instruction" && from.ir.kind !== "instruction";
    return [
      isNatural ? trips : b.intrinsic("smax", [i64], [trips, constInt(i64, 0)]),
      Math.max(Math.ceil((to.high - from.low + extra) / step), 0),
    ];
  };
  let [total, high]: [Value, number] = [constInt(i64, 0), 0];
  for (const { times, factors } of terms) {
    if (factors.some((factor) => "kind" in factor && constantOf(factor) === 0)) continue;
    const parts = factors.map(factorOf);
    total = b.add(
      total,
      parts.reduce<Value>((product, [part]) => b.mul(product, part), constInt(i64, times)),
    );
    high += parts.reduce((product, [, most]) => product * most, times);
  }
  // A total that wraps is as wrong as any other wrong guess, provided that it is not negative.
  const word = high > LENGTHS.high ? b.and(lowWord(b, total), constInt(i32, LENGTHS.high)) : lowWord(b, total);
  return isKnown ? [word, Math.min(high, LENGTHS.high)] : undefined;
}

/** One more than the greatest key, in the first and in the last iteration of all its loops, with an upper bound. */
function reachOf(
  b: IRBuilder,
  dominators: DominatorTree,
  point: Instruction,
  stores: readonly Store[],
): [Value, number] | undefined {
  const keyAt = ({ key, loops }: Store, isHighest: boolean): Value | undefined => {
    const counters = new Map<Value, Value | undefined>();
    const repeat = repeaterAt(b, dominators, point, counters);
    for (const { header, before, limits } of loops)
      for (const { lesser, greater, gap } of limits) {
        const counter = [...header.phis].find((phi) => phi === lesser.ir || phi === greater.ir);
        // An array that is made in a loop and indexed by its counter is meant to outlive the iteration.
        if (counter === undefined || (counter !== key.ir && dominators.isAvailableAt(counter, point))) continue;
        const isRising = counter === lesser.ir;
        const isEnd = isRising === isHighest;
        const bound = repeat(isEnd ? (isRising ? greater : lesser).ir : counter.incomingValueFor(before));
        const offset = constInt(i64, isEnd ? (isRising ? -gap : gap) : 0);
        counters.set(counter, bound && b.before(point).trunc(b.add(b.sext(bound, i64), offset), counter.type));
      }
    return repeat(key.ir);
  };
  // A key that cannot be worked out mostly stays within the others.
  const keys = stores.flatMap((store) => [true, false].flatMap((isHighest) => keyAt(store, isHighest) ?? []));
  if (keys.length === 0) return undefined;
  b.before(point);
  const greatest = keys.reduce((most, key) => b.intrinsic("smax", [i32], [most, lowWord(b, key)]), constInt(i32, -1));
  const high = Math.min(Math.max(0, ...stores.map(({ key }) => key.high + 1)), LENGTHS.high);
  const below = b.intrinsic("smin", [i32], [greatest, constInt(i32, high - 1)]);
  return [b.add(below, constInt(i32, 1)), high];
}

/** Fills in the placeholders, and then takes allocations out of the loops that need only one. */
export function settleSizes(e: KernelEmitter): void {
  const { b, sizes, invariantAllocations } = e;
  if (sizes.length + invariantAllocations.length === 0) return;
  const dominators = new DominatorTree(e.fn);
  let isWidened = false;
  for (const { placeholder, value, terms = (): Term[] => [], sparse, doWithout, widen } of sizes) {
    const repeat = repeaterAt(b, dominators, placeholder);
    const [guess, high] =
      (sparse
        ? reachOf(b, dominators, placeholder, sparse.stores)
        : sumOf(b.before(placeholder), terms() ?? doWithout(), repeat)) ?? doWithout();
    placeholder.setOperand(0, guess);
    if (high > value.high) widen(high);
    isWidened ||= high > value.high;
  }
  if (isWidened) throw new Restart();
  for (const { placeholder } of sizes) placeholder.replaceAndErase(placeholder.operand(0));
  for (const { call, before } of invariantAllocations) {
    const bytes = repeaterAt(b, dominators, before.terminator)(call.operand(1));
    if (bytes === undefined) continue;
    call.setOperand(1, bytes);
    call.insertBefore(before.terminator);
  }
}
