import { InputError } from "../support/located-error.ts";
import { planClang } from "./clang-plan.ts";
import { optimisesForSpeed, runFrontEnd, sourceOf, withDebugInfo, withModulesIn } from "./compile-job.ts";
import { CLANG, FLANG, findCompiler } from "./find-compiler.ts";
import { unoptimisedCrate } from "./rust/unoptimised-crate.ts";
import { Workspace } from "./workspace.ts";

export interface SourceIR {
  /** The file, as the command line names it. */
  readonly source: string;
  readonly ir: Buffer;
  /** The major version of the compiler's LLVM. */
  readonly dialect: number | undefined;
  /** False if `args` ask for less than -O2. */
  readonly isForSpeed: boolean;
}

export const FORTRAN_FILE = /\.(f|for|fpp|f(77|90|95|03|08|18))$/i;
export const RUST_FILE = /\.rs$/;

/**
 * The IR that `loopwright cc -O3 ARGS` would optimise, with the source's lines and names in it: one module for each C
 * or C++ file in `args`. If they name a Fortran or a Rust file, they are flang's or rustc's instead. An error of the
 * compiler's is thrown in its own words.
 */
export function unoptimisedIR(args: readonly string[]): Promise<SourceIR[]> {
  return Workspace.use(async (workspace) => {
    const names = (files: RegExp): boolean => args.some((arg) => !arg.startsWith("-") && files.test(arg));
    if (names(RUST_FILE)) return [await unoptimisedCrate(args, workspace)];
    const driver = names(FORTRAN_FILE) ? FLANG : CLANG;
    const plan = await planClang(driver, findCompiler(driver), ["-O3", "-c", ...args], workspace);
    const modules: SourceIR[] = [];
    for (const job of plan.jobs) {
      const source = sourceOf(job);
      if (source === undefined) continue;
      const { ir, stderr } = await runFrontEnd(withModulesIn(withDebugInfo(job), workspace.folder), workspace);
      if (ir === undefined)
        throw new InputError(`${driver.name} could not compile ${source}:\n${stderr.toString().trimEnd()}`);
      modules.push({ source, ir, dialect: plan.version, isForSpeed: optimisesForSpeed(job) });
    }
    if (modules.length === 0) throw new InputError(`there is no source file to read\n${plan.diagnostics}`.trimEnd());
    return modules;
  });
}
