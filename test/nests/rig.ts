/** Compiles many C kernels to a file, as written and through the optimiser, and has driver.c compare the two. */
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseModule, printModule, verifyFunction } from "../../src/ir/index.ts";
import type { LoopOptions } from "../../src/optimise/options.ts";
import { PassManager } from "../../src/pass/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { withNoisyCosts } from "./noisy-costs.ts";
import { describeRun, nameOf, type Run } from "./runs.ts";
import { strategiesOf } from "./strategies.ts";
import { INTEGERS, REALS } from "./values.ts";

export interface Case {
  readonly source: string;
  readonly options?: LoopOptions;
  readonly runs: readonly Run[];
  /** Seeds noise in the cost model, so that plans which would lose are carried out too. */
  readonly whim?: number;
}

export interface Build {
  readonly flags: readonly string[];
  /** Of the compiler that takes the optimised IR. */
  readonly level?: string;
  /** Our input has been through LLVM's passes, as it may have for `loopwright opt`. */
  readonly isPreoptimised?: boolean;
  /** An architecture to make the plans for, though the code runs here. */
  readonly planFor?: string;
}

export interface Verdict {
  /** What went wrong, if anything did. */
  fault?: string;
  /** What became of each nest. */
  readonly outcomes: string[];
  readonly strategies: string[];
  /** `verdict` is "same", or "undefined" if the original's behaviour is, or else a fault. */
  runs: (Run & { verdict: string; optimised: number; allocations: number })[];
}

export interface Platform {
  /** For every use of clang. */
  readonly flags?: readonly string[];
  /** What runs a program. */
  readonly emulator?: readonly string[];
  /** Threads come from the real OpenMP runtime. */
  readonly openMp?: boolean;
}

const PRELUDE = `#include <stddef.h>
#include <stdint.h>
#define RECORD(type) typedef struct { type x, y, z; } type##_record;
${[...REALS, ...INTEGERS].map((type) => `RECORD(${type})`).join(" ")}
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
${["sqrt", "fabs", "exp", "log", "floor"].map((name) => `double ${name}(double); float ${name}f(float);`).join("\n")}
void keep_real(double), keep_integer(long);
#ifndef __NO_MATH_ERRNO__
int promises_errno;
#endif
`;
const WATCHED = [
  "-fsanitize=thread,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,shift,array-bounds",
  "-fsanitize-trap=undefined",
  "-fno-sanitize-link-runtime",
  "-mllvm",
  "-tsan-instrument-read-before-write",
];
const LIBRARY = ["-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--wrap=malloc,--wrap=free"];

/** The values of `-march` whose code this machine can run. */
export function runnableCpus(): string[] {
  const features = process.platform === "linux" ? readFileSync("/proc/cpuinfo", "utf8") : "";
  const needs = { "x86-64": /\bsse2\b/, "x86-64-v3": /\bavx2\b/, "x86-64-v4": /\bavx512vl\b/ };
  return Object.keys(needs).filter((cpu) => needs[cpu].test(features));
}

function rethrow(error: unknown): never {
  throw error;
}

export class Rig {
  /** The optimised IR of the last file. */
  ir = "";

  constructor(
    private readonly folder: string,
    private readonly platform: Platform = {},
  ) {
    const threads = platform.openMp ? ["-Wl,--no-as-needed", "-fopenmp"] : [resolve("test/nests/serial-threads.c")];
    this.clang(
      "-O2",
      resolve("test/nests/driver.c"),
      ...threads,
      "-rdynamic",
      "-Wl,--no-as-needed",
      "-lm",
      "-o",
      "driver",
    );
  }

  private execute([program, ...args]: string[], options = {}): string {
    return execFileSync(program, args, {
      cwd: this.folder,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 1 << 30,
      ...options,
    });
  }

  private clang(...args: string[]): string {
    return this.execute(["clang-22", "-w", "-fPIC", ...(this.platform.flags ?? []), ...args]);
  }

  private optimise(cases: readonly Case[], { flags, planFor, isPreoptimised }: Build): Verdict[] {
    const passes = isPreoptimised ? ["-O1", "-fno-unroll-loops"] : ["-O3", "-Xclang", "-disable-llvm-passes"];
    const text = this.clang(
      ...flags,
      ...passes,
      "-fno-discard-value-names",
      "-S",
      "-emit-llvm",
      "kernels.c",
      "-o",
      "-",
    );
    const module = parseModule(text);
    const triple = module.targetTriple;
    module.targetTriple = planFor ?? triple;
    const verdicts = cases.map(({ source, options, whim }) => {
      const verdict: Verdict = { outcomes: [], strategies: [], runs: [] };
      const name = nameOf(source);
      const all = {
        processUnprofitable: true,
        ...options,
        only: [name],
        countRunsIn: "optimised_runs",
        onInternalError: rethrow,
      };
      const pass = optimiseLoops(all, ({ result }) => {
        verdict.outcomes.push(result.kind === "rejected" ? result.reason.kind : result.kind);
        if (result.kind === "optimised") verdict.strategies.push(...strategiesOf(result.optimised));
      });
      try {
        withNoisyCosts(whim, () => new PassManager().add(pass).run(module));
        verifyFunction(module.lookup(name));
      } catch (error) {
        verdict.fault = (error.cause ?? error).stack;
      }
      return verdict;
    });
    module.targetTriple = triple;
    this.ir = printModule(module);
    return verdicts;
  }

  /** Runs the last file's kernels again, as with another number of threads. */
  run(cases: readonly Case[], environment = {}): Verdict["runs"][] {
    const input = cases.flatMap(({ source, runs }) => runs.map((run) => describeRun(source, run))).join("\n");
    const command = [...(this.platform.emulator ?? []), "./driver", "./before.so", "./after.so"];
    const answers = this.execute(command, { input, env: { ...process.env, ...environment } }).split("\n");
    return cases.map(({ runs }) =>
      runs.map((run) => {
        const [verdict, optimised, allocations] = answers.shift().split(";");
        return { ...run, verdict, optimised: Number(optimised), allocations: Number(allocations) };
      }),
    );
  }

  check(cases: readonly Case[], build: Build): Verdict[] {
    writeFileSync(join(this.folder, "kernels.c"), PRELUDE + cases.map(({ source }) => source).join("\n"));
    const verdicts = this.optimise(cases, build);
    // A function that failed half way may have left the module in any state.
    if (verdicts.some(({ fault }) => fault)) {
      const sound = cases.filter((_, at) => !verdicts[at].fault);
      const again = sound.length > 0 ? this.check(sound, build) : [];
      return verdicts.map((verdict) => (verdict.fault ? verdict : again.shift()));
    }
    this.clang(...build.flags, "-O0", ...WATCHED, ...LIBRARY, "kernels.c", "-o", "before.so");
    writeFileSync(join(this.folder, "after.ll"), this.ir);
    try {
      this.clang(build.level ?? "-O0", "-fverify-intermediate-code", ...LIBRARY, "after.ll", "-o", "after.so");
      for (const [at, runs] of this.run(cases).entries()) {
        const wrong = runs.find(({ verdict }) => verdict !== "same" && verdict !== "undefined");
        Object.assign(verdicts[at], { runs, fault: wrong && `${wrong.verdict}: ${JSON.stringify(wrong)}` });
      }
      return verdicts;
    } catch (error) {
      if (cases.length === 1) return [{ ...verdicts[0], fault: error.message }];
      const half = cases.length >> 1;
      return [cases.slice(0, half), cases.slice(half)].flatMap((part) => this.check(part, build));
    }
  }
}
