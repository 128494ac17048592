/**
 * Floating-point reductions whose rounding is LLVM's to choose. Ours would be as valid, but not the one that the
 * program has under clang, so their nests are left alone.
 */
import { pragmasOf } from "../analysis/index.ts";
import { Flag } from "../ir/index.ts";
import { splitsVectorisedSums } from "../target/understood.ts";
import { magnitude } from "./algebra/terms.ts";
import type { Compute, Scop, Statement } from "./model.ts";
import { haveSameSubscripts, inputsOf, operatorOf } from "./operations.ts";
import { asConstant, stride } from "./polynomial.ts";
import { Rejection } from "./reasons.ts";

/** In elements. LLVM loads interleaved groups up to this size as vectors. */
const LONGEST_VECTOR_STRIDE = 8n;

/** The arithmetic that takes an element to its next value, in a statement that stays on it along a counter. */
function updatesAlong({ operations }: Statement, variable: number): Compute[] {
  return operations.flatMap((store) => {
    if (store.kind !== "store" || store.access.type.kind !== "float") return [];
    if (store.access.subscripts.some((row) => row === undefined || row[1 + variable] !== 0)) return [];
    const derived = new Set(
      operations.filter((load) => load.kind === "load" && haveSameSubscripts(load.access, store.access)),
    );
    for (const operation of operations)
      if (inputsOf(operation).some((input) => derived.has(input))) derived.add(operation);
    return derived.has(store)
      ? [...derived].filter((one): one is Compute => one.kind === "compute" && !(one.instruction.flags & Flag.reassoc))
      : [];
  });
}

function walksMemory({ operations }: Statement, variable: number): boolean {
  return operations.every((load) => {
    if (load.kind !== "load") return true;
    const bytes = asConstant(stride(load.access.offset, variable));
    const size = load.type.kind === "float" ? load.type.bits / 8 : 8;
    return bytes !== undefined && magnitude(bytes) <= LONGEST_VECTOR_STRIDE * BigInt(size);
  });
}

export function refuseOpenRoundings({ statements, parameters, function: fn }: Scop): void {
  const splitsSums = splitsVectorisedSums(fn.module);
  for (const statement of statements)
    for (const [depth, { loop }] of statement.loops.entries()) {
      if (loop === undefined) continue;
      const variable = parameters.length + depth;
      if (pragmasOf(loop).allowsReordering && updatesAlong(statement, variable).length > 0)
        throw new Rejection("reordering-pragma", loop.header.terminator);
      if (!splitsSums || !loop.isInnermost || !walksMemory(statement, variable)) continue;
      const fused = updatesAlong(statement, variable).find((update) => operatorOf(update) === "fmuladd");
      if (fused !== undefined) throw new Rejection("split-sum", fused.instruction);
    }
}
