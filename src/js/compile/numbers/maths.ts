/** The functions of `Math`. */
import { constBool, constFloat, constInt, f32, f64, i32, i64, type Value } from "../../../ir/index.ts";
import { corners, holdsZero, hull, INT32, magnitude, range, SAFE, UINT32, within } from "../../runtime/ranges.ts";
import type { KernelEmitter } from "../lower/emitter.ts";
import { originsOf, perhapsInteger, power, wholeQuotient } from "./arithmetic.ts";
import { callEngine, foldMath } from "./engine.ts";
import {
  ceilingFrom,
  constantOf,
  fitsSingle,
  integer,
  integerType,
  isInteger,
  literal,
  lowWord,
  type Num,
  real,
  resized,
  toDouble,
  toSingle,
  truncated,
} from "./number.ts";
import { int32Of } from "./operators.ts";

const IMPORTED =
  "acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh".split(" ");
const MAX_HYPOT_ARGUMENTS = 8;

function extreme(e: KernelEmitter, name: "min" | "max", x: Num, y: Num): Num {
  const { b } = e;
  const bounds = corners(x, y, Math[name]);
  const inDoubles = (): Value => b.intrinsic(`${name}imum`, [f64], [toDouble(b, x), toDouble(b, y)]);
  if (isInteger(x) && isInteger(y)) {
    const signed = (x.mayBeMinusZero || y.mayBeMinusZero) && holdsZero(bounds) ? inDoubles() : undefined;
    const type = integerType(hull(x, y));
    if (type === i32 || !within(hull(x, y), UINT32) || !(e.isData(x) || e.isData(y)))
      return integer(b.intrinsic(`s${name}`, [type], [resized(b, x, type), resized(b, y, type)]), bounds, signed);
    const word = b.intrinsic(`u${name}`, [i32], [lowWord(b, x.ir), lowWord(b, y.ir)]);
    return integer(b.zext(word, integerType(bounds)), bounds, signed);
  }
  const rounded = (): Value => b.intrinsic(`${name}imum`, [f32], [toSingle(b, x), toSingle(b, y)]);
  const result = real(fitsSingle(x) && fitsSingle(y) ? rounded() : inDoubles(), bounds, x.mayBeNaN || y.mayBeNaN);
  const isCheaper = [x, y].every((operand) => fitsSingle(operand) || operand.rounded !== undefined);
  return { ...result, origins: originsOf(x, y), rounded: isCheaper ? rounded() : undefined };
}

/** A clamp's upper limit bounds its result. */
function limited(e: KernelEmitter, name: "min" | "max", x: Num, y: Num): Num {
  const result = extreme(e, name, x, y);
  const [limit, other] = e.isInvariant(x) ? [x, y] : [y, x];
  if (!isInteger(result) || !e.isInvariant(limit) || e.isInvariant(other)) return result;
  const { ceiling } = other;
  return {
    ...result,
    ceiling:
      name === "min"
        ? ceilingFrom([], () => limit)
        : ceiling && ceilingFrom([ceiling], () => extreme(e, name, limit, ceiling.emit())),
  };
}

function absolute({ b }: KernelEmitter, x: Num): Num {
  const bounds = range(Math.max(x.low, -x.high, 0), magnitude(x));
  if (!isInteger(x))
    return { ...real(b.intrinsic("fabs", [x.ir.type], [x.ir]), bounds, x.mayBeNaN), origins: x.origins };
  const type = integerType(hull(x, bounds));
  return integer(x.low >= 0 ? x.ir : b.intrinsic("abs", [type], [resized(b, x, type), constBool(true)]), bounds);
}

export function whole(e: KernelEmitter, name: "floor" | "ceil" | "trunc" | "round", x: Num): Num {
  const { b } = e;
  if (isInteger(x)) return x;
  const quotient = name === "floor" || name === "trunc" ? wholeQuotient(e, x) : undefined;
  if (quotient !== undefined) return quotient;
  const value = toDouble(b, x);
  let ir: Value = b.intrinsic(name === "round" ? "ceil" : name, [f64], [value]);
  if (name === "round") {
    const isTooFar = b.fcmp("ogt", b.fsub(ir, constFloat(f64, 0.5)), value);
    ir = b.fsub(ir, b.select(isTooFar, constFloat(f64, 1), constFloat(f64, 0)));
  }
  const bounds = range(Math[name](x.low), Math[name](x.high));
  if (x.mayBeNaN || !within(bounds, SAFE)) return perhapsInteger(e, real(ir, bounds, x.mayBeNaN));
  const mayBeMinusZero = x.mayBeMinusZero || (x.low < 0 && holdsZero(bounds));
  return integer(b.cast("fptosi", ir, integerType(bounds)), bounds, mayBeMinusZero ? ir : undefined);
}

function squareRoot(e: KernelEmitter, x: Num): Num {
  const { b } = e;
  const bounds = range(0, Math.sqrt(Math.max(x.high, 0)));
  const root = real(b.intrinsic("sqrt", [f64], [toDouble(b, x)]), bounds, x.mayBeNaN || x.low < 0);
  const rounded = fitsSingle(x) ? b.intrinsic("sqrt", [f32], [toSingle(b, x)]) : undefined;
  return originsOf(x) === undefined ? { ...root, rounded } : perhapsInteger(e, { ...root, rounded });
}

function sign(e: KernelEmitter, x: Num): Num {
  if (isInteger(x)) return extreme(e, "max", literal(-1), extreme(e, "min", literal(1), x));
  const { b } = e;
  const { type } = x.ir;
  const unit = b.intrinsic("copysign", [type], [constFloat(type, 1), x.ir]);
  return perhapsInteger(
    e,
    real(b.select(b.fcmp("one", x.ir, constFloat(type, 0)), unit, x.ir), range(-1, 1), x.mayBeNaN),
  );
}

export function callMath(e: KernelEmitter, name: string, args: readonly Num[]): Num {
  const { b } = e;
  const constants = args.flatMap((arg) => constantOf(arg) ?? []);
  const folded = name !== "random" && constants.length === args.length ? foldMath(e, name, constants) : undefined;
  if (folded !== undefined) return folded;
  const [x = literal(Number.NaN), y = literal(Number.NaN)] = args;
  const imported = (operands: readonly Num[]): Num => real(callEngine(e, name, operands));
  switch (name) {
    case "min":
    case "max":
      return args.reduce((best, next) => limited(e, name, best, next));
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
      return whole(e, name, x);
    case "abs":
      return absolute(e, x);
    case "sqrt":
      return squareRoot(e, x);
    case "sign":
      return sign(e, x);
    case "pow":
      return power(e, x, y);
    case "fround":
      return real(toSingle(b, x), range(Math.fround(x.low), Math.fround(x.high)), x.mayBeNaN);
    case "imul":
      return integer(b.mul(int32Of(e, x).ir, int32Of(e, y).ir), INT32);
    case "clz32":
      return integer(b.intrinsic("ctlz", [i32], [int32Of(e, x).ir, constBool(false)]), range(0, 32));
    case "atan2":
      return imported([x, y]);
  }
  if (name === "hypot" && args.length <= MAX_HYPOT_ARGUMENTS) return imported(args);
  if (!IMPORTED.includes(name)) e.refuse(`calls Math.${name}`);
  return name === "log2" ? perhapsInteger(e, imported([x])) : imported([x]);
}

/** Defines `%` on doubles. Whole operands, as in hashes and generators, need no call to the host. */
export function defineRemainder(e: KernelEmitter, x: Value, y: Value): void {
  const { b } = e;
  const [quick, slow] = [b.fn.addBlock(), b.fn.addBlock()];
  const [dividend, divisor] = [x, y].map((value) => truncated(b, value, i64));
  const isWhole = (value: Value, converted: Value): Value =>
    b.and(b.fcmp("oeq", b.sitofp(converted, f64), value), b.fcmp("olt", value, constFloat(f64, 2 ** 63)));
  b.condBr(
    b.and(b.and(isWhole(x, dividend), isWhole(y, divisor)), b.icmp("sgt", divisor, constInt(i64, 0))),
    quick,
    slow,
  );
  b.atEnd(quick).ret(b.intrinsic("copysign", [f64], [b.sitofp(b.srem(dividend, divisor), f64), x]));
  b.atEnd(slow).ret(e.callPure("modulo", [x, y]));
}
