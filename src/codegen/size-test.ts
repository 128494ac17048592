/** Whether a call has the sizes that a version is for. The parameters are unchecked, but those that wrap then fail the run-time check. */
import type { Measure } from "../cost/samples.ts";
import type { SizeTest, Threshold } from "../cost/size-tests.ts";
import { constBool, constInt, type IRBuilder, i64, type Value } from "../ir/index.ts";
import { rowExpr } from "../lower/expressions.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { Indices } from "../vector/indices.ts";

/** Beyond every useful threshold. */
const LARGEST_MEASURE = 2 ** 31;

/** The versions for different processors have equal measures, but not the same objects. */
const keyOf = (measure: Measure): string => measure.join(" ");

/** A short test that passes whenever any of these does: the lower limits that all their cases have. */
export function weakestOf(tests: readonly SizeTest[]): SizeTest {
  const cases = tests.flat().map((thresholds) => thresholds.filter(({ modulus }) => modulus === undefined));
  const leastOf = (measure: Measure): number =>
    Math.min(...cases.map((thresholds) => thresholds.find((one) => keyOf(one.measure) === keyOf(measure))?.least ?? 0));
  return cases
    .slice(0, 1)
    .map((first) =>
      first.map(({ measure }) => ({ measure, least: leastOf(measure), below: Number.POSITIVE_INFINITY })),
    );
}

export function emitSizeTests(all: readonly SizeTest[], builder: IRBuilder, parameters: readonly Value[]): Value[] {
  const indices = new Indices(builder, (name) => parameters[Number(name)]);
  const names = parameters.map((_, at) => nameExpr(`${at}`));
  const measured = new Map<string, Value>();
  const measuredAs = (measure: Measure): Value => {
    const factors = measure.map((row) => indices.value(rowExpr(row, names)));
    const value = measured.get(keyOf(measure)) ?? factors.reduce((a, b) => builder.mul(a, b));
    measured.set(keyOf(measure), value);
    return value;
  };
  const tests = ({ measure, modulus, least, below }: Threshold): Value[] => {
    const value = (): Value =>
      modulus ? builder.and(measuredAs(measure), constInt(i64, modulus - 1)) : measuredAs(measure);
    const limit = (size: number): Value => constInt(i64, Math.min(size, LARGEST_MEASURE));
    return [
      ...(least > 0 ? [builder.icmp("sge", value(), limit(least))] : []),
      ...(Number.isFinite(below) ? [builder.icmp("slt", value(), limit(below))] : []),
    ];
  };
  const joined = (operator: "and" | "or", values: readonly Value[]): Value =>
    values.length > 0 ? values.reduce((a, b) => builder.binary(operator, a, b)) : constBool(operator === "and");
  return all.map((test) =>
    joined(
      "or",
      test.map((thresholds) => joined("and", thresholds.flatMap(tests))),
    ),
  );
}
