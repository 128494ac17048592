import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { kernel, RIG_NEEDS } from "../optimise/kernels.ts";
import { buildFor, generate } from "./generate.ts";
import { Rig, runnableCpus } from "./rig.ts";
import { shrink } from "./shrink.ts";
import { line } from "./syntax.ts";
import { tally } from "./tally.ts";

/** True only in the copy of a kernel that stands for the optimised one. */
const AFTER = "!__has_feature(thread_sanitizer)";

it("generates the same kernel from the same seed", () => {
  expect(generate(7).source).toBe(generate(7).source);
  expect(generate(7).source.replace("nest7", "nest8")).not.toBe(generate(8).source);
});

describeWith([...RIG_NEEDS, "clang-15", "clang-19"], "generated loop nests", () => {
  const folder = scratchFolder();
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });

  it("keep their bits, and most take the optimised path", () => {
    const verdicts = [...runnableCpus(), "wasm32"].flatMap((cpu, file) => {
      const kernels = Array.from({ length: 12 }, (_, at) => generate(12 * file + at));
      return rig.check(kernels, buildFor(file, [cpu]));
    });
    expect(verdicts.flatMap(({ fault }, seed) => (fault ? `seed ${seed}: ${fault}` : []))).toEqual([]);
    const { kernels, tookOptimisedPath, runs, optimisedRuns } = tally(verdicts);
    expect(tookOptimisedPath / kernels).toBeGreaterThan(0.75);
    expect(optimisedRuns / runs).toBeGreaterThan(0.5);
  });

  it("are run in a rig that notices each kind of fault", () => {
    const faults = {
      "a[1] = -a[1];": /differs in array 0 at 1/,
      "keep_real(b[-1] + b[n]);": /Segmentation fault/,
      "((volatile float *)b)[0] = b[0];": /Segmentation fault/,
      "a[-1] = a[n] = 0;": /Segmentation fault/,
      "keep_integer(1);": /used afterwards/,
      "sqrt(-n);": /errno/,
      "void *volatile block = __builtin_malloc(8);": /leaked/,
    };
    const cases = Object.keys(faults).map((fault, at) => ({
      source: kernel(
        `f${at}`,
        "float *a, float *b",
        `for (int i = 0; i < n; i++) a[i] = b[i]; if (${AFTER}) { ${fault} }`,
      ),
      runs: [{ sizes: [5] }],
    }));
    const found = rig.check(cases, { flags: [] }).map(({ fault }) => fault);
    expect(found).toEqual(Object.values(faults).map((pattern) => expect.stringMatching(pattern)));
  });

  it("shrink to the line that fails", () => {
    const { lines, ...rest } = generate(3);
    const failing = { ...rest, options: { budget: 0 }, lines: [...lines, line(`keep_integer(${AFTER});`)] };
    const { source } = shrink(rig, failing, "differs in errno", { flags: [] });
    expect(source.split("\n").slice(1)).toEqual([`  keep_integer(${AFTER});`, "}", ""]);
  });
});
