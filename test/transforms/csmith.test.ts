import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { checkProgram } from "./csmith.ts";

describeWith(["csmith", "clang-22", "lli-22", "/usr/include/csmith"], "Csmith programs keep their checksums", () => {
  const folder = scratchFolder();
  it.for([1, 2, 3])("seed %i", (seed) => {
    const { failures, variants } = checkProgram(seed, folder);
    expect(failures).toEqual([]);
    expect(variants).toBeGreaterThan(10);
  });
});
