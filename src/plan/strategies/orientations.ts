/**
 * Which axes of a register tile to price. A group of statements has dozens of choices, and the planner meets each
 * statement in many groups. But a choice that is bad for every part is bad for the whole.
 */
import type { Statement } from "../../scop/model.ts";
import { counterOf } from "../axes.ts";
import type { Piece } from "../piece.ts";
import type { Axis } from "../problem.ts";

/** The axis of a tile's lanes, and that of its jammed copies. */
export interface Orientation {
  readonly lanes?: Axis | undefined;
  readonly jam?: Axis | undefined;
}

export interface Price {
  readonly cycles: number;
  /** With every access a hit, as it may be inside a shared loop. */
  readonly computing: number;
}

/** By each measure, so many are kept, if they are within this factor of the best. */
const SHORTLIST = { length: 2, factor: 1.3 };

function keyOf({ lanes, jam }: Orientation, at: number): string {
  return `${lanes && counterOf(lanes[at])} ${jam && counterOf(jam[at])}`;
}

/** The few best by either measure. */
export function shortlist<T>(prices: ReadonlyMap<T, Price>): T[] {
  const bestBy = (measure: keyof Price): T[] => {
    const ranked = [...prices].sort(([, a], [, b]) => a[measure] - b[measure]).slice(0, SHORTLIST.length);
    const most = SHORTLIST.factor * (ranked[0]?.[1][measure] ?? 0);
    return ranked.flatMap(([one, price], at) => (at === 0 || price[measure] <= most ? [one] : []));
  };
  return [...new Set([...bestBy("cycles"), ...bestBy("computing")])];
}

/** Each statement's share of what each orientation cost in the first group that it was priced in. */
export class KnownPrices {
  private readonly shares = new Map<Statement, Map<string, Price>>();

  /** The parts of a statement that was split have other lengths, so they tell nothing of each other. */
  constructor(pieces: readonly Piece[]) {
    const statements = pieces.map(({ statement }) => statement);
    for (const one of statements)
      if (statements.indexOf(one) === statements.lastIndexOf(one)) this.shares.set(one, new Map());
  }

  note(pieces: readonly Piece[], orientation: Orientation, { cycles, computing }: Price): void {
    const share = { cycles: cycles / pieces.length, computing: computing / pieces.length };
    for (const [at, { statement }] of pieces.entries()) {
      const [known, key] = [this.shares.get(statement), keyOf(orientation, at)];
      if (!known?.has(key)) known?.set(key, share);
    }
  }

  /** The sum of the pieces' shares, if all are known. */
  of(pieces: readonly Piece[], orientation: Orientation): Price | undefined {
    const sum = { cycles: 0, computing: 0 };
    for (const [at, { statement }] of pieces.entries()) {
      const share = this.shares.get(statement)?.get(keyOf(orientation, at));
      if (share === undefined) return undefined;
      sum.cycles += share.cycles;
      sum.computing += share.computing;
    }
    return sum;
  }
}
