/** The signatures of the intrinsics that matter in practice, and their declarations in a module's dialect. */
import { type Attribute, AttributeSet, attribute } from "./attributes.ts";
import type { IRFunction } from "./function.ts";
import type { Module } from "./module.ts";
import {
  type FunctionType,
  functionType,
  i1,
  i8,
  i32,
  i64,
  ptr,
  scalarType,
  structType,
  type Type,
  voidType,
  withShapeOf,
} from "./types.ts";
import { IRError } from "./value.ts";

type Effect = "none" | "read" | "write" | "readwrite" | "read-anywhere" | "write-anywhere" | "hidden" | "any";

export interface IntrinsicInfo {
  /** The result type, then the parameters' types, given the types in the name. */
  readonly signature: (overloads: readonly Type[], llvmVersion: number) => Type[];
  /** What the scalar of each type in the name must be. */
  readonly overloads: readonly ("int" | "float" | "ptr" | "any")[];
  /** The first three are about the memory that its arguments point to. */
  readonly effect: Effect;
  /** The arguments that must be constants. */
  readonly immediates: readonly number[];
}

/** The version from which lifetime markers have no size, and masked accesses take their alignment from an attribute. */
export const SHORT_SIGNATURES_SINCE = 22;

let table: Map<string, IntrinsicInfo> | null = null;

function buildTable(): Map<string, IntrinsicInfo> {
  const rows = new Map<string, IntrinsicInfo>();
  const add = (
    names: string,
    overloads: IntrinsicInfo["overloads"],
    signature: IntrinsicInfo["signature"],
    effect: Effect = "none",
    immediates: number[] = [],
  ): void => {
    for (const name of names.split(" ")) rows.set(name, { signature, overloads, effect, immediates });
  };
  const reductions = (names: string): string => names.replace(/\S+/g, "vector.reduce.$&");
  const alignment = (version: number): Type[] => (version < SHORT_SIGNATURES_SINCE ? [i32] : []);
  const mask = (type: Type): Type => withShapeOf(type, i1);

  add("sqrt fabs floor ceil trunc rint nearbyint round roundeven canonicalize", ["float"], ([t]) => [t, t]);
  add("sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10", ["float"], ([t]) => [t, t]);
  add("pow atan2 copysign minnum maxnum minimum maximum minimumnum maximumnum", ["float"], ([t]) => [t, t, t]);
  add("fma fmuladd", ["float"], ([t]) => [t, t, t, t]);
  add("powi ldexp", ["float", "int"], ([t, n]) => [t, t, n]);
  add("fptosi.sat fptoui.sat lround llround lrint llrint", ["int", "float"], ([n, t]) => [n, t]);
  add("is.fpclass", ["float"], ([t]) => [mask(t), t, i32], "none", [1]);
  add("ctpop bswap bitreverse", ["int"], ([t]) => [t, t]);
  add("abs ctlz cttz", ["int"], ([t]) => [t, t, i1], "none", [1]);
  add("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat expect", ["int"], ([t]) => [t, t, t]);
  add("fshl fshr", ["int"], ([t]) => [t, t, t, t]);
  add("smul.fix umul.fix smul.fix.sat umul.fix.sat sdiv.fix udiv.fix", ["int"], ([t]) => [t, t, t, i32], "none", [2]);
  add("scmp ucmp", ["int", "int"], ([result, t]) => [result, t, t]);
  const checked = "sadd uadd ssub usub smul umul".replace(/\S+/g, "$&.with.overflow");
  add(checked, ["int"], ([t]) => [structType([t, mask(t)]), t, t]);
  add(reductions("add mul and or xor smin smax umin umax"), ["int"], ([t]) => [scalarType(t), t]);
  add(reductions("fmin fmax fminimum fmaximum"), ["float"], ([t]) => [scalarType(t), t]);
  add(reductions("fadd fmul"), ["float"], ([t]) => [scalarType(t), scalarType(t), t]);
  add("ptrmask", ["ptr", "int"], ([p, n]) => [p, p, n]);
  add(
    "memcpy memmove memcpy.inline",
    ["ptr", "ptr", "int"],
    ([to, from, n]) => [voidType, to, from, n, i1],
    "readwrite",
    [3],
  );
  add("memset memset.inline", ["ptr", "int"], ([to, n]) => [voidType, to, i8, n, i1], "write", [3]);
  add("masked.load", ["any", "ptr"], ([t, p], v) => [t, p, ...alignment(v), mask(t), t], "read");
  add("masked.gather", ["any", "ptr"], ([t, p], v) => [t, p, ...alignment(v), mask(t), t], "read-anywhere");
  add("masked.store", ["any", "ptr"], ([t, p], v) => [voidType, t, p, ...alignment(v), mask(t)], "write");
  add("masked.scatter", ["any", "ptr"], ([t, p], v) => [voidType, t, p, ...alignment(v), mask(t)], "write-anywhere");
  const sized = ([p]: readonly Type[], v: number): Type[] =>
    v < SHORT_SIGNATURES_SINCE ? [voidType, i64, p] : [voidType, p];
  add("lifetime.start lifetime.end", ["ptr"], sized, "readwrite");
  add("prefetch", ["ptr"], ([p]) => [voidType, p, i32, i32, i32], "any", [1, 2, 3]);
  add("assume", [], () => [voidType, i1], "hidden");
  add("sideeffect", [], () => [voidType], "hidden");
  add("ubsantrap", [], () => [voidType, i8], "any", [0]);
  add("trap debugtrap", [], () => [voidType], "any");
  // Their names gained the pointer's type in LLVM 18, which still reads the old ones.
  add("stacksave", [], () => [ptr], "any");
  add("stackrestore", [], () => [voidType, ptr], "any");
  return rows;
}

/** By the name without `llvm.` and type suffixes. */
export function intrinsicInfo(name: string): IntrinsicInfo | null {
  table ??= buildTable();
  return table.get(name) ?? null;
}

/** How a type is written in an intrinsic's name. */
export function mangleType(type: Type): string {
  switch (type.kind) {
    case "ptr":
      return `p${type.addressSpace}`;
    case "vector":
      return `${type.scalable ? "nxv" : "v"}${type.length}${mangleType(type.element)}`;
    case "array":
      return `a${type.length}${mangleType(type.element)}`;
    case "struct":
      return type.name === null ? `sl_${type.fields.map(mangleType).join("")}s` : `s_${type.name}s`;
    case "float":
      return type.text === "bfloat" ? "bf16" : `${type.text === "ppc_fp128" ? "ppcf" : "f"}${type.bits}`;
    default:
      return type.text.replace("_", "");
  }
}

function effectAttributes(effect: Effect, llvmVersion: number): (Attribute | string)[] {
  if (effect === "any") return ["nounwind"];
  const [access, anywhere] = effect === "hidden" ? ["readwrite"] : effect.split("-");
  const label = effect === "hidden" ? "inaccessiblemem" : effect === "none" || anywhere ? null : "argmem";
  const always = ["nofree", "nosync", "nounwind", "willreturn", ...(effect === "none" ? ["speculatable"] : [])];
  if (llvmVersion >= 16) return [...always, { ...attribute("memory"), args: [{ label, terms: [access] }] }];
  const words = access === "readwrite" ? [] : [access === "none" ? "readnone" : `${access}only`];
  return [...always, ...words, ...(label === null ? [] : [`${label}only`])];
}

/** @internal Those of a function that only computes its result, as the module's LLVM spells them. */
export function pureAttributes({ llvmVersion }: Module): (Attribute | string)[] {
  return effectAttributes("none", llvmVersion).filter((one) => one !== "speculatable");
}

/**
 * The declaration of `llvm.NAME` for these types, added if it is missing: `declareIntrinsic(m, "fmuladd", [f64])`.
 * For an intrinsic that is not in the table, give its `type`.
 */
export function declareIntrinsic(
  module: Module,
  name: string,
  overloads: readonly Type[],
  type?: FunctionType,
): IRFunction {
  const info = intrinsicInfo(name);
  if (
    info?.overloads.some(
      (kind, index) => !overloads[index] || (kind !== "any" && scalarType(overloads[index]).kind !== kind),
    )
  )
    throw new IRError(`llvm.${name} is overloaded on ${info.overloads.join(", ")}, not on ${overloads.join(", ")}`);
  const symbol = ["llvm", name, ...overloads.map(mangleType)].join(".");
  const known = module.getFunction(symbol);
  if (known !== null) return known;
  const signature = info?.signature(overloads, module.llvmVersion);
  const declared = signature ? functionType(signature[0], signature.slice(1)) : type;
  if (declared === undefined) throw new IRError(`the type of llvm.${name} is not known`);
  const fn = module.declareFunction(symbol, declared);
  if (info !== null) fn.attributes = AttributeSet.of(...effectAttributes(info.effect, module.llvmVersion));
  return fn;
}

const impliedAttributes = new WeakMap<IRFunction, AttributeSet>();

/** A callee's function attributes. An intrinsic has its own even where its declaration leaves them out. */
export function calleeAttributes(fn: IRFunction): AttributeSet {
  const info = fn.attributes.isEmpty && fn.intrinsic !== null ? intrinsicInfo(fn.intrinsic) : null;
  if (info === null || fn.parent === null) return fn.attributes;
  const attributes =
    impliedAttributes.get(fn) ?? AttributeSet.of(...effectAttributes(info.effect, fn.module.llvmVersion));
  impliedAttributes.set(fn, attributes);
  return attributes;
}
