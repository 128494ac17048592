/** What a call leaves behind: the value that it returns, and those of the caller's variables and properties. */
import { constInt, f64, i32, type Value, voidType } from "../../../ir/index.ts";
import type { ArrayResult, Field, Lineage, ObjectResult, Result } from "../../runtime/contract.ts";
import { type Num, toDouble } from "../numbers/number.ts";
import type { KernelEmitter } from "./emitter.ts";
import { completed } from "./growing.ts";
import { readItem } from "./items.ts";
import { checkStrays } from "./lookups.ts";
import { fieldsOf, isPrivate } from "./objects.ts";
import { present } from "./primitives.ts";
import { requireCurrent } from "./swaps.ts";
import { type ArrayValue, type JsValue, MIXED } from "./values.ts";

/** Hands values to the host as a list of numbers, and tells how to make them from it. */
class Describer {
  /** The objects and lists, in the order in which the host makes them. */
  private readonly made: JsValue[] = [];
  private readonly views = new Set<ArrayValue>();
  /** Where the objects so far were made, and whether one from there was a copy. */
  private readonly origins = new Map<unknown, boolean>();

  constructor(private readonly e: KernelEmitter) {}

  private hand(...numbers: readonly (Num | Value)[]): void {
    const { e } = this;
    for (const number of numbers)
      e.callHost("result", voidType, [number.kind === "number" ? toDouble(e.b, number) : e.b.uitofp(number, f64)]);
  }

  /** A copy may be handed over as a new object, unless it may be the same as another. */
  private begin(value: JsValue, origins: readonly unknown[], isCopy: boolean): void {
    this.note(origins, isCopy);
    this.made.push(value);
  }

  private note(origins: readonly unknown[], isCopy: boolean): void {
    for (const origin of origins) {
      if (typeof origin === "number" || (this.origins.has(origin) && (isCopy || this.origins.get(origin))))
        this.e.refuse("returns an object that may or may not be the same as another");
      this.origins.set(origin, isCopy);
    }
  }

  private object(lineage: Lineage | undefined, fields: readonly (readonly [string, Result])[]): ObjectResult {
    if (lineage?.maker === null)
      this.e.refuse("leaves an object with private fields, whose class extends one with a constructor");
    return {
      kind: "object",
      lineage,
      fields: fields.map(([key, field]): Field => [isPrivate(key) ? Number(key.slice(1)) : key, field]),
    };
  }

  private array(array: ArrayValue): Result {
    const e: KernelEmitter = this.e;
    const { whole, element, flavour, widths, objects, storages } = array;
    const addressOf = ({ pointer }: ArrayValue): Value => e.b.ptrtoint(pointer, i32);
    requireCurrent(e, array);
    if (array.isView) {
      if (whole === undefined || this.views.has(array)) e.refuse("returns one of several subarrays: return a slice");
      this.views.add(array);
      this.hand(e.b.sub(addressOf(array), addressOf(whole)), array.length);
      return { kind: "view", whole: this.array(whole), element };
    }
    if (typeof objects === "object") {
      if (objects.mayRepeat || (objects.isShared && widths.length > 0))
        e.refuse("returns an array that may hold one object twice");
      this.note([objects], objects.isShared);
    }
    this.hand(addressOf(array), array.length, ...widths);
    const item: ArrayResult["item"] =
      typeof objects === "object"
        ? this.object(
            objects.lineage,
            objects.fields.map(([key, kind]) => [key, { kind }]),
          )
        : undefined;
    const mayHaveHoles = storages
      .flatMap((storage) => [storage, ...storage.rows])
      .some((storage) => storage.mayHaveHoles);
    return {
      kind: "array",
      element,
      flavour,
      dimensions: widths.length + 1,
      isTable: array.layout !== "flat",
      mayHaveHoles,
      item,
      source: typeof objects === "number" ? objects : undefined,
    };
  }

  describe(given: JsValue): Result {
    const { e } = this;
    const value = present(e, given);
    if (this.made.includes(value)) return { kind: "again", of: this.made.indexOf(value) };
    switch (value.kind) {
      case "number":
      case "boolean":
      case "character":
        this.hand(value.kind === "number" ? value : value.kind === "boolean" ? value.ir : value.unit);
        return { kind: value.kind };
      case "tagged":
        this.hand(value.tag, value.number);
        return { kind: "tagged" };
      case "fixed":
        return { kind: "fixed", value: value.value };
      case "outside":
      case "closure":
        return { kind: "outside", input: value.input ?? e.refuse("returns a function") };
      case "item":
        if (typeof value.objects !== "number") {
          const { fields, lineage } = value.objects;
          this.begin(value, [value.objects], true);
          return this.object(
            lineage,
            fields.map(([key]) => [key, this.describe(readItem(e, value, key))]),
          );
        }
        this.hand(value.index);
        return { kind: "item", input: value.objects, missing: value.missing?.value };
      case "text":
        return value.units.isView ? e.refuse("returns a part of a string") : this.array(value.units);
      case "array":
      case "growing":
        return this.array(value.kind === "array" ? value : completed(e, value));
      case "list":
        if (typeof value.origins[0] === "number" && !value.isCopy) return { kind: "outside", input: value.origins[0] };
        this.begin(value, value.origins, value.isCopy ?? false);
        return { kind: "list", items: value.items.map((item) => this.describe(item)) };
      case "object":
      case "record":
        if (value.kind === "object" && value.storedAs) e.refuse("returns an object that it has put in an array");
        this.begin(value, value.kind === "record" ? value.sites : [value.site], value.kind === "record");
        return this.object(
          value.lineage,
          fieldsOf(e, value).map(([key, field]) => [key, e.at(e.frame.node, () => this.describe(field))]),
        );
      default:
        return e.refuse(
          value.kind === "unusable" ? `leaves something that ${value.problem}` : `returns a ${value.kind}`,
        );
    }
  }
}

export function returnFromKernel(e: KernelEmitter, value: JsValue): void {
  const { inputs } = e;
  checkStrays(e);
  const changed = [...e.cells].flatMap(([index, cell]): [number, JsValue][] => {
    const now = e.variables.get(cell) ?? MIXED;
    return inputs.list[index].aliases && now !== e.read.get(index) ? [[index, now]] : [];
  });
  for (const [holder, added] of e.additions)
    for (const [key, field] of fieldsOf(e, added)) changed.push([inputs.property(holder, key), field]);
  const describer = new Describer(e);
  const returned = describer.describe(value);
  const assignments = changed.map(([index, now]) => [index, describer.describe(now)] as const);
  e.b.ret(constInt(i32, e.endings.push({ returned, assignments }) - 1));
  e.isLive = false;
}
