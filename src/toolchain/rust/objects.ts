/** Gets at the object that rustc makes of a crate: on its way to the linker, or in an archive. */
import { closeSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { findProgram } from "../find-compiler.ts";
import type { RunOptions, Workspace } from "../workspace.ts";
import type { RustcCommandLine } from "./command-line.ts";

/** How the name of the only codegen unit's object ends. */
const CRATE_OBJECT = "-cgu.0.rcgu.o";
const ARCHIVE_MAGIC = "!<arch>\n";

/** Writes another object to `path`, and says whether it could. */
export type Replace = (path: string) => Promise<boolean>;

/**
 * Flags and options with which rustc calls a script instead of its linker. The script tells us the object's path on
 * descriptor `socket`, waits until it is replaced, and runs the linker. It has the linker's name, from which rustc
 * tells how to talk to it; the default one is found on PATH, because naming it would change the flags that it gets.
 */
export function interceptLinker(
  command: RustcCommandLine,
  workspace: Workspace,
  socket: number,
  replace: Replace,
): { flags: string[]; env: NodeJS.ProcessEnv; listen: (socket: Duplex) => void } {
  const named = command.value("-C linker");
  const linker = named ?? "cc";
  const script = join(workspace.newPath("bin"), basename(linker));
  const lines = [
    "#!/bin/sh",
    `for word; do case $word in @*) cat "\${word#@}";; *) printf '%s\\n' "$word";; esac; done |`,
    `  grep -e '${CRATE_OBJECT}$' | head -n 1 | { read -r object && printf '%s\\n' "$object" >&${socket} &&`,
    `  read -r answer <&${socket} && [ "$answer" = replaced ]; } || exit 1`,
    'exec "$LOOPWRIGHT_LINKER" "$@"',
  ];
  mkdirSync(dirname(script));
  writeFileSync(script, `${lines.join("\n")}\n`, { mode: 0o700 });
  const env: RunOptions["env"] = { ...process.env, LOOPWRIGHT_LINKER: findProgram(linker) ?? linker };
  if (named === undefined) env.PATH = `${dirname(script)}${delimiter}${env.PATH}`;
  return {
    flags: named === undefined ? [] : [`-Clinker=${script}`],
    env,
    listen: (channel) =>
      createInterface({ input: channel }).on("line", async (object) => {
        channel.write((await replace(object)) ? "replaced\n" : "failed\n");
      }),
  };
}

export function isArchive(path: string): boolean {
  const start = Buffer.alloc(ARCHIVE_MAGIC.length);
  const file = openSync(path, "r");
  readSync(file, start);
  closeSync(file);
  return start.toString() === ARCHIVE_MAGIC;
}

/** Says whether it could. The archiver that comes with `clang` knows its bitcode, which the system's may not. */
export async function replaceInArchive(
  archive: string,
  crate: string,
  clang: string,
  workspace: Workspace,
  replace: Replace,
): Promise<boolean> {
  const own = (await workspace.run(clang, ["-print-prog-name=llvm-ar"])).stdout.toString().trim();
  const ar = findProgram(own) ?? findProgram("ar");
  if (ar === undefined) return false;
  const members = (await workspace.run(ar, ["t", archive])).stdout.toString().split("\n");
  // A static library holds the objects of other crates too.
  const name = members.find((member) => member.endsWith(`${crate}.rcgu.o`));
  if (name === undefined) return false;
  const object = join(workspace.folder, name);
  return (await replace(object)) && (await workspace.run(ar, ["r", archive, object])).status === 0;
}
