/** Conjunctions of forms, and the questions that AST generation asks of them. */
import { add, type Int } from "../../presburger/int.ts";
import { Polyhedron } from "../../presburger/polyhedron.ts";
import type { Row } from "../../presburger/row.ts";
import { divisionRows, Form, type Term, type Variable } from "./form.ts";

/** All of these are `>= 0`. An equality is a pair of opposite rows. */
export type Rows = readonly Form[];

/** Tightened rows, of which parallel ones keep only the strongest. */
export class RowSet {
  private readonly byKey = new Map<string, Form>();
  /** Two of the rows, or one alone, plainly cannot hold. */
  contradictory = false;

  constructor(rows: Rows) {
    for (const loose of rows) {
      const row = loose.tightened();
      if (row.terms.length === 0) this.contradictory ||= row.constant < 0;
      else if (!this.implies(row)) {
        this.byKey.set(row.key, row);
        this.contradictory ||= (this.slack(row) ?? 0) < 0;
      }
    }
  }

  get rows(): Form[] {
    return [...this.byKey.values()];
  }

  parallelTo(row: Form): Form | undefined {
    return this.byKey.get(row.key);
  }

  /** Whether a parallel row is at least as strong. */
  implies(row: Form): boolean {
    const own = this.byKey.get(row.key);
    return own !== undefined && own.constant <= row.constant;
  }

  /** The greatest value that the opposite row, if there is one, leaves to `row`. Zero makes an equality. */
  slack(row: Form): Int | undefined {
    const opposite = this.byKey.get(row.negated().key);
    return opposite && add(opposite.constant, row.constant);
  }
}

/** The rows that every list plainly implies. */
export function commonRows(lists: readonly Rows[]): Rows {
  let common = lists[0];
  for (let i = 1; i < lists.length && common.length > 0; i++) {
    const other = lists[i];
    common = common.flatMap((row) => {
      const parallel = other.find((candidate) => candidate.key === row.key);
      return parallel === undefined ? [] : [parallel.constant > row.constant ? parallel : row];
    });
  }
  return common;
}

/** Disjoint conjunctions that together hold exactly where `rows` do not. */
export function negations(rows: Rows): Rows[] {
  return rows.map((row, i) => [...rows.slice(0, i), row.complement()]);
}

/** Gives variables their columns in a polyhedron. */
class Columns {
  constructor(readonly variables: Variable[] = []) {}

  private indexOf(variable: Variable): number {
    const { variables } = this;
    for (let i = variables.length - 1; i >= 0; i--) if (variables[i].key === variable.key) return i;
    return -1;
  }

  /** Makes room for the variables of `rows`. Returns the rows, with the definitions of new divisions from `level` on. */
  admit(rows: Rows, level: number): Rows {
    const all = [...rows];
    for (const row of all) {
      for (const { variable } of row.terms) {
        if (this.indexOf(variable) >= 0) continue;
        this.variables.push(variable);
        if (variable.division && variable.level >= level)
          all.push(...divisionRows(Form.of(variable), variable.division));
      }
    }
    return all;
  }

  /** Opposite rows become equalities, which integer tests decide much sooner. */
  constrain(polyhedron: Polyhedron, rows: Rows): Polyhedron {
    const equalities: Row[] = [];
    const inequalities: Row[] = [];
    const set = new RowSet(rows);
    if (set.contradictory) return Polyhedron.empty(polyhedron.dimension);
    for (const row of set.rows) {
      if (set.slack(row) !== 0) inequalities.push(this.toRow(row, polyhedron.dimension));
      else if (row.terms[0].coefficient > 0) equalities.push(this.toRow(row, polyhedron.dimension));
    }
    return polyhedron.add(equalities, inequalities);
  }

  private toRow(form: Form, dimension: number): Row {
    const row: Int[] = [form.constant];
    for (let i = 0; i < dimension; i++) row.push(0);
    for (const { variable, coefficient } of form.terms) row[this.indexOf(variable) + 1] = coefficient;
    return row;
  }

  toForm(row: Row): Form {
    const terms: Term[] = [];
    for (let i = 1; i < row.length; i++) {
      if (row[i] !== 0) terms.push({ variable: this.variables[i - 1], coefficient: row[i] });
    }
    return Form.sorting(terms, row[0]);
  }
}

/**
 * Rows that follow from `rows` without the `doomed` variables, which are all at `level`: their rational shadow.
 * It can hold at points that have no integer point above them. Undefined when `rows` are found empty.
 */
export function eliminate(rows: Rows, level: number, doomed: (variable: Variable) => boolean): Rows | undefined {
  const columns = new Columns();
  const all = columns.admit(rows, level);
  const { variables } = columns;
  const indices = variables.flatMap((variable, i) => (variable.level === level && doomed(variable) ? [i] : []));
  const { polyhedron } = columns.constrain(Polyhedron.universe(variables.length), all).eliminate(indices);
  return polyhedron.isPlainlyEmpty() ? undefined : polyhedron.halfSpaces().map((row) => columns.toForm(row));
}

/** Columns added beyond need, so that the contexts of inner loops can go on from the same tableau. */
const SPARE_COLUMNS = 3;

/** A longer search for an integer point can cost a hundred times as much, and seldom removes another guard. */
const SEARCH_NODES = 8;

interface Solver {
  readonly columns: Columns;
  readonly polyhedron: Polyhedron;
}

/** What is known at a place in the generated code. A "yes" is certain; a "no" may mean that the proof was too long. */
export class Context {
  private solver: Solver | undefined = undefined;

  private constructor(
    private readonly parent: Context | undefined,
    private readonly rows: Rows,
    /** When there are any, one of these holds as well. */
    private readonly cases: readonly Rows[],
  ) {}

  static universe(): Context {
    return new Context(undefined, [], []);
  }

  with(rows: Rows): Context {
    const fresh = rows.filter((row) => !this.plainlyImplies(row));
    return fresh.length === 0 ? this : new Context(this, fresh, this.cases);
  }

  /** Knowing also that one of `cases` holds. Of an earlier disjunction, only the rows common to its cases are kept. */
  withAnyOf(cases: readonly Rows[]): Context {
    if (cases.length === 1) return this.with(cases[0]);
    return new Context(this, cases.length === 0 ? [Form.integer(-1)] : commonRows(cases), cases);
  }

  plainlyImplies(row: Form): boolean {
    if (row.terms.length === 0 && row.constant >= 0) return true;
    const { key, constant } = row;
    for (let context: Context | undefined = this; context; context = context.parent) {
      for (const own of context.rows) if (own.key === key && own.constant <= constant) return true;
    }
    return false;
  }

  implies(row: Form): boolean {
    return this.plainlyImplies(row) || this.excludes([row.complement()]);
  }

  /** Whether `rows` cannot all hold here. */
  excludes(rows: Rows): boolean {
    if (rows.some((row) => this.plainlyImplies(row.complement()))) return true;
    const inside = this.with(rows);
    if (inside.isEmpty()) return true;
    return this.cases.length > 0 && this.cases.every((rowsOfCase) => inside.with(rowsOfCase).isEmpty());
  }

  /** Exact, however long it takes. */
  admits(rows: Rows): boolean {
    const inside = this.with(rows);
    const cases = this.cases.length === 0 ? [[]] : this.cases;
    return cases.some((rowsOfCase) => !inside.with(rowsOfCase).solve().polyhedron.isEmpty());
  }

  /** Those of `rows` that must still be tested here. Of rows that imply each other, the outermost and simplest stay. */
  gist(rows: Rows): Rows {
    const kept = rows.filter((row) => !this.plainlyImplies(row));
    kept.sort((a, b) => a.level - b.level || complexity(a) - complexity(b));
    for (let i = kept.length - 1; i >= 0; i--) {
      const violated = kept.with(i, kept[i].complement());
      // A short search cannot tell that one congruence follows from others.
      const isCongruence = kept[i].terms[0]?.variable.division && rows.some((row) => row.equals(kept[i].negated()));
      if (this.excludes(violated) || (isCongruence && !this.admits(violated))) kept.splice(i, 1);
    }
    return kept;
  }

  private isEmpty(): boolean {
    return this.solve().polyhedron.isQuicklyEmpty(SEARCH_NODES);
  }

  private solve(): Solver {
    if (this.solver === undefined) {
      const outer = this.parent?.solve();
      const columns = new Columns(outer?.columns.variables.slice());
      const rows = columns.admit(this.rows, Number.NEGATIVE_INFINITY);
      let base = outer?.polyhedron ?? Polyhedron.universe(0);
      const missing = columns.variables.length - base.dimension;
      if (missing > 0) base = base.insertVariables(base.dimension, missing + SPARE_COLUMNS);
      // Once solved, the outer polyhedron lends its tableau to every question asked inside it.
      else base.isQuicklyEmpty(1);
      this.solver = { columns, polyhedron: columns.constrain(base, rows) };
    }
    return this.solver;
  }
}

function complexity(row: Form): number {
  return row.terms.reduce((sum, { variable }) => sum + 1 + 4 * variable.nesting, 0);
}
