/** The loads and stores of a straight line, located, in order. */
import { isCompare } from "../ir/index.ts";
import type { StraightLine } from "../lower/nest.ts";
import type { Operation, Store } from "../scop/model.ts";
import { accessesMemory, conjunctsOf, operatorOf } from "../scop/operations.ts";
import { areAlike, type Location, type Locator, staysInMemory } from "./locations.ts";
import { liveOperations } from "./straight-line.ts";

export interface Use {
  readonly location: Location;
  readonly run: StraightLine;
  readonly isStore: boolean;
  readonly isGuarded: boolean;
  /** A store that means nothing unless the location already has a value: it adds to that, or was compared with it. */
  readonly needsOldValue: boolean;
}

export function usesOf(locator: Locator, run: StraightLine, assumed?: ReadonlySet<Operation>): Use[] {
  return run.instances.flatMap((instance) => {
    const located = new Map<Operation, Location>();
    return liveOperations(instance)
      .filter(accessesMemory)
      .map((operation) => {
        const location = locator.locate(instance, operation.access, run.lanes?.width ?? 1);
        located.set(operation, location);
        const isOld = (input: Operation): boolean => {
          const read = located.get(input);
          return read !== undefined && areAlike(read, location);
        };
        const isStore = operation.kind === "store";
        const needsOldValue = isStore && location.key !== undefined && buildsOn(operation, isOld);
        return {
          location,
          run,
          isStore,
          isGuarded: operation.guard !== undefined && !assumed?.has(operation.guard),
          needsOldValue,
        };
      })
      .filter(({ location }) => !staysInMemory(location));
  });
}

const SUMS = new Set(["add", "sub", "fadd", "fsub", "fmuladd"]);

function buildsOn({ value, guard }: Store, isOld: (input: Operation) => boolean): boolean {
  const isSum = value.kind === "compute" && SUMS.has(operatorOf(value)) && value.operands.some(isOld);
  const conjuncts = guard ? conjunctsOf(guard) : [];
  return (
    isSum ||
    conjuncts.some((part) => part.kind === "compute" && isCompare(part.instruction) && part.operands.some(isOld))
  );
}
