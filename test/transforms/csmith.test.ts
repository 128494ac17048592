// CSMITH_SEEDS=1-1000 chooses the programs. CSMITH_EACH=0 leaves out the runs of single passes, which take longest.
import { expect, it } from "vitest";
import { describeWith, run, scratchFolder } from "../helpers/oracles.ts";
import { outputOf, passNames, shuffled, transform, unoptimisedIR } from "./support.ts";

const [first, last] = (process.env.CSMITH_SEEDS ?? "1-2").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

function pipelinesFor(seed: number) {
  const mixed = ["default<O2>", [...shuffled(passNames, seed), ...shuffled(passNames, -seed)].join()];
  if (process.env.CSMITH_EACH === "0") return mixed;
  // Most passes find little to do while values are in stack slots.
  return [
    ...passNames.map((name) => (/mem2reg|sroa|canonicalise/.test(name) ? name : `mem2reg,${name}`)),
    "default<O1>",
    "default<O3>",
    ...mixed,
  ];
}

describeWith(["csmith", "clang-22", "lli-22", "/usr/include/csmith"], "Csmith programs keep their checksums", () => {
  const cwd = scratchFolder();
  it.for(seeds)("seed %i", (seed, { skip }) => {
    const source = run("csmith", ["--seed", String(seed), "--max-funcs", "4", "--max-block-depth", "4"], { cwd });
    const ir = unoptimisedIR("clang-22", ["-I/usr/include/csmith", ...(seed % 2 ? [] : ["-g"]), "-xc", "-"], source);
    let expected = "";
    try {
      expected = outputOf(ir, 3000);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ETIMEDOUT") throw error;
      skip("the program does not end");
    }
    expect(expected).toMatch(/^checksum = /);
    for (const pipeline of pipelinesFor(seed))
      expect(outputOf(transform(ir, pipeline, false)), pipeline).toBe(expected);
  });
});
