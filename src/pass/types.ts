/** Passes, analyses and the units that they work on. All three are plain objects that hold no state. */
import type { IRFunction, Module } from "../ir/index.ts";
import type { Remark } from "../support/remark.ts";

/** The whole module, or one function of it. */
export interface OuterUnit<Subject> {
  readonly name: string;
  readonly level: "module" | "function";
  /** @internal See `INSTALLATION`. */
  readonly installation?: object;
  /** The subject as a trace or an error names it. */
  describe(subject: Subject): string;
}

/** A kind of part of a function: a block, a loop, a region, a SCoP. */
export interface InnerUnit<Subject> {
  /** The word that opens its batch in a pipeline, as in `loop(licm)`. */
  readonly name: string;
  readonly level: "inner";
  /** @internal See `INSTALLATION`. */
  readonly installation?: object;
  /** The function analyses that `list` and `refresh` use. */
  readonly requires?: readonly AnalysisKey[];
  describe(subject: Subject): string;
  /** The parts of `fn`, in the order in which passes visit them. */
  list(fn: IRFunction, analyses: Analyses): Iterable<Subject>;
  /** What a listed part has become now that `fn` has changed: itself, its successor in a new analysis, or nothing. */
  refresh(subject: Subject, fn: IRFunction, analyses: Analyses): Subject | undefined;
}

export type Unit<Subject> = OuterUnit<Subject> | InnerUnit<Subject>;

/** Computes a `Result` from a `Subject` without changing it. The object itself is the key to its result. */
export interface Analysis<Result = unknown, Subject = IRFunction> {
  /** As in `print<name>` and `require<name>`. */
  readonly name: string;
  readonly description?: string;
  readonly unit: Unit<Subject>;
  /** What `run` reads and the result does not refer to afterwards. */
  readonly requires?: readonly AnalysisKey[];
  /** What the result goes on using: these live as long as it does, and it is dropped when one of them is. */
  readonly requiresTransitive?: readonly AnalysisKey[];
  /** The result depends only on the blocks and the edges between them. */
  readonly cfgOnly?: boolean;
  /** A module analysis that no pass can falsify. It is computed once and never dropped. */
  readonly immutable?: boolean;
  /** The group that this analysis answers for once it is added to a pipeline. */
  readonly implements?: AnalysisGroup<Result>;
  run(subject: Subject, context: AnalysisContext): Result;
  /** The text of `print<name>`, with its last newline. */
  print?(result: Result, subject: Subject): string;
  /** Whether a preserved result equals a fresh one, for `-verify-each`. By default their printed texts are compared. */
  equals?(preserved: Result, fresh: Result): boolean;
  /** Called when the result is dropped. */
  release?(result: Result): void;
}

/** An interface with several implementations. A pass gets the one last added to the pipeline, or the default. */
export interface AnalysisGroup<Result = unknown> {
  readonly name: string;
  readonly description?: string;
  /** A function, so that the default can itself name the group in `implements`. */
  defaultImplementation(): Analysis<Result, unknown>;
}

export type AnalysisKey<Result = unknown> = Analysis<Result, unknown> | AnalysisGroup<Result>;

/** Results for the subject at hand and for the function and module around it. */
export interface Analyses {
  get<Result>(analysis: AnalysisKey<Result>): Result;
  /** The result if it is at hand. This needs no declaration and computes nothing. */
  getIfAvailable<Result>(analysis: AnalysisKey<Result>): Result | undefined;
}

export interface AnalysisContext extends Analyses {
  /** Adds to a counter of `-stats`. `what` reads well after a number: "allocas promoted". */
  count(what: string, amount?: number): void;
  /** @internal Whether anyone listens to `count`, for a figure that takes work to find. */
  readonly wantsCounts: boolean;
}

/** What stays true after a change. "cfg" stands for every `cfgOnly` analysis, alone or in the list. */
export type Preserved = "all" | "cfg" | readonly (AnalysisKey | "cfg")[];

/** The results for one function, computed when first asked for. */
export interface FunctionAnalyses extends Analyses {
  /** Says that the function has changed, and drops what is not preserved. */
  invalidate(preserved?: Preserved): void;
  /** Runs passes over the function or its parts, invalidating as they declare. Says whether anything changed. */
  run(...passes: readonly AnyPass[]): boolean;
}

export interface PassContext extends AnalysisContext {
  remark(remark: Remark): void;
  /** Whether anyone listens to remarks of a kind, for a pass that must do extra work to make them. */
  wantsRemarks(kind: Remark["kind"]): boolean;
  /** Writes a report, such as that of `print<loops>`, wherever the manager's reports go. */
  write(text: string): void;
  /**
   * The results for any function, with no need to declare them: for a module pass, and for a pass that changes its
   * function and then needs fresh results.
   */
  analysesOf(fn: IRFunction): FunctionAnalyses;
}

export interface Pass<Subject = IRFunction> {
  /** As in `-passes=name`. */
  readonly name: string;
  readonly description?: string;
  readonly unit: Unit<Subject>;
  /** All that `run` may `get`. */
  readonly requires?: readonly AnalysisKey[];
  /** What is still right when `run` has changed something. By default nothing is. */
  readonly preserves?: Preserved;
  /** The pass runs on `optnone` functions too, and past `-opt-bisect-limit`. */
  readonly mandatory?: boolean;
  /** @internal It looks at no other function's body, says nothing, and adds only declarations to the module. */
  readonly isLocal?: boolean;
  /** From here on in the pipeline, this analysis answers for the group that it implements. See `requireAnalysis`. */
  readonly selects?: Analysis<unknown, unknown> | undefined;
  /** Says whether anything changed, as the four hooks do. */
  run(subject: Subject, context: PassContext): boolean;
  initialize?(module: Module): boolean;
  finalize?(module: Module): boolean;
  /** For a pass over parts of functions: before the first part of each function, and after the last. */
  initializeFunction?(fn: IRFunction): boolean;
  finalizeFunction?(fn: IRFunction): boolean;
}

export type AnyPass = Pass<unknown>;
