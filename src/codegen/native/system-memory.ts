/**
 * Pages from the system, as the text of two functions. `loopwright.map` gives null when it is refused.
 * Neither takes a lock of the program's, or changes `errno`.
 */
import type { IRFunction } from "../../ir/index.ts";
import { type Architecture, architectureOf } from "../../target/architecture.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { errnoLocatorOf } from "../../target/library-calls.ts";

/** The bodies of the two, which have `%size` as a word, and what they declare. */
interface Bodies {
  readonly map: string;
  readonly unmap: string;
  readonly declarations?: string;
}

interface Convention {
  readonly word: string;
  readonly instruction: string;
  /** For the result, the call's number and its arguments. */
  readonly registers: readonly string[];
  readonly clobbers: string;
  readonly mmap: number;
  readonly munmap: number;
}

/** Linux's syscall(2). On i386 the sixth argument, which is always zero here, goes in the frame pointer. */
const CONVENTIONS: Readonly<Partial<Record<Architecture, Convention>>> = {
  "x86-64": {
    word: "i64",
    instruction: "syscall",
    registers: ["ax", "ax", "di", "si", "dx", "r10", "r8", "r9"],
    clobbers: "~{rcx},~{r11},~{flags},~{memory}",
    mmap: 9,
    munmap: 11,
  },
  x86: {
    word: "i32",
    instruction: "push %ebp; xor %ebp, %ebp; int $$0x80; pop %ebp",
    registers: ["ax", "ax", "bx", "cx", "dx", "si", "di"],
    clobbers: "~{flags},~{memory}",
    mmap: 192,
    munmap: 91,
  },
  aarch64: {
    word: "i64",
    instruction: "svc #0",
    registers: ["x0", "x8", "x0", "x1", "x2", "x3", "x4", "x5"],
    clobbers: "~{memory}",
    mmap: 222,
    munmap: 215,
  },
};
/** Results from this up to -1 are errors. */
const LEAST_ERROR = -4095;

const PROT_READ_WRITE = 3;
/** `MAP_PRIVATE | MAP_ANONYMOUS`. */
const [LINUX_FLAGS, BSD_FLAGS] = [0x22, 0x1002];
const [MEM_COMMIT_RESERVE, MEM_RELEASE, PAGE_READWRITE] = [0x3000, 0x8000, 4];

/** Sanitizers that keep a shadow of memory, and so have to see it come and go. */
const SHADOWING = ["sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_thread"];

const NO_PAGES: Bodies = { map: "ret ptr null", unmap: "" };

/** Without the C library, so that a program which has none still links. */
function bySystemCall({
  word,
  instruction,
  registers: [result, ...inputs],
  clobbers,
  mmap,
  munmap,
}: Convention): Bodies {
  const call = (...values: (string | number)[]): string => {
    const args = values.slice(0, inputs.length);
    const constraints = [`={${result}}`, ...args.map((_, at) => `{${inputs[at]}}`), clobbers];
    return `call ${word} asm sideeffect "${instruction}", "${constraints}"(${args.map((arg) => `${word} ${arg}`)})`;
  };
  return {
    map: `%result = ${call(mmap, 0, "%size", PROT_READ_WRITE, LINUX_FLAGS, -1, 0)}
  %has.failed = icmp uge ${word} %result, ${LEAST_ERROR}
  %address = inttoptr ${word} %result to ptr
  %pages = select i1 %has.failed, ptr null, ptr %address
  ret ptr %pages`,
    unmap: `%address = ptrtoint ptr %pages to ${word}
  %result = ${call(munmap, "%address", "%size")}`,
  };
}

function byLibrary(word: string, locator: string, isLinux: boolean): Bodies {
  const offset = isLinux ? word : "i64";
  const flags = isLinux ? LINUX_FLAGS : BSD_FLAGS;
  return {
    map: `%errno = call ptr @${locator}()
  %before = load i32, ptr %errno
  %result = call ptr @mmap(ptr null, ${word} %size, i32 ${PROT_READ_WRITE}, i32 ${flags}, i32 -1, ${offset} 0)
  store i32 %before, ptr %errno
  %has.failed = icmp eq ptr %result, inttoptr (${word} -1 to ptr)
  %pages = select i1 %has.failed, ptr null, ptr %result
  ret ptr %pages`,
    unmap: `%result = call i32 @munmap(ptr %pages, ${word} %size)`,
    declarations: `declare ptr @${locator}()
declare ptr @mmap(ptr, ${word}, i32, i32, i32, ${offset})
declare i32 @munmap(ptr, ${word})`,
  };
}

function byWindows(word: string): Bodies {
  const convention = word === "i32" ? "x86_stdcallcc" : "ccc";
  return {
    map: `%pages = call ${convention} ptr @VirtualAlloc(ptr null, ${word} %size, i32 ${MEM_COMMIT_RESERVE}, i32 ${PAGE_READWRITE})
  ret ptr %pages`,
    unmap: `%result = call ${convention} i32 @VirtualFree(ptr %pages, ${word} 0, i32 ${MEM_RELEASE})`,
    declarations: `declare ${convention} ptr @VirtualAlloc(ptr, ${word}, i32, i32)
declare ${convention} i32 @VirtualFree(ptr, ${word}, i32)`,
  };
}

function bodiesFor({ module, attributes }: IRFunction, word: string): Bodies {
  const triple = module.targetTriple;
  if (/-(windows|mingw|cygwin)/.test(triple)) return byWindows(word);
  const [isLinux, locator] = [triple.includes("-linux"), errnoLocatorOf(module)];
  const convention = CONVENTIONS[architectureOf(module) ?? "wasm"];
  // Flang cannot assemble.
  const needsLibrary = isWrittenBy(module, "flang") || SHADOWING.some((name) => attributes.has(name));
  if (isLinux && !needsLibrary) return convention?.word === word ? bySystemCall(convention) : NO_PAGES;
  return locator === undefined ? NO_PAGES : byLibrary(word, locator, isLinux);
}

/** `bytes` is a multiple of the size of a page. */
export function systemMemoryText(user: IRFunction): string {
  const word = `${user.module.dataLayout.intPtrType()}`;
  const { map, unmap, declarations = "" } = bodiesFor(user, word);
  const size = `%size = ${word === "i64" ? "bitcast" : "trunc"} i64 %bytes to ${word}`;
  return `${declarations}

define internal ptr @loopwright.map(i64 %bytes) cold noinline nounwind {
  ${size}
  ${map}
}

define internal void @loopwright.unmap(ptr %pages, i64 %bytes) cold noinline nounwind {
  ${size}
  ${unmap}
  ret void
}
`;
}
