import { InputError } from "../../support/located-error.ts";
import type { SourceIR } from "../unoptimised-ir.ts";
import type { Workspace } from "../workspace.ts";
import { RustcCommandLine } from "./command-line.ts";
import { Rustc } from "./rustc.ts";

/** The IR of every function in a crate, used or not, with the source's lines and names. `args` are rustc's. */
export async function unoptimisedCrate(args: readonly string[], workspace: Workspace): Promise<SourceIR> {
  const given = new RustcCommandLine(args);
  const defaults = [
    ["-C opt-level", "-Copt-level=3"],
    ["--edition", "--edition=2021"],
    ["--crate-type", "--crate-type=lib"],
  ].flatMap(([name, flag]) => (given.value(name) === undefined ? [flag] : []));
  const command = new RustcCommandLine([...defaults, ...args]);
  const { source = "", isForSpeed } = command;
  const rustc = new Rustc(workspace);
  const { ir, stderr } = await rustc.frontEnd(command, ["-Cdebuginfo=2", "-Clink-dead-code"]);
  if (ir === undefined) throw new InputError(`rustc could not compile ${source}:\n${stderr.toString().trimEnd()}`);
  return { source, ir, dialect: await rustc.llvmVersion(), isForSpeed };
}
