/** The analysis cache: one scope for the module, one for a function in it, and one for a part of that function. */
import type { IRFunction, Module } from "../ir/index.ts";
import { describeNonAnalysis, isAnalysisKey } from "./declarations.ts";
import { blame, PassError } from "./errors.ts";
import type { Instrumentation, Site } from "./instrumentation.ts";
import {
  type AnyAnalysis,
  type Client,
  cycleError,
  declares,
  type Implementations,
  levelError,
  requirementsOf,
  resolve,
  survives,
} from "./requirements.ts";
import type { AnalysisContext, AnalysisKey, Preserved, Unit } from "./types.ts";
import { functionUnit, moduleUnit } from "./units.ts";

interface Entry {
  readonly scope: Scope;
  readonly analysis: AnyAnalysis;
  readonly implementations: Implementations;
  readonly result: unknown;
  /** The results that this one goes on using, and those that go on using it. */
  readonly inputs: readonly Entry[];
  readonly holders: Set<Entry>;
}

export class Scope implements Site {
  private readonly entries = new Map<AnyAnalysis, Entry>();
  private readonly computing: AnyAnalysis[] = [];

  private constructor(
    readonly unit: Unit<unknown>,
    readonly subject: unknown,
    readonly parent: Scope | undefined,
    readonly module: Module,
    readonly fn: IRFunction | undefined,
    readonly hooks: readonly Instrumentation[],
  ) {}

  static ofModule(module: Module, hooks: readonly Instrumentation[]): Scope {
    return new Scope(moduleUnit, module, undefined, module, undefined, hooks);
  }

  enterFunction(fn: IRFunction): Scope {
    return this.parent?.enterFunction(fn) ?? new Scope(functionUnit, fn, this, this.module, fn, this.hooks);
  }

  enterPart(unit: Unit<unknown>, part: unknown): Scope {
    return new Scope(unit, part, this, this.module, this.fn, this.hooks);
  }

  describe(): string {
    const own = `${this.unit.name} '${this.unit.describe(this.subject)}'`;
    return this.unit.level === "inner" ? `${own} of ${this.parent?.describe()}` : own;
  }

  get<Result>(key: AnalysisKey<Result>, implementations: Implementations): Result {
    // An entry holds what its own analysis returned.
    return this.entryFor(resolve(key, implementations), implementations).result as Result;
  }

  getIfAvailable<Result>(key: AnalysisKey<Result>, implementations: Implementations): Result | undefined {
    const analysis = resolve(key, implementations);
    return this.ownerOf(analysis)?.entries.has(analysis) ? this.get(analysis, implementations) : undefined;
  }

  /** A change to a subject is also a change to the function and the module around it. */
  invalidate(preserved: Preserved | undefined): void {
    for (const entry of this.entries.values()) {
      if (!survives(entry.analysis, preserved)) this.drop(entry, "invalidated");
    }
    this.parent?.invalidate(preserved);
  }

  free(analysis: AnyAnalysis): void {
    const entry = this.entries.get(analysis);
    if (entry !== undefined) this.drop(entry, "freed");
  }

  freeAll(): void {
    for (const entry of this.entries.values()) if (!entry.analysis.immutable) this.drop(entry, "freed");
  }

  staleResults(): string[] {
    const fresh = this.emptyCopy();
    const stale = [...this.entries.values()].filter(({ analysis, implementations, result }) => {
      if (analysis.immutable) return false;
      if (analysis.equals) return !analysis.equals(result, fresh.get(analysis, implementations));
      const print = (value: unknown): string | undefined => analysis.print?.(value, this.subject);
      return analysis.print !== undefined && print(result) !== print(fresh.get(analysis, implementations));
    });
    for (let scope: Scope | undefined = fresh; scope !== undefined; scope = scope.parent) scope.freeAll();
    return [...stale.map((entry) => entry.analysis.name), ...(this.parent?.staleResults() ?? [])];
  }

  /** The same place with no hooks, and no results but the immutable ones. */
  private emptyCopy(): Scope {
    const copy = new Scope(this.unit, this.subject, this.parent?.emptyCopy(), this.module, this.fn, []);
    for (const [analysis, entry] of this.entries) if (analysis.immutable) copy.entries.set(analysis, entry);
    return copy;
  }

  private ownerOf(analysis: AnyAnalysis): Scope | undefined {
    return analysis.unit === this.unit ? this : this.parent?.ownerOf(analysis);
  }

  private entryFor(analysis: AnyAnalysis, implementations: Implementations): Entry {
    const owner = this.ownerOf(analysis);
    if (owner === undefined) throw levelError(`what runs on ${this.describe()}`, this.unit, analysis);
    return owner.entries.get(analysis) ?? owner.compute(analysis, implementations);
  }

  private compute(analysis: AnyAnalysis, implementations: Implementations): Entry {
    if (this.computing.includes(analysis)) throw cycleError(this.computing, analysis);
    const entryOf = (key: AnalysisKey): Entry => this.entryFor(resolve(key, implementations), implementations);
    this.computing.push(analysis);
    try {
      for (const key of requirementsOf(analysis)) entryOf(key);
      for (const hook of this.hooks) hook.beforeAnalysis?.(analysis, this);
      const result = analysis.run(this.subject, new DeclaredAnalyses("analysis", analysis, this, implementations));
      for (const hook of this.hooks) hook.afterAnalysis?.(analysis, this);
      const inputs = (analysis.requiresTransitive ?? []).map(entryOf);
      const entry: Entry = { scope: this, analysis, implementations, result, inputs, holders: new Set() };
      for (const input of inputs) input.holders.add(entry);
      this.entries.set(analysis, entry);
      return entry;
    } catch (error) {
      throw blame(error, `analysis '${analysis.name}'`, this.describe());
    } finally {
      this.computing.pop();
    }
  }

  private drop(entry: Entry, why: "invalidated" | "freed"): void {
    for (const holder of entry.holders) holder.scope.drop(holder, why);
    for (const input of entry.inputs) input.holders.delete(entry);
    this.entries.delete(entry.analysis);
    entry.analysis.release?.(entry.result);
    for (const hook of this.hooks) hook.dropped?.(entry.analysis, this, why);
  }
}

/** What one pass or analysis sees of the cache: only the results that it declared. */
export class DeclaredAnalyses implements AnalysisContext {
  constructor(
    private readonly kind: string,
    private readonly client: Client,
    protected readonly scope: Scope,
    protected readonly implementations: Implementations,
  ) {}

  get<Result>(key: AnalysisKey<Result>): Result {
    if (declares(this.client, key)) return this.scope.get(key, this.implementations);
    const asked = isAnalysisKey(key)
      ? `'${key.name}' on ${this.scope.describe()}, but does not list it in 'requires'`
      : describeNonAnalysis(key);
    throw new PassError(`${this.kind} '${this.client.name}' asked for ${asked}`);
  }

  getIfAvailable<Result>(key: AnalysisKey<Result>): Result | undefined {
    return this.scope.getIfAvailable(key, this.implementations);
  }

  get wantsCounts(): boolean {
    return this.scope.hooks.some((hook) => hook.count !== undefined);
  }

  count(what: string, amount = 1): void {
    for (const hook of this.scope.hooks) hook.count?.(this.client.name, what, amount);
  }
}
