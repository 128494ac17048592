/** The builder's pure operations. Each gives a constant instead of an instruction when it can. */
import { BuilderCore, type Options } from "./builder-core.ts";
import { constInt, constNumber, constPoison, constSplat, constVector, constZero, isConstant } from "./constants.ts";
import { createInstruction } from "./instruction-node.ts";
import type { BinaryOpcode, CastOpcode, FloatPredicate, IntPredicate } from "./opcodes.ts";
import { gepResultType, shuffleResultType, typeAtPath } from "./type-rules.ts";
import { i1, i32, i64, primitiveBits, scalarType, type Type, vectorType, withShapeOf } from "./types.ts";
import type { Value } from "./value.ts";

const laneIndex = (index: Value | number): Value => (typeof index === "number" ? constInt(i64, index) : index);

export class ValueBuilder extends BuilderCore {
  binary(opcode: BinaryOpcode, lhs: Value, rhs: Value, options?: Options): Value {
    return this.foldOrInsert(createInstruction(opcode, lhs.type, [lhs, rhs]), options);
  }
  add(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("add", lhs, rhs, options);
  }
  sub(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("sub", lhs, rhs, options);
  }
  mul(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("mul", lhs, rhs, options);
  }
  udiv(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("udiv", lhs, rhs, options);
  }
  sdiv(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("sdiv", lhs, rhs, options);
  }
  urem(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("urem", lhs, rhs, options);
  }
  srem(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("srem", lhs, rhs, options);
  }
  shl(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("shl", lhs, rhs, options);
  }
  lshr(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("lshr", lhs, rhs, options);
  }
  ashr(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("ashr", lhs, rhs, options);
  }
  and(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("and", lhs, rhs, options);
  }
  or(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("or", lhs, rhs, options);
  }
  xor(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("xor", lhs, rhs, options);
  }
  fadd(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("fadd", lhs, rhs, options);
  }
  fsub(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("fsub", lhs, rhs, options);
  }
  fmul(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("fmul", lhs, rhs, options);
  }
  fdiv(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("fdiv", lhs, rhs, options);
  }
  frem(lhs: Value, rhs: Value, options?: Options): Value {
    return this.binary("frem", lhs, rhs, options);
  }
  neg(value: Value, options?: Options): Value {
    return this.sub(constZero(value.type), value, options);
  }
  not(value: Value, options?: Options): Value {
    return this.xor(value, constNumber(value.type, -1), options);
  }
  fneg(value: Value, options?: Options): Value {
    return this.foldOrInsert(createInstruction("fneg", value.type, [value]), options);
  }

  /** A value that already has the type is returned as it is. */
  cast(opcode: CastOpcode, value: Value, type: Type, options?: Options): Value {
    return value.type === type ? value : this.foldOrInsert(createInstruction(opcode, type, [value]), options);
  }
  trunc(value: Value, type: Type, options?: Options): Value {
    return this.cast("trunc", value, type, options);
  }
  zext(value: Value, type: Type, options?: Options): Value {
    return this.cast("zext", value, type, options);
  }
  sext(value: Value, type: Type, options?: Options): Value {
    return this.cast("sext", value, type, options);
  }
  fptrunc(value: Value, type: Type, options?: Options): Value {
    return this.cast("fptrunc", value, type, options);
  }
  fpext(value: Value, type: Type, options?: Options): Value {
    return this.cast("fpext", value, type, options);
  }
  fptoui(value: Value, type: Type, options?: Options): Value {
    return this.cast("fptoui", value, type, options);
  }
  fptosi(value: Value, type: Type, options?: Options): Value {
    return this.cast("fptosi", value, type, options);
  }
  uitofp(value: Value, type: Type, options?: Options): Value {
    return this.cast("uitofp", value, type, options);
  }
  sitofp(value: Value, type: Type, options?: Options): Value {
    return this.cast("sitofp", value, type, options);
  }
  ptrtoint(value: Value, type: Type, options?: Options): Value {
    return this.cast("ptrtoint", value, type, options);
  }
  inttoptr(value: Value, type: Type, options?: Options): Value {
    return this.cast("inttoptr", value, type, options);
  }
  bitcast(value: Value, type: Type, options?: Options): Value {
    return this.cast("bitcast", value, type, options);
  }
  sextOrTrunc(value: Value, type: Type, options?: Options): Value {
    return this.cast(primitiveBits(value.type) < primitiveBits(type) ? "sext" : "trunc", value, type, options);
  }
  zextOrTrunc(value: Value, type: Type, options?: Options): Value {
    return this.cast(primitiveBits(value.type) < primitiveBits(type) ? "zext" : "trunc", value, type, options);
  }

  icmp(predicate: IntPredicate, lhs: Value, rhs: Value, options?: Options): Value {
    const compare = createInstruction("icmp", withShapeOf(lhs.type, i1), [lhs, rhs]);
    compare.predicate = predicate;
    return this.foldOrInsert(compare, options);
  }

  fcmp(predicate: FloatPredicate, lhs: Value, rhs: Value, options?: Options): Value {
    const compare = createInstruction("fcmp", withShapeOf(lhs.type, i1), [lhs, rhs]);
    compare.predicate = predicate;
    return this.foldOrInsert(compare, options);
  }

  select(condition: Value, trueValue: Value, falseValue: Value, options?: Options): Value {
    if (condition.kind === "int" && condition.type === i1 && trueValue.type === falseValue.type)
      return condition.isZero ? falseValue : trueValue;
    return this.foldOrInsert(createInstruction("select", trueValue.type, [condition, trueValue, falseValue]), options);
  }

  freeze(value: Value, options?: Options): Value {
    return this.foldOrInsert(createInstruction("freeze", value.type, [value]), options);
  }

  /** `getelementptr`. A plain number is an i32, as a struct's field needs, unless it does not fit. */
  gep(sourceType: Type, pointer: Value, indices: readonly (Value | number)[], options?: Options): Value {
    const constant = (index: number): Value => constInt((index | 0) === index ? i32 : i64, index);
    const operands = [pointer, ...indices.map((index) => (typeof index === "number" ? constant(index) : index))];
    const gep = createInstruction("getelementptr", gepResultType(operands), operands);
    gep.sourceType = sourceType;
    return this.foldOrInsert(gep, options);
  }

  extractElement(vector: Value, index: Value | number, options?: Options): Value {
    const operands = [vector, laneIndex(index)];
    return this.foldOrInsert(createInstruction("extractelement", scalarType(vector.type), operands), options);
  }

  insertElement(vector: Value, value: Value, index: Value | number, options?: Options): Value {
    return this.foldOrInsert(
      createInstruction("insertelement", vector.type, [vector, value, laneIndex(index)]),
      options,
    );
  }

  /** A null `rhs` is poison, and so is a lane of -1. */
  shuffleVector(lhs: Value, rhs: Value | null, mask: readonly number[], options?: Options): Value {
    const lanes = constVector(mask.map((lane) => (lane < 0 ? constPoison(i32) : constInt(i32, lane))));
    const operands = [lhs, rhs ?? constPoison(lhs.type), lanes];
    return this.foldOrInsert(
      createInstruction("shufflevector", shuffleResultType(lhs.type, lanes.type), operands),
      options,
    );
  }

  /** A vector with `value` in every lane. */
  splat(length: number, value: Value, options?: Options): Value {
    if (isConstant(value)) return constSplat(length, value);
    const single = this.insertElement(constPoison(vectorType(length, value.type)), value, 0);
    return this.shuffleVector(single, null, new Array<number>(length).fill(0), options);
  }

  extractValue(aggregate: Value, path: readonly number[], options?: Options): Value {
    const extract = createInstruction("extractvalue", typeAtPath(aggregate.type, path) ?? aggregate.type, [aggregate]);
    extract.path = path;
    return this.foldOrInsert(extract, options);
  }

  insertValue(aggregate: Value, value: Value, path: readonly number[], options?: Options): Value {
    const insert = createInstruction("insertvalue", aggregate.type, [aggregate, value]);
    insert.path = path;
    return this.foldOrInsert(insert, options);
  }
}
