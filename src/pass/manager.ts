import { type IRFunction, Module } from "../ir/index.ts";
import { checkDeclaration } from "./declarations.ts";
import { PassError } from "./errors.ts";
import type { Instrumentation } from "./instrumentation.ts";
import { type Batch, passesOf, placeFrees, schedulePasses } from "./plan.ts";
import { functionBatchOf, OnDemandAnalyses, pipelineGate, runHooks, runOnFunction, runSteps } from "./run.ts";
import { Scope } from "./scope.ts";
import type { AnyPass, FunctionAnalyses } from "./types.ts";

/** Runs a pipeline over a module. It keeps nothing from one run to the next. */
export class PassManager {
  private readonly passes: AnyPass[] = [];

  constructor(private readonly instrumentation: readonly Instrumentation[] = []) {}

  /** Appends passes of any units. */
  add(...passes: readonly AnyPass[]): this {
    for (const pass of passes) checkDeclaration("pass", pass);
    this.passes.push(...passes);
    return this;
  }

  /** The batches, with the analyses that they need and the places where those are freed. */
  plan(): Batch {
    return placeFrees(schedulePasses(this.passes));
  }

  /** Says whether anything changed. */
  run(module: Module): boolean {
    if (!(module instanceof Module))
      throw new PassError("a PassManager runs on a module; for one function, use a FunctionPassManager");
    const plan = this.plan();
    const scope = Scope.ofModule(module, this.instrumentation);
    const changes = [start(plan, scope), runSteps(plan.steps, scope, pipelineGate), finish(plan, scope)];
    return changes.includes(true);
  }
}

/**
 * Runs a pipeline on one function at a time, as a JIT would: `initialize`, then `run` for each, then `finalize`.
 * Each of them says whether anything changed. A body that was not parsed yet is parsed when its function is run.
 */
export class FunctionPassManager {
  private readonly plan: Batch;
  private readonly batch: Batch | undefined;
  private readonly scope: Scope;

  constructor(module: Module, passes: readonly AnyPass[], instrumentation: readonly Instrumentation[] = []) {
    this.plan = placeFrees(schedulePasses(passes));
    this.batch = functionBatchOf(this.plan);
    this.scope = Scope.ofModule(module, instrumentation);
  }

  initialize(): boolean {
    return start(this.plan, this.scope);
  }

  run(fn: IRFunction): boolean {
    if (fn.parent !== this.scope.module) throw new PassError(`function '${fn.name}' is not in this manager's module`);
    return this.batch !== undefined && runOnFunction(this.batch, fn, this.scope, pipelineGate);
  }

  finalize(): boolean {
    return finish(this.plan, this.scope);
  }
}

function start(plan: Batch, scope: Scope): boolean {
  for (const hook of scope.hooks) hook.start?.(plan);
  return runHooks(passesOf(plan), scope, (pass) => pass.initialize?.(scope.module));
}

function finish(plan: Batch, scope: Scope): boolean {
  const changed = runHooks(passesOf(plan), scope, (pass) => pass.finalize?.(scope.module));
  scope.freeAll();
  for (const hook of scope.hooks) hook.finish?.();
  return changed;
}

/** A cache of analyses for one function, outside any pipeline. A function that is in no module needs `module`. */
export function functionAnalyses(fn: IRFunction, module: Module | null = fn.parent): FunctionAnalyses {
  if (module === null) throw new PassError(`function '${fn.name}' is in no module: say which one it belongs to`);
  return new OnDemandAnalyses(Scope.ofModule(module, []).enterFunction(fn), new Map());
}
