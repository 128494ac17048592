/** Sketches a call. It runs none of the caller's code. */

import { isInWorkspace } from "../runtime/arena.ts";
import { closureOf, type PrivateName, textOf, UNKNOWN, valueOfName } from "../runtime/closures.ts";
import { elementOf, isTypedArray, lengthOf, type TypedArray } from "../runtime/elements.ts";
import type { Call } from "../runtime/inputs.ts";
import { isProxy, MAX_KEYS, ownValue } from "../runtime/properties.ts";
import { contentsOf, MAX_LIST_LENGTH } from "../runtime/shapes.ts";
import { builtinsByPath, type CallSketch, type Names, type Sketch, type Thing } from "./format.ts";
import { wordsOf } from "./words.ts";

const SHORT_ARRAY = MAX_LIST_LENGTH;
const SHORT_STRING = 64;
/** Beyond these a value is unknown. */
const MAX_DEPTH = 32;
const MAX_THINGS = 4000;

/** Nothing is assumed of the numbers in a long plain array. */
const countToMeasure = (array: readonly unknown[]): number =>
  typeof ownValue(array, 0) === "number" ? 1 : array.length;

/** The positions of the first item, and of those with the least and the greatest of anything that compiled code assumes. */
function extremesOf(array: readonly unknown[], words: ReadonlySet<string>): number[] {
  const records = new Map<string, { low: number; high: number; lowAt: number; highAt: number }>();
  let at = 0;
  const note = (path: string, measure: number): void => {
    const record = records.get(path);
    if (record === undefined) records.set(path, { low: measure, high: measure, lowAt: at, highAt: at });
    else if (measure < record.low) [record.low, record.lowAt] = [measure, at];
    else if (measure > record.high) [record.high, record.highAt] = [measure, at];
  };
  const measure = (value: unknown, path: string, depth: number): void => {
    if (typeof value === "number") note(path, Object.is(value | 0, value) ? value : Infinity);
    else if (typeof value === "string") note(`${path}"`, value.length);
    else if (typeof value !== "object" || value === null || depth === 0 || isProxy(value)) note(path + typeof value, 0);
    else if (ArrayBuffer.isView(value)) note(`${path}#`, lengthOf(value));
    else if (Array.isArray(value)) {
      note(`${path}#`, value.length);
      const [inner, count] = [`${path}[`, countToMeasure(value)];
      for (let index = 0; index < count; index++) measure(ownValue(value, index), inner, depth - 1);
    } else
      for (const key of Object.keys(value))
        if (words.has(key)) measure(ownValue(value, key), `${path}.${key}`, depth - 1);
  };
  for (const count = countToMeasure(array); at < count; at++) measure(ownValue(array, at), "", 3);
  const found = [...records.values()].flatMap(({ lowAt, highAt }) => [lowAt, highAt]);
  return [...new Set([0, ...found])].slice(0, SHORT_ARRAY);
}

/** A class's text without its methods, which count only where something calls them. */
function ownTextOf(fn: object): string {
  const text = textOf(fn);
  if (!text.startsWith("class")) return text;
  const members = [fn, ownValue(fn, "prototype") ?? {}].flatMap((holder) =>
    Object.values(Object.getOwnPropertyDescriptors(holder)),
  );
  const methods = members
    .flatMap(({ value, get, set }) => [value, get, set])
    .filter((member) => typeof member === "function" && member !== fn);
  return methods.reduce((rest: string, method) => rest.replace(textOf(method), ""), text);
}

class Drawing {
  private readonly things = new Map<object, Thing>();
  private readonly buffers = new Map<ArrayBufferLike, [Thing, TypedArray][]>();
  /** What each object has been asked for, since a function that is found later may mention more. */
  private readonly unfinished: { object: object; thing: Thing; depth: number; asked: Set<string> }[] = [];
  private readonly privates = new Map<string, Set<PrivateName>>();
  private readonly builtins = new Map([...builtinsByPath()].map(([path, value]) => [value, path]));
  private readonly words = new Set(["prototype", "constructor"]);
  private readonly named: { owner: Names; all: object; name: string }[] = [];
  private labels = 0;
  /** Whether some function copies whole objects, and so may read keys that none mentions. */
  private copies = false;

  constructor(private readonly only: ReadonlySet<string> | undefined) {}

  private mention(words: Iterable<string>): string[] {
    const wanted = [...words].filter((word) => this.only?.has(word) ?? true);
    for (const word of wanted) this.words.add(word);
    return wanted;
  }

  drawNames(owner: Names, text: string, all: object | undefined, depth: number): void {
    this.copies ||= /[{,]\s*\.\.\.[\w$.]+\s*[,}]|\.assign\(/.test(text);
    for (const name of this.mention(wordsOf(text))) {
      if (all === undefined || !(name in all)) continue;
      const value = valueOfName(all, name);
      const isPrivate = name.startsWith("#");
      if (isPrivate) this.privates.set(name, (this.privates.get(name) ?? new Set()).add(value as PrivateName));
      else this.named.push({ owner, all, name });
      if (Object.getOwnPropertyDescriptor(all, name)?.set) owner.variables = [...(owner.variables ?? []), name];
      owner.names ??= {};
      owner.names[name] = isPrivate ? { is: "private" } : this.draw(value, depth + 1);
    }
  }

  /** Two names are one variable if what is put in the first shows in the second. */
  private findShared(): void {
    for (const [number, { owner, all, name }] of this.named.entries()) {
      if (!owner.variables?.includes(name) || owner.shared?.[name] !== undefined) continue;
      const value = valueOfName(all, name);
      Reflect.set(all, name, this);
      const sharers = this.named.filter((other) => other.name === name && valueOfName(other.all, name) === this);
      Reflect.set(all, name, value);
      for (const { owner } of sharers.length > 1 ? sharers : []) owner.shared = { ...owner.shared, [name]: number };
    }
  }

  draw(value: unknown, depth: number): Sketch {
    if (typeof value === "string") return this.drawString(value);
    if (Object.is(value, -0)) return { is: "-0" };
    if (typeof value === "number" && !Number.isFinite(value)) return { is: `${value}` as "NaN" };
    if (typeof value === "number" || typeof value === "boolean" || value === null) return value;
    if (value === undefined) return { is: "undefined" };
    if (typeof value !== "object" && typeof value !== "function") return { is: "unknown" };
    const builtin = this.builtins.get(value);
    if (builtin !== undefined) return { builtin };
    const known = this.things.get(value);
    if (known !== undefined) {
      known.label ??= this.labels++;
      return { same: known.label };
    }
    const isHidden = isProxy(value) || value === globalThis || depth > MAX_DEPTH || this.things.size > MAX_THINGS;
    return isHidden ? { is: "unknown" } : this.drawThing(value, depth);
  }

  private drawString(text: string): Sketch {
    if (text.length <= SHORT_STRING) {
      this.mention([text]);
      return text;
    }
    let highest = 0;
    for (let at = 0; at < text.length; at++) highest = Math.max(highest, text.charCodeAt(at));
    return { characters: text.length, highest };
  }

  private drawThing(object: object, depth: number): Thing {
    const Class =
      elementOf(object)?.Class ?? (typeof object === "function" ? Function : Array.isArray(object) ? Array : Object);
    const thing: Thing = { type: Class.name };
    this.things.set(object, thing);
    if (isTypedArray(object)) this.drawTyped(object, thing);
    else if (Array.isArray(object)) {
      thing.length = object.length;
      const positions =
        object.length <= SHORT_ARRAY
          ? Array.from({ length: object.length }, (_, at) => at)
          : extremesOf(object, this.words);
      thing.items = positions.map((at) => {
        const item = Object.getOwnPropertyDescriptor(object, at);
        return item === undefined ? { is: "hole" } : this.draw("value" in item ? item.value : UNKNOWN, depth + 1);
      });
    } else if (typeof object === "function") {
      const closure = /\[native code\]\s*\}$/.test(textOf(object)) ? undefined : closureOf(object);
      const name = ownValue(object, "name");
      Object.assign(thing, this.only && closure?.id ? { id: closure.id } : { text: textOf(object) });
      if (typeof name === "string") thing.name = name;
      if (closure?.blank) thing.canBeBlank = true;
      this.drawNames(thing, ownTextOf(object), closure?.names, depth);
    }
    const prototype = Object.getPrototypeOf(object);
    if (prototype !== Class.prototype) thing.prototype = this.draw(prototype, depth + 1);
    if (!isTypedArray(object) && !Object.isExtensible(object)) thing.isFrozen = Object.isFrozen(object);
    const implied =
      Class === Object ? [] : typeof object === "function" ? ["length", "name", "arguments", "caller"] : ["length"];
    this.unfinished.push({ object, thing, depth, asked: new Set(implied) });
    return thing;
  }

  private drawTyped(array: TypedArray, thing: Thing): void {
    thing.length = lengthOf(array);
    if (/nt32/.test(thing.type)) {
      const { low, high } = contentsOf([array]);
      thing.range = [low, high];
    }
    const { buffer } = array;
    if (isInWorkspace(array)) thing.memory = "workspace";
    else if (Object.prototype.toString.call(buffer) === "[object SharedArrayBuffer]") thing.memory = "shared";
    if (this.buffers.get(buffer)?.push([thing, array]) === undefined) this.buffers.set(buffer, [[thing, array]]);
  }

  private drawMember(object: object, thing: Thing, key: string, depth: number): void {
    const put = (part: "fields" | "getters" | "setters", value: unknown): void => {
      thing[part] = { ...thing[part], [key]: this.draw(value, depth + 1) };
    };
    for (const name of this.privates.get(key) ?? [])
      try {
        put("fields", name.get(object));
        return;
      } catch {
        // It is not of the class that declares this name.
      }
    const property = Object.getOwnPropertyDescriptor(object, key);
    if (property && "value" in property) put("fields", property.value);
    if (property?.get) put("getters", property.get);
    if (property?.set) put("setters", property.set);
  }

  finish(): void {
    for (let before = -1; before < this.words.size + this.things.size; ) {
      before = this.words.size + this.things.size;
      for (const { object, thing, depth, asked } of this.unfinished) {
        const keys = this.copies && thing.type === "Object" && !thing.prototype ? Object.keys(object) : [];
        if (keys.length <= MAX_KEYS) this.mention(keys);
        // No text mentions the keys of a table by size.
        const sizes = thing.type === "Object" ? Object.keys(object).filter((key) => /^\d/.test(key)) : [];
        if (sizes.length <= MAX_KEYS) this.mention(sizes);
        const own = thing.length === undefined ? Object.getOwnPropertyNames(object) : [...this.words];
        for (const key of [...own, ...this.privates.keys()]) {
          if (asked.has(key) || !this.words.has(key) || (key === "prototype" && !this.isClass(object))) continue;
          asked.add(key);
          this.drawMember(object, thing, key, depth);
        }
      }
    }
    for (const { object, thing } of this.copies ? this.unfinished : []) {
      const order = thing.type === "Object" ? Object.keys(object) : [];
      thing.fields &&= Object.fromEntries(
        Object.entries(thing.fields).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b)),
      );
    }
    this.findShared();
    for (const [number, views] of [...this.buffers.values()].entries()) {
      const overlaps = views.some(([, a]) =>
        views.some(([, b]) => a !== b && a.byteOffset <= b.byteOffset && b.byteOffset < a.byteOffset + a.byteLength),
      );
      for (const [thing, { buffer, byteOffset }] of overlaps ? views : [])
        thing.view = [number, buffer.byteLength, byteOffset];
    }
  }

  /** Every `function` has a prototype, which mostly nothing uses. */
  private isClass(fn: object): boolean {
    return (
      typeof fn !== "function" ||
      /^class|\bthis\b/.test(textOf(fn)) ||
      this.things.has(ownValue(fn, "prototype") as object)
    );
  }
}

/** With `only`, it follows no other names or keys, and a function that has an id goes by that. */
export function sketchOf(text: string, { self, args, scope }: Call, only?: ReadonlySet<string>): CallSketch {
  const drawing = new Drawing(only);
  const sketch: CallSketch = { args: [] };
  drawing.drawNames(sketch, text, scope, 0);
  sketch.args = args.map((arg) => drawing.draw(arg, 0));
  if (/\b(this|super)\b/.test(text)) sketch.this = drawing.draw(self, 0);
  drawing.finish();
  return sketch;
}
