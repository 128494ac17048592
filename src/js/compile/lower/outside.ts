/** The caller's values as the compiled function sees them: numbers, addresses and lengths are its parameters. */
import { constPoison, f64, i32, ptr, type Type, type Value } from "../../../ir/index.ts";
import { ELEMENTS } from "../../runtime/elements.ts";
import { arraysOf, type Input } from "../../runtime/inputs.ts";
import { hostMath } from "../../runtime/maths.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { integer, literal, real } from "../numbers/number.ts";
import { Source } from "../source.ts";
import type { Emitter } from "./emitter.ts";
import { bool, type JsValue, Scope } from "./values.ts";

export function parameterTypes({ shape, twin }: Input): Type[] {
  if (shape.kind === "array") return twin !== undefined ? [] : shape.rows ? [ptr, i32, i32] : [ptr, i32];
  return shape.kind === "integer" ? [i32] : shape.kind === "real" ? [f64] : [];
}

/** The values of the integer parameters in the call that is being compiled. */
export function exampleOf({ fn, inputs }: Emitter): Map<Value, bigint> {
  const numbers = inputs.list.flatMap((input, at) => {
    const value = inputs.values[at];
    const sizes = input.shape.kind === "array" ? [arraysOf(value).length, arraysOf(value)[0].length] : [];
    const own = input.shape.kind === "array" ? [undefined, ...sizes.slice(input.shape.rows ? 0 : 1)] : [value];
    return parameterTypes(input).map((_, position) => own[position]);
  });
  return new Map(fn.args.flatMap((arg, at) => (arg.type === i32 ? [[arg, BigInt(Number(numbers[at]))]] : [])));
}

/** An input that this round has only just found has no parameters yet, and stand-ins take their place. */
function parametersOf(e: Emitter, index: number, name: string): Value[] {
  const { list } = e.inputs;
  const start = list.slice(0, index).flatMap(parameterTypes).length;
  return parameterTypes(list[index]).map((type, at) => {
    const parameter = e.fn.args.at(start + at);
    if (parameter === undefined) {
      e.knowledge.isSettled = false;
      return e.callHost(`unknown.${type}`, type, [constPoison(type)]);
    }
    parameter.name = [name, `${name}.length`, `${name}[0].length`][at];
    return parameter;
  });
}

const GLOBALS = ["Number", "Boolean", "Array", "isNaN", "isFinite", ...ELEMENTS.keys()];
const NATIVE = /\{\s*\[native code\]\s*\}$/;

function functionOf(e: Emitter, index: number, text: string, name: string): JsValue {
  const global = GLOBALS.find((known) => e.inputs.values[index] === Reflect.get(globalThis, known));
  if (global !== undefined && NATIVE.test(text)) return { kind: "builtin", name: global };
  const member = /^function (\w+)\(\) \{\s*\[native code\]/.exec(text)?.[1];
  if (member !== undefined && e.inputs.values[index] === hostMath(member))
    return { kind: "builtin", name: `Math.${member}` };
  try {
    const source = new Source(text, name);
    return {
      kind: "closure",
      node: source.node,
      source,
      scope: new Scope(index),
    };
  } catch (error) {
    if (error instanceof Refusal) return { kind: "unusable", problem: "is a function whose source cannot be read" };
    throw error;
  }
}

function valueOfInput(e: Emitter, index: number, name: string): JsValue {
  const { shape, twin, path } = e.inputs.list[index];
  if (twin !== undefined) return readInput(e, twin, name);
  const [first, length, width] = parametersOf(e, index, name);
  switch (shape.kind) {
    case "integer":
      return integer(first, shape.range);
    case "real":
      return real(first);
    case "constant": {
      const { value } = shape;
      return typeof value === "number"
        ? literal(value)
        : typeof value === "boolean"
          ? bool(value)
          : { kind: "fixed", value };
    }
    case "array":
      return {
        ...shape,
        storages: [e.knowledge.storage(path, index)],
        pointer: first,
        length: integer(length, shape.length),
        rows: shape.rows && { layout: shape.rows.layout, width: integer(width, shape.rows.width) },
        isPart: false,
      };
    case "list":
      return {
        kind: "list",
        items: Array.from({ length: shape.length }, (_, at) =>
          e.at(e.frame.node, () => readInput(e, e.inputs.find(index, at), name)),
        ),
        input: index,
      };
    case "object":
      return { kind: "outside", input: index };
    case "function":
      return functionOf(e, index, shape.text, name);
    case "unusable":
      return shape;
  }
}

export function readInput(e: Emitter, index: number, name: string): JsValue {
  const value = e.read.get(index) ?? valueOfInput(e, index, name);
  e.read.set(index, value);
  // Not to run a getter would be a difference, even if its value is never used.
  if (value.kind === "unusable" && e.inputs.list[index].parent >= 0) e.refuse(value.problem);
  return value;
}
