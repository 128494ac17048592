/** Turns scalar evolutions back into instructions. */
import { isAffine, type ScalarEvolution, type Scev, type ScevRecurrence } from "../../analysis/index.ts";
import { constInt, type Instruction, IRBuilder, i8, type Value } from "../../ir/index.ts";
import { isWellDefined } from "../simplify/facts.ts";
import { prependPhi } from "./make.ts";

/**
 * Expands expressions before one instruction, each subexpression once. The code carries no flags and cannot trap, so
 * it may run where the original did not.
 */
export class Expander {
  private readonly builder: IRBuilder;
  private readonly expanded = new Map<Scev, Value>();

  constructor(
    private readonly evolution: ScalarEvolution,
    private readonly position: Instruction,
  ) {
    this.builder = new IRBuilder(position);
  }

  /** Makes `value` stand for `expression`: a counter in its new form, say, or a load that was hoisted. */
  bind(expression: Scev, value: Value): void {
    this.expanded.set(expression, value);
  }

  /** Whether the values in it exist here, and its recurrences are affine ones of simplified loops around here. */
  canExpand(expression: Scev): boolean {
    if (this.expanded.has(expression)) return true;
    if (expression.kind === "unknown")
      return this.evolution.loops.dominators.isAvailableAt(expression.value, this.position);
    if (expression.kind !== "addrec") return expression.operands.every((operand) => this.canExpand(operand));
    const { loop, operands } = expression;
    const preheader = loop.preheader();
    if (preheader === null || loop.latch() === null || !isAffine(expression) || !loop.contains(this.position))
      return false;
    const outside = new Expander(this.evolution, preheader.terminator);
    return operands.every((operand) => outside.canExpand(operand));
  }

  expand(expression: Scev): Value {
    let value = this.expanded.get(expression);
    if (value === undefined) {
      value = this.build(expression);
      this.expanded.set(expression, value);
    }
    return value;
  }

  private build(expression: Scev): Value {
    const { builder } = this;
    if (expression.kind === "constant") return constInt(expression.type, expression.value);
    if (expression.kind === "unknown") return expression.value;
    if (expression.kind === "addrec") return this.recurrence(expression);
    const { kind, type } = expression;
    const operands = expression.operands.map((operand) => this.expand(operand));
    switch (kind) {
      case "add":
      case "mul": {
        const base = operands.find((operand) => operand.type.kind === "ptr");
        // A step may be poison in a loop that never takes it, and zero times poison is poison.
        const freezes = kind === "mul" && operands.filter((operand) => operand.kind !== "int").length > 1;
        const terms = operands
          .filter((operand) => operand !== base)
          .map((term) => (freezes ? this.frozen(term) : term));
        const result = terms.reduceRight((a, b) => builder.binary(kind, a, b));
        return base === undefined ? result : builder.gep(i8, base, [result]);
      }
      case "udiv": {
        const [dividend, divisor] = operands;
        if (divisor.kind === "int" && !divisor.isZero) return builder.udiv(dividend, divisor);
        return builder.udiv(dividend, builder.intrinsic("umax", [type], [this.frozen(divisor), constInt(type, 1)]));
      }
      case "trunc":
      case "zext":
      case "sext":
      case "ptrtoint":
        return builder.cast(kind, operands[0], type);
      default:
        // A loop with two exits has the lesser count even when the other is poison.
        return operands
          .map((operand) => this.frozen(operand))
          .reduceRight((a, b) => builder.intrinsic(kind, [type], [a, b]));
    }
  }

  private frozen(value: Value): Value {
    return isWellDefined(value) ? value : this.builder.freeze(value);
  }

  private recurrence({ loop, start, step, type }: ScevRecurrence): Value {
    const [preheader, latch] = [loop.preheader(), loop.latch()];
    if (preheader === null || latch === null) throw new Error("a recurrence can be expanded only in a simplified loop");
    const outside = new Expander(this.evolution, preheader.terminator);
    const [first, stride] = [outside.expand(start), outside.expand(step)];
    const phi = prependPhi(loop.header, type, "indvar");
    const builder = new IRBuilder(latch.terminator);
    const next =
      type.kind === "ptr" ? builder.gep(i8, phi, [stride], "indvar.next") : builder.add(phi, stride, "indvar.next");
    for (const source of loop.header.predecessors) phi.addIncoming(source === preheader ? first : next, source);
    return phi;
  }
}
