/** Asks clang's driver what it would run, so that we never have to understand its flags. */
import { InputError } from "../support/located-error.ts";
import { INSTALL_ADVICE, OLDEST_CLANG } from "./find-clang.ts";
import { fromBytes } from "./raw-bytes.ts";
import { splitWords } from "./response-files.ts";
import type { Workspace } from "./workspace.ts";

export interface Job {
  readonly program: string;
  readonly args: readonly string[];
}

export interface ClangPlan {
  /** Clang's major version, if it said. */
  readonly version: number | undefined;
  /** The lines that say which clang this is. */
  readonly banner: string;
  /** The driver's own warnings and errors. */
  readonly diagnostics: string;
  /** None when the driver found an error. Their temporary files are in the workspace. */
  readonly jobs: readonly Job[];
}

/** A quoted word may hold a line break, so a job is not always one line. */
const JOB = /^(?: "(?:[^"\\]|\\.)*")+\r?\n/gms;
const BANNER =
  /^(?:.*clang version \d|Target:|Thread model:|InstalledDir:|Build config:|.*[Cc]onfiguration file).*\n/gm;

export async function planClang(clang: string, args: readonly string[], workspace: Workspace): Promise<ClangPlan> {
  const env = { ...process.env, TMPDIR: workspace.folder };
  const { status, stdout, stderr } = await workspace.run(clang, ["-###", ...args], { env });
  const text = fromBytes(stderr);
  const version = Number(/clang version (\d+)/.exec(text + stdout)?.[1]) || undefined;
  if (version !== undefined && version < OLDEST_CLANG) {
    throw new InputError(`${clang} is clang ${version}, which is too old. ${INSTALL_ADVICE}`);
  }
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
