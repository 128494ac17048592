// Clangs of other systems and of the future, played by scripts around the real one.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { responseFileFor, splitWindowsWords } from "../../src/toolchain/response-files.ts";
import { projectIn } from "../helpers/commands.ts";
import { clang23, describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const PRODUCT = readFileSync(join(root, "test/toolchain/product.c"));
const FILES = { "product.c": PRODUCT, "other.c": PRODUCT };
const CC = [process.execPath, loopwright, "cc", "-O2", "-Rpass=loopwright"];
const OPTIMISED = /^[^\n]*remark: loop nest optimised/;
const scratch = scratchFolder();

/** A project whose only clang is a script at `path`. */
function withStandIn(path, body, env = {}) {
  const project = projectIn(scratch, FILES, { LOOPWRIGHT_CLANG: "", PATH: "", ...env });
  const file = join(project.folder, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `#!/bin/bash\nPATH='${process.env.PATH}'\nset -o pipefail\n${body}\n`, { mode: 0o755 });
  return project;
}

/** Its jobs are run by the script too. `edit` is for sed. */
const planning = (flags, edit) => `if [[ $1 = '-###' ]] || grep -qs '^"-###"' -- "\${1#@}"; then
  clang-22 "$@" ${flags} 2>&1 | sed -e 's|^ "[^"]*clang[^"]*"| "'"$0"'"|' -e '${edit}' >&2; exit
fi`;

it("writes response files for Microsoft's linker in its own quoting", () => {
  const word = fc.string({ unit: fc.constantFrom(..."a \"'\\\u00e9") });
  const property = fc.property(fc.array(word), (words) => {
    const text = new TextDecoder("utf-16le").decode(responseFileFor("C:\\Program Files\\LINK.EXE", words));
    expect(splitWindowsWords(text)).toEqual(words);
  });
  fc.assert(property, { seed: 1 });
});

describeWith(["clang-22", "bash"], "stand-ins for clang", () => {
  it("on Windows: clang.exe off PATH, CRLF, backslashes and a limit on the command line", () => {
    const body = `line="$0 $*"; (( \${#line} < 32767 )) || exit 206
${planning("--target=x86_64-pc-windows-msvc", "s/$/\\r/")}
exec clang-22 "$@"`;
    const { succeed, folder, read } = withStandIn("Program Files/LLVM/bin/clang.exe", body);
    writeFileSync(join(folder, "src\\new\\product.c"), PRODUCT);
    const includes = Array.from({ length: 700 }, (_, at) => `-IC:\\Users\\me\\a project\\third_party\\include\\${at}`);
    const windows = ["--import", "data:text/javascript,Object.defineProperty(process,'platform',{value:'win32'})"];
    const command = [
      CC[0],
      ...windows,
      ...CC.slice(1),
      ...includes,
      "-c",
      "src\\new\\product.c",
      "-o",
      "out\\product.obj",
    ];
    const { stderr } = succeed(command, { env: { ProgramFiles: join(folder, "Program Files") } });
    expect(stderr).toMatch(OPTIMISED);
    expect(stderr).not.toMatch(/warning|version|Target/);
    expect(read("out\\product.obj").slice(0, 2)).toBe("\x64\x86");
  });

  it("on macOS: Apple's clang 16 gets the IR of LLVM 17", () => {
    const body = `${planning("--target=arm64-apple-macos14", "s/.*clang version.*/Apple clang version 16.0.0 (clang-1600.0.26.6)/")}
if [[ $* = *"-x ir"* ]]; then tee rewritten.ll | clang-22 "$@"; else exec clang-22 "$@"; fi`;
    const { succeed, read } = withStandIn("clang", body, { LOOPWRIGHT_CLANG: "./clang" });
    expect(succeed([...CC, "-c", "product.c"]).stderr).toMatch(OPTIMISED);
    expect(read("product.o").slice(0, 4)).toBe("\xcf\xfa\xed\xfe");
    expect(read("rewritten.ll")).not.toMatch(/splat \(| disjoint | nneg /);
  });

  it.each([
    [
      "writes what we cannot read",
      `clang-22 "$@" && if [[ $* = *-disable-llvm-passes* ]]; then sed -i 's/ = load / = fetch /' "\${@: -1}"; fi`,
    ],
    ["cannot read what we write", `[[ $* != *"-x ir"* ]] && exec clang-22 "$@"`],
  ])("of the future, which %s, is plain clang, and we say so once", (_, rest) => {
    const body = `${planning("", "s/clang version 22/clang version 31/")}\n${rest}`;
    const { succeed, read } = withStandIn("clang", body, { LOOPWRIGHT_CLANG: "./clang" });
    const { stderr } = succeed([...CC.slice(0, -1), "-c", "product.c", "other.c"]);
    expect(stderr).toMatch(/^loopwright: warning: this is plain clang, because it is of LLVM 31[^\n]*\n$/);
    succeed(["./clang", "-O2", "-c", "product.c", "-o", "plain.o"]);
    expect(read("product.o")).toBe(read("plain.o"));
  });
});

describeWith([clang23, "clang-22"], "clang 23", () => {
  it("builds optimised loops that give the same bits", () => {
    const { succeed } = projectIn(scratch, FILES, { LOOPWRIGHT_CLANG: clang23 });
    const flags = ["--target=x86_64-linux-gnu", "-DMAIN", "-g", "-c", "product.c"];
    expect(succeed([...CC, "-lw-fatal-errors", ...flags]).stderr).toMatch(OPTIMISED);
    succeed(["clang-22", "product.o", "-o", "ours"]);
    succeed(["clang-22", "-DMAIN", "product.c", "-o", "plain"]);
    expect(succeed(["./ours"]).stdout).toBe(succeed(["./plain"]).stdout);
  });
});

describeWith(["clang-19", "clang-22"], "flags that clang heeds only along with the source", () => {
  it.each([
    ["clang-19", "-fsjlj-exceptions", "_Unwind_SjLj_Register"],
    ["clang-22", "-fsjlj-exceptions", "_Unwind_SjLj_Register"],
    ["clang-19", "--target=armv7-linux-gnueabihf -fdwarf-exceptions", ".cfi_personality"],
    ["clang-22", "--target=armv6m-none-eabi -mthread-model single", /^(?!.*__atomic_fetch_add)/s],
  ])("%s %s", (clang, flags, mark) => {
    const source = `_Atomic int count; void risky(); void g() { try { risky(); } catch (int) { count++; } }\n${PRODUCT}`;
    const { succeed } = projectIn(scratch, { "both.cpp": source }, { LOOPWRIGHT_CLANG: clang });
    const line = ["-w", "-lw-process-unprofitable", "-S", "-o", "-", "both.cpp", ...flags.split(" ")];
    expect(succeed([...CC, ...line]).stdout).toMatch(mark);
  });
});
