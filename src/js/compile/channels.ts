/**
 * The channels of a pixel as lanes (Larsen and Amarasinghe, "Exploiting superword level parallelism", 2000). It is for
 * an innermost loop that treats three or four neighbouring elements alike, where the iterations cannot run in step: in
 * a warp, a recursive filter, or resizing by a table of taps.
 */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type BasicBlock,
  constPoison,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i64,
  isCompare,
  isConstant,
  type PhiInst,
  type Value,
  vectorType,
} from "../../ir/index.ts";
import { blockOfUse } from "../../transforms/edit/ssa.ts";
import { inputsOf, isLanewise, lengthOf, redone } from "../../wasm/lanewise.ts";
import type { Exit } from "../runtime/contract.ts";
import { type Access, distance, isAccess, mayPass, sizeOf } from "./places.ts";
import { runsOf } from "./runs.ts";

/** One operation in each channel. */
type Pack = readonly Instruction[];

const WIDTHS = [4, 3];
const MAX_PACKS = 100;
const MAX_INSTRUCTIONS = 1000;
/** Putting lanes together from scalars costs what so many packed operations save. */
const GATHER_COST = 2;

const isShared = (values: readonly Value[]): boolean => values.every((value) => value === values[0]);

/** Lanes of 64-bit integers, addresses, and shifts by different amounts would be computed one by one. */
function paysInLanes(pack: Pack): boolean {
  const [first] = pack;
  const isWide =
    [first, ...inputsOf(first)].some(({ type }) => type === i64) && !/^(bitcast|trunc)$/.test(first.opcode);
  const isRagged = /sh[lr]/.test(first.opcode) && !isShared(pack.map((step) => step.operand(1)));
  const hasFlag = first.opcode === "call" && first.intrinsic === "abs";
  return isLanewise(first) && !isWide && !isRagged && !hasFlag && !/[su]div|rem|getelementptr/.test(first.opcode);
}

function areAlike(a: Instruction, b: Instruction): boolean {
  const detail = (step: Instruction): unknown =>
    isCompare(step) ? step.predicate : step.opcode === "call" && step.callee;
  return (
    a.opcode === b.opcode && a.type === b.type && detail(a) === detail(b) && a.operand(0).type === b.operand(0).type
  );
}

class Packer {
  /** By their first lanes. */
  private readonly packs = new Map<Value, Pack>();
  private readonly taken = new Set<Value>();
  private readonly steps: readonly Instruction[];
  private readonly order = new Map<Value, number>();
  /** The first block of each block's run. */
  private readonly runs = new Map<BasicBlock, BasicBlock>();

  constructor(
    private readonly loop: Loop,
    exits: readonly Exit[],
  ) {
    for (const run of runsOf(loop.blocks, exits)) for (const block of run) this.runs.set(block, run[0]);
    this.steps = [...this.runs.keys()].flatMap(({ instructions }) => instructions);
    for (const [at, step] of this.steps.entries()) this.order.set(step, at);
  }

  private positionOf(step: Instruction): number {
    return this.order.get(step) ?? -1;
  }

  /** The lane at whose place the vector instruction goes. */
  private lastOf(pack: Pack): Instruction {
    return pack.reduce((a, b) => (this.positionOf(a) > this.positionOf(b) ? a : b));
  }

  private mayMerge(accesses: readonly Access[]): boolean {
    const end = this.positionOf(this.lastOf(accesses));
    return accesses.every(
      (access, lane) =>
        access.accessType.kind !== "ptr" &&
        distance(accesses[0], access) === lane * sizeOf(access) &&
        this.steps.slice(this.positionOf(access) + 1, end + 1).every((step) => mayPass(access, step)),
    );
  }

  private isPackable(values: readonly Value[]): values is Pack {
    const isFree = (value: Value): value is Instruction => this.order.has(value) && !this.taken.has(value);
    if (!values.every(isFree) || new Set(values).size < values.length || this.packs.size === MAX_PACKS) return false;
    const [first] = values;
    if (
      first.operandCount === 0 ||
      !values.every((step) => areAlike(first, step) && this.runs.get(step.block) === this.runs.get(first.block))
    )
      return false;
    if (first.opcode === "phi")
      return values.every(({ block }) => block === this.loop.header) && first.type.kind !== "ptr" && first.type !== i64;
    return values.every(isAccess) ? this.mayMerge(values) : paysInLanes(values);
  }

  private has(values: readonly Value[]): boolean {
    const pack = this.packs.get(values[0]);
    return pack?.length === values.length && pack.every((step, lane) => step === values[lane]);
  }

  /** For each input that is to be a vector, its lanes. Of a phi, only what comes round the loop. */
  private inputsOf(pack: Pack): (readonly Value[])[] {
    const lanes = pack.map((step) => {
      if (step.opcode === "phi") return [step.incomingValueFor(this.loop.latch() ?? step.block)];
      return step.opcode === "load" ? [] : step.opcode === "store" ? [step.value] : inputsOf(step);
    });
    return lanes[0].map((_, at) => lanes.map((inputs) => inputs[at]));
  }

  /** Takes a seed with all that is alike before and after it, if that pays. */
  private grow(seed: readonly Value[]): void {
    const added: Pack[] = [];
    const add = (values: readonly Value[]): void => {
      if (!this.isPackable(values)) return;
      added.push(values);
      this.packs.set(values[0], values);
      for (const value of values) this.taken.add(value);
    };
    const usersLike = (user: Instruction, pack: Pack): Value[] =>
      pack.flatMap(
        (step) =>
          step.instructionUsers.find(
            (other) => areAlike(user, other) && other.operands.indexOf(step) === user.operands.indexOf(pack[0]),
          ) ?? [],
      );
    add(seed);
    for (const pack of added) {
      this.inputsOf(pack).forEach(add);
      for (const users of pack[0].instructionUsers.map((user) => usersLike(user, pack)))
        if (users.length === pack.length) add(users);
    }
    const inputs = added.flatMap((pack) => this.inputsOf(pack));
    const gathers = inputs.filter((values) => !this.has(values) && !isShared(values) && !values.every(isConstant));
    const work = added.filter(([first]) => first.opcode !== "phi");
    if (work.some(([first]) => isAccess(first)) && work.length > GATHER_COST * (gathers.length + 1)) return;
    for (const pack of added) {
      this.packs.delete(pack[0]);
      for (const step of pack) this.taken.delete(step);
    }
  }

  /** Looks for packs, from variables and from stores that stand in a row. */
  find(): readonly Pack[] {
    const { loop, steps } = this;
    if (!loop.preheader() || !loop.latch() || steps.length > MAX_INSTRUCTIONS || steps.some(lengthOf)) return [];
    for (const seeds of [loop.header.phis, steps.filter((step) => step.opcode === "store" && !lengthOf(step.value))])
      for (const width of WIDTHS)
        for (let start = 0; start + width <= seeds.length; start++) this.grow(seeds.slice(start, start + width));
    return [...this.packs.values()];
  }

  /** It leaves dead code behind. */
  rewrite(dominators: DominatorTree): void {
    const b = new IRBuilder();
    const vectors = new Map<Value, Value>();
    const vectorOf = (values: readonly Value[]): Value => {
      const packed = this.has(values) ? vectors.get(values[0]) : undefined;
      if (packed || isShared(values)) return packed ?? b.splat(values.length, values[0]);
      const empty: Value = constPoison(vectorType(values.length, values[0].type));
      return values.reduce((vector, value, lane) => b.insertElement(vector, value, lane), empty);
    };
    const phis = [...this.packs.values()].filter((pack): pack is readonly PhiInst[] => pack[0].opcode === "phi");
    const others = [...this.packs.values()].filter(([first]) => first.opcode !== "phi");
    for (const pack of phis) vectors.set(pack[0], b.before(pack[0]).phi(vectorType(pack.length, pack[0].type)));
    for (const pack of others.sort((x, y) => this.positionOf(this.lastOf(x)) - this.positionOf(this.lastOf(y)))) {
      const [first] = pack;
      b.before(this.lastOf(pack));
      const inputs = this.inputsOf(pack).map(vectorOf);
      if (first.opcode === "store") b.store(inputs[0], first.pointer, { align: 1 });
      else {
        const type = vectorType(pack.length, first.type);
        vectors.set(
          first,
          first.opcode === "load" ? b.load(type, first.pointer, { align: 1 }) : redone(b, first, type, inputs),
        );
      }
    }
    for (const pack of phis)
      for (const block of this.loop.header.predecessors) {
        b.beforeTerminator(block);
        (vectors.get(pack[0]) as PhiInst).addIncoming(vectorOf(pack.map((phi) => phi.incomingValueFor(block))), block);
      }
    for (const pack of [...phis, ...others]) this.replace(pack, vectors.get(pack[0]), dominators);
    for (const step of others.flat()) if (step.opcode === "store") step.erase();
  }

  /** Moves the arithmetic on the first lanes, such as packing them into a word, to where the last is ready. */
  private delayUsers(pack: Pack, vector: Instruction): void {
    const earlier = vector.block.instructions.slice(0, vector.block.instructions.indexOf(vector));
    const users = new Set<Value>();
    for (const step of earlier) {
      const usesLane = !this.taken.has(step) && step.operands.some((input) => pack.includes(input as Instruction));
      if (!usesLane && !step.operands.some((input) => users.has(input))) continue;
      if (this.taken.has(step) || !isLanewise(step)) return;
      users.add(step);
    }
    for (const step of earlier.filter((step) => users.has(step)).reverse()) step.insertBefore(vector.next ?? vector);
  }

  /** A use that still comes before the vector keeps its scalar. */
  private replace(pack: Pack, vector: Value | undefined, dominators: DominatorTree): void {
    if (vector?.kind !== "instruction") return;
    if (vector.opcode !== "phi") this.delayUsers(pack, vector);
    const b = new IRBuilder();
    const isAfter = (user: Instruction, block: BasicBlock): boolean =>
      block !== vector.block
        ? dominators.dominates(vector.block, block)
        : user.opcode === "phi" || block.instructions.indexOf(user) > block.instructions.indexOf(vector);
    for (const [lane, step] of pack.entries())
      for (const use of [...step.uses]) {
        const [user, block] = [use.user as Instruction, blockOfUse(use)];
        if (block && isAfter(user, block))
          use.set((user.opcode === "phi" ? b.beforeTerminator(block) : b.before(user)).extractElement(vector, lane));
      }
  }
}

/** Whether a loop sums some channels. It is then better off without the optimiser, whose lanes would need a long loop. */
export function hasChannels(loop: Loop, exits: readonly Exit[]): boolean {
  const packs = loop.isInnermost ? new Packer(loop, exits).find() : [];
  return packs.some(([first]) => first.opcode === "phi") && !packs.some(([first]) => first.opcode === "store");
}

/** Says whether any loop has changed. What it leaves behind is dead code. */
export function packChannels(fn: IRFunction, exits: readonly Exit[]): boolean {
  const loops = new LoopInfo(new DominatorTree(fn));
  const changed = loops.preorder().filter((loop) => {
    const packer = loop.isInnermost ? new Packer(loop, exits) : undefined;
    const isWorthwhile = Boolean(packer?.find().length);
    if (isWorthwhile) packer?.rewrite(loops.dominators);
    return isWorthwhile;
  });
  return changed.length > 0;
}
