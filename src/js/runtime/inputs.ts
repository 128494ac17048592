/** The values of the caller's that a kernel reads. They are found as it is lowered, and checked at each later call. */
import type { TypedArray } from "./elements.ts";
import { generous, hull, INT32, LENGTHS, type Range, within } from "./ranges.ts";
import { admits, contentsOf, propertyOf, type Shape, shapeOf } from "./shapes.ts";

/** The parents of inputs that are not properties of other inputs. */
export const ARGUMENTS = -1;
export const SCOPE = -2;

export interface Input {
  readonly parent: number;
  readonly key: string | number;
  /** Names it across all of a kernel's variants. */
  readonly path: string;
  readonly shape: Shape;
  /** An earlier input that is the very same array. */
  readonly twin: number | undefined;
  /** What is assumed of its elements. */
  contents: Range | undefined;
}

export interface Call {
  readonly args: readonly unknown[];
  /** By the names that the source uses. */
  readonly scope: object;
}

/** The typed arrays of an input whose shape is "array". */
export const arraysOf = (value: unknown): readonly TypedArray[] =>
  Array.isArray(value) ? value : [value as TypedArray];

/** What a kernel's earlier variants assumed. A new one assumes no more, so that few are ever made. */
export class History {
  readonly ranges: Map<string, Range> = new Map();
  /** The paths of numbers that have been other than integers, or other than constant. */
  readonly reals: Set<string> = new Set();
  readonly constants: Map<string, unknown> = new Map();

  widened(key: string, seen: Range, limits: Range): Range {
    const earlier = this.ranges.get(key);
    if (earlier !== undefined && within(seen, earlier)) return earlier;
    const wanted = generous(seen, limits);
    const bounds =
      earlier === undefined ? wanted : hull(earlier, seen.high > earlier.high ? generous(wanted, limits) : wanted);
    this.ranges.set(key, bounds);
    return bounds;
  }
}

function valueIn({ args, scope }: Call, values: readonly unknown[], parent: number, key: string | number): unknown {
  return parent === ARGUMENTS
    ? Reflect.get(args, key)
    : propertyOf(parent === SCOPE ? scope : (values[parent] as object), key);
}

function twinOf(values: readonly unknown[], value: unknown, { kind }: Shape): number | undefined {
  const at = kind === "array" ? values.indexOf(value) : -1;
  return at < 0 ? undefined : at;
}

export class Inputs {
  readonly list: Input[] = [];
  readonly values: unknown[] = [];

  /** `isLoose` takes a number that has ever been fractional for a real. */
  constructor(
    private readonly call: Call,
    private readonly history: History,
    private readonly isLoose: boolean,
  ) {}

  /** The index of an input, which is added if it is new. */
  find(parent: number, key: string | number): number {
    const known = this.list.findIndex((input) => input.parent === parent && input.key === key);
    if (known >= 0) return known;
    const value = valueIn(this.call, this.values, parent, key);
    const path = `${this.list[parent]?.path ?? parent}.${key}`;
    const { constants } = this.history;
    if (!constants.has(path)) constants.set(path, value);
    const isConstant =
      (parent === SCOPE || (parent === ARGUMENTS && key === "length")) &&
      (key === "length" || Object.is(constants.get(path), value));
    const shape = this.generalised(path, shapeOf(value, isConstant));
    if (typeof value !== "number") constants.set(path, undefined);
    this.list.push({ parent, key, path, shape, twin: twinOf(this.values, value, shape), contents: undefined });
    return this.values.push(value) - 1;
  }

  fromScope(name: string): number | undefined {
    return Object.hasOwn(this.call.scope, name) ? this.find(SCOPE, name) : undefined;
  }

  isFromScope(index: number): boolean {
    return this.list[index].path.startsWith(`${SCOPE}.`);
  }

  assumeContents(index: number): Range {
    const input = this.list[index];
    const limits = input.shape.kind === "array" ? input.shape.element : INT32;
    input.contents = this.history.widened(`${input.path}[]`, contentsOf(arraysOf(this.values[index])), limits);
    return input.contents;
  }

  private generalised(path: string, shape: Shape): Shape {
    const { history } = this;
    if (shape.kind === "real") history.reals.add(path);
    if (shape.kind === "integer")
      return this.isLoose && history.reals.has(path)
        ? { kind: "real" }
        : { kind: "integer", range: history.widened(path, shape.range, INT32) };
    if (shape.kind !== "array") return shape;
    const rows = shape.rows && { ...shape.rows, width: history.widened(`${path} width`, shape.rows.width, LENGTHS) };
    return { ...shape, length: history.widened(`${path} length`, shape.length, LENGTHS), rows };
  }
}

/** The values of the inputs in another call, if they are as assumed. */
export function matchInputs(inputs: readonly Input[], call: Call, isExact: boolean): unknown[] | undefined {
  const values: unknown[] = [];
  for (const input of inputs) {
    const value = valueIn(call, values, input.parent, input.key);
    const shape = shapeOf(value, input.shape.kind === "constant");
    if (!admits(input.shape, shape, isExact) || twinOf(values, value, shape) !== input.twin) return undefined;
    values.push(value);
  }
  return inputs.every(({ contents }, at) => !contents || within(contentsOf(arraysOf(values[at])), contents))
    ? values
    : undefined;
}
