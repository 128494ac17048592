/**
 * Statements as the cost model sees them. Sizes are rarely known when compiling, so each loop gets a nominal trip
 * count and each parameter a nominal value.
 */
import type { Type } from "../ir/index.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { lastVariable, rowsOpposite, variableRow } from "../presburger/row.ts";
import type { Access, Operation, Scop, SourceLoop, Statement } from "../scop/model.ts";
import { accessesMemory, inputsOf, operatorOf } from "../scop/operations.ts";
import { fromRow, type Polynomial, polynomialKey } from "../scop/polynomial.ts";

/** An address as a linear function of the counters, in bytes, at the nominal sizes. */
export interface NominalAddress {
  readonly size: number;
  readonly offset: number;
  readonly strides: readonly number[];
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
}

export interface Profile {
  readonly operations: readonly OperationProfile[];
  readonly extents: readonly number[];
  /** For each counter, whether its extent is a known bound rather than a guess. */
  readonly isBounded: readonly boolean[];
}

/** Extents by the number of long loops that index the data: large enough that the data overflows the caches. */
const NOMINAL_EXTENTS = [1, 1_000_000, 2000, 1000, 128, 64];
const NOMINAL_TIME_STEPS = 100;
const NOMINAL_TAPS = 16;
const NOMINAL_TAPS_PER_SIDE = 5;
/** A bound beyond this comes from the range of a type, and says nothing of the size. */
const LARGEST_TELLING_BOUND = 60_000;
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

function counterBits(polynomial: Polynomial, parameters: number): number {
  let bits = 0;
  for (const { variables } of polynomial)
    for (const index of variables) if (index >= parameters) bits |= 1 << (index - parameters);
  return bits;
}

/** The most values that a counter takes while the outer ones stand still, if a constant bounds that. */
function boundOnTrips(domain: Polyhedron, column: number): number | undefined {
  if (domain.equalities.some((row) => lastVariable(row) === column)) return 1;
  const bounds = domain.inequalities.filter((row) => lastVariable(row) === column);
  const widths = bounds.flatMap((lower) =>
    bounds
      .filter((upper) => lower[column + 1] > 0 && rowsOpposite(lower, upper, 1))
      .map((upper) => Math.floor((Number(lower[0]) + Number(upper[0])) / Number(lower[column + 1])) + 1),
  );
  if (widths.length > 0) return Math.max(1, Math.min(...widths));
  const [least, most] = [domain.minimum, domain.maximum].map((f) =>
    f.call(domain, variableRow(domain.dimension, column)),
  );
  if (typeof least !== "number" || typeof most !== "number" || most - least >= LARGEST_TELLING_BOUND) return undefined;
  return most - least + 1;
}

class Profiler {
  private readonly identities = new Map<unknown, number>();
  /** Of each loop, and of the loops that each parameter ends. */
  private readonly extents = new Map<SourceLoop | number, number>();
  private readonly parameters: number;
  /** At first unlike each other, so that equal strides are no accident. */
  private readonly values: number[];

  constructor(private readonly scop: Scop) {
    this.parameters = scop.parameters.length;
    this.values = scop.parameters.map((_, at) => 1009 + 6 * at);
  }

  private intern(key: unknown): number {
    const identity = this.identities.get(key) ?? this.identities.size;
    this.identities.set(key, identity);
    return identity;
  }

  private sizeOf(type: Type): number {
    return type.kind === "void" ? 0 : this.scop.function.module.dataLayout.storeSize(type);
  }

  private address(access: Access, statement: Statement, pointerCounters: number): NominalAddress {
    const { parameters } = this;
    const size = this.sizeOf(access.type);
    const { array, subscripts } = access;
    if (array.kind === "private") {
      // The last subscript is contiguous; the rest only have to look far apart.
      const scale = (at: number): number =>
        at === subscripts.length - 1 ? size : size * 1003 * 7 ** (subscripts.length - at - 2);
      const along = (index: number): number =>
        subscripts.reduce((sum, row, at) => sum + Number(row?.[index] ?? 0) * scale(at), 0);
      return { size, offset: along(0), strides: statement.loops.map((_, c) => along(1 + parameters + c)) };
    }
    const offset = evaluate(access.offset, this.values, -1);
    const strides = statement.loops.map((_, c) =>
      pointerCounters & (1 << c) ? FAR * (c + 1) : evaluate(access.offset, this.values, parameters + c) - offset,
    );
    return { size, offset, strides };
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
        return `${operatorOf(operation)} ${operation.type} ${operation.instruction.opcode.endsWith("cmp") ? this.intern(operation.instruction) : ""}`;
      case "select":
        return "select";
    }
  }

  /** The parameter that ends a loop, if one does. */
  private endOf({ domain }: Statement, counter: number): number | undefined {
    const column = this.parameters + counter;
    const ends = domain.inequalities.filter((row) => lastVariable(row) === column && row[column + 1] === -1);
    return ends.map((row) => this.values.findIndex((_, at) => row[at + 1] === 1)).find((at) => at >= 0);
  }

  /** Gives each parameter that ends a loop about the value that the loop's extent implies. */
  sizeParameters(): void {
    for (const [at] of this.values.entries()) {
      const extent = this.extents.get(at);
      if (extent !== undefined) this.values[at] = extent + (extent > NOMINAL_TAPS ? 2 * at + 3 : 0);
    }
  }

  operations(statement: Statement): OperationProfile[] {
    const profiles: OperationProfile[] = [];
    const positions = new Map(statement.operations.map((operation, at) => [operation, at]));
    for (const operation of statement.operations) {
      const inputs = inputsOf(operation).map((input) => positions.get(input) ?? 0);
      let counters = inputs.reduce((bits, at) => bits | profiles[at].counters, 0);
      let address: NominalAddress | undefined;
      if (accessesMemory(operation)) {
        const { pointer } = operation.access;
        address = this.address(
          operation.access,
          statement,
          pointer ? profiles[positions.get(pointer) ?? 0].counters : 0,
        );
        const { offset, subscripts } = operation.access;
        for (const polynomial of [offset, ...subscripts.map((row) => fromRow(row ?? []))])
          counters |= counterBits(polynomial, this.parameters);
      } else if (operation.kind === "index") counters = counterBits(operation.polynomial, this.parameters);
      const identity = this.intern(`${this.keyOf(operation)}(${inputs.map((at) => profiles[at].identity)})`);
      const bits = 8 * this.sizeOf(operation.kind === "store" ? operation.access.type : operation.type);
      profiles.push({ operation, identity, counters, inputs, bits, address });
    }
    return profiles;
  }

  /** Statements come deepest first, so that a loop has the extent that suits its busiest statement. */
  profile(statement: Statement): Profile {
    const operations = this.operations(statement);
    const domain = statement.domain.intersect(
      this.scop.context.insertVariables(this.parameters, statement.loops.length),
    );
    const bounds = statement.loops.map((_, c) => boundOnTrips(domain, this.parameters + c));
    const addresses = operations.flatMap(({ address }) => address ?? []);
    const written = operations.flatMap(({ operation, address }) => (operation.kind === "store" && address) || []);
    const isTime = (c: number): boolean => addresses.every(({ strides }) => strides[c] === 0);
    // A counter that slides a window along another counter's dimension, as in `in[x + tap]`.
    const endsAlone = (c: number): boolean =>
      statement.domain.inequalities.some((row) =>
        row.slice(this.parameters + 1).every((entry, at) => (at === c ? entry < 0 : entry === 0)),
      );
    const slidesWith = (c: number, other: number): boolean =>
      other !== c && addresses.some(({ strides }) => [1, 2].includes(Math.abs(strides[other] / strides[c])));
    const isSummedOver = (c: number): boolean =>
      endsAlone(c) &&
      written.every(({ strides }) => strides[c] === 0) &&
      statement.loops.some((_, other) => slidesWith(c, other) && written.some(({ strides }) => strides[other] !== 0));
    // Its length is what the other's is short by, as in `x <= width - size` and `tap < size`.
    const shortens = (c: number): boolean =>
      statement.domain.inequalities.some((row) => {
        const other = lastVariable(row) - this.parameters;
        const end = this.endOf(statement, c);
        return end !== undefined && row[end + 1] < 0 && row[this.parameters + other + 1] < 0 && slidesWith(c, other);
      });
    const unknown = statement.loops
      .map((_, c) => c)
      .filter((c) => (bounds[c] ?? Number.POSITIVE_INFINITY) > NOMINAL_TAPS);
    const taps = unknown.filter(unknown.some(shortens) ? shortens : isSummedOver);
    const long = unknown.filter((c) => !isTime(c) && !taps.includes(c) && !statement.loops[c].isArranged);
    const guess = (c: number): number => {
      if (taps.includes(c)) return taps.length > 1 ? NOMINAL_TAPS_PER_SIDE : NOMINAL_TAPS;
      return isTime(c)
        ? NOMINAL_TIME_STEPS
        : NOMINAL_EXTENTS[
            Math.min(long.length + Math.floor(taps.length / 2) * Number(long.length > 2), NOMINAL_EXTENTS.length - 1)
          ];
    };
    const extents = statement.loops.map((loop, c) => {
      if (bounds[c] === 1) return 1;
      // The length of a block says nothing of the size that cuts the last block short.
      const isBlock = bounds[c] !== undefined && statement.loops.some(({ isArranged }) => isArranged);
      const end = (isBlock ? undefined : this.endOf(statement, c)) ?? loop;
      const extent = bounds[c] ?? this.extents.get(loop) ?? this.extents.get(end) ?? guess(c);
      for (const key of [loop, end]) if (!this.extents.has(key)) this.extents.set(key, extent);
      return extent;
    });
    return { operations, extents, isBounded: bounds.map((bound) => bound !== undefined) };
  }
}

export function profileStatements(scop: Scop): Map<Statement, Profile> {
  const profiler = new Profiler(scop);
  const deepestFirst = scop.statements.toSorted((a, b) => b.loops.length - a.loops.length);
  const profiles = deepestFirst.map((statement) => [statement, profiler.profile(statement)] as const);
  profiler.sizeParameters();
  return new Map(
    profiles.map(([statement, profile]) => [statement, { ...profile, operations: profiler.operations(statement) }]),
  );
}
