/** Finds the accesses of one straight line that are fields of the same records, and moves them in bundles. */

import type { Value } from "../ir/index.ts";
import type { Instance } from "../lower/nest.ts";
import { withoutConstant } from "../scop/algebra/terms.ts";
import { groupBy } from "../scop/memory/arrays.ts";
import type { Load, Store } from "../scop/model.ts";
import { asConstant, constantTerm, polynomialKey, stride } from "../scop/polynomial.ts";
import { LANE_VARIABLE } from "./atoms.ts";
import type { Emitter } from "./emitter.ts";
import { areApart, isBuffer, type Location, mayCoincide } from "./locations.ts";
import type { MemoryAccess } from "./memory.ts";
import { mayBeField } from "./recipes/choice.ts";
import { laneShape } from "./recipes/recipe.ts";
import { type Bundle, bundlesOf, RecordAccess } from "./recipes/records.ts";

export interface Field {
  readonly instance: Instance;
  readonly operation: Load | Store;
  readonly location: Location;
}

/** A store that has been put off until the other fields have their values. */
export interface Deferred {
  readonly location: Location;
  readonly value: Value;
  readonly guard: Value | undefined;
  readonly pointer: Value | undefined;
  readonly memory: MemoryAccess;
}

/** Runs `emit` unless the guard holds in no lane, with the mask of those in which it does. */
type Storing = (guard: Value | undefined, emit: (mask: Value | undefined) => void) => void;

/** Fields further apart are taken for other records. It bounds the slot that lanes which are off are sent to. */
const LARGEST_RECORD = 256;

const offsetOf = ({ location }: { location: Location }): number => Number(constantTerm(location.offset));

function mayMeet(a: Location, b: Location): boolean {
  return a.owner === b.owner && !areApart(a, b) && mayCoincide(a, b);
}

/** Cuts accesses that differ in their constant offsets alone into records, each in the order of memory. */
function recordsAmong<F extends { location: Location }>(fields: readonly F[]): F[][] {
  const records: F[][] = [];
  for (const field of fields.toSorted((a, b) => offsetOf(a) - offsetOf(b))) {
    const record = records.at(-1);
    if (record !== undefined && offsetOf(field) - offsetOf(record[0]) < LARGEST_RECORD) record.push(field);
    else records.push([field]);
  }
  return records;
}

interface LoadedRecord {
  readonly fields: readonly Field[];
  /** Those that have not been loaded yet. */
  bundles?: Bundle[];
  access?: RecordAccess;
}

export class Fields {
  private readonly loads = new Map<Location, LoadedRecord>();
  /** For a store with peers, those that are still to come. */
  private readonly awaited = new Map<Location, Set<Location>>();
  private deferred: Deferred[] = [];

  /** `accesses` are those that go to memory. */
  constructor(
    private readonly emitter: Emitter,
    private readonly storing: Storing,
    accesses: readonly Field[],
    width: number,
  ) {
    const identities = new Map<unknown, number>();
    const identify = (thing: unknown): number =>
      identities.get(thing) ?? identities.set(thing, identities.size).size - 1;
    // A load is made early, so it must be sure to run where its peers do. Stores are compared once they have their values.
    const keyOf = ({ instance, operation: { kind, guard, access }, location }: Field): string => {
      const conditions = kind === "load" && (guard || access.pointer) ? [instance, guard, access.pointer] : [];
      const shared = [kind, location.owner, access.type, ...conditions].map(identify);
      return `${shared} ${polynomialKey(withoutConstant(location.offset))}`;
    };
    const isCandidate = ({ location: { owner, access, offset } }: Field): boolean => {
      // Whether a pointer differs between the lanes is not known until it has been computed.
      const step = access.pointer ? Number.NaN : Number(asConstant(stride(offset, LANE_VARIABLE)));
      return (
        !isBuffer(owner) &&
        step !== 0 &&
        mayBeField(laneShape(access, emitter.sizeOf(access.type), width, step), emitter.machine)
      );
    };
    for (const fields of groupBy(accesses.filter(isCandidate), keyOf).flatMap(recordsAmong)) {
      const [record, stores] = [{ fields }, new Set(fields.map(({ location }) => location))];
      for (const { operation, location } of fields)
        if (operation.kind === "load") this.loads.set(location, record);
        else if (fields.length > 1) this.awaited.set(location, stores);
    }
  }

  private bundlesOf(
    record: readonly { location: Location }[],
    memory: MemoryAccess,
    isStore: boolean,
    mask?: Value,
  ): Bundle[] {
    const shape = memory.shape(isStore, mask);
    const isStrided = !memory.isUniform && Math.abs(shape.stride) !== shape.size && memory.type.text !== "i1";
    return isStrided && memory.type.kind !== "ptr" ? bundlesOf(record.map(offsetOf), shape, this.emitter.machine) : [];
  }

  private accessTo(record: readonly { location: Location }[], memory: MemoryAccess, mask?: Value): RecordAccess {
    const [first, last] = [record[0], record[record.length - 1]].map(offsetOf);
    return new RecordAccess(memory, first, last - first + this.emitter.sizeOf(memory.type), mask);
  }

  /** Readies a load: makes the stores that it follows, loads the bundle that it is in, if there is one, and says what each of its fields holds. */
  load(
    wanted: Location,
    memoryOf: (location: Location) => MemoryAccess,
    mask: () => Value | undefined,
  ): [Location, Value][] {
    this.before(wanted);
    const record = this.loads.get(wanted);
    if (record === undefined) return [];
    const { fields } = record;
    const memory = memoryOf(fields[0].location);
    record.bundles ??= memory.isUniform ? [] : this.bundlesOf(fields, memory, false, mask());
    const bundle = record.bundles.find(({ offsets }) => offsets.includes(offsetOf({ location: wanted })));
    if (bundle === undefined) return [];
    record.bundles = record.bundles.filter((other) => other !== bundle);
    record.access ??= this.accessTo(fields, memory, mask());
    const values = record.access.load(bundle);
    for (const value of values) if (value.kind === "instruction") value.name = "lw.field";
    return fields.flatMap((field): [Location, Value][] => {
      const value = values[bundle.offsets.indexOf(offsetOf(field))];
      const isStale = this.deferred.some(({ location }) => mayMeet(location, field.location));
      return value === undefined || isStale ? [] : [[field.location, value]];
    });
  }

  /** What has been computed in a block that is over cannot be used again. */
  forget(): void {
    for (const record of this.loads.values()) record.access = undefined;
  }

  /** Whether the store has peers. Then it has been taken over. */
  store(store: Deferred): boolean {
    const { location } = store;
    const isSame = (other: Deferred): boolean =>
      location.key !== undefined && other.location.owner === location.owner && other.location.key === location.key;
    const awaited = this.awaited.get(location);
    if (awaited !== undefined)
      this.deferred = this.deferred.filter((other) => !(isSame(other) && other.guard === store.guard));
    this.before(location);
    if (awaited === undefined) return false;
    this.deferred.push(store);
    awaited.delete(location);
    if (awaited.size === 0) this.flush((other) => this.awaited.get(other.location) === awaited);
    return true;
  }

  /** Makes the stores that an access has to follow. */
  before(location: Location): void {
    if (this.deferred.some((store) => mayMeet(store.location, location)))
      this.flush((store) => store.location.owner === location.owner);
  }

  /** No two of the stores that are waiting go to one place, so their order is free. */
  flush(isDue: (store: Deferred) => boolean = () => true): void {
    const { indices } = this.emitter;
    const due = this.deferred.filter(isDue);
    this.deferred = this.deferred.filter((store) => !due.includes(store));
    for (const peers of groupBy(due, ({ location }) => this.awaited.get(location)))
      for (const alike of groupBy(peers, ({ guard, pointer }) =>
        String([guard, pointer].map((value) => value && indices.identify(value))),
      ))
        this.storeRecord(alike.toSorted((a, b) => offsetOf(a) - offsetOf(b)));
  }

  private storeRecord(record: readonly Deferred[]): void {
    const [{ memory, guard }] = record;
    const left = new Map(record.map((store) => [offsetOf(store), store]));
    this.storing(guard, (mask) => {
      const access = this.accessTo(record, memory, mask);
      for (const bundle of this.bundlesOf(record, memory, true, mask)) {
        access.store(
          bundle,
          bundle.offsets.map((offset) => (left.get(offset) as Deferred).value),
        );
        for (const offset of bundle.offsets) left.delete(offset);
      }
      for (const store of left.values()) store.memory.storeLanes(store.value, mask);
    });
  }
}
