import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseModule } from "../src/ir/index.ts";
import { compile } from "../src/wasm/compile.ts";
import { projectIn } from "./helpers/commands.ts";
import { loopwright, root, scratchFolder } from "./helpers/oracles.ts";

const scratch = scratchFolder();
const example = (path: string) => join(root, "examples", path);

describe("the custom pass", () => {
  const input = `define double @f(double %x) {
entry:
  %start = fdiv double %x, 2.0
  br label %loop
loop:
  %last = phi double [ %start, %entry ], [ %next, %loop ]
  %quarter = fdiv nnan double %last, -4.0
  %next = fdiv double %quarter, -3.0
  %again = fcmp ogt double %next, 1.0
  br i1 %again, label %loop, label %exit
exit:
  ret double %next
}`;

  it("replaces only exact divisions in loops, and keeps the result", () => {
    const flags = [`-load-pass-plugin=${example("custom-pass.mjs")}`, "-passes=reciprocals", "-stats", "-verify-each"];
    const { stdout, stderr } = projectIn(scratch).succeed([process.execPath, loopwright, "opt", ...flags], { input });
    expect(stdout.match(/%\w+ = f(mul|div)( nnan)?/g)).toEqual([
      "%start = fdiv",
      "%quarter = fmul nnan",
      "%next = fdiv",
    ]);
    expect(stderr).toMatch(/1 reciprocals.*divisions replaced/);
    const [before, after] = [input, stdout].map((text) => compile(parseModule(text)).exports.f(1e9 / 7));
    expect(after).toBe(before);
  });
});

describe("the tiny language", () => {
  const tiny = [process.execPath, example("tiny-language/main.mjs")];
  const primes = example("tiny-language/primes.tiny");

  it("counts the primes below 100,000", () => {
    expect(projectIn(scratch).succeed([...tiny, primes]).stdout).toBe("21\n9592\n");
  });

  it("prints IR whose variables are in registers", () => {
    const { stdout } = projectIn(scratch).succeed([...tiny, primes, "--ir"]);
    expect(stdout).toContain("phi double");
    expect(stdout).not.toContain("alloca");
  });

  it.each([
    ["(define (main) (print 1)", "a '(' is never closed"],
    ["(define (main) (show 1))", "'show' is not defined"],
    ["(define (main) (+ 1))", "'+' takes 2 operands, not 1"],
  ])("refuses %s", (program, message) => {
    const outcome = projectIn(scratch, { "bad.tiny": program }).attempt([...tiny, "bad.tiny"]);
    expect(outcome).toEqual({ status: 1, stdout: "", stderr: `error: ${message}\n` });
  });
});
