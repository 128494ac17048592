/** The loops that scan a schedule tree: plain immutable data. All arithmetic is over unbounded integers. */
import type { UnionAffine } from "../../presburger/union-affine.ts";

/** A parameter, or the iterator of an enclosing loop. */
export interface NameExpr {
  readonly kind: "name";
  readonly name: string;
}

/** `constant + sum(coefficient * term)`. No term is itself linear. With no terms, this is an integer. */
export interface LinearExpr {
  readonly kind: "linear";
  readonly constant: bigint;
  readonly terms: readonly LinearTerm[];
}

export interface LinearTerm {
  readonly coefficient: bigint;
  readonly term: AstExpr;
}

export interface ExtremumExpr {
  readonly kind: "min" | "max";
  /** Two or more. */
  readonly operands: readonly AstExpr[];
}

/** The quotient rounded down, or the remainder that goes with it, which lies in `[0, divisor)`. */
export interface DivisionExpr {
  readonly kind: "floorDiv" | "mod";
  readonly dividend: AstExpr;
  /** At least 2. */
  readonly divisor: bigint;
  /** C's `/` and `%` give the same value: the dividend is known to be non-negative, or a multiple of the divisor. */
  readonly truncates: boolean;
}

export type AstExpr = NameExpr | LinearExpr | ExtremumExpr | DivisionExpr;

export interface Comparison {
  readonly kind: "compare";
  readonly operator: "<=" | ">=" | "==";
  readonly left: AstExpr;
  readonly right: AstExpr;
}

/** Operands have no effects and cannot fail, so they may be evaluated eagerly. */
export interface Connective {
  readonly kind: "and" | "or";
  /** Two or more. */
  readonly operands: readonly AstCondition[];
}

export type AstCondition = Comparison | Connective;

/** `for (iterator = lower; iterator <= upper; iterator += step) body`. Neither bound mentions the iterator. */
export interface ForNode {
  readonly kind: "for";
  /** `c0`, `c1`, ... by schedule depth; never the name of a parameter or of an enclosing iterator. */
  readonly iterator: string;
  readonly lower: AstExpr;
  /** Inclusive. Undefined when the domain is unbounded and the loop never ends. */
  readonly upper: AstExpr | undefined;
  /** Positive. */
  readonly step: bigint;
  readonly body: AstNode;
  /** How many band members lie above the one that this loop scans. */
  readonly depth: number;
  /** The band member that the loop scans, or undefined for a loop over a statement's own counter at a leaf. */
  readonly schedule: UnionAffine | undefined;
  /** The member is coincident: iterations may run in any order, or at once. */
  readonly parallel: boolean;
  /** Only reductions order the iterations. */
  readonly reduction: boolean;
  /** The band member's `tag`. */
  readonly tag: unknown;
}

export interface IfNode {
  readonly kind: "if";
  readonly condition: AstCondition;
  readonly body: AstNode;
  readonly otherwise: AstNode | undefined;
}

/** No child is a block. An empty block appears only as the whole AST. */
export interface BlockNode {
  readonly kind: "block";
  readonly children: readonly AstNode[];
}

export interface AstMarkNode {
  readonly kind: "mark";
  readonly name: string;
  /** The mark node's `tag`. */
  readonly tag: unknown;
  readonly body: AstNode;
}

/** One instance of a statement. */
export interface CallNode {
  readonly kind: "call";
  readonly statement: string;
  /** The statement's own counters, in terms of the enclosing iterators and the parameters. */
  readonly counters: readonly AstExpr[];
}

export type AstNode = ForNode | IfNode | BlockNode | AstMarkNode | CallNode;
