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
  /** The WebAssembly module. */
  readonly base64: string;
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

/** JSON, in which an object with the key `$` names what JSON lacks. `compile/store.ts` writes it. */
export type Stored = null | boolean | number | string | readonly Stored[] | { readonly [key: string]: Stored };

export function bytesOf({ base64 }: Code): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** It works in place, since it runs cold, in a kernel's first call. */
export function restore(stored: Stored): unknown {
  if (typeof stored !== "object" || stored === null) return stored;
  const parts = stored as Record<string, unknown>;
  if (typeof parts.$ === "string")
    return parts.$ === "undefined" ? undefined : (ELEMENTS.get(parts.$) ?? Number(parts.$));
  for (const key in parts) if (typeof parts[key] === "object") parts[key] = restore(parts[key] as Stored);
  return parts;
}
