import { f32, f64, isConstant, type Value } from "../ir/index.ts";
import { isPower } from "../transforms/canonical/powers.ts";
import type { Scop } from "./model.ts";

/** The arguments of `pow` that stay the same while the other varies, and that are not known yet. */
export function fixedArgumentsOfPowers({ statements }: Scop): { position: number; value: Value }[] {
  return statements
    .flatMap(({ operations }) => operations)
    .flatMap((step) => {
      if (step.kind !== "compute" || !isPower(step.instruction)) return [];
      const [fixed, other] = step.operands.filter((operand) => operand.kind === "invariant");
      if (fixed === undefined || other !== undefined || isConstant(fixed.value)) return [];
      return fixed.type === f32 || fixed.type === f64
        ? { position: step.operands.indexOf(fixed), value: fixed.value }
        : [];
    });
}
