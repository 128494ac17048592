/** `kernel(fn)`: a function that does what `fn` does, in WebAssembly where that is possible and quicker. */

import type { LoopReport } from "./compile/loop-reports.ts";
import { inspectedClosure } from "./node/inspector.ts";
import { inspectWith, stamp, textOf } from "./runtime/closures.ts";
import type { Attempt } from "./runtime/executable.ts";
import type { Call } from "./runtime/inputs.ts";
import { type Choice, Pace, sizeClassOf } from "./runtime/pace.ts";
import { messageOf, type Place, Refusal } from "./runtime/refusal.ts";
import { type KernelScope, namesOf } from "./scope.ts";
import { type Match, type Variant, Variants } from "./variants.ts";

export interface KernelOptions {
  /** The constants, arrays and helpers that the function uses and does not declare. */
  readonly scope?: KernelScope;
  /** Compiles every call, however small, and throws a `KernelError` where the function itself would have to run. */
  readonly strict?: boolean;
}

export type CallReport =
  | { readonly compiled: true; readonly loops: readonly LoopReport[]; readonly copiedBytes: number }
  | ({ readonly compiled: false; readonly reason: string } & Place);

type AnyFunction = (...args: never[]) => unknown;

export type Kernel<F extends AnyFunction> = F & {
  /** How the latest call ran. Undefined before the first. */
  readonly lastCall: CallReport | undefined;
  /** Compiles for such arguments, without running anything and without the limits of a browser's main thread. */
  prepare(...args: Parameters<F>): Promise<CallReport>;
};

export class KernelError extends Error {
  override readonly name = "KernelError";
  readonly function: string;
  readonly line: number;
  readonly column: number;

  constructor(
    readonly reason: string,
    place: Place,
  ) {
    super(`${place.function || "kernel"}:${place.line}:${place.column}: ${reason}`);
    this.function = place.function;
    this.line = place.line;
    this.column = place.column;
  }
}

const NOT_WORTH_IT: Readonly<Record<Exclude<Choice, "compiled">, string>> = {
  tiny: "the call is too small to gain",
  slower: "at this size the function was timed, and is quicker as it is",
  trial: "the function is being timed against its compiled code",
  paused: "the compiled code gave up on the last few calls of this size",
};

const reportOf = ({ reason, place }: Refusal): CallReport => ({ compiled: false, reason, ...place });

class Runner {
  /** A choice stands for its report, which is made only if it is asked for. */
  private last: CallReport | keyof typeof NOT_WORTH_IT | undefined;
  private readonly paces: Pace[] = [];
  private readonly variants: Variants;
  private readonly readScope: () => object;
  private readonly isStrict: boolean;

  constructor(
    private readonly fn: AnyFunction,
    options: KernelOptions,
  ) {
    this.variants = new Variants(textOf(fn), fn.name);
    let names: object | undefined;
    this.readScope = () => (names ??= namesOf(fn, options.scope));
    this.isStrict = options.strict ?? false;
  }

  get lastCall(): CallReport | undefined {
    return typeof this.last === "string"
      ? reportOf(new Refusal(NOT_WORTH_IT[this.last], this.variants.start))
      : this.last;
  }

  call(self: unknown, args: unknown[]): unknown {
    if (this.isStrict) return this.callCompiled(self, args, undefined);
    const sizeClass = sizeClassOf(args);
    this.paces[sizeClass] ??= new Pace(sizeClass);
    const pace = this.paces[sizeClass];
    if (pace.choice === "compiled") return this.callCompiled(self, args, pace);
    this.last = pace.choice;
    if (!pace.isTimed) return Reflect.apply(this.fn, self, args);
    const started = performance.now();
    const value: unknown = Reflect.apply(this.fn, self, args);
    pace.ranPlain(performance.now() - started);
    return value;
  }

  private attempt({ variant: { code }, values }: Match): Attempt | Refusal {
    try {
      return code instanceof Refusal ? code : code.run(values);
    } catch (error) {
      return { kind: "unfit", reason: `the compiled code could not run: ${messageOf(error)}` };
    }
  }

  private attemptAll(call: Call): { variant: Variant; attempt: Attempt | Refusal } {
    const { variants } = this;
    const bold = variants.match(call);
    const first = this.attempt(bold);
    if (first instanceof Refusal || first.kind !== "exit" || first.exit.failure !== "guess")
      return { variant: bold.variant, attempt: first };
    const cautious = variants.withoutGuesses(bold.variant, call);
    const attempt = this.attempt(cautious);
    if (!(attempt instanceof Refusal) && attempt.kind === "done") variants.replace(bold.variant, cautious.variant);
    return { variant: cautious.variant, attempt };
  }

  private callCompiled(self: unknown, args: unknown[], pace: Pace | undefined): unknown {
    const started = performance.now();
    const { variant, attempt } = this.attemptAll({ self, args, scope: this.readScope() });
    let refusal: Refusal;
    let isThrow = false;
    if (attempt instanceof Refusal) refusal = attempt;
    else if (attempt.kind === "done") {
      this.last = { compiled: true, loops: variant.loops, copiedBytes: attempt.copiedBytes };
      pace?.ranCompiled(performance.now() - started, attempt.runningTime, variant.isPromising);
      return attempt.value;
    } else {
      refusal = attempt.kind === "exit" ? attempt.exit : new Refusal(attempt.reason, this.variants.start);
      isThrow = attempt.kind === "exit" && attempt.exit.failure === "throw";
      if (attempt.kind === "exit" && !isThrow) pace?.gaveUp();
    }
    this.last = reportOf(refusal);
    if (this.isStrict && !isThrow) throw new KernelError(refusal.reason, refusal.place);
    return Reflect.apply(this.fn, self, args);
  }

  async prepare(args: unknown[]): Promise<CallReport> {
    const { code, loops } = await this.variants.prepare({ args, scope: this.readScope() });
    if (!(code instanceof Refusal)) return { compiled: true, loops, copiedBytes: 0 };
    if (this.isStrict) throw new KernelError(code.reason, code.place);
    return reportOf(code);
  }
}

/** Wraps a function over numbers and typed arrays. It is compiled at the first call that is large enough to gain. */
export function kernel<F extends AnyFunction>(fn: F, options: KernelOptions = {}): Kernel<F> {
  if (typeof fn !== "function") throw new TypeError("kernel() needs a function");
  inspectWith(inspectedClosure);
  const runner = new Runner(fn, options);
  function wrapper(this: unknown, ...args: unknown[]): unknown {
    return runner.call(this, args);
  }
  stamp(wrapper, () => ({ names: namesOf(fn, options.scope), text: textOf(fn) }));
  return Object.defineProperties(wrapper as AnyFunction, {
    name: { value: fn.name },
    length: { value: fn.length },
    lastCall: { get: () => runner.lastCall },
    prepare: { value: (...args: unknown[]) => runner.prepare(args) },
  }) as Kernel<F>;
}
