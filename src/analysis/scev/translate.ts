/**
 * From IR values to expressions. A value equals its expression whenever it is not poison.
 *
 * Expressions carry no `nsw` or `nuw`: equal values share one expression, and a promise that one of them makes does
 * not bind the others. The flags are used here instead. A translator may give each value already extended to a wider
 * type, and then `sext(add nsw a, b)` is `sext a + sext b`, through phis as well.
 */
import { type BinaryInst, type Instruction, type IntType, isBinary, type PhiInst, type Value } from "../../ir/index.ts";
import { theOnly } from "../cfg.ts";
import { addressStep } from "../pointers.ts";
import { MAX_SIZE, type Scev, type Sign } from "./expressions.ts";
import { minMaxIdiom, translateBitwise } from "./idioms.ts";
import { loopInputs, solveRecurrence } from "./recurrences.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

export interface Extension {
  readonly type: IntType;
  readonly sign: Sign;
}

export class Translator {
  readonly se: ScalarEvolution;
  /** Null to give each value in its own type. */
  readonly extension: Extension | null;
  readonly known = new Map<Value, Scev>();

  constructor(se: ScalarEvolution, extension: Extension | null) {
    this.se = se;
    this.extension = extension;
  }

  get(value: Value): Scev {
    return this.known.get(value) ?? this.se.facts.nested(() => this.translateWithInputs(value)) ?? this.leaf(value);
  }

  /** `value` without looking into it. */
  leaf(value: Value): Scev {
    return this.extended(value.kind === "int" ? this.se.constant(value.type, value.value) : this.se.unknown(value));
  }

  /** Whether this translator's arithmetic gives the instruction's result. */
  isFaithfulTo(instruction: BinaryInst): boolean {
    if (instruction.opcode === "or") return instruction.hasFlag("disjoint");
    return this.extension === null || instruction.hasFlag(this.extension.sign === "signed" ? "nsw" : "nuw");
  }

  private extended(expression: Scev): Scev {
    const { se, extension } = this;
    return extension === null ? expression : se.resize(expression, extension.type, extension.sign);
  }

  private translateWithInputs(root: Value): Scev {
    const { se, known } = this;
    const pending = [root];
    for (;;) {
      const value = pending[pending.length - 1];
      let result = known.get(value);
      if (result === undefined) {
        const count = pending.length;
        for (const input of this.inputsOf(value).toReversed()) if (!known.has(input)) pending.push(input);
        if (pending.length > count) continue;
        result = this.translate(value) ?? (this.extension === null ? this.leaf(value) : this.extended(se.get(value)));
        if (result.size > MAX_SIZE) result = this.leaf(value);
        known.set(value, result);
        se.facts.note(known, value, result);
      }
      pending.pop();
      if (pending.length === 0) return result;
    }
  }

  /** Only unreachable code can define a value by itself without a phi. */
  private isTransparent(value: Value): value is Instruction {
    return value.kind === "instruction" && value.parent !== null && this.se.dominators.isReachable(value.parent);
  }

  /** The values to translate first, so that `translate` finds them known instead of recursing. */
  private inputsOf(value: Value): readonly Value[] {
    if (!this.isTransparent(value)) return [];
    if (value.opcode === "phi") {
      const input = loopInputs(this.se.loops, value)?.start ?? theOnly(value.operands);
      return input === null ? [] : [input];
    }
    const isArithmetic = isBinary(value) || value.info.class === "cast" || value.opcode === "getelementptr";
    const inputs = isArithmetic ? value.operands : (minMaxIdiom(value)?.operands ?? []);
    return inputs.filter((input) => this.accepts(input));
  }

  private accepts(value: Value): boolean {
    if (!this.se.isAnalysable(value.type)) return false;
    return this.extension === null || this.se.integerTypeOf(value.type).bits < this.extension.type.bits;
  }

  private translate(value: Value): Scev | null {
    if (value.kind === "expr") return this.address(value);
    if (!this.isTransparent(value)) return null;
    if (isBinary(value)) return this.arithmetic(value) ?? (this.extension ? null : translateBitwise(this.se, value));
    switch (value.opcode) {
      case "phi":
        return this.phi(value);
      case "getelementptr":
        return this.address(value);
      case "sext":
      case "zext":
      case "trunc":
      case "ptrtoint":
      case "bitcast":
        return this.se.isAnalysable(value.value.type) ? this.cast(value, value.value) : null;
      default: {
        const idiom = minMaxIdiom(value);
        if (idiom === null || (this.extension !== null && idiom.kind[0] !== this.extension.sign[0])) return null;
        return this.se.minMax(idiom.kind, ...idiom.operands.map((operand) => this.get(operand)));
      }
    }
  }

  private phi(phi: PhiInst): Scev | null {
    const inputs = loopInputs(this.se.loops, phi);
    if (inputs !== null) return solveRecurrence(this, phi, inputs);
    const only = theOnly(phi.operands);
    return only && this.get(only);
  }

  private arithmetic(instruction: BinaryInst): Scev | null {
    if (!this.isFaithfulTo(instruction)) return null;
    const { se } = this;
    const { lhs, rhs } = instruction;
    switch (instruction.opcode) {
      case "add":
      case "or":
        return se.add(this.get(lhs), this.get(rhs));
      case "sub":
        return se.subtract(this.get(lhs), this.get(rhs));
      case "mul":
        return se.mul(this.get(lhs), this.get(rhs));
      case "shl": {
        if (rhs.kind !== "int" || rhs.unsigned >= rhs.type.bits) return null;
        const shifted = this.get(lhs);
        return se.mul(shifted, se.constant(shifted.type, 1n << rhs.unsigned));
      }
      default:
        return null;
    }
  }

  private address(pointer: Value): Scev | null {
    const { se, extension } = this;
    const step = addressStep(pointer, se.layout);
    if (!step?.offset || (extension !== null && !(extension.sign === "unsigned" && step.neverWraps))) return null;
    const type = se.integerTypeOf(pointer.type);
    const offset = se.add(
      se.constant(type, step.offset.constant),
      ...step.offset.terms.map(({ index, scale }) => se.mul(se.signExtended(index, type), se.constant(type, scale))),
    );
    return se.add(this.get(step.base), extension === null ? offset : se.resize(offset, extension.type, "signed"));
  }

  private cast(cast: Instruction, operand: Value): Scev | null {
    const { se, extension } = this;
    const type = extension?.type ?? se.integerTypeOf(cast.type);
    switch (cast.opcode) {
      case "sext":
        return extension?.sign === "unsigned" ? null : se.signExtended(operand, type);
      case "zext": {
        const isNonNegative = cast.hasFlag("nneg") || se.range(se.get(operand), "signed").min >= 0n;
        return isNonNegative ? se.signExtended(operand, type) : se.zeroExtended(operand, type);
      }
      case "trunc":
        if (extension === null) return se.truncate(se.get(operand), type);
        if (extension.sign === "signed") return cast.hasFlag("nsw") ? se.signExtended(operand, type) : null;
        return cast.hasFlag("nuw") ? se.zeroExtended(operand, type) : null;
      case "ptrtoint":
        return extension === null ? se.resize(se.get(operand), type, "unsigned") : null;
      default:
        return this.get(operand);
    }
  }
}
