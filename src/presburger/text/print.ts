/** Writing sets, relations and functions in isl's notation. */
import { flatMap } from "../../support/flat-map.ts";
import type { BasicSet } from "../basic-set.ts";
import type { Floor } from "../floors.ts";
import { abs, type Int, mod, neg, sub } from "../int.ts";
import { lastVariable, type Row, scaleRow } from "../row.ts";
import { type Space, Tuple } from "../space.ts";
import type { RawDisjunction, RawFunction } from "./read.ts";

export function printDisjunctions(parameters: readonly string[], members: readonly RawDisjunction[]): string {
  return braces(parameters, flatMap(members, disjunctionClauses));
}

export function printFunctions(parameters: readonly string[], members: readonly RawFunction[]): string {
  return braces(parameters, flatMap(members, functionClauses));
}

/** `texts.join(separator)`, which costs more than the rest of a short clause. */
function joined(texts: readonly string[], separator: string, from = 0, to = texts.length): string {
  let text = from < to ? texts[from] : "";
  for (let at = from + 1; at < to; at++) text += separator + texts[at];
  return text;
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

function tupleText({ name = "", nested, size }: Tuple, entries: readonly string[], first: number): string {
  if (nested === undefined) return `${name}[${joined(entries, ", ", first, first + size)}]`;
  const [input, output] = nested;
  return `${name}[${tupleText(input, entries, first)} -> ${tupleText(output, entries, first + input.size)}]`;
}

/** The space's tuples, given the text of each variable. */
function headText({ parameters, input, output, firstOutput }: Space, entries: readonly string[]): string {
  if (output === Tuple.none) return "";
  const last = tupleText(output, entries, firstOutput);
  return input === Tuple.none ? last : `${tupleText(input, entries, parameters.length)} -> ${last}`;
}

function clauseText(head: string, alternatives: readonly (readonly string[])[]): string {
  let text = "";
  for (const conditions of alternatives) {
    if (conditions.length === 0) return head === "" ? ":" : head;
    const all = joined(conditions, " and ");
    text += (text === "" ? "" : " or ") + (conditions.length > 1 && alternatives.length > 1 ? `(${all})` : all);
  }
  return `${head}${head === "" ? "" : " "}: ${text || "false"}`;
}

function disjunctionClauses({ space, pieces }: RawDisjunction): string[] {
  const names = variableNames(space);
  if (pieces.length === 0) return [clauseText(headText(space, names), [])];
  const byHead = new Map<string, string[][]>();
  for (const piece of pieces) {
    const entries = names.slice();
    const shown: Row[] = [];
    // An equality that gives a dimension outright is written in its place, as in `[i, i + 1]`.
    for (const row of piece.polyhedron.equalities) {
      const variable = lastVariable(row);
      if (variable < space.parameters.length || variable >= piece.variables || row[variable + 1] !== 1) continue;
      if (piece.floors.some(({ numerator }) => numerator[variable + 1] !== 0)) continue;
      entries[variable] = formText(boundOf(row), names);
      shown.push(row);
    }
    const head = headText(space, entries);
    const conditions = conditionTexts(piece, names, shown);
    if (pieces.length === 1) return [clauseText(head, [conditions])];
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
    const i = at < row.length ? at : 0;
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

/** A constraint sets a subject against a bound. The subject is the term of its last variable. */
function subjectOf(row: Row, names: readonly string[]): string {
  const variable = lastVariable(row);
  return termText(abs(row[variable + 1]), names[variable]);
}

function boundOf(row: Row): Int[] {
  const index = lastVariable(row) + 1;
  const bound = scaleRow(row, row[index] > 0 ? -1 : 1);
  bound[index] = 0;
  return bound;
}

function equalityText(row: Row, piece: BasicSet, names: readonly string[]): string {
  const bound = boundOf(row);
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
  return `${subjectOf(row, names)} = ${formText(bound, names)}`;
}

/** A bound, with `<` or `<=` on the subject's side of it. If it stands alone, that is always the left. */
function boundText(row: Row, names: readonly string[], isAlone: boolean): string {
  const isLower = row[lastVariable(row) + 1] > 0;
  const bound = boundOf(row);
  const isStrict = row[0] === -1 && lastVariable(bound) >= 0;
  if (isStrict) bound[0] = 0;
  const text = formText(bound, names);
  if (!isLower) return (isStrict ? " < " : " <= ") + text;
  return isAlone ? (isStrict ? " > " : " >= ") + text : text + (isStrict ? " < " : " <= ");
}

function conditionTexts(piece: BasicSet, variables: readonly string[], shown: readonly Row[]): string[] {
  const names = withFloorNames(variables, piece.floors);
  const { equalities, inequalities } = piece.conditions();
  const texts: string[] = [];
  for (const row of equalities) if (!shown.includes(row)) texts.push(equalityText(row, piece, names));
  // The index of each row's subject, or 0 once it is written.
  const subjects = inequalities.map((row) => lastVariable(row) + 1);
  for (let index = 1; index <= names.length; index++)
    for (let at = 0; at < subjects.length; at++) {
      if (subjects[at] !== index) continue;
      const row = inequalities[at];
      const subject = subjectOf(row, names);
      let partner = at + 1;
      while (
        partner < subjects.length &&
        (subjects[partner] !== index || inequalities[partner][index] !== neg(row[index]))
      )
        partner++;
      if (partner === subjects.length) texts.push(subject + boundText(row, names, true));
      else {
        subjects[partner] = 0;
        const [low, high] = row[index] > 0 ? [row, inequalities[partner]] : [inequalities[partner], row];
        texts.push(boundText(low, names, false) + subject + boundText(high, names, false));
      }
    }
  return texts;
}
