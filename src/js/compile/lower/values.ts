/** What an expression is while it is being lowered. Only numbers, booleans and addresses exist at run time. */
import { constBool, type Value } from "../../../ir/index.ts";
import type { Element } from "../../runtime/elements.ts";
import type { Range } from "../../runtime/ranges.ts";
import type { RowLayout } from "../../runtime/shapes.ts";
import type { Num } from "../numbers/number.ts";
import type { FunctionNode, Source } from "../source.ts";

export interface Bool {
  readonly kind: "boolean";
  readonly ir: Value;
}

export interface Fixed {
  readonly kind: "fixed";
  readonly value: string | null | undefined;
}

/** A number, a boolean, `undefined` or `null`, as only the running code knows. The last two have the number 0. */
export interface Tagged {
  readonly kind: "tagged";
  readonly tag: Num;
  readonly number: Num;
}

/** The memory of one input, or of all that one `new` makes. */
export interface Storage {
  /** The index of the input, if it is one. */
  readonly input: number | undefined;
  isRead: boolean;
  isWritten: boolean;
  isSwapped?: boolean;
  /** For 32-bit integers: all that is stored there, and once it is read, all that was there before. */
  contents: Range | undefined;
  growths: number;
}

/** A typed array, or an array of them. */
export interface ArrayValue {
  readonly kind: "array";
  readonly element: Element;
  /** All that it may point into. */
  readonly storages: readonly Storage[];
  readonly pointer: Value;
  readonly length: Num;
  readonly rows?: { readonly layout: RowLayout; readonly width: Num } | undefined;
  /** A row or a subarray, whose object cannot be told from its address. */
  readonly isPart: boolean;
  /** For a subarray, the array that it was cut from, if that is the same on every path. */
  readonly whole?: ArrayValue | undefined;
  /** For a row, where it was read from, if that is the same on every path. */
  readonly slot?: { readonly rows: Value; readonly index: Value } | undefined;
  /** For a row and its parts, the era in which it was read (see swaps.ts); -1 if that depends on the path. */
  readonly era?: number | undefined;
  /** Its methods may not be the built-in ones. */
  readonly isSubclass: boolean;
}

/** An array literal, or a short array of the caller's. Neither it nor a record can be changed. */
export interface List {
  readonly kind: "list";
  readonly items: readonly JsValue[];
  /** The caller's array that it is. */
  readonly input?: number | undefined;
  /** It stands for one of several objects, so a new one must not be returned in its place. */
  readonly isCopy?: boolean;
}

export interface RecordValue {
  readonly kind: "record";
  readonly fields: ReadonlyMap<string, JsValue>;
  readonly isCopy?: boolean;
}

/** An object of the caller's, whose properties become inputs as they are read. */
export interface Outside {
  readonly kind: "outside";
  readonly input: number;
}

export interface Closure {
  readonly kind: "closure";
  readonly node: FunctionNode;
  readonly source: Source;
  readonly scope: Scope;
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
  readonly blank?: Blank;
  /** A plain array that a loop is giving its rows. */
  readonly rowsSoFar?: ArrayValue;
  /** `new Array(length).fill(item)`, which can be mapped to rows. */
  readonly repeated?: { readonly length: Num; readonly item: JsValue };
}

/** A new plain array, which may become one of rows. */
export interface Blank {
  readonly length: Num | undefined;
  /** The innermost loop around its making. */
  readonly loop: object | undefined;
  isTaken: boolean;
}

export type JsValue =
  Num | Bool | Fixed | Tagged | ArrayValue | List | RecordValue | Outside | Closure | Builtin | Unusable;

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
}

/** Whose free names they are: the kernel's (`SCOPE`), those of the function that is some input, or our own primitives. */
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
