/** Work by the part of an out-of-order core that does it. Recent x86-64 and Arm cores are at least this wide. */
const LOADS_PER_CYCLE = 2;
const ISSUE_WIDTH = 4;
/** The step and the branch of the loop. */
const LOOP_INSTRUCTIONS = 2;

/** Cycles that an access costs even beside busier ports. With none, tiles that reuse nothing tie with those that do. Any small value serves. */
const INTERFERENCE = 0.05;

export class Ports {
  /** Instructions. */
  loads = 0;
  stores = 0;
  /** Cycles of the two or so units that compute. */
  arithmetic = 0;
  /** Cycles that overlap with nothing. */
  stalls = 0;

  /** With `loopInstructions` of 0, for code that is no loop's body. */
  constructor(private readonly loopInstructions = LOOP_INSTRUCTIONS) {}

  scale(share: number): void {
    this.loads *= share;
    this.stores *= share;
    this.arithmetic *= share;
  }

  /** By the busiest port, with a share of some more work added. */
  cycles(more: Ports = this, share = 0): number {
    const loads = this.loads + share * more.loads;
    const stores = this.stores + share * more.stores;
    const arithmetic = this.arithmetic + share * more.arithmetic;
    // Arithmetic beyond this is slow operations, not many.
    const computing = Math.min(2 * arithmetic, loads + 16);
    const issued = (loads + stores + computing + this.loopInstructions) / ISSUE_WIDTH;
    const busiest = Math.max(loads / LOADS_PER_CYCLE, stores, arithmetic, issued);
    return busiest + INTERFERENCE * (loads + stores) + this.stalls + share * more.stalls;
  }
}
