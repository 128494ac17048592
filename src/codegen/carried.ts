/**
 * Passes vectors from one iteration to the next in registers (predictive commoning). Along a wavefront, most of what
 * a lane loads was loaded or stored a moment ago, by itself or by its neighbour; a shuffle then replaces a gather.
 */
import { type AllocaInst, vectorType } from "../ir/index.ts";
import { constantOf } from "../optimise/lower/expressions.ts";
import type { Loop, Run } from "../optimise/lower/nest.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import {
  add,
  asConstant,
  constant,
  type Polynomial,
  stride,
  substitute,
  subtract,
  variable,
} from "../scop/polynomial.ts";
import type { Emitter } from "./emitter.ts";
import { LANE_VARIABLE } from "./indices.ts";
import type { Location } from "./locations.ts";
import { type RunContext, RunEmitter } from "./runs.ts";
import type { Use } from "./uses.ts";

/** In the next iteration, lane `l` of `load` is what lane `l - shift` of `source` is at the end of this one. */
export interface Carry {
  readonly load: Location;
  readonly source: Location;
  readonly shift: number;
}

function moved(polynomial: Polynomial, index: number, by: number): Polynomial {
  return substitute(polynomial, (other) => (other === index ? add(variable(other), constant(by)) : variable(other)));
}

/** Whether some lane of one may be the same element as some lane of the other. */
function mayCoincide(a: Location, b: Location): boolean {
  const gaps = a.subscripts.flatMap((first, at) => {
    const second = b.subscripts[at];
    if (first === undefined || second === undefined) return [];
    const [gap, step] = [asConstant(subtract(second, first)), asConstant(stride(first, LANE_VARIABLE))];
    return gap === undefined || step === undefined ? [] : [{ gap, step }];
  });
  const distances = Array.from({ length: 2 * a.width - 1 }, (_, at) => BigInt(at - a.width + 1));
  return distances.some((distance) => gaps.every(({ gap, step }) => gap + step * distance === 0n));
}

/** `uses` are those of the loop's one run that are not held. */
export function findCarries(emitter: Emitter, loop: Loop, { lanes }: Run, uses: readonly Use[]): Carry[] {
  if (lanes === undefined || lanes.edge.length + lanes.active.length > 0 || constantOf(loop.step) !== 1) return [];
  const [counter] = emitter.indices.polynomialOf(nameExpr(loop.iterator))[0].variables;
  const coordinates = ({ access, offset, subscripts }: Location): readonly (Polynomial | undefined)[] =>
    access.pointer ? subscripts : [offset];
  const isSteady = ({ location, isGuarded }: Use): boolean =>
    !isGuarded &&
    location.key !== undefined &&
    location.width > 1 &&
    uses.every(
      (other) =>
        !other.isStore ||
        other.location.owner !== location.owner ||
        (other.location.key === location.key ? !other.isGuarded : !mayCoincide(location, other.location)),
    );
  const steady = uses.filter(isSteady);
  const carries: Carry[] = [];
  for (const use of steady) {
    const load = use.location;
    const isFirst = uses.find(({ location }) => location.owner === load.owner && location.key === load.key) === use;
    const isGather =
      load.access.pointer !== undefined ||
      asConstant(stride(load.offset, LANE_VARIABLE)) === undefined ||
      Math.abs(Number(asConstant(stride(load.offset, LANE_VARIABLE)))) > emitter.sizeOf(load.access.type);
    if (use.isStore || !isFirst || !isGather) continue;
    const follows = (source: Location, shift: number): boolean =>
      source.owner === load.owner &&
      source.access.type === load.access.type &&
      !source.access.pointer === !load.access.pointer &&
      coordinates(load).every((next, at) => {
        const now = coordinates(source)[at];
        return next && now && subtract(moved(next, counter, 1), moved(now, LANE_VARIABLE, -shift)).length === 0;
      });
    const [carry] = [0, 1, -1].flatMap((shift) =>
      steady
        .filter(({ location }) => follows(location, shift))
        .map(({ location }) => ({ load, source: location, shift })),
    );
    if (carry !== undefined) carries.push(carry);
  }
  return carries;
}

/** Loads the first iteration's values, and returns what emits the body of the loop. */
export function startCarrying(
  emitter: Emitter,
  outer: RunContext,
  loop: Loop,
  run: Run,
  carries: readonly Carry[],
): () => void {
  const { builder, indices } = emitter;
  const slots: AllocaInst[] = carries.map(({ load }) =>
    emitter.slot(vectorType(load.width, load.access.type), load.owner.name),
  );
  indices.assuming(loop.iterator, indices.value(loop.lower), () => {
    for (const [at, { load }] of carries.entries())
      builder.store(new RunEmitter(emitter, outer, run.lanes).read(load, undefined), slots[at]);
  });
  return () => {
    const body = new RunEmitter(emitter, outer, run.lanes);
    for (const [at, { load, shift }] of carries.entries()) {
      const carried = builder.load(slots[at].allocatedType, slots[at]);
      const open = shift > 0 ? 0 : load.width - 1;
      body.know(
        load,
        shift === 0
          ? carried
          : builder.insertElement(carried, new RunEmitter(emitter, outer, run.lanes).readLane(load, open), open),
      );
    }
    body.run(run);
    for (const [at, { source, shift }] of carries.entries()) {
      const lanes = Array.from({ length: source.width }, (_, lane) =>
        lane - shift < source.width ? lane - shift : -1,
      );
      const value = body.lastAt(source);
      builder.store(shift === 0 ? value : builder.shuffleVector(value, null, lanes), slots[at]);
    }
  };
}
