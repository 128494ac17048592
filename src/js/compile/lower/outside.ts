/** The caller's values as the compiled function sees them: numbers, addresses and lengths are its parameters. */

import { AttributeSet, constPoison, f64, i32, ptr, type Type, type Value } from "../../../ir/index.ts";
import { ELEMENTS } from "../../runtime/elements.ts";
import { CALL, type Input } from "../../runtime/inputs.ts";
import { hostMath } from "../../runtime/maths.ts";
import { nativeName } from "../../runtime/properties.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { type ArrayShape, rowsOf } from "../../runtime/shapes.ts";
import { integer, literal, type Num, real } from "../numbers/number.ts";
import { comesFrom } from "../provenance.ts";
import { Source } from "../source.ts";
import { asValue } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { Restart } from "./knowledge.ts";
import { listOf } from "./lists.ts";
import { bool, hiddenBinding, type JsValue, Scope } from "./values.ts";

export function parameterTypes({ shape }: Input): Type[] {
  if (shape.kind === "array") return [ptr, ...shape.sizes.map(() => i32)];
  return shape.kind === "integer" ? [i32] : shape.kind === "real" ? [f64] : [];
}

/** The values of the integer parameters in the call that is being compiled. */
export function exampleOf({ fn, inputs }: KernelEmitter): Map<Value, bigint> {
  const numbers = inputs.list.flatMap((input, at) => {
    const [{ shape }, value] = [input, inputs.values[at]];
    if (shape.kind === "array") return [0, ...shape.sizes.map((_, level) => rowsOf(value, level)[0].length)];
    return parameterTypes(input).map(() => value);
  });
  return new Map(fn.args.flatMap((arg, at) => (arg.type === i32 ? [[arg, BigInt(Number(numbers[at]))]] : [])));
}

/** An input that this round has only just found has no parameters yet, and stand-ins take their place. */
function parametersOf(e: KernelEmitter, index: number, name: string): Value[] {
  const { list } = e.inputs;
  const start = list.slice(0, index).flatMap(parameterTypes).length;
  return parameterTypes(list[index]).map((type, at) => {
    const parameter = e.fn.args.at(start + at);
    if (parameter === undefined) return e.callHost(`unknown.${type}`, type, [constPoison(type)]);
    parameter.name = at === 0 ? name : `${name}${"[0]".repeat(at - 1)}.length`;
    return parameter;
  });
}

const GLOBALS = ["Number", "Boolean", "Array", "ArrayBuffer", "Object", "isNaN", "isFinite", ...ELEMENTS.keys()];

const sources = new WeakMap<Input, Source | undefined>();

function sourceOf(input: Input, text: string, name: string): Source | undefined {
  try {
    if (!sources.has(input)) sources.set(input, new Source(text, name));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  return sources.get(input);
}

function functionOf(e: KernelEmitter, input: number, text: string, name: string): JsValue {
  const value = e.inputs.values[input];
  const native = nativeName(value) ?? "";
  if (value === Object.prototype.toString && native) return { kind: "builtin", name: "Object.prototype.toString" };
  if (value === hostMath(native)) return { kind: "builtin", name: `Math.${native}` };
  if (GLOBALS.includes(native) && value === Reflect.get(globalThis, native)) return { kind: "builtin", name: native };
  const source = sourceOf(e.inputs.list[input], text, name);
  return source
    ? { kind: "closure", node: source.node, source, scope: new Scope(input), input }
    : { kind: "unusable", problem: "is a function whose source cannot be read" };
}

function arrayOf(e: KernelEmitter, index: number, shape: ArrayShape, [pointer, ...sizes]: readonly Value[]): JsValue {
  const input = e.inputs.list[index];
  const storage = e.knowledge.storage(input.path, index);
  storage.mayHaveHoles ||= shape.hasHoles;
  storage.isViewed ||= input.isOverlapping ?? false;
  // The host checks that what is written overlaps nothing else.
  if (pointer.kind === "argument" && !input.isOverlapping) pointer.attributes = AttributeSet.of("noalias");
  const [length, ...widths] = sizes.map((size, at) => {
    const { low, high } = shape.sizes[at];
    return at > 0 && low === high ? literal(low) : integer(size, shape.sizes[at]);
  });
  const { element, flavour, layout } = shape;
  const objects = flavour === "objects" ? index : undefined;
  return asValue({
    kind: "array",
    element,
    flavour,
    objects,
    layout,
    storages: [storage],
    origins: [],
    pointer,
    length,
    widths,
    isView: false,
  });
}

function valueOfInput(e: KernelEmitter, index: number, name: string): JsValue {
  const { shape } = e.inputs.list[index];
  const parameters = parametersOf(e, index, name);
  switch (shape.kind) {
    case "twin":
      return givenValue(e, shape.of, name);
    case "integer":
      return integer(parameters[0], shape.range);
    case "real":
      return real(parameters[0]);
    case "constant": {
      const { value } = shape;
      if (typeof value === "number") return literal(value);
      return typeof value === "boolean" ? bool(value) : { kind: "fixed", value, input: index };
    }
    case "array":
      return arrayOf(e, index, shape, parameters);
    case "list": {
      const item = (_: unknown, at: number): JsValue =>
        e.at(e.frame.node, () => readInput(e, e.inputs.property(index, at), name));
      return listOf(e, Array.from({ length: shape.length }, item), [index]);
    }
    case "object":
      return { kind: "outside", input: index };
    case "function":
      return functionOf(e, index, shape.text, name);
    case "accessor":
      return { kind: "unusable", problem: "comes from a getter" };
    case "unusable":
      return shape;
  }
}

/** What an input is when the call begins. */
export function givenValue(e: KernelEmitter, index: number, name: string): JsValue {
  const value = e.read.get(index) ?? valueOfInput(e, index, name);
  e.read.set(index, value);
  return value;
}

/** What an input is now. */
export function readInput(e: KernelEmitter, index: number, name: string): JsValue {
  if (index >= e.knownInputs && e.inputs.isAssigned(index)) throw new Restart();
  const cell = e.cells.get(index);
  const value = (cell && e.variables.get(cell)) ?? givenValue(e, index, name);
  // Not to run a getter or a trap would be a difference, even if its value is never used.
  if (value.kind === "unusable" && cell === undefined && e.inputs.list[index].parent !== CALL) e.refuse(value.problem);
  return value;
}

/** Gives each of the caller's variables and properties that are assigned a variable of ours, until the call ends. */
export function openCells(e: KernelEmitter): void {
  const { inputs, cells } = e;
  for (const [index, input] of inputs.list.slice(0, e.knownInputs).entries()) {
    const aliases = inputs.isAssigned(index) && !cells.has(index) ? inputs.aliasesOf(index) : undefined;
    input.aliases = aliases;
    if (aliases === undefined) continue;
    const name = input.via === "private" ? String(inputs.list[Number(input.key)].key) : String(input.key);
    const cell = hiddenBinding(input.path, name);
    for (const alias of [index, ...aliases]) cells.set(alias, cell);
    e.variables.set(cell, givenValue(e, index, name));
  }
}

export function assignInput(e: KernelEmitter, index: number, value: JsValue): void {
  const { inputs } = e;
  const { shape, via } = inputs.list[index];
  if (shape.kind === "unusable") e.refuse(`assigns to something that ${shape.problem}`);
  const isNews = inputs.markAssigned(index);
  const isNumber = shape.kind === "integer" || (shape.kind === "constant" && typeof shape.value === "number");
  if (isNews || index >= e.knownInputs) throw new Restart(isNews && isNumber);
  const cell = e.cells.get(index);
  // To assign to an inherited alias would make a new property.
  if (cell === undefined || (via === "property" && inputs.aliasesOf(index) === undefined))
    e.refuse(
      via === "name" ? "assigns to a variable outside the function" : "assigns to a property that cannot be changed",
    );
  e.variables.set(cell, value);
}

/** An argument that is 1 and multiplies a counter is a stride. Taken for a constant, it lets the loop run in lanes. */
export function noteFactors(e: KernelEmitter, x: Num, y: Num): void {
  const [stride, other] = x.ir.kind === "argument" ? [x, y] : [y, x];
  if (stride.ir.kind !== "argument" || e.isInvariant(other) || e.isData(other)) return;
  const index = [...e.read].find(([, value]) => value.kind === "number" && value.ir === stride.ir)?.[0];
  if (index !== undefined && e.inputs.takeForUnit(index)) throw new Restart(true);
}

/** The name that an integer stands for, as in `tables[samples.length]`. It starts again with exact inputs if that will tell. */
export function nameOfKey(e: KernelEmitter, key: Num): string | undefined {
  const { ir, low, high } = key;
  if (key.form === "integer" && low === high) return String(low);
  if (!e.isInvariant(key)) return undefined;
  // An input that this round has found has no parameter yet.
  if (e.inputs.list.length > e.knownInputs) throw new Restart();
  const owners = e.inputs.list.flatMap((input, index) => parameterTypes(input).map(() => index));
  const sources = e.fn.args.flatMap((arg, at) =>
    arg === ir || comesFrom(ir, ({ operands }) => operands.includes(arg), false) ? owners[at] : [],
  );
  if (sources.filter((index) => e.inputs.takeForKey(index)).length > 0) throw new Restart(true);
  return undefined;
}

/** Starts again with a short array or a string of the caller's in memory, unless that has been tried. */
export function moveInputToMemory(e: KernelEmitter, index: number): void {
  if (e.inputs.moveToMemory(index)) throw new Restart(true);
}
