/** A JavaScript number in IR: how it is held, what is known of it, and its exact conversions. */
import {
  constFloat,
  constInt,
  Flag,
  f32,
  f64,
  type IRBuilder,
  i8,
  i32,
  i64,
  isOpcode,
  type Type,
  type Value,
} from "../../../ir/index.ts";
import { ANY, holdsZero, INT32, type Range, range, SAFE, UINT32, within } from "../../runtime/ranges.ts";

export interface Facts extends Range {
  /** An integer is an i32 or an i64; a single is a number that a float holds exactly. */
  readonly form: "integer" | "single" | "double";
  readonly mayBeNaN: boolean;
  readonly mayBeMinusZero: boolean;
  /** Operations such that, if their results were integers, this double would be one too. */
  readonly origins?: readonly string[] | undefined;
}

/** How far an integer can be from the value that each loop variable had at the top of the current iteration. */
export type Drifts = ReadonlyMap<string, Range>;

/** A bound that is computed where it is needed. */
export interface Ceiling {
  /** How many operations that takes. */
  readonly size: number;
  emit(): Num;
}

/** A bound is emitted as a tree, however much its parts share, so a large one is dropped. */
const MAX_CEILING_SIZE = 32;

export function ceilingFrom(parts: readonly (Ceiling | undefined)[], emit: () => Num): Ceiling | undefined {
  const size = parts.reduce((total, part) => total + (part?.size ?? 0), 1);
  return size > MAX_CEILING_SIZE ? undefined : { size, emit };
}

export interface Num extends Facts {
  readonly kind: "number";
  readonly ir: Value;
  /** An integer that may be -0, as a double. It is dead code wherever the sign of zero does not matter. */
  readonly signed?: Value | undefined;
  readonly drifts?: Drifts | undefined;
  /** `Math.fround` of this number, computed without doubles. It is dead code until something rounds the number. */
  readonly rounded?: Value | undefined;
  /** For an integer that was clamped or wrapped: an upper bound that is free of those choices. */
  readonly ceiling?: Ceiling | undefined;
  /** An upper bound that a test has shown on this path. It is the ceiling of a clamp that is written as branches. */
  readonly limit?: Ceiling | undefined;
  /** The integers, a natural and a positive one, whose quotient this is. */
  readonly ratio?: readonly [Num, Num] | undefined;
}

export const integerType = (bounds: Range): Type => (within(bounds, INT32) ? i32 : i64);

export function integer(ir: Value, { low, high }: Range, signed?: Value): Num {
  return {
    kind: "number",
    form: "integer",
    ir,
    low,
    high,
    mayBeNaN: false,
    mayBeMinusZero: signed !== undefined,
    signed,
  };
}

export function real(ir: Value, bounds: Range = ANY, mayBeNaN: boolean = bounds === ANY): Num {
  const { low, high } = bounds;
  return {
    kind: "number",
    form: ir.type === f32 ? "single" : "double",
    ir,
    low,
    high,
    mayBeNaN,
    mayBeMinusZero: holdsZero(bounds),
  };
}

export function literal(value: number): Num {
  const bounds = Number.isNaN(value) ? ANY : range(value, value);
  if (!Number.isSafeInteger(value)) return real(constFloat(f64, value), bounds);
  return integer(constInt(integerType(bounds), value), bounds, Object.is(value, -0) ? constFloat(f64, -0) : undefined);
}

export function constantOf({ ir, signed }: Num): number | undefined {
  const value = signed ?? ir;
  return value.kind === "int" ? value.number : value.kind === "float" ? value.value : undefined;
}

export const isInteger = ({ form }: Facts): boolean => form === "integer";

/** Whether a float holds every value that it can have. */
export function fitsSingle(facts: Facts): boolean {
  if (facts.form === "integer") return within(facts, range(-(2 ** 24), 2 ** 24));
  return facts.form === "single" || (facts.low === facts.high && Math.fround(facts.low) === facts.low);
}

/** An integer in a type that its range fits. */
export const resized = (b: IRBuilder, { ir }: Num, type: Type): Value =>
  type === i32 ? b.trunc(ir, i32, { flags: Flag.nsw }) : b.sext(ir, type);

const MAX_NARROWING_DEPTH = 8;

/** The low half of an integer, computed in 32 bits as far back as possible so that it takes narrow lanes. */
export function lowWord(b: IRBuilder, wide: Value): Value {
  const known = new Map<Value, Value>();
  const narrowed = (value: Value, depth: number): Value => {
    if (value.type === i32 || value.kind !== "instruction" || depth > MAX_NARROWING_DEPTH) return b.trunc(value, i32);
    if ((isOpcode(value, "sext") || isOpcode(value, "zext")) && value.value.type === i32) return value.value;
    if (value.opcode !== "add" && value.opcode !== "sub" && value.opcode !== "mul") return b.trunc(value, i32);
    const word =
      known.get(value) ?? b.binary(value.opcode, narrowed(value.lhs, depth + 1), narrowed(value.rhs, depth + 1));
    known.set(value, word);
    return word;
  };
  return narrowed(wide, 0);
}

export function toDouble(b: IRBuilder, x: Num): Value {
  if (!isInteger(x)) return b.fpext(x.ir, f64);
  if (x.signed !== undefined) return x.signed;
  if (within(x, INT32)) return b.sitofp(lowWord(b, x.ir), f64);
  return within(x, UINT32) ? b.uitofp(lowWord(b, x.ir), f64) : b.sitofp(x.ir, f64);
}

/** `Math.fround`. */
export function toSingle(b: IRBuilder, x: Num): Value {
  if (x.form === "single") return x.ir;
  if (isInteger(x) && !x.mayBeMinusZero && within(x, INT32)) return b.sitofp(lowWord(b, x.ir), f32);
  return x.rounded ?? b.fptrunc(toDouble(b, x), f32);
}

/** Towards zero. NaN gives 0, and a number that the type does not hold gives the nearest that it does. */
export function truncated(b: IRBuilder, x: Value, type: Type): Value {
  return b.intrinsic("fptosi.sat", [type, x.type], [x]);
}

const MAX_WHOLE_DEPTH = 4;

/** Whether a double plainly has no fraction. It may be infinite or NaN. */
export function isWhole(x: Value, depth = 0): boolean {
  if (x.kind !== "instruction") return x.kind === "float" && Number.isInteger(x.value);
  const name = (x.opcode === "call" && x.intrinsic) || x.opcode;
  if (/^(floor|ceil|trunc|sitofp|uitofp)$/.test(name)) return true;
  const inputs = x.opcode === "call" ? x.args : x.operands.slice(name === "select" ? 1 : 0);
  const keepsWhole = /^(select|fadd|fsub|fmul|minimum|maximum|fabs)$/.test(name) && depth < MAX_WHOLE_DEPTH;
  return keepsWhole && inputs.every((input) => isWhole(input, depth + 1));
}

/** The language's ToInt32, without branches. `isSize` asks for a form that the loop optimiser takes as a parameter. */
export function toInt32(b: IRBuilder, x: Num, isSize: boolean): Num {
  if (isInteger(x))
    return within(x, INT32)
      ? { ...integer(resized(b, x, i32), x), drifts: x.drifts, ceiling: x.ceiling }
      : integer(lowWord(b, x.ir), INT32);
  const constant = constantOf(x);
  if (constant !== undefined) return literal(constant | 0);
  if (within(x, INT32))
    return integer(
      x.mayBeNaN ? truncated(b, x.ir, i32) : b.cast("fptosi", x.ir, i32),
      range(Math.min(Math.trunc(x.low), 0), Math.max(Math.trunc(x.high), 0)),
    );
  const number = (value: number): Value => constFloat(f64, value);
  const whole = b.intrinsic("trunc", [f64], [toDouble(b, x)]);
  const isSmall = !isSize && within(x, range(SAFE.low / 8, SAFE.high / 8));
  const turns = (): Value => b.intrinsic("rint", [f64], [b.fmul(whole, number(2 ** -32))]);
  const rest = isSmall ? whole : b.fsub(whole, b.fmul(turns(), number(2 ** 32)));
  if (isSize)
    return integer(truncated(b, b.select(b.fcmp("oeq", rest, number(2 ** 31)), b.fneg(rest), rest), i32), INT32);
  const clean = isSmall && !x.mayBeNaN ? rest : b.select(b.fcmp("oeq", rest, rest), rest, number(0));
  // This sum has the integer in the low bits of its significand.
  return integer(b.trunc(b.bitcast(b.fadd(clean, number(1.5 * 2 ** 52)), i64), i32), INT32);
}

/** What a `Uint8ClampedArray` stores. */
export function toClampedByte(b: IRBuilder, x: Num): Value {
  if (isInteger(x)) {
    const { type } = x.ir;
    const above = x.low >= 0 ? x.ir : b.intrinsic("smax", [type], [x.ir, constInt(type, 0)]);
    return b.trunc(x.high <= 255 ? above : b.intrinsic("smin", [type], [above, constInt(type, 255)]), i8);
  }
  const [zero, most] = [0, 255].map((limit) => constFloat(x.ir.type, limit));
  const above = b.select(b.fcmp("olt", zero, x.ir), x.ir, zero);
  const clamped = b.select(b.fcmp("olt", above, most), above, most);
  // The sum is rounded to an integer, with ties to even, which then lies in the low bits of its significand.
  const [bias, bits] = x.form === "single" ? [2 ** 23, i32] : [2 ** 52, i64];
  return b.trunc(b.bitcast(b.fadd(clamped, constFloat(x.ir.type, bias)), bits), i8);
}
