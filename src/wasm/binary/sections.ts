/** A whole module in the binary format. */

import { InputError } from "../../support/located-error.ts";
import type { Body, Indexed } from "../graph.ts";
import { HOST } from "../memory.ts";
import { encodeBody } from "./code.ts";
import { Control, opcode, TYPE_CODES, type ValueType } from "./opcodes.ts";
import { Writer } from "./writer.ts";

export interface Signature extends Indexed {
  readonly params: readonly ValueType[];
  readonly results: readonly ValueType[];
}

export interface WasmFunction extends Indexed {
  readonly name: string;
  readonly signature: Signature;
  /** Null for an import. */
  body: Body | null;
}

export interface Segment {
  readonly address: number;
  readonly bytes: Uint8Array;
}

export interface WasmModule {
  readonly signatures: readonly Signature[];
  readonly functions: readonly WasmFunction[];
  readonly exports: ReadonlyMap<string, WasmFunction>;
  /** From slot 1 on: slot 0 is the null pointer. */
  readonly table: readonly WasmFunction[];
  /** All are exported. The first, the stack pointer, is the only one that changes. */
  readonly globals: ReadonlyMap<string, number>;
  readonly pages: number;
  readonly importsMemory: boolean;
  readonly segments: readonly Segment[];
}

const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const Section = {
  custom: 0,
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  element: 9,
  code: 10,
  data: 11,
};
const Kind = { function: 0, table: 1, memory: 2, global: 3 };
const FUNCTION_TYPE = 0x60;
const FUNCTION_REFERENCE = 0x70;
const NO_MAXIMUM = 0;
const FUNCTION_NAMES = 1;

/** Engines refuse a module with more than the JavaScript API for WebAssembly allows. */
function checkLimit(what: string, count: number, most: number): void {
  if (count > most)
    throw new InputError(`the module is too large for WebAssembly: it has ${count} ${what}, and ${most} is the limit`);
}

function initialiser(out: Writer, value: number): Writer {
  return out
    .raw(opcode("i32.const").bytes)
    .signed(BigInt(value | 0))
    .byte(Control.end);
}

export function encodeModule(module: WasmModule): Uint8Array<ArrayBuffer> {
  const imported = module.functions.filter(({ body }) => body === null);
  const defined = module.functions.filter(({ body }) => body !== null);
  const functions = [...imported, ...defined];
  for (const [index, fn] of functions.entries()) fn.index = index;
  const whole = new Writer().raw(HEADER);
  const section = <T>(id: number, items: readonly T[], write: (out: Writer, item: T) => void): void => {
    const out = new Writer();
    if (items.length > 0) whole.byte(id).sized(out.vector(items, (item) => write(out, item)).bytes);
  };

  section(Section.type, module.signatures, (out, { params, results }) => {
    out.byte(FUNCTION_TYPE);
    for (const types of [params, results]) out.vector(types, (type) => out.byte(TYPE_CODES[type]));
  });
  section(Section.import, module.importsMemory ? [...imported, null] : imported, (out, fn) => {
    out.name(HOST).name(fn?.name ?? "memory");
    if (fn === null) out.byte(Kind.memory).byte(NO_MAXIMUM).unsigned(module.pages);
    else out.byte(Kind.function).unsigned(fn.signature.index);
  });
  section(Section.function, defined, (out, fn) => out.unsigned(fn.signature.index));
  section(Section.table, [module.table], (out, { length }) =>
    out
      .byte(FUNCTION_REFERENCE)
      .byte(NO_MAXIMUM)
      .unsigned(length + 1),
  );
  section(Section.memory, module.importsMemory ? [] : [module.pages], (out, pages) =>
    out.byte(NO_MAXIMUM).unsigned(pages),
  );
  section(Section.global, [...[...module.globals.values()].entries()], (out, [index, value]) =>
    initialiser(out.byte(TYPE_CODES.i32).byte(index === 0 ? 1 : 0), value),
  );
  const exports: (readonly [string, number, number])[] = [
    ["memory", Kind.memory, 0],
    ["__indirect_function_table", Kind.table, 0],
    ...[...module.globals.keys()].map((name, index) => [name, Kind.global, index] as const),
    ...[...module.exports].map(([name, fn]) => [name, Kind.function, fn.index] as const),
  ];
  checkLimit("imports", imported.length + Number(module.importsMemory), 100_000);
  checkLimit("exports", exports.length, 100_000);
  checkLimit("functions", defined.length, 1_000_000);
  checkLimit("data segments", module.segments.length, 100_000);
  checkLimit("pages of memory", module.pages, 65_536);
  section(Section.export, exports, (out, [name, kind, index]) => out.name(name).byte(kind).unsigned(index));
  section(Section.element, module.table.length > 0 ? [module.table] : [], (out, table) =>
    initialiser(out.byte(0), 1).vector(table, (fn) => out.unsigned(fn.index)),
  );
  section(Section.code, defined, (out, { name, body }) => body && out.sized(encodeBody(name, body)));
  section(Section.data, module.segments, (out, { address, bytes }) => initialiser(out.byte(0), address).sized(bytes));

  const names = new Writer();
  names.vector(functions, (fn) => names.unsigned(fn.index).name(fn.name));
  whole.byte(Section.custom).sized(new Writer().name("name").byte(FUNCTION_NAMES).sized(names.bytes).bytes);
  checkLimit("bytes", whole.bytes.length, 2 ** 30);
  return whole.bytes;
}
