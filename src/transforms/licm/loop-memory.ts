/** What a loop does to memory, and which of its instructions are certain to run. */

import {
  type AliasAnalysis,
  alwaysContinues,
  type Loop,
  locationOf,
  ModRef,
  memoryEffect,
} from "../../analysis/index.ts";
import type { Instruction, LoadInst, StoreInst } from "../../ir/index.ts";
import { instructionsOf } from "../edit/cfg.ts";

/** In a loop with more accesses than this, none is moved. */
const MAX_ACCESSES = 250;

export class LoopMemory {
  readonly accesses: Instruction[];
  /** Whether control can leave only by the loop's own branches. */
  readonly alwaysContinues: boolean;
  /** The instructions that run whenever the loop is entered. */
  readonly certain = new Set<Instruction>();

  constructor(
    private readonly loop: Loop,
    private readonly aliases: AliasAnalysis,
    /** Whether what is not certain to run may move too. */
    readonly speculates: boolean,
  ) {
    const instructions = instructionsOf(loop.blocks);
    this.accesses = instructions.filter((instruction) => memoryEffect(instruction) !== ModRef.none);
    this.alwaysContinues = instructions.every(alwaysContinues);
    for (let at = loop.header.first; at !== null && alwaysContinues(at); at = at.next) this.certain.add(at);
  }

  /** The accesses in the loop that may have `effect` on what `access` touches; null if there are too many to ask. */
  touching(access: LoadInst | StoreInst, effect: ModRef): Instruction[] | null {
    if (this.accesses.length > MAX_ACCESSES) return null;
    const location = locationOf(access);
    return this.accesses.filter(
      (other) =>
        this.loop.contains(other) &&
        (memoryEffect(other) & effect) !== 0 &&
        (this.aliases.modRef(other, location) & effect) !== 0,
    );
  }
}
