/** Moves a parallel loop into a function of its own, which each thread runs on its share of the iterations. */
import {
  AttributeSet,
  arrayType,
  constInt,
  functionType,
  IRBuilder,
  type IRFunction,
  i8,
  i64,
  isConstant,
  type MDNode,
  mdNode,
  ptr,
  type Value,
  voidType,
} from "../ir/index.ts";
import { extremum, plus } from "../optimise/lower/expressions.ts";
import type { Buffer, Loop } from "../optimise/lower/nest.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { Emitter, type Surroundings } from "./emitter.ts";
import { LoopEmitter } from "./loops.ts";
import { callOpenMp, runOnTeam } from "./openmp.ts";
import { type Heap, stackBuffer } from "./scratch.ts";

/** Each thread takes about this many chunks, in rotation, so that a triangular loop is shared evenly. */
const CHUNKS_PER_THREAD = 8;
const SLOT_ALIGNMENT = 16;

function addWorker(parent: IRFunction): IRFunction {
  const { module } = parent;
  let name = `${parent.name}.parallel`;
  for (let number = 2; module.lookup(name) !== null; number++) name = `${parent.name}.parallel${number}`;
  const worker = module.addFunction(name, functionType(voidType, [ptr]));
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
  size = 0;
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
      return builder.gep(i8, address, [builder.mul(bytes, callOpenMp(builder, "omp_get_thread_num"))]);
    });
  }
}

export function forkLoop(parent: Emitter, loop: Loop, heap: Heap): void {
  const worker = addWorker(parent.builder.fn);
  const builder = new IRBuilder(worker.addBlock("entry"));
  builder.debugLoc = describeWorker(worker, parent.builder.fn, parent.builder.debugLoc);
  const start = worker.addBlock("start");
  builder.br(start);
  builder.atEnd(start);
  const captures = new Captures(parent, worker, heap, loop.threadedAt ?? 0, builder);
  const { emitter, names } = captures;

  const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => emitter.indices.value(expr));
  const threads = callOpenMp(builder, "omp_get_num_threads");
  const lastTrip = builder.udiv(builder.sub(upper, lower), step);
  const trips = builder.add(
    builder.udiv(lastTrip, builder.mul(threads, constInt(i64, CHUNKS_PER_THREAD))),
    constInt(i64, 1),
  );
  const length = builder.mul(trips, step);
  names.set("_chunkLength", length);
  names.set("_firstChunk", builder.add(lower, builder.mul(length, callOpenMp(builder, "omp_get_thread_num"))));
  names.set("_chunkStep", builder.mul(length, threads));
  const chunk = nameExpr("_chunk");
  const share: Loop = {
    ...loop,
    lower: chunk,
    upper: extremum("min", loop.upper, plus(chunk, nameExpr("_chunkLength"), -1)),
    threadedAt: undefined,
  };
  const chunks: Loop = {
    ...share,
    iterator: "_chunk",
    lower: nameExpr("_firstChunk"),
    upper: loop.upper,
    step: nameExpr("_chunkStep"),
    body: share,
    plan: undefined,
  };
  new LoopEmitter(emitter, (inner) => forkLoop(emitter, inner, heap)).emit(chunks);
  builder.ret();

  const data = parent.slot(arrayType(Math.max(1, captures.size), i8), "lw.shared", SLOT_ALIGNMENT);
  for (const [value, offset] of captures.offsets)
    parent.builder.store(value, parent.builder.gep(i8, data, [offset]), { align: SLOT_ALIGNMENT });
  runOnTeam(parent.builder, worker, data);
}
