/** Asks clang's back end for the size of each function's frame, and has a module rewritten until none is too large. */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { flagValue, type Job } from "./clang-plan.ts";
import type { Rewriting } from "./compilation.ts";
import type { Outcome, Workspace } from "./workspace.ts";

export const STACK_USAGE_FLAG = "-stack-usage-file";
/** Bitcode has no frames yet, and the others would record our temporary file in the object. */
const SILENT = /^-(emit-llvm|emit-llvm-bc)$|^-(gcodeview|fembed-bitcode)/;

export interface Measured {
  readonly ir: Uint8Array;
  /** Of the job that was run on it. */
  readonly outcome: Outcome;
}

/** Whether the job itself can say how large its frames are. */
export const tellsFrames = ({ args }: Job): boolean => args[0] === "-cc1" && !args.some((arg) => SILENT.test(arg));

/** The clang that can compile a job's IR. */
export function clangOf({ program, args }: Job): string | undefined {
  if (args[0] === "-cc1") return program;
  const beside = join(dirname(realpathSync(program)), process.platform === "win32" ? "clang.exe" : "clang");
  return existsSync(beside) ? beside : undefined;
}

/** A back end that is run only for its frames. */
export function measuringJob(clang: string, triple: string, workspace: Workspace): Job {
  const passes = ["-O3", "-vectorize-loops", "-vectorize-slp"];
  const files = ["-o", workspace.newPath("o"), "-x", "ir", "-"];
  return { program: clang, args: ["-cc1", "-triple", triple, "-emit-obj", "-w", ...passes, ...files] };
}

/** `compile` is to write the frames' sizes to the file at `path`. */
export async function withinStack(
  first: Rewriting,
  path: string,
  compile: (ir: Uint8Array) => Promise<Outcome>,
): Promise<Measured> {
  for (let rewriting = first; ; ) {
    const outcome = await compile(rewriting.ir);
    const next = outcome.status === 0 && existsSync(path) && (await rewriting.restrain(readFileSync(path, "utf8")));
    if (!next) return { ir: rewriting.ir, outcome };
    rewriting = next;
  }
}

/** The same for a job of `-cc1` that reads IR from its standard input. */
export function runWithinStack(first: Rewriting, job: Job, workspace: Workspace): Promise<Measured> {
  const given = flagValue(job, STACK_USAGE_FLAG);
  const path = given ?? workspace.newPath("su");
  const args = given === undefined ? [...job.args, STACK_USAGE_FLAG, path] : job.args;
  return withinStack(first, path, (input) => workspace.run(job.program, args, { input }));
}
