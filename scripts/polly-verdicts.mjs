// Prints the rows of the table in docs/coverage.md, with how much of each idiom Polly keeps in a SCoP.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const POLLY = ["-polly", "-polly-process-unprofitable", "-polly-invariant-load-hoisting", "-polly-print-scops"];

/** The depth of the deepest SCoP in each function. Those that Polly dismisses are not printed. */
function depthsIn(file) {
  const flags = [...(file.endsWith(".cpp") ? ["-std=c++20"] : []), ...POLLY.flatMap((flag) => ["-mllvm", flag])];
  const text = execFileSync("clang-22", ["-O3", ...flags, "-c", file, "-o", "/dev/null"], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  const depths = new Map();
  for (const [, name, depth] of text.matchAll(/Function: (\S+)\n.*\n\s*Max Loop Depth: +(\d+)/g))
    depths.set(name, Math.max(depths.get(name) ?? 0, Number(depth)));
  return depths;
}

for (const file of ["test/scop/programs/idioms.c", "test/scop/programs/idioms.cpp"]) {
  const depths = depthsIn(file);
  for (const [, title, name] of readFileSync(file, "utf8").matchAll(/^\/\/ (.*)\nKERNEL \w+ (\w+)/gm))
    console.log(`| ${title} | yes | ${["no", "one loop"][depths.get(name) ?? 0] ?? "yes"} |`);
}
