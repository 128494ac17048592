import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { eraseBlocks, parseModule } from "../../src/ir/index.ts";
import {
  blockUnit,
  FunctionPassManager,
  functionAnalyses,
  functionUnit,
  moduleUnit,
  PassError,
  PassManager,
  requireAnalysis,
} from "../../src/pass/index.ts";
import { targetAnalysis } from "../../src/target/target-analysis.ts";
import { planOf, recorder, sample } from "./fixtures.ts";

const { log, pass, analysis, trace } = recorder();

describe("batching", () => {
  it("finishes one function, and one block, before the next, and skips declarations", () => {
    const passes = [pass("p"), pass("b1", { unit: blockUnit }), pass("b2", { unit: blockUnit }), pass("q")];
    expect(trace(passes, sample())).toBe("p:f b1:a b2:a b1:b b2:b q:f p:g b1:c b2:c q:g");
  });

  it("closes a batch at a module pass", () => {
    expect(trace([pass("p"), pass("m", { unit: moduleUnit }), pass("q")], sample())).toBe(
      "p:f p:g m:sample.ll q:f q:g",
    );
  });

  it("says whether anything changed", () => {
    expect(new PassManager().add(pass("p")).run(sample())).toBe(false);
    expect(new PassManager().add(pass("b", { unit: blockUnit, changes: true }), pass("p")).run(sample())).toBe(true);
  });

  it("leaves optnone functions to mandatory passes", () => {
    const module = parseModule("define void @f() noinline optnone {\n ret void\n}");
    expect(trace([pass("p"), pass("must", { mandatory: true })], module)).toBe("must:f");
  });

  it("passes over deleted blocks and functions", () => {
    const module = parseModule(
      `define void @f() {\na: ret void\nb: ret void\nc: ret void\n}\ndefine void @g() {\nd: ret void\n}`,
    );
    const cut = {
      name: "cut",
      unit: blockUnit,
      run(block) {
        if (block.name === "a") module.getFunction("g").erase();
        eraseBlocks([block.next ?? block]);
        return true;
      },
    };
    expect(trace([cut, pass("see", { unit: blockUnit }), pass("p")], module)).toBe("see:a p:f");
  });

  it("follows a part into the new analysis that lists it", () => {
    const parts = { name: "parts", unit: functionUnit, run: (fn) => fn.blocks.map((block) => ({ block })) };
    const unit = {
      name: "part",
      level: "inner",
      requires: [parts],
      describe: (part) => part.block.name,
      list: (_, analyses) => analyses.get(parts),
      refresh: (old, _, analyses) => analyses.get(parts).find((part) => part.block === old.block),
    };
    const current = [];
    const check = pass("check", { unit, run: (part, context) => current.push(context.get(parts).includes(part)) > 0 });
    trace([check, check]);
    expect(current).toEqual([true, true, true, true]);
  });
});

describe("analyses", () => {
  const dom = analysis("dom", { cfgOnly: true });
  const values = analysis("values");
  const both = pass("both", { requires: [dom, values] });

  it("are computed for their first user and freed after their last", () => {
    const user = pass("user", { requires: [dom] });
    expect(trace([pass("p"), user, user, pass("q")])).toBe("p:f +dom:f user:f user:f -dom q:f");
  });

  it.each([
    [undefined, "-dom -values +dom:f +values:f "],
    ["all", ""],
    ["cfg", "-values +values:f "],
    [[values], "-dom +dom:f "],
    [["cfg", values], ""],
  ])("are computed again unless preserved: %j", (preserves, between) => {
    const change = pass("change", { changes: true, preserves });
    expect(trace([both, change, both])).toBe(`+dom:f +values:f both:f change:f ${between}both:f -dom -values`);
  });

  it("outlive a pass that changed nothing", () => {
    expect(trace([both, pass("idle"), both])).toBe("+dom:f +values:f both:f idle:f both:f -dom -values");
  });

  it("keep a transitive input alive, and only that", () => {
    const loops = analysis("loops", { requires: [values], requiresTransitive: [dom] });
    expect(trace([pass("user", { requires: [loops] })])).toBe("+values:f +dom:f +loops:f -values user:f -loops -dom");
  });

  it("go when a transitive input does, even if preserved", () => {
    const loops = analysis("loops", { requiresTransitive: [dom] });
    const user = pass("user", { requires: [loops], changes: true, preserves: [loops] });
    expect(trace([user, user])).toBe("+dom:f +loops:f user:f -loops -dom +dom:f +loops:f user:f -loops -dom");
  });

  it("of an outer level live until the batch ends", () => {
    const calls = analysis("calls", { unit: moduleUnit });
    const passes = [pass("b", { unit: blockUnit, requires: [dom, calls] }), pass("p"), pass("m", { unit: moduleUnit })];
    expect(trace(passes)).toBe("+calls:m +dom:f b:a b:b -dom p:f -calls m:m");
  });

  it("of an outer level are never stale inside a batch", () => {
    const user = pass("b", { unit: blockUnit, requires: [values], changes: true });
    expect(trace([user])).toBe("+values:f b:a -values +values:f b:b -values");
  });

  it("of a block live for that block", () => {
    const size = analysis("size", { unit: blockUnit });
    expect(trace([pass("b", { unit: blockUnit, requires: [size] })])).toBe("+size:a b:a -size +size:b b:b -size");
  });

  it("can be had only if at hand", () => {
    const seen = [];
    const peek = pass("peek", { run: (_, context) => seen.push(context.getIfAvailable(dom)?.name) < 0 });
    trace([peek, both, peek, both, peek]);
    expect(seen).toEqual([undefined, "dom", undefined]);
  });

  it("that are immutable are set up once, at the top, and never dropped", () => {
    const layout = analysis("layout", { unit: moduleUnit, immutable: true });
    const passes = [pass("m", { unit: moduleUnit, changes: true }), pass("p", { requires: [layout], changes: true })];
    expect(trace(passes, sample())).toBe("+layout:sample.ll m:sample.ll p:f p:g");
  });

  it("tell of the target, and of each function's vectors", () => {
    const module = parseModule(`target triple = "x86_64-unknown-linux-gnu"
      define void @f() { ret void }
      define void @g() "target-features"="+avx" { ret void }`);
    const seen = [];
    const run = (fn, context) => {
      const target = context.get(targetAnalysis);
      return seen.push(`${target.architecture} ${target.vectorBits(fn)}`) < 0;
    };
    new PassManager().add(pass("p", { requires: [targetAnalysis], run })).run(module);
    expect(seen).toEqual(["x86_64 128", "x86_64 256"]);
  });

  it("of a group come from the implementation last added, or the default", () => {
    const group = { name: "aa", defaultImplementation: () => basic };
    const [basic, typed, scoped] = ["basic", "typed", "scoped"].map((name) => analysis(name, { implements: group }));
    const seen = [];
    const user = pass("user", { requires: [group], run: (_, context) => seen.push(context.get(group).name) < 0 });
    trace([user, requireAnalysis(typed), user, requireAnalysis(scoped), requireAnalysis(basic), user]);
    expect(seen).toEqual(["basic", "typed", "basic"]);
  });

  it("of any function are open to a module pass, until it ends", () => {
    const run = (module, context) => {
      const analyses = () => context.analysesOf(module.getFunction("f"));
      expect(analyses().get(dom)).toBe(analyses().get(dom));
      return false;
    };
    expect(trace([pass("m", { unit: moduleUnit, run }), pass("p")])).toBe("+dom:f -dom p:f");
  });

  it("can be had on demand, outside a pipeline", () => {
    const analyses = functionAnalyses(sample().getFunction("f"));
    const [oldDom, oldValues] = [analyses.get(dom), analyses.get(values)];
    expect(analyses.run(pass("b", { unit: blockUnit, changes: true, preserves: "cfg" }))).toBe(true);
    expect(analyses.get(dom)).toBe(oldDom);
    expect(analyses.get(values)).not.toBe(oldValues);
    analyses.invalidate();
    expect(analyses.getIfAvailable(dom)).toBeUndefined();
  });

  it("are shown in the plan where they are computed and freed", () => {
    const calls = analysis("calls", { unit: moduleUnit });
    const first = pass("first", { requires: [dom, calls], preserves: "cfg" });
    expect(planOf(first, pass("inner", { unit: blockUnit, requires: [dom, values] }), both)).toBe(`module batch
  [calls]
  function batch
    [dom]
    first
    [values]
    block batch
      inner
    [dom]
    [values]
    both
    -- dom
    -- values
  -- calls
`);
  });

  it("are always fresh, and each is released once, in any pipeline", () => {
    const units = [moduleUnit, functionUnit, blockUnit];
    const some = fc.subarray([0, 1, 2, 3, 4]);
    const passShape = fc.record({ level: fc.nat(2), requires: some, preserves: some, changes: fc.boolean() });
    const analysisShape = fc.record({ level: fc.nat(2), inputs: some });
    const shapes = [fc.array(analysisShape, { minLength: 5, maxLength: 5 }), fc.array(passShape, { maxLength: 8 })];
    const property = fc.property(...shapes, (analysisShapes, passShapes) => {
      const live = new Set();
      const all = [];
      const pick = (indices, level) => indices.map((i) => all[i]).filter((a) => a && units.indexOf(a.unit) <= level);
      for (const [index, { level, inputs }] of analysisShapes.entries()) {
        const requiresTransitive = pick(inputs, level);
        const run = (_, context) => {
          const result = { index, stale: false, inputs: requiresTransitive.map((key) => context.get(key)) };
          live.add(result);
          return result;
        };
        const release = (result) => expect(live.delete(result)).toBe(true);
        all.push({ name: `a${index}`, unit: units[level], requiresTransitive, run, release });
      }
      const isSound = (result) => live.has(result) && !result.stale && result.inputs.every(isSound);
      const passes = passShapes.map(({ level, requires, preserves, changes }) => ({
        name: "p",
        unit: units[level],
        requires: pick(requires, level),
        preserves: pick(preserves, 2),
        run(_, context) {
          for (const key of this.requires) expect(isSound(context.get(key))).toBe(true);
          for (const result of live) result.stale ||= changes && !preserves.includes(result.index);
          return changes;
        },
      }));
      new PassManager().add(...passes).run(sample());
      expect(live.size).toBe(0);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});

describe("hooks", () => {
  const note = (name) => (subject) => log.push(`${name}${subject.name ?? ""}`) < 0;
  const hooks = {
    initialize: note("["),
    finalize: note("]"),
    initializeFunction: note("("),
    finalizeFunction: note(")"),
  };

  it("run around the module, and around each function for a block pass", () => {
    expect(trace([pass("b", { unit: blockUnit, ...hooks })], sample())).toBe("[ (f b:a b:b )f (g b:c )g ]");
  });

  it.each(Object.keys(hooks))("count a change by %s", (hook) => {
    expect(new PassManager().add(pass("b", { unit: blockUnit, [hook]: () => true })).run(sample())).toBe(true);
  });
});

describe("the function pass manager", () => {
  it("parses and runs only the function that it is given", () => {
    const module = sample({ lazy: true });
    const manager = new FunctionPassManager(module, [pass("b", { unit: blockUnit, changes: true })]);
    log.length = 0;
    expect([manager.initialize(), manager.run(module.getFunction("g")), manager.finalize()]).toEqual([
      false,
      true,
      false,
    ]);
    expect(log).toEqual(["b:c"]);
    expect(["f", "g"].map((name) => module.getFunction(name).isMaterialised)).toEqual([false, true]);
  });

  it("is suggested to one who gives a function to the other manager", () => {
    expect(() => new PassManager().run(sample().getFunction("f"))).toThrow("use a FunctionPassManager");
  });

  it("refuses a module pass", () => {
    expect(() => new FunctionPassManager(sample(), [pass("m", { unit: moduleUnit })])).toThrow("module pass 'm'");
  });
});

describe("misuse", () => {
  const dom = analysis("dom");
  const cyclic = analysis("first", { requires: [] });
  cyclic.requires.push(analysis("second", { requires: [cyclic] }));
  const fail = () => {
    throw new Error("out of cheese");
  };

  it.each([
    [{ run: (_, context) => context.get(dom) }, "pass 'p' asked for 'dom' on function 'f', but does not list it"],
    [{ requires: [cyclic] }, "cycle: 'first' -> 'second' -> 'first'"],
    [{ unit: blockUnit, run: fail }, "pass 'p' failed on block 'a' of function 'f': out of cheese"],
    [{ requires: [analysis("bad", { run: fail })] }, "analysis 'bad' failed on function 'f': out of cheese"],
    [{ initialize: fail }, "a hook of pass 'p' failed on module 'm'"],
    [
      { unit: moduleUnit, requires: [dom] },
      "pass 'p' works on a module, so it cannot require the function analysis 'dom'",
    ],
    [{ requires: [analysis("fixed", { immutable: true })] }, "immutable analysis 'fixed' must work on the module"],
    [{ unit: "function" }, "pass 'p' needs a unit"],
    [{ run: undefined }, "pass 'p' needs a function 'run'"],
    [{ run: async () => true }, "'run' of pass 'p' cannot be async"],
    [{ run: (_, context) => context.get(undefined) }, "pass 'p' asked for something undefined"],
    [{ requires: [undefined] }, "pass 'p' requires something undefined"],
    [{ requires: ["dom"] }, "pass 'p' requires the string 'dom': give the analysis itself"],
    [{ requires: dom }, "'requires' of pass 'p' must be an array of analyses"],
    [{ requires: [pass("q", { preserves: "all" })] }, "pass 'p' requires 'q', which is no analysis"],
    [{ requires: [analysis("bad", { requiresTransitive: [1] })] }, "analysis 'bad' requiresTransitive something that"],
    [{ preserves: "CFG" }, `'preserves' of pass 'p' must be "all", "cfg" or an array of analyses`],
    [{ preserves: ["cfg", "dom"] }, "pass 'p' preserves the string 'dom'"],
    [{ run: () => {} }, "pass 'p' must return whether it changed function 'f'"],
  ])("is named: %#", (fields, message) => {
    expect(() => trace([pass("p", fields)])).toThrow(message);
    expect(() => trace([pass("p", fields)])).toThrow(PassError);
  });
});
