import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

/** Counts the scripts that start from bytecode, and those that do not. */
const SPY = `import vm from "node:vm";
const counts = { accepted: 0, compiled: 0 };
vm.Script = class extends vm.Script {
  constructor(...args) {
    super(...args);
    counts[this.cachedDataRejected === false ? "accepted" : "compiled"]++;
  }
};
process.on("exit", () => console.log(JSON.stringify(counts)));`;

function scriptsOf(...args) {
  const spy = `--import=data:text/javascript,${encodeURIComponent(SPY)}`;
  const input = "define void @f() {\n  ret void\n}\n";
  const command = [spy, "dist/loopwright.cjs", "opt", "-disable-output", ...args];
  return JSON.parse(execFileSync(process.execPath, command, { input, encoding: "utf8" }));
}

test("opt starts from bytecode, and loads the optimiser only when it needs it", () => {
  const [checking, optimising] = [scriptsOf("-passes=verify"), scriptsOf("-O3")];
  expect([checking.compiled, optimising.compiled]).toEqual([0, 0]);
  expect(optimising.accepted).toBeGreaterThan(checking.accepted);
});
