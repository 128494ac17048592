/** Users' trees and files, on nests written as IR. */
import { describe, expect, it } from "vitest";
import * as lw from "../../src/index.ts";
import { checkSchedule, replaceNode, skew, tile } from "../../src/presburger.ts";
import { scheduleExchange } from "../../src/user-schedules/exchange.ts";
import { element, loop, moduleOf, optimise, PRODUCT, recurrence, X86 } from "../optimise/ir-nests.ts";

const DIAGONAL = recurrence([-1, 1]);
const FILE = "module.nest.1.yaml";

function exportedFrom(...body: string[]) {
  const files: Record<string, string> = {};
  const schedules = scheduleExchange({ names: [], read: undefined, write: (name, text) => (files[name] = text) });
  return { ...optimise(moduleOf(X86, ...body), { schedules }), files };
}

function importing(files: Record<string, string>, body: string, options = {}) {
  const schedules = scheduleExchange({ names: Object.keys(files), read: (file) => ({ file, text: files[file] }) });
  return optimise(moduleOf(X86, body), { ...options, schedules });
}

/** A file whose tree has these nodes, each below the last. The first is on line 5. */
function fileOf(statement: string, ...nodes: string[]) {
  const lines = nodes.flatMap((node, at) => [`${"  ".repeat(at + 1)}child:`, `${"  ".repeat(at + 2)}${node}`]);
  return [`version: 1\nschedule:\n  domain: "{ ${statement} }"`, ...lines].join("\n");
}

const bandOf =
  (statement: string) =>
  (...members: string[]) =>
    `schedule: "[${members.map((member) => `{ ${statement} -> [(${member})] }`).join(", ")}]"`;

describe("an exported schedule", () => {
  const { files, remarks } = exportedFrom(PRODUCT);

  it("has the nest's sets, in the same words each time", () => {
    expect(Object.keys(files)).toEqual([FILE]);
    expect(files[FILE]).toMatch(/^version: 1$/m);
    expect(files[FILE]).toMatch(/^reads: .*S0\[i, j, k\] -> a\[i, k\]; S0\[i, j, k\] -> b\[k, j\]/m);
    expect(files[FILE]).toMatch(/^dependences: .*S0\[i, j, k\] -> S0\[i, j, k'\] : .*k < k' < p/m);
    expect(exportedFrom(PRODUCT).files).toEqual(files);
  });

  it("gives the same plan back, also with other names, CRLF and a byte-order mark", () => {
    const saved = `\uFEFF${files[FILE].replace(/\bb\b/g, "right").replace(/\bm\b/g, "width").replaceAll("\n", "\r\n")}`;
    expect(remarks[0]).toMatch(/lanes.*packed/);
    for (const text of [files[FILE], saved])
      expect(importing({ [FILE]: text }, PRODUCT).remarks).toEqual([
        remarks[0].replace(": ", `: by the schedule in ${FILE}; `),
      ]);
  });

  it.each([
    ["domain", PRODUCT.replace("%k, %p", "%k, %i").replace("%j, %m", "%j, %p").replace("%i, %n", "%i, %m")],
    ["reads", PRODUCT.replace("%x.row, %k", "%x.row, %j")],
  ])("is stale once the nest's %s differ", (key, changed) => {
    expect(() => importing(files, changed)).toThrow(/^module.nest.1.yaml:\d+:\d+: error: the nest has changed since/);
    if (key === "reads") expect(() => importing(files, changed)).toThrow(/'reads' would now be/);
  });

  it("gives the same plan back for a nest that is cut into blocks", () => {
    const update = [element("x", "%a", "%i", "%k"), element("y", "%a", "%k", "%j"), element("z", "%a", "%i", "%j")];
    const body = [...update, "%xy = fmul float %x, %y", "%new = fsub float %z, %xy", "store float %new, ptr %z.at"];
    const lu = loop(
      "k",
      0,
      "%n",
      "%past = add nsw i64 %k, 1",
      loop("i", "%past", "%n", loop("j", "%past", "%n", ...body)),
    );
    const { files, remarks } = exportedFrom(lu);
    expect(files[FILE]).toMatch(/filter: .*floor/);
    expect(importing(files, lu).remarks).toEqual([remarks[0].replace(": ", `: by the schedule in ${FILE}; `)]);
  });

  it("finds no nest in a function that has lost it", () => {
    expect(() => importing({ "module.nest.2.yaml": files[FILE] }, PRODUCT)).toThrow(/'nest' has no nest 2/);
  });
});

describe("an imported schedule", () => {
  const S = "S0[i, j]";
  const band = bandOf(S);
  const outcome = (nodes: string[], options = {}) => {
    try {
      return importing({ [FILE]: fileOf(S, ...nodes) }, DIAGONAL, options).remarks[0];
    } catch (error) {
      expect(error).toBeInstanceOf(lw.LocatedError);
      return `${error.location.line}: ${error.reason}`;
    }
  };

  it.each([
    [[band("floor(i/8)", "floor((i + j)/8)", "i", "j")], /order i, j; tiles of i by 8, i\+j by 8/],
    [[band("i - i mod 4", "i mod 4", "j mod 2", "-j")], /order i, j-2\*floor\(j\/2\), -j.*tiles of i by 4/],
    [[band("i"), "mark: lanes 4", band("j")], /4 lanes along j/],
    [["mark: unroll-and-jam 3", band("i", "i + j")], /unroll-and-jam of i by 3.*wavefront/],
    [[], /order i, j/],
  ])("is used: %j", (nodes, remark) => {
    expect(outcome(nodes)).toMatch(/optimised.*: by the schedule in module.nest.1.yaml/);
    expect(outcome(nodes)).toMatch(remark);
  });

  it("has threads where it says, under -lw-parallel", () => {
    const shared = [band("i"), "mark: threads", band("j")];
    const wave = ["mark: wavefront", band("floor(i/8)", "floor((i + j)/8)", "i", "j")];
    for (const nodes of [shared, wave]) expect(outcome(nodes, { parallel: true })).toMatch(/on threads/);
    expect(outcome(shared)).not.toMatch(/on threads/);
    expect(outcome([band("i", "j")], { parallel: true })).not.toMatch(/on threads/);
  });

  const PAIR = /illegal: S0\[i = 0, j = 1\] must run before S0\[i = 1, j = 0\] when .*n = 3.*one element of a, but /;
  it.each([
    [[band("j", "i")], /^5: .*the other way round/],
    [["mark: threads", band("i", "j")], /^5: .*different threads/],
    [["mark: lanes", band("i", "i + j")], /^7: .*nothing here keeps them in that order/],
    [["mark: wavefront", band("i", "j")], /^5: .*earlier tile/],
  ])("is refused with a pair of iterations: %j", (nodes, reason) => {
    expect(outcome(nodes)).toMatch(PAIR);
    expect(outcome(nodes)).toMatch(reason);
  });

  it.each([
    [['filter: "{ S0[i, j] : j != 2 }"'], /^3: this schedule never runs S0\[i = 0, j = 2\] when/],
    [['sequence: [ { filter: "{ S0[i, j] }" }, { filter: "{ S0[0, 0] }" } ]'], /^5: .*runs S0\[i = 0, j = 0\] twice/],
    [["mark: lane", band("i")], /^5: there is no mark 'lane'; did you mean 'lanes'/],
    [["mark: lanes 3", band("i")], /^5: .*power of two/],
    [["mark: unroll-and-jam", band("i")], /^5: expected 2 to 32 copies/],
    [[band("i"), "mark: lanes"], /^7: a mark stands just above the band/],
    [["mark: pack z", band("i")], /^5: the nest has no array 'z'/],
    [["mark: pack a", band("i")], /^5: packing needs a loop marked 'lanes'/],
    [["mark: lanes", band("i"), "mark: threads", band("j")], /^9: no mark can stand inside a loop with lanes/],
    [['schedule: "[q] -> [{ S0[i, j] -> [(i + q)] }]"'], /no parameter 'q'/],
    [[band("i", "floor(j/10000000)")], /^5: .*at most 1048576/],
    [['extension: "{ [] -> T[] }"'], /^5: an extension adds instances/],
    [[band("i +")], /^5: expected/],
  ])("is refused in its place: %j", (nodes, reason) => {
    expect(outcome(nodes)).toMatch(reason);
  });

  it.each([
    ["", /:1:1: error: expected 'version: 1'/],
    ["version: 2\nnovelty: 1", /:1:10: error: this release reads schedules of version 1, not '2'/],
    ["version: 1\nshedule: 1", /:2:1: error: .*did you mean 'schedule'/],
    ["version: 1", /has no 'schedule'/],
    [fileOf("S0[i, j]; T[i]"), /:3:3: error: the nest has no statement T in 1 loops/],
  ])("is malformed: %j", (text, message) => {
    expect(() => importing({ [FILE]: text }, DIAGONAL)).toThrow(message);
  });

  it("may be for a loop inside a nest", () => {
    const files = { "module.nest.1.1.yaml": fileOf(S, band("i", "-j")) };
    expect(importing(files, loop("t", 0, "%p", DIAGONAL)).remarks).toEqual([expect.stringMatching(/by the schedule/)]);
  });
});

describe("applySchedule", () => {
  const prepared = () => {
    const module = moduleOf(X86, DIAGONAL);
    new lw.PassManager().add(lw.canonicaliseLoopsPass).run(module);
    return module;
  };

  it("refuses what checkSchedule refuses, and then changes nothing", () => {
    const fn = prepared().lookup("nest");
    const [scop] = lw.findScops(fn, lw.functionAnalyses(fn)).scops;
    const { tree, dependences } = lw.setsOf(scop);
    const tiled = replaceNode(tree, tree.child, tile(tree.child, [8, 8]));
    const before = lw.printFunction(fn);
    expect(checkSchedule(tree, dependences)).toBeUndefined();
    expect(checkSchedule(tiled, dependences).kind).toBe("order");
    expect(() => lw.applySchedule(scop, tiled)).toThrow(lw.ScheduleError);
    expect(lw.printFunction(fn)).toBe(before);
  });

  it("keeps the dominators, loops and regions up to date in a pass", () => {
    const kept = [lw.dominatorsAnalysis, lw.loopsAnalysis, lw.regionsAnalysis];
    const run = (scop, context) => {
      const { tree } = lw.setsOf(scop);
      const tiled = tile(skew(tree.child, 1, 0, 1), [8, 8]);
      lw.applySchedule(scop, replaceNode(tree, tree.child, tiled), { regions: context.get(lw.regionsAnalysis) });
      return true;
    };
    const module = prepared();
    new lw.PassManager([lw.verifyEach()])
      .add({ name: "tile", unit: lw.scopUnit, requires: kept, preserves: kept, run })
      .run(module);
    const fn = module.lookup("nest");
    expect(lw.functionAnalyses(fn).get(lw.loopsAnalysis).preorder()).toHaveLength(2 + 4);
  });
});
