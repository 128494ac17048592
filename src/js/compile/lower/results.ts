/** What a kernel returns. The code hands the host a list of numbers and says which `return` it took. */

import { constInt, f64, i32, type Value, voidType } from "../../../ir/index.ts";
import type { Result } from "../../runtime/contract.ts";
import { toDouble } from "../numbers/number.ts";
import type { Emitter } from "./emitter.ts";
import { checkStrays } from "./lookups.ts";
import type { JsValue } from "./values.ts";

export function returnFromKernel(e: Emitter, returned: JsValue): void {
  const { b } = e;
  checkStrays(e);
  const hand = (number: Value): Value => e.callHost("result", voidType, [number]);
  const made = new Set<JsValue>();
  const describe = (value: JsValue): Result => {
    switch (value.kind) {
      case "number":
      case "boolean":
        hand(value.kind === "number" ? toDouble(b, value) : b.uitofp(value.ir, f64));
        return { kind: value.kind };
      case "tagged":
        for (const part of [value.tag, value.number]) hand(toDouble(b, part));
        return { kind: "tagged" };
      case "fixed":
      case "outside":
        return value;
      case "array":
        if (value.whole && !made.has(value)) {
          made.add(value);
          hand(b.uitofp(b.sub(b.ptrtoint(value.pointer, i32), b.ptrtoint(value.whole.pointer, i32)), f64));
          hand(toDouble(b, value.length));
          return { kind: "view", whole: describe(value.whole), element: value.element };
        }
        if (value.isPart) e.refuse("returns a row, or one of several subarrays: return a slice");
        hand(b.uitofp(b.ptrtoint(value.pointer, i32), f64));
        for (const size of value.rows ? [value.length, value.rows.width] : [value.length]) hand(toDouble(b, size));
        return { kind: "array", element: value.element, hasRows: value.rows !== undefined };
      case "list":
      case "record":
        if (value.kind === "list" && value.input !== undefined) return { kind: "outside", input: value.input };
        if (value.isCopy || made.has(value)) e.refuse("returns an object that is not made for the purpose");
        made.add(value);
        return value.kind === "list"
          ? { kind: "list", items: value.items.map(describe) }
          : { kind: "record", fields: [...value.fields].map(([key, field]) => [key, describe(field)]) };
      default:
        return e.refuse(value.kind === "unusable" ? `returns something that ${value.problem}` : "returns a function");
    }
  };
  b.ret(constInt(i32, e.results.push(describe(returned)) - 1));
  e.isLive = false;
}
