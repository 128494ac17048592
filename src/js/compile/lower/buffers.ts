/** A second view of a typed array's bytes, as in `new Uint32Array(bytes.buffer)`. It must lie within that array. */
import { i8, i32 } from "../../../ir/index.ts";
import type { Element } from "../../runtime/elements.ts";
import { literal, type Num, resized } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import { addressOf, checkedLength } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { numberOf } from "./expressions.ts";
import { readInput } from "./outside.ts";
import { type ArrayValue, type JsValue, UNDEFINED } from "./values.ts";

export const byteLengthOf = (e: KernelEmitter, { length, element }: ArrayValue): Num =>
  applyOperator(e, "*", length, literal(element.bytes));

/** The `byteOffset` of an array, or the `byteLength` of its buffer. */
export function placeInBuffer(e: KernelEmitter, array: ArrayValue, key: "byteOffset" | "byteLength"): Num {
  const [{ input }, ...others] = array.storages;
  if (array.isView || others.length > 0 || (input !== undefined && array.era !== undefined))
    e.refuse("takes the buffer of a subarray, of a row, or of one of several arrays");
  if (input !== undefined) return numberOf(e, readInput(e, e.inputs.find({ parent: input, via: "buffer", key }), key));
  return key === "byteOffset" ? literal(0) : byteLengthOf(e, array);
}

export function viewOf(
  e: KernelEmitter,
  array: ArrayValue,
  element: Element,
  [offset = UNDEFINED, count = UNDEFINED]: readonly JsValue[],
): ArrayValue {
  const calculate = (x: Num, operator: string, y: Num): Num => applyOperator(e, operator, x, y);
  const require = (x: Num, operator: string, y: Num): void =>
    e.guard(compare(e, operator, x, y), "fault", "is not aligned, or reaches outside the array whose buffer it is");
  const [size, mask, zero] = [element.bytes, element.bytes - 1, 0].map(literal);
  const from = offset === UNDEFINED ? zero : checkedLength(e, numberOf(e, offset));
  const rest =
    count === UNDEFINED ? checkedLength(e, calculate(placeInBuffer(e, array, "byteLength"), "-", from)) : zero;
  const length = checkedLength(
    e,
    count === UNDEFINED ? calculate(rest, ">>", literal(Math.log2(element.bytes))) : numberOf(e, count),
  );
  const start = calculate(from, "-", placeInBuffer(e, array, "byteOffset"));
  require(calculate(calculate(from, "|", rest), "&", mask), "===", zero);
  require(start, ">=", zero);
  require(calculate(start, "+", calculate(length, "*", size)), "<=", byteLengthOf(e, array));
  for (const storage of array.storages) e.knowledge.flag(storage, "isViewed");
  const pointer = addressOf(e, i8, array.pointer, resized(e.b, start, i32));
  return {
    ...array,
    element,
    flavour: "typed",
    origins: [],
    pointer,
    length,
    isView: true,
    whole: array,
    slot: undefined,
  };
}
