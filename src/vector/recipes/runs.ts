/**
 * Indices from a table of neighbours or a list of elements are mostly consecutive. So a gather through such a table
 * first tests its lanes, and loads a run of them as one vector.
 */
import {
  constInt,
  constVector,
  constZero,
  i8,
  isOpcode,
  scalarType,
  splatValue,
  type Type,
  type Value,
  vectorType,
} from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import type { Emitter } from "../emitter.ts";

const isSplat = (value: Value): boolean =>
  value.type.kind !== "vector" ||
  value.kind !== "instruction" ||
  (value.opcode === "shufflevector" && isOpcode(value.operand(0), "insertelement"));

/** What a vector grows by when the entry of a table that it is made from grows by one; NaN if it is made otherwise. */
function growthOf(value: Value, emitter: Emitter): number {
  if (value.kind !== "instruction") return Number.NaN;
  if (value.opcode === "load" || (value.opcode === "call" && value.intrinsic === "masked.load")) {
    const { type } = value;
    // Narrower entries are samples or pixels, which follow no order.
    return type.kind === "vector" && type.element.kind === "int" && type.element.bits >= 32 ? 1 : Number.NaN;
  }
  const [own, other] = value.operands.filter((operand) => !isSplat(operand));
  if (own === undefined || other !== undefined) return Number.NaN;
  // Every fourth byte is loaded as words.
  if (value.opcode === "trunc" && emitter.sizeOf(scalarType(value.type)) < 4) return Number.NaN;
  const growth = growthOf(own, emitter);
  if (["sext", "zext", "trunc", "add", "freeze"].includes(value.opcode)) return growth;
  if (value.opcode === "sub") return own === value.operand(0) ? growth : Number.NaN;
  if (value.opcode === "getelementptr")
    return own === value.pointer
      ? growth
      : value.operandCount === 2
        ? growth * emitter.sizeOf(value.sourceType)
        : Number.NaN;
  const constant = value.operands.map(splatValue).find((operand) => operand !== null);
  const factor = constant?.kind === "int" ? constant.number : Number.NaN;
  return growth * (value.opcode === "mul" ? factor : value.opcode === "shl" ? 2 ** factor : Number.NaN);
}

/** A gather of elements whose places are given by a vector of integers or of addresses. */
export interface Gather {
  readonly type: Type;
  readonly align: number;
  readonly places: Value;
  /** The difference between the places of neighbouring elements. */
  readonly step: number;
  readonly mask: Value | undefined;
  addressOf(place: Value): Value;
  laneByLane(): Value;
}

export function gatherRuns(emitter: Emitter, gather: Gather): Value {
  const { builder, indices, machine } = emitter;
  const { type, align, places, step, mask } = gather;
  const hasLoad = mask === undefined || 8 * emitter.sizeOf(type) >= machine.maskedBits;
  if (places.type.kind !== "vector" || type.text === "i1" || !hasLoad || growthOf(places, emitter) !== step)
    return gather.laneByLane();
  const { length: width, element } = places.type;
  const lanes = vectorType(width, type);
  // The places of lanes that are off may be poison.
  const frozen = builder.freeze(places);
  const first = builder.extractElement(frozen, 0);
  const steps = (scalar: Type): Value => constVector(sequence(0, width).map((lane) => constInt(scalar, lane * step)));
  const expected =
    element.kind === "ptr"
      ? builder.gep(i8, first, [steps(emitter.indexType(first))])
      : builder.add(builder.splat(width, first), steps(element));
  const whole = (): Value =>
    mask
      ? builder.maskedLoad(lanes, gather.addressOf(first), align, mask, constZero(lanes))
      : builder.load(lanes, gather.addressOf(first), { align });
  return emitter.either(indices.anyLane(builder.icmp("ne", frozen, expected)), gather.laneByLane, whole, "lw.run");
}
