/** Whether a call is worth running compiled. Calls of about one size share a verdict. */
import { lengthOf } from "./elements.ts";
import { isImageData, isProxy } from "./shapes.ts";

/** Below this size, handing the arrays over takes about as long as the engine needs for the whole call. */
const TINY = 1024;
const MAX_PROPERTIES = 16;
/** Times are in milliseconds. */
const LONG_CALL = 2;
const SHORT_CALL = 0.02;
/** The engine needs a few calls and some time before its own code is at its best. */
const TRIAL_CALLS = 3;
const TRIAL_TIME = 10;
/** No warming up closes so wide a gap, so one long call settles it. */
const CLEAR_LEAD = 3;
/** Code that should be quicker is put to the test only after so many calls, beside which a slow trial costs little. */
const LATE_TRIAL = 256;
const MAX_PAUSE = 1024;

const ownValue = (object: object, key: string | number): unknown => Object.getOwnPropertyDescriptor(object, key)?.value;

function elementsIn(value: unknown, depth: number): number {
  if (typeof value !== "object" || value === null) return 0;
  if (ArrayBuffer.isView(value)) return lengthOf(value);
  if (depth === 0 || isProxy(value)) return 0;
  if (Array.isArray(value)) return value.length * (1 + elementsIn(ownValue(value, 0), 0));
  let count = 0;
  const keys = Object.keys(value);
  if (keys.length < 2 && isImageData(value)) return value.data.length;
  for (let at = 0; at < keys.length && at < MAX_PROPERTIES; at++)
    count += elementsIn(ownValue(value, keys[at]), depth - 1);
  return count;
}

/** The number of bits in a guess at the work: the elements, plus the product of the integers. */
export function sizeClassOf(args: readonly unknown[]): number {
  let [elements, product] = [0, 1];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at];
    if (typeof arg !== "number") elements += elementsIn(arg, 2);
    else if (arg > 1 && Number.isInteger(arg)) product *= arg;
  }
  return 32 - Math.clz32(Math.min(elements + product, 2 ** 31));
}

export type Choice = "compiled" | "tiny" | "slower" | "trial" | "paused";

export class Pace {
  choice: Choice;
  /** Whether the next call of the plain function is to be timed. */
  isTimed: boolean;
  private readonly compiled = { calls: 0, best: Infinity };
  private readonly plain = { calls: 0, best: Infinity, total: 0 };
  /** The number of compiled calls after which the trial begins. */
  private trialAfter: number | undefined;
  private failures = 0;
  private pause = 0;

  constructor(sizeClass: number) {
    this.choice = 2 ** sizeClass <= TINY ? "tiny" : "compiled";
    this.isTimed = this.choice === "tiny";
  }

  /** A trial against the engine follows. It is put off if the code is promising and its time is mostly spent in running. */
  ranCompiled(time: number, runningTime: number, isPromising: boolean): void {
    const { compiled } = this;
    this.failures = 0;
    compiled.best = Math.min(compiled.best, time);
    if (++compiled.calls >= (time < SHORT_CALL * 10 ? 100 : TRIAL_CALLS + 1))
      this.trialAfter ??=
        isPromising && compiled.best > SHORT_CALL && runningTime > time / 2 ? LATE_TRIAL : compiled.calls;
    if (compiled.calls !== this.trialAfter) return;
    this.choice = "trial";
    this.isTimed = true;
  }

  /** Work that is given up is wasted, so code that keeps giving up is tried less and less often. */
  gaveUp(): void {
    if (++this.failures <= TRIAL_CALLS) return;
    this.pause = Math.min(2 ** (this.failures - TRIAL_CALLS), MAX_PAUSE);
    this.choice = "paused";
    this.isTimed = true;
  }

  ranPlain(time: number): void {
    const { plain } = this;
    if (this.choice === "paused") {
      if (--this.pause === 0) this.settle("compiled");
      return;
    }
    plain.calls++;
    plain.best = Math.min(plain.best, time);
    plain.total += time;
    if (this.choice === "tiny") {
      // Small arguments can still ask for much work. One slow call may be the engine's own start, unless it is very slow.
      if (plain.best > LONG_CALL * (plain.calls === 1 ? 10 : 1)) this.settle("compiled");
      else if (plain.calls > 1) this.settle("tiny");
    } else if (plain.total > TRIAL_TIME && (plain.calls >= TRIAL_CALLS || plain.best > CLEAR_LEAD * this.compiled.best))
      this.settle(plain.best < this.compiled.best ? "slower" : "compiled");
  }

  private settle(choice: Choice): void {
    this.choice = choice;
    this.isTimed = false;
  }
}
