/**
 * The instructions of an extent that give one value all through it, and can be run before it instead. That covers
 * loads from a fixed address which no store plainly touches; the run-time check sees to it that none does.
 */
import { addressStep } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type DataLayout,
  Flag,
  type Instruction,
  isBinary,
  isCast,
  isCompare,
  isConstant,
  isOpcode,
  type LoadInst,
  type StoreInst,
  type Value,
} from "../../ir/index.ts";
import { isHint } from "../../target/library-calls.ts";
import type { Symbols } from "../algebra/symbols.ts";
import type { Domains } from "../flow/domains.ts";
import type { Extent } from "../flow/extent.ts";
import { doesErrnoOrderMatter, errnoSetBy, isBlockOperation, takesAnyOperands } from "../flow/screen.ts";
import { overhangOf } from "./fields.ts";
import { overlap, type Pointee, placeOf, readableBytes } from "./places.ts";

const MAX_SIZE_VALUES = 256;
const MAX_TABLE_LEVELS = 8;

interface Writes {
  readonly places: readonly Pointee[];
  /** The levels of tables whose rows vary, and are stored to. */
  readonly tables: ReadonlySet<string>;
}

export class Invariants {
  /** For each instruction that may be invariant, the first that computes the same. */
  private readonly firsts = new Map<Value, Instruction>();
  private readonly copies = new Map<Instruction, Instruction[]>();
  private readonly verdicts = new Map<Instruction, boolean>();
  private readonly layout: DataLayout;
  private writes: Writes | undefined;
  private inputs: Set<Value> | undefined;
  private sizes: Set<Value> | undefined;
  private readonly strides = new Map<Value, Set<Value>>();

  constructor(
    private readonly extent: Extent,
    private readonly symbols: Symbols,
    private readonly domains: Pick<Domains, "isAffinelyReached" | "affineDominator">,
    /** Whether the operands of an instruction before the extent will still be at hand when it is versioned. */
    private readonly isLasting: (value: Value) => boolean,
  ) {
    this.layout = extent.entry.fn.module.dataLayout;
    const byKey = new Map<string, Instruction>();
    const isErrnoFixed = !doesErrnoOrderMatter(extent.instructions);
    for (const instruction of extent.instructions) {
      if (!this.hasFixedOperands(instruction)) continue;
      // Where the order of errors matters, the check sees from its result that a call made in advance had none.
      const isMovableCall = errnoSetBy(instruction) !== "none" && (isErrnoFixed || instruction.type.kind === "float");
      if (!mayBeInvariant(instruction) && !isMovableCall) continue;
      const operands = instruction.operands.map((operand) => this.spelling(operand, symbols));
      const key = `${signatureOf(instruction)} ${operands}`;
      const first = byKey.get(key) ?? instruction;
      byKey.set(key, first);
      this.firsts.set(instruction, first);
    }
    this.forgetOverwritten();
    for (const [instruction, first] of this.firsts)
      if (instruction.kind === "instruction") this.copies.set(first, [...(this.copies.get(first) ?? []), instruction]);
  }

  /** Equal constant expressions are not one object. */
  private spelling(value: Value, symbols: Symbols): string {
    const step = value.kind === "expr" ? addressStep(value, this.layout) : null;
    return step?.offset
      ? `${this.spelling(step.base, symbols)}+${step.offset.constant}`
      : String(symbols.idOf(this.representative(value)));
  }

  private hasFixedOperands(instruction: Instruction): boolean {
    return instruction.operands.every((operand) => !this.extent.contains(operand) || this.firsts.has(operand));
  }

  /** Forgetting a load can show that the rows of another table vary, so this goes on until nothing changes. */
  private forgetOverwritten(): void {
    for (let before = -1; before !== this.firsts.size; ) {
      before = this.firsts.size;
      this.writes = undefined;
      const { instructions } = this.extent;
      const overwritten = new Set(
        instructions.filter((load) => load.opcode === "load" && this.firsts.has(load) && this.isPlainlyWritten(load)),
      );
      for (const instruction of instructions)
        if (overwritten.has(instruction) || !this.hasFixedOperands(instruction)) this.firsts.delete(instruction);
    }
  }

  /** Whether a store has the same root and may meet the load, or goes to a row of the same table. */
  isPlainlyWritten(load: LoadInst): boolean {
    this.writes ??= this.findWrites();
    const { root, byteRange } = this.place(load.pointer, this.layout.storeSize(load.type));
    const { places, tables } = this.writes;
    return (
      places.some((store) => store.root === root && overlap(store.byteRange, byteRange)) ||
      tables.has(this.tableOf(root))
    );
  }

  private findWrites(): Writes {
    const { instructions } = this.extent;
    const places = instructions.flatMap((store) => {
      if (store.opcode === "store") return [this.place(store.pointer, this.layout.storeSize(store.accessType))];
      if (!isBlockOperation(store)) return [];
      const length = store.operand(2);
      return [this.place(store.operand(0), length.kind === "int" ? length.number : Number.POSITIVE_INFINITY)];
    });
    const rows = instructions.filter(
      (row) => row.opcode === "load" && row.type.kind === "ptr" && !this.firsts.has(row),
    );
    const varying = new Set(rows.map((row) => this.tableOf(row)));
    return { places, tables: new Set(places.map(({ root }) => this.tableOf(root)).filter((key) => varying.has(key))) };
  }

  /** A key that is equal for the pointers which the extent loads from one level of one table. */
  private tableOf(row: Value): string {
    let [table, levels] = [row, 0];
    for (; this.extent.contains(table) && table.opcode === "load" && levels < MAX_TABLE_LEVELS; levels++)
      table = this.place(table.pointer, 0).root;
    return `${this.symbols.idOf(table)} ${levels}`;
  }

  /**
   * Whether an address is followed through this value. A pointer made before the extent is an array of its own,
   * unless the sizes of the nest, and the strides that it uses on the same array, say how far it is from another.
   */
  readonly crosses = (step: Value): boolean => {
    if (this.extent.contains(step)) return true;
    const found = addressStep(step, this.layout);
    if (!found?.offset || !this.isLasting(step)) return false;
    this.sizes ??= this.leavesOf(
      this.extent.loops
        .flatMap((loop) => loop.preorder())
        .flatMap((loop) => this.extent.tests(loop))
        .map((test) => test.terminator.operand(0)),
    );
    const others = [...this.leavesOf(found.offset.terms.map(({ index }) => index))].filter(
      (leaf) => !this.sizes?.has(leaf),
    );
    if (others.length === 0) return true;
    const strides =
      this.strides.get(found.base) ??
      this.leavesOf(
        this.extent.instructions.flatMap((own) =>
          isOpcode(own, "getelementptr") && own.pointer === found.base ? own.indices : [],
        ),
      );
    this.strides.set(found.base, strides);
    return others.every((leaf) => strides.has(leaf));
  };

  /** The variables from before the extent that some integers are sums and products of. */
  private leavesOf(values: readonly Value[]): Set<Value> {
    const [found, leaves] = [new Set(values), new Set<Value>()];
    for (const value of found) {
      const isFormula = isBinary(value) || isCast(value) || isCompare(value) || isOpcode(value, "getelementptr");
      const isMade = (isFormula && this.isLasting(value)) || this.extent.contains(value);
      if (isMade && value.kind === "instruction" && value.opcode !== "load" && found.size < MAX_SIZE_VALUES)
        for (const operand of value.operands) found.add(operand);
      else if (!isConstant(value)) leaves.add(value);
    }
    return leaves;
  }

  place(pointer: Value, size: number): Pointee {
    const place = placeOf(pointer, size, this.layout, this.crosses);
    return { ...place, root: this.representative(place.root) };
  }

  /** One value for all that are known to be equal to `value`. */
  representative(value: Value): Value {
    return this.firsts.get(value) ?? value;
  }

  /** A load of the same field from before the extent, whose value the extent uses too and is likely to find again. */
  earlierLoad(load: LoadInst): LoadInst | undefined {
    const { extent, layout } = this;
    const placeOfAccess = ({ pointer, accessType }: LoadInst | StoreInst): Pointee =>
      this.place(pointer, layout.storeSize(accessType));
    const { root, byteRange, isFixed } = placeOfAccess(load);
    const touches = (access: LoadInst | StoreInst): boolean => {
      const other = placeOfAccess(access);
      return other.root === root && other.isFixed && other.byteRange.start === byteRange.start;
    };
    this.inputs ??= this.leavesOf(
      extent.instructions.flatMap(({ operands }) =>
        operands.filter((operand) => operand.kind === "instruction" && !extent.contains(operand)),
      ),
    );
    const earlier = [...this.inputs].find(
      (input): input is LoadInst =>
        isOpcode(input, "load") && input.type === load.type && !extent.contains(input) && touches(input),
    );
    const isAssigned = (): boolean => load.fn.instructions.some((store) => store.opcode === "store" && touches(store));
    return isFixed && earlier !== undefined && this.isLasting(earlier) && !isAssigned() ? earlier : undefined;
  }

  /** A cheap test that everything invariant passes. */
  isCandidate(value: Value): boolean {
    return !this.extent.contains(value) || this.firsts.has(value);
  }

  readonly has = (value: Value): boolean => {
    if (!this.extent.contains(value)) return true;
    if (!this.firsts.has(value)) return false;
    let verdict = this.verdicts.get(value);
    if (verdict === undefined) {
      verdict = value.operands.every(this.has) && (this.isHarmless(value) || this.hoistingPoint(value) !== undefined);
      this.verdicts.set(value, verdict);
    }
    return verdict;
  };

  /** Whether it can run even where the original would not have. */
  isHarmless(instruction: Instruction): boolean {
    if (instruction.opcode !== "load") return takesAnyOperands(instruction);
    const { root, byteRange, isFixed } = this.place(instruction.pointer, this.layout.storeSize(instruction.type));
    return isFixed && byteRange.start >= 0 && byteRange.end <= readableBytes(root, this.layout);
  }

  copiesOf(instruction: Instruction): readonly Instruction[] {
    return this.copies.get(this.firsts.get(instruction) ?? instruction) ?? [];
  }

  /** An instruction in an affinely reached block, such that whenever that runs, `instruction` safely can. */
  hoistingPoint(instruction: Instruction): { point: Instruction; overhang: number } | undefined {
    const { extent, layout } = this;
    const copies = this.copiesOf(instruction);
    const own = copies.find(
      ({ block }) => extent.dominates(block, instruction.block) && this.domains.isAffinelyReached(block),
    );
    if (own !== undefined) return { point: own, overhang: 0 };
    const block = this.domains.affineDominator(instruction.block);
    if (leadsTo(extent, block, new Set(copies.map((copy) => copy.block))))
      return { point: block.terminator, overhang: 0 };
    const placeOfAccess = (access: Instruction): Pointee | undefined =>
      access.opcode === "load" || access.opcode === "store"
        ? this.place(access.pointer, layout.storeSize(access.accessType))
        : undefined;
    const overhang = instruction.opcode === "load" ? overhangOf(extent, instruction, block, placeOfAccess) : undefined;
    return overhang === undefined ? undefined : { point: block.terminator, overhang };
  }
}

/** Equal for instructions that give equal results on equal operands, where neither gives poison. */
export function signatureOf(instruction: Instruction): string {
  const detail = isCompare(instruction)
    ? instruction.predicate
    : isOpcode(instruction, "getelementptr")
      ? instruction.sourceType
      : "";
  return `${instruction.opcode} ${instruction.type} ${detail} ${instruction.flags & Flag.fast}`;
}

function mayBeInvariant(instruction: Instruction): boolean {
  if (instruction.opcode === "phi" || instruction.type.kind === "void") return false;
  return instruction.opcode !== "call" || (takesAnyOperands(instruction) && !isHint(instruction));
}

/** Whether every path from `start` passes one of `targets` before any loop or error exit can turn it away. */
export function leadsTo(extent: Extent, start: BasicBlock, targets: ReadonlySet<BasicBlock>): boolean {
  const reached = new Set([start]);
  for (const block of reached) {
    if (targets.has(block)) continue;
    const onward = block === extent.exit ? [] : extent.onward(block);
    if (onward.length === 0 || onward.length < new Set(block.successors).size) return false;
    for (const next of onward) reached.add(next);
  }
  return true;
}
