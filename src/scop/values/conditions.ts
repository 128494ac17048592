/** Conditions as sets: where among the counters and invariants an `i1` is true. */
import {
  type BasicBlock,
  type ICmpInst,
  type Instruction,
  type IntPredicate,
  inverseIntPredicate,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { MAX_CASES, whereNonNegative } from "../algebra/cases.ts";
import { coalesce, EVERYWHERE, intersect, unite, without } from "../algebra/sets.ts";
import type { Union } from "../algebra/symbols.ts";
import { negate, plus } from "../algebra/terms.ts";
import type { FlowEdge } from "../flow/extent.ts";
import { add, asConstant, constant, type Polynomial, stride, subtract } from "../polynomial.ts";
import type { Context } from "./context.ts";
import { type Integer, interpret, type Need, needsOf, strictNeeds, widthOf } from "./integer.ts";

/** Its constraints are any polynomials, of data too. */
export interface Condition {
  readonly holds: Union;
  readonly needs: readonly Need[];
}

/**
 * The loop that a condition keeps going. Wrapping past its bound is assumed away, so that the set is convex. That is
 * only for a condition whose failure ends the loop, which one of several alternatives does not.
 */
export interface Stepping {
  readonly counter: number;
  readonly start: Polynomial;
}

/** A condition that is asked for, at the instruction that uses it. */
interface Question {
  readonly user: Instruction;
  readonly sense: boolean;
  readonly stepping?: Stepping | undefined;
  /** How many more instructions may be followed, for this and the other parts of the whole condition. */
  readonly allowance: { left: number };
}

/** How many instructions are followed for one condition, counting each as often as it is used. */
const MAX_FOLLOWED = 200;

export class Conditions {
  constructor(private readonly context: Context) {}

  of(value: Value, user: Instruction): Condition {
    return this.answer(value, { user, sense: true, allowance: { left: MAX_FOLLOWED } });
  }

  /** Where a branch takes an edge, given that its block runs. */
  ofEdge({ from, to }: FlowEdge, stepping?: Stepping): Condition {
    const user = from.terminator;
    if (user.opcode === "br" && user.condition !== null && user.trueTarget !== user.falseTarget)
      return this.answer(user.condition, {
        user,
        sense: user.trueTarget === to,
        stepping,
        allowance: { left: MAX_FOLLOWED },
      });
    if (user.opcode !== "switch") return { holds: EVERYWHERE, needs: [] };
    const chooser = this.context.values.number(user.condition, true, user);
    const isDefault = user.defaultTarget === to;
    const listed = user.cases.filter(({ target }) => (target === to) !== isDefault);
    const points = listed.flatMap(({ value }) => this.whereZero(subtract(chooser.value, constant(value.value))));
    return { holds: isDefault ? without(EVERYWHERE, points) : coalesce(points), needs: strictNeeds(user, [chooser]) };
  }

  isAffine({ holds }: Condition): boolean {
    return holds.every((piece) => piece.every((constraint) => this.context.symbols.isAffine(constraint)));
  }

  private answer(value: Value, question: Question): Condition {
    const { context } = this;
    if (value.kind === "int") return { holds: value.isZero === question.sense ? [] : EVERYWHERE, needs: [] };
    const isFollowed =
      value.kind === "instruction" &&
      context.isLasting(value) &&
      !context.opaque.has(value) &&
      this.isVisible(value, question.user.block) &&
      question.allowance.left-- > 0;
    const followed = isFollowed ? context.nested(value, () => this.follow(value, question)) : undefined;
    if (followed !== undefined && followed.holds.length <= MAX_CASES) return followed;
    const bit = context.values.unknown(value, false).value;
    return { holds: [[question.sense ? plus(bit, -1) : negate(bit)]], needs: [] };
  }

  /** A condition from a loop that has ended speaks of a counter that is gone. */
  private isVisible(value: Instruction, block: BasicBlock): boolean {
    const { extent } = this.context;
    const isComparison = value.opcode === "icmp";
    return extent.contains(value)
      ? extent.loopsAround(value.block).every((loop) => loop.contains(block))
      : isComparison;
  }

  private follow(value: Instruction, question: Question): Condition | undefined {
    const [first, second, third] = value.operands;
    const opposite = { ...question, sense: !question.sense };
    const both = (a: Value, b: Value, isAnd: boolean, ofFirst = question): Condition => {
      const needsBoth = isAnd === question.sense;
      const stepping = needsBoth ? question.stepping : undefined;
      const [left, right] = [this.answer(a, { ...ofFirst, stepping }), this.answer(b, { ...question, stepping })];
      const holds = needsBoth ? intersect(left.holds, right.holds) : coalesce(unite(left.holds, right.holds));
      return { holds, needs: needsOf(left, right) };
    };
    switch (value.opcode) {
      case "icmp":
        return this.compare(value, question);
      case "and":
      case "or":
        return both(first, second, value.opcode === "and");
      case "xor":
        return second.kind === "int"
          ? this.answer(first, { ...question, sense: question.sense === second.isZero })
          : undefined;
      case "select":
        if (third.kind === "int") return both(first, second, third.isZero, third.isZero ? question : opposite);
        return second.kind === "int"
          ? both(first, third, second.isZero, second.isZero ? opposite : question)
          : undefined;
      case "phi":
        return this.merge(value, question);
      default:
        return undefined;
    }
  }

  /** The result of `&&` or `||` where they are still branches. */
  private merge(phi: PhiInst, question: Question): Condition | undefined {
    const { extent, domains } = this.context;
    const edges = extent.edgesInto(phi.block);
    if (extent.loopHeadedBy(phi.block) !== undefined || edges.some((edge) => extent.sourceNode(edge) !== edge.from))
      return undefined;
    if (!edges.every((edge) => domains.way(edge).isAffine)) return undefined;
    const alternatives = phi.operands.filter((input) => input.kind !== "int" || input.isZero !== question.sense);
    const stepping = alternatives.length === 1 ? question.stepping : undefined;
    const inputs = edges.map(({ from }) => this.answer(phi.incomingValueFor(from), { ...question, stepping }));
    return {
      holds: coalesce(edges.flatMap((edge, at) => intersect(domains.way(edge).where, inputs[at].holds))),
      needs: needsOf(...inputs),
    };
  }

  private compare(compare: ICmpInst, { sense, stepping }: Question): Condition | undefined {
    const { symbols } = this.context;
    const predicate = sense ? compare.predicate : inverseIntPredicate(compare.predicate);
    const isUnsigned = predicate.startsWith("u") && compare.lhs.type.kind === "int";
    const isNarrow = isUnsigned && widthOf(compare.lhs) < 32;
    const operands = this.operands(compare, !isNarrow);
    if (operands === undefined) return undefined;
    const [left, right] = operands.map(({ value }) => value);
    const needs = (...more: Polynomial[]): Need[] => strictNeeds(compare, operands, ...more);
    if (predicate === "eq" || predicate === "ne") {
      const { holds, more } = this.equality(subtract(left, right), predicate, stepping);
      return { holds, needs: needs(...more) };
    }
    const [lesser, greater] = predicate[1] === "l" ? [left, right] : [right, left];
    const ordered = whereNonNegative(symbols, plus(subtract(greater, lesser), predicate.endsWith("t") ? -1 : 0));
    if (!isUnsigned || isNarrow) return { holds: ordered, needs: needs() };
    // `(unsigned)x < w` is the usual test for `0 <= x < w`, so only the bound is assumed not to be negative.
    const isBound = (side: Polynomial): boolean =>
      symbols.countersIn(side).length === 0 && (asConstant(side) ?? 0n) >= 0n;
    if (symbols.isInvariant(subtract(left, right))) return { holds: ordered, needs: needs(left, right) };
    if (isBound(greater) && !symbols.isInvariant(lesser))
      return { holds: intersect(whereNonNegative(symbols, lesser), ordered), needs: needs(greater) };
    if (!isBound(lesser) || stepping !== undefined) return { holds: ordered, needs: needs(left, right) };
    return {
      holds: [
        ...without(EVERYWHERE, whereNonNegative(symbols, greater)),
        ...intersect(whereNonNegative(symbols, greater), ordered),
      ],
      needs: needs(lesser),
    };
  }

  /** Two numbers that compare as the operands do. */
  private operands(compare: ICmpInst, signed: boolean): Integer[] | undefined {
    const { values, symbols, invariants, layout } = this.context;
    const { lhs, rhs, block } = compare;
    if (lhs.type.kind === "int")
      return lhs.type.bits > 64 ? undefined : [lhs, rhs].map((operand) => values.number(operand, signed, compare));
    if (lhs.type.kind !== "ptr" || invariants.has(compare) || compare.predicate.startsWith("s")) return undefined;
    const [left, right] = [values.at(lhs, block), values.at(rhs, block)];
    const [from, to] = [left.root, right.root];
    if (
      from === undefined ||
      to === undefined ||
      ![from, to].every((root) => (from === to || invariants.has(root)) && root.kind !== "null")
    )
      return undefined;
    const gap = symbols.distance(from, to);
    const width = layout.indexType(lhs.type.addressSpace).bits;
    return [left, { ...right, value: add(right.value, gap) }].map((offset) => interpret(offset, width, true, compare));
  }

  private whereZero(value: Polynomial): Union {
    const { symbols } = this.context;
    return intersect(whereNonNegative(symbols, value), whereNonNegative(symbols, negate(value)));
  }

  private equality(
    difference: Polynomial,
    predicate: IntPredicate,
    stepping: Stepping | undefined,
  ): { holds: Union; more: Polynomial[] } {
    const { symbols } = this.context;
    const slope = stepping === undefined ? [] : stride(difference, stepping.counter);
    if (predicate === "ne" && stepping !== undefined && slope.length > 0 && symbols.isInvariant(slope)) {
      // The counter starts on the near side of its bound, and meets it exactly.
      const rises = slope.every(({ coefficient }) => coefficient > 0n);
      const [gap, step] = rises ? [negate(difference), slope] : [difference, negate(slope)];
      const initial = symbols.replace(gap, stepping.counter, stepping.start);
      return {
        holds: whereNonNegative(symbols, plus(gap, -1)),
        more: [initial, negate(symbols.division("remainder", initial, step))],
      };
    }
    const [term] = difference;
    if (
      difference.length === 1 &&
      term.variables.length === 1 &&
      term.coefficient > 0n &&
      symbols.isInvariant(difference)
    )
      return { holds: [[predicate === "eq" ? negate(difference) : plus(difference, -1)]], more: [difference] };
    const zero = this.whereZero(difference);
    return { holds: predicate === "eq" ? zero : without(EVERYWHERE, zero), more: [] };
  }
}
