/** The loads and divisions that the run-time check makes in advance, and what it must test before each. */

import type { Instruction, Value } from "../ir/index.ts";
import { withoutQuotient } from "./algebra/cases.ts";
import { without } from "./algebra/sets.ts";
import type { Union } from "./algebra/symbols.ts";
import { doesErrnoOrderMatter, errnoSetBy } from "./flow/screen.ts";
import { type Hazard, Hazards } from "./memory/hazards.ts";
import type { Separation, Separations } from "./memory/separations.ts";
import { constant, type Polynomial } from "./polynomial.ts";
import { Rejection } from "./reasons.ts";
import { inspects, type Sources } from "./sources.ts";
import type { Context } from "./values/context.ts";

/** A load, a division or a library call that is done in advance, but only where the original would do it, or reads the same struct. */
export interface Hoist {
  readonly instruction: Instruction;
  readonly when: Union;
  readonly position: number;
  /** Unless 0, the original is only known to read the same struct up to so many bytes before this load's end. */
  readonly overhang: number;
  /** It is a call that is assumed to leave `errno` alone, since its error would have to come in turn with others. */
  readonly mustSucceed: boolean;
  /** What is assumed up to this position must be tested first. */
  readonly horizon: number;
  /** What must be apart first, since otherwise the original may not do what the loads so far say that it does. */
  readonly after: readonly Separation[];
}

interface Hoistable {
  readonly instruction: Instruction;
  /** Whenever this runs, the instruction safely can. */
  readonly point: Instruction;
  readonly overhang: number;
  readonly when: Union;
  /** In how many of the loops around the point, from the outermost, it is known to run in the first iteration. */
  prompt: number | undefined;
}

class HoistFinder {
  private readonly candidates = new Map<string, Hoistable>();
  /** All that the check or the statements use. */
  readonly needed: Sources;
  /** Those on which addresses and control flow depend, as opposed to plain data. */
  private readonly steering: Sources;
  readonly hazards: Hazards;

  constructor(
    private readonly context: Context,
    separations: Separations,
    parameters: readonly Polynomial[],
    values: readonly Value[],
  ) {
    this.steering = context.sources().add(...parameters);
    for (const { separation } of separations.pairs) this.steering.addSeparation(separation);
    this.needed = values.reduce((all, value) => all.addValue(value), context.sources());
    this.hazards = new Hazards(context, separations, this.steering);
  }

  /** What protects one hoist may need another, so this goes on until nothing is added. */
  find(): Hoist[] {
    for (;;) {
      this.collect();
      const known = this.steering.values.size;
      const hoists = this.arrange();
      for (const separation of hoists.flatMap(({ after }) => after)) this.steering.addSeparation(separation);
      if (this.withAssumed().size === known) return hoists;
    }
  }

  private withAssumed(): Set<Value> {
    return this.steering.add(...this.context.assumptions.all.flatMap(({ when, holds }) => [...when, holds])).values;
  }

  private collect(): void {
    const { invariants, extent, symbols } = this.context;
    const addSteering = (): void => {
      for (const value of this.withAssumed()) this.needed.addValue(value);
    };
    addSteering();
    for (const value of this.needed.values) {
      if (!extent.contains(value) || invariants.isHarmless(value)) continue;
      for (const copy of invariants.copiesOf(value).filter(invariants.has)) {
        const place = invariants.hoistingPoint(copy);
        if (place === undefined) throw new Rejection("conditional-load", copy);
        const { point } = place;
        const key = `${symbols.idOf(invariants.representative(value))} ${symbols.idOf(point)}`;
        if (this.candidates.has(key)) continue;
        const candidate = { instruction: copy, ...place, ...this.whenRun(point) };
        this.candidates.set(key, candidate);
        this.assumeWayTo(point);
        this.needed.addValue(copy);
        for (const operand of copy.operands) this.steering.addValue(operand);
        this.steering.add(...candidate.when.flat());
        addSteering();
      }
    }
  }

  /** In order, and without those that an earlier copy makes idle. */
  private ordered(): Hoistable[] {
    const { extent, invariants } = this.context;
    const covered = new Map<Value, Union>();
    return [...this.candidates.values()]
      .sort(
        (a, b) =>
          extent.position(a.point) - extent.position(b.point) ||
          extent.position(a.instruction) - extent.position(b.instruction),
      )
      .filter(({ instruction, when }) => {
        const value = invariants.representative(instruction);
        const earlier = covered.get(value);
        if (earlier !== undefined && without(when, earlier).length === 0) return false;
        covered.set(value, [...(earlier ?? []), ...when]);
        return true;
      });
  }

  private arrange(): Hoist[] {
    const { extent, invariants, assumptions, symbols } = this.context;
    const ordered = this.ordered();
    const inspected = assumptions.all.find(({ when, holds }) => inspects(symbols, [...when, holds]));
    const done = new Set<Value>();
    return ordered.map((candidate, at) => {
      const { instruction, point, when } = candidate;
      const isTestable = ({ sources, position }: Hazard): boolean => {
        const used = new Set([...sources.values].map((value) => invariants.representative(value)));
        return ordered.slice(at).every((later) => {
          const value = invariants.representative(later.instruction);
          return (
            !used.has(value) || (done.has(value) && (later === candidate || extent.position(later.point) > position))
          );
        });
      };
      const hazards = this.hazardsBefore(candidate, isTestable);
      const horizon = Math.max(extent.position(point), ...hazards.map(({ position }) => position));
      const isInspectedFirst = inspected !== undefined && inspected.position <= horizon;
      if (isInspectedFirst && !this.hazards.toInspectors().every(isTestable))
        throw new Rejection("unprotected-load", instruction);
      done.add(invariants.representative(instruction));
      const after = hazards.flatMap(({ separation }) => separation ?? []);
      return {
        instruction,
        when,
        overhang: candidate.overhang,
        mustSucceed: errnoSetBy(instruction) !== "none" && doesErrnoOrderMatter(extent.instructions),
        position: extent.position(point),
        horizon,
        after: [...new Set(after)],
      };
    });
  }

  /** Where the hazards of earlier iterations cannot be tested in time, it is assumed that there are none. */
  private hazardsBefore(candidate: Hoistable, isTestable: (hazard: Hazard) => boolean): Hazard[] {
    const { extent, assumptions } = this.context;
    const { instruction, point, when } = candidate;
    const loops = extent.loopsAround(point.block);
    const from = (prompt: number): Hazard[] => this.hazards.before(instruction, point, loops[prompt]);
    if (!this.hazards.exist) return [];
    const lateAt = (depth: number): Union => without(when, this.whenRunFirst(point, depth));
    candidate.prompt ??= loops.findLastIndex((_, at) => lateAt(at + 1).length === 0) + 1;
    for (;;) {
      const hazards = from(candidate.prompt);
      if (hazards.every(isTestable)) return hazards;
      const isAssumed =
        candidate.prompt < loops.length &&
        lateAt(++candidate.prompt).every((late) => assumptions.tryAssume("entered", [constant(-1)], [late], point));
      if (!isAssumed) throw new Rejection("unprotected-load", instruction);
    }
  }

  /** When the point certainly runs in the first iteration of the outermost `depth` loops around it. */
  private whenRunFirst(point: Instruction, depth: number): Union {
    const { domains, extent, counting, symbols, bounds, assumptions } = this.context;
    const loops = extent.loopsAround(point.block).slice(0, depth).reverse();
    const atStart = (constraint: Polynomial): Polynomial =>
      loops.reduce((rest, loop) => symbols.replace(rest, counting.counter(loop), counting.start(loop)), constraint);
    return domains
      .of(point.block)
      .map((piece) => piece.map(atStart))
      .filter((piece) => piece.every((constraint) => symbols.isAffine(constraint)) && bounds.nest(piece).exact)
      .map((piece) => assumptions.whenInhabited(piece));
  }

  /**
   * What the branches before a point assume may speak of a value that is loaded only there, such as a loop's step, and
   * then cannot be tested in time. Up to that load they have run in their loop's first iteration alone, which is
   * assumed apart.
   */
  private assumeWayTo(point: Instruction): void {
    const { context } = this;
    const { extent, domains, invariants, symbols, counting, assumptions } = context;
    const isLater = (value: Value): boolean =>
      extent.contains(value) &&
      !invariants.isHarmless(value) &&
      invariants.copiesOf(value).every((copy) => extent.position(copy) >= extent.position(point));
    const waits = (...polynomials: Polynomial[]): boolean =>
      [...context.sources().add(...polynomials).values].some(isLater);
    for (const block of extent.blocks) {
      const loops = extent.loopsAround(block);
      if (extent.position(block.terminator) >= extent.position(point)) break;
      if (loops.length === 0 || !loops.every((loop) => loop.contains(point))) continue;
      let [needs, domain] = [domains.needsOfBranch(block).map(({ constraint }) => constraint), domains.of(block)];
      if (needs.length === 0 || !waits(...needs, ...domain.flat())) continue;
      for (const loop of loops.toReversed()) {
        const atStart = (constraint: Polynomial): Polynomial =>
          withoutQuotient(
            symbols,
            symbols.replace(constraint, counting.counter(loop), counting.start(loop)),
            () => true,
          );
        [needs, domain] = [needs.map(atStart), domain.map((piece) => piece.map(atStart))];
        if (!waits(...needs, ...domain.flat())) break;
      }
      const isTimely = (constraint: Polynomial): boolean => !waits(constraint);
      const around = domain.map((piece) =>
        piece.filter((constraint) => isTimely(constraint) && symbols.isAffine(constraint)),
      );
      if (!assumptions.tryAssume("no-wrap", needs.filter(isTimely), around, block.terminator))
        throw new Rejection("conditional-load", point);
    }
  }

  /** When an instruction runs at least once, said in terms of what is computed before it. */
  private whenRun(point: Instruction): Pick<Hoistable, "when" | "prompt"> {
    const { context } = this;
    const { domains, bounds, assumptions, extent, invariants, symbols } = context;
    const isEarlier = (value: Value): boolean =>
      !extent.contains(value) ||
      invariants.isHarmless(value) ||
      invariants
        .copiesOf(value)
        .some((copy) => extent.position(copy) < extent.position(point) && extent.dominates(copy.block, point.block));
    const isKnown = (union: Union): boolean => [...context.sources().add(...union.flat()).values].every(isEarlier);
    const domain = domains.of(point.block);
    const when = domain.map((piece) => assumptions.whenInhabited(piece));
    const loops = extent.loopsAround(point.block);
    if (!loops.some((loop) => loop.isRotated()) && domain.every((piece) => bounds.nest(piece).exact) && isKnown(when))
      return { when, prompt: undefined };
    const first = domains.firstVisit(point.block).map((piece) => assumptions.whenInhabited(piece));
    const isPlain = first.flat().every((constraint) => symbols.isInvariant(constraint));
    if (!isPlain || !isKnown(first)) throw new Rejection("conditional-load", point);
    for (const later of without(when, first))
      if (!assumptions.tryAssume("entered", [constant(-1)], [later], point))
        throw new Rejection("conditional-load", point);
    return { when: first, prompt: loops.length };
  }
}

/** `values` are those that the statements use. */
export function findHoists(
  context: Context,
  separations: Separations,
  parameters: readonly Polynomial[],
  values: readonly Value[],
): { hoists: Hoist[]; needed: Sources; separations: Separation[] } {
  const finder = new HoistFinder(context, separations, parameters, values);
  const hoists = finder.find();
  return { hoists, needed: finder.needed, separations: finder.hazards.finalSeparations() };
}
