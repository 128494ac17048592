/**
 * How full the lanes of a twin are, which only its data can tell. Each step of a loop that ends on data earns what its
 * busy lanes save and pays for all of them, and a twin that is deep in debt hands over to the original loop.
 * A debt outlasts the call, in a word of static memory, or short calls would each lose before they noticed.
 */

import { type AllocaInst, constInt, constZero, type GlobalVariable, i64, intType, type Value } from "../ir/index.ts";
import type { Statement } from "../scop/model.ts";
import type { Emitter } from "./emitter.ts";
import { countInstances } from "./instances.ts";

const MOST_GAIN = 32;
/** The steps of a wholly idle tile that are put up with. */
const PATIENCE = 1024;
/** Each call is forgiven a step of one lane for so many iterations. Trying again then costs a few percent. */
const FORGIVING = 8;

/** Twice the patience of the widest tile, so that one lane that took very long is not held against all later calls. */
const MOST_DEBT = 2 * PATIENCE * 64;

export class Credit {
  private readonly balance: AllocaInst;
  private readonly debt: GlobalVariable;
  private readonly before: Value;

  /** Emits the start of a call. */
  constructor(private readonly emitter: Emitter) {
    const { builder } = emitter;
    this.debt = builder.module.addGlobal("loopwright.debt", i64, constZero(i64));
    this.debt.linkage = "internal";
    const load = builder.load(i64, this.debt, { align: 8 });
    load.ordering = "monotonic";
    this.before = load;
    this.balance = emitter.slot(i64, "lw.credit");
    builder.store(load, this.balance);
  }

  /** `gain` is that of a step with all the lanes at work. */
  step(alive: Value, width: number, gain: number): void {
    const { builder } = this.emitter;
    const bits = builder.bitcast(alive, intType(width));
    const busy = builder.zextOrTrunc(builder.intrinsic("ctpop", [bits.type], [bits]), i64);
    // With fewer than one lane in so many at work, the original loops are faster.
    const sparsest = Math.round(Math.min(MOST_GAIN, gain));
    const earned = builder.sub(builder.mul(busy, constInt(i64, sparsest)), constInt(i64, width));
    builder.store(builder.add(builder.load(i64, this.balance), earned), this.balance);
  }

  isSpent(width: number): Value {
    const { builder } = this.emitter;
    return builder.icmp("slt", builder.load(i64, this.balance), constInt(i64, -PATIENCE * width));
  }

  /** Emits the end of a call. `opening` runs once in each iteration. Threads may lose each other's debts, which is harmless. */
  close(opening: Statement): void {
    const { builder, indices, scop } = this.emitter;
    const parameters = scop.parameters.map(({ name }) => indices.name(name));
    const trips = countInstances(builder, opening, parameters);
    const owed = indices.extremum("max", builder.load(i64, this.balance), constInt(i64, -MOST_DEBT));
    const forgiven = builder.add(builder.sdiv(trips, constInt(i64, FORGIVING)), owed);
    const after = indices.extremum("min", forgiven, constZero(i64));
    this.emitter.branch(builder.icmp("ne", after, this.before), () => {
      builder.store(after, this.debt, { align: 8 }).ordering = "monotonic";
    });
  }
}
