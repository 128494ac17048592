/** Writes the new loops of a SCoP into the place that versioning has made for them. */
import {
  type BrInst,
  constBool,
  constInt,
  type IRBuilder,
  type IRFunction,
  i64,
  stringAttribute,
  type Value,
} from "../ir/index.ts";
import { type Buffer, buffersIn, type Program, straightLinesOf } from "../lower/nest.ts";
import type { SizeTest } from "../lower/worthwhile.ts";
import type { PrivateArray, Scop } from "../scop/model.ts";
import type { Machine } from "../target/machine.ts";
import { Emitter } from "../vector/emitter.ts";
import { Indices } from "../vector/indices.ts";
import { LoopEmitter } from "./loops.ts";
import { forkLoop } from "./outline.ts";
import { Heap, stackBuffer } from "./scratch.ts";
import type { Site } from "./versioning/version-scop.ts";

const FIRST_WITH_GATHER_TUNING = 18;

export interface Emitted {
  readonly results: Map<PrivateArray, Value>;
  readonly entryGuards: readonly BrInst[];
}

function parameterNamed({ parameters }: Scop, values: readonly Value[], name: string): Value {
  const value = values[parameters.findIndex((parameter) => parameter.name === name)];
  if (value === undefined) throw new Error(`the new loops use "${name}", which has no value`);
  return value;
}

/** LLVM splits wider vectors than this attribute allows. Without it, it allows any. */
function allowVectors(fn: IRFunction, { vectorBits }: Machine): void {
  const allowed = fn.attributes.string("min-legal-vector-width");
  if (allowed !== null && Number(allowed) < vectorBits)
    fn.attributes = fn.attributes
      .without("min-legal-vector-width")
      .with(stringAttribute("min-legal-vector-width", `${vectorBits}`));
}

/** LLVM would bundle the scalar loads of jammed rows into hardware gathers, which are slower on most processors. */
function avoidGathers(fn: IRFunction, { nest }: Program): void {
  const features = fn.attributes.string("target-features") ?? "";
  const hasScalarRows = straightLinesOf(nest).some(
    ({ lanes, instances }) =>
      !lanes && instances.some(({ piece }) => piece.steps.some(({ role }) => role.kind === "jam")),
  );
  if (
    !hasScalarRows ||
    !features.includes("+avx2") ||
    features.includes("prefer-no-gather") ||
    fn.module.llvmVersion < FIRST_WITH_GATHER_TUNING
  )
    return;
  fn.attributes = fn.attributes
    .without("target-features")
    .with(stringAttribute("target-features", `${features},+prefer-no-gather,+prefer-no-scatter`));
}

export function emitProgram(scop: Scop, program: Program, machine: Machine, site: Site, force: boolean): Emitted {
  const { builder } = site;
  const stack = new Map<Buffer, Value>();
  const emitter: Emitter = new Emitter(scop, machine, builder, {
    name: (name) => heap.sizes.get(name) ?? parameterNamed(scop, site.parameters, name),
    invariant: (value) => site.valueOf(value),
    buffer(buffer: Buffer): Value {
      const address = heap.buffers.get(buffer)?.address ?? stack.get(buffer) ?? stackBuffer(emitter, buffer);
      stack.set(buffer, address);
      return address;
    },
  });
  const heap: Heap = new Heap(emitter);
  heap.allocate(program, (condition) => site.fallBackUnless(condition));
  const loops = new LoopEmitter(emitter, (loop) => forkLoop(emitter, loop, heap, force));
  loops.emit(program.nest);
  const results = new Map<PrivateArray, Value>();
  for (const buffer of buffersIn(program.nest))
    if (buffer.result) results.set(buffer.result, builder.load(buffer.type, emitter.surroundings.buffer(buffer)));
  heap.release();
  const { fn } = builder;
  allowVectors(fn, machine);
  avoidGathers(fn, program);
  // The function may now allocate and start threads.
  fn.attributes = fn.attributes.without(
    "memory",
    "argmemonly",
    "readonly",
    "writeonly",
    "readnone",
    "nofree",
    "nosync",
  );
  return { results, entryGuards: loops.entryGuards };
}

/** Whether a call is big enough for the new loops. The parameters are unchecked: wrapping can only misjudge it. */
export function emitSizeTest(
  scop: Scop,
  { loops, leastWork }: SizeTest,
  builder: IRBuilder,
  parameters: readonly Value[],
): Value {
  const indices = new Indices(builder, (name) => parameterNamed(scop, parameters, name));
  const enough = constInt(i64, leastWork);
  let work: Value = constInt(i64, 1);
  let passes: Value = constBool(true);
  for (const [at, { extent, least }] of loops.entries()) {
    const trips = indices.value(extent);
    work = builder.mul(at > 3 ? indices.extremum("min", work, enough) : work, indices.extremum("min", trips, enough));
    if (least > 1) passes = builder.and(builder.icmp("sge", trips, constInt(i64, least)), passes);
  }
  return builder.and(builder.icmp("sge", work, enough), passes);
}
