/**
 * Runs a command line of clang or flang with our own step between its front end and its optimiser, by replaying the
 * driver's plan.
 *
 * The replay is used only if some module was rewritten, or is already under way, and every job then succeeds. In all
 * other cases plain clang runs, so its diagnostics, its exit status and its tidying up after a failure need no imitation.
 */

import { appendFileSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ClangPlan, flagValue, type Job, planClang } from "./clang-plan.ts";
import type { Compilation, Rewriter, Rewriting } from "./compilation.ts";
import {
  backEndOf,
  canCut,
  hasFullDebugInfo,
  isFrontEnd,
  marksLines,
  optimisesForSpeed,
  runFrontEnd,
  sourceOf,
  withDebugInfo,
  withUseOrder,
} from "./compile-job.ts";
import { type Driver, FLANG, findCompiler } from "./find-compiler.ts";
import { headStart } from "./head-start.ts";
import { toBytes } from "./raw-bytes.ts";
import { joinWords } from "./response-files.ts";
import { canResume } from "./resume.ts";
import { clangOf, measuringJob, runWithinStack, tellsFrames } from "./stack-usage.ts";
import { stderrHasColours, writeToStderr, writeToStdout } from "./streams.ts";
import { contentsOf, type Outcome, Workspace } from "./workspace.ts";

/** A path to one of our descriptors, but for standard output and error. It may be a pipe, which can be read only once. */
const OWN_INPUT = /\/dev\/stdin|\/(dev|proc\/self)\/fd\/(?![12]\b)/;
const OWN_OUTPUT = /\/dev\/std(out|err)|\/(dev|proc\/self)\/fd\/[12]\b/;

/** A job whose first half is done. The changed IR waits in a file, so that only one module is in memory at a time. */
interface Rewritten {
  readonly file: number;
  /** If not, the file holds clang's own IR. */
  readonly isChanged: boolean;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

export function driveClang(driver: Driver, args: readonly string[], rewriter: Rewriter): Promise<Outcome["status"]> {
  const clang = findCompiler(driver);
  return Workspace.use((workspace) => new ClangRun(driver, clang, args, workspace, rewriter).run());
}

class ClangRun {
  /** Our standard input, kept if it is a source: more than one job reads it. */
  private input: Buffer | undefined;
  /** Jobs that have run already: as they were planned, while we looked at their loops, or to show their frames. */
  private readonly finished = new Map<Job, Outcome>();

  constructor(
    private readonly driver: Driver,
    private readonly clang: string,
    private args: readonly string[],
    private readonly workspace: Workspace,
    private readonly rewriter: Rewriter,
  ) {}

  async run(): Promise<Outcome["status"]> {
    const plan = await this.plan();
    if (plan.jobs.length > 0) await this.writeCompilationDatabase();
    const runsOnce = this.args.some((arg) => arg === "-###" || OWN_INPUT.test(arg));
    const rewritten = runsOnce ? new Map<Job, Rewritten>() : await this.rewriteAll(plan);
    const replays = rewritten.size + this.finished.size > 0;
    const failure = replays ? await this.replay(plan, rewritten) : undefined;
    if (replays && failure === undefined) return 0;
    const { status } = await this.workspace.run(this.clang, this.args, { input: this.input, passThrough: true });
    const isOurFault = status === 0 && [...rewritten.values()].some(({ isChanged }) => isChanged);
    if (failure !== undefined && isOurFault) this.rewriter.rejected(failure.stderr.toString(), plan.version);
    if (status === 0 && !this.args.includes("-###")) this.appendTrailer(plan);
    return status;
  }

  private appendTrailer({ jobs }: ClangPlan): void {
    const trailer = jobs.length === 1 && marksLines(jobs[0]) ? this.rewriter.trailer?.() : undefined;
    if (trailer === undefined) return;
    const output = flagValue(jobs[0], "-o") ?? "-";
    if (output === "-" || output === "/dev/stdout") writeToStdout(trailer);
    else if (isRegularFile(output)) appendFileSync(toBytes(output), trailer);
  }

  private async plan(): Promise<ClangPlan> {
    // The driver decides on colour by looking at its own standard error, which is our pipe while it plans.
    const colour = stderrHasColours() ? ["-fcolor-diagnostics"] : [];
    const plan = (): Promise<ClangPlan> =>
      planClang(this.driver, this.clang, [...colour, ...this.args], this.workspace);
    const first = await plan();
    const last = first.jobs.at(-1);
    const mayLink = last !== undefined && !isFrontEnd(last) && last.args[0] !== "-cc1as" && !last.args.includes("-r");
    if (!(mayLink && this.rewriter.needsOpenMP)) return first;
    // Not -fopenmp, which would also switch on the source's own pragmas.
    const flags = openMPLinkFlags(this.clang, first.banner);
    this.args = this.argsWith(
      ...(this.driver === FLANG ? flags : ["--start-no-unused-arguments", ...flags, "--end-no-unused-arguments"]),
    );
    return plan();
  }

  /** Whatever follows `--` is a file. */
  private argsWith(...flags: readonly string[]): string[] {
    const end = this.args.indexOf("--");
    return this.args.toSpliced(end < 0 ? this.args.length : end, 0, ...flags);
  }

  /** The file of `-MJ` is the driver's own work, which it skips while it only plans. */
  private async writeCompilationDatabase(): Promise<void> {
    const index = this.args.findLastIndex((arg) => arg.startsWith("-MJ"));
    if (index < 0) return;
    const path = this.args[index].slice("-MJ".length) || this.args[index + 1];
    await this.workspace.run(this.clang, this.argsWith("-fdriver-only"));
    if (OWN_OUTPUT.test(path) || !isRegularFile(path)) return;
    const file = toBytes(path);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(', "-fdriver-only"', ""));
  }

  private async rewriteAll(plan: ClangPlan): Promise<Map<Job, Rewritten>> {
    const { jobs, version } = plan;
    const resumes = canResume(this.args, plan);
    const { workspace } = this;
    const rewritten = new Map<Job, Rewritten>();
    const sources = jobs.map((job) =>
      (optimisesForSpeed(job) ? canCut(job, version) : this.rewriter.seesEveryLevel) ? sourceOf(job) : undefined,
    );
    if (sources.every((source) => source === undefined)) return rewritten;
    const isAlone = sources.filter((source) => source !== undefined).length === 1;
    if (jobs.some((job) => job.args.at(-1) === "-")) this.input ??= Buffer.concat(await process.stdin.toArray());
    for (const [index, job] of jobs.entries()) {
      const source = sources[index];
      if (source === undefined) {
        // Under -save-temps the preprocessor is a job of its own.
        if (sources.includes(flagValue(job, "-o"), index + 1) && job.args.includes("-E"))
          await workspace.run(job.program, job.args, { input: this.input });
      } else if (source === "-" || isRegularFile(source)) {
        const { ir, stdout, stderr } = await runFrontEnd(resumes ? withUseOrder(job) : job, workspace, this.input);
        if (ir === undefined) {
          this.finished.clear();
          return new Map();
        }
        const compilation: Compilation = {
          source,
          dialect: version,
          ir,
          isForSpeed: optimisesForSpeed(job),
          isMeasured: clangOf(job) !== undefined,
          job,
          irWithDebugInfo: hasFullDebugInfo(job)
            ? undefined
            : async () => (await runFrontEnd(withDebugInfo(job), workspace, this.input)).ir,
          interruptibly: workspace.interruptibly,
        };
        const changed = await this.rewrite(compilation, isAlone && !resumes && stdout.length === 0);
        if (changed === undefined && !resumes) continue;
        const text = changed ? await this.fitStack(job, changed) : ir;
        const file = workspace.newNamelessFile();
        writeFileSync(file, text);
        rewritten.set(job, { file, isChanged: changed !== undefined, stdout, stderr });
      }
    }
    return rewritten;
  }

  private async rewrite(compilation: Compilation, mayStartEarly: boolean): Promise<Rewriting | undefined> {
    const { job, ir } = compilation;
    const early = mayStartEarly ? headStart(job, ir, this.workspace, this.input) : undefined;
    try {
      const changed = await this.rewriter.rewrite({ ...compilation, onChange: early?.stop });
      if (early?.isWanted() && changed === undefined) this.finished.set(job, await early.outcome);
      return changed;
    } finally {
      if (!this.finished.has(job)) await early?.abandon();
    }
  }

  /** The job's own second half shows the frames if it can, and is then done. */
  private async fitStack(job: Job, rewriting: Rewriting): Promise<Uint8Array> {
    const { workspace } = this;
    const clang = clangOf(job);
    // Sanitizers make all frames large.
    if (clang === undefined || job.args.some((arg) => arg.startsWith("-fsanitize="))) return rewriting.ir;
    const isOwn = tellsFrames(job) && !job.args.some((arg) => OWN_OUTPUT.test(arg));
    const backEnd = isOwn ? backEndOf(job) : measuringJob(clang, flagValue(job, "-triple") ?? "", workspace);
    const { ir, outcome } = await runWithinStack(rewriting, backEnd, workspace);
    if (isOwn) {
      this.finished.set(job, outcome);
      workspace.holdsOutputs = true;
    }
    return ir;
  }

  /** Runs every job and returns the first that fails. What they print is held back until all have succeeded. */
  private async replay(plan: ClangPlan, rewritten: ReadonlyMap<Job, Rewritten>): Promise<Outcome | undefined> {
    const verbose = this.args.includes("-v");
    const said = (text: string): Pick<Outcome, "stdout" | "stderr"> => ({
      stdout: Buffer.alloc(0),
      stderr: toBytes(text),
    });
    const outputs = [said((verbose ? plan.banner : "") + plan.diagnostics)];
    const flush = (): void => {
      for (const { stdout, stderr } of outputs.splice(0)) {
        writeToStderr(stderr);
        writeToStdout(stdout);
      }
    };
    for (const job of plan.jobs) {
      if (verbose) outputs.push(said(` ${joinWords([job.program, ...job.args])}\n`));
      const firstHalf = rewritten.get(job);
      if (firstHalf) outputs.push(firstHalf);
      const { program, args } = firstHalf ? backEndOf(job) : job;
      const input = firstHalf ? contentsOf(firstHalf.file) : this.input;
      // What we capture is a socket, which cannot be opened by name.
      const passThrough = args.some((arg) => OWN_OUTPUT.test(arg));
      if (passThrough) flush();
      const outcome = this.finished.get(job) ?? (await this.workspace.run(program, args, { input, passThrough }));
      // Only with the source at hand does the back end say where its warnings belong.
      const lostPositions = firstHalf?.isChanged === false && outcome.stderr.length > 0;
      if (outcome.status !== 0 || lostPositions) return outcome;
      outputs.push(outcome);
    }
    flush();
    return undefined;
  }
}

/** Not -fopenmp, which would also switch on the source's own pragmas. `target` is any text that names it. */
export function openMPLinkFlags(clang: string, target: string): string[] {
  const libraries = join(dirname(realpathSync(clang)), "..", "lib");
  return [`-L${libraries}`, target.includes("-windows-msvc") ? "-llibomp" : "-lomp"];
}

/** Not a pipe or a device, which can be read only once. */
function isRegularFile(path: string): boolean {
  return statSync(toBytes(path), { throwIfNoEntry: false })?.isFile() === true;
}
