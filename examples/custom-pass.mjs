// A pass of your own: in loops, it turns a floating-point division by a power of two into a multiplication.
//   npx loopwright opt -load-pass-plugin=examples/custom-pass.mjs -passes=reciprocals -stats -verify-each input.ll
import { constFloat, f32, f64, functionUnit, IRBuilder, loopsAnalysis } from "loopwright";

/** Within these powers, a number and its reciprocal are both exact and normal even as floats. */
const LARGEST_POWER = 126;

/** `x / d` and `x * (1 / d)` have the same bits only if `1 / d` is exact. */
function exactReciprocal(divisor) {
  if (divisor.kind !== "float" || (divisor.type !== f32 && divisor.type !== f64)) return undefined;
  const size = Math.abs(divisor.value);
  const power = Math.round(Math.log2(size));
  return Math.abs(power) <= LARGEST_POWER && 2 ** power === size ? 1 / divisor.value : undefined;
}

const reciprocals = {
  name: "reciprocals",
  description: "Multiply by exact reciprocals in loops",
  unit: functionUnit,
  requires: [loopsAnalysis],
  // No block or edge changes, so the manager keeps the dominators and the loops.
  preserves: "cfg",
  run(fn, context) {
    const loops = context.get(loopsAnalysis);
    let replaced = 0;
    for (const division of fn.instructions) {
      if (division.opcode !== "fdiv" || !loops.loopOf(division.block)) continue;
      const reciprocal = exactReciprocal(division.rhs);
      if (reciprocal === undefined) continue;
      const { lhs, type, name, flags } = division;
      division.replaceAndErase(new IRBuilder(division).fmul(lhs, constFloat(type, reciprocal), { name, flags }));
      replaced++;
    }
    context.count("divisions replaced", replaced);
    return replaced > 0;
  },
};

export const passes = [reciprocals];
