/** `lrint` and `lround` in lanes, by arithmetic that every machine has. The rounding mode is known to be the default one. */
import { constNumber, constZero, f32, type IntType, type IRBuilder, i32, type Value, vectorType } from "../ir/index.ts";
import type { Rounding } from "../target/library-calls.ts";
import type { Emitter } from "./emitter.ts";

interface Conversion {
  readonly rounding: Rounding;
  readonly real: Value;
  readonly type: IntType;
  readonly width: number;
  /** Calls the library for some lanes. */
  call(wanted: Value): Value;
}

/** A number whose truncation is the rounded one. */
function beforeTruncation(builder: IRBuilder, { rounding, real, width }: Conversion, size: Value): Value {
  const { type } = real;
  const fractionBits = type === vectorType(width, f32) ? 23 : 52;
  const signed = (value: number): Value => builder.intrinsic("copysign", [type], [constNumber(type, value), real]);
  // With a full half, the number just below a half would round up to 1.
  if (rounding === "away") return builder.fadd(real, signed(0.5 - 2 ** -(fractionBits + 2)));
  const shift = signed(2 ** fractionBits);
  const hasFraction = builder.fcmp("olt", size, constNumber(type, 2 ** fractionBits));
  return builder.select(hasFraction, builder.fsub(builder.fadd(real, shift), shift), real);
}

/** Most machines convert vectors to 32 bits only, so that comes first. The library gets what fits no integer, and may set `errno`. */
export function roundLanes(emitter: Emitter, conversion: Conversion, mask: Value | undefined): Value {
  const { builder, indices } = emitter;
  const { real, type, width, call } = conversion;
  const result = vectorType(width, type);
  const size = builder.intrinsic("fabs", [real.type], [real]);
  const whole = beforeTruncation(builder, conversion, size);
  const through = (integer: IntType): Value => {
    // The greatest `float` that fits.
    const isBeyond = builder.fcmp("ugt", size, constNumber(real.type, 2 ** (integer.bits - 1) * (1 - 2 ** -24)));
    const wanted = mask ? builder.select(mask, isBeyond, constZero(mask.type)) : isBeyond;
    const beyond = emitter.guarded(indices.anyLane(wanted), result, () =>
      integer === type ? call(wanted) : through(type),
    );
    return builder.select(
      isBeyond,
      beyond,
      builder.sextOrTrunc(builder.fptosi(whole, vectorType(width, integer)), result),
    );
  };
  return through(i32);
}
