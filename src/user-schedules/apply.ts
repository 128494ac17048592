import type { RegionInfo } from "../analysis/index.ts";
import { emitFastVersion } from "../codegen/fast-version.ts";
import { platformOf } from "../codegen/native/platform.ts";
import { settingsFor } from "../codegen/platform.ts";
import { claimedBuffers } from "../codegen/scratch.ts";
import type { GlobalVariable } from "../ir/index.ts";
import { lowerGiven } from "../optimise/optimise.ts";
import type { LoopOptions } from "../plan/options.ts";
import type { ScheduleTree } from "../schedule/tree/nodes.ts";
import type { Scop } from "../scop/model.ts";
import { planOfTree } from "./plan-of-tree.ts";
import { ScheduleError } from "./schedule-error.ts";
import { NamedScop } from "./sets.ts";

export interface ApplyOptions extends Pick<LoopOptions, "parallel" | "l2Bytes"> {
  /** Kept up to date, as the dominators and loops with which the SCoP was found always are. */
  readonly regions?: RegionInfo;
  /** An integer that counts the runs of the new loops. */
  readonly counter?: GlobalVariable;
}

/**
 * Writes the loops of `tree` into the SCoP's function, behind the run-time check and beside the original ones. If the
 * tree is illegal or does not fit, it throws a `ScheduleError` and changes nothing.
 */
export function applySchedule(scop: Scop, tree: ScheduleTree, options: ApplyOptions = {}): void {
  const platform = platformOf(scop.function, { versions: ["own"] });
  const [processor] = platform.processorsFor(scop);
  const settings = settingsFor(options, platform, processor);
  const version = lowerGiven(planOfTree(tree, new NamedScop(scop), settings), settings);
  if (!settings.mayAllocate && claimedBuffers(version.program.nest, scop.function.module.dataLayout).length > 0)
    throw new ScheduleError("this schedule needs scratch memory, and the target has none");
  emitFastVersion(scop, [{ ...version, processor }], platform, options.counter, { regions: options.regions });
}
