/**
 * LLVM replaces `pow` where one argument is a certain constant, and that changes bits. The original loops get this treatment
 * whatever we do, so new loops must agree with it, or a result would depend on which of the two ran.
 */
import {
  type CallInst,
  constNumber,
  constZero,
  Flag,
  f32,
  f64,
  functionType,
  type Instruction,
  IRBuilder,
  type IRFunction,
  intType,
  type Value,
} from "../../ir/index.ts";
import { mathFunctionOf } from "../../target/library-calls.ts";

export function isPower(call: Instruction): call is CallInst {
  if (call.opcode !== "call" || call.argCount !== 2 || call.hasAttribute("strictfp")) return false;
  return /^powi?$/.test(call.intrinsic ?? mathFunctionOf(call) ?? "") && call.args[0].type === call.type;
}

/** A half is left alone where the call may set `errno`. */
const exponentsOf = ({ intrinsic }: CallInst): number[] => (intrinsic === "pow" ? [2, -1, 0.5] : [2, -1]);

function withExponent(builder: IRBuilder, { type, args: [base], flags }: CallInst, exponent: number): Value {
  const options = { flags: flags & Flag.fast };
  if (exponent === 2) return builder.fmul(base, base, options);
  if (exponent === -1) return builder.fdiv(constNumber(type, 1), base, options);
  const root = builder.intrinsic("fabs", [type], [builder.intrinsic("sqrt", [type], [base])]);
  return builder.select(builder.fcmp("oeq", base, constNumber(type, -Infinity)), constNumber(type, Infinity), root);
}

/** As `exp2`, if the base is a power of two and the program has no function of that name. */
function withBase(builder: IRBuilder, call: CallInst): Value | undefined {
  const { type, args, fn } = call;
  const [base, exponent] = args;
  if (base.kind !== "float" || exponent.type !== type || (type !== f32 && type !== f64)) return undefined;
  const bits = Math.round(Math.log2(base.value));
  // LLVM takes the base, or its reciprocal, as a 64-bit integer.
  if (2 ** bits !== base.value || bits === 0 || Math.abs(bits) > 63) return undefined;
  const scaled = bits === 1 ? exponent : builder.fmul(exponent, constNumber(type, bits));
  if (call.intrinsic !== null) return builder.intrinsic("exp2", [type], [scaled]);
  const name = type === f32 ? "exp2f" : "exp2";
  const known = fn.module.lookup(name);
  if (known !== null && (known.kind !== "function" || !known.isDeclaration)) return undefined;
  const replacement = builder.call(fn.module.declareFunction(name, functionType(type, [type])), [scaled]);
  replacement.attributes = call.attributes;
  return replacement;
}

export function foldPowers(fn: IRFunction): void {
  for (const call of fn.instructions.filter(isPower)) {
    const [builder, [, exponent]] = [new IRBuilder(call), call.args];
    const special = exponentsOf(call).find((value) => exponent === constNumber(exponent.type, value));
    const folded = special === undefined ? withBase(builder, call) : withExponent(builder, call, special);
    if (folded !== undefined) call.replaceAndErase(folded);
  }
}

/** Whether LLVM would replace the call if it came to know this argument, as it may once the function is inlined. */
export function isSpecialArgument(builder: IRBuilder, call: CallInst, position: number, value: Value): Value {
  const { type } = value;
  if (position === 1)
    return exponentsOf(call)
      .map((special) => builder.fcmp("oeq", value, constNumber(type, special)))
      .reduce((any, test) => builder.or(any, test));
  const [bits, signAndExponent] = type === f32 ? [intType(32), 9] : [intType(64), 12];
  const fraction = builder.shl(builder.bitcast(value, bits), constNumber(bits, signAndExponent));
  return builder.icmp("eq", fraction, constZero(bits));
}
