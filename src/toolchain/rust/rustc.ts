/** Runs rustc: finds it, and keeps it in touch with cargo's job server. */
import { existsSync, readFileSync } from "node:fs";
import { InputError } from "../../support/located-error.ts";
import { findProgram } from "../find-compiler.ts";
import type { Outcome, RunOptions, Workspace } from "../workspace.ts";
import type { RustcCommandLine } from "./command-line.ts";

/** With these, rustc makes the whole crate one module, and leaves it unoptimised. */
export const UNOPTIMISED = ["-Ccodegen-units=1", "-Cno-prepopulate-passes"];

const JOB_SERVER_PIPE = /--jobserver-(?:fds|auth)=(\d+),(\d+)/g;

export class Rustc {
  private readonly path: string;
  /** The ends of the job server's pipe, which Node would close in a child. */
  readonly jobServer: readonly number[];

  constructor(
    private readonly workspace: Workspace,
    name = process.env.LOOPWRIGHT_RUSTC || "rustc",
  ) {
    const path = findProgram(name);
    if (path === undefined)
      throw new InputError(`cannot run '${name}'. Install Rust, and put rustc on PATH or name it in LOOPWRIGHT_RUSTC.`);
    this.path = path;
    const [pipe = []] = (process.env.CARGO_MAKEFLAGS ?? "").matchAll(JOB_SERVER_PIPE);
    this.jobServer = pipe.slice(1).map(Number);
  }

  run(args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
    const descriptors = new Map([...this.jobServer.map((end) => [end, end] as const), ...(options.descriptors ?? [])]);
    const env = { ...(options.env ?? process.env) };
    // Make names its pipe even where it has closed it, and then the numbers are those of Node's own descriptors.
    for (const name of ["MAKEFLAGS", "MFLAGS"]) env[name] &&= env[name].replace(JOB_SERVER_PIPE, "");
    return this.workspace.run(this.path, args, { ...options, descriptors, env });
  }

  async llvmVersion(): Promise<number | undefined> {
    const { stdout } = await this.run(["-vV"]);
    return Number(/^LLVM version: (\d+)/m.exec(stdout.toString())?.[1]) || undefined;
  }

  /** The crate's IR before any of LLVM's passes; none if rustc fails. It writes nothing that the command asks for. */
  async frontEnd(
    command: RustcCommandLine,
    flags: readonly string[],
    input?: Uint8Array,
  ): Promise<Outcome & { ir?: Buffer }> {
    const path = this.workspace.newPath("ll");
    const args = command.without(
      "--emit",
      "-o",
      "--out-dir",
      "-C incremental",
      "-C lto",
      "-C embed-bitcode",
      "--cap-lints",
    );
    const outputs = [`--emit=llvm-ir=${path}`, "--out-dir", this.workspace.folder, "--cap-lints=allow"];
    const outcome = await this.run([...args, ...UNOPTIMISED, ...outputs, ...flags], { input });
    return outcome.status === 0 && existsSync(path) ? { ...outcome, ir: readFileSync(path) } : outcome;
  }
}
