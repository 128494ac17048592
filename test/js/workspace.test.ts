import { expect, it } from "vitest";
import { data } from "../../bench/kernels/js/data.mjs";
import matmul, { inputs } from "../../bench/kernels/js/matmul.mjs";
import { KernelError, kernel, Workspace } from "../../src/index.ts";
import { scratchArena } from "../../src/js/runtime/arena.ts";
import { expectCompiled, expectSame, parsed } from "./helpers.ts";

const strict = (source) => kernel(parsed(source), { strict: true });
const ADD = "(a, b) => { for (let i = 0; i < a.length; i++) a[i] += b[i] - b[0]; }";

it("has arrays that are used in place, beside ordinary ones", () => {
  const [expected, args] = [inputs(data(10)), inputs(data(10))];
  const workspace = new Workspace(1 << 20);
  for (const at of [3, 4]) {
    args[at] = workspace.array(Float64Array, args[at].length);
    args[at].set(expected[at]);
  }
  const fast = kernel(matmul, { strict: true });
  fast(...args);
  matmul(...expected);
  expectSame(args, expected);
  expect(fast.lastCall.copiedBytes).toBe(args[5].byteLength);
});

it("restores them when the code gives up", () => {
  const a = new Workspace(16_000).array(Float64Array, 2000).fill(1);
  expect(() => strict("(a, n) => { for (let i = 0; i < n; i++) a[i] *= 2; }")(a, 2001)).toThrow(KernelError);
  expect(new Set(a)).toEqual(new Set([1]));
});

it("takes them as rows, of one workspace or of several", () => {
  const source =
    "(m) => { for (let y = 1; y < m.length; y++) for (let x = 0; x < m[y].length; x++) m[y][x] += m[y - 1][x]; }";
  const shared = new Workspace(1 << 16);
  const rows = (workspace) => () => [[1, 2, 3].map((value) => workspace().array(Int32Array, 50).fill(value))];
  expectCompiled(
    source,
    rows(() => shared),
    rows(() => new Workspace(200)),
  );
});

it("keeps no copy of another array, which a clone would carry", () => {
  const a = new Workspace(5000).array(Uint8Array, 5000);
  strict(ADD)(a, new Uint8Array(5000).fill(77));
  expect(Buffer.from(structuredClone(a).buffer).includes(77)).toBe(false);
});

it("runs a call that needs more than the spare room, and then gives the memory back", async () => {
  const a = new Workspace(80).array(Float64Array, 10);
  const b = new Float64Array(5e6);
  b[9] = 4;
  strict(ADD)(a, b);
  expect(a[9]).toBe(4);
  await expect.poll(() => scratchArena().heap.peak, { timeout: 5000 }).toBeLessThan(4 << 20);
});

it("refuses what is no size, no class, or too much", () => {
  const workspace = new Workspace(128);
  expect(() => new Workspace(2 ** 31)).toThrow(RangeError);
  expect(() => workspace.array(Float64Array, -1)).toThrow(RangeError);
  expect(() => workspace.array(Array, 1)).toThrow(TypeError);
  workspace.array(Uint8Array, 1);
  expect(() => workspace.array(Uint8Array, 65)).toThrow(/no room/);
});
