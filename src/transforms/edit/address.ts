import type { DataLayout, Value } from "../../ir/index.ts";

/** Bounds the walk, which in unreachable code can go round in a circle. */
const MAX_STEPS = 32;

/** The bytes that a `getelementptr`, instruction or constant, adds to its pointer; null if that is not a constant. */
export function constantStep(value: Value, layout: DataLayout): number | null {
  if (value.kind !== "instruction" && value.kind !== "expr") return null;
  if (value.opcode !== "getelementptr" || value.sourceType === null || value.type.kind !== "ptr") return null;
  const offset = layout.gepOffset(value.sourceType, value.operands.slice(1));
  if (offset === null || offset.terms.length > 0) return null;
  // Within 32 bits, the width of the address makes no difference.
  return BigInt.asIntN(32, offset.constant) === offset.constant ? Number(offset.constant) : null;
}

/** `pointer` without its offsets, constant or not. It is much cheaper to find than they are. */
export function addressRoot(pointer: Value): Value {
  let root = pointer;
  for (let count = 0; count < MAX_STEPS && (root.kind === "instruction" || root.kind === "expr"); count++) {
    if (root.opcode !== "getelementptr") break;
    root = root.operand(0);
  }
  return root;
}

/** A pointer as another plus a constant number of bytes. */
export function constantOffset(pointer: Value, layout: DataLayout): { base: Value; offset: number } {
  let base = pointer;
  let offset = 0;
  for (let count = 0; count < MAX_STEPS && (base.kind === "instruction" || base.kind === "expr"); count++) {
    const step = constantStep(base, layout);
    if (step === null) break;
    offset += step;
    base = base.operand(0);
  }
  return { base, offset };
}
