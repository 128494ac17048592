/** Compiles many C kernels to a file, as written and through the optimiser, and has driver.c compare the two. */
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Module, parseModule, printModule } from "../../src/ir/index.ts";
import type { LoopOptions } from "../../src/plan/options.ts";
import { OWN_VENDOR } from "../../src/target/architecture.ts";
import { StackRestraints } from "../../src/target/stack.ts";
import { optimiseCase } from "./optimise-case.ts";
import { describeRun, nameOf, type Run } from "./runs.ts";
import { BINARY_FUNCTIONS, INTEGERS, REALS, UNARY_FUNCTIONS } from "./values.ts";
import { comparerOf, fitsWebAssembly } from "./webassembly.ts";

export interface Case {
  readonly source: string;
  readonly options?: LoopOptions;
  readonly runs: readonly Run[];
  /** Seeds noise in the cost model, so that plans which would lose are carried out too. */
  readonly whim?: number;
  /** Seeds a user's schedule for each nest, in place of the planner's. */
  readonly schedule?: number;
}

export interface Build {
  readonly flags: readonly string[];
  /** Of the compiler that takes the optimised IR. */
  readonly level?: string;
  /** Our input has been through LLVM's passes, as it may have for `loopwright opt`. */
  readonly isPreoptimised?: boolean;
  /** An architecture to make the plans for, though the code runs here. */
  readonly planFor?: string;
  /** The version whose IR we read and write. */
  readonly clang?: number;
  /** Both versions go through our own back end instead of LLVM's. */
  readonly target?: "wasm32";
}

export interface Verdict {
  /** What went wrong, if anything did. */
  fault?: string;
  /** What became of each nest. */
  readonly outcomes: string[];
  readonly strategies: string[];
  /** The user's schedules that it was given. */
  readonly schedules: string[];
  runs: Answer[];
}

export interface Answer extends Run {
  /**
   * "same"; "undefined" if the original's behaviour is; "open" if clang's own optimised code fails the run as well,
   * as it may when it splits a multiply-add or assumes the default floating-point mode; or else a fault.
   */
  readonly verdict: string;
  readonly optimised: number;
  readonly allocations: number;
  /** The bytes from an array's start to the farthest one that the original touched. */
  readonly reach: number;
}

export const isFault = ({ verdict }: Answer) => !["same", "undefined", "open"].includes(verdict);

export interface Platform {
  /** For every use of clang. */
  readonly flags?: readonly string[];
  /** What runs a program. */
  readonly emulator?: readonly string[];
  /** Threads come from the real OpenMP runtime. */
  readonly openMp?: boolean;
}

const NEWEST = 22;
const FAST_VERSION_STACK = 4096;
/** `FAR` reaches an array through the segment whose base driver.c sets. */
const PRELUDE = `#include <stddef.h>
#include <stdint.h>
#define RECORD(type) typedef struct { type x, y, z; } type##_record;
${[...REALS, ...INTEGERS].map((type) => `RECORD(${type})`).join(" ")}
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
${[...UNARY_FUNCTIONS, "exp2"].map((name) => `double ${name}(double); float ${name}f(float);`).join("\n")}
${BINARY_FUNCTIONS.map((name) => `double ${name}(double, double); float ${name}f(float, float);`).join("\n")}
void sincos(double, double *, double *), sincosf(float, float *, float *);
void keep_real(double), keep_integer(long);
#ifdef __wasm__
#define long_double double
#define int128 int64_t
#else
#define long_double long double
#define int128 __int128
#endif
#if defined __x86_64__ && !__has_feature(thread_sanitizer)
#define FAR(type, name, address) type __seg_gs *name = (type __seg_gs *)((uintptr_t)(address) - (1 << 20))
#else
#define FAR(type, name, address) type *name = address
#endif
#if !defined __NO_MATH_ERRNO__ && !defined PREOPTIMISED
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
/** Traps at a load or a store outside the buffers on the stack, which have no guard pages. */
const WITHIN_SLOTS = ["-fsanitize=local-bounds", "-fsanitize-trap=local-bounds"];
const LIBRARY = ["-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--wrap=malloc,--wrap=free", "-lgcc"];

/** The values of `-march` whose code this machine can run. */
export function runnableCpus(): string[] {
  const features = process.platform === "linux" ? readFileSync("/proc/cpuinfo", "utf8") : "";
  const needs = { "x86-64": /\bsse2\b/, "x86-64-v3": /\bavx2\b/, "x86-64-v4": /\bavx512vl\b/ };
  return Object.keys(needs).filter((cpu) => needs[cpu].test(features));
}

/** Has driver.c stand between the new loops and the pool. */
const withScratchWatched = (ir: string) =>
  `${ir.replace(/(call \w+) @loopwright\.(claim|release)\(/g, "$1 @watched_$2(ptr @loopwright.$2, ")}
declare ptr @watched_claim(ptr, i64, ptr)
declare void @watched_release(ptr, ptr)
`;

/** For plans for AArch64 that run here, where they get only the initial floating-point mode, and no pages. */
const withoutAArch64 = (ir: string) =>
  ir
    .replace(/call i64 asm sideeffect "svc #0".*/g, "freeze i64 -1")
    .replace(/call i64 @llvm\.aarch64\.get\.fpcr\(\)/g, "freeze i64 0")
    .replace(/^.* @llvm\.aarch64\.[gs]et\.fpcr\(.*$/gm, "")
    .replaceAll('"target-features"="-outline-atomics"', "nounwind");

/** Their fast versions go too. */
function withoutKernels(ir: string, cases: readonly Case[]): string {
  const names = cases.map(({ source }) => nameOf(source));
  return ir.replace(/^define [^@]*@(\w+)[.(].*?^}$/gms, (text, name) => (names.includes(name) ? "" : text));
}

const inDefaultMode = (one: Case): Case => ({
  ...one,
  runs: one.runs.map((run) => ({ ...run, traps: false, mode: undefined })),
});

/** Code for our own back end has a heap, and one floating-point mode. */
const asInAnEngine = (one: Case): Case =>
  inDefaultMode({ ...one, runs: one.runs.map((run) => ({ ...run, isConfined: false })) });

const withoutThreads = (one: Case): Case => ({ ...one, options: { ...one.options, parallel: false } });

export class Rig {
  /** The optimised IR of the last file. */
  ir = "";

  constructor(
    private readonly folder: string,
    private readonly platform: Platform = {},
  ) {
    const threads = platform.openMp ? ["-Wl,--no-as-needed", "-fopenmp"] : [resolve("test/nests/serial-threads.c")];
    this.clang(
      NEWEST,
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

  private clang(version: number, ...args: string[]): string {
    return this.execute([`clang-${version}`, "-w", ...(this.platform.flags ?? []), ...args]);
  }

  private write(file: string, cases: readonly Case[]) {
    writeFileSync(join(this.folder, file), PRELUDE + cases.map(({ source }) => source).join("\n"));
  }

  private moduleOf({ flags, level, isPreoptimised, clang = NEWEST, target }: Build, file = "kernels.c"): Module {
    const unoptimised = [level === "-O2" ? level : "-O3", "-Xclang", "-disable-llvm-passes"];
    const passes = isPreoptimised ? ["-O1", "-fno-unroll-loops"] : unoptimised;
    const machine = target === "wasm32" ? ["--target=wasm32", "-fvisibility=default"] : ["-fPIC"];
    const output = ["-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-"];
    return parseModule(this.clang(clang, ...machine, ...flags, ...passes, ...output, file), {
      llvmVersion: clang,
    });
  }

  /** Runs the last file's kernels again, as with another number of threads. */
  run(cases: readonly Case[], environment = {}, after = "./after.so"): Answer[][] {
    const input = cases.flatMap(({ source, runs }) => runs.map((run) => describeRun(source, run))).join("\n");
    const command = [...(this.platform.emulator ?? []), "./driver", "./before.so", after];
    const answers = this.execute(command, { input, env: { ...process.env, ...environment } }).split("\n");
    return cases.map(({ runs }) =>
      runs.map((run) => {
        const [verdict, ...figures] = answers.shift().split(";");
        const [optimised, allocations, reach] = figures.map(Number);
        return { ...run, verdict, optimised, allocations, reach };
      }),
    );
  }

  private runNatively(cases: readonly Case[], build: Build) {
    const { flags, level = "-O0", clang = NEWEST, planFor, isPreoptimised } = build;
    const libraryOf = (name: string, ...args: string[]) => {
      this.clang(clang, ...args, "-fPIC", "-c", "-o", `${name}.o`);
      this.clang(NEWEST, ...LIBRARY, `${name}.o`, "-o", `${name}.so`);
      return `./${name}.so`;
    };
    const environment = {
      // Code for WebAssembly may load the whole word that holds an array's last element.
      SPARE_BYTES: planFor === "wasm32" ? 8 : 0,
      // At -O0 each value has a slot of its own on the stack.
      EXTRA_STACK: level === "-O0" ? 0 : FAST_VERSION_STACK,
    };
    const finished = withScratchWatched(planFor ? withoutAArch64(this.ir) : this.ir);
    writeFileSync(join(this.folder, "after.ll"), finished);
    const checks = level === "-O0" ? WITHIN_SLOTS : [];
    const answers = this.run(cases, environment, libraryOf("after", level, ...checks, "-fstack-usage", "after.ll"));
    // Some powers are computed as LLVM's passes would, even if those never run.
    const isDoubtful = (run: Answer, { source }: Case) =>
      isFault(run) &&
      (level !== "-O0" || isPreoptimised || run.traps || run.mode !== undefined || /powf?\(/.test(source));
    const doubtful = cases
      .map((one, at) => ({ ...one, runs: answers[at].filter((run) => isDoubtful(run, one)) }))
      .filter(({ runs }) => runs.length > 0);
    if (doubtful.length === 0) return answers;
    this.write("control.c", doubtful);
    if (isPreoptimised) writeFileSync(join(this.folder, "control.ll"), printModule(this.moduleOf(build, "control.c")));
    const library = isPreoptimised
      ? libraryOf("control", level, "-fstack-usage", "control.ll")
      : libraryOf("control", ...flags, level === "-O0" ? "-O2" : level, "-fstack-usage", "control.c");
    const frames = readFileSync(join(this.folder, "control.su"), "utf8");
    for (const one of doubtful)
      for (const run of one.runs.filter(({ verdict }) => verdict === "overflowed a small stack")) {
        const [, OWN_FRAME] = frames.match(`:${nameOf(one.source)}\\t(\\d+)`);
        Object.assign(run, this.run([{ ...one, runs: [run] }], { ...environment, OWN_FRAME })[0][0]);
      }
    const control = this.run(doubtful, environment, library).flat();
    const failed = doubtful.flatMap(({ runs }) => runs);
    // LLVM takes the mode to be the default one, so it may run an operation early, or move a sign out of a product.
    // That is its doing if our IR is right as it stands, and what LLVM makes of it is right in the default mode.
    const mayBeMode = (run: Answer) => level !== "-O0" && (run.traps || run.mode !== undefined);
    const isUnexplained = failed.some((run, at) => mayBeMode(run) && !isFault(control[at]));
    const others = cases.filter((one, at) => !answers[at].some((run) => isDoubtful(run, one)));
    if (isUnexplained) writeFileSync(join(this.folder, "literal.ll"), withoutKernels(finished, others));
    const trials = isUnexplained && [
      this.run(doubtful, {}, libraryOf("literal", "-O0", "literal.ll")).flat(),
      this.run(doubtful.map(inDefaultMode), environment).flat(),
    ];
    const open = failed.filter(
      (run, at) => isFault(control[at]) || (mayBeMode(run) && trials.every((trial) => trial[at].verdict === "same")),
    );
    return answers.map((runs) => runs.map((run) => (open.includes(run) ? { ...run, verdict: "open" } : run)));
  }

  /** Only the native driver can tell which runs are defined. */
  private runAsWebAssembly(cases: readonly Case[], build: Build, optimised: Module) {
    const compare = comparerOf(this.moduleOf(build), optimised);
    return this.run(cases, {}, "./before.so").map((runs, at) =>
      runs.map((run) =>
        run.verdict === "undefined" || !fitsWebAssembly(run)
          ? { ...run, verdict: "undefined" }
          : compare(cases[at].source, run),
      ),
    );
  }

  check(cases: readonly Case[], build: Build, stack = new StackRestraints()): Verdict[] {
    this.write("kernels.c", cases);
    const module = this.moduleOf(build);
    const triple = module.targetTriple;
    if (build.planFor) module.targetTriple = triple.replace(/^\w+/, build.planFor);
    if (build.target ?? build.planFor) module.targetTriple = module.targetTriple.replace(/-\w+|$/, `-${OWN_VENDOR}`);
    const verdicts = cases
      .map((one) => ({ ...one, options: { ...one.options, stack } }))
      .map((one) => optimiseCase(module, build.target ? withoutThreads(one) : one));
    module.targetTriple = triple;
    // A function that failed half way may have left the module in any state.
    if (verdicts.some(({ fault }) => fault)) {
      const sound = cases.filter((_, at) => !verdicts[at].fault);
      const again = sound.length > 0 ? this.check(sound, build) : [];
      return verdicts.map((verdict) => (verdict.fault ? verdict : again.shift()));
    }
    this.ir = printModule(module);
    // LLVM's passes turn some calls into intrinsics, which promise nothing of errno.
    const flags = [...build.flags, ...(build.isPreoptimised ? ["-DPREOPTIMISED"] : [])];
    this.clang(NEWEST, ...flags, "-O0", "-fPIC", ...WATCHED, ...LIBRARY, "kernels.c", "-o", "before.so");
    try {
      const all =
        build.target === "wasm32"
          ? this.runAsWebAssembly(cases, build, module)
          : this.runNatively(build.planFor ? cases.map(asInAnEngine) : cases, build);
      // As `cc` does.
      const hasFrames = !build.target && !build.planFor && (build.level ?? "-O0") !== "-O0";
      const hosts = hasFrames ? stack.tighten(module, readFileSync(join(this.folder, "after.su"), "utf8")) : [];
      const large = cases.filter(({ source }) => hosts.includes(nameOf(source)));
      const again = large.length > 0 ? this.check(large, build, stack) : [];
      return all.map((runs, at) => {
        if (large.includes(cases[at])) return again.shift();
        const wrong = runs.find(isFault);
        return { ...verdicts[at], runs, fault: wrong && `${wrong.verdict}: ${JSON.stringify(wrong)}` };
      });
    } catch (error) {
      if (cases.length === 1) return [{ ...verdicts[0], fault: error.stack }];
      const half = cases.length >> 1;
      return [cases.slice(0, half), cases.slice(half)].flatMap((part) => this.check(part, build));
    }
  }
}
