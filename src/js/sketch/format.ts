/**
 * A sketch describes a call as JSON: the types, shapes and sizes of all that a kernel may reach. Another thread, or a
 * build, makes stand-ins from it and compiles for those. What the code then assumes is checked against the real values
 * at each call, so a poor sketch costs speed and nothing else.
 */
import { ELEMENTS } from "../runtime/elements.ts";

export type Sketch = null | boolean | number | string | Special | Same | Builtin | Text | Thing;

/** An "unknown" cannot be looked into. A "private" is the value of a name such as `#x`. */
export interface Special {
  is: "undefined" | "NaN" | "Infinity" | "-Infinity" | "-0" | "hole" | "unknown" | "private";
}

/** The very thing that has this label. */
export interface Same {
  same: number;
}

export interface Builtin {
  builtin: string;
}

/** A long string, and the greatest of its code units. */
export interface Text {
  characters: number;
  highest: number;
}

export type Fields = Record<string, Sketch>;

/** The free names of a function. */
export interface Names {
  names?: Fields;
  /** Those that it can assign. */
  variables?: string[];
  /** A number for each variable that it shares with another function, where one of them assigns it. */
  shared?: Record<string, number>;
}

export interface Thing extends Names {
  /** "Object", "Array", "Function", or the name of a typed array. */
  type: string;
  label?: number;
  /** Where it is not the usual one for the type. */
  prototype?: Sketch;
  /** Of an instance: a place for its class, if that stands nowhere else. */
  class?: Sketch;
  /** Those that some function mentions, private ones too. */
  fields?: Fields;
  getters?: Fields;
  setters?: Fields;
  isFrozen?: boolean;
  length?: number;
  /** All of a short array's, and of a long one the first, and those that differ most from it. */
  items?: Sketch[];
  /** Of the elements of 32-bit integers. */
  range?: [number, number];
  memory?: "shared" | "workspace";
  /** For arrays that share a buffer: its number and its size, and where this one starts. */
  view?: [buffer: number, bytes: number, offset: number];
  /** A function has its text, or the id under which a build finds that. */
  text?: string;
  id?: string;
  name?: string;
  canBeBlank?: boolean;
}

export interface CallSketch extends Names {
  args: Sketch[];
  this?: Sketch;
}

const OWNERS = "Math Number Array ArrayBuffer Object Function Boolean String isNaN isFinite Error RangeError TypeError";
let builtins: Map<string, unknown> | undefined;

/** By paths such as `Math.sqrt`. */
export function builtinsByPath(): ReadonlyMap<string, unknown> {
  builtins ??= new Map(
    [...OWNERS.split(" "), ...ELEMENTS.keys()].flatMap((name): [string, unknown][] => {
      const owner: object = Reflect.get(globalThis, name);
      const members = Object.entries(Object.getOwnPropertyDescriptors(owner)).filter(
        ([, { value }]) => Object(value) === value,
      );
      return [[name, owner], ...members.map(([key, { value }]): [string, unknown] => [`${name}.${key}`, value])];
    }),
  ).set("Object.prototype.toString", Object.prototype.toString);
  return builtins;
}
