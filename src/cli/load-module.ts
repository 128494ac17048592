/** One file of C, C++ or IR as a module, for the commands that take clang's flags beside their own. */
import { type Module, parseModule, verifyModule } from "../ir/index.ts";
import { InputError } from "../support/located-error.ts";
import { unoptimisedIR } from "../toolchain/unoptimised-ir.ts";
import { readInput } from "./files.ts";

export const SOURCE_FILE = /\.(c|i|ii|cc|cpp|cxx|c\+\+|C)$/;
const HEADER_FILE = /\.(h|hh|hpp|hxx)$/;
/** Clang's flags whose value may be the next word. */
const TAKES_WORD = /^(-[IDUx]|-include|-isystem|-iquote|-idirafter|-isysroot|--sysroot|-target|-Xclang)$/;
const IS_CLANGS =
  /^(-[IDUOWm]|-g(?!raph)|-f(?!unction(=|$)|ormat(=|$))|--?(std|stdlib|target|sysroot)=|-i(nclude|system|quote)|-(w|c|ansi|pthread|pedantic|nostdinc)$)/;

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

export interface Loaded {
  readonly module: Module;
  /** False if clang's flags ask for less than -O2. */
  readonly isForSpeed: boolean;
}

export function refuseClangFlags(path: string, clangFlags: readonly string[]): void {
  if (clangFlags.length > 0) throw new InputError(`'${clangFlags[0]}' is for C and C++, and '${path}' is neither`);
}

export async function loadModule(path: string, clangFlags: readonly string[]): Promise<Loaded> {
  const text = readInput(path);
  const isHeader = HEADER_FILE.test(path);
  if (isHeader || SOURCE_FILE.test(path) || clangFlags.some((flag) => flag.startsWith("-x"))) {
    const language = isHeader ? ["-x", path.endsWith(".h") ? "c" : "c++"] : [];
    const source = path.startsWith("-") ? `./${path}` : path;
    const [{ ir, dialect, isForSpeed }] = await unoptimisedIR([...language, ...clangFlags, source]);
    return { module: parseModule(ir, { file: `IR of ${path}`, lazy: true, llvmVersion: dialect }), isForSpeed };
  }
  refuseClangFlags(path, clangFlags);
  const module = parseModule(text, { file: path === "-" ? "<stdin>" : path });
  verifyModule(module);
  return { module, isForSpeed: true };
}
