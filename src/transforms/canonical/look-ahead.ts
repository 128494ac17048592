/**
 * A loop that searches and then scatters by what it has found, as k-means adds each point to its nearest centre. No test
 * on entry can bound such stores. But the search only reads, so it can run ahead for a block of iterations, as a nest of
 * its own, and leave its results in a buffer:
 *
 *     for each i:
 *       if the buffer is used up or stale: search for the next block; note the bytes that this has read
 *       take the result from the buffer, and go on as before
 *       a store to those bytes makes the buffer stale, and all later blocks one iteration long
 *
 * A search on stale data is harmless, since nothing that steers it can have changed. But its arithmetic could trap, so
 * with traps on, the buffer is stale from the start.
 */

import {
  BasicAliasAnalysis,
  DominatorTree,
  hasSideEffects,
  type Loop,
  LoopInfo,
  mayUnroll,
  underlyingObject,
} from "../../analysis/index.ts";
import {
  type AllocaInst,
  arrayType,
  type BasicBlock,
  constBool,
  constInt,
  constZero,
  Flag,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i1,
  i64,
  isOpcode,
  type LoadInst,
  type StoreInst,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { architectureOf } from "../../target/architecture.ts";
import { isHint, mathFunctionOf } from "../../target/library-calls.ts";
import { removeDeadValues } from "../adce.ts";
import { instructionsOf, keepOnlySuccessor, removeUnreachableBlocks } from "../edit/cfg.ts";
import { cloneBlocks, type ValueMap } from "../edit/clone.ts";
import { isSpeculatable } from "../edit/speculate.ts";
import { splitBlock } from "../edit/split.ts";
import { simplifyLoops } from "../loop-simplify.ts";
import { replaceAggregates } from "../sroa.ts";
import { advanced, hoistInvariant, stepOf } from "../unrolling/counters.ts";
import { asCountedLoop, type CountedLoop, emitIf, emitLoop, Footprint, type Stretch, tripsFrom } from "./footprints.ts";

/** Of the buffers together. They count toward the stack of the fast version. */
const BUFFER_BYTES = 512;
const MOST_RESULTS = 3;
/** In instructions. A search of one loop that is shorter costs little more than the tests of the stores. */
const LEAST_FLAT_SEARCH = 24;
/** Each store is compared with each range that is read. */
const MOST_TESTS = 16;

/** Emits the test that floating-point traps are off and rounding is to nearest. */
export type ModeTest = (builder: IRBuilder) => Value;

interface Candidate {
  readonly outer: CountedLoop;
  readonly search: CountedLoop;
  /** The blocks of an iteration that come before the search. */
  readonly prelude: readonly BasicBlock[];
  readonly results: readonly Instruction[];
  /** By array, the loads that a store may change; and those stores. */
  readonly reads: readonly (readonly Footprint[])[];
  readonly writes: readonly Footprint[];
}

const isLoad = (load: Instruction): load is LoadInst => load.opcode === "load" && load.isSimple;
const isStore = (store: Instruction): store is StoreInst => store.opcode === "store" && store.isSimple;

/** The root of a sum of squares sets no `errno`. */
function isDistance(call: Instruction): boolean {
  if (call.opcode !== "call" || mathFunctionOf(call) !== "sqrt") return false;
  const terms = new Set(call.args);
  for (const term of terms) {
    if (term === constZero(term.type)) continue;
    if (term.kind !== "instruction") return false;
    const [a, b, sum] = term.operands;
    if (["phi", "fadd", "fpext", "fptrunc"].includes(term.opcode)) for (const part of term.operands) terms.add(part);
    else if (term.opcode === "call" && term.intrinsic === "fmuladd" && a === b) terms.add(sum);
    else if (term.opcode !== "fmul" || a !== b) return false;
  }
  return true;
}

function mayRunAhead(step: Instruction): boolean {
  if (step.opcode === "call" && isHint(step)) return step.intrinsic?.startsWith("dbg") ?? false;
  return step.opcode === "phi" || step.opcode === "br" || isLoad(step) || isSpeculatable(step) || isDistance(step);
}

/** Whether it runs in each iteration of all the loops around it, as far out as `outermost`, and not when they end. */
function isCertain({ block }: Instruction, outermost: Loop, loops: LoopInfo): boolean {
  let inner = block;
  for (let loop = loops.loopOf(block); loop !== null && outermost.contains(loop); loop = loop.parent) {
    if (inner === loop.header || !loops.dominators.dominates(inner, loop.latch() ?? loop.header)) return false;
    inner = loop.preheader() ?? loop.header;
  }
  return true;
}

function isRectangular(nest: Loop, around: Loop): boolean {
  return nest.preorder().every((loop) => {
    const counted = asCountedLoop(loop);
    return counted !== undefined && around.isInvariant(counted.start) && around.isInvariant(counted.bound);
  });
}

function resultsOf(search: Loop): Instruction[] {
  return instructionsOf(search.blocks).filter(({ instructionUsers }) =>
    instructionUsers.some((user) => !search.contains(user)),
  );
}

/** Whether a loop stores at places that its first inner loop has found. */
function scatters(loop: Loop): boolean {
  if (loop.isInnermost) return false;
  const usersOf = (value: Instruction): Instruction[] =>
    value.instructionUsers.filter(
      (user) => loop.contains(user) && !loop.children[0].contains(user) && user.block !== loop.header,
    );
  const found = new Set<Value>(preorder(resultsOf(loop.children[0]), usersOf));
  return [...found].some((store) => isOpcode(store, "store") && found.has(store.pointer));
}

function asCandidate(loop: Loop, loops: LoopInfo): Candidate | undefined {
  for (const inner of loop.preorder()) {
    const test = inner.header.terminator.operand(0);
    if (isOpcode(test, "icmp")) hoistInvariant(test.rhs, inner);
  }
  const [outer, [first]] = [asCountedLoop(loop), loop.children];
  const search = asCountedLoop(first);
  if (!outer || !search || !isRectangular(first, loop) || !loop.preorder().every(mayUnroll)) return undefined;
  const prelude = [outer.test.trueTarget];
  for (const { successors } of prelude)
    if (successors.length === 1 && successors[0].singlePredecessor) prelude.push(successors[0]);
  const isStraight = (block: BasicBlock): boolean => block.singlePredecessor !== null && block.phis.length === 0;
  if (prelude.at(-1) !== search.preheader || !prelude.every(isStraight)) return undefined;

  const ahead = instructionsOf([...prelude, ...first.blocks]);
  const rest = instructionsOf(loop.blocks).filter((step) => !ahead.includes(step));
  const [results, stores] = [resultsOf(first), rest.filter(isStore)];
  const isLong = !first.isInnermost || ahead.length >= LEAST_FLAT_SEARCH;
  if (!isLong || results.length > MOST_RESULTS || !scatters(loop) || !ahead.every(mayRunAhead)) return undefined;
  const isHarmless = (step: Instruction): boolean =>
    !hasSideEffects(step) || (step.opcode === "call" && isHint(step)) || isDistance(step);
  if (!rest.every((step) => isStore(step) || isHarmless(step))) return undefined;
  // Of what changes from one iteration to the next, only inductions are known ahead.
  const isKnown = (value: Value): boolean =>
    value.kind !== "instruction" ||
    value.block !== loop.header ||
    (value.opcode === "phi" && stepOf(value, loop) !== undefined);
  if (!ahead.every(({ operands }) => operands.every(isKnown))) return undefined;

  const loads = ahead.filter(isLoad);
  const aliases = new BasicAliasAnalysis(loops.fn);
  const isExposed = (load: LoadInst): boolean => stores.some((store) => aliases.mayOverwrite(store, load));
  const read = loads.map((load) => new Footprint(load, loop, loops));
  const childOf = (store: StoreInst): Loop | undefined => loop.children.find((child) => child.contains(store));
  const writes = stores
    .filter((store) => loads.some((load) => aliases.mayOverwrite(store, load)))
    .map((store) => new Footprint(store, childOf(store), loops));
  const isBounded = ({ isKnown, tables, around, access }: Footprint): boolean => {
    const outermost = around.at(-1);
    if (!isKnown || [...tables].some(isExposed)) return false;
    return (
      outermost === undefined ||
      (isCertain(access, outermost, loops) && (outermost === loop || isRectangular(outermost, outermost)))
    );
  };
  const exposed = read.filter((_, at) => isExposed(loads[at]));
  const arrayOf = ({ access }: Footprint): Value => underlyingObject(access.pointer);
  const reads = [...new Set(exposed.map(arrayOf))].map((array) => exposed.filter((one) => arrayOf(one) === array));
  return [...read, ...writes].every(isBounded) && reads.length * writes.length <= MOST_TESTS
    ? { outer, search, prelude, results, reads, writes }
    : undefined;
}

/** Two slots, for the least and the greatest address as an `i64`. */
type Hull = readonly [low: AllocaInst, high: AllocaInst];

class Splitter {
  private readonly builder = new IRBuilder();
  private readonly isStale: AllocaInst;
  private readonly hulls: readonly Hull[];
  /** New code is linked in last, so that the analysis of the loops holds until then. */
  private readonly pending: { next: Instruction; first: BasicBlock; last: BasicBlock }[] = [];

  constructor(
    private readonly fn: IRFunction,
    private readonly candidate: Candidate,
  ) {
    this.isStale = this.slot(i1, "stale");
    this.hulls = candidate.reads.map(() => this.newHull());
  }

  private slot(type: Type, name: string): AllocaInst {
    return new IRBuilder().atStart(this.fn.entry).alloca(type, name);
  }

  private newHull(): Hull {
    return [this.slot(i64, "low"), this.slot(i64, "high")];
  }

  private before(next: Instruction, emit: () => void): void {
    const first = this.fn.addBlock("ahead", next.block.next);
    this.builder.atEnd(first).debugLoc = this.candidate.outer.test.debugLoc;
    emit();
    this.pending.push({ next, first, last: this.builder.block });
  }

  private staleIf(condition: Value): void {
    const { builder, isStale } = this;
    builder.store(builder.or(builder.load(i1, isStale), condition), isStale);
  }

  /** `length` is that of the block. Where another loop is empty, the buffer counts as stale and the hull is not needed. */
  private measure(footprints: readonly Footprint[], [low, high]: Hull, length?: Value): void {
    const { builder } = this;
    const stretches = new Map<Loop, Stretch>();
    if (length) stretches.set(this.candidate.outer.loop, { trips: length, startOf: (phi) => phi });
    for (const loop of footprints.flatMap(({ around }) => around)) {
      const counted = asCountedLoop(loop);
      if (counted === undefined || stretches.has(loop)) continue;
      const trips = tripsFrom(builder, counted, counted.start);
      stretches.set(loop, { trips, startOf: (phi) => phi.incomingValueFor(counted.preheader) });
      this.staleIf(builder.icmp("slt", trips, constInt(i64, 1)));
    }
    builder.store(constInt(i64, -1), low);
    builder.store(constZero(i64), high);
    emitIf(builder, builder.not(builder.load(i1, this.isStale)), () => {
      for (const footprint of footprints)
        footprint.emit(builder, stretches, (first, end) => {
          builder.store(builder.intrinsic("umin", [i64], [builder.load(i64, low), first]), low);
          builder.store(builder.intrinsic("umax", [i64], [builder.load(i64, high), end]), high);
        });
    });
  }

  private testStore(write: Footprint): void {
    const { builder } = this;
    const written = this.newHull();
    this.measure([write], written);
    const [first, end] = written.map((slot) => builder.load(i64, slot));
    for (const hull of this.hulls) {
      const [low, high] = hull.map((slot) => builder.load(i64, slot));
      this.staleIf(builder.and(builder.icmp("ult", first, high), builder.icmp("ult", low, end)));
    }
  }

  /** A copy of the search, as in a later iteration. Returns its results. */
  private searchAhead(distance: Value): Value[] {
    const { builder, fn } = this;
    const { outer, search, prelude, results } = this.candidate;
    const end = fn.addBlock("found", builder.block.next);
    const map: ValueMap = new Map([[search.exit, end]]);
    for (const phi of outer.loop.header.phis) {
      const step = stepOf(phi, outer.loop);
      if (step !== undefined) map.set(phi, advanced(builder, phi, step, distance));
    }
    const blocks = [...prelude, ...search.loop.blocks];
    const copies = cloneBlocks(blocks, fn, map, end);
    builder.br(copies[0]);
    // Arithmetic on stale data may be poison, which must not be branched on.
    const headers = search.loop.preorder().map(({ header }) => header);
    for (const { terminator } of copies.filter((_, at) => !headers.includes(blocks[at])))
      if (terminator.operandCount > 1)
        terminator.setOperand(0, new IRBuilder(terminator).freeze(terminator.operand(0)));
    builder.atEnd(end);
    return results.map((result) => map.get(result) as Value);
  }

  split(hasDefaultArithmetic: ModeTest): void {
    const { builder, fn, isStale } = this;
    const { outer, search, prelude, results, reads, writes } = this.candidate;
    const bytes = results.reduce((sum, { type }) => sum + fn.module.dataLayout.allocSize(type), 0);
    const capacity = 2 ** Math.floor(Math.log2(BUFFER_BYTES / bytes));
    const buffers = results.map(({ type, name }) =>
      this.slot(arrayType(capacity, type), `${name.split(".")[0]}_ahead`),
    );
    const element = (at: number, index: Value): Value =>
      builder.gep(results[at].type, buffers[at], [index], { flags: Flag.inbounds });
    const [taken, length] = ["taken", "block"].map((name) => this.slot(i64, name));
    const refill = (): void => {
      const left = builder.select(
        builder.load(i1, isStale),
        constInt(i64, 1),
        tripsFrom(builder, outer, outer.counter),
        "left",
      );
      const trips = builder.intrinsic("umin", [i64], [left, constInt(i64, capacity)], "block");
      for (const buffer of buffers) builder.lifetime("start", buffer);
      builder.store(trips, length);
      builder.store(constZero(i64), taken);
      emitLoop(builder, trips, "ahead", (distance) => {
        for (const [at, value] of this.searchAhead(distance).entries()) builder.store(value, element(at, distance));
      });
      for (const [at, footprints] of reads.entries()) this.measure(footprints, this.hulls[at], trips);
    };
    this.before(outer.preheader.terminator, () => {
      builder.store(builder.not(hasDefaultArithmetic(builder)), isStale);
      for (const slot of [taken, length]) builder.store(constZero(i64), slot);
    });
    let found: Value[] = [];
    this.before(prelude[0].instructions[0], () => {
      const isUsedUp = builder.icmp("eq", builder.load(i64, taken), builder.load(i64, length));
      emitIf(builder, builder.or(isUsedUp, builder.load(i1, isStale)), refill);
      const index = builder.load(i64, taken);
      builder.store(builder.add(index, constInt(i64, 1)), taken);
      found = results.map(({ type }, at) => builder.load(type, element(at, index)));
    });
    for (const write of writes)
      this.before(write.around.at(-1)?.preheader()?.terminator ?? write.access, () => this.testStore(write));
    for (const [at, result] of results.entries())
      for (const use of result.uses) if (!search.loop.contains(use.user as Instruction)) use.set(found[at]);
    for (const { next, first, last } of this.pending) {
      const { block } = next;
      const after = splitBlock(next);
      block.terminator.replaceOperand(after, first);
      builder.atEnd(last).br(after);
    }
    keepOnlySuccessor(search.loop.header, search.exit);
  }
}

/** Loops must be in `loop-simplify` form, and stay so. Without a test they stay as they are, unless there is only one mode. */
export function searchAhead(analysed: LoopInfo, test?: ModeTest): void {
  const { fn } = analysed;
  const hasDefaultArithmetic = architectureOf(fn.module) === "wasm" ? (): Value => constBool(true) : test;
  if (hasDefaultArithmetic === undefined) return;
  for (let loops = analysed; ; loops = new LoopInfo(new DominatorTree(fn))) {
    const [candidate] = loops.preorder().flatMap((loop) => (scatters(loop) && asCandidate(loop, loops)) || []);
    if (candidate === undefined) return;
    new Splitter(fn, candidate).split(hasDefaultArithmetic);
    removeUnreachableBlocks(fn);
    replaceAggregates(fn);
    removeDeadValues(fn);
    simplifyLoops(fn);
  }
}
