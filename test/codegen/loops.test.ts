import { describe, expect, it } from "vitest";
import { element, loop, moduleOf, optimise, X86 } from "../optimise/ir-nests.ts";

const square = (name: string, to: string, from: string) => [
  element(`${name}.in`, from, "%i", "%j"),
  element(`${name}.out`, to, "%i", "%j"),
  `%${name} = fmul float %${name}.in, %${name}.in`,
  `store float %${name}, ptr %${name}.out.at`,
];
const sumInto = (type: string, add: string) =>
  loop(
    "j",
    0,
    "%m",
    element("x", "%a", 0, "%j", type),
    element("old", "%b", 0, 0, type),
    `%sum = ${add} ${type} %old, %x`,
    `store ${type} %sum, ptr %old.at`,
  );
const oneRow = (...body: string[]) => loop("j", 0, "%m", ...body).replaceAll("%i,", "0,");

describe("a parallel loop of constant length", () => {
  it.each([2, 4, 8, 16])("becomes vector instructions at %i iterations", (length) => {
    const { ir } = optimise(moduleOf(X86, loop("i", 0, "%n", loop("j", 0, length, ...square("x", "%b", "%a")))));
    expect(ir).toMatch(/fmul <\d+ x float>/);
    expect(ir).toMatch(/store <\d+ x float>/);
  });

  it("does so with a block of statements as its body", () => {
    const body = [...square("x", "%b", "%a"), ...square("y", "%c", "%b").map((line) => line.replace("fmul", "fadd"))];
    const { ir } = optimise(moduleOf(X86, loop("i", 0, "%n", loop("j", 0, 4, ...body))));
    expect(ir).toMatch(/fmul <4 x float>/);
    expect(ir).toMatch(/fadd <4 x float>/);
  });
});

describe("LLVM's parallel-access metadata", () => {
  it("marks an innermost parallel loop that has no lanes, and each access in it", () => {
    const { ir } = optimise(moduleOf(X86, oneRow(...square("x", "%b", "%a"))));
    const [, group] = /!\{!"llvm.loop.parallel_accesses", (!\d+)\}/.exec(ir);
    expect(ir).toContain(`${group} = distinct !{}`);
    expect(ir).toMatch(new RegExp(`load float.*!llvm.access.group ${group}\\b`));
    expect(ir).toMatch(new RegExp(`store float.*!llvm.access.group ${group}\\b`));
  });

  it.each([
    ["a sum of integers", "i32", "add"],
    ["a sum of floats that may be reordered", "float", "fadd fast"],
    ["a sum of floats", "float", "fadd"],
  ])("is not on %s, which gets no lanes either", (_, type, add) => {
    const { remarks, ir } = optimise(moduleOf(X86, sumInto(type, add)));
    expect(remarks).toEqual([expect.stringMatching(/^loop nest optimised/)]);
    expect(ir).not.toMatch(/parallel_accesses|access\.group|<\d+ x /);
  });
});

describe("the guard before a new loop", () => {
  /** The tests that are not at the end of a loop, in a nest that has to run in order. */
  function guardsIn(innerEnd: string) {
    const step = (name: string, column: string) => [
      element(`${name}.x`, "%a", "%i", column),
      element(`${name}.old`, "%b", 0, 0),
      `%${name} = fdiv float %${name}.x, %${name}.old`,
      `store float %${name}, ptr %${name}.old.at`,
    ];
    const inner = loop("j", 0, innerEnd, ...step("each", "%j"));
    const { ir } = optimise(
      moduleOf(X86, loop("i", 0, "%n", "%end = add nsw i64 %i, 1", ...step("first", "0"), inner)),
    );
    const added = /^define .*\.avx2\([^}]*^}/m.exec(ir)[0];
    expect(added.match(/br i1 .*\.loop/g)).toHaveLength(2);
    return added.match(/br i1 (?!.*\.loop)/g).length;
  }

  it("is left out where the loop certainly runs", () => expect(guardsIn("%end")).toBe(1));
  it("stays where it may not", () => expect(guardsIn("%m")).toBe(2));
});
