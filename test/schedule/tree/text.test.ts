import { expect, it } from "vitest";
import { descendantsOf, LocatedError, parseScheduleTree, printScheduleTree } from "../../../src/presburger.ts";

const EVERY_NODE = `domain: "[n] -> { G[i] : 0 <= i < n }"
child:
  context: "[n] -> { [] : n > 0 }"
  child:
    schedule: "[{ G[i] -> [(floor(i/4))] }, \\
{ G[i] -> [(i)] }]"
    permutable: 1
    coincident: [ 1, 0 ]
    reduction: [ 0, 1 ]
    options: "[n] -> { separate[0]; isolate[[] -> [t, i]] : 4t + 3 < n; [isolate[] -> unroll[1]] }"
    child:
      guard: "{ [t, i] : t >= 0 }"
      child:
        mark: "a \\"quoted\\" café"
        child:
          contraction: "{ S[i] -> G[i] }"
          expansion: "{ G[i] -> S[i] }"
          child:
            extension: "{ [t, i] -> X[t] }"
            child:
              sequence:
              - filter: "{ X[t] }"
              - filter: "{ S[i] }"
                child:
                  set:
                  - filter: "{ S[i] }"
`;

it("reads every kind of node, and prints it so that it reads back", () => {
  const printed = printScheduleTree(parseScheduleTree(EVERY_NODE));
  const nodes = descendantsOf(parseScheduleTree(printed));
  expect(nodes.map(({ kind }) => kind).join(" ")).toBe(
    "context band guard mark expansion extension sequence filter leaf filter set filter leaf",
  );
  expect(nodes[1]).toMatchObject({
    permutable: true,
    members: [
      { coincident: true, reduction: false, loopType: "separate" },
      { reduction: true, isolatedLoopType: "unroll" },
    ],
  });
  expect(printed).toContain("isolate[[] -> [t, i]]");
  expect(nodes[3]).toMatchObject({ name: 'a "quoted" café' });
});

it("reads CRLF, a byte-order mark and isl's one-line form alike", () => {
  const printed = (text: string) => printScheduleTree(parseScheduleTree(text));
  expect(printed(`\uFEFF${EVERY_NODE.replaceAll("\n", "\r\n")}`)).toBe(printed(EVERY_NODE));
  expect(printed('{ domain: "{ S[] }", child: { sequence: [ { filter: "{ S[] }" } ] } }')).toBe(
    printed('domain: "{ S[] }"\nchild:\n  sequence:\n  - filter: "{ S[] }"'),
  );
});

const under = (node: string) => `domain: "{ S[i] }"\nchild:\n  ${node.replaceAll("\n", "\n  ")}`;
const band = (rest: string) => under(`schedule: "[{ S[i] -> [i] }]"\n${rest}`);

it.each([
  ["", "1:1: error: expected a node"],
  ["d\0o\0", "1:1: error: this is not UTF-8 text"],
  ['mark: "m"', "1:1: error: a schedule tree starts with 'domain'"],
  ['domain: "{ S[i] : i < }"', "1:23: error: expected"],
  ['domain: "{ S[i] : \\\n  i < n }"', "2:7: error:"],
  ["domain: { S }", "1:9: error: expected a string in quotes"],
  ['domain: "{ S[i] }', "1:18: error: Missing closing"],
  [under('shedule: "[]"'), "3:3: error: a node has no key 'shedule'"],
  [under('domain: "{ }"'), "3:3: error: only the root is a 'domain'"],
  [under('sequence:\n- mark: "m"'), "4:5: error: each child of a sequence or set is a 'filter'"],
  [under('guard: "{ [i] }"'), "3:10: error: this has 1 dimensions, but the bands above it have 0"],
  [under('expansion: "{ S[i] -> T[i] }"'), "3:3: error: an 'expansion' needs its 'contraction'"],
  [band("permutable: yes"), "4:15: error: expected 0 or 1"],
  [band("coincident: [ 1, 1 ]"), "4:15: error: the band has 1 members"],
  [band('options: "{ unrol[0] }"'), "4:12: error: an option is atomic[x]"],
  [band('options: "{ unroll[0]; atomic[x] }"'), "4:12: error: member 0 cannot be both unroll and atomic"],
  [band('options: "{ isolate[[a] -> [b]] }"'), "4:12: error: 'isolate' here relates 0 outer dimensions to 1 members"],
])("locates the fault in %j", (text, message) => {
  expect(() => parseScheduleTree(text, "t.st")).toThrow(LocatedError);
  expect(() => parseScheduleTree(text, "t.st")).toThrow(`t.st:${message}`);
});

it.each([300, 3000])("refuses %i nested nodes", (depth) => {
  const text = `{ domain: "{ S[] }", child: ${'{ mark: "m", child: '.repeat(depth)}leaf${" }".repeat(depth + 1)}`;
  expect(() => parseScheduleTree(text)).toThrow("a schedule tree may nest 200 nodes");
});
