/**
 * Whether calls of one size class run compiled. Both ways are timed, the quicker is taken, and now and then the other
 * is tried again. Times are in milliseconds.
 */

/** Short calls are timed in blocks of at least this, since clocks are coarse and single calls are noisy. */
const BLOCK_TIME = 2;
/** By the blocks that it has run, the share of its time that a way may come down to as the engine warms to it. */
const HOPE = [0, 1 / 3, 2 / 3, 1];
const WARM = HOPE.length - 1;
/** The slower way is tried again when the quicker has run for so many times its cost, and then ever more rarely. */
const FIRST_PATIENCE = 32;
const MAX_PATIENCE = 1024;
/** Code that is expected to win runs so often before the function is first timed. */
export const FEW_CALLS = 4;
/** After two attempts that came to nothing, the function runs for so many times what the cheaper one cost. */
const PAUSE = 50;
/** A loss may have been a busy machine's doing, so each process passes on only so much of its time. */
const FADING = 0.8;
/** A time of the function's that another process took, and never compared, may be so many times too long. */
const DOUBT = 4;
/** No compiled call, with its checks and copies, is quicker than this. */
const LEAST_TIME = 0.003;
/** Reading the clock twice takes 0.1 µs, so it is read once in this long. */
const SAMPLING_TIME = 0.05;
const MAX_SKIPS = 255;

/** What a call took as the function, or 0 if it was compiled untimed; and compiled, where that is known. */
export type Times = readonly [plain: number, compiled?: number];

class Way {
  blocks = 0;
  /** For a call, in the better of the last two blocks. */
  time = 0;
  private latest = Infinity;
  private total = 0;
  private calls = 0;

  get hope(): number {
    return this.time * HOPE[Math.min(this.blocks, WARM)];
  }

  /** Returns the time of the block that this completes, or 0. */
  add(time: number, calls: number): number {
    this.total += time;
    this.calls += calls;
    const { total } = this;
    if (total < BLOCK_TIME || this.calls === 0) return 0;
    const mean = total / this.calls;
    if (this.latest === Infinity) this.blocks = 0;
    this.time = Math.min(this.latest, mean);
    this.latest = mean;
    this.blocks++;
    this.total = this.calls = 0;
    return total;
  }

  /** Takes a time from elsewhere, which the first block here replaces. */
  assume(time: number): void {
    this.time = time;
    this.blocks = WARM;
  }
}

export class Pace {
  /** So many calls are to run as the function, without a look at the clock. */
  skips = 0;
  /** The time that calls of this size have taken as the function, in this process. */
  spent = 0;
  private readonly plain = new Way();
  private readonly compiled = new Way();
  private way = this.plain;
  private skipped = 0;
  private calls = 0;
  /** The time since the slower way last ran. */
  private credit = 0;
  private patience = FIRST_PATIENCE;
  private wastedTime = 0;
  private pause = 0;
  /** How many times slower the function is presumed to be, until it has been timed. */
  private presumedLead = 0;
  private isDoubted = false;

  constructor(times?: Times) {
    if (times?.[0] === 0) this.presume(1, FEW_CALLS);
    if (!times?.[0]) return;
    this.plain.assume(times[0]);
    if (times[1] === undefined) this.isDoubted = true;
    else this.compiled.assume(times[1]);
    this.choose();
  }

  get wantsCompiled(): boolean {
    return this.way === this.compiled && this.pause <= 0;
  }

  get prefersCompiled(): boolean {
    return this.way === this.compiled;
  }

  get isPresumed(): boolean {
    return this.presumedLead > 0;
  }

  /** What a call is sure to take as the function, once the engine has warmed to it; or 0. */
  get plainTime(): number {
    return this.plain.hope;
  }

  /** How many times quicker the compiled code has proved, or 0. */
  get lead(): number {
    return this.compiled.blocks > 0 ? this.plain.hope / this.compiled.time : 0;
  }

  get isSlower(): boolean {
    return this.plain.blocks > 0 && this.compiled.hope > this.plain.time;
  }

  get times(): Times | undefined {
    if (this.plain.blocks === 0) return this.isPresumed ? [0] : undefined;
    if (this.isSlower) return [this.plain.time, FADING * this.compiled.hope];
    const isWon = !this.isDoubted && this.compiled.blocks > 0 && this.compiled.hope <= this.plain.hope;
    return isWon ? [this.plain.hope, this.compiled.hope] : [this.plain.hope];
  }

  /** Runs compiled next. Unless the function has been timed, that comes after `patience` of its presumed calls. */
  presume(lead: number, patience = FIRST_PATIENCE): void {
    [this.way, this.pause, this.skips] = [this.compiled, 0, 0];
    if (this.plain.blocks === 0) [this.presumedLead, this.patience] = [lead, patience];
  }

  ranCompiled(time: number): void {
    this.wastedTime = 0;
    this.credit += time;
    if (this.compiled.add(time, 1) > 0) this.choose();
  }

  /** The call was not compiled after all. If the code itself `gaveUp`, the time counts against it. */
  wasted(time: number, gaveUp: boolean): void {
    if (gaveUp) this.compiled.add(time, 0);
    this.pause = PAUSE * Math.min(time, this.wastedTime);
    this.wastedTime = time;
  }

  /** Counts other time than the function's towards the pause. */
  waited(time: number): void {
    this.pause -= time;
  }

  /** Returns the time of this call and of those that it stands for. */
  ranPlain(time: number): number {
    const calls = 1 + this.skipped;
    // A call that is far longer than the rest was interrupted, or is of another kind. It speaks only for itself.
    const total = time + this.skipped * Math.min(time, 10 * SAMPLING_TIME);
    this.calls += calls;
    this.spent += total;
    if (this.way === this.plain) this.credit += total;
    this.pause -= total;
    if (this.plain.add(total, calls) > 0) {
      this.isDoubted = false;
      this.choose();
    }
    const usual = Math.max(time, this.plain.time || this.spent / this.calls);
    this.skips = this.skipped = Math.min(Math.floor(SAMPLING_TIME / usual), this.calls * 4, MAX_SKIPS) || 0;
    return total;
  }

  private choose(): void {
    const { plain, compiled } = this;
    const plainHope = plain.blocks > 0 ? plain.hope : this.presumedLead * compiled.time;
    const isToBeChecked = this.isDoubted && compiled.blocks > 1 && plainHope < DOUBT * compiled.time;
    const isCompiled = !isToBeChecked && compiled.hope <= plainHope && (plain.blocks === 0 || plain.time > LEAST_TIME);
    const [quicker, slower, cost] = isCompiled ? [compiled, plain, plainHope] : [plain, compiled, compiled.time];
    if (this.way !== quicker) this.credit = 0;
    this.way = quicker;
    if (this.credit < this.patience * Math.max(cost, BLOCK_TIME) || (!isCompiled && plain.time <= LEAST_TIME)) return;
    this.way = slower;
    this.credit = 0;
    this.patience = Math.min(Math.max(2 * this.patience, FIRST_PATIENCE), MAX_PATIENCE);
  }
}
