/** A kernel that is compiled while the program runs: in the background where there is one, and through the cache. */

import type { Background, Reply } from "./background.ts";
import { store } from "./compile/store.ts";
import { isNode } from "./node/builtin.ts";
import { Cache } from "./node/cache.ts";
import { loadProbe } from "./node/probe.ts";
import { scratchArena } from "./runtime/arena.ts";
import { probeWith } from "./runtime/backing.ts";
import { now } from "./runtime/clock.ts";
import { Executable } from "./runtime/executable.ts";
import type { Call } from "./runtime/inputs.ts";
import { FEW_CALLS, type Times } from "./runtime/pace.ts";
import { Refusal } from "./runtime/refusal.ts";
import { type CallReport, Runner, reportOf } from "./runtime/runner.ts";
import { bitsIn, isSmall } from "./runtime/sizes.ts";
import { bytesOf, EXACT_VARIANTS, isRefusal, restore, type Variant } from "./runtime/variant.ts";
import { sketchOf } from "./sketch/draw.ts";
import type { CallSketch } from "./sketch/format.ts";

/** In milliseconds, what the function must have taken before the background is asked: over ten times the 12 to 35 that this costs. */
const FIRST_WAIT = 400;
/** On one processor, ten times what a thread takes to start and compile a usual kernel. */
const DUE_TIME = 8000;
/** Where compiling blocks, it waits until the function has taken four times as long as it is expected to. */
const BLOCKING_SHARE = 1 / 4;
const USUAL_COMPILE_TIME = 400;
/** A call with fewer bits in its size may be quicker than a look into the cache. */
const CACHED_BITS = 15;
const MAX_VARIANTS = 32;
/** The worker learns from so many earlier calls. */
const MAX_EARLIER = 4;

export interface LiveOptions {
  readonly text: string;
  readonly name: string;
  /** With the text, it tells this kernel from others in the cache. */
  readonly identity: () => string;
  readonly background?: Background;
  /** Compiles in this thread. */
  readonly compile?: (call: Call, mayGuess: boolean) => Variant;
}

/** Each saves one kernel's timings. */
const savers = new Set<() => void>();

function saveAtExit(save: () => void): void {
  if (savers.size === 0)
    process.once("exit", () => {
      for (const saver of savers) saver();
    });
  savers.add(save);
}

export class LiveRunner extends Runner {
  /** Whether every call that no variant fits is compiled at once, in this thread. */
  protected isImmediate = false;
  /** Whether the user has said that the function is worth compiling. */
  protected isWanted = false;
  protected readonly sketches: CallSketch[] = [];
  private readonly ordered = new Set<string>();
  private pending: Promise<void> | undefined;
  private failure: Refusal | undefined;
  private compiles = 0;
  private mayFollowUp = true;
  /** What `spent` must reach before more is compiled. */
  private nextCompile = 0;
  private opened: { readonly cache: Cache | undefined; readonly times: Map<number, Times> } | undefined;

  constructor(protected readonly options: LiveOptions) {
    super(options.name);
    if (isNode()) probeWith(loadProbe);
  }

  protected get disk(): NonNullable<typeof this.opened> {
    if (this.opened !== undefined) return this.opened;
    const { name, text, identity } = this.options;
    const cache = isNode() ? Cache.of([name, identity(), text].join("\n")) : undefined;
    this.opened = { cache, times: cache?.times() ?? new Map() };
    return this.opened;
  }

  protected override get isExpecting(): boolean {
    return this.pending !== undefined;
  }

  protected override recall(sizeClass: number): Times | undefined {
    return this.isWanted || this.opened || bitsIn(sizeClass) >= CACHED_BITS
      ? this.disk.times.get(sizeClass)
      : undefined;
  }

  protected override stored(): readonly Variant[] {
    const { cache, times } = this.disk;
    if (cache === undefined) return [];
    // This holds the timings alone, so that the kernel can be collected.
    if (!this.isImmediate) saveAtExit(saverOf(cache, times, this.paces));
    return cache.variants().map((variant) => restore(variant) as Variant);
  }

  /** It is told of each new variant, and of the call that it was compiled for if that is still to hand. */
  protected add(variant: Variant, _call?: Call): void {
    this.entries.unshift({ variant });
  }

  /** Why nothing is to be compiled any more. */
  private obstacle(): Refusal | undefined {
    try {
      scratchArena();
    } catch (error) {
      this.failure = this.refusedByEngine(error);
    }
    if (this.compiles < MAX_VARIANTS) return this.failure;
    return this.refusal(`it has been called with more than ${MAX_VARIANTS} kinds of arguments`);
  }

  private compileHere(call: Call, mayGuess: boolean): Refusal | undefined {
    const { compile } = this.options;
    if (compile === undefined) return this.refusal("it could not be compiled in the background");
    const started = now();
    const variant = compile(call, mayGuess);
    this.compiles++;
    this.nextCompile = this.spent + (now() - started) / BLOCKING_SHARE;
    if (this.disk.cache?.open()) this.disk.cache.add(store(variant));
    this.add(variant, call);
    return undefined;
  }

  /** False if the background cannot do it. */
  private order(call: Call, mayGuess: boolean): boolean {
    const { text, name, background } = this.options;
    if (!background?.isAvailable()) return false;
    const { cache } = this.disk;
    const started = now();
    const [sketch, earlier] = [sketchOf(text, call), this.sketches.slice(-MAX_EARLIER)];
    // If code for this very sketch does not fit, its stand-ins were at fault, and would be again.
    const key = JSON.stringify([sketch, mayGuess]);
    if (this.ordered.has(key)) return false;
    this.ordered.add(key);
    let done = (): void => {};
    const pending = new Promise<void>((resolve) => {
      done = resolve;
    });
    const deliver = ({ variant, failure }: Reply): void => {
      if (failure) this.failure = this.refusal(`Loopwright failed, which is a bug: ${failure}`);
      if (variant) this.add(restore(variant) as Variant);
      if (this.pending === pending) this.pending = undefined;
      done();
    };
    const isDue = (): boolean => this.spent >= DUE_TIME;
    cache?.open();
    const job = { text, name, sketch, earlier, mayGuess, cache, isFollowUp: this.pending !== undefined };
    if (!background.send(job, { isDue, deliver })) return false;
    this.pending = pending;
    this.sketches.push(sketch);
    // Each further variant waits twice as long, so that arguments which keep changing cannot keep a processor busy.
    this.nextCompile = this.spent + Math.max(10 * (now() - started), 10 * 2 ** this.compiles++);
    return true;
  }

  protected override supply(call: Call, mayGuess: boolean): Refusal | undefined {
    if (this.pending !== undefined) {
      const { poll } = this.options.background ?? {};
      poll?.();
      if (this.pending === undefined) return undefined;
      // A first call often leaves things as later ones find them: holes filled, or a field set.
      if (this.mayFollowUp && mayGuess) this.order(call, mayGuess);
      this.mayFollowUp = false;
      // A page that never yields gets no reply.
      const isStuck = !poll && (this.spent - this.nextCompile) * BLOCKING_SHARE > USUAL_COMPILE_TIME;
      return isStuck ? (this.obstacle() ?? this.compileHere(call, mayGuess)) : this.refusal("it is being compiled");
    }
    if (this.entries.length >= EXACT_VARIANTS && this.find(call, mayGuess, false)) return undefined;
    if (this.isImmediate) return this.obstacle() ?? this.compileHere(call, mayGuess);
    const waiting = this.refusal("it has not yet taken long enough to be worth compiling");
    if (this.spent < Math.max(this.nextCompile, this.isWanted ? 0 : FIRST_WAIT)) return waiting;
    const obstacle = this.obstacle();
    if (obstacle !== undefined) return obstacle;
    if (this.order(call, mayGuess)) return this.refusal("it is being compiled");
    return this.spent * BLOCKING_SHARE < USUAL_COMPILE_TIME ? waiting : this.compileHere(call, mayGuess);
  }

  private async finishPending(): Promise<void> {
    while (this.pending !== undefined) {
      this.options.background?.keepAlive?.();
      await this.pending;
    }
  }

  /** Compiles for such a call, and has the next one run compiled. */
  async prepare(self: unknown, args: readonly unknown[], names: () => object): Promise<CallReport> {
    try {
      return await this.prepareFor({ self, args, scope: names() });
    } catch (error) {
      if (error instanceof Refusal) return reportOf(error);
      throw error;
    }
  }

  private async prepareFor(call: Call): Promise<CallReport> {
    this.load();
    await this.finishPending();
    const find = () =>
      this.find(call, true, true) ?? (this.entries.length >= EXACT_VARIANTS ? this.find(call, true, false) : undefined);
    if (!find() && !this.obstacle() && this.order(call, true)) await this.finishPending();
    // Stand-ins may have misled the worker, and the values themselves cannot.
    const obstacle = find() ? undefined : (this.obstacle() ?? this.compileHere(call, true));
    const match = find();
    if (match === undefined)
      return reportOf(obstacle ?? this.refusal("the code that was compiled for it does not fit"));
    const { entry, values } = match;
    const { inputs, code, loops, isPromising } = entry.variant;
    this.unseen = this.sizer.trust = 0;
    const sizeClass = this.sizer.classOf(call.self, call.args);
    const pace = this.paceOf(sizeClass);
    if (!isSmall(sizeClass) || pace.prefersCompiled) pace.presume(1, isPromising ? FEW_CALLS : 1);
    if (isRefusal(code)) return reportOf(code);
    try {
      if (!(entry.code instanceof Executable)) {
        const executable = new Executable(await WebAssembly.compile(bytesOf(code)), inputs, code.contract);
        await executable.instantiate(values);
        entry.code = executable;
      }
    } catch (error) {
      entry.code = this.refusedByEngine(error);
      return reportOf(entry.code);
    }
    return { compiled: true, loops, copiedBytes: 0 };
  }
}

function saverOf(
  cache: Cache,
  times: Map<number, Times>,
  paces: ReadonlyMap<number, { readonly times: Times | undefined }>,
): () => void {
  return () => {
    const before = JSON.stringify([...times]);
    for (const [sizeClass, pace] of paces) if (pace.times) times.set(sizeClass, pace.times);
    if (JSON.stringify([...times]) !== before) cache.setTimes(times);
  };
}
