/** The invariants of a SCoP, computed before it: as IR values, and as the numbers that its polynomials speak of. */
import {
  AttributeSet,
  constInt,
  constNumber,
  constZero,
  Flag,
  type Instruction,
  i64,
  type Value,
} from "../../ir/index.ts";
import { integerRange } from "../../scop/algebra/intervals.ts";
import { type Conjunction, PARAMETER_LIMIT, type Union } from "../../scop/algebra/symbols.ts";
import type { Hoist } from "../../scop/hoists.ts";
import type { Scop } from "../../scop/model.ts";
import { type Polynomial, polynomialKey } from "../../scop/polynomial.ts";
import { Sources } from "../../scop/sources.ts";
import { protectionBytes } from "../../target/understood.ts";
import { type Bounded, ExactArithmetic } from "./arithmetic.ts";
import type { CheckFlow } from "./flow.ts";
import { inspect } from "./inspector.ts";

export class Inputs {
  readonly arithmetic: ExactArithmetic;
  private readonly hoisted = new Map<Value, Value>();
  /** All that is computed from the others, and so must be computed again when a hoisted value gets another source. */
  private readonly copies = new Map<Value, Value>();
  private readonly numbers = new Map<string, Bounded>();

  constructor(
    readonly scop: Scop,
    readonly flow: CheckFlow,
  ) {
    this.arithmetic = new ExactArithmetic(flow);
  }

  sources(): Sources {
    const { preconditions, extent } = this.scop;
    return new Sources(preconditions.symbols, preconditions.inspections, (value) => extent.contains(value));
  }

  /** Where the original would not have run it, its value is not used, and is zero. */
  hoist({ instruction, when, overhang, mustSucceed }: Hoist): void {
    const key = this.scop.preconditions.representative(instruction);
    const earlier = this.hoisted.get(key);
    const operands = instruction.operands.map((operand) => this.value(operand));
    const isReached = this.holdsInAny(when);
    // That means nothing until its numbers are known to be small enough.
    this.flow.settle();
    const [value] = this.flow.when(isReached, [earlier ?? constZero(instruction.type)], () => {
      const copy =
        overhang > 0 ? this.loadBeyond(instruction, operands[0], overhang) : this.copy(instruction, operands);
      if (mustSucceed) this.flow.fallBackUnless(this.succeeded(copy, operands[0]), "library-error");
      return [copy];
    });
    this.hoisted.set(key, value);
    if (earlier === undefined) return;
    this.copies.clear();
    this.numbers.clear();
  }

  /** An error gives a NaN, an infinity, or less than the least normal number. From 0 or 1 such a result is exact. */
  private succeeded(result: Value, argument: Value): Value {
    const { builder } = this.flow;
    const number = (value: number): Value => constNumber(result.type, value);
    const size = builder.intrinsic("fabs", [result.type], [result]);
    const isNormal = builder.fcmp("oge", size, number(result.type.text === "float" ? 2 ** -126 : 2 ** -1022));
    const isExact = [0, 1].map((value) => builder.fcmp("oeq", argument, number(value)));
    return builder.and(builder.fcmp("olt", size, number(Infinity)), this.flow.any([isNormal, ...isExact]));
  }

  /** A struct may have been allocated short, but memory can be read to the end of its page or tagged granule. */
  private loadBeyond(load: Instruction, pointer: Value, overhang: number): Value {
    const { builder } = this.flow;
    const last = builder.add(this.address(pointer), constInt(i64, builder.module.dataLayout.storeSize(load.type) - 1));
    const inPage = builder.and(last, constInt(i64, protectionBytes(builder.module) - 1));
    this.flow.fallBackUnless(builder.icmp("uge", inPage, constInt(i64, overhang)), "sizes");
    const copy = this.copy(load, [pointer]);
    // That keeps LLVM from concluding anything about the size of the object.
    copy.flags |= Flag.volatile;
    return copy;
  }

  value(original: Value): Value {
    const { extent, preconditions } = this.scop;
    if (!extent.contains(original)) return preconditions.carriers.get(original)?.value ?? original;
    const key = preconditions.representative(original);
    const value =
      this.hoisted.get(key) ??
      this.copies.get(key) ??
      this.copy(
        original,
        original.operands.map((operand) => this.value(operand)),
      );
    if (!this.hoisted.has(key)) this.copies.set(key, value);
    return value;
  }

  /** The instruction on other operands, without the promises that promoted only where it stood. */
  copy(instruction: Instruction, operands: readonly Value[]): Instruction {
    const copy = instruction.clone();
    for (const [at, operand] of operands.entries()) copy.setOperand(at, operand);
    copy.dropPoisonFlags();
    copy.attachments = [];
    if (copy.opcode === "call") Object.assign(copy, { returnAttributes: AttributeSet.empty, paramAttributes: [] });
    this.flow.builder.block.append(copy);
    return copy;
  }

  /** A pointer as a frozen `i64`. */
  address(pointer: Value): Value {
    const { builder } = this.flow;
    return builder.freeze(
      builder.zextOrTrunc(
        builder.ptrtoint(
          pointer,
          builder.module.dataLayout.intPtrType(pointer.type.kind === "ptr" ? pointer.type.addressSpace : 0),
        ),
        i64,
      ),
    );
  }

  addressOf(base: Value): Value {
    return this.remembered(`@${this.scop.preconditions.symbols.idOf(base)}`, () => ({
      value: this.address(this.value(base)),
      ...integerRange(64, true),
    })).value;
  }

  holds(conjunction: Conjunction): Value {
    return this.flow.all(conjunction.map((constraint) => this.arithmetic.isNonNegative(this.polynomial(constraint))));
  }

  holdsInAny(union: Union): Value {
    return this.flow.any(union.map((piece) => this.holds(piece)));
  }

  polynomial(polynomial: Polynomial): Bounded {
    const { arithmetic } = this;
    if (polynomial.length === 0) return arithmetic.constant(0n);
    return this.remembered(polynomialKey(polynomial), () => {
      // Lower terms are added last, so that polynomials that differ by a constant share the rest.
      if (polynomial.length > 1)
        return arithmetic.add(this.polynomial(polynomial.slice(1)), this.polynomial(polynomial.slice(0, 1)));
      const [{ coefficient, variables }] = polynomial;
      if (variables.length === 0) return arithmetic.constant(coefficient);
      const product = (ids: readonly number[]): Bounded => this.polynomial([{ coefficient: 1n, variables: ids }]);
      if (coefficient !== 1n) return arithmetic.multiply(product(variables), arithmetic.constant(coefficient));
      return variables.length === 1
        ? this.symbol(variables[0])
        : arithmetic.multiply(product(variables.slice(1)), product(variables.slice(0, 1)));
    });
  }

  private remembered(key: string, compute: () => Bounded): Bounded {
    const number = this.numbers.get(key) ?? compute();
    this.numbers.set(key, number);
    return number;
  }

  private symbol(id: number): Bounded {
    const { arithmetic } = this;
    const { builder } = this.flow;
    const definition = this.scop.preconditions.symbols.definition(id);
    const limited = (value: Value, width = 64, signed = true): Bounded =>
      arithmetic.within({ value, ...integerRange(width, signed) }, PARAMETER_LIMIT);
    switch (definition.kind) {
      case "invariant": {
        const frozen = builder.freeze(this.value(definition.value));
        return limited(
          definition.signed ? builder.sextOrTrunc(frozen, i64) : builder.zextOrTrunc(frozen, i64),
          definition.width,
          definition.signed,
        );
      }
      case "distance":
        return limited(builder.sub(this.addressOf(definition.to), this.addressOf(definition.from)));
      case "min":
      case "max":
        return definition.operands
          .map((operand) => this.polynomial(operand))
          .reduce((a, b) => arithmetic.extreme(definition.kind, a, b));
      case "quotient":
      case "remainder":
        return arithmetic.divide(
          definition.kind,
          this.polynomial(definition.dividend),
          this.polynomial(definition.divisor),
        );
      case "cases":
        return definition.cases.reduce(
          (rest, { when, value }) => arithmetic.select(this.holds(when), this.polynomial(value), rest),
          this.polynomial(definition.cases[0].value),
        );
      case "inspected": {
        const key = (greatest: boolean): string => `inspected ${definition.of} ${greatest}`;
        if (!this.numbers.has(key(true)))
          for (const [at, value] of inspect(this, definition.of).entries())
            this.numbers.set(key(at === 1), { value, ...integerRange(64, true) });
        return limited(this.numbers.get(key(definition.greatest))?.value ?? constInt(i64, 0));
      }
      default:
        throw new Error(`the run-time check cannot compute a ${definition.kind}`);
    }
  }
}
