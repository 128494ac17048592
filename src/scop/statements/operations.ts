/** Turns the effects of a statement into operations, for one convex piece of its domain. */
import {
  type BasicBlock,
  constFloatFromBits,
  constInt,
  constPoison,
  type Instruction,
  i64,
  isOpcode,
  type PhiInst,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { modulusOf } from "../../transforms/unrolling/counters.ts";
import { splitIntoCases } from "../algebra/cases.ts";
import { implies, isEmpty } from "../algebra/sets.ts";
import type { Conjunction, Union } from "../algebra/symbols.ts";
import { equal, variablesOf } from "../algebra/terms.ts";
import type { FlowEdge } from "../flow/extent.ts";
import { errnoSetBy, isOrderedCall, takesAnyOperands } from "../flow/screen.ts";
import type { Arrays, Reach } from "../memory/arrays.ts";
import type { AccessSite } from "../memory/sites.ts";
import type { Operation } from "../model.ts";
import { add, type Polynomial, polynomialKey, subtract, variable, ZERO } from "../polynomial.ts";
import type { Context } from "../values/context.ts";
import type { Evaluation } from "../values/evaluator.ts";
import { alternativesOf } from "./alternatives.ts";
import { type Address, Drafts, type Truth } from "./drafts.ts";
import type { Effect } from "./effects.ts";
import { Formulas } from "./formulas.ts";
import type { Partition } from "./partition.ts";
import type { Speculation } from "./speculation.ts";
import type { Storage } from "./storage.ts";

/**
 * Which choices a piece is cut for. With "columns", the choice of a row is made as the code runs. With "single", only
 * where the same subscript also chooses a column.
 */
export type Cutting = "all" | "single" | "columns" | "none";

export interface StatementContext {
  readonly context: Context;
  readonly arrays: Arrays;
  readonly partition: Partition;
  readonly storage: Storage;
  readonly speculation: Speculation;
}

/** The subscripts on which some of a site's reaches agree. */
function commonSubscripts(some: readonly Reach[], all: readonly Reach[]): Reach["subscripts"] {
  return (all[0]?.subscripts ?? []).map((_, at) => {
    const [first, ...others] = some.map(({ subscripts }) => subscripts[at]);
    return first && others.every((other) => other && equal(other, first)) ? first : undefined;
  });
}

export class StatementBuilder {
  readonly drafts: Drafts;
  /** The first choice that the operations make as they run, and that cutting the piece along it would settle. */
  choice: Conjunction | undefined;
  /** Whether it loads from each of the places that data chooses between. LLVM would have to gather. */
  hasChosenLoads = false;
  private readonly formulas: Formulas;
  private readonly known = new Map<Value, Operation>();
  private readonly reached = new Map<string, Truth>();
  /** For each subscript that the source bends along its innermost loop, whether it is still bent in this piece. */
  private readonly bends: boolean[] = [];
  private effect: Effect;

  constructor(
    private readonly parts: StatementContext,
    private readonly effects: readonly Effect[],
    readonly piece: Conjunction,
    private readonly cutting: Cutting,
  ) {
    this.drafts = new Drafts(parts.context.symbols, parts.arrays.flatLoops);
    this.formulas = new Formulas(parts.context.symbols, this.drafts, piece, (value) => this.operation(value));
    this.effect = effects[0];
    for (this.effect of effects) {
      const arms = alternativesOf(parts.context, parts.arrays, this.effect, effects);
      if (arms === undefined) this.addEffect(this.effect);
      else if (arms.at(-1) === this.effect) this.addAlternatives(arms);
    }
  }

  get isPiecewise(): boolean {
    return (this.bends.length > 0 || this.isOneColour()) && !this.bends.includes(true);
  }

  /** Whether the source tests a parity in each innermost iteration, which the domain now says. */
  private isOneColour(): boolean {
    const { extent, domains } = this.parts.context;
    const { block } = this.effect;
    const loop = extent.loopsAround(block).at(-1);
    if (!loop?.isInnermost || block === loop.header || !domains.isAffinelyReached(block)) return false;
    const test = extent.immediateDominator(block).terminator.operand(0);
    const tested = isOpcode(test, "icmp") ? test.operands : [];
    return tested.some((value) => value.kind === "instruction" && modulusOf(value) === 2);
  }

  private addAlternatives(arms: readonly Effect[]): void {
    const { position, instruction } = this.effect;
    const [site] = this.parts.arrays.sitesOf(instruction);
    const options = arms.map((arm) => {
      this.effect = arm;
      return { taken: this.isReached(arm.block), value: this.operation(arm.instruction.operand(0)) };
    });
    const value = options.reduceRight(
      (rest, { taken, value }) => this.drafts.select(taken, value, rest),
      options[options.length - 1].value,
    );
    const alignment = Math.min(...arms.map((arm) => this.parts.arrays.sitesOf(arm.instruction)[0].alignment));
    this.drafts.store({ ...this.address(site), alignment }, value, true, position, instruction);
  }

  private addEffect({ instruction, block, edge, position, assigns }: Effect): void {
    const { drafts } = this;
    const { arrays, storage } = this.parts;
    const guard = edge === undefined ? this.isReached(block) : this.isTaken(edge);
    const [target, source] = assigns === undefined ? arrays.sitesOf(instruction) : [];
    if (guard === false) return;
    if (assigns !== undefined)
      drafts.store(storage.ofCell(assigns.cell), this.operation(assigns.value), guard, position);
    else if (target === undefined) this.operation(instruction);
    else {
      const value =
        instruction.opcode === "store"
          ? this.operation(instruction.value)
          : source
            ? drafts.load(this.address(source), guard, position - 1)
            : this.filling(instruction.operand(1), target.type);
      const isAlways =
        guard !== true && instruction.opcode === "store" && this.parts.speculation.canAlwaysStore(target);
      const stored = isAlways
        ? drafts.update(guard, value, this.load(target, true, position), instruction.fn.module)
        : value;
      drafts.store(this.address(target), stored, isAlways || guard, position, instruction);
    }
    const errno =
      edge === undefined && assigns?.cell.kind !== "result" && errnoSetBy(instruction) !== "none"
        ? storage.errno
        : undefined;
    if (errno !== undefined) drafts.store(errno, drafts.invariant(constInt(errno.type, 0)), guard, position);
  }

  /** What `memset` leaves in an element. */
  private filling(byte: Value, type: Type): Operation {
    if (byte.kind !== "int") return this.operation(byte);
    const bits = BigInt(
      `0x${byte.unsigned.toString(16).padStart(2, "0").repeat(this.parts.context.layout.storeSize(type))}`,
    );
    return this.drafts.invariant(type.kind === "float" ? constFloatFromBits(type, bits) : constInt(type, bits));
  }

  private operation(given: Value): Operation {
    const { context, partition, storage } = this.parts;
    const value = partition.operands.resolve(given);
    if (!partition.operands.isOwn(value) || (value.block !== context.extent.exit && context.invariants.has(value)))
      return this.drafts.invariant(value);
    const formula = partition.operands.formula(value, this.effect.block);
    if (formula !== undefined) return this.fromFormula(formula, value);
    const cell = partition.cellFor(value, this.effect);
    if (cell !== undefined) {
      const variable = partition.variableOf(cell);
      const after = this.lastWrite(
        cell.position,
        ({ assigns }) => assigns !== undefined && variable.includes(assigns.cell),
      );
      return this.drafts.load(storage.ofCell(cell), true, after);
    }
    const operation = this.known.get(value) ?? context.nested(value, () => this.compute(value));
    this.known.set(value, operation);
    return operation;
  }

  /** The position of the statement's last such effect up to `position`. */
  private lastWrite(position: number, writes: (effect: Effect) => boolean): number {
    return (
      this.effects.findLast((effect) => effect.position <= position && writes(effect))?.position ??
      Number.NEGATIVE_INFINITY
    );
  }

  private fromFormula({ root, value, needs }: Evaluation, instruction: Instruction): Operation {
    const { partition } = this.parts;
    const { symbols, assumptions } = this.parts.context;
    assumptions.meet(needs, partition.operands.domainOf(this.effect.block), this.effect.instruction);
    // A parameter must be small, which a seed or a hash is not.
    const isComputed = (id: number): boolean => {
      const definition = symbols.definition(id);
      return (
        this.formulas.isComputed(id) || (definition.kind === "invariant" && !variablesOf(...this.piece).includes(id))
      );
    };
    const integer = this.formulas.polynomial(
      this.parts.arrays.flatLoops.polynomial(value),
      instruction.type.kind === "int" ? instruction.type : i64,
      isComputed,
    );
    return root === undefined ? integer : this.drafts.advance(this.operation(root), integer);
  }

  private compute(instruction: Instruction): Operation {
    const { drafts } = this;
    const { context, arrays } = this.parts;
    if (instruction.opcode === "phi") return this.merge(instruction);
    if (instruction.opcode === "load") {
      const { site, block } = this.parts.speculation.safestTwin(arrays.sitesOf(instruction)[0]);
      const guard = this.isReached(block);
      if (guard === false) return drafts.invariant(constPoison(instruction.type));
      return this.load(site, guard, context.extent.position(instruction), instruction);
    }
    const operands = (instruction.opcode === "call" ? instruction.args : instruction.operands).map((operand) =>
      this.operation(operand),
    );
    if (instruction.opcode === "select") return drafts.select(operands[0], operands[1], operands[2]);
    if (takesAnyOperands(instruction)) return drafts.compute(instruction, operands);
    const position = isOrderedCall(instruction) ? context.extent.position(instruction) : undefined;
    return drafts.compute(
      instruction,
      operands,
      this.isReached(instruction.block),
      position,
      this.parts.storage.timestampOf(instruction),
    );
  }

  /** What an element holds just before `position`. */
  private load(site: AccessSite, guard: Truth, position: number, instruction?: Instruction): Operation {
    const { drafts } = this;
    const { arrays } = this.parts;
    const writes = (effect: Effect): boolean =>
      effect.assigns === undefined &&
      effect.position < position &&
      arrays.sitesOf(effect.instruction).some((other) => arrays.groupOf(other) === arrays.groupOf(site));
    const after = this.lastWrite(position, writes);
    const flags = arrays.flagsOf(site);
    const chosen = (settled: number, choice: number, reached: Truth): Operation => {
      const definition = this.parts.context.symbols.definition(flags[settled]);
      if (definition?.kind !== "data") return drafts.load(this.address(site, choice), reached, after, instruction);
      const holds = this.operation(definition.value);
      const [unset, set] = [drafts.not(holds), holds].map((truth, value) =>
        chosen(
          settled + 1,
          choice | (value << settled),
          drafts.and(reached, () => truth),
        ),
      );
      return drafts.select(holds, set, unset);
    };
    this.hasChosenLoads ||= flags.length > 0;
    return chosen(0, 0, guard);
  }

  private merge(phi: PhiInst): Operation {
    const { context, partition } = this.parts;
    const given = context.extent.immediateDominator(phi.block);
    const options = partition.operands
      .incoming(phi)
      .map(({ edge, value }) => ({ taken: this.isTaken(edge, given), value }))
      .filter(({ taken }) => taken !== false);
    const last = options.pop();
    const otherwise = last === undefined ? this.drafts.invariant(constPoison(phi.type)) : this.operation(last.value);
    return options.reduceRight(
      (rest, { taken, value }) => this.drafts.select(taken, this.operation(value), rest),
      otherwise,
    );
  }

  /**
   * Where a read is clamped or wrapped in two dimensions, the row can be computed as the code runs: lanes go along it.
   * That takes a third of the statements, or a ninth in three dimensions.
   */
  private reachesOf(site: AccessSite, choice: number): readonly Reach[] {
    const { arrays } = this.parts;
    const { symbols } = this.parts.context;
    const all = arrays.reaches(site).filter((reach) => reach.choice === choice);
    const { isWritten, local } = arrays.groupOf(site);
    if (all.length < 2 || local || arrays.flagsOf(site).length > 0 || this.cutting === "all" || this.cutting === "none")
      return all;
    if (site.isWrite || (isWritten && this.cutting === "single")) return all;
    const choices = site.offset.filter(({ variables }) => variables.some(this.formulas.isComputed));
    const row = choices.filter((term) => !this.bendsInnermost(site, [term]));
    if (row.length === 0 || (this.cutting === "single" && row.length === choices.length)) return all;
    const [rows, columns] = [row, subtract(site.offset, row)].map((part) => splitIntoCases(symbols, part, this.piece));
    if (rows === undefined || columns === undefined) return all;
    const start = symbols.piecewise(rows);
    return columns.map(({ when, value }) => ({
      domain: when,
      offset: add(start, value),
      subscripts: commonSubscripts(
        all.filter(({ domain }) => !isEmpty([...this.piece, ...when, ...domain])),
        all,
      ),
    }));
  }

  /** Whether an offset is other than affine along the innermost loop around a site. */
  private bendsInnermost({ instruction }: AccessSite, offset: Polynomial): boolean {
    const { symbols, extent, counting } = this.parts.context;
    const loop = extent.loopsAround(instruction.block).at(-1);
    const computed = variablesOf(offset).filter(this.formulas.isComputed).map(variable);
    return loop !== undefined && symbols.countersIn(...computed).includes(counting.counter(loop));
  }

  private address(site: AccessSite, choice = 0): Address {
    const { arrays, storage, context } = this.parts;
    const group = arrays.groupOf(site);
    const all = this.reachesOf(site, choice);
    const spelling = (reach: Reach): string =>
      [reach.offset, ...reach.subscripts].map((part) => part && polynomialKey(part)).join("|");
    const reaches = all.length > 1 ? all.filter(({ domain }) => !isEmpty([...this.piece, ...domain])) : all;
    const isOne = new Set(reaches.map(spelling)).size === 1;
    if (!isOne && reaches.length > 0) this.noteChoice(reaches[0].domain);
    const { offset: unsplit, subscripts } = isOne
      ? reaches[0]
      : { offset: arrays.offsetsOf(site)[choice], subscripts: commonSubscripts(reaches, all) };
    if (this.bendsInnermost(site, arrays.offsetsOf(site)[choice])) this.bends.push(this.bendsInnermost(site, unsplit));
    const common = { array: storage.ofGroup(group), type: site.type, alignment: site.alignment };
    if (group.local !== undefined)
      return {
        ...common,
        offset: ZERO,
        subscripts: [...storage.counters(site.instruction.block, group.local.depth), ...subscripts],
      };
    const offset = arrays.flatLoops.polynomial(unsplit);
    const computed = offset.filter(({ variables }) => variables.some(this.formulas.isComputed));
    if (computed.length === 0 && group.rowStrides === undefined) return { ...common, offset, subscripts };
    const root = this.operation(site.root);
    const pointer =
      computed.length === 0
        ? root
        : this.drafts.advance(root, this.formulas.polynomial(computed, context.layout.indexType()));
    return { ...common, offset: subtract(offset, computed), subscripts, pointer };
  }

  /** Whether a block runs, or with `given`, whether it does once that has. */
  private isReached(block: BasicBlock, given?: BasicBlock): Truth {
    const { context, partition } = this.parts;
    const { extent, domains, symbols } = context;
    const gate = block === extent.exit ? extent.entry : partition.operands.gate(block);
    if (gate === extent.entry || (given !== undefined && gate === partition.operands.gate(given))) return true;
    if (domains.isAffinelyReached(block) && extent.dominates(block, this.effect.block)) return true;
    const key = `${symbols.idOf(gate)} ${given && symbols.idOf(given)}`;
    const truth =
      this.reached.get(key) ??
      context.nested(gate.terminator, () =>
        extent
          .edgesInto(gate)
          .reduce((any: Truth, edge) => this.drafts.or(any, () => this.isTaken(edge, given)), false),
      );
    this.reached.set(key, truth);
    return truth;
  }

  private isTaken(edge: FlowEdge, given?: BasicBlock): Truth {
    const { drafts } = this;
    return drafts.and(this.isReached(edge.from, given), () => {
      const { where, isAffine } = this.parts.context.domains.turn(edge);
      const branch = edge.from.terminator;
      if (isAffine) return this.decide(where);
      const chooser = this.operation(branch.operand(0));
      if (branch.opcode !== "switch") return branch.operand(1) === edge.to ? chooser : drafts.not(chooser);
      const isDefault = branch.defaultTarget === edge.to;
      const listed = branch.cases.filter(({ target }) => (target === edge.to) !== isDefault);
      const matches = listed.reduce(
        (any: Truth, { value }) => drafts.or(any, () => drafts.compare("eq", chooser, drafts.invariant(value))),
        false,
      );
      return isDefault ? drafts.not(matches) : matches;
    });
  }

  private decide(where: Union): Truth {
    const met = where.filter((part) => part.length === 0 || !isEmpty([...this.piece, ...part]));
    if (met.length === 0) return false;
    if (met.some((part) => part.every((constraint) => implies(this.piece, constraint)))) return true;
    this.noteChoice(met[0]);
    return this.formulas.holds(met);
  }

  private noteChoice(where: Conjunction): void {
    if (this.cutting !== "none" && this.parts.arrays.flatLoops.admits([...this.piece, ...where])) this.choice ??= where;
  }
}
