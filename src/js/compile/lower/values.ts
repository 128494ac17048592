/** What an expression is while it is being lowered. Only numbers, booleans and addresses exist at run time. */
import type { ClassExpression } from "acorn";
import { constBool, type Value } from "../../../ir/index.ts";
import type { Lineage } from "../../runtime/contract.ts";
import type { Element } from "../../runtime/elements.ts";
import type { Range } from "../../runtime/ranges.ts";
import type { Flavour, RowLayout } from "../../runtime/shapes.ts";
import type { Num } from "../numbers/number.ts";
import type { FunctionNode, Source } from "../source.ts";
import type { LoopTop } from "./loops.ts";
import type { Size } from "./sizes.ts";

export interface Bool {
  readonly kind: "boolean";
  readonly ir: Value;
}

export interface Fixed {
  readonly kind: "fixed";
  readonly value: string | null | undefined;
  /** The caller's string that it is. */
  readonly input?: number;
}

/** A number, a boolean, `undefined` or `null`, as only the running code knows. The last two have the number 0. */
export interface Tagged {
  readonly kind: "tagged";
  readonly tag: Num;
  readonly number: Num;
  /** It was read from a plain array that may have holes, which are held as NaN. So NaN may stand for `undefined`. */
  readonly mayBeHole?: boolean | undefined;
}

/** The memory of one input, or of all that one `new` makes. */
export interface Storage {
  /** The index of the input, if it is one. */
  readonly input: number | undefined;
  isRead: boolean;
  isWritten: boolean;
  isSwapped?: boolean;
  mayHaveHoles?: boolean;
  /** Its arrays of numbers may be shorter than the room that they have. */
  isSparse?: boolean;
  /** Its bytes are seen through more than one array. */
  isViewed?: boolean;
  /** A table may hold its address, so the host looks there before it frees it. */
  isKept?: boolean;
  /** For a table that the kernel makes: where its rows may be. */
  readonly rows: Set<Storage>;
  /** For 32-bit integers: all that is stored there, and once it is read, all that was there before. */
  contents: Range | undefined;
  growths: number;
}

/** The objects in an array that the kernel makes. Their fields lie one after another, as doubles. */
export interface RecordLayout {
  readonly fields: readonly (readonly [key: string, kind: "number" | "boolean"])[];
  readonly lineage: Lineage | undefined;
  /** Whether a field is assigned once its object is in an array. */
  isChanged: boolean;
  /** Whether an object is copied from one array to another, and perhaps more than once. It must then never change. */
  isShared: boolean;
  mayRepeat: boolean;
}

export interface ArrayType {
  readonly element: Element;
  readonly flavour: Flavour;
  /** The input whose objects it holds or refers to, or the layout of new ones. */
  readonly objects?: number | RecordLayout | undefined;
}

/** What has been learnt of the arrays that one expression makes. Each lesson starts the lowering again. */
export interface Origin {
  type: ArrayType;
  /** How many levels of rows they have. */
  depth: number;
  /** Until something is stored, the type is a guess. */
  isTyped: boolean;
  /** For a literal: that a `List` will not do. */
  isInMemory: boolean;
  literalLength?: number;
  grows: boolean;
  /** How far they grow is not known when they are made, so they move as they do. */
  moves: boolean;
  /** Their rows lie anywhere, and they hold their addresses. */
  isTable: boolean;
  /** They get their items from the last to the first. False once that is ruled out. */
  isDescending: boolean | undefined;
  /** They start empty, and get their numbers by index in any order (see sparse.ts). False once that is ruled out. */
  isSparse: boolean | undefined;
  /** The origins of their rows. */
  readonly rows: Set<Origin>;
  /** The array of rows in which each is made, in its place. */
  home: Origin | undefined;
  /** An upper bound for each width. */
  readonly widest: number[];
}

/** An array in memory, whose length is fixed. */
export interface ArrayValue extends ArrayType {
  readonly kind: "array";
  /** All that it may point into. */
  readonly storages: readonly Storage[];
  /** Where the kernel may have made it. */
  readonly origins: readonly Origin[];
  readonly pointer: Value;
  readonly length: Num;
  /** The length of its rows, of their rows, and so on. Of ragged rows only the range counts. */
  readonly widths: readonly Num[];
  readonly layout: RowLayout;
  /** A subarray or another view, whose object cannot be told from its address. */
  readonly isView: boolean;
  /** For a view, the array that it was cut from, if that is the same on every path. */
  readonly whole?: ArrayValue | undefined;
  /** For a row, where it was read from, if that is the same on every path. */
  readonly slot?: { readonly rows: Value; readonly index: Value } | undefined;
  /** For a row and its parts, the era in which it was read (see swaps.ts); -1 if that depends on the path. */
  readonly era?: number | undefined;
}

/**
 * Something that changes, and of which the lowering always knows which one it is. Its state is in variables. Where
 * paths bring different ones, a copy takes their place, and they cannot change any more (see identities.ts).
 */
export interface Identity {
  readonly site: string;
  /** The times, on the emitter's clock, of its making and of its latest change. */
  readonly born: number;
  changed: number;
  isCopied: boolean;
}

/** An object that the kernel makes. */
export interface Instance extends Identity {
  readonly kind: "object";
  /** A private field's key is `#` and the input that holds its name. */
  readonly fields: Map<string, Binding>;
  readonly lineage: Lineage | undefined;
  /** Its fields have been copied into an array. */
  storedAs?: RecordLayout;
}

/** A new plain array that grows, or that is getting its rows or objects one after another. */
export interface Growing extends Identity {
  readonly kind: "growing";
  readonly origin: Origin;
  /** Its memory, as an array whose length is the room that it has. */
  readonly memory: Binding;
  /** How many items it has been given. */
  readonly count: Binding;
  /** The room that it has, unless that is its length, and then its widths. */
  readonly sizes: readonly (Size | undefined)[];
  /** For each place that adds an item, the loops around it that began after the array was made. */
  readonly additions: (readonly LoopTop[])[];
  /** The row that has been made in it and not yet stored, and the latest that is itself growing. */
  readonly pending: Binding;
  readonly open: Binding;
  /** For a row that was made in its place: the loop in which, and the index under which it was stored. */
  readonly place: { readonly loop: LoopTop | undefined; index: Num } | undefined;
  /** The index of the latest item that was added by assignment. */
  latest?: Num;
}

/** An array literal, or a short array of the caller's. One that is changed becomes an array in memory. */
export interface List {
  readonly kind: "list";
  readonly items: readonly JsValue[];
  /** The literals and the inputs that it may be. */
  readonly origins: readonly (Origin | number)[];
  /** It stands for one of several. */
  readonly isCopy?: boolean;
}

/** A copy of one of several `Instance`s. */
export interface RecordValue {
  readonly kind: "record";
  readonly fields: ReadonlyMap<string, JsValue>;
  readonly lineage: Lineage | undefined;
  readonly sites: readonly string[];
}

/** An object in an array. */
export interface Item {
  readonly kind: "item";
  readonly objects: number | RecordLayout;
  /** The array, if the kernel has made it. */
  readonly array: ArrayValue | undefined;
  readonly index: Num;
  /** What the index -1 stands for. */
  readonly missing?: Fixed | undefined;
  /** A built-in method is passing it on to a new array, which gets it only this once. */
  readonly isUnique?: boolean;
}

/** A string of the caller's, or one code unit of a string. */
export interface Text {
  readonly kind: "text";
  readonly units: ArrayValue;
}

export interface Character {
  readonly kind: "character";
  readonly unit: Num;
}

/** The `buffer` of a typed array. */
export interface BufferValue {
  readonly kind: "buffer";
  readonly array: ArrayValue;
}

/** An object of the caller's, whose properties become inputs as they are read. */
export interface Outside {
  readonly kind: "outside";
  readonly input: number;
}

export interface Closure {
  readonly kind: "closure";
  readonly node: FunctionNode | ClassExpression;
  readonly source: Source;
  readonly scope: Scope;
  /** The caller's function that it is. */
  readonly input?: number;
}

/** A global, or a property of one, such as `Math.sqrt`. */
export interface Builtin {
  readonly kind: "builtin";
  readonly name: string;
}

/** A value that cannot be compiled, which is no fault unless it is used. */
export interface Unusable {
  readonly kind: "unusable";
  readonly problem: string;
}

export type JsValue =
  | Num
  | Bool
  | Fixed
  | Tagged
  | Text
  | Character
  | ArrayValue
  | Growing
  | List
  | BufferValue
  | Instance
  | RecordValue
  | Item
  | Outside
  | Closure
  | Builtin
  | Unusable;

export const UNDEFINED: Fixed = { kind: "fixed", value: undefined };
export const MIXED: Unusable = { kind: "unusable", problem: "does not have the same type on every path" };

export const bool = (ir: Value | boolean): Bool => ({
  kind: "boolean",
  ir: typeof ir === "boolean" ? constBool(ir) : ir,
});

export interface Binding {
  readonly name: string;
  /** The same in every round of lowering. */
  readonly key: string;
  readonly isConstant: boolean;
  /** The inlined call that it belongs to. */
  readonly path: string;
  /** A field, whose absence means that its object has no such property. */
  readonly isField?: boolean;
}

/** A variable that has no name in the source, and outlives the call that makes it. */
export const hiddenBinding = (site: string, name: string): Binding => ({
  name,
  key: `${site} ${name}`,
  isConstant: false,
  path: "",
});

/** Whose free names they are: the kernel's (`CALL`), those of the function that is some input, or our own primitives. */
export type Surroundings = number | "library";

export class Scope {
  readonly bindings: Map<string, Binding> = new Map();
  readonly surroundings: Surroundings;
  private readonly parent: Scope | undefined;

  constructor(outer: Scope | Surroundings) {
    this.parent = typeof outer === "object" ? outer : undefined;
    this.surroundings = typeof outer === "object" ? outer.surroundings : outer;
  }

  find(name: string): Binding | undefined {
    return this.bindings.get(name) ?? this.parent?.find(name);
  }
}

/** The variables that have been initialised. */
export type Variables = Map<Binding, JsValue>;
