/** Decides how each call of one kernel runs, and runs it if that is compiled. A subclass says where variants come from. */

import { now } from "./clock.ts";
import { type Attempt, Executable } from "./executable.ts";
import { type Call, matchInputs } from "./inputs.ts";
import { isCompared } from "./maths.ts";
import { Pace, type Times } from "./pace.ts";
import { messageOf, type Place, Refusal } from "./refusal.ts";
import { elementBits, isSmall, Sizer } from "./sizes.ts";
import { bytesOf, isRefusal, type LoopReport, type Variant } from "./variant.ts";

export type CallReport =
  | { readonly compiled: true; readonly loops: readonly LoopReport[]; readonly copiedBytes: number }
  | ({ readonly compiled: false; readonly reason: string } & Place);

/** Either the call is done, or the function is to run and then `end` be called. */
export interface Ticket {
  readonly isDone: boolean;
  readonly value?: unknown;
  end?(): void;
  /** After the first run of some code: the time within it. */
  readonly firstTime?: number | undefined;
}

/** A variant, and what the engine has made of it once it was needed. */
export interface Entry {
  readonly variant: Variant;
  code?: Executable | Refusal;
  hasRun?: boolean;
}

export interface Match {
  readonly entry: Entry;
  readonly values: readonly unknown[];
}

/** Loading stored code takes up to 9 ms, so it waits until the function has taken this long, or will in a few calls. */
const LOADING_TIME = 30;
/** A first call may be the only one, so it must pay by itself. */
const EXPECTED_CALLS = { first: 2, later: 4 };
/** Comparing one of `Math`'s formulas with the engine takes 10 ms, so it waits until the function, with this call, takes this long. */
const COMPARING_TIME = 40;
/** Converting takes at least so many times longer the first time: ten for rows of 32 numbers. */
const COLD_CONVERTING = 4;
/** A longer gap among short calls may be a long call that went unseen. A hundredth of it is spent on looking at all. */
const GAP = 1;
const LOOKS_PER_MILLISECOND = 250;
/** Where the compiled code has led by so much, it is presumed to do so with more elements too. */
const CLEAR_LEAD = 2;

export class Runner {
  /**
   * While this is positive, the caller counts it down and runs the function without calling `enter`. Even sizing a call
   * up takes 40 ns, which is too much for a run of short ones.
   */
  unseen = 0;
  /** The latest first. */
  protected readonly entries: Entry[] = [];
  protected readonly paces: Map<number, Pace> = new Map();
  /** The time that the function itself has taken. */
  protected spent = 0;
  /** A size class stands for the report of its pace, which is made only if it is asked for. */
  protected last: CallReport | number | undefined;
  protected readonly sizer: Sizer = new Sizer();
  protected readonly start: Place;
  private recentClass = -1;
  private recentPace = new Pace();
  private isLoaded = false;
  /** Those that stored code uses, and that have not been compared with the engine. */
  private readonly formulas = new Set<string>();
  private lastLook = Infinity;
  private looks = 0;

  constructor(name: string) {
    this.start = { function: name, line: 1, column: 1 };
  }

  /** What calls of this size took in an earlier process. */
  protected recall(_sizeClass: number): Times | undefined {
    return undefined;
  }

  /** The variants that were compiled earlier, the latest first. */
  protected stored(): readonly Variant[] {
    return [];
  }

  /** No variant fits this call exactly. Says why not, or adds one. */
  protected supply(_call: Call, _mayGuess: boolean): Refusal | undefined {
    return this.refusal("it was not built for such arguments");
  }

  /** Whether a variant is on its way, which is worth looking for however little of the time is the function's. */
  protected get isExpecting(): boolean {
    return false;
  }

  protected refusal(reason: string): Refusal {
    return new Refusal(reason, this.start);
  }

  get lastCall(): CallReport | undefined {
    const { last } = this;
    if (typeof last !== "number") return last;
    const pace = this.paces.get(last);
    const reason = pace?.isSlower
      ? "at this size the function was timed, and is quicker as it is"
      : isSmall(last)
        ? "the call is too small to gain"
        : "the function is being timed, to see what compiled code would gain";
    return reportOf(this.refusal(reason));
  }

  protected paceOf(sizeClass: number): Pace {
    let pace = this.paces.get(sizeClass);
    if (pace !== undefined) return pace;
    const times = this.recall(sizeClass);
    pace = new Pace(times);
    for (const [other, { lead }] of times ? [] : this.paces)
      if (lead >= CLEAR_LEAD && elementBits(other) <= elementBits(sizeClass) && !isSmall(sizeClass)) pace.presume(lead);
    this.paces.set(sizeClass, pace);
    return pace;
  }

  /** `names` gives the kernel's free names. Undefined means that the function is to run, and nothing more. */
  enter(self: unknown, args: readonly unknown[], names: () => object): Ticket | undefined {
    const sizeClass = this.sizer.classOf(self, args);
    if (sizeClass !== this.recentClass) {
      this.recentPace = this.paceOf(sizeClass);
      this.recentClass = sizeClass;
    }
    return this.recentPace.skips-- > 0 ? this.skip(sizeClass) : this.decide(sizeClass, self, args, names);
  }

  private skip(sizeClass: number): undefined {
    if (!this.isLoaded || !this.recentPace.prefersCompiled) this.last = sizeClass;
  }

  private isWorthLoading({ isPresumed, plainTime }: Pace): boolean {
    const calls = EXPECTED_CALLS[this.spent > 0 ? "later" : "first"];
    if (!this.isLoaded && !isPresumed && this.spent + calls * plainTime < LOADING_TIME) return false;
    this.load();
    for (const name of this.formulas) if (isCompared(name)) this.formulas.delete(name);
    return this.spent + plainTime >= COMPARING_TIME * this.formulas.size;
  }

  private decide(sizeClass: number, self: unknown, args: readonly unknown[], names: () => object): Ticket {
    const pace = this.recentPace;
    let started = now();
    if (pace.wantsCompiled && this.isWorthLoading(pace)) {
      const outcome = this.run(self, args, names, () => {
        started = now();
      });
      const time = now() - started;
      if (!isRefusal(outcome)) {
        const { firstTime = time } = outcome;
        pace.ranCompiled(firstTime + (time - firstTime) / COLD_CONVERTING);
        return outcome;
      }
      pace.wasted(time, "failure" in outcome);
      started += time;
    } else this.skip(sizeClass);
    return { isDone: false, end: () => this.ranPlain(pace, started) };
  }

  private ranPlain(pace: Pace, started: number): void {
    const ended = now();
    this.spent += pace.ranPlain(ended - started);
    const gap = ended - this.lastLook;
    this.looks = Math.max(this.looks - pace.skips - 1, gap > GAP ? gap * LOOKS_PER_MILLISECOND : 0);
    this.lastLook = ended;
    if (this.isExpecting && gap > 0) pace.waited(gap);
    if (this.looks > 0) this.sizer.trust = Math.min(pace.skips, 15);
    else [this.unseen, pace.skips] = [pace.skips, 0];
  }

  protected load(): void {
    if (this.isLoaded) return;
    this.isLoaded = true;
    for (const variant of this.stored()) {
      this.entries.push({ variant });
      for (const { via, key, operands } of variant.inputs)
        if (via === "maths" && !operands) this.formulas.add(key as string);
    }
  }

  /** Code for reals is right, but slow, for integers: it is taken only if not `isExact`. */
  protected find(call: Call, mayGuess: boolean, isExact: boolean): Match | undefined {
    for (const entry of this.entries) {
      const { inputs, code, mayGuess: guesses } = entry.variant;
      const values = mayGuess || !guesses ? matchInputs(inputs, call, isExact || isRefusal(code)) : undefined;
      if (values !== undefined) return { entry, values };
    }
    return undefined;
  }

  protected refusedByEngine(error: unknown): Refusal {
    return this.refusal(`the engine would not compile WebAssembly: ${messageOf(error)}`);
  }

  private codeOf({ inputs, code }: Variant): Executable | Refusal {
    try {
      return isRefusal(code) ? code : new Executable(new WebAssembly.Module(bytesOf(code)), inputs, code.contract);
    } catch (error) {
      return this.refusedByEngine(error);
    }
  }

  private attempt(call: Call, mayGuess: boolean, restartClock: () => void): [Attempt | Refusal, Entry?] {
    let match = this.find(call, mayGuess, true);
    if (match === undefined) {
      const refusal = this.supply(call, mayGuess);
      match = (!refusal && this.find(call, mayGuess, true)) || this.find(call, mayGuess, false);
      if (match === undefined) return [refusal ?? this.refusal("the code that was compiled for it does not fit")];
    }
    const { entry, values } = match;
    if (entry.code === undefined) {
      entry.code = this.codeOf(entry.variant);
      restartClock();
    }
    return [isRefusal(entry.code) ? entry.code : entry.code.run(values), entry];
  }

  /** Runs the call compiled, or says why not. The clock is restarted after work that is done only once. */
  protected run(
    self: unknown,
    args: readonly unknown[],
    names: () => object,
    restartClock: () => void,
  ): Ticket | Refusal {
    let refusal: Refusal;
    try {
      this.load();
      let scope: object | undefined;
      // Finding the names may start Node's inspector, which a call that has no code yet is spared.
      const call = {
        self,
        args,
        get scope(): object {
          scope ??= names();
          return scope;
        },
      };
      let [attempt, entry] = this.attempt(call, true, restartClock);
      if ("exit" in attempt && attempt.exit.failure === "guess") {
        [attempt, entry] = this.attempt(call, false, restartClock);
        // The guesses were at fault, and not the arguments.
        if ("value" in attempt && entry) this.entries.unshift(...this.entries.splice(this.entries.indexOf(entry), 1));
      }
      if ("value" in attempt) {
        const done = entry as Entry;
        const firstTime = done.hasRun ? undefined : attempt.runningTime;
        done.hasRun = true;
        this.last = { compiled: true, loops: done.variant.loops, copiedBytes: attempt.copiedBytes };
        return { isDone: true, value: attempt.value, firstTime };
      }
      refusal = "exit" in attempt ? attempt.exit : "place" in attempt ? attempt : this.refusal(attempt.reason);
    } catch (error) {
      refusal = error instanceof Refusal ? error : this.refusal(`the compiled code could not run: ${messageOf(error)}`);
    }
    this.last = reportOf(refusal);
    return refusal;
  }
}

export const reportOf = ({ reason, place }: Refusal): CallReport => ({ compiled: false, reason, ...place });
