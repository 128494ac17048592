// Times AST generation against libisl, on isl's test trees and on tiled nests such as the optimiser builds.
// Usage: node bench/ast.mjs [--each]. Needs a build, a C compiler, libisl-dev and ../shared/isl-tests.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { generateAst, parseScheduleTree, printC } from "../dist/presburger.js";

const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const treesIn = (folder) =>
  readdirSync(folder, { recursive: true }).flatMap((file) => (file.endsWith(".st") ? [join(folder, file)] : []));
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** As the oracle does: the least of up to ten runs within 30 ms, each on a freshly read tree. */
function timeOurs(text) {
  const times = [];
  while (times.length < 10 && sum(times) < 30) {
    const tree = parseScheduleTree(text);
    const start = performance.now();
    generateAst(tree);
    times.push(performance.now() - start);
  }
  return Math.min(...times);
}

function compare(title, files, oracle) {
  const isl = (mode) => execFileSync(oracle, [mode, ...files], { encoding: "utf8" });
  const texts = files.map((file) => readFileSync(file, "utf8"));
  // This pass also warms the code up.
  const length = sum(texts.map((text) => printC(generateAst(parseScheduleTree(text))).length));
  const ours = texts.map(timeOurs);
  const theirs = isl("time").trim().split("\n").map(Number);
  const ratios = ours.map((time, i) => time / theirs[i]);
  if (process.argv.includes("--each")) {
    console.table(
      files.map((file, i) => ({ tree: basename(file), ours: ours[i].toFixed(2), isl: theirs[i].toFixed(2) })),
    );
  }
  const worst = ratios.indexOf(Math.max(...ratios));
  console.log(`${title} (${files.length}), ours over isl's:`);
  console.log(`  time, geometric mean ${Math.exp(sum(ratios.map(Math.log)) / ratios.length).toFixed(3)}`);
  console.log(`  time, worst          ${ratios[worst].toFixed(3)} (${basename(files[worst])})`);
  console.log(`  time, total          ${sum(ours).toFixed(0)} ms over ${sum(theirs).toFixed(0)} ms`);
  console.log(`  text, total          ${(length / isl("print").replaceAll("====\n", "").length).toFixed(3)}`);
}

const scratch = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
try {
  const oracle = join(scratch, "isl-ast");
  execFileSync("cc", ["-O2", fromRoot("test/schedule/ast/isl-ast.c"), "-lisl", "-o", oracle]);
  console.log(`${cpus()[0].model}, Node ${process.versions.node}`);
  compare("isl's test trees", treesIn(fromRoot("../shared/isl-tests/codegen")), oracle);
  compare("tiled nests", treesIn(fromRoot("bench/trees")), oracle);
} finally {
  rmSync(scratch, { recursive: true });
}
