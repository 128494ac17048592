/** Values that are a number on one path and a boolean, `undefined` or `null` on another. A tag tells which. */
import { constFloat, f64, type IRBuilder, i32, type Value } from "../../../ir/index.ts";
import { range } from "../../runtime/ranges.ts";
import { integer, isInteger, literal, type Num, real, toDouble } from "../numbers/number.ts";
import { compare } from "../numbers/operators.ts";
import type { KernelEmitter } from "./emitter.ts";
import type { JsValue, Tagged } from "./values.ts";

const [NUMBER, BOOLEAN, UNDEFINED, NULL] = [0, 1, 2, 3];

export const isNullish = (value: JsValue): boolean => value.kind === "fixed" && typeof value.value !== "string";

/** Undefined for a string or an object. Without a builder, only the facts mean anything. */
export function tagged(value: JsValue, b?: IRBuilder): Tagged | undefined {
  const pair = (tag: number, number: Num): Tagged => ({ kind: "tagged", tag: literal(tag), number });
  if (value.kind === "tagged") return value;
  if (value.kind === "number") return pair(NUMBER, value);
  if (value.kind === "boolean") return pair(BOOLEAN, integer(b?.zext(value.ir, i32) ?? value.ir, range(0, 1)));
  if (value.kind !== "fixed" || !isNullish(value)) return undefined;
  return pair(value.value === null ? NULL : UNDEFINED, literal(0));
}

/** A number from a plain array in which NaN may be a hole. Arithmetic treats the two alike. */
export const holey = (number: Num): Tagged => ({ kind: "tagged", tag: literal(NUMBER), number, mayBeHole: true });

/** For where a hole and NaN would differ. The call is given up at either. */
export function present(e: KernelEmitter, value: JsValue): JsValue {
  if (value.kind !== "tagged" || !value.mayBeHole) return value;
  e.guard(compare(e, "===", value.number, value.number), "fault", "is a hole, or NaN where there could be one");
  return value.tag.high === NUMBER ? value.number : { ...value, mayBeHole: false };
}

export const isMissing = (e: KernelEmitter, { tag }: Tagged): Value => compare(e, ">", tag, literal(BOOLEAN));

export function areEqual(e: KernelEmitter, x: Tagged, y: Tagged, isStrict: boolean): Value {
  const isAlike = isStrict ? compare(e, "===", x.tag, y.tag) : e.b.icmp("eq", isMissing(e, x), isMissing(e, y));
  return e.b.and(isAlike, compare(e, "===", x.number, y.number));
}

/** The language's ToNumber. */
export function converted(e: KernelEmitter, { tag, number }: Tagged): Num {
  if (tag.high < UNDEFINED) return number;
  const isDefined = compare(e, "!==", tag, literal(UNDEFINED));
  if (!isInteger(number) || !e.mayGuess)
    return real(e.b.select(isDefined, toDouble(e.b, number), constFloat(f64, NaN)));
  e.guard(isDefined, "guess", "is undefined");
  return number;
}

/** For where the type matters, as in an index. The call is given up unless a tagged value is a number. */
export function settled(e: KernelEmitter, given: JsValue): JsValue {
  const value = present(e, given);
  if (value.kind !== "tagged") return value;
  e.guard(compare(e, "===", value.tag, literal(NUMBER)), "fault", "uses something that is not a number");
  return value.number;
}
