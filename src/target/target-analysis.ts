/** The target as passes see it. */
import type { IRFunction, Module } from "../ir/index.ts";
import { type Analysis, moduleUnit } from "../pass/index.ts";
import { describeMachine } from "./machine.ts";

export interface Target {
  /** Empty if the module names none. */
  readonly triple: string;
  /** The first part of the triple, such as `x86_64`. */
  readonly architecture: string;
  /** The width of a vector register, or 0 if none is known. Each function has its own `target-features`. */
  vectorBits(fn: IRFunction): number;
}

export const targetAnalysis: Analysis<Target, Module> = {
  name: "target",
  description: "The architecture, and the width of its vectors",
  unit: moduleUnit,
  immutable: true,
  run: ({ targetTriple: triple }) => ({
    triple,
    architecture: triple.split("-")[0],
    vectorBits: (fn) => describeMachine(fn).vectorBits,
  }),
};
