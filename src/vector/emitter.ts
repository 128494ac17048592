/** What all parts of the code generator share while they write one function. */

import {
  type AllocaInst,
  type BasicBlock,
  type BrInst,
  constZero,
  Flag,
  type IntType,
  IRBuilder,
  type Type,
  type Value,
} from "../ir/index.ts";
import type { Buffer } from "../lower/nest.ts";
import type { Scop } from "../scop/model.ts";
import type { Machine } from "../target/machine.ts";
import { Divergence } from "./divergence.ts";
import { ErrnoOrder } from "./errno.ts";
import { Indices } from "./indices.ts";
import type { Locator } from "./locations.ts";
import type { Vectorised } from "./vectorise.ts";

/** The values that come from outside the loops. Each is at hand throughout them. */
export interface Surroundings {
  /** A parameter, or another name that the nest does not bind. */
  name(name: string): Value;
  invariant(value: Value): Value;
  buffer(buffer: Buffer): Value;
}

export class Emitter {
  readonly locator: Locator;
  readonly scop: Scop;
  readonly machine: Machine;
  readonly indices: Indices;
  readonly divergence: Divergence;
  readonly errnoOrder: ErrnoOrder;
  private readonly pinned = new Map<Value, AllocaInst>();
  private readonly spillSlots = new Map<string, AllocaInst>();

  constructor(
    readonly vectorised: Vectorised,
    readonly builder: IRBuilder,
    readonly surroundings: Surroundings,
  ) {
    const { locator } = vectorised;
    this.locator = locator;
    this.scop = locator.scop;
    this.machine = locator.machine;
    this.indices = new Indices(builder, (name) => surroundings.name(name), locator.atoms);
    this.divergence = new Divergence(this);
    this.errnoOrder = new ErrnoOrder(this);
  }

  /** Emits all the new loops. */
  whole(emit: () => void): void {
    this.errnoOrder.open();
    if (this.scop.arrays.some((array) => array.kind === "private" && array.staysInMemory)) this.pinInvariants();
    this.divergence.around(emit);
  }

  /** Where registers are short, LLVM would still spread each of these over a vector before the loops, and spill that. */
  private pinInvariants(): void {
    for (const step of this.scop.statements.flatMap(({ operations }) => operations)) {
      if (step.kind !== "invariant" || step.type.kind !== "float" || step.value.kind === "float") continue;
      if (this.pinned.has(step.value)) continue;
      const slot = this.slot(step.type, "lw.invariant");
      this.builder.store(this.surroundings.invariant(step.value), slot);
      this.pinned.set(step.value, slot);
    }
  }

  /** An operand from outside the loops. */
  invariant(value: Value): Value {
    const slot = this.pinned.get(value);
    if (slot === undefined) return this.surroundings.invariant(value);
    const load = this.builder.load(value.type, slot);
    load.flags |= Flag.volatile;
    return load;
  }

  sizeOf(type: Type): number {
    return this.locator.sizeOf(type);
  }

  indexType(pointer: Value): IntType {
    const type = pointer.type.kind === "vector" ? pointer.type.element : pointer.type;
    return this.builder.module.dataLayout.indexType(type.kind === "ptr" ? type.addressSpace : 0);
  }

  /** A new block, laid out after the current one. */
  newBlock(name: string): BasicBlock {
    return this.builder.fn.addBlock(name, this.builder.block.next);
  }

  /** A stack slot, in the entry block so that it is allocated once and can be promoted. */
  slot(type: Type, name: string, align?: number): AllocaInst {
    return new IRBuilder().atStart(this.builder.fn.entry).alloca(type, { name, align });
  }

  /** A slot for vectors that are taken apart and not kept. All who ask for the same type and number share it. */
  spillSlot(type: Type, number: number): AllocaInst {
    const key = `${type} ${number}`;
    const slot = this.spillSlots.get(key) ?? this.slot(type, "lw.lanes", 64);
    this.spillSlots.set(key, slot);
    return slot;
  }

  branch(condition: Value, body: () => void, otherwise?: () => void): void {
    const { builder, indices } = this;
    if (condition.kind === "int") {
      (condition.isZero ? otherwise : body)?.();
      return;
    }
    const after = this.newBlock("lw.join");
    const second = otherwise ? this.newBlock("lw.else") : after;
    const first = this.newBlock("lw.then");
    builder.condBr(condition, first, second);
    for (const [block, emit] of [
      [first, body],
      [second, otherwise],
    ] as const) {
      if (emit === undefined) continue;
      builder.atEnd(block);
      indices.scoped(emit);
      builder.br(after);
    }
    builder.atEnd(after);
  }

  /** What `compute` gives where the condition holds, and zero where it does not and `compute` does not run. */
  guarded(condition: Value | undefined, type: Type, compute: () => Value): Value {
    if (condition === undefined || (condition.kind === "int" && !condition.isZero)) return compute();
    if (condition.kind === "int") return constZero(type);
    const incoming = [{ value: constZero(type) as Value, block: this.builder.block }];
    this.branch(condition, () => {
      const value = compute();
      incoming.push({ value, block: this.builder.block });
    });
    return this.builder.phi(type, incoming);
  }

  /** What the one of two that runs gives. */
  either(condition: Value, whenTrue: () => Value, whenFalse: () => Value, name?: string): Value {
    const incoming: { value: Value; block: BasicBlock }[] = [];
    const arm = (compute: () => Value) => (): void => {
      const value = compute();
      incoming.push({ value, block: this.builder.block });
    };
    this.branch(condition, arm(whenTrue), arm(whenFalse));
    return incoming.length > 1 ? this.builder.phi(incoming[0].value.type, incoming, name) : incoming[0].value;
  }

  /** `do body while (counter += step) <= upper`, from `lower`. Returns the branch that closes the loop. */
  repeat(iterator: string, lower: Value, upper: Value, step: Value, body: (counter: Value) => void): BrInst {
    const { builder } = this;
    const preheader = builder.block;
    const exit = this.newBlock(`${iterator}.exit`);
    const header = this.newBlock(`${iterator}.loop`);
    builder.br(header);
    const counter = builder.atEnd(header).phi(lower.type, [{ value: lower, block: preheader }], iterator);
    this.indices.inLoop(iterator, counter, preheader, () => body(counter));
    const next = builder.add(counter, step, { name: `${iterator}.next`, flags: Flag.nsw });
    counter.addIncoming(next, builder.block);
    const latch = builder.condBr(builder.icmp("sle", next, upper), header, exit);
    builder.atEnd(exit);
    return latch;
  }
}
