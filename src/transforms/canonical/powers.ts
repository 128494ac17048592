/**
 * LLVM replaces `pow` where one argument is a certain constant, and that changes bits. The original loops get this treatment
 * whatever we do, so new loops must agree with it, or a result would depend on which of the two ran.
 */
import { DominatorTree, LoopInfo } from "../../analysis/index.ts";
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
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { mathFunctionOf, pinToCondition } from "../../target/library-calls.ts";

export function isPower(call: Instruction): call is CallInst {
  if (call.opcode !== "call" || call.argCount !== 2 || call.hasAttribute("strictfp")) return false;
  return /^powi?$/.test(call.intrinsic ?? mathFunctionOf(call) ?? "") && call.args[0].type === call.type;
}

const SPECIAL_EXPONENTS = [2, -1, 0.5];

/** A function of one argument, in the form that `pow` has here. The program may have its own of that name. */
function callInPlaceOf(call: CallInst, name: string, argument: (builder: IRBuilder) => Value): Value | undefined {
  const { type, fn } = call;
  const builder = new IRBuilder(call);
  if (call.intrinsic !== null) return builder.intrinsic(name, [type], [argument(builder)]);
  const [symbol, signature] = [type === f32 ? `${name}f` : name, functionType(type, [type])];
  const known = fn.module.lookup(symbol);
  const isFree =
    known === null || (known.kind === "function" && known.isDeclaration && known.functionType === signature);
  if (!isFree || (type !== f32 && type !== f64)) return undefined;
  const replacement = builder.call(fn.module.declareFunction(symbol, signature), [argument(builder)]);
  replacement.attributes = call.attributes;
  return replacement;
}

/** Where the call may set `errno`, LLVM takes a root only of what it knows to be finite. We know that of integers, and forbid it the rest. */
function asRoot(call: CallInst): Value | undefined {
  const { type, args, intrinsic } = call;
  const [base] = args;
  const isWhole = isOpcode(base, "sitofp") || isOpcode(base, "uitofp");
  const root = intrinsic !== null || isWhole ? callInPlaceOf(call, "sqrt", () => base) : undefined;
  if (root === undefined) return void pinToCondition(call);
  const builder = new IRBuilder(call);
  const size = builder.intrinsic("fabs", [type], [root]);
  const isEndless = builder.fcmp("oeq", base, constNumber(type, -Infinity), { flags: call.flags & Flag.fast });
  return builder.select(isEndless, constNumber(type, Infinity), size);
}

function withExponent(call: CallInst, exponent: number): Value | undefined {
  const {
    type,
    args: [base],
    flags,
  } = call;
  const [builder, options] = [new IRBuilder(call), { flags: flags & Flag.fast }];
  if (exponent === 2) return builder.fmul(base, base, options);
  return exponent === -1 ? builder.fdiv(constNumber(type, 1), base, options) : asRoot(call);
}

/** As `exp2`, if the base is a power of two. */
function withBase(call: CallInst): Value | undefined {
  const { type, args } = call;
  const [base, exponent] = args;
  if (base.kind !== "float" || exponent.type !== type || (type !== f32 && type !== f64)) return undefined;
  const bits = Math.round(Math.log2(base.value));
  // LLVM takes the base, or its reciprocal, as a 64-bit integer.
  if (2 ** bits !== base.value || bits === 0 || Math.abs(bits) > 63) return undefined;
  return callInPlaceOf(call, "exp2", (builder) => builder.fmul(exponent, constNumber(type, bits)));
}

export function foldPowers(fn: IRFunction): void {
  const powers = fn.instructions.filter(isPower);
  const loops = powers.length > 0 ? new LoopInfo(new DominatorTree(fn)) : undefined;
  for (const call of powers.filter(({ block }) => loops?.loopOf(block))) {
    const {
      type,
      args: [, exponent],
    } = call;
    const isPossible = (value: number): boolean => Number.isInteger(value) || exponent.type === type;
    const special = SPECIAL_EXPONENTS.filter(isPossible).find(
      (value) => exponent === constNumber(exponent.type, value),
    );
    const folded = special === undefined ? withBase(call) : withExponent(call, special);
    if (folded !== undefined) call.replaceAndErase(folded);
  }
}

/** Whether LLVM would replace the call if it came to know this argument, as it may once the function is inlined. */
export function isSpecialArgument(builder: IRBuilder, position: number, value: Value): Value {
  const { type } = value;
  if (position === 1)
    return SPECIAL_EXPONENTS.map((special) => builder.fcmp("oeq", value, constNumber(type, special))).reduce(
      (any, test) => builder.or(any, test),
    );
  const [bits, signAndExponent] = type === f32 ? [intType(32), 9] : [intType(64), 12];
  const fraction = builder.shl(builder.bitcast(value, bits), constNumber(bits, signAndExponent));
  return builder.icmp("eq", fraction, constZero(bits));
}
