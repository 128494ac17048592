/** Copies of arrays in doubles: how large they are, and the functions that make them and write them back. */
import { isIdentifiedObject, type Loop } from "../../../analysis/index.ts";
import {
  AttributeSet,
  type CallInst,
  constFloat,
  constInt,
  constZero,
  f32,
  f64,
  functionType,
  IRBuilder,
  type IRFunction,
  i32,
  i64,
  isOpcode,
  type Module,
  ptr,
  type Type,
  type Value,
  vectorType,
  voidType,
} from "../../../ir/index.ts";
import { sequence } from "../../../presburger/row.ts";
import type { Lowered } from "../lower/lower.ts";
import type { Workload } from "../workload.ts";

/** Reads of each element. One saves a quarter of a cycle or more, and copying into fresh memory takes about six. */
export const LEAST_REUSE = 24;
/** Elements in one step of copying. Every array has room to be read past its end. */
const LANES = 4;

export type Conversion = "fpext" | "sitofp" | "uitofp";

/** A function that takes an array and its bytes, and returns every `stride`th element as a double. */
export function copier(module: Module, type: Type, conversion: Conversion, stride: number): IRFunction {
  const name = `doubles.${conversion}.${type}.${stride}`;
  const known = module.getFunction(name);
  if (known !== null) return known;
  const fn = module.addFunction(name, functionType(ptr, [ptr, i32]));
  fn.returnAttributes = AttributeSet.of("noalias");
  const [[source, bytes], [entry, body, end]] = [fn.args, [fn.addBlock(), fn.addBlock(), fn.addBlock()]];
  const b = new IRBuilder(entry);
  const number = (value: number): Value => constInt(i32, value);
  const count = b.add(b.udiv(bytes, number(stride * module.dataLayout.allocSize(type))), number(1));
  const size = b.fmul(b.sitofp(b.add(count, number(LANES)), f64), constFloat(f64, 8));
  const allocate = module.declareFunction("allocate", functionType(ptr, [i32, f64, i32]));
  const copy = b.call(allocate, [number(-1), size, number(-1)]);
  b.br(body);
  const at = b.atEnd(body).phi(i32, [{ value: constZero(i32), block: entry }]);
  const all = b.load(vectorType(LANES * stride, type), b.gep(type, source, [b.mul(at, number(stride))]), { align: 1 });
  const wanted = b.shuffleVector(
    all,
    null,
    sequence(0, LANES).map((lane) => lane * stride),
  );
  b.store(b.cast(conversion, wanted, vectorType(LANES, f64)), b.gep(f64, copy, [at]), { align: 8 });
  const next = b.add(at, number(LANES));
  at.addIncoming(next, body);
  b.condBr(b.icmp("slt", next, count), body, end);
  b.atEnd(end).ret(copy);
  return fn;
}

/** A function that takes an array of floats, its bytes and its copy. A NaN that has not changed keeps its bits. */
export function writer(module: Module): IRFunction {
  const known = module.getFunction("floats");
  if (known !== null) return known;
  const fn = module.addFunction("floats", functionType(voidType, [ptr, i32, ptr]));
  const [array, bytes, copy] = fn.args;
  const [entry, header, body, changed, latch, end] = sequence(0, 6).map(() => fn.addBlock());
  const b = new IRBuilder(entry);
  const count = b.udiv(bytes, constInt(i32, 4));
  b.br(header);
  const at = b.atEnd(header).phi(i32, [{ value: constZero(i32), block: entry }]);
  b.condBr(b.icmp("slt", at, count), body, end);
  const address = b.atEnd(body).gep(f32, array, [at]);
  const [before, after] = [b.cast("fpext", b.load(f32, address), f64), b.load(f64, b.gep(f64, copy, [at]))];
  b.condBr(b.icmp("ne", b.cast("bitcast", before, i64), b.cast("bitcast", after, i64)), changed, latch);
  b.atEnd(changed).store(b.cast("fptrunc", after, f32), address);
  b.br(latch);
  at.addIncoming(b.atEnd(latch).add(at, constInt(i32, 1)), latch);
  b.br(header);
  b.atEnd(end).ret();
  return fn;
}

export interface Extent {
  /** In the call that is being compiled. */
  readonly likelyBytes: number;
  bytes(b: IRBuilder): Value;
}

/** Undefined unless it is a whole array that overlaps no other, and is there before the nest. */
export function extentOf(array: Value, nest: Loop, { arrays }: Lowered, workload: Workload): Extent | undefined {
  const isAllocated = isOpcode(array, "call") && array.calledFunction?.name === "allocate" && !nest.contains(array);
  const factors = isAllocated ? [array.args[1]] : arrays.get(array);
  if (!factors || !isIdentifiedObject(array)) return undefined;
  return {
    likelyBytes: factors.reduce((product, factor) => product * workload.numberOf(factor), 1),
    bytes: (b) => (isAllocated ? b.cast("fptosi", factors[0], i32) : factors.reduce((x, y) => b.mul(x, y))),
  };
}

export const isCopier = ({ calledFunction }: CallInst): boolean => calledFunction?.name.startsWith("doubles.") ?? false;
