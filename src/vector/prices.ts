/** Roughly what the operations of an instance take, to tell which are worth a branch, and how empty lanes may get. */
import type { Instance } from "../lower/nest.ts";
import { isMarked, markerOf } from "../scop/irregular/markers.ts";
import type { Operation } from "../scop/model.ts";
import type { Location, Locator } from "./locations.ts";
import { costOf } from "./operation-costs.ts";
import { varyingIn } from "./uniform.ts";

/** In cycles, for a scalar or for each lane of a gather. */
const LOAD = 1;

export class Prices {
  private readonly varying: ReadonlySet<Operation>;

  constructor(
    private readonly locator: Locator,
    private readonly instance: Instance,
    private readonly width: number,
    isUniform: (location: Location) => boolean,
  ) {
    this.varying = varyingIn(locator, instance, width, isUniform);
  }

  private cycles(operation: Operation, width: number): number {
    const { locator } = this;
    if (operation.kind === "store" || operation.kind === "invariant") return 0;
    if (isMarked(operation, "load")) return LOAD * width;
    if (operation.kind === "compute" && markerOf(operation.instruction) !== undefined) return 0;
    const [first] = operation.kind === "compute" ? operation.operands : [];
    const types = [operation.type, first && first.kind !== "store" ? first.type : operation.type];
    const bits = 8 * Math.max(...types.map((type) => locator.sizeOf(type)));
    const registers = Math.ceil((width * bits) / locator.machine.vectorBits);
    if (operation.kind === "load") {
      const { access } = operation;
      if (access.array.kind === "private") return 0;
      const isGather = access.pointer || locator.isStrided(locator.locate(this.instance, access, this.width));
      return LOAD * (isGather ? width : registers);
    }
    const { scalar, vector } = costOf(operation, bits, locator.machine);
    return width === 1 || vector === undefined ? scalar * width : vector * registers;
  }

  /** In cycles, for all the lanes. */
  inLanes(operation: Operation): number {
    return this.cycles(operation, this.varying.has(operation) ? this.width : 1);
  }

  /** How many times as fast full lanes are as the same operations one at a time. */
  gain(operations: readonly Operation[]): number {
    const total = (cycles: (operation: Operation) => number): number =>
      operations.reduce((sum, operation) => sum + cycles(operation), 0);
    return (this.width * total((step) => this.cycles(step, 1))) / total((step) => this.inLanes(step));
  }
}
