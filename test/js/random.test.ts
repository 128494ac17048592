// LOOPWRIGHT_JS_SEEDS=FIRST:COUNT runs a longer campaign.
import { expect, it } from "vitest";

import { generateArguments, generateSource } from "./generator.ts";
import { built, outcomeOf, parsed, same } from "./helpers.ts";

const { KernelError, kernel, Workspace } = await built();

const [first, count] = (process.env.LOOPWRIGHT_JS_SEEDS ?? "0:12").split(":").map(Number);
const ROUNDS = 3;

it("does what generated kernels do, or declines without a trace", { timeout: count * 20_000 }, () => {
  const faults = [];
  let [compiled, optimised] = [0, 0];
  for (let seed = first; seed < first + count; seed++) {
    const fn = parsed(generateSource(seed));
    const fast = kernel(fn, { strict: true });
    for (let round = 0; round < ROUNDS; round++) {
      const workspace = new Workspace(1 << 22);
      const place = (Type, length) => workspace.array(Type, length);
      const actual = outcomeOf(fast, generateArguments(seed, round, seed % 3 === 0 ? place : undefined));
      const fresh = generateArguments(seed, round);
      const report = fast.lastCall;
      const isRight =
        actual.thrown instanceof KernelError ? same(actual.args, fresh) : same(actual, outcomeOf(fn, fresh));
      const complaint = [report.reason, ...(report.loops ?? []).map(({ message }) => message)].find((text) =>
        /bug|WebAssembly|could not run|settle/.test(text),
      );
      if (!isRight || complaint) faults.push(`seed ${seed}, round ${round}: ${isRight ? complaint : "wrong"}`);
      if (report.compiled) compiled++;
      if (report.loops?.some((loop) => loop.optimised)) optimised++;
    }
  }
  const share = (part) => `${Math.round((100 * part) / (count * ROUNDS))}%`;
  console.log(`${count * ROUNDS} calls: ${share(compiled)} compiled, ${share(optimised)} with an optimised nest`);
  expect(faults).toEqual([]);
  expect(compiled / (count * ROUNDS)).toBeGreaterThan(0.6);
});
