/** The meaning of parsed terms: a condition becomes a disjunction of rows, a number a fraction in each of some cases. */

import { spend } from "../../support/budget.ts";
import { flatMap } from "../../support/flat-map.ts";
import { BasicSet } from "../basic-set.ts";
import { subtractPieces } from "../difference.ts";
import { FloorList } from "../floors.ts";
import { abs, exactDiv, type Int, lcm, mul, neg, sign } from "../int.ts";
import { projectPiece } from "../projection.ts";
import {
  addConstant,
  complementRow,
  constantRow,
  lastVariable,
  negateRow,
  type Row,
  scaleRow,
  sequence,
  variableRow,
} from "../row.ts";
import type { Entry, Term } from "./syntax.ts";
import type { Tokens } from "./tokens.ts";

export interface Conjunction {
  readonly equalities: readonly Row[];
  readonly inequalities: readonly Row[];
}

/** The cases of a value are disjoint. */
export interface Case {
  readonly when: Conjunction;
  readonly row: Row;
  readonly denominator: Int;
}

export const ALWAYS: Conjunction = { equalities: [], inequalities: [] };

/** The most variables in one scope. Rows are dense, so memory grows with its square. */
const MAX_VARIABLES = 2000;

/** With more cases than this, it pays to look for the impossible ones. */
const PRUNE_ABOVE = 16;

export function both(a: Conjunction, b: Conjunction): Conjunction {
  if (a === ALWAYS || b === ALWAYS) return a === ALWAYS ? b : a;
  spend(1 + a.equalities.length + a.inequalities.length);
  return { equalities: a.equalities.concat(b.equalities), inequalities: a.inequalities.concat(b.inequalities) };
}

const atLeastZero = (row: Row): Conjunction => ({ equalities: [], inequalities: [row] });
export const isZero = (row: Row): Conjunction => ({ equalities: [row], inequalities: [] });

/** Named variables, and the floors that terms over them have needed so far. */
export class Scope {
  readonly list: FloorList;

  constructor(
    private readonly tokens: Tokens,
    offset: number,
    variables: number,
    private readonly names = new Map<string, number>(),
  ) {
    if (variables > MAX_VARIABLES) tokens.fail(offset, `this has more than ${MAX_VARIABLES} variables`);
    this.list = new FloorList(variables);
  }

  has(name: string): boolean {
    return this.names.has(name);
  }

  /** Makes the entries the variables from `first` on, and returns what they say about their values. */
  declare(entries: readonly Entry[], first: number, shadowing = false): Conjunction[] {
    const conditions = flatMap(entries, ({ offset, name, value, low, high }, i) => {
      const own = [{ when: ALWAYS, row: variableRow(this.list.variables, first + i), denominator: 1 }];
      const repeated: Term | undefined =
        name !== undefined && this.has(name) && !shadowing ? { kind: "name", offset, name } : undefined;
      const ties = [
        ["=", repeated],
        ["=", value],
        [">=", low],
        ["<=", high],
      ] as const;
      const stated = flatMap(ties, ([operator, term]) =>
        term === undefined ? [] : [this.compare(own, operator, this.value(term))],
      );
      if (name !== undefined && repeated === undefined) this.names.set(name, first + i);
      return stated;
    });
    return this.all(conditions);
  }

  all(conditions: readonly (readonly Conjunction[])[]): Conjunction[] {
    const certain = conditions.filter((options) => options.length === 1).map(([only]) => only);
    const equalities = flatMap(certain, (each) => each.equalities);
    let result: Conjunction[] = [{ equalities, inequalities: flatMap(certain, (each) => each.inequalities) }];
    for (const options of conditions) {
      if (options.length === 1) continue;
      result = this.possible(
        flatMap(result, (a) => options.map((b) => both(a, b))),
        (conjunction) => conjunction,
      );
    }
    return result;
  }

  toPiece({ equalities, inequalities }: Conjunction): BasicSet {
    return BasicSet.over(this.list, equalities, inequalities);
  }

  condition(term: Term): Conjunction[] {
    switch (term.kind) {
      case "true":
        return [ALWAYS];
      case "false":
        return [];
      case "and":
        return this.all(term.operands.map((operand) => this.condition(operand)));
      case "or":
        return flatMap(term.operands, (operand) => this.condition(operand));
      case "not":
        return this.negation(this.condition(term.operand));
      case "exists":
        return this.exists(term.variables, term.body);
      case "compare": {
        const [left, right] = [term.left, term.right].map((side) => side.map((operand) => this.value(operand)));
        if (!/^(<<|>>)/.test(term.operator))
          return this.all(flatMap(left, (a) => right.map((b) => this.compare(a, term.operator, b))));
        if (left.length !== right.length)
          this.tokens.fail(term.offset, "a lexicographic comparison needs lists of one length");
        const ties = left.map((a, i) => this.compare(a, "=", right[i]));
        const strict = flatMap(left, (a, i) =>
          this.all([...ties.slice(0, i), this.compare(a, term.operator[0], right[i])]),
        );
        return term.operator.endsWith("=") ? strict.concat(this.all(ties)) : strict;
      }
      default:
        return this.tokens.fail(term.offset, "expected a condition, but found a number");
    }
  }

  value(term: Term): Case[] {
    const { list, tokens } = this;
    switch (term.kind) {
      case "number":
        return [{ when: ALWAYS, row: constantRow(list.variables, term.value), denominator: 1 }];
      case "name": {
        const variable =
          this.names.get(term.name) ?? tokens.fail(term.offset, `'${term.name}' is not a parameter or a variable here`);
        return [{ when: ALWAYS, row: variableRow(list.variables, variable), denominator: 1 }];
      }
      case "negate":
        return this.value(term.operand).map((a) => ({ ...a, row: negateRow(a.row) }));
      case "floor":
        return this.value(term.operand).map((a) => ({ ...a, row: list.floor(a.row, a.denominator), denominator: 1 }));
      case "ceil":
        return this.value(term.operand).map((a) => ({
          ...a,
          row: negateRow(list.floor(negateRow(a.row), a.denominator)),
          denominator: 1,
        }));
      case "sum":
        return this.fold(term.operands, (a, b, when) => [this.add(a, 1, b, when)]);
      case "min":
      case "max":
        return this.fold(term.operands, (a, b, when) => {
          const lead = term.kind === "max" ? this.add(a, -1, b, when).row : this.add(b, -1, a, when).row;
          return [
            { ...a, when: both(when, atLeastZero(lead)) },
            { ...b, when: both(when, atLeastZero(complementRow(lead))) },
          ];
        });
      case "*":
      case "/":
      case "mod":
        return this.fold([term.left, term.right], (a, b, when) => [
          { ...this.multiply(term.kind, a, b, term.offset), when },
        ]);
      case "choice": {
        const holds = this.condition(term.condition);
        const disjoint = flatMap(holds, (conjunction, i) =>
          this.all([[conjunction], this.negation(holds.slice(0, i))]),
        );
        const guarded = (guards: Conjunction[], cases: Case[]): Case[] =>
          flatMap(guards, (guard) => cases.map((a) => ({ ...a, when: both(guard, a.when) })));
        return guarded(disjoint, this.value(term.yes)).concat(guarded(this.negation(holds), this.value(term.no)));
      }
      default:
        return tokens.fail(term.offset, "expected a number, but found a condition");
    }
  }

  private possible<T>(items: T[], conjunctionOf: (item: T) => Conjunction): T[] {
    return items.length <= PRUNE_ABOVE ? items : items.filter((item) => !this.toPiece(conjunctionOf(item)).isEmpty());
  }

  private fold(operands: readonly Term[], join: (a: Case, b: Case, when: Conjunction) => Case[]): Case[] {
    return operands
      .map((operand) => this.value(operand))
      .reduce((left, right) =>
        this.possible(
          flatMap(left, (a) => flatMap(right, (b) => join(a, b, both(a.when, b.when)))),
          (item) => item.when,
        ),
      );
  }

  /** `a + factor * b` */
  private add(a: Case, factor: Int, b: Case, when: Conjunction): Case {
    const denominator = lcm(a.denominator, b.denominator);
    const row = this.list.combine(
      exactDiv(denominator, a.denominator),
      a.row,
      mul(factor, exactDiv(denominator, b.denominator)),
      b.row,
    );
    return { when, row, denominator };
  }

  private multiply(operator: "*" | "/" | "mod", a: Case, b: Case, offset: number): { row: Row; denominator: Int } {
    const { list, tokens } = this;
    if (lastVariable(b.row) >= 0) {
      if (operator === "*" && lastVariable(a.row) < 0) return this.multiply("*", b, a, offset);
      tokens.fail(
        offset,
        operator === "*" ? "a product of two variables is not affine" : "a divisor must be a constant",
      );
    }
    const constant = b.row[0];
    if (operator === "*") return { row: scaleRow(a.row, constant), denominator: mul(a.denominator, b.denominator) };
    if (constant === 0) tokens.fail(offset, "division by zero");
    const row = scaleRow(a.row, mul(sign(constant), b.denominator));
    const denominator = mul(a.denominator, abs(constant));
    if (operator === "/") return { row, denominator };
    if (constant < 0) tokens.fail(offset, "a modulus must be positive");
    return {
      row: list.combine(neg(denominator), list.floor(row, denominator), 1, row),
      denominator: mul(a.denominator, b.denominator),
    };
  }

  private compare(left: readonly Case[], operator: string, right: readonly Case[]): Conjunction[] {
    return flatMap(left, (a) =>
      flatMap(right, (b) => {
        const { row, when } = this.add(a, -1, b, both(a.when, b.when));
        return signConditions(row, operator).map((condition) => both(when, condition));
      }),
    );
  }

  private negation(options: readonly Conjunction[]): Conjunction[] {
    const outside = subtractPieces(
      [BasicSet.universe(this.list.variables)],
      options.map((option) => this.toPiece(option)),
    );
    return outside.map((piece) => piece.conditionsIn(this.list));
  }

  private exists(variables: readonly Entry[], body: Term): Conjunction[] {
    const first = this.list.variables;
    const inner = new Scope(this.tokens, body.offset, first + variables.length, new Map(this.names));
    const options = inner.all([inner.declare(variables, first, true), inner.condition(body)]);
    const pieces = flatMap(options, (option) => projectPiece(inner.toPiece(option), sequence(first, variables.length)));
    return pieces.map((piece) => piece.conditionsIn(this.list));
  }
}

/** The ways in which `row operator 0` can hold. */
function signConditions(row: Row, operator: string): Conjunction[] {
  switch (operator) {
    case "=":
      return [isZero(row)];
    case ">=":
      return [atLeastZero(row)];
    case ">":
      return [atLeastZero(addConstant(row, -1))];
    case "<=":
      return [atLeastZero(negateRow(row))];
    case "<":
      return [atLeastZero(complementRow(row))];
    default:
      return signConditions(row, "<").concat(signConditions(row, ">"));
  }
}
