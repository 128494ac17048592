/** Statements as the planner and the cost model see them, at any sizes. */
import { isCompare, type Type } from "../ir/index.ts";
import type { Access, Compute, Operation, Scop, Statement } from "../scop/model.ts";
import { accessesMemory, effectsOf, inputsOf, operatorOf } from "../scop/operations.ts";
import { fromRow, type Polynomial, polynomialKey } from "../scop/polynomial.ts";
import { isConstantBound, rangeOf, type Sizes, type TripBound, tripBounds } from "./trip-counts.ts";

/**
 * An address as a linear function of the counters, in bytes. Each parameter has a large value unlike the others', so
 * that a stride which is not known looks long, and two that are equal are so by no accident.
 */
export interface NominalAddress {
  readonly size: number;
  readonly offset: number;
  readonly strides: readonly number[];
  /** A bit for each counter whose stride is not a constant. */
  readonly unknown: number;
  /** A bit for each counter that moves the part of the address that depends on data. */
  readonly indirect: number;
}

export interface OperationProfile {
  readonly operation: Operation;
  /** Equal for operations, of any statements, that compute the same value from the same counters. */
  readonly identity: number;
  /** A bit for each counter that it depends on. Unlike the rest, this is exact. */
  readonly counters: number;
  /** Positions in the statement. */
  readonly inputs: readonly number[];
  readonly bits: number;
  readonly address: NominalAddress | undefined;
  /** The source needs it only where a condition on data holds. */
  readonly isConditional: boolean;
}

export interface Profile {
  readonly operations: readonly OperationProfile[];
  /** For each counter. */
  readonly bounds: readonly (readonly TripBound[])[];
  /** For each counter, whether a constant is among its bounds. */
  readonly isBounded: readonly boolean[];
  /** How many of the operations compute, casts aside. */
  readonly arithmetic: number;
}

/** Stands for a distance that depends on data, or on where a private array is put. */
const FAR = 1_000_003;

/** The polynomial where one counter is 1 and the others are 0. */
function evaluate(polynomial: Polynomial, parameters: readonly number[], counter: number): number {
  let sum = 0;
  for (const { coefficient, variables } of polynomial) {
    let product = Number(coefficient);
    for (const index of variables) product *= parameters[index] ?? Number(index === counter);
    sum += product;
  }
  return sum;
}

function strideOf({ offset }: Access, values: readonly number[], counter: number): number {
  return evaluate(offset, values, values.length + counter) - evaluate(offset, values, -1);
}

/** The strides of an access at real sizes. Where data picks the element within a row, the loop is taken to run along it. */
export function stridesAt(
  access: Access,
  { strides, unknown, indirect, size }: NominalAddress,
  { values }: Sizes,
): readonly number[] {
  if (unknown === 0) return strides;
  const picksColumn = !strides.some((stride) => Math.abs(stride) === size);
  return strides.map((stride, c) => {
    if (indirect & (1 << c)) return picksColumn && indirect >> c === 1 ? size : stride;
    return unknown & (1 << c) ? strideOf(access, values, c) : stride;
  });
}

function counterBits(polynomial: Polynomial, parameters: number): number {
  let bits = 0;
  for (const { variables } of polynomial)
    for (const index of variables) if (index >= parameters) bits |= 1 << (index - parameters);
  return bits;
}

/** What a statement computes whichever way its conditions on data fall. */
function unconditional(statement: Statement): Set<Operation> {
  const needed = new Set<Operation>();
  const need = (operation: Operation): unknown => needed.add(("guard" in operation && operation.guard) || operation);
  effectsOf(statement).forEach(need);
  for (const operation of statement.operations.toReversed())
    if (needed.has(operation))
      (operation.kind === "select" ? [operation.condition] : inputsOf(operation)).forEach(need);
  return needed;
}

/** The counters that change a pointer. One that is loaded stays the same, whichever way the load's guard falls. */
function movers({ operation, counters, address }: OperationProfile): number {
  if (operation.kind !== "load" || !operation.guard || !address) return counters;
  return address.strides.reduce((bits, stride, c) => (stride === 0 ? bits : bits | (1 << c)), 0);
}

/** What else than its operator and operands a result depends on. */
function detailOf({ instruction }: Compute): unknown {
  if (instruction.opcode === "call") return instruction.callee;
  return instruction.opcode === "getelementptr" || isCompare(instruction) ? instruction : undefined;
}

class Profiler {
  private readonly identities = new Map<unknown, number>();
  private readonly parameters: number;
  private readonly values: readonly number[];

  constructor(private readonly scop: Scop) {
    this.parameters = scop.parameters.length;
    this.values = scop.parameters.map((_, at) => 1009 + 6 * at * at);
  }

  private intern(key: unknown): number {
    const identity = this.identities.get(key) ?? this.identities.size;
    this.identities.set(key, identity);
    return identity;
  }

  private sizeOf(type: Type): number {
    return type.kind === "void" ? 0 : this.scop.function.module.dataLayout.storeSize(type);
  }

  private address(access: Access, { loops }: Statement, indirect: number): NominalAddress {
    const { parameters, values } = this;
    const size = this.sizeOf(access.type);
    const { array, subscripts, offset } = access;
    if (array.kind === "private") {
      // The last subscript is contiguous; the rest only have to look far apart.
      const scale = (at: number): number =>
        at === subscripts.length - 1 ? size : size * 1003 * 7 ** (subscripts.length - at - 2);
      const along = (index: number): number =>
        subscripts.reduce((sum, row, at) => sum + Number(row?.[index] ?? 0) * scale(at), 0);
      const strides = loops.map((_, c) => along(1 + parameters + c));
      return { size, offset: along(0), strides, unknown: 0, indirect: 0 };
    }
    const products = offset.filter(({ variables }) => variables.length > 1);
    return {
      size,
      offset: evaluate(offset, values, -1),
      strides: loops.map((_, c) => (indirect & (1 << c) ? FAR * (c + 1) : strideOf(access, values, c))),
      unknown: indirect | counterBits(products, parameters),
      indirect,
    };
  }

  private keyOf(operation: Operation): string {
    switch (operation.kind) {
      case "invariant":
        return `value ${this.intern(operation.value)}`;
      case "index":
        return `index ${polynomialKey(operation.polynomial)}`;
      case "load":
      case "store": {
        const { array, offset, subscripts } = operation.access;
        return `${operation.kind} ${this.intern(array)} ${polynomialKey(offset)} ${subscripts.join(";")}`;
      }
      case "compute":
        return `${operatorOf(operation)} ${operation.type} ${this.intern(detailOf(operation))}`;
      case "select":
        return "select";
    }
  }

  profile(statement: Statement): Profile {
    const operations: OperationProfile[] = [];
    const positions = new Map(statement.operations.map((operation, at) => [operation, at]));
    const always = unconditional(statement);
    for (const operation of statement.operations) {
      const inputs = inputsOf(operation).map((input) => positions.get(input) ?? 0);
      let counters = inputs.reduce((bits, at) => bits | operations[at].counters, 0);
      let address: NominalAddress | undefined;
      if (accessesMemory(operation)) {
        const { pointer, offset, subscripts } = operation.access;
        const indirect = pointer ? movers(operations[positions.get(pointer) ?? 0]) : 0;
        address = this.address(operation.access, statement, indirect);
        for (const polynomial of [offset, ...subscripts.map((row) => fromRow(row ?? []))])
          counters |= counterBits(polynomial, this.parameters);
      } else if (operation.kind === "index") counters = counterBits(operation.polynomial, this.parameters);
      const identity = this.intern(`${this.keyOf(operation)}(${inputs.map((at) => operations[at].identity)})`);
      const bits = 8 * this.sizeOf(operation.kind === "store" ? operation.access.type : operation.type);
      operations.push({ operation, identity, counters, inputs, bits, address, isConditional: !always.has(operation) });
    }
    const bounds = tripBounds(statement, this.parameters);
    const arithmetic = statement.operations.filter(
      (step) => step.kind === "compute" && step.instruction.info.class !== "cast",
    ).length;
    return { operations, bounds, arithmetic, isBounded: bounds.map((ofLoop) => ofLoop.some(isConstantBound)) };
  }
}

/** In the order of the statements. */
export function profileStatements(scop: Scop): Profile[] {
  const profiler = new Profiler(scop);
  return scop.statements.map((statement) => profiler.profile(statement));
}

export function instancesAt({ bounds }: Profile, sizes: Sizes): number {
  return bounds.reduce((product, ofLoop) => product * rangeOf(ofLoop)(sizes), 1);
}

/**
 * The arithmetic of a model, by the estimated numbers of its instances. No rewrite changes the true figure, so this
 * shows how far the estimates of two forms are apart. A copy counts for a little, in case there is nothing else.
 */
export function workAt(profiles: readonly Profile[], sizes: Sizes): number {
  return profiles.reduce((sum, profile) => sum + instancesAt(profile, sizes) * (profile.arithmetic + 0.01), 1e-9);
}
