/** Moves a parallel loop into a function of its own, which each thread runs on its share of the iterations. */
import {
  AttributeSet,
  arrayType,
  constInt,
  functionType,
  IRBuilder,
  type IRFunction,
  i8,
  i32,
  i64,
  isConstant,
  type MDNode,
  mdNode,
  ptr,
  type Type,
  type Value,
  voidType,
} from "../ir/index.ts";
import { extremum, plus } from "../lower/expressions.ts";
import type { Buffer, Loop } from "../lower/nest.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { Emitter, type Surroundings } from "../vector/emitter.ts";
import { LoopEmitter } from "./loops.ts";
import { callOpenMp, runOnTeam } from "./openmp.ts";
import { type Heap, stackBuffer } from "./scratch.ts";
import { estimateWork } from "./work.ts";

/** Threads take chunks as they come free, which evens out a triangular loop or a slow core. */
const CHUNKS_PER_THREAD = 16;
/** Operations that take several times as long as waking the threads and handing them the data. */
const LEAST_SHARED_WORK = 1 << 16;
const SLOT_ALIGNMENT = 16;

function addWorker(parent: IRFunction, role: string, parameters: readonly Type[]): IRFunction {
  const { module } = parent;
  let name = `${parent.name}.${role}`;
  for (let number = 2; module.lookup(name) !== null; number++) name = `${parent.name}.${role}${number}`;
  const worker = module.addFunction(name, functionType(voidType, parameters));
  worker.linkage = "internal";
  // The string attributes describe the target and the floating-point mode.
  const inherited = parent.attributes.list.filter(
    ({ name, value }) => (value !== null && name !== "min-legal-vector-width") || name === "uwtable",
  );
  worker.attributes = new AttributeSet(inherited).with("nounwind");
  return worker;
}

/** A subprogram for the worker, and a location in it at the line of the loop. */
function describeWorker(worker: IRFunction, parent: IRFunction, loop: MDNode | null): MDNode | null {
  const subprogram = parent.subprogram?.clone();
  if (subprogram === undefined) return null;
  for (const field of ["retainedNodes", "declaration"]) subprogram.setField(field, null);
  for (const field of ["name", "linkageName"]) subprogram.setField(field, worker.name);
  worker.setMetadata("dbg", subprogram);
  return mdNode("DILocation", { line: loop?.numberField("line") ?? 0, scope: subprogram });
}

/** The parent's values, as the worker reads them from the block that it is handed. */
class Captures implements Surroundings {
  readonly offsets = new Map<Value, number>();
  readonly names = new Map<string, Value>();
  /** The block starts with the number of chunks that have been taken. */
  size = SLOT_ALIGNMENT;
  private readonly loaded = new Map<Value | Buffer, Value>();
  readonly emitter: Emitter;

  constructor(
    private readonly parent: Emitter,
    private readonly worker: IRFunction,
    private readonly heap: Heap,
    private readonly depth: number,
    builder: IRBuilder,
  ) {
    this.emitter = new Emitter(parent.scop, parent.machine, builder, this);
  }

  private atEntry(key: Value | Buffer, make: (builder: IRBuilder) => Value): Value {
    const value = this.loaded.get(key) ?? make(new IRBuilder().beforeTerminator(this.worker.entry));
    this.loaded.set(key, value);
    return value;
  }

  capture(value: Value): Value {
    if (isConstant(value)) return value;
    return this.atEntry(value, (builder) => {
      const offset = this.size;
      this.offsets.set(value, offset);
      this.size += SLOT_ALIGNMENT * Math.ceil(this.parent.sizeOf(value.type) / SLOT_ALIGNMENT);
      return builder.load(value.type, builder.gep(i8, this.worker.args[0], [offset]), { align: SLOT_ALIGNMENT });
    });
  }

  name(name: string): Value {
    return this.names.get(name) ?? this.capture(this.parent.indices.name(name));
  }

  invariant(value: Value): Value {
    return this.capture(this.parent.surroundings.invariant(value));
  }

  buffer(buffer: Buffer): Value {
    if (buffer.scope <= this.depth) return this.capture(this.parent.surroundings.buffer(buffer));
    const copies = this.heap.buffers.get(buffer);
    return this.atEntry(buffer, (builder) => {
      if (copies === undefined) return stackBuffer(this.emitter, buffer);
      const [address, bytes] = [this.capture(copies.address), this.capture(copies.bytes)];
      return builder.gep(i8, address, [builder.mul(bytes, this.worker.args[1])]);
    });
  }
}

/** Each thread starts on the chunk of its own number, and then takes the next that nobody has. */
function emitShare({ emitter, names }: Captures, loop: Loop, fork: (loop: Loop) => void): void {
  const { builder, indices } = emitter;
  const [data, thread, threads] = builder.fn.args;
  const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => indices.value(expr));
  const lastTrip = builder.udiv(builder.sub(upper, lower), step);
  const trips = builder.add(
    builder.udiv(lastTrip, builder.mul(threads, constInt(i64, CHUNKS_PER_THREAD))),
    constInt(i64, 1),
  );
  const length = builder.mul(trips, step);
  names.set("_chunkLength", length);
  const chunk = nameExpr("_chunk");
  const share: Loop = {
    ...loop,
    lower: chunk,
    upper: extremum("min", loop.upper, plus(chunk, nameExpr("_chunkLength"), -1)),
    threadedAt: undefined,
  };
  const rounds = builder.add(builder.udiv(lastTrip, builder.mul(trips, threads)), constInt(i64, 1));
  const preheader = builder.block;
  const [done, body, header] = ["done", "chunk", "next"].map((name) => emitter.newBlock(name));
  builder.br(header);
  const number = builder.atEnd(header).phi(i64, [{ value: thread, block: preheader }], "number");
  const round = builder.udiv(number, threads);
  builder.condBr(builder.icmp("ult", round, rounds), body, done);
  // Chunks that run at the same time lie far apart, so that they do not fight over the cache lines at their ends.
  const position = builder.atEnd(body).add(builder.mul(builder.urem(number, threads), rounds), round);
  const first = builder.add(lower, builder.mul(position, length));
  indices.inLoop("_chunk", first, preheader, () => new LoopEmitter(emitter, fork).emit(share));
  const taken = builder.atomicRMW("add", data, constInt(i32, 1), "monotonic");
  number.addIncoming(builder.add(threads, builder.zext(taken, i64)), builder.block);
  builder.br(header);
  builder.atEnd(done).ret();
}

function builderIn(worker: IRFunction, { builder: parent }: Emitter): IRBuilder {
  const builder = new IRBuilder(worker.addBlock("entry"));
  builder.debugLoc = describeWorker(worker, parent.fn, parent.debugLoc);
  return builder;
}

/** What the runtime calls on each thread. */
function addTeamEntry(parent: Emitter, worker: IRFunction): IRFunction {
  const entry = addWorker(parent.builder.fn, "team", [ptr]);
  const builder = builderIn(entry, parent);
  const place = (["omp_get_thread_num", "omp_get_num_threads"] as const).map((query) => callOpenMp(builder, query));
  builder.call(worker, [entry.args[0], ...place]);
  builder.ret();
  return entry;
}

/** Unless it is forced, the caller does all of a short run itself. */
export function forkLoop(parent: Emitter, loop: Loop, heap: Heap, force: boolean): void {
  const worker = addWorker(parent.builder.fn, "parallel", [ptr, i64, i64]);
  worker.attributes = worker.attributes.with("noinline");
  const inner = builderIn(worker, parent);
  const start = worker.addBlock("start");
  inner.br(start);
  const captures = new Captures(parent, worker, heap, loop.threadedAt ?? 0, inner.atEnd(start));
  emitShare(captures, loop, (nested) => forkLoop(captures.emitter, nested, heap, force));

  const { builder } = parent;
  const data = parent.slot(arrayType(captures.size, i8), "lw.shared", SLOT_ALIGNMENT);
  builder.store(constInt(i32, 0), data);
  for (const [value, offset] of captures.offsets)
    builder.store(value, builder.gep(i8, data, [offset]), { align: SLOT_ALIGNMENT });
  const enough = constInt(i64, LEAST_SHARED_WORK);
  parent.branch(
    builder.icmp("sge", force ? enough : estimateWork(parent, loop, LEAST_SHARED_WORK), enough),
    () => runOnTeam(builder, addTeamEntry(parent, worker), data),
    () => builder.call(worker, [data, constInt(i64, 0), constInt(i64, 1)]),
  );
}
