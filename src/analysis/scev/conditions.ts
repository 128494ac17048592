/** Branch conditions, taken apart into comparisons. */
import { type BasicBlock, type IntPredicate, inverseIntPredicate, isOpcode, type Value } from "../../ir/index.ts";
import type { Scev, Sign } from "./expressions.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

const MAX_CONJUNCTS = 16;
/** How far up the dominator tree to look for guards. */
const MAX_GUARD_DISTANCE = 32;

/** An `i1` and the value that it has. */
export interface Literal {
  readonly condition: Value;
  readonly truth: boolean;
}

export interface Comparison<Operand> {
  readonly predicate: IntPredicate;
  readonly left: Operand;
  readonly right: Operand;
}

/** `lower + gap <= upper`, between the numbers that the two are when read by `sign`. */
export interface Ordering<Operand> {
  readonly lower: Operand;
  readonly upper: Operand;
  readonly gap: bigint;
  readonly sign: Sign;
}

/** Null for `eq` and `ne`. */
export function orderingOf<Operand>({ predicate, left, right }: Comparison<Operand>): Ordering<Operand> | null {
  if (predicate === "eq" || predicate === "ne") return null;
  const [lower, upper] = predicate[1] === "l" ? [left, right] : [right, left];
  return { lower, upper, gap: predicate[2] === "t" ? 1n : 0n, sign: predicate[0] === "s" ? "signed" : "unsigned" };
}

function splitLiteral({ condition, truth }: Literal): Literal[] | null {
  if (condition.kind !== "instruction") return null;
  const is = (value: Value, bit: boolean): boolean => value.kind === "int" && value.isZero !== bit;
  const both = (...parts: Value[]): Literal[] => parts.map((part) => ({ condition: part, truth }));
  if (condition.opcode === "xor" && is(condition.rhs, true)) return [{ condition: condition.lhs, truth: !truth }];
  if (condition.opcode === (truth ? "and" : "or")) return both(condition.lhs, condition.rhs);
  if (condition.opcode !== "select") return null;
  const [taken, other] = truth
    ? [condition.trueValue, condition.falseValue]
    : [condition.falseValue, condition.trueValue];
  return is(other, !truth) ? both(condition.condition, taken) : null;
}

/** Literals that all hold exactly when `literal` does, in the order of their evaluation. */
export function conjunctsOf(literal: Literal): Literal[] {
  const conjuncts: Literal[] = [];
  const pending = [literal];
  for (let next = pending.pop(), splits = 0; next !== undefined; next = pending.pop()) {
    const parts = splits++ < MAX_CONJUNCTS ? splitLiteral(next) : null;
    if (parts === null) conjuncts.push(next);
    else pending.push(...parts.reverse());
  }
  return conjuncts;
}

export function comparisonOf(se: ScalarEvolution, { condition, truth }: Literal): Comparison<Value> | null {
  if (!isOpcode(condition, "icmp") || !se.isAnalysable(condition.lhs.type)) return null;
  const predicate = truth ? condition.predicate : inverseIntPredicate(condition.predicate);
  return { predicate, left: condition.lhs, right: condition.rhs };
}

/** The comparisons that the branches on the way to `block` have established. Pointers are given as integers. */
export function guardsOf(se: ScalarEvolution, block: BasicBlock): Comparison<Scev>[] {
  const guards: Comparison<Scev>[] = [];
  let below = block;
  for (let distance = 0; distance < MAX_GUARD_DISTANCE; distance++) {
    const above = se.dominators.immediateDominator(below);
    if (above === null) break;
    const branch = above.last;
    if (branch?.opcode === "br" && branch.condition !== null && se.dominators.edgeDominates(above, below, below)) {
      for (const literal of conjunctsOf({ condition: branch.condition, truth: branch.trueTarget === below })) {
        const comparison = comparisonOf(se, literal);
        if (comparison === null) continue;
        const [left, right] = [comparison.left, comparison.right].map((value) => se.toInteger(se.get(value)));
        guards.push({ predicate: comparison.predicate, left, right });
      }
    }
    below = above;
  }
  return guards;
}
