/** Loops, branches and blocks of a nest as IR. */
import { type BrInst, constInt, i32, type MDNode, mdTuple } from "../ir/index.ts";
import { atMost, constantOf, minus } from "../optimise/lower/expressions.ts";
import { descendants, isThreaded, type Loop, type Nest, runsOf } from "../optimise/lower/nest.ts";
import { connective } from "../schedule/ast/expressions.ts";
import { findCarries, startCarrying } from "./carried.ts";
import type { Emitter } from "./emitter.ts";
import { HoldingFinder, withHeld } from "./held.ts";
import { type RunContext, RunEmitter } from "./runs.ts";

const OUTERMOST: RunContext = { heldIn: () => undefined, accessGroup: undefined };

function attachHints(latch: BrInst, hints: readonly MDNode[]): void {
  if (hints.length === 0) return;
  const identity = mdTuple([null, ...hints], true);
  identity.operands[0] = identity;
  latch.setMetadata("llvm.loop", identity);
}

export class LoopEmitter {
  /** The branches that skip a loop with no iterations, where that depends on the parameters alone. */
  readonly entryGuards: BrInst[] = [];
  private readonly holdings: HoldingFinder;

  constructor(
    private readonly emitter: Emitter,
    private readonly fork: (loop: Loop) => void,
  ) {
    this.holdings = new HoldingFinder(emitter);
  }

  emit(nest: Nest, context: RunContext = OUTERMOST): void {
    const { emitter } = this;
    if (nest.kind === "run") new RunEmitter(emitter, context, nest.lanes).run(nest);
    else if (nest.kind === "block") for (const child of nest.children) this.emit(child, context);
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

  private guardedLoop(loop: Loop, context: RunContext): void {
    const { emitter } = this;
    const { conditions, held } = this.holdings.find(loop, context);
    const runs = (constantOf(minus(loop.upper, loop.lower)) ?? -1) >= 0;
    const guards = [...(runs ? [] : [atMost(loop.lower, loop.upper)]), ...conditions];
    const enter = (): void =>
      isThreaded(loop) ? this.fork(loop) : withHeld(emitter, context, held, (inner) => this.loop(loop, inner));
    if (guards.length === 0) enter();
    else {
      const { block } = emitter.builder;
      emitter.branch(emitter.indices.condition(connective("and", guards)), enter);
      const isOnParameters = guards.every((guard) => emitter.indices.depthOf(guard) === 0);
      if (isOnParameters && block.hasTerminator && block.terminator.opcode === "br") this.entryGuards.push(block.terminator);
    }
  }

  private bodyOf(loop: Loop, context: RunContext): () => void {
    const { body } = loop;
    if (body.kind === "run") {
      const uses = this.holdings.usesIn(body).filter(({ location }) => context.heldIn(location) === undefined);
      const carries = findCarries(this.emitter, loop, body, uses);
      if (carries.length > 0) return startCarrying(this.emitter, context, loop, body, carries);
    }
    return () => this.emit(body, context);
  }

  private loop(loop: Loop, context: RunContext): void {
    const { emitter } = this;
    const role = loop.plan?.role;
    const isInnermost = descendants(loop.body).every(({ kind }) => kind !== "loop");
    const hasLanes = runsOf(loop).some(({ lanes }) => lanes !== undefined);
    const isLeftToLlvm = isInnermost && !hasLanes && loop.part === "whole";
    const accessGroup = isLeftToLlvm && role?.kind === "plain" && role.parallel ? mdTuple([], true) : undefined;
    const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => emitter.indices.value(expr));
    const latch = emitter.repeat(loop.iterator, lower, upper, step, this.bodyOf(loop, { ...context, accessGroup }));
    const hints: MDNode[] = [];
    if (accessGroup) hints.push(mdTuple(["llvm.loop.parallel_accesses", accessGroup]));
    if (isInnermost && !isLeftToLlvm) {
      hints.push(mdTuple(["llvm.loop.isvectorized", constInt(i32, 1)]));
      hints.push(mdTuple([loop.part === "edge" ? "llvm.loop.unroll.disable" : "llvm.loop.unroll.runtime.disable"]));
    }
    attachHints(latch, hints);
  }
}
