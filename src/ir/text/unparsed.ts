/** What the text of a lazy body tells without being parsed. Most functions of a C++ or Rust file never need to be. */
import type { IRFunction } from "../function.ts";
import type { Module } from "../module.ts";

/** A block's label at the start of a line, or the word `label` and the block that it names. */
const LABELS = /^("[^"]*"|[-\w.$]+):|\blabel\b(?: %("[^"]*"|[-\w.$]+))?/gm;
/** A global's name, quoted or not, and the bracket that makes it a callee. */
const GLOBALS = /@(?:"([^"]*)"|([-\w.$]+))(\(?)/g;

const decoder = new TextDecoder();
const searched = new WeakSet<Module>();

/**
 * Whether the body is still text, in which each block that is named is defined further down. It then has no cycle.
 * False promises nothing: it is also the answer for text that is laid out in another way than LLVM's.
 */
export function plainlyJumpsOnlyForwards({ pendingBody }: IRFunction): boolean {
  if (pendingBody === null) return false;
  const awaited = new Set<string | undefined>();
  for (const match of decoder.decode(pendingBody.text).matchAll(LABELS))
    if (match[1] === undefined) awaited.add(match[2]);
    else awaited.delete(match[1]);
  return awaited.size === 0;
}

/** Parses each body that may take a function's address. The use lists of functions then lack only direct calls. */
export function materialiseAddressTakers(module: Module): void {
  if (searched.has(module)) return;
  const isAddress = (match: RegExpMatchArray): boolean =>
    match[3] === "" && module.getGlobal(match[1] ?? match[2]) === null;
  for (const fn of module.functions)
    if (fn.pendingBody !== null && [...decoder.decode(fn.pendingBody.text).matchAll(GLOBALS)].some(isAddress))
      fn.materialise();
  searched.add(module);
}
