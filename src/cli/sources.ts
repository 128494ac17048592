/** The user's files, as `explain`, `view` and the remarks read them. */
import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { InputError } from "../support/located-error.ts";

/** Clang cuts an absolute path in two where it parts from the working directory. */
export function pathOf({ file, directory = "." }: { readonly file: string; readonly directory?: string }): string {
  return resolve(directory) === process.cwd() ? file : resolve(directory, file);
}

/** From the working directory, if it is inside that. */
export function shortPath(path: string): string {
  const near = relative(".", path);
  return near.startsWith("..") ? path : near;
}

/** The lines of a file, read once. There are none if it is gone. */
export function sourceReader(): (path: string) => readonly string[] {
  const known = new Map<string, string[]>();
  const read = (path: string): string[] =>
    statSync(path, { throwIfNoEntry: false })?.isFile()
      ? new TextDecoder().decode(readFileSync(path)).split(/\r\n?|\n/)
      : [];
  return (path) => {
    const lines = known.get(path) ?? read(path);
    known.set(path, lines);
    return lines;
  };
}

/** Guards against `--html kernel.c`, where the name of the output was forgotten. */
export function refuseToOverwrite(output: string, flag: string): void {
  if (/\.(c|cc|cpp|cxx|h|hpp|ll|[cm]?[jt]s|rs|f90)$/i.test(output))
    throw new InputError(`${flag} names the file to write, and '${output}' looks like a source file`);
}
