import { spawnSync } from "node:child_process";
import { accessSync, constants, readdirSync, realpathSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { InputError } from "../support/located-error.ts";

/** Clang 14 crashes on C++ under opaque pointers. */
export const OLDEST_CLANG = 15;

export const INSTALL_ADVICE =
  `Install clang ${OLDEST_CLANG} or newer ('apt install clang-19', 'dnf install clang' or 'brew install llvm'), ` +
  "and put it on PATH or name it in LOOPWRIGHT_CLANG.";

/** The path of the clang that LOOPWRIGHT_CLANG names, or else of the newest on PATH. */
export function findClang(): string {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => folder !== "");
  const named = process.env.LOOPWRIGHT_CLANG;
  if (named) {
    const path = (named.includes("/") ? [named] : folders.map((folder) => join(folder, named))).find(isOtherProgram);
    if (path === undefined)
      throw new InputError(`LOOPWRIGHT_CLANG is '${named}', which cannot be run. ${INSTALL_ADVICE}`);
    return path;
  }
  const candidates = folders.flatMap(clangsIn).filter(isOtherProgram);
  if (candidates.length === 0) throw new InputError(`there is no clang on PATH. ${INSTALL_ADVICE}`);
  if (candidates.length === 1) return candidates[0];
  const versions = candidates.map(majorVersion);
  return candidates[versions.indexOf(Math.max(...versions))];
}

function clangsIn(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => /^clang(-\d+)?$/.test(name));
    return names.map((name) => join(folder, name));
  } catch {
    return []; // PATH may name folders that are gone or closed to us.
  }
}

/** A link named `clang` that leads back to us would start processes without end. */
function isOtherProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile() && realpathSync(path) !== realpathSync(process.argv[1] ?? process.execPath);
  } catch {
    return false;
  }
}

function majorVersion(path: string): number {
  const suffix = /-(\d+)$/.exec(path)?.[1];
  return Number.parseInt(suffix ?? spawnSync(path, ["-dumpversion"], { encoding: "utf8" }).stdout, 10) || 0;
}
