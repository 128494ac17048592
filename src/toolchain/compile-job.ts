/** Cuts a `-cc1` or `-fc1` job in two: from source to unoptimised IR, and from IR to the job's own output. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { flagValue, type Job } from "./clang-plan.ts";
import type { Outcome, Workspace } from "./workspace.ts";

const CODE_ACTIONS = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const LANGUAGES = ["c", "c++", "cpp-output", "c++-cpp-output", "f95", "f95-cpp-input"];
/** These put other modules into this one, and both halves would do it. */
const EMBEDDING = /^-(fembed-offload-object|mlink-bitcode-file|mlink-builtin-bitcode)/;
/** See `canCut`. */
const ONLY_WITH_SOURCE = /^-(mabi=vec-extabi|mignore-xcoff-visibility)$/;
/** Files that the first half writes and the second would overwrite. */
const FRONT_END_OUTPUTS = ["-dependency-file", "-serialize-diagnostic-file", "-header-include-file"];
/** The kinds of debug information that name variables. */
const FULL_DEBUG_INFO = /^-debug-info-kind=(constructor|limited|standalone|unused-types)$/;

const isFortran = (job: Job): boolean => job.args[0] === "-fc1";
export const isFrontEnd = (job: Job): boolean => job.args[0] === "-cc1" || isFortran(job);

/** The C, C++ or Fortran file that `job` turns into code ("-" for standard input), if it is such a job. */
export function sourceOf(job: Job): string | undefined {
  const { args } = job;
  if (!isFrontEnd(job) || !args.some((arg) => CODE_ACTIONS.includes(arg))) return undefined;
  if (!LANGUAGES.includes(flagValue(job, "-x") ?? "") || args.some((arg) => EMBEDDING.test(arg))) return undefined;
  return args[args.lastIndexOf("-x") + 2];
}

/** Whether `job` only preprocesses C or C++, and marks the lines of its output. */
export function marksLines(job: Job): boolean {
  const { args } = job;
  if (args[0] !== "-cc1" || !args.includes("-E") || args.includes("-P") || args.includes("-dM")) return false;
  return LANGUAGES.includes(flagValue(job, "-x") ?? "");
}

/** The first clang that we know to heed `-exception-model` when its input is IR. */
const KEEPS_EXCEPTION_MODEL_SINCE = 22;
/** Flags that only spell out the target's own way to unwind. */
const DEFAULT_UNWINDING = /^(seh (x86_64|aarch64|arm64)\S*-windows-\S*|dwarf i\d86-\S*)$/;

/**
 * Clang skips the options of the language when its input is IR, though its back end reads a few of them. Most of those
 * are in the IR too, as attributes. A job with one of the others cannot be cut.
 */
export function canCut(job: Job, version = 0): boolean {
  const model = job.args.findLast((arg) => arg.startsWith("-exception-model="))?.split("=")[1];
  const keepsUnwinding =
    model === undefined ||
    version >= KEEPS_EXCEPTION_MODEL_SINCE ||
    DEFAULT_UNWINDING.test(`${model} ${flagValue(job, "-triple")}`);
  return (
    keepsUnwinding &&
    flagValue(job, "-mthread-model") !== "single" &&
    !job.args.some((arg) => ONLY_WITH_SOURCE.test(arg))
  );
}

export function optimisesForSpeed(job: Job): boolean {
  return /^-O([2-9]|fast)$/.test(job.args.findLast((arg) => /^-O(\d*|fast|[sgz])$/.test(arg)) ?? "");
}

export function hasFullDebugInfo(job: Job): boolean {
  return FULL_DEBUG_INFO.test(job.args.findLast((arg) => arg.startsWith("-debug-info-kind=")) ?? "");
}

/** The same job, but its IR has the source's lines and names, and it writes no file but its output. */
export function withDebugInfo(job: Job): Job {
  const args = withoutFrontEndOutputs(job.args).filter(
    (arg, at, all) => arg !== "-discard-value-names" && ![arg, all[at - 1]].includes("-opt-record-file"),
  );
  // The lesser kinds leave out the fields of a class that is not constructed in this file.
  return { ...job, args: [...args, "-debug-info-kind=standalone", ...(isFortran(job) ? [] : ["-dwarf-version=5"])] };
}

/** The same job, but its IR records the order of each value's uses, on which LLVM's choices can depend. */
export function withUseOrder(job: Job): Job {
  return { ...job, args: [...job.args, "-emit-llvm-uselists"] };
}

/** The same job, but the Fortran modules that it defines go to `folder`. */
export function withModulesIn(job: Job, folder: string): Job {
  if (!isFortran(job)) return job;
  const args = job.args.map((arg) => (arg === "-module-dir" ? "-I" : arg));
  return { ...job, args: [...args, "-module-dir", folder] };
}

/** Flang has no flag that turns LLVM's passes off, but they can all be bisected away. */
const NO_PASSES = { clang: ["-disable-llvm-passes"], flang: ["-mllvm", "-opt-bisect-limit=0"] };
const BISECTION_LINE = /^BISECT: NOT running pass .*\n/gm;

export interface FrontEndOutcome extends Outcome {
  /** The text of the IR before any of LLVM's passes. There is none if clang failed. */
  readonly ir: Buffer | undefined;
}

/** Runs the first half of `job`. `input` is the source, if that comes from standard input. */
export async function runFrontEnd(job: Job, workspace: Workspace, input?: Uint8Array): Promise<FrontEndOutcome> {
  const path = workspace.newPath("ll");
  // Under -flto the text would end with a summary of the module as it was before our changes.
  const args = job.args
    .filter((arg) => !/^-f(lto|fat-lto-objects)(=|$)/.test(arg))
    .map((arg) => (CODE_ACTIONS.includes(arg) ? "-emit-llvm" : arg))
    // What we capture is a socket, which cannot be opened by name.
    .map((arg) => (arg === "/dev/stdout" ? "-" : arg));
  const noPasses = isFortran(job) ? NO_PASSES.flang : NO_PASSES.clang;
  const outcome = await workspace.run(job.program, [...args, ...noPasses, "-o", path], { input });
  const ir = outcome.status === 0 && existsSync(path) ? readFileSync(path) : undefined;
  rmSync(path, { force: true });
  const stderr = Buffer.from(outcome.stderr.toString("latin1").replace(BISECTION_LINE, ""), "latin1");
  return { ...outcome, stderr, ir };
}

/**
 * The second half of `job`. It reads the IR from standard input, because the name of a temporary file would become
 * the module's name, which some outputs record.
 */
export function backEndOf(job: Job): Job {
  const args = job.args.toSpliced(job.args.lastIndexOf("-x"), 3, "-x", "ir", "-");
  const unwanted = ["-disable-llvm-verifier", "-discard-value-names"];
  return { ...job, args: withoutFrontEndOutputs(args).filter((arg) => !unwanted.includes(arg)) };
}

export function withoutFrontEndOutputs(args: readonly string[]): string[] {
  return args.filter((arg, index) => !FRONT_END_OUTPUTS.includes(arg) && !FRONT_END_OUTPUTS.includes(args[index - 1]));
}
