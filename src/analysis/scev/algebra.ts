/**
 * Builds expressions in a canonical form: products are multiplied out, like terms are collected, and all that is known
 * before a loop goes into the start of that loop's recurrence. Every rule here holds in wrapping arithmetic.
 */
import { type DataLayout, type IntType, intType, type Type, type Value } from "../../ir/index.ts";
import { type DominatorTree, definingBlock } from "../dominators.ts";
import type { Loop } from "../loops.ts";
import {
  constantOf,
  isAffine,
  isRecurrenceOf,
  type Scev,
  type ScevConstant,
  type ScevMinMax,
  type ScevUnknown,
  someSubexpression,
} from "./expressions.ts";

/** A product of sums with more terms than this is not multiplied out. */
const MAX_TERMS = 32;

const inOrder = (a: Scev, b: Scev): number =>
  Number(b.kind === "constant") - Number(a.kind === "constant") || a.id - b.id;
const partsOf = (kind: Scev["kind"], expression: Scev): readonly Scev[] =>
  expression.kind === kind ? expression.operands : [expression];

export class ScevAlgebra {
  readonly dominators: DominatorTree;
  readonly layout: DataLayout;
  private readonly interned = new Map<string | Value, Scev>();
  private readonly loopNumbers = new Map<Loop, number>();

  constructor(dominators: DominatorTree) {
    this.dominators = dominators;
    this.layout = dominators.fn.module.dataLayout;
  }

  /** The integer type itself, or the type of a pointer's offsets. */
  integerTypeOf(type: Type): IntType {
    if (type.kind === "int") return type;
    if (type.kind === "ptr") return this.layout.indexType(type.addressSpace);
    throw new Error(`scalar evolution takes integers and pointers, not ${type}`);
  }

  constant(type: Type, value: bigint | number): ScevConstant {
    const integer = this.integerTypeOf(type);
    const wrapped = BigInt.asIntN(integer.bits, BigInt(value));
    return this.intern(`${integer.bits} ${wrapped}`, "constant", integer, [], wrapped, null) as ScevConstant;
  }

  /** `value` as a leaf, whether or not it has a closed form. */
  unknown(value: Value): ScevUnknown {
    return this.intern(value, "unknown", value.type, [], value, null) as ScevUnknown;
  }

  addRec(start: Scev, step: Scev, loop: Loop): Scev {
    if (constantOf(step) === 0n) return start;
    const number = this.loopNumbers.get(loop) ?? this.loopNumbers.size;
    this.loopNumbers.set(loop, number);
    return this.intern(`${start.id}+${step.id}@${number}`, "addrec", start.type, [start, step], null, loop);
  }

  add(...operands: readonly Scev[]): Scev {
    if (operands.length === 1) return operands[0];
    const terms = this.collectTerms(operands.flatMap((operand) => partsOf("add", operand)));
    const loop = terms.length > 1 ? this.latestLoop(terms) : null;
    if (loop === null) return this.combine("add", terms);
    const [starts, steps, later]: Scev[][] = [[], [], []];
    for (const term of terms) {
      if (isRecurrenceOf(term, loop)) {
        starts.push(term.start);
        steps.push(term.step);
      } else (this.isKnownBefore(term, loop) ? starts : later).push(term);
    }
    const sum = this.addRec(this.add(...starts), this.add(...steps), loop);
    return isRecurrenceOf(sum, loop) ? this.combine("add", [sum, ...later]) : this.add(sum, ...later);
  }

  negate(operand: Scev): Scev {
    return this.mul(this.constant(operand.type, -1), operand);
  }

  /** The difference of two pointers is an integer, in which a common base cancels. */
  subtract(left: Scev, right: Scev): Scev {
    return this.add(right.type.kind === "ptr" ? this.toInteger(left) : left, this.negate(this.toInteger(right)));
  }

  mul(...operands: readonly Scev[]): Scev {
    return operands.reduce((product, factor) => this.multiply(product, factor));
  }

  udiv(dividend: Scev, divisor: Scev): Scev {
    const { type, width } = dividend;
    const by = divisor.kind === "constant" ? BigInt.asUintN(width, divisor.value) : 0n;
    if (by === 1n) return dividend;
    if (by === 0n || dividend.kind !== "constant") return this.node("udiv", type, [dividend, divisor]);
    return this.constant(type, BigInt.asUintN(width, dividend.value) / by);
  }

  minMax(kind: ScevMinMax["kind"], ...operands: readonly Scev[]): Scev {
    const distinct = [...new Set(operands.flatMap((operand) => partsOf(kind, operand)))];
    return this.combine(kind, distinct);
  }

  truncate(operand: Scev, type: IntType): Scev {
    if (operand.width === type.bits) return operand;
    const narrowed = (part: Scev): Scev => this.truncate(part, type);
    switch (operand.kind) {
      case "constant":
        return this.constant(type, operand.value);
      case "add":
      case "mul":
        return this[operand.kind](...operand.operands.map(narrowed));
      case "addrec":
        return this.addRec(narrowed(operand.start), narrowed(operand.step), operand.loop);
      case "trunc":
      case "sext":
      case "zext": {
        const [inner] = operand.operands;
        return inner.width >= type.bits ? narrowed(inner) : this.node(operand.kind, type, [inner]);
      }
      default:
        return this.node("trunc", type, [operand]);
    }
  }

  /** A pointer's address, with `ptrtoint` around its base. An integer stays as it is. */
  toInteger(operand: Scev): Scev {
    if (operand.type.kind !== "ptr") return operand;
    return this.replaceBase(operand, (base) =>
      base.value.kind === "null" ? this.constant(base.type, 0) : this.node("ptrtoint", intType(base.width), [base]),
    );
  }

  /** A pointer's distance in bytes from its `pointerBase`. */
  pointerOffset(pointer: Scev): Scev {
    return this.replaceBase(pointer, (base) => this.constant(base.type, 0));
  }

  /** Whether all that `expression` depends on has been computed on every path to `loop`. */
  isKnownBefore(expression: Scev, loop: Loop): boolean {
    return !someSubexpression(expression, (part) => {
      const block =
        part.kind === "addrec" ? part.loop.header : part.kind === "unknown" ? definingBlock(part.value) : null;
      return block !== null && !this.dominators.properlyDominates(block, loop.header);
    });
  }

  /** @internal A node as given, with no simplification. */
  node(kind: Scev["kind"], type: Type, operands: readonly Scev[]): Scev {
    let key = kind + type.text;
    for (const operand of operands) key += ` ${operand.id}`;
    return this.intern(key, kind, type, operands, null, null);
  }

  private intern(
    key: string | Value,
    kind: Scev["kind"],
    type: Type,
    operands: readonly Scev[],
    value: bigint | Value | null,
    loop: Loop | null,
  ): Scev {
    let expression = this.interned.get(key);
    if (expression === undefined) {
      const width = this.integerTypeOf(type).bits;
      const size = operands.reduce((sum, operand) => sum + operand.size, 1);
      const [start = null, step = null] = loop === null ? [] : operands;
      // Every kind has the same shape, which keeps property access monomorphic.
      expression = { kind, type, width, operands, id: this.interned.size, size, value, start, step, loop } as Scev;
      this.interned.set(key, expression);
    }
    return expression;
  }

  private combine(kind: Scev["kind"], operands: Scev[]): Scev {
    if (operands.length === 1) return operands[0];
    const { type } = operands.find((operand) => operand.type.kind === "ptr") ?? operands[0];
    return this.node(kind, type, operands.sort(inOrder));
  }

  private replaceBase(pointer: Scev, replace: (base: ScevUnknown) => Scev): Scev {
    if (pointer.type.kind !== "ptr") return pointer;
    if (pointer.kind === "unknown") return replace(pointer);
    if (pointer.kind === "addrec")
      return this.addRec(this.replaceBase(pointer.start, replace), pointer.step, pointer.loop);
    return this.add(...pointer.operands.map((operand) => this.replaceBase(operand, replace)));
  }

  /** The constant factor and the rest, which is null for a constant. */
  private splitCoefficient(term: Scev): [bigint, Scev | null] {
    if (term.kind === "constant") return [term.value, null];
    const first = term.kind === "mul" ? constantOf(term.operands[0]) : null;
    return first === null ? [1n, term] : [first, this.combine("mul", term.operands.slice(1))];
  }

  /** Never empty: what cancels completely is one zero. */
  private collectTerms(terms: readonly Scev[]): Scev[] {
    const { type, width } = terms[0];
    const coefficients = new Map<Scev | null, bigint>();
    for (const term of terms) {
      if (term.width !== width) throw new Error(`cannot add expressions of types ${type} and ${term.type}`);
      const [coefficient, rest] = this.splitCoefficient(term);
      coefficients.set(rest, (coefficients.get(rest) ?? 0n) + coefficient);
    }
    const collected: Scev[] = [];
    for (const [rest, coefficient] of coefficients) {
      if (rest !== null && coefficient === 1n) collected.push(rest);
      else {
        const factor = this.constant(type, coefficient);
        const term = rest === null ? factor : this.multiply(factor, rest);
        if (constantOf(term) !== 0n) collected.push(...partsOf("add", term));
      }
    }
    return collected.length > 0 ? collected : [this.constant(type, 0)];
  }

  /** Of the loops with a recurrence among `operands`, the innermost or last. */
  private latestLoop(operands: readonly Scev[]): Loop | null {
    let latest: Loop | null = null;
    for (const operand of operands) {
      if (operand.kind !== "addrec") continue;
      if (latest === null || this.dominators.dominates(latest.header, operand.loop.header)) latest = operand.loop;
    }
    return latest;
  }

  private multiply(a: Scev, b: Scev): Scev {
    if (a.type !== b.type || a.type.kind !== "int") throw new Error(`cannot multiply ${a.type} by ${b.type}`);
    if (b.kind === "constant" && a.kind !== "constant") return this.multiply(b, a);
    if (a.kind === "constant" && BigInt.asUintN(a.width, a.value) <= 1n) return a.value === 0n ? a : b;

    const loop = this.latestLoop([a, b]);
    const scaled = loop && (this.scaleRecurrence(a, b, loop) ?? this.scaleRecurrence(b, a, loop));
    if (scaled) return scaled;

    const [left, right] = [partsOf("add", a), partsOf("add", b)];
    const terms = left.length * right.length;
    if (terms > 1 && (terms <= MAX_TERMS || a.kind === "constant")) {
      return this.add(...left.flatMap((x) => right.map((y) => this.multiply(x, y))));
    }

    const [[first, restOfA], [second, restOfB]] = [this.splitCoefficient(a), this.splitCoefficient(b)];
    const coefficient = this.constant(a.type, first * second);
    const factors = [restOfA, restOfB].flatMap((rest) => (rest === null ? [] : partsOf("mul", rest)));
    if (coefficient.value === 0n || factors.length === 0) return coefficient;
    return this.combine("mul", BigInt.asUintN(a.width, coefficient.value) === 1n ? factors : [coefficient, ...factors]);
  }

  private scaleRecurrence(f: Scev, g: Scev, loop: Loop): Scev | null {
    if (!isRecurrenceOf(f, loop)) return null;
    if (this.isKnownBefore(g, loop)) return this.addRec(this.multiply(f.start, g), this.multiply(f.step, g), loop);
    if (!isRecurrenceOf(g, loop) || !isAffine(f) || !isAffine(g)) return null;
    // The product rule for differences: Δ(fg) = fΔg + gΔf + ΔfΔg.
    const step = this.add(this.multiply(f, g.step), this.multiply(g, f.step), this.multiply(f.step, g.step));
    return this.addRec(this.multiply(f.start, g.start), step, loop);
  }
}
