/** Flang compares two characters as it does strings: in a loop of one iteration, then one of none over the padding. */
import { DominatorTree, LoopInfo } from "../../analysis/index.ts";
import {
  arrayType,
  constPoison,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i8,
  type LoadInst,
} from "../../ir/index.ts";
import { constantTripsOf } from "../unrolling/counters.ts";
import { unrollLoops } from "../unrolling/unroll.ts";

const CHARACTER = arrayType(1, i8);

const loadsCharacter = (load: Instruction): load is LoadInst =>
  load.opcode === "load" && load.type === CHARACTER && load.isSimple;

/** Leaves plain bytes and no such loops. Returns how many loads were changed. */
export function unwrapCharacters(fn: IRFunction): number {
  const loads = fn.instructions.filter(loadsCharacter);
  if (loads.length === 0) return 0;
  const loops = new LoopInfo(new DominatorTree(fn));
  const around = new Set(loads.flatMap(({ block }) => loops.loopOf(block) ?? []));
  for (const load of loads) {
    const builder = new IRBuilder(load);
    const byte = builder.load(i8, load.pointer);
    byte.setMetadata("tbaa", load.getMetadata("tbaa"));
    load.replaceAndErase(builder.insertValue(constPoison(CHARACTER), byte, [0]));
  }
  const short = [...around].filter((loop) => loop.isInnermost && [0, 1].includes(constantTripsOf(loop)));
  unrollLoops(
    fn,
    short.map((loop) => ({ loop, factor: constantTripsOf(loop) + 1, isComplete: true })),
  );
  return loads.length;
}
