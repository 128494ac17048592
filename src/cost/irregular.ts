/**
 * What it would gain to run the iterations of one loop in lanes. It reads the IR, not the model, for two reasons: most
 * candidates lose and are not worth a twin, and the original's price rests on its branches, which the model has lost.
 */

import { type Loop, pragmasOf, underlyingObject } from "../analysis/index.ts";
import { PERMUTED, permutationsFor, permutingCost } from "../analysis/tables.ts";
import {
  type BasicBlock,
  type Instruction,
  isOpcode,
  type LoadInst,
  type PhiInst,
  type StoreInst,
  type Value,
} from "../ir/index.ts";
import { hoistableLoads } from "../scop/irregular/hoisting.ts";
import { choicesFor } from "../scop/irregular/look-ups.ts";
import { Shapes, stayingOf } from "../scop/irregular/shapes.ts";
import type { Operation } from "../scop/model.ts";
import { listed } from "../support/words.ts";
import { libmFunctionOf } from "../target/libm.ts";
import { isCheapCall, isHint } from "../target/library-calls.ts";
import type { Machine } from "../target/machine.ts";
import { stopsVectoriser } from "../transforms/canonical/vectoriser-obstacles.ts";
import { instructionsOf } from "../transforms/edit/cfg.ts";
import { isSpeculatable } from "../transforms/edit/speculate.ts";
import { stepOf } from "../transforms/unrolling/counters.ts";
import { costOf, type OperationCost } from "../vector/operation-costs.ts";

export interface Prospect {
  readonly gain: number;
  /** The iterations that run in step, and how many of them one register holds. */
  readonly lanes: number;
  readonly register: number;
  /** The share of the lanes that is expected to be at work. */
  readonly occupancy: number;
  /** The cycles that one iteration takes as written. */
  readonly cycles: number;
}

/** For a loop whose length is not known. */
const NOMINAL_TRIPS = 16;
/** A loop that ends on data runs as long as its slowest lane. The benchmarks' lanes are busy for 50 to 90% of that. */
const OCCUPANCY = 0.6;
/** The share of a counted loop's waits that the next run does not fill. It is a fifth in the benchmark of boosted trees. */
const EXPOSED = 0.2;
/** In cycles, as all that follow. */
const MISPREDICTION = 14;
const LOAD_LATENCY = 5;
const SELECT_LATENCY = 2;
/** For each lane: of a gather instruction, of separate loads, and of a masked access where there is no such thing. */
const [GATHERED, PIECED_TOGETHER, BRANCHED] = [{ narrow: 1, wide: 1.75 }, 2, 4];
/** For each lane, a step of a loop that looks up where to go on. It waits for a gather and its tests: probing a hash table takes so long on Zen 5. */
const SEARCH_STEP = 2.2;
/** Instructions in a tile, beyond which decoding and compiling cost more than a wider one gains. */
const LARGEST_TILE = 1000;
/** LLVM's vector loop takes so many times its share of the scalar time, with its tests and its last iterations. */
const VECTOR_OVERHEAD = 1.5;
const MOST_LANES = 64;
const DROPS_BIT = listed("and shl lshr ashr udiv");
const LINEAR = listed("add sub mul shl sext zext trunc getelementptr");

/** The length of a loop whose first test compares a counter with a constant. */
function constantTrips(loop: Loop): number | undefined {
  const terms = stayingOf(loop.header, loop)?.terms ?? [];
  for (const [phi, bound] of terms.map((term) => (isOpcode(term, "icmp") ? term.operands : []))) {
    if (phi === undefined || !isOpcode(phi, "phi") || phi.block !== loop.header || bound.kind !== "int") continue;
    const [start, step] = [phi.incomingValueFor(loop.enteringBlock() ?? loop.header), stepOf(phi, loop)?.operand(1)];
    if (start.kind === "int" && step?.kind === "int")
      return Math.max(1, Math.abs(Number(bound.value - start.value) / Number(step.value)));
  }
  return undefined;
}

/** LLVM makes a select of an arm that is so short. */
function isFlattened({ instructions, singlePredecessor, successors }: BasicBlock): boolean {
  const isTriangle = successors.length === 1 && singlePredecessor?.successors.includes(successors[0]);
  return Boolean(isTriangle) && instructions.length <= 4 && instructions.slice(0, -1).every(isSpeculatable);
}

/** Whether a loop only counts the bits of a number, which LLVM does in one instruction. */
function countsBits(loop: Loop): boolean {
  const [number, other] = loop.header.phis.filter((phi) => stepOf(phi, loop) === undefined);
  const next = number?.incomingValueFor(loop.latch() ?? loop.header);
  if (other !== undefined || next?.kind !== "instruction" || !next.operands.includes(number)) return false;
  const isPure = instructionsOf(loop.blocks).every(({ opcode }) => opcode !== "load" && opcode !== "store");
  return isPure && DROPS_BIT(next.opcode);
}

/** The innermost loop in which a value changes, and whether it does so in step with that loop's counter. */
interface Motion {
  readonly loop: Loop;
  readonly isLinear: boolean;
}

class Appraiser {
  /** How often a block runs for one iteration: as written, and in lanes, which take both arms of every branch. */
  private readonly frequency = new Map<BasicBlock, number>();
  private readonly repeats = new Map<Loop, number>();
  private readonly motions = new Map<Value, Motion>();
  private readonly working: readonly Instruction[];
  private readonly dataBits: number;

  constructor(
    private readonly shapes: Shapes,
    private readonly machine: Machine,
  ) {
    this.working = shapes.instructions.filter((step) => !(step.opcode === "call" && isHint(step)));
    const data = this.working.filter((step) => shapes.varies(step) && shapes.isData(step) && !this.isAddress(step));
    const weigh = (bits: number): number => data.filter((step) => this.bitsOf(step) === bits).length;
    this.dataBits = [64, 32, 16].find((bits) => weigh(bits) > data.length / 5) ?? (weigh(8) > 0 ? 8 : 32);
    for (const loop of shapes.root.preorder()) {
      const spread = shapes.ragged.has(loop) ? 1 / OCCUPANCY : 1;
      const outer = (loop.parent && this.repeats.get(loop.parent)) ?? 1;
      this.repeats.set(loop, loop === shapes.root ? 1 : outer * this.tripsOf(loop) * spread);
    }
    for (const step of this.working) this.noteMotion(step);
    for (const block of shapes.root.blocks) this.frequency.set(block, this.findFrequency(block));
  }

  private tripsOf(loop: Loop): number {
    const known = constantTrips(loop) ?? NOMINAL_TRIPS;
    return this.shapes.divergent.has(loop) ? Math.min(known, NOMINAL_TRIPS) : known;
  }

  /** Each arm of a branch is as likely as the other. */
  private findFrequency(block: BasicBlock): number {
    const { shapes, frequency } = this;
    if (block === shapes.root.header) return 1;
    const loop = shapes.loopOf(block.terminator);
    const taken = (from: BasicBlock): number => {
      let own = shapes.loopOf(from.terminator);
      if (own.contains(block))
        return (frequency.get(from) ?? 0) / from.successors.filter((to) => own.contains(to)).length;
      while (own.parent !== null && !own.parent.contains(block)) own = own.parent;
      return (frequency.get(own.header) ?? 0) / this.tripsOf(own) / Math.max(1, shapes.exitsOf(own).length);
    };
    const entered = block.predecessors.reduce((sum, from) => sum + taken(from), 0);
    return loop.header === block ? entered * this.tripsOf(loop) : entered;
  }

  private isAddress(step: Instruction): boolean {
    return (
      step.opcode === "getelementptr" ||
      (step.instructionUsers.every(({ opcode }) => opcode === "getelementptr") &&
        step.hasUses &&
        step.opcode !== "load")
    );
  }

  /** A comparison or a conversion works at the width of its operand, if that is wider. */
  private bitsOf(step: Instruction): number {
    const sizeOf = ({ type }: Value): number =>
      type.kind === "int" || type.kind === "float" || type.kind === "ptr"
        ? step.fn.module.dataLayout.sizeInBits(type)
        : 0;
    const isWidening = step.opcode === "load" || step.opcode === "call" || step.operandCount === 0;
    return Math.max(sizeOf(step), isWidening ? 0 : sizeOf(step.operand(0)));
  }

  private costOf(instruction: Instruction): OperationCost {
    const { type } = instruction;
    const operands = instruction.operands.map((value): Operation => ({ kind: "invariant", type: value.type, value }));
    return costOf(
      { kind: "compute", type, instruction, operands, speculatable: true },
      this.bitsOf(instruction),
      this.machine,
    );
  }

  private isConditional({ block }: Instruction): boolean {
    const { shapes } = this;
    const { dominators } = shapes.exits.loops;
    for (
      let [inner, loop] = [block, shapes.loopOf(block.terminator)];
      ;
      [inner, loop] = [loop.header, loop.parent ?? loop]
    ) {
      if (shapes.divergent.has(loop) || !dominators.dominates(inner, loop.latch() ?? inner)) return true;
      if (loop === shapes.root) return false;
    }
  }

  private scalarCycles(step: Instruction): number {
    const { shapes } = this;
    const loop = shapes.loopOf(step);
    if (step.opcode === "phi" || (this.isAddress(step) && step.info.class !== "binary")) return 0;
    // LLVM folds into addresses what steps with a counter, and hoists what is fixed.
    if (this.motions.get(step)?.isLinear || (step.opcode !== "store" && this.homeOf(step) !== loop)) return 0;
    if (loop === shapes.root && !shapes.varies(step) && step.type.kind !== "void") return 0;
    if (step.isTerminator) {
      if (!shapes.isData(step.operand(0))) return step.successors.length > 1 ? 0.5 : 0;
      if (step.successors.some(isFlattened)) return 0.5;
      const ends = shapes.exitsOf(loop).some(({ from }) => from === step.block);
      // Each loop that ends on data mispredicts its end, and other branches on data one time in eight.
      return 0.5 + (ends ? MISPREDICTION / this.tripsOf(loop) : (Number(shapes.varies(step)) * MISPREDICTION) / 8);
    }
    if (step.opcode === "store") return 1;
    if (step.opcode !== "load") return this.costOf(step).scalar;
    // Where a branch picks a search's next place, no recurrence shows that each load has to wait for the one before.
    const isSearch = (part: Instruction): boolean =>
      isOpcode(part, "phi") &&
      part.block === loop.header &&
      shapes.divergent.has(loop) &&
      shapes.sliceOf(part.incomingValueFor(loop.latch() ?? loop.header), loop).some(isMerge);
    const isMerge = (part: Instruction): boolean => part.opcode === "phi" && part.block !== loop.header;
    return shapes.isData(step.pointer) && shapes.sliceOf(step.pointer, loop).some(isSearch) ? LOAD_LATENCY : 0.5;
  }

  /** The share of an inner loop's scalar time that is left once LLVM has vectorised or replaced it, if it plainly will. */
  private shareAfterLlvm(loop: Loop): number {
    const { shapes, machine } = this;
    if (!loop.isInnermost || machine.automaticVectorBits === 0) return 1;
    if (shapes.divergent.has(loop)) return countsBits(loop) ? 0 : 1;
    const own = new Shapes(loop, shapes.exits);
    const isPlain = (step: Instruction): boolean => {
      if (own.isOrdered(step)) return false;
      if (step.opcode !== "load" && step.opcode !== "store")
        return step.opcode !== "call" || isHint(step) || isCheapCall(step);
      return (
        !own.varies(step.pointer) ||
        Math.abs(own.stride(step.pointer)) === step.fn.module.dataLayout.storeSize(step.accessType)
      );
    };
    const isVectorised = own.leaders.size === 0 && own.instructions.every(isPlain) && !stopsVectoriser(loop);
    return isVectorised ? Math.min(1, (VECTOR_OVERHEAD * this.dataBits) / machine.automaticVectorBits) : 1;
  }

  /** For each lane. */
  private accessCycles(access: LoadInst | StoreInst): number {
    const { shapes, machine } = this;
    const { pointer } = access;
    const bits = 8 * access.fn.module.dataLayout.storeSize(access.accessType);
    const share = Math.max(bits, this.dataBits) / machine.vectorBits;
    if (shapes.isPrivate(pointer))
      return share * (shapes.isData(pointer) ? 1.5 * (choicesFor(access) ?? Number.POSITIVE_INFINITY) : 1);
    const isMasked = this.isConditional(access);
    if (Math.abs(shapes.stride(pointer)) === bits / 8) return isMasked && bits < machine.maskedBits ? BRANCHED : share;
    const permutations =
      access.opcode === "load" && permutationsFor(underlyingObject(pointer), access.type, access.align, machine);
    if (permutations && shapes.isData(pointer)) return permutingCost(permutations) / 2 / PERMUTED.lanes;
    const hasGathers = machine.vectorBits >= 512 && bits >= 32;
    // Lanes with pointers of their own take twice the registers, and each is tested against all that the loop writes.
    const hasIndices = !shapes.varies(underlyingObject(pointer));
    if (shapes.isData(pointer) && access.opcode === "load")
      return hasGathers && hasIndices ? GATHERED[bits > 32 ? "wide" : "narrow"] : PIECED_TOGETHER;
    return isMasked && !hasGathers ? BRANCHED : PIECED_TOGETHER;
  }

  private laneCycles(step: Instruction, lanes: number): number {
    const { shapes, machine } = this;
    const isAccess = step.opcode === "load" || step.opcode === "store";
    if (shapes.leaders.has(step)) return 0;
    if (shapes.isOrdered(step))
      return shapes.loopOf(step) === shapes.root ? 0.5 + this.scalarCycles(step) : Number.POSITIVE_INFINITY;
    if (isAccess && (shapes.varies(step.pointer) || shapes.isPrivate(step.pointer))) return this.accessCycles(step);
    if (!shapes.varies(step) || (!shapes.isData(step) && this.isAddress(step))) return this.scalarCycles(step) / lanes;
    const bits = this.bitsOf(step);
    const share = (bits > 1 && !this.isAddress(step) ? bits : this.dataBits) / machine.vectorBits;
    if (step.opcode === "phi") return 0.5 * share * (step.operandCount - 1);
    if (step.isTerminator) return share;
    const { scalar, vector } = this.costOf(step);
    if (vector === undefined) return scalar + PIECED_TOGETHER;
    return vector * share;
  }

  /** The vectors that an inner loop keeps in registers: those that it carries, and those that it reads from outside. */
  private pressureOf(loop: Loop): number {
    const { shapes } = this;
    const inputs = loop.blocks.flatMap(({ instructions }) =>
      instructions.flatMap((step) =>
        step.opcode === "phi" ? [] : step.operands.filter((input) => loop.isInvariant(input)),
      ),
    );
    return [...new Set([...inputs, ...loop.header.phis])].filter(
      (value) => shapes.varies(value) && shapes.isData(value),
    ).length;
  }

  /** Several vectors at once hide each other's latency. What they spill costs little, until it is most of what they hold. */
  private lanes(register: number, mostLanes: number): number {
    const { shapes, machine, working } = this;
    const inner = shapes.root.preorder().filter((loop) => loop.isInnermost && loop !== shapes.root);
    const pressure = Math.max(0, ...inner.map((loop) => this.pressureOf(loop)));
    const busy = (loop: Loop): number =>
      working.reduce((sum, step) => sum + (loop.contains(step) ? register * this.laneCycles(step, register) : 0), 0);
    // The prices are cautious: a vector's step takes about half of them.
    const isWaiting = inner.some((loop) => this.recurrenceOf(loop) > 2 * busy(loop));
    const fits = (vectors: number): boolean =>
      vectors * (pressure + 1) <= (vectors > 4 ? 1.5 : 2.5) * machine.vectorRegisters &&
      vectors * working.length <= LARGEST_TILE;
    const few = machine.vectorBits >= 512 ? [1] : [2];
    const vectors = (machine.isShortOfStack ? few : isWaiting ? [8, 4, 2] : [4, 2]).find(fits) ?? 1;
    // A call of libm has a long latency and often a mispredicted repair, which more lanes share.
    const callsLibm = working.some((step) => libmFunctionOf(step, machine));
    const least = callsLibm && !machine.isShortOfStack ? Math.max(32, 4 * register) : 1;
    const most = Math.min(mostLanes, 2 ** Math.floor(Math.log2(constantTrips(shapes.root) ?? MOST_LANES)));
    return Math.min(most, pragmasOf(shapes.root).staysRolled ? register : Math.max(least, vectors * register));
  }

  /** The longest that a loop's variable takes to come round. */
  private recurrenceOf(loop: Loop, phis = loop.header.phis): number {
    const own = this.working.filter((step) => this.shapes.loopOf(step) === loop);
    const roundTrip = (phi: PhiInst): number => {
      const ready = new Map<Value, number>([[phi, 0]]);
      for (const step of own) {
        const inputs = step.operands.flatMap((operand) => ready.get(operand) ?? []);
        if (inputs.length === 0 || loop.header.phis.includes(step as PhiInst)) continue;
        const latency = step.opcode === "load" ? LOAD_LATENCY : step.opcode === "phi" ? 0 : this.costOf(step).latency;
        ready.set(step, Math.max(...inputs) + latency);
      }
      return Math.max(...phi.operands.map((next) => ready.get(next) ?? 0));
    };
    return Math.max(0, ...phis.map(roundTrip));
  }

  /** What the original waits for the recurrences of its inner loops. Behind a mispredicted end, the next run cannot overlap them. */
  private stalls(shares: ReadonlyMap<Loop, number>): number {
    const { shapes, frequency } = this;
    return shapes.root
      .preorder()
      .slice(1)
      .reduce((sum, loop) => {
        const own = this.working.filter((step) => loop.contains(step));
        const busy = own.reduce(
          (cycles, step) => cycles + (frequency.get(step.block) ?? 0) * this.scalarCycles(step),
          0,
        );
        const waiting = Math.max(0, (frequency.get(loop.header) ?? 0) * this.recurrenceOf(loop) - busy);
        return sum + (shapes.divergent.has(loop) ? 1 : EXPOSED) * waiting * (shares.get(loop) ?? 1);
      }, 0);
  }

  /** The recurrences that run ahead take as long as their latency or their work, with a store for what each hands on. */
  private leadCycles(): number {
    const { root, accumulators, leaders } = this.shapes;
    const phis = accumulators.filter((phi) => leaders.has(phi));
    const work = [...leaders].reduce((sum, step) => sum + this.scalarCycles(step), phis.length);
    return Math.max(this.recurrenceOf(root, phis), work);
  }

  /** Notes in which loop a step's value changes, and how. Its operands have been noted. */
  private noteMotion(step: Instruction): void {
    const { shapes, motions } = this;
    const own = shapes.loopOf(step);
    if (step.opcode === "phi" || !isSpeculatable(step)) {
      const isCounter = step.opcode === "phi" && step.block === own.header && stepOf(step, own) !== undefined;
      motions.set(step, { loop: own, isLinear: isCounter });
      return;
    }
    const inputs = step.operands.flatMap((operand) => motions.get(operand) ?? []);
    const loop = this.innermostOf(step, inputs);
    motions.set(step, {
      loop,
      isLinear: LINEAR(step.opcode) && inputs.every((input) => input.isLinear || input.loop !== loop),
    });
  }

  private innermostOf(step: Instruction, inputs: readonly Motion[]): Loop {
    const { root } = this.shapes;
    let loop = this.shapes.loopOf(step);
    while (loop !== root && !inputs.some((input) => loop.contains(input.loop))) loop = loop.parent ?? root;
    return loop;
  }

  /** The loop that does a step in effect. Within the others, its value or its address is fixed, and it stays in a register. */
  private homeOf(step: Instruction): Loop {
    const { shapes, motions } = this;
    const isAccess = step.opcode === "load" || step.opcode === "store";
    if (!isAccess || shapes.isData(step.pointer) || shapes.isPrivate(step.pointer))
      return motions.get(step)?.loop ?? shapes.loopOf(step);
    return this.innermostOf(step, [motions.get(step.pointer) ?? []].flat());
  }

  prospect(mostLanes: number): Prospect {
    const { shapes, working } = this;
    const full = this.machine.vectorBits / this.dataBits;
    const lanes = this.lanes(full, mostLanes);
    const total = (cycles: (step: Instruction) => number): number =>
      working.reduce((sum, step) => sum + cycles(step), 0);
    const inner = shapes.root.preorder().slice(1);
    const shares = new Map(inner.map((loop) => [loop, this.shareAfterLlvm(loop)]));
    const runs = (step: Instruction): number =>
      (this.frequency.get(step.block) ?? 0) * (shares.get(shapes.loopOf(step)) ?? 1);
    // A sum in order takes its latency either way, and the rest of the work runs beside it.
    const sums = shapes.accumulators.filter((phi) => shapes.isOrdered(phi));
    const chain = this.recurrenceOf(shapes.root, sums);
    const written = Math.max(chain, this.stalls(shares) + total((step) => runs(step) * this.scalarCycles(step)));
    const hoisted = new Set(inner.flatMap((loop) => hoistableLoads(loop, shapes)));
    const homeOf = (step: Instruction): Loop => (hoisted.has(step) && shapes.loopOf(step).parent) || this.homeOf(step);
    const searches = [...shapes.ragged].filter((loop) =>
      working.some(
        (step) =>
          step.opcode === "load" &&
          loop.contains(step) &&
          shapes.isScattered(step.pointer) &&
          !shapes.isPrivate(step.pointer),
      ),
    );
    const inLanes = Math.max(
      total((step) => (this.repeats.get(homeOf(step)) ?? 1) * this.laneCycles(step, lanes)),
      ...searches.map((loop) => SEARCH_STEP * (this.repeats.get(loop) ?? 1)),
    );
    const lead = this.leadCycles();
    const depth = Math.max(
      0,
      ...[...shapes.ragged].map((loop) => [...shapes.ragged].filter((outer) => outer.contains(loop)).length),
    );
    const register = Math.min(full, lanes);
    // Where a branch mostly skips the sum, the original does little, while ours still selects in each iteration.
    const isSkipped = working.some(
      (step) => step.type.kind === "float" && shapes.isOrdered(step) && this.isConditional(step),
    );
    const idle = total((step) =>
      this.isConditional(step) ? 0 : step.isTerminator ? 0.5 : runs(step) * this.scalarCycles(step),
    );
    const losesIfIdle = isSkipped && inner.length === 0 && idle < chain + SELECT_LATENCY;
    return {
      gain: register < 2 || losesIfIdle ? 0 : (written / (Math.max(chain, inLanes) + lead)) * (register / full),
      lanes,
      register,
      occupancy: OCCUPANCY ** depth,
      cycles: written,
    };
  }
}

export function appraise(shapes: Shapes, machine: Machine, mostLanes: number = MOST_LANES): Prospect {
  return new Appraiser(shapes, machine).prospect(mostLanes);
}
