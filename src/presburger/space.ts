/** The names and shapes that tell one set from another: `[n] -> { S[i, j] -> A[k] }` has a parameter and two tuples. */
import { sequence } from "./row.ts";

export class Tuple {
  /** Stands for the missing input of a set, and the missing output of a set of parameter values. */
  static readonly none: Tuple = new Tuple(undefined, [], undefined, "");

  private constructor(
    readonly name: string | undefined,
    /** A name for each dimension, used only in printing. */
    readonly labels: readonly (string | undefined)[],
    /** The two halves of a wrapped relation, `[A[i] -> B[j]]`. */
    readonly nested: readonly [Tuple, Tuple] | undefined,
    /** Equal for tuples with the same names, sizes and nesting. */
    readonly key: string,
  ) {}

  /** From a number of dimensions, or their labels. */
  static of(dimensions: number | readonly (string | undefined)[], name?: string): Tuple {
    const labels = typeof dimensions === "number" ? new Array(dimensions).fill(undefined) : dimensions;
    return new Tuple(name, labels, undefined, `${name ?? ""}[${labels.length}]`);
  }

  static wrap(input: Tuple, output: Tuple, name?: string): Tuple {
    return new Tuple(
      name,
      input.labels.concat(output.labels),
      [input, output],
      `${name ?? ""}[${input.key} -> ${output.key}]`,
    );
  }

  get size(): number {
    return this.labels.length;
  }

  withName(name: string | undefined): Tuple {
    return this.nested === undefined ? Tuple.of(this.labels, name) : Tuple.wrap(...this.nested, name);
  }

  halves(): readonly [Tuple, Tuple] {
    if (this.nested === undefined) throw new TypeError(`${this.key} is not a wrapped relation`);
    return this.nested;
  }
}

/** Variables are numbered in the order parameters, inputs, outputs. A set's dimensions are its outputs. */
export class Space {
  #key: string | undefined;

  constructor(
    readonly parameters: readonly string[],
    readonly input: Tuple,
    readonly output: Tuple,
  ) {}

  /** Equal for spaces with equal tuples, whatever their parameters. */
  get key(): string {
    this.#key ??= this.input === Tuple.none ? this.output.key : `${this.input.key} -> ${this.output.key}`;
    return this.#key;
  }

  /** The space of a set; without a tuple, of a set of parameter values. */
  static set(parameters: readonly string[], tuple: Tuple = Tuple.none): Space {
    return new Space(parameters, Tuple.none, tuple);
  }

  get firstOutput(): number {
    return this.parameters.length + this.input.size;
  }

  get variables(): number {
    return this.firstOutput + this.output.size;
  }

  withTuples(input: Tuple, output: Tuple): Space {
    return new Space(this.parameters, input, output);
  }

  withParameters(parameters: readonly string[]): Space {
    return new Space(parameters, this.input, this.output);
  }

  /** Where each variable goes when the parameters become `parameters`, which must include ours. */
  targetsWith(parameters: readonly string[]): number[] {
    const own = this.parameters.map((name) => parameters.indexOf(name));
    if (own.includes(-1))
      throw new TypeError(`the parameters [${parameters}] do not include all of [${this.parameters}]`);
    return own.concat(sequence(parameters.length, this.input.size + this.output.size));
  }
}

export function sameParameters(a: readonly string[], b: readonly string[]): boolean {
  return a === b || (a.length === b.length && a.every((name, i) => name === b[i]));
}

/** The first list, then what the second adds. */
export function mergeParameters(a: readonly string[], b: readonly string[]): readonly string[] {
  return sameParameters(a, b) ? a : a.concat(b.filter((name) => !a.includes(name)));
}

interface Parametrised<Self> {
  readonly space: Space;
  withParameters(parameters: readonly string[]): Self;
}

/** The two operands over one list of parameters, matched by name. */
export function alignParameters<A extends Parametrised<A>, B extends Parametrised<B>>(a: A, b: B): [A, B] {
  const parameters = mergeParameters(a.space.parameters, b.space.parameters);
  return [a.withParameters(parameters), b.withParameters(parameters)];
}

/** Whether the keys are equal, without making them. */
export function isSame(a: Tuple | Space, b: Tuple | Space): boolean {
  if (a instanceof Space && b instanceof Space) return a.output.key === b.output.key && a.input.key === b.input.key;
  return a.key === b.key;
}

export function requireSame(a: Tuple | Space, b: Tuple | Space): void {
  if (!isSame(a, b)) throw new TypeError(`the spaces { ${a.key} } and { ${b.key} } differ`);
}
