import { spawnSync } from "node:child_process";
import { accessSync, constants, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { llvmVersionIn } from "../ir/dialect.ts";
import { InputError } from "../support/located-error.ts";

/** A compiler with clang's driver. */
export interface Driver {
  readonly name: string;
  /** The environment variable that names the one to use. */
  readonly variable: string;
  /** The names of its files, less `.exe`. */
  readonly files: RegExp;
  readonly oldest: number;
  readonly installs: string;
}

export const CLANG: Driver = {
  name: "clang",
  variable: "LOOPWRIGHT_CLANG",
  files: /^clang(-\d+)?$/,
  // Clang 14 crashes on C++ under opaque pointers.
  oldest: 15,
  installs: "'apt install clang-19', 'dnf install clang', 'brew install llvm' or 'winget install LLVM.LLVM'",
};

export const FLANG: Driver = {
  name: "flang",
  variable: "LOOPWRIGHT_FLANG",
  files: /^flang(-new)?(-\d+)?$/,
  oldest: 19,
  installs: "'apt install flang-22', 'dnf install flang' or 'brew install flang'",
};

export const installAdvice = ({ name, oldest, installs, variable }: Driver): string =>
  `Install ${name} ${oldest} or newer (${installs}), and put it on PATH or name it in ${variable}.`;

/** The path of the compiler that the driver's variable names, or else of the newest on PATH. */
export function findCompiler(driver: Driver): string {
  const candidates = compilersOf(driver);
  if (candidates.length === 0) throw new InputError(`there is no ${driver.name} on PATH. ${installAdvice(driver)}`);
  if (candidates.length === 1) return candidates[0];
  const versions = candidates.map(llvmVersionOf);
  return candidates[versions.indexOf(Math.max(...versions))];
}

/** The one that the driver's variable names, or else all on PATH. */
export function compilersOf(driver: Driver): string[] {
  const named = process.env[driver.variable];
  if (named) {
    const path = findProgram(named);
    if (path === undefined)
      throw new InputError(`${driver.variable} is '${named}', which cannot be run. ${installAdvice(driver)}`);
    return [path];
  }
  const withSuffix = (folders: readonly string[], suffix: string): string[] =>
    folders.flatMap((folder) =>
      namesIn(folder)
        .filter(
          (name) =>
            name.toLowerCase().endsWith(suffix) && driver.files.test(name.slice(0, name.length - suffix.length)),
        )
        .map((name) => join(folder, name))
        .filter(isOtherProgram),
    );
  // Under WSL, PATH has the programs of Windows too, so they come last.
  const found = withSuffix(searchPath(), process.platform === "win32" ? ".exe" : "");
  if (found.length > 0) return found;
  // By default LLVM's installer for Windows leaves PATH alone.
  const { ProgramFiles } = process.env;
  return withSuffix([...searchPath(), ...(ProgramFiles ? [join(ProgramFiles, "LLVM", "bin")] : [])], ".exe");
}

/** A program other than ourselves, by its path or its name on PATH. */
export function findProgram(name: string): string | undefined {
  const places = basename(name) === name ? searchPath().map((folder) => join(folder, name)) : [name];
  return [...places, ...places.map((place) => `${place}.exe`)].find(isOtherProgram);
}

/** Windows lets a folder stand in quotes. */
function searchPath(): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1"));
  return folders.filter((folder) => folder !== "");
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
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

export function llvmVersionOf(path: string): number {
  const suffix = /-(\d+)(?:\.exe)?$/i.exec(path)?.[1];
  if (suffix !== undefined) return Number(suffix);
  return llvmVersionIn(spawnSync(path, ["--version"], { encoding: "utf8" }).stdout ?? "") ?? 0;
}
