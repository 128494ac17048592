/** What LLVM's vectoriser makes of an innermost loop, coarsely. It takes the source's loops, and those that we leave it. */

import { isOpcode } from "../ir/index.ts";
import { laneBits } from "../plan/lanes.ts";
import { countersMovedBy, loopColumn, type Piece, strideAlong } from "../plan/piece.ts";
import type { LoopPlan } from "../plan/plan.ts";
import type { Load, Operation, Store } from "../scop/model.ts";
import { accessesMemory, haveSameSubscripts, isLibraryCall, mayWriteErrno, operatorOf } from "../scop/operations.ts";
import { reductionOf } from "../scop/reductions.ts";
import { type LaneShape, type Recipe, registersOf } from "../vector/recipes/recipe.ts";
import type { Author } from "./body.ts";

/** LLVM's default for `-max-interleave-group-factor`. */
const WIDEST_INTERLEAVING = 8;

/** The fields of neighbouring structs are loaded or stored together, and shuffled apart. */
export const interleaved: Recipe & { fits(shape: LaneShape): boolean } = {
  description: "interleaved",
  fits: ({ size, stride }) => Math.abs(stride) <= WIDEST_INTERLEAVING * size,
  cost: (shape, machine) => ({ accesses: registersOf(shape, machine), shuffles: registersOf(shape, machine) }),
};

/**
 * The width at which each operation can be done, going by where its operands came from. In a sum, widening is free:
 * there are instructions for sums of absolute differences and for dot products of narrow integers.
 */
export function significantBits({ profile, statement }: Piece): number[] {
  const reduction = reductionOf(statement);
  const exact: number[] = [];
  return profile.operations.map(({ operation, inputs, bits }) => {
    const operands = inputs.map((at) => exact[at]);
    const widest = Math.max(1, ...operands);
    const operator = operation.kind === "compute" ? operatorOf(operation) : operation.kind;
    const isResize = ["zext", "sext", "trunc"].includes(operator);
    let needed = bits;
    if (operation.kind === "store" || operation.type.kind !== "int") needed = bits;
    else if (operation === reduction?.load) needed = 1;
    else if (operation.kind === "invariant" && operation.value.kind === "int")
      needed = operation.value.value.toString(2).length;
    else if (operator === "add" || operator === "sub") needed = widest + 1;
    else if (operator === "mul") needed = operands[0] + operands[1];
    else if (isResize || /^(select|abs|[su]m(in|ax)|and|or|xor|[la]shr)$/.test(operator)) needed = widest;
    exact.push(Math.min(bits, needed));
    return isResize && reduction ? 0 : Math.max(8, 2 ** Math.ceil(Math.log2(exact[exact.length - 1])));
  });
}

/** LLVM sees that squares, magnitudes and their sums have a root, and takes it without the library. */
function blockingCalls({ statement }: Piece): Operation[] {
  const nonNegative = new Set<Operation>();
  return statement.operations.filter((step) => {
    if (step.kind !== "compute") return false;
    const [operator, [a, b, c]] = [operatorOf(step), step.operands];
    const isSum =
      operator === "fadd"
        ? nonNegative.has(a) && nonNegative.has(b)
        : operator === "fmuladd" && a === b && nonNegative.has(c);
    if (isSum || (operator === "fmul" && a === b) || operator === "fabs" || operator === "uitofp")
      nonNegative.add(step);
    return isLibraryCall(step) || (mayWriteErrno(step) && !nonNegative.has(a));
  });
}

/** Whether the source makes an access under a condition. The model may have made a select of that. */
function isConditional(operation: Load | Store): boolean {
  if (operation.guard !== undefined) return true;
  if (operation.kind === "load" || operation.value.kind !== "select" || operation.access.array.kind === "private")
    return false;
  const stored = operation.instruction?.operand(0);
  return stored !== undefined && !isOpcode(stored, "select") && !isOpcode(stored, "phi");
}

/** Whether some access would need a branch for each lane, or a test of overlap that has no bounds to go by. */
function hasBlockingAccess(piece: Piece, { machine, mayOverlap }: Author): boolean {
  const moved = countersMovedBy(piece, loopColumn(piece, piece.steps.length - 1));
  const { operations } = piece.profile;
  return operations.some(({ operation, inputs, address, bits }) => {
    if (!accessesMemory(operation) || address === undefined) return false;
    if (mayOverlap && address.indirect & moved) return true;
    if (!isConditional(operation) || (operation.guard && !(operations[inputs[inputs.length - 1]].counters & moved)))
      return false;
    const isRun = address.strides.some((stride, c) => moved & (1 << c) && Math.abs(stride) === address.size);
    return !isRun || bits < machine.maskedBits;
  });
}

/**
 * Whether the loop reads one element again and again, and other rows too, of an array that it writes, as elimination
 * does. LLVM tests for overlap once, for all the rows together, and that test fails.
 */
function failsOverlapTest(piece: Piece): boolean {
  const { statement, profile } = piece;
  const column = loopColumn(piece, piece.steps.length - 1);
  return statement.operations.some((store) => {
    if (store.kind !== "store" || store.access.array.kind !== "memory") return false;
    const moves = profile.operations.flatMap(({ operation, address }) => {
      if (operation.kind !== "load" || operation.access.array !== store.access.array || !address?.unknown) return [];
      const isInside = operation.instruction && statement.loops.at(-1)?.loop?.contains(operation.instruction);
      return isInside && !haveSameSubscripts(operation.access, store.access)
        ? strideAlong(piece, address.strides, column) !== 0
        : [];
    });
    return moves.includes(true) && moves.includes(false);
  });
}

/** The lanes that the loop gets from whoever compiles it, if it gets any. */
export function automaticLanes({ role, inside }: LoopPlan, author: Author): number | undefined {
  const { machine, isSource } = author;
  if (role.kind !== "plain" || !(role.parallel || role.reduction || role.flowsDown)) return undefined;
  // Where nothing after us vectorises a reduction, we do (lower/reductions.ts).
  const isOurs = machine.isLastOptimiser && role.reduction && !isSource;
  const vectorBits = isOurs ? machine.vectorBits : machine.automaticVectorBits;
  const widest = laneBits(inside);
  const operations = inside.flatMap(({ statement }) => statement.operations);
  if (vectorBits === 0 || widest === undefined || inside.flatMap(blockingCalls).length > 0) return undefined;
  const accesses = operations.filter(accessesMemory);
  // LLVM often gives up on a loop with conditional accesses.
  if (!isSource) return accesses.some(({ guard }) => guard) ? undefined : vectorBits / widest;
  if (inside.some((piece) => piece.statement.stopsVectoriser || hasBlockingAccess(piece, author))) return undefined;
  if (inside.some(failsOverlapTest)) return undefined;
  const loaded = inside.flatMap(({ profile }) =>
    profile.operations.flatMap(({ operation, bits, counters }) => (operation.kind === "load" && counters ? bits : [])),
  );
  return vectorBits / (role.reduction ? Math.min(widest, ...loaded) : widest);
}
