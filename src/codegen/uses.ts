/** The loads and stores of a run, located, in order. */
import type { Run } from "../optimise/lower/nest.ts";
import { accessesMemory } from "../optimise/operations.ts";
import type { Emitter } from "./emitter.ts";
import { type Location, locate } from "./locations.ts";
import { liveOperations } from "./runs.ts";

export interface Use {
  readonly location: Location;
  readonly run: Run;
  readonly isStore: boolean;
  readonly isGuarded: boolean;
}

export function usesOf(emitter: Emitter, run: Run): Use[] {
  return run.instances.flatMap((instance) =>
    liveOperations(instance)
      .filter(accessesMemory)
      .map(({ access, kind, guard }) => {
        const location = locate(emitter, instance, access, run.lanes?.width ?? 1);
        return { location, run, isStore: kind === "store", isGuarded: guard !== undefined };
      }),
  );
}
