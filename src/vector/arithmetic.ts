/** A copy of an instruction of the input, on one value or on all the lanes. */

import {
  type CallInst,
  constBool,
  constInt,
  constNumber,
  constZero,
  createInstruction,
  Flag,
  i64,
  intType,
  isCompare,
  POISON_FLAGS,
  type Value,
  vectorType,
} from "../ir/index.ts";
import type { Compute } from "../scop/model.ts";
import { LANEWISE_INTRINSICS, operatorOf } from "../scop/operations.ts";
import { libmFunctionOf, MOST_LIBM_LANES } from "../target/libm.ts";
import { roundingOf } from "../target/library-calls.ts";
import type { Emitter } from "./emitter.ts";
import { followsLanes, type Timestamp, watching } from "./errno.ts";
import { callInLanes } from "./libm/lanes.ts";
import { roundLanes } from "./rounding.ts";

/** Up to this many lanes, a call for each is written out; beyond it, a loop makes them. */
const WRITTEN_OUT_CALLS = 4;
const FLOAT_PROMISES = Flag.nnan | Flag.ninf;

export class Arithmetic {
  private readonly flags: number;

  /** What may run where the original did not loses all its promises; the rest, those about integers. */
  constructor(
    private readonly emitter: Emitter,
    private readonly operation: Compute,
    isSpeculated: boolean,
    private readonly timestamp: Timestamp | undefined,
  ) {
    this.flags = operation.instruction.flags & ~(isSpeculated ? POISON_FLAGS : POISON_FLAGS & ~FLOAT_PROMISES);
  }

  /** On scalars, or for anything but a call on vectors. */
  plain(operands: readonly Value[], width?: number): Value {
    const { builder } = this.emitter;
    const { instruction } = this.operation;
    if (instruction.opcode === "call") return this.call(instruction, operands);
    const copy = createInstruction(
      instruction.opcode,
      width ? vectorType(width, instruction.type) : instruction.type,
      operands,
    );
    if (isCompare(copy) && isCompare(instruction)) copy.predicate = instruction.predicate;
    if (copy.opcode === "getelementptr" && instruction.opcode === "getelementptr")
      copy.sourceType = instruction.sourceType;
    copy.flags = this.flags;
    return builder.insert(copy);
  }

  private call(original: CallInst, args: readonly Value[]): Value {
    const safe = original.intrinsic === "abs" ? [args[0], constBool(false)] : args;
    const call = this.emitter.builder.callIndirect(original.functionType, original.callee, safe, { flags: this.flags });
    call.callingConvention = original.callingConvention;
    call.attributes = original.attributes;
    call.paramAttributes = original.paramAttributes.map((attributes) =>
      attributes.without("noundef", "nofpclass", "range"),
    );
    return call;
  }

  /** Once for all of `width` lanes, or those of a mask. */
  uniform(operands: readonly Value[], width: number, mask: () => Value | undefined): Value {
    return this.inLane(() => this.lastLane(width, mask()), operands);
  }

  private inLane(lane: () => Value, operands: readonly Value[]): Value {
    const { emitter, timestamp } = this;
    if (timestamp === undefined) return this.plain(operands);
    const { result, error } = watching(emitter.builder, () => this.plain(operands));
    emitter.errnoOrder.record(error, timestamp, lane);
    return result;
  }

  private get followsLanes(): boolean {
    return followsLanes(this.timestamp ?? []);
  }

  /** The lane that comes last in the source. */
  private lastLane(width: number, mask: Value | undefined): Value {
    const { builder } = this.emitter;
    if (mask?.type.kind !== "vector") return constInt(i64, this.followsLanes ? width - 1 : 0);
    const bits = builder.bitcast(mask, intType(width));
    const zeros = builder.intrinsic(this.followsLanes ? "ctlz" : "cttz", [bits.type], [bits, constBool(false)]);
    const skipped = builder.zextOrTrunc(zeros, i64);
    return this.followsLanes ? builder.sub(constInt(i64, width - 1), skipped) : skipped;
  }

  /** `mask` says in which lanes the original runs. `spread` makes a vector of an operand. */
  lanewise(operands: readonly Value[], width: number, mask: Value | undefined, spread: (value: Value) => Value): Value {
    const { builder, indices } = this.emitter;
    const { instruction, speculatable, type } = this.operation;
    const operator = operatorOf(this.operation);
    if (instruction.opcode === "getelementptr") return this.plain(operands, width);
    if (instruction.opcode !== "call") {
      const [first, ...rest] = operands.map(spread);
      const safe =
        mask && !speculatable
          ? rest.map((divisor) => builder.select(mask, divisor, constNumber(divisor.type, 1)))
          : rest;
      return this.plain([first, ...safe], width);
    }
    const libm = libmFunctionOf(instruction, this.emitter.machine);
    if (libm !== undefined && width <= MOST_LIBM_LANES && (width & (width - 1)) === 0 && this.followsLanes) {
      const args = operands.map(spread);
      return this.emitter.guarded(mask && indices.anyLane(mask), args[0].type, () =>
        callInLanes(this.emitter, libm, args, width, mask, this.timestamp),
      );
    }
    const rounding = roundingOf(instruction);
    if (rounding !== undefined && type.kind === "int") {
      const real = spread(operands[0]);
      const call = (wanted: Value): Value => this.callEachLane([real], width, wanted);
      return roundLanes(this.emitter, { rounding, real, type, width, call }, mask);
    }
    if (!LANEWISE_INTRINSICS.has(operator)) {
      const wanted = speculatable ? undefined : mask;
      return this.emitter.guarded(wanted && indices.anyLane(wanted), vectorType(width, type), () =>
        this.callEachLane(operands, width, wanted),
      );
    }
    const args = operator === "abs" ? [spread(operands[0]), constBool(false)] : operands.map(spread);
    if (!speculatable) this.keepErrno(args[0], width, mask);
    const overloads = [vectorType(width, type), ...(operator.startsWith("fpto") ? [args[0].type] : [])];
    return builder.intrinsic(operator, overloads, args, { flags: this.flags });
  }

  /** The library's square root sets `errno` for any negative number, so one call stands for all such lanes. */
  private keepErrno(radicand: Value, width: number, mask: Value | undefined): void {
    const { builder, indices } = this.emitter;
    const negative = builder.fcmp("olt", radicand, constZero(radicand.type));
    const counted = mask ? builder.select(mask, negative, constZero(mask.type)) : negative;
    this.emitter.branch(indices.anyLane(counted), () =>
      this.uniform([constNumber(this.operation.type, -1)], width, () => counted),
    );
  }

  private callEachLane(operands: readonly Value[], width: number, mask: Value | undefined): Value {
    const { emitter } = this;
    const { builder, indices } = emitter;
    const { type } = this.operation;
    const call = (lane: Value, argument: (operand: Value) => Value): Value =>
      emitter.guarded(mask && builder.extractElement(mask, lane), type, () =>
        this.inLane(
          () => lane,
          operands.map((operand) => (operand.type.kind === "vector" ? builder.freeze(argument(operand)) : operand)),
        ),
      );
    const isPacked = [type, ...operands.map((operand) => operand.type)].every(({ text }) => !/\bi1\b/.test(text));
    if (width <= WRITTEN_OUT_CALLS || !isPacked)
      return indices.gather(width, (lane) =>
        call(constInt(i64, lane), (operand) => builder.extractElement(operand, lane)),
      );
    const spills = new Map(
      operands
        .filter((operand) => operand.type.kind === "vector")
        .map((operand, at) => [operand, emitter.spillSlot(operand.type, at)]),
    );
    for (const [operand, slot] of spills) builder.store(operand, slot, { align: 64 });
    const results = emitter.spillSlot(vectorType(width, type), operands.length);
    emitter.repeat("lw.lane", constInt(i64, 0), constInt(i64, width - 1), constInt(i64, 1), (lane) => {
      const argument = (operand: Value): Value => {
        const element = operand.type.kind === "vector" ? operand.type.element : operand.type;
        return builder.load(element, builder.gep(element, spills.get(operand) ?? operand, [lane]));
      };
      builder.store(call(lane, argument), builder.gep(type, results, [lane]));
    });
    return builder.load(vectorType(width, type), results, { align: 64 });
  }
}
