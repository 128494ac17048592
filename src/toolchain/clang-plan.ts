/** Asks the driver of clang or flang what it would run, so that we never have to understand its flags. */
import { llvmVersionIn } from "../ir/dialect.ts";
import { InputError } from "../support/located-error.ts";
import { type Driver, installAdvice } from "./find-compiler.ts";
import { fromBytes } from "./raw-bytes.ts";
import { splitWords } from "./response-files.ts";
import type { Workspace } from "./workspace.ts";

export interface Job {
  readonly program: string;
  readonly args: readonly string[];
}

export interface ClangPlan {
  /** The major version of its LLVM, if it said. */
  readonly version: number | undefined;
  /** The lines that say which clang this is. */
  readonly banner: string;
  /** The driver's own warnings and errors. */
  readonly diagnostics: string;
  /** None when the driver found an error. Their temporary files are in the workspace. */
  readonly jobs: readonly Job[];
}

/** A quoted word may hold a line break, so a job is not always one line. */
const JOB = /^(?: "(?:[^"\\]|\\.)*")+\n/gms;
const BANNER =
  /^(?:.*[cf]lang(?:-new)? version \d|Target:|Thread model:|InstalledDir:|Build config:|.*[Cc]onfiguration file).*\n/gm;

export async function planClang(
  driver: Driver,
  path: string,
  args: readonly string[],
  workspace: Workspace,
): Promise<ClangPlan> {
  // The second is the one that Windows looks at first.
  const env = { ...process.env, TMPDIR: workspace.folder, TMP: workspace.folder };
  const { status, stdout, stderr } = await workspace.run(path, ["-###", ...args], { env });
  const raw = fromBytes(stderr);
  const text = raw.endsWith("\r\n") ? raw.replaceAll("\r\n", "\n") : raw;
  const version = llvmVersionIn(text + stdout) ?? undefined;
  if (version !== undefined && version < driver.oldest)
    throw new InputError(`${path} is ${driver.name} ${version}, which is too old. ${installAdvice(driver)}`);
  const remarks = text.replace(JOB, "").replaceAll(" (in-process)\n", "");
  const diagnostics = remarks.replace(BANNER, "");
  // Clang 15 exits with 0 here even after an error.
  const failed = status !== 0 || diagnostics.includes("error: ");
  const jobs = (failed ? [] : (text.match(JOB) ?? []))
    .map(splitWords)
    .map(([program, ...rest]) => ({ program, args: rest }));
  return { version, banner: remarks.match(BANNER)?.join("") ?? "", diagnostics, jobs };
}

/** The word after the last `flag`. */
export function flagValue(job: Job, flag: string): string | undefined {
  const index = job.args.lastIndexOf(flag);
  return index < 0 ? undefined : job.args[index + 1];
}
