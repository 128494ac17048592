/** Builds the model of one extent, or throws a `Rejection`. */

import { type Loop, pragmasOf } from "../analysis/index.ts";
import type { BasicBlock, Instruction, Value } from "../ir/index.ts";
import { describeMachine } from "../target/machine.ts";
import { hasHiddenObstacle, isRepeatedByLlvm } from "../transforms/canonical/vectoriser-obstacles.ts";
import { greatest, rangeOf } from "./algebra/intervals.ts";
import { intersect, simplify, without } from "./algebra/sets.ts";
import { type Conjunction, PARAMETER_LIMIT, type Symbols } from "./algebra/symbols.ts";
import { magnitude, negate, plus, withoutConstant } from "./algebra/terms.ts";
import type { Extent } from "./flow/extent.ts";
import { errnoSetBy, screen } from "./flow/screen.ts";
import { Arrays } from "./memory/arrays.ts";
import { mayCoincide } from "./memory/in-place.ts";
import { Separations } from "./memory/separations.ts";
import type { Scop, SourceLoop, Statement } from "./model.ts";
import { type SourceNames, UniqueNames } from "./names.ts";
import { asConstant, constantTerm, type Polynomial, stride, variable } from "./polynomial.ts";
import { preconditionsOf } from "./preconditions.ts";
import { Rejection } from "./reasons.ts";
import { refuseOpenRoundings } from "./roundings.ts";
import type { Effect } from "./statements/effects.ts";
import { type Draft, Numbering } from "./statements/numbering.ts";
import { type Cutting, StatementBuilder, type StatementContext } from "./statements/operations.ts";
import { Partition } from "./statements/partition.ts";
import { Speculation } from "./statements/speculation.ts";
import { Storage } from "./statements/storage.ts";
import { Context } from "./values/context.ts";

/** One wrapping value can hide another, but seldom more than a few. */
const MAX_ROUNDS = 7;
/** Into how many statements one may be cut to be rid of its choices. Clamping two subscripts takes nine. */
const MAX_PIECES = 9;
/** Counters stay below this, so that bounds made from them and from parameters fit in 64 bits. */
const COUNTER_LIMIT = PARAMETER_LIMIT << 8n;
const MAX_COEFFICIENT = 1n << 20n;

interface PlacedDraft extends Draft {
  readonly isPiecewise: boolean;
  readonly hasChosenLoads: boolean;
  readonly effects: readonly Effect[];
  /** The loop of each counter. */
  readonly loops: readonly (Loop | undefined)[];
}

export function buildScop(extent: Extent, names: SourceNames, claimed: ReadonlySet<BasicBlock>): Scop {
  screen(extent.instructions);
  const { context, arrays } = evaluate(extent, names, claimed);
  arrays.findSubscripts();
  const scop = model(context, arrays);
  refuseOpenRoundings(scop);
  return scop;
}

/**
 * Finds the domains and addresses as polynomials, by an optimistic iteration. At first it sees through every
 * instruction. Those that would need an implausible assumption are opaque in the next round.
 */
function evaluate(
  extent: Extent,
  names: SourceNames,
  claimed: ReadonlySet<BasicBlock>,
): { context: Context; arrays: Arrays } {
  const opaque = new Set<Value>();
  for (let round = 1; ; round++) {
    const context = new Context(extent, names, claimed, opaque);
    const { unmet } = context.assumptions;
    context.domains.establish();
    if (unmet.size === 0) {
      const arrays = new Arrays(context);
      context.inspections.confirm((load) => !arrays.groupOf(arrays.sitesOf(load)[0]).isWritten);
      context.assumptions.excludeErrors();
      arrays.establish();
      if (unmet.size === 0) return { context, arrays };
    }
    const fresh = [...unmet].filter((origin) => !opaque.has(origin));
    if (fresh.length === 0 || round === MAX_ROUNDS) throw new Rejection("wrapping-index", [...unmet][0]);
    for (const origin of fresh) opaque.add(origin);
  }
}

function model(context: Context, arrays: Arrays): Scop {
  const { extent, symbols } = context;
  const names = new UniqueNames();
  const partition = new Partition(context, arrays);
  const storage = new Storage(context, partition, arrays.flatLoops, names);
  const parts = { context, arrays, partition, storage, speculation: new Speculation(context, arrays) };
  const drafts = partition.statements.flatMap((effects) => draftsOf(parts, effects));
  // With nothing to compute, the early exit is the point of the loop.
  if (drafts.length === 0 && extent.errorEdges.length > 0)
    throw new Rejection("early-exit", extent.errorEdges[0].from.terminator);
  const results = new Map(partition.results.map((cell) => [cell.value, storage.ofCell(cell).array]));
  for (const draft of drafts) limitCounters(context, draft);
  const separations = new Separations(context, arrays, (written, read) =>
    mayCoincide(context, storage, drafts, written, read),
  );

  const numbering = new Numbering(symbols, drafts);
  const parameters = numbering.parameters.map((variables): Polynomial => [{ coefficient: 1n, variables }]);
  const used = drafts.flatMap(({ operations }) =>
    operations.flatMap((operation) => (operation.kind === "invariant" ? [operation.value] : [])),
  );
  const bases = storage.all.flatMap((array) => (array.kind === "memory" ? [array.base] : []));
  const calls = extent.instructions.filter((call) => errnoSetBy(call) !== "none" && context.invariants.has(call));
  const preconditions = preconditionsOf(context, parameters, [...new Set([...used, ...bases, ...calls])], separations);
  const known = numbering.polyhedron(
    facts(context, parameters).filter((fact) => numbering.covers(fact)),
    [],
  );
  const named = numbering.parameters.map((monomial) => ({
    name: names.fresh(monomial.map((id) => symbolName(context, id)).join("_")),
  }));
  const statements = statementsOf(context, numbering, drafts, names, calls.filter(isRepeatedByLlvm)).filter(
    ({ domain }) =>
      known.isUniverse() ||
      !domain.intersect(known.insertVariables(known.dimension, domain.dimension - known.dimension)).isEmpty(),
  );
  return {
    function: extent.entry.fn,
    parameters: named,
    context: known,
    arrays: storage.all,
    statements,
    extent,
    results,
    preconditions,
  };
}

/** A statement for each convex piece of the effects' domain, cut further where that settles a choice. */
function draftsOf(parts: StatementContext, effects: readonly Effect[]): PlacedDraft[] {
  const { context, arrays } = parts;
  const [{ block, domain, instruction, assigns }] = effects;
  const element = assigns === undefined ? arrays.sitesOf(instruction)[0]?.element : undefined;
  const nest = context.extent.loopsAround(block).map((loop) => ({ loop, counter: context.counting.counter(loop) }));
  const levels = [...nest, ...(element === undefined ? [] : [{ loop: undefined, counter: element }])].flatMap(
    ({ loop, counter }) => arrays.flatLoops.counters([counter]).map((id) => ({ loop, id })),
  );
  // A product of a counter would be numbered as the counter alone.
  if (!domain.flat().every((constraint) => context.symbols.isAffine(constraint)))
    throw new Rejection("non-affine-bound", instruction);
  const [counters, loops] = [levels.map(({ id }) => id), levels.map(({ loop }) => loop)];
  const inPieces = (cutting: Cutting): StatementBuilder[] | undefined => {
    const done: StatementBuilder[] = [];
    const pending = [...domain];
    for (let piece = pending.shift(); piece !== undefined; piece = pending.shift()) {
      const built = new StatementBuilder(parts, effects, piece, cutting);
      const { choice } = built;
      if (choice === undefined) done.push(built);
      else {
        pending.unshift(...[...intersect([piece], [choice]), ...without([piece], [choice])].map(simplify));
        if (done.length + pending.length > MAX_PIECES) return undefined;
      }
    }
    return done;
  };
  // Where the user waits for the compiler, fewer statements come first.
  const finest = inPieces(describeMachine(instruction.fn).isJustInTime ? "single" : "all");
  return (finest ?? inPieces("columns") ?? inPieces("none") ?? []).flatMap(
    ({ piece, drafts, isPiecewise, hasChosenLoads }) => {
      const { operations, addresses } = drafts;
      if (operations.length === 0) return [];
      if (!arrays.flatLoops.admits(piece)) throw new Rejection("non-affine-bound", instruction);
      return {
        effects,
        counters,
        loops,
        isPiecewise,
        hasChosenLoads,
        domain: arrays.flatLoops.domain(piece),
        operations,
        addresses,
      };
    },
  );
}

function limitCounters({ assumptions }: Context, { domain, counters, effects }: PlacedDraft): void {
  const [{ instruction }] = effects;
  const weights = domain.map((constraint) =>
    withoutConstant(constraint).reduce((sum, term) => sum + magnitude(term.coefficient), 0n),
  );
  const constants = domain.map((constraint) => magnitude(constantTerm(constraint)));
  if (weights.some((weight) => weight > MAX_COEFFICIENT) || constants.some((size) => size > COUNTER_LIMIT))
    throw new Rejection("too-large", instruction);
  // Each bound is at most so many times the parameters and outer counters.
  const growth = greatest([1n, ...weights]) ** BigInt(counters.length);
  if (growth * PARAMETER_LIMIT <= COUNTER_LIMIT && constants.every((size) => size <= PARAMETER_LIMIT)) return;
  const limits = counters.flatMap((id) => [
    plus(variable(id), COUNTER_LIMIT),
    plus(negate(variable(id)), COUNTER_LIMIT),
  ]);
  if (!assumptions.tryAssume("sizes", limits, [domain], instruction)) throw new Rejection("too-large", instruction);
}

/** `a >= max(b, c)` as `a >= b` and `a >= c`, and likewise for a minimum. */
function forEachOperand(symbols: Symbols, holds: Polynomial): Polynomial[] {
  for (const { coefficient, variables } of holds) {
    const [id] = variables;
    const definition = variables.length === 1 ? symbols.definition(id) : undefined;
    if (definition?.kind === (coefficient < 0n ? "max" : "min") && asConstant(stride(holds, id)) !== undefined)
      return [holds, ...definition.operands.map((operand) => symbols.replace(holds, id, operand))];
  }
  return [holds];
}

/** What is certain of the parameters once the check has passed. */
function facts({ symbols, assumptions }: Context, parameters: readonly Polynomial[]): Conjunction {
  const ranges = parameters.flatMap((parameter) => {
    const { low, high } = rangeOf(symbols, parameter);
    return low === 0n ? [parameter, ...(high === 1n ? [plus(negate(parameter), 1)] : [])] : [];
  });
  // Limits as large as a type's would only slow the optimiser down.
  const isSmall = (holds: Polynomial): boolean =>
    holds.every(({ coefficient }) => magnitude(coefficient) <= MAX_COEFFICIENT);
  return [
    ...ranges,
    ...assumptions.all
      .flatMap(({ when, holds }) => (when.length === 0 ? forEachOperand(symbols, holds) : []))
      .filter(isSmall),
  ];
}

function symbolName({ symbols, names }: Context, id: number): string {
  const definition = symbols.definition(id);
  if (definition.kind === "counter") return definition.name;
  return (definition.kind === "invariant" ? names.of(definition.value) : undefined) ?? "size";
}

function statementsOf(
  context: Context,
  numbering: Numbering,
  drafts: readonly PlacedDraft[],
  names: UniqueNames,
  fixedCalls: readonly Instruction[],
): Statement[] {
  const loops = new Map<number, SourceLoop>();
  const stopped = context.extent.loops.flatMap((nest) => nest.preorder()).filter(hasHiddenObstacle);
  const isStopped = (loop: Loop | undefined): boolean => loop !== undefined && stopped.includes(loop);
  const sourceLoop = (counter: number, outer: readonly SourceLoop[], loop: Loop | undefined): SourceLoop => {
    const found = loops.get(counter) ?? {
      name: names.unlike(
        symbolName(context, counter),
        outer.map(({ name }) => name),
      ),
      loop,
      symbol: counter,
      staysRolled: loop !== undefined && pragmasOf(loop).staysRolled,
      variable: loop && context.counting.sourceVariable(loop, counter),
    };
    loops.set(counter, found);
    return found;
  };
  return drafts.map((draft, at) => {
    const [{ instruction }] = draft.effects;
    const nest: SourceLoop[] = [];
    for (const [depth, counter] of draft.counters.entries()) nest.push(sourceLoop(counter, nest, draft.loops[depth]));
    const innermost = draft.loops.at(-1);
    const latch = innermost?.isInnermost ? innermost.latch() : null;
    const repeatedCalls = fixedCalls.filter(
      ({ block }) => latch && innermost?.contains(block) && context.extent.dominates(block, latch),
    );
    return {
      name: names.fresh(`S${at}`),
      loops: nest,
      domain: numbering.polyhedron(draft.domain, draft.counters),
      operations: numbering.operations(draft),
      isPiecewise: draft.isPiecewise,
      stopsVectoriser: draft.isPiecewise || draft.hasChosenLoads || isStopped(innermost) || repeatedCalls.length > 0,
      repeatedCalls,
      instruction,
    };
  });
}
