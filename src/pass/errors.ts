import { InputError } from "../support/located-error.ts";

/** A misuse of the pass manager, or a pass or analysis that threw (the `cause`). The message names them. */
export class PassError extends Error {
  override name = "PassError";
}

/** `error` with the name of whoever threw it, unless it already says where the fault is. */
export function blame(error: unknown, culprit: string, place: string): unknown {
  if (error instanceof PassError || error instanceof InputError) return error;
  const reason = error instanceof Error ? error.message : String(error);
  return new PassError(`${culprit} failed on ${place}: ${reason}`, { cause: error });
}
