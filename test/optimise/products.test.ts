import { beforeAll, describe, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig, runnableCpus, type Verdict } from "../nests/rig.ts";
import { nameOf } from "../nests/runs.ts";
import { DENSE_LAYER, DISTANCES, expectSameBits, MATMUL, RIG_NEEDS } from "./kernels.ts";

const upTo = (last: number) => Array.from({ length: last }, (_, at) => at + 1);

/** Each size in turn takes every value up to two of the widest tile, so no edge is missed whatever its shape. */
const GROUPS = {
  edges: [
    ...upTo(18).flatMap((n) => [1, 8, 65].map((m) => [n, m, 3])),
    ...upTo(260).flatMap((m) => [1, 9].map((n) => [n, m, 2])),
    ...upTo(66).map((p) => [7, 70, p]),
    ...[97, 128, 301].map((p) => [13, 131, p]),
  ].map((sizes, seed) => ({ sizes, seed, data: seed % 3 ? "ordinary" : "special" })),
  empty: [0, 1, -1].flatMap((n) => [0, 1, 40].flatMap((m) => [0, 1].map((p) => ({ sizes: [n, m, p] })))),
  overlapping: [1, 2].flatMap((input) =>
    [0, 1, -1, 12 * 40 - 1].map((gap) => ({ sizes: [12, 40, 5], overlap: [0, input, gap] })),
  ),
  adjacent: [1, 2].map((input) => ({ sizes: [12, 40, 5], overlap: [0, input, 12 * 40] })),
  sharedInputs: [{ sizes: [12, 40, 5], overlap: [1, 2, 0] }],
};
const SOURCES = [MATMUL, DISTANCES, DENSE_LAYER];

describeWith(RIG_NEEDS, "a matrix product, pairwise distances and a dense layer", () => {
  const folder = scratchFolder();
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });

  describe.each(runnableCpus())("for %s", (cpu) => {
    let verdicts: Verdict[];
    beforeAll(() => {
      const runs = Object.entries(GROUPS).flatMap(([group, members]) => members.map((run) => ({ ...run, group })));
      // So small a cache makes a panel one strip wide at some of these sizes and several at others, and tiles the reduction.
      const cases = SOURCES.map((source) => ({ source, runs, options: { l2Bytes: 8192 } }));
      verdicts = rig.check(cases, { flags: [`-march=${cpu}`, "-ffp-contract=off"], level: "-O3" });
    });

    describe.each(SOURCES.map((source, at) => [nameOf(source), at]))("%s", (_, at) => {
      const only = (group) => ({ ...verdicts[at], runs: verdicts[at].runs.filter((run) => run.group === group) });

      it("gets packed register tiles", () => {
        expect(verdicts[at].strategies).toEqual(expect.arrayContaining(["jam", "lanes", "panels", "reduction tiles"]));
      });
      it("keeps its bits around every edge of a tile", () => expectSameBits(only("edges")));
      it("keeps its bits at sizes 0 and 1", () => expectSameBits(only("empty"), "either"));
      it("runs as written when its output overlaps an input", () => expectSameBits(only("overlapping"), "original"));
      it("is still fast when arrays only touch, or inputs coincide", () => {
        expectSameBits(only("adjacent"));
        expectSameBits(only("sharedInputs"));
      });
    });
  });
});
