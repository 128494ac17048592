/** Runs one Csmith program through each pass and pipeline, and compares the checksums that it prints. */
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule, printModule } from "../../src/ir/index.ts";
import { PassManager, parsePipeline } from "../../src/pass/index.ts";
import { standardRegistry } from "../../src/pipeline/registry.ts";
import { passNames, shuffled, unoptimisedIR } from "./support.ts";

/** Of processor time, so that a busy machine changes nothing. Programs that end at all mostly take microseconds. */
const MILLISECONDS = { original: 30, variants: 20_000 };
/** About 1,200 lines of IR. Many small programs find more than a few large ones do in the same time. */
const SHAPE = {
  funcs: 3,
  "block-depth": 3,
  "block-size": 3,
  "expr-complexity": 5,
  "array-dim": 2,
  "array-len-per-dim": 4,
  "struct-fields": 5,
};

/** From the root of the package, where npm runs both the tests and the bundled campaign. */
const HEADERS = "test/transforms/programs";

export interface Verdict {
  /** False if the program does not end, and so shows nothing. */
  readonly ends: boolean;
  /** How many different programs the pipelines made of it. */
  readonly variants: number;
  /** Whether the loop optimiser rewrote a nest. */
  readonly rewritten: boolean;
  readonly failures: string[];
}

function optimise(ir: string, pipeline: string, processUnprofitable = false) {
  const onInternalError = (error: unknown) => {
    throw error;
  };
  const module = parseModule(ir);
  const registry = standardRegistry({ processUnprofitable, onInternalError });
  let rewritten = false;
  const remark = ({ kind }) => {
    rewritten ||= kind === "passed";
  };
  const changed = new PassManager([{ remark, remarkKinds: ["passed"] }])
    .add(...parsePipeline(pipeline, registry))
    .run(module);
  return { text: changed ? printModule(module) : ir, rewritten };
}

/** Starts a timer of processor time, which kills the process, and then calls the `main` of each program. */
function driver(count: number, milliseconds: number) {
  const names = Array.from({ length: count }, (_, index) => `@program${index}`);
  return `@limit = constant [4 x i64] [i64 0, i64 0, i64 ${Math.floor(milliseconds / 1000)}, i64 ${(milliseconds % 1000) * 1000}]
    declare i32 @setitimer(i32, ptr, ptr)
    ${names.map((name) => `declare i32 ${name}(i32, ptr)`).join("\n")}
    define i32 @main() {
      call i32 @setitimer(i32 1, ptr @limit, ptr null)
      ${names.map((name) => `call i32 ${name}(i32 1, ptr null)`).join("\n")}
      ret i32 0
    }`;
}

/** One `lli` verifies and runs them all. Csmith makes everything but `main` static, so they share nothing. */
function runTogether(programs: readonly string[], milliseconds: number, folder: string) {
  const modules = programs.map((ir, index) => {
    const file = join(folder, `program${index}.ll`);
    writeFileSync(file, ir.replace("@main(", `@program${index}(`));
    return `-extra-module=${file}`;
  });
  const input = driver(programs.length, milliseconds);
  const { stdout, stderr, signal } = spawnSync("lli-22", ["-O0", "-jit-kind=mcjit", ...modules, "-"], {
    input,
    encoding: "utf8",
  });
  return { output: stdout + stderr + (signal ?? ""), timedOut: signal === "SIGVTALRM" };
}

/** Even seeds have debug information. */
export function checkProgram(seed: number, folder: string): Verdict {
  const limits = Object.entries(SHAPE).flatMap(([name, limit]) => [`--max-${name}`, String(limit)]);
  const source = execFileSync("csmith", ["--seed", String(seed), ...limits], { cwd: folder, encoding: "utf8" });
  const flags = ["-ffreestanding", "-fbuiltin", `-I${HEADERS}`, ...(seed % 2 ? [] : ["-g"])];
  const ir = unoptimisedIR("clang-22", [...flags, "-xc", "-"], source);
  const { output: expected, timedOut } = runTogether([ir], MILLISECONDS.original, folder);
  if (timedOut) return { ends: false, variants: 0, rewritten: false, failures: [] };
  if (!/^checksum = \w+\n$/.test(expected)) throw new Error(`seed ${seed} printed: ${expected}`);

  const failures: string[] = [];
  const labels = new Map<string, string>();
  let rewritten = false;
  const add = (label: string, input: string, pipeline: string, processUnprofitable = false) => {
    try {
      const result = optimise(input, pipeline, processUnprofitable);
      if (result.text !== input && !labels.has(result.text)) labels.set(result.text, label);
      rewritten ||= result.rewritten;
      return result.text;
    } catch (error) {
      failures.push(`${label}: ${error}`);
      return input;
    }
  };
  // Most passes find little to do while values are in stack slots.
  const promoted = add("mem2reg", ir, "mem2reg");
  for (const name of passNames.filter((name) => name !== "mem2reg"))
    if (/sroa|canonicalise/.test(name)) add(name, ir, name);
    else add(`mem2reg,${name}`, promoted, name);
  const mixed = [...shuffled(passNames, seed), ...shuffled(passNames, -seed)].join();
  for (const pipeline of ["default<O1>", "default<O2>", "default<O3>", mixed]) add(pipeline, ir, pipeline);
  add("default<O3> -lw-process-unprofitable", ir, "default<O3>", true);

  if (runTogether([...labels.keys()], MILLISECONDS.variants, folder).output !== expected.repeat(labels.size)) {
    for (const [text, label] of labels) {
      const { output } = runTogether([text], MILLISECONDS.variants / 10, folder);
      if (output !== expected) failures.push(`${label}: ${output.slice(0, 300)}`);
    }
    if (failures.length === 0) failures.push("the variants fail together, but not alone");
  }
  return { ends: true, variants: labels.size, rewritten, failures };
}
