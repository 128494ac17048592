/** The values that the integers of a statement can take, by interval arithmetic. Each is read as signed. */
import { isCompare } from "../ir/index.ts";
import type { Compute, Load, Operation } from "../scop/model.ts";
import { operatorOf } from "../scop/operations.ts";

export type ValueRange = readonly [low: number, high: number];

/** Doubles hold the products of such ranges closely enough to tell whether they fit a narrower type. */
const WIDEST = 32;
/** How far from a select its condition is taken into account. Each level may double the work. */
const REFINED_DEPTH = 3;

export function fitsSigned([low, high]: ValueRange, bits: number): boolean {
  return low >= -(2 ** (bits - 1)) && high < 2 ** (bits - 1);
}

export function fitsUnsigned([low, high]: ValueRange, bits: number): boolean {
  return low >= 0 && high < 2 ** bits;
}

/** 0 for what is no integer. */
export function bitsOf(operation: Operation): number {
  return operation.kind !== "store" && operation.type.kind === "int" ? operation.type.bits : 0;
}

const hull = (...values: number[]): ValueRange => [Math.min(...values), Math.max(...values)];

function arithmetic(operation: Compute, [a, b]: readonly ValueRange[]): ValueRange | undefined {
  const shift = b && b[0] === b[1] && b[0] >= 0 && b[0] < bitsOf(operation) ? 2 ** b[0] : undefined;
  const operator = operatorOf(operation);
  switch (operator) {
    case "sext":
    case "trunc":
      return a;
    case "zext":
      return a[0] >= 0 ? a : [0, 2 ** bitsOf(operation.operands[0]) - 1];
    case "add":
      return [a[0] + b[0], a[1] + b[1]];
    case "sub":
      return [a[0] - b[1], a[1] - b[0]];
    case "mul":
      return hull(a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]);
    case "shl":
      return shift ? [a[0] * shift, a[1] * shift] : undefined;
    case "ashr":
    case "lshr":
      return shift && (operator === "ashr" || a[0] >= 0)
        ? [Math.floor(a[0] / shift), Math.floor(a[1] / shift)]
        : undefined;
    case "and":
      return a[0] >= 0 || b[0] >= 0
        ? [0, Math.min(...[a, b].flatMap(([low, high]) => (low >= 0 ? high : [])))]
        : undefined;
    case "or":
    case "xor":
      return a[0] >= 0 && b[0] >= 0 ? [0, 2 ** Math.max(a[1], b[1]).toString(2).length - 1] : undefined;
    case "smin":
      return [Math.min(a[0], b[0]), Math.min(a[1], b[1])];
    case "smax":
      return [Math.max(a[0], b[0]), Math.max(a[1], b[1])];
    case "abs":
      return [Math.max(0, a[0], -a[1]), Math.max(-a[0], a[1])];
    default:
      return undefined;
  }
}

type Facts = ReadonlyMap<Operation, ValueRange>;

export class ValueRanges {
  private readonly known = new Map<Operation, ValueRange>();

  /** `operations` are in execution order. `loaded` may know more of a load than its type says. */
  constructor(
    operations: readonly Operation[],
    private readonly loaded: (load: Load) => ValueRange | undefined = () => undefined,
  ) {
    for (const operation of operations) this.known.set(operation, this.compute(operation, new Map(), 0));
  }

  of(operation: Operation): ValueRange {
    return this.known.get(operation) ?? [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  }

  private given(operation: Operation, facts: Facts, depth: number): ValueRange {
    const isRefined = facts.size > 0 && depth <= REFINED_DEPTH;
    return facts.get(operation) ?? (isRefined ? this.compute(operation, facts, depth) : this.of(operation));
  }

  /** What a signed comparison says of its operands when it comes out as `holds`. */
  private refined(condition: Operation, holds: boolean, facts: Facts, depth: number): Facts {
    if (condition.kind !== "compute" || !isCompare(condition.instruction)) return facts;
    const [, order, strictness] = /^s([lg])([te])$/.exec(condition.instruction.predicate) ?? [];
    if (order === undefined) return facts;
    const [lesser, greater] = (order === "l") === holds ? condition.operands : condition.operands.toReversed();
    const gap = (strictness === "t") === holds ? 1 : 0;
    const [a, b] = [lesser, greater].map((operand) => this.given(operand, facts, depth + 1));
    const [below, above]: ValueRange[] = [
      [a[0], Math.min(a[1], b[1] - gap)],
      [Math.max(b[0], a[0] + gap), b[1]],
    ];
    return below[0] > below[1] ? facts : new Map([...facts, [lesser, below], [greater, above]]);
  }

  private compute(operation: Operation, facts: Facts, depth: number): ValueRange {
    const bits = bitsOf(operation);
    let range: ValueRange | undefined;
    if (bits === 0 || bits > WIDEST) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
    if (operation.kind === "invariant" && operation.value.kind === "int")
      range = hull(Number(BigInt.asIntN(bits, operation.value.value)));
    else if (operation.kind === "load") range = this.loaded(operation);
    else if (operation.kind === "compute")
      range = arithmetic(
        operation,
        operation.operands.map((operand) => this.given(operand, facts, depth + 1)),
      );
    else if (operation.kind === "select") {
      const arm = (value: Operation, holds: boolean): ValueRange =>
        this.given(value, this.refined(operation.condition, holds, facts, depth), depth + 1);
      range = hull(...arm(operation.whenTrue, true), ...arm(operation.whenFalse, false));
    }
    return range && fitsSigned(range, bits) ? range : [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1];
  }
}
