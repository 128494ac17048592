/**
 * The functions of `Math` whose last bit depends on the engine. What the code takes for granted of one is an input,
 * and is checked where it runs: that it follows our formula, or what it gives for some constants.
 */
import { AttributeSet, attribute, f64, type Value } from "../../../ir/index.ts";
import { CALL } from "../../runtime/inputs.ts";
import { hostMath } from "../../runtime/maths.ts";
import type { KernelEmitter } from "../lower/emitter.ts";
import { FORMULAS, type Formula } from "./elementary.ts";
import { emitterOf } from "./formulas.ts";
import { literal, type Num, toDouble } from "./number.ts";

/** The language defines every bit of these. */
const EXACT = "abs ceil clz32 floor fround imul max min round sign sqrt trunc".split(" ");

export function foldMath({ inputs }: KernelEmitter, key: string, operands: readonly number[]): Num | undefined {
  const [x, y] = operands;
  const isExact = EXACT.includes(key) || (key === "pow" && x === 2 && Number.isInteger(y) && Math.abs(y) <= 64);
  if (!isExact && !inputs.trustsEngine) return undefined;
  if (!isExact) inputs.find({ parent: CALL, via: "maths", key, operands });
  return literal(hostMath(key)(...operands));
}

export const hasFormula = ({ inputs }: KernelEmitter, key: string): boolean =>
  inputs.trustsEngine && FORMULAS.has(key) && Boolean(inputs.values[inputs.find({ parent: CALL, via: "maths", key })]);

function formulaFor(e: KernelEmitter, key: string, count: number): Formula | undefined {
  if (!hasFormula(e, key)) return undefined;
  return FORMULAS.get(key)?.(...Array.from({ length: count }, (_, argument) => ({ argument })));
}

const RARE = AttributeSet.of(attribute("memory", "none"), "willreturn", "cold");

export function callEngine(e: KernelEmitter, name: string, operands: readonly Num[]): Value {
  const { b } = e;
  const args = operands.map((operand) => toDouble(b, operand));
  // What is computed once is not worth the time to compile.
  const formula = operands.every((x) => e.isInvariant(x)) ? undefined : formulaFor(e, name, args.length);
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
