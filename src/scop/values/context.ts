/** What the parts of the modeller share while they work on one extent. */
import type { BasicBlock, DataLayout, Instruction, Value } from "../../ir/index.ts";
import { Bounds } from "../algebra/bounds.ts";
import { Symbols } from "../algebra/symbols.ts";
import { Assumptions } from "../assumptions.ts";
import { Domains } from "../flow/domains.ts";
import type { Extent } from "../flow/extent.ts";
import { Inspections } from "../memory/inspections.ts";
import type { SourceNames } from "../names.ts";
import { Rejection } from "../reasons.ts";
import { Sources } from "../sources.ts";
import { Conditions } from "./conditions.ts";
import { Counting } from "./counting.ts";
import { Evaluator } from "./evaluator.ts";
import { Invariants } from "./invariants.ts";

/** How deep a chain of operands may be. */
const MAX_NESTING = 400;

export class Context {
  readonly symbols: Symbols = new Symbols();
  readonly inspections: Inspections = new Inspections(this);
  readonly bounds: Bounds = new Bounds(this.symbols, (id, greatest) => this.inspections.extreme(id, greatest));
  readonly values: Evaluator = new Evaluator(this);
  readonly conditions: Conditions = new Conditions(this);
  readonly counting: Counting = new Counting(this);
  readonly domains: Domains = new Domains(this);
  readonly assumptions: Assumptions = new Assumptions(this);
  readonly invariants: Invariants;
  readonly layout: DataLayout;
  /** How to forget each result remembered so far. */
  private readonly journal: (() => void)[] = [];
  private nesting = 0;
  private suppositions = 0;

  constructor(
    readonly extent: Extent,
    readonly names: SourceNames,
    /** The blocks of other SCoPs, which may be versioned before this one. */
    readonly claimed: ReadonlySet<BasicBlock>,
    /** Instructions that are taken as they come, since seeing through them would assume too much. */
    readonly opaque: ReadonlySet<Value>,
  ) {
    this.layout = extent.entry.fn.module.dataLayout;
    this.invariants = new Invariants(extent, this.symbols, this.domains, this.isLasting);
  }

  readonly isLasting = (value: Value): boolean => value.kind !== "instruction" || !this.claimed.has(value.block);

  sources(): Sources {
    return new Sources(this.symbols, this.inspections.found, (value) => this.extent.contains(value));
  }

  remember<K, V>(cache: Map<K, V>, key: K, compute: () => V): V {
    if (cache.has(key)) return cache.get(key) as V;
    const result = compute();
    cache.set(key, result);
    this.journal.push(() => cache.delete(key));
    return result;
  }

  get isSupposing(): boolean {
    return this.suppositions > 0;
  }

  /** Runs `work` with a provisional entry in a cache, and then forgets all that was learnt from it. */
  supposing<K, V, R>(cache: Map<K, V>, key: K, guess: V, work: () => R): R {
    const mark = this.journal.length;
    this.remember(cache, key, () => guess);
    this.suppositions++;
    const result = work();
    this.suppositions--;
    for (const forget of this.journal.splice(mark)) forget();
    return result;
  }

  /** Runs one level of a recursion over operands. */
  nested<R>(instruction: Instruction, work: () => R): R {
    if (++this.nesting > MAX_NESTING) throw new Rejection("too-large", instruction);
    const result = work();
    this.nesting--;
    return result;
  }
}
