/**
 * Straight-line code: each instance is a copy of its statement with the old counters expressed in the new ones.
 * A value that is the same in all lanes stays a scalar, and instances share whatever they compute alike.
 */

import {
  type AllocaInst,
  type BasicBlock,
  constNumber,
  constZero,
  Flag,
  isCompare,
  isOpcode,
  type MDNode,
  type Value,
} from "../ir/index.ts";
import type { Instance, Lanes, StraightLine } from "../lower/nest.ts";
import { commonGuardOf } from "../plan/skipping.ts";
import { connective } from "../schedule/ast/expressions.ts";
import type { AstCondition } from "../schedule/ast/nodes.ts";
import { doesErrnoOrderMatter, errnoSetBy } from "../scop/flow/screen.ts";
import { markerOf } from "../scop/irregular/markers.ts";
import type { Compute, Load, Operation, Store } from "../scop/model.ts";
import { accessesMemory, effectsOf, inputsOf, isLibraryCall, neededBy } from "../scop/operations.ts";
import { involves, polynomialKey } from "../scop/polynomial.ts";
import { Arithmetic } from "./arithmetic.ts";
import { LANE_VARIABLE } from "./atoms.ts";
import type { Emitter } from "./emitter.ts";
import { Fields } from "./fields.ts";
import {
  areAlike,
  areApart,
  hasRoomForAllLanes,
  isBuffer,
  type Location,
  mayCoincide,
  staysInMemory,
} from "./locations.ts";
import { MemoryAccess } from "./memory.ts";
import { Prices } from "./prices.ts";
import { type Region, type Step, withRegions } from "./regions.ts";
import { maySurvive, withSurvivors } from "./survivors.ts";

export interface LoopContext {
  /** The stack slot that stands in for a location during the enclosing loops, if one does. */
  slotOf(location: Location): AllocaInst | undefined;
  /** For some of those slots, another that says which lanes have been stored to. */
  readonly storedLanes?: ReadonlyMap<AllocaInst, AllocaInst>;
  /** For those that are filled a few lanes at a time, another that says which have their values. */
  readonly heldLanes?: ReadonlyMap<AllocaInst, AllocaInst>;
  /** Those of the innermost enclosing loop that hold nothing when one of its iterations starts. */
  readonly fresh?: readonly AllocaInst[];
  /** The guards that a test outside has found to hold. */
  readonly assumed?: ReadonlySet<Operation> | undefined;
  /** Marks the accesses of a parallel loop. */
  readonly accessGroup: MDNode | undefined;
}

/** What an instance has to compute: a packed load no longer needs its address, nor a stored value its inputs. */
export function liveOperations({ piece, places, standIns }: Instance): Operation[] {
  const { operations } = piece.statement;
  const isPacked = (operation: Operation): boolean =>
    operation.kind === "load" && places.has(operation.access) && operation.guard === undefined;
  return neededBy(operations, effectsOf(piece.statement), (operation) =>
    isPacked(operation) || standIns?.has(operation) ? [] : inputsOf(operation),
  ).map((operation) => standIns?.get(operation) ?? operation);
}

export class StraightLineEmitter {
  private readonly width: number;
  private readonly computed = new Map<string, Value>();
  /** What the locations that have been read or written now hold. */
  private contents: { location: Location; key: string; value: Value }[] = [];
  private readonly history: { location: Location; value: Value }[] = [];
  private values = new Map<Operation, Value>();
  private isSpeculated = false;
  private fields: Fields | undefined;

  constructor(
    private readonly emitter: Emitter,
    private readonly context: LoopContext,
    private readonly lanes: Lanes | undefined,
  ) {
    this.width = lanes?.width ?? 1;
  }

  private maskOf(conditions: readonly AstCondition[]): Value | undefined {
    return conditions.length === 0 ? undefined : this.emitter.indices.mask(connective("and", conditions), this.width);
  }

  private get mask(): Value | undefined {
    return this.maskOf([...(this.lanes?.edge ?? []), ...(this.lanes?.active ?? [])]);
  }

  private varies(value: Value | undefined): boolean {
    return this.lanes !== undefined && value?.type.kind === "vector";
  }

  private once(label: string, inputs: readonly (Value | undefined)[], make: () => Value): Value {
    const key = `${label} ${inputs.map((input) => input && this.emitter.indices.identify(input))}`;
    const value = this.computed.get(key) ?? make();
    this.computed.set(key, value);
    return value;
  }

  /** For code in a block that may be skipped, whose values later code cannot use. */
  private unshared<T>(make: () => T): T {
    const known = this.computed.size;
    const value = make();
    if (this.computed.size > known) for (const key of [...this.computed.keys()].slice(known)) this.computed.delete(key);
    return value;
  }

  private spread(value: Value): Value {
    return this.varies(value)
      ? value
      : this.once("splat", [value], () => this.emitter.builder.splat(this.width, value));
  }

  /** The lanes of `mask` in which the guard holds. A guard is not defined in the others, so this is no plain `and`. */
  private within(mask: Value | undefined, guard: Value | undefined): Value | undefined {
    if (guard === undefined) return mask;
    const lanes = this.spread(guard);
    return mask
      ? this.once("within", [mask, lanes], () => this.emitter.builder.select(mask, lanes, constZero(mask.type)))
      : lanes;
  }

  /** Whether a guard holds in any lane. */
  private anywhere(guard: Value | undefined): Value | undefined {
    const lanes = this.varies(guard) ? this.within(this.mask, guard) : guard;
    return lanes && this.once("any", [lanes], () => this.emitter.indices.anyLane(lanes));
  }

  /** Without `maySkip`, every instance runs, so that `lastAt` can tell of its accesses. */
  run({ instances }: StraightLine, maySkip = true): void {
    const { emitter, mask } = this;
    const emitAll = (): void => {
      const live = instances.map(liveOperations);
      this.fields = this.lanes && this.fieldsOf(instances, live);
      for (const [at, instance] of instances.entries()) {
        const operations = live[at];
        this.values = new Map();
        this.isSpeculated =
          mask !== undefined ||
          operations.some((operation) => operation.kind === "select" || ("guard" in operation && operation.guard));
        const guard = this.lanes && maySkip ? commonGuardOf(instance.piece.statement) : undefined;
        // A plan is priced without such branches, but for the one around a call, which may as well take in more.
        const branches = emitter.divergence.isIrregular || operations.some(isLibraryCall);
        const hasRegions = this.lanes && maySkip && branches && !instance.standIns;
        const emit = (): void =>
          this.steps(instance, hasRegions ? withRegions(operations, guard, this.pricesIn(instance)) : operations);
        if (guard === undefined || this.context.assumed?.has(guard)) emit();
        else this.skippable(instance, operations, guard, emit);
      }
      this.fields?.flush();
    };
    if (mask && this.lanes?.active.length) emitter.branch(emitter.indices.anyLane(mask), emitAll);
    else emitAll();
  }

  private pricesIn(instance: Instance): Prices {
    const { emitter, context, width } = this;
    const isScalar = (location: Location): boolean => context.slotOf(location)?.allocatedType === location.access.type;
    return new Prices(emitter.locator, instance, width, isScalar);
  }

  private steps(instance: Instance, steps: readonly Step[]): void {
    for (const step of steps)
      if (step.kind === "region") this.region(instance, step);
      else if (step.kind === "store") this.store(instance, step);
      else this.valueOf(instance, step);
  }

  private region(instance: Instance, { facts, steps, results }: Region): void {
    const { builder } = this.emitter;
    const truths = facts.map(({ condition, holds }) => {
      const value = this.valueOf(instance, condition);
      return holds ? value : builder.not(value);
    });
    const all = (parts: readonly Value[]): Value | undefined =>
      parts.length > 0 ? parts.reduce((a, b) => builder.select(a, b, constZero(a.type))) : undefined;
    const [lanes, shared] = [true, false].map((varies) => all(truths.filter((truth) => this.varies(truth) === varies)));
    const isWanted = all([shared, this.anywhere(lanes && builder.freeze(lanes))].flatMap((part) => part ?? []));
    const ways: { values: Value[]; block: BasicBlock }[] = [];
    const way = (make: () => Value[]) => (): void => {
      const values = this.unshared(make);
      ways.push({ values, block: builder.block });
    };
    const run = (): Value[] => {
      this.steps(instance, steps);
      return [...results.keys()].map((result) => this.valueOf(instance, result));
    };
    const skip = (): Value[] =>
      [...results.values()].map((standIn, at) => {
        const made = ways[0].values[at];
        const value = standIn ? this.valueOf(instance, standIn) : constZero(made.type);
        return this.varies(made) ? this.spread(value) : value;
      });
    this.skipping(builder.freeze(isWanted as Value), way(run), way(skip));
    for (const [at, result] of [...results.keys()].entries()) {
      const incoming = ways.map(({ values, block }) => ({ value: values[at], block }));
      this.values.set(result, builder.phi(incoming[0].value.type, incoming));
    }
  }

  /** Branches to code of which nothing is known afterwards. */
  private skipping(isWanted: Value, run: () => void, otherwise?: () => void): void {
    this.fields?.flush();
    const before = new Set(this.contents);
    this.unshared(() => this.emitter.branch(isWanted, run, otherwise));
    this.contents = this.contents.filter((entry) => before.has(entry));
    this.fields?.forget();
  }

  /** Runs an instance only if the guard of all its effects holds in some lane. */
  private skippable(instance: Instance, operations: readonly Operation[], guard: Operation, emit: () => void): void {
    const { emitter, context, width } = this;
    const holds = this.frozen(instance, guard);
    const [isWanted, lanes] = [this.anywhere(holds) ?? holds, this.varies(holds) && this.within(this.mask, holds)];
    const together = (): void => {
      emit();
      this.fields?.flush();
    };
    const alone = (lane: Instance): void =>
      new StraightLineEmitter(emitter, { ...context, assumed: new Set([guard]) }, undefined).run({
        kind: "straight",
        instances: [lane],
      });
    const isInSlot = (location: Location): boolean => context.slotOf(location) !== undefined;
    const run = (): void =>
      lanes && maySurvive(emitter, instance, operations, width, isInSlot)
        ? withSurvivors(emitter, instance, lanes, width, alone, together)
        : together();
    this.skipping(isWanted, run);
  }

  private fieldsOf(instances: readonly Instance[], live: readonly Operation[][]): Fields {
    const { emitter, context, width } = this;
    const accesses = instances.flatMap((instance, at) =>
      live[at].filter(accessesMemory).flatMap((operation) => {
        const location = emitter.locator.locate(instance, operation.access, width);
        return context.slotOf(location) === undefined && !staysInMemory(location)
          ? { instance, operation, location }
          : [];
      }),
    );
    return new Fields(emitter, (guard, emit) => this.storing(guard, emit), accesses, width);
  }

  /** Part of a guard may be poison where the rest is false. */
  private frozen(instance: Instance, condition: Operation): Value {
    this.values = new Map();
    this.isSpeculated = true;
    const value = this.valueOf(instance, condition);
    return this.once("freeze", [value], () => this.emitter.builder.freeze(value));
  }

  /** The lanes of a full vector in which a condition of an instance holds. */
  lanesWhere(instance: Instance, condition: Operation): Value {
    return this.spread(this.frozen(instance, condition));
  }

  /** Whether a condition of an instance holds in any lane. */
  holdsAnywhere(instance: Instance, condition: Operation): Value {
    const value = this.frozen(instance, condition);
    return this.anywhere(value) ?? value;
  }

  private guardOf(instance: Instance, guard: Operation | undefined): Value | undefined {
    return guard === undefined || this.context.assumed?.has(guard) ? undefined : this.valueOf(instance, guard);
  }

  private valueOf(instance: Instance, wanted: Operation): Value {
    const operation = instance.standIns?.get(wanted) ?? wanted;
    const value = this.values.get(operation) ?? this.evaluate(instance, operation);
    this.values.set(operation, value);
    return value;
  }

  private evaluate(instance: Instance, operation: Operation): Value {
    const { builder, indices } = this.emitter;
    switch (operation.kind) {
      case "invariant":
        return this.emitter.invariant(operation.value);
      case "index": {
        const polynomial = this.emitter.locator.instantiate(instance, operation.polynomial);
        if (!involves(polynomial, LANE_VARIABLE)) return indices.polynomial(polynomial, operation.type);
        return this.once(`${operation.type} ${polynomialKey(polynomial)}`, [], () =>
          indices.vector(polynomial, operation.type, this.width),
        );
      }
      case "select": {
        const inputs = inputsOf(operation).map((input) => this.valueOf(instance, input));
        const [condition, ...arms] = inputs;
        const [whenTrue, whenFalse] = inputs.some((input) => this.varies(input))
          ? arms.map((arm) => this.spread(arm))
          : arms;
        return this.once("select", inputs, () => builder.select(condition, whenTrue, whenFalse));
      }
      case "compute":
        return this.compute(instance, operation);
      case "load":
        return this.load(instance, operation);
      case "store":
        throw new Error("a store has no value");
    }
  }

  private compute(instance: Instance, operation: Compute): Value {
    const { emitter } = this;
    const { instruction } = operation;
    const operands = operation.operands.map((operand) => this.valueOf(instance, operand));
    const guard = this.guardOf(instance, operation.guard);
    const detail = isCompare(instruction)
      ? instruction.predicate
      : instruction.opcode === "getelementptr"
        ? instruction.sourceType
        : "";
    const callee = instruction.opcode === "call" ? instruction.callee : undefined;
    // A call is made again where another may have changed `errno` since.
    const isRepeated = errnoSetBy(instruction) !== "none" && doesErrnoOrderMatter(emitter.scop.extent.instructions);
    return this.once(
      `${instruction.opcode} ${detail} ${operation.type} ${instruction.flags} ${isRepeated && this.computed.size}`,
      [...operands, guard, callee],
      () => {
        if (instruction.parent?.parent === emitter.builder.fn)
          emitter.builder.debugLoc = instruction.debugLoc ?? emitter.builder.debugLoc;
        const marker = markerOf(instruction);
        // A marker may leave the line.
        if (marker !== undefined) this.fields?.flush();
        const lanes = (): Value | undefined => (this.lanes ? this.within(this.mask, guard) : guard);
        if (marker !== undefined)
          return emitter.divergence.mark(marker, {
            instance,
            operation,
            operands,
            width: this.lanes?.width,
            mask: lanes(),
            gain: () => this.pricesIn(instance).gain(liveOperations(instance)),
          });
        const timestamp = operation.timestamp?.map((part) => emitter.locator.instantiate(instance, part));
        const arithmetic = new Arithmetic(emitter, operation, this.isSpeculated, timestamp);
        if (!operands.some((operand) => this.varies(operand)))
          return emitter.guarded(this.anywhere(guard), operation.type, () =>
            this.unshared(() => arithmetic.uniform(operands, this.width, lanes)),
          );
        const mask = operation.speculatable ? undefined : this.within(this.mask, guard);
        return arithmetic.lanewise(operands, this.width, mask, (value) => this.spread(value));
      },
    );
  }

  private pointerOf({ instance, access, owner }: Location): Value | undefined {
    return access.pointer && !isBuffer(owner) ? this.valueOf(instance, access.pointer) : undefined;
  }

  memory(location: Location): MemoryAccess {
    return new MemoryAccess(this.emitter, location, this.pointerOf(location), this.width, this.context.accessGroup);
  }

  private keyOf(location: Location, guard: Value | undefined): string {
    const { indices } = this.emitter;
    const pointer = location.key === undefined ? this.pointerOf(location) : undefined;
    const place = location.key ?? `${location.access.type} ${polynomialKey(location.offset)}`;
    return `${place} ${[pointer, guard].map((value) => value && indices.identify(value))}`;
  }

  private held(location: Location, guard: Value | undefined): Value | undefined {
    const keys = [this.keyOf(location, undefined), this.keyOf(location, guard)];
    return this.contents.find((entry) => entry.location.owner === location.owner && keys.includes(entry.key))?.value;
  }

  private load(instance: Instance, { access, guard: condition }: Load): Value {
    const location = this.emitter.locator.locate(instance, access, this.width);
    const guard = this.guardOf(instance, condition);
    if (staysInMemory(location)) return this.reload(location, guard);
    const note = (place: Location, value: Value): Value => {
      this.contents.push({ location: place, key: this.keyOf(place, guard), value });
      return value;
    };
    if (this.fields && this.held(location, guard) === undefined) {
      const mask = (): Value | undefined => this.within(this.mask, guard);
      for (const [field, value] of this.fields.load(location, (first) => this.memory(first), mask))
        if (this.held(field, guard) === undefined) note(field, value);
    }
    const value = this.held(location, guard) ?? note(location, this.read(location, guard));
    if (guard === undefined) this.history.push({ location, value });
    return value;
  }

  /** Whether all the lanes can go to the tile's own scratch, and the edge need not be minded. */
  private isWholeRow(location: Location, guard: Value | undefined): boolean {
    const isRow = staysInMemory(location) && this.memory(location).stride === this.emitter.sizeOf(location.access.type);
    return isRow && guard === undefined && !this.lanes?.active.length;
  }

  /** LLVM would keep the value in a register instead, and spill that. */
  private reload(location: Location, guard: Value | undefined): Value {
    const value = this.isWholeRow(location, guard)
      ? this.memory(location).loadLanes(undefined)
      : this.read(location, guard);
    if (isOpcode(value, "load")) value.flags |= Flag.volatile;
    return value;
  }

  /** Says what a location holds as the run starts. */
  know(location: Location, value: Value): void {
    this.contents.push({ location, key: this.keyOf(location, undefined), value });
  }

  /** What the run last read from a location, or wrote there. */
  lastAt(wanted: Location): Value {
    const last = this.history.findLast(({ location }) => areAlike(location, wanted));
    if (last === undefined) throw new Error("the run does not access this location");
    return this.spread(last.value);
  }

  /** Loads the lanes that are wanted of a slot, if it lacks any. */
  private fill(slot: AllocaInst, location: Location, guard: Value | undefined): void {
    const { builder, indices } = this.emitter;
    const record = this.context.heldLanes?.get(slot);
    if (record === undefined) return;
    const held = builder.load(record.allocatedType, record);
    const wanted = this.within(this.mask, guard) ?? constNumber(held.type, -1);
    const missing = builder.select(wanted, builder.not(held), constZero(held.type));
    this.emitter.branch(indices.anyLane(missing), () => {
      const loaded = this.memory(location).loadLanes(missing);
      builder.store(builder.select(missing, loaded, builder.load(slot.allocatedType, slot)), slot);
      builder.store(builder.or(held, missing), record);
    });
  }

  read(location: Location, guard: Value | undefined): Value {
    const { emitter } = this;
    const slot = this.context.slotOf(location);
    if (slot !== undefined) {
      this.fill(slot, location, guard);
      return emitter.builder.load(slot.allocatedType, slot);
    }
    const memory = this.memory(location);
    if (memory.isUniform) return emitter.guarded(this.anywhere(guard), location.access.type, () => memory.loadOne());
    return memory.loadLanes(hasRoomForAllLanes(location) && !guard ? undefined : this.within(this.mask, guard));
  }

  private store(instance: Instance, operation: Store): void {
    const location = this.emitter.locator.locate(instance, operation.access, this.width);
    const value = this.valueOf(instance, operation.value);
    const guard = this.guardOf(instance, operation.guard);
    const key = this.keyOf(location, undefined);
    if (this.isWholeRow(location, guard)) this.memory(location).storeLanes(this.spread(value), undefined);
    else this.write(location, value, guard);
    if (staysInMemory(location)) return;
    // A carried value must outlast the stores between its lanes, since memory may not have it yet.
    this.contents = this.contents.filter(
      ({ location: other }) =>
        other.owner !== location.owner || areApart(other, location) || !mayCoincide(other, location),
    );
    if (guard !== undefined) return;
    this.contents.push({ location, key, value });
    this.history.push({ location, value });
  }

  write(location: Location, value: Value, guard: Value | undefined): void {
    const { emitter } = this;
    const { builder } = emitter;
    const slot = this.context.slotOf(location);
    if (slot?.allocatedType === location.access.type && location.width > 1) {
      // The lanes share it, and those that a guard leaves out will not read it (uniform.ts).
      const isChosen = guard !== undefined && !this.varies(guard);
      builder.store(isChosen ? builder.select(guard, value, this.read(location, undefined)) : value, slot);
      return;
    }
    const isOurs = slot !== undefined || (hasRoomForAllLanes(location) && location.width > 1 && !guard);
    if (isOurs) {
      // No one else sees this storage, so lanes that take no part get their old value back.
      const wanted = location.width > 1 ? this.within(this.maskOf(this.lanes?.active ?? []), guard) : guard;
      const fresh = location.width > 1 ? this.spread(value) : value;
      const old = (): Value => (slot ? builder.load(slot.allocatedType, slot) : this.read(location, undefined));
      const merged = wanted ? builder.select(wanted, fresh, old()) : fresh;
      if (slot) builder.store(merged, slot);
      else this.memory(location).storeLanes(merged, undefined);
      for (const records of [this.context.storedLanes, this.context.heldLanes]) {
        const record = slot && records?.get(slot);
        if (record === undefined) continue;
        const lanes = wanted ?? constNumber(record.allocatedType, -1);
        builder.store(builder.or(builder.load(record.allocatedType, record), lanes), record);
      }
      return;
    }
    const memory = this.memory(location);
    if (memory.isUniform && !this.varies(value)) {
      this.fields?.before(location);
      this.storing(guard, () => memory.storeOne(value));
      return;
    }
    const store = { location, value: this.spread(value), guard, pointer: this.pointerOf(location), memory };
    if (!this.fields?.store(store)) this.storing(guard, (mask) => memory.storeLanes(store.value, mask));
  }

  /** Runs `emit` unless the guard holds in no lane, with the mask of those that store. */
  private storing(guard: Value | undefined, emit: (mask: Value | undefined) => void): void {
    const mask = this.within(this.mask, this.varies(guard) ? guard : undefined);
    const wanted = this.anywhere(guard);
    if (wanted) this.emitter.branch(wanted, () => emit(mask));
    else emit(mask);
  }
}
