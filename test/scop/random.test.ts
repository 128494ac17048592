import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { randomKernels } from "./generate.ts";
import { hashesOf, OPTIMISED, replayAndRun, runWithDriver, UNOPTIMISED } from "./harness.ts";

const BATCH = 20;
const batches = Number(process.env.LOOPWRIGHT_TEST_EFFORT ?? 1) * 2;

describeWith(["clang-22"], "models of random nests", () => {
  const folder = scratchFolder();
  it.each(Array.from({ length: batches }, (_, batch) => batch))(
    "do what the nests do, batch %i",
    { timeout: 120_000 },
    (batch) => {
      const source = join(folder, "kernels.c");
      writeFileSync(source, randomKernels(1 + batch * BATCH, BATCH));
      const { runs } = replayAndRun(folder, source, batch % 2 === 0 ? UNOPTIMISED : OPTIMISED);
      expect(hashesOf(runs)).toEqual(hashesOf(runWithDriver(folder, source)));
      const optimised = new Set(runs.filter((run) => run.optimised > 0).map(({ kernel }) => kernel));
      expect(optimised.size).toBeGreaterThan(BATCH / 2);
    },
  );
});
