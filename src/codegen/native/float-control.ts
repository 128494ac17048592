/** The register that holds the floating-point mode: traps, rounding, and whether tiny numbers count as zero. */
import { constInt, functionType, IRBuilder, i32, i64, type Type, type Value, voidType } from "../../ir/index.ts";
import type { Architecture } from "../../target/architecture.ts";

export interface FloatControl {
  read(builder: IRBuilder): Value;
  write(builder: IRBuilder, mode: Value): void;
  /** The bits for traps and rounding, and what they are when a program starts. */
  readonly mask: number;
  readonly initial: number;
}

function callIntrinsic(builder: IRBuilder, name: string, result: Type, args: readonly Value[]): Value {
  const type = functionType(
    result,
    args.map(({ type }) => type),
  );
  return builder.call(builder.module.declareFunction(`llvm.${name}`, type), args);
}

const wordIn = ({ fn }: IRBuilder): Value => new IRBuilder().atStart(fn.entry).alloca(i32, "lw.mxcsr");

/** Intel's manual, volume 1, 10.2.3: bits 7 to 12 mask the traps, and 13 and 14 choose the rounding. */
const MXCSR: FloatControl = {
  read(builder) {
    const word = wordIn(builder);
    callIntrinsic(builder, "x86.sse.stmxcsr", voidType, [word]);
    return builder.load(i32, word);
  },
  write(builder, mode) {
    const word = wordIn(builder);
    builder.store(mode, word);
    callIntrinsic(builder, "x86.sse.ldmxcsr", voidType, [word]);
  },
  mask: 0x7f80,
  initial: 0x1f80,
};

/** Arm's manual, C5.2.8: bits 8 to 12 and 15 enable the traps, and 22 and 23 choose the rounding. */
const FPCR: FloatControl = {
  read: (builder) => callIntrinsic(builder, "aarch64.get.fpcr", i64, []),
  write: (builder, mode) => callIntrinsic(builder, "aarch64.set.fpcr", voidType, [mode]),
  mask: 0xc09f00,
  initial: 0,
};

export const FLOAT_CONTROLS: Readonly<Partial<Record<Architecture, FloatControl>>> = {
  x86: MXCSR,
  "x86-64": MXCSR,
  aarch64: FPCR,
};

export function isInitialMode(builder: IRBuilder, { read, mask, initial }: FloatControl): Value {
  const mode = read(builder);
  return builder.icmp("eq", builder.and(mode, constInt(mode.type, mask)), constInt(mode.type, initial));
}
