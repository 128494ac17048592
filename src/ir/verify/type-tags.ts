/** `!tbaa` tags: a base type, the type of the access, its offset in the base, and whether the memory is constant. */
import { integerOperand, MDNode } from "../metadata.ts";

/** A type is a name and then, for each field or for its parent, a type and an offset. The root is a name alone. */
function fieldAt({ operands }: MDNode, offset: bigint): readonly [MDNode, bigint] | null {
  let found: readonly [MDNode, bigint] | null = null;
  for (let index = 1, last = 0n; index < operands.length; index += 2) {
    const type = operands[index];
    const start = operands.length === 2 ? 0n : integerOperand(operands[index + 1]);
    if (!(type instanceof MDNode) || start === null || start < last) return null;
    if (start <= offset) found = [type, offset - start];
    last = start;
  }
  return found;
}

/** Whether the fields at `offset` lead from `base` to the start of `access`, and on to a root. */
function leadsThrough(base: MDNode, access: MDNode, offset: bigint): boolean {
  const path = new Set<MDNode>();
  for (let [type, rest] = [base, offset]; type.operands.length > 1; ) {
    const field = fieldAt(type, rest);
    if (field === null || path.has(type) || (type === access && rest !== 0n)) return false;
    path.add(type);
    [type, rest] = field;
  }
  // LLVM merges equal nodes, so the access type may be a twin of one on the path.
  return [...path].some(({ operands }) => operands[0] === access.operands[0]);
}

export function isTypeTag(tag: MDNode): boolean {
  if (tag.isSoundTag) return true;
  const { operands } = tag;
  const [base, access] = operands;
  // A tag that starts with a name is the old form, which LLVM upgrades.
  if (!(base instanceof MDNode) || operands.length < 3) return true;
  const offset = integerOperand(operands[2]);
  if (!(access instanceof MDNode) || offset === null) return false;
  // In the form whose types start with their parent, a size stands before the flag.
  const hasSize = access.operands[0] instanceof MDNode && access.operands.length >= 3;
  const flags = operands.slice(hasSize ? 4 : 3).map(integerOperand);
  if (flags.length > 1 || flags.some((flag) => flag !== 0n && flag !== 1n && flag !== -1n)) return false;
  return hasSize || leadsThrough(base, access, offset);
}
