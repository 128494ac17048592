import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describeWith, loopwright, run, scratchFolder, shared } from "../helpers/oracles.ts";

const cases = join(shared, "cases");

describeWith(["shared", "clang-22"], "programs that invite a wrong model", () => {
  const program = join(scratchFolder(), "program");
  it.each(existsSync(cases) ? readdirSync(cases) : [])(
    "%s prints what it does at -O0",
    { timeout: 120_000 },
    (file) => {
      const outputOf = (compiler, flags) => {
        run(compiler, [...flags, "-ffp-contract=off", join(cases, file), "-o", program]);
        return run(program, []);
      };
      const expected = outputOf("clang-22", ["-O0"]);
      for (const flags of [[], ["-lw-process-unprofitable"]])
        expect(outputOf(process.execPath, [loopwright, "cc", "-O3", "-lw-fatal-errors", ...flags])).toBe(expected);
    },
  );
});
