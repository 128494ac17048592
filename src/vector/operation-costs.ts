/** Rough costs of arithmetic on a current out-of-order core, in cycles. */
import type { Compute, Operation } from "../scop/model.ts";
import { LANEWISE_INTRINSICS, operatorOf } from "../scop/operations.ts";
import { libmFunctionOf } from "../target/libm.ts";
import { roundingOf } from "../target/library-calls.ts";
import type { Machine } from "../target/machine.ts";

export interface OperationCost {
  /** Reciprocal throughput. */
  readonly scalar: number;
  /** For a full register; undefined when each lane is computed on its own. */
  readonly vector: number | undefined;
  /** For a vector of any width, beside that. */
  readonly perVector?: number;
  readonly latency: number;
}

const FREE: OperationCost = { scalar: 0, vector: 0, latency: 0 };
const SIMPLE: OperationCost = { scalar: 0.3, vector: 0.4, latency: 1 };
const FLOATING: OperationCost = { scalar: 0.5, vector: 0.5, latency: 4 };
/** Two cycles on the newest cores, and three or four before. */
const ADDITION: OperationCost = { ...FLOATING, latency: 2.5 };
const CHOICE: OperationCost = { scalar: 0.6, vector: 0.5, latency: 2 };
const RESIZE: OperationCost = { scalar: 0.1, vector: 0.7, latency: 1 };
const CONVERSION: OperationCost = { scalar: 1, vector: 1, latency: 5 };
/** A division by a power of two, rounded towards zero. */
const SHIFTS: OperationCost = { scalar: 0.9, vector: 1.2, latency: 3 };
const CALL: OperationCost = { scalar: 25, vector: undefined, latency: 30 };
/** glibc's `lrint` is one instruction behind a call. Lanes round, convert and test their range. */
const ROUNDING: OperationCost = { scalar: 5, vector: 4, latency: 12 };

/** Between Zen 3's and Golden Cove's figures. */
const DIVIDER = {
  fdiv: { float: { cycles: 3.5, latency: 11 }, double: { cycles: 5, latency: 14 } },
  sqrt: { float: { cycles: 5, latency: 14 }, double: { cycles: 8, latency: 19 } },
};
/** The latency of a formula for a library function, and its branch for the lanes that need the library. */
const LIBM_CYCLES_PER_VECTOR = 40;

/** The value of an operation's second operand, if that is a constant. */
function constantDivisor({ operands: [, divisor] }: Compute): number | undefined {
  if (divisor?.kind !== "invariant") return undefined;
  const { value } = divisor;
  return value.kind === "int" || value.kind === "float" ? Math.abs(Number(value.value)) : undefined;
}

const isPowerOfTwo = (value = Number.NaN): boolean => Number.isInteger(Math.log2(value));

export function costOf(operation: Operation, bits: number, machine: Machine): OperationCost {
  if (operation.kind === "select") return CHOICE;
  if (operation.kind === "index") return SIMPLE;
  if (operation.kind !== "compute") return FREE;
  const operator = operatorOf(operation);
  // The divider takes 256 bits at a time, or all 512 on the newest cores.
  const slowness = machine.vectorBits > 256 ? 1.5 : 1;
  switch (operator) {
    case "freeze":
    case "bitcast":
      return FREE;
    case "fadd":
    case "fsub":
      return ADDITION;
    case "fmuladd":
      return machine.fusesMultiplyAdd ? FLOATING : { ...ADDITION, scalar: 1, vector: 1 };
    case "fdiv":
    case "sqrt": {
      if (isPowerOfTwo(constantDivisor(operation))) return { ...FLOATING, latency: 3 };
      const { cycles, latency } = DIVIDER[operator][bits === 64 ? "double" : "float"];
      return { scalar: cycles, vector: cycles * slowness, latency };
    }
    case "mul":
      return { scalar: 1, vector: bits === 64 ? 3 : 1, latency: 3 };
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem": {
      const divisor = constantDivisor(operation);
      if (isPowerOfTwo(divisor)) return SHIFTS;
      return divisor !== undefined && bits <= 32
        ? { scalar: 2, vector: 4, latency: 8 }
        : { scalar: 8, vector: undefined, latency: 20 };
    }
    case "zext":
    case "sext":
    case "trunc":
      return RESIZE;
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return CHOICE;
    case "minnum":
    case "maxnum":
      return { scalar: 1.5, vector: 1.5, latency: 7 };
    case "frem":
      return CALL;
  }
  const { instruction } = operation;
  if (instruction.opcode === "call" && operation.guard && instruction.hasAttribute("cold")) return CHOICE;
  if (roundingOf(instruction) !== undefined) return ROUNDING;
  const libm = libmFunctionOf(instruction, machine);
  if (libm !== undefined)
    return {
      ...CALL,
      scalar: libm.scalarCycles,
      vector: (libm.laneCycles * 256) / bits,
      perVector: LIBM_CYCLES_PER_VECTOR,
      latency: 100,
    };
  // Of the source's own vectors: a broadcast is spelt lane by lane, and a target's intrinsic is one instruction.
  if (operation.type.kind === "vector") return operator === "insertelement" ? FREE : FLOATING;
  if (instruction.opcode === "call" && !LANEWISE_INTRINSICS.has(operator)) return CALL;
  if (instruction.info.class === "cast") return CONVERSION;
  return operation.type.kind === "float" || operator === "fcmp" ? FLOATING : SIMPLE;
}
