/** The binary operators on numbers. */
import {
  constBool,
  constInt,
  constZero,
  type FloatPredicate,
  type IntPredicate,
  i32,
  i64,
  type Value,
} from "../../../ir/index.ts";
import { corners, hull, INT32, magnitude, type Range, range, UINT32, within } from "../../runtime/ranges.ts";
import type { KernelEmitter } from "../lower/emitter.ts";
import { divide, power, remainder, ring, wholeQuotient } from "./arithmetic.ts";
import { foldMath } from "./engine.ts";
import {
  constantOf,
  fitsSingle,
  integer,
  integerType,
  isInteger,
  literal,
  type Num,
  resized,
  toDouble,
  toInt32,
  toSingle,
} from "./number.ts";

export const int32Of = (e: KernelEmitter, x: Num): Num =>
  toInt32(e.b, wholeQuotient(e, x) ?? x, !isInteger(x) && e.isInvariant(x));

/** The range of all numbers with no more significant bits than these have. */
function bitsOf(bounds: Range): Range {
  const size = 2 ** (32 - Math.clz32(magnitude(bounds)));
  return size > 2 ** 31 ? INT32 : range(bounds.low < 0 ? -size : 0, size - 1);
}

function logic(e: KernelEmitter, opcode: "and" | "or" | "xor", left: Num, right: Num): Num {
  const [x, y] = [int32Of(e, left), int32Of(e, right)];
  if (opcode !== "and" && constantOf(y) === 0) return x;
  if (opcode !== "and" && constantOf(x) === 0) return y;
  const masks = opcode === "and" ? [x, y].filter(({ low }) => low >= 0).map(({ high }) => high) : [];
  return integer(e.b.binary(opcode, x.ir, y.ir), masks.length > 0 ? range(0, Math.min(...masks)) : bitsOf(hull(x, y)));
}

function shift(e: KernelEmitter, opcode: "shl" | "ashr" | "lshr", left: Num, right: Num): Num {
  const { b } = e;
  const [x, given] = [int32Of(e, left), int32Of(e, right)];
  const count = within(given, range(0, 31)) ? given : logic(e, "and", given, literal(31));
  const isUnsigned = opcode === "lshr" && x.low < 0;
  const bounds = corners(isUnsigned ? UINT32 : x, count, (p, q) =>
    opcode === "shl" ? p * 2 ** q : Math.floor(p / 2 ** q),
  );
  // As a product it keeps what is known of its operand, and the modeller need not ask whether it wraps.
  if (opcode === "shl" && count.low === count.high && within(bounds, INT32) && !e.isData(x))
    return { ...ring(e, "mul", x, literal(2 ** count.low)), signed: undefined, mayBeMinusZero: false };
  const ir = constantOf(count) === 0 ? x.ir : b.binary(opcode, x.ir, count.ir);
  if (within(bounds, INT32)) return integer(ir, bounds);
  return isUnsigned ? integer(b.zext(ir, i64), bounds) : integer(ir, INT32);
}

type Operator = readonly [fold: (x: number, y: number) => number, emit: (e: KernelEmitter, x: Num, y: Num) => Num];

const OPERATORS: Readonly<Record<string, Operator>> = {
  "+": [(x, y) => x + y, (e, x, y) => ring(e, "add", x, y)],
  "-": [(x, y) => x - y, (e, x, y) => ring(e, "sub", x, y)],
  "*": [(x, y) => x * y, (e, x, y) => ring(e, "mul", x, y)],
  "/": [(x, y) => x / y, divide],
  "%": [(x, y) => x % y, remainder],
  "**": [(x, y) => x ** y, power],
  "&": [(x, y) => x & y, (e, x, y) => logic(e, "and", x, y)],
  "|": [(x, y) => x | y, (e, x, y) => logic(e, "or", x, y)],
  "^": [(x, y) => x ^ y, (e, x, y) => logic(e, "xor", x, y)],
  "<<": [(x, y) => x << y, (e, x, y) => shift(e, "shl", x, y)],
  ">>": [(x, y) => x >> y, (e, x, y) => shift(e, "ashr", x, y)],
  ">>>": [(x, y) => x >>> y, (e, x, y) => shift(e, "lshr", x, y)],
};

export function applyOperator(e: KernelEmitter, operator: string, x: Num, y: Num): Num {
  const [fold, emit] = OPERATORS[operator] ?? e.refuse(`uses the operator ${operator}`);
  const [left, right] = [constantOf(x), constantOf(y)];
  if (left === undefined || right === undefined) return emit(e, x, y);
  return operator === "**" ? (foldMath(e, "pow", [left, right]) ?? emit(e, x, y)) : literal(fold(left, right));
}

export function complement(e: KernelEmitter, x: Num): Num {
  const { ir, low, high } = int32Of(e, x);
  return integer(e.b.xor(ir, constInt(i32, -1)), range(~high, ~low));
}

export const COMPARISONS: Readonly<Record<string, readonly [IntPredicate, FloatPredicate]>> = {
  "<": ["slt", "olt"],
  "<=": ["sle", "ole"],
  ">": ["sgt", "ogt"],
  ">=": ["sge", "oge"],
  "==": ["eq", "oeq"],
  "===": ["eq", "oeq"],
  "!=": ["ne", "une"],
  "!==": ["ne", "une"],
};

/** The answer, if the ranges leave only one. */
function foregone(operator: string, x: Num, y: Num): boolean | undefined {
  const isUnequal = operator[0] === "!";
  const mayDiffer = x.ir !== y.ir;
  const answers = new Set([
    ...(mayDiffer && x.low < y.high ? [isUnequal || operator[0] === "<"] : []),
    ...(mayDiffer && x.high > y.low ? [isUnequal || operator[0] === ">"] : []),
    ...(x.low <= y.high && y.low <= x.high ? [!isUnequal && operator.endsWith("=")] : []),
  ]);
  return answers.size === 1 && !x.mayBeNaN && !y.mayBeNaN ? answers.has(true) : undefined;
}

export function compare(e: KernelEmitter, operator: string, x: Num, y: Num): Value {
  const { b } = e;
  // Tests of arguments choose between a function's cases, of which the others then need not compile.
  const answer = foregone(operator, x, y);
  if (answer !== undefined && e.isInvariant(x) && e.isInvariant(y)) return constBool(answer);
  const [ofIntegers, ofReals] = COMPARISONS[operator];
  if (isInteger(x) && isInteger(y)) {
    const type = integerType(hull(x, y));
    return b.icmp(ofIntegers, resized(b, x, type), resized(b, y, type));
  }
  const convert = fitsSingle(x) && fitsSingle(y) ? toSingle : toDouble;
  return b.fcmp(ofReals, convert(b, x), convert(b, y));
}

export function isTruthy({ b }: KernelEmitter, x: Num): Value {
  const constant = constantOf(x);
  if (constant !== undefined) return constBool(Boolean(constant));
  return isInteger(x) ? b.icmp("ne", x.ir, constZero(x.ir.type)) : b.fcmp("one", x.ir, constZero(x.ir.type));
}
