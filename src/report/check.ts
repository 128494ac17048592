/** What the run-time check in front of the new loops assumes, in words. */
import { constantOf } from "../lower/expressions.ts";
import type { Optimised } from "../optimise/optimise.ts";
import { substituteExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import { printExpr } from "../schedule/ast/print-c.ts";
import { complement } from "../scop/algebra/terms.ts";
import type { Assumption, AssumptionKind } from "../scop/assumptions.ts";
import { asConstant } from "../scop/polynomial.ts";
import { arithmetic, infix } from "./c/text.ts";
import { Vocabulary } from "./c/vocabulary.ts";

const ASSUMED: Readonly<Record<AssumptionKind, string>> = {
  "no-wrap": "no counter or index wraps around",
  entered: "the loops have work to do",
  rows: "subscripts stay within their rows",
  sizes: "sizes are in range",
  "error-exit": "no assertion or bounds check fails",
};
const MOST_CONDITIONS = 6;

function listed(names: readonly string[], conjunction: string): string {
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} ${conjunction} ${names.at(-1)}` : names[0];
}

function overlaps(words: Vocabulary): string[] {
  const apart = new Map<string, Set<string>>();
  const others: string[] = [];
  for (const { written, other, mayCoincide } of words.scop.preconditions.separations) {
    const [first, second] = [written, other].map(({ base }) => words.address(base).base.text);
    if (written === other) others.push(`the rows of ${first} do not overlap each other`);
    else if (mayCoincide) others.push(`${first} and ${second} are the same array, or do not overlap`);
    else if (first === second) others.push(`what is written through ${first} does not overlap what is read through it`);
    else apart.set(first, (apart.get(first) ?? new Set()).add(second));
  }
  return [
    ...[...apart].map(([name, rest]) => `${name} does not overlap ${listed([...rest], "or")}`),
    ...new Set(others),
  ];
}

/** One that cannot hold says that its case does not arise. */
function conditionText(words: Vocabulary, { when, holds }: Assumption): string | undefined {
  const fixed = asConstant(words.symbolic(holds));
  if (fixed === undefined) return words.conditions([holds]);
  if (fixed >= 0n) return undefined;
  return when.length === 1 ? words.conditions([complement(when[0])]) : `!(${words.conditions(when)})`;
}

function assumptions(words: Vocabulary): string[] {
  return Object.entries(ASSUMED).flatMap(([kind, sentence]) => {
    const own = words.scop.preconditions.assumptions.filter((assumption) => assumption.kind === kind);
    // The limits of the integer types would only drown the conditions that real calls can miss.
    const telling = own.filter(({ holds }) => holds.every(({ coefficient }) => coefficient ** 2n < 1n << 48n));
    const texts = [...new Set(telling.flatMap((assumption) => conditionText(words, assumption) ?? []))];
    const shown = [...texts.slice(0, MOST_CONDITIONS), ...(texts.length > MOST_CONDITIONS ? ["..."] : [])];
    return own.length === 0 ? [] : [shown.length === 0 ? sentence : `${sentence} (${shown.join(", ")})`];
  });
}

function sizes(words: Vocabulary, { scop, sizeTest }: Optimised): string[] {
  if (sizeTest === undefined || sizeTest.loops.every(({ extent }) => constantOf(extent) !== undefined)) return [];
  const values = new Map(scop.parameters.map(({ name }, at) => [name, words.terms.toExpr(words.parameters[at])]));
  const text = (extent: AstExpr): string => printExpr(words.terms.tidy(substituteExpr(extent, values)));
  const work = sizeTest.loops.map(({ extent }) => arithmetic(text(extent))).reduce((a, b) => infix(a, "*", b));
  const each = sizeTest.loops
    .filter(({ extent, least }) => least > 1 && constantOf(extent) === undefined)
    .map(({ extent, least }) => `${text(extent)} >= ${Math.ceil(least)}`);
  return [`there is enough work to pay (${[`${work.text} >= ${sizeTest.leastWork}`, ...new Set(each)].join(", ")})`];
}

export function runTimeCheck(optimised: Optimised): string[] {
  const words = new Vocabulary(optimised.scop);
  return [...overlaps(words), ...assumptions(words), ...sizes(words, optimised)];
}
