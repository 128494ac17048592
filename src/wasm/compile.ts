/** Runs a module at once, in Node or a browser. */
import type { Module } from "../ir/index.ts";
import { InputError } from "../support/located-error.ts";
import { emitWasm, type WasmOptions } from "./emit.ts";
import { Heap } from "./host/heap.ts";
import { mathFunction } from "./host/maths.ts";
import { HOST } from "./memory.ts";
import { CONSTRUCTORS } from "./structors.ts";

/** Values of 64-bit integers and pointers are bigints; the others are numbers. */
export type HostFunction = (...args: never[]) => unknown;
/** Functions whose types have not been stated. A struct is returned as an array. */
export type UntypedExports = Record<string, (...args: (number | bigint)[]) => number | bigint | undefined>;

export interface CompileOptions extends Pick<WasmOptions, "exports" | "stackBytes"> {
  /** The functions that the module declares. `malloc`, `free` and C's mathematical functions need not be given. */
  readonly imports?: Readonly<Record<string, HostFunction>>;
}

export interface Compiled<Exports = UntypedExports> {
  readonly exports: Exports;
  /** It grows as more is allocated, which detaches older views of its buffer. */
  readonly memory: WebAssembly.Memory;
  /** The address of an exported variable. */
  addressOf(name: string): number;
  /** The address of so many new bytes, aligned to 16. Throws a RangeError when there is no room. */
  allocate(bytes: number): number;
  release(address: number): void;
}

/** An instance with its heap. */
export class Program {
  readonly memory: WebAssembly.Memory;
  readonly table: WebAssembly.Table;
  readonly exports: WebAssembly.Exports;
  readonly heap: Heap;

  /** `resolve` may call nothing of the program until this has returned. */
  constructor(bytes: Uint8Array<ArrayBuffer>, resolve: (name: string) => HostFunction | undefined) {
    const binary = new WebAssembly.Module(bytes);
    const imports = WebAssembly.Module.imports(binary).map(
      ({ name }) => [name, resolve(name) ?? mathFunction(name)] as const,
    );
    const missing = imports.filter(([, fn]) => fn === undefined).map(([name]) => `@${name}`);
    if (missing.length > 0) throw new InputError(`nothing defines ${missing.join(", ")}, which the module calls`);
    this.exports = new WebAssembly.Instance(binary, {
      [HOST]: Object.fromEntries(imports) as WebAssembly.ModuleImports,
    }).exports;
    this.memory = this.exports.memory as WebAssembly.Memory;
    this.table = this.exports.__indirect_function_table as WebAssembly.Table;
    this.heap = new Heap(this.memory, this.global("__heap_base").value >>> 0);
  }

  /** Does nothing if there is no such function. */
  call(name: string, ...args: (number | bigint)[]): unknown {
    const fn = this.exports[name];
    return typeof fn === "function" ? fn(...args) : undefined;
  }

  global(name: string): WebAssembly.Global {
    const global = this.exports[name];
    if (!(global instanceof WebAssembly.Global)) throw new InputError(`the module exports no variable @${name}`);
    return global;
  }
}

/** A pointer or a size, of either width, as JavaScript gets it from WebAssembly. */
export const unsigned = (value: number | bigint): number =>
  typeof value === "number" ? value >>> 0 : Number(BigInt.asUintN(64, value));

/** `Exports` states the types of the module's functions. The module is left as it is. */
export function compile<Exports = UntypedExports>(module: Module, options: CompileOptions = {}): Compiled<Exports> {
  const pointer = module.dataLayout.pointerBits() === 64 ? BigInt : Number;
  const imports = new Map<string, HostFunction>([
    ["malloc", (size: number | bigint): number | bigint => pointer(heap.allocate(unsigned(size)))],
    ["free", (address: number | bigint): void => heap.release(unsigned(address))],
    ...Object.entries(options.imports ?? {}),
  ]);
  const program = new Program(emitWasm(module, options), (name) => imports.get(name));
  const heap: Heap = program.heap;
  program.call(CONSTRUCTORS);
  const stack = program.global("__stack_pointer");
  // A trap or an exception skips the epilogues, which would leave the stack a little smaller each time.
  const guarded =
    (fn: (...args: unknown[]) => unknown) =>
    (...args: unknown[]): unknown => {
      const top = stack.value;
      try {
        return fn(...args);
      } catch (error) {
        stack.value = top;
        throw error;
      }
    };
  const functions = Object.entries(program.exports).flatMap(([name, value]) =>
    typeof value === "function" ? [[name, guarded(value as (...args: unknown[]) => unknown)]] : [],
  );
  return {
    exports: Object.fromEntries(functions),
    memory: program.memory,
    addressOf: (name) => program.global(name).value >>> 0,
    allocate(bytes): number {
      const address = Number.isInteger(bytes) && bytes >= 0 ? heap.allocate(bytes) : 0;
      if (address === 0) throw new RangeError(`cannot allocate ${bytes} bytes`);
      return address;
    },
    release: (address) => heap.release(address),
  };
}
