import { describe, expect, it } from "vitest";
import { blockUnit, functionUnit, moduleUnit, PassManager, PassRegistry } from "../../src/pass/index.ts";
import { bisectPasses, countStatistics, timePasses } from "../../src/pass/instruments/counters.ts";
import { dumpIR } from "../../src/pass/instruments/dumps.ts";
import { tracePasses } from "../../src/pass/instruments/trace.ts";
import { verifyEach } from "../../src/pass/instruments/verify-each.ts";
import { parsePipeline, printPipeline } from "../../src/pass/pipeline-syntax.ts";
import { verifyPass } from "../../src/pass/verify-passes.ts";
import { recorder, sample } from "./fixtures.ts";

const { log, pass, analysis } = recorder();
const size = { name: "size", unit: functionUnit, run: (fn) => fn.instructions.length, print: (count) => `${count}\n` };

/** A pass that does `action` to the unused instruction of `f`. */
const onUnused = (action, fields = {}) => ({
  name: "edit",
  unit: functionUnit,
  run(fn, context) {
    if (fn.name !== "f") return false;
    return action(fn.entry.first, context) !== false;
  },
  ...fields,
});
const erase = onUnused((unused) => unused.erase());

function report(instrument, ...passes) {
  let text = "";
  log.length = 0;
  new PassManager([instrument((part) => (text += part))]).add(...passes).run(sample());
  return text;
}

describe("tracing", () => {
  const group = { name: "aa", defaultImplementation: () => basic };
  const basic = analysis("basic", { implements: group, cfgOnly: true });
  const trace = (level) =>
    report((write) => tracePasses(level, write), { ...erase, requires: [group, size], preserves: "cfg" });

  it("shows more at each level", () => {
    expect(trace("Arguments")).toBe("Pass Arguments: -passes='function(edit)'\n");
    expect(trace("Structure")).toBe(`${trace("Arguments")}module batch
  function batch
    [basic]
    [size]
    edit
    -- basic
    -- size
`);
    expect(trace("Executions")).toContain(`${trace("Structure")}Computing analysis 'basic' on function 'f'
Computing analysis 'size' on function 'f'
Executing pass 'edit' on function 'f'
Invalidating 'size' on function 'f'
Made modification 'edit' on function 'f'
Freeing 'basic' on function 'f'
`);
    expect(trace("Details")).toContain("  Requires: aa (implemented by basic), size\n  Preserves: cfg\n");
  });
});

describe("counting", () => {
  it("times each pass and analysis", () => {
    const text = report(timePasses, pass("b", { unit: blockUnit, requires: [size] }));
    expect(text).toMatch(/^ +\d+\.\d{4} +[\d.]+% +3 {2}b$/m);
    expect(text).toMatch(/ 2 {2}\[size\]$/m);
  });

  it("sums statistics", () => {
    const counter = pass("counter", { run: (fn, context) => context.count("blocks seen", fn.blockCount) ?? false });
    expect(report(countStatistics, counter)).toContain(" 3 counter - blocks seen\n");
  });

  it("bisects, sparing mandatory passes", () => {
    const text = report((write) => bisectPasses(1, write), pass("p"), pass("must", { mandatory: true }));
    expect(text).toBe("BISECT: running pass (1) p on function 'f'\nBISECT: NOT running pass (2) p on function 'g'\n");
    expect(log).toEqual(["p:f", "must:f", "must:g"]);
  });
});

describe("dumps", () => {
  const dump = (options) => report((write) => dumpIR(options, write), pass("idle"), erase);
  const titles = (options) => dump(options).match(/(?<=IR Dump ).*(?= \*)/g);

  it("show the IR before and after a pass", () => {
    expect(dump({ before: ["edit"] })).toContain("%unused");
    expect(dump({ after: ["edit"] })).not.toContain("%unused");
  });

  it("can be limited to changes, or to functions", () => {
    expect(titles({ changed: true })).toEqual(["After edit on function 'f'"]);
    expect(titles({ before: "all", functions: ["g"] })).toEqual([
      "Before idle on function 'g'",
      "Before edit on function 'g'",
    ]);
  });
});

describe("verifying each pass", () => {
  const check = (subject) => () => report(verifyEach, subject, pass("user", { requires: [size] }));

  it("accepts an honest pass", () => {
    expect(check({ ...erase, requires: [size] })).not.toThrow();
  });

  it.each([
    [{ ...erase, requires: [size], preserves: [size] }, "claims to preserve 'size'"],
    [onUnused((unused) => unused.unlink()), "leaked an instruction ('add')"],
    [onUnused((unused) => unused.clone()), "leaked an instruction ('add')"],
    [onUnused((unused) => unused.fn.addBlock("lost").unlink()), "leaked the block 'lost'"],
    [onUnused((unused) => unused.next.erase()), "left invalid IR"],
    [onUnused((unused) => unused.erase() ?? false), "changed the IR but returned false"],
  ])("names a pass that is not: %#", (subject, message) => {
    expect(check(subject)).toThrow(`pass 'edit' on function 'f' ${message}`);
  });
});

describe("pipeline syntax", () => {
  const times = { name: "times", create: ([count]) => Array(Number(count)).fill(pass("fold")) };
  const passes = [
    pass("fold"),
    pass("tidy", { unit: blockUnit }),
    pass("link", { unit: moduleUnit }),
    times,
    verifyPass,
  ];
  const registry = new PassRegistry().add({ passes, analyses: [size] });
  const roundTrip = (text) => printPipeline(new PassManager().add(...parsePipeline(text, registry)).plan().steps);

  it.each([
    ["", ""],
    ["fold,tidy,link", "function(fold,block(tidy)),link"],
    [" module( function(fold) , function<eager-inv>(block(tidy)) ) ", "function(fold,block(tidy))"],
    ["cgscc(link),function(),times<2>", "link,function(fold,fold)"],
    ["require<size>,print<size>,invalidate<all>", "function(require<size>,print<size>,invalidate<all>)"],
    ["function(fold,verify),verify", "function(fold,verify),verify"],
  ])("reads %j, and prints what it can read back", (text, printed) => {
    expect(roundTrip(text)).toBe(printed);
    expect(roundTrip(printed)).toBe(printed);
  });

  it.each([
    ["link,flod", "1:6: error: unknown pass 'flod'; did you mean 'fold'?"],
    ["print<siez>", "did you mean 'print<size>'?"],
    ["size", "write require<size> or print<size>"],
    ["functoin(fold)", "did you mean 'function'?"],
    ["function(link)", "1:10: error: 'link' works on a module, so it cannot stand in function(...)"],
    ["function(fold", "1:14: error: expected ',' or ')'"],
    ["fold)", "1:5: error: expected ','"],
    ["fold,,link", "1:6: error: expected the name of a pass"],
    ["fold<fast>", "the pass 'fold' takes no parameters"],
  ])("refuses %j", (text, message) => {
    expect(() => parsePipeline(text, registry)).toThrow(message);
  });

  it("refuses a name that no pipeline could hold", () => {
    expect(() => registry.add({ passes: [pass("my pass")] })).toThrow("the name 'my pass' cannot be written");
  });

  it.each([
    [() => JSON.parse("{"), "1:1: error: pass 'make' failed on the parameters <a;b>: "],
    [() => pass("one"), "'create' must return an array of passes"],
    [() => [{ name: "bare" }], "pass 'bare' needs a unit"],
  ])("names a factory that goes wrong: %#", (create, message) => {
    const own = new PassRegistry().add({ passes: [{ name: "make", create }] });
    expect(() => parsePipeline("make<a;b>", own)).toThrow(message);
  });

  it("refuses two passes of one name", () => {
    expect(() => registry.add({ passes: [pass("fold")] })).toThrow("two passes are named 'fold'");
  });
});
