/**
 * Bounds for values that are looked up in memory which the extent does not write: indices, and the lengths of rows.
 * The run-time check finds them with an inspector loop (Saltz, Mirchandaney and Crowley, 1991) that repeats the
 * look-up, over just those counters on which it depends.
 */

import type { Loop } from "../../analysis/index.ts";
import { type Instruction, isOpcode, type LoadInst, type Value } from "../../ir/index.ts";
import { isRaisableLimit } from "../../transforms/canonical/table-bounds.ts";
import { ARITHMETIC_FOR_AN_INSPECTION, arithmeticIn } from "../../transforms/canonical/vectoriser-obstacles.ts";
import { constantOffset } from "../../transforms/edit/address.ts";
import type { LoopBounds } from "../algebra/bounds.ts";
import { project } from "../algebra/sets.ts";
import { plus } from "../algebra/terms.ts";
import { takesAnyOperands } from "../flow/screen.ts";
import { type Polynomial, scale, subtract, variable } from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Context } from "../values/context.ts";

export interface Inspection {
  /** The loops to run. Each iteration is one in which the original does the look-up too. */
  readonly nests: readonly LoopBounds[];
  /** What computes the value, in order. Other operands are invariants and inductions. */
  readonly slice: readonly Instruction[];
  readonly inductions: ReadonlyMap<Value, Induction>;
}

/** An integer, or a pointer that lies so many bytes from an invariant root. */
interface Induction {
  readonly root: Value | undefined;
  readonly value: Polynomial;
}

/** So many iterations cost less than starting a loop does. */
const SHORT_LOOP = 4;

export class Inspections {
  /** Whether a load reads an array that the extent never writes. Until the arrays are known, that is judged by its spelling. */
  private isReadOnly = (load: LoadInst): boolean => !this.context.invariants.isPlainlyWritten(load);
  /** By data symbol. */
  readonly found: Map<number, Inspection> = new Map();

  /** The loops with a raised limit. */
  private readonly entered = new Set<Loop>();

  constructor(private readonly context: Context) {}

  /** Says what is never written, which all that has been planned so far must be. */
  confirm(isReadOnly: (load: LoadInst) => boolean): void {
    this.isReadOnly = isReadOnly;
    for (const load of [...this.found.values()].flatMap(({ slice }) => slice))
      if (load.opcode === "load" && !isReadOnly(load)) throw new Rejection("data-bound", load);
  }

  /**
   * For a loop's bound from data: an invariant that can stand for it, and what must hold for that. The rows of a table
   * must be equally long. A limit that may be raised is the greatest, if that at most about triples the iterations.
   * Its loop is assumed never to be empty, so that what its body looks up in every iteration can be inspected.
   */
  commonLength(id: number, tested: Loop): { length: Polynomial; provided: Polynomial[] } | undefined {
    const definition = this.context.symbols.definition(id);
    if (definition.kind !== "data") return undefined;
    const inspection = this.plan(definition.value, tested);
    const isRaisable = isRaisableLimit(definition.value);
    if (!inspection?.slice.some((load) => load.opcode === "load" && (isRaisable || this.describesRow(load))))
      return undefined;
    this.found.set(id, inspection);
    if (isRaisable) this.entered.add(tested);
    const [least, greatest] = [this.symbol(id, false), this.symbol(id, true)];
    return isRaisable
      ? { length: greatest, provided: [plus(subtract(scale(least, 3), greatest), SHORT_LOOP), plus(least, -1)] }
      : { length: least, provided: [subtract(least, greatest)] };
  }

  /** Whether an inspector for these reads the elements of an array, and not just where the rows of a table lie. */
  readsElements(polynomials: readonly Polynomial[]): boolean {
    const { symbols } = this.context;
    return symbols.closure(...polynomials).some((id) => {
      const definition = symbols.definition(id);
      const slice = definition.kind === "inspected" ? this.found.get(definition.of)?.slice : undefined;
      return slice?.some((step) => step.opcode === "load" && !this.describesRow(step));
    });
  }

  isRowLength(value: Value): boolean {
    return isOpcode(value, "load") && this.describesRow(value);
  }

  /** Whether it reads a row's start or end, or a field beside one, such as the length of a `Vec`. */
  private describesRow(load: LoadInst): boolean {
    const { extent, layout } = this.context;
    const recordOf = ({ pointer }: LoadInst): Value => constantOffset(pointer, layout).base;
    return extent.instructions.some(
      (row) => row.opcode === "load" && row.type.kind === "ptr" && recordOf(row) === recordOf(load),
    );
  }

  extreme(id: number, greatest: boolean): Polynomial | undefined {
    const { symbols } = this.context;
    const definition = symbols.definition(id);
    const inspection = this.found.get(id) ?? (definition.kind === "data" ? this.plan(definition.value) : undefined);
    if (inspection === undefined) return undefined;
    this.found.set(id, inspection);
    return this.symbol(id, greatest);
  }

  /** Whether an inspector goes on from what this loads to another load, or to a division. */
  follows(load: Instruction): boolean {
    const mayTrap = (later: Instruction): boolean => later.opcode === "load" || !takesAnyOperands(later);
    return [...this.found.values()].some(({ slice }) => {
      const derived = new Set<Value>([load]);
      const later = slice.filter((own) => own.operands.some((operand) => derived.has(operand)) && derived.add(own));
      return later.some(mayTrap);
    });
  }

  private symbol(id: number, greatest: boolean): Polynomial {
    return variable(this.context.symbols.define({ kind: "inspected", of: id, greatest }, `${id} ${greatest}`));
  }

  /** `tested` is a loop whose bound the value is, so that its domain is not known yet. */
  private plan(value: Value, tested?: Loop): Inspection | undefined {
    const { extent, invariants, values, symbols, domains, bounds } = this.context;
    if (!extent.contains(value)) return undefined;
    const slice = new Set([value]);
    const inductions = new Map<Value, Induction>();
    for (const instruction of slice) {
      if (!extent.loopsAround(instruction.block).every((loop) => loop.contains(value))) return undefined;
      if (instruction.opcode === "phi") {
        if (instruction.type.kind !== "int" && instruction.type.kind !== "ptr") return undefined;
        const { root, value: polynomial, needs } = values.at(instruction, instruction.block);
        if ((root !== undefined && !invariants.has(root)) || needs.length > 0 || !symbols.isAffine(polynomial))
          return undefined;
        inductions.set(instruction, { root, value: polynomial });
      } else if (
        instruction.opcode === "load"
          ? this.isReadOnly(instruction)
          : instruction.opcode !== "call" || takesAnyOperands(instruction)
      ) {
        for (const operand of instruction.operands)
          if (!invariants.has(operand) && extent.contains(operand)) slice.add(operand);
      } else return undefined;
    }
    const ordered = [...slice]
      .filter((instruction) => !inductions.has(instruction))
      .sort((a, b) => extent.position(a) - extent.position(b));
    let block = domains.affineDominator(value.block);
    const used = symbols.countersIn(...[...inductions.values()].map(({ value }) => value));
    const around = extent.loopsAround(block).at(-1);
    const isGuardPassed =
      around !== undefined &&
      this.entered.has(around) &&
      block.singlePredecessor === around.header &&
      !used.includes(this.context.counting.counter(around));
    const certain = isGuardPassed ? block.successors[0] : block;
    const isReached = (instruction: Instruction): boolean => extent.dominates(instruction.block, certain);
    if (
      ![...slice].every(
        (instruction) =>
          isReached(instruction) || (!["load", "phi"].includes(instruction.opcode) && takesAnyOperands(instruction)),
      )
    )
      return undefined;
    // A loop's header runs whenever the loop is entered.
    const headed = extent.loopHeadedBy(block);
    if (headed !== undefined && !used.includes(this.context.counting.counter(headed)))
      block = extent.immediateDominator(block);
    if (tested?.contains(block)) return undefined;
    // A loop as deep as the nest would cost about as much as the nest, unless that has much arithmetic.
    const isShallower = extent.blocks.some((other) => extent.loopsAround(other).length > used.length);
    const work = arithmeticIn(
      extent.instructions.filter((step) => extent.loopsAround(step.block).length >= used.length),
    );
    if (!isShallower && work < ARITHMETIC_FOR_AN_INSPECTION * (this.found.size + 1)) return undefined;
    const shadows = domains.of(block).map((piece) =>
      project(
        piece,
        symbols.countersIn(...piece).filter((counter) => !used.includes(counter)),
      ),
    );
    if (!shadows.every(({ exact }) => exact)) return undefined;
    return { nests: shadows.map(({ shadow }) => bounds.nest(shadow)), slice: ordered, inductions };
  }
}
