// Our reports against opt-22's. LOOPWRIGHT_TEST_IR names a further .ll file to compare on, such as SQLite's.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parseModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { standardRegistry } from "../../src/pipeline/registry.ts";
import { describeWith, root, run, shared } from "../helpers/oracles.ts";
import { analyse, cfgText, effort, llvmReport, randomCfg, randomSource } from "./helpers.ts";

function ourReport(text, pass) {
  let report = "";
  const write = (part) => {
    report += part;
  };
  new PassManager([{ write }]).add(...standardRegistry().lookUp(pass)).run(parseModule(text));
  return report;
}

/** The lines of an indented report, each with its title and its parent, so that the order of siblings is lost. */
function treeFacts(report, titlePattern, labelOf) {
  const facts = [];
  let path = [];
  let title = "";
  for (const line of report.split("\n")) {
    if (titlePattern.test(line)) [title, path] = [line, []];
    const node = labelOf(line);
    if (node === null) continue;
    path[node.level] = node.label;
    facts.push(`${title}: ${path[node.level - 1]} > ${node.label}`);
  }
  return facts.sort();
}

const numbered = (line) => {
  const [, level, label] = /^ *\[(\d+)\] +(.*?)(?: \{\d+,\d+\} \[\d+\])?$/.exec(line) ?? [];
  return label === undefined ? null : { level: Number(level), label };
};
const sortedWords = (line, separator) => line.trim().split(separator).sort().join(" ");
const readers = {
  domtree: numbered,
  postdomtree: numbered,
  regions: numbered,
  domfrontier: (line) => {
    const [block, frontier] = line.split("is:");
    return frontier === undefined ? null : { level: 0, label: block + sortedWords(frontier, " ") };
  },
  loops: (line) => {
    const [, level, blocks] = /depth (\d+) containing: (.*)/.exec(line) ?? [];
    return blocks === undefined ? null : { level: Number(level), label: blocks };
  },
};

function expectSameFacts(ours, theirs, what) {
  const missingFrom = (others, facts) => facts.filter((fact) => !others.has(fact)).slice(0, 5);
  expect(missingFrom(new Set(theirs), ours), `${what}: ours against LLVM's`).toEqual(
    missingFrom(new Set(ours), theirs),
  );
  expect(ours.length).toBe(theirs.length);
  expect(ours.length).toBeGreaterThan(0);
}

function expectSameControlFlow(text) {
  for (const [name, reader] of Object.entries(readers)) {
    const facts = (report) => treeFacts(report, / for function/, reader);
    const [ours, theirs] = [ourReport(text, `print<${name}>`), llvmReport(text, `print<${name}>`)].map(facts);
    expectSameFacts(ours, theirs, name);
  }
}

function expectSameRegionStyles(text) {
  for (const [ours, theirs] of Object.entries({ blocks: "bb", elements: "rn" })) {
    // Our indentation stops growing at a depth that only the largest functions reach.
    const lines = (report) => report.replace(/^ {200,}/gm, "").split("\n");
    // LLVM lists a numbered block as an empty name.
    const report = ourReport(text, `print<regions;${ours}>`).replace(/(?<!=> )%\d+,/g, ",");
    const expected = lines(llvmReport(text, "print<regions>", `-print-region-style=${theirs}`));
    expectSameFacts(lines(report), expected, ours);
  }
}

/** For each loop, its backedge-taken count, if the report has it. */
function countsIn(report) {
  const counts = new Map();
  let fn = "";
  for (const line of report.split("\n")) {
    fn = /^Determining loop execution counts for: (.*)/.exec(line)?.[1] ?? fn;
    const [, loop, count] =
      /^Loop (\S+): (?:<multiple exits> )?backedge-taken count is (?:i\d+ )?(.*)/.exec(line) ?? [];
    if (loop !== undefined) counts.set(`${fn} ${loop}`, count);
  }
  return counts;
}

function expectLlvmTripCounts(text) {
  const pass = "print<scalar-evolution>";
  const [ours, theirs] = [ourReport(text, pass), llvmReport(text, pass)].map(countsIn);
  const constants = [...theirs].filter(([loop, count]) => /^\d+$/.test(count) && /^\d+$/.test(ours.get(loop)));
  expect(constants.map(([loop]) => [loop, ours.get(loop)])).toEqual(constants);
  expect(constants.length).toBeGreaterThan(0);
  const missed = [...theirs].filter(([loop]) => !ours.has(loop));
  expect(missed.length, missed.join("\n")).toBeLessThanOrEqual(0.1 * theirs.size);
}

function expectLlvmAliases(text) {
  const verdicts = (report) => {
    const found = new Map();
    let fn = "";
    for (const line of report.split("\n")) {
      fn = /^Function: ([^:]*)/.exec(line)?.[1] ?? fn;
      const [, verdict, pair] = /^ {2}(\w+)Alias.*?:\t(.*)/.exec(line) ?? [];
      if (pair !== undefined) found.set(`${fn} ${sortedWords(pair, ", ")}`, verdict);
    }
    return found;
  };
  // LLVM's evaluator ignores type tags on pointers.
  const ours = verdicts(ourReport(text.replace(/, !tbaa !\d+/g, ""), "print<aa>"));
  const theirs = verdicts(llvmReport(text, "aa-eval", "-aa-pipeline=basic-aa", "-print-all-alias-modref-info"));
  const decided = [...theirs].filter(([pair, verdict]) => verdict !== "May" && ours.has(pair));
  const answered = decided.filter(([pair]) => ours.get(pair) !== "May");
  expect(answered.filter(([pair, verdict]) => ours.get(pair) !== verdict)).toEqual([]);
  expect(answered.length).toBeGreaterThan(0.8 * decided.length);
}

function expectLlvmCallGraph(text) {
  const edges = (report) => {
    const found = new Set();
    let caller = "";
    for (const line of report.split("\n")) {
      if (line.startsWith("Call graph node")) caller = /'(.*)'/.exec(line)?.[1] ?? "outside";
      const callee = /calls function '(.*)'/.exec(line)?.[1];
      if (callee !== undefined && !callee.startsWith("llvm.")) found.add(`${caller} > ${callee}`);
    }
    return [...found].sort();
  };
  expect(edges(ourReport(text, "print<callgraph>"))).toEqual(edges(llvmReport(text, "print-callgraph")));
}

describeWith(["opt-22"], "on random control flow", () => {
  it.each(Array.from({ length: effort }, (_, seed) => seed))("the trees are LLVM's (seed %i)", (seed) => {
    const random = randomSource(seed);
    const text = Array.from({ length: 400 }, (_, index) => cfgText(randomCfg(random), `f${index}`)).join("");
    expectSameControlFlow(text);
    expectSameRegionStyles(text);
    for (const fn of parseModule(text).functions) analyse(fn).regions.verify();
  });
});

describeWith(["opt-22", "shared"], "on LLVM's region tests", () => {
  it("the trees are LLVM's", () => {
    const folder = join(shared, "llvm-tests", "regions");
    const text = readdirSync(folder)
      .map((file, index) =>
        readFileSync(join(folder, file), "utf8")
          .replace(/^target .*/gm, "")
          .replace(/@(?=\w)/g, `@t${index}.`),
      )
      .join("\n");
    expectSameControlFlow(text);
    expectSameRegionStyles(text);
  });
});

describeWith(["opt-22", "clang-22"], "on the benchmark kernels", () => {
  const kernels = ["matmul-flat", "cholesky", "conv2d", "blur", "edit-distance", "lu-kij", "nussinov", "heat3d", "mvt"];
  const compile = (level) => {
    const folder = join(root, "bench", "kernels", "c");
    const includes = kernels.map((name, index) => `#define main main${index}\n#include "${name}.c"\n#undef main\n`);
    return run("clang-22", [...level, "-S", "-emit-llvm", "-o", "-", `-I${folder}`, "-xc", "-"], {
      input: includes.join(""),
    });
  };
  it("trip counts, aliases and calls agree", () => {
    const text = compile(["-O1"]);
    expectLlvmTripCounts(text);
    expectLlvmAliases(text);
    expectLlvmCallGraph(text);
  });
});

const extra = process.env.LOOPWRIGHT_TEST_IR;
if (extra !== undefined) {
  it.each(
    [expectSameControlFlow, expectSameRegionStyles, expectLlvmTripCounts, expectLlvmAliases, expectLlvmCallGraph].map(
      (check) => [check.name, check],
    ),
  )(`${extra}: %s`, (_, check) => check(readFileSync(extra, "utf8")), 600_000);
}
