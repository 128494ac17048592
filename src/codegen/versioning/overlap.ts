/** Tests that arrays do not overlap: flat ones by their ends, and arrays of row pointers row by row. */
import { constBool, constInt, i8, i64, ptr, type Value } from "../../ir/index.ts";
import { ONE } from "../../scop/algebra/terms.ts";
import type { ByteRange, Separation } from "../../scop/memory/separations.ts";
import { multiply, subtract } from "../../scop/polynomial.ts";
import type { CheckFlow } from "./flow.ts";
import type { Inputs } from "./inputs.ts";

/** Runs of `size` bytes. */
interface Rows {
  readonly count: Value;
  readonly size: Value;
  startOf(index: Value): Value;
}

/** From the lowest of some rows up to the end of the highest. */
interface Hull {
  readonly start: Value;
  readonly size: Value;
}

interface Scan extends Hull {
  /** Each row lies wholly above all before it, or wholly below. */
  readonly isInOrder: Value;
  /** Each lies wholly above. */
  readonly isRising: Value;
}

/** Rows that are not in order are compared by groups of this many, and one by one only where the groups' hulls meet. */
const GROUP = 32;
/** For each row, whatever the work: about what it costs to look the row up and start its loop. */
const FREE_COMPARISONS = 2;
/** So many times more are made if they are sure to come to an end, and so to the fast version. */
const IF_SURE = 4;
const int = (value: number | bigint): Value => constInt(i64, value);

export class Overlaps {
  private readonly flow: CheckFlow;
  private readonly hulls = new Map<ByteRange, Scan>();

  /** `affordable` gives the comparisons of rows that one pair of tables may take in vain. */
  constructor(
    private readonly inputs: Inputs,
    private readonly affordable: () => Value,
  ) {
    this.flow = inputs.flow;
  }

  require({ written, other, mayCoincide }: Separation): void {
    const { flow, inputs } = this;
    const { builder } = flow;
    if (written.rows === undefined && other.rows === undefined) {
      const apart = this.areApart(this.flat(written), this.flat(other));
      const holds = mayCoincide
        ? builder.or(apart, builder.icmp("eq", inputs.addressOf(written.base), inputs.addressOf(other.base)))
        : apart;
      flow.require(() => holds, "overlap");
      return;
    }
    const [first, second] = written.rows === undefined ? [other, written] : [written, other];
    const [a, b] = [this.rows(first), this.rows(second)];
    flow.settle();
    const hull = this.hullOf(first, a);
    const isPlain = first === second ? hull.isInOrder : this.areApart(hull, this.hullOf(second, b));
    flow.onlyIf(builder.not(isPlain), () => {
      if (second.rows === undefined) this.eachApart(a, int(0), a.count, this.hullOf(second, b));
      else if (first === second) this.compareRows(a, b, true);
      else {
        const areRising = builder.and(hull.isRising, this.hullOf(second, b).isRising);
        flow.onlyIf(areRising, () => this.merge(a, b));
        flow.onlyIf(builder.not(areRising), () => this.compareRows(a, b, false));
      }
    });
  }

  /**
   * For rows that may hold the very sizes of their table. The entries are read in rising order, up to the first row
   * that meets one of `others`. Until the original has stored to such a row, the sizes are true.
   */
  requireInTurn(written: ByteRange, others: readonly ByteRange[]): void {
    const { flow } = this;
    const rows = this.rows(written);
    const hulls = others.map((other) => this.flat(other));
    flow.settle();
    flow.loop(int(0), rows.count, [], (index) => {
      const row = { start: rows.startOf(index), size: rows.size };
      flow.fallBackUnless(flow.all(hulls.map((hull) => this.areApart(row, hull))), "overlap");
      return [];
    });
  }

  /** Distances are taken modulo the address space, as the accesses' offsets are. */
  private areApart(a: Hull, b: Hull): Value {
    const { builder } = this.flow;
    const type = builder.module.dataLayout.intPtrType();
    const clears = (from: Hull, to: Hull): Value =>
      builder.icmp(
        "uge",
        builder.zextOrTrunc(builder.zextOrTrunc(builder.sub(to.start, from.start), type), i64),
        from.size,
      );
    return builder.and(clears(a, b), clears(b, a));
  }

  private size({ low, high }: ByteRange): Value {
    const { inputs } = this;
    return inputs.arithmetic.extreme("max", inputs.polynomial(subtract(high, low)), inputs.arithmetic.constant(0n))
      .value;
  }

  private flat(span: ByteRange): Hull {
    const { inputs } = this;
    return {
      start: this.flow.builder.add(inputs.addressOf(span.base), inputs.polynomial(span.low).value),
      size: this.size(span),
    };
  }

  private rows(span: ByteRange): Rows {
    const { inputs } = this;
    const { builder } = this.flow;
    const { rows } = span;
    if (rows === undefined) {
      const { start, size } = this.flat(span);
      return { count: int(1), size, startOf: () => start };
    }
    const base = inputs.value(span.base);
    const levels = rows.map(({ start, stride }, at) => ({
      start: inputs.polynomial(start).value,
      stride,
      /** How many rows lie under one of its entries. */
      share: inputs.polynomial(rows.slice(at + 1).reduce((all, { count }) => multiply(all, count), ONE)).value,
    }));
    const low = inputs.polynomial(span.low).value;
    const pointerTo = (row: Value): Value => {
      let [pointer, rest] = [base, row];
      for (const [at, { start, stride, share }] of levels.entries()) {
        const isLast = at === levels.length - 1;
        const index = isLast ? rest : builder.udiv(rest, share);
        if (!isLast) rest = builder.urem(rest, share);
        pointer = builder.load(ptr, builder.gep(i8, pointer, [builder.add(start, builder.mul(index, int(stride)))]), {
          align: 1,
        });
      }
      return pointer;
    };
    return {
      count: inputs.polynomial(rows.map(({ count }) => count).reduce(multiply)).value,
      size: this.size(span),
      startOf: (index) => builder.add(inputs.address(pointerTo(index)), low),
    };
  }

  private hullOf(span: ByteRange, rows: Rows): Scan {
    const whole = (): Scan =>
      span.rows === undefined
        ? { start: rows.startOf(int(0)), size: rows.size, isInOrder: constBool(true), isRising: constBool(true) }
        : this.scan(rows, int(0), rows.count);
    const hull = this.hulls.get(span) ?? whole();
    this.hulls.set(span, hull);
    return hull;
  }

  /** There must be at least one row. */
  private scan(rows: Rows, first: Value, end: Value): Scan {
    const { flow } = this;
    const { builder } = flow;
    const origin = rows.startOf(first);
    const initial = [origin, builder.add(origin, rows.size), constBool(true), constBool(true)];
    const [low, high, isInOrder, isRising] = flow.loop(
      builder.add(first, int(1)),
      end,
      initial,
      (index, [lowest, highest, ordered, rising]) => {
        const start = rows.startOf(index);
        const stop = builder.add(start, rows.size);
        const isAbove = builder.icmp("sge", start, highest);
        const isOutside = builder.or(isAbove, builder.icmp("sle", stop, lowest));
        return [
          flow.least(lowest, start),
          flow.greatest(highest, stop),
          builder.and(ordered, isOutside),
          builder.and(rising, isAbove),
        ];
      },
    );
    return { start: low, size: builder.sub(high, low), isInOrder, isRising };
  }

  private eachApart(rows: Rows, first: Value, end: Value, from: Hull, except?: Value): void {
    const { flow } = this;
    flow.loop(first, end, [], (index) => {
      const apart = this.areApart({ start: rows.startOf(index), size: rows.size }, from);
      flow.fallBackUnless(
        except === undefined ? apart : flow.builder.or(apart, flow.builder.icmp("eq", index, except)),
        "overlap",
      );
      return [];
    });
  }

  /** For two rising tables, as are those that one loop has allocated in turns. The lower of two rows meets none of the later ones. */
  private merge(a: Rows, b: Rows): void {
    const { flow } = this;
    const { builder } = flow;
    const [lastOfA, lastOfB] = [a, b].map(({ count }) => builder.sub(count, int(1)));
    flow.loop(int(0), builder.add(a.count, lastOfB), [int(0), int(0)], (_, [i, j]) => {
      const [x, y] = [a.startOf(i), b.startOf(j)];
      flow.fallBackUnless(this.areApart({ start: x, size: a.size }, { start: y, size: b.size }), "overlap");
      const isLower = builder.zext(builder.icmp("slt", x, y), i64);
      const next = [builder.add(i, isLower), builder.add(j, builder.xor(isLower, int(1)))];
      return [flow.least(next[0], lastOfA), flow.least(next[1], lastOfB)];
    });
  }

  /** Rows that lie all over the heap take the square of their number, so it gives up once that has cost too much. */
  private compareRows(a: Rows, b: Rows, areSame: boolean): void {
    const { flow } = this;
    const { builder } = flow;
    const spend = (left: Value, comparisons: Value): Value => {
      const rest = builder.sub(left, comparisons);
      flow.fallBackUnless(builder.icmp("sge", rest, int(0)), "overlap");
      return rest;
    };
    const groups = builder.sdiv(builder.add(a.count, int(GROUP - 1)), int(GROUP));
    const risked = builder.add(this.affordable(), builder.mul(builder.add(a.count, b.count), int(FREE_COMPARISONS)));
    const worst = builder.mul(builder.add(a.count, groups), b.count);
    const budget = builder.select(builder.icmp("sle", worst, builder.mul(risked, int(IF_SURE))), worst, risked);
    flow.loop(int(0), groups, [spend(budget, builder.mul(groups, b.count))], (group, state) => {
      const first = builder.mul(group, int(GROUP));
      const end = flow.least(builder.add(first, int(GROUP)), a.count);
      const hull = this.scan(a, first, end);
      return flow.loop(int(0), b.count, state, (index, [left]) => {
        const row = { start: b.startOf(index), size: b.size };
        return flow.when(builder.not(this.areApart(hull, row)), [left], () => {
          const rest = spend(left, builder.sub(end, first));
          this.eachApart(a, first, end, row, areSame ? index : undefined);
          return [rest];
        });
      });
    });
  }
}
