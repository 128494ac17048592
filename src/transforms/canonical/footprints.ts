/**
 * Code that finds the bytes between which an access stays while some rectangular loops run. An address that is linear in
 * each counter is extreme at a corner. Along one loop it may also follow a table, which is then gone through.
 */
import type { Loop, LoopInfo } from "../../analysis/index.ts";
import {
  constInt,
  constZero,
  Flag,
  type Instruction,
  type IRBuilder,
  i64,
  isOpcode,
  type LoadInst,
  mdTuple,
  type PhiInst,
  type StoreInst,
  type Value,
} from "../../ir/index.ts";
import { advanced, stepOf, stepsByOne } from "../unrolling/counters.ts";
import { asWhileLoop, type WhileLoop } from "./iterators.ts";

/** `for (counter = start; counter < bound; counter++)`, with no other way out. */
export interface CountedLoop extends WhileLoop {
  readonly counter: PhiInst;
  readonly start: Value;
  readonly bound: Value;
  readonly predicate: "slt" | "ult";
}

export function asCountedLoop(loop: Loop): CountedLoop | undefined {
  const shape = asWhileLoop(loop);
  if (shape === undefined || loop.exitingBlocks().length > 1 || shape.exit !== shape.test.falseTarget) return undefined;
  const { condition, latch, preheader } = shape;
  if (!isOpcode(condition, "icmp") || latch === loop.header) return undefined;
  const { lhs: counter, rhs: bound, predicate } = condition;
  if (!isOpcode(counter, "phi") || counter.block !== loop.header || !stepsByOne(counter, latch)) return undefined;
  if ((predicate !== "slt" && predicate !== "ult") || !["i32", "i64"].includes(counter.type.text)) return undefined;
  return loop.isInvariant(bound)
    ? { ...shape, counter, start: counter.incomingValueFor(preheader), bound, predicate }
    : undefined;
}

/** As an `i64`: the iterations from the one whose counter is `from`. */
export function tripsFrom(builder: IRBuilder, { bound, predicate }: CountedLoop, from: Value): Value {
  const gap = builder.select(builder.icmp(predicate, from, bound), builder.sub(bound, from), constZero(bound.type));
  return builder.zextOrTrunc(gap, i64);
}

/** The builder must be at the end of an open block, as it is left. */
export function emitIf(builder: IRBuilder, condition: Value, body: () => void): void {
  const after = builder.fn.addBlock("lw.join", builder.block.next);
  const inside = builder.fn.addBlock("lw.then", after);
  builder.condBr(condition, inside, after);
  builder.atEnd(inside);
  body();
  builder.br(after);
  builder.atEnd(after);
}

/** Likewise. The loop is marked with its name. */
export function emitLoop(
  builder: IRBuilder,
  trips: Value,
  name: "footprint" | "ahead",
  body: (iteration: Value) => void,
): void {
  const before = builder.block;
  const after = builder.fn.addBlock(`${name}.end`, before.next);
  const [header, inside] = ["test", "body"].map((part) => builder.fn.addBlock(`${name}.${part}`, after));
  builder.br(header);
  const iteration = builder.atEnd(header).phi(i64, [{ value: constZero(i64), block: before }], name);
  builder.condBr(builder.icmp("slt", iteration, trips), inside, after).setMetadata(`lw.${name}`, mdTuple([]));
  builder.atEnd(inside);
  body(iteration);
  iteration.addIncoming(builder.add(iteration, constInt(i64, 1), { flags: Flag.nsw }), builder.block);
  builder.br(header);
  builder.atEnd(after);
}

export function isEmitted({ header }: Loop, name: "footprint" | "ahead"): boolean {
  return header.terminator.getMetadata(`lw.${name}`) !== null;
}

/** The stretch of a loop that a footprint is for: so many iterations, from the one in which its phis have these values. */
export interface Stretch {
  readonly trips: Value;
  startOf(phi: PhiInst): Value;
}

export class Footprint {
  /** The loads that the address is made from. */
  readonly tables = new Set<LoadInst>();
  readonly isKnown: boolean;
  /** The loops around the access, as far out as the footprint reaches. */
  readonly around: Loop[] = [];
  private readonly listed = new Set<Loop>();
  private readonly movers = new Map<Value, ReadonlySet<Loop> | undefined>();

  /** Without `outermost`, it is that of one execution. */
  constructor(
    readonly access: LoadInst | StoreInst,
    private readonly outermost: Loop | undefined,
    private readonly loops: LoopInfo,
  ) {
    for (let loop = loops.loopOf(access.block); loop && outermost?.contains(loop); loop = loop.parent)
      this.around.push(loop);
    this.isKnown = this.moversOf(access.pointer) !== undefined && this.listed.size <= 1;
  }

  /** The loops along which a value changes. Undefined unless it is linear along each, or is listed in a table. */
  private moversOf(value: Value): ReadonlySet<Loop> | undefined {
    if (value.kind !== "instruction" || !this.outermost?.contains(value)) return new Set();
    if (!this.movers.has(value)) this.movers.set(value, this.findMovers(value));
    return this.movers.get(value);
  }

  private findMovers(value: Instruction): ReadonlySet<Loop> | undefined {
    const isExact = (step: Instruction): boolean =>
      step.type.kind === "ptr" || step.type === i64 || step.hasFlag("nsw");
    if (value.opcode === "phi") {
      const loop = this.around.find(({ header }) => header === value.block);
      const step = loop && stepOf(value, loop);
      if (loop === undefined || step === undefined || !this.outermost?.isInvariant(step.operand(1))) return undefined;
      if (!isExact(step) && asCountedLoop(loop)?.counter !== value) return undefined;
      const outer = this.moversOf(value.incomingValueFor(loop.preheader() ?? loop.header));
      return outer && new Set([...outer, loop]);
    }
    const parts = value.operands.map((operand) => this.moversOf(operand));
    if (parts.includes(undefined)) return undefined;
    const each = parts.flatMap((part) => [...(part ?? [])]);
    const all = new Set(each);
    if (value.opcode === "load") {
      this.tables.add(value);
      for (const loop of all) this.listed.add(loop);
      return all;
    }
    const [first, second] = value.operands;
    const keepsOrder = (predicate: string): boolean =>
      all.size === 0 ||
      isOpcode(first, "load") ||
      this.around.some((loop) => {
        const counted = asCountedLoop(loop);
        return counted?.counter === first && counted.predicate === predicate;
      });
    const isLinear = {
      getelementptr: () =>
        value.hasFlag("inbounds") &&
        value.operands.slice(1).every((index) => index.kind === "int" || index.type === i64),
      add: () => isExact(value),
      sub: () => isExact(value),
      mul: () => isExact(value) && each.length === all.size,
      shl: () => isExact(value) && second.kind === "int",
      sext: () => !isOpcode(first, "phi") || keepsOrder("slt"),
      zext: () => keepsOrder("ult"),
    }[value.opcode as string];
    return isLinear?.() ? all : undefined;
  }

  /** Calls `reach` with the first byte and the one past the last, as `i64`, of each access that may be extreme. No loop's stretch may be empty. */
  emit(builder: IRBuilder, stretches: ReadonlyMap<Loop, Stretch>, reach: (first: Value, end: Value) => void): void {
    const { access, outermost, around } = this;
    const moving = around.filter((loop) => this.moversOf(access.pointer)?.has(loop));
    const tripsOf = (loop: Loop): Value => (stretches.get(loop) as Stretch).trips;
    const addressAt = (iterations: ReadonlyMap<Loop, Value>): Value => {
      const copies = new Map<Value, Value>();
      const at = (value: Value): Value => {
        if (value.kind !== "instruction" || !outermost?.contains(value)) return value;
        const copy = copies.get(value) ?? copyOf(value);
        copies.set(value, copy);
        return copy;
      };
      const copyOf = (value: Instruction): Value => {
        if (value.opcode === "phi") {
          const loop = this.loops.loopOf(value.block) as Loop;
          const first = (stretches.get(loop) as Stretch).startOf(value);
          const [step, count] = [stepOf(value, loop) as Instruction, iterations.get(loop) as Value];
          return advanced(builder, first === value ? value : at(first), step, count);
        }
        const operands = value.operands.map(at);
        const copy = builder.insert(value.clone());
        for (const [index, operand] of operands.entries()) copy.setOperand(index, operand);
        return copy;
      };
      return at(access.pointer);
    };
    const visit = ([loop, ...inner]: readonly Loop[], iterations: ReadonlyMap<Loop, Value>): void => {
      const enter = (iteration: Value): void => visit(inner, new Map([...iterations, [loop, iteration]]));
      if (loop === undefined) {
        const first = builder.ptrtoint(addressAt(iterations), i64);
        reach(first, builder.add(first, constInt(i64, builder.module.dataLayout.storeSize(access.accessType))));
      } else if (this.listed.has(loop)) emitLoop(builder, tripsOf(loop), "footprint", enter);
      else [constZero(i64), builder.sub(tripsOf(loop), constInt(i64, 1))].forEach(enter);
    };
    visit(
      moving.toSorted((a, b) => Number(this.listed.has(b)) - Number(this.listed.has(a))),
      new Map(),
    );
  }
}
