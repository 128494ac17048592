/**
 * Closed forms of integer and pointer values (van Engelen, "Efficient Symbolic Analysis for Optimizing Compilers",
 * 2001). Expressions are interned, so `===` compares them. Arithmetic wraps at the expression's width.
 */
import type { Type, Value } from "../../ir/index.ts";
import type { Loop } from "../loops.ts";

interface Node<Kind extends string> {
  readonly kind: Kind;
  /** An integer type, or a pointer type for a base plus an offset. */
  readonly type: Type;
  /** In bits. A pointer has the width of its offsets. */
  readonly width: number;
  readonly operands: readonly Scev[];
  /** Unique within one analysis. */
  readonly id: number;
  /** The number of nodes when written out as a tree. */
  readonly size: number;
}

export interface ScevConstant extends Node<"constant"> {
  /** Read as signed. */
  readonly value: bigint;
}

/** A value that has no closed form. */
export interface ScevUnknown extends Node<"unknown"> {
  readonly value: Value;
}

/** A constant operand comes first. A sum has at most one pointer operand, and a product none. */
export type ScevArithmetic = Node<"add" | "mul">;

/** Operands: dividend, divisor. */
export type ScevDivision = Node<"udiv">;

export type ScevMinMax = Node<"smax" | "smin" | "umax" | "umin">;

/** One operand. That of `ptrtoint` is an unknown. */
export type ScevCast = Node<"trunc" | "zext" | "sext" | "ptrtoint">;

/**
 * `{start,+,step}<loop>` is `start` in the first iteration and grows by `step` in each. After the loop it keeps its
 * last value. Both are known before the loop, unless the step is itself a recurrence of the same loop.
 */
export interface ScevRecurrence extends Node<"addrec"> {
  readonly start: Scev;
  readonly step: Scev;
  readonly loop: Loop;
}

export type Scev = ScevConstant | ScevUnknown | ScevArithmetic | ScevDivision | ScevMinMax | ScevCast | ScevRecurrence;

/** How the bits of a value are read. */
export type Sign = "signed" | "unsigned";

/** A value whose expression would be larger stays unknown. This also bounds every recursion over an expression. */
export const MAX_SIZE = 256;

export function someSubexpression(expression: Scev, test: (part: Scev) => boolean): boolean {
  return test(expression) || expression.operands.some((operand) => someSubexpression(operand, test));
}

export function isRecurrenceOf(expression: Scev, loop: Loop): expression is ScevRecurrence {
  return expression.kind === "addrec" && expression.loop === loop;
}

/** Whether the step is the same in every iteration. */
export function isAffine(recurrence: ScevRecurrence): boolean {
  return !isRecurrenceOf(recurrence.step, recurrence.loop);
}

export function constantOf(expression: Scev): bigint | null {
  return expression.kind === "constant" ? expression.value : null;
}

/** The unknown pointer that a pointer expression is an offset from. */
export function pointerBase(pointer: Scev): ScevUnknown {
  if (pointer.kind === "unknown") return pointer;
  const inner = pointer.operands.find((operand) => operand.type.kind === "ptr");
  if (inner === undefined) throw new Error(`an expression of type ${pointer.type} has no pointer base`);
  return pointerBase(inner);
}

/** Whether it has one value throughout a run of `loop`. */
export function isInvariantIn(expression: Scev, loop: Loop): boolean {
  return !someSubexpression(expression, (part) =>
    part.kind === "addrec" ? loop.contains(part.loop) : part.kind === "unknown" && !loop.isInvariant(part.value),
  );
}

/** How many of the lowest bits are certainly zero. */
export function trailingZeros(expression: Scev): number {
  const { width } = expression;
  const counts = expression.operands.map(trailingZeros);
  switch (expression.kind) {
    case "constant":
      return expression.value === 0n ? width : (expression.value & -expression.value).toString(2).length - 1;
    case "mul":
      return Math.min(
        width,
        counts.reduce((sum, count) => sum + count),
      );
    case "unknown":
    case "udiv":
      return 0;
    default:
      return Math.min(width, ...counts);
  }
}
