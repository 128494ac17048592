/**
 * Bounds, conditions, indices and masks as IR. Bounds and counters are all `i64`. Each part of an expression is
 * computed once, in the outermost loop where its value is fixed; nothing here can trap.
 */

import {
  type BasicBlock,
  constInt,
  constPoison,
  constVector,
  type IntType,
  type IRBuilder,
  i1,
  i8,
  i32,
  i64,
  type Value,
  vectorType,
} from "../ir/index.ts";
import { exprOf, isLinearIn, mentions, minus, namesIn } from "../lower/expressions.ts";
import { LANE } from "../lower/nest.ts";
import { substituteCondition } from "../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr, Comparison, DivisionExpr } from "../schedule/ast/nodes.ts";
import { printCondition, printExpr } from "../schedule/ast/print-c.ts";
import {
  asConstant,
  constantTerm,
  involves,
  type Polynomial,
  polynomialKey,
  stride,
  type Term,
  ZERO,
} from "../scop/polynomial.ts";
import { Atoms, atLane, LANE_VARIABLE } from "./atoms.ts";

/** Beyond this distance from a tile, all its lanes compare alike. */
const MASK_REACH = 1 << 24;

interface Frame {
  readonly iterator: string;
  readonly counter: Value;
  readonly preheader: BasicBlock;
  /** The values that are at hand in the preheader. */
  readonly known: Map<string, Value>;
}

export class Indices {
  private readonly frames: Frame[] = [];
  /** What has been computed on the way here, innermost last. */
  private readonly scopes: Map<string, Value>[] = [new Map()];
  private readonly assumed = new Map<string, Value>();
  private readonly identities = new Map<Value, number>();

  /** `outer` gives the value of a name that is not one of our own loops. */
  constructor(
    private readonly builder: IRBuilder,
    private readonly outer: (name: string) => Value,
    private readonly atoms = new Atoms(),
  ) {}

  /** Runs `emit` for code that does not dominate what follows it. */
  scoped<T>(emit: () => T): T {
    this.scopes.push(new Map());
    const result = emit();
    this.scopes.pop();
    return result;
  }

  /** The current scope must be the preheader's. */
  inLoop(iterator: string, counter: Value, preheader: BasicBlock, emit: () => void): void {
    this.frames.push({ iterator, counter, preheader, known: this.scopes[this.scopes.length - 1] });
    this.scoped(emit);
    this.frames.pop();
  }

  /** Runs `emit` as in the iteration of a loop, not yet entered, in which its counter has this value. */
  assuming<T>(iterator: string, counter: Value, emit: () => T): T {
    this.assumed.set(iterator, counter);
    const result = this.scoped(emit);
    this.assumed.delete(iterator);
    return result;
  }

  identify(value: Value): number {
    const identity = this.identities.get(value) ?? this.identities.size;
    this.identities.set(value, identity);
    return identity;
  }

  /** The value for `key`, made inside the first `depth` loops unless it is at hand. */
  remember(key: string, depth: number, make: () => Value): Value {
    for (const scope of this.scopes) {
      const known = scope.get(key);
      if (known !== undefined) return known;
    }
    const frame: Frame | undefined = this.frames[depth];
    if (frame === undefined) {
      const value = make();
      this.scopes[this.scopes.length - 1].set(key, value);
      return value;
    }
    // What `make` asks for in turn has to be there in the preheader too.
    const { builder } = this;
    const [block, inner, innerScopes] = [
      builder.block,
      this.frames.splice(depth),
      this.scopes.splice(this.scopes.indexOf(frame.known) + 1),
    ];
    builder.beforeTerminator(frame.preheader);
    const value = this.remember(key, depth, make);
    builder.beforeTerminator(block);
    this.frames.push(...inner);
    this.scopes.push(...innerScopes);
    return value;
  }

  /** How many of the enclosing loops an expression has to stay inside. */
  depthOf(expr: AstExpr | AstCondition): number {
    const { frames, assumed } = this;
    const depth = (name: string): number =>
      assumed.has(name) ? frames.length : 1 + frames.findLastIndex(({ iterator }) => iterator === name);
    return Math.max(0, ...namesIn(expr).map(depth));
  }

  name(name: string): Value {
    return (
      this.assumed.get(name) ?? this.frames.findLast(({ iterator }) => iterator === name)?.counter ?? this.outer(name)
    );
  }

  value(expr: AstExpr): Value {
    if (expr.kind === "name") return this.name(expr.name);
    if (expr.kind === "linear") return this.polynomial(this.atoms.polynomialOf(expr), i64);
    return this.remember(printExpr(expr), this.depthOf(expr), () => {
      if ("dividend" in expr) return this.divide(expr);
      return expr.operands.map((operand) => this.value(operand)).reduce((a, b) => this.extremum(expr.kind, a, b));
    });
  }

  extremum(kind: "min" | "max", a: Value, b: Value): Value {
    if (a.kind === "int" && b.kind === "int") return a.value < b.value === (kind === "min") ? a : b;
    return this.builder.intrinsic(`s${kind}`, [a.type], [a, b]);
  }

  private divide({ kind, dividend, divisor }: DivisionExpr): Value {
    const { builder } = this;
    const value = this.value(dividend);
    const shift = divisor.toString(2).length - 1;
    if (divisor === 1n << BigInt(shift))
      return kind === "mod"
        ? builder.and(value, constInt(i64, divisor - 1n))
        : builder.ashr(value, constInt(i64, shift));
    // For negative x, floor(x / d) is ~(~x / d).
    const sign = builder.ashr(value, constInt(i64, 63));
    const quotient = builder.xor(builder.udiv(builder.xor(value, sign), constInt(i64, divisor)), sign);
    return kind === "mod" ? builder.sub(value, builder.mul(quotient, constInt(i64, divisor))) : quotient;
  }

  condition(condition: AstCondition): Value {
    const { builder } = this;
    return this.remember(printCondition(condition), this.depthOf(condition), () => {
      if (condition.kind !== "compare")
        return condition.operands
          .map((operand) => this.condition(operand))
          .reduce((a, b) => builder.binary(condition.kind, a, b));
      const predicate = ({ "<=": "sle", ">=": "sge", "==": "eq" } as const)[condition.operator];
      return builder.icmp(predicate, this.value(condition.left), this.value(condition.right));
    });
  }

  private depthOfTerm({ variables }: Term): number {
    return Math.max(0, ...variables.map((index) => this.depthOf(this.atoms.termOf(index))));
  }

  private product(term: Term, type: IntType): Value {
    const { builder } = this;
    const depth = (index: number): number => this.depthOf(this.atoms.termOf(index));
    let key = `${type} ${term.coefficient}`;
    let product: Value = constInt(type, term.coefficient);
    for (const index of term.variables.toSorted((a, b) => depth(a) - depth(b))) {
      const [before, isFirst] = [product, product.kind === "int" && product.isOne];
      key += `*${index}`;
      product = this.remember(key, depth(index), () => {
        const factor = builder.sextOrTrunc(this.value(this.atoms.termOf(index)), type);
        return isFirst ? factor : builder.mul(factor, before);
      });
    }
    return product;
  }

  /** Adds the terms to `start`, those of the outer loops first and the constant last. */
  private accumulate(
    label: string,
    start: Value | undefined,
    polynomial: Polynomial,
    type: IntType,
    join: (sum: Value, term: Value) => Value,
  ): Value {
    const terms = polynomial
      .filter(({ variables }) => variables.length > 0)
      .sort((a, b) => this.depthOfTerm(a) - this.depthOfTerm(b));
    if (constantTerm(polynomial) !== 0n) terms.push(polynomial[0]);
    let [key, sum, depth] = [label, start, 0];
    for (const term of terms) {
      const before = sum;
      key += `+${polynomialKey([term])}`;
      depth = Math.max(depth, this.depthOfTerm(term));
      sum = this.remember(key, depth, () =>
        before ? join(before, this.product(term, type)) : this.product(term, type),
      );
    }
    return sum ?? constInt(type, 0);
  }

  /** A polynomial without the lane, modulo the width of `type`. */
  polynomial(polynomial: Polynomial, type: IntType): Value {
    return this.accumulate(`${type}`, undefined, polynomial, type, (sum, term) => this.builder.add(sum, term));
  }

  /** `base`, which is at hand outside all the loops, plus an offset in bytes. */
  address(base: Value, offset: Polynomial, type: IntType): Value {
    return this.accumulate(`@${this.identify(base)}`, base, offset, type, (sum, term) =>
      this.builder.gep(i8, sum, [term]),
    );
  }

  /** A polynomial's value in each of `width` lanes. */
  vector(polynomial: Polynomial, type: IntType, width: number): Value {
    const { builder } = this;
    const step = stride(polynomial, LANE_VARIABLE);
    if (involves(step, LANE_VARIABLE))
      return this.gather(width, (lane) => this.polynomial(atLane(polynomial, lane), type));
    const known = asConstant(step);
    const ramp = constVector(Array.from({ length: width }, (_, lane) => constInt(type, BigInt(lane) * (known ?? 1n))));
    const depth = Math.max(0, ...step.map((term) => this.depthOfTerm(term)));
    const scaled = (): Value => builder.mul(builder.splat(width, this.polynomial(step, type)), ramp);
    const offsets =
      known === undefined ? this.remember(`${ramp.type} ramp ${polynomialKey(step)}`, depth, scaled) : ramp;
    const start = atLane(polynomial, 0);
    return start === ZERO ? offsets : builder.add(builder.splat(width, this.polynomial(start, type)), offsets);
  }

  gather(width: number, lane: (lane: number) => Value): Value {
    const values = Array.from({ length: width }, (_, at) => lane(at));
    return values.reduce(
      (vector, value, at) => this.builder.insertElement(vector, value, at),
      constPoison(vectorType(width, values[0].type)),
    );
  }

  /** A condition on the lane, for each of `width` lanes. */
  mask(condition: AstCondition, width: number): Value {
    const { builder } = this;
    return this.remember(`${width} lanes ${printCondition(condition)}`, this.depthOf(condition), () => {
      if (!mentions(condition, LANE)) return builder.splat(width, this.condition(condition));
      if (condition.kind !== "compare")
        return condition.operands
          .map((operand) => this.mask(operand, width))
          .reduce((a, b) => builder.binary(condition.kind, a, b));
      if (isLinearIn(minus(condition.right, condition.left), LANE)) return this.linearMask(condition, width);
      return this.gather(width, (lane) =>
        this.condition(substituteCondition(condition, new Map([[LANE, exprOf(lane)]]))),
      );
    });
  }

  private linearMask({ operator, left, right }: Comparison, width: number): Value {
    const { builder } = this;
    const slack = this.atoms.polynomialOf(operator === ">=" ? minus(left, right) : minus(right, left));
    const step = constantTerm(stride(slack, LANE_VARIABLE));
    if ((step < 0n ? -step : step) * BigInt(width) >= MASK_REACH)
      return builder.icmp(
        operator === "==" ? "eq" : "sge",
        this.vector(slack, i64, width),
        builder.splat(width, constInt(i64, 0)),
      );
    const atFirst = this.polynomial(atLane(slack, 0), i64);
    const near = this.extremum(
      "min",
      this.extremum("max", atFirst, constInt(i64, -MASK_REACH)),
      constInt(i64, MASK_REACH),
    );
    const needed = constVector(Array.from({ length: width }, (_, lane) => constInt(i32, -step * BigInt(lane))));
    return builder.icmp(operator === "==" ? "eq" : "sge", builder.splat(width, builder.trunc(near, i32)), needed);
  }

  anyLane(mask: Value): Value {
    return mask.type === i1 ? mask : this.builder.intrinsic("vector.reduce.or", [mask.type], [mask]);
  }
}
