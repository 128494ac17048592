/**
 * `-lw-profile`. Each block belongs to the innermost nest that has a verdict, or to none, and an edge between blocks of
 * two owners tells the thread's record. The test on entry also counts how it ends, and can be made to fail.
 */
import { DominatorTree, LoopInfo } from "../analysis/index.ts";
import type { Probe, Refusal } from "../codegen/versioning/flow.ts";
import {
  type BasicBlock,
  constBool,
  constInt,
  type DebugPosition,
  functionType,
  IRBuilder,
  type IRFunction,
  i1,
  i64,
  type Module,
  type Type,
  type Value,
  voidType,
} from "../ir/index.ts";
import { Vocabulary } from "../report/c/vocabulary.ts";
import type { Position } from "../report/entries.ts";
import { codeOf, type Outcome, statusOf, verdictOf } from "../report/outcome.ts";
import { grouped } from "../report/overview.ts";
import { helperOf, type LoopSite, siteOf, sourceName } from "../report/sites.ts";
import type { Scop } from "../scop/model.ts";
import { hashOf } from "../support/hash.ts";
import { canSplitEdges, splitPredecessors } from "../transforms/edit/split.ts";
import { type Counted, KEYS_PER_NEST, MOST_SIZES, THREAD } from "./arena.ts";
import type { NestIds } from "./identity.ts";
import type { NestDescription } from "./profile.ts";
import { linkRuntime } from "./runtime.ts";

/** A probe would cost these more than they take. Their time counts for the nest around them. */
const UNPROBED = ["too-small", "dissolved"];

interface Region {
  readonly nest: NestDescription & Counted;
  readonly sites: readonly LoopSite[];
  readonly blocks: BasicBlock[];
}

export function canProfile({ targetTriple: triple }: Module): boolean {
  return /^(x86_64|aarch64)-.*linux/.test(triple ?? "");
}

/** 47 bits, so that a key fits in a double. */
const tagOf = (id: string): number => (hashOf(id) * 2 ** 15 + (hashOf(id, 1) >>> 17) + 1) * KEYS_PER_NEST;

/** The file's whole path, since the program runs elsewhere. */
function positionOf({ file, directory, line, column }: DebugPosition): Position {
  return { file: file.startsWith("/") || !directory ? file : `${directory}/${file}`, line, column };
}

const placeKey = ({ start, label, loop }: LoopSite): string =>
  `${loop.depth} ${start ? `${start.line}:${start.column}` : label}`;

function callRuntime(builder: IRBuilder, name: string, result: Type, args: readonly (Value | number)[]): Value {
  const values = args.map((arg) => (typeof arg === "number" ? constInt(i64, arg) : arg));
  const type = functionType(
    result,
    values.map((value) => value.type),
  );
  return builder.call(builder.fn.module.declareFunction(`loopwright.${name}`, type), values);
}

/** `owners` has the tag of each block that is in a nest. */
function markEdges(fn: IRFunction, owners: ReadonlyMap<BasicBlock, number>): void {
  const callersNest = new IRBuilder().atStart(fn.entry).alloca(i64, "lw.nest");
  for (const block of fn.blocks) {
    const [owner, sources] = [owners.get(block), [...new Set(block.predecessors)]];
    const crossing = sources.filter((source) => owners.get(source) !== owner);
    const [outside, inside] = [false, true].map((is) => crossing.filter((source) => owners.has(source) === is));
    for (const group of [outside, inside].filter(({ length }) => length > 0)) {
      const isShared = group.length < sources.length;
      if (isShared && !canSplitEdges(group, block)) continue;
      const builder = new IRBuilder().atStart(isShared ? splitPredecessors(block, group) : block);
      const before = callRuntime(builder, "mark", i64, [owner ?? builder.load(i64, callersNest)]);
      if (group === outside) builder.store(before, callersNest);
    }
  }
}

/** Hears of the nests of one function, and adds its probes once the function has its final body. */
export class FunctionProbes {
  readonly regions: Region[] = [];
  /** The blocks that there were when the last fast version had been written. */
  private known: ReadonlySet<BasicBlock> | undefined;

  constructor(
    private readonly fn: IRFunction,
    private readonly ids: NestIds,
  ) {}

  observe(outcome: Outcome): void {
    const { loops: sites, result } = outcome;
    if (UNPROBED.includes(result.kind)) return;
    const scop = result.kind === "optimised" ? result.scop : undefined;
    const words = scop && new Vocabulary(scop);
    // Only an optimised run of neighbours has to be timed as a whole.
    for (const group of scop ? [sites] : sites.map((site) => [site])) {
      const loops = group.map(({ loop }) => loop);
      const id = this.ids.of(loops);
      const { message, advice, cause } = verdictOf(outcome, 0);
      const helper = helperOf(loops[0]);
      const { start } = helper ?? group[0];
      const nest = {
        id,
        function: helper ? `${helper.name}, inlined in ${sourceName(this.fn)}` : sourceName(this.fn),
        location: start && positionOf(start),
        lastLine: (helper ?? group.at(-1))?.lastLine,
        status: statusOf(result),
        code: codeOf(result),
        message,
        advice,
        cause: cause && positionOf(cause),
        tag: tagOf(id),
        refusals: [],
        parameters: words?.parameters.map((parameter) => words.terms.print(parameter)) ?? [],
      };
      this.regions.push({
        nest,
        sites: group,
        blocks: [...(scop?.extent.blocks.slice(1) ?? []), ...loops.flatMap(({ blocks }) => blocks)],
      });
    }
  }

  /** `emit` writes the fast version of the nest that was last observed. The blocks that it adds are that nest's. */
  around<Result>({ function: copy }: Scop, emit: (probe: Probe) => Result): Result {
    const { nest, blocks } = this.regions[this.regions.length - 1];
    const refusals: Refusal[] = [];
    const earlier = new Set(copy.blocks);
    const result = emit({
      admits(builder, parameters): Value {
        for (const [at, size] of parameters.slice(0, MOST_SIZES).entries())
          callRuntime(builder, "note", voidType, [THREAD.sizes + at, size]);
        callRuntime(builder, "note", voidType, [THREAD.sized, nest.tag]);
        return callRuntime(builder, "may.run", i1, []);
      },
      tested(builder, condition, why): void {
        if (!refusals.includes(why)) refusals.push(why);
        callRuntime(builder, "count.unless", voidType, [condition, nest.tag + 1 + refusals.indexOf(why)]);
      },
      ran: (builder) => callRuntime(builder, "count.unless", voidType, [constBool(false), nest.tag]),
    });
    Object.assign(nest, { refusals });
    blocks.push(...copy.blocks.filter((block) => !earlier.has(block)));
    this.known = new Set(copy.blocks);
    return result;
  }

  /** The nests were found in a copy. If that was thrown away, they are looked for in the function as it was written. */
  finish(): void {
    const { fn } = this;
    const isAdopted = this.regions.some(({ sites }) => fn.blocks.includes(sites[0].loop.header));
    const written = isAdopted ? [] : new LoopInfo(new DominatorTree(fn)).preorder();
    // The loops of a macro all have one place, and are taken in turn.
    const byPlace = new Map(
      grouped(written, (loop) => placeKey(siteOf(loop))).map((all) => [placeKey(siteOf(all[0])), all]),
    );
    const owners = new Map<BasicBlock, number>();
    const depthOf = ({ sites }: Region): number => sites[0].loop.depth;
    for (const { nest, sites, blocks } of this.regions.toSorted((a, b) => depthOf(a) - depthOf(b)))
      for (const block of isAdopted ? blocks : (byPlace.get(placeKey(sites[0]))?.shift()?.blocks ?? []))
        owners.set(block, nest.tag);
    // A fast version has since become a call, in blocks of its own that lead on to its nest's.
    for (const block of isAdopted ? fn.blocks.filter((each) => this.known?.has(each) === false).reverse() : []) {
      const owner = block.successors.map((next) => owners.get(next)).find(Boolean);
      if (owner !== undefined) owners.set(block, owner);
    }
    // A coroutine may leave a nest for a while, and come back on another thread.
    if (owners.size > 0 && !fn.attributes.has("presplitcoroutine")) markEdges(fn, owners);
  }
}

export function addProbes(module: Module, functions: readonly FunctionProbes[]): void {
  for (const probes of functions) probes.finish();
  const description = JSON.stringify(functions.flatMap(({ regions }) => regions.map(({ nest }) => nest)));
  linkRuntime(module, description, tagOf(description) / KEYS_PER_NEST);
}
