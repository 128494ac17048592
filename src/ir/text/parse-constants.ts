import {
  type Constant,
  ConstantBytes,
  ConstantExpr,
  constAggregate,
  constFloatFromBits,
  constInt,
  constPoison,
  constSplat,
  constUndef,
  constZero,
  isConstant,
} from "../constants.ts";
import { FLOAT_LITERALS_SINCE, flagSince } from "../dialect.ts";
import { instructionFromRow } from "../instruction-node.ts";
import { FLOAT_PREDICATES, Flag, INT_PREDICATES, type OpcodeInfo, type Predicate } from "../opcodes.ts";
import { gepResultType, isFirstClass, shuffleResultType, typeFault } from "../type-rules.ts";
import { arrayType, elementTypeAt, i1, i8, i32, i64, intType, scalarType, type Type, withShapeOf } from "../types.ts";
import type { Value } from "../value.ts";
import { readNewFloat, readOldFloat } from "./float-text.ts";
import type { Token } from "./lexer.ts";
import { ValueParser } from "./parse-values.ts";

/** `splat` is held lane by lane. */
const MAX_SPLAT_LANES = 1 << 16;
/** The operand counts of constant expressions; 0 for any. Casts and binary operators go by their class. */
const EXPRESSION_OPERANDS: Readonly<Record<string, number>> = {
  cast: 1,
  unary: 1,
  binary: 2,
  compare: 2,
  extractelement: 2,
  insertelement: 3,
  shufflevector: 3,
  select: 3,
  getelementptr: 0,
};

export class ConstantParser extends ValueParser {
  protected parseValue(type: Type): Value {
    if (this.token === "%") return this.parseLocal(type);
    if (this.token === "integer" && type.kind === "int") return constInt(type, this.parseInteger());
    if (this.token === "@") return this.parseGlobal(type);
    const { start } = this;
    const constant = this.parseLiteral(type);
    if (constant.type !== type) this.fail(`this constant has type ${constant.type}, not ${type}`, start);
    return constant;
  }

  protected parseTypedValue(): Value {
    return this.parseValue(this.parseType());
  }

  protected parseConstant(type: Type): Constant {
    const { start } = this;
    const value = this.parseValue(type);
    return isConstant(value) ? value : this.fail("expected a constant", start);
  }

  protected parseTypedConstant(): Constant {
    return this.parseConstant(this.parseType());
  }

  protected parseFlags(info: OpcodeInfo): number {
    let flags = 0;
    while (this.token === "word" && (this.word.flag & info.flags) !== 0) {
      if ((flags & this.word.flag & ~Flag.fast) !== 0 && info.opcode !== "getelementptr")
        this.fail(`${this.word.text} is given twice`);
      flags |= this.word.flag;
      this.needsVersion(flagSince(info.opcode, this.word.flag));
      this.advance();
    }
    return flags;
  }

  protected parsePredicate(info: OpcodeInfo): Predicate {
    const choices = info.opcode === "icmp" ? INT_PREDICATES : FLOAT_PREDICATES;
    return this.takeOneOf<Predicate>(choices) ?? this.expected(`one of ${choices.join(", ")}`);
  }

  /** The caller checks the result's type. */
  protected parseLiteral(type: Type): Constant {
    const { start } = this;
    if (this.at("word")) return this.parseKeywordConstant(type);
    if (this.at("integer") && type.kind === "byte")
      return new ConstantExpr("bitcast", type, [constInt(intType(type.bits), this.parseInteger())]);
    if (this.at("integer")) this.fail(`an integer constant cannot have type ${type}`);
    if (this.at("float")) return this.parseFloat(this.digits, type);
    if (this.take("[")) return this.parseAggregate(type, type.kind === "array", "]", start);
    if (this.take("{")) return this.parseAggregate(type, type.kind === "struct" && !type.packed, "}", start);
    if (!this.take("<")) this.expected("a value");
    if (!this.take("{")) return this.parseAggregate(type, type.kind === "vector" && !type.scalable, ">", start);
    const packed = this.parseAggregate(type, type.kind === "struct" && type.packed, "}", start);
    this.expect(">");
    return packed;
  }

  private parseFloat(literal: string, type: Type): Constant {
    const reason = `this floating-point constant is not exactly a value of type ${type}`;
    if (type.kind !== "float") this.fail(reason);
    let bits = readOldFloat(literal, type.text);
    if (bits === null && this.mayBeFrom(FLOAT_LITERALS_SINCE)) {
      bits = readNewFloat(literal, type);
      this.needsVersion(FLOAT_LITERALS_SINCE);
    }
    if (bits === null) this.fail(reason);
    this.advance();
    return constFloatFromBits(type, bits);
  }

  private parseAggregate(type: Type, fits: boolean, close: Token, start: number): Constant {
    if (!fits) this.fail(`this constant cannot have type ${type}`, start);
    let count = 0;
    const elements = this.parseList(close, () => {
      const offset = this.start;
      const expected = elementTypeAt(type, count++) ?? this.fail(`too many elements for ${type}`);
      const element = this.parseTypedConstant();
      return element.type === expected ? element : this.fail(`expected an element of type ${expected}`, offset);
    });
    if (elementTypeAt(type, count) !== null) this.fail(`too few elements for ${type}`, start);
    // As in LLVM, `[]` is poison, but `{}` is zero.
    return count === 0 && close === "]" ? constPoison(type) : constAggregate(type, elements);
  }

  private parseKeywordConstant(type: Type): Constant {
    const { start, word } = this;
    if (this.hexadecimal() !== null && type.kind === "int") return constInt(type, this.parseInteger());
    if (word.text.startsWith("f0x") && /^f0x[\dA-Fa-f]+$/.test(word.text)) return this.parseFloat(word.text, type);
    const info = word.opcode;
    const operandCount = info && (EXPRESSION_OPERANDS[info.class] ?? EXPRESSION_OPERANDS[info.opcode]);
    this.advance();
    if (info !== null && typeof operandCount === "number") return this.parseExpression(info, operandCount, start);
    switch (word.text) {
      case "null":
        return type.kind === "ptr" ? constZero(type) : this.fail(`null cannot have type ${type}`, start);
      case "true":
      case "false":
        return constInt(i1, word.text === "true" ? -1 : 0);
      case "none":
        return type.kind === "token" ? constZero(type) : this.fail(`none cannot have type ${type}`, start);
      case "undef":
      case "poison":
      case "zeroinitializer":
        if (!isFirstClass(type) && type.kind !== "struct") this.fail(`${word.text} cannot have type ${type}`, start);
        if (type.kind === "label" || type.kind === "metadata")
          this.fail(`${word.text} cannot have type ${type}`, start);
        return word.text === "undef" ? constUndef(type) : word.text === "poison" ? constPoison(type) : constZero(type);
      case "c": {
        if (!this.at("string")) this.expected("a string");
        const bytes = this.unescape(this.start + 1, this.position - 1);
        this.advance();
        if (type.kind !== "array" || type.element.text !== "b8") return new ConstantBytes(bytes);
        const elements = Array.from(bytes, (byte) => new ConstantExpr("bitcast", type.element, [constInt(i8, byte)]));
        return constAggregate(arrayType(bytes.length, type.element), elements);
      }
      case "splat": {
        const [lane] = this.parseOperands(1, 1);
        if (type.kind !== "vector") this.fail(`splat cannot have type ${type}`, start);
        if (type.length > MAX_SPLAT_LANES) this.fail(`a splat may have at most ${MAX_SPLAT_LANES} lanes`, start);
        this.needsVersion(18);
        return constSplat(type.length, lane, type.scalable);
      }
      case "blockaddress": {
        this.expect("(");
        const owner = this.parseGlobal(type.kind === "ptr" ? type : null);
        this.expect(",");
        const block = this.parseBlockOf(owner);
        this.expect(")");
        return new ConstantExpr("blockaddress", owner.type, [owner, block]);
      }
      case "dso_local_equivalent":
      case "no_cfi":
        return new ConstantExpr(word.text, type, [this.parseGlobal(type)]);
      case "ptrauth": {
        const operands = this.parseOperands(2, 5);
        const suits = ({ kind, type }: Constant, index: number): boolean =>
          index === 1 || index === 2 ? kind === "int" && type === (index === 1 ? i32 : i64) : type.kind === "ptr";
        if (!operands.every(suits)) this.fail("ptrauth takes a pointer, an i32 key, an i64 and pointers", start);
        return new ConstantExpr("ptrauth", operands[0].type, operands);
      }
      default:
        return this.fail("expected a value", start);
    }
  }

  private parseOperands(least: number, most: number): Constant[] {
    const { start } = this;
    this.expect("(");
    const operands = this.parseList(")", () => this.parseTypedConstant());
    return operands.length >= least && operands.length <= most
      ? operands
      : this.fail("wrong number of operands", start);
  }

  private parseExpression(info: OpcodeInfo, operandCount: number, start: number): Constant {
    const flags = this.parseFlags(info);
    const predicate = info.class === "compare" ? this.parsePredicate(info) : null;
    let expression: ConstantExpr;
    if (info.class === "cast") {
      this.expect("(");
      this.descend();
      const operand = this.parseTypedConstant();
      this.nesting--;
      this.expectWord("to");
      const type = this.parseType();
      this.expect(")");
      // Casts between typed pointers are nothing now.
      if (info.opcode === "bitcast" && type === operand.type) return operand;
      expression = new ConstantExpr(info.opcode, type, [operand]);
    } else if (info.opcode === "getelementptr") expression = this.parseGepExpression();
    else {
      const operands = this.parseOperands(operandCount, operandCount);
      expression = new ConstantExpr(info.opcode, resultType(info, operands), operands);
    }
    expression.flags = flags;
    expression.predicate = predicate;
    const twin = instructionFromRow(info, expression.type, expression.operands);
    twin.detailType = expression.sourceType;
    const fault = typeFault(twin);
    twin.erase();
    this.check(fault, start);
    return expression;
  }

  private parseGepExpression(): ConstantExpr {
    let inRange: ConstantExpr["inRange"] = null;
    if (this.takeWord("inrange")) {
      this.expect("(");
      const low = BigInt(this.parseInteger());
      this.expect(",");
      const { start } = this;
      inRange = [low, BigInt(this.parseInteger())];
      if (inRange[1] <= low) this.fail("a range must end after it starts", start);
      this.expect(")");
    }
    this.expect("(");
    const sourceType = this.parseType();
    this.expect(",");
    if (this.at(")")) this.expected("a pointer");
    let position = 0;
    const operands = this.parseList(")", () => {
      if (this.takeWord("inrange")) inRange = position;
      position++;
      return this.parseTypedConstant();
    });
    return Object.assign(new ConstantExpr("getelementptr", gepResultType(operands), operands), { sourceType, inRange });
  }
}

/** For the opcodes whose text is a plain list of operands. */
export function resultType(info: OpcodeInfo, operands: readonly Value[]): Type {
  const { type } = operands[0];
  if (info.class === "compare") return withShapeOf(type, i1);
  if (info.opcode === "select") return operands[1].type;
  if (info.opcode === "extractelement") return scalarType(type);
  return info.opcode === "shufflevector" ? shuffleResultType(type, operands[2].type) : type;
}
