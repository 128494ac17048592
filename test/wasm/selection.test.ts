// Speed depends on which instructions are chosen, and results do not show that.
import { expect, it } from "vitest";
import { targetWasm } from "../../src/index.ts";
import { Linker } from "../../src/wasm/linker.ts";
import { lowerFunction } from "../../src/wasm/lower/function.ts";
import { divideAsFloats } from "../../src/wasm/quotients.ts";
import { countUses } from "../../src/wasm/uses.ts";
import { moduleOf } from "./support.ts";

/** The instructions that remain of a body, each with its offset if it has one. */
function instructionsOf(text: string) {
  const module = targetWasm(moduleOf(`define void @f(ptr %p, ptr %q) {\n${text}\nret void\n}`));
  divideAsFloats(module.getFunction("f"));
  const body = lowerFunction(module.getFunction("f"), new Linker(module, 1 << 20));
  countUses(body);
  return body.blocks[0].nodes
    .filter((node) => node.uses > 0 || node.role === "effect")
    .map(({ name, offset }) => name.replace("v128.", "") + (offset > 0 ? `+${offset}` : ""))
    .join(" ");
}

it("ties the parts of a vector together after a long chain of arithmetic, and not after a short one", () => {
  const squaring = (steps: number) => {
    const chain = Array.from({ length: steps }, (_, at) => `%v${at + 1} = fmul <4 x double> %v${at}, %v${at}`);
    return instructionsOf(`%v0 = load <4 x double>, ptr %p ${chain.join(" ")} store <4 x double> %v${steps}, ptr %q`);
  };
  expect(squaring(20)).toContain("shuffle");
  expect(squaring(8)).not.toContain("shuffle");
});

it.for([
  [
    "a splat of a load, at a constant offset",
    `%at = getelementptr double, ptr %p, i32 3  %x = load double, ptr %at
     %one = insertelement <4 x double> poison, double %x, i32 0
     %all = shufflevector <4 x double> %one, <4 x double> poison, <4 x i32> zeroinitializer
     store <4 x double> %all, ptr %q`,
    "load64_splat+24 store store+16",
  ],
  [
    "lanes from and to memory",
    `%v = load <4 x float>, ptr %p  %x = load float, ptr %q  %w = insertelement <4 x float> %v, float %x, i32 2
     %n = fneg <4 x float> %w  %y = extractelement <4 x float> %n, i32 1  store float %y, ptr %q`,
    "load load32_lane f32x4.neg store32_lane",
  ],
  [
    "widening loads",
    "%v = load <16 x i8>, ptr %p  %w = zext <16 x i8> %v to <16 x i16>  store <16 x i16> %w, ptr %q",
    "load8x8_u load8x8_u+8 store store+16",
  ],
  [
    "floats to doubles",
    "%v = load <4 x float>, ptr %p  %w = fpext <4 x float> %v to <4 x double>  store <4 x double> %w, ptr %q",
    "load64_zero f64x2.promote_low_f32x4 load64_zero+8 f64x2.promote_low_f32x4 store store+16",
  ],
  [
    "extended integers to doubles",
    "%v = load <2 x i32>, ptr %p  %w = sext <2 x i32> %v to <2 x i64>  %x = sitofp <2 x i64> %w to <2 x double>  store <2 x double> %x, ptr %q",
    "load64_zero f64x2.convert_low_i32x4_s store",
  ],
  [
    "a choice of the smaller",
    `%a = load <2 x double>, ptr %p  %b = load <2 x double>, ptr %q  %c = fcmp olt <2 x double> %a, %b
     %m = select <2 x i1> %c, <2 x double> %a, <2 x double> %b  store <2 x double> %m, ptr %q`,
    "load load f64x2.pmin store",
  ],
  [
    "a mask at the width of its comparison",
    `%a = load <8 x i32>, ptr %p  %c = icmp slt <8 x i32> %a, splat (i32 5)  %d = xor <8 x i1> %c, splat (i1 true)
     %any = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %d)  store i1 %any, ptr %q`,
    "load load+16 i32x4.lt_s i32x4.lt_s and i8x16.all_true i32.eqz i32.store8",
  ],
  [
    "division of integer lanes",
    "%a = load <2 x i32>, ptr %p  %d = sdiv <2 x i32> %a, splat (i32 9)  store <2 x i32> %d, ptr %q",
    "load64_zero f64x2.convert_low_i32x4_s f64x2.div f64x2.trunc f64x2.add i8x16.shuffle store64_lane",
  ],
])("%s", ([, body, expected]) => expect(instructionsOf(body)).toBe(expected));
