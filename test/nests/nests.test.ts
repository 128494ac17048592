import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { kernel, RIG_NEEDS } from "../optimise/kernels.ts";
import { buildFor, generate } from "./generate.ts";
import { withKnownSizes } from "./known-sizes.ts";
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
      const kernels = Array.from({ length: 12 }, (_, at) => 12 * file + at).map((seed) =>
        withKnownSizes(generate(seed), seed),
      );
      return rig.check(kernels, buildFor(cpu === "wasm32" ? 1 : file, [cpu]));
    });
    expect(verdicts.flatMap(({ fault }, seed) => (fault ? `seed ${seed}: ${fault}` : []))).toEqual([]);
    const { kernels, tookOptimisedPath, runs, optimisedRuns } = tally(verdicts);
    expect(tookOptimisedPath / kernels).toBeGreaterThan(0.7);
    expect(optimisedRuns / runs).toBeGreaterThan(0.5);
  });

  const SUMS = "for (int i = 0; i < n; i++) a[i] += b[i];";
  const after = (code: string) => `${SUMS} if (${AFTER}) { ${code} }`;
  const faultsOf = (bodies: [string, object?][], build) =>
    rig
      .check(
        bodies.map(([body, run], at) => ({
          source: kernel(`f${at}`, "float *a, float *b", body),
          runs: [{ sizes: [5], ...run }],
          options: { budget: 0 },
        })),
        build,
      )
      .map(({ runs: [{ verdict }] }) => verdict);

  it("are run in a rig that notices each kind of fault", () => {
    const faults: [string, string, object?][] = [
      ["differs in array 0 at 1", after("a[1] = -a[1];")],
      ["Segmentation fault", after("keep_real(b[-1] + b[n]);")],
      ["Segmentation fault", after("((volatile float *)b)[0] = b[0];")],
      ["Segmentation fault", after("a[-1] = a[n] = 0;")],
      ["differs in a value used afterwards", after("keep_integer(1);")],
      ["differs in errno", after("sqrt(-n);")],
      [
        "called malloc",
        after("void *volatile block = __builtin_malloc(8); __builtin_free(block);"),
        { isConfined: true },
      ],
      // Not in control.c, or the trap would pass for clang's own.
      [
        "Floating point exception",
        after("volatile float zero = *__FILE__ == 'c', quotient = 1 / zero;"),
        { traps: true },
      ],
      [
        "used too much memory",
        after("static volatile char pool[20 << 20]; for (int z = 0; z < 20 << 20; z += 99) pool[z] = 1;"),
      ],
      [
        "differs in a value used afterwards",
        `static volatile int step; step = 1; ${SUMS} keep_integer(step++);`,
        { isInterrupted: true },
      ],
      ["same", `static volatile int step; step = 1; ${SUMS} keep_integer(step++);`],
    ];
    expect(
      faultsOf(
        faults.map(([, body, run]) => [body, run]),
        { flags: [] },
      ),
    ).toEqual(faults.map(([verdict]) => verdict));
  });

  it("are not blamed for what clang's own optimised code does too", () => {
    const rounds = "float one = 1; a[0] = one + 1e-20f;";
    expect(faultsOf([[rounds, { mode: "upward" }], [rounds]], { flags: [], level: "-O2" })).toEqual(["open", "same"]);
  });

  it("run on a small stack", () => {
    const frame = (bytes: number) => after(`volatile char frame[${bytes}]; frame[0] = frame[n] = 1;`);
    const cases = [3000, 6000].map((bytes) => ({
      source: kernel(`f${bytes}`, "float *a, float *b", frame(bytes)),
      runs: [{ sizes: [5], isConfined: true }],
    }));
    rig.check(cases, { flags: [], level: "-O2" });
    const verdicts = rig.run(cases, { EXTRA_STACK: 4096 }).map(([{ verdict }]) => verdict);
    expect(verdicts).toEqual(["same", "overflowed a small stack"]);
  });

  it("shrink to the line that fails", () => {
    const { lines, ...rest } = generate(3);
    const failing = { ...rest, options: { budget: 0 }, lines: [...lines, line(`keep_integer(${AFTER});`)] };
    const { source } = shrink(rig, failing, "differs in a value", { flags: [] });
    expect(source.split("\n").slice(1)).toEqual([`  keep_integer(${AFTER});`, "}", ""]);
  });
});
