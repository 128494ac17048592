/** Lets the loop optimiser run on a module again, for only those functions whose fast versions took too much stack. */
import type { IRFunction, Module } from "../ir/index.ts";
import type { Restraint, StackRestraints } from "../target/stack.ts";
import type { WorkingCopy } from "../transforms/edit/working-copy.ts";

export class Rounds {
  /** Between rounds each holds its function as it was written. With it is the restraint that it was planned under. */
  private kept: Map<WorkingCopy, Restraint> | undefined;

  /** Without `stack` there is only one round. */
  constructor(private readonly stack: StackRestraints | undefined) {}

  /** Gives the functions to plan. All are then as written, since a caller inlines its helpers so. */
  begin(module: Module): readonly IRFunction[] {
    const { kept, stack } = this;
    if (kept === undefined) return module.functions;
    for (const copy of kept.keys()) copy.exchange();
    const due = [...kept.keys()].filter((copy) => stack?.on(copy.original.name) !== kept.get(copy));
    // A later one may share the fast version of an earlier one.
    for (const copy of due.toReversed()) {
      kept.delete(copy);
      copy.discard();
    }
    return due.map(({ original }) => original);
  }

  end(copies: readonly WorkingCopy[]): void {
    const { stack } = this;
    if (stack === undefined) {
      for (const copy of copies) copy.adopt();
      return;
    }
    this.kept ??= new Map();
    for (const copy of copies) this.kept.set(copy, stack.on(copy.original.name));
    for (const copy of this.kept.keys()) copy.exchange();
  }
}
