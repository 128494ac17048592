/** Writes plain data in the form that `restore` reads. */
import { ELEMENTS } from "../runtime/elements.ts";
import type { Stored } from "../runtime/variant.ts";

export function store(value: unknown): Stored {
  if (Object.is(value, -0)) return { $: "-0" };
  if (value === undefined || (typeof value === "number" && !Number.isFinite(value))) return { $: String(value) };
  if (typeof value === "number" || typeof value === "string" || typeof value === "boolean" || value === null)
    return value;
  if (Array.isArray(value)) return value.map(store);
  if (typeof value !== "object" || Symbol.iterator in value) throw new TypeError(`${String(value)} cannot be stored`);
  for (const [name, element] of ELEMENTS) if (element === value) return { $: name };
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, store(part)]));
}

export const base64Of = (bytes: Uint8Array): string =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
