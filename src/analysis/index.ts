/** The analyses as the other layers see them. What the package exports is chosen in src/index.ts. */
export * from "./alias/alias-analysis.ts";
export * from "./alias/basic.ts";
export * from "./call-graph.ts";
export * from "./cfg.ts";
export * from "./dominators.ts";
export * from "./effects.ts";
export * from "./keys.ts";
export * from "./loops.ts";
export * from "./pointers.ts";
export * from "./regions/print.ts";
export * from "./regions/region.ts";
export * from "./regions/region-info.ts";
export * from "./scev/expressions.ts";
export * from "./scev/print.ts";
export type { Interval } from "./scev/ranges.ts";
export * from "./scev/scalar-evolution.ts";
export * from "./units.ts";
export * from "./update-area.ts";
