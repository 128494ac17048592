/** The files that a compiler's command line, or a `compile_commands.json` of them, would compile, and with what flags. */
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { InputError } from "../support/located-error.ts";
import { planClang } from "../toolchain/clang-plan.ts";
import { CLANG, findCompiler } from "../toolchain/find-compiler.ts";
import { expandResponseFiles, splitWords } from "../toolchain/response-files.ts";
import { Workspace } from "../toolchain/workspace.ts";
import { readJson } from "./files.ts";
import { isOtherLanguage, languageOf, TAKES_WORD } from "./load-module.ts";

export interface Unit {
  readonly file: string;
  /** Clang's flags, and any `-lw-` ones. */
  readonly flags: readonly string[];
}

const COMPILER =
  /^([\w.-]+-)?(cc|gcc|clang|icx|icpx|lwcc|gfortran|(lw)?flang|(lw)?rustc|(c|g|clang|lwc)\+\+)(-[\d.]+)?$/;
const LAUNCHERS = ["ccache", "sccache", "distcc", "npx", "loopwright"];
/** What writes files, stops early, links, or hides where the source is. None of it changes a loop. */
const NEEDLESS =
  /^(-[cSEv]$|-o|-M|-Wp,-M|-l(?!w-)|-L|-Wl,|-Werror|-R|--?save-temps|--?coverage|-f(test-coverage|time-trace|syntax-only|save-optimization-record|optimization-record-|(file|debug)-prefix-map|(debug|file)-compilation-dir|deps-|module-mapper))/;
const NEEDLESS_WITH_WORD = /^(-o|-M[FTQJ]|-[lL]|-Xlinker|--serialize-diagnostics)$/;

/** Whether the words begin as a command that compiles. */
export function isCompilerCommand(words: readonly string[]): boolean {
  const first = basename(words[changesFolder(words) ? 3 : 0] ?? "");
  return COMPILER.test(first) || LAUNCHERS.includes(first);
}

/** CMake's makefiles print `cd FOLDER && cc ...`. */
const changesFolder = (words: readonly string[]): boolean => words[0] === "cd" && words[2] === "&&";

/** `only` is the file that a database says the command is for. */
export function unitsOfCommand(words: readonly string[], directory?: string, only?: string): Unit[] {
  if (changesFolder(words)) return unitsOfCommand(words.slice(3), resolve(directory ?? ".", words[1]), only);
  const inDirectory = (path: string): string => (directory === undefined ? path : resolve(directory, path));
  const start = words.findIndex((word) => !LAUNCHERS.includes(basename(word)));
  const rest = expandResponseFiles(
    words.slice(start + 1).map((word) => (word.startsWith("@") ? `@${inDirectory(word.slice(1))}` : word)),
  );
  const flags = [
    ...(basename(words[start] ?? "").includes("++") ? ["--driver-mode=g++"] : []),
    ...(directory === undefined ? [] : [`-working-directory=${directory}`]),
  ];
  const files: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (NEEDLESS_WITH_WORD.test(word)) rest.shift();
    else if (TAKES_WORD.test(word)) flags.push(word, ...rest.splice(0, 1));
    else if (!word.startsWith("-")) files.push(word);
    else if (word !== "--" && !NEEDLESS.test(word)) flags.push(word);
  }
  const isSource = (file: string): boolean => languageOf(file, flags) !== undefined || isOtherLanguage(file);
  return (only === undefined ? files : [only]).filter(isSource).map((file) => ({ file: inDirectory(file), flags }));
}

/** Without the flags that only another compiler knows, such as GCC's `-fno-gnu-unique`. */
export async function forClang(units: readonly Unit[]): Promise<Unit[]> {
  const asked = new Set(
    units.flatMap(({ flags }) => flags.filter((flag) => /^-[fmg]/.test(flag) && !TAKES_WORD.test(flag))),
  );
  if (asked.size === 0) return [...units];
  const { diagnostics } = await Workspace.use((workspace) =>
    planClang(CLANG, findCompiler(CLANG), [...asked, "-c", "-x", "c", "-"], workspace),
  );
  const unknown = new Set([...diagnostics.matchAll(/unknown argument:? '(.*?)'/g)].map(([, flag]) => flag));
  return units.map(({ file, flags }) => ({ file, flags: flags.filter((flag) => !unknown.has(flag)) }));
}

/** `path` is the database or its folder. With `wanted`, only those files, and the files in those folders. */
export function unitsOfDatabase(path: string, wanted: readonly string[]): Unit[] {
  const database = statSync(path, { throwIfNoEntry: false })?.isDirectory()
    ? join(path, "compile_commands.json")
    : path;
  const commands = readJson(database);
  if (!Array.isArray(commands)) throw new InputError(`'${database}' is not a list of compile commands`);
  const units = commands.flatMap((entry: Record<string, unknown> | null, at) => {
    const {
      directory,
      file,
      command,
      arguments: words = typeof command === "string" && splitWords(command),
    } = entry ?? {};
    if (typeof directory !== "string" || typeof file !== "string" || !Array.isArray(words))
      throw new InputError(`entry ${at + 1} of '${database}' lacks its directory, its file or its command`);
    return unitsOfCommand(words.map(String), resolve(dirname(database), directory), file);
  });
  // A file that goes into both a static and a shared library is listed twice.
  const distinct = [...new Map(units.map((unit) => [unit.file, unit])).values()];
  if (distinct.length === 0) throw new InputError(`'${database}' compiles no C, C++ or Fortran`);
  if (wanted.length === 0) return distinct;
  return wanted.flatMap((name) => {
    const found = distinct.filter(({ file }) => `${file}/`.startsWith(join(resolve(name), "/")));
    if (found.length === 0) throw new InputError(`'${database}' has no command for '${name}'`);
    return found;
  });
}
