/** Finds the values of the caller's that a kernel reads, as it is lowered. */
import { closureOf } from "../runtime/closures.ts";
import { ARGUMENTS, arraysOf, type Call, type Input, SCOPE, twinOf, valueIn } from "../runtime/inputs.ts";
import { generous, hull, INT32, LENGTHS, type Range, within } from "../runtime/ranges.ts";
import { contentsOf, type Shape, shapeOf } from "../runtime/shapes.ts";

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
  find(parent: number, key: string | number, isName = false): number {
    const known = this.list.findIndex(
      (input) => input.parent === parent && input.key === key && input.isName === isName,
    );
    if (known >= 0) return known;
    const value = valueIn(this.call, this.values, { parent, key, isName });
    const path = `${this.list[parent]?.path ?? parent}${isName ? ":" : "."}${key}`;
    const { constants } = this.history;
    if (!constants.has(path)) constants.set(path, value);
    const isConstant =
      (isName || (parent === ARGUMENTS && key === "length")) &&
      (key === "length" || Object.is(constants.get(path), value));
    const shape = this.generalised(path, shapeOf(value, isConstant));
    if (typeof value !== "number") constants.set(path, undefined);
    this.list.push({ parent, key, isName, path, shape, twin: twinOf(this.values, value, shape), contents: undefined });
    return this.values.push(value) - 1;
  }

  /** A free name of the kernel, if `owner` is `SCOPE`, or of the function that is that input. */
  named(owner: number, name: string): number | undefined {
    const names = owner === SCOPE ? this.call.scope : closureOf(this.values[owner] as object)?.names;
    return names !== undefined && name in names ? this.find(owner, name, true) : undefined;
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
