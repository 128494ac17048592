import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const plugin = (from, body) => `import { functionUnit, i32, parseModule } from "${from}";
export const passes = [{ name: "mine", unit: functionUnit, run(fn, context) { ${body}; return false; } }];`;
const COMPARES = "context.write(String(fn.args[0].type === i32))";

const { attempt, folder } = projectIn(scratchFolder(), {
  "a.ll": "define void @f(i32 %x) { ret void }",
  "by-name.mjs": plugin("loopwright", COMPARES),
  "by-path.mjs": plugin("./node_modules/loopwright/dist/index.js", COMPARES),
  "object.mjs": plugin("loopwright", "throw Object.create(null)"),
  "located.mjs": plugin("loopwright", 'parseModule("nonsense")'),
});
const other = join(folder, "node_modules/loopwright");
for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(other, name), { recursive: true });
symlinkSync(join(root, "node_modules"), join(other, "node_modules"));

it.each([
  ["by-name.mjs", 0, /^true$/],
  ["by-path.mjs", 1, /^loopwright: error: pass 'mine' uses another installation/],
  ["object.mjs", 1, /^loopwright: error: pass 'mine' failed on function 'f': an object was thrown\n$/],
  ["located.mjs", 1, /^<input>:1:1: error: .*pass 'mine' failed on function 'f'\n$/s],
])("beside another installation, %s ends with %i", (file, status, message) => {
  const command = [
    process.execPath,
    loopwright,
    "opt",
    `-load-pass-plugin=${file}`,
    "-passes=mine",
    "-disable-output",
    "a.ll",
  ];
  expect(attempt(command)).toEqual({ status, stdout: "", stderr: expect.stringMatching(message) });
});
