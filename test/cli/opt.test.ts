import { existsSync, lstatSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const SLOT =
  "define i32 @f(i32 %x) {\n  %p = alloca i32\n  store i32 %x, ptr %p\n  %y = load i32, ptr %p\n  ret i32 %y\n}\n";
const PLUGIN = `
import { functionUnit } from ${JSON.stringify(pathToFileURL(join(root, "dist/index.js")))};
const size = { name: "size", unit: functionUnit, run: (fn) => fn.instructions.length, print: (n) => "size " + n + "\\n" };
export const analyses = [size];
class Shout {
  name = "shout";
  unit = functionUnit;
  run(fn, context) { fn.name = "F"; context.count("renamed"); return true; }
}
export const passes = [
  new Shout(),
  { name: "behead", unit: functionUnit, run(fn) { fn.entry.terminator.erase(); return true; } },
  { name: "throws", unit: functionUnit, run() { throw new Error("oops"); } },
];`;

const { attempt, succeed, read, folder } = projectIn(scratchFolder(), {
  "slot.ll": SLOT,
  "d\u00e9j\u00e0 vu.ll": `\ufeff${SLOT.replaceAll("\n", "\r\n")}`,
  "bad.ll": SLOT.replace("ret i32 %y", "ret i32 %z"),
  "big.ll": Array.from({ length: 3000 }, (_, index) => SLOT.replace("@f", `@f${index}`)).join(""),
  "kept.ll": "precious",
  "target.ll": "old",
  "plugin.mjs": PLUGIN,
  "empty.mjs": "export const passes = [{ name: 'x' }];",
});
const command = (line) => [process.execPath, loopwright, ...line.split(" ").filter((word) => word !== "")];

describe("loopwright", () => {
  it.each(["", "--help", "help opt", "opt -help", "cc --help"])("shows help with examples for %j", (line) => {
    expect(succeed(command(line)).stdout).toMatch(/^Usage: loopwright.*\nExamples:\n {2}loopwright /s);
  });

  it("prints its version", () => {
    expect(succeed(command("--version")).stdout).toMatch(/^loopwright \d+\.\d+\.\d+\n$/);
  });

  it.each([
    ["otp", "unknown command 'otp'; did you mean 'opt'?"],
    ["opt -pases=dce", "unknown option '-pases=dce'; did you mean '-passes'?"],
    ["opt -opt-bisect-limt=3", "did you mean '-opt-bisect-limit'?"],
    ["opt -passes=mem2rge slot.ll", "did you mean 'mem2reg'?"],
    ["opt -O2 -print-after=sora slot.ll", "did you mean 'sroa'?"],
    ["opt -O7", "-O must be one of 0, 1, 2, 3"],
    ["opt slot.ll -o", "-o needs a value"],
    ["opt slot.ll bad.ll", "opt reads one file"],
    ["opt -O2 -passes=dce", "not both"],
    ["opt -opt-bisect-limit=many", "must be a whole number"],
    ["cc -lw-paralel a.c", "did you mean '-lw-parallel'?"],
    ["opt absent.ll", "cannot read 'absent.ll': no such file or directory"],
    ["opt slot.ll -o absent/out.ll", "cannot write 'absent/out.ll': no such file or directory"],
    ["opt -load-pass-plugin=absent.mjs", "cannot load the plugin 'absent.mjs'"],
    ["opt -load-pass-plugin=empty.mjs", "must export 'passes' or 'analyses'"],
    ["opt bad.ll -o kept.ll", "bad.ll:5:11: error: "],
    ["opt -load-pass-plugin plugin.mjs -p throws slot.ll -o kept.ll", "pass 'throws' failed on function 'f': oops"],
    ["opt -load-pass-plugin plugin.mjs -p behead slot.ll -o kept.ll", "-verify-each tells which"],
  ])("refuses %j in plain words, and loses no file", (line, message) => {
    const { status, stdout, stderr } = attempt(command(line), { env: { FORCE_COLOR: "1" } });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^ +at /m);
    expect(stderr).not.toContain("\x1b");
    expect([status, stdout, read("kept.ll")]).toEqual([1, "", "precious"]);
  });
});

describe("loopwright opt", () => {
  const body = ({ stdout }) => stdout.slice(stdout.indexOf("define"));

  it("reads a file, however it was saved, or standard input", () => {
    const clean = body(succeed(command("opt -S slot.ll")));
    expect(clean).toContain("%p = alloca i32");
    expect(body(succeed(command("opt -S"), { input: SLOT }))).toBe(clean);
    expect(body(succeed([...command("opt -S"), "d\u00e9j\u00e0 vu.ll"]))).toBe(clean);
  });

  it.each([
    ["-O0", "%y"],
    ["-O1", "%x"],
    ["-O3", "%x"],
    ["--passes function(mem2reg)", "%x"],
    ["-passes=mem2reg -opt-bisect-limit=0", "%y"],
  ])("runs %s", (flags, returned) => {
    expect(succeed(command(`opt ${flags} slot.ll`)).stdout).toContain(`ret i32 ${returned}`);
  });

  it("prints a pipeline that can be pasted back", () => {
    const trace = (flag) => succeed(command(`opt ${flag} -debug-pass=Structure -disable-output slot.ll`));
    const first = trace("-O3");
    expect(first.stdout).toBe("");
    expect(trace(`-passes=${/'(.*)'/.exec(first.stderr)[1]}`)).toEqual(first);
  });

  it("writes through a link and to a device, and leaves no draft", () => {
    symlinkSync("target.ll", join(folder, "link.ll"));
    succeed(command("opt slot.ll -o link.ll"));
    succeed(command("opt slot.ll -o /dev/null"));
    expect(read("target.ll")).toContain("define i32 @f");
    expect(lstatSync(join(folder, "link.ll")).isSymbolicLink()).toBe(true);
    expect(readdirSync(folder).filter((name) => name.startsWith("."))).toEqual([]);
  });

  it("ends quietly when its reader has had enough", () => {
    const result = attempt([
      "bash",
      "-o",
      "pipefail",
      "-c",
      '"$@" | head -c 1 >/dev/null',
      "-",
      ...command("opt big.ll"),
    ]);
    expect(result).toEqual({ status: 0, stdout: "", stderr: "" });
  });

  it.runIf(existsSync("/dev/full"))("says so when standard output is full", () => {
    const { status, stderr } = attempt(["bash", "-c", '"$@" >/dev/full', "-", ...command("opt slot.ll")]);
    expect([status, stderr]).toEqual([
      1,
      "loopwright: error: cannot write to standard output: no space left on device\n",
    ]);
  });

  it("prints regions in the style that LLVM's flag names", () => {
    const report = (flags) => succeed(command(`opt -disable-output ${flags} slot.ll`)).stderr;
    expect(report("-passes=print<regions> -print-region-style=bb")).toBe(report("-passes=print<regions;blocks>"));
    expect(report("-passes=print<regions> -print-region-style=none")).not.toContain("{");
  });

  it("runs and lists a plugin's passes", () => {
    const { stdout, stderr } = succeed(
      command("opt -load-pass-plugin=plugin.mjs -passes=shout,print<size> -stats slot.ll"),
    );
    expect(stdout).toContain("define i32 @F");
    expect(stderr).toMatch(/^size 4\n.* 1 shout - renamed\n$/s);
    expect(succeed(command("opt -load-pass-plugin=plugin.mjs -print-passes")).stdout).toMatch(/ mem2reg .* shout\n/s);
  });
});
