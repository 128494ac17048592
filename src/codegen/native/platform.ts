/** What a function's target and system offer a fast version. */

import type { IRBuilder, IRFunction, Value } from "../../ir/index.ts";
import { withThreads } from "../../lower/threads.ts";
import type { LoopOptions } from "../../plan/options.ts";
import type { Scop } from "../../scop/model.ts";
import { architectureOf } from "../../target/architecture.ts";
import { type Extension, extensionsOpenTo, type VersionName } from "../../target/extensions.ts";
import { describeMachine } from "../../target/machine.ts";
import { withSmallTiles } from "../../target/stack.ts";
import { enginePlatform, type Platform, type Processor } from "../platform.ts";
import { FLOAT_CONTROLS, isInitialMode } from "./float-control.ts";
import { fitsStack as fitsEstimate } from "./frame.ts";
import { SCRATCH_POOL } from "./pool.ts";
import { PrivateMemory } from "./private-memory.ts";
import { hasExtension } from "./processor.ts";
import { forkLoop } from "./threads.ts";

/** Systems whose programs have virtual memory, so that the pool's static block costs nothing until it is used. */
const SYSTEMS = /-(linux|darwin|macos|ios|windows|mingw|cygwin|freebsd|netbsd|openbsd|dragonfly|solaris|fuchsia|haiku)/;
/** LLVM's numbers for the code models `tiny` and `kernel`. */
const CRAMPED_CODE_MODELS = [0, 2];

/** A third, for processors from before 2013, would add a half to the compile time. They keep the original loops. */
const DEFAULT_VERSIONS: readonly VersionName[] = ["avx2", "avx512"];

/** Kernels and firmware are often built with a system's triple, and then only `-ffreestanding` tells. */
function isHosted({ module, attributes }: IRFunction): boolean {
  const model = module.flag("Code Model");
  const isCramped = model?.kind === "int" && CRAMPED_CODE_MODELS.includes(model.number);
  return SYSTEMS.test(module.targetTriple) && !isCramped && attributes.string("no-builtins") === null;
}

/** Functions with different extensions disagree on how a wide vector is passed between them. */
function passesWideVectors({ preconditions, results, function: fn }: Scop, bits: number): boolean {
  return [...preconditions.values, ...results.keys()].some(
    ({ type }) => type.kind === "vector" && 8 * fn.module.dataLayout.allocSize(type) > bits,
  );
}

function processorWith(extension: Extension): Processor {
  const isPresent = (builder: IRBuilder): Value => hasExtension(builder, extension);
  return { machine: extension.machine, needs: { extension, isPresent } };
}

export function platformOf(fn: IRFunction, { versions = DEFAULT_VERSIONS, stack }: LoopOptions): Platform {
  const host = describeMachine(fn);
  if (host.isLastOptimiser) return enginePlatform(fn);
  const architecture = architectureOf(fn.module);
  const restrained = (processor: Processor): Processor =>
    stack?.on(fn.name) === "small-tiles" ? { ...processor, machine: withSmallTiles(processor.machine) } : processor;
  const own = restrained({ machine: host });
  // With no lanes, a fast version does just the arithmetic that the original does. WebAssembly has only one mode.
  const control = architecture && host.vectorBits > 0 ? FLOAT_CONTROLS[architecture] : undefined;
  const aliasing = (): PrivateMemory => new PrivateMemory();
  const fitsStack: Platform["fitsStack"] = (version, machine) => fitsEstimate(version, machine, stack !== undefined);
  if (control === undefined) return { host, aliasing, fitsStack, processorsFor: () => [own] };
  const hasSystem = isHosted(fn);
  const newer = (hasSystem ? extensionsOpenTo(fn) : []).filter(({ name }) => versions.includes(name));
  const processors = [
    ...newer.map(processorWith).map(restrained),
    ...(newer.length === 0 || versions.includes("own") ? [own] : []),
  ];
  return {
    host,
    aliasing,
    fitsStack,
    processorsFor: (scop) => (scop && passesWideVectors(scop, host.vectorBits) ? [own] : processors),
    allocator: hasSystem ? SCRATCH_POOL : undefined,
    hasDefaultArithmetic: (builder) => isInitialMode(builder, control),
    // These two cannot see into the OpenMP runtime, and report faults that are not there.
    threads: ["sanitize_memory", "sanitize_thread"].some((name) => fn.attributes.has(name))
      ? undefined
      : {
          choose: withThreads,
          fork: (emitter, loop, scratch, force) => forkLoop(emitter, loop, scratch, control, force),
        },
  };
}
