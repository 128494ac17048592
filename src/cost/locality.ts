/** Which private arrays live within one iteration of a loop. The others take scratch for all of its iterations. */
import type { Piece } from "../plan/piece.ts";
import { depthOf, type LoopPlan } from "../plan/plan.ts";
import type { PrivateArray, Scop, ScopArray, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";

export class Locality {
  private readonly users = new Map<PrivateArray, Set<Statement>>();
  private readonly known = new Map<LoopPlan, ReadonlySet<ScopArray>>();

  constructor({ statements }: Scop) {
    for (const statement of statements)
      for (const { access } of statement.operations.filter(accessesMemory))
        if (access.array.kind === "private")
          this.users.set(access.array, (this.users.get(access.array) ?? new Set()).add(statement));
  }

  get hasPrivateArrays(): boolean {
    return this.users.size > 0;
  }

  localTo(loop: LoopPlan): ReadonlySet<ScopArray> {
    const local = this.known.get(loop) ?? new Set([...this.users.keys()].filter((array) => this.isLocal(array, loop)));
    this.known.set(loop, local);
    return local;
  }

  private isLocal(array: PrivateArray, loop: LoopPlan): boolean {
    const users = this.users.get(array) ?? new Set();
    const depth = depthOf(loop);
    const pieces = loop.inside.filter(({ statement }) => users.has(statement));
    const isFresh = ({ steps }: Piece): boolean => (steps[depth].counter ?? 0) < array.depth;
    return new Set(pieces.map(({ statement }) => statement)).size === users.size && pieces.every(isFresh);
  }
}
