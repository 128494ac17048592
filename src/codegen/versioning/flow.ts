/** The control flow of a run-time check: tests that lead to the original loops, and short loops of its own. */
import { type BasicBlock, constBool, constInt, type IRBuilder, i64, mdTuple, type Value } from "../../ir/index.ts";
import type { AssumptionKind } from "../../scop/assumptions.ts";
import { addLoopProperties } from "../../transforms/edit/loop-properties.ts";

/** Why a run takes the original loops. */
export type Refusal =
  | AssumptionKind
  | "too-small"
  | "processor"
  | "floating-point-mode"
  | "overlap"
  | "scratch"
  | "library-error"
  | "special-power";

/** Code that `-lw-profile` adds to a check. It adds no blocks. */
export interface Probe {
  /** Once the parameters are at hand: whether the fast version may run at all. */
  admits(builder: IRBuilder, parameters: readonly Value[]): Value;
  tested(builder: IRBuilder, condition: Value, why: Refusal): void;
  /** At the end of the fast version. */
  ran(builder: IRBuilder): void;
}

export class CheckFlow {
  /** Tests are made only when they are about to be acted on, so that an earlier exit does not pay for them. */
  private readonly pending: { readonly condition: () => Value; readonly why: Refusal }[] = [];

  constructor(
    readonly builder: IRBuilder,
    /** Where a failed test leads. New blocks are laid out before it. */
    public fallback: BasicBlock,
    private readonly probe?: Probe,
  ) {}

  /** Adds a condition to those of the next `settle`. */
  require(condition: () => Value, why: Refusal): void {
    this.pending.push({ condition, why });
  }

  /** Falls back unless all that has been required holds. */
  settle(): void {
    const conditions = new Map<Refusal, Value[]>();
    for (let next = this.pending.shift(); next !== undefined; next = this.pending.shift())
      conditions.set(next.why, [...(conditions.get(next.why) ?? []), next.condition()]);
    // The sizes come first: the other conditions mean nothing where their arithmetic has overflowed.
    for (const why of new Set<Refusal>(["sizes", ...conditions.keys()]))
      this.fallBackUnless(this.all(conditions.get(why) ?? []), why);
  }

  /** Every edge to the original loops is made here. */
  fallBackUnless(condition: Value, why: Refusal): void {
    if (condition === constBool(true)) return;
    this.probe?.tested(this.builder, condition, why);
    const next = this.block(`passed.${why}`);
    this.builder.condBr(condition, next, this.fallback);
    this.builder.atEnd(next);
  }

  all(conditions: readonly Value[]): Value {
    const open = [...new Set(conditions)].filter((condition) => condition !== constBool(true));
    return open.length === 0 ? constBool(true) : open.reduce((a, b) => this.builder.and(a, b));
  }

  any(conditions: readonly Value[]): Value {
    if (conditions.includes(constBool(true))) return constBool(true);
    return conditions.length === 0 ? constBool(false) : conditions.reduce((a, b) => this.builder.or(a, b));
  }

  /** Runs `body` where the condition holds. The results are its own there, and `otherwise` elsewhere. */
  when(condition: Value, otherwise: readonly Value[], body: () => readonly Value[]): readonly Value[] {
    if (condition === constBool(true)) return body();
    const { builder } = this;
    const [start, inside, after] = [builder.block, this.block("check.then"), this.block("check.join")];
    builder.condBr(condition, inside, after);
    builder.atEnd(inside);
    const [results, end] = [body(), builder.block];
    builder.br(after);
    builder.atEnd(after);
    return results.map((value, at) =>
      builder.phi(value.type, [
        { value, block: end },
        { value: otherwise[at], block: start },
      ]),
    );
  }

  onlyIf(condition: Value, body: () => void): void {
    this.when(condition, [], () => {
      body();
      return [];
    });
  }

  /** Folds `body` over the integers from `first` up to `end`. */
  loop(
    first: Value,
    end: Value,
    initial: readonly Value[],
    body: (index: Value, state: readonly Value[]) => readonly Value[],
  ): readonly Value[] {
    const { builder } = this;
    const [start, header, inside, after] = [
      builder.block,
      ...["check.loop", "check.body", "check.end"].map((name) => this.block(name)),
    ];
    builder.br(header);
    builder.atEnd(header);
    const [index, ...state] = [first, ...initial].map((value) => builder.phi(value.type, [{ value, block: start }]));
    builder.condBr(builder.icmp("slt", index, end), inside, after);
    builder.atEnd(inside);
    const next = [...body(index, state), builder.add(index, constInt(i64, 1))];
    for (const [at, phi] of [...state, index].entries()) phi.addIncoming(next[at], builder.block);
    // Unrolling and vectorising these loops would cost compile time and gain nothing.
    addLoopProperties(builder.br(header), [mdTuple(["llvm.loop.disable_nonforced"])]);
    builder.atEnd(after);
    return state;
  }

  least(a: Value, b: Value): Value {
    return this.builder.select(this.builder.icmp("slt", a, b), a, b);
  }

  greatest(a: Value, b: Value): Value {
    return this.builder.select(this.builder.icmp("sgt", a, b), a, b);
  }

  private block(name: string): BasicBlock {
    return this.builder.fn.addBlock(name, this.fallback);
  }
}
