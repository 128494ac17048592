/** Accesses cut into convex pieces, each with the time at which its instances run. */
import type { BasicSet } from "../../presburger/basic-set.ts";
import type { QuasiAffine } from "../../presburger/quasi-affine.ts";
import { lastVariable, sequence } from "../../presburger/row.ts";
import type { Tuple } from "../../presburger/space.ts";
import type { UnionAffine } from "../../presburger/union-affine.ts";
import type { UnionRelation } from "../../presburger/unions.ts";

export interface TimedAccess {
  readonly statement: Tuple;
  readonly array: Tuple;
  /** Over the parameters, the instance and the cell. */
  readonly touches: BasicSet;
  /** Forms of the parameters and the instance, compared lexicographically. All accesses have equally many. */
  readonly time: readonly QuasiAffine[];
}

/** The operands have the same parameters. Instances without a time are left out. */
export function timedAccesses(accesses: UnionRelation, times: UnionAffine): TimedAccess[] {
  return accesses.members.flatMap(({ space, pieces }) =>
    (times.on(space.input)?.pieces ?? []).flatMap(({ domain, values }) => {
      const running = domain.insertVariables(domain.variables, space.output.size);
      return pieces
        .map((piece) => piece.intersect(running))
        .filter((touches) => !touches.isEmpty())
        .map((touches) => ({ statement: space.input, array: space.output, touches, time: values }));
    }),
  );
}

/** The first level at which both times are constants that differ, or else the number of levels. */
export function partingLevel({ time: a }: TimedAccess, { time: b }: TimedAccess): number {
  const parts = (level: number): boolean =>
    a[level].isConstant() && b[level].isConstant() && a[level].row[0] !== b[level].row[0];
  return sequence(0, a.length).find(parts) ?? a.length;
}

/** False promises that no two different instances, one of each access, run at the same time. */
export function mayTie(a: TimedAccess, b: TimedAccess): boolean {
  if (partingLevel(a, b) < a.time.length) return false;
  if (a.time !== b.time) return true;
  // A time tells the instances apart if each counter is the last one in some affine level.
  const revealed = new Set(a.time.filter((form) => form.floors.length === 0).map((form) => lastVariable(form.row)));
  const { size } = a.statement;
  return sequence(a.touches.variables - a.array.size - size, size).some((counter) => !revealed.has(counter));
}
