/** How each value of an extent is made, and from what: the one account that planning and building both follow. */

import { type BasicBlock, type Instruction, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
import { EVERYWHERE } from "../algebra/sets.ts";
import { conjunctionKey, type Union } from "../algebra/symbols.ts";
import type { FlowEdge } from "../flow/extent.ts";
import { takesAnyOperands } from "../flow/screen.ts";
import type { Arrays } from "../memory/arrays.ts";
import type { AccessSite } from "../memory/sites.ts";
import type { Polynomial } from "../polynomial.ts";
import type { Context } from "../values/context.ts";
import type { Evaluation } from "../values/evaluator.ts";
import type { Need } from "../values/integer.ts";
import type { Effect } from "./effects.ts";

export class Operands {
  private readonly carried = new Map<PhiInst, boolean>();
  private readonly meetable = new Map<string, boolean>();

  constructor(
    private readonly context: Context,
    private readonly arrays: Arrays,
  ) {}

  /** Looks through phis that have only one input. */
  resolve(value: Value): Value {
    const { extent } = this.context;
    let resolved = value;
    while (
      resolved.kind === "instruction" &&
      resolved.opcode === "phi" &&
      this.isOwn(resolved) &&
      extent.loopHeadedBy(resolved.block) === undefined
    ) {
      const inputs = new Set(this.incoming(resolved).map((input) => input.value));
      if (inputs.size !== 1) break;
      [resolved] = inputs;
    }
    return resolved;
  }

  isOwn(value: Value): value is Instruction {
    const { extent } = this.context;
    return (isOpcode(value, "phi") && value.block === extent.exit) || extent.contains(value);
  }

  incoming(phi: PhiInst): { edge: FlowEdge; value: Value }[] {
    const { extent } = this.context;
    const latch = extent.loopHeadedBy(phi.block)?.latch();
    const edges = [...extent.edgesInto(phi.block), ...(latch ? [{ from: latch, to: phi.block }] : [])];
    return edges.map((edge) => ({ edge, value: phi.incomingValueFor(edge.from) }));
  }

  hasEnded(instruction: Instruction, block: BasicBlock): boolean {
    return !this.context.extent.loopsAround(instruction.block).every((loop) => loop.contains(block));
  }

  /** A formula for a variable that steps with a counter, or for what a loop has left in an integer or a pointer. */
  formula(instruction: Instruction, block: BasicBlock): Evaluation | undefined {
    const { extent, values, symbols, invariants } = this.context;
    const { type } = instruction;
    if (
      type.kind === "float" ||
      type.kind === "vector" ||
      (type.kind === "int" && (type.bits === 1 || type.bits > 64)) ||
      !extent.contains(instruction)
    )
      return undefined;
    const isInduction = instruction.opcode === "phi" && extent.loopHeadedBy(instruction.block) !== undefined;
    const isDigit = (): boolean =>
      /^[su](div|rem)$/.test(instruction.opcode) &&
      this.arrays.flatLoops.takesApart(values.at(instruction, block).value);
    if (!isInduction && !this.hasEnded(instruction, block) && !isDigit()) return undefined;
    const formula = values.at(instruction, block);
    const parts = [formula.value, ...formula.needs.map(({ constraint }) => constraint)];
    const isSelf = symbols.hasData(...parts) || (formula.root !== undefined && !invariants.has(formula.root));
    return isSelf || !this.canMeet(formula.needs, block) ? undefined : formula;
  }

  domainOf(block: BasicBlock): Union {
    const { extent, domains } = this.context;
    return block === extent.exit ? EVERYWHERE : domains.of(block);
  }

  private canMeet(needs: readonly Need[], block: BasicBlock): boolean {
    const { symbols, assumptions } = this.context;
    if (needs.length === 0) return true;
    const key = `${symbols.idOf(block)} ${conjunctionKey(needs.map(({ constraint }) => constraint))}`;
    const verdict = this.meetable.get(key) ?? assumptions.canMeet(needs, this.domainOf(block), block.terminator);
    this.meetable.set(key, verdict);
    return verdict;
  }

  /** Whether a phi needs a variable. Otherwise it is a select. */
  isCarried(phi: PhiInst): boolean {
    const { extent, domains } = this.context;
    let verdict = this.carried.get(phi);
    if (verdict === undefined) {
      const { block } = phi;
      const between = extent.instructions.slice(
        extent.position(extent.immediateDominator(block).terminator),
        extent.position(block),
      );
      const followsLoop = between.some((other) => other.block !== extent.entry && this.hasEnded(other, block));
      const updatesCarried = (): boolean =>
        this.incoming(phi).every(({ edge }) => domains.way(edge).isAffine) &&
        this.incoming(phi).some(({ value }) => {
          const input = this.resolve(value);
          return (
            this.isOwn(input) &&
            input.opcode === "phi" &&
            this.formula(input, block) === undefined &&
            this.isCarried(input)
          );
        });
      verdict = block === extent.exit || extent.loopHeadedBy(block) !== undefined || followsLoop || updatesCarried();
      this.carried.set(phi, verdict);
    }
    return verdict;
  }

  /** What an effect computes with, and the conditions under which it does. */
  ofEffect({ instruction, block, edge, assigns }: Effect): Value[] {
    const conditions = edge === undefined ? this.conditionsOf(block) : this.conditionsOnEdges([edge], undefined);
    if (assigns !== undefined) return [assigns.value, ...conditions];
    const sites = this.arrays.sitesOf(instruction);
    if (sites.length === 0) return [instruction];
    const stored =
      instruction.opcode === "store" ? [instruction.value] : sites.length === 1 ? [instruction.operand(1)] : [];
    return [...stored, ...sites.flatMap((site) => this.ofAddress(site)), ...conditions];
  }

  ofInstruction(instruction: Instruction): Value[] {
    const { block } = instruction;
    if (instruction.opcode === "phi") {
      const incoming = this.incoming(instruction);
      const above = this.context.extent.immediateDominator(block);
      return [
        ...incoming.map(({ value }) => value),
        ...this.conditionsOnEdges(
          incoming.map(({ edge }) => edge),
          above,
        ),
      ];
    }
    if (instruction.opcode === "load")
      return [...this.ofAddress(this.arrays.sitesOf(instruction)[0]), ...this.conditionsOf(block)];
    return [...instruction.operands, ...(takesAnyOperands(instruction) ? [] : this.conditionsOf(block))];
  }

  private ofAddress({ root, offset }: AccessSite): Value[] {
    return [root, ...this.dataIn(offset)];
  }

  private dataIn(polynomial: Polynomial): Value[] {
    const { symbols } = this.context;
    return symbols.sourcesOf(polynomial).flatMap((id) => {
      const definition = symbols.definition(id);
      return definition.kind === "data" ? [definition.value] : [];
    });
  }

  /** The first of the nodes that are reached exactly when `block` is. */
  gate(block: BasicBlock): BasicBlock {
    const { extent } = this.context;
    let node = block;
    for (let anchor = extent.anchor(node); anchor !== undefined; anchor = extent.anchor(node)) node = anchor;
    return node;
  }

  private conditionsOf(block: BasicBlock): Value[] {
    const { extent, domains } = this.context;
    if (block === extent.exit || domains.isAffinelyReached(block)) return [];
    return this.conditionsOnEdges(extent.edgesInto(this.gate(block)), undefined);
  }

  /** The data that decides whether the edges are taken, once `given` has been reached. */
  private conditionsOnEdges(edges: readonly FlowEdge[], given: BasicBlock | undefined): Value[] {
    const { extent, domains } = this.context;
    const all = new Set(edges);
    for (const edge of all) {
      const gate = this.gate(edge.from);
      if (given === undefined || gate !== this.gate(given))
        for (const earlier of extent.edgesInto(gate)) all.add(earlier);
    }
    return [...all].filter((edge) => !domains.turn(edge).isAffine).map(({ from }) => from.terminator.operand(0));
  }
}
