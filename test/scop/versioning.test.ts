import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { DominatorTree, LoopInfo, loopsAnalysis, RegionInfo } from "../../src/analysis/index.ts";
import { versionScop } from "../../src/codegen/versioning/version-scop.ts";
import { constInt, i64, parseModule, printFunction, printModule, verifyFunction } from "../../src/ir/index.ts";
import { functionAnalyses } from "../../src/pass/index.ts";
import { findScops } from "../../src/scop/find.ts";
import { canonicaliseLoops } from "../../src/transforms/canonicalise.ts";
import { describeWith, run, scratchFolder, shared } from "../helpers/oracles.ts";
import { replay } from "./replay.ts";

/** Replays each SCoP, and compares the analyses that were kept up to date with fresh ones. Gives their number. */
function versionAll(fn, order = (scops) => scops) {
  const analyses = functionAnalyses(fn);
  const { scops } = findScops(fn, analyses);
  const loops = analyses.get(loopsAnalysis);
  const regions = new RegionInfo(loops.dominators);
  for (const scop of order(scops)) {
    replay(scop, { regions });
    verifyFunction(fn);
    const dominators = new DominatorTree(fn);
    expect([
      dominators.equals(loops.dominators),
      new LoopInfo(dominators).equals(loops),
      new RegionInfo(dominators).equals(regions),
    ]).toEqual([true, true, true]);
  }
  return scops.length;
}

/** The first loop's sum is the second's bound. The second has an error exit, and a slot with lifetime markers. */
const CHAINED = `
declare void @other()
declare void @abort() noreturn
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i64 @f(i64 %n, i64 %room, ptr %a) {
entry:
  %slot = alloca [2 x i64]
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first.body ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %first.body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %first.body, label %between
first.body:
  %from = getelementptr i64, ptr %a, i64 %i
  %x = load i64, ptr %from
  %sum.next = add i64 %sum, %x
  %i.next = add nsw i64 %i, 1
  br label %first
between:
  call void @other()
  %end = add nsw i64 %sum, 1
  br label %second
second:
  %j = phi i64 [ 0, %between ], [ %j.next, %second.body ]
  %again = icmp slt i64 %j, %end
  br i1 %again, label %test, label %done
test:
  %fits = icmp ult i64 %j, %room
  br i1 %fits, label %second.body, label %fail
second.body:
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i64 %j, ptr %slot
  %y = load i64, ptr %slot
  %to = getelementptr i64, ptr %a, i64 %j
  store i64 %y, ptr %to
  call void @llvm.lifetime.end.p0(ptr %slot)
  %j.next = add nsw i64 %j, 1
  br label %second
fail:
  call void @abort()
  unreachable
done:
  ret i64 %j
}`;

describe("versioning", () => {
  it.each([
    ["in order", (scops) => scops],
    ["last first", (scops) => scops.toReversed()],
  ])("takes SCoPs that feed each other %s", (_, order) => {
    const fn = parseModule(CHAINED).getFunction("f");
    expect(versionAll(fn, order)).toBe(2);
    // The new loops have a private copy of the slot, so the original ones keep its markers.
    expect(printFunction(fn)).toContain("lifetime.start");
  });

  // Three nests within a loop, each with an error exit to the block that `target` names.
  const withErrors = (target) => {
    const nest = (k) => `
start${k}:
  call void @other()
  br label %loop${k}
loop${k}:
  %i${k} = phi i64 [ 0, %start${k} ], [ %next${k}, %body${k} ]
  %more${k} = icmp slt i64 %i${k}, %n
  br i1 %more${k}, label %test${k}, label %start${k + 1}
test${k}:
  %fits${k} = icmp ult i64 %i${k}, %room
  br i1 %fits${k}, label %body${k}, label %${target(k)}
body${k}:
  %to${k} = getelementptr i64, ptr %a, i64 %i${k}
  store i64 ${k}, ptr %to${k}
  %next${k} = add nsw i64 %i${k}, 1
  br label %loop${k}`;
    const fail = (k) => `\nfail${k}:\n  call void @abort()\n  unreachable`;
    return `declare void @other()
declare i1 @again()
declare void @abort() noreturn
define void @f(i64 %n, i64 %room, ptr %a) {
entry:
  br label %start0${[0, 1, 2].map((k) => nest(k) + (target(k) === `fail${k}` ? fail(k) : "")).join("")}
start3:
  %repeat = call i1 @again()
  br i1 %repeat, label %start0, label %end
end:
  br label %return
return:
  ret void
}`;
  };

  it.each([
    ["a block each", (k) => `fail${k}`, 0],
    ["one block", () => "fail0", 1],
    ["the function's return", () => "return", 1],
  ])("does not look at the whole function for each nest, when errors go to %s", (_, target, recomputations) => {
    const fn = parseModule(withErrors(target)).getFunction("f");
    const analyses = functionAnalyses(fn);
    const { scops } = findScops(fn, analyses);
    const loops = analyses.get(loopsAnalysis);
    const recompute = vi.spyOn(loops.dominators, "recompute");
    expect(scops.map(({ extent }) => extent.errorEdges.length)).toEqual([1, 1, 1]);
    for (const scop of scops) {
      replay(scop, {});
      const dominators = new DominatorTree(fn);
      expect([dominators.equals(loops.dominators), new LoopInfo(dominators).equals(loops)]).toEqual([true, true]);
    }
    expect(recompute).toHaveBeenCalledTimes(recomputations);
  });

  it("asks whether the work is worth while before any other test", () => {
    const fn = parseModule(CHAINED).getFunction("f");
    const scop = findScops(fn, functionAnalyses(fn)).scops[1];
    const site = versionScop(scop, {
      worthwhile: ({ builder }, [size]) => builder.icmp("sgt", size, constInt(i64, 99), "worthwhile"),
    });
    site.finish(new Map([...scop.results.values()].map((array) => [array, constInt(i64, 0)])));
    const { entry } = scop.extent;
    expect(entry.instructions.filter(({ opcode }) => opcode === "icmp").map(({ name }) => name)).toEqual([
      "worthwhile",
    ]);
    expect(entry.terminator.condition.name).toBe("worthwhile");
  });
});

describeWith(["shared", "opt-22"], "versioning the loops of Polly's tests", () => {
  const folder = scratchFolder();
  it("leaves valid functions and current analyses", { timeout: 240_000 }, () => {
    const corpus = join(shared, "llvm-tests", "polly");
    const files = readdirSync(corpus, { recursive: true })
      .filter((file) => file.endsWith(".ll"))
      .sort();
    const step = Math.ceil(4 / Number(process.env.LOOPWRIGHT_TEST_EFFORT ?? 1));
    const chosen = files.filter((_, at) => at % step === 0);
    let modelled = 0;
    for (const file of chosen) {
      const module = parseModule(readFileSync(join(corpus, file)), { file });
      const functions = module.functions.filter((fn) => !fn.isDeclaration);
      for (const fn of functions) canonicaliseLoops(fn);
      if (functions.reduce((count, fn) => count + versionAll(fn), 0) === 0 || modelled++ % 8 !== 0) continue;
      writeFileSync(join(folder, "versioned.ll"), printModule(module));
      run("opt-22", ["-passes=verify", "-disable-output", join(folder, "versioned.ll")]);
    }
    expect(modelled / chosen.length).toBeGreaterThan(0.7);
  });
});
