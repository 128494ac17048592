/** A loop whose lanes pass over the iterations that change nothing (plan/speculation.ts). */

import { type BasicBlock, constBool, constInt, i64, intType, type PhiInst, type Value } from "../ir/index.ts";
import { type Instance, instancesIn, type Loop } from "../lower/nest.ts";
import { isOldValue } from "../plan/speculation.ts";
import type { Operation, Select } from "../scop/model.ts";
import { setWeights } from "../transforms/edit/weights.ts";
import type { Emitter } from "./emitter.ts";
import { markFinished } from "./loop-hints.ts";
import { type LoopContext, StraightLineEmitter } from "./straight-line.ts";

/** With 2, rows of 256 rising numbers took half as long again as the original. */
const GROWTH = 4;

/** An instance behind the branches that its source had. As selects, each iteration would wait for the one before. */
function emitBranching(emitter: Emitter, context: LoopContext, instance: Instance): void {
  const { builder, indices } = emitter;
  const { piece } = instance;
  const code = (): StraightLineEmitter => new StraightLineEmitter(emitter, context, undefined);
  const run = (operations: readonly Operation[]): void =>
    code().run({
      kind: "straight",
      instances: [{ ...instance, piece: { ...piece, statement: { ...piece.statement, operations } } }],
    });
  const [store, other] = piece.statement.operations.filter((step) => step.kind === "store");
  if (other !== undefined || store?.value.kind !== "select") {
    run(piece.statement.operations);
    return;
  }
  const after = emitter.newBlock("lw.unchanged");
  const blocks = new Map<Operation, BasicBlock>();
  const blockOf = (value: Operation): BasicBlock => {
    if (isOldValue(value, store)) return after;
    if (!blocks.has(value)) blocks.set(value, emitter.newBlock("lw.update"));
    return blocks.get(value) as BasicBlock;
  };
  const choose = ({ condition, whenTrue, whenFalse }: Select): void => {
    const branch = builder.condBr(code().holdsAnywhere(instance, condition), blockOf(whenTrue), blockOf(whenFalse));
    // LLVM makes no select of a branch that it takes for predictable.
    const weightOf = (arm: Operation): number => (arm.kind === "select" || isOldValue(arm, store) ? 1000 : 1);
    setWeights(branch, weightOf(whenTrue), weightOf(whenFalse));
  };
  builder.br(blockOf(store.value));
  for (const [value, block] of blocks)
    indices.scoped(() => {
      builder.atEnd(block);
      if (value.kind === "select") return choose(value);
      run(piece.statement.operations.map((step) => (step === store ? { ...store, value } : step)));
      builder.br(after);
    });
  builder.atEnd(after);
}

/**
 * The first lane with a change is right, so the iterations in order start there. Their
 * stretch grows for as long as each test finds a change, so that the tests cost little even if the data keeps rising.
 * The last vector overlaps iterations that are done, which can only add a change.
 */
export function emitSpeculated(
  emitter: Emitter,
  context: LoopContext,
  { iterator, lower, upper, body }: Loop,
  { line, conditions }: NonNullable<Loop["probe"]>,
): void {
  const { builder, indices } = emitter;
  const [first, last] = [lower, upper].map((bound) => indices.value(bound));
  const [one, width] = [1, line.lanes.width].map((count) => constInt(i64, count));
  const lastStart = builder.add(builder.sub(last, width), one);
  const [exit, ordered, changed, onward, testing] = ["exit", "ordered", "changed", "onward", "test"].map((name) =>
    emitter.newBlock(`${iterator}.${name}`),
  );
  const entry = builder.block;
  builder.condBr(builder.icmp("sle", first, lastStart), testing, ordered);
  const phi = (block: BasicBlock, value: Value): PhiInst => builder.atEnd(block).phi(i64, [{ value, block: entry }]);
  const [at, stretch, from, length] = [
    phi(testing, first),
    phi(testing, one),
    phi(ordered, first),
    phi(ordered, width),
  ];
  const goOn = (next: Value, nextStretch: Value): void => {
    at.addIncoming(next, builder.block);
    stretch.addIncoming(nextStretch, builder.block);
    builder.condBr(builder.icmp("sle", next, last), testing, exit);
  };

  const start = builder.atEnd(testing).intrinsic("smin", [i64], [at, lastStart]);
  indices.inLoop(iterator, start, entry, () => {
    const code = new StraightLineEmitter(emitter, context, line.lanes);
    const masks = line.instances.flatMap((instance, index) =>
      conditions[index].map((condition) => code.lanesWhere(instance, condition)),
    );
    const changes = [...new Set(masks)].reduce((a, b) => builder.or(a, b));
    builder.condBr(indices.anyLane(changes), changed, onward);
    const bits = builder.atEnd(changed).bitcast(changes, intType(line.lanes.width));
    const lane = builder.zextOrTrunc(builder.intrinsic("cttz", [bits.type], [bits, constBool(true)]), i64);
    from.addIncoming(builder.intrinsic("smax", [i64], [at, builder.add(start, lane)]), changed);
    length.addIncoming(stretch, changed);
    builder.br(ordered);
  });
  goOn(builder.atEnd(onward).add(at, width), one);

  const to = builder.atEnd(ordered).intrinsic("smin", [i64], [builder.sub(builder.add(from, length), one), last]);
  const iterate = (): void => {
    for (const instance of instancesIn(body)) emitBranching(emitter, context, instance);
  };
  indices.scoped(() => markFinished(emitter.repeat(iterator, from, to, one, iterate), "if-constant"));
  goOn(builder.add(to, one), builder.mul(length, constInt(i64, GROWTH)));
  builder.atEnd(exit);
}
