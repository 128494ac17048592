import { describe, expect, it } from "vitest";
import { compile } from "../../src/wasm/compile.ts";
import { targetWasm } from "../../src/wasm/target.ts";
import { element, loop, moduleOf, optimise, PRODUCT, recurrence } from "../optimise/ir-nests.ts";

const LD = 48;
const ELEMENTS = LD * LD;

const sweep = (counter: string, to: string, from: string) =>
  loop(
    counter,
    1,
    "%m",
    `%${counter}.left = add nsw i64 %${counter}, -1`,
    `%${counter}.right = add nsw i64 %${counter}, 1`,
    element(`${counter}.x`, from, 0, `%${counter}.left`),
    element(`${counter}.y`, from, 0, `%${counter}.right`),
    element(`${counter}.z`, to, 0, `%${counter}`),
    `%${counter}.v = fsub float %${counter}.x, %${counter}.y`,
    `store float %${counter}.v, ptr %${counter}.z.at`,
  );

const NESTS = {
  "a product": PRODUCT,
  "a triangular product": PRODUCT.replace("%k, %p", "%k, %j"),
  "a recurrence down the columns": recurrence([-1, 0]),
  "a recurrence along both axes": recurrence([-1, 0], [0, -1], [-1, -1]),
  "a stencil under a time loop": loop("t", 0, "%p", sweep("i", "%b", "%a"), sweep("j", "%a", "%b")),
};

/** Gives all of memory after a call, and how many optimised nests ran. `gap` is from one array to the next. */
function runnerOf(module, options = {}) {
  const program = compile(module, options);
  const start = program.allocate(3 * 4 * ELEMENTS);
  return (sizes: number[], gap: number) => {
    const data = () => new Float32Array(program.memory.buffer, start, 3 * ELEMENTS);
    const counter = () => new BigInt64Array(program.memory.buffer, program.addressOf("runs"), 1);
    data().set(data().map((_, at) => Math.sin(at)));
    counter()[0] = 0n;
    program.exports.nest(...[...sizes, LD].map(BigInt), start, start + 4 * gap, start + 8 * gap);
    return { bytes: Buffer.from(data().slice().buffer), runs: Number(counter()[0]) };
  };
}

describe.each(Object.entries(NESTS))("%s, run as WebAssembly", (_, body) => {
  function versions(compileOptions = {}) {
    const [before, after] = [0, 1].map(() => targetWasm(moduleOf("@runs = global i64 0", body)));
    optimise(after, { countRunsIn: "runs", tileSize: 8, l2Bytes: 4096 });
    const [original, optimised] = [runnerOf(before), runnerOf(after, compileOptions)];
    return (sizes: number[], gap = ELEMENTS) => {
      const { bytes, runs } = optimised(sizes, gap);
      return { isSame: bytes.equals(original(sizes, gap).bytes), runs };
    };
  }

  it("keeps its bits at every edge, and when its arrays overlap", () => {
    const compare = versions();
    for (let m = 2; m < 40; m++)
      for (const n of [2, 5, 9, 18]) expect(compare([n, m, 11]), `${n} by ${m}`).toEqual({ isSame: true, runs: 1 });
    for (const sizes of [
      [0, 9, 9],
      [9, 0, 9],
      [9, 9, 0],
      [1, 1, 1],
    ])
      expect(compare(sizes).isSame).toBe(true);
    expect(compare([9, 20, 11], 3)).toEqual({ isSame: true, runs: body.includes("%b") ? 0 : 1 });
  });

  it("keeps its bits with no heap", () => {
    expect(versions({ imports: { malloc: () => 0 } })([20, 30, 11]).isSame).toBe(true);
  });
});
