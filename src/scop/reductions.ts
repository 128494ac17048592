/** Updates of one accumulator that may run in any order. */
import {
  type Constant,
  constFloat,
  constInt,
  constPoison,
  createTemplate,
  Flag,
  type Instruction,
  type Type,
} from "../ir/index.ts";
import type { Compute, Load, Operation, Statement, Store } from "./model.ts";
import { haveSameSubscripts, inputsOf, operatorOf } from "./operations.ts";

const REORDERABLE = new Set(["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "minimum", "maximum"]);
const REORDERABLE_IF_FAST = new Set(["fadd", "fmul", "fmuladd", "minnum", "maxnum"]);

/** An update `x = x op e` whose instances may run in any order with the same result. */
export interface Reduction {
  readonly load: Load;
  readonly update: Compute;
  readonly store: Store;
  /** The operation that joins two partial results. */
  readonly operator: string;
}

/** Integer arithmetic allows reordering, and so do the user's own fast-math flags. */
export function reductionOf({ operations }: Statement): Reduction | undefined {
  const stores = operations.filter((operation) => operation.kind === "store");
  const [store] = stores;
  if (stores.length !== 1 || store.guard !== undefined || store.value.kind !== "compute") return undefined;
  const update = store.value;
  const operator = operatorOf(update);
  const isFast = (update.instruction.flags & Flag.reassoc) !== 0;
  if (!REORDERABLE.has(operator) && !(isFast && REORDERABLE_IF_FAST.has(operator))) return undefined;
  const load = (operator === "fmuladd" ? update.operands.slice(2) : update.operands).find(
    (operand): operand is Load => operand.kind === "load" && haveSameSubscripts(operand.access, store.access),
  );
  const uses = (value: Operation): number => operations.flatMap(inputsOf).filter((input) => input === value).length;
  if (load === undefined || uses(load) !== 1 || uses(update) !== 1) return undefined;
  return { load, update, store, operator: operator === "fmuladd" ? "fadd" : operator };
}

/** The value that joining leaves unchanged. */
export function identityOf({ operator, update: { type } }: Reduction): Constant | undefined {
  if (type.kind === "float") {
    const identities: Record<string, number> = { fadd: -0, fmul: 1, minimum: Infinity, maximum: -Infinity };
    return operator in identities ? constFloat(type, identities[operator]) : undefined;
  }
  const top = type.kind === "int" ? 1n << BigInt(type.bits - 1) : 0n;
  const values: Record<string, bigint> = { mul: 1n, and: -1n, umin: -1n, smin: top - 1n, smax: -top };
  return constInt(type, values[operator] ?? 0n);
}

/** An instruction that is only ever copied, and so belongs to no function. */
function additionOf(type: Type): Instruction {
  const addition = createTemplate("fadd", type, [constPoison(type), constPoison(type)]);
  addition.erase();
  return addition;
}

/** The operation that makes one result of two partial ones. */
export function joining({ operator, update }: Reduction, a: Operation, b: Operation): Compute {
  return {
    ...update,
    instruction: operator === "fadd" ? additionOf(update.type) : update.instruction,
    operands: [a, b],
  };
}
