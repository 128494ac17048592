/** Rough costs of arithmetic on a current out-of-order core, in cycles. */
import type { Operation } from "../scop/model.ts";
import { LANEWISE_INTRINSICS, operatorOf } from "../scop/operations.ts";
import { libmFunctionOf } from "../target/libm.ts";
import type { Machine } from "../target/machine.ts";

export interface OperationCost {
  /** Reciprocal throughput. */
  readonly scalar: number;
  /** For a full register; undefined when each lane is computed on its own. */
  readonly vector: number | undefined;
  readonly latency: number;
}

const FREE: OperationCost = { scalar: 0, vector: 0, latency: 0 };
const SIMPLE: OperationCost = { scalar: 0.3, vector: 0.4, latency: 1 };
const FLOATING: OperationCost = { scalar: 0.5, vector: 0.5, latency: 4 };
const CHOICE: OperationCost = { scalar: 0.6, vector: 0.5, latency: 2 };
const RESIZE: OperationCost = { scalar: 0.1, vector: 0.7, latency: 1 };
const CONVERSION: OperationCost = { scalar: 1, vector: 1, latency: 5 };
const CALL: OperationCost = { scalar: 25, vector: undefined, latency: 30 };

export function costOf(operation: Operation, bits: number, machine: Machine): OperationCost {
  if (operation.kind === "select") return CHOICE;
  if (operation.kind === "index") return SIMPLE;
  if (operation.kind !== "compute") return FREE;
  const operator = operatorOf(operation);
  const slowness = machine.vectorBits / 128;
  switch (operator) {
    case "freeze":
    case "bitcast":
      return FREE;
    case "fmuladd":
      return machine.fusesMultiplyAdd ? FLOATING : { scalar: 1, vector: 1, latency: 4 };
    case "fdiv":
    case "sqrt":
      return { scalar: 4, vector: slowness * (bits === 64 ? 4 : 2.7), latency: bits === 64 ? 15 : 12 };
    case "mul":
      return { scalar: 1, vector: bits === 64 ? 3 : 1, latency: 3 };
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem": {
      const [, divisor] = operation.operands;
      const isConstant = divisor.kind === "invariant" && divisor.value.kind === "int";
      return isConstant && bits <= 32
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
  const libm = libmFunctionOf(instruction, machine);
  if (libm !== undefined) return { ...CALL, vector: (libm.cycles * 256) / bits, latency: 100 };
  if (instruction.opcode === "call" && !LANEWISE_INTRINSICS.has(operator)) return CALL;
  if (instruction.info.class === "cast") return CONVERSION;
  return operation.type.kind === "float" || operator === "fcmp" ? FLOATING : SIMPLE;
}
