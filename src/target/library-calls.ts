/** What the C library's mathematical functions and LLVM's arithmetic intrinsics do besides giving a result. */
import {
  type CallInst,
  elementTypeAt,
  type Instruction,
  type Module,
  stringAttribute,
  type Value,
} from "../ir/index.ts";

/** What a function may store in `errno`. "either" depends on the argument, so the order of such calls matters. */
export type ErrnoEffect = "none" | "EDOM" | "ERANGE" | "either";

const words = (text: string): string[] => text.split(" ");

/** The sine and the cosine that `sincos` gives, as functions of their own (transforms/canonical/sincos.ts). */
export const SINCOS_PARTS: readonly string[] = ["__sincos_sin", "__sincos_cos"];

/** By the error clauses of C11 7.12 and POSIX, without the `f` or `l` of the other precisions. */
const MATH_FUNCTIONS: Readonly<Record<ErrnoEffect, readonly string[]>> = {
  none: words("fabs copysign floor ceil trunc round roundeven rint nearbyint fmin fmax cbrt"),
  EDOM: words("sqrt cos acos acosh"),
  ERANGE: words("exp exp2 exp10 expm1 sinh cosh tanh asinh atan atan2 hypot erf erfc fdim ldexp scalbn"),
  either: [
    ...words("log log2 log10 log1p logb pow sin tan asin atanh fmod remainder tgamma lrint llrint lround llround"),
    ...SINCOS_PARTS,
  ],
};

/** Intrinsics that take an instruction or a few, so that computing one twice costs less than keeping its result. */
const CHEAP_INTRINSICS = words(
  "smin smax umin umax abs fabs copysign fma fmuladd minnum maxnum minimum maximum minimumnum maximumnum floor ceil " +
    "trunc round roundeven rint nearbyint ctpop ctlz cttz bswap bitreverse fshl fshr sadd.sat uadd.sat ssub.sat " +
    "usub.sat fptosi.sat fptoui.sat scmp ucmp is.fpclass expect threadlocal.address",
);

/** Intrinsics that tell the optimiser something and do nothing. */
const HINTS = words(
  "lifetime.start lifetime.end assume experimental.noalias.scope.decl prefetch donothing sideeffect var.annotation " +
    "dbg.value dbg.declare dbg.label dbg.assign dbg.addr",
);

/** `x` is the function's floating type, and `i` an integer. The result comes first; the others take one `x`. */
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^(copysign|fmin|fmax|atan2|hypot|fdim|pow|fmod|remainder)$/, "xxx"],
  [/^(ldexp|scalbn)$/, "xxi"],
  [/^ll?r(int|ound)$/, "ix"],
];

const EFFECTS: ReadonlyMap<string, ErrnoEffect> = new Map(
  (["none", "EDOM", "ERANGE", "either"] as const).flatMap((effect) =>
    MATH_FUNCTIONS[effect].map((name) => [name, effect] as const),
  ),
);

/** Marks a `nobuiltin` as ours: the call is still to the C library. */
const PINNED = "lw-library-call";

function isDisowned(call: CallInst, name: string): boolean {
  const caller = call.fn.attributes;
  const isMarked = call.hasAttribute("nobuiltin") && call.attributes.string(PINNED) === null;
  return isMarked || caller.string("no-builtins") !== null || caller.string(`no-builtin-${name}`) !== null;
}

/** Whether it is a plain call of the C library's `sincos` or `sincosf`, or the intrinsic that clang has for them. */
export function isSincos(call: Instruction): boolean {
  if (call.opcode !== "call") return false;
  if (call.intrinsic === "sincos") return ["float", "double"].includes(call.args[0].type.text);
  const callee = call.calledFunction;
  if (callee === null || !callee.isDeclaration || !callee.name.startsWith("sincos")) return false;
  const signature = `${call.type} ${callee.name}(${call.args.map(({ type }) => type)})`;
  const isKnown = ["void sincos(double,ptr,ptr)", "void sincosf(float,ptr,ptr)"].includes(signature);
  return isKnown && !isDisowned(call, callee.name) && !call.hasAttribute("strictfp") && call.bundles.length === 0;
}

/** The mathematical function of the C library that is called, without its `f` or `l`. A program may have its own `round`. */
export function mathFunctionOf(call: CallInst): string | undefined {
  const callee = call.calledFunction;
  if (callee === null || !callee.isDeclaration) return undefined;
  const name = [callee.name, callee.name.replace(/[fl]$/, "")].find((stem) => EFFECTS.has(stem));
  if (name === undefined || isDisowned(call, callee.name)) return undefined;
  const suffix = callee.name.slice(name.length);
  const letterOf = ({ type }: Value): string => {
    if (type.kind !== "float") return type.kind === "int" ? "i" : "?";
    return (suffix === "l" ? type.bits >= 64 : type.bits === (suffix === "f" ? 32 : 64)) ? "x" : "?";
  };
  const signature = SIGNATURES.find(([names]) => names.test(name))?.[1] ?? "xx";
  return [call, ...call.args].map(letterOf).join("") === signature ? name : undefined;
}

export type Rounding = "to even" | "away";

/** For `lrint`, `lround` and their kin, where a half goes. They fail only beyond their integer's range. */
export function roundingOf(call: Instruction): Rounding | undefined {
  if (call.opcode !== "call" || call.type.kind !== "int" || call.type.bits < 32) return undefined;
  const name = mathFunctionOf(call) ?? "";
  if (!/^ll?r(int|ound)$/.test(name) || !["float", "double"].includes(call.args[0].type.text)) return undefined;
  return name.endsWith("rint") ? "to even" : "away";
}

/** What a call does to `errno`, if it is to a function of the C library that has no other effect. */
export function errnoEffect(call: CallInst): ErrnoEffect | undefined {
  return EFFECTS.get(mathFunctionOf(call) ?? "");
}

/**
 * Keeps a call under its condition. Where that shows the argument to be in the domain, LLVM makes the call an
 * intrinsic, runs that on any argument, and compiles it as a call that sets `errno` after all. A square root becomes
 * an instruction, and needs no such care.
 */
export function pinToCondition(call: CallInst): void {
  if ((errnoEffect(call) ?? "none") !== "none" && mathFunctionOf(call) !== "sqrt")
    call.attributes = call.attributes.with("nobuiltin", stringAttribute(PINNED));
}

/** The C library's function for the address of `errno`, by the target's system. */
const ERRNO_LOCATORS: readonly [RegExp, string][] = [
  [/android|netbsd|openbsd/, "__errno"],
  [/linux/, "__errno_location"],
  [/apple|freebsd/, "__error"],
  [/windows/, "_errno"],
];

export function errnoLocatorOf({ targetTriple }: Module): string | undefined {
  return ERRNO_LOCATORS.find(([system]) => system.test(targetTriple))?.[1];
}

/** Whether it is one of those, on any system. */
export function locatesErrno(call: CallInst): boolean {
  return ERRNO_LOCATORS.some(([, name]) => name === call.calledFunction?.name);
}

/** Whether it is the run-time library's product of two complex numbers, with the result returned as a pair. */
export function multipliesComplex(call: CallInst): boolean {
  const callee = call.calledFunction;
  if (callee === null || !callee.isDeclaration || !/^__mul[sdxt]c3$/.test(callee.name)) return false;
  const isPlain = call.argCount === 4 && call.args.every(({ type }) => type === elementTypeAt(call.type, 1));
  return isPlain && call.args[0].type.kind === "float" && !call.hasAttribute("strictfp");
}

export function isCheapCall(call: CallInst): boolean {
  return CHEAP_INTRINSICS.includes(call.intrinsic ?? "");
}

export function isHint(call: CallInst): boolean {
  return HINTS.includes(call.intrinsic ?? "");
}
