import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const scratch = scratchFolder();
const command = (...args) => [process.execPath, loopwright, ...args];
const nestsOf = (project, ...args) => JSON.parse(project.succeed(command("explain", "--json", ...args)).stdout).nests;
const mixed = readFileSync(join(root, "test/report/mixed.c"), "utf8");

describeWith(["clang-22"], "explain on C and C++", () => {
  const awkward = "mixed café.c";
  const project = projectIn(scratch, { "mixed.c": mixed, [awkward]: `\ufeff${mixed.replaceAll("\n", "\r\n")}` });
  const EXPECTED = [
    ["product", 5, "optimised"],
    ["show", 14, "call"],
    ["find", 20, "early-exit"],
    ["scale", 27, "single-loop"],
    ["small", 31, "too-small"],
    ["good", 36, "already-good"],
    ["logged", 41, "call"],
    ["twice", 49, "optimised"],
    ["twice", 51, "optimised"],
    ["untouched", 56, "optnone"],
    ["never", 62, "dissolved"],
    ["length", 68, "single-loop"],
  ];

  it("gives each nest one entry", () => {
    const nests = nestsOf(project, "mixed.c");
    expect(nests.map((nest) => [nest.function, nest.location.line, nest.code])).toEqual(EXPECTED);
    expect(nests[0].assumes).toContain("c does not alias a or b");
    expect(nests[2].cause).toEqual({ file: "mixed.c", line: 22, column: 22 });
    expect(nests[6].inner.map(({ location, status }) => [location.line, status])).toEqual([[43, "optimised"]]);
  });

  it("points at the cause, however the file was saved", () => {
    const text = project.succeed(command("explain", "mixed.c")).stdout;
    expect(text).toContain(`22 |       if (rows[i][j] == wanted) return i;\n       | ${" ".repeat(21)}^\n`);
    expect(text).not.toContain("\x1b");
    expect(project.succeed(command("explain", awkward)).stdout.replaceAll(awkward, "mixed.c")).toBe(text);
  });

  it.each([
    ["-O0", "low-level"],
    ["-lw-only=nothing", "opted-out"],
  ])("still gives each nest one entry under %s", (flag, code) => {
    const nests = nestsOf(project, flag, "mixed.c");
    expect(nests.map((nest) => [nest.location.line, nest.code])).toEqual(EXPECTED.map(([, line]) => [line, code]));
  });

  it.each([
    ["-O3", [5, 16, 22, 27, 31, 36, 42, 43, 49, 51, 56, 62, 68]],
    ["-O0", EXPECTED.map(([, line]) => line)],
  ])("cc %s remarks on each nest, and builds the same object", (level, lines) => {
    const build = (...flags) => project.succeed(command("cc", level, "-c", "mixed.c", ...flags));
    const { stderr } = build("-o", "loud.o", "-Rpass=loopwright", "-Rpass-missed=loopwright");
    const found = [...stderr.matchAll(/^mixed\.c:(\d+):\d+: remark: /gm)].map((match) => Number(match[1]));
    expect(found.sort((a, b) => a - b)).toEqual(lines);
    expect(build("-o", "quiet.o").stderr).toBe("");
    expect(project.read("loud.o") === project.read("quiet.o")).toBe(true);
  });

  it("adds its remarks to the optimisation record, and prints none", () => {
    const args = ["cc", "-O2", "-c", "mixed.c", "-fsave-optimization-record", "-lw-only=logged"];
    expect(project.succeed(command(...args)).stderr).toBe("");
    const documents = parseAllDocuments(project.read("mixed.opt.yaml"), { logLevel: "silent" });
    const records = documents.map((each) => ({ tag: each.contents.tag, ...each.toJS() }));
    expect(records.some(({ Pass }) => Pass !== "loopwright")).toBe(true);
    expect(records.filter((each) => each.Pass === "loopwright" && each.Function === "logged")).toMatchObject([
      { tag: "!Missed", Name: "call", DebugLoc: { File: "mixed.c", Line: 42 } },
      { tag: "!Passed", Args: [{ String: expect.stringMatching(/^loop nest optimised in logged: /) }] },
    ]);
  });

  it("speaks of a class by its own fields, and not of the library's loops", () => {
    const source = readFileSync(join(root, "bench/kernels/c/matmul-class.cpp"), "utf8");
    const cpp = projectIn(scratch, { "matrix.cpp": source });
    const nests = nestsOf(cpp, "-I", join(root, "bench/kernels/c"), "matrix.cpp");
    expect(nests.map((nest) => nest.function)).toEqual(["multiplyAdd"]);
    expect(nests[0].assumes.join()).toMatch(/c\.data_ does not alias .*b\.data_/);
    expect(nests[0].loops).toContain("c.data_[i * c.cols_ + j] += ");
  });

  it("spells vectors of vectors and C++ callees as the source does", () => {
    const source = `#include <vector>
using Grid = std::vector<std::vector<float>>;
void multiply(Grid &c, const Grid &a, const Grid &b) {
  for (unsigned long i = 0; i < a.size(); i++)
    for (unsigned long j = 0; j < b[0].size(); j++)
      for (unsigned long k = 0; k < b.size(); k++) c[i][j] += a[i][k] * b[k][j];
}
void flatten(const Grid &grid, std::vector<float> &all) {
  for (auto &row : grid)
    for (float value : row) all.push_back(value);
}
Grid transposed(const Grid &a, unsigned long n) {
  Grid t(n, std::vector<float>(n));
  for (unsigned long i = 0; i < n; i++)
    for (unsigned long j = 0; j < n; j++) t[i][j] = a[j][i];
  return t;
}
`;
    const [multiply, flatten, transposed] = nestsOf(projectIn(scratch, { "grid.cpp": source }), "grid.cpp");
    expect(multiply.loops).toContain("c[i][j] += ");
    expect(multiply.loops).toContain("b[0].size()");
    expect(transposed.loops).toContain("t[i][j] = a[j][i]");
    expect(flatten.message).toContain("calls vector::push_back,");
  });
});

describe("explain on JavaScript and IR", () => {
  const project = projectIn(scratch, {
    "kernels.mjs": `throw new Error("the module must not run");
const square = (x) => x * x;
export function energy(out, a, n) {
  const half = n >> 1;
  for (let i = 0; i < n; i++)
    for (let j = 0; j < half; j++) out[i] += square(a[j * n + i]);
}
export const noisy = (a, n) => {
  for (let i = 0; i < n; i++) console.log(a[i]);
};
while (Math.random() < 0.5);
`,
    "broken.mjs": "function f( {\n",
    "broken.ll": "define void @f() {\n  bogus\n}\n",
    "bare.ll":
      "define void @f(i1 %c) {\nentry:\n  br label %spin\nspin:\n  br i1 %c, label %spin, label %done\ndone:\n  ret void\n}\n",
    "old.html": "kept",
  });

  it("reads a module without running it", () => {
    const nests = nestsOf(project, "kernels.mjs");
    expect(nests.map((nest) => [nest.function, nest.location.line, nest.status])).toEqual([
      ["energy", 5, "optimised"],
      ["noisy", 9, "refused"],
      ["the module", 11, "refused"],
    ]);
    expect(nests[0].loops).toMatch(/out\[i\] \+= .*a\[j \* n \+ i\]/);
    expect(nests[0].loops).toMatch(/\bhalf\b/);
    expect(nests[0].assumes.join()).toContain("a.length >= n * half");
    expect(nests[0].assumes.join()).toMatch(/n >= out\.length \+ 1|out\.length >= n/);
    expect(nests[1].cause).toEqual({ file: "kernels.mjs", line: 9, column: 31 });
  });

  it("names the block where there is no debug information", () => {
    expect(project.succeed(command("explain", "--all", "bare.ll")).stdout).toContain(
      "bare.ll: in f, at block 'spin': left as",
    );
  });

  it.each([
    [["broken.mjs", "--html", "old.html"], "broken.mjs:2:1: error"],
    [["broken.ll", "--html", "old.html"], "broken.ll:2:3: error"],
    [["absent.c"], "cannot read 'absent.c'"],
    [["--html", "kernels.mjs", "bare.ll"], "looks like a source file"],
    [["-DN=1", "bare.ll"], "'-DN=1' is a compiler's flag"],
    [["--jsno", "bare.ll"], "-json"],
    [[], "needs a file"],
  ])("refuses %j", (args, message) => {
    const { status, stdout, stderr } = project.attempt(command("explain", ...args));
    expect([status, stdout, project.read("old.html")]).toEqual([1, "", "kept"]);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("    at ");
  });
});

describeWith(["xmllint"], "view's SVG", () => {
  it.each(["cfg", "regions"])("is well formed whatever the names hold: %s", (graph) => {
    const name = String.raw`"a\01\0A\0D\22--\FF\EF\BF\BF\C2\85&#1;&x;<]]>\5C"`;
    const loop = `define void @${name}(i1 %c) {\nbr label %${name}\n${name}:\nbr i1 %c, label %${name}, label %e\ne:\nret void\n}`;
    const { succeed } = projectIn(scratch, { "a.ll": loop });
    succeed(command("view", "a.ll", "-graph", graph, "-o", "a.svg"));
    expect(succeed(["xmllint", "--nonet", "--noout", "a.svg"]).stderr).toBe("");
  });
});

describe("view", () => {
  const project = projectIn(scratch, {
    "two.ll": `define void @diamond(i1 %c) {
entry:
  br i1 %c, label %"<b>\\22&amp;", label %right
"<b>\\22&amp;":
  br label %join
right:
  br label %join
join:
  ret void
}
define void @other() {
  ret void
}
`,
  });
  const view = (...args) => project.succeed(command("view", "two.ll", "-function", "diamond", ...args)).stdout;

  it.each([
    ["cfg", "0>1 0>2 1>3 2>3"],
    ["dominators", "0>1 0>2 0>3"],
    ["post-dominators", "3>0 3>1 3>2"],
    ["regions", "0>1 0>2 1>3 2>3"],
  ])("has the edges of the %s", (graph, edges) => {
    const dot = view("-graph", graph, "-format=dot");
    expect([...dot.matchAll(/b(\d) -> b(\d)/g)].map(([, from, to]) => `${from}>${to}`).join(" ")).toBe(edges);
    expect(dot.includes("subgraph cluster")).toBe(graph === "regions");
  });

  it("draws SVG in which names stay text", () => {
    view("-o", "cfg.svg");
    expect(project.read("cfg.svg")).toMatch(/<svg.*&lt;b&gt;\\22&amp;amp;.*<\/svg>/s);
  });

  it("helps to choose a function", () => {
    expect(project.attempt(command("view", "two.ll")).stderr).toContain("-function: diamond, other");
    expect(project.attempt(command("view", "two.ll", "-function=diamand")).stderr).toContain("diamond");
  });
});
