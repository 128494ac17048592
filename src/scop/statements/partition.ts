/**
 * Decides what the statements are. Each effect computes again whatever it needs, so that no scalar ties it to another.
 * Where that would be wrong (the memory has changed meanwhile) or costly, the effects concerned become one statement
 * if they are neighbours, and otherwise the value is kept in a variable.
 */

import type { Instruction, Value } from "../../ir/index.ts";
import { spend } from "../../support/budget.ts";
import { without } from "../algebra/sets.ts";
import { resultsOf } from "../flow/results.ts";
import { isExpensive, isOrderedCall } from "../flow/screen.ts";
import { type Arrays, type Group, groupBy } from "../memory/arrays.ts";
import type { AccessSite } from "../memory/sites.ts";
import type { Context } from "../values/context.ts";
import { alternativesOf } from "./alternatives.ts";
import { type Cell, comesBetween, type Effect, innermostLoop, liesBeside, mayClobber, stretchesOf } from "./effects.ts";
import { Operands } from "./operands.ts";
import { type Copy, depthOf, shareVariables, type Variable } from "./variables.ts";

/** The most instructions of an outer loop that an inner one computes again. */
const MAX_SUNK = 12;
/** The most instructions that a statement computes again, where it could join the one that has them. */
const MAX_REPEATED = 60;
/** In a longer stretch, neighbouring effects of one kind are one statement: planning takes the square of their number. */
const MAX_STRETCH = 12;
/** Room between two positions for the assignments on one edge. */
const TICK = 2 ** -16;

/** What an effect computes by itself, and what it reads from cells. */
interface Needs {
  readonly computed: Set<Instruction>;
  readonly read: Set<Cell>;
}

export class Partition {
  readonly operands: Operands;
  /** The effects of each statement, in order. */
  statements: Effect[][] = [];
  results: Cell[] = [];
  private readonly kept = new Set<Instruction>();
  private readonly copied = new Set<Instruction>();
  private readonly unshared = new Set<Instruction>();
  private readonly sideEffects: Effect[];
  private readonly stores = new Map<Group, { readonly effect: Effect; readonly site: AccessSite }[]>();
  /** For each load, the stores that are not plainly to other elements. */
  private readonly rivals = new Map<Instruction, Effect[]>();
  private cells = new Map<string, Cell>();
  private needs = new Map<Effect, Needs>();
  private variables = new Map<Cell, Variable>();

  constructor(
    private readonly context: Context,
    private readonly arrays: Arrays,
  ) {
    const { extent, domains } = context;
    this.operands = new Operands(context, arrays);
    this.sideEffects = extent.instructions.flatMap((instruction) => {
      const [site] = arrays.sitesOf(instruction);
      if (!site?.isWrite && (!isOrderedCall(instruction) || context.invariants.has(instruction))) return [];
      return [
        {
          instruction,
          block: instruction.block,
          position: extent.position(instruction),
          domain: site?.domain ?? domains.of(instruction.block),
        },
      ];
    });
    for (const effect of this.sideEffects) {
      const [site] = arrays.sitesOf(effect.instruction);
      const group = site && arrays.groupOf(site);
      if (group && !this.stores.get(group)?.push({ effect, site })) this.stores.set(group, [{ effect, site }]);
    }
    const results = resultsOf(extent);
    const decisions = (): number => this.kept.size + this.copied.size + this.unshared.size;
    for (let before = -1; before !== decisions(); ) {
      before = decisions();
      this.gather(results);
      if (before === decisions()) this.group();
    }
  }

  /** The cell from which `effect` reads a value, if it does not compute it. */
  cellFor(value: Instruction, effect: Effect): Cell | undefined {
    const own = effect.assigns?.cell.value === value ? effect.assigns.cell.kind : undefined;
    if (own === "kept") return undefined;
    if (this.kept.has(value)) return this.cell("kept", value);
    if (value.opcode !== "phi" || !this.operands.isCarried(value)) return undefined;
    return this.cell(this.copied.has(value) && own !== "copy" ? "copy" : "phi", value);
  }

  variableOf(cell: Cell): Variable {
    return this.variables.get(cell) ?? [cell];
  }

  depthOf(variable: Variable): number {
    return depthOf(
      this.context,
      variable,
      this.statements.flat().filter((effect) => this.touches(effect, variable)),
    );
  }

  /** Whether one condition on data decides all the assignments to a variable. */
  isAssignedAlike(variable: Variable): boolean {
    const { domains, extent } = this.context;
    const assignments = this.statements.flat().filter(({ assigns }) => assigns && variable.includes(assigns.cell));
    const isPlain = ({ block, edge }: Effect): boolean =>
      block !== extent.exit && (edge === undefined || domains.turn(edge).isAffine);
    return assignments.every(isPlain) && new Set(assignments.map(({ block }) => this.operands.gate(block))).size === 1;
  }

  private cell(kind: Cell["kind"], value: Instruction): Cell {
    const { extent, symbols } = this.context;
    const key = `${kind} ${symbols.idOf(value)}`;
    let cell = this.cells.get(key);
    if (cell === undefined) {
      const block = kind === "result" ? extent.exit : value.block;
      // Phis hold their values from just before their block, and copies are taken of them before all else in it.
      const start = kind === "kept" && value.opcode !== "phi" ? extent.position(value) : extent.position(block) - 0.25;
      const position =
        kind === "phi"
          ? start - TICK
          : start + (kind === "result" ? 1 : kind === "kept" ? 0.125 : 0) + this.cells.size * TICK;
      cell = { kind, value, block, position };
      this.cells.set(key, cell);
    }
    return cell;
  }

  private assignmentsTo(cell: Cell, serial: number): Effect[] {
    const { extent, domains } = this.context;
    const { kind, value, block, position } = cell;
    if (kind !== "phi" || value.opcode !== "phi")
      return [
        {
          instruction: value,
          block,
          position,
          domain: this.operands.domainOf(block),
          assigns: { cell, value },
        },
      ];
    return this.operands.incoming(value).map(({ edge, value: input }) => {
      const source = this.operands.resolve(input);
      const loop = extent.loopHeadedBy(block);
      // Where the last iteration skips the back edge, the new value is better assigned where it is made.
      const isMade =
        this.operands.isOwn(source) &&
        !this.context.invariants.has(source) &&
        (source.opcode !== "phi" || !this.operands.isCarried(source));
      if (isMade && loop?.contains(source) && loop.isRotated() && !this.operands.hasEnded(source, edge.from))
        this.kept.add(source);
      const { terminator } = edge.from;
      const instruction = source.kind === "instruction" && extent.contains(source) ? source : terminator;
      const after = (extent.exits.successors(edge.from).indexOf(edge.to) * 1024 + serial + 1) * TICK;
      return {
        instruction,
        block: edge.from,
        edge,
        position: extent.position(terminator) + 0.25 + after,
        domain: domains.ofEdge(edge),
        assigns: { cell, value: input },
      };
    });
  }

  /** Finds all effects, starting from the stores, calls and results and following what they need. */
  private gather(results: readonly Instruction[]): void {
    this.cells = new Map();
    this.needs = new Map();
    this.results = results.map((value) => this.cell("result", value));
    const visit = (effect: Effect): void => {
      if (effect.domain.length > 0) this.needs.set(effect, this.needsOf(effect));
    };
    for (const effect of this.sideEffects) {
      if (this.kept.has(effect.instruction)) this.cell("kept", effect.instruction);
      else visit(effect);
    }
    let serial = 0;
    for (const cell of this.cells.values()) for (const effect of this.assignmentsTo(cell, serial++)) visit(effect);
  }

  private needsOf(effect: Effect): Needs {
    const { operands } = this;
    const needs: Needs = { computed: new Set(), read: new Set() };
    const values = new Set(operands.ofEffect(effect).map((value) => operands.resolve(value)));
    for (const value of values) {
      spend(1);
      if (!this.isComputedInside(value, effect)) continue;
      if (this.cellFor(value, effect) === undefined && !this.canSink(value, effect)) this.kept.add(value);
      const cell = this.cellFor(value, effect);
      if (cell !== undefined) needs.read.add(cell);
      else {
        needs.computed.add(value);
        for (const input of operands.ofInstruction(value)) values.add(operands.resolve(input));
      }
    }
    return needs;
  }

  private isComputedInside(value: Value, effect: Effect): value is Instruction {
    const { operands } = this;
    if (!operands.isOwn(value) || (value.block !== this.context.extent.exit && this.context.invariants.has(value)))
      return false;
    return operands.formula(value, effect.block) === undefined;
  }

  /** Whether an effect can compute a value of another loop. */
  private canSink(value: Instruction, effect: Effect): boolean {
    const { context, operands } = this;
    if (operands.hasEnded(value, effect.block)) return false;
    if (innermostLoop(context, value.block) === innermostLoop(context, effect.block)) return true;
    const cone = new Set([value]);
    for (const instruction of cone) {
      const isHeavy = isExpensive(instruction) || instruction.opcode === "phi" || cone.size > MAX_SUNK;
      if (isHeavy || operands.hasEnded(instruction, effect.block) || this.overwrites(instruction, effect).length > 0)
        return false;
      for (const input of operands.ofInstruction(instruction).map((operand) => operands.resolve(operand)))
        if (
          this.isComputedInside(input, effect) &&
          !this.kept.has(input) &&
          (input.opcode !== "phi" || !operands.isCarried(input))
        )
          cone.add(input);
    }
    return true;
  }

  /** The stores that may change what a load has read before `use` runs. */
  private overwrites(load: Instruction, use: Effect): Effect[] {
    const { context, arrays } = this;
    const [site] = arrays.sitesOf(load);
    if (load.opcode !== "load" || !arrays.groupOf(site).isWritten) return [];
    const place = { block: load.block, position: context.extent.position(load) };
    const rivals = this.rivals.get(load) ?? this.findRivals(site);
    this.rivals.set(load, rivals);
    return rivals.filter(
      (write) =>
        comesBetween(context, place, write, use) && mayClobber(arrays, arrays.sitesOf(write.instruction)[0], site),
    );
  }

  private findRivals(load: AccessSite): Effect[] {
    const { arrays } = this;
    const stores = this.stores.get(arrays.groupOf(load)) ?? [];
    return stores.filter(({ site }) => !liesBeside(site, load)).map(({ effect }) => effect);
  }

  /** The effects among `effects` that assign to a cell's variable before `use` has read the cell. */
  private reassignments(cell: Cell, use: Effect, effects: readonly Effect[]): Effect[] {
    const variable = this.variableOf(cell);
    return effects.filter(
      (write) =>
        write.assigns !== undefined &&
        variable.includes(write.assigns.cell) &&
        comesBetween(this.context, cell, write, use),
    );
  }

  /** The effects in order, without those that copy a variable to itself. */
  private effectiveEffects(): Effect[] {
    const all = [...this.needs.keys()].sort((a, b) => a.position - b.position);
    const copies = all.flatMap((effect): Copy[] => {
      const value = effect.assigns && this.operands.resolve(effect.assigns.value);
      const from = value && this.isComputedInside(value, effect) ? this.cellFor(value, effect) : undefined;
      const to = effect.assigns?.cell;
      return from && to && from.kind !== "copy" && to.kind !== "copy" && !this.unshared.has(from.value)
        ? [{ effect, from, to }]
        : [];
    });
    this.variables = shareVariables(this.context, [...this.cells.values()], copies);
    let idle = copies.filter(({ from, to }) => this.variableOf(from) === this.variableOf(to));
    for (;;) {
      const effects = all.filter((effect) => !idle.some((copy) => copy.effect === effect));
      const stillIdle = idle.filter(({ effect, from }) => this.reassignments(from, effect, effects).length === 0);
      if (stillIdle.length === idle.length) return effects;
      idle = stillIdle;
    }
  }

  /** Around a rotated loop, a variable gets its first value on the way in and on the way past. That is one effect. */
  private withoutSplitStarts(effects: readonly Effect[]): Effect[] {
    const { domains } = this.context;
    const result = [...effects];
    for (const skip of effects) {
      const { assigns, edge, block } = skip;
      if (assigns === undefined || edge === undefined || !result.includes(skip) || !domains.way(edge).isAffine)
        continue;
      const variable = this.variableOf(assigns.cell);
      const next = result.find((other) => other.position > skip.position && this.touches(other, variable));
      const isTwin =
        next?.assigns?.value === assigns.value &&
        variable.includes(next.assigns.cell) &&
        next.block.singlePredecessor === block;
      if (
        !isTwin ||
        !domains.isAffinelyReached(next.block) ||
        without(domains.of(block), [...skip.domain, ...next.domain]).length > 0
      )
        continue;
      const joined = {
        instruction: skip.instruction,
        block,
        position: skip.position,
        domain: domains.of(block),
        assigns,
      };
      this.needs.set(joined, this.needsOf(joined));
      result.splice(result.indexOf(next), 1);
      result.splice(result.indexOf(skip), 1, joined);
    }
    return result;
  }

  private touches(effect: Effect, variable: Variable): boolean {
    return [effect.assigns?.cell, ...(this.needs.get(effect)?.read ?? [])].some(
      (cell) => cell !== undefined && variable.includes(cell),
    );
  }

  /** Whether an effect is likely to have to run in the loop's order: it updates a variable, or is a scatter. */
  private isOrdered({ instruction, assigns }: Effect): boolean {
    if (assigns !== undefined) return assigns.cell.kind === "phi";
    return this.arrays
      .sitesOf(instruction)
      .some(({ offset, isWrite }) => isWrite && this.context.symbols.hasData(offset));
  }

  /** A store at an index from data must run in order. The work that does not depend on what is there need not. */
  private keepApartFromScatter(effect: Effect, computed: ReadonlySet<Instruction>): void {
    const { arrays, context, operands } = this;
    const { instruction } = effect;
    if (effect.assigns !== undefined || !this.isOrdered(effect)) return;
    const [site] = arrays.sitesOf(instruction);
    const ordered = new Set([instruction]);
    const operandsOf = (user: Instruction): Instruction[] =>
      user.operands.map((operand) => operands.resolve(operand)).filter((operand) => operands.isOwn(operand));
    for (const value of [...computed].sort((a, b) => context.extent.position(a) - context.extent.position(b))) {
      const isRead = value.opcode === "load" && arrays.groupOf(arrays.sitesOf(value)[0]) === arrays.groupOf(site);
      if (isRead || operandsOf(value).some((operand) => ordered.has(operand))) ordered.add(value);
    }
    for (const operand of [...ordered].flatMap(operandsOf))
      if (computed.has(operand) && !ordered.has(operand) && operand.type.kind === "float") this.kept.add(operand);
  }

  private group(): void {
    const { context } = this;
    const effects = this.withoutSplitStarts(this.effectiveEffects());
    const stretches = stretchesOf(context, effects);
    /** For each effect, the first that must be in its statement. */
    const firsts = effects.map((_, at) => at);
    const firstUsers = new Map<Instruction, Effect>();
    for (const [at, effect] of effects.entries()) {
      spend(effects.length);
      const joins = (others: readonly Effect[], { block }: { block: Effect["block"] }): boolean => {
        const isNear = (other: Effect): boolean =>
          stretches.get(other) === stretches.get(effect) && other.position < effect.position;
        const isCarriedIn = context.extent.loopsAround(effect.block).some((loop) => !loop.contains(block));
        if (others.length > 0 && (isCarriedIn || !others.every(isNear))) return false;
        firsts[at] = Math.min(firsts[at], ...others.map((other) => effects.indexOf(other)));
        return true;
      };
      const { computed, read } = this.needs.get(effect) ?? { computed: new Set<Instruction>(), read: [] };
      const repeated = [...computed].flatMap((instruction) => firstUsers.get(instruction) ?? []);
      if (repeated.length > MAX_REPEATED) joins(repeated, effect);
      if (computed.size > MAX_REPEATED) this.keepApartFromScatter(effect, computed);
      for (const instruction of computed) {
        const first = firstUsers.get(instruction) ?? effect;
        firstUsers.set(instruction, first);
        const sharers = first !== effect && isExpensive(instruction) ? [first] : [];
        if (!joins([...this.overwrites(instruction, effect), ...sharers], instruction)) this.kept.add(instruction);
      }
      const stretch = effects.filter((other) => stretches.get(other) === stretches.get(effect));
      const arms = alternativesOf(context, this.arrays, effect, stretch) ?? [];
      joins(
        arms.filter(({ position }) => position < effect.position),
        effect,
      );
      for (const cell of read)
        if (!joins(this.reassignments(cell, effect, effects), cell))
          (cell.kind === "phi" ? this.copied : this.unshared).add(cell.value);
    }
    const lengths = new Map(
      groupBy(effects, (effect) => stretches.get(effect)).map((all) => [stretches.get(all[0]), all.length]),
    );
    for (const [at, effect] of effects.entries()) {
      const stretch = stretches.get(effect);
      const isLong = (lengths.get(stretch) ?? 0) > MAX_STRETCH && stretch !== at;
      if (isLong && this.isOrdered(effect) === this.isOrdered(effects[at - 1]))
        firsts[at] = Math.min(firsts[at], at - 1);
    }
    this.statements = [];
    for (let end = effects.length, start = end - 1; end > 0; end = start--) {
      for (let at = end - 1; at >= start; at--) start = Math.min(start, firsts[at]);
      this.statements.unshift(effects.slice(start, end));
    }
  }
}
