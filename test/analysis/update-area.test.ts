import { expect, it } from "vitest";
import { updateArea } from "../../src/analysis/index.ts";
import { constInt, eraseBlocks, IRBuilder, i8 } from "../../src/ir/index.ts";
import { analyse, analyseText, cfgText, effort, randomArea, randomSource } from "./helpers.ts";

/** Adds blocks for `edges`, whose other targets are found in `known`. */
function addBlocks(fn, edges, known) {
  const blocks = { ...known, ...Object.fromEntries(Object.keys(edges).map((name) => [name, fn.addBlock(name)])) };
  for (const [name, targets] of Object.entries(edges)) {
    const [first, ...rest] = targets.map((target) => blocks[target]);
    const builder = new IRBuilder(blocks[name]);
    if (rest.length === 0) builder.br(first);
    else {
      const branch = builder.switch(fn.args[1], first);
      for (const [index, target] of rest.entries()) branch.addCase(constInt(i8, index), target);
    }
  }
  return blocks;
}

/** What the loop optimiser does: new code beside the region, behind a check. It may also replace the region. */
function rewrite(region, tag, generated, { keepOriginal }) {
  const { entry: oldEntry, exit } = region;
  const { fn } = oldEntry;
  const [inside, entering, exiting] = [region.blocks(), region.enteringBlocks(), region.exitingBlocks()];
  const edges = {
    [`${tag}check`]: keepOriginal ? [`${tag}new`, "old"] : [`${tag}new`],
    ...generated,
    [`${tag}merge`]: ["exit"],
  };
  const blocks = addBlocks(fn, edges, { old: oldEntry, exit });
  for (const block of exiting) block.terminator.replaceOperand(exit, blocks[`${tag}merge`]);
  for (const block of entering) block.terminator.replaceOperand(oldEntry, blocks[`${tag}check`]);
  if (!keepOriginal) eraseBlocks(inside);
  return { entry: blocks[`${tag}check`], oldEntry, exit };
}

function expectFresh(analyses, fn, context) {
  const fresh = analyse(fn);
  for (const name of Object.keys(fresh)) expect(analyses[name].equals(fresh[name]), `${name} of ${context}`).toBe(true);
  analyses.regions.verify();
}

it("gives what a fresh analysis gives, over several rewrites of random regions", () => {
  let rewrites = 0;
  for (let seed = 0; seed < 400 * effort; seed++) {
    const random = randomSource(seed);
    const analyses = analyseText(
      cfgText({ entry: ["b"], ...randomArea(random, "b", "end", 2 + random(20), random(4)), end: [] }),
    );
    for (const tag of ["x", "y", "z"]) {
      const canonical = random.pick([...analyses.regions.topLevel.preorder().slice(1), undefined]);
      const region = (random(2) === 0 && canonical?.expanded()) || canonical;
      if (region === undefined) continue;
      const generated = randomArea(random, `${tag}new`, `${tag}merge`, 1 + random(8), random(2));
      updateArea(analyses, rewrite(region, tag, generated, { keepOriginal: random(4) > 0 }));
      expectFresh(analyses, analyses.fn, `seed ${seed}, ${tag}`);
      rewrites++;
    }
  }
  expect(rewrites).toBeGreaterThan(800);
});

function chainOfLoops(count) {
  const loops = Array.from({ length: count }, (_, i) => [`h${i}`, [`h${i}`, `h${i + 1}`]]);
  return analyseText(cfgText({ entry: ["h0"], ...Object.fromEntries(loops), [`h${count}`]: [] }));
}

it("looks at no block far from the area, and keeps the objects that survive", () => {
  const analyses = chainOfLoops(100);
  const { named, loops, regions, fn } = analyses;
  const [loop, before] = [loops.loopOf(named.h50), regions.regionOf(named.h49)];
  const area = rewrite(regions.regionOf(named.h50), "x", { xnew: ["xnew", "xmerge"] }, { keepOriginal: true });
  expect(
    ["dominators", "postDominators", "loops", "regions"].filter((name) => analyses[name].equals(analyse(fn)[name])),
  ).toEqual([]);

  const touched = new Set();
  for (const tree of [analyses.dominators, analyses.postDominators]) {
    const { numbers } = tree;
    const get = numbers.get.bind(numbers);
    numbers.get = (block) => touched.add(block) && get(block);
  }
  updateArea(analyses, area);
  expect(touched.size).toBeLessThan(10);
  expectFresh(analyses, fn, "the chain");
  expect(loops.loopOf(named.h50)).toBe(loop);
  expect(before.name).toBe("h49 => xcheck");
});

it("refuses an area that is not single-entry single-exit", () => {
  const analyses = analyseText(cfgText({ entry: ["a", "b"], a: ["b", "end"], b: ["end"], end: [] }));
  const { a, end } = analyses.named;
  expect(() => updateArea(analyses, { entry: a, exit: end })).toThrow("second exit");
});
