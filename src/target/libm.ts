/** The functions of the C library whose errors are known well enough to compute them in lanes (vector/libm/). */
import { f32, f64, type Instruction, type Module, type Type } from "../ir/index.ts";
import { mathFunctionOf } from "./library-calls.ts";
import type { Machine } from "./machine.ts";

export type LibmName = "exp" | "exp2" | "log" | "log2" | "pow" | "sin" | "cos";

export interface LibmFunction {
  readonly name: LibmName;
  /** With the `f` of a `float`. */
  readonly symbol: string;
  readonly type: Type;
  readonly arity: number;
  /** Of one call. */
  readonly scalarCycles: number;
  /** For each of 32 lanes in 256-bit vectors, with the calls that some lanes still make. */
  readonly laneCycles: number;
}

type Cycles = readonly [scalar: number, lane: number];

/** For `float`, then for `double`, as glibc 2.36 takes on Zen 5. A sine's branches are taken to be half predictable. */
const CYCLES: Readonly<Record<LibmName, readonly [Cycles, Cycles]>> = {
  exp: [
    [7, 3],
    [12, 6],
  ],
  exp2: [
    [7, 3],
    [8, 6],
  ],
  log: [
    [8, 7],
    [10, 10],
  ],
  log2: [
    [8, 6],
    [10, 13],
  ],
  pow: [
    [12, 7],
    [33, 18],
  ],
  sin: [
    [18, 9],
    [36, 18],
  ],
  cos: [
    [18, 9],
    [36, 18],
  ],
};

function isLibmName(name: string): name is LibmName {
  return Object.hasOwn(CYCLES, name);
}

function nameOf(call: Instruction): LibmName | undefined {
  const name = call.opcode === "call" ? (call.intrinsic ?? mathFunctionOf(call) ?? "") : "";
  return isLibmName(name) && (call.type === f32 || call.type === f64) ? name : undefined;
}

export function isElementary(call: Instruction): boolean {
  return nameOf(call) !== undefined;
}

/** The function that a call within a SCoP computes, if this machine and its C library allow it in lanes. */
export function libmFunctionOf(call: Instruction, machine: Machine): LibmFunction | undefined {
  if (machine.vectorBits < 256 || !machine.hasFma) return undefined;
  const [name, isDouble] = [nameOf(call), call.type === f64];
  if (name === undefined) return undefined;
  const library = /^x86_64-.*linux-(gnu|musl)$/.exec(call.fn.module.targetTriple)?.[1];
  // musl's sin and cos of doubles err by up to 0.8 ulp, so most lanes would have to call them.
  if (library === undefined || (library === "musl" && isDouble && (name === "sin" || name === "cos"))) return undefined;
  const [scalarCycles, laneCycles] = CYCLES[name][Number(isDouble)];
  const symbol = isDouble ? name : `${name}f`;
  return { name, symbol, type: call.type, arity: name === "pow" ? 2 : 1, scalarCycles, laneCycles };
}

/** Whether `__errno_location` gives the address of `errno`. */
export function hasThreadErrno({ targetTriple }: Module): boolean {
  return /linux-(gnu|musl)/.test(targetTriple);
}
