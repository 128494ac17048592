// CORPUS_STEP=1 takes every file; by default one in 24 is taken.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describeWith, run, shared } from "../helpers/oracles.ts";
import { passNames, shuffled, transform } from "./support.ts";

const step = Number(process.env.CORPUS_STEP ?? 24);

describeWith(["shared", "opt-22"], "LLVM's test files stay valid", () => {
  it.for(["valid", "polly"])("llvm-tests/%s", (name) => {
    const folder = join(shared, "llvm-tests", name);
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ll"));
    expect(files.length).toBeGreaterThan(100);
    const failures = files.sort().flatMap((file, index) => {
      if (index % step !== 0) return [];
      const ir = readFileSync(join(folder, file), "utf8");
      const unchanged = transform(ir, "");
      const outputs = new Set([unchanged]);
      return [...passNames, shuffled(passNames, index).join()].flatMap((pipeline) => {
        try {
          const input = transform(ir, pipeline);
          if (!outputs.has(input)) run("opt-22", ["-disable-output"], { input });
          outputs.add(input);
          return [];
        } catch (error) {
          return [`${file}, ${pipeline}: ${error}`];
        }
      });
    });
    expect(failures).toEqual([]);
  });
});
