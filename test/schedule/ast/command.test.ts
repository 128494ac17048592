import { expect, it } from "vitest";
import { projectIn } from "../../helpers/commands.ts";
import { loopwright, scratchFolder } from "../../helpers/oracles.ts";

const scratch = scratchFolder();
const ast = [process.execPath, loopwright, "ast"];
const TREE = 'domain: "[n] -> { S[i] : 0 <= i < n }"\n';
const LOOP = "for (int c0 = 0; c0 < n; c0 += 1)\n  S(c0);\n";

it("prints the loops of a file, or of standard input", () => {
  const project = projectIn(scratch, { "é tree.st": `\uFEFF${TREE.replace("\n", "\r\n")}` });
  expect(project.succeed([...ast, "é tree.st"]).stdout).toBe(LOOP);
  project.succeed([...ast, "-", "-o", "loops.c"], { input: TREE });
  expect(project.read("loops.c")).toBe(LOOP);
});

it.each([
  ['domain: "{ S[i] : i < }"', [], "t.st:1:23: error: expected"],
  ['domain: "{ S[i] }"', [], "t.st: S has no first instance"],
  [TREE, ["-budget=5"], "t.st: the budget of 5 steps is exhausted"],
])("refuses %j %j and keeps the old output", (text, flags, message) => {
  const project = projectIn(scratch, { "t.st": text, "loops.c": "old" });
  const { status, stderr } = project.attempt([...ast, "t.st", "-o", "loops.c", ...flags]);
  expect(stderr).toContain(message);
  expect([status, project.read("loops.c")]).toEqual([1, "old"]);
});
