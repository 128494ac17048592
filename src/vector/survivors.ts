/**
 * The few lanes that pass the test before a long statement are run one by one. Where lanes have addresses of their own,
 * a vector costs as much as several scalar iterations, however few of its lanes are on.
 */
import { constBool, constInt, constZero, i64, intType, type Value } from "../ir/index.ts";
import { bindInstance } from "../lower/expressions.ts";
import { type Instance, LANE } from "../lower/nest.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { markerOf } from "../scop/irregular/markers.ts";
import type { Operation } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import type { Emitter } from "./emitter.ts";
import { isBuffer, type Location } from "./locations.ts";

const SURVIVOR = "lw.survivor";
/** A vector of the cells of a lattice takes as long as one in five of them does alone. */
const LANES_PER_SURVIVOR = 8;

/** Whether an instance is dear in lanes, and keeps nothing in vectors that a single lane could not reach. */
export function maySurvive(
  { locator }: Emitter,
  instance: Instance,
  operations: readonly Operation[],
  width: number,
  isInSlot: (location: Location) => boolean,
): boolean {
  const places = operations.filter(accessesMemory).map(({ access }) => locator.locate(instance, access, width));
  return (
    width >= LANES_PER_SURVIVOR &&
    !operations.some((step) => step.kind === "compute" && markerOf(step.instruction) !== undefined) &&
    !places.some((place) => isInSlot(place) || (isBuffer(place.owner) && place.owner.isTileLocal)) &&
    places.some((place) => locator.isStrided(place))
  );
}

/** Some lane of `mask` is on. Emits `together`, or where few are, `alone` for each of them in order. */
export function withSurvivors(
  emitter: Emitter,
  instance: Instance,
  mask: Value,
  width: number,
  alone: (instance: Instance) => void,
  together: () => void,
): void {
  const { builder, indices } = emitter;
  const bits = builder.bitcast(mask, intType(width));
  const count = builder.intrinsic("ctpop", [bits.type], [bits]);
  const oneByOne = (): void => {
    const [before, after] = [builder.block, emitter.newBlock("lw.survived")];
    const loop = emitter.newBlock(SURVIVOR);
    builder.br(loop);
    const left = builder.atEnd(loop).phi(bits.type, [{ value: bits, block: before }]);
    const lane = builder.zextOrTrunc(builder.intrinsic("cttz", [left.type], [left, constBool(true)]), i64);
    indices.assuming(SURVIVOR, lane, () => alone(bindInstance(instance, new Map([[LANE, nameExpr(SURVIVOR)]]))));
    const rest = builder.and(left, builder.sub(left, constInt(left.type, 1)));
    left.addIncoming(rest, builder.block);
    builder.condBr(builder.icmp("ne", rest, constZero(rest.type)), loop, after);
    builder.atEnd(after);
  };
  emitter.branch(builder.icmp("ugt", count, constInt(count.type, width / LANES_PER_SURVIVOR)), together, oneByOne);
}
