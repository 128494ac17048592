// `npm run kernels` runs a longer campaign.
import { expect, it } from "vitest";
import { built } from "./helpers.ts";
import { Tally } from "./trials.ts";

const library = await built();

it("does what generated kernels do, or declines without a trace", { timeout: 240_000 }, () => {
  const tally = new Tally();
  for (let seed = 0; seed < 20; seed++) tally.run(seed, library);
  expect(tally.faults).toEqual([]);
  expect(tally.compiled / tally.calls).toBeGreaterThan(0.4);
});
