/** One version of a kernel, compiled for some types and sizes of arguments, and the form in which it is stored. */
import type { Contract } from "./contract.ts";
import { ELEMENTS } from "./elements.ts";
import type { Input } from "./inputs.ts";
import type { Place, Refusal } from "./refusal.ts";

/** What became of one loop nest. */
export interface LoopReport extends Place {
  readonly optimised: boolean;
  readonly message: string;
}

export interface Code {
  readonly contract: Contract;
  readonly bytes: Uint8Array<ArrayBuffer>;
}

export interface Variant {
  readonly inputs: readonly Input[];
  readonly loops: readonly LoopReport[];
  /** Whether it is likely to beat the engine, given enough work. */
  readonly isPromising: boolean;
  /** Otherwise it gives up only where it must. */
  readonly mayGuess: boolean;
  readonly code: Code | Refusal;
}

/** Until there are so many variants, an argument that is sometimes an integer gets one for that case. */
export const EXACT_VARIANTS = 4;

export const isRefusal = (value: object): value is Refusal => "reason" in value;

/** JSON, in which an array starts with a word for what it stands for. `compile/store.ts` writes it. */
export type Stored = null | boolean | number | string | readonly Stored[] | { readonly [key: string]: Stored };

function bytesOf(base64: string): Uint8Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export function restore(stored: Stored): unknown {
  if (typeof stored !== "object" || stored === null) return stored;
  if (!Array.isArray(stored))
    return Object.fromEntries(Object.entries(stored).map(([key, part]) => [key, restore(part)]));
  const [word, ...parts] = stored;
  if (word === "list") return parts.map(restore);
  if (word === "set") return new Set(parts.map(restore));
  if (word === "number") return Number(parts[0]);
  if (word === "element") return ELEMENTS.get(parts[0]);
  return word === "bytes" ? bytesOf(parts[0]) : undefined;
}
