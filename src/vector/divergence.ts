/** The markers of a twin (scop/irregular/markers.ts) as code: loops that run while any lane is alive, and giving up. */

import { type BasicBlock, constBool, constInt, constZero, Flag, i1, i64, type Value } from "../ir/index.ts";
import { constantOf } from "../lower/expressions.ts";
import { childrenOf, descendants, type Instance, type Loop, type Nest } from "../lower/nest.ts";
import { depthOf } from "../plan/plan.ts";
import { isMarked, type Marker, NO_BOUND } from "../scop/irregular/markers.ts";
import type { Compute, Operation } from "../scop/model.ts";
import { setWeights } from "../transforms/edit/weights.ts";
import { Credit } from "./credit.ts";
import type { Emitter } from "./emitter.ts";
import { LookUps } from "./look-ups.ts";

/** A marker in one run of straight-line code. */
export interface Marking {
  readonly instance: Instance;
  readonly operation: Compute;
  readonly operands: readonly Value[];
  /** Undefined outside lanes. */
  readonly width: number | undefined;
  /** The lanes in which it runs, or outside lanes, whether it does. Undefined for all. */
  readonly mask: Value | undefined;
  /** Of its statement, by its operations alone, if all the lanes were at work. */
  gain(): number;
}

/** The `while` markers with which all the lanes of a loop can leave it together. */
function exitsOf(loop: Loop): Instance[] {
  const depth = loop.plan && depthOf(loop.plan) + 1;
  const own = (nest: Nest): Instance[] => {
    if (nest.kind !== "straight") return nest.kind === "loop" ? [] : childrenOf(nest).flatMap(own);
    const ends = ({ piece }: Instance): boolean =>
      piece.steps.length === depth && piece.statement.operations.some((step) => isMarked(step, "while"));
    return nest.lanes?.active.length ? [] : nest.instances.filter(ends);
  };
  return own(loop.body);
}

export function endsOnData(loop: Loop): boolean {
  return exitsOf(loop).length > 0;
}

/** Whether nothing but its data ends a loop. */
export function isOpen({ upper }: Loop): boolean {
  return (constantOf(upper) ?? 0) >= NO_BOUND - 1;
}

/** Whether each loop without a bound is sure to be left. */
export function endsEveryOpenLoop(nest: Nest): boolean {
  return descendants(nest).every((loop) => loop.kind !== "loop" || !isOpen(loop) || endsOnData(loop));
}

export class Divergence {
  private readonly lookUps: LookUps;
  private readonly exits = new Map<Instance, { readonly after: BasicBlock; readonly lively: Value | undefined }>();
  /** For each loop without a bound that is being emitted, whether a marker has found a lane alive in this iteration. */
  private readonly livelies = new Set<Value>();
  private readonly operations: readonly Operation[];
  /** Where the fast version ends. */
  private end: BasicBlock | undefined;
  private credit: Credit | undefined;
  /** Whether the model is a twin's. */
  readonly isIrregular: boolean;

  constructor(private readonly emitter: Emitter) {
    this.lookUps = new LookUps(emitter, (condition) => this.giveUpIf(condition));
    this.operations = emitter.scop.statements.flatMap(({ operations }) => operations);
    this.isIrregular = this.has("iteration");
  }

  private has(marker: Marker): boolean {
    return this.operations.some((operation) => isMarked(operation, marker));
  }

  /** Emits all the new loops. If they get to their end, nothing is left for the original ones to do. */
  around(emit: () => void): void {
    const { emitter } = this;
    const { builder, surroundings, machine } = emitter;
    const opening = this.operations.find((operation) => isMarked(operation, "iteration"));
    const [, resume, isFree] = (opening?.kind === "compute" ? opening.operands : []).map((operand) =>
      operand.kind === "invariant" ? operand.value : undefined,
    );
    if (resume === undefined) {
      emit();
      return;
    }
    this.end = emitter.newBlock("lw.end");
    // Elsewhere counting the lanes of a mask is slow, and tiles are too narrow to lose much.
    if (this.has("while") && isFree?.kind === "int" && !isFree.isZero && machine.vectorBits >= 256)
      this.credit = new Credit(emitter);
    emitter.indices.scoped(emit);
    builder.store(constInt(i64, -1), surroundings.invariant(resume));
    builder.br(this.end);
    builder.atEnd(this.end);
    const statement = emitter.scop.statements.find(({ operations }) => opening && operations.includes(opening));
    if (statement) this.credit?.close(statement);
  }

  /** Emits a loop that `endsOnData`. */
  loop(loop: Loop, body: () => void): void {
    const markers = exitsOf(loop);
    const { emitter } = this;
    const { builder, indices } = emitter;
    const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => indices.value(expr));
    const after = emitter.newBlock(`${loop.iterator}.dead`);
    const lively = isOpen(loop) ? emitter.slot(i1, "lw.lively") : undefined;
    for (const marker of markers) this.exits.set(marker, { after, lively });
    if (lively === undefined) emitter.repeat(loop.iterator, lower, upper, step, body);
    else emitter.repeat(loop.iterator, lower, upper, constZero(i64), () => this.watch(lively, after, body));
    for (const marker of markers) this.exits.delete(marker);
    builder.br(after);
    builder.atEnd(after);
  }

  /** The markers of a loop may all stand under conditions on the sizes and the outer counters, and then none ends it. */
  private watch(lively: Value, after: BasicBlock, body: () => void): void {
    const { builder } = this.emitter;
    builder.store(constBool(false), lively);
    this.livelies.add(lively);
    body();
    this.livelies.delete(lively);
    this.leaveIf(builder.not(builder.load(i1, lively)), after);
  }

  private leaveIf(condition: Value, target: BasicBlock): void {
    const onward = this.emitter.newBlock("lw.onward");
    const branch = this.emitter.builder.condBr(condition, target, onward);
    setWeights(branch, 1, 30);
    this.emitter.builder.atEnd(onward);
  }

  private giveUpIf(condition: Value): void {
    if (this.end === undefined) throw new Error("a marker stands outside a twin");
    this.leaveIf(condition, this.end);
  }

  /** Those lanes of the marker's in which a condition holds. */
  private where({ mask }: Marking, condition: Value): Value {
    const { builder } = this.emitter;
    if (mask === undefined) return condition;
    const isNarrower = mask.type.kind === "vector" && condition.type.kind !== "vector";
    return builder.select(
      mask,
      isNarrower ? builder.splat(mask.type.length, condition) : condition,
      constZero(mask.type),
    );
  }

  private open({ operands: [number, resume], width }: Marking): void {
    const { builder, indices } = this.emitter;
    const { credit } = this;
    // A tile that is aligned to its stores may start before the loop does.
    const first = number.type.kind === "vector" ? builder.extractElement(number, 0) : number;
    builder.store(indices.extremum("max", first, constZero(i64)), resume);
    if (credit && width) this.giveUpIf(credit.isSpent(width));
  }

  private goOn(marking: Marking): void {
    const { builder, indices } = this.emitter;
    const exit = this.exits.get(marking.instance);
    if (exit === undefined && this.livelies.size === 0) return;
    const alive = this.where(marking, marking.operands[0]);
    const [flag] = marking.operands;
    // Said so, LLVM knows in the body that a flag which the lanes share is set.
    const isAnyAlive =
      marking.mask && flag.type === i1
        ? builder.select(indices.anyLane(marking.mask), flag, constBool(false))
        : indices.anyLane(alive);
    if (exit === undefined) {
      for (const slot of this.livelies) builder.store(builder.or(builder.load(i1, slot), isAnyAlive), slot);
      return;
    }
    this.leaveIf(builder.not(isAnyAlive), exit.after);
    if (exit.lively) {
      // LLVM 19's vectoriser takes a scalar that stops with its flag for an induction, and gets its last value wrong.
      // Hints do not last until it runs, but it leaves alone a loop with a volatile store.
      const isAtRisk = alive.type.kind !== "vector" && !this.emitter.machine.isLastOptimiser;
      builder.store(constBool(true), exit.lively).flags |= isAtRisk ? Flag.volatile : 0;
    }
    if (alive.type.kind === "vector") this.credit?.step(alive, alive.type.length, marking.gain());
  }

  mark(marker: Marker, marking: Marking): Value {
    const { builder, indices } = this.emitter;
    if (marker === "data" || marker === "lead") return marking.operands[0];
    if (marker === "load") return this.lookUps.read(marking);
    if (marker === "iteration") this.open(marking);
    else if (marker === "while") this.goOn(marking);
    else this.giveUpIf(indices.anyLane(this.where(marking, builder.not(builder.freeze(marking.operands[0])))));
    return constZero(marking.operation.type);
  }
}
