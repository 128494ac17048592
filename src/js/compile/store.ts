/** Writes plain data in the form that `restore` reads. */
import { ELEMENTS } from "../runtime/elements.ts";
import type { Stored } from "../runtime/variant.ts";

export function store(value: unknown): Stored {
  if (value === undefined) return [];
  if (Object.is(value, -0)) return ["number", "-0"];
  if (typeof value === "number") return Number.isFinite(value) ? value : ["number", String(value)];
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value !== "object") throw new TypeError(`a ${typeof value} cannot be stored`);
  if (Array.isArray(value)) return ["list", ...value.map(store)];
  if (value instanceof Set) return ["set", ...[...value].map(store)];
  if (value instanceof Uint8Array)
    return ["bytes", btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join(""))];
  for (const [name, element] of ELEMENTS) if (element === value) return ["element", name];
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, store(part)]));
}
