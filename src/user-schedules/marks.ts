/** The marks of a user's tree. Each speaks of the first member of the band below it. */
import { descendantsOf } from "../schedule/tree/navigate.ts";
import type { MarkNode, ScheduleNode, ScheduleTree } from "../schedule/tree/nodes.ts";
import type { ScopArray } from "../scop/model.ts";
import { didYouMean } from "../support/suggest.ts";
import { ScheduleError } from "./schedule-error.ts";
import type { NamedScop } from "./sets.ts";

export interface Marks {
  /** Lanes with no size are as many as one register holds. */
  lockstep?: { readonly kind: "lanes" | "jam"; readonly size: number | undefined; readonly node: MarkNode };
  threads?: { readonly isWavefront: boolean; readonly node: MarkNode };
  packed: { readonly array: ScopArray; readonly node: MarkNode }[];
}

export const MARKS = {
  lanes: "lanes",
  jam: "unroll-and-jam",
  pack: "pack",
  threads: "threads",
  wavefront: "wavefront",
};
/** Eight of the widest registers, of bytes. */
const MOST_LANES = 512;
const MOST_COPIES = 32;

function addMark(marks: Marks, node: MarkNode, named: NamedScop): void {
  const [word, ...operands] = node.name.trim().split(/[\s,]+/);
  const refuse = (reason: string): never => {
    throw new ScheduleError(reason, node);
  };
  if (word === MARKS.pack) {
    if (operands.length === 0) refuse(`expected the arrays to pack, as in 'pack ${named.arrays.at(-1)}'`);
    for (const name of operands) {
      const array = named.scop.arrays[named.arrays.indexOf(name)];
      marks.packed.push({
        array: array ?? refuse(`the nest has no array '${name}'${didYouMean(name, named.arrays)}`),
        node,
      });
    }
  } else if (word === MARKS.threads || word === MARKS.wavefront) {
    if (operands.length > 0) refuse(`expected nothing after '${word}'`);
    if (marks.threads) refuse(`this loop is already marked '${marks.threads.node.name}'`);
    marks.threads = { isWavefront: word === MARKS.wavefront, node };
  } else if (word === MARKS.lanes || word === MARKS.jam) {
    const size = /^\d+$/.test(operands.join(" ")) ? Number(operands[0]) : 0;
    const isPowerOfTwo = size >= 2 && size <= MOST_LANES && (size & (size - 1)) === 0;
    if (word === MARKS.lanes && operands.length > 0 && !isPowerOfTwo)
      refuse(`the number of lanes is a power of two from 2 to ${MOST_LANES}`);
    if (word === MARKS.jam && (size < 2 || size > MOST_COPIES))
      refuse(`expected 2 to ${MOST_COPIES} copies, as in '${word} 4'`);
    if (marks.lockstep) refuse(`this loop is already marked '${marks.lockstep.node.name}'`);
    marks.lockstep = { kind: word === MARKS.lanes ? "lanes" : "jam", size: size || undefined, node };
  } else {
    const known = Object.values(MARKS);
    refuse(`there is no mark '${word}'${didYouMean(word, known) || `; there are ${known.join(", ")}`}`);
  }
}

/** The marks of each band that has any. */
export function marksOf(tree: ScheduleTree, named: NamedScop): Map<ScheduleNode, Marks> {
  const found = new Map<ScheduleNode, Marks>();
  for (const node of descendantsOf(tree)) {
    if (node.kind !== "mark") continue;
    let band = node.child;
    while (band.kind === "mark") band = band.child;
    const marks = found.get(band) ?? { packed: [] };
    addMark(marks, node, named);
    if (band.kind !== "band" || band.members.length === 0)
      throw new ScheduleError(
        `a mark stands just above the band whose first loop it is for, not above a ${band.kind}`,
        node,
      );
    found.set(band, marks);
  }
  return found;
}
