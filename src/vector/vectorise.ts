/** Gives each loop the recipes that can be proved safe in it. The code generator follows them, and decides nothing. */

import { constantOf } from "../lower/expressions.ts";
import { childrenOf, isThreaded, type Loop, type Nest, type StraightLine, straightLinesOf } from "../lower/nest.ts";
import type { Piece } from "../plan/piece.ts";
import { skippingOf } from "../plan/skipping.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { Access, Operation, Scop } from "../scop/model.ts";
import type { Machine } from "../target/machine.ts";
import { areAlike, type Location, Locator } from "./locations.ts";
import { type Carry, carried, findCarries } from "./recipes/carried.ts";
import { findLeadingRows } from "./recipes/prefetched.ts";
import { type Promotion, PromotionFinder } from "./recipes/promoted.ts";
import type { Motion, Recipe } from "./recipes/recipe.ts";
import { findWaiting, type Waiting } from "./recipes/skipped.ts";
import { findSlides, type Slide, sliding } from "./recipes/sliding.ts";
import { findWalks, transposed, type Walk } from "./recipes/transposed.ts";

/** The recipes of a loop around one straight line in which all the lanes take part. */
export interface Stream {
  readonly line: StraightLine;
  readonly slides: readonly Slide[];
  readonly carries: readonly Carry[];
  readonly walks: readonly Walk[];
  readonly leadingRows: readonly Location[];
}

export interface LoopRecipes {
  readonly promotion: Promotion;
  /** Set if a test before the loop can tell that it has nothing to do. */
  readonly waiting: readonly Waiting[] | undefined;
  /** The guards that then hold in all of it. */
  readonly assumed?: ReadonlySet<Operation> | undefined;
  readonly stream: Stream | undefined;
}

/** What became of a leaf of the plan, where that can be less than the planner counted on. */
export interface Proved {
  hasLanes: boolean;
  isSkipped: boolean;
  /** The accesses that have a recipe which spans iterations. */
  readonly recipes: Map<Access, Recipe>;
  /** Those that some loop around them keeps in registers. */
  readonly promoted: Set<Access>;
}

export interface Vectorised {
  /** The locations in the recipes are in its terms. */
  readonly locator: Locator;
  readonly loops: ReadonlyMap<Loop, LoopRecipes>;
  readonly proved: ReadonlyMap<Piece, Proved>;
}

/** The planner's guess at the recipe that `streamOf` will prove, in the same order of preference. */
export function likelyLoopRecipe(motion: Motion, peers: readonly Motion[]): Recipe | undefined {
  return motion.isGuarded
    ? undefined
    : [sliding, carried, transposed].find((recipe) => recipe.seemsToFit(motion, peers));
}

class Vectoriser implements Vectorised {
  readonly loops = new Map<Loop, LoopRecipes>();
  readonly proved = new Map<Piece, Proved>();

  constructor(readonly locator: Locator) {}

  private factsOf(piece: Piece): Proved {
    const facts = this.proved.get(piece) ?? {
      hasLanes: false,
      isSkipped: false,
      recipes: new Map(),
      promoted: new Set(),
    };
    this.proved.set(piece, facts);
    return facts;
  }

  /** `promoted` are the locations that outer loops keep in registers, and `isWanted` says that one has tested. */
  visit(nest: Nest, outer: PromotionFinder, promoted: readonly Location[], isWanted: boolean): void {
    if (nest.kind === "straight") {
      for (const { piece } of nest.instances) this.factsOf(piece).hasLanes ||= nest.lanes !== undefined;
      for (const { location } of promoted.length > 0 ? outer.usesIn(nest) : [])
        if (promoted.some((other) => areAlike(other, location)))
          this.factsOf(location.instance.piece).promoted.add(location.access);
    }
    if (nest.kind !== "loop" || nest.phaseOf || isThreaded(nest)) {
      for (const child of childrenOf(nest)) this.visit(child, outer, promoted, isWanted);
      return;
    }
    const skipping = isWanted ? undefined : nest.plan && skippingOf(nest.plan);
    const waiting = skipping && findWaiting(nest, skipping);
    const assumed = waiting && skipping.assumed;
    const finder = assumed ? new PromotionFinder(this.locator, assumed) : outer;
    for (const { instances } of waiting ? straightLinesOf(nest) : [])
      for (const { piece } of instances) this.factsOf(piece).isSkipped = true;
    const promotion = finder.find(nest, promoted);
    const inside = [...promoted, ...promotion.promoted.map(({ location }) => location)];
    this.loops.set(nest, { promotion, waiting, assumed, stream: this.streamOf(nest, finder, inside) });
    this.visit(nest.body, finder, inside, isWanted || waiting !== undefined);
  }

  private streamOf(
    { body: line, step, iterator }: Loop,
    finder: PromotionFinder,
    promoted: readonly Location[],
  ): Stream | undefined {
    const { locator } = this;
    if (line.kind !== "straight" || !line.lanes || constantOf(step) !== 1) return undefined;
    if (line.lanes.edge.length + line.lanes.active.length > 0) return undefined;
    const counter = locator.atoms.variableOf(nameExpr(iterator));
    const moving = finder.usesIn(line).filter(({ location }) => !promoted.some((other) => areAlike(other, location)));
    const slides = findSlides(locator, counter, moving);
    const uses = moving.filter((use) => !slides.some(({ members }) => members.some((member) => member.use === use)));
    const carries = findCarries(locator, counter, uses);
    const walks = findWalks(locator, counter, uses, carries);
    for (const use of moving) {
      const { location, isStore } = use;
      const isCarried = !isStore && carries.some(({ load }) => areAlike(load, location));
      const isWalked = walks.some((walk) => areAlike(walk.location, location));
      const recipe = uses.includes(use) ? (isCarried ? carried : isWalked ? transposed : undefined) : sliding;
      if (recipe) this.factsOf(location.instance.piece).recipes.set(location.access, recipe);
    }
    return { line, slides, carries, walks, leadingRows: findLeadingRows(counter, uses) };
  }
}

export function vectorise(scop: Scop, nest: Nest, machine: Machine): Vectorised {
  const vectoriser = new Vectoriser(new Locator(scop, machine));
  vectoriser.visit(nest, new PromotionFinder(vectoriser.locator), [], false);
  const { locator, loops, proved } = vectoriser;
  return { locator, loops, proved };
}
