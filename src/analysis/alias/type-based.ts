/**
 * Aliasing by the source language's types, from `!tbaa` tags (the LLVM Language Reference, "tbaa Metadata").
 *
 * A tag says: a scalar of the access type, at an offset within the base type. Stepping from a struct to the field at
 * that offset, and from a scalar to its parent, traces a path to the root. Two accesses may alias only if one's path
 * passes the other's base type at the other's offset.
 */
import { integerOperand, MDNode } from "../../ir/index.ts";

/** Malformed metadata can be cyclic. */
const MAX_PATH = 64;

interface Position {
  readonly type: MDNode;
  readonly offset: bigint;
}

function stepFrom({ type, offset }: Position): Position | null {
  let next: Position | null = null;
  for (let index = 1; index < type.operands.length; index += 2) {
    const field = type.operands[index];
    const start = integerOperand(type.operands[index + 1]) ?? 0n;
    if (field instanceof MDNode && start <= offset) next = { type: field, offset: offset - start };
  }
  return next;
}

/** Null for a tag in any other format than clang's default. */
function pathOf(tag: MDNode): Position[] | null {
  const [base, access, offset] = tag.operands;
  if (!(base instanceof MDNode) || base.operands[0] instanceof MDNode) return null;
  const path: Position[] = [];
  for (let at: Position | null = { type: base, offset: integerOperand(offset) ?? 0n }; at !== null; at = stepFrom(at)) {
    if (path.push(at) > MAX_PATH) return null;
  }
  return path.some(({ type }) => type === access) ? path : null;
}

function passes(path: readonly Position[], { type, offset }: Position): boolean {
  for (let index = 0; index < path.length; index++)
    if (path[index].type === type && path[index].offset === offset) return true;
  return false;
}

/** Like the verifier, it takes a tag and its types not to be edited in place once they are in use. */
const paths = new WeakMap<MDNode, Position[] | null>();

function knownPathOf(tag: MDNode): Position[] | null {
  let path = paths.get(tag);
  if (path === undefined) {
    path = pathOf(tag);
    paths.set(tag, path);
  }
  return path;
}

export function tagsMayAlias(a: MDNode | null, b: MDNode | null): boolean {
  if (a === null || b === null || a === b) return true;
  const first = knownPathOf(a);
  const second = knownPathOf(b);
  if (first === null || second === null || first[first.length - 1].type !== second[second.length - 1].type) return true;
  return passes(first, second[0]) || passes(second, first[0]);
}
