/** The values of the caller's that a kernel reads. They are found as it is lowered, and checked at each later call. */
import { closureOf, valueOfName } from "./closures.ts";
import type { TypedArray } from "./elements.ts";
import { type Range, within } from "./ranges.ts";
import { admits, contentsOf, propertyOf, type Shape, shapeOf } from "./shapes.ts";

/** The parents of inputs that are not properties of other inputs. */
export const ARGUMENTS = -1;
export const SCOPE = -2;

export interface Step {
  readonly parent: number;
  readonly key: string | number;
  /** Whether the key is a free name of the kernel or of a function, and not a property. */
  readonly isName: boolean;
}

export interface Input extends Step {
  /** Names it across all of a kernel's variants. */
  readonly path: string;
  readonly shape: Shape;
  /** An earlier input that is the very same array. */
  readonly twin: number | undefined;
  /** What is assumed of its elements. */
  contents: Range | undefined;
}

export interface Call {
  readonly self?: unknown;
  readonly args: readonly unknown[];
  /** The kernel's free names, as in a `Closure`. */
  readonly scope: object;
}

/** The typed arrays of an input whose shape is "array". */
export const arraysOf = (value: unknown): readonly TypedArray[] =>
  Array.isArray(value) ? value : [value as TypedArray];

export function valueIn(call: Call, values: readonly unknown[], { parent, key, isName }: Step): unknown {
  if (parent === ARGUMENTS) return Reflect.get(call.args, key);
  if (!isName) return propertyOf(values[parent] as object, key);
  return valueOfName(parent === SCOPE ? call.scope : closureOf(values[parent] as object)?.names, String(key));
}

export function twinOf(values: readonly unknown[], value: unknown, { kind }: Shape): number | undefined {
  const at = kind === "array" ? values.indexOf(value) : -1;
  return at < 0 ? undefined : at;
}

/** The values of the inputs in another call, if they are as assumed. */
export function matchInputs(inputs: readonly Input[], call: Call, isExact: boolean): unknown[] | undefined {
  const values: unknown[] = [];
  for (const input of inputs) {
    const value = valueIn(call, values, input);
    const shape = shapeOf(value, input.shape.kind === "constant");
    if (!admits(input.shape, shape, isExact) || twinOf(values, value, shape) !== input.twin) return undefined;
    values.push(value);
  }
  return inputs.every(({ contents }, at) => !contents || within(contentsOf(arraysOf(values[at])), contents))
    ? values
    : undefined;
}
