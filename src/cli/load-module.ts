/** One source file or file of IR as a module, for the commands that take clang's flags beside their own. */
import { type Module, parseModule, verifyModule } from "../ir/index.ts";
import { InputError } from "../support/located-error.ts";
import { FORTRAN_FILE, RUST_FILE, unoptimisedIR } from "../toolchain/unoptimised-ir.ts";
import { readInput } from "./files.ts";

export const SOURCE_FILE = /\.(c|i|ii|cc|cpp|cxx|c\+\+)$/i;
/** Clang's flags whose value may be the next word. */
export const TAKES_WORD =
  /^(-[IDUxFBCJL]|--edition|--cfg|--extern|--crate-(type|name)|-module-dir|-include(-pch)?|-imacros|-isystem|-iquote|-idirafter|-isysroot|--sysroot|-target|-arch|-Xclang|-Xpreprocessor|-mllvm|--param)$/;
const IS_CLANGS =
  /^(-[IDUOWmxCJL]|-cpp$|--(edition|cfg|extern|crate-type|crate-name)=|-g(?!raph)|-f(?!unction(=|$)|ormat(=|$))|--?(std|stdlib|target|sysroot)=|-i(nclude|system|quote)|-(w|c|ansi|pthread|pedantic|nostdinc)$)/;

/** Tells the flags that say how to compile from our own. */
export function splitClangFlags(args: readonly string[]): { ours: string[]; clangs: string[] } {
  const [ours, clangs]: string[][] = [[], []];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") ours.push(arg, ...rest.splice(0));
    else if (TAKES_WORD.test(arg)) clangs.push(arg, ...rest.splice(0, 1));
    else (IS_CLANGS.test(arg) ? clangs : ours).push(arg);
  }
  return { ours, clangs };
}

/** As clang's `-x` calls it, for a file that clang is to read. A capital C or H is C++, as it is to compilers. */
export function languageOf(path: string, clangFlags: readonly string[]): string | undefined {
  const stated = clangFlags.findLastIndex((flag) => flag.startsWith("-x"));
  if (stated >= 0) return clangFlags[stated].slice(2) || clangFlags[stated + 1];
  if (/\.[ch]$/.test(path)) return clangFlags.includes("--driver-mode=g++") ? "c++" : "c";
  if (/\.ii?$/i.test(path)) return /ii$/i.test(path) ? "c++-cpp-output" : "cpp-output";
  return SOURCE_FILE.test(path) || /\.(h|hh|hpp|hxx)$/i.test(path) ? "c++" : undefined;
}

export const isOtherLanguage = (path: string): boolean => FORTRAN_FILE.test(path) || RUST_FILE.test(path);

export interface Loaded {
  readonly module: Module;
  /** False if clang's flags ask for less than -O2. */
  readonly isForSpeed: boolean;
}

export function refuseClangFlags(path: string, clangFlags: readonly string[]): void {
  if (clangFlags.length > 0)
    throw new InputError(`'${clangFlags[0]}' is a compiler's flag, and '${path}' needs no compiler`);
}

export async function loadModule(path: string, clangFlags: readonly string[]): Promise<Loaded> {
  const text = readInput(path);
  const language = languageOf(path, clangFlags);
  if (language !== undefined || isOtherLanguage(path)) {
    const source = path.startsWith("-") ? `./${path}` : path;
    const [{ ir, dialect, isForSpeed }] = await unoptimisedIR([
      ...clangFlags,
      ...(language ? ["-x", language] : []),
      source,
    ]);
    return { module: parseModule(ir, { file: `IR of ${path}`, lazy: true, llvmVersion: dialect }), isForSpeed };
  }
  refuseClangFlags(path, clangFlags);
  const module = parseModule(text, { file: path === "-" ? "<stdin>" : path });
  verifyModule(module);
  return { module, isForSpeed: true };
}
