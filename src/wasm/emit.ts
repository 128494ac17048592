/** From a module of IR to the bytes of a WebAssembly module. */
import type { GlobalValue, IRFunction, Module } from "../ir/index.ts";
import { InputError } from "../support/located-error.ts";
import { SLACK_BYTES } from "../target/sandbox.ts";
import { WorkingCopy } from "../transforms/edit/working-copy.ts";
import { encodeModule, type Segment } from "./binary/sections.ts";
import { locatedAt } from "./errors.ts";
import { leaveThroughPhis } from "./exits.ts";
import type { Body } from "./graph.ts";
import { placeInvariants } from "./invariants.ts";
import { Linker, LONGEST_GAP } from "./linker.ts";
import { lowerFunction } from "./lower/function.ts";
import { Unsupported } from "./lower/types.ts";
import { alignUp, DEFAULT_STACK_BYTES, PAGE_BYTES, RESERVED_BYTES } from "./memory.ts";
import { outlineLoops } from "./outline.ts";
import { prepare } from "./prepare.ts";
import { structorsOf } from "./structors.ts";

export interface WasmOptions {
  /** The functions and variables to export; what they do not reach is left out. By default, all that are not local. */
  readonly exports?: readonly string[];
  /** Whether to import `env.memory` rather than define a memory. */
  readonly importMemory?: boolean;
  /** 1 MiB by default. */
  readonly stackBytes?: number;
  /** @internal Saves a copy of each function, and leaves the module unfit for any further use. */
  readonly consume?: boolean;
}

const OWN_EXPORTS = ["memory", "__indirect_function_table", "__stack_pointer", "__heap_base"];

function exportsOf(module: Module, names: readonly string[] | undefined): GlobalValue[] {
  const isPublic = (value: GlobalValue): boolean =>
    !value.isDeclaration &&
    !value.hasLocalLinkage &&
    !/^(llvm\.|$)/.test(value.name) &&
    value.linkage !== "available_externally";
  if (names === undefined)
    return module.globalValues.filter((value) => isPublic(value) && !OWN_EXPORTS.includes(value.name));
  return names.map((name) => {
    const value = module.lookup(name);
    if (value === null || value.isDeclaration) throw new InputError(`the module does not define @${name}`);
    if (OWN_EXPORTS.includes(name)) throw new InputError(`@${name} cannot be exported: the back end needs that name`);
    return value;
  });
}

function within<T>(owner: GlobalValue, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof Unsupported ? locatedAt(error, owner) : error;
  }
}

function bodyOf(original: IRFunction, linker: Linker, consume: boolean): Body {
  if (!WorkingCopy.canCopy(original)) return lowerFunction(original, linker);
  const copy = consume ? undefined : new WorkingCopy(original, false);
  try {
    const fn = copy?.fn ?? original;
    for (const [source, made] of copy?.map ?? [])
      if (source.kind === "instruction" && made.kind === "instruction") made.offset = source.offset;
    prepare(fn);
    return lowerFunction(fn, linker);
  } finally {
    copy?.discard();
  }
}

/** Engines allow few segments, so those of neighbouring variables become one. */
function joined(segments: readonly Segment[]): Segment[] {
  const endOf = ({ address, bytes }: Segment): number => address + bytes.length;
  const groups: Segment[][] = [];
  for (const segment of segments.toSorted((a, b) => a.address - b.address)) {
    const group = groups.at(-1);
    if (group && segment.address - endOf(group[group.length - 1]) <= LONGEST_GAP) group.push(segment);
    else groups.push([segment]);
  }
  return groups.map((group) => {
    const [{ address }] = group;
    const bytes = new Uint8Array(endOf(group[group.length - 1]) - address);
    for (const part of group) bytes.set(part.bytes, part.address - address);
    return { address, bytes };
  });
}

/** Declarations become imports from `env`. Throws an error that names whatever cannot be lowered. */
export function emitWasm(module: Module, options: WasmOptions = {}): Uint8Array<ArrayBuffer> {
  const { dataLayout } = module;
  if (dataLayout.bigEndian || ![32, 64].includes(dataLayout.pointerBits()))
    throw new InputError("WebAssembly needs a little-endian data layout with pointers of 32 or 64 bits");
  const stackTop = RESERVED_BYTES + alignUp(options.stackBytes ?? DEFAULT_STACK_BYTES, 16);
  const linker = new Linker(module, stackTop);
  const exports = new Map(structorsOf(linker).map((fn) => [fn.name, fn]));
  const globals = new Map([["__stack_pointer", stackTop]]);
  for (const value of exportsOf(module, options.exports))
    within(value, () => {
      const target = value.kind === "alias" ? value.target : value;
      if (target.kind === "function") exports.set(value.name, linker.function(target));
      else globals.set(value.name, Number(linker.bitsOf(target)));
    });

  // Code mentions variables, and their initialisers mention more code.
  const segments: Segment[] = [];
  const initialised = new Set<GlobalValue>();
  do {
    for (const [source, fn] of linker.definitions)
      if (fn.body === null) {
        const body = leaveThroughPhis(placeInvariants(bodyOf(source, linker, options.consume ?? false)));
        fn.body = outlineLoops(fn.name, body, linker, exports.has(fn.name));
      }
    for (const variable of linker.addresses.keys()) {
      if (!initialised.has(variable))
        for (const segment of within(variable, () => linker.segmentsOf(variable))) segments.push(segment);
      initialised.add(variable);
    }
  } while ([...linker.definitions.values()].some(({ body }) => body === null));

  const heapBase = alignUp(linker.dataEnd, 16);
  return encodeModule({
    signatures: [...linker.signatures.values()],
    functions: [...linker.imports.values(), ...linker.definitions.values(), ...linker.additions],
    exports,
    table: [...linker.slots.keys()],
    globals: globals.set("__heap_base", heapBase),
    pages: Math.ceil((heapBase + SLACK_BYTES) / PAGE_BYTES),
    importsMemory: options.importMemory ?? false,
    segments: joined(segments),
  });
}
