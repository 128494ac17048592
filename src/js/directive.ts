/** The runtime of modules that were transformed as they were loaded. */

import { type LiveOptions, LiveRunner } from "./live.ts";
import { nodeBackground } from "./node/background.ts";
import type { Call } from "./runtime/inputs.ts";
import type { Pace } from "./runtime/pace.ts";
import type { Refusal } from "./runtime/refusal.ts";
import type { Match } from "./runtime/runner.ts";
import { isSmall } from "./runtime/sizes.ts";
import { isRefusal, type Variant } from "./runtime/variant.ts";

/** What the transform says of a kernel. */
export interface Definition {
  readonly text: string;
  readonly name: string;
  /** Its file, and its path there. */
  readonly id: string;
  readonly file: string;
  /** Where its text starts. */
  readonly line: number;
  /** Whether a compiler has been at it, so that lines within its text mean nothing to the user. */
  readonly isGenerated: boolean;
}

export const warningFor = (file: string, line: number, name: string, reason: string): string =>
  `${file}:${line}: warning: ${name} runs as it is: ${reason} [loopwright]`;

export function warningOf({ name, file, line, isGenerated }: Definition, { reason, place }: Refusal): string {
  if (place.function !== name) return warningFor(file, line, name, `in ${place.function || "a helper"}, ${reason}`);
  return warningFor(file, isGenerated ? line : line + place.line - 1, name, reason);
}

/** The directive says that the function is worth compiling, so that starts with its first call of any size. */
export class DirectiveRunner extends LiveRunner {
  protected override isWanted = true;
  private hasWarned = false;

  constructor(
    protected readonly definition: Definition,
    compile?: LiveOptions["compile"],
  ) {
    super({
      text: definition.text,
      name: definition.name,
      identity: () => definition.id,
      background: nodeBackground,
      compile,
    });
  }

  protected override paceOf(sizeClass: number): Pace {
    const isNew = !this.paces.has(sizeClass);
    const pace = super.paceOf(sizeClass);
    if (!isNew || isSmall(sizeClass)) return pace;
    this.load();
    if (pace.times === undefined && this.entries.length === 0) pace.presume(1);
    return pace;
  }

  private warnOf({ code }: Variant): void {
    if (this.hasWarned || !isRefusal(code)) return;
    this.hasWarned = true;
    const isForSome = this.entries.some(({ variant }) => !isRefusal(variant.code));
    const reason = isForSome ? `for some arguments, ${code.reason}` : code.reason;
    console.warn(warningOf(this.definition, { ...code, reason }));
  }

  protected override add(variant: Variant, call?: Call): void {
    super.add(variant, call);
    this.warnOf(variant);
  }

  protected override find(call: Call, mayGuess: boolean, isExact: boolean): Match | undefined {
    const match = super.find(call, mayGuess, isExact);
    if (match) this.warnOf(match.entry.variant);
    return match;
  }
}
