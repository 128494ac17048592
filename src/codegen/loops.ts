/** Loops, branches and blocks of a nest as IR. */

import { type BrInst, constInt, constPoison, i64, type Module, mdTuple, type Value } from "../ir/index.ts";
import { atMost, constantOf, minus, namesIn } from "../lower/expressions.ts";
import {
  descendants,
  type Instance,
  isThreaded,
  type Loop,
  type Nest,
  type StraightLine,
  straightLinesOf,
} from "../lower/nest.ts";
import { tripsOf } from "../plan/plan.ts";
import { isLargeNest } from "../plan/strategies/ensemble.ts";
import { connective } from "../schedule/ast/expressions.ts";
import { operatorOf } from "../scop/operations.ts";
import type { Machine } from "../target/machine.ts";
import { splitsVectorisedSums } from "../target/understood.ts";
import { addLoopProperties } from "../transforms/edit/loop-properties.ts";
import { endsOnData } from "../vector/divergence.ts";
import type { Emitter } from "../vector/emitter.ts";
import { markFinished, type Unrolling } from "../vector/loop-hints.ts";
import { Carrier } from "../vector/recipes/carried.ts";
import { PREFETCH_BYTES } from "../vector/recipes/prefetched.ts";
import { withPromoted } from "../vector/recipes/promoted.ts";
import { anyIsWanted } from "../vector/recipes/skipped.ts";
import { Slider } from "../vector/recipes/sliding.ts";
import { TransposedBlock, unrollingFor } from "../vector/recipes/transposed.ts";
import { emitSpeculated } from "../vector/speculation.ts";
import { type LoopContext, StraightLineEmitter } from "../vector/straight-line.ts";
import type { LoopRecipes, Stream } from "../vector/vectorise.ts";
import { mayDeclareParallel } from "./parallel-accesses.ts";

const LONG_LOOP = 64;
const OUTERMOST: LoopContext = { slotOf: () => undefined, accessGroup: undefined };

const NO_RECIPES: LoopRecipes = { promotion: { conditions: [], promoted: [] }, waiting: undefined, stream: undefined };

/** With few registers a tile is small, and stepping its rows' addresses on every iteration would hold up its arithmetic. */
function unrollingOf({ part, plan }: Loop, { instances }: StraightLine, { vectorRegisters }: Machine): Unrolling {
  if (part === "edge") return "never";
  const isLong = plan?.role.kind === "plain" && tripsOf(plan) >= LONG_LOOP;
  return isLong && vectorRegisters <= 16 && instances.length > 3 && instances.length <= 8 ? 4 : "if-constant";
}

/** Whether LLVM might find a sum of products in the loop, vectorise it, and so round it otherwise than the source. */
function maySplitSum(loop: Loop, module: Module): boolean {
  const fuses = ({ piece }: Instance): boolean =>
    piece.statement.operations.some((step) => step.kind === "compute" && operatorOf(step) === "fmuladd");
  return splitsVectorisedSums(module) && straightLinesOf(loop).some(({ instances }) => instances.some(fuses));
}

export class LoopEmitter {
  /** The branches that skip a loop with no iterations, where that depends on parameters or on one counter. */
  readonly entryGuards: BrInst[] = [];

  constructor(
    private readonly emitter: Emitter,
    private readonly fork: (loop: Loop) => void,
  ) {}

  emit(nest: Nest, context: LoopContext = OUTERMOST): void {
    const { emitter } = this;
    if (nest.kind === "straight") new StraightLineEmitter(emitter, context, nest.lanes).run(nest);
    else if (nest.kind === "block") for (const child of nest.children) this.emit(child, context);
    else if (nest.kind === "loop" && nest.phaseOf) this.withPhase(nest, nest.phaseOf, context);
    else if (nest.kind === "loop") this.guardedLoop(nest, context);
    else {
      const { body, otherwise } = nest;
      emitter.branch(
        emitter.indices.condition(nest.condition),
        () => this.emit(body, context),
        otherwise && (() => this.emit(otherwise, context)),
      );
    }
  }

  private withPhase(
    { iterator, body }: Loop,
    { instance, access, width }: NonNullable<Loop["phaseOf"]>,
    context: LoopContext,
  ): void {
    const { emitter } = this;
    const { builder } = emitter;
    const [address] = new StraightLineEmitter(emitter, context, undefined)
      .memory(emitter.locator.locate(instance, access, 1))
      .eachAddress();
    const element = builder.udiv(builder.ptrtoint(address, i64), constInt(i64, emitter.sizeOf(access.type)));
    const phase = builder.urem(element, constInt(i64, width));
    const [preheader, inside] = [builder.block, emitter.newBlock(iterator)];
    builder.br(inside);
    builder.atEnd(inside);
    emitter.indices.inLoop(iterator, phase, preheader, () => this.emit(body, context));
  }

  private guardedLoop(loop: Loop, context: LoopContext): void {
    const { emitter } = this;
    const { promotion, waiting, assumed = context.assumed, stream } = emitter.vectorised.loops.get(loop) ?? NO_RECIPES;
    const runs = (constantOf(minus(loop.upper, loop.lower)) ?? -1) >= 0;
    const guards = [...(runs ? [] : [atMost(loop.lower, loop.upper)]), ...promotion.conditions];
    const run = (): void =>
      withPromoted(emitter, { ...context, assumed }, promotion.promoted, (inner) => {
        if (endsOnData(loop)) emitter.divergence.loop(loop, () => this.emit(loop.body, inner));
        else if (loop.probe) emitSpeculated(emitter, inner, loop, loop.probe);
        else if (stream) this.vectorLoop(loop, stream, inner);
        else this.loop(loop, inner);
      });
    const enter = (): void => {
      if (isThreaded(loop)) this.fork(loop);
      else if (waiting) emitter.branch(anyIsWanted(emitter, context, waiting), run);
      else run();
    };
    if (guards.length === 0) enter();
    else {
      const { block } = emitter.builder;
      emitter.branch(emitter.indices.condition(connective("and", guards)), enter);
      const isSimple = guards.every((guard) => emitter.indices.depthOf(guard) === 0 || namesIn(guard).length === 1);
      if (isSimple && block.hasTerminator && block.terminator.opcode === "br") this.entryGuards.push(block.terminator);
    }
  }

  private loop(loop: Loop, context: LoopContext): void {
    const { emitter } = this;
    const { body } = loop;
    const role = loop.plan?.role;
    const isInnermost = descendants(body).every(({ kind }) => kind !== "loop");
    const isLeftToLlvm =
      isInnermost && loop.part === "whole" && straightLinesOf(loop).every(({ lanes }) => lanes === undefined);
    const isParallel = isLeftToLlvm && role?.kind === "plain" && role.parallel;
    const accessGroup = isParallel && mayDeclareParallel(loop, emitter.locator) ? mdTuple([], true) : undefined;
    const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => emitter.indices.value(expr));
    const latch = emitter.repeat(loop.iterator, lower, upper, step, () => {
      // Otherwise a store under a mask would keep the last tile's value alive.
      for (const slot of context.fresh ?? []) emitter.builder.store(constPoison(slot.allocatedType), slot);
      this.emit(body, { ...context, accessGroup });
    });
    if (accessGroup) addLoopProperties(latch, [mdTuple(["llvm.loop.parallel_accesses", accessGroup])]);
    else if ((isInnermost && !isLeftToLlvm) || maySplitSum(loop, emitter.builder.module))
      markFinished(latch, loop.part === "edge" ? "never" : "if-constant");
    // Unrolled at every depth, the short loops of a large nest would spill kilobytes, and take long to compile.
    else if (!isInnermost && isLargeNest(emitter.scop)) markFinished(latch, "never");
  }

  private vectorLoop(loop: Loop, stream: Stream, context: LoopContext): void {
    const { emitter } = this;
    const { builder, indices } = emitter;
    const { line: run, slides, carries, walks, leadingRows } = stream;
    const { iterator } = loop;
    const [lower, upper] = [loop.lower, loop.upper].map((expr) => indices.value(expr));
    const carrier = indices.assuming(iterator, lower, () => new Carrier(emitter, context, run, carries));
    const slider = indices.assuming(iterator, lower, () => new Slider(emitter, context, run.lanes, slides));
    const left = (): Value => builder.sub(upper, indices.name(iterator));
    const iterate = (around: LoopContext): void => {
      for (const row of leadingRows)
        new StraightLineEmitter(emitter, around, run.lanes).memory(row).prefetch(PREFETCH_BYTES);
      slider.iterate(around, left, (inner) => carrier.iterate(inner));
    };
    const singly = (from: Value): void =>
      markFinished(
        emitter.repeat(iterator, from, upper, constInt(i64, 1), () => iterate(context)),
        walks.length > 0 ? "never" : unrollingOf(loop, run, emitter.machine),
      );
    if (walks.length === 0) {
      singly(lower);
      return;
    }
    const length = unrollingFor(emitter, walks);
    const lastStart = builder.sub(upper, constInt(i64, length - 1));
    emitter.branch(builder.icmp("sle", lower, lastStart), () => {
      const latch = emitter.repeat(`${iterator}.block`, lower, lastStart, constInt(i64, length), (start) => {
        const during = (iteration: number, emit: () => void): void =>
          indices.assuming(iterator, builder.add(start, constInt(i64, iteration)), emit);
        new TransposedBlock(emitter, context, run, walks, during).emit(iterate);
      });
      markFinished(latch, "never");
    });
    const rest = builder.add(
      lower,
      builder.and(builder.add(builder.sub(upper, lower), constInt(i64, 1)), constInt(i64, -length)),
    );
    emitter.branch(builder.icmp("sle", rest, upper), () => singly(rest));
  }
}
