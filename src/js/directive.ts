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

/** Kernels that have asked for code. */
const expecting = new Set<DirectiveRunner>();

function warnBeforeExit(): void {
  for (const runner of expecting) runner.foresee().catch(() => {});
  expecting.clear();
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

  protected override supply(call: Call, mayGuess: boolean): Refusal | undefined {
    const refusal = super.supply(call, mayGuess);
    if (this.isExpecting && expecting.size < expecting.add(this).size)
      process.off("beforeExit", warnBeforeExit).once("beforeExit", warnBeforeExit);
    return refusal;
  }

  /** A program that ends before its code is ready still gets its warning. With a cache, only its first run pays for that. */
  async foresee(): Promise<void> {
    const { text, name, background } = this.options;
    background?.poll?.();
    if (!this.isExpecting && !this.hasCode) this.warnOf(this.entries.at(0)?.variant.code);
    if (!this.isExpecting || this.hasWarned || !this.disk.cache?.isFree) return;
    const { refusalOf } = await import("./compile-job.ts");
    this.warnOf(refusalOf(text, name, this.sketches[this.sketches.length - 1]));
  }

  private get hasCode(): boolean {
    return this.entries.some(({ variant }) => !isRefusal(variant.code));
  }

  private warnOf(code: Variant["code"] | undefined): void {
    if (this.hasWarned || !code || !isRefusal(code)) return;
    this.hasWarned = true;
    const reason = this.hasCode ? `for some arguments, ${code.reason}` : code.reason;
    console.warn(warningOf(this.definition, { ...code, reason }));
  }

  /** A first call that sets something up, such as a table, may be the only one to be refused. That is worth no warning. */
  protected override add(variant: Variant, call?: Call): void {
    super.add(variant, call);
    if (this.sketches.length < 2 || this.entries.length > 1) this.warnOf(variant.code);
  }

  protected override find(call: Call, mayGuess: boolean, isExact: boolean): Match | undefined {
    const match = super.find(call, mayGuess, isExact);
    if (match && (this.spent > 0 || !this.hasCode)) this.warnOf(match.entry.variant.code);
    return match;
  }
}
