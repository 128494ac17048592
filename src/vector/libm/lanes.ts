/** A function of the C library on all the lanes, with the library's bits: a formula, and a call for each unsure lane. */
import {
  type CallInst,
  constBool,
  constInt,
  constZero,
  i8,
  i32,
  i64,
  intType,
  mdTuple,
  type Value,
} from "../../ir/index.ts";
import type { LibmFunction } from "../../target/libm.ts";
import type { Emitter } from "../emitter.ts";
import { evaluate } from "./formulas.ts";
import { Reals } from "./reals.ts";
import { Trust, trialOf } from "./trial.ts";

export interface LibmCall {
  readonly libm: LibmFunction;
  readonly call: CallInst;
  readonly args: readonly Value[];
  readonly width: number;
  /** The lanes whose results are wanted, and which may set `errno`. */
  readonly mask: Value | undefined;
  /** Calls the library for one lane. */
  callInLane(lane: Value, args: readonly Value[]): Value;
}

/** Replaces the lanes of `results` whose bits are set in `unsure`, lowest first. There must be one. */
function repair(emitter: Emitter, { call, args, callInLane }: LibmCall, results: Value, unsure: Value): Value {
  const { builder } = emitter;
  const [output, ...inputs] = [results, ...args].map((vector, at) => {
    const slot = emitter.spillSlot(vector.type, at);
    builder.store(vector, slot, { align: slot.align });
    return slot;
  });
  const [before, after, loop] = [builder.block, emitter.newBlock("lw.repaired"), emitter.newBlock("lw.repair")];
  builder.br(loop);
  const left = builder.atEnd(loop).phi(unsure.type, [{ value: unsure, block: before }]);
  const lane = builder.zextOrTrunc(builder.intrinsic("cttz", [left.type], [left, constBool(true)]), i64);
  const own = inputs.map((slot) => builder.load(call.type, builder.gep(call.type, slot, [lane])));
  builder.store(callInLane(lane, own), builder.gep(call.type, output, [lane]));
  const rest = builder.and(left, builder.sub(left, constInt(left.type, 1)));
  left.addIncoming(rest, builder.block);
  builder.condBr(builder.icmp("ne", rest, constZero(left.type)), loop, after);
  return builder.atEnd(after).load(results.type, output, { align: output.align });
}

export function callInLanes(emitter: Emitter, request: LibmCall): Value {
  const { builder } = emitter;
  const { libm, call, width, mask } = request;
  const args = request.args.map((arg) => builder.freeze(arg));
  const { trust, run } = trialOf(builder, libm, call);
  const { value, isSure } = evaluate(new Reals(builder, width), libm, args);
  const state = builder.load(i8, trust);
  state.ordering = "unordered";
  const bits = intType(width);
  const isTrusted = builder.icmp("eq", state, constInt(i8, Trust.granted));
  const doubted = builder.not(builder.select(isTrusted, builder.bitcast(isSure, bits), constZero(bits)));
  const unsure = mask ? builder.and(doubted, builder.bitcast(mask, bits)) : doubted;
  const incoming = [{ value, block: builder.block }];
  emitter.branch(builder.icmp("ne", unsure, constZero(bits)), () => {
    emitter.branch(builder.icmp("eq", state, constInt(i8, Trust.untried)), () => builder.call(run, []));
    const repaired = repair(emitter, { ...request, args }, value, unsure);
    incoming.push({ value: repaired, block: builder.block });
  });
  // A call overwrites every vector register. Calling the branch rare keeps the spills inside it.
  incoming[0].block.terminator.setMetadata("prof", mdTuple(["branch_weights", constInt(i32, 1), constInt(i32, 30)]));
  return builder.phi(value.type, incoming);
}
