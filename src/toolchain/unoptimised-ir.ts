import { InputError } from "../support/located-error.ts";
import { planClang } from "./clang-plan.ts";
import { optimisesForSpeed, runFrontEnd, sourceOf, withDebugInfo } from "./compile-job.ts";
import { findClang } from "./find-clang.ts";
import { Workspace } from "./workspace.ts";

export interface SourceIR {
  /** The C or C++ file, as the command line names it. */
  readonly source: string;
  readonly ir: Buffer;
  /** Clang's major version. */
  readonly dialect: number | undefined;
  /** False if `args` ask for less than -O2. */
  readonly isForSpeed: boolean;
}

/**
 * The IR that `loopwright cc -O3 ARGS` would optimise, with the source's lines and names in it: one module for each C
 * or C++ file in `args`. An error of clang's is thrown in clang's words.
 */
export function unoptimisedIR(args: readonly string[]): Promise<SourceIR[]> {
  return Workspace.use(async (workspace) => {
    const plan = await planClang(findClang(), ["-O3", "-c", ...args], workspace);
    const modules: SourceIR[] = [];
    for (const job of plan.jobs) {
      const source = sourceOf(job);
      if (source === undefined) continue;
      const { ir, stderr } = await runFrontEnd(withDebugInfo(job), workspace);
      if (ir === undefined) throw new InputError(`clang could not compile ${source}:\n${stderr.toString().trimEnd()}`);
      modules.push({ source, ir, dialect: plan.version, isForSpeed: optimisesForSpeed(job) });
    }
    if (modules.length === 0) throw new InputError(`there is no C or C++ file to read\n${plan.diagnostics}`.trimEnd());
    return modules;
  });
}
