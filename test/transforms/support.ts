import { type IRFunction, type Module, parseModule, printModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { verifyEach } from "../../src/pass/instruments/verify-each.ts";
import { parsePipeline } from "../../src/pass/pipeline-syntax.ts";
import { standardRegistry } from "../../src/pipeline/registry.ts";
import { scalarPasses } from "../../src/transforms/passes.ts";
import { run } from "../helpers/oracles.ts";

export const passNames = [...scalarPasses.map((pass) => pass.name), "canonicalise-loops"];

/** With `checked`, each pass is held to what it says it changed and preserved, and to leaving valid IR. */
export function transformed(ir: string, pipeline: string, checked = true): Module {
  const module = parseModule(ir);
  new PassManager(checked ? [verifyEach()] : []).add(...parsePipeline(pipeline, standardRegistry())).run(module);
  return module;
}

export const transform = (ir: string, pipeline: string, checked = true) =>
  printModule(transformed(ir, pipeline, checked));

export function functionOf(module: Module, name = "f"): IRFunction {
  const fn = module.getFunction(name);
  if (fn === null) throw new Error(`there is no @${name}`);
  return fn;
}

/** The opcodes, or intrinsics' names, of each block, with `|` between blocks. */
export function shapeOf(fn: IRFunction) {
  const blocks = fn.blocks.map((block) =>
    block.instructions.map((at) => (at.opcode === "call" && at.intrinsic) || at.opcode),
  );
  return blocks.map((names) => names.join(" ")).join(" | ");
}

export const shapeAfter = (pipeline: string, ir: string) => shapeOf(functionOf(transformed(ir, pipeline)));

export function unoptimisedIR(clang: string, args: string[], input?: string) {
  return run(clang, ["-O2", "-w", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", ...args], {
    input,
  });
}

/** What the program prints. `lli` verifies it first. */
export const outputOf = (ir: string, timeout = 60_000) => run("lli-22", ["-O0", "-"], { input: ir, timeout });

/** The items in an order that depends only on the seed. */
export function shuffled<T>(items: readonly T[], seed: number) {
  let state = seed;
  const keyed = items.map((item) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return { item, key: state >>> 8 };
  });
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}
