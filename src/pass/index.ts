export { printAnalysis, requireAnalysis } from "./analysis-passes.ts";
export { dataLayoutAnalysis } from "./data-layout-analysis.ts";
export { PassError } from "./errors.ts";
export type { Instrumentation, Site } from "./instrumentation.ts";
export { bisectPasses, countStatistics, timePasses } from "./instruments/counters.ts";
export { type DumpOptions, dumpIR } from "./instruments/dumps.ts";
export { printPlan, type TraceLevel, tracePasses } from "./instruments/trace.ts";
export { verifyEach } from "./instruments/verify-each.ts";
export { FunctionPassManager, functionAnalyses, PassManager } from "./manager.ts";
export { parsePipeline } from "./pipeline-syntax.ts";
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
