/** Finds the values of the caller's that a kernel reads, as it is lowered. */
import {
  aliasesOf,
  type Call,
  type Input,
  isAddable,
  overlaps,
  type Step,
  shapeAmong,
  valueIn,
} from "../runtime/inputs.ts";
import { generous, hull, INT32, LENGTHS, type Range, within } from "../runtime/ranges.ts";
import { contentsOf, innermostRows, type Shape, shapeOf } from "../runtime/shapes.ts";

/** A plain array that is no larger starts as a list, whose numbers are parameters and whose length is a constant. */
export const MAX_SHORT_LENGTH = 16;
const MAX_SHORT_ELEMENTS = 32;
/** Rows that are no longer are mostly points or colours, so their length is a constant until another is seen. */
const MAX_COORDINATES = 4;
/** A longer string is no mode or name to compare with. */
const MAX_CONSTANT_LENGTH = 32;

/** Such objects, as the layers of a network are, would make no columns. */
const areUnlike = (objects: readonly object[]): boolean =>
  new Set(Array.from({ length: objects.length }, (_, at) => Object.getPrototypeOf(objects[at]))).size > 1;

/** What a kernel's earlier variants assumed. A new one assumes no more, so that few are ever made. */
export class History {
  readonly ranges: Map<string, Range> = new Map();
  /** The paths of numbers that have been other than integers. */
  readonly reals: Set<string> = new Set();
  /** The first value of each variable, and the first length of each list, until it has had another. */
  readonly constants: Map<string, unknown> = new Map();
  /** The paths of strings and short arrays that have to be in memory, and of variables and properties that are assigned. */
  readonly inMemory: Set<string> = new Set();
  readonly assigned: Set<string> = new Set();
  /** The paths of strides that have been 1. */
  readonly units: Set<string> = new Set();
  /** The paths of integers and arrays whose values or lengths choose a property. Each value has a variant of its own. */
  readonly keys: Set<string> = new Set();

  /** Whether code may rely on what this engine's `Math` gives. Such code has inputs that are `via: "maths"`. */
  trustsEngine = true;
  /** Whether an integer that all objects of an array have may be taken for one parameter, and a short row's length for a constant. */
  takesUniform = true;

  widened(key: string, seen: Range, limits: Range): Range {
    const earlier = this.ranges.get(key);
    if (earlier !== undefined && within(seen, earlier)) return earlier;
    const wanted = generous(seen, limits);
    const bounds =
      earlier === undefined ? wanted : hull(earlier, seen.high > earlier.high ? generous(wanted, limits) : wanted);
    this.ranges.set(key, bounds);
    return bounds;
  }

  isConstant(key: string, value: number): boolean {
    if (!this.constants.has(key)) this.constants.set(key, value);
    if (!Object.is(this.constants.get(key), value)) this.constants.set(key, undefined);
    return this.constants.get(key) !== undefined;
  }
}

export class Inputs {
  readonly list: Input[] = [];
  readonly values: unknown[] = [];
  private readonly byPath = new Map<string, number>();

  /** `isLoose` takes a number that has ever been fractional for a real. */
  constructor(
    private readonly call: Call,
    private readonly history: History,
    private readonly isLoose: boolean,
  ) {}

  get trustsEngine(): boolean {
    return this.history.trustsEngine;
  }

  /** Forgets all inputs, so that they are found again in other shapes. */
  reset(): void {
    this.list.length = this.values.length = 0;
    this.byPath.clear();
  }

  private pathOf(step: Step): string {
    const { list } = this;
    const key = step.via === "private" ? `(${list[step.key as number].path})` : JSON.stringify(step.key);
    const operands = step.operands?.map((operand) => (Object.is(operand, -0) ? "-0" : operand)) ?? "";
    return `${list[step.parent]?.path ?? ""} ${step.via} ${key}${operands}`;
  }

  /** The index of an input, which is added if it is new. */
  find(step: Step): number {
    const { list, values } = this;
    const path = this.pathOf(step);
    const known = this.byPath.get(path);
    if (known !== undefined) return known;
    const value = valueIn(this.call, values, step);
    const shape = this.generalised(path, shapeAmong(values, value, step, this.wanted(path, step, value)));
    this.byPath.set(path, list.push({ ...step, path, shape }) - 1);
    for (const [at, other] of values.entries())
      if (overlaps(value, other)) list[at].isOverlapping = list[values.length].isOverlapping = true;
    return values.push(value) - 1;
  }

  /** A field of each of an array's objects. One integer that all have, such as a width, can bound loops as a parameter does. */
  column(field: Step): number {
    const step = { ...field, isColumn: true };
    const [path, { inMemory, takesUniform }] = [this.pathOf(step), this.history];
    const known = this.byPath.get(path);
    if (known !== undefined) return known;
    const uniform = { ...step, isUniform: true };
    if (!takesUniform || shapeOf(valueIn(this.call, this.values, uniform)).kind !== "integer") inMemory.add(path);
    return this.find(inMemory.has(path) ? step : uniform);
  }

  /** The first input that has the same object. */
  original(index: number): number {
    const { shape } = this.list[index];
    return shape.kind === "twin" ? shape.of : index;
  }

  property(parent: number, key: string | number): number {
    return this.find({ parent, via: "property", key });
  }

  /** A free name of the kernel, if `owner` is `CALL`, or of the function that is that input. */
  named(owner: number, name: string): number | undefined {
    const parent = this.find({ parent: owner, via: "names", key: "" });
    // That a name is absent is an assumption too.
    const index = this.find({ parent, via: "name", key: name });
    return name in (this.values[parent] as object) ? index : undefined;
  }

  private wanted(path: string, { via, key }: Step, value: unknown): Shape["kind"] | undefined {
    const { history } = this;
    if (typeof value === "number") {
      const mayBeFixed = via === "name" || history.units.has(path);
      const isFixed = mayBeFixed && !history.assigned.has(path) && history.isConstant(path, value);
      return isFixed || via === "maths" || (via === "argument" && key === "length") ? "constant" : undefined;
    }
    if (typeof value === "string" && via !== "keys")
      return value.length > MAX_CONSTANT_LENGTH || history.inMemory.has(path) ? "array" : undefined;
    const shape = Array.isArray(value) ? shapeOf(value, "array") : undefined;
    if (shape?.kind !== "array" || shape.sizes[0].high === 0) return undefined;
    const isShort =
      shape.flavour !== "typed" &&
      !shape.hasHoles &&
      shape.sizes[0].high <= MAX_SHORT_LENGTH &&
      shape.sizes.reduce((product, { high }) => product * high, 1) <= MAX_SHORT_ELEMENTS &&
      ((shape.flavour === "objects" && areUnlike(value as object[])) ||
        history.isConstant(`${path} length`, shape.sizes[0].high));
    return isShort && !history.inMemory.has(path) ? undefined : "array";
  }

  /** Asks for a list or a string as an array in memory, from the next `reset` on. False if it cannot be one. */
  moveToMemory(index: number): boolean {
    const { path } = this.list[index];
    if (this.history.inMemory.has(path)) return false;
    this.history.inMemory.add(path);
    return true;
  }

  /** Asks for a number as a constant, from the next `reset` on, if it is 1 and has never been asked for. */
  takeForUnit(index: number): boolean {
    const [{ path }, { units }] = [this.list[index], this.history];
    return this.values[index] === 1 && units.size < units.add(path).size;
  }

  /** Asks for an integer, or an array's lengths, to be exact from the next `reset` on. False if they are already. */
  takeForKey(index: number): boolean {
    const { keys } = this.history;
    return keys.size < keys.add(this.list[index].path).size;
  }

  /** Notes that a variable or a property is assigned. False if that was known since before the last `reset`. */
  markAssigned(index: number): boolean {
    const { assigned } = this.history;
    return assigned.size < assigned.add(this.list[index].path).size;
  }

  isAssigned(index: number): boolean {
    return this.history.assigned.has(this.list[index].path) && !this.isAddable(index);
  }

  isAddable(index: number): boolean {
    const input = this.list[index];
    const isData = input.shape.kind !== "accessor" && input.shape.kind !== "unusable";
    return input.via === "property" && isData && isAddable(this.values[input.parent] as object, input, this.values);
  }

  /** Undefined if it cannot be assigned. */
  aliasesOf(index: number): number[] | undefined {
    return aliasesOf(this.list, this.values, index);
  }

  assumeContents(index: number): Range {
    const input = this.list[index];
    if (input.shape.kind !== "array") return INT32;
    const seen = contentsOf(innermostRows(this.values[index], input.shape));
    input.contents = this.history.widened(`${input.path}[]`, seen, input.shape.element);
    return input.contents;
  }

  private generalised(path: string, shape: Shape): Shape {
    const { history } = this;
    if (history.keys.has(path)) return shape;
    if (shape.kind === "real") history.reals.add(path);
    // A counter that the kernel itself advances would soon leave any narrower range.
    if (shape.kind === "integer" && history.assigned.has(path))
      history.widened(path, { ...shape.range, high: INT32.high }, INT32);
    if (shape.kind === "integer")
      return this.isLoose && history.reals.has(path)
        ? { kind: "real" }
        : { kind: "integer", range: history.widened(path, shape.range, INT32) };
    if (shape.kind !== "array") return shape;
    const sizes = shape.sizes.map((size, at) => {
      const [key, { low, high }] = [`${path} size ${at}`, size];
      const isPoint =
        history.takesUniform &&
        at > 0 &&
        low > 0 &&
        low === high &&
        high <= MAX_COORDINATES &&
        history.isConstant(key, high);
      return isPoint ? size : history.widened(key, size, LENGTHS);
    });
    return { ...shape, sizes };
  }
}
