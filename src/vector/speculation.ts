/** A loop whose lanes pass over the iterations that change nothing (plan/speculation.ts). */
import { constInt, i64, type Value } from "../ir/index.ts";
import type { Loop } from "../lower/nest.ts";
import type { Emitter } from "./emitter.ts";
import { markFinished } from "./loop-hints.ts";
import { type LoopContext, StraightLineEmitter } from "./straight-line.ts";

/**
 * `body` emits one iteration. Each change that follows another sends a longer stretch there, so that the tests cost
 * little even if the data keeps rising. The last vector overlaps iterations that are done, which can only add a change.
 */
export function emitSpeculated(
  emitter: Emitter,
  context: LoopContext,
  { iterator, lower, upper }: Loop,
  { line, conditions }: NonNullable<Loop["probe"]>,
  body: () => void,
): void {
  const { builder, indices } = emitter;
  const [first, last] = [lower, upper].map((bound) => indices.value(bound));
  const [one, width] = [1, line.lanes.width].map((count) => constInt(i64, count));
  const lastStart = builder.add(builder.sub(last, width), one);
  const [exit, ordered, onward, testing] = ["exit", "ordered", "onward", "test"].map((name) =>
    emitter.newBlock(`${iterator}.${name}`),
  );
  const entry = builder.block;
  builder.condBr(builder.icmp("sle", first, lastStart), testing, ordered);
  const [[at, stretch], [from, length]] = [testing, ordered].map((block) =>
    [first, width].map((value) => builder.atEnd(block).phi(i64, [{ value, block: entry }])),
  );
  const goOn = (next: Value, nextStretch: Value): void => {
    at.addIncoming(next, builder.block);
    stretch.addIncoming(nextStretch, builder.block);
    builder.condBr(builder.icmp("sle", next, last), testing, exit);
  };

  builder.atEnd(testing);
  indices.inLoop(iterator, builder.intrinsic("smin", [i64], [at, lastStart]), entry, () => {
    const code = new StraightLineEmitter(emitter, context, line.lanes);
    const changes = line.instances.flatMap((instance, index) =>
      conditions[index].map((condition) => code.holdsAnywhere(instance, condition)),
    );
    from.addIncoming(at, builder.block);
    length.addIncoming(stretch, builder.block);
    builder.condBr(
      [...new Set(changes)].reduce((a, b) => builder.or(a, b)),
      ordered,
      onward,
    );
  });
  goOn(builder.atEnd(onward).add(at, width), width);

  const to = builder.atEnd(ordered).intrinsic("smin", [i64], [builder.sub(builder.add(from, length), one), last]);
  indices.scoped(() => markFinished(emitter.repeat(iterator, from, to, one, body), "if-constant"));
  goOn(builder.add(to, one), builder.add(length, width));
  builder.atEnd(exit);
}
