/**
 * The functions of `Math` whose last bit depends on the engine. A formula stands in for one only if the two agree on
 * every one of many samples. Another library, or the same one built with fused multiply-add, fails some of them.
 */
import { AttributeSet, attribute, f64, type Value } from "../../../ir/index.ts";
import { hostMath } from "../../runtime/maths.ts";
import type { Emitter } from "../lower/emitter.ts";
import { FORMULAS, type Formula } from "./elementary.ts";
import { calculatorOf, emitterOf } from "./formulas.ts";
import { type Num, toDouble } from "./number.ts";

const SAMPLES = 2048;
/** Engines mend single values, and the ends of ranges. */
const SPECIAL = [
  0,
  1,
  2,
  10,
  22,
  Math.E,
  Math.PI,
  2 ** -28,
  5e-324,
  709.782712893384,
  745.1332191019411,
  Infinity,
  NaN,
];
/** Fusing changes few results, so these were searched for: a line each for exp, log, tanh, sin and cos. */
const SENSITIVE = [
  [0.3045, 0.3111, 0.3528, 0.891, 1.0584, 2.3988, 2.4291, 2.466],
  [1.3042, 1.3864, 1.3888, 1.3936, 1.3999, 1.4002, 1.4086, 1.4125],
  [0.2083, 0.2116, 0.2179, 0.2185, 0.2207, 0.2219, 0.2253, 0.2485],
  [0.2096, 0.2334, 0.259, 0.2869, 0.3097, 0.3617, 0.4011, 0.403],
  [0.7889, 0.7907, 0.791, 0.7973, 0.8035, 0.8045, 0.8141, 0.8146],
];
const SCALES = [1, 1, 2, 2, 4, 16, 64, 1024, 2 ** -10, 2 ** 20];

/** Multiples of an irrational number spread evenly, and use every bit. */
export function samplesFor(argument: number): Float64Array {
  const special = [...SPECIAL, ...SPECIAL.map((x) => -x)];
  const stride = Math.SQRT2 * (argument + 1) + Math.LN2;
  const spread = (at: number): number => ((((at * stride) % 1) - 0.5) * SCALES[at % SCALES.length]) / 0.51;
  const chosen = [...special.slice(argument), ...special, ...SENSITIVE.flat()];
  return new Float64Array(SAMPLES).map((_, at) => chosen[at] ?? spread(at));
}

export function disagreements(
  { value, holds = 1 }: Formula,
  engine: (...args: number[]) => number,
  columns: readonly Float64Array[],
): number[][] {
  const [values, claims] = [value, holds].map(calculatorOf(columns));
  const found: number[][] = [];
  for (let at = 0; at < values.length; at++) {
    const args = columns.map((column) => column[at]);
    if (claims[at] && !Object.is(values[at], engine(...args))) found.push(args);
  }
  return found;
}

const verified = new Map<string, Formula | undefined>();

function formulaFor(name: string, count: number): Formula | undefined {
  const key = `${name}.${count}`;
  if (!verified.has(key)) {
    const positions = Array.from({ length: count }, (_, at) => at);
    const formula = FORMULAS.get(name)?.(...positions.map((argument) => ({ argument })));
    // No samples are chosen for pow, but a library that fuses there does so in exp too.
    const isLikely = name !== "pow" || formulaFor("exp", 1) !== undefined;
    const agrees =
      formula && isLikely && disagreements(formula, hostMath(name), positions.map(samplesFor)).length === 0;
    verified.set(key, agrees ? formula : undefined);
  }
  return verified.get(key);
}

const RARE = AttributeSet.of(attribute("memory", "none"), "willreturn", "cold");

export function callEngine(e: Emitter, name: string, operands: readonly Num[]): Value {
  const { b } = e;
  const args = operands.map((operand) => toDouble(b, operand));
  // What is computed once is not worth the time to compile.
  const formula = operands.every((x) => e.isInvariant(x)) ? undefined : formulaFor(name, args.length);
  if (formula === undefined) return e.callPure(`Math.${name}.${args.length}`, args);
  const emit = emitterOf(b, args);
  const usual = { value: emit(formula.value), block: b.block };
  if (formula.holds === undefined) return usual.value;
  const [asking, onward] = [e.fn.addBlock(), e.fn.addBlock()];
  b.condBr(emit(formula.holds), onward, asking);
  b.atEnd(asking);
  const answer = e.callHost(`rarely.${name}`, f64, args, RARE);
  b.br(onward);
  return b.atEnd(onward).phi(f64, [usual, { value: answer, block: asking }]);
}
