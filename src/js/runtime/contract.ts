/** What compiled code and its host agree on. It is plain data, so that it can be stored. */
import type { Element } from "./elements.ts";
import type { Refusal } from "./refusal.ts";

export const ENTRY = "kernel";

/** What the host has to know of the compiled code. */
export interface Contract {
  readonly exits: readonly Exit[];
  readonly results: readonly Result[];
  /** The indices of the inputs that it may write to. */
  readonly written: ReadonlySet<number>;
}

/** A check at which compiled code gives up: a guess of ours was wrong, it met what it cannot do, or the kernel throws. */
export interface Exit extends Refusal {
  readonly failure: "guess" | "fault" | "throw";
}

/** How to make the returned value. An array takes its address, its length, and for rows their width, from the list. */
export type Result =
  | { readonly kind: "number" | "boolean" | "tagged" }
  | { readonly kind: "fixed"; readonly value: unknown }
  | { readonly kind: "outside"; readonly input: number }
  | { readonly kind: "array"; readonly element: Element; readonly hasRows: boolean }
  | { readonly kind: "view"; readonly whole: Result; readonly element: Element }
  | { readonly kind: "list"; readonly items: readonly Result[] }
  | { readonly kind: "record"; readonly fields: readonly (readonly [string, Result])[] };

export const untag = (tag: number, number: number): unknown => [number, number !== 0, undefined, null][tag];
