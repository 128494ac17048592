import type { DataLayout, Module } from "../ir/index.ts";
import type { Analysis } from "./types.ts";
import { moduleUnit } from "./units.ts";

export const dataLayoutAnalysis: Analysis<DataLayout, Module> = {
  name: "data-layout",
  description: "The sizes and alignments of types",
  unit: moduleUnit,
  immutable: true,
  run: (module) => module.dataLayout,
};
