/**
 * JavaScript computes in doubles, so each read of a `Float32Array` or of pixels is a conversion too, which costs as much
 * as the multiplication and the addition that follow. Where a nest reads each element many times, it gets a copy in
 * doubles instead. Interleaved channels get a copy each, in which neighbouring pixels are then neighbours.
 */

import {
  DominatorTree,
  isIdentifiedObject,
  type Loop,
  LoopInfo,
  ModRef,
  memoryEffect,
  underlyingObject,
  underlyingObjects,
} from "../../analysis/index.ts";
import {
  AttributeSet,
  type CallInst,
  constFloat,
  constInt,
  constZero,
  Flag,
  f64,
  functionType,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i32,
  isOpcode,
  type LoadInst,
  type Module,
  type PhiInst,
  ptr,
  type Type,
  type Value,
  vectorType,
} from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import { instructionsOf } from "../../transforms/edit/cfg.ts";
import { constantTripsOf } from "../../transforms/unrolling/counters.ts";
import type { Lowered } from "./lower/lower.ts";
import { isIrregular } from "./provenance.ts";
import { Workload } from "./workload.ts";

/** Reads of each element. One saves a quarter of a cycle or more, and copying into fresh memory takes about six. */
const LEAST_REUSE = 24;
/** A larger copy comes from memory again in each round of an iterative method, which then gains nothing. */
const CACHED_BYTES = 512 << 10;
const MOST_BYTES = 64 << 20;
const MOST_CHANNELS = 4;
/** Elements in one step of copying. Every array has room to be read past its end. */
const LANES = 4;

type Conversion = "fpext" | "sitofp" | "uitofp";

/** A load of which only a double is made. */
interface Read {
  readonly load: LoadInst;
  readonly conversion: Conversion;
  readonly double: Instruction;
  /** Their sum is the position in the array. */
  readonly indices: readonly Value[];
}

function readOf(load: Instruction): Read | undefined {
  if (load.opcode !== "load") return undefined;
  const only = ({ instructionUsers: users }: Instruction): Instruction | undefined =>
    users.length === 1 ? users[0] : undefined;
  const next = only(load);
  const double = next?.opcode === "zext" || next?.opcode === "sext" ? only(next) : next;
  if (double?.type !== f64 || (double.opcode !== "fpext" && double.opcode !== "sitofp")) return undefined;
  const indices: Value[] = [];
  let { pointer } = load;
  for (; isOpcode(pointer, "getelementptr") && pointer.sourceType === load.type; pointer = pointer.pointer)
    indices.push(pointer.indices[0]);
  if (pointer !== underlyingObject(pointer) || indices.some(isIrregular)) return undefined;
  return { load, double, indices, conversion: next?.opcode === "zext" ? "uitofp" : double.opcode };
}

function mayWrite(step: Instruction, array: Value): boolean {
  const isBlockWrite = step.opcode === "call" && step.intrinsic?.startsWith("mem");
  const target = step.opcode === "store" ? step.pointer : isBlockWrite ? step.operand(0) : undefined;
  if (target) return underlyingObjects(target).some((object) => object === array || !isIdentifiedObject(object));
  return step.opcode === "call" && memoryEffect(step) !== ModRef.none && step.calledFunction?.name !== "allocate";
}

/** An integer as a multiple of something, which is written only when it is asked for, and a constant. */
interface Multiple {
  readonly quotient: (b: IRBuilder) => Value;
  readonly rest: number;
}

const MAX_DEPTH = 8;
const NSW = { flags: Flag.nsw };

function multipleOf(value: Value, divisor: number, depth = 0): Multiple | undefined {
  const number = (amount: number): Value => constInt(value.type, amount);
  if (divisor === 1) return { quotient: () => value, rest: 0 };
  if (value.kind === "int")
    return { quotient: () => number(Math.trunc(value.number / divisor)), rest: value.number % divisor };
  if (value.kind !== "instruction" || depth === MAX_DEPTH) return undefined;
  const part = (operand: Value): Multiple | undefined => multipleOf(operand, divisor, depth + 1);
  if (value.opcode === "sext") {
    const narrow = part(value.value);
    return narrow && { ...narrow, quotient: (b) => b.sext(narrow.quotient(b), value.type) };
  }
  if (value.opcode === "phi") return counterMultiple(value, divisor, part);
  if (!value.hasFlag("nsw") || value.operandCount !== 2) return undefined;
  const [lhs, rhs] = value.operands;
  const [x, y] = [part(lhs), part(value.opcode === "shl" && rhs.kind === "int" ? number(2 ** rhs.number) : rhs)];
  if (value.opcode === "add" || value.opcode === "sub") {
    const { opcode } = value;
    if (!x || !y) return undefined;
    const rest = opcode === "add" ? x.rest + y.rest : x.rest - y.rest;
    return { quotient: (b) => b.binary(opcode, x.quotient(b), y.quotient(b), NSW), rest };
  }
  if (value.opcode !== "mul" && (value.opcode !== "shl" || rhs.kind !== "int")) return undefined;
  if (y?.rest === 0) return { quotient: (b) => b.mul(lhs, y.quotient(b), NSW), rest: 0 };
  return x?.rest === 0 && value.opcode === "mul"
    ? { quotient: (b) => b.mul(x.quotient(b), rhs, NSW), rest: 0 }
    : undefined;
}

/** A counter that steps by a multiple gets another beside it. */
function counterMultiple(
  phi: PhiInst,
  divisor: number,
  part: (start: Value) => Multiple | undefined,
): Multiple | undefined {
  const [entering, again] = phi.incoming.toSorted(
    (a, b) => Number(stepsFrom(a.value, phi)) - Number(stepsFrom(b.value, phi)),
  );
  const amount = phi.operandCount === 2 && stepsFrom(again.value, phi) ? again.value.operand(1) : undefined;
  const start = amount?.kind === "int" && amount.number % divisor === 0 ? part(entering.value) : undefined;
  if (start === undefined || amount?.kind !== "int") return undefined;
  const quotient = (): Value => {
    const b = new IRBuilder().beforeTerminator(entering.block);
    const first = start.quotient(b);
    const counter = b.before(phi).phi(phi.type, [{ value: first, block: entering.block }], phi.name);
    const next = b.beforeTerminator(again.block).add(counter, constInt(phi.type, amount.number / divisor), NSW);
    counter.addIncoming(next, again.block);
    return counter;
  };
  return { quotient, rest: start.rest };
}

const stepsFrom = (next: Value, phi: PhiInst): next is Instruction =>
  isOpcode(next, "add") && next.lhs === phi && next.hasFlag("nsw");

/** A function that takes an array and its bytes, and returns every `stride`th element as a double. */
function copier(module: Module, type: Type, conversion: Conversion, stride: number): IRFunction {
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

export const isCopier = ({ calledFunction }: CallInst): boolean => calledFunction?.name.startsWith("doubles.") ?? false;

/** `reads` are alike, and of one array. */
function redirect(nest: Loop, array: Value, bytes: Value, reads: readonly Read[]): void {
  const [{ load, conversion }] = reads;
  const divides = (stride: number): boolean =>
    reads.every(({ indices }) => indices.every((index) => multipleOf(index, stride)));
  const stride = sequence(1, MOST_CHANNELS).findLast(divides) ?? 1;
  const before = new IRBuilder().beforeTerminator(nest.preheader() ?? nest.header);
  const copy = copier(before.module, load.type, conversion, stride);
  const channels = new Map<number, Value>();
  for (const { double, indices } of reads) {
    const b = new IRBuilder(double);
    const parts = indices.flatMap((index) => multipleOf(index, stride) ?? []);
    const rest = parts.reduce((sum, part) => sum + part.rest, 0);
    const pixels = Math.floor(rest / stride);
    const channel = rest - pixels * stride;
    const doubles =
      channels.get(channel) ??
      before.call(
        copy,
        [before.gep(load.type, array, [constInt(i32, channel)]), bytes],
        "name" in array ? array.name : "",
      );
    channels.set(channel, doubles);
    const address = [...parts.map(({ quotient }) => quotient(b)), constInt(i32, pixels)].reduce(
      (base, index) => b.gep(f64, base, [index], { flags: Flag.inbounds }),
      doubles,
    );
    double.replaceAndErase(b.load(f64, address));
  }
}

/** Says whether any nest has changed. What it leaves behind is dead code. */
export function convertOnce({ fn, example, arrays }: Lowered): boolean {
  const loops = new LoopInfo(new DominatorTree(fn));
  const workload = new Workload(loops, example ?? new Map());
  let hasChanged = false;
  for (const nest of loops.topLevel) {
    // With a loop over the channels, they would stay interleaved, and lanes take bytes apart more cheaply than doubles.
    if (nest.preorder().some((loop) => constantTripsOf(loop) === MOST_CHANNELS)) continue;
    const steps = instructionsOf(nest.blocks);
    const groups = new Map<Value, Read[]>();
    for (const read of steps.flatMap((step) => readOf(step) ?? [])) {
      const array = underlyingObject(read.load.pointer);
      groups.set(array, [...(groups.get(array) ?? []), read]);
    }
    for (const [array, reads] of groups) {
      const [{ load, conversion }, preheader] = [reads[0], nest.preheader()];
      const isAllocated = isOpcode(array, "call") && array.calledFunction?.name === "allocate" && !nest.contains(array);
      const factors = isAllocated ? [array.args[1]] : arrays.get(array);
      if (!factors || !preheader || !isIdentifiedObject(array) || steps.some((step) => mayWrite(step, array))) continue;
      const elements =
        factors.reduce((product, factor) => product * workload.numberOf(factor), 1) /
        fn.module.dataLayout.allocSize(load.type);
      const alike = reads.filter((read) => read.load.type === load.type && read.conversion === conversion);
      const uses = alike.reduce((sum, read) => sum + workload.runsOf(read.load, 8 * elements <= CACHED_BYTES), 0);
      if (!(uses >= LEAST_REUSE * elements && 8 * elements <= MOST_BYTES)) continue;
      const b = new IRBuilder().beforeTerminator(preheader);
      const bytes = isAllocated ? b.cast("fptosi", factors[0], i32) : factors.reduce((x, y) => b.mul(x, y));
      redirect(nest, array, bytes, alike);
      hasChanged = true;
    }
  }
  return hasChanged;
}
