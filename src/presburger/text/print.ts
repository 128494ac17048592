/** Writing sets, relations and functions in isl's notation. */
import type { BasicSet } from "../basic-set.ts";
import type { Floor } from "../floors.ts";
import { abs, type Int, mod, neg, sub } from "../int.ts";
import { lastVariable, negateRow, type Row, scaleRow } from "../row.ts";
import { type Space, Tuple } from "../space.ts";
import type { RawDisjunction, RawFunction } from "./read.ts";

export function printDisjunctions(parameters: readonly string[], members: readonly RawDisjunction[]): string {
  return braces(parameters, members.flatMap(disjunctionClauses));
}

export function printFunctions(parameters: readonly string[], members: readonly RawFunction[]): string {
  return braces(parameters, members.flatMap(functionClauses));
}

function braces(parameters: readonly string[], clauses: readonly string[]): string {
  return `${parameters.length > 0 ? `[${parameters.join(", ")}] -> ` : ""}{ ${clauses.join("; ")} }`;
}

/** A distinct name for each of the space's variables. */
function variableNames({ parameters, input, output }: Space): string[] {
  const names = parameters.slice();
  const add = (labels: Tuple["labels"], letter: string): void => {
    for (let i = 0; i < labels.length; i++) {
      let name = labels[i] ?? letter + i;
      while (names.includes(name)) name += "'";
      names.push(name);
    }
  };
  add(input.labels, "i");
  add(output.labels, input === Tuple.none ? "i" : "o");
  return names;
}

function tupleText({ name = "", nested }: Tuple, entries: readonly string[]): string {
  if (nested === undefined) return `${name}[${entries.join(", ")}]`;
  const [input, output] = nested;
  return `${name}[${tupleText(input, entries.slice(0, input.size))} -> ${tupleText(output, entries.slice(input.size))}]`;
}

/** The space's tuples, given the text of each variable. */
function headText({ parameters, input, output, firstOutput }: Space, entries: readonly string[]): string {
  if (output === Tuple.none) return "";
  const last = tupleText(output, entries.slice(firstOutput));
  return input === Tuple.none ? last : `${tupleText(input, entries.slice(parameters.length, firstOutput))} -> ${last}`;
}

function clauseText(head: string, alternatives: readonly (readonly string[])[]): string {
  if (alternatives.some((conditions) => conditions.length === 0)) return head === "" ? ":" : head;
  const texts = alternatives.map((conditions) =>
    conditions.length > 1 && alternatives.length > 1 ? `(${conditions.join(" and ")})` : conditions.join(" and "),
  );
  return `${head} : ${texts.join(" or ") || "false"}`.trimStart();
}

function disjunctionClauses({ space, pieces }: RawDisjunction): string[] {
  const names = variableNames(space);
  const byHead = new Map<string, string[][]>(pieces.length === 0 ? [[headText(space, names), []]] : []);
  for (const piece of pieces) {
    const entries = names.slice();
    const shown: Row[] = [];
    // An equality that gives a dimension outright is written in its place, as in `[i, i + 1]`.
    for (const row of piece.polyhedron.equalities) {
      const variable = lastVariable(row);
      if (variable < space.parameters.length || variable >= piece.variables || row[variable + 1] !== 1) continue;
      if (piece.floors.some(({ numerator }) => numerator[variable + 1] !== 0)) continue;
      entries[variable] = formText(negateRow(row.slice(0, variable + 1)), names);
      shown.push(row);
    }
    const head = headText(space, entries);
    const conditions = conditionTexts(piece, names, shown);
    if (byHead.get(head)?.push(conditions) === undefined) byHead.set(head, [conditions]);
  }
  return [...byHead].map(([head, alternatives]) => clauseText(head, alternatives));
}

function functionClauses({ space, pieces }: RawFunction): string[] {
  const names = variableNames(space).slice(0, space.firstOutput);
  if (pieces.length === 0) return [clauseText(headText(space, names.concat(space.output.labels.map(() => "(0)"))), [])];
  return pieces.map(({ domain, values }) => {
    const outputs = values.map(({ row, floors }) => `(${formText(row, withFloorNames(names, floors))})`);
    return clauseText(headText(space, names.concat(outputs)), [conditionTexts(domain, names, [])]);
  });
}

/** The names, and then the text of each floor. */
export function withFloorNames(names: readonly string[], floors: readonly Floor[]): string[] {
  const all = names.slice();
  for (const { numerator, denominator } of floors) all.push(`floor(${operandText(numerator, all)}/${denominator})`);
  return all;
}

function operandText(row: Row, names: readonly string[]): string {
  const text = formText(row, names);
  return names.includes(text) ? text : `(${text})`;
}

/** The variables in order, then the constant; a positive term leads if there is one. */
function formText(row: Row, names: readonly string[]): string {
  let lead = "";
  let rest = "";
  for (let at = 1; at <= row.length; at++) {
    const i = at % row.length;
    if (row[i] === 0) continue;
    const term = i === 0 ? String(abs(row[0])) : termText(abs(row[i]), names[i - 1]);
    if (row[i] > 0 && lead === "") lead = term;
    else rest += (row[i] > 0 ? " + " : " - ") + term;
  }
  return lead !== "" ? lead + rest : rest === "" ? "0" : `-${rest.slice(" - ".length)}`;
}

function termText(size: Int, name: string): string {
  return size === 1 ? name : `${size}${name.startsWith("floor(") ? "*" : ""}${name}`;
}

/** A constraint as `subject` against `bound`, where the subject is the term of its last variable. */
function isolate(row: Row, names: readonly string[]): { subject: string; bound: Int[]; lower: boolean } {
  const index = lastVariable(row) + 1;
  const lower = row[index] > 0;
  const bound = scaleRow(row, lower ? -1 : 1);
  bound[index] = 0;
  return { subject: termText(abs(row[index]), names[index - 1]), bound, lower };
}

function equalityText(row: Row, piece: BasicSet, names: readonly string[]): string {
  const { subject, bound } = isolate(row, names);
  const variable = lastVariable(row);
  const floor: Floor | undefined = piece.floors[variable - piece.variables];
  if (
    floor !== undefined &&
    row[variable + 1] === floor.denominator &&
    floor.numerator.every((entry, i) => i === 0 || entry === bound[i])
  ) {
    const remainder = sub(floor.numerator[0], bound[0]);
    if (remainder >= 0 && remainder < floor.denominator)
      return `${operandText(floor.numerator.with(0, 0), names)} mod ${floor.denominator} = ${mod(neg(bound[0]), floor.denominator)}`;
  }
  return `${subject} = ${formText(bound, names)}`;
}

function conditionTexts(piece: BasicSet, variables: readonly string[], shown: readonly Row[]): string[] {
  const names = withFloorNames(variables, piece.floors);
  const { equalities, inequalities } = piece.conditions();
  const texts = equalities.filter((row) => !shown.includes(row)).map((row) => equalityText(row, piece, names));
  const bounds = inequalities
    .toSorted((a, b) => lastVariable(a) - lastVariable(b))
    .map((row) => {
      const { subject, bound, lower } = isolate(row, names);
      const strict = bound[0] === (lower ? 1 : -1) && lastVariable(bound) >= 0;
      if (strict) bound[0] = 0;
      return { subject, lower, equal: strict ? "" : "=", text: formText(bound, names) };
    });
  for (let first = bounds.shift(); first !== undefined; first = bounds.shift()) {
    const { subject, lower, equal, text } = first;
    const partner = bounds.findIndex((other) => other.subject === subject && other.lower !== lower);
    if (partner < 0) texts.push(`${subject} ${lower ? ">" : "<"}${equal} ${text}`);
    else {
      const [second] = bounds.splice(partner, 1);
      const [low, high] = lower ? [first, second] : [second, first];
      texts.push(`${low.text} <${low.equal} ${subject} <${high.equal} ${high.text}`);
    }
  }
  return texts;
}
