/** C expressions as text, with no more brackets than their operators need. */
import type { Type } from "../../ir/index.ts";

export interface CText {
  readonly text: string;
  /** How tightly its outermost operator binds. */
  readonly binds: number;
}

const CHOICE = 0;
const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"];
const PREFIX = LEVELS.length + 1;
const ATOM = PREFIX + 1;

function levelOf(operator: string): number {
  return 1 + LEVELS.findIndex((level) => level.split(" ").includes(operator));
}

function within({ text, binds }: CText, needed: number): string {
  return binds < needed ? `(${text})` : text;
}

export function atom(text: string): CText {
  return { text, binds: text.startsWith("-") ? PREFIX : ATOM };
}

export function bracketed(operand: CText): string {
  return within(operand, ATOM);
}

export function infix(left: CText, operator: string, right: CText): CText {
  const binds = levelOf(operator);
  // Few people remember where the bitwise operators rank.
  const least = ["|", "^", "&", "<<", ">>"].includes(operator) ? PREFIX : binds;
  return { text: `${within(left, least)} ${operator} ${within(right, Math.max(least, binds + 1))}`, binds };
}

export function prefix(operator: string, operand: CText): CText {
  return { text: operator + within(operand, operand.text.startsWith(operator) ? ATOM : PREFIX), binds: PREFIX };
}

export function call(name: string, operands: readonly CText[]): CText {
  return atom(`${name}(${operands.map(({ text }) => text).join(", ")})`);
}

export function choice(condition: CText, whenTrue: CText, whenFalse: CText): CText {
  return { text: `${within(condition, 1)} ? ${within(whenTrue, 1)} : ${whenFalse.text}`, binds: CHOICE };
}

/** The text of an index expression, which may be a sum or a product. */
export function arithmetic(text: string): CText {
  return /^%?(?:[\w.$]|->|\([\w.]*\))+$/.test(text)
    ? atom(text)
    : { text, binds: levelOf(/ [-+] |^-/.test(text) ? "+" : "*") };
}

export function typeName(type: Type, isUnsigned = false): string {
  if (type.kind === "ptr") return "void *";
  if (type.kind !== "int") return String(type);
  return type.bits === 1 ? "bool" : `${isUnsigned ? "u" : ""}int${type.bits}_t`;
}
