/** The effects of an extent, of which statements are made, and which of them can come between a read and its use. */
import type { Loop } from "../../analysis/index.ts";
import type { BasicBlock, Instruction, Value } from "../../ir/index.ts";
import { isEmpty } from "../algebra/sets.ts";
import type { Union } from "../algebra/symbols.ts";
import { negate } from "../algebra/terms.ts";
import { unionKey } from "../flow/domains.ts";
import type { FlowEdge } from "../flow/extent.ts";
import type { Arrays } from "../memory/arrays.ts";
import type { AccessSite } from "../memory/sites.ts";
import { asConstant, constantGap, subtract } from "../polynomial.ts";
import type { Context } from "../values/context.ts";

/** Holds one value from where it is made to where it is used. Several cells can share a variable. */
export interface Cell {
  /** A phi, an instruction whose result is kept, a phi's earlier value, or a value that the extent hands on. */
  readonly kind: "phi" | "kept" | "copy" | "result";
  readonly value: Instruction;
  readonly block: BasicBlock;
  /** From here on it can be read. */
  readonly position: number;
}

/** A store, a block operation, a call that may set `errno`, or an assignment to a cell. */
export interface Effect {
  readonly instruction: Instruction;
  readonly block: BasicBlock;
  /** For an assignment to a phi. */
  readonly edge?: FlowEdge;
  /** As in the extent, with fractions for effects that stand between instructions. */
  readonly position: number;
  readonly domain: Union;
  readonly assigns?: { readonly cell: Cell; readonly value: Value };
}

export function innermostLoop({ extent }: Context, block: BasicBlock): Loop | undefined {
  return block === extent.exit ? undefined : extent.loopsAround(block).at(-1);
}

/** Numbers the stretches of neighbouring effects that run for the same counters, and so can share a statement. */
export function stretchesOf(context: Context, effects: readonly Effect[]): Map<Effect, number> {
  const stretches = new Map<Effect, number>();
  for (const [at, effect] of effects.entries()) {
    const last = effects[at - 1];
    const continues =
      at > 0 &&
      innermostLoop(context, last.block) === innermostLoop(context, effect.block) &&
      (last.domain === effect.domain || unionKey(last.domain) === unionKey(effect.domain));
    stretches.set(effect, continues ? (stretches.get(last) ?? at) : at);
  }
  return stretches;
}

/** Whether `write` may run after something at `position` in `block`, and before `use` takes its value. */
export function comesBetween(
  context: Context,
  { block, position }: { block: BasicBlock; position: number },
  write: Effect,
  use: Effect,
): boolean {
  const { extent } = context;
  const isEntered = (loop: Loop): boolean => !loop.contains(block) && loop.contains(write.block);
  if (extent.loopsAround(use.block).some(isEntered)) return true;
  if (write.position <= position || write.position >= use.position) return false;
  // When a loop ends, its last iteration gets no further than its last test.
  const isCutOff = (loop: Loop): boolean =>
    !loop.contains(use.block) &&
    loop.contains(write.block) &&
    (write.edge?.to === loop.header ||
      extent.tests(loop).every((test) => extent.position(test.terminator) + 1 <= write.position));
  if (extent.loopsAround(block).some(isCutOff)) return false;
  return write.domain === use.domain || write.domain.some((a) => use.domain.some((b) => !isEmpty([...a, ...b])));
}

/** Whether two sites are a constant distance apart, and do not meet. */
export function liesBeside(a: AccessSite, b: AccessSite): boolean {
  const gap = a.root === b.root ? constantGap(a.offset, b.offset) : undefined;
  return gap !== undefined && (gap >= b.size || -gap >= a.size) && gap < 1n << 40n && -gap < 1n << 40n;
}

/** Whether a store may touch what a load has read, in one iteration of the loops around the load. */
export function mayClobber(arrays: Arrays, store: AccessSite, load: AccessSite): boolean {
  if (arrays.groupOf(store) !== arrays.groupOf(load)) return false;
  return arrays.reaches(store).some((written) =>
    arrays.reaches(load).some((read) => {
      const equalities = written.subscripts.flatMap((subscript, at) => {
        const other = read.subscripts[at];
        return subscript === undefined || other === undefined
          ? []
          : [subtract(subscript, other), negate(subtract(subscript, other))];
      });
      if (equalities.some((gap) => asConstant(gap))) return false;
      return (
        equalities.every((gap) => gap.length === 0) || !isEmpty([...written.domain, ...read.domain, ...equalities])
      );
    }),
  );
}
