/** The test of which extensions an x86-64 processor has, and its system saves (Intel's manual, volume 1, 14.3 and 15.2). */
import { arrayType, constInt, type IRBuilder, i8, i32, type Value } from "../../ir/index.ts";
import type { Extension } from "../../target/extensions.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { runtimeFunction } from "./runtime.ts";

const bits = (...positions: number[]): number => positions.reduce((mask, position) => mask | (1 << position), 0);

/** Leaf 1, ECX: FMA, OSXSAVE, AVX, and F16C, which LLVM takes AVX-512 to include. `xgetbv` is illegal without OSXSAVE. */
const AVX = bits(12, 27, 28, 29);
/** Leaf 7, EBX: AVX2; and with it AVX-512 F, DQ, BW and VL. */
const [AVX2, AVX512] = [bits(5), bits(5, 16, 17, 30, 31)];
/** XCR0: the system saves the YMM registers; and the masks and the ZMM registers. */
const [SAVES_YMM, SAVES_ZMM] = [bits(1, 2), bits(1, 2, 5, 6, 7)];

const cpuid = (leaf: number): string =>
  `call { i32, i32, i32, i32 } asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 ${leaf}, i32 0)`;
const hasAll = (name: string, word: string, mask: number): string =>
  `%${name}.bits = and i32 %${word}, ${mask}\n  %${name} = icmp eq i32 %${name}.bits, ${mask}`;

/** Gives the rank of the best extension, or 1. `cpuid` takes microseconds in a virtual machine, so the answer is kept. */
const TEXT = `
@__loopwright_processor_1 = common hidden global i8 0, align 1

define internal i8 @loopwright.processor() noinline nounwind {
entry:
  %known = load atomic i8, ptr @__loopwright_processor_1 monotonic, align 1
  %is.new = icmp eq i8 %known, 0
  br i1 %is.new, label %ask, label %again
again:
  ret i8 %known
ask:
  %leaf0 = ${cpuid(0)}
  %leaves = extractvalue { i32, i32, i32, i32 } %leaf0, 0
  %has.leaf7 = icmp uge i32 %leaves, 7
  %leaf1 = ${cpuid(1)}
  %basic = extractvalue { i32, i32, i32, i32 } %leaf1, 2
  ${hasAll("avx", "basic", AVX)}
  %is.recent = and i1 %has.leaf7, %avx
  br i1 %is.recent, label %recent, label %keep
recent:
  %saved = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  %leaf7 = ${cpuid(7)}
  %extended = extractvalue { i32, i32, i32, i32 } %leaf7, 1
  ${hasAll("ymm", "saved", SAVES_YMM)}
  ${hasAll("zmm", "saved", SAVES_ZMM)}
  ${hasAll("avx2", "extended", AVX2)}
  ${hasAll("avx512", "extended", AVX512)}
  %runs.avx2 = and i1 %ymm, %avx2
  %runs.avx512 = and i1 %zmm, %avx512
  %lower = select i1 %runs.avx2, i8 2, i8 1
  %best = select i1 %runs.avx512, i8 3, i8 %lower
  br label %keep
keep:
  %rank = phi i8 [ 1, %ask ], [ %best, %recent ]
  store atomic i8 %rank, ptr @__loopwright_processor_1 monotonic, align 1
  ret i8 %rank
}
`;

/** By rank, the bits of `__cpu_model`'s fourth word: AVX2 and FMA; and with them AVX-512 F, VL, BW and DQ. */
const MODEL_BITS: Readonly<Record<number, number>> = { 2: bits(10, 14), 3: bits(10, 14, 15, 20, 21, 22) };

/** Flang cannot assemble. But it always links libgcc or compiler-rt, which ask the processor as the program starts. */
function hasExtensionByModel(builder: IRBuilder, rank: number): Value {
  const { module } = builder;
  const model = module.getGlobal("__cpu_model") ?? module.addGlobal("__cpu_model", arrayType(4, i32));
  model.dsoLocal = true;
  const wanted = constInt(i32, MODEL_BITS[rank]);
  return builder.icmp("eq", builder.and(builder.load(i32, builder.gep(i32, model, [3]), { align: 4 }), wanted), wanted);
}

export function hasExtension(builder: IRBuilder, { rank }: Extension): Value {
  if (isWrittenBy(builder.module, "flang")) return hasExtensionByModel(builder, rank);
  const ask = runtimeFunction(builder.fn, "loopwright.processor", () => TEXT);
  const found = ask.instructionUsers.find(({ block }) => block === builder.block) ?? builder.call(ask, []);
  return builder.icmp("uge", found, constInt(i8, rank));
}
