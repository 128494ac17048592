/** Reading sets, relations and functions in isl's notation. A fault is a `LocatedError`. */

import { withDefaultBudget } from "../../support/budget.ts";
import { flatMap } from "../../support/flat-map.ts";
import type { BasicSet } from "../basic-set.ts";
import { disjointPieces } from "../difference.ts";
import { neg } from "../int.ts";
import type { AffinePiece } from "../lexicographic.ts";
import { QuasiAffine } from "../quasi-affine.ts";
import type { Row } from "../row.ts";
import { Space, Tuple } from "../space.ts";
import { ALWAYS, both, type Conjunction, isZero, Scope } from "./meaning.ts";
import { type Clause, type Entry, Parser, type TupleSyntax } from "./syntax.ts";
import { Tokens } from "./tokens.ts";

export interface RawDisjunction {
  readonly space: Space;
  readonly pieces: readonly BasicSet[];
}

export interface RawFunction {
  readonly space: Space;
  readonly pieces: readonly AffinePiece[];
}

/** One member for each clause, so spaces may repeat. */
export interface RawUnion<Member> {
  readonly parameters: readonly string[];
  readonly members: readonly Member[];
}

type Sort = "set" | "relation";

class Reader {
  readonly tokens: Tokens;
  readonly parser: Parser;
  private entries: readonly Entry[] = [];
  parameters: readonly string[] = [];

  constructor(text: string, file: string | undefined) {
    this.tokens = new Tokens(text, file);
    this.parser = new Parser(this.tokens);
    this.addParameters();
  }

  addParameters(): void {
    const entries = this.parser.parameters();
    const seen = new Set<string | undefined>();
    for (const { name, offset } of entries) {
      if (seen.has(name)) this.tokens.fail(offset, `the parameter '${name}' is listed twice`);
      seen.add(name);
    }
    this.entries = this.entries.concat(entries.filter(({ name }) => !this.parameters.includes(name ?? "")));
    this.parameters = this.entries.map(({ name }) => name ?? "");
  }

  /** The clauses between the braces that end the text. */
  lastClauses(): Clause[] {
    const clauses = this.parser.clauses();
    this.tokens.expect("end", "the end of the text");
    return clauses;
  }

  disjunction(clause: Clause, shape: Sort): RawDisjunction {
    if ((clause.tuples.length === 2) !== (shape === "relation")) {
      this.tokens.fail(
        clause.offset,
        shape === "set" ? "expected a set, but found a relation" : "expected a relation, but found a set",
      );
    }
    const { scope, options } = this.open(clause, clause.tuples);
    return { space: this.spaceOf(clause), pieces: options.map((option) => scope.toPiece(option)) };
  }

  function(clause: Clause): RawFunction {
    const output =
      clause.tuples.at(-1) ?? this.tokens.fail(clause.offset, "expected a function, but found a condition");
    const { scope, options } = this.open(clause, clause.tuples.slice(0, -1));
    const { list } = scope;
    let cases: { when: Conjunction; rows: Row[] }[] = [{ when: ALWAYS, rows: [] }];
    for (const { offset, name, value } of output.entries) {
      const term =
        value ??
        (name !== undefined && scope.has(name)
          ? { kind: "name" as const, offset, name }
          : this.tokens.fail(offset, "a function's output must be an expression of its inputs"));
      // A fraction is defined only where it is whole.
      const choices = scope.value(term).map(({ when, row, denominator }) => {
        const whole = list.floor(row, denominator);
        return {
          when: denominator === 1 ? when : both(when, isZero(list.combine(neg(denominator), whole, 1, row))),
          whole,
        };
      });
      cases = flatMap(cases, ({ when, rows }) =>
        choices.map((choice) => ({ when: both(when, choice.when), rows: [...rows, choice.whole] })),
      );
    }
    const pieces = flatMap(cases, ({ when, rows }) => {
      const values = rows.map((row) => QuasiAffine.over(list, row));
      return disjointPieces(options.map((option) => scope.toPiece(both(option, when)))).map((domain) => ({
        domain,
        values,
      }));
    });
    return { space: this.spaceOf(clause), pieces };
  }

  /** The members of all clauses, which must share one space. */
  sameSpace<Member extends { space: Space }>(read: (clause: Clause) => Member): Member[] {
    const { offset } = this.tokens.peek();
    const clauses = this.lastClauses();
    if (clauses.length === 0) this.tokens.fail(offset, "this has no tuple to give it a space; read it as a union");
    const members = clauses.map(read);
    const other = members.findIndex(({ space }) => space.key !== members[0].space.key);
    if (other >= 0)
      this.tokens.fail(clauses[other].offset, "this is in another space than the first part; read it as a union");
    return members;
  }

  /** The scope of the parameters and `tuples`, and the clause's conditions in it. */
  private open(clause: Clause, tuples: readonly TupleSyntax[]): { scope: Scope; options: Conjunction[] } {
    const entries = this.entries.concat(...tuples.map((tuple) => tuple.entries));
    const scope = new Scope(this.tokens, clause.offset, entries.length);
    const declared = scope.declare(entries, 0);
    return {
      scope,
      options: clause.condition === undefined ? declared : scope.all([declared, scope.condition(clause.condition)]),
    };
  }

  private spaceOf({ tuples }: Clause): Space {
    const [output = Tuple.none, input = Tuple.none] = tuples.map(toTuple).reverse();
    return new Space(this.parameters, input, output);
  }
}

function toTuple({ name, entries, nested }: TupleSyntax): Tuple {
  return nested === undefined
    ? Tuple.of(
        entries.map((entry) => entry.name),
        name,
      )
    : Tuple.wrap(toTuple(nested[0]), toTuple(nested[1]), name);
}

export function readOne(text: string, shape: Sort, file?: string): RawDisjunction {
  return withDefaultBudget(() => {
    const reader = new Reader(text, file);
    const members = reader.sameSpace((clause) => reader.disjunction(clause, shape));
    return { space: members[0].space, pieces: flatMap(members, ({ pieces }) => pieces) };
  });
}

export function readUnion(text: string, shape: Sort, file?: string): RawUnion<RawDisjunction> {
  return withDefaultBudget(() => {
    const reader = new Reader(text, file);
    return {
      parameters: reader.parameters,
      members: reader.lastClauses().map((clause) => reader.disjunction(clause, shape)),
    };
  });
}

/** The clauses of a function in one space. */
export function readOneFunction(text: string, file?: string): RawFunction[] {
  return withDefaultBudget(() => {
    const reader = new Reader(text, file);
    return reader.sameSpace((clause) => reader.function(clause));
  });
}

export function readFunctions(text: string, file?: string): RawUnion<RawFunction> {
  return withDefaultBudget(() => {
    const reader = new Reader(text, file);
    return { parameters: reader.parameters, members: reader.lastClauses().map((clause) => reader.function(clause)) };
  });
}

/** `[n] -> name[{ ... }, { ... }]`, where each function has one output. */
export function readFunctionList(
  text: string,
  file?: string,
): { name: string | undefined; members: RawUnion<RawFunction>[] } {
  return withDefaultBudget(() => {
    const reader = new Reader(text, file);
    const { tokens } = reader;
    const name = tokens.at("name") ? tokens.next().text : undefined;
    const member = (): RawUnion<RawFunction> => {
      reader.addParameters();
      const members = reader.parser.clauses().map((clause) => {
        if (clause.tuples.at(-1)?.entries.length !== 1)
          tokens.fail(clause.offset, "each function in a list has one output");
        return reader.function(clause);
      });
      return { parameters: reader.parameters, members };
    };
    tokens.expect("[");
    const members = tokens.at("]") ? [] : tokens.separated(",", member);
    tokens.expect("]", "',' or ']'");
    tokens.expect("end", "the end of the text");
    return { name, members };
  });
}
