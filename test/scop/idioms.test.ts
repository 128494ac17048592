import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";
import { hashesOf, kernelsIn, OPTIMISED, programs, replayAndRun, runWithDriver, UNOPTIMISED } from "./harness.ts";

/** In these an address depends on data, so one subscript cannot be known. */
const WITH_UNKNOWN_SUBSCRIPT = ["scatter", "histogram"];
/**
 * `-O2` turns a loop of two iterations into flags, a time loop's test into one for equality, and the fields of a struct
 * into offsets or vectors.
 */
const PARTLY_MODELLED_AFTER_O2 = [
  "optional",
  "in_pairs",
  "pooled",
  "swapping",
  "alternating",
  "padded_strip",
  "exchanged",
  "by_value",
];

function hasUnknownSubscript({ statements }) {
  return statements.some(({ operations }) => operations.some(({ access }) => access?.subscripts.includes(undefined)));
}

for (const file of ["idioms.c", "idioms.cpp"]) {
  const source = join(programs, file);
  describeWith(["clang-22"], file, () => {
    const folder = scratchFolder();
    let expected = [];
    beforeAll(() => {
      expected = runWithDriver(folder, source);
    }, 120_000);

    for (const [form, flags] of Object.entries({ "as clang emits it": UNOPTIMISED, "after -O2": OPTIMISED })) {
      describe(form, () => {
        let replayed = { found: new Map(), runs: [] };
        beforeAll(() => {
          replayed = replayAndRun(folder, source, flags);
        }, 120_000);

        it.each(kernelsIn(source))("$title", ({ name }) => {
          expect(hashesOf(expected, name)).not.toEqual([]);
          expect(hashesOf(replayed.runs, name)).toEqual(hashesOf(expected, name));
          if (flags === OPTIMISED && PARTLY_MODELLED_AFTER_O2.includes(name)) return;
          const { scops, rejected } = replayed.found.get(name);
          expect(rejected.map(({ reason }) => reason.message)).toEqual([]);
          expect(scops.map(hasUnknownSubscript)).toEqual([WITH_UNKNOWN_SUBSCRIPT.includes(name)]);
          expect(replayed.runs.find(({ kernel }) => kernel === name).optimised).toBe(1);
        });
      });
    }
  });

  it(`lists every idiom of ${file} in the documentation`, () => {
    const page = readFileSync(join(root, "docs", "coverage.md"), "utf8");
    expect(kernelsIn(source).filter(({ title }) => !page.includes(`| ${title} |`))).toEqual([]);
  });
}
