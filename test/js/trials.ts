/** Runs one generated kernel or program both ways. Even seeds are kernels over typed arrays, and odd ones programs. */
import { isDeepStrictEqual } from "node:util";
import { runBothWays } from "./directives.ts";
import { generateArguments, generateSource } from "./generator.ts";
import { outcomeOf, parsed, same } from "./outcomes.ts";
import { generateProgram } from "./programs.ts";

const ROUNDS = 3;

export const sourceOf = (seed) => (seed % 2 ? generateProgram : generateSource)(seed);

function tryKernel(seed, { kernel, KernelError, Workspace }) {
  const fn = parsed(generateSource(seed));
  const fast = kernel(fn, { strict: true });
  return Array.from({ length: ROUNDS }, (_, round) => {
    const workspace = Workspace && seed % 3 === 0 ? new Workspace(1 << 18) : undefined;
    const actual = outcomeOf(fast, generateArguments(seed, round, workspace?.array.bind(workspace)));
    const fresh = generateArguments(seed, round);
    const isRight =
      actual.thrown instanceof KernelError ? same(actual.args, fresh) : same(actual, outcomeOf(fn, fresh));
    return { isRight, report: fast.lastCall };
  });
}

function tryProgram(seed) {
  const { actual, expected, reports } = runBothWays(generateProgram(seed));
  return reports.map((report, round) => ({ isRight: isDeepStrictEqual(actual[round], expected[round]), report }));
}

export class Tally {
  faults = [];
  seeds = 0;
  calls = 0;
  compiled = 0;
  optimised = 0;
  reasons = new Map();

  run(seed, library) {
    this.seeds++;
    for (const [round, { isRight, report }] of (seed % 2 ? tryProgram(seed) : tryKernel(seed, library)).entries()) {
      const complaint = [report.reason, ...(report.loops ?? []).map(({ message }) => message)].find((text) =>
        /bug|WebAssembly|could not run|settle|does not fit/.test(text),
      );
      if (!isRight || complaint) this.faults.push(`seed ${seed}, round ${round}: ${isRight ? complaint : "wrong"}`);
      this.calls++;
      if (report.compiled) this.compiled++;
      if (report.loops?.some((loop) => loop.optimised)) this.optimised++;
      const reasons = report.reason
        ? [report.reason]
        : report.loops.flatMap((loop) => (loop.optimised ? [] : loop.message));
      for (const reason of reasons.map((text) => text.replace(/^`.*?` |;.*/, "")))
        this.reasons.set(reason, (this.reasons.get(reason) ?? 0) + 1);
    }
  }

  toString() {
    const { seeds, faults, calls, compiled, optimised } = this;
    return `${seeds} kernels, ${faults.length} faults; of ${calls} calls ${compiled} ran compiled, ${optimised} with an optimised nest`;
  }
}
