import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { joinWords, splitWords } from "../../src/toolchain/response-files.ts";
import { unoptimisedIR } from "../../src/toolchain/unoptimised-ir.ts";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";

const ODD_NAME = 'r\u00e9ponse "$x" \\.c';
const ANSWER = "int answer(void) { return 41041; }\n";
const FILES = {
  "answer.h": "int answer(void);\nint printf(const char *, ...);\n",
  "answer.c": ANSWER,
  [ODD_NAME]: `\ufeff${ANSWER.replace("\n", "\r\n")}`,
  "main.c": '#include "answer.h"\nint main(void) { int unused; printf("%d", answer()); }\n',
  "sum.c": "float sum(float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * a[i]; return s; }\n",
  "throws.cpp": 'extern "C" int answer() { try { throw 41041; } catch (int thrown) { return thrown; } }\n',
  "broken.c": "int broken(void) { return nothing; }\n",
  "threads.c":
    "int omp_get_max_threads(void);\n#ifdef _OPENMP\n#error\n#endif\nint main(void) { return !omp_get_max_threads(); }\n",
};

describe("response files", () => {
  it("take quotes and backslashes as clang does", () => {
    expect(splitWords(`-DA="b c"\r\n'd"e' f\\ g ""`)).toEqual(["-DA=b c", 'd"e', "f g", ""]);
  });

  it("hold any words", () => {
    const word = fc.string({ unit: fc.constantFrom(..."a \"'\\$\n\u00e9") });
    const property = fc.property(fc.array(word), (words) => {
      expect(splitWords(joinWords(words))).toEqual(words);
    });
    fc.assert(property, { seed: 1 });
  });
});

describeWith(["clang-15", "clang-19", "clang-22", "ld.lld-22"], "replaying clang's plan", () => {
  const scratch = scratchFolder();
  const ours = [process.execPath, join(scratch, "answer-cc.mjs")];
  const project = (env = {}, files = {}) =>
    projectIn(scratch, { ...FILES, ...files }, { LOOPWRIGHT_CLANG: "clang-22", ...env });
  beforeAll(() => {
    const entryPoints = [join(root, "test/toolchain/answer-cc.ts")];
    buildSync({ entryPoints, outfile: ours[1], bundle: true, platform: "node", format: "esm" });
  });

  it.each([
    ["clang-15", "-O2 -g -lunused -c sum.c", "sum.o"],
    ["clang-19", "-O3 -c throws.cpp", "throws.o"],
    ["clang-22", "-O3 -march=native -g -gsplit-dwarf -c sum.c", "sum.o sum.dwo"],
    [
      "clang-22",
      "-O2 -Wall -MD -MP -MJ main.json --serialize-diagnostics main.dia -c main.c",
      "main.o main.d main.dia main.json",
    ],
    ["clang-22", "-O2 -E main.c", ""],
    ["clang-22", "-O2 -### -c main.c", ""],
    ["clang-22", "-O2 -c main.c broken.c", "main.o"],
    ["clang-22", "-O2 -Wall main.c", ""],
    ["clang-15", "-O2 -c main.c absent.c", ""],
    ["clang-22", "-O2 -no-such-flag main.c", ""],
  ])("gives what %s %s gives", (clang, line, outputs) => {
    const { attempt, read, folder, temporaryFiles } = project({ LOOPWRIGHT_CLANG: clang });
    const observe = (compiler) => {
      const { status, stdout, stderr } = attempt([...compiler, ...line.split(" ")]);
      const files = outputs.split(" ").filter((name) => name !== "");
      const contents = files.map(read);
      for (const name of files) rmSync(join(folder, name));
      return { status, stdout, stderr: stderr.replace(/\S*main-\w+\.o|^.*\/ld: /gm, ""), contents };
    };
    expect(observe(ours)).toEqual(observe([clang]));
    expect(temporaryFiles()).toEqual([]);
  });

  it.each([
    [["-O2", ODD_NAME, "-lm"], "42"],
    [["-O3", "--driver-mode=g++", "throws.cpp", "-x", "c"], "42"],
    [["-O2", "-x", "c", "-"], "42"],
    [["-O2", "-save-temps", "answer.c"], "42"],
    [["-O2", "-fno-integrated-as", "-fopenmp", "answer.c"], "42"],
    [["-O2", "-g", "-fsanitize=address,undefined", "answer.c"], "42"],
    [["-O2", "-flto", "-fuse-ld=lld", "answer.c"], "42"],
    [["-O2", "-flto=thin", "-fuse-ld=lld", "answer.c"], "42"],
    [["-O2", "answer.c", ...Array(3000).fill(`-D${"LONG".repeat(10)}`)], "42"],
    [["-O3", "-O1", "answer.c"], "41041"],
    [["-Os", "answer.c"], "41041"],
    [["answer.c"], "41041"],
  ])("builds a program from the rewritten module, at -O2 and above: %#", (args, printed) => {
    const { succeed, temporaryFiles } = project({ ANSWER: "42", ASAN_OPTIONS: "detect_leaks=0" });
    expect(succeed([...ours, ...args, "main.c"], args.includes("-") ? { input: ANSWER } : {}).stderr).toBe("");
    expect(succeed(["./a.out"]).stdout).toBe(printed);
    expect(temporaryFiles()).toEqual([]);
  });

  describe("a large file, on which clang starts early", () => {
    const files = { "large.c": `const char text[] = "${"x".repeat(1 << 20)}";\nstatic int unused;\n${ANSWER}` };
    const line = ["-O2", "-Wall", "-g", "-MD", "-c", "large.c"];

    it("gives clang's own results when nothing changes", () => {
      const { succeed, read } = project({ ANSWER: "" }, files);
      const observe = (compiler) => [succeed([...compiler, ...line]), read("large.d"), read("large.o")];
      expect(observe(ours)).toEqual(observe(["clang-22"]));
    });

    it("gives the rewritten module otherwise, and leaves no other file", () => {
      const { succeed, folder } = project({ ANSWER: "42" }, files);
      succeed([...ours, ...line]);
      expect(readdirSync(folder).filter((name) => name.startsWith("large"))).toEqual(["large.c", "large.d", "large.o"]);
      succeed(["clang-22", "main.c", "large.o"]);
      expect(succeed(["./a.out"]).stdout).toBe("42");
    });
  });

  it("writes the same text to standard output every time", () => {
    const { succeed } = project({ ANSWER: "42" });
    const compile = () => succeed([...ours, "-O2", "-S", "-emit-llvm", "-o", "-", "answer.c"]).stdout;
    expect(compile()).toContain("ret i32 42");
    expect(compile()).toBe(compile());
  });

  it("lets clang read a shell's process substitution", () => {
    const { succeed } = project();
    expect(succeed(["bash", "-c", '"$@" -O2 -S -o - -x c <(cat answer.c)', "-", ...ours]).stdout).toContain("41041");
  });

  it("leaves a pipe among the flags for clang to read once", () => {
    const { succeed } = project({ ANSWER: "" });
    const line = `"$@" -O2 -S -o - -include <(echo '#define answer renamed') answer.c`;
    expect(succeed(["bash", "-c", line, "-", ...ours]).stdout).toContain("renamed");
  });

  it.each([
    ["-S -o /dev/stdout answer.c", "$42,"],
    ["-S -o - -MD -MF /dev/stdout answer.c", "$42,"],
    ["answer.c main.c -Wl,--dependency-file=/dev/stdout", "a.out:"],
  ])("writes to standard output by its name: %s", (line, printed) => {
    const { succeed } = project({ ANSWER: "42" });
    const { stdout, stderr } = succeed(["bash", "-c", `"$@" -O2 ${line} | cat`, "-", ...ours]);
    expect(stderr).toBe("");
    expect(stdout).toContain(printed);
  });

  it("does without the temporary folder that TMPDIR names", () => {
    const { succeed } = project({ ANSWER: "42", TMPDIR: join(scratch, "absent") });
    expect(succeed([...ours, "-O2", "-S", "-o", "-", "answer.c"]).stdout).toContain("$42,");
  });

  it("builds the original when clang rejects the rewritten module", () => {
    const { succeed } = project({ ANSWER: "%undefined" });
    expect(succeed([...ours, "-O2", "main.c", "answer.c"]).stderr).toMatch(/^rejected: .*undefined/);
    expect(succeed(["./a.out"]).stdout).toBe("41041");
  });

  it("links the OpenMP runtime without switching on the source's pragmas", () => {
    const { succeed } = project({ NEEDS_OPENMP: "1" });
    expect(succeed([...ours, "-O2", "-Werror", "-c", "threads.c"]).stderr).toBe("");
    succeed([...ours, "--", "threads.o"]);
    expect(succeed(["./a.out"]).status).toBe(0);
  });

  it.each(["SIGINT", "SIGTERM"])("removes its temporary files on %s, and dies of it", async (signal) => {
    const { folder, env, temporaryFiles } = project({ PAUSE: "1" });
    const child = spawn(ours[0], [ours[1], "-O2", "main.c", "answer.c"], { cwd: folder, env });
    await once(child.stdout, "data");
    expect(temporaryFiles()).toHaveLength(1);
    child.kill(signal);
    expect(await once(child, "exit")).toEqual([null, signal]);
    expect(temporaryFiles()).toEqual([]);
    expect(existsSync(join(folder, "a.out"))).toBe(false);
  });

  it("gives a source's unoptimised IR, with its names, or clang's errors", async () => {
    const { folder } = project();
    const [{ ir, dialect }] = await unoptimisedIR([join(folder, "sum.c")]);
    expect(ir.toString()).toMatch(/%s = alloca float.*DILocalVariable\(name: "s"/s);
    expect(dialect).toBeGreaterThanOrEqual(15);
    await expect(unoptimisedIR([join(folder, "broken.c")])).rejects.toThrow("undeclared identifier 'nothing'");
  });
});
