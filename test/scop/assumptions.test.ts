import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { hashesOf, programs, replayAndRun, runWithDriver, UNOPTIMISED } from "./harness.ts";

const source = join(programs, "assumptions.c");
const calls = [...readFileSync(source, "utf8").matchAll(/^(KEEPS|BREAKS)\((\w+)/gm)].map(
  ([, verb, name]) => `${verb.toLowerCase()}_${name}`,
);

describeWith(["clang-22"], "the run-time check", () => {
  const folder = scratchFolder();
  let [expected, replayed] = [[], { found: new Map(), runs: [] }];
  beforeAll(() => {
    expected = runWithDriver(folder, source);
    replayed = replayAndRun(folder, source, UNOPTIMISED);
  }, 120_000);

  it("is made once for each kernel", () => {
    expect(
      [...replayed.found]
        .filter(([, { scops, rejected }]) => scops.length !== 1 || rejected.length > 0)
        .map(([name]) => name),
    ).toEqual([]);
  });

  it.each(calls)("%s", (call) => {
    expect(hashesOf(replayed.runs, call)).toEqual(hashesOf(expected, call));
    expect(replayed.runs.find(({ kernel }) => kernel === call).optimised).toBe(call.startsWith("keeps") ? 1 : 0);
  });
});
