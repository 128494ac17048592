import { debugPosition, type GlobalValue, type Instruction } from "../ir/index.ts";
import { errorAt } from "../ir/source.ts";
import { InputError, LocatedError } from "../support/located-error.ts";
import type { Unsupported } from "./lower/types.ts";

/** Names what cannot be lowered, at its place in the source program, or else in the IR's text, if either is known. */
export function locatedAt(fault: Unsupported, owner: GlobalValue, instruction: Instruction | null = null): InputError {
  const reason = `the WebAssembly back end cannot lower ${fault.message} (in @${owner.name})`;
  const position = debugPosition(instruction?.debugLoc ?? null);
  if (position !== null && position.line > 0) return new LocatedError(reason, position);
  const { source } = owner.module;
  const offset = [instruction, owner.module.lookup(owner.name)].find((place) => place && place.offset >= 0)?.offset;
  return source !== null && offset !== undefined ? errorAt(source, offset, reason) : new InputError(reason);
}
