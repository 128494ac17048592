/** `-debug-pass`: what the manager plans, and what it then does. */
import type { Instrumentation, Site } from "../instrumentation.ts";
import { printPipeline } from "../pipeline-syntax.ts";
import type { Batch, PassStep, Step } from "../plan.ts";
import { isGroup, requirementsOf, resolve } from "../requirements.ts";
import type { Preserved } from "../types.ts";

/** Each level shows what those before it do. */
export const TRACE_LEVELS = ["Arguments", "Structure", "Executions", "Details"] as const;
export type TraceLevel = (typeof TRACE_LEVELS)[number];

/** The nesting of a plan. Analyses are in brackets, and `--` marks where a result is freed. */
export function printPlan(plan: Batch): string {
  const linesOf = (step: Step): string[] => {
    const frees = step.frees.map(({ name }) => `-- ${name}`);
    if (step.kind === "pass") return [step.pass.name, ...frees];
    if (step.kind === "analysis")
      return [`[${step.analysis.name}]${step.analysis.immutable ? " immutable" : ""}`, ...frees];
    return [`${step.unit.name} batch`, ...step.steps.flatMap(linesOf).map((line) => `  ${line}`), ...frees];
  };
  return `${linesOf(plan).join("\n")}\n`;
}

function describePreserved(preserved: Preserved = []): string {
  if (typeof preserved === "string") return preserved;
  return preserved.map((key) => (key === "cfg" ? key : key.name)).join(", ") || "nothing";
}

function describeDeclarations({ pass, implementations }: PassStep): string {
  const required = requirementsOf(pass).map((key) =>
    isGroup(key) ? `${key.name} (implemented by ${resolve(key, implementations).name})` : key.name,
  );
  return `  Requires: ${required.join(", ") || "nothing"}\n  Preserves: ${describePreserved(pass.preserves)}\n`;
}

export function tracePasses(level: TraceLevel, write: (text: string) => void): Instrumentation {
  const shows = (part: TraceLevel): boolean => TRACE_LEVELS.indexOf(level) >= TRACE_LEVELS.indexOf(part);
  const event = (what: string, name: string, site: Site): void => write(`${what} '${name}' on ${site.describe()}\n`);
  const start = (plan: Batch): void => {
    write(`Pass Arguments: -passes='${printPipeline(plan.steps)}'\n`);
    if (shows("Structure")) write(printPlan(plan));
  };
  if (!shows("Executions")) return { start };
  return {
    start,
    beforePass(step, site): void {
      event("Executing pass", step.pass.name, site);
      if (shows("Details")) write(describeDeclarations(step));
    },
    afterPass(step, site, changed): void {
      if (changed) event("Made modification", step.pass.name, site);
    },
    beforeAnalysis: (analysis, site) => event("Computing analysis", analysis.name, site),
    dropped: (analysis, site, why) => event(why === "freed" ? "Freeing" : "Invalidating", analysis.name, site),
  };
}
