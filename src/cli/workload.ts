/** Runs the command that `tune` was given, with the original loops or with ours, and gathers its profile. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import type { Kernels } from "../js/build/record.ts";
import { InputError } from "../support/located-error.ts";
import type { Workspace } from "../toolchain/workspace.ts";
import { ARENA_VARIABLE } from "../tune/arena.ts";
import { merged, type Profile } from "../tune/profile.ts";
import type { ExitStatus } from "./commands.ts";
import { readJson } from "./files.ts";
import { printDiagnostic } from "./messages.ts";
import { Sampler } from "./sampler.ts";

export interface Run {
  readonly status: ExitStatus;
  /** The files that hold what it printed. */
  readonly stdout: string;
  readonly stderr: string;
  /** Undefined if nothing that ran was built to be profiled. */
  readonly profile: Profile | undefined;
  readonly isNative: boolean;
  /** The calls that functions with "use kernel" have met. */
  readonly kernels: readonly Kernels[];
}

/** The pause between samples grows with the run, up to this. */
const LONGEST_PAUSE_MILLISECONDS = 20;
const SAMPLES_WANTED = 1000;
/** When the workload leaves it no processor of its own, the sampler works for at most this part of the time. */
const SAMPLER_SHARE = 0.015;
/** Of one sample in milliseconds, waking included, as measured on an AMD EPYC. */
const USUAL_COST = 0.1;

/** Samples until the function that it returns is called. */
function startSampling(sampler: Sampler): () => void {
  const [started, processors] = [performance.now(), availableParallelism()];
  let [last, usage, cost] = [started, process.cpuUsage(), USUAL_COST];
  const tick = (): void => {
    const now = performance.now();
    const running = sampler.sample((now - last) / 1000);
    const { user, system } = process.cpuUsage(usage);
    // It falls at once and rises slowly, since one slow sample says little of the next.
    cost = Math.min((user + system) / 1000, 1.1 * cost + 0.01);
    [last, usage] = [now, process.cpuUsage()];
    const wanted = Math.min((now - started) / SAMPLES_WANTED, LONGEST_PAUSE_MILLISECONDS);
    const pause = Math.max(1, wanted, running < processors ? 0 : cost / SAMPLER_SHARE);
    // The jitter keeps the samples from falling in step with a workload that repeats itself.
    timer = setTimeout(tick, pause * (0.5 + Math.random()));
  };
  let timer = setTimeout(tick);
  return () => clearTimeout(timer);
}

/** What each of JavaScript's kernels writes. The compiling is done only to measure, so its time does not count. */
interface KernelProfile extends Pick<Profile, "nests"> {
  readonly compileSeconds: number;
  readonly kernels?: Kernels;
}

/** This module is in a chunk, one level down. */
const REGISTER = new URL("../register.js", import.meta.url).href;

export class Workload {
  /** Our standard input, as far as the first run has taken it. The second gets the same. */
  private input: Buffer[] | undefined;

  constructor(
    private readonly command: readonly string[],
    private readonly workspace: Workspace,
  ) {}

  async run(loops: "original" | "optimised"): Promise<Run> {
    const [arena, kernels, stdout, stderr] = ["arena", "kernels", "out", "err"].map((name) =>
      join(this.workspace.folder, `${loops}.${name}`),
    );
    mkdirSync(kernels);
    const sampler = new Sampler(arena, loops === "original");
    const env = {
      ...process.env,
      [ARENA_VARIABLE]: arena,
      NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import ${REGISTER}`,
      LOOPWRIGHT_PROFILE: kernels,
      LOOPWRIGHT_ORIGINAL: loops === "original" ? "1" : undefined,
    };
    const outputs = [stdout, stderr].map((path) => openSync(path, "w"));
    const [program, ...args] = this.command;
    const started = performance.now();
    const child = spawn(program, args, { env, stdio: [isatty(0) ? "ignore" : "pipe", ...outputs] });
    const stopSampling = startSampling(sampler);
    this.workspace.adopt(child);
    // A program need not read its input.
    if (child.stdin) this.feed(child.stdin.on("error", () => {}));
    const [code, signal] = await once(child, "exit")
      .catch(({ code }) => {
        throw new InputError(`cannot run '${program}': ${code === "ENOENT" ? "there is no such program" : code}`);
      })
      .finally(() => {
        stopSampling();
        if (child.stdin) process.stdin.destroy();
        for (const output of outputs) closeSync(output);
      });
    const elapsed = (performance.now() - started) / 1000;
    const written = readdirSync(kernels).map((name) => readJson(join(kernels, name)) as KernelProfile);
    const compiling = written.reduce((sum, one) => sum + one.compileSeconds, 0);
    // More than the whole run means that processes compiled side by side.
    const seconds = compiling < elapsed ? elapsed - compiling : elapsed;
    if (sampler.isFull)
      printDiagnostic("loopwright: warning: there were too many threads, and the last were not measured");
    const [native, scripted] = [sampler.finish(), written.flatMap(({ nests }) => nests)];
    const nests = [...(native ?? []), ...merged(scripted)];
    const { busySeconds, samples } = sampler;
    const profile = native || scripted.length > 0 ? { seconds, busySeconds, samples, nests } : undefined;
    return {
      status: signal ?? code,
      stdout,
      stderr,
      profile,
      isNative: native !== undefined,
      kernels: written.flatMap((one) => (one.kernels ? [one.kernels] : [])),
    };
  }

  private feed(stdin: NodeJS.WritableStream): void {
    if (this.input !== undefined) {
      stdin.end(Buffer.concat(this.input));
      return;
    }
    const input: Buffer[] = [];
    this.input = input;
    process.stdin.on("data", (chunk) => input.push(chunk)).pipe(stdin);
  }
}
