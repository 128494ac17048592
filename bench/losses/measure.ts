/** Builds a file of nests with clang and with the optimiser, and times calls of both. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule, printModule } from "../../src/ir/index.ts";
import type { Optimised } from "../../src/optimise/optimise.ts";
import { PassManager } from "../../src/pass/manager.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { predictedGain } from "../kernels/predict.ts";

/** What the test on entry may add to a call. */
const ALLOWED_SECONDS = 5e-9;
/** About the length of the test on entry, by which it moves the original loops. */
const MOVED_BYTES = 32;
/** Two copies of the same code can disturb each other's predictions for as long as a process lives. So a loss is timed in more. */
const PROCESSES = 3;
export const LOSS = 0.9;

export interface Call {
  readonly name: string;
  /** How `driver.c` fills `a` and `b`, and `c`. */
  readonly types: readonly [string, string];
  readonly sizes: Readonly<Record<string, number>>;
  readonly density: number;
  readonly elements: number;
}

interface Timing {
  readonly theirs: number;
  readonly ours: number;
  readonly isSame: boolean;
}

export interface Row extends Timing {
  readonly call: Call;
  readonly gain: number;
  /** For a call that takes new loops. */
  readonly predicted: number | undefined;
  /** For a call that falls back, the gain of clang's own code after it was moved. */
  readonly control: number | undefined;
}

const run = ([program, ...args]: readonly string[], input?: string): string =>
  execFileSync(program, args, { input, encoding: "utf8", maxBuffer: 1 << 28 });
const clang = (...args: string[]): string => run([process.env.LOOPWRIGHT_CLANG ?? "clang-22", ...args]);
const gainOf = ({ theirs, ours }: Timing): number => (theirs + ALLOWED_SECONDS) / ours;

export const lineOf = ({ name, types, sizes, density, elements }: Call): string =>
  [name, ...types, ...Object.values(sizes), density, elements].join(" ");

export class Rig {
  private readonly flags: readonly string[];

  constructor(
    private readonly folder: string,
    flags: readonly string[],
  ) {
    // Code that we leave alone then lies alike in both, and the luck of its placement is not counted as ours.
    this.flags = ["-O3", "-fPIC", "-fno-semantic-interposition", "-falign-functions=64", ...flags];
    clang("-O2", "bench/losses/driver.c", "-ldl", "-o", this.path("driver"));
  }

  measure(source: string, calls: readonly Call[]): Row[] {
    const plans = this.build(source);
    const predictions = calls.map(({ name, sizes, density }) => {
      const optimised = plans.get(name);
      const values = optimised?.scop.parameters.map((parameter) => sizes[parameter.name[0]]) ?? [];
      return predictedGain(optimised, { values, density });
    });
    const fallingBack = calls.filter(({ name }, at) => plans.has(name) && predictions[at] === undefined);
    const controls = this.time("moved.so", fallingBack).map(gainOf);
    return this.time("ours.so", calls).map((timing, at) => ({
      ...timing,
      call: calls[at],
      gain: gainOf(timing),
      predicted: predictions[at],
      control: controls[fallingBack.indexOf(calls[at])],
    }));
  }

  private path(name: string): string {
    return join(this.folder, name);
  }

  private build(source: string): Map<string, Optimised> {
    const library = (input: string, output: string, ...more: string[]): string =>
      clang(...this.flags, ...more, "-shared", this.path(input), "-lm", "-o", this.path(output));
    writeFileSync(this.path("nests.c"), source);
    const raw = ["-fno-discard-value-names", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
    const module = parseModule(clang(...this.flags, ...raw, this.path("nests.c"), "-o", "-"));
    const plans = new Map<string, Optimised>();
    const pass = optimiseLoops({}, ({ function: { name }, result }) => {
      if (result.kind === "optimised") plans.set(name, result.optimised);
    });
    new PassManager([]).add(pass).run(module);
    writeFileSync(this.path("ours.ll"), printModule(module));
    library("nests.c", "theirs.so");
    library("nests.c", "moved.so", `-fpatchable-function-entry=${MOVED_BYTES},${MOVED_BYTES}`);
    library("ours.ll", "ours.so");
    return plans;
  }

  private time(library: string, calls: readonly Call[], processes = PROCESSES): Timing[] {
    if (calls.length === 0 || processes === 0) return [];
    const driver = [...(process.env.PIN?.split(" ") ?? []), ...["driver", "theirs.so", library].map(this.path, this)];
    const timings = run(driver, calls.map(lineOf).join("\n"))
      .trim()
      .split("\n")
      .map((line): Timing => {
        const [theirs, ours, same] = line.split(" ").map(Number);
        return { theirs, ours, isSame: same === 1 };
      });
    const losses = calls.filter((_, at) => gainOf(timings[at]) < LOSS);
    const again = this.time(library, losses, processes - 1);
    return timings.map((first, at) => {
      const { theirs, ours } = again[losses.indexOf(calls[at])] ?? first;
      return { ...first, theirs: Math.min(first.theirs, theirs), ours: Math.min(first.ours, ours) };
    });
  }
}
