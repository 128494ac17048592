/**
 * Holds fast versions to 4 KiB of stack. Most of a frame is LLVM's spills, which the optimiser can only estimate. So a
 * driver asks the back end for the sizes, and compiles again with more restraint in the rare case that one is too large.
 */
import type { IRFunction, Module } from "../ir/index.ts";
import type { Machine } from "./machine.ts";

/** 4 KiB, less the red zone, arguments and the frame of the call that claims scratch. */
export const MOST_FRAME_BYTES = 4096 - 384;

/** No source language gives a function such a name. */
const OURS = /^(?!llvm\.).*\.(nest|fast|loops|avx2|avx512|parallel)\d*(\.|$)|^loopwright\./;
/** Such a function holds original loops, with their helpers' arrays. Of its frame only so much can be our own. */
const [NEST, MOST_IN_NEST] = [/\.nest\d*$/, 640];
/** A line of `-fstack-usage`. LLVM names its copies of a function by a suffix. */
const FRAME = /:([^:\t\n]+?)(?:\.(?:specialized|argprom|argelim)[.\w]*)?\t(\d+)/g;

export type Restraint = "none" | "small-tiles" | "as-written";

/** Half the registers, and at most half the width of AVX-512's. */
export function withSmallTiles(machine: Machine): Machine {
  return {
    ...machine,
    vectorBits: Math.min(machine.vectorBits, 256),
    vectorRegisters: machine.vectorRegisters / 2,
    isShortOfStack: true,
    unrestrained: machine,
  };
}

/** Lanes across an irregular loop need their wide gathers, and save stack by taking fewer vectors. */
export function atFullWidth(machine: Machine): Machine {
  return machine.unrestrained ? { ...machine.unrestrained, isShortOfStack: true } : machine;
}

/** Those that a function calls, or hands to threads. */
export function functionsUsedBy(fn: IRFunction): IRFunction[] {
  const used = fn.instructions.flatMap(({ operands }) => operands.filter((operand) => operand.kind === "function"));
  return [...new Set(used)];
}

/** Those of them that are ours. They form no cycle. */
export const ownCallees = (fn: IRFunction): IRFunction[] => functionsUsedBy(fn).filter(({ name }) => OURS.test(name));

/** The deepest that a function and our own below it go. */
export function stackOf(fn: IRFunction, frameOf: (fn: IRFunction) => number): number {
  return frameOf(fn) + Math.max(0, ...ownCallees(fn).map((callee) => stackOf(callee, frameOf)));
}

/** The restraints on the functions of one file. */
export class StackRestraints {
  private readonly restraints = new Map<string, Restraint>();

  on(host: string): Restraint {
    return this.restraints.get(host) ?? "none";
  }

  /** Takes the text of `-fstack-usage` for the optimised module, and gives the functions that are to be planned again. */
  tighten({ functions }: Module, usage: string): string[] {
    const frames = new Map<string, number>();
    for (const [, name, bytes] of usage.matchAll(FRAME))
      frames.set(name, Math.max(frames.get(name) ?? 0, Number(bytes)));
    const frameOf = ({ name }: IRFunction): number =>
      Math.min(frames.get(name) ?? 0, NEST.test(name) ? MOST_IN_NEST : Number.POSITIVE_INFINITY);
    const large = functions.filter((fn) => OURS.test(fn.name) && stackOf(fn, frameOf) > MOST_FRAME_BYTES);
    const callers = new Set(large.flatMap(({ instructionUsers }) => instructionUsers.map(({ fn }) => fn.name)));
    const hosts = [...callers].filter((name) => !OURS.test(name) && this.on(name) !== "as-written");
    for (const host of hosts) this.restraints.set(host, this.on(host) === "none" ? "small-tiles" : "as-written");
    return hosts;
  }
}
