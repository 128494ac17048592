/** The values of the caller's that a kernel reads. They are found as it is lowered, and checked at each later call. */
import { closureOf, type PrivateName, valueOfName } from "./closures.ts";
import { isTypedArray, type TypedArray } from "./elements.ts";
import { followsFormula, hostMath } from "./maths.ts";
import { Accessor, HIDDEN, isProxy, keysOf, propertyOf } from "./properties.ts";
import { type Range, within } from "./ranges.ts";
import { admits, contentsOf, innermostRows, type Shape, shapeOf } from "./shapes.ts";

/** The parent of inputs that are not reached from other inputs. */
export const CALL = -1;

/** How an input is reached from its parent. */
export interface Step {
  readonly parent: number;
  readonly via:
    | "property"
    /** An argument, the `length` of the arguments, or `this`. */
    | "argument"
    /** The free names of a function, or of the kernel, and then one of them. */
    | "names"
    | "name"
    /** The key is the input that holds the `PrivateName`. */
    | "private"
    | "prototype"
    /** Its own enumerable keys, as JSON. */
    | "keys"
    /** The key is the name of a well-known symbol. */
    | "symbol"
    /** The `byteOffset` of a typed array, or the `byteLength` of its buffer. */
    | "buffer"
    /** What the engine's `Math[key]` gives for the operands, or without them whether it follows our formula. */
    | "maths";
  readonly key: string | number;
  /** The parent is an array of objects, and the step is taken from each of them. */
  readonly isColumn?: boolean;
  /** It leads to the same number from each, which stands for the column. */
  readonly isUniform?: boolean;
  readonly operands?: readonly number[];
}

export interface Input extends Step {
  /** Names it across all of a kernel's variants. */
  readonly path: string;
  readonly shape: Shape;
  /** What becomes of an array's elements. Those that are neither read nor written are not copied. Objects are "read" when they are compared. */
  access?: "read" | "written";
  /** What is assumed of its elements. */
  contents?: Range | undefined;
  /** A typed array that may share bytes with others that say so. */
  isOverlapping?: boolean;
  /** Whether the variable or property is given a value, and the other inputs that then have that value too. */
  aliases?: readonly number[] | undefined;
  /** A property that the object itself does not have yet, and is given. */
  isAdded?: boolean;
}

export interface Call {
  readonly self?: unknown;
  readonly args: readonly unknown[];
  /** The kernel's free names, as in a `Closure`. */
  readonly scope: object;
}

function follow(from: object, { via, key }: Step, values: readonly unknown[]): unknown {
  if (via === "name") return valueOfName(from, key as string);
  if (via === "names") return closureOf(from)?.names ?? Object.create(null);
  if (via === "prototype") return Object.getPrototypeOf(from);
  if (via === "keys") return keysOf(from);
  if (via === "buffer") return Reflect.get(key === "byteLength" ? (from as TypedArray).buffer : from, key);
  if (typeof key === "number" && via === "property")
    return propertyOf(from, key) instanceof Accessor ? HIDDEN : propertyOf(from, key);
  if (via !== "private") return propertyOf(from, via === "symbol" ? Reflect.get(Symbol, key) : key);
  try {
    return (values[key as number] as PrivateName).get(from);
  } catch {
    return HIDDEN;
  }
}

/** Each object's own field, in a new array; or the one number, method, accessor or `undefined` that all of them have. */
function columnOf(objects: readonly object[], step: Step, values: readonly unknown[]): unknown {
  const column = [];
  for (let at = 0; at < objects.length; at++) {
    const own = step.via === "property" ? Object.getOwnPropertyDescriptor(objects[at], step.key)?.value : undefined;
    const value: unknown = own ?? follow(objects[at], step, values);
    column.push(own === undefined && step.via === "property" && typeof value === "number" ? HIDDEN : value);
  }
  const [first] = column;
  const isSame = (value: unknown): boolean =>
    first instanceof Accessor
      ? value instanceof Accessor && value.get === first.get && value.set === first.set
      : Object.is(value, first);
  const isShared = step.isUniform || first === undefined || typeof first === "function" || first instanceof Accessor;
  return isShared ? (column.every(isSame) ? first : HIDDEN) : column;
}

export function valueIn(call: Call, values: readonly unknown[], step: Step): unknown {
  const { parent, via, key, operands } = step;
  if (via === "maths") return operands ? hostMath(key as string)(...operands) : followsFormula(key as string);
  if (parent === CALL) return via === "names" ? call.scope : key === "this" ? call.self : Reflect.get(call.args, key);
  return (step.isColumn ? columnOf : follow)(values[parent] as object[], step, values);
}

/** Throws, or does nothing, where the assignment itself would. */
export function assignTo(holder: object, { via, key }: Step, values: readonly unknown[], value: unknown): void {
  if (via === "private") (values[key as number] as PrivateName).set(holder, value);
  else (holder as Record<string | number, unknown>)[key] = value;
}

/** Whether giving it a value would succeed, and run nothing. Reading it has shown that it is no accessor. */
export function isAssignable(holder: object, step: Step, values: readonly unknown[], value: unknown): boolean {
  if (step.via === "name")
    return Reflect.get(Object.prototype, "__lookupSetter__").call(holder, step.key) !== undefined;
  if (step.via === "property" && !Object.hasOwn(holder, step.key)) return false;
  try {
    assignTo(holder, step, values, value);
    return true;
  } catch {
    return false;
  }
}

/**
 * The other inputs that are the same variable or property: two closures can share one, and an object can inherit one.
 * Nothing tells but to change it, look, and change it back. Undefined if it cannot be assigned.
 */
export function aliasesOf(inputs: readonly Input[], values: readonly unknown[], index: number): number[] | undefined {
  const [input, value] = [inputs[index], values[index]];
  const holder = values[input.parent] as object;
  if (!isAssignable(holder, input, values, value)) return undefined;
  const alike = [...inputs.keys()].filter(
    (at) => at !== index && inputs[at].parent !== CALL && !inputs[at].isColumn && Object.is(values[at], value),
  );
  if (alike.length === 0) return alike;
  // A value of the same type leaves the engine's own assumptions standing.
  const other = typeof value === "number" ? (value === 0 ? 1 : 0) : {};
  assignTo(holder, input, values, other);
  const aliases = alike.filter((at) => follow(values[inputs[at].parent] as object, inputs[at], values) === other);
  assignTo(holder, input, values, value);
  return aliases;
}

/** Whether the property can be added, unseen by any other input. */
export const isAddable = (holder: object, { key }: Step, values: readonly unknown[]): boolean =>
  !Object.hasOwn(holder, key) &&
  Reflect.set(Object.getPrototypeOf(holder) ?? {}, key, 0, {}) &&
  Object.isExtensible(holder) &&
  !values.some((other) => !isProxy(other) && Object.prototype.isPrototypeOf.call(holder, other as object));

export function shapeAmong(values: readonly unknown[], value: unknown, step: Step, wanted?: Shape["kind"]): Shape {
  if (step.via === "names") return { kind: "object" };
  const of = Object(value) === value ? values.indexOf(value) : -1;
  return of < 0 ? shapeOf(value, step.isColumn ? "array" : wanted) : { kind: "twin", of };
}

export const overlaps = (a: unknown, b: unknown): boolean =>
  a !== b &&
  isTypedArray(a) &&
  isTypedArray(b) &&
  a.buffer === b.buffer &&
  a.byteOffset < b.byteOffset + b.byteLength &&
  b.byteOffset < a.byteOffset + a.byteLength;

/** The values of the inputs in another call, if they are as assumed. */
export function matchInputs(inputs: readonly Input[], call: Call, isExact: boolean): unknown[] | undefined {
  const values: unknown[] = [];
  for (const input of inputs) {
    const value = valueIn(call, values, input);
    if (!admits(input.shape, shapeAmong(values, value, input, input.shape.kind), isExact)) return undefined;
    values.push(value);
  }
  const holds = (input: Input, at: number): boolean => {
    const { shape, contents, aliases } = input;
    if (aliases && String(aliasesOf(inputs, values, at)) !== String(aliases)) return false;
    if (input.isAdded && !isAddable(values[input.parent] as object, input, values)) return false;
    if (shape.kind !== "array") return true;
    if (!input.isOverlapping && values.some((other) => overlaps(values[at], other))) return false;
    return !contents || within(contentsOf(innermostRows(values[at], shape)), contents);
  };
  return inputs.every(holds) ? values : undefined;
}
