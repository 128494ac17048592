/** Makes the values that a call leaves behind, from the numbers that the compiled code has handed over. */
import type { Arena } from "./arena.ts";
import { closureOf, type PrivateName } from "./closures.ts";
import { type ArrayResult, type ObjectResult, type Result, TransferFailure } from "./contract.ts";
import { copyOut } from "./copies.ts";
import type { TypedArray } from "./elements.ts";

const AMBIGUOUS = Symbol("ambiguous");

/** A table of rows has a word for the address of each, and one for its length. */
export const ENTRY_BYTES = 8;

export class Results {
  /** By address and dimensions, the arrays that are the caller's or have been made. */
  private readonly arrays = new Map<number, unknown>();
  private readonly objects: unknown[] = [];
  private taken = 0;

  constructor(
    private readonly arena: Arena,
    private readonly handed: readonly number[],
    private readonly values: readonly unknown[],
  ) {}

  /** Tells of an array of the caller's. */
  know(address: number, dimensions: number, array: unknown): void {
    const key = address * 8 + dimensions;
    this.arrays.set(key, (this.arrays.get(key) ?? array) === array ? array : AMBIGUOUS);
  }

  private readonly next = (): number => this.handed[this.taken++];

  build(result: Result): unknown {
    const { next, values } = this;
    switch (result.kind) {
      case "number":
        return next();
      case "boolean":
        return next() !== 0;
      case "character":
        return String.fromCharCode(next());
      case "tagged": {
        const [tag, number] = [next(), next()];
        return [number, number !== 0, undefined, null][tag];
      }
      case "fixed":
        return result.value;
      case "outside":
        return values[result.input];
      case "item":
        return (values[result.input] as unknown[])[next()] ?? result.missing;
      case "again":
        return this.objects[result.of];
      case "view": {
        const [offset, length] = [next(), next()];
        const { buffer, byteOffset } = this.build(result.whole) as TypedArray;
        return new result.element.Class(buffer, byteOffset + offset, length);
      }
      case "list": {
        const list: unknown[] = [];
        this.objects.push(list);
        for (const item of result.items) list.push(this.build(item));
        return list;
      }
      case "object": {
        const object = this.blank(result);
        this.objects.push(object);
        for (const [key, field] of result.fields) this.define(object, key, this.build(field));
        return object;
      }
      case "array":
        return this.array(result, next(), Array.from({ length: result.dimensions }, next));
    }
  }

  private blank({ lineage }: ObjectResult): object {
    const { values } = this;
    if (lineage?.maker === undefined) return lineage ? Object.create(values[lineage.prototype] as object) : {};
    const object = closureOf(values[lineage.maker as number] as object)?.blank?.(values[lineage.Class] as object);
    if (object === undefined)
      throw new TransferFailure("it makes an object with private fields, which only its class can");
    for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
    return object;
  }

  private define(object: object, key: string | number, value: unknown): void {
    if (typeof key === "number") (this.values[key] as PrivateName).set(object, value);
    else (object as Record<string, unknown>)[key] = value;
  }

  /** An array that is reached twice is made once. */
  private array(result: ArrayResult, address: number, sizes: readonly number[]): unknown {
    const key = address * 8 + sizes.length;
    const array = this.arrays.get(key) ?? this.newArray(result, address, sizes);
    if (array === AMBIGUOUS) throw new TransferFailure("two arrays start at one address, and either might be returned");
    this.arrays.set(key, array);
    return array;
  }

  private newArray(result: ArrayResult, address: number, [length, ...widths]: readonly number[]): unknown {
    const { arena } = this;
    const { element, flavour, item } = result;
    const each = (make: (at: number) => unknown): unknown[] => {
      const array = new Array(length);
      for (let at = 0; at < length; at++) array[at] = make(at);
      return array;
    };
    if (widths.length > 0 && result.isTable) {
      const entries = arena.view(Int32Array, address, 2 * length);
      if (entries.some((word, at) => word === 0 && at % 2 === 0)) throw new TransferFailure(HOLES);
      return each((at) => this.array(result, entries[2 * at], [entries[2 * at + 1]]));
    }
    const fields = item?.fields ?? [];
    if (widths.length > 0) {
      const bytes = widths.reduce((product, width) => product * width, element.bytes * (item ? fields.length : 1));
      // Empty rows have one address, but are not one array.
      return each((at) =>
        bytes ? this.array(result, address + at * bytes, widths) : this.newArray(result, 0, widths),
      );
    }
    const numbers = arena.view(element.Class, address, length * (item ? fields.length : 1));
    if (flavour === "typed") return numbers.slice();
    if (item === undefined) {
      const array = new Array(length);
      copyOut(numbers, 0, array, flavour, true);
      if (result.mayHaveHoles) refuseHoles(numbers);
      return flavour === "references"
        ? each((at) => (this.values[result.source as number] as unknown[])[array[at]])
        : array;
    }
    return each((at) => {
      const object = this.blank(item);
      for (let field = 0; field < fields.length; field++) {
        const number = numbers[at * fields.length + field];
        this.define(object, fields[field][0], fields[field][1].kind === "boolean" ? number !== 0 : number);
      }
      return object;
    });
  }
}

const HOLES = "it leaves holes in an array, or NaN where there could be one";

export function refuseHoles(numbers: TypedArray): void {
  if (numbers.includes(NaN)) throw new TransferFailure(HOLES);
}
