/** The models of one nest that are worth planning: as it is written, and after each rewrite that applies to it. */

import { isLongFormula } from "../plan/lanes.ts";
import type { Settings } from "../plan/options.ts";
import { type Profile, profileStatements } from "../plan/profile.ts";
import { rangeOf } from "../plan/trip-counts.ts";
import { withTrianglesAligned } from "../rewrite/align-triangles.ts";
import { withSumsInPlace } from "../rewrite/contract.ts";
import { withAccumulatorsApart, withHeavyWorkApart } from "../rewrite/cut.ts";
import { withNarrowIntegers } from "../rewrite/narrow.ts";
import { withOwnAccumulators } from "../rewrite/own-accumulator.ts";
import { withOwnerComputes } from "../rewrite/owner-computes.ts";
import { withPivotBlocks } from "../rewrite/pivot-blocks.ts";
import { mayBeScratch, withPrivateScratch } from "../rewrite/privatise.ts";
import { withReloads } from "../rewrite/reload.ts";
import { withLoopsAscending } from "../rewrite/reverse.ts";
import { withWindowsSliding } from "../rewrite/slide-windows.ts";
import { withReductionsTurned } from "../rewrite/turn-reductions.ts";
import { withoutHandTiling } from "../rewrite/untile.ts";
import { computeDependences, type Dependence } from "../scop/dependences.ts";
import type { Scop } from "../scop/model.ts";
import { stage } from "../support/stages.ts";
import { describeMachine } from "../target/machine.ts";

/** A model, with what the planner needs to know of it. All the forms of a nest have the same parameters. */
export interface Form {
  readonly scop: Scop;
  readonly dependences: readonly Dependence[];
  readonly profiles: readonly Profile[];
}

export class Forms {
  /** With no trace left of how the source tiles its loops, counts its triangles and windows, keeps its sums or widens its integers. */
  readonly plain: Form;
  private readonly known = new Map<Scop, Form>();
  private readonly analyse = (scop: Scop): readonly Dependence[] => this.of(scop).dependences;

  constructor(readonly written: Scop) {
    const reordered = withWindowsSliding(withTrianglesAligned(withoutHandTiling(written, this.analyse)));
    const simple = withNarrowIntegers(withSumsInPlace(reordered));
    // LLVM cancels the turning of lanes by itself.
    this.plain = this.of(
      describeMachine(written.function).isLastOptimiser ? withLoopsAscending(simple, this.analyse) : simple,
    );
  }

  of(scop: Scop): Form {
    const form = this.known.get(scop) ?? {
      scop,
      dependences: stage("dependences", () => computeDependences(scop)),
      profiles: profileStatements(scop),
    };
    this.known.set(scop, form);
    return form;
  }

  /** The plain form with its scratch private, unless the outermost loop still carries a dependence through another array. */
  privatised({ mayAllocate, machine }: Settings): Form | undefined {
    const { scop, dependences } = this.plain;
    const carriers = new Set(dependences.flatMap(({ level, source }) => (level === 0 ? source.accesses[0].array : [])));
    if (carriers.size === 0) return this.plain;
    if (!mayAllocate || ![...carriers].every((array) => mayBeScratch(scop, array))) return undefined;
    const expanded = withPrivateScratch(scop, dependences);
    return expanded === scop
      ? undefined
      : this.of(isLongFormula(scop.statements) ? withReloads(expanded, machine.vectorRegisters) : expanded);
  }

  /** The plain form first. */
  candidates({ mayAllocate, machine, tileSize, typical }: Settings): Form[] {
    const { analyse } = this;
    const { scop, dependences, profiles } = this.plain;
    const sizes = typical && { values: typical.map(Number), density: 1 };
    const lengths = sizes && profiles.map(({ bounds }) => bounds.map((ofLoop) => rangeOf(ofLoop)(sizes)));
    const withScratch = (): Scop[] => [
      machine.isJustInTime ? scop : withPivotBlocks(scop, tileSize),
      withPrivateScratch(scop, dependences),
      withHeavyWorkApart(scop, dependences),
      withAccumulatorsApart(scop),
      withOwnAccumulators(scop, dependences),
    ];
    const rewritten = [withReductionsTurned(scop, dependences), withOwnerComputes(scop, analyse, lengths)];
    return [...new Set([scop, ...rewritten, ...(mayAllocate ? withScratch() : [])])].map((form) => this.of(form));
  }
}
