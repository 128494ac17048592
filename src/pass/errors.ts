import { InputError } from "../support/located-error.ts";

/** A misuse of the pass manager, or a pass or analysis that threw (the `cause`). The message names them. */
export class PassError extends Error {
  override name = "PassError";
}

/** Who was running when bad input came to light. Such an error keeps its class and its place. */
const culprits = new WeakMap<InputError, string>();

export const culpritOf = (error: InputError): string | undefined => culprits.get(error);

/** `error` with the name of whoever threw it, unless it already says where the fault is. */
export function blame(error: unknown, culprit: string, place: string): unknown {
  if (error instanceof InputError && !culprits.has(error)) culprits.set(error, `${culprit} failed on ${place}`);
  if (error instanceof PassError || error instanceof InputError) return error;
  // Anything can be thrown, even what has no text.
  const { message = typeof error === "object" && error !== null ? "an object was thrown" : String(error) } =
    Object(error);
  return new PassError(`${culprit} failed on ${place}: ${message}`, { cause: error });
}
