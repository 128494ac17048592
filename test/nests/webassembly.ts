/** What driver.c does, for modules that go through our WebAssembly back end. There are no guard pages here. */
import type { Module } from "../../src/ir/index.ts";
import { compile } from "../../src/wasm/compile.ts";
import { Random } from "./random.ts";
import type { Answer } from "./rig.ts";
import { layoutOf, nameOf, type Run } from "./runs.ts";

const VIEWS = [Int8Array, Int16Array, Int32Array, BigInt64Array, Float32Array, Float64Array];
const SPECIALS = [0, -0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, Number.NaN, 1e-40, 1e30];
const SLOT_BYTES = 1 << 22;
/** At most so much of each slot, around its middle, is filled and compared. */
const BYTES = 1 << 20;
const ROWS = 2048;
const PLANES = 64;
/** As in driver.c. */
const ROWS_IN_PLANE = 29;

const pools = new Map<string, Uint8Array>();

/** Bytes of random values, enough for slots to start at different places in them. */
function poolOf(type: number, data: Run["data"]) {
  const key = `${type} ${data}`;
  if (!pools.has(key)) {
    const random = new Random(type);
    const View = VIEWS[type];
    const integer = () => (data === "special" ? random.between(-(2 ** 31), 2 ** 31) : random.between(-128, 127));
    const real = () => (data === "special" && random.chance(0.02) ? random.pick(SPECIALS) : 2 * random.fraction() - 1);
    const value = () => (data === "ties" ? random.between(-1, 2) : View.name.startsWith("Float") ? real() : integer());
    const length = (BYTES + 4096) / View.BYTES_PER_ELEMENT;
    pools.set(key, new Uint8Array(new View(length).map(View === BigInt64Array ? () => BigInt(value()) : value).buffer));
  }
  return pools.get(key);
}

function runnerOf(module: Module) {
  let kept = [];
  const keep = (value) => kept.push(value);
  const program = compile(module, { imports: { keep_real: keep, keep_integer: keep } });
  const [slots, tableArea] = [program.allocate(10 * SLOT_BYTES), program.allocate(10 * 8 * (ROWS + PLANES))];
  const counter = module.lookup("optimised_runs") && program.addressOf("optimised_runs");
  return (source: string, run: Answer) => {
    // Other data take other branches than they did natively, hence the room to spare.
    const bytes = Math.min(BYTES, 4096 * Math.ceil(1 + run.reach / 1024));
    const startOf = (slot: number) => slots + slot * SLOT_BYTES + SLOT_BYTES / 2 - bytes / 2;
    const { sizes, arrays, rowStride } = layoutOf(source, run);
    const view = (View, start: number, length: number) =>
      new View(program.memory.buffer, start, length / View.BYTES_PER_ELEMENT);
    const pointers = arrays.map(({ type, slot, start, tables }, at) => {
      const size = VIEWS[type].BYTES_PER_ELEMENT;
      view(Uint8Array, startOf(slot), bytes).set(poolOf(type, run.data).subarray(328 * slot, 328 * slot + bytes));
      const first = startOf(slot) + bytes / 2 + start * size;
      if (!tables) return first;
      const table = view(Int32Array, tableArea + at * 8 * (ROWS + PLANES), 8 * (ROWS + PLANES));
      for (let row = 0; row < 2 * ROWS; row++) table[row] = first + (row - ROWS) * rowStride * size;
      const middle = table.byteOffset + 4 * ROWS;
      for (let plane = 0; plane < 2 * PLANES; plane++)
        table[2 * ROWS + plane] = middle + 4 * (plane - PLANES) * ROWS_IN_PLANE;
      return tables === 1 ? middle : middle + 4 * (ROWS + PLANES);
    });
    const count = () => (counter ? view(Int32Array, counter, 4)[0] : 0);
    const before = count();
    kept = [];
    program.exports[nameOf(source)](...sizes, ...pointers);
    const contents = arrays.map(({ type, slot }) => view(VIEWS[type], startOf(slot), bytes));
    return { contents, kept, optimised: count() - before };
  };
}

/** Only the stretches whose bytes differ are compared value by value, since any NaN equals any other. */
function differs(a, b) {
  const bytes = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);
  if (bytes(a).equals(bytes(b))) return false;
  if (a.length <= 256) return a.some((value, at) => !Object.is(value, b[at]));
  const half = a.length >> 1;
  return differs(a.subarray(0, half), b.subarray(0, half)) || differs(a.subarray(half), b.subarray(half));
}

/** Whether the run stays within the slots and the tables of rows. */
export const fitsWebAssembly = ({ reach, sizes }: Answer) => reach < BYTES / 2 && Math.max(...sizes) < ROWS / 4;

/** The verdict on one run, whose behaviour was defined natively. The data differ here, and may lead outside an array. */
export function comparerOf(before: Module, after: Module) {
  const [original, optimised] = [before, after].map(runnerOf);
  return (source: string, run: Answer) => {
    let expected: ReturnType<typeof original>;
    try {
      expected = original(source, run);
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) return { ...run, verdict: "undefined" };
      throw error;
    }
    const actual = optimised(source, run);
    const array = expected.contents.findIndex((contents, at) => differs(contents, actual.contents[at]));
    const isKept = expected.kept.every((value, at) => Object.is(value, actual.kept[at]));
    const verdict = array >= 0 ? `differs in array ${array}` : isKept ? "same" : "differs in a value used afterwards";
    return { ...run, verdict, optimised: actual.optimised };
  };
}
