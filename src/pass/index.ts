export { printAnalysis, requireAnalysis } from "./analysis-passes.ts";
export { PassError } from "./errors.ts";
export type { Instrumentation, Site } from "./instrumentation.ts";
export { FunctionPassManager, functionAnalyses, PassManager } from "./manager.ts";
export { type PassFactory, type PassLibrary, PassRegistry } from "./registry.ts";
export type {
  Analyses,
  Analysis,
  AnalysisContext,
  AnalysisGroup,
  AnalysisKey,
  AnyPass,
  FunctionAnalyses,
  InnerUnit,
  OuterUnit,
  Pass,
  PassContext,
  Preserved,
  Unit,
} from "./types.ts";
export { blockUnit, functionUnit, moduleUnit } from "./units.ts";
