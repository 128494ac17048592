/**
 * Holds fast versions to 4 KiB of stack. Most of a frame is LLVM's spills, which only its back end can count. So a driver
 * asks it for the sizes, and compiles again with more restraint in the rare case that one is too large.
 */
import type { Machine } from "./machine.ts";

/** 4 KiB, less the red zone, arguments and the frame of the call that claims scratch. */
const MOST_FRAME_BYTES = 4096 - 384;
/** A line of `-fstack-usage` for a function of ours: its host, its role, what follows that, and its bytes. */
const FRAME = /:([^:\t\n]+)\.(fast|loops|avx2|avx512|parallel)\d*(\.[^\t\n]*)?\t(\d+)/g;

/** The same for a function of the C library in lanes, and for the trial that it calls. */
const LIBM_FRAMES = [/:loopwright\.\w+\.\d+in\d+[^\t\n]*\t(\d+)/g, /:loopwright\.\w+\.try\t(\d+)/g];

/** Ends the name of a function that calls those, since the sizes come without a call graph. */
export const CALLS_LIBM = ".libm";

export type Restraint = "none" | "small-tiles" | "as-written";

/** Half the registers, and at most half the width of AVX-512's. */
export function withSmallTiles(machine: Machine): Machine {
  return {
    ...machine,
    vectorBits: Math.min(machine.vectorBits, 256),
    vectorRegisters: machine.vectorRegisters / 2,
    isShortOfStack: true,
  };
}

/** The functions whose check, largest loops and largest share of a threaded loop together take too much. */
function hostsOverLimit(usage: string): string[] {
  const largestOf = (frame: RegExp): number =>
    Math.max(0, ...[...usage.matchAll(frame)].map(([, bytes]) => Number(bytes)));
  const libm = LIBM_FRAMES.reduce((sum, frame) => sum + largestOf(frame), 0);
  const hosts = new Map<string, { check: number; loops: number; share: number }>();
  for (const [, host, role, rest, bytes] of usage.matchAll(FRAME)) {
    const largest = hosts.get(host) ?? { check: 0, loops: 0, share: 0 };
    const part = role === "fast" ? "check" : role === "parallel" ? "share" : "loops";
    const below = rest?.includes(CALLS_LIBM) ? libm : 0;
    hosts.set(host, { ...largest, [part]: Math.max(largest[part], Number(bytes) + below) });
  }
  return [...hosts].flatMap(([host, { check, loops, share }]) =>
    check + loops + share > MOST_FRAME_BYTES ? host : [],
  );
}

/** The restraints on the functions of one file. */
export class StackRestraints {
  private readonly restraints = new Map<string, Restraint>();
  private rounds = 0;

  /** A shared fast version has the name of one of its hosts. Rather than meet the others in turn, the second round takes all. */
  on(host: string): Restraint {
    return this.restraints.get(host) ?? (this.rounds > 1 ? "small-tiles" : "none");
  }

  /** Takes the text of `-fstack-usage`, and gives the functions that are to be compiled again. */
  tighten(usage: string): string[] {
    const hosts = hostsOverLimit(usage).filter((host) => this.on(host) !== "as-written");
    for (const host of hosts) this.restraints.set(host, this.on(host) === "none" ? "small-tiles" : "as-written");
    this.rounds += Number(hosts.length > 0);
    return hosts;
  }
}
