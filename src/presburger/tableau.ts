/**
 * An incremental simplex tableau over the rationals (Detlefs, Nelson and Saxe, "Simplify", 2005).
 *
 * The unknowns are the variables, then one for each row added. Each is either a column, with the value zero,
 * or a line `[denominator, constant, ...]` that gives it in terms of the columns. Lines are never changed in place,
 * so `clone` copies only pointers: to roll back, work on a clone and drop it.
 *
 * Invariant: a restricted line has a non-negative constant, and does not mention a free column.
 */
import { spend } from "../support/budget.ts";
import { addProduct, exactDiv, type Int, lcm, mod, mul, neg } from "./int.ts";
import { divideRow, negateRow, type Row, rowGcd, scaleRow, sequence, zeros } from "./row.ts";

const FREE = 0;
export const NON_NEGATIVE = 1;
/** A column that no pivot may choose: an equality, or a parameter. */
export const FROZEN = 2;
type Kind = typeof FREE | typeof NON_NEGATIVE | typeof FROZEN;

/** The index in a line of the first column. */
export const FIRST_COLUMN = 2;

/** `[denominator, numerator, ...]`, the denominator positive. A line begins with its unknown's value in this form. */
export type Fraction = Row;

const ZERO: Fraction = [1, 0];

export class Tableau {
  private constructor(
    readonly variables: number,
    readonly lines: Row[],
    readonly lineUnknowns: number[],
    /** Indexed like a line, so its first two entries mean nothing. */
    readonly columnUnknowns: number[],
    /** For each unknown, its line, or the complement (`~`) of its index in a line. */
    readonly places: number[],
    readonly kinds: Kind[],
  ) {}

  /** A tableau with no constraints. */
  static over(variables: number): Tableau {
    const places: number[] = [];
    const kinds: Kind[] = [];
    for (let v = 0; v < variables; v++) {
      places.push(~(v + FIRST_COLUMN));
      kinds.push(FREE);
    }
    return new Tableau(variables, [], [], sequence(-FIRST_COLUMN, variables + FIRST_COLUMN), places, kinds);
  }

  clone(): Tableau {
    spend(1);
    const { variables, lines, lineUnknowns, columnUnknowns, places, kinds } = this;
    return new Tableau(
      variables,
      lines.slice(),
      lineUnknowns.slice(),
      columnUnknowns.slice(),
      places.slice(),
      kinds.slice(),
    );
  }

  /** Adds `row >= 0`. False means no solution is left, and the tableau must not be used again. */
  addInequality(row: Row): boolean {
    const line = this.addLine(this.express(row), NON_NEGATIVE);
    return this.pivotOnFreeColumn(line) || this.raiseToZero(line);
  }

  /** Adds `row = 0`, with the result of `addInequality`. */
  addEquality(row: Row): boolean {
    const unknown = this.kinds.length;
    const line = this.addLine(this.express(row), NON_NEGATIVE);
    if (this.pivotOnFreeColumn(line)) this.kinds[unknown] = FROZEN;
    else if (!this.freeze(unknown)) return false;
    return true;
  }

  /** Fixes at zero an unknown that mentions no free column. False means it cannot be zero. */
  private freeze(unknown: number): boolean {
    const line = this.places[unknown];
    if (line >= 0) {
      if (this.lines[line][1] > 0) this.lines[line] = negateLine(this.lines[line]);
      if (!this.raiseToZero(line)) return false;
    }
    if (this.places[unknown] >= 0) {
      const column = Math.max(this.enteringColumn(line, 1), this.enteringColumn(line, -1));
      if (column < 0) return true;
      this.pivot(line, column);
    }
    this.kinds[unknown] = FROZEN;
    return true;
  }

  /** Moves to a vertex where `row` is least and returns its line there, or undefined when it is unbounded. */
  minimise(row: Row): Row | undefined {
    const line = this.addLine(this.express(row), FREE);
    try {
      return this.freeColumn(this.lines[line]) < 0 && this.optimise(line, -1, false) ? this.lines[line] : undefined;
    } finally {
      this.lines.pop();
      this.lineUnknowns.pop();
      this.places.pop();
      this.kinds.pop();
    }
  }

  /** Whether the inequality `unknown` can be 1 or more. If not, it is zero at every integer point. */
  canReachOne(unknown: number): boolean {
    if (this.kinds[unknown] === FROZEN) return false;
    if (this.places[unknown] < 0 && !this.leaveColumn(unknown, 1)) return true;
    const line = this.places[unknown];
    return !this.optimise(line, 1, true) || this.lines[line][1] >= this.lines[line][0];
  }

  /** The tableau without the inequality `unknown`, if the others keep it above -1, and so at 0 or more on integers. */
  withoutRedundant(unknown: number): Tableau | undefined {
    const place = this.places[unknown];
    if (place >= 0 && this.enteringColumn(place, -1) < 0) {
      this.kinds[unknown] = FREE;
      return this;
    }
    if (place < 0 && this.blockingLine(~place, -1, -1) < 0) return undefined;
    const relaxed = this.clone();
    relaxed.kinds[unknown] = FREE;
    if (place < 0) relaxed.leaveColumn(unknown, -1);
    const line = relaxed.places[unknown];
    return relaxed.optimise(line, -1, true) && neg(relaxed.lines[line][1]) < relaxed.lines[line][0]
      ? relaxed
      : undefined;
  }

  valueOf(unknown: number): Fraction {
    const place = this.places[unknown];
    return place < 0 ? ZERO : this.lines[place];
  }

  /** The first variable whose present value is not whole, or -1. */
  fractionalVariable(): number {
    for (let v = 0; v < this.variables; v++) if (!this.isWhole(v)) return v;
    return -1;
  }

  isWhole(unknown: number): boolean {
    const value = this.valueOf(unknown);
    return value[0] === 1 || mod(value[1], value[0]) === 0;
  }

  /** The present vertex, with each coordinate's fraction turned into an integer by `divide`. */
  vertex(divide: (numerator: Int, denominator: Int) => Int = exactDiv): Int[] {
    const point = zeros(this.variables);
    for (let v = 0; v < this.variables; v++) {
      const value = this.valueOf(v);
      point[v] = value[0] === 1 ? value[1] : divide(value[1], value[0]);
    }
    return point;
  }

  /** The line of an affine form of the variables. */
  express(row: Row): Row {
    const { lines, places } = this;
    let denominator: Int = 1;
    for (let i = 1; i < row.length; i++) {
      if (row[i] === 0 || places[i - 1] < 0) continue;
      const own = lines[places[i - 1]][0];
      if (own !== 1) denominator = lcm(denominator, own);
    }
    const result = zeros(this.columnUnknowns.length);
    result[0] = denominator;
    result[1] = mul(row[0], denominator);
    for (let i = 1; i < row.length; i++) {
      if (row[i] === 0) continue;
      const place = places[i - 1];
      if (place < 0) {
        result[~place] = addProduct(result[~place], row[i], denominator);
        continue;
      }
      const line = lines[place];
      const factor = denominator === 1 ? row[i] : mul(row[i], exactDiv(denominator, line[0]));
      for (let j = 1; j < line.length; j++) if (line[j] !== 0) result[j] = addProduct(result[j], factor, line[j]);
    }
    return reduce(result);
  }

  /** Adds an unknown without restoring the invariant, and returns the index of its line. */
  addLine(line: Row, kind: Kind): number {
    spend(1);
    this.places.push(this.lines.length);
    this.lineUnknowns.push(this.kinds.length);
    this.kinds.push(kind);
    return this.lines.push(line) - 1;
  }

  /** Adds a frozen column, and returns its index in a line. */
  addFrozenColumn(): number {
    const column = this.columnUnknowns.push(this.kinds.length) - 1;
    this.places.push(~column);
    this.kinds.push(FROZEN);
    for (let i = 0; i < this.lines.length; i++) this.lines[i] = this.lines[i].concat(0);
    return column;
  }

  /** Exchanges the unknowns of a line and a column. */
  pivot(line: number, column: number): void {
    const { lines, places } = this;
    const old = lines[line];
    spend(lines.length * (typeof old[0] === "number" ? 1 : bigLineCost(old)));
    const positive = old[column] > 0;
    const solved = positive ? negateRow(old) : old.slice();
    const scale = positive ? old[column] : neg(old[column]);
    solved[0] = scale;
    solved[column] = positive ? old[0] : neg(old[0]);
    const support: number[] = [];
    for (let j = 1; j < solved.length; j++) if (solved[j] !== 0) support.push(j);
    for (let i = 0; i < lines.length; i++) {
      const factor = lines[i][column];
      if (factor === 0 || i === line) continue;
      const result = scale === 1 ? lines[i].slice() : scaleRow(lines[i], scale);
      result[column] = 0;
      for (let k = 0; k < support.length; k++) {
        const j = support[k];
        result[j] = addProduct(result[j], factor, solved[j]);
      }
      lines[i] = reduce(result);
    }
    lines[line] = solved;
    const entering = this.columnUnknowns[column];
    const leaving = this.lineUnknowns[line];
    this.lineUnknowns[line] = entering;
    this.columnUnknowns[column] = leaving;
    places[entering] = line;
    places[leaving] = ~column;
  }

  /** A free column that the line mentions, or -1. One that keeps the tableau integral is preferred. */
  private freeColumn(line: Row): number {
    let found = -1;
    for (let j = line.length - 1; j >= FIRST_COLUMN; j--) {
      const entry = line[j];
      if (entry === 0 || this.kinds[this.columnUnknowns[j]] !== FREE) continue;
      if (entry === 1 || entry === -1) return j;
      if (found < 0) found = j;
    }
    return found;
  }

  /** Makes the line zero by moving a free column, which no other constraint notices. */
  private pivotOnFreeColumn(line: number): boolean {
    const column = this.freeColumn(this.lines[line]);
    if (column >= 0) this.pivot(line, column);
    return column >= 0;
  }

  /** Raises a negative line, and stops at exactly zero, by making it a column. */
  private raiseToZero(line: number): boolean {
    while (this.lines[line][1] < 0) {
      const column = this.enteringColumn(line, 1);
      if (column < 0) return false;
      const own = this.lines[line];
      const blocker = this.blockingLine(column, 1, line);
      const other = this.lines[blocker < 0 ? line : blocker];
      if (blocker < 0 || mul(own[1], other[column]) <= mul(other[1], own[column])) {
        this.pivot(line, column);
        break;
      }
      this.pivot(blocker, column);
    }
    return true;
  }

  /** Moves a line in `direction` as far as it goes, or with `untilOne` a whole unit from zero. False if unbounded. */
  private optimise(line: number, direction: number, untilOne: boolean): boolean {
    for (;;) {
      if (untilOne && mul(direction, this.lines[line][1]) >= this.lines[line][0]) return true;
      const column = this.enteringColumn(line, direction);
      if (column < 0) return true;
      const blocker = this.blockingLine(column, 1, line);
      if (blocker < 0) return false;
      this.pivot(blocker, column);
    }
  }

  /** Moves a column in `direction` until a constraint takes its place. False if none ever does. */
  private leaveColumn(unknown: number, direction: number): boolean {
    const column = ~this.places[unknown];
    const blocker = this.blockingLine(column, direction, -1);
    if (blocker >= 0) this.pivot(blocker, column);
    return blocker >= 0;
  }

  /** A column whose increase moves the line in `direction`, or -1. Taking the first unknown (Bland) prevents cycling. */
  private enteringColumn(line: number, direction: number): number {
    const { columnUnknowns, kinds } = this;
    const entries = this.lines[line];
    let best = -1;
    for (let j = FIRST_COLUMN; j < entries.length; j++) {
      const entry = entries[j];
      if (entry === 0 || entry > 0 !== direction > 0 || kinds[columnUnknowns[j]] === FROZEN) continue;
      if (best < 0 || columnUnknowns[j] < columnUnknowns[best]) best = j;
    }
    return best;
  }

  /** The restricted line, other than `except`, that reaches zero first when the column moves in `direction`, or -1. */
  private blockingLine(column: number, direction: number, except: number): number {
    const { lines, lineUnknowns, kinds } = this;
    let best = -1;
    for (let i = 0; i < lines.length; i++) {
      const entry = lines[i][column];
      if (entry === 0 || entry > 0 === direction > 0 || i === except || kinds[lineUnknowns[i]] === FREE) continue;
      if (best >= 0) {
        const own = mul(lines[i][1], lines[best][column]);
        const other = mul(lines[best][1], entry);
        if (own === other ? lineUnknowns[i] > lineUnknowns[best] : own < other === direction > 0) continue;
      }
      best = i;
    }
    return best;
  }
}

function reduce(line: Row): Row {
  return line[0] === 1 ? line : divideRow(line, rowGcd(line, 0));
}

function negateLine(line: Row): Row {
  const result = negateRow(line);
  result[0] = line[0];
  return result;
}

/** Long numbers cost more steps, so that a budget bounds the time however they grow. */
function bigLineCost(line: Row): number {
  return line[0].toString(16).length;
}
