/** What compiled code and its host agree on. It is plain data, so that it can be stored. */
import type { Element } from "./elements.ts";
import type { Refusal } from "./refusal.ts";
import type { Flavour } from "./shapes.ts";

export const ENTRY = "kernel";

/** The number of a place that makes arrays tells, modulo `SITE_KINDS`, whether they are tables or their rows. */
export const SITE_KINDS = 3;
export const TABLE_SITE = 1;
export const ROW_SITE = 2;

/** What the host has to know of the compiled code. */
export interface Contract {
  readonly exits: readonly Exit[];
  /** The code hands the host a list of numbers, and returns the index of one of these. */
  readonly endings: readonly Ending[];
  /** The methods that it takes for the built-in ones, or for absent. A subclass of a typed array has the empty name. */
  readonly methods: readonly Method[];
}

export type Method = readonly [className: string, key: string, isAbsent?: boolean];

/** A check at which compiled code gives up: a guess of ours was wrong, it met what it cannot do, or the kernel throws. */
export interface Exit extends Refusal {
  readonly failure: "guess" | "fault" | "throw";
}

export interface Ending {
  readonly returned: Result;
  /** What the caller's variables and properties are given. */
  readonly assignments: readonly (readonly [input: number, value: Result])[];
}

/** The inputs that tell how to make an instance of a class. */
export interface Lineage {
  readonly Class: number;
  readonly prototype: number;
  /** The most derived class that has private members. Null if its parents have code that a blank instance would run. */
  readonly maker: number | null | undefined;
}

/** For a private field the key is the input that holds its name. */
export type Field = readonly [key: string | number, value: Result];

export interface ObjectResult {
  readonly kind: "object";
  readonly lineage: Lineage | undefined;
  readonly fields: readonly Field[];
}

/** It takes its address and its sizes from the list of numbers. */
export interface ArrayResult {
  readonly kind: "array";
  readonly element: Element;
  readonly flavour: Flavour;
  readonly dimensions: number;
  readonly isTable: boolean;
  /** A hole is held as NaN, so an array that has one cannot be handed back. */
  readonly mayHaveHoles: boolean;
  /** For new objects, whose fields lie one after another. */
  readonly item: ObjectResult | undefined;
  /** For references, the input whose objects they are. */
  readonly source: number | undefined;
}

/** How to make a value. */
export type Result =
  | { readonly kind: "number" | "boolean" | "tagged" | "character" }
  | { readonly kind: "fixed"; readonly value: unknown }
  | { readonly kind: "outside"; readonly input: number }
  /** One of an array of the caller's objects, or for the index -1 `missing`. */
  | { readonly kind: "item"; readonly input: number; readonly missing: unknown }
  | ArrayResult
  | { readonly kind: "view"; readonly whole: Result; readonly element: Element }
  | { readonly kind: "list"; readonly items: readonly Result[] }
  | ObjectResult
  /** The object or list that was begun as number `of`. */
  | { readonly kind: "again"; readonly of: number };

/** Thrown when the arguments cannot be handed over, or the result handed back. Nothing has changed by then. */
export class TransferFailure {
  constructor(readonly reason: string) {}
}
