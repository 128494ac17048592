import { spawnSync } from "node:child_process";
import { DominatorTree, LoopInfo, PostDominatorTree, RegionInfo, ScalarEvolution } from "../../src/analysis/index.ts";
import { parseModule } from "../../src/ir/index.ts";

/** How many times the usual number of random cases to run. */
export const effort = Number(process.env.LOOPWRIGHT_TEST_EFFORT ?? 1);

/** A seeded source of integers below a bound (mulberry32). */
export function randomSource(seed) {
  let state = seed;
  const below = (bound) => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), state | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) % bound;
  };
  return Object.assign(below, { pick: (items) => items[below(items.length)] });
}

/** A function whose block `name` branches to `edges[name]`. The first block is the entry. */
export function cfgText(edges, name = "f") {
  const blocks = Object.entries(edges).map(([block, targets]) => {
    const [first, ...rest] = targets.map((target) => `label %${target}`);
    if (first === undefined) return `${block}:\n  ret void`;
    if (rest.length < 2) return `${block}:\n  br ${rest.length === 0 ? first : `i1 %c, ${first}, ${rest[0]}`}`;
    return `${block}:\n  switch i8 %s, ${first} [${rest.map((label, index) => `i8 ${index}, ${label}`).join(" ")}]`;
  });
  return `define void @${name}(i1 %c, i8 %s) {\n${blocks.join("\n")}\n}\n`;
}

/** Nested branches and loops from `entry` to `exit`, then `stray` edges anywhere. Every block still reaches `exit`. */
export function randomArea(random, entry, exit, size, stray) {
  const edges = { [entry]: [exit] };
  const names = [entry];
  const fresh = (targets) => {
    const name = `${entry}.${names.length}`;
    names.push(name);
    edges[name] = targets;
    return name;
  };
  while (names.length < size) {
    const block = random.pick(names);
    const tail = fresh(edges[block]);
    const shapes = [
      () => [tail],
      () => [fresh([tail]), tail],
      () => [fresh([tail]), fresh([tail])],
      () => [fresh([block]), tail],
      () => [fresh([block, tail])],
      () => [block, ...edges[tail], tail],
    ];
    edges[block] = random.pick(shapes)();
  }
  for (let count = 0; count < stray; count++) edges[random.pick(names)].push(random.pick([...names, exit]));
  return edges;
}

/** With irreducible and endless loops, extra returns and unreachable blocks. */
export function randomCfg(random) {
  const edges = randomArea(random, "b", "end", 1 + random(25), random(4));
  const names = Object.keys(edges);
  for (let count = random(4); count > 0; count--) {
    edges[random.pick(names)] = Array.from({ length: random(3) }, () => random.pick(names));
  }
  return { entry: ["b"], ...edges, end: [] };
}

export function analyse(fn) {
  const dominators = new DominatorTree(fn);
  const postDominators = new PostDominatorTree(fn);
  const loops = new LoopInfo(dominators);
  return { dominators, postDominators, loops, regions: new RegionInfo(dominators, postDominators) };
}

/** The analyses of the text's last function, and its blocks and values by name. */
export function analyseText(text) {
  const fn = parseModule(text).functions.findLast((candidate) => !candidate.isDeclaration);
  const named = Object.fromEntries([...fn.args, ...fn.blocks, ...fn.instructions].map((value) => [value.name, value]));
  const analyses = analyse(fn);
  return { fn, named, ...analyses, se: new ScalarEvolution(analyses.loops) };
}

/** What LLVM's printing passes report. */
export function llvmReport(text, passes, ...flags) {
  const options = { input: text, encoding: "utf8", maxBuffer: 1 << 30 };
  const result = spawnSync("opt-22", [`-passes=${passes}`, "-disable-output", ...flags], options);
  if (result.status !== 0) throw new Error(result.stderr);
  return result.stdout + result.stderr;
}
