/** Generated code while its bounds and guards are still forms, which can be compared and hoisted. */
import type { Int } from "../../presburger/int.ts";
import type { BandMember } from "../tree/nodes.ts";
import { type Context, commonRows, RowSet, type Rows } from "./constraints.ts";
import type { Form, Variable } from "./form.ts";

/** A conjunction, of which one member may be a disjunction. */
export interface Condition {
  readonly rows: Rows;
  /** When there are any, one of these must hold too. */
  readonly cases: readonly Rows[];
}

/** The iterator is `step * variable + offset`. */
export interface Stride {
  readonly step: Int;
  readonly offset: Form;
}

export interface Loop {
  readonly kind: "loop";
  readonly variable: Variable;
  readonly stride: Stride;
  readonly lower: Condition;
  readonly upper: Condition;
  readonly member: BandMember | undefined;
  readonly body: readonly Code[];
}

interface Call {
  readonly kind: "call";
  readonly statement: string;
  readonly counters: readonly Form[];
}

interface Mark {
  readonly kind: "mark";
  readonly name: string;
  readonly tag: unknown;
  readonly body: readonly Code[];
}

/** Generates nothing itself: the body may rely on one of `cases`. */
interface Assumption {
  readonly kind: "assume";
  readonly cases: readonly Rows[];
  readonly body: readonly Code[];
}

export interface Code {
  readonly guard: Condition;
  readonly action: Loop | Call | Mark | Assumption;
}

/** Code for `action`, guarded by all that its whole body tests and that does not change inside it. Nothing for no body. */
export function hoistGuards(action: Loop | Mark | Assumption): Code[] {
  const { body } = action;
  if (body.length === 0) return [];
  const isInvariant = (row: Form): boolean => action.kind !== "loop" || row.level < action.variable.level;
  const rows = commonRows(body.map(({ guard }) => guard.rows)).filter(isInvariant);
  const ownCases = body[0].guard.cases;
  const cases = body.length === 1 && ownCases.every((one) => one.every(isInvariant)) ? ownCases : [];
  const inner = body.map(({ guard, action }) => ({
    guard: {
      rows: guard.rows.filter((row) => !rows.some((hoisted) => hoisted.equals(row))),
      cases: cases.length > 0 ? [] : guard.cases,
    },
    action,
  }));
  return [{ guard: { rows, cases }, action: { ...action, body: inner } }];
}

/** The code that `generate` makes knowing `rows`, behind a test of them. */
export function guarded(context: Context, rows: Rows, generate: (inside: Context) => Code[]): Code[] {
  const tests = context.gist(rows);
  if (tests.length === 0) return generate(context);
  return generate(context.with(rows)).map(({ guard, action }) => ({
    guard: { rows: new RowSet(tests.concat(guard.rows)).rows, cases: guard.cases },
    action,
  }));
}
