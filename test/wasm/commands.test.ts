import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, run, scratchFolder } from "../helpers/oracles.ts";

const scratch = scratchFolder();
const command = (...args: string[]) => [process.execPath, loopwright, ...args];

const GREETING = `@format = constant [7 x i8] c"%d %s\\0A\\00"
declare i32 @printf(ptr, ...)
define i32 @main(i32 %argc, ptr %argv) {
  %at = getelementptr ptr, ptr %argv, i32 1
  %first = load ptr, ptr %at
  call i32 (ptr, ...) @printf(ptr @format, i32 %argc, ptr %first)
  ret i32 3
}
`;

describe("run", () => {
  it("passes arguments and returns the program's status, from a file with CRLF and a byte-order mark", () => {
    const project = projectIn(scratch, { "é x.ll": `\ufeff${GREETING.replaceAll("\n", "\r\n")}` });
    expect(project.attempt(command("run", "é x.ll", "--", "-ü", "b"))).toEqual({
      status: 3,
      stdout: "3 -ü\n",
      stderr: "",
    });
  });

  it.for([
    [
      GREETING.replace("ret i32 3", "unreachable"),
      "1 (null)\n",
      /^loopwright: error: a.ll stopped in main: unreachable\n$/,
    ],
    [
      "define i32 @main() { %x = call i32 @main()  ret i32 %x }",
      "",
      /^loopwright: error: a.ll stopped in main: .*call stack.*\n$/,
    ],
    [GREETING.replaceAll("@printf", "@syslog"), "", /^loopwright: error: nothing defines @syslog, .*\n$/],
    [GREETING.replace("@main", "@other"), "", /^loopwright: error: there is no function main to run\n$/],
    [GREETING.replace("ret i32 3", "ret i64 3"), "", /^a.ll:7:\d+: error: /],
  ])("says why a program cannot run or stops (%#)", ([ir, stdout, message]) => {
    const result = projectIn(scratch, { "a.ll": ir }).attempt(command("run", "a.ll"));
    expect(result).toEqual({ status: 1, stdout, stderr: expect.stringMatching(message) });
  });
});

describeWith(["clang-22"], "run on C and C++", () => {
  it("reads standard input, optimises loops, and takes macros", () => {
    const source = `#include <assert.h>
      #include <stdio.h>
      #include <stdlib.h>
      long runs;
      float a[N][N], b[N][N], c[N][N];
      void product(int n) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
      }
      int main(void) {
        char line[9];
        int n = atoi(fgets(line, sizeof line, stdin));
        for (int i = 0; i < n; i++) a[0][i] = b[i][0] = i;
        runs = 0;
        product(n);
        printf("%g %ld\\n", c[0][0], runs);
        assert(n == 0);
      }`;
    const result = projectIn(scratch, { "a.c": source }).attempt(
      command("run", "-DN=100", "-lw-count-runs=runs", "-lw-only=product", "a.c"),
      { input: "100\n" },
    );
    expect(result).toEqual({
      status: 134,
      stdout: "328350 1\n",
      stderr: expect.stringContaining("Assertion `n == 0' failed"),
    });
  });

  it("runs virtual calls, containers and static objects", () => {
    const source = `#include <cstdio>
      #include <vector>
      struct Shape { virtual int sides() const = 0; virtual ~Shape() { std::puts("gone"); } };
      struct Square : Shape { int sides() const override { return 4; } } global;
      int main(int argc, char **) {
        std::vector<Shape *> shapes(argc);
        shapes.push_back(new Square);
        std::printf("%d\\n", shapes.at(argc)->sides());
        delete shapes.back();
      }`;
    expect(projectIn(scratch, { "a.cpp": source }).succeed(command("run", "a.cpp")).stdout).toBe("4\ngone\ngone\n");
  });
});

describe("opt", () => {
  it("writes a .wasm file that an engine runs", () => {
    const project = projectIn(scratch, { "a.ll": "define i32 @twice(i32 %x) { %y = shl i32 %x, 1  ret i32 %y }" });
    project.succeed(command("opt", "-O3", "a.ll", "-o", "a.wasm"));
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(join(project.folder, "a.wasm"))));
    expect(exports.twice(21)).toBe(42);
  });

  it("keeps the old file when it cannot lower the module", () => {
    const project = projectIn(scratch, { "a.ll": "define half @f(half %x) { ret half %x }", "a.wasm": "old" });
    const { status, stderr } = project.attempt(command("opt", "a.ll", "-o", "a.wasm"));
    expect([status, project.read("a.wasm")]).toEqual([1, "old"]);
    expect(stderr).toMatch(/^a.ll:1:\d+: error: .*the type half/);
  });
});

const start = (environment) =>
  projectIn(scratch, {}, environment).succeed([process.execPath, join(root, "examples/start.mjs"), "70"]).stdout;

it("npm start needs only Node", () => {
  const output = start({ PATH: "", LOOPWRIGHT_CLANG: "" });
  expect(output).toMatch(
    /Before[\s\S]*sum \+= [\s\S]*After \(order [\s\S]*b_panel[\s\S]*WebAssembly .* times as fast, with the same bits\n/,
  );
  expect(output).toContain("Not timed natively: there is no clang");
});

describeWith(["clang-22"], "npm start with clang", () => {
  it("times native code too", () => expect(start({})).toMatch(/Native.* times as fast, with the same bits\n/));

  it("ships the IR of its source", () => {
    const [first, ...shipped] = readFileSync(join(root, "examples/product.ll"), "utf8").split("\n");
    const [clang, ...args] = first.slice("; ".length).split(" ");
    const code = (lines: string[]) => lines.filter((line) => line.startsWith("  "));
    expect(code(run(clang, args, { cwd: root }).split("\n"))).toEqual(code(shipped));
  });
});
