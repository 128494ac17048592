/** The functions of the C library whose errors are known well enough to compute them in lanes (vector/libm/). */
import type { Instruction } from "../ir/index.ts";
import type { Machine } from "./machine.ts";

export type LibmName = "exp" | "exp2" | "log" | "log2" | "pow" | "sin" | "cos";

export interface LibmFunction {
  readonly name: LibmName;
  readonly isDouble: boolean;
  /** For each lane of a 256-bit vector, with the calls that some lanes still make. Measured on Zen 5. */
  readonly cycles: number;
}

/** For `float`, then for `double`. */
const CYCLES: Readonly<Record<LibmName, readonly [number, number]>> = {
  exp: [3, 6],
  exp2: [3, 6],
  log: [9, 9],
  log2: [9, 11],
  pow: [9, 18],
  sin: [8, 13],
  cos: [8, 13],
};

function isLibmName(name: string): name is LibmName {
  return Object.hasOwn(CYCLES, name);
}

/** The function that a call within a SCoP computes, if this machine and its C library allow it in lanes. */
export function libmFunctionOf(call: Instruction, machine: Machine): LibmFunction | undefined {
  if (call.opcode !== "call" || machine.vectorBits < 256 || !machine.hasFma) return undefined;
  const { calledFunction: callee, type, args } = call;
  const isDouble = type.text === "double";
  if (!callee?.isDeclaration || (!isDouble && type.text !== "float")) return undefined;
  const name = call.intrinsic ?? (isDouble ? callee.name : /^(.*)f$/.exec(callee.name)?.[1]) ?? "";
  if (!isLibmName(name) || args.length !== (name === "pow" ? 2 : 1) || args.some((arg) => arg.type !== type))
    return undefined;
  const library = /^x86_64-.*linux-(gnu|musl)$/.exec(callee.module.targetTriple ?? "")?.[1];
  // musl's sin and cos of doubles err by up to 0.8 ulp, so most lanes would have to call them.
  if (library === undefined || (library === "musl" && isDouble && (name === "sin" || name === "cos"))) return undefined;
  return { name, isDouble, cycles: CYCLES[name][Number(isDouble)] };
}
