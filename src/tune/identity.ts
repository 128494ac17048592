/** Names for nests that are the same in two builds of one source, with debug information or without. */
import type { Loop } from "../analysis/index.ts";
import { type BasicBlock, type IRFunction, isCallLike } from "../ir/index.ts";
import { hashOf } from "../support/hash.ts";
import { explore } from "../transforms/edit/cfg.ts";

/** Clang emits a few more of these for the debugger's sake. */
const INCIDENTAL = ["alloca", "load", "store", "br"];

/** Its symbol and a hash of what it computes, which tells apart an edited function and the statics of two files. */
export function functionId(fn: IRFunction): string {
  const steps = fn.instructions.flatMap((instruction) => {
    if (!isCallLike(instruction)) return INCIDENTAL.includes(instruction.opcode) ? [] : instruction.opcode;
    return instruction.intrinsic === null ? (instruction.calledFunction?.name ?? "call") : [];
  });
  return `${fn.name}/${hashOf(steps.join()).toString(16)}`;
}

export class NestIds {
  private readonly prefix: string;
  private readonly ordinals: ReadonlyMap<BasicBlock, number>;

  /** `canonical` is the copy of `original` in which the nests are found, before any of them has changed. */
  constructor(original: IRFunction, canonical: IRFunction) {
    const { headers } = explore(canonical);
    this.prefix = functionId(original);
    this.ordinals = new Map(canonical.blocks.filter((block) => headers.has(block)).map((block, at) => [block, at]));
  }

  /** Of one loop, or of neighbours that are optimised together. */
  of(loops: readonly Loop[]): string {
    return `${this.prefix}/${loops.map(({ header }) => this.ordinals.get(header)).join("+")}`;
  }
}

export const functionIdOf = (nestId: string): string => nestId.slice(0, nestId.lastIndexOf("/"));

/** The id that each of a nest's outermost loops would have by itself. */
export function loopIdsOf(nestId: string): string[] {
  const prefix = `${functionIdOf(nestId)}/`;
  return nestId
    .slice(prefix.length)
    .split("+")
    .map((ordinal) => prefix + ordinal);
}
