/** The grammar of isl's notation. Numbers and conditions share one tree, since a bracket may open either. */
import { type Int, toInt } from "../int.ts";
import type { Tokens } from "./tokens.ts";

export type Term = { readonly offset: number } & (
  | { readonly kind: "number"; readonly value: Int }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "true" | "false" }
  | { readonly kind: "negate" | "floor" | "ceil" | "not"; readonly operand: Term }
  | { readonly kind: "sum" | "min" | "max" | "and" | "or"; readonly operands: readonly Term[] }
  | { readonly kind: "*" | "/" | "mod"; readonly left: Term; readonly right: Term }
  | { readonly kind: "choice"; readonly condition: Term; readonly yes: Term; readonly no: Term }
  | {
      readonly kind: "compare";
      readonly operator: string;
      readonly left: readonly Term[];
      readonly right: readonly Term[];
    }
  | { readonly kind: "exists"; readonly variables: readonly Entry[]; readonly body: Term }
);

/** A dimension: `i`, `i = e`, `e`, `i = low:high`, `low:high` or `*`. A name that is already bound means its value. */
export interface Entry {
  readonly offset: number;
  readonly name?: string;
  readonly value?: Term;
  readonly low?: Term;
  readonly high?: Term;
}

export interface TupleSyntax {
  readonly name: string | undefined;
  /** Those of nested tuples included. */
  readonly entries: readonly Entry[];
  readonly nested?: readonly [TupleSyntax, TupleSyntax];
}

/** What stands between semicolons: up to two tuples and a condition. */
export interface Clause {
  readonly offset: number;
  readonly tuples: readonly TupleSyntax[];
  readonly condition: Term | undefined;
}

const COMPARISONS = new Set(["<", "<=", "=", "!=", ">=", ">", "<<", "<<=", ">>", ">>="]);

export class Parser {
  constructor(readonly tokens: Tokens) {}

  /** The `[n, m] ->` before a brace or a list, if there is one. */
  parameters(): readonly Entry[] {
    const { tokens } = this;
    const isList =
      tokens.at("{", 1) || tokens.at("(", 1) || tokens.at("[", 1) || (tokens.at("]", 1) && !tokens.at("->", 2));
    if (!tokens.at("[") || isList) return [];
    const { entries } = this.tuple();
    const nameless = entries.find((entry) => entry.name === undefined);
    if (nameless !== undefined) tokens.fail(nameless.offset, "a parameter needs a name");
    tokens.expect("->");
    return entries;
  }

  /** `{ clause; clause }` */
  clauses(): Clause[] {
    const { tokens } = this;
    const clauses: Clause[] = [];
    tokens.expect("{");
    while (!tokens.accept("}")) {
      const { offset } = tokens.peek();
      const tuples = tokens.at(":") ? [] : [this.tuple()];
      if (tuples.length > 0 && tokens.accept("->")) tuples.push(this.tuple());
      const hasCondition = tokens.accept(":") && !tokens.at("}") && !tokens.at(";");
      clauses.push({ offset, tuples, condition: hasCondition ? this.term(true) : undefined });
      if (!tokens.accept(";") && !tokens.at("}")) tokens.unexpected("';' or '}'");
    }
    return clauses;
  }

  private tuple(): TupleSyntax {
    const { tokens } = this;
    const name = this.atNamedTuple() ? tokens.next().text : undefined;
    tokens.expect("[", "a tuple such as 'S[i, j]'");
    if (tokens.at("[") || this.atNamedTuple()) {
      const input = tokens.nested(() => this.tuple());
      tokens.expect("->");
      const output = tokens.nested(() => this.tuple());
      tokens.expect("]");
      return { name, entries: input.entries.concat(output.entries), nested: [input, output] };
    }
    const entries = tokens.at("]") ? [] : tokens.separated(",", () => this.entry());
    tokens.expect("]", "',' or ']'");
    return { name, entries };
  }

  private atNamedTuple(): boolean {
    return this.tokens.at("[", 1) && /^[\p{L}_]/u.test(this.tokens.peek().text);
  }

  private entry(): Entry {
    const { tokens } = this;
    const { offset } = tokens.peek();
    if (tokens.accept("*")) return { offset };
    const endsAt = (ahead: number): boolean => tokens.at(",", ahead) || tokens.at("]", ahead);
    const name = tokens.at("name") && (endsAt(1) || tokens.at("=", 1)) ? tokens.next().text : undefined;
    if (name !== undefined && !tokens.accept("=")) return { offset, name };
    const value = tokens.at(":") ? undefined : this.term(false);
    if (!tokens.accept(":")) return { offset, name, value };
    return { offset, name, low: value, high: endsAt(0) ? undefined : this.term(false) };
  }

  /** With `lists`, a comma joins the operands of a comparison, as in `0 <= i, j < n`. */
  private term(lists: boolean): Term {
    const { tokens } = this;
    return tokens.nested((): Term => {
      const first = this.joined("or", () => this.joined("and", () => this.literal(lists)));
      const { offset } = first;
      if (tokens.accept("implies"))
        return { kind: "or", offset, operands: [{ kind: "not", offset, operand: first }, this.term(lists)] };
      if (!tokens.accept("?")) return first;
      const yes = this.term(false);
      tokens.expect(":");
      return { kind: "choice", offset, condition: first, yes, no: this.term(false) };
    });
  }

  private joined(kind: "and" | "or", operand: () => Term): Term {
    const operands = this.tokens.separated(kind, operand);
    return operands.length === 1 ? operands[0] : { kind, offset: operands[0].offset, operands };
  }

  private literal(lists: boolean): Term {
    const { tokens } = this;
    const { offset } = tokens.peek();
    if (tokens.accept("not")) return { kind: "not", offset, operand: tokens.nested(() => this.literal(lists)) };
    if (tokens.accept("exists")) return this.exists(offset);
    const side = (): Term[] => (lists ? tokens.separated(",", () => this.sum()) : [this.sum()]);
    const operands: Term[] = [];
    let left = side();
    while (COMPARISONS.has(tokens.peek().kind)) {
      const operator = tokens.next();
      const right = side();
      operands.push({ kind: "compare", offset: operator.offset, operator: operator.kind, left, right });
      left = right;
    }
    if (operands.length > 0) return { kind: "and", offset, operands };
    return left.length === 1 ? left[0] : tokens.unexpected("a comparison");
  }

  private exists(offset: number): Term {
    const { tokens } = this;
    const bracketed = tokens.accept("(");
    const variables = tokens.separated(",", (): Entry => {
      const { text, offset } = tokens.expect("name", "a variable's name");
      return { offset, name: text, value: tokens.accept("=") ? this.sum() : undefined };
    });
    tokens.expect(":");
    const body = this.term(true);
    if (bracketed) tokens.expect(")");
    return { kind: "exists", offset, variables, body };
  }

  private sum(): Term {
    const { tokens } = this;
    const operands = [this.product()];
    while (tokens.accept("+") || tokens.at("-")) operands.push(this.product());
    return operands.length === 1 ? operands[0] : { kind: "sum", offset: operands[0].offset, operands };
  }

  /** As in isl, a leading sign or number applies last: `-2i mod 3` is `-2 * (i mod 3)`. */
  private product(): Term {
    const { tokens } = this;
    const { offset } = tokens.peek();
    const rest = (): Term => tokens.nested(() => this.product());
    if (tokens.accept("-")) return { kind: "negate", offset, operand: rest() };
    const left = this.primary();
    if (left.kind === "number" && (tokens.accept("*") || tokens.at("name") || tokens.at("(")))
      return { kind: "*", offset, left, right: rest() };
    return this.suffixes(left);
  }

  private suffixes(left: Term): Term {
    const { tokens } = this;
    const { kind, offset } = tokens.peek();
    if (kind !== "*" && kind !== "/" && kind !== "//" && kind !== "mod") return left;
    tokens.next();
    const right: Term = tokens.accept("-") ? { kind: "negate", offset, operand: this.primary() } : this.primary();
    const term: Term =
      kind === "//"
        ? { kind: "floor", offset, operand: { kind: "/", offset, left, right } }
        : { kind, offset, left, right };
    return tokens.nested(() => this.suffixes(term));
  }

  private primary(): Term {
    const { tokens } = this;
    const { kind, text, offset } = tokens.peek();
    const enclosed = <T>(open: string, close: string, read: () => T): T => {
      tokens.expect(open);
      const result = read();
      tokens.expect(close);
      return result;
    };
    if (kind === "(") return enclosed("(", ")", () => this.term(true));
    if (kind === "[") return { kind: "floor", offset, operand: enclosed("[", "]", () => this.term(false)) };
    if (tokens.accept("number"))
      return { kind: "number", offset, value: text.length < 16 ? Number(text) : toInt(BigInt(text)) };
    if (tokens.accept("name")) return { kind: "name", offset, name: text };
    const call = (): Term[] => enclosed("(", ")", () => tokens.separated(",", () => this.term(false)));
    const exactly = (count: number, operands: Term[]): Term[] =>
      operands.length === count
        ? operands
        : tokens.fail(offset, `${text} takes ${count === 1 ? "one argument" : "two arguments"}`);
    switch (kind) {
      case "true":
      case "false":
        tokens.next();
        return { kind, offset };
      case "min":
      case "max":
        tokens.next();
        return { kind, offset, operands: call() };
      case "floor":
      case "ceil":
        tokens.next();
        return { kind, offset, operand: exactly(1, call())[0] };
      case "floord":
      case "ceild": {
        tokens.next();
        const [left, right] = exactly(2, call());
        return { kind: kind === "floord" ? "floor" : "ceil", offset, operand: { kind: "/", offset, left, right } };
      }
      default:
        return tokens.unexpected("an expression");
    }
  }
}
