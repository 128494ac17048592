import { expect, it } from "vitest";
import {
  type BandNode,
  descendantsOf,
  distribute,
  fullTiles,
  fuse,
  generateAst,
  IntegerSet,
  interchange,
  isolate,
  outerSchedule,
  parseScheduleTree,
  printC,
  replaceNode,
  type ScheduleNode,
  skew,
  splitBand,
  stripMine,
  tile,
  UnionRelation,
} from "../../../src/presburger.ts";
import { interpret, spell } from "../ast/interpret.ts";

const tree = parseScheduleTree(`
domain: "[n] -> { A[i, j] : 0 <= j <= i < n; B[i, j] : 0 <= i, j < n }"
child:
  schedule: "[{ A[i, j] -> [i]; B[i, j] -> [i] }, { A[i, j] -> [j]; B[i, j] -> [j] }]"
  permutable: 1
  coincident: [ 1, 0 ]
  child:
    sequence:
    - filter: "{ A[i, j] }"
    - filter: "{ B[i, j] }"
`);
const band = tree.child as BandNode;
const N = 8;

type Key = (i: number, j: number, statement: number) => number[];

function sortedBy(key: Key) {
  const instances: { text: string; key: number[] }[] = [];
  for (let i = 0; i < N; i++) {
    for (let j = 0; j < N; j++) {
      if (j <= i) instances.push({ text: `A(${i},${j})`, key: key(i, j, 0) });
      instances.push({ text: `B(${i},${j})`, key: key(i, j, 1) });
    }
  }
  return instances
    .sort((a, b) => a.key.map((value, at) => value - b.key[at]).find(Boolean) ?? 0)
    .map(({ text }) => text);
}

const astWith = (node: ScheduleNode) => generateAst(replaceNode(tree, band, node));
const tiled: Key = (i, j, s) => [Math.floor(i / 3), Math.floor(j / 2), i, j, s];

it.each<[string, () => ScheduleNode, Key]>([
  ["tile", () => tile(band, [3, 2]), tiled],
  ["isolate", () => isolate(tile(band, [3, 2]), fullTiles(tree, band, [3, 2]), "separate"), tiled],
  ["interchange", () => interchange(band, [1, 0]), (i, j, s) => [j, i, s]],
  ["skew", () => skew(band, 0, 1, 2), (i, j, s) => [i + 2 * j, j, s]],
  ["stripMine", () => stripMine(band, 1, 3), (i, j, s) => [i, j, s]],
  [
    "stripMine and interchange",
    () => interchange(stripMine(band, 1, 3), [1, 0, 2]),
    (i, j, s) => [Math.floor(j / 3), i, j, s],
  ],
  ["splitBand", () => splitBand(band, 1), (i, j, s) => [i, j, s]],
  ["distribute", () => distribute(band), (i, j, s) => [s, i, j]],
  ["fuse", () => fuse(distribute(band)), (i, j, s) => [i, j, s]],
  ["fuse one member", () => fuse(distribute(band), 1), (i, j, s) => [i, s, j]],
])("%s gives the order that it promises", (_, transform, key) => {
  expect(interpret(astWith(transform()), { n: BigInt(N) }).map(spell)).toEqual(sortedBy(key));
});

it("finds the full tiles, whose loops then have constant lengths", () => {
  const full = fullTiles(tree, band, [4, 4]);
  expect(full.isEqual(IntegerSet.parse("[n] -> { [a, b] : a, b >= 0 and 4a + 3 < n and 4b + 3 < n }"))).toBe(true);
  expect(printC(astWith(isolate(tile(band, [4, 4]), full)))).toMatch(/c2 <= 4 \* c0 \+ 3;.*\n.*c3 <= 4 \* c1 \+ 3;/);
});

it("keeps only the marks that still hold", () => {
  const marks = ({ members, permutable }: BandNode) => [
    permutable ?? false,
    ...members.map(({ coincident }) => coincident ?? false),
  ];
  expect(marks(tile(band, [2, 2]))).toEqual([true, true, false]);
  expect(marks(interchange(band, [1, 0]))).toEqual([true, false, true]);
  expect(marks(skew(band, 0, 1, 1))).toEqual([true, false, false]);
  expect(marks(skew(band, 1, 0, -1))).toEqual([false, true, false]);
  expect(marks(fuse(distribute(band)))).toEqual([false, false, false]);
});

it("replaces a node deep in a tree, and says what reaches it", () => {
  const split = splitBand(band, 1);
  const spread = replaceNode(replaceNode(tree, band, split), split.child, distribute(split.child as BandNode));
  const last = descendantsOf(spread).filter((node) => node.kind === "band")[2];
  const expected = UnionRelation.parse("[n] -> { B[i, j] -> [i] : 0 <= i, j < n }");
  expect(outerSchedule(spread, last).isEqual(expected)).toBe(true);
  const reversed = { ...last, members: [{ schedule: last.members[0].schedule.map((part) => part.scale(-1)) }] };
  const trace = interpret(generateAst(replaceNode(spread, last, reversed)), { n: BigInt(N) });
  expect(trace.map(spell)).toEqual(sortedBy((i, j, s) => [i, s, s === 0 ? j : -j]));
});

it("refuses what makes no sense", () => {
  expect(() => tile(band, [2])).toThrow("expected 2 positive whole sizes");
  expect(() => stripMine(band, 2, 4)).toThrow("has no member 2");
  expect(() => interchange(band, [0, 0])).toThrow("is not an order");
  expect(() => skew(band, 0, 0, 1)).toThrow("by itself");
  expect(() => distribute(splitBand(band, 1))).toThrow("not a sequence or set");
  expect(() => fuse({ kind: "sequence", children: [] })).toThrow("must start with a band");
  expect(() => tile(isolate(band, IntegerSet.parse("{ [i, j] : i > 0 }")), [2, 2])).toThrow("refers to its dimensions");
  expect(() => replaceNode(tree, { ...band }, band)).toThrow("must stand once in the tree, not 0 times");
});
