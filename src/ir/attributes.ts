/** Attributes of functions, calls, parameters and results, as generic immutable data. */
import { quote } from "./strings.ts";
import type { Type } from "./types.ts";

/** A keyword, an integer, a type, a quoted string, or a parenthesised list such as `(0, 4)`. */
export type AttributeTerm = string | bigint | Type | { readonly kind: "string"; readonly value: string } | TermList;
export interface TermList {
  readonly kind: "list";
  readonly args: readonly AttributeArgument[];
}

/** What stands between two commas: `argmem: read` has a label and one term, `i32 0` has two terms. */
export interface AttributeArgument {
  readonly label: string | null;
  readonly terms: readonly AttributeTerm[];
}

export interface Attribute {
  readonly name: string;
  /** The value of a string attribute such as `"target-cpu"="x86-64"` ("" if it has none); null for a keyword. */
  readonly value: string | null;
  /** A keyword's arguments. `align 8` has one. */
  readonly args: readonly AttributeArgument[];
}

/** A keyword attribute: `attribute("noalias")`, `attribute("align", 32)`, `attribute("memory", "none")`. */
export function attribute(name: string, ...terms: (AttributeTerm | number)[]): Attribute {
  const args = terms.map((term) => ({ label: null, terms: [typeof term === "number" ? BigInt(term) : term] }));
  return { name, value: null, args };
}

export function stringAttribute(name: string, value = ""): Attribute {
  return { name, value, args: [] };
}

function termText(term: AttributeTerm): string {
  if (typeof term !== "object") return String(term);
  if (term.kind === "string") return quote(term.value);
  return term.kind === "list" ? argumentsText(term.args) : term.text;
}

function argumentsText(args: readonly AttributeArgument[]): string {
  const texts = args.map(({ label, terms }) => (label === null ? "" : `${label}: `) + terms.map(termText).join(" "));
  return `(${texts.join(", ")})`;
}

/** Inside `attributes #0 = { ... }`, the two alignments are written with `=`. */
export function attributeText({ name, value, args }: Attribute, inGroup = false): string {
  if (value !== null) return value === "" ? quote(name) : `${quote(name)}=${quote(value)}`;
  if (args.length === 0) return name;
  if (inGroup && (name === "align" || name === "alignstack")) return `${name}=${args[0].terms[0]}`;
  return name === "align" ? `align ${args[0].terms[0]}` : name + argumentsText(args);
}

/** An immutable set: `with` and `without` give a new one, so sharing is always safe. */
export class AttributeSet {
  static readonly empty: AttributeSet = new AttributeSet([]);
  private spelling: string | null = null;

  constructor(readonly list: readonly Attribute[]) {}

  /** A plain string stands for the keyword attribute of that name. */
  static of(...attributes: (Attribute | string)[]): AttributeSet {
    return AttributeSet.empty.with(...attributes);
  }

  get isEmpty(): boolean {
    return this.list.length === 0;
  }

  /** The keyword attribute of that name, or else the string attribute. */
  get(name: string): Attribute | null {
    let found: Attribute | null = null;
    for (let index = 0; index < this.list.length; index++) {
      const entry = this.list[index];
      if (entry.name === name && (found === null || entry.value === null)) found = entry;
    }
    return found;
  }

  /** Whether the keyword attribute is there. For a string attribute, ask `string`. */
  has(name: string): boolean {
    const { list } = this;
    for (let index = 0; index < list.length; index++)
      if (list[index].value === null && list[index].name === name) return true;
    return false;
  }

  /** The value of a string attribute. */
  string(name: string): string | null {
    return this.list.findLast((entry) => entry.name === name && entry.value !== null)?.value ?? null;
  }

  /** The argument of `align 8`, `dereferenceable(8)` and the like. */
  integer(name: string): number | null {
    const term = this.get(name)?.args[0]?.terms[0];
    return typeof term === "bigint" ? Number(term) : null;
  }

  /** The argument of `byval(T)`, `sret(T)` and the like. */
  type(name: string): Type | null {
    const term = this.get(name)?.args[0]?.terms[0];
    return typeof term === "object" && term.kind !== "string" && term.kind !== "list" ? term : null;
  }

  /** Adds attributes, in place of any of the same name. */
  with(...attributes: (Attribute | string)[]): AttributeSet {
    const added = attributes.map((entry) => (typeof entry === "string" ? attribute(entry) : entry));
    return new AttributeSet([...this.without(...added.map((entry) => entry.name)).list, ...added]);
  }

  without(...names: string[]): AttributeSet {
    const kept = this.list.filter((entry) => !names.includes(entry.name));
    return kept.length === this.list.length ? this : new AttributeSet(kept);
  }

  toString(): string {
    this.spelling ??= this.list.map((entry) => attributeText(entry)).join(" ");
    return this.spelling;
  }
}

export type MemoryAccess = "none" | "read" | "write" | "readwrite";

/**
 * What function attributes allow a call to do to one kind of memory, whether they say it with `memory(...)`
 * or with LLVM 15's `readonly`, `argmemonly` and so on. "other" is all memory that is neither of the first two.
 */
export function memoryAccess(attributes: AttributeSet, location: "argmem" | "inaccessiblemem" | "other"): MemoryAccess {
  const args = attributes.get("memory")?.args;
  if (args !== undefined && attributes.has("memory")) {
    const own = args.findLast(({ label }) => label === location);
    const named = (label: string | null): boolean => label === "argmem" || label === "inaccessiblemem";
    // Locations that newer LLVMs split off, such as errnomem, count as other memory.
    const relevant = own
      ? [own]
      : args.filter(({ label }) => label === null || (location === "other" && !named(label)));
    const words = relevant.map(({ terms }) => terms[0]).join();
    if (words.includes("write")) return words.includes("read") ? "readwrite" : "write";
    return words.includes("read") ? "read" : "none";
  }
  const excluded =
    attributes.has("readnone") ||
    (attributes.has("argmemonly") && location !== "argmem") ||
    (attributes.has("inaccessiblememonly") && location !== "inaccessiblemem") ||
    (attributes.has("inaccessiblemem_or_argmemonly") && location === "other");
  if (excluded) return "none";
  return attributes.has("readonly") ? "read" : attributes.has("writeonly") ? "write" : "readwrite";
}

/** Whether a parameter has `nocapture`, or its spelling since LLVM 21, `captures(none)`. */
export function isNoCapture(attributes: AttributeSet): boolean {
  const args = attributes.get("captures")?.args ?? [];
  return attributes.has("nocapture") || (args.length === 1 && args[0].label === null && args[0].terms[0] === "none");
}
