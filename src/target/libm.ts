/** The functions of the C library whose errors are known well enough to compute them in lanes (vector/libm/). */
import { f32, f64, type Instruction, type Module, type Type } from "../ir/index.ts";
import { isSincos, mathFunctionOf, SINCOS_PARTS } from "./library-calls.ts";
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

/** The bits of a mask. */
export const MOST_LIBM_LANES = 64;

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

/** Each result of `sincos` is as accurate as that of its own function. */
const NAMES_OF_PARTS: readonly LibmName[] = ["sin", "cos"];
/** `sincos` takes at least this share of the time of `sin` and `cos`, with glibc 2.36 on Zen 5. */
const SINCOS_SHARE = 0.7;

const calleeOf = (call: Instruction): string =>
  call.opcode === "call" ? (call.intrinsic ?? mathFunctionOf(call) ?? "") : "";

function nameOf(call: Instruction): LibmName | undefined {
  const callee = calleeOf(call);
  const name = NAMES_OF_PARTS[SINCOS_PARTS.indexOf(callee)] ?? callee;
  return isLibmName(name) && (call.type === f32 || call.type === f64) ? name : undefined;
}

export function isElementary(call: Instruction): boolean {
  return nameOf(call) !== undefined || isSincos(call);
}

/** Whether this machine and the module's C library allow a function in lanes. */
export function hasLanesFor(name: LibmName, type: Type, module: Module, machine: Machine): boolean {
  if (machine.vectorBits < 256 || !machine.hasFma) return false;
  const library = /^x86_64-.*linux-(gnu|musl)$/.exec(module.targetTriple)?.[1];
  // musl's sin and cos of doubles err by up to 0.8 ulp, so most lanes would have to call them.
  return library === "gnu" || (library === "musl" && !(type === f64 && NAMES_OF_PARTS.includes(name)));
}

/** The function that a call within a SCoP computes, if that can be done in lanes. */
export function libmFunctionOf(call: Instruction, machine: Machine): LibmFunction | undefined {
  const { type } = call;
  const name = nameOf(call);
  if (name === undefined || !hasLanesFor(name, type, call.fn.module, machine)) return undefined;
  const [cycles, laneCycles] = CYCLES[name][Number(type === f64)];
  const callee = calleeOf(call);
  const scalarCycles = callee === name ? cycles : SINCOS_SHARE * cycles;
  const symbol = type === f64 ? callee : `${callee}f`;
  return { name, symbol, type, arity: name === "pow" ? 2 : 1, scalarCycles, laneCycles };
}

/** Whether `__errno_location` gives the address of `errno`. */
export function hasThreadErrno({ targetTriple }: Module): boolean {
  return /linux-(gnu|musl)/.test(targetTriple);
}
