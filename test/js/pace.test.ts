import { expect, it } from "vitest";
import { Pace } from "../../src/js/runtime/pace.ts";

/** The time of so many calls. Each way's cost is a function of how often it has run, and of the call's number. */
function simulate(pace, calls, plain, compiled) {
  const runs = { plain: 0, compiled: 0 };
  let total = 0;
  for (let call = 0; call < calls; call++) {
    const isSkipped = pace.skips-- > 0;
    const isCompiled = !isSkipped && pace.wantsCompiled;
    const time = isCompiled ? compiled(runs.compiled++, call) : plain(runs.plain++, call);
    total += time;
    if (isCompiled) pace.ranCompiled(time);
    else if (!isSkipped) pace.ranPlain(time);
  }
  return { total, ...runs };
}

const steady = (time) => () => time;

it("settles on the quicker way within a few calls", () => {
  expect(simulate(new Pace(), 20, steady(100), steady(10)).plain).toBe(1);
  expect(simulate(new Pace(), 20, steady(10), steady(100)).compiled).toBe(1);
  expect(simulate(new Pace(), 20, steady(10), steady(12)).compiled).toBeLessThanOrEqual(3);
});

it.each([0.0005, 0.02, 5, 800])("loses little in the long run, whichever is quicker, at %s ms", (time) => {
  const calls = Math.max(2000, Math.min(2e6, 1000 / time));
  for (const ratio of [0.05, 0.5, 0.9, 1.1, 2, 20]) {
    const compiled = Math.max(0.003, time * ratio);
    const { total } = simulate(new Pace(), calls, steady(time), steady(compiled));
    expect(total / calls / Math.min(time, compiled)).toBeLessThan(1.07);
  }
});

it("allows for the engine's warming up, on either side", () => {
  const warming = (time) => (runs) => time * ([2.5, 1.4][runs] ?? 1);
  expect(simulate(new Pace(), 30, warming(10), steady(13)).compiled).toBeLessThan(8);
  expect(simulate(new Pace(), 30, steady(13), warming(10)).plain).toBeLessThan(8);
});

it("changes its mind when the data change", () => {
  const { total } = simulate(new Pace(), 3000, (_, call) => (call < 100 ? 40 : 2), steady(10));
  expect(total / 3000).toBeLessThan(3.5);
});

it("starts from the times of an earlier process", () => {
  const after = (plain, compiled) => {
    const first = new Pace();
    simulate(first, 10, plain, compiled);
    return simulate(new Pace(first.times), 10, plain, compiled);
  };
  expect(after(steady(100), steady(10)).plain).toBe(0);
  expect(after(steady(10), steady(100)).compiled).toBe(0);
});

it("does not hold one bad measurement against the code for ever", () => {
  let [times, compiled] = [[10, 30], 0];
  for (let process = 0; process < 8; process++) {
    const pace = new Pace(times);
    ({ compiled } = simulate(pace, 4, steady(10), steady(1)));
    ({ times } = pace);
  }
  expect(compiled).toBe(4);
});

it("checks a time that a busy machine gave, unless the code leads clearly", () => {
  expect(simulate(new Pace([70]), 10, steady(10), steady(20)).compiled).toBe(2);
  expect(simulate(new Pace([70]), 10, steady(70), steady(10)).plain).toBe(0);
});

it("wastes little on code that keeps giving up", () => {
  const pace = new Pace();
  let attempts = 0;
  for (let call = 0; call < 1000; call++) {
    if (pace.wantsCompiled) attempts++;
    if (pace.wantsCompiled) pace.wasted(8, true);
    pace.ranPlain(10);
  }
  expect(attempts * 8).toBeLessThan(0.06 * 1000 * 10);
});
