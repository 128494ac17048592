/** A module's constructors and destructors, each list as one function that the host calls. */
import { constantElement, type Module, type Value } from "../ir/index.ts";
import type { WasmFunction } from "./binary/sections.ts";
import { Block, Graph } from "./graph.ts";
import type { Linker } from "./linker.ts";

export const CONSTRUCTORS = "__wasm_call_ctors";
export const DESTRUCTORS = "__wasm_call_dtors";

/** Each entry of the list is a priority and a function. */
function listed(module: Module, list: string): { priority: number; fn: Value | null }[] {
  const entries = module.getGlobal(list)?.initializer;
  return (entries?.kind === "aggregate" ? entries.elements : [])
    .map((entry) => {
      const priority = constantElement(entry, 0);
      return { priority: priority?.kind === "int" ? priority.number : 0, fn: constantElement(entry, 1) };
    })
    .sort((a, b) => a.priority - b.priority);
}

export function structorsOf(linker: Linker): WasmFunction[] {
  const lists = [
    [CONSTRUCTORS, listed(linker.module, "llvm.global_ctors")],
    [DESTRUCTORS, listed(linker.module, "llvm.global_dtors").reverse()],
  ] as const;
  return lists
    .filter(([, entries]) => entries.length > 0)
    .map(([name, entries]) => {
      const block = new Block();
      const g = new Graph(block);
      for (const { fn } of entries) if (fn?.kind === "function") g.effect("call", []).target = linker.function(fn);
      block.exit = { kind: "return", operands: [], edges: [] };
      return linker.addFunction(name, { params: [], blocks: [block] }, []);
    });
}
