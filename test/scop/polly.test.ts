// CORPUS_STEP=1 takes every file; by default one in 24 is taken.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parseModule, printModule, verifyModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { parsePipeline } from "../../src/pass/pipeline-syntax.ts";
import { standardRegistry } from "../../src/pipeline/registry.ts";
import { describeWith, run, shared } from "../helpers/oracles.ts";
import { rethrow } from "../nests/optimise-case.ts";

const step = Number(process.env.CORPUS_STEP ?? 24);

/** What `opt -O3 -lw-process-unprofitable -lw-fatal-errors` does. Says whether a nest was optimised. */
function optimise(path: string) {
  const module = parseModule(readFileSync(path), { file: path });
  verifyModule(module);
  let isTransformed = false;
  const remark = ({ kind, message }) => {
    isTransformed ||= kind === "passed" && message.includes("optimised");
  };
  const registry = standardRegistry({ processUnprofitable: true, onInternalError: rethrow });
  new PassManager([{ remark, remarkKinds: ["passed"] }]).add(...parsePipeline("default<O3>", registry)).run(module);
  verifyModule(module);
  run("opt-22", ["-passes=verify", "-disable-output"], { input: printModule(module) });
  return isTransformed;
}

describeWith(["shared", "opt-22"], "Polly's tests through the whole of -O3", () => {
  it("come out valid, and most are transformed", { timeout: 1_800_000 }, async ({ annotate }) => {
    const corpus = join(shared, "llvm-tests", "polly");
    const all = readdirSync(corpus, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ll"));
    const files = all.sort().filter((_, at) => at % step === 0);
    const failures = [];
    const transformed = files.filter((file) => {
      try {
        return optimise(join(corpus, file));
      } catch (error) {
        failures.push(`${file}: ${error.cause ?? error}`);
        return false;
      }
    });
    await annotate(`${transformed.length} of ${files.length} transformed`);
    expect(failures).toEqual([]);
    expect(transformed.length / files.length).toBeGreaterThan(0.5);
  });
});
