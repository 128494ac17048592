// The built kernel() is pruned and its properties are renamed. Users must not be able to tell.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { data } from "../../bench/kernels/js/data.mjs";
import { kernel } from "../../src/index.ts";
import { root } from "../helpers/oracles.ts";
import { built, expectSame, outcomeOf, parsed, ramp } from "./helpers.ts";

const folder = join(root, "bench/kernels/js");
const both = [kernel, (await built()).kernel];

it.each(readdirSync(folder).filter((name) => name !== "data.mjs"))("does the same with %s", async (name) => {
  const { default: fn, inputs } = await import(join(folder, name));
  const [whole, pruned] = both.map((wrap) => {
    const fast = wrap(fn, { strict: true });
    return { outcome: outcomeOf(fast, inputs(data(11))), report: fast.lastCall };
  });
  expect(pruned.report).toEqual(whole.report);
  expectSame(pruned.outcome, whole.outcome);
});

it("reads the same options, and gives the same reasons", async () => {
  const scope = { gain: 3 };
  const scaled = parsed("(a) => { for (let i = 0; i < a.length; i++) a[i] *= gain; }", scope);
  const logged = parsed("(a) => { for (let i = 0; i < a.length; i++) a[i] = JSON.parse(a[i]); }");
  const input = () => ramp(Float64Array, 50_000);
  const [whole, pruned] = await Promise.all(
    both.map(async (wrap) => ({
      scoped: await wrap(scaled, { scope }).prepare(input()),
      refused: await wrap(logged).prepare(input()),
      thrown: { ...outcomeOf(wrap(logged, { strict: true }), [input()]).thrown },
    })),
  );
  expect(whole).toMatchObject({ scoped: { compiled: true }, refused: { line: 1 }, thrown: { line: 1 } });
  expect(pruned).toEqual(whole);
});

it("reads a function that has a regular expression", async () => {
  const { kernel } = await built();
  const fast = kernel(parsed("(é) => { if (é > 3) throw /\\p{L}+[/}]/u; return é / 2; }"), { strict: true });
  expect(fast(3)).toBe(1.5);
});
