/** Loops, branches and blocks of a nest as IR. */
import { type BrInst, constInt, i32, i64, type MDNode, mdTuple, type Value } from "../ir/index.ts";
import { atMost, constantOf, minus, namesIn } from "../lower/expressions.ts";
import { descendants, isThreaded, type Loop, type Nest, type StraightLine, straightLinesOf } from "../lower/nest.ts";
import { tripsOf } from "../plan/plan.ts";
import { connective, nameExpr } from "../schedule/ast/expressions.ts";
import type { Machine } from "../target/machine.ts";
import { Carrier, findCarries } from "../vector/carried.ts";
import type { Emitter } from "../vector/emitter.ts";
import { locate } from "../vector/locations.ts";
import { PromotionFinder, withPromoted } from "../vector/promoted.ts";
import { findSlides, Slider } from "../vector/sliding.ts";
import { type LoopContext, StraightLineEmitter } from "../vector/straight-line.ts";
import { findWalks, TransposedBlock, unrollingFor } from "../vector/transposed.ts";

const LONG_LOOP = 64;
const OUTERMOST: LoopContext = { slotOf: () => undefined, accessGroup: undefined };

function attachHints(latch: BrInst, hints: readonly MDNode[]): void {
  const identity = mdTuple([null, ...hints], true);
  identity.operands[0] = identity;
  latch.setMetadata("llvm.loop", identity);
}

/** Tells LLVM not to vectorise a loop that is in its final shape, and how far to unroll it. */
function markFinished(latch: BrInst, unrolling: "never" | "if-constant" | number): void {
  const names = { never: "disable", "if-constant": "runtime.disable" };
  const hint =
    typeof unrolling === "number"
      ? mdTuple(["llvm.loop.unroll.count", constInt(i32, unrolling)])
      : mdTuple([`llvm.loop.unroll.${names[unrolling]}`]);
  attachHints(latch, [mdTuple(["llvm.loop.isvectorized", constInt(i32, 1)]), hint]);
}

/** With few registers a tile is small, and stepping its rows' addresses on every iteration would hold up its arithmetic. */
function unrollingOf(
  { part, plan }: Loop,
  { instances }: StraightLine,
  { vectorRegisters }: Machine,
): "never" | "if-constant" | number {
  if (part === "edge") return "never";
  const isLong = plan?.role.kind === "plain" && tripsOf(plan) >= LONG_LOOP;
  return isLong && vectorRegisters <= 16 && instances.length > 3 && instances.length <= 8 ? 4 : "if-constant";
}

export class LoopEmitter {
  /** The branches that skip a loop with no iterations, where that depends on parameters or on one counter. */
  readonly entryGuards: BrInst[] = [];
  private readonly promotions: PromotionFinder;

  constructor(
    private readonly emitter: Emitter,
    private readonly fork: (loop: Loop) => void,
  ) {
    this.promotions = new PromotionFinder(emitter);
  }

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
      .memory(locate(emitter, instance, access, 1))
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
    const { conditions, promoted } = this.promotions.find(loop, context);
    const runs = (constantOf(minus(loop.upper, loop.lower)) ?? -1) >= 0;
    const guards = [...(runs ? [] : [atMost(loop.lower, loop.upper)]), ...conditions];
    const enter = (): void =>
      isThreaded(loop) ? this.fork(loop) : withPromoted(emitter, context, promoted, (inner) => this.loop(loop, inner));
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
    const isWhole = body.kind === "straight" && body.lanes && body.lanes.edge.length + body.lanes.active.length === 0;
    if (isWhole && constantOf(loop.step) === 1) {
      this.vectorLoop(loop, body, context);
      return;
    }
    const role = loop.plan?.role;
    const isInnermost = descendants(body).every(({ kind }) => kind !== "loop");
    const isLeftToLlvm =
      isInnermost && loop.part === "whole" && straightLinesOf(loop).every(({ lanes }) => lanes === undefined);
    const accessGroup = isLeftToLlvm && role?.kind === "plain" && role.parallel ? mdTuple([], true) : undefined;
    const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => emitter.indices.value(expr));
    const latch = emitter.repeat(loop.iterator, lower, upper, step, () => this.emit(body, { ...context, accessGroup }));
    if (accessGroup) attachHints(latch, [mdTuple(["llvm.loop.parallel_accesses", accessGroup])]);
    else if (isInnermost && !isLeftToLlvm) markFinished(latch, loop.part === "edge" ? "never" : "if-constant");
  }

  /** A loop around one run in which all the lanes take part. */
  private vectorLoop(loop: Loop, run: StraightLine, context: LoopContext): void {
    const { emitter } = this;
    const { builder, indices } = emitter;
    const { iterator } = loop;
    const [counter] = indices.polynomialOf(nameExpr(iterator))[0].variables;
    const moving = this.promotions.usesIn(run).filter(({ location }) => context.slotOf(location) === undefined);
    const slides = findSlides(emitter, counter, moving);
    const uses = moving.filter((use) => !slides.some(({ members }) => members.some((member) => member.use === use)));
    const carries = findCarries(emitter, counter, uses);
    const walks = findWalks(emitter, counter, uses, carries);
    const [lower, upper] = [loop.lower, loop.upper].map((expr) => indices.value(expr));
    const carrier = indices.assuming(iterator, lower, () => new Carrier(emitter, context, run, carries));
    const slider = indices.assuming(iterator, lower, () => new Slider(emitter, context, run.lanes, slides));
    const left = (): Value => builder.sub(upper, indices.name(iterator));
    const iterate = (around: LoopContext): void => slider.iterate(around, left, (inner) => carrier.iterate(inner));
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
