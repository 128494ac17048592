import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { data } from "../../bench/kernels/js/data.mjs";
import { KernelError, kernel } from "../../src/index.ts";
import { scratchArena } from "../../src/js/runtime/arena.ts";
import { root } from "../helpers/oracles.ts";
import { expectCompiled, expectSame, parsed, ramp } from "./helpers.ts";

const folder = join(root, "bench/kernels/js");
const SCALE = "function scale(a, k, n) {\n  for (let i = 0; i < n; i++)\n    a[i] *= k;\n}";

afterEach(() => vi.restoreAllMocks());

it.each(readdirSync(folder).filter((name) => name !== "data.mjs"))(
  "optimises %s and keeps its values",
  async (name) => {
    const { default: fn, inputs } = await import(join(folder, name));
    const fast = expectCompiled(fn, () => inputs(data(11)));
    expect(fast.lastCall.loops.some(({ optimised }) => optimised)).toBe(true);
  },
);

describe("a kernel", () => {
  it("has the function's name and length, and passes `this` on", () => {
    const { name, length, lastCall } = kernel(parsed(SCALE));
    expect([name, length, lastCall]).toEqual(["scale", 3, undefined]);
    expect({ k: 4, f: kernel(parsed("function (n) { return this.k; }")) }.f(1e6)).toBe(4);
  });

  it("leaves tiny calls to the function, and compiles once for many large ones", async () => {
    const compile = vi.spyOn(WebAssembly, "compile");
    const fast = kernel(parsed(SCALE));
    fast(new Float64Array(8), 2, 8);
    expect(fast.lastCall.reason).toMatch(/too small/);
    expect(compile).toHaveBeenCalledTimes(0);
    for (const n of [5000, 9000, 3000]) {
      await fast.prepare(new Float64Array(n), 0.5, n);
      fast(new Float64Array(n), 0.5, n);
    }
    expect(fast.lastCall).toMatchObject({
      compiled: true,
      copiedBytes: 24000,
      loops: [{ line: 2, column: 3, optimised: true }],
    });
    expect(compile).toHaveBeenCalledTimes(1);
  });

  it("says where a call failed, and when strict throws before changing anything", () => {
    const a = ramp(Float64Array, 9);
    const strict = kernel(parsed(SCALE.replaceAll("\n", "\r\n")), { strict: true });
    expect(() => strict(a, 2, 10)).toThrow(
      new KernelError("`a[i]` is out of bounds", { function: "scale", line: 3, column: 5 }),
    );
    expectSame(a, ramp(Float64Array, 9));
  });

  it("declines when the engine refuses to compile, until it is prepared", async () => {
    const { imports } = WebAssembly.Module;
    const refusing = Object.assign(
      vi.spyOn(WebAssembly, "Module").mockImplementation(
        class {
          constructor() {
            throw new RangeError("too large");
          }
        },
      ),
      { imports },
    );
    const fast = kernel(parsed(SCALE), { strict: true });
    const a = new Float64Array(5000).fill(2);
    expect(() => fast(a, 2, 5000)).toThrow(/would not compile.*too large/);
    expect(await fast.prepare(a, 2, 5000)).toMatchObject({ compiled: true });
    fast(a, 2, 5000);
    expect([a[4999], fast.lastCall.compiled, refusing.mock.calls.length]).toEqual([4, true, 1]);
  });

  it("takes constants, tables and helpers from its scope, and follows changes", () => {
    const scope = { GAIN: 3, table: ramp(Int8Array, 4), settings: { offset: 1 } };
    scope.look = kernel(parsed("(i) => table[i & 3] * GAIN", scope), { scope });
    const source = "(a) => { for (let i = 0; i < a.length; i++) a[i] = look(i) + settings.offset; return a; }";
    const fn = parsed(source, scope);
    const fast = kernel(fn, { scope, strict: true });
    for (const offset of [1, 2.5]) {
      [scope.settings.offset, scope.table[0]] = [offset, offset * 2];
      expectSame(fast(new Float64Array(9)), fn(new Float64Array(9)));
    }
    expect(() => kernel(fn, { strict: true })(new Float64Array(9))).toThrow(
      /1:52: `look` comes from outside.*scope option/,
    );
  });

  it("refuses deep and huge functions with a reason", () => {
    const strict = (source) => () => kernel(parsed(source), { strict: true })(1);
    expect(strict(`(x) => x${" + x".repeat(400)}`)).toThrow(/nested more than/);
    const helpers = Array.from({ length: 30 }, (_, at) => `const f${at + 1} = (x) => f${at}(x) + f${at}(x);`);
    expect(strict(`(x) => { const f0 = (x) => x; ${helpers.join("")} return f30(x); }`)).toThrow(
      /past 40000 operations/,
    );
  });

  it("uses no more memory after 100,000 calls", () => {
    const fast = kernel(parsed("(a) => { const t = new Float64Array(a.length); t.set(a); return t[1]; }"), {
      strict: true,
    });
    const a = ramp(Float64Array, 100);
    const probe = () => {
      const address = scratchArena().heap.allocate(1 << 24);
      scratchArena().heap.release(address);
      return address;
    };
    fast(a);
    const before = probe();
    for (let call = 0; call < 100_000; call++) fast(a);
    expect(probe()).toBe(before);
  });
});
