/** What LLVM's vectoriser makes of an innermost loop, coarsely. It takes the source's loops, and those that we leave it. */

import { isOpcode } from "../ir/index.ts";
import { laneBits } from "../plan/lanes.ts";
import { countersMovedBy, loopColumn, type Piece, strideAlong } from "../plan/piece.ts";
import { depthOf, type LoopPlan } from "../plan/plan.ts";
import type { OperationProfile, Profile } from "../plan/profile.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Access, Load, Operation, Statement, Store } from "../scop/model.ts";
import {
  accessesMemory,
  haveSameSubscripts,
  inputsOf,
  isLibraryCall,
  mayWriteErrno,
  neededBy,
  operatorOf,
} from "../scop/operations.ts";
import { reductionBehindGuards, reductionOf } from "../scop/reductions.ts";
import { type LaneShape, type Recipe, registersOf } from "../vector/recipes/recipe.ts";
import type { Author } from "./body.ts";

/** LLVM's default for `-max-interleave-group-factor`. */
const WIDEST_INTERLEAVING = 8;

/** Loops of known, short length get unrolled by whoever compiles the result. LLVM goes further where the body is small. */
export const UNROLLED_TRIPS = 8;

/** The fields of neighbouring structs are loaded or stored together, and shuffled apart. */
export const interleaved: Recipe & { fits(shape: LaneShape): boolean } = {
  description: "interleaved",
  fits: ({ size, stride }) => Math.abs(stride) <= WIDEST_INTERLEAVING * size,
  cost: (shape, machine) => ({ accesses: registersOf(shape, machine), shuffles: registersOf(shape, machine) }),
};

const RESIZES = /^([sz]ext|trunc)$/;
/** Their results need no more bits than their operands. That holds for a select too, but LLVM seldom sees it. */
const NO_WIDER = /^([sz]ext|trunc|abs|[su]m(in|ax)|and|or|xor|[la]shr)$/;
/** The low bits of their results depend on no higher ones of their operands. */
const MODULAR = /^(add|sub|mul|shl|and|or|xor|select|[sz]ext|trunc)$/;

const operatorIn = (operation: Operation): string =>
  operation.kind === "compute" ? operatorOf(operation) : operation.kind;
const constantIn = (operation: Operation): number | undefined =>
  operation.kind === "invariant" && operation.value.kind === "int" ? Number(operation.value.value) : undefined;

/** How many low bits of each value its users look at. */
function demandedBits({ operations }: Profile): number[] {
  const demanded = operations.map(({ operation, bits }) => (operation.kind === "store" ? bits : 0));
  for (let at = operations.length - 1; at >= 0; at--) {
    const { operation, inputs } = operations[at];
    const operator = operatorIn(operation);
    const shift = /^[la]shr$/.test(operator) ? constantIn(operations[inputs[1]].operation) : undefined;
    const more = MODULAR.test(operator) ? 0 : (shift ?? Number.POSITIVE_INFINITY);
    for (const input of inputs)
      demanded[input] = Math.max(demanded[input], Math.min(operations[input].bits, demanded[at] + more));
  }
  return demanded;
}

/**
 * The width at which each operation can be done, going by where its operands came from and its result goes. In a sum,
 * widening is free: there are instructions for sums of absolute differences and for dot products of narrow integers.
 */
export function significantBits({ profile, statement }: Piece): number[] {
  const { operations } = profile;
  const reduction = reductionOf(statement);
  const demanded = demandedBits(profile);
  const exact: number[] = [];
  const widths = operations.map(({ operation, inputs, bits }, at) => {
    const operands = inputs.map((input) => exact[input]);
    const widest = Math.max(1, ...operands);
    const operator = operatorIn(operation);
    const isInteger = operation.kind !== "store" && operation.type.kind === "int";
    let needed = constantIn(operation)?.toString(2).length ?? bits;
    if (!isInteger) needed = bits;
    else if (operation === reduction?.load) needed = 1;
    else if (operator === "add" || operator === "sub") needed = widest + 1;
    else if (operator === "mul") needed = operands[0] + operands[1];
    else if (NO_WIDER.test(operator) || (operator === "select" && reduction)) needed = widest;
    exact.push(Math.min(bits, needed, (isInteger && demanded[at]) || bits));
    return Math.max(8, 2 ** Math.ceil(Math.log2(operator === "icmp" ? widest : exact[at])));
  });
  // A value is resized to what its users work at.
  const wanted = operations.map(() => 0);
  for (const [at, { inputs }] of operations.entries())
    for (const input of inputs) wanted[input] = Math.max(wanted[input], widths[at]);
  return operations.map(({ operation, inputs }, at) => {
    if (!RESIZES.test(operatorIn(operation))) return widths[at];
    return reduction || wanted[at] === widths[inputs[0]] ? 0 : wanted[at];
  });
}

/**
 * LLVM takes more for a reduction than we do: an integer that is widened and narrowed on its way round, the larger of two by
 * a comparison, and a value that a condition replaces.
 */
function isIntegerReduction({ operations }: Statement, accumulator: Access): boolean {
  const partial = new Set<Operation>();
  for (const step of operations) {
    const isOwn = accessesMemory(step) && haveSameSubscripts(step.access, accumulator);
    if (isOwn ? step.guard : step.kind === "store") return false;
    if (isOwn || inputsOf(step).some((input) => partial.has(input))) partial.add(step);
  }
  const operators = [...partial].filter((step) => step.kind === "compute").map(operatorIn);
  const joiners = new Set(operators.filter((name) => !RESIZES.test(name)).map((name) => name.replace("sub", "add")));
  const isJoiner = (name: string): boolean => /^(add|mul|and|or|xor|icmp|[su]m(in|ax))$/.test(name);
  return accumulator.type.kind === "int" && joiners.size <= 1 && [...joiners].every(isJoiner);
}

export function asVectoriserSees(dependences: readonly Dependence[]): Dependence[] {
  return dependences.map((dependence) => {
    const { source, target, isReduction } = dependence;
    const isOverlooked = !isReduction && source === target && isIntegerReduction(source.statement, source.accesses[0]);
    return isOverlooked ? { ...dependence, isReduction: true } : dependence;
  });
}

/**
 * For a loop that only reads back what it stored some iterations ago, as a filter of interleaved channels does, the most
 * lanes whose loads each take one earlier store whole.
 */
function lanesWithinLag({ inside }: LoopPlan, column: number): number | undefined {
  const accesses = inside.flatMap((piece) =>
    piece.profile.operations.flatMap(({ operation, address }) =>
      accessesMemory(operation) && address
        ? { operation, address, step: strideAlong(piece, address.strides, column) }
        : [],
    ),
  );
  let lags = 0;
  for (const store of accesses.filter(({ operation }) => operation.kind === "store"))
    for (const { operation, address } of accesses) {
      if (operation.access.array !== store.operation.access.array) continue;
      const lag = (store.address.offset - address.offset) / store.step;
      if (!Number.isInteger(lag) || String(address.strides) !== String(store.address.strides)) return undefined;
      lags |= Math.max(0, lag);
    }
  const lanes = lags & -lags;
  return lanes > 1 ? lanes : undefined;
}

/**
 * The share of a scalar body's work that is left once LLVM has paired the stores to neighbouring elements, and all that
 * leads to them. It needs values that are computed alike, and no doubt about overlap.
 */
export function shareAfterPairing(pieces: readonly Piece[], { machine, mayOverlap }: Author): number {
  if (mayOverlap || machine.automaticVectorBits === 0) return 1;
  const stores = pieces.flatMap(({ profile, statement }) =>
    profile.operations.flatMap(({ operation, address }) => {
      if (operation.kind !== "store" || operation.access.array.kind !== "memory" || address === undefined) return [];
      return { operation, address, length: () => neededBy(statement.operations, [operation]).length };
    }),
  );
  const follows = (first: (typeof stores)[number], second: (typeof stores)[number]): boolean =>
    first.operation.access.array === second.operation.access.array &&
    second.address.offset - first.address.offset === first.address.size &&
    String(first.address.strides) === String(second.address.strides) &&
    !(first.operation.guard || second.operation.guard) &&
    // One may have a negation.
    Math.abs(first.length() - second.length()) <= 1;
  const arePaired =
    stores.length > 1 && stores.every((one) => stores.some((other) => follows(one, other) || follows(other, one)));
  return arePaired ? Math.ceil(stores.length / 2) / stores.length : 1;
}

/** The two values of a select that compares just those, so that it does not wait for the comparison. */
export function extremumOf(
  operations: readonly OperationProfile[],
  { operation, inputs }: OperationProfile,
): number[] | undefined {
  if (operation.kind !== "select") return undefined;
  const [condition, ...values] = inputs;
  const compared = operations[condition]?.inputs ?? [];
  return compared.length === 2 && compared.every((input) => values.includes(input)) ? values : undefined;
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

/** Whether a branch on the innermost counter cuts a statement's loop short, which the model takes for a bound. */
function isCutByBranch({ domain, loops }: Statement, parameters: number): boolean {
  const limits = domain.inequalities.filter((row) => row[parameters + loops.length] !== 0);
  const forks = loops.at(-1)?.loop?.blocks.filter(({ successors }) => successors.length > 1) ?? [];
  return limits.length > 2 && forks.length > 1;
}

/** Whether the loop stores to one narrow field of each record, for which there is no scatter. */
function storesNarrowField(inside: readonly Piece[]): boolean {
  const stores = inside.flatMap((piece) =>
    piece.profile.operations.flatMap(({ operation, address }) =>
      operation.kind === "store" && operation.access.array.kind === "memory" && address ? { piece, address } : [],
    ),
  );
  if (stores.length !== 1) return false;
  const [{ piece, address }] = stores;
  const stride = strideAlong(piece, address.strides, loopColumn(piece, piece.steps.length - 1));
  return address.size < 4 && Math.abs(stride) > address.size && Math.abs(stride) <= WIDEST_INTERLEAVING * address.size;
}

/** Whether some access would need a branch for each lane, or a test of overlap that has no bounds to go by. */
function hasBlockingAccess(piece: Piece, { machine, mayOverlap }: Author): boolean {
  const moved = countersMovedBy(piece, loopColumn(piece, piece.steps.length - 1));
  const { operations } = piece.profile;
  const isCut = isCutByBranch(piece.statement, piece.parameters);
  return operations.some(({ operation, inputs, address, bits, counters }) => {
    if (!accessesMemory(operation) || address === undefined) return false;
    if (mayOverlap && address.indirect & moved) return true;
    const isUnswitched = operation.guard && !(operations[inputs[inputs.length - 1]].counters & moved);
    const isMasked = (isCut && (counters & moved) !== 0) || (isConditional(operation) && !isUnswitched);
    if (!isMasked) return false;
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

/** A sum in a variable is one to LLVM also under a branch, which in our loops becomes a guard that hides it. */
export function isReductionToLlvm({ role, inside }: LoopPlan, { isSource }: Author): boolean {
  const isGuardedSum = ({ statement }: Piece): boolean =>
    reductionBehindGuards(statement)?.store.access.array.kind === "private" && !reductionOf(statement);
  return role.kind === "plain" && (role.reduction || (isSource && !role.parallel && inside.every(isGuardedSum)));
}

/** The lanes that the loop gets from whoever compiles it, if it gets any. */
export function automaticLanes(loop: LoopPlan, author: Author): number | undefined {
  const { role, inside } = loop;
  const { machine, isSource } = author;
  if (role.kind !== "plain") return undefined;
  const isReduction = isReductionToLlvm(loop, author);
  const isFree = role.parallel || isReduction || role.flowsDown;
  const most = isFree
    ? Number.POSITIVE_INFINITY
    : isSource && lanesWithinLag(loop, loopColumn(inside[0], depthOf(loop)));
  if (!most) return undefined;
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
  if (inside.some(failsOverlapTest) || storesNarrowField(inside)) return undefined;
  // LLVM goes by the types in memory, whatever C widens them to on the way.
  const inMemory = inside.flatMap(({ profile }) =>
    profile.operations.flatMap(({ operation, bits, counters }) => (accessesMemory(operation) && counters ? bits : [])),
  );
  const bits = isReduction ? Math.min(...inMemory) : Math.max(8, ...inMemory);
  return Math.min(most, vectorBits / Math.min(widest, bits));
}
