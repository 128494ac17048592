/**
 * A function of the C library on all the lanes, with the library's bits: a formula, and a call for each lane in which
 * that is unsure. Both are in one function for the module, which works in place on up to 64 lanes in memory. Written out
 * at each call, a formula on that many vectors would spill kilobytes.
 */
import {
  arrayType,
  constBool,
  constInt,
  constZero,
  f64,
  functionType,
  type IRBuilder,
  type IRFunction,
  i8,
  i32,
  i64,
  intType,
  ptr,
  type Type,
  type Value,
  vectorType,
  voidType,
} from "../../ir/index.ts";
import { type LibmFunction, MOST_LIBM_LANES } from "../../target/libm.ts";
import type { Machine } from "../../target/machine.ts";
import type { Emitter } from "../emitter.ts";
import { type Timestamp, watching } from "../errno.ts";
import { evaluate } from "./formulas.ts";
import { addLibmHelper, libraryFunction } from "./helpers.ts";
import { Reals } from "./reals.ts";
import { evaluateByTable } from "./tabulated.ts";
import { Trust, trialOf } from "./trial.ts";

const ALIGNMENT = 64;

/** The formulas take their lanes from memory, so they can have the widest vectors even where their caller may not. */
const widthOf = (machine: Machine): number => (machine.unrestrained ?? machine).vectorBits;

/** Replaces the arguments of the lanes in which the formula is sure by its results. Returns those lanes, and the ordinary ones. */
function estimate(
  builder: IRBuilder,
  libm: LibmFunction,
  lanes: readonly Value[],
  mask: Value,
  chunk: number,
  hasTables: boolean,
): Value[] {
  const { type } = libm;
  const [before, loop, after] = [builder.block, ...["estimate", "estimated"].map((name) => builder.fn.addBlock(name))];
  builder.br(loop);
  builder.atEnd(loop);
  const [first, ...earlier] = [0, 0, 0].map(() => builder.phi(i64, [{ value: constZero(i64), block: before }]));
  const places = lanes.map((start) => builder.gep(type, start, [first]));
  const args = places.map((place) => builder.freeze(builder.load(vectorType(chunk, type), place, { align: 1 })));
  const reals = new Reals(builder, chunk);
  const { value, isSure, isValid } = (hasTables && evaluateByTable(reals, libm, args)) || evaluate(reals, libm, args);
  builder.store(builder.select(isSure, value, args[0]), places[0], { align: 1 });
  const found = [isSure, isValid].map((holds, at) => {
    const all = builder.or(earlier[at], builder.shl(builder.zext(builder.bitcast(holds, intType(chunk)), i64), first));
    earlier[at].addIncoming(all, loop);
    return all;
  });
  first.addIncoming(builder.add(first, constInt(i64, chunk)), loop);
  const left = builder.lshr(builder.lshr(mask, first), constInt(i64, chunk));
  builder.condBr(builder.icmp("ne", left, constZero(i64)), loop, after);
  builder.atEnd(after);
  return found;
}

/** A failure holds its lane above its error. */
const LANE_SHIFT = 32;

/** Calls the library for the lanes whose bits are set, lowest first. If they are watched, it gives the last failure, or zero. */
function repair(
  builder: IRBuilder,
  libm: LibmFunction,
  lanes: readonly Value[],
  unsure: Value,
  isWatched = false,
): Value | undefined {
  const { type } = libm;
  const [before, test, loop, after] = [
    builder.block,
    ...["unsure", "repair", "done"].map((name) => builder.fn.addBlock(name)),
  ];
  builder.br(test);
  const left = builder.atEnd(test).phi(i64, [{ value: unsure, block: before }]);
  const failure = isWatched ? builder.phi(i64, [{ value: constZero(i64), block: before }]) : undefined;
  builder.condBr(builder.icmp("ne", left, constZero(i64)), loop, after);
  const lane = builder.atEnd(loop).intrinsic("cttz", [i64], [left, constBool(true)]);
  const places = lanes.map((start) => builder.gep(type, start, [lane]));
  const args = places.map((place) => builder.load(type, place));
  const call = (): Value => builder.call(libraryFunction(builder.module, libm), args);
  if (failure === undefined) builder.store(call(), places[0]);
  else {
    const { result, error } = watching(builder, call);
    builder.store(result, places[0]);
    const own = builder.or(builder.shl(lane, constInt(i64, LANE_SHIFT)), builder.zext(error, i64));
    failure.addIncoming(builder.select(builder.icmp("ne", error, constZero(i32)), own, failure), loop);
  }
  left.addIncoming(builder.and(left, builder.sub(left, constInt(i64, 1))), loop);
  builder.br(test);
  builder.atEnd(after);
  return failure;
}

/** Takes a mask and the lanes of each argument. If `errno` has to be kept in order, it returns the last failure instead of setting that. */
function blockFunction(emitter: Emitter, libm: LibmFunction, chunk: number, isOrdered: boolean): IRFunction {
  const { module } = emitter.builder;
  const vectorBits = widthOf(emitter.machine);
  const { arity, symbol } = libm;
  const name = `loopwright.${symbol}.${chunk}in${vectorBits}${isOrdered ? ".ordered" : ""}`;
  const known = module.getFunction(name);
  if (known !== null) return known;
  const pointers = new Array<Type>(arity).fill(ptr);
  const builder = addLibmHelper(module, name, functionType(isOrdered ? i64 : voidType, [i64, ...pointers]), vectorBits);
  const { fn } = builder;
  const [mask, ...lanes] = fn.args;
  const { trust, run } = trialOf(module, libm);
  const [trusted, trying, calling] = ["trusted", "trying", "calling"].map((label) => fn.addBlock(label));
  const state = builder.load(i8, trust);
  state.ordering = "monotonic";
  const cases = [
    { value: constInt(i8, Trust.untried), target: trying },
    { value: constInt(i8, Trust.granted), target: trusted },
  ];
  // The formula takes every lane up to the last that is on. Its price allows for repairs, which those that are off never need.
  const [on, above] = [
    builder.intrinsic("ctpop", [i64], [mask]),
    builder.intrinsic("ctlz", [i64], [mask, constBool(false)]),
  ];
  const taken = builder.and(builder.sub(constInt(i64, MOST_LIBM_LANES + chunk - 1), above), constInt(i64, -chunk));
  const laneCycles = Math.min(0.75 * libm.laneCycles * (256 / vectorBits), 0.75 * libm.scalarCycles);
  const isFew = builder.icmp(
    "ule",
    builder.shl(on, constInt(i64, 4)),
    builder.mul(taken, constInt(i64, Math.round((16 * laneCycles) / libm.scalarCycles))),
  );
  builder.switch(builder.select(isFew, constInt(i8, Trust.refused), state), calling, cases);
  builder.atEnd(trying).call(run, []);
  builder.br(calling);
  const [sure, ordinary] = estimate(builder.atEnd(trusted), libm, lanes, mask, chunk, vectorBits >= 512);
  // An ordinary argument leaves `errno` alone, and keeping that in order would take longer than the call.
  if (isOrdered) repair(builder, libm, lanes, builder.and(mask, builder.xor(ordinary, sure)));
  const doubted = builder.and(mask, builder.not(isOrdered ? ordinary : sure));
  const incoming = [fn.entry, trying].map((block) => ({ value: mask as Value, block }));
  incoming.push({ value: doubted, block: builder.block });
  builder.br(calling);
  builder.ret(repair(builder, libm, lanes, builder.atEnd(calling).phi(i64, incoming), isOrdered));
  return fn;
}

/** On four vectors of doubles at once these spill 1.6 to 3.6 KB, and are no faster than on two. */
const LONG_FORMULAS = ["pow", "sin", "cos"];

/** The lanes of one step of the formula: as many as leave it registers enough. */
function chunkOf(machine: Machine, { name, type }: LibmFunction, width: number): number {
  const isLong = type === f64 && LONG_FORMULAS.includes(name);
  return Math.min(width, (widthOf(machine) / 64) * (machine.vectorRegisters > 16 && !isLong ? 4 : 2));
}

/** Lanes that are off in `mask` call nothing, and have any value. */
export function callInLanes(
  emitter: Emitter,
  libm: LibmFunction,
  args: readonly Value[],
  width: number,
  mask: Value | undefined,
  timestamp: Timestamp | undefined,
): Value {
  const { builder, machine } = emitter;
  const lanes = args.map((arg, at) => {
    const slot = emitter.spillSlot(arrayType(MOST_LIBM_LANES, i64), at);
    builder.store(arg, slot, { align: ALIGNMENT });
    return slot;
  });
  const bits = builder.zext(mask ? builder.bitcast(mask, intType(width)) : constInt(intType(width), -1), i64);
  const block = blockFunction(emitter, libm, chunkOf(machine, libm, width), timestamp !== undefined);
  const failure = builder.call(block, [bits, ...lanes]);
  if (timestamp !== undefined)
    emitter.errnoOrder.record(builder.trunc(failure, i32), timestamp, () =>
      builder.lshr(failure, constInt(i64, LANE_SHIFT)),
    );
  return builder.load(args[0].type, lanes[0], { align: ALIGNMENT });
}
