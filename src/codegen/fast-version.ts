/**
 * Writes the fast version of a SCoP beside its loops. The first of its variants that suits the processor and the sizes
 * runs. All of it is written in place; `native/outline.ts` may then move it into functions of its own.
 *
 *     rough size test -> [ choice of a variant -> run-time check -> [ claim scratch -> new loops -> release ] ]
 */
import {
  type BrInst,
  constBool,
  type GlobalVariable,
  type Instruction,
  isOpcode,
  type LoadInst,
  type Value,
} from "../ir/index.ts";
import { buffersIn } from "../lower/nest.ts";
import type { Version } from "../optimise/version.ts";
import type { PrivateArray, Scop } from "../scop/model.ts";
import { Emitter } from "../vector/emitter.ts";
import { LoopEmitter } from "./loops.ts";
import type { Platform, Processor } from "./platform.ts";
import { Scratch } from "./scratch.ts";
import { emitSizeTests, weakestOf } from "./size-test.ts";
import { type Area, type FastPath, type VersionOptions, versionScop } from "./versioning/version-scop.ts";

export interface Variant extends Version {
  readonly processor: Processor;
}

export interface FastVersion {
  /** The loads of the parameters and the rough test of their sizes, which stay in the host. */
  readonly roughTest: readonly Instruction[];
  /** Whether the nest may leave a pointer in memory, in an integer or in a result. */
  readonly keepsPointers: boolean;
  /** All the rest. */
  readonly area: Area;
  readonly variants: readonly { readonly variant: Variant; readonly area: Area }[];
  /** The tests before the new loops, for `removeProvenGuards`. */
  readonly entryGuards: readonly BrInst[];
}

function parameterNamed({ parameters }: Scop, values: readonly Value[], name: string): Value {
  const value = values[parameters.findIndex((parameter) => parameter.name === name)];
  if (value === undefined) throw new Error(`the new loops use "${name}", which has no value`);
  return value;
}

function keepsPointers({ extent, results }: Scop): boolean {
  const mayPoint = ({ type }: Value): boolean =>
    !["int", "float"].includes((type.kind === "vector" ? type.element : type).kind);
  const keeps = (at: Instruction): boolean => at.opcode === "ptrtoint" || (at.opcode === "store" && mayPoint(at.value));
  return extent.instructions.some(keeps) || [...results.keys()].some(mayPoint);
}

interface Emitted {
  readonly results: ReadonlyMap<PrivateArray, Value>;
  readonly entryGuards: readonly BrInst[];
}

function emitVariant(
  scop: Scop,
  { vectorised, program, sizeTest }: Variant,
  platform: Platform,
  site: FastPath,
  held: readonly LoadInst[],
): Emitted {
  const { builder } = site;
  const reloaded = new Map<Value, Value>(held.map((load) => [load, builder.load(load.type, load.pointer, load.name)]));
  const emitter: Emitter = new Emitter(vectorised, builder, {
    name: (name) => scratch.sizes.get(name) ?? parameterNamed(scop, site.parameters, name),
    invariant: (value) => reloaded.get(value) ?? site.valueOf(value),
    buffer: (buffer) => scratch.addressOf(buffer),
  });
  const scratch: Scratch = new Scratch(emitter, platform.allocator);
  scratch.claim(program, (condition) => site.fallBackUnless(condition, "scratch"));
  const loops = new LoopEmitter(emitter, (loop) => {
    if (platform.threads === undefined) throw new Error("the new loops use threads, and this target has none");
    platform.threads.fork(emitter, loop, scratch, sizeTest === undefined);
  });
  emitter.whole(() => loops.emit(program.nest));
  const results = new Map<PrivateArray, Value>();
  for (const buffer of buffersIn(program.nest))
    if (buffer.result) results.set(buffer.result, builder.load(buffer.type, scratch.addressOf(buffer)));
  scratch.release();
  return { results, entryGuards: loops.entryGuards };
}

export function emitFastVersion(
  scop: Scop,
  variants: readonly Variant[],
  platform: Platform,
  counter?: GlobalVariable,
  { regions, probe }: Pick<VersionOptions, "regions" | "probe"> = {},
): FastVersion {
  const tests = variants.map(({ sizeTest }) => sizeTest ?? [[]]);
  const hasSizes = variants.some(({ sizeTest }) => sizeTest);
  const aliasing = platform.aliasing?.();
  const held = scop.preconditions.values
    .filter((value) => isOpcode(value, "load"))
    .filter((load) => scop.extent.contains(load) && aliasing?.isHeld(load));
  const mayKeepPointers = keepsPointers(scop);
  let suits: Value[] = [];
  const site = versionScop(scop, {
    counter,
    areDistinct: aliasing && ((a, b) => aliasing.areDistinct(a, b)),
    regions,
    probe,
    hasDefaultArithmetic: platform.hasDefaultArithmetic,
    worthwhile: (flow, parameters) =>
      hasSizes ? emitSizeTests([weakestOf(tests)], flow.builder, parameters)[0] : constBool(true),
    prelude(flow, parameters) {
      const { builder } = flow;
      const supported = variants.map(({ processor }) => processor.needs?.isPresent(builder) ?? constBool(true));
      flow.fallBackUnless(flow.any(supported), "processor");
      const fit = hasSizes ? emitSizeTests(tests, builder, parameters) : [];
      suits = supported.map((condition, at) => flow.all([condition, fit[at] ?? constBool(true)]));
      if (fit.length > 0) flow.fallBackUnless(flow.any(suits), "too-small");
    },
  });

  const { builder } = site;
  const { fn } = builder;
  const done = fn.addBlock("lw.done", builder.block.next);
  const emitted = variants.map((variant, at) => {
    const [entry, end, next] = ["lw.variant", "lw.variant.end", "lw.other"].map((name) => fn.addBlock(name, done));
    if (at < variants.length - 1) builder.condBr(suits[at], entry, next);
    else {
      builder.br(entry);
      next.erase();
    }
    builder.atEnd(entry);
    const { results, entryGuards } = emitVariant(scop, variant, platform, site, held);
    builder.br(end);
    builder.atEnd(end).br(done);
    if (!next.erased) builder.atEnd(next);
    return { variant, results, entryGuards, area: { entry, end, refusal: site.refusal } };
  });
  builder.atEnd(done);
  const lastValues = [...emitted[0].results].map(([array, { type }]): [PrivateArray, Value] => {
    const incoming = emitted.map(({ results, area }) => ({ value: results.get(array) as Value, block: area.end }));
    return [array, builder.phi(type, incoming)];
  });
  const area = site.finish(new Map(lastValues));
  // The function may now claim scratch and start threads.
  fn.attributes = fn.attributes.without(
    "memory",
    "argmemonly",
    "readonly",
    "writeonly",
    "readnone",
    "nofree",
    "nosync",
  );
  return {
    roughTest: site.roughTest,
    keepsPointers: mayKeepPointers,
    area,
    variants: emitted,
    entryGuards: emitted.flatMap(({ entryGuards }) => entryGuards),
  };
}
