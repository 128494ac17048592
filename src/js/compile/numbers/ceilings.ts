/** Upper bounds for clamps that are written with `if` or `?:`, so that one test covers an index however it was chosen. */
import type { IRBuilder, Value } from "../../../ir/index.ts";
import type { KernelEmitter } from "../lower/emitter.ts";
import { callMath } from "./maths.ts";
import { ceilingFrom, integer, isInteger, literal, type Num } from "./number.ts";
import { applyOperator } from "./operators.ts";

const MAX_DEPTH = 4;

/** A way to compute a simple function of the arguments again, where the first computation may not have run. */
function repeater(b: IRBuilder, value: Value, depth = 0): (() => Value) | undefined {
  if (value.kind !== "instruction") return () => value;
  if (depth === MAX_DEPTH || (value.opcode !== "add" && value.opcode !== "sub" && value.opcode !== "mul"))
    return undefined;
  const [lhs, rhs] = [repeater(b, value.lhs, depth + 1), repeater(b, value.rhs, depth + 1)];
  return lhs && rhs && ((): Value => b.binary(value.opcode, lhs(), rhs(), { flags: value.flags }));
}

/** `bound - gap`, if that is the same all through the call. */
export function limitFrom(e: KernelEmitter, bound: Num, gap: number): Num["limit"] {
  const repeat = isInteger(bound) ? repeater(e.b, bound.ir) : undefined;
  return repeat && ceilingFrom([], () => applyOperator(e, "-", integer(repeat(), bound), literal(gap)));
}

/** For whichever of these integers is chosen. */
export function commonCeiling(e: KernelEmitter, choices: readonly Num[]): Num["ceiling"] {
  const bounds = choices.flatMap((choice) => choice.limit ?? limitFrom(e, choice, 0) ?? []);
  if (bounds.length < choices.length || !choices.some(({ limit }) => limit)) return undefined;
  return ceilingFrom(bounds, () =>
    callMath(
      e,
      "max",
      bounds.map(({ emit }) => emit()),
    ),
  );
}
