/** Room for buffers: small ones on the stack, the rest in one block from the heap, taken before the first write. */
import { arrayType, constInt, constZero, functionType, i8, i64, ptr, type Value, voidType } from "../ir/index.ts";
import { constantOf } from "../lower/expressions.ts";
import {
  type Buffer,
  buffersIn,
  descendants,
  isThreaded,
  type Nest,
  type Panels,
  type Program,
} from "../lower/nest.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Emitter } from "../vector/emitter.ts";
import { callOpenMp, keepingErrno } from "./openmp.ts";

/** A cache line, which is also the widest vector. */
const ALIGNMENT = 64;
const STACK_BYTES = 64 * 1024;
/** Sizes saturate here, so that their products cannot overflow. A nest that needs this much runs as written. */
const HEAP_BYTES = 2 ** 31 - 4096;

function constantLength({ extents }: Buffer): number {
  return extents.reduce((length, extent) => length * Math.max(1, constantOf(extent) ?? HEAP_BYTES), 1);
}

/** The buffers that do not fit on the stack. */
export function heapBuffers({ nest }: Program, elementSize: (buffer: Buffer) => number): Buffer[] {
  const bytes = (buffer: Buffer): number => constantLength(buffer) * elementSize(buffer);
  let used = 0;
  return buffersIn(nest)
    .sort((a, b) => bytes(a) - bytes(b))
    .filter((buffer) => {
      used += bytes(buffer);
      return used > STACK_BYTES;
    });
}

/** The buffers of which each thread has its own copy. */
export function perThreadBuffers(nest: Nest): Set<Buffer> {
  const loops = descendants(nest).flatMap((node) => (node.kind === "loop" && isThreaded(node) ? [node] : []));
  return new Set(loops.flatMap((loop) => buffersIn(loop).filter(({ scope }) => scope > (loop.threadedAt ?? 0))));
}

export function stackBuffer(emitter: Emitter, buffer: Buffer): Value {
  const length = constantLength(buffer);
  return length === 1
    ? emitter.slot(buffer.type, buffer.name)
    : emitter.slot(arrayType(length, buffer.type), buffer.name, ALIGNMENT);
}

export interface HeapBuffer {
  readonly address: Value;
  /** From one thread's copy to the next. */
  readonly bytes: Value;
}

export class Heap {
  /** The run-time sizes of each window's panels, by name. */
  readonly sizes = new Map<string, Value>();
  readonly buffers = new Map<Buffer, HeapBuffer>();
  private block: Value | undefined;

  constructor(private readonly emitter: Emitter) {}

  private product(factors: readonly Value[]): Value {
    const { builder, indices } = this.emitter;
    const capped = (value: Value): Value => indices.extremum("min", value, constInt(i64, HEAP_BYTES));
    return factors.map(capped).reduce((product, factor) => capped(builder.mul(product, factor)));
  }

  private bytes({ type }: Buffer, extents: readonly AstExpr[]): Value {
    const { indices } = this.emitter;
    const lengths = extents.map((extent) => indices.extremum("max", indices.value(extent), constInt(i64, 1)));
    return this.product([constInt(i64, this.emitter.sizeOf(type)), ...lengths]);
  }

  private bytesOfAll(buffers: readonly Buffer[], firstDimension: number): Value {
    const { builder } = this.emitter;
    const sizes = buffers.map((buffer) => this.bytes(buffer, buffer.extents.slice(firstDimension)));
    return sizes.length > 0 ? sizes.reduce((a, b) => builder.add(a, b)) : constInt(i64, 1);
  }

  /**
   * Equal slabs. Each window reads the other operand again, and each slab reads and writes the results again, so the
   * least is fetched when a slab is about twice as thick as its window is wide.
   */
  private fitSlab({ bytes, buffers }: Panels, length: AstExpr): Value {
    const { builder, indices } = this.emitter;
    const one = constInt(i64, 1);
    const atLeastOne = (value: Value): Value => indices.extremum("max", value, one);
    const [{ type, extents }] = buffers;
    const width = Math.sqrt(bytes / 2 / buffers.length / this.emitter.sizeOf(type));
    const room = constInt(i64, Math.floor(bytes / Math.max(1, width / (constantOf(extents[extents.length - 1]) ?? 1))));
    const ideal = atLeastOne(builder.udiv(room, this.bytesOfAll(buffers, 2)));
    const whole = atLeastOne(indices.value(length));
    const slabs = atLeastOne(builder.udiv(builder.add(whole, builder.lshr(ideal, constInt(i64, 2))), ideal));
    return builder.add(builder.udiv(builder.sub(whole, one), slabs), one);
  }

  private fitPanels(panels: Panels): void {
    const { builder, indices } = this.emitter;
    const { strips, most, bytes, buffers, slab } = panels;
    if (slab) this.sizes.set(slab.thickness, this.fitSlab(panels, slab.length));
    const fitting = builder.udiv(constInt(i64, Math.floor(bytes)), this.bytesOfAll(buffers, 1));
    const wanted = indices.extremum("min", fitting, indices.value(most));
    this.sizes.set(strips, indices.extremum("max", wanted, constInt(i64, 1)));
  }

  /** `require` sends the run to the original loops unless its condition holds. */
  allocate(program: Program, require: (condition: Value) => void): void {
    const { emitter } = this;
    const { builder } = emitter;
    for (const panels of program.panels) this.fitPanels(panels);
    const wanted = heapBuffers(program, ({ type }) => emitter.sizeOf(type));
    if (wanted.length === 0) return;
    const perThread = perThreadBuffers(program.nest);
    const threads = (): Value => keepingErrno(builder, () => callOpenMp(builder, "omp_get_max_threads"));
    let total: Value = constInt(i64, 0);
    const parts = wanted.map((buffer) => {
      const offset = total;
      const bytes = builder.and(
        builder.add(this.bytes(buffer, buffer.extents), constInt(i64, ALIGNMENT - 1)),
        constInt(i64, -ALIGNMENT),
      );
      total = builder.add(total, perThread.has(buffer) ? this.product([bytes, threads()]) : bytes);
      return { buffer, offset, bytes };
    });
    require(builder.icmp("ult", total, constInt(i64, HEAP_BYTES)));
    const sizeType = builder.module.dataLayout.intPtrType();
    const malloc = builder.module.declareFunction("malloc", functionType(ptr, [sizeType]));
    const size = builder.zextOrTrunc(builder.add(total, constInt(i64, ALIGNMENT)), sizeType);
    const block = keepingErrno(builder, () => builder.call(malloc, [size], "lw.scratch"));
    require(builder.icmp("ne", block, constZero(ptr)));
    this.block = block;
    const padding = builder.and(builder.neg(builder.ptrtoint(block, sizeType)), constInt(sizeType, ALIGNMENT - 1));
    for (const { buffer, offset, bytes } of parts) {
      const address = builder.gep(
        i8,
        block,
        [builder.add(padding, builder.zextOrTrunc(offset, sizeType))],
        buffer.name,
      );
      this.buffers.set(buffer, { address, bytes });
    }
  }

  release(): void {
    const { builder } = this.emitter;
    if (this.block) builder.call(builder.module.declareFunction("free", functionType(voidType, [ptr])), [this.block]);
  }
}
