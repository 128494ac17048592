import type { ScheduleNode } from "../schedule/tree/nodes.ts";
import { InputError } from "../support/located-error.ts";

/** A schedule is illegal, or does not fit its SCoP. */
export class ScheduleError extends InputError {
  override name = "ScheduleError";

  constructor(
    message: string,
    /** The node at fault, unless it is the tree as a whole. */
    readonly node?: ScheduleNode,
  ) {
    super(message);
  }
}
