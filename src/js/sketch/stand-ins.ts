/** Makes values that look like those of a sketch, to compile for. Their functions are never called. */
import { type Arena, workspaces } from "../runtime/arena.ts";
import { type PrivateName, stamp, UNKNOWN } from "../runtime/closures.ts";
import { type ArrayClass, ELEMENTS, type TypedArray } from "../runtime/elements.ts";
import type { Call } from "../runtime/inputs.ts";
import { MAX_LIST_LENGTH } from "../runtime/shapes.ts";
import { builtinsByPath, type CallSketch, type Names, type Sketch, type Thing } from "./format.ts";

const MAX_ITEMS = 2 ** 23;

const SPECIALS = new Map<string, unknown>([
  ["undefined", undefined],
  ["hole", undefined],
  ...["NaN", "Infinity", "-Infinity", "-0"].map((text): [string, number] => [text, Number(text)]),
]);

const isThing = (sketch: unknown): sketch is Thing => typeof sketch === "object" && sketch !== null && "type" in sketch;

class StandIns {
  private readonly labelled = new Map<number, Thing>();
  private readonly made = new Map<number, object>();
  private readonly cells = new Map<unknown, { value: unknown }>();
  private items = 0;
  private readonly buffers = new Map<number, ArrayBufferLike>();
  private readonly privates = new WeakMap<object, Map<string, unknown>>();

  /** Members are drawn late, so a label may be used before the place that gives it. */
  constructor(call: CallSketch) {
    const parts: unknown[] = [call];
    for (const part of parts) {
      if (isThing(part) && typeof part.label === "number") this.labelled.set(part.label, part);
      if (typeof part === "object" && part !== null) parts.push(...Object.values(part));
    }
  }

  make(sketch: Sketch | undefined): unknown {
    if (typeof sketch !== "object" || sketch === null) return sketch;
    if ("is" in sketch) return SPECIALS.has(sketch.is) ? SPECIALS.get(sketch.is) : UNKNOWN;
    if ("builtin" in sketch) return builtinsByPath().get(sketch.builtin) ?? UNKNOWN;
    if ("characters" in sketch) return String.fromCharCode(sketch.highest).repeat(sketch.characters);
    if ("same" in sketch) return this.make(this.labelled.get(sketch.same) ?? { is: "unknown" });
    return this.made.get(sketch.label ?? -1) ?? this.makeThing(sketch);
  }

  namesOf({ names = {}, variables = [], shared = {} }: Names): object {
    const object = Object.create(null);
    for (const [name, sketch] of Object.entries(names)) {
      const key = name.startsWith("#") ? name : Object.hasOwn(shared, name) ? shared[name] : {};
      const cell = this.cells.get(key) ?? { value: name.startsWith("#") ? this.privateName(name) : this.make(sketch) };
      this.cells.set(key, cell);
      const set = (value: unknown): void => {
        cell.value = value;
      };
      Object.defineProperty(object, name, { get: () => cell.value, ...(variables.includes(name) && { set }) });
    }
    return object;
  }

  private privateName(name: string): PrivateName {
    const membersOf = (owner: object): Map<string, unknown> => {
      const members = this.privates.get(owner);
      if (!members?.has(name)) throw new TypeError(`it has no ${name}`);
      return members;
    };
    return {
      get: (owner) => membersOf(owner).get(name),
      set: (owner, value) => void membersOf(owner).set(name, value),
    };
  }

  private makeTyped(Class: ArrayClass, { length = 0, range, memory, view }: Thing): TypedArray {
    const [number, bytes, offset] = view ?? [-1, length * Class.BYTES_PER_ELEMENT, 0];
    const buffer = this.buffers.get(number) ?? new (memory === "shared" ? SharedArrayBuffer : ArrayBuffer)(bytes);
    if (view) this.buffers.set(number, buffer);
    // Nothing runs here, so only its being known counts.
    if (memory === "workspace") workspaces.set(buffer, {} as Arena);
    const array = new Class(buffer as ArrayBuffer, offset, length);
    if (range) [array[0], array[length - 1]] = range[1] > 0 || length > 1 ? range : [0, range[0]];
    return array;
  }

  private fill(array: unknown[], { length = 0, items = [] }: Thing): void {
    const isHole = (item: Sketch): boolean =>
      typeof item === "object" && item !== null && "is" in item && item.is === "hole";
    const filler = isThing(items[0]) ? { ...items[0], label: undefined } : items[0];
    // Of a long array of numbers, only the first is looked at.
    const count =
      typeof filler === "number" && length > MAX_LIST_LENGTH ? Math.min(length, Math.max(items.length, 1)) : length;
    this.items += count;
    if (this.items > MAX_ITEMS) throw new RangeError(`there are over ${MAX_ITEMS} items in arrays`);
    for (let at = 0; at < count; at++) {
      const item = at < items.length ? items[at] : filler;
      if (isHole(item)) array.length++;
      else array.push(this.make(item as Sketch));
    }
    array.length = length;
  }

  private makeThing(thing: Thing): object {
    const { type, label, fields = {}, getters = {}, setters = {} } = thing;
    const Class = ELEMENTS.get(type)?.Class;
    // biome-ignore lint/complexity/useArrowFunction: only a `function` can be constructed
    const blank = type === "Array" ? [] : type !== "Function" ? {} : "prototype" in fields ? function () {} : () => {};
    const object: object = Class ? this.makeTyped(Class, thing) : blank;
    if (label !== undefined) this.made.set(label, object);
    if (Array.isArray(object)) this.fill(object, thing);
    if (type === "Function") {
      Object.defineProperty(object, "name", { value: thing.name ?? "" });
      const closure = {
        names: this.namesOf(thing),
        text: thing.text ?? "",
        ...(thing.canBeBlank && { blank: () => ({}) }),
      };
      stamp(object, () => closure);
    }
    if (thing.prototype !== undefined) {
      const prototype = this.make(thing.prototype);
      Object.setPrototypeOf(object, typeof prototype === "symbol" ? new Proxy({}, {}) : (prototype as object | null));
    }
    for (const [key, sketch] of Object.entries(fields)) {
      const value = this.make(sketch);
      if (key.startsWith("#")) this.privates.set(object, (this.privates.get(object) ?? new Map()).set(key, value));
      else if (Object.hasOwn(object, key)) Reflect.set(object, key, value);
      else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
    }
    for (const key of Object.keys({ ...getters, ...setters })) {
      const [get, set] = [getters, setters]
        .map((part) => this.make(part[key]))
        .map((fn) => (typeof fn === "function" ? (fn as () => void) : undefined));
      Object.defineProperty(object, key, { get, set, configurable: true });
    }
    return thing.isFrozen ? Object.freeze(object) : object;
  }
}

export function standInsFor(sketch: CallSketch): Call {
  const standIns = new StandIns(sketch);
  return {
    scope: standIns.namesOf(sketch),
    self: standIns.make(sketch.this),
    args: sketch.args.map((arg) => standIns.make(arg)),
  };
}
