/** `kernel(fn)`: a function that does what `fn` does, in WebAssembly where that is possible and quicker. */

import { browserBackground } from "./browser/background.ts";
import { Compiler } from "./compile/compiler.ts";
import { type LiveOptions, LiveRunner } from "./live.ts";
import { nodeBackground } from "./node/background.ts";
import { isNode, isProfiling } from "./node/builtin.ts";
import { inspectedClosure } from "./node/inspector.ts";
import { callerOf, ProfiledRunner } from "./node/profile.ts";
import { inspectWith, stamp, textOf } from "./runtime/closures.ts";
import type { Place } from "./runtime/refusal.ts";
import type { CallReport, Ticket } from "./runtime/runner.ts";
import { isRefusal } from "./runtime/variant.ts";
import { type KernelScope, namesOf } from "./scope.ts";

export interface KernelOptions {
  /** The constants, arrays and helpers that the function uses and does not declare. */
  readonly scope?: KernelScope;
  /** Compiles every call, however small, and throws a `KernelError` where the function itself would have to run. */
  readonly strict?: boolean;
}

type AnyFunction = (...args: never[]) => unknown;

export type Kernel<F extends AnyFunction> = F & {
  /** How the latest call ran. Undefined before the first. */
  readonly lastCall: CallReport | undefined;
  /** Compiles for such arguments, without running anything, so that the next such call is compiled. */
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

class StrictRunner extends LiveRunner {
  protected override isImmediate = true;

  override enter(self: unknown, args: readonly unknown[], names: () => object): Ticket | undefined {
    const outcome = this.run(self, args, names, () => {});
    if (!isRefusal(outcome)) return outcome;
    if ("failure" in outcome && outcome.failure === "throw") return undefined;
    throw new KernelError(outcome.reason, outcome.place);
  }
}

/** Wraps a function over numbers and arrays. It is compiled once it has taken long enough to be worth that. */
export function kernel<F extends AnyFunction>(fn: F, { scope, strict }: KernelOptions = {}): Kernel<F> {
  if (typeof fn !== "function") throw new TypeError("kernel() needs a function");
  inspectWith(inspectedClosure);
  const [text, name] = [textOf(fn), fn.name];
  let known: object | undefined;
  const names = (): object => {
    known ??= namesOf(fn, scope);
    return known;
  };
  const compiler = new Compiler(text, name);
  const options: LiveOptions = {
    text,
    name,
    identity: () => (typeof scope === "function" ? textOf(scope) : Object.getOwnPropertyNames(scope ?? {}).join()),
    background: isNode() ? nodeBackground : browserBackground,
    compile: (call, mayGuess) => compiler.compile(call, mayGuess),
  };
  const runner = isProfiling()
    ? new ProfiledRunner(options, callerOf(kernel))
    : new (strict ? StrictRunner : LiveRunner)(options);
  // `args` is only passed on, so the engine makes no array of it. That is half of what a tiny call would lose.
  function wrapper(this: unknown, ...args: unknown[]): unknown {
    if (runner.unseen <= 0) return Reflect.apply(enter, this, args);
    runner.unseen--;
    return Reflect.apply(fn, this, args);
  }
  function enter(this: unknown, ...args: unknown[]): unknown {
    const ticket = runner.enter(this, args, names);
    if (ticket?.isDone) return ticket.value;
    const value: unknown = Reflect.apply(fn, this, args);
    ticket?.end?.();
    return value;
  }
  async function prepare(...args: unknown[]): Promise<CallReport> {
    const report = await runner.prepare(undefined, args, names);
    if (strict && !report.compiled) throw new KernelError(report.reason, report);
    return report;
  }
  stamp(wrapper, () => ({ names: names(), text }));
  return Object.defineProperties(wrapper as AnyFunction, {
    name: { value: name },
    length: { value: fn.length },
    lastCall: { get: () => runner.lastCall },
    prepare: { value: prepare },
  }) as Kernel<F>;
}
