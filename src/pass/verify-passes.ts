import { type IRFunction, type Module, verifyFunction, verifyModule } from "../ir/index.ts";
import type { Pass } from "./types.ts";
import { functionUnit, moduleUnit } from "./units.ts";

export const verifyPass: Pass<Module> = {
  name: "verify",
  description: "Check that the IR is well formed",
  unit: moduleUnit,
  preserves: "all",
  mandatory: true,
  run(module): boolean {
    verifyModule(module);
    return false;
  },
};

/** What `verify` means inside `function(...)`. */
export const verifyFunctionPass: Pass<IRFunction> = {
  ...verifyPass,
  unit: functionUnit,
  run(fn): boolean {
    verifyFunction(fn);
    return false;
  },
};
