/** The variables of a register tile that are the same in all its lanes, and so can be scalars. */
import { type Instance, type Loop, straightLinesOf } from "../lower/nest.ts";
import type { Operation, Store } from "../scop/model.ts";
import { inputsOf } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";
import { LANE_VARIABLE } from "./atoms.ts";
import { areAlike, type Location, type Locator } from "./locations.ts";
import { liveOperations } from "./straight-line.ts";

/** The operations of an instance that may differ among its lanes, if the locations in `uniform` do not. */
export function varyingIn(
  locator: Locator,
  instance: Instance,
  width: number,
  isUniform: (location: Location) => boolean,
): Set<Operation> {
  const varying = new Set<Operation>();
  for (const operation of liveOperations(instance)) {
    // Under a guard, what the lanes share is done once if any of them wants it.
    const takesVarying = inputsOf({ ...operation, guard: undefined } as Operation).some((input) => varying.has(input));
    const location = operation.kind === "load" ? locator.locate(instance, operation.access, width) : undefined;
    const hasLanes =
      operation.kind === "index"
        ? involves(locator.instantiate(instance, operation.polynomial), LANE_VARIABLE)
        : location !== undefined && location.width > 1 && !isUniform(location);
    if (takesVarying || hasLanes) varying.add(operation);
  }
  return varying;
}

/** Whether a lane that a store leaves out never reads the variable. */
const ignoresGuard = ({ access: { array } }: Store): boolean =>
  array.kind === "private" && array.isAssignedAlike === true;

/** Those of `variables`, which only `loop` uses, that each lane would give the same values. */
export function uniformAmong(locator: Locator, loop: Loop, variables: readonly Location[]): Location[] {
  let uniform = [...variables];
  const isUniform = (location: Location): boolean => uniform.some((other) => areAlike(other, location));
  for (let before = 0; before !== uniform.length; ) {
    before = uniform.length;
    for (const { instances, lanes } of straightLinesOf(loop))
      for (const instance of instances) {
        const width = lanes?.width ?? 1;
        const varying = varyingIn(locator, instance, width, isUniform);
        const isPartial = Boolean(lanes?.active.length) || instance.standIns !== undefined;
        for (const store of instance.piece.statement.operations) {
          if (store.kind !== "store") continue;
          const differs = varying.has(store) || (store.guard && varying.has(store.guard) && !ignoresGuard(store));
          const location = locator.locate(instance, store.access, width);
          if (differs || isPartial) uniform = uniform.filter((other) => !areAlike(other, location));
        }
      }
  }
  return uniform;
}
