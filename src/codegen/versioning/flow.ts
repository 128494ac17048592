/** The control flow of a run-time check: tests that lead to the original loops, and short loops of its own. */
import { type BasicBlock, constBool, constInt, type IRBuilder, i64, mdTuple, type Value } from "../../ir/index.ts";

export class CheckFlow {
  /** Tests are made only when they are about to be acted on, so that an earlier exit does not pay for them. */
  private pending: (() => Value)[] = [];

  constructor(
    readonly builder: IRBuilder,
    private readonly fallback: BasicBlock,
  ) {}

  /** Adds a condition to those of the next `settle`. */
  require(condition: () => Value): void {
    this.pending.push(condition);
  }

  /** Falls back unless all that has been required holds. */
  settle(): void {
    const conditions: Value[] = [];
    for (let next = this.pending.shift(); next !== undefined; next = this.pending.shift()) conditions.push(next());
    this.fallBackUnless(this.all(conditions));
  }

  fallBackUnless(condition: Value): void {
    if (condition === constBool(true)) return;
    const next = this.block("checked");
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
    const properties = mdTuple([null, mdTuple(["llvm.loop.disable_nonforced"])], true);
    properties.operands[0] = properties;
    builder.br(header).setMetadata("llvm.loop", properties);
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
