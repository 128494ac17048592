/**
 * Integers and pointers as polynomials in counters and invariants. Unlike scalar evolution, this does not stop at an
 * extension that may wrap: it goes on, and notes what must be true for that to be right.
 */

import { addressStep } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type BinaryInst,
  type CallInst,
  type CastInst,
  type Instruction,
  isBinary,
  isCast,
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { spend } from "../../support/budget.ts";
import { isRaisableLimit } from "../../transforms/canonical/table-bounds.ts";
import { splitIntoCases } from "../algebra/cases.ts";
import { integerRange } from "../algebra/intervals.ts";
import { content, degree, equal, magnitude, negate, ONE, plus } from "../algebra/terms.ts";
import {
  add,
  asConstant,
  constant,
  multiply,
  type Polynomial,
  scale,
  substitute,
  subtract,
  variable,
  ZERO,
} from "../polynomial.ts";
import { mergedValue, selectedValue } from "./choices.ts";
import type { Context } from "./context.ts";
import { dataRange, formulaRange } from "./data-ranges.ts";
import { assumedStride, scalesStride } from "./descriptors.ts";
import { exactly, type Integer, interpret, NARROW, needsOf, strictNeeds, widthOf } from "./integer.ts";

/** An integer, or a pointer that lies so many bytes from its root. */
export interface Evaluation extends Integer {
  readonly root?: Value | undefined;
}

const MAX_DEGREE = 6;
const MAX_TERMS = 100;
/** Repeated squaring would double the length of a coefficient each time. */
const MAX_COEFFICIENT = 1n << 256n;
/** Spelt out in full, a subscript that is mirrored at both ends in three dimensions has about 150 symbols. */
const MAX_LENGTH = 400;
/** How many instructions before the extent are followed for one value. */
const MAX_LOOK_BACK = 12;
const POLYNOMIAL_OPCODES = ["add", "sub", "mul", "shl", "or", "xor", "sext", "zext", "trunc"];

/** How the optimiser writes the extension of a truncated index. */
function isWideMask(instruction: Instruction): boolean {
  return instruction.opcode === "and" && instruction.rhs.kind === "int" && instruction.rhs.value >= 1n << 30n;
}

export class Evaluator {
  readonly known: Map<Value, Evaluation> = new Map();
  private lookBack = 0;

  constructor(private readonly context: Context) {}

  /** The value as seen from `block`, where the loops that lie between have ended. */
  at(value: Value, block: BasicBlock): Evaluation {
    const { extent, counting } = this.context;
    let result = this.of(value);
    if (!extent.contains(value)) return result;
    for (const loop of extent.loopsAround(value.block).toReversed())
      if (!loop.contains(block)) result = counting.afterLoop(result, loop) ?? this.unknown(value, true);
    return result;
  }

  /** An integer operand of `user`, as the number that it is when read as signed or unsigned. */
  number(value: Value, signed: boolean, user: Instruction, block: BasicBlock = user.block): Integer {
    const { symbols, invariants, opaque } = this.context;
    const width = widthOf(value);
    const integer = this.at(value, block);
    if (asConstant(integer.value) === undefined && (!signed || !integer.exact)) {
      const isPlainData =
        symbols.hasData(integer.value) &&
        (width < NARROW || (integer.value.length === 1 && degree(integer.value) === 1));
      if (opaque.has(user) || isPlainData || (width < NARROW && invariants.has(value)))
        return this.unknown(value, signed);
    }
    if (signed || width >= NARROW) return interpret(integer, width, signed, user);
    // A byte that a counter starts from is the same modulo the width when read as unsigned, and then is in range.
    const unsigned = substitute(integer.value, (id) => {
      const definition = symbols.definition(id);
      return definition.kind === "invariant" && definition.width === width
        ? this.unknown(definition.value, false).value
        : variable(id);
    });
    return interpret({ ...integer, value: unsigned, exact: false }, width, signed, user);
  }

  /** A symbol for the value, or for a pointer, the value as a root of its own. Of a `formula` for it, only the range is kept. */
  unknown(value: Value, signed: boolean, formula?: Integer): Evaluation {
    const { symbols, invariants } = this.context;
    const isInvariant = invariants.has(value);
    const canonical = isInvariant ? invariants.representative(value) : value;
    if (value.type.kind === "ptr") return { ...exactly(ZERO), root: canonical };
    const [width, key] = [widthOf(value), `${symbols.idOf(canonical)} ${signed}`];
    if (isInvariant)
      return exactly(variable(symbols.define({ kind: "invariant", value: canonical, width, signed }, key)));
    const { low, high, needs } = (formula && formulaRange(symbols, formula)) ?? dataRange(this.context, value, signed);
    return {
      value: variable(symbols.define({ kind: "data", value, width, signed, low, high }, key)),
      exact: true,
      needs,
    };
  }

  private of(value: Value): Evaluation {
    const { context } = this;
    if (value.kind === "int") return exactly(constant(value.value));
    if (value.kind === "undef" || value.kind === "poison")
      return value.type.kind === "ptr" ? this.unknown(value, true) : exactly(ZERO);
    return context.remember(this.known, value, () => {
      spend(1);
      const isInside = context.extent.contains(value);
      if (!isInside) this.lookBack++;
      const result =
        assumedStride(context, value) ??
        this.reloaded(value) ??
        (this.follows(value) ? this.evaluate(value) : undefined);
      if (!isInside) this.lookBack--;
      return result !== undefined && this.isModest(result) ? result : this.unknown(value, true, result);
    });
  }

  private isModest({ value, needs }: Evaluation): boolean {
    const isShort =
      this.context.symbols.lengthOf(value) <= MAX_LENGTH &&
      value.every(({ coefficient }) => magnitude(coefficient) <= MAX_COEFFICIENT);
    return isShort && degree(value) <= MAX_DEGREE && Math.max(value.length, needs.length) <= MAX_TERMS;
  }

  /** A size or a base that is read again inside the extent is assumed not to have changed, so that it is one symbol. */
  private reloaded(load: Value): Evaluation | undefined {
    const { extent, invariants, symbols, opaque } = this.context;
    if (
      !extent.contains(load) ||
      load.opcode !== "load" ||
      opaque.has(load) ||
      widthOf(load) > 64 ||
      !invariants.has(load)
    )
      return undefined;
    const earlier = invariants.earlierLoad(load);
    if (earlier === undefined) return undefined;
    const [then, now] = [earlier, load].map((value) => this.unknown(value, true));
    const change = then.root && now.root ? symbols.distance(then.root, now.root) : subtract(now.value, then.value);
    return { ...then, needs: [change, negate(change)].map((constraint) => ({ constraint, bit: 0, origin: load })) };
  }

  /** An invariant is followed only through sums and products; otherwise it is simply a parameter. */
  private follows(value: Value): boolean {
    const { extent, invariants, isLasting } = this.context;
    if (value.type.kind === "ptr") return invariants.crosses(value);
    if (value.kind !== "instruction" || widthOf(value) > 64) return false;
    if (!invariants.has(value)) return true;
    if (!extent.contains(value) && (this.lookBack > MAX_LOOK_BACK || !isLasting(value))) return false;
    // Addresses are too large for parameters, though their differences are not.
    const isSmall = (operand: Value): boolean => widthOf(operand) <= 64 && !isOpcode(operand, "ptrtoint");
    const isExtension = isWideMask(value);
    return (
      (isExtension
        ? !this.context.opaque.has(value)
        : POLYNOMIAL_OPCODES.includes(value.opcode) || scalesStride(value)) && value.operands.every(isSmall)
    );
  }

  private evaluate(value: Value): Evaluation | undefined {
    if (value.kind !== "instruction") return this.address(value, this.context.extent.entry);
    return this.context.nested(value, () => {
      if (value.opcode === "getelementptr") return this.address(value, value.block);
      if (isBinary(value)) return this.binary(value);
      if (isCast(value)) return this.cast(value);
      if (value.opcode === "call") return this.call(value);
      if (value.opcode === "phi") return mergedValue(this.context, value);
      if (this.context.invariants.has(value)) return undefined;
      if (value.opcode === "select") return selectedValue(this.context, value);
      return value.opcode === "freeze" && !isRaisableLimit(value)
        ? { ...this.at(value.value, value.block), exact: false }
        : undefined;
    });
  }

  private address(pointer: Value, block: BasicBlock): Evaluation | undefined {
    const { layout } = this.context;
    const step = addressStep(pointer, layout);
    if (!step?.offset || step.offset.terms.some(({ index }) => widthOf(index) > 64)) return undefined;
    const base = this.at(step.base, block);
    const indexBits = layout.indexType(pointer.type.kind === "ptr" ? pointer.type.addressSpace : 0).bits;
    const indices = step.offset.terms.map(({ index, scale: size }) => {
      const isExtended = widthOf(index) < indexBits && pointer.kind === "instruction";
      const integer = isExtended ? this.number(index, true, pointer) : this.at(index, block);
      return { ...integer, value: scale(integer.value, size) };
    });
    const value = add(base.value, constant(step.offset.constant), ...indices.map((index) => index.value));
    return { root: base.root, value, exact: false, needs: needsOf(base, ...indices) };
  }

  private binary(instruction: BinaryInst): Integer | undefined {
    const distance = this.distance(instruction);
    if (distance !== undefined) return distance;
    const [left, right] = instruction.operands.map((operand) => this.at(operand, instruction.block));
    const [fixed, width] = [asConstant(right.value), widthOf(instruction)];
    const power = fixed !== undefined && fixed >= 0n && fixed < width - 1 ? constant(1n << fixed) : undefined;
    const ring = (value: Polynomial, exact = instruction.hasFlag("nsw")): Integer => ({
      value,
      exact: exact && left.exact && right.exact,
      needs: needsOf(left, right),
    });
    switch (instruction.opcode) {
      case "add":
        return ring(add(left.value, right.value));
      case "sub":
        return ring(subtract(left.value, right.value));
      case "mul":
        return ring(multiply(left.value, right.value));
      case "shl":
        return (
          power && {
            ...ring(multiply(left.value, power)),
            needs: [...left.needs, ...strictNeeds(instruction, [right])],
          }
        );
      case "or": {
        const isEven = fixed === 1n && left.value.every(({ coefficient }) => coefficient % 2n === 0n);
        return isEven || instruction.hasFlag("disjoint") ? ring(add(left.value, right.value), true) : undefined;
      }
      case "xor":
        return fixed === -1n ? ring(plus(negate(left.value), -1), true) : undefined;
      case "and":
        return fixed === undefined ? undefined : this.mask(instruction, left, fixed, right);
      case "lshr":
      case "ashr":
        return power && this.division(instruction, "quotient", { ...right, value: power, exact: true });
      case "sdiv":
      case "udiv":
        return this.division(instruction, "quotient", right);
      case "srem":
      case "urem":
        return this.division(instruction, "remainder", right);
      default:
        return undefined;
    }
  }

  /** The bytes between two pointers with one root, which is how an iterator finds how many items are left. */
  private distance({ opcode, lhs, rhs, type, block }: BinaryInst): Integer | undefined {
    const isDifference = opcode === "sub" && isOpcode(lhs, "ptrtoint") && isOpcode(rhs, "ptrtoint");
    if (!isDifference || type !== this.context.layout.indexType(0)) return undefined;
    const [to, from] = [lhs, rhs].map(({ value }) => this.at(value, block));
    if (to.root !== from.root) return undefined;
    return { value: subtract(to.value, from.value), exact: false, needs: needsOf(to, from) };
  }

  /** Keeping the low bits is a remainder. The optimiser leaves bits that are known to be zero out of a mask. */
  private mask(instruction: BinaryInst, left: Integer, mask: bigint, right: Integer): Integer | undefined {
    const { symbols, opaque } = this.context;
    const lowest = mask & -mask;
    const modulus = mask + lowest;
    const isRemainder = mask > 0n && (modulus & (modulus - 1n)) === 0n && content(left.value) % lowest === 0n;
    if (!isRemainder || modulus > integerRange(widthOf(instruction), true).high || symbols.hasData(left.value))
      return undefined;
    if (!isWideMask(instruction) || opaque.has(instruction))
      return {
        value: symbols.division("remainder", left.value, constant(modulus)),
        exact: true,
        needs: strictNeeds(instruction, [left, right]),
      };
    return {
      value: left.value,
      exact: true,
      needs: strictNeeds(instruction, [left, right], left.value, plus(negate(left.value), modulus - 1n)),
    };
  }

  /** With a dividend that is not negative and a divisor that is positive, all kinds of division agree. */
  private division(instruction: BinaryInst, kind: "quotient" | "remainder", by: Integer): Integer | undefined {
    const { symbols, opaque } = this.context;
    const dividend = this.number(instruction.lhs, true, instruction);
    const divisor = interpret(by, widthOf(instruction), true, instruction);
    if (opaque.has(instruction) || symbols.hasData(dividend.value) || !symbols.isInvariant(divisor.value))
      return undefined;
    if ((asConstant(divisor.value) ?? 1n) < 1n) return undefined;
    const needs = strictNeeds(instruction, [dividend, divisor], dividend.value, plus(divisor.value, -1));
    return { value: symbols.division(kind, dividend.value, divisor.value), exact: true, needs };
  }

  private cast(cast: CastInst): Integer | undefined {
    const source = cast.value;
    if (source.type.kind !== "int" || cast.type.kind !== "int" || widthOf(source) > 64) return undefined;
    if (cast.opcode !== "trunc") return this.number(source, cast.opcode === "sext" || cast.hasFlag("nneg"), cast);
    const { value, exact, needs } = this.at(source, cast.block);
    if (this.context.symbols.hasData(value)) return undefined;
    return { value, exact: exact && cast.hasFlag("nsw"), needs: needs.filter(({ bit }) => bit < widthOf(cast)) };
  }

  private call(call: CallInst): Integer | undefined {
    const { symbols, opaque, inspections } = this.context;
    const name = call.intrinsic ?? "";
    if (opaque.has(call) || !["smin", "smax", "umin", "umax", "abs", "usub.sat"].includes(name)) return undefined;
    const operands = call.args.slice(0, name === "abs" ? 1 : 2).map((operand) => this.number(operand, true, call));
    const values = operands.map(({ value }) => value);
    // A zip with a row of a table, or pieces whose length is known only at run time, as Rust's `chunks` makes them.
    const isAmple = (value: Polynomial, at: number): boolean =>
      symbols.hasData(value)
        ? inspections.isRowLength(call.operand(at))
        : !splitIntoCases(symbols, value, [])?.every((part) => symbols.isAffine(part.value));
    const whole =
      name !== "umin"
        ? -1
        : values.findIndex((value, at) => symbols.isInvariant(value) && isAmple(values[1 - at], 1 - at));
    if (whole < 0 && symbols.hasData(...values) && !name.startsWith("s")) return undefined;
    const needs = strictNeeds(call, operands, ...(name.startsWith("u") ? values : []));
    if (name === "usub.sat")
      return { value: symbols.extreme("max", [subtract(values[0], values[1]), ZERO]), exact: true, needs };
    if (name === "abs")
      return {
        value: symbols.extreme("max", [values[0], negate(values[0])]),
        exact: equal(this.at(call.operand(1), call.block).value, negate(ONE)),
        needs,
      };
    if (whole >= 0)
      return {
        value: values[whole],
        exact: true,
        needs: strictNeeds(call, [{ needs }], subtract(values[1 - whole], values[whole])),
      };
    return { value: symbols.extreme(name.endsWith("min") ? "min" : "max", values), exact: true, needs };
  }
}
