/** How many vector lanes suit some statements, and what becomes of the iterations that fill no whole vector. */

import type { Type } from "../ir/index.ts";
import type { Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import type { Machine } from "../target/machine.ts";
import { heaviest, loopColumn, type PieceState, type Role, strideAlong, weightOf } from "./piece.ts";
import { depthOf, type LoopPlan, leavesOf } from "./plan.ts";

export type LanesRole = Extract<Role, { kind: "lanes" }>;

/** More rows than this, walked side by side, are more than the cache and its prefetcher keep open. */
export const OPEN_ROWS = 16;

function fitsALane(type: Type): boolean {
  if (type.kind === "int") return [1, 8, 16, 32, 64].includes(type.bits);
  return type.kind === "ptr" || type.text === "float" || type.text === "double";
}

/** With more operations, a second copy of the code would take LLVM seconds, and a search for a plan as long. */
const LONG_FORMULA = 1000;

export function isLongFormula(statements: readonly Statement[]): boolean {
  return statements.reduce((sum, { operations }) => sum + operations.length, 0) > LONG_FORMULA;
}

/** Whether masked tiles take the whole of a loop. */
export function masksAll(loop: LoopPlan, machine: Machine): boolean {
  return machine.maskedBits <= 8 && isLongFormula(loop.inside.map(({ statement }) => statement));
}

/** The pieces that take most of the time. */
export function busyPieces<P extends PieceState>(pieces: readonly P[]): P[] {
  const most = weightOf(heaviest(pieces));
  return pieces.filter((piece) => weightOf(piece) >= most / 2);
}

/** The width of the widest data that the busy pieces work on, or undefined if any piece cannot be vectorised. */
export function laneBits(pieces: readonly PieceState[]): number | undefined {
  for (const { statement } of pieces)
    for (const operation of statement.operations)
      if (!fitsALane(operation.kind === "store" ? operation.access.type : operation.type)) return undefined;
  let widest = 8;
  for (const { profile } of busyPieces(pieces)) {
    const isLoaded: boolean[] = [];
    for (const { operation, bits, counters, inputs } of profile.operations) {
      const isFromData = operation.kind === "load" || inputs.some((at) => isLoaded[at]);
      isLoaded.push(isFromData);
      const isCast = operation.kind === "compute" && operation.instruction.info.class === "cast";
      // A long integer that is widened, or made of counters alone, is a subscript.
      const isAddress =
        operation.kind !== "store" &&
        (operation.kind === "index" ||
          operation.type.kind === "ptr" ||
          (operation.type.text === "i64" && (isCast || !isFromData)));
      if (!isAddress && counters !== 0) widest = Math.max(widest, bits);
    }
  }
  return widest;
}

/** The lanes in one register, for a loop of `extent` iterations; undefined where vectors are no use. */
export function lanesPerRegister(pieces: readonly PieceState[], extent: number, machine: Machine): number | undefined {
  const bits = laneBits(pieces);
  if (bits === undefined) return undefined;
  // Without masks, lanes beyond the extent would never run at all.
  const round = bits >= machine.maskedBits ? Math.ceil : Math.floor;
  const lanes = Math.min(machine.vectorBits / bits, 2 ** round(Math.log2(extent)));
  return lanes >= 2 ? lanes : undefined;
}

/** Whether edges run as masked vectors. A masked gather in an inner loop costs more than running the lanes one by one. */
export function masksEdges(loop: LoopPlan, machine: Machine): boolean {
  if (masksAll(loop, machine)) return true;
  const leaves = leavesOf(loop);
  // Beside an inner loop it runs once a tile, and is one instruction where even bytes have masks.
  const hasInnerLoop = leaves.some(({ steps }) => steps.length > depthOf(loop) + 1);
  const mayGather = ({ steps }: PieceState): boolean =>
    machine.maskedBits <= 8 && hasInnerLoop && steps.length === depthOf(loop) + 1;
  return leaves.every((piece) =>
    piece.profile.operations.every(({ operation, address, bits }) => {
      if (!accessesMemory(operation) || address === undefined || !piece.statement.operations.includes(operation))
        return true;
      const [across, step] = [depthOf(loop), piece.steps.length - 1].map((depth) =>
        Math.abs(strideAlong(piece, address.strides, loopColumn(piece, depth))),
      );
      const isOurs = operation.access.array.kind === "private" || piece.packed.includes(operation.access);
      const isGathered = !isOurs && across > address.size && step !== 0 && !(mayGather(piece) && bits >= 32);
      return !isGathered && (across === 0 ? 64 : bits) >= machine.maskedBits;
    }),
  );
}

/** The lanes of a masked tile at an edge. Half a tile wastes least. */
export function edgeLanes({ size, register }: LanesRole): number {
  return Math.max(register, size / 2);
}
