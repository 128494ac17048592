/** Compiles our loops and isl's for each of isl's test trees, runs both, and compares the instances. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { addConstant, negateRow, variableRow } from "../../../src/presburger/row.ts";
import { Tuple } from "../../../src/presburger/space.ts";
import { generateAst } from "../../../src/schedule/ast/generate.ts";
import { printC } from "../../../src/schedule/ast/print-c.ts";
import type { ScheduleTree } from "../../../src/schedule/tree/nodes.ts";
import { parseScheduleTree } from "../../../src/schedule/tree/parse.ts";
import { printScheduleTree } from "../../../src/schedule/tree/print.ts";
import { surveyTree } from "../../../src/schedule/tree/survey.ts";
import { describeWith, root, run, scratchFolder, shared } from "../../helpers/oracles.ts";
import { checkOrder, type Parameters } from "./order.ts";
import { Dice } from "./random.ts";

const TRIALS = Number(process.env.AST_TRIALS ?? 8);

/** Each run prints its first instances, then the number of all and a hash of them that ignores their order. */
const HARNESS = `
#include <setjmp.h>
#include <stdio.h>
#define int long
static long min(long a, long b) { return a < b ? a : b; }
static long max(long a, long b) { return a > b ? a : b; }
static long floord(long a, long b) { return a / b - (a % b < 0); }
static unsigned long count, total, shown;
static jmp_buf endless;
static void note(const char *name, const long *values, long size) {
  unsigned long hash = 0;
  for (const char *c = name; *c; c++) hash = hash * 131 + *c;
  for (long i = 1; i < size; i++) hash = (hash ^ values[i]) * 0x9e3779b97f4a7c15, hash ^= hash >> 29;
  total += hash;
  if (count < shown) {
    printf("%s", name);
    for (long i = 1; i < size; i++) printf(" %ld", values[i]);
    printf(";");
  }
  if (++count == 2000000) longjmp(endless, 1);
}
#define NOTE(name, ...) note(name, (long[]){0, __VA_ARGS__}, sizeof (long[]){0, __VA_ARGS__} / sizeof(long))
#define RUN(call, first) count = total = 0, shown = first; if (!setjmp(endless)) call; printf("|%lu %lu\\n", count, total);
`;

/** Small values that satisfy the context. Most trials also give one piece of the domain an instance. */
function chooseParameters(tree: ScheduleTree, names: string[], trial: number): Parameters | undefined {
  const dice = new Dice(trial);
  let sets = tree.domain.members.map((set) => set.withParameters(names));
  if (tree.child.kind === "context") {
    const context = tree.child.context.withTuple(Tuple.none).withParameters(names);
    sets = trial % 4 === 3 ? [context] : sets.map((set) => set.intersectParameters(context));
  }
  const pieces = sets.flatMap((set) => set.pieces).filter((piece) => !piece.isEmpty());
  if (pieces.length === 0) return undefined;
  let { polyhedron } = dice.pick(pieces);
  const values: Parameters = {};
  for (const [index, name] of names.entries()) {
    const variable = variableRow(polyhedron.dimension, index);
    const wish = dice.between(-3, dice.pick([4, 12, 12, 70]));
    const above = polyhedron.addInequality(addConstant(variable, -wish)).minimum(variable);
    const value = typeof above === "string" ? polyhedron.maximum(variable) : above;
    if (typeof value === "string") throw new Error(`${name} is ${value}`);
    polyhedron = polyhedron.addEquality(addConstant(negateRow(variable), value));
    values[name] = BigInt(value);
  }
  return values;
}

describeWith(["shared", "cc", "/usr/include/isl/ast_build.h"], "isl's test trees", () => {
  const scratch = scratchFolder();
  const folder = join(shared, "isl-tests", "codegen");
  const oracle = join(scratch, "isl-ast");
  const cases: { file: string; tree: ScheduleTree; ours: string; theirs: string }[] = [];
  const islLoops = (paths: string[]) => run(oracle, ["print", ...paths]).split("====\n");

  beforeAll(() => {
    run("cc", [join(root, "test/schedule/ast/isl-ast.c"), "-lisl", "-o", oracle]);
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".st"));
    const texts = islLoops(files.map((file) => join(folder, file)));
    for (const [i, file] of files.entries()) {
      const tree = parseScheduleTree(readFileSync(join(folder, file), "utf8"), file);
      cases.push({ file, tree, ours: printC(generateAst(tree)), theirs: texts[i] });
    }
  }, 120_000);

  it("run the same instances as isl's loops, in an order that the tree allows", () => {
    const runs: { file: string; tree: ScheduleTree; parameters: Parameters }[] = [];
    let source = HARNESS;
    let main = "";
    for (const [i, { file, tree, ours, theirs }] of cases.entries()) {
      const survey = surveyTree(tree);
      const names = [...survey.parameters];
      const signature = names.map((name) => `long ${name}`).join(", ");
      for (const name of survey.statements) source += `#define ${name}(...) NOTE("${name}", __VA_ARGS__)\n`;
      source += `void ours${i}(${signature}) {\n${ours}}\nvoid theirs${i}(${signature}) {\n${theirs}}\n`;
      for (const name of survey.statements) source += `#undef ${name}\n`;
      for (let trial = 0; trial < (names.length === 0 ? 1 : TRIALS); trial++) {
        const parameters = chooseParameters(tree, names, trial) ?? Object.fromEntries(names.map((name) => [name, 0n]));
        const values = Object.values(parameters).join(", ");
        main += `RUN(ours${i}(${values}), 600) RUN(theirs${i}(${values}), 0)\n`;
        runs.push({ file, tree, parameters });
      }
    }
    writeFileSync(join(scratch, "loops.c"), `${source}#undef int\nint main(void) {\n${main}}\n`);
    run("cc", [join(scratch, "loops.c"), "-o", join(scratch, "loops")]);
    const lines = run(join(scratch, "loops"), []).split("\n");
    const idle = new Set(cases.filter(({ theirs }) => theirs.includes(";")).map(({ file }) => file));
    for (const [i, { file, tree, parameters }] of runs.entries()) {
      const [printed, summary] = lines[2 * i].split("|");
      const label = `${file} with ${Object.entries(parameters).join(" ")}`;
      expect.soft(`|${summary}`, label).toBe(lines[2 * i + 1]);
      const trace = printed
        .split(";")
        .slice(0, -1)
        .map((call) => call.split(" "));
      const instances = trace.map(([statement, ...counters]) => ({ statement, counters: counters.map(BigInt) }));
      expect.soft(() => checkOrder(tree.child, parameters, instances), label).not.toThrow();
      if (instances.length > 0) idle.delete(file);
    }
    expect(cases.length).toBeGreaterThan(170);
    expect([...idle]).toEqual([]);
  }, 120_000);

  it("give at most 1.2 times as much text as isl's", () => {
    const length = (side: "ours" | "theirs") => cases.reduce((sum, each) => sum + each[side].length, 0);
    expect(length("ours") / length("theirs")).toBeLessThan(1.2);
  });

  it("print as trees that we read back the same", () => {
    for (const { file, tree } of cases) {
      // The floors of a projection may come back in another order.
      const again = parseScheduleTree(printScheduleTree(tree));
      expect(again.domain.isEqual(tree.domain), file).toBe(true);
      expect(printScheduleTree({ ...again, domain: tree.domain }), file).toBe(printScheduleTree(tree));
    }
  }, 60_000);

  it("print a mark with nothing under it so that isl reads it", () => {
    const path = join(scratch, "mark.st");
    writeFileSync(path, printScheduleTree(parseScheduleTree('domain: "{ S[] }"\nchild:\n  mark: "m"')));
    expect(islLoops([path])[0]).toBe("// m\nS();\n");
  });

  it("print as trees that isl reads", () => {
    const quick = cases.filter(({ file }) => /^(isolate[1-6]|unroll|expansion|filter|atomic|component)/.test(file));
    for (const { file, tree } of quick) writeFileSync(join(scratch, file), printScheduleTree(tree));
    const calls = (text: string) => text.split(");").length;
    const texts = islLoops(quick.map(({ file }) => join(scratch, file))).slice(0, -1);
    expect(texts.map(calls)).toEqual(quick.map(({ theirs }) => calls(theirs)));
  });
});
