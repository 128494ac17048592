/** The values of the counters for which each block runs. Where data decides, these are the values for which it may. */
import type { Loop } from "../../analysis/index.ts";
import type { BasicBlock, Instruction } from "../../ir/index.ts";
import { MAX_CASES, whereNonNegative } from "../algebra/cases.ts";
import { coalesce, EVERYWHERE, intersect, simplify, unite, without } from "../algebra/sets.ts";
import { type Conjunction, conjunctionKey, type Union } from "../algebra/symbols.ts";
import { negate, plus, variablesOf } from "../algebra/terms.ts";
import { type Polynomial, subtract, variable } from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Context } from "../values/context.ts";
import type { ExitTest } from "../values/counting.ts";
import type { Need } from "../values/integer.ts";
import type { FlowEdge } from "./extent.ts";

/** When something is reached within one iteration of its loop, leaving aside whether the loop ends first. */
export interface Way {
  readonly where: Union;
  /** Whether it is reached everywhere there, or only as far as data allows. */
  readonly isAffine: boolean;
}

interface Turn extends Way {
  readonly needs: readonly Need[];
}

const ALWAYS: Turn = { where: EVERYWHERE, isAffine: true, needs: [] };

export function unionKey(union: Union): string {
  return union.map((piece) => `(${conjunctionKey(piece)})`).join();
}

export class Domains {
  private readonly ways = new Map<BasicBlock, Way>();
  private readonly turns = new Map<BasicBlock, Map<BasicBlock, Turn>>();
  private readonly domains = new Map<BasicBlock, Union>();
  private readonly iterationSets = new Map<string, Union>();
  private readonly simplified = new Map<string, Union>();

  constructor(private readonly context: Context) {}

  /** Assumes what the domains rest on. */
  establish(): void {
    const { extent, assumptions } = this.context;
    for (const loop of extent.blocks.flatMap((block) => extent.loopHeadedBy(block) ?? [])) this.tests(loop);
    for (const block of extent.blocks) {
      const needs = this.needsOfBranch(block);
      if (needs.length > 0 && !assumptions.meet(needs, this.of(block), block.terminator)) return;
    }
  }

  /** What the model's reading of a block's branch rests on. */
  needsOfBranch(block: BasicBlock): readonly Need[] {
    const { extent } = this.context;
    const loop = extent.loopsAround(block).at(-1);
    const test = loop && this.tests(loop).find((candidate) => candidate.block === block);
    return test?.needs ?? extent.onward(block).flatMap((to) => this.turn({ from: block, to }).needs);
  }

  isAffinelyReached(block: BasicBlock): boolean {
    const headers = this.context.extent.loopsAround(block).map(({ header }) => header);
    return this.within(block).isAffine && headers.every((header) => this.toNode(header).isAffine);
  }

  /** The nearest block, from this one up, that affine conditions alone lead to. */
  affineDominator(block: BasicBlock): BasicBlock {
    let above = block;
    while (!this.isAffinelyReached(above)) above = this.context.extent.immediateDominator(above);
    return above;
  }

  /** Constraints that are not affine but hold wherever a block runs, since the branches above it have tested them. */
  guarantees(block: BasicBlock, about: Polynomial): Conjunction {
    const { extent, conditions, symbols, assumptions } = this.context;
    const wanted = variablesOf(about).filter(symbols.varies);
    const found: Polynomial[] = [];
    for (let at = block; !symbols.isAffine(about) && !this.isAffinelyReached(at); at = extent.immediateDominator(at)) {
      const [edge, other] = extent.edgesInto(at);
      if (other !== undefined || extent.sourceNode(edge) !== edge.from || this.turn(edge).isAffine) continue;
      const { holds, needs } = conditions.ofEdge(edge);
      const odd = holds.length === 1 ? holds[0].filter((constraint) => !symbols.isAffine(constraint)) : [];
      const needed = needs.map(({ constraint }) => constraint);
      if (
        !odd.some((constraint) => variablesOf(constraint).some((id) => wanted.includes(id))) ||
        symbols.hasData(...needed)
      )
        continue;
      if (assumptions.tryAssume("no-wrap", needed, this.of(edge.from), edge.from.terminator)) found.push(...odd);
    }
    return found;
  }

  of(block: BasicBlock): Union {
    const { extent } = this.context;
    let domain = this.domains.get(block);
    if (domain === undefined) {
      const loop = extent.loopsAround(block).at(-1);
      domain = this.meet(
        loop === undefined ? EVERYWHERE : this.iterations(loop, block),
        this.within(block).where,
        block.terminator,
      );
      this.domains.set(block, domain);
    }
    return domain;
  }

  /** Where an edge is taken, or as far as data decides, may be. */
  ofEdge(edge: FlowEdge): Union {
    const { from, to } = edge;
    const loop = this.context.extent.loopsAround(from).at(-1);
    const test = loop && this.tests(loop).find(({ block }) => block === from);
    if (loop === undefined || test === undefined)
      return this.meet(this.of(from), this.turn(edge).where, from.terminator);
    return this.meet(
      this.of(from),
      loop.contains(to) ? [test.stays] : without(EVERYWHERE, [test.stays]),
      from.terminator,
    );
  }

  /** When an edge is taken. For one that leaves a loop, that is when the loop is entered. */
  way(edge: FlowEdge): Way {
    const source = this.context.extent.sourceNode(edge);
    if (source !== edge.from || this.leavesLoop(edge)) return this.toNode(source);
    const [before, turn] = [this.within(edge.from), this.turn(edge)];
    return { where: intersect(before.where, turn.where), isAffine: before.isAffine && turn.isAffine };
  }

  /** When the branch at the start of an edge takes it. A loop's test and an error exit decide nothing here. */
  turn({ from, to }: FlowEdge): Turn {
    const { context } = this;
    const onward = context.extent.onward(from);
    if (onward.length < 2) return ALWAYS;
    const turns = context.remember(this.turns, from, () => {
      const all = onward.map((target) => this.decide({ from, to: target }));
      const isAffine = all.every((turn) => turn.isAffine);
      return new Map(onward.map((target, at) => [target, { ...all[at], isAffine }]));
    });
    return turns.get(to) ?? ALWAYS;
  }

  /** The first visit to `block` that the loops around it allow: if all these hold, it runs. */
  firstVisit(block: BasicBlock): Union {
    const { extent, counting, symbols } = this.context;
    let where = this.within(block).where;
    let inner = block;
    for (const loop of extent.loopsAround(block).toReversed()) {
      const passed = this.tests(loop).filter((test) => extent.position(test.block) < extent.position(inner));
      const atStart = (constraint: Polynomial): Polynomial =>
        symbols.replace(constraint, counting.counter(loop), counting.start(loop));
      const first = where.map((piece) => [...piece, ...passed.flatMap(({ stays }) => stays)].map(atStart));
      where = intersect(first, this.toNode(loop.header).where);
      inner = loop.header;
    }
    return where;
  }

  tests(loop: Loop): readonly ExitTest[] {
    const tests = this.context.counting.testsOf(loop);
    if (tests instanceof Rejection) throw tests;
    return tests;
  }

  private leavesLoop({ from, to }: FlowEdge): boolean {
    return this.context.extent.loopsAround(from).at(-1)?.contains(to) === false;
  }

  private decide(edge: FlowEdge): Turn {
    const { conditions, symbols, extent, invariants } = this.context;
    const branch = edge.from.terminator;
    const controlled = extent.instructions.slice(extent.position(branch) + 1, extent.position(extent.join(edge.from)));
    const shapesNest = (instruction: Instruction): boolean =>
      extent.loopHeadedBy(instruction.block) !== undefined ||
      (invariants.isCandidate(instruction) && !invariants.isHarmless(instruction));
    // An option such as `bias ? bias[o] : 0` is cheaper as a guard than as one more parameter.
    if (invariants.has(branch.operand(0)) && !controlled.some(shapesNest)) return { ...ALWAYS, isAffine: false };
    const condition = conditions.ofEdge(edge);
    if (conditions.isAffine(condition)) return { where: condition.holds, isAffine: true, needs: condition.needs };
    const affinePart =
      condition.holds.length === 1 ? condition.holds[0].filter((constraint) => symbols.isAffine(constraint)) : [];
    const isUsable = condition.needs.every(({ constraint }) => !symbols.hasData(constraint)) && affinePart.length > 0;
    return isUsable ? { where: [affinePart], isAffine: false, needs: condition.needs } : { ...ALWAYS, isAffine: false };
  }

  private within(block: BasicBlock): Way {
    const { extent } = this.context;
    return block === extent.entry || extent.loopHeadedBy(block) !== undefined ? ALWAYS : this.toNode(block);
  }

  /** The way to a block, or to the loop that it heads. */
  private toNode(node: BasicBlock): Way {
    const { context } = this;
    const { extent } = context;
    return context.remember(this.ways, node, () => {
      const anchor = extent.anchor(node);
      if (anchor !== undefined)
        return extent.loopHeadedBy(anchor)?.contains(node) === false ? this.toNode(anchor) : this.within(anchor);
      const ways = extent.edgesInto(node).map((edge) => this.way(edge));
      const where = coalesce(ways.map((way) => way.where).reduce(unite));
      if (where.length > MAX_CASES) throw new Rejection("too-large", node.terminator);
      return { where, isAffine: ways.every(({ isAffine }) => isAffine) };
    });
  }

  /** The iterations of `loop` that get as far as `block`. */
  private iterations(loop: Loop, block: BasicBlock): Union {
    const { extent, counting, symbols, assumptions } = this.context;
    const [counter, start, tests] = [counting.counter(loop), counting.start(loop), this.tests(loop)];
    const entered = this.of(extent.edgesInto(loop.header)[0].from);
    const isPassed = (test: ExitTest): boolean => extent.position(test.block) < extent.position(block);
    const key = `${counter} ${tests.filter(isPassed).length}`;
    const known = this.iterationSets.get(key);
    if (known !== undefined) return known;
    const ahead = subtract(variable(counter), start);
    const meet = (a: Union, b: Union): Union => this.meet(a, b, block.terminator);
    let domain = meet(meet(entered, whereNonNegative(symbols, ahead)), [
      tests.filter(isPassed).flatMap(({ stays }) => stays),
    ]);
    for (const test of tests.filter((test) => !isPassed(test))) {
      const before = (iteration: Polynomial): Conjunction =>
        test.stays.map((constraint) => symbols.replace(constraint, counter, plus(iteration, -1)));
      const later = [before(variable(counter))];
      // A loop that tests at the bottom is assumed to be entered only when a test at the top would have passed.
      // All that is assumed within the loop rests on that, so it comes first.
      const [top] = loop.header.instructions;
      const isConvex = test.block === loop.latch() && assumptions.tryAssume("entered", before(start), entered, top);
      domain = meet(domain, isConvex ? later : [...later, ...without(whereNonNegative(symbols, negate(ahead)), later)]);
    }
    this.iterationSets.set(key, domain);
    return domain;
  }

  private meet(a: Union, b: Union, at: Instruction): Union {
    if (b.length === 1 && b[0].length === 0) return a;
    const key = `${unionKey(a)} and ${unionKey(b)}`;
    const both = this.simplified.get(key) ?? intersect(a, b).map(simplify);
    if (both.length > MAX_CASES) throw new Rejection("too-large", at);
    this.simplified.set(key, both);
    return both;
  }
}
