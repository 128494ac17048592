/** The properties of objects: of those that the kernel makes, whose fields are variables, and of the caller's. */
import type { Lineage } from "../../runtime/contract.ts";
import type { Step } from "../../runtime/inputs.ts";
import { invoke } from "./calls.ts";
import type { KernelEmitter } from "./emitter.ts";
import { isFresh, newIdentity, noteChange } from "./identities.ts";
import { assignInput, givenValue, readInput } from "./outside.ts";
import { isNullish } from "./primitives.ts";
import { hiddenBinding, type Instance, type JsValue, type RecordValue, UNDEFINED } from "./values.ts";

export const isPrivate = (key: string): boolean => key.startsWith("#");

export const stepTo = (parent: number, key: string): Step =>
  isPrivate(key) ? { parent, via: "private", key: Number(key.slice(1)) } : { parent, via: "property", key };

export const newObject = (e: KernelEmitter, lineage?: Lineage): Instance => ({
  ...newIdentity(e),
  kind: "object",
  fields: new Map(),
  lineage,
});

/** Runs the getter, or with a value the setter. Undefined if the input is no accessor. */
export function callAccessor(
  e: KernelEmitter,
  index: number,
  receiver: JsValue,
  key: string,
  ...value: JsValue[]
): JsValue | undefined {
  if (e.inputs.list[index].shape.kind !== "accessor") return undefined;
  return invoke(e, givenValue(e, e.inputs.property(index, value.length > 0 ? "set" : "get"), key), value, receiver);
}

function fieldOf(e: KernelEmitter, object: Instance | undefined, key: string): JsValue | undefined {
  const binding = object?.fields.get(key);
  if (object?.storedAs?.isChanged) e.refuse("reads an object that has been put in an array: read it from there");
  return binding && e.variables.get(binding);
}

/** The fields that it has on this path, in their order. */
export function fieldsOf(e: KernelEmitter, object: Instance | RecordValue): [string, JsValue][] {
  if (object.kind === "record") return [...object.fields];
  return [...object.fields.keys()].flatMap((key) => {
    const value = fieldOf(e, object, key);
    return value ? [[key, value]] : [];
  });
}

/** Adds a field or changes one, whatever the prototype has. */
export function defineField(e: KernelEmitter, object: Instance, key: string, value: JsValue): void {
  const { fields } = object;
  noteChange(e, object);
  // A field that is unusable may also be absent.
  if ((fieldOf(e, object, key)?.kind ?? "unusable") === "unusable") {
    const later = [...fields.keys()].slice(fields.has(key) ? [...fields.keys()].indexOf(key) + 1 : fields.size);
    if (later.some((other) => fieldOf(e, object, other)))
      e.refuse("adds properties in an order that depends on the path");
    if (!isFresh(e, object) && !fieldOf(e, object, key)) e.refuse("adds a property in a loop: give it a value before");
  }
  const binding = fields.get(key) ?? { ...hiddenBinding(object.site, key), isField: true };
  fields.set(key, binding);
  e.variables.set(binding, value);
}

/** Reads from the input `holder`, which is the receiver or its prototype. */
export function readFrom(e: KernelEmitter, holder: number, receiver: JsValue, key: string): JsValue {
  const index = e.inputs.find(stepTo(holder, key));
  return fieldOf(e, e.additions.get(holder), key) ?? callAccessor(e, index, receiver, key) ?? readInput(e, index, key);
}

/** Goes through an object's own enumerable properties, as a spread and `Object.assign` do. */
export function copyFields(e: KernelEmitter, source: JsValue, take: (key: string, value: JsValue) => void): void {
  if (source.kind === "object" || source.kind === "record") {
    for (const [key, value] of fieldsOf(e, source)) if (!isPrivate(key)) take(key, value);
  } else if (source.kind === "outside") {
    const { input } = source;
    const keys = e.inputs.values[e.inputs.find({ parent: input, via: "keys", key: "" })];
    if (typeof keys !== "string") e.refuse("copies an object that has symbols, or very many keys");
    const refuse = e.refusal("copies an object that is given new properties");
    e.lastChecks.push(() => e.additions.has(input) && refuse());
    for (const key of JSON.parse(keys)) take(key, readFrom(e, input, source, key));
  } else if (!isNullish(source)) e.refuse("copies from something other than an object");
}

/** For a key that is none of a new object's own fields. */
export function readInherited(e: KernelEmitter, lineage: Lineage | undefined, receiver: JsValue, key: string): JsValue {
  if (isPrivate(key)) {
    const method = lineage && e.knowledge.privateMethods.get(`${lineage.Class} ${key}`);
    return method ?? e.refuse("is not a private member of this object");
  }
  if (lineage) return readFrom(e, lineage.prototype, receiver, key);
  return key in Object.prototype ? e.refuse("is not a property that can be compiled") : UNDEFINED;
}

export function readField(e: KernelEmitter, object: Instance | RecordValue, key: string): JsValue {
  const field = object.kind === "record" ? object.fields.get(key) : fieldOf(e, object, key);
  // Were it absent, a getter might have to run.
  if (field?.kind === "unusable") e.refuse(field.problem);
  return field ?? readInherited(e, object.lineage, object, key);
}

export function writeField(e: KernelEmitter, object: Instance, key: string, value: JsValue): void {
  const { lineage } = object;
  if (fieldOf(e, object, key) === undefined) {
    if (isPrivate(key) || key === "__proto__") e.refuse("is not a field of this object");
    const inherited = lineage && e.inputs.property(lineage.prototype, key);
    if (inherited !== undefined && callAccessor(e, inherited, object, key, value)) return;
    if (inherited !== undefined) readInput(e, inherited, key);
  }
  defineField(e, object, key, value);
}

export function writeOutside(e: KernelEmitter, holder: number, receiver: JsValue, key: string, value: JsValue): void {
  const { inputs, additions } = e;
  const index = inputs.find(stepTo(holder, key));
  if (callAccessor(e, index, receiver, key, value)) return;
  if (!inputs.isAddable(index)) {
    assignInput(e, index, value);
    return;
  }
  inputs.list[index].isAdded = true;
  const added = additions.get(holder) ?? { ...newObject(e), site: inputs.list[holder].path, born: 0 };
  additions.set(holder, added);
  defineField(e, added, key, value);
}
