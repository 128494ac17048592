/**
 * Runs a parallel loop on a team of threads. The loop becomes a function that takes chunks of its iterations until
 * none is left, so it is right however many threads come, and one that finds no scratch can stay out.
 */
import {
  type CallInst,
  constInt,
  constZero,
  createInstruction,
  IRBuilder,
  type IRFunction,
  i32,
  i64,
  isConstant,
  isGlobal,
  ptr,
  structType,
  type Type,
  type Value,
  voidType,
} from "../../ir/index.ts";
import { extremum, plus } from "../../lower/expressions.ts";
import { type Buffer, buffersIn, type Loop } from "../../lower/nest.ts";
import { nameExpr } from "../../schedule/ast/expressions.ts";
import { Emitter, type Surroundings } from "../../vector/emitter.ts";
import { LoopEmitter } from "../loops.ts";
import { addressIn, type Scratch, stackBuffer } from "../scratch.ts";
import { addHelper, extract } from "./extract.ts";
import type { FloatControl } from "./float-control.ts";
import { runOnTeam } from "./openmp.ts";
import { estimateWork } from "./work.ts";

/** Operations that take several times as long as waking the threads and handing them the data. */
const LEAST_SHARED_WORK = 1 << 16;
/** Operations that take several times as long as taking a chunk from another core's cache does. */
const CHUNK_WORK = 1 << 13;
/** Enough for each of 64 threads to take several, which evens out a triangular loop or a slow core. */
const MOST_CHUNKS = 512;
/** This many chunks in a row lie far apart, so that threads do not fight over the cache lines at their ends. */
const SPREAD = 8;

const int = (value: number): Value => constInt(i64, value);

/** Whether a constant is another address on each thread. LLVM 15 has no instruction for taking that address. */
function isThreadLocal(value: Value): boolean {
  if (isGlobal(value)) return value.threadLocal !== null;
  return (value.kind === "expr" || value.kind === "aggregate") && value.operands.some(isThreadLocal);
}

/** The parent's values as one thread sees them. `before` and `start` stand just outside and just inside its share. */
class Share implements Surroundings {
  readonly names = new Map<string, Value>();
  readonly emitter: Emitter;
  private readonly own = new Map<Buffer | Value, Value>();

  constructor(
    private readonly parent: Emitter,
    private readonly scratch: Scratch,
    private readonly depth: number,
    private readonly block: Value,
    private readonly before: IRBuilder,
    private readonly start: IRBuilder,
  ) {
    this.emitter = new Emitter(parent.vectorised, parent.builder, this);
  }

  private once(key: Buffer | Value, make: () => Value): Value {
    const value = this.own.get(key) ?? make();
    this.own.set(key, value);
    return value;
  }

  name(name: string): Value {
    return this.names.get(name) ?? this.parent.indices.name(name);
  }

  invariant(original: Value): Value {
    const value = this.parent.surroundings.invariant(original);
    if (!isConstant(value) || !isThreadLocal(value)) return value;
    return this.once(value, () => this.before.insert(createInstruction("freeze", value.type, [value])));
  }

  buffer(buffer: Buffer): Value {
    if (buffer.scope <= this.depth) return this.parent.surroundings.buffer(buffer);
    const offset = this.scratch.offsets.get(buffer);
    return this.once(buffer, () =>
      offset ? addressIn(this.start, this.block, offset, buffer.name) : stackBuffer(this.emitter, buffer),
    );
  }
}

/** Cuts the loop into at most `chunks`, and runs those whose numbers it draws from the counter `taken`. */
function emitChunks({ emitter, names }: Share, loop: Loop, chunks: Value, taken: Value): void {
  const { builder, indices } = emitter;
  const [lower, upper, step] = [loop.lower, loop.upper, loop.step].map((expr) => indices.value(expr));
  const lastTrip = builder.udiv(builder.sub(upper, lower), step);
  const trips = builder.add(builder.udiv(lastTrip, chunks), int(1));
  const length = builder.mul(trips, step);
  names.set("_chunkLength", length);
  const chunk = nameExpr("_chunk");
  const share: Loop = {
    ...loop,
    lower: chunk,
    upper: extremum("min", loop.upper, plus(chunk, nameExpr("_chunkLength"), -1)),
    threadedAt: undefined,
  };
  const spread = indices.extremum("min", chunks, int(SPREAD));
  const rounds = builder.add(builder.udiv(lastTrip, builder.mul(trips, spread)), int(1));
  const preheader = builder.block;
  const [done, body, header] = ["done", "chunk", "next"].map((name) => emitter.newBlock(name));
  builder.br(header);
  const number = builder.zext(builder.atEnd(header).atomicRMW("add", taken, constInt(i32, 1), "monotonic"), i64);
  const round = builder.udiv(number, spread);
  builder.condBr(builder.icmp("ult", round, rounds), body, done);
  const position = builder.atEnd(body).add(builder.mul(builder.urem(number, spread), rounds), round);
  const first = builder.add(lower, builder.mul(position, length));
  const refuse = (): never => {
    throw new Error("a loop on threads holds another");
  };
  indices.inLoop("_chunk", first, preheader, () => new LoopEmitter(emitter, refuse).emit(share));
  builder.br(header);
  builder.atEnd(done);
}

/** What the caller hands to the team, in one record: the number of threads that have come, and then these. */
interface Handover {
  /** The call that runs a share on the caller's thread, in its block of scratch. */
  readonly share: CallInst;
  readonly block: Value;
  readonly mode: Value;
  readonly values: readonly Value[];
}

const recordOf = (values: readonly Value[]): Type => structType([i32, ...values.map(({ type }) => type)]);

/** What the runtime calls on each thread. The first to come takes the caller's scratch, so the work always gets done. */
function addTeamEntry(parent: IRBuilder, handover: Handover, scratch: Scratch, control: FloatControl): IRFunction {
  const { share, block, mode, values } = handover;
  const { allocator, threadBytes } = scratch;
  const builder = addHelper(parent.fn, "team", voidType, [ptr], parent.debugLoc);
  const { fn } = builder;
  const [data] = fn.args;
  const arrival = builder.atomicRMW("add", data, constInt(i32, 1), "monotonic");
  const field = (value: Value): Value =>
    builder.load(value.type, builder.gep(recordOf(values), data, [0, 1 + values.indexOf(value)]));
  const run = (ownBlock: Value): void => {
    const saved = control.read(builder);
    control.write(builder, field(mode));
    builder.call(
      share.callee as IRFunction,
      share.args.map((value) => (value === block ? ownBlock : field(value))),
    );
    control.write(builder, saved);
  };
  if (allocator !== undefined && threadBytes !== undefined) {
    const [first, later, claimed, none] = ["first", "later", "claimed", "none"].map((name) => fn.addBlock(name));
    builder.condBr(builder.icmp("eq", arrival, constInt(i32, 0)), first, later);
    builder.atEnd(later);
    const own = allocator.claim(builder, field(threadBytes));
    builder.condBr(builder.icmp("ne", own, constZero(ptr)), claimed, none);
    builder.atEnd(claimed);
    run(own);
    allocator.release(builder, own);
    builder.br(none);
    builder.atEnd(none).ret();
    builder.atEnd(first);
  }
  run(field(block));
  builder.ret();
  return fn;
}

export function forkLoop(parent: Emitter, loop: Loop, scratch: Scratch, control: FloatControl, force: boolean): void {
  const { builder } = parent;
  const most = MOST_CHUNKS * CHUNK_WORK;
  const work = force ? int(most) : estimateWork(parent, loop, most);
  const isShort = builder.icmp("slt", work, int(LEAST_SHARED_WORK));
  const chunks = builder.select(isShort, int(1), builder.udiv(work, int(CHUNK_WORK)));
  const taken = parent.slot(i32, "lw.taken");
  builder.store(constInt(i32, 0), taken);
  const [after, team, end, entry] = ["lw.joined", "lw.team", "lw.alone", "lw.share"].map((name) =>
    parent.newBlock(name),
  );
  const before = new IRBuilder(builder.condBr(isShort, entry, team));
  const body = builder.fn.addBlock("lw.chunks", end);
  const start = new IRBuilder(builder.atEnd(entry).br(body));
  const depth = loop.threadedAt ?? 0;
  const block = scratch.claimed ?? constZero(ptr);
  builder.atEnd(body);
  emitChunks(new Share(parent, scratch, depth, block, before, start), loop, chunks, taken);
  builder.br(end);
  builder.atEnd(end).br(after);
  const shared = buffersIn(loop).flatMap((buffer) => (buffer.scope <= depth ? parent.surroundings.buffer(buffer) : []));
  const share = extract({ entry, end }, "parallel", new Set(shared));

  const mode = control.read(builder.atEnd(team));
  const values = [...new Set([mode, block, scratch.threadBytes ?? int(0), ...share.args])];
  const record = recordOf(values);
  const data = parent.slot(record, "lw.shared");
  for (const [at, value] of values.entries()) builder.store(value, builder.gep(record, data, [0, 1 + at]));
  builder.store(constInt(i32, 0), data);
  runOnTeam(builder, addTeamEntry(builder, { share, block, mode, values }, scratch, control), data);
  builder.br(after);
  builder.atEnd(after);
}
