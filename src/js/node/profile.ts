/** A kernel under `loopwright tune`, which runs the program once with each call compiled at once, and once with none. */

import type { RecordedKernel } from "../build/record.ts";
import { type LiveOptions, LiveRunner } from "../live.ts";
import { now } from "../runtime/clock.ts";
import type { Call } from "../runtime/inputs.ts";
import type { Match, Ticket } from "../runtime/runner.ts";
import { bitsOfClass, isSmall } from "../runtime/sizes.ts";
import { isRefusal, type Variant } from "../runtime/variant.ts";
import { sketchOf } from "../sketch/draw.ts";
import { builtin } from "./builtin.ts";
import { sizesOf } from "./typical-sizes.ts";

/** Small calls are compiled only so often, for their types' sake, unless each takes over `SHORT_CALL` milliseconds. */
const SMALL_CALLS = 16;
const SHORT_CALL = 0.05;

/** Where a directive is, or a call of `kernel()`. */
export interface Origin {
  /** Only a directive has one, since only its calls are recorded for builds. */
  readonly id?: string;
  readonly file: string;
  readonly line: number;
}

/** Where `callee` was called from. The stack is read as text, which is the form that source maps are applied to. */
export function callerOf(callee: (...args: never[]) => unknown): Origin | undefined {
  const trace = { stack: "" };
  Error.captureStackTrace(trace, callee);
  const [, file, line] = /^ +at (?:.*? \((?=.*\)$))?(.+):(\d+):\d+\)?$/m.exec(trace.stack) ?? [];
  if (file === undefined) return undefined;
  return { file: file.startsWith("file:") ? builtin("url").fileURLToPath(file) : file, line: Number(line) };
}

let count = 0;

export class ProfiledRunner extends LiveRunner {
  protected override isImmediate = true;
  private readonly file =
    `${process.env.LOOPWRIGHT_PROFILE}/${process.pid}-${builtin("worker_threads").threadId}-${count++}.json`;
  private readonly isOriginal = process.env.LOOPWRIGHT_ORIGINAL === "1";
  private readonly calls: RecordedKernel["calls"][number][] = [];
  private readonly classes = new Map<number, { calls: number; best: number; sizes?: Record<string, number> }>();
  private match: Match | undefined;
  private readonly fallbacks: Record<string, number> = {};
  private readonly totals = { calls: 0, fastCalls: 0, time: 0, compileTime: 0 };

  constructor(
    options: LiveOptions,
    private readonly origin?: Origin,
  ) {
    super(options);
    process.setMaxListeners(process.getMaxListeners() + 1).on("exit", () => this.save());
  }

  protected override stored(): readonly Variant[] {
    return [];
  }

  protected override add(variant: Variant, call?: Call): void {
    super.add(variant);
    if (call === undefined) return;
    // What the code never looked at is left out.
    const only = new Set(variant.inputs.map(({ key }) => String(key)));
    this.calls.push({ ...sketchOf(this.options.text, call, only), ...(variant.mayGuess ? {} : { mayGuess: false }) });
    this.save();
  }

  protected override find(call: Call, mayGuess: boolean, isExact: boolean): Match | undefined {
    this.match = super.find(call, mayGuess, isExact);
    return this.match;
  }

  override enter(self: unknown, args: readonly unknown[], names: () => object): Ticket {
    const sizeClass = this.sizer.classOf(self, args);
    const seen = this.classes.get(sizeClass) ?? { calls: 0, best: Infinity };
    this.classes.set(sizeClass, seen);
    const entered = now();
    let started = entered;
    const isTried = !this.isOriginal && (!isSmall(sizeClass) || seen.calls < SMALL_CALLS || seen.best > SHORT_CALL);
    const restartClock = (): void => {
      started = now();
    };
    const outcome = isTried ? this.run(self, args, names, restartClock) : this.refusal("the call is too small to gain");
    if (isRefusal(outcome)) restartClock();
    const end = (): void => {
      const [{ totals }, time] = [this, now() - started];
      seen.calls++;
      seen.best = Math.min(seen.best, time);
      totals.time += time;
      totals.compileTime += started - entered;
      // A test runner may end its workers with no word.
      if (Number.isInteger(Math.log2(++totals.calls))) this.save();
    };
    if (isRefusal(outcome)) {
      if (!this.isOriginal) this.fallbacks[outcome.reason] = (this.fallbacks[outcome.reason] ?? 0) + 1;
      return { isDone: false, end };
    }
    this.totals.fastCalls++;
    end();
    if (this.match) seen.sizes ??= sizesOf(this.options.text, this.match);
    this.match = undefined;
    return outcome;
  }

  private save(): void {
    const { origin, totals, fallbacks, options } = this;
    const variants = this.entries.map(({ variant }) => variant);
    const variant = variants.find(({ code }) => !isRefusal(code)) ?? variants.at(0);
    const loop = variant?.loops.find(({ optimised }) => optimised) ?? variant?.loops.at(0);
    const refusal = variant && isRefusal(variant.code) ? variant.code : undefined;
    const [busiest] = [...this.classes.values()]
      .filter(({ sizes }) => sizes)
      .sort((a, b) => b.calls * b.best - a.calls * a.best);
    const nest = {
      id: origin?.id ?? `${origin?.file}:${origin?.line} ${options.text}`,
      function: options.name || "(anonymous)",
      location: origin && { file: origin.file, line: origin.line, column: 1 },
      status: refusal ? "refused" : loop?.optimised ? "optimised" : "left-alone",
      message: refusal?.reason ?? loop?.message.replace(/^loop nest [\w ]+: /, "") ?? "compiled as it is",
      seconds: totals.time / 1000,
      fastCalls: totals.fastCalls,
      fallbacks,
      sizes: busiest?.sizes,
    };
    const key = this.isOriginal ? "milliseconds" : "compiledMilliseconds";
    const timings = [...this.classes]
      .filter(([, { calls }]) => calls > 0)
      .map(([sizeClass, { best }]) => ({ bits: bitsOfClass(sizeClass), [key]: best }));
    const kernels = origin?.id === undefined ? undefined : { [origin.id]: { calls: this.calls, timings } };
    const profile = { version: 1, nests: [nest], compileSeconds: totals.compileTime / 1000, kernels };
    builtin("fs").writeFileSync(this.file, JSON.stringify(profile));
  }
}
