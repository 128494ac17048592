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

/** For each operator that may take part in a reduction, the one that joins two of its partial results. */
const EXACT: ReadonlyMap<string, string> = new Map([
  ...["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "minimum", "maximum"].map(
    (name) => [name, name] as const,
  ),
  ["sub", "add"],
]);
const IF_FAST: ReadonlyMap<string, string> = new Map([
  ...["fadd", "fmul", "minnum", "maxnum"].map((name) => [name, name] as const),
  ["fsub", "fadd"],
  ["fmuladd", "fadd"],
]);
/** The one operand that may be the accumulator, where it matters. */
const ACCUMULATING_OPERAND: Readonly<Record<string, number>> = { sub: 0, fsub: 0, fmuladd: 2 };

/** Updates `x = x op e`, several or conditional ones too, whose instances may run in any order with the same result. */
export interface Reduction {
  readonly load: Load;
  /** The last of the updates. */
  readonly update: Compute;
  readonly store: Store;
  /** The operation that joins two partial results. */
  readonly operator: string;
}

/** Integer arithmetic allows reordering, and so do the user's own fast-math flags. */
function joinerOf(update: Compute, partial: ReadonlySet<Operation>): string | undefined {
  const operator = operatorOf(update);
  const positions = update.operands.flatMap((operand, at) => (partial.has(operand) ? at : []));
  if (positions.length !== 1 || positions[0] !== (ACCUMULATING_OPERAND[operator] ?? positions[0])) return undefined;
  return EXACT.get(operator) ?? (update.instruction.flags & Flag.reassoc ? IF_FAST.get(operator) : undefined);
}

export function reductionOf(statement: Statement): Reduction | undefined {
  const reduction = reductionBehindGuards(statement);
  return reduction?.store.guard || reduction?.load.guard ? undefined : reduction;
}

/** The same, also if the statement has guards. In the source those are branches, often around the whole loop. */
export function reductionBehindGuards({ operations }: Statement): Reduction | undefined {
  const [store, ...others] = operations.filter((operation) => operation.kind === "store");
  if (store === undefined || others.length > 0 || store.access.type.kind === "vector") return undefined;
  const load = operations.find(
    (step): step is Load => step.kind === "load" && haveSameSubscripts(step.access, store.access),
  );
  if (load === undefined) return undefined;
  // The values that the accumulator flows into. Each must hold it exactly once, and nothing else may see them.
  const partial = new Set<Operation>([load]);
  let found: Reduction | undefined;
  for (const step of operations) {
    if (step === store || !inputsOf(step).some((input) => partial.has(input))) continue;
    if (step.kind === "select") {
      if (partial.has(step.condition) || !partial.has(step.whenTrue) || !partial.has(step.whenFalse)) return undefined;
    } else {
      const operator = step.kind === "compute" ? joinerOf(step, partial) : undefined;
      if (step.kind !== "compute" || operator === undefined || operator !== (found?.operator ?? operator))
        return undefined;
      found = { load, update: step, store, operator };
    }
    partial.add(step);
  }
  const { pointer } = store.access;
  return partial.has(store.value) && !(pointer && partial.has(pointer)) ? found : undefined;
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
  const addition = createTemplate(type.kind === "float" ? "fadd" : "add", type, [constPoison(type), constPoison(type)]);
  addition.erase();
  return addition;
}

/** The operation that makes one result of two partial ones. */
export function joining({ operator, update }: Reduction, a: Operation, b: Operation): Compute {
  return {
    ...update,
    instruction: operator.endsWith("add") ? additionOf(update.type) : update.instruction,
    operands: [a, b],
  };
}
