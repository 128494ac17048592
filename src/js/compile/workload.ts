/** Rough counts for the call that a kernel is compiled for. Only speed depends on them. */

import type { Loop, LoopInfo } from "../../analysis/index.ts";
import type { Instruction, Value } from "../../ir/index.ts";
import { derived, tripsOf } from "../../transforms/unrolling/counters.ts";
import { isInvariant } from "./provenance.ts";

/** For a loop whose length depends on data, which is mostly a filter's. */
const USUAL_TRIPS = 8;
const MAX_DEPTH = 24;
/** A length below this is no longer than a few tiles. */
const LEAST_TELLING = 200n;

const OPERATIONS: readonly (readonly [RegExp, (x: number, y: number) => number])[] = [
  [/^f?add$/, (x, y) => x + y],
  [/^f?sub$/, (x, y) => x - y],
  [/^f?mul$/, (x, y) => x * y],
  [/^[fs]div$/, (x, y) => x / y],
  [/^shl$/, (x, y) => x * 2 ** y],
  [/^[al]shr$/, (x, y) => x / 2 ** y],
  [/^smin$/, Math.min],
  [/^smax$/, Math.max],
  [/^([sz]ext|trunc|[su]itofp|fptosi.*|floor|ceil)$/, (x) => x],
];

export class Workload {
  private readonly values = new Map<Value, number>();

  constructor(
    private readonly loops: LoopInfo,
    private readonly example: ReadonlyMap<Value, bigint>,
  ) {}

  /** A counter is taken at its start. NaN for what depends on data. */
  numberOf(value: Value, depth = 0): number {
    if (value.kind === "int" || value.kind === "float") return Number(value.value);
    if (value.kind !== "instruction" || depth === MAX_DEPTH) return Number(this.example.get(value));
    const result = this.values.get(value) ?? this.compute(value, (operand) => this.numberOf(operand, depth + 1));
    this.values.set(value, result);
    return result;
  }

  /** NaN for what changes during the call, too. */
  fixedNumberOf(value: Value): number {
    return isInvariant(value) ? this.numberOf(value) : Number.NaN;
  }

  /** The code is for the larger calls that may follow, of which a small one says little. */
  get isTelling(): boolean {
    return [...this.example.values()].some((value) => value >= LEAST_TELLING);
  }

  private compute(step: Instruction, operandOf: (operand: Value) => number): number {
    if (step.opcode === "phi") {
      const loop = this.loops.loopOf(step.block);
      const before = loop?.header === step.block ? loop.preheader() : null;
      return before ? operandOf(step.incomingValueFor(before)) : Number.NaN;
    }
    const name = (step.opcode === "call" && step.intrinsic) || step.opcode;
    const operation = OPERATIONS.find(([pattern]) => pattern.test(name))?.[1];
    const [x, y] = operation ? step.operands.map(operandOf) : [];
    return operation ? operation(x, y) : Number.NaN;
  }

  /** How often an instruction runs. Loops whose counters reach no address only repeat the rest, and may be left out. */
  runsOf({ block }: Instruction, countsRounds: boolean): number {
    const isAddress = ({ opcode }: Instruction): boolean => opcode === "getelementptr";
    const moves = ({ header }: Loop): boolean =>
      header.phis.some(
        (phi) => phi.type.kind === "int" && derived(phi, ({ type }) => type.text !== "i1").some(isAddress),
      );
    let runs = 1;
    for (let loop = this.loops.loopOf(block); loop !== null; loop = loop.parent) {
      const trips = tripsOf(loop, (value) => this.numberOf(value));
      if (countsRounds || moves(loop)) runs *= trips >= 1 ? trips : USUAL_TRIPS;
    }
    return runs;
  }
}
