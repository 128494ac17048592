/** Where in which object a pointer points, judged from its spelling alone. */
import { addressStep } from "../../analysis/index.ts";
import { type DataLayout, elementTypeAt, i8, isOpcode, type Type, type Value } from "../../ir/index.ts";
import { slotSize } from "../../transforms/edit/slots.ts";

/** Bytes from `start` up to `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

export interface Pointee {
  readonly root: Value;
  /** What the types say it stays within. That is a guess, good for telling the arrays in a struct apart. */
  readonly byteRange: ByteRange;
  /** Whether the range is exactly what is accessed. */
  readonly isFixed: boolean;
  /** The sizes in bytes of the arrays that are stepped over. */
  readonly rowSizes: readonly bigint[];
  /** The size of the struct that the root is taken to point to, or 0. */
  readonly structBytes: number;
}

export const ANYWHERE: ByteRange = { start: Number.NEGATIVE_INFINITY, end: Number.POSITIVE_INFINITY };
const MAX_STEPS = 32;

export function overlap(a: ByteRange, b: ByteRange): boolean {
  return a.start < b.end && b.start < a.end;
}

/** Fortran's `COMMON` has no types, and each member is reached by a constant step. So an array goes by its first element. */
const isCommonBlock = (root: Value): boolean =>
  root.kind === "global" &&
  root.linkage === "common" &&
  root.valueType.kind === "array" &&
  root.valueType.element === i8;

/** Follows `pointer` back through `getelementptr` and the phis of walking pointers, as far as `crosses` allows. */
export function placeOf(pointer: Value, size: number, layout: DataLayout, crosses: (step: Value) => boolean): Pointee {
  const steps: { sourceType: Type; indices: Value[] }[] = [];
  let [root, walks] = [pointer, false];
  for (let count = 0; count < MAX_STEPS && crosses(root); count++) {
    if (isOpcode(root, "phi")) {
      const phi = root;
      const start = phi.operands.find((incoming) => addressStep(incoming, layout)?.base !== phi);
      [root, walks] = [start ?? phi, true];
    } else if (
      (isOpcode(root, "getelementptr") || (root.kind === "expr" && root.opcode === "getelementptr")) &&
      root.sourceType
    ) {
      steps.unshift({ sourceType: root.sourceType, indices: root.operands.slice(1) });
      root = root.operand(0);
    } else break;
  }
  let start = 0;
  let byteRange = walks ? ANYWHERE : undefined;
  /** The array that the steps so far have ended on, which a plain index then moves within. */
  let reached: Type | null = null;
  const rowSizes: bigint[] = [];
  for (const { sourceType, indices } of steps) {
    let type: Type | null = sourceType;
    for (const [at, index] of indices.entries()) {
      const outer: Type | null = at === 0 ? reached : type;
      if (at > 0 && type !== null)
        type =
          elementTypeAt(type, type.kind === "struct" && index.kind === "int" ? index.number : 0) ??
          (type.kind === "array" ? type.element : null);
      if (type === null) break;
      if (type.kind === "array" && outer?.kind !== "struct") rowSizes.push(BigInt(layout.allocSize(type)));
      if (index.kind === "int" || byteRange !== undefined) continue;
      const from = start + Number(layout.gepOffset(sourceType, indices.slice(0, at))?.constant ?? 0n);
      byteRange =
        outer?.kind === "array"
          ? { start: from, end: outer.length > 1 ? from + layout.allocSize(outer) : ANYWHERE.end }
          : isCommonBlock(root)
            ? { start: from, end: from + size }
            : ANYWHERE;
    }
    start += Number(layout.gepOffset(sourceType, indices)?.constant ?? 0n);
    if (type?.kind === "array" || reached?.kind !== "array") reached = type;
  }
  const structBytes = steps[0]?.sourceType.kind === "struct" ? layout.allocSize(steps[0].sourceType) : 0;
  return {
    root,
    byteRange: byteRange ?? { start, end: start + size },
    isFixed: byteRange === undefined,
    rowSizes,
    structBytes,
  };
}

/** How many bytes from `object` on can be read wherever the function runs. */
export function readableBytes(object: Value, layout: DataLayout): number {
  if (isOpcode(object, "alloca")) return slotSize(object) ?? 0;
  if (object.kind === "global") {
    const isOpaque = object.valueType.kind === "struct" && object.valueType.opaque;
    return object.linkage === "extern_weak" || isOpaque ? 0 : layout.storeSize(object.valueType);
  }
  if (object.kind !== "argument") return 0;
  const copied = object.attributes.type("byval");
  return copied === null ? (object.attributes.integer("dereferenceable") ?? 0) : layout.storeSize(copied);
}
