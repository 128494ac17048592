import { type BasicBlock, type IRFunction, type Module, valueName } from "../ir/index.ts";
import type { InnerUnit, OuterUnit } from "./types.ts";

/** @internal Tells our units from those of another copy of the package, whose types and constants are not ours. */
export const INSTALLATION = {};

export const moduleUnit: OuterUnit<Module> = {
  name: "module",
  level: "module",
  installation: INSTALLATION,
  describe: (module) => module.source?.file ?? module.sourceFilename ?? "",
};

/** Functions with a body. Those that a batch adds to the module are left to the next batch. */
export const functionUnit: OuterUnit<IRFunction> = {
  name: "function",
  level: "function",
  installation: INSTALLATION,
  describe: (fn) => fn.name,
};

export const blockUnit: InnerUnit<BasicBlock> = {
  name: "block",
  level: "inner",
  installation: INSTALLATION,
  // Clang leaves blocks without names, so they go by their numbers.
  describe: (block) => (block.name === "" && block.parent !== null ? valueName(block) : block.name),
  list: (fn) => fn.blocks,
  refresh: (block, fn) => (block.parent === fn ? block : undefined),
};
