/** What the run-time check in front of the new loops assumes, in words. */
import { type Threshold, thresholdText } from "../cost/size-tests.ts";
import { rowExpr } from "../lower/expressions.ts";
import type { Optimised } from "../optimise/optimise.ts";
import { printExpr } from "../schedule/ast/print-c.ts";
import { complement, content, withoutConstant } from "../scop/algebra/terms.ts";
import type { Assumption, AssumptionKind } from "../scop/assumptions.ts";
import { fixedArgumentsOfPowers } from "../scop/fixed-powers.ts";
import { asConstant, constantTerm, type Polynomial } from "../scop/polynomial.ts";
import { Vocabulary } from "./c/vocabulary.ts";
import { listed } from "./overview.ts";

const ASSUMED: Readonly<Record<AssumptionKind, string>> = {
  "no-wrap": "no counter or index wraps around",
  entered: "the loops have work to do",
  rows: "subscripts stay within their rows",
  sizes: "sizes are in range",
  "error-exit": "no assertion or bounds check fails",
};
const MOST_CONDITIONS = 6;

function overlaps(words: Vocabulary): string[] {
  const apart = new Map<string, Set<string>>();
  const others: string[] = [];
  for (const { written, other, mayCoincide } of words.scop.preconditions.separations) {
    const [first, second] = [written, other].map(
      ({ base, low }) => (words.member(base, Number(constantTerm(low))) ?? words.address(base)).base.text,
    );
    if (written === other) others.push(`the rows of ${first} do not overlap each other`);
    else if (mayCoincide) others.push(`${first} and ${second} are the same array, or do not overlap`);
    else if (first === second) others.push(`what is written through ${first} does not overlap what is read through it`);
    else apart.set(first, (apart.get(first) ?? new Set()).add(second));
  }
  return [...[...apart].map(([name, rest]) => `${name} does not alias ${listed([...rest], "or")}`), ...new Set(others)];
}

/** That sizes are positive and within the limits of their types would only drown what real calls can miss. */
function isTrivial(words: Vocabulary, constraint: Polynomial): boolean {
  const spelt = words.symbolic(constraint);
  const terms = withoutConstant(spelt);
  const isPositivity = terms.every(({ coefficient }) => coefficient > 0n) && constantTerm(spelt) >= -content(terms);
  return isPositivity || spelt.some(({ coefficient }) => coefficient ** 2n >= 1n << 48n);
}

/** Any of these is enough. An assumption that cannot hold says that its case does not arise. */
function alternatives(words: Vocabulary, { when, holds }: Assumption): Polynomial[] {
  const fixed = asConstant(words.symbolic(holds));
  if (fixed === undefined) return [holds];
  // A size that is not positive is no way out that anyone has in mind.
  return fixed < 0n ? when.filter((constraint) => !isTrivial(words, constraint)).map(complement) : [];
}

function assumptions(words: Vocabulary): string[] {
  return Object.entries(ASSUMED).flatMap(([kind, sentence]) => {
    const own = words.scop.preconditions.assumptions.filter((assumption) => assumption.kind === kind);
    const telling = own
      .map((assumption) => alternatives(words, assumption))
      .filter((any) => any.length > 0 && !any.some((constraint) => isTrivial(words, constraint)));
    const texts = [...new Set(telling.map((any) => any.map((each) => words.conditions([each])).join(" || ")))];
    const shown = [...texts.slice(0, MOST_CONDITIONS), ...(texts.length > MOST_CONDITIONS ? ["..."] : [])];
    if (shown.length > 0) return `${sentence} (${shown.join(", ")})`;
    return own.length > 0 && kind === "error-exit" ? sentence : [];
  });
}

function sizes(words: Vocabulary, optimised: Optimised): string[] {
  const cases = [optimised, ...optimised.others].flatMap(({ sizeTest }) => sizeTest ?? [[]]);
  if (cases.some(({ length }) => length === 0)) return [];
  const parameters = words.parameters.map((parameter) => words.terms.toExpr(parameter));
  const factor = (row: readonly number[]): string => printExpr(words.terms.tidy(rowExpr(row, parameters)));
  const text = (threshold: Threshold): string => thresholdText(threshold, factor);
  return [`the sizes make it pay (${cases.map((all) => all.map(text).join(", ")).join("; or ")})`];
}

export function runTimeCheck(optimised: Optimised): string[] {
  const words = new Vocabulary(optimised.scop);
  const powers = fixedArgumentsOfPowers(optimised.scop).map(({ position }) =>
    position === 0 ? "the base of pow is no power of two" : "the exponent of pow is not 2, -1 or 0.5",
  );
  return [...overlaps(words), ...assumptions(words), ...new Set(powers), ...sizes(words, optimised)];
}
