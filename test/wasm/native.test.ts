// The same programs run natively and as WebAssembly. WASM_SEEDS=1-1000 chooses the random ones.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { DataLayout, PassManager, parsePipeline, standardRegistry } from "../../src/index.ts";
import { asWasm, WASM_DATA_LAYOUT } from "../../src/wasm/target.ts";
import { describeWith, root, run, scratchFolder, shared } from "../helpers/oracles.ts";
import { randomFlow } from "./random-flow.ts";
import { randomOperations } from "./random-operations.ts";
import { compiledIR, moduleOf, nativeOutputOf, outputOf, seedsFrom } from "./support.ts";

const seeds = seedsFrom("WASM_SEEDS", "1-2");
const UNOPTIMISED = ["-O2", "-Xclang", "-disable-llvm-passes"];

describeWith(["lli-22"], "random IR", () => {
  it.for(seeds)("computes the same on scalars and vectors, seed %i", (seed) => {
    const ir = randomOperations(seed, 40);
    const expected = nativeOutputOf(ir);
    expect(new Set(expected.match(/\w{16}/g)).size).toBeGreaterThan(100);
    expect(outputOf(moduleOf(ir))).toBe(expected);
    expect(outputOf(Object.assign(moduleOf(ir), { dataLayout: new DataLayout(WASM_DATA_LAYOUT) }))).toBe(expected);
  });

  it.for(seeds)("takes the same paths, seed %i", (seed) => {
    const ir = randomFlow(seed, 40);
    expect(outputOf(moduleOf(ir))).toBe(nativeOutputOf(ir));
  });
});

describeWith(["csmith", "clang-22", "lli-22", "/usr/include/csmith"], "Csmith programs", () => {
  const cwd = scratchFolder();
  it.for(seeds)("keep their checksums, seed %i", (seed, { skip }) => {
    const input = run("csmith", ["--seed", String(seed), "--max-funcs", "5"], { cwd });
    const versions = [["-O0"], ["-O3"]].map((level) =>
      compiledIR([...level, "-I/usr/include/csmith", "-xc", "-"], { input }),
    );
    let expected = "";
    try {
      expected = nativeOutputOf(versions[0], { timeout: 2000 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ETIMEDOUT") throw error;
      skip("the program does not end");
    }
    expect(expected).toMatch(/^checksum = /);
    for (const ir of versions) expect(outputOf(moduleOf(ir))).toBe(expected);
  });
});

describeWith(["clang-22", "clang-15"], "the C library and the calling conventions", () => {
  const program = join(scratchFolder(), "library");
  const source = join(root, "test/wasm/programs/library.c");
  it("behave as the system's do", () => {
    run("clang-22", ["-w", source, "-lm", "-o", program]);
    const expected = run(program, []);
    for (const flags of [["-O0"], ["-O2", "-g"], ["-O1", "-fno-builtin"]])
      expect(outputOf(moduleOf(compiledIR([...flags, source]))), flags.join(" ")).toBe(expected);
    expect(outputOf(moduleOf(run("clang-15", ["-w", "-O2", "-S", "-emit-llvm", "-o", "-", source])))).toBe(expected);
  });
});

describeWith(["shared", "clang-22", "lli-22"], "the shared cases", () => {
  it("print what they print natively, with their loops as written and optimised", () => {
    const folder = join(shared, "cases");
    const options = { processUnprofitable: true, countRunsIn: "runs", onInternalError: (error) => expect.fail(error) };
    let optimised = 0;
    for (const name of readdirSync(folder)) {
      const ir = compiledIR([...UNOPTIMISED, "-ffp-contract=off", join(folder, name)]);
      const expected = nativeOutputOf(ir);
      expect(outputOf(moduleOf(ir)), name).toBe(expected);
      const module = moduleOf(ir);
      asWasm(module, () =>
        new PassManager().add(...parsePipeline("loopwright", standardRegistry(options))).run(module),
      );
      optimised += Number(module.getGlobal("runs") !== null);
      expect(outputOf(module), name).toBe(expected);
    }
    expect(optimised).toBeGreaterThan(6);
  });
});
