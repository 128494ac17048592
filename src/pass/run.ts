/** Carries out a plan. Every function here says whether anything changed. */
import type { IRFunction } from "../ir/index.ts";
import type { Remark } from "../support/remark.ts";
import { blame, PassError } from "./errors.ts";
import { type Batch, type PassStep, passesOf, type Step, schedulePasses } from "./plan.ts";
import type { Implementations } from "./requirements.ts";
import { DeclaredAnalyses, type Scope } from "./scope.ts";
import type { AnalysisKey, AnyPass, FunctionAnalyses, InnerUnit, PassContext, Preserved } from "./types.ts";

/** Whether a pass is to run. A pipeline asks its hooks; passes that another pass asked for always run. */
type Gate = (step: PassStep, scope: Scope) => boolean;

export const pipelineGate: Gate = (step, scope) => {
  if (step.pass.mandatory === true) return true;
  if (scope.fn?.attributes.has("optnone")) return false;
  const { hooks } = scope;
  for (let index = 0; index < hooks.length; index++) if (!(hooks[index].shouldRun?.(step, scope) ?? true)) return false;
  return true;
};

export function runSteps(steps: readonly Step[], scope: Scope, gate: Gate): boolean {
  let changed = false;
  for (const step of steps) changed = runStep(step, scope, gate) || changed;
  return changed;
}

function runStep(step: Step, scope: Scope, gate: Gate): boolean {
  let changed = false;
  if (step.kind === "analysis") scope.get(step.analysis, step.implementations);
  else if (step.kind === "pass") changed = gate(step, scope) && runPass(step, scope);
  else if (step.unit.level === "inner") changed = runOnParts(step, step.unit, scope, gate);
  else {
    for (const fn of scope.module) changed = runOnFunction(step, fn, scope, gate) || changed;
  }
  for (let index = 0; index < step.frees.length; index++) scope.free(step.frees[index]);
  return changed;
}

export function runOnFunction(batch: Batch, fn: IRFunction, moduleScope: Scope, gate: Gate): boolean {
  if (fn.isDeclaration) return false;
  const scope = moduleScope.enterFunction(fn);
  let changed = false;
  for (let index = 0; index < batch.steps.length; index++) {
    changed = runStep(batch.steps[index], scope, gate) || changed;
    if (changed && (fn.parent !== scope.module || fn.isDeclaration)) break;
  }
  scope.freeAll();
  return changed;
}

/** The parts are listed once. After a change each is looked up again, since a pass may have deleted or outlined it. */
function runOnParts(batch: Batch, unit: InnerUnit<unknown>, scope: Scope, gate: Gate): boolean {
  const { fn } = scope;
  if (fn === undefined) throw new PassError(`a batch of ${unit.name} passes must run inside a function`);
  const passes = passesOf(batch);
  const analyses = new DeclaredAnalyses("the unit", { name: unit.name, unit }, scope, batch.implementations);
  let changed = runHooks(passes, scope, (pass) => pass.initializeFunction?.(fn));
  for (const listed of [...unit.list(fn, analyses)]) {
    let partScope = scope.enterPart(unit, listed);
    let mayBeStale = changed;
    for (const step of batch.steps) {
      if (mayBeStale) {
        const part = fn.isDeclaration ? undefined : unit.refresh(partScope.subject, fn, analyses);
        if (part === undefined) break;
        if (part !== partScope.subject) {
          partScope.freeAll();
          partScope = scope.enterPart(unit, part);
        }
      }
      mayBeStale = runStep(step, partScope, gate);
      changed ||= mayBeStale;
    }
    partScope.freeAll();
  }
  return runHooks(passes, scope, (pass) => pass.finalizeFunction?.(fn)) || changed;
}

/** Calls one of the `initialize` and `finalize` hooks of each pass. A change by a hook preserves nothing. */
export function runHooks(
  passes: readonly AnyPass[],
  scope: Scope,
  call: (pass: AnyPass) => boolean | undefined,
): boolean {
  let changed = false;
  for (const pass of passes) {
    try {
      changed = call(pass) === true || changed;
    } catch (error) {
      throw blame(error, `a hook of pass '${pass.name}'`, scope.describe());
    }
  }
  if (changed) scope.invalidate([]);
  return changed;
}

/** Inside the hooks from `first` on. */
function runInsideHooks(first: number, step: PassStep, scope: Scope, context: PassContext): boolean {
  for (let index = first; index < scope.hooks.length; index++) {
    const hook = scope.hooks[index];
    if (hook.aroundPass) return hook.aroundPass(step, scope, () => runInsideHooks(index + 1, step, scope, context));
  }
  return step.pass.run(scope.subject, context);
}

function runPass(step: PassStep, scope: Scope): boolean {
  const { pass, implementations } = step;
  const { hooks } = scope;
  const { requires = [] } = pass;
  // On an earlier subject, a later pass of the batch may have dropped an outer result.
  for (let index = 0; index < requires.length; index++) scope.get(requires[index], implementations);
  for (let index = 0; index < hooks.length; index++) hooks[index].beforePass?.(step, scope);
  const context = new RunningPass("pass", pass, scope, implementations);
  let changed: boolean;
  try {
    changed = runInsideHooks(0, step, scope, context);
  } catch (error) {
    throw blame(error, `pass '${pass.name}'`, scope.describe());
  }
  if (typeof changed !== "boolean") {
    throw new PassError(`pass '${pass.name}' must return whether it changed ${scope.describe()}: true or false`);
  }
  context.close();
  if (changed) scope.invalidate(pass.preserves);
  for (let index = 0; index < hooks.length; index++) hooks[index].afterPass?.(step, scope, changed);
  return changed;
}

class RunningPass extends DeclaredAnalyses implements PassContext {
  /** The scopes of functions other than the pass's own. */
  private visited: Map<IRFunction, Scope> | undefined;

  wantsRemarks(kind: Remark["kind"]): boolean {
    return this.scope.hooks.some(({ remark, remarkKinds }) => remark && (remarkKinds?.includes(kind) ?? true));
  }

  remark(remark: Remark): void {
    for (const hook of this.scope.hooks) hook.remark?.(remark);
  }

  write(text: string): void {
    for (const hook of this.scope.hooks) hook.write?.(text);
  }

  analysesOf(fn: IRFunction): FunctionAnalyses {
    return new OnDemandAnalyses(this.scopeOf(fn), this.implementations);
  }

  close(): void {
    if (this.visited !== undefined) for (const scope of this.visited.values()) scope.freeAll();
  }

  private scopeOf(fn: IRFunction): Scope {
    const own = this.scope.unit.level === "inner" ? this.scope.parent : this.scope;
    if (own?.fn === fn) return own;
    this.visited ??= new Map();
    const scope = this.visited.get(fn) ?? this.scope.enterFunction(fn);
    this.visited.set(fn, scope);
    return scope;
  }
}

/** The one batch of function passes in `plan`, or nothing if it has no passes. */
export function functionBatchOf(plan: Batch): Batch | undefined {
  const intruder = passesOf(plan).find((pass) => pass.unit.level === "module");
  if (intruder) throw new PassError(`the module pass '${intruder.name}' cannot run on a single function`);
  return plan.steps.find((step) => step.kind === "batch");
}

export class OnDemandAnalyses implements FunctionAnalyses {
  constructor(
    private readonly scope: Scope,
    private readonly implementations: Implementations,
  ) {}

  get<Result>(key: AnalysisKey<Result>): Result {
    return this.scope.get(key, this.implementations);
  }

  getIfAvailable<Result>(key: AnalysisKey<Result>): Result | undefined {
    return this.scope.getIfAvailable(key, this.implementations);
  }

  invalidate(preserved?: Preserved): void {
    this.scope.invalidate(preserved);
  }

  run(...passes: readonly AnyPass[]): boolean {
    const batch = functionBatchOf(schedulePasses(passes, this.implementations));
    return runSteps(batch?.steps ?? [], this.scope, () => true);
  }
}
