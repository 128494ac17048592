import { describe, expect, it } from "vitest";
import { parseModule } from "../../src/ir/index.ts";
import { PassManager, parsePipeline } from "../../src/pass/index.ts";
import { printPipeline } from "../../src/pass/pipeline-syntax.ts";
import { standardRegistry } from "../../src/pipeline/registry.ts";
import { simplifyCFGPass } from "../../src/transforms/simplifycfg.ts";
import { describeWith, run } from "../helpers/oracles.ts";
import { passNames, shapeAfter } from "./support.ts";

const read = (text: string) =>
  printPipeline(new PassManager().add(...parsePipeline(text, standardRegistry())).plan().steps);

describe("LLVM's parameters", () => {
  it.for([
    [
      "function<eager-inv;no-rerun>(sroa<modify-cfg>,early-cse<memssa>,early-cse<>,dce<>)",
      "function(sroa,early-cse,early-cse,dce)",
    ],
    ["cgscc(devirt<4>(inline<only-mandatory>,inline))", "inline<only-mandatory>,inline"],
    ["loop-mssa(licm<no-allowspeculation>,licm<allowspeculation>)", "function(loop(licm<no-allowspeculation>,licm))"],
    ["simplifycfg<no-speculate-blocks;bonus-inst-threshold=1>", "function(simplifycfg<no-speculate-blocks>)"],
    ["simplifycfg<no-speculate-blocks;speculate-blocks>", "function(simplifycfg)"],
    ["invalidate<aa>,verify<loops>", "function(invalidate<aa>,verify<loops>)"],
  ])("%s is read, and printed so that it can be read again", ([text, printed]) => {
    expect(read(text)).toBe(printed);
    expect(read(printed)).toBe(printed);
  });

  it.for([
    ["sroa<modify-cgf>", "the pass 'sroa' has no parameter 'modify-cgf'; did you mean 'modify-cfg'?"],
    ["early-cse<fast>", "has no parameter 'fast'; it has memssa"],
    ["simplifycfg<bonus-inst-threshold=many>", "has no parameter 'bonus-inst-threshold=many'"],
    ["dce,verify<callgraph>", "1:5: error: analysis 'callgraph' cannot be verified"],
    ["verify<domtre>", "did you mean 'verify<domtree>'?"],
  ])("%s is refused", ([text, message]) => {
    expect(() => read(text)).toThrow(message);
  });

  const ir = `define i32 @small(i32 %x) {
      ret i32 %x
    }
    define i32 @forced(i32 %x) alwaysinline {
      ret i32 %x
    }
    define i32 @f(i32 %n, i1 %c) {
      %a = call i32 @small(i32 %n)
      %b = call i32 @forced(i32 %a)
      br label %head
    head:
      %i = phi i32 [0, %0], [%next, %latch]
      %more = icmp slt i32 %i, %b
      br i1 %more, label %body, label %end
    body:
      br i1 %c, label %then, label %latch
    then:
      %square = mul i32 %n, %n
      br label %latch
    latch:
      %step = phi i32 [1, %body], [%square, %then]
      %next = add i32 %i, %step
      br label %head
    end:
      ret i32 %i
    }`;
  it.for(["simplifycfg<no-speculate-blocks>", "licm<no-allowspeculation>", "loop-rotate<no-header-duplication>"])(
    "%s holds the pass back",
    (pass) => {
      expect(shapeAfter(pass, ir)).toBe(shapeAfter("", ir));
      expect(shapeAfter(pass.replace("<no-", "<"), ir)).not.toBe(shapeAfter("", ir));
    },
  );

  it("inline<only-mandatory> takes only alwaysinline", () => {
    expect(shapeAfter("inline<only-mandatory>", ir)).toMatch(/^call br/);
    expect(shapeAfter("inline", ir)).toMatch(/^br/);
  });
});

describeWith(["opt-22"], "LLVM's own pipelines", () => {
  it.for(["O1", "O3", "Oz"])("each pass of ours in %s can be pasted as it is written there", (level) => {
    const args = [`-passes=default<${level}>`, "-print-pipeline-passes", "-disable-output"];
    const elements = run("opt-22", args, { input: "" }).split(/[,()]/);
    const ours = elements.filter((element) => passNames.includes(element.replace(/<.*/, "")));
    expect(ours.length).toBeGreaterThan(20);
    expect(read(ours.join())).toContain("loop(licm");
  });
});

describe("passes that stand for an analysis", () => {
  const ir = "define void @f() {\n  br label %end\nend:\n  ret void\n}";

  it("invalidate<name> drops that result and those that hold it, and changes nothing", () => {
    const dropped: string[] = [];
    const hook = { dropped: ({ name }, _, why) => why === "invalidated" && dropped.push(name) };
    const pipeline = "require<loops>,require<postdomtree>,invalidate<domtree>,verify<loops>,verify<postdomtree>";
    expect(new PassManager([hook]).add(...parsePipeline(pipeline, standardRegistry())).run(parseModule(ir))).toBe(
      false,
    );
    expect(dropped).toEqual(["loops", "domtree"]);
  });

  it("verify<name> catches a result that was wrongly preserved", () => {
    const [before, after] = parsePipeline("require<domtree>,verify<domtree>", standardRegistry());
    const liar = { ...simplifyCFGPass, preserves: "all" } as const;
    expect(() => new PassManager().add(before, liar, after).run(parseModule(ir))).toThrow(
      "pass 'verify<domtree>' failed on function 'f': a fresh result differs",
    );
  });
});
