/**
 * A copy of a loop that is rewritten until the model can hold it. It never runs: it is there to be modelled and to have
 * a fast version written beside it, and then it is erased. The loop itself stays as it was, for when that gives up.
 *
 *     preheader -> fast version --(finished)--> exit
 *                       \--(refused, or gave up)--> the loop, from iteration `resume` --/
 */

import { DominatorTree, hasSideEffects, type Loop, LoopInfo, underlyingObject } from "../../analysis/index.ts";
import { permutationsFor } from "../../analysis/tables.ts";
import {
  type AllocaInst,
  type BasicBlock,
  constBool,
  constInt,
  constZero,
  type Instruction,
  type IntType,
  IRBuilder,
  type IRFunction,
  i1,
  i64,
  isOpcode,
  type LoadInst,
  type StoreInst,
  type Value,
} from "../../ir/index.ts";
import type { Machine } from "../../target/machine.ts";
import { keepOnlySuccessor, removeUnreachableBlocks } from "../../transforms/edit/cfg.ts";
import { cloneBlocks, type ValueMap } from "../../transforms/edit/clone.ts";
import { splitEdge } from "../../transforms/edit/split.ts";
import { closeValues } from "../../transforms/lcssa.ts";
import { advanced, stepOf } from "../../transforms/unrolling/counters.ts";
import { scopsAmong } from "../find.ts";
import { Exits } from "../flow/exits.ts";
import { isBlockOperation, takesAnyOperands } from "../flow/screen.ts";
import type { Scop } from "../model.ts";
import { flagLoop } from "./flags.ts";
import { hoistLoads } from "./hoisting.ts";
import { markLeaders } from "./leaders.ts";
import { choicesFor, chooseAmong, markLookUps, narrowedTests } from "./look-ups.ts";
import { eraseMarkers, mark, markerOf } from "./markers.ts";
import { Shapes } from "./shapes.ts";

export interface TwinOptions {
  readonly machine: Machine;
  readonly flagType: IntType;
  /** Whether it may read where the model cannot bound, and give up if that is written. */
  readonly mayLookUp: boolean;
  /** Whether its error exits only guard accesses to a sandbox, so that lanes may run past one before it is noticed. */
  readonly hasSoftErrors: boolean;
}

/** How many of the modeller's objections are met, one attempt at a time. */
const MOST_OBJECTIONS = 6;

const isAccess = (access: Instruction): access is LoadInst | StoreInst =>
  access.opcode === "load" || access.opcode === "store";

export function shapesAt(header: BasicBlock): Shapes {
  const loops = new LoopInfo(new DominatorTree(header.fn));
  return new Shapes(loops.loopOf(header) as Loop, new Exits(loops));
}

/** The slots that only the loop uses. Each needs a copy too, or it would not be private to the twin. */
function ownSlots({ instructions, root }: Shapes): AllocaInst[] {
  const slots = instructions.flatMap(({ operands }) => operands.filter((slot) => isOpcode(slot, "alloca")));
  return [...new Set(slots)].filter(
    (slot) => !root.contains(slot) && slot.instructionUsers.every((user) => root.contains(user)),
  );
}

export class Twin {
  private readonly fn: IRFunction;
  private readonly original: Shapes;
  private readonly preheader: BasicBlock;
  private readonly header: BasicBlock;
  /** Where the twin ends. */
  private readonly end: BasicBlock;
  /** The first iteration that the fast version has left to do, or -1. */
  private readonly resume: AllocaInst;
  private readonly slots: AllocaInst[];
  private shapes: Shapes;

  /** The loop at `header` must be counted. */
  constructor(
    header: BasicBlock,
    private readonly options: TwinOptions,
  ) {
    this.fn = header.fn;
    const { instructions, exits } = shapesAt(header);
    closeValues(instructions, exits.loops);
    this.original = new Shapes(exits.loops.loopOf(header) as Loop, exits);
    const { root } = this.original;
    const [exit] = this.original.exitsOf(root);
    this.preheader = root.preheader() as BasicBlock;
    const builder = new IRBuilder().atStart(this.fn.entry);
    this.resume = builder.alloca(i64, "lw.resume");
    const map: ValueMap = new Map(ownSlots(this.original).map((slot) => [slot, builder.insert(slot.clone())]));
    this.slots = [...map.values()] as AllocaInst[];

    const entry = this.fn.addBlock("twin", header);
    map.set(this.preheader, entry);
    const copies = cloneBlocks(root.blocks, this.fn, map, header);
    const copyOf = (block: BasicBlock): BasicBlock => copies[root.blocks.indexOf(block)];
    for (const phi of root.exitBlocks().flatMap(({ phis }) => phis))
      for (const { value, block } of phi.incoming)
        if (root.contains(block)) phi.addIncoming(map.get(value) ?? value, copyOf(block));
    this.header = copyOf(header);
    this.end = splitEdge(copyOf(exit.from), exit.to, "twin.end");
    builder.debugLoc = header.terminator.debugLoc;
    builder.atEnd(entry).br(this.header);
    this.preheader.terminator.erase();
    builder.atEnd(this.preheader).condBr(constBool(true), entry, header);
    this.shapes = shapesAt(this.header);
  }

  /** With nothing carried from one iteration to the next, the loop can take over at any of them. */
  private get isResumable(): boolean {
    const { original } = this;
    return original.leaders.size === 0 && !original.instructions.some((instruction) => original.isOrdered(instruction));
  }

  private refresh(): void {
    this.shapes = shapesAt(this.header);
  }

  private markIterations(): void {
    const { header, shapes } = this;
    const { root } = shapes;
    const [preheader, latch] = [root.preheader() as BasicBlock, root.latch() as BasicBlock];
    const builder = new IRBuilder(latch.terminator);
    let number: Value = constZero(i64);
    if (this.isResumable) {
      const phi = builder.atStart(header).phi(i64, [{ value: number, block: preheader }], "iteration");
      phi.addIncoming(builder.beforeTerminator(latch).add(phi, constInt(i64, 1)), latch);
      number = phi;
    }
    const isEffect = (step: Instruction): boolean => hasSideEffects(step) || markerOf(step) !== undefined;
    const testsFirst =
      shapes.exitsOf(root)[0].from === header && latch !== header && !header.instructions.some(isEffect);
    const body = header.successors.find((block) => root.contains(block)) as BasicBlock;
    const opening = testsFirst ? splitEdge(header, body, "iteration") : header;
    markLeaders(shapes, opening);
    builder.atStart(opening);
    const writes = shapes.instructions.some(
      (store) => (store.opcode === "store" && !shapes.isPrivate(store.pointer)) || isBlockOperation(store),
    );
    mark(builder, "iteration", i1, [number, this.resume, constBool(this.isResumable || !writes)]);
  }

  /** Whether lanes may come to an error exit and only then give up. A division or an ordered load might be moved above its test. */
  private get mayRequire(): boolean {
    const { hasSoftErrors, mayLookUp } = this.options;
    const mayTrap = (step: Instruction): boolean =>
      step.opcode === "load" ? this.original.isOrdered(step) : step.info.class === "binary" && !takesAnyOperands(step);
    return hasSoftErrors && mayLookUp && !this.original.instructions.some(mayTrap);
  }

  /** Turns an error exit into a test that gives up. Returns the block that follows it, if that is what it was. */
  private require(branch: Instruction): BasicBlock | undefined {
    const { root, exits } = this.shapes;
    if (branch.opcode !== "br" || branch.condition === null) return undefined;
    const onward = branch.successors.find((to) => root.contains(to));
    if (onward === undefined || !branch.successors.some((to) => !root.contains(to) && exits.isError(to)))
      return undefined;
    const builder = new IRBuilder(branch);
    const condition = onward === branch.trueTarget ? branch.condition : builder.not(branch.condition);
    for (const test of narrowedTests(builder, condition, this.shapes)) mark(builder, "require", i1, [test]);
    keepOnlySuccessor(branch.block, onward);
    return onward;
  }

  private markRequirements(): void {
    const { shapes } = this;
    for (const { terminator } of shapes.root.exitingBlocks()) if (shapes.isData(terminator)) this.require(terminator);
  }

  /** Removes what the modeller objects to, if that is a load or a bounds check. */
  private mend(objection: Instruction): boolean {
    const guarded = this.mayRequire ? this.require(objection) : undefined;
    // Only a look-up is sure to stay below its test.
    const loads = (guarded?.instructions ?? [objection]).filter(
      (load): load is LoadInst => load.opcode === "load" && !isOpcode(underlyingObject(load.pointer), "alloca"),
    );
    markLookUps(loads, this.shapes);
    return guarded !== undefined || loads.length > 0;
  }

  /** Makes data of the branches on the lanes' counter, so that all the lanes go through one copy of each statement. */
  private hideLaneConditions(): void {
    const { shapes } = this;
    for (const block of shapes.root.blocks) {
      const { terminator } = block;
      const condition = terminator.operand(0);
      if (shapes.loopOf(terminator).isExiting(block) || !shapes.varies(condition) || shapes.isData(condition)) continue;
      terminator.operandUses[0].set(new IRBuilder(terminator).freeze(condition));
    }
  }

  private hoist(): void {
    for (const { header } of this.shapes.root.preorder().slice(1))
      if (hoistLoads(this.shapes.exits.loops.loopOf(header) as Loop, this.shapes)) this.refresh();
  }

  private flagLoops(): void {
    for (;;) {
      const { shapes } = this;
      const loop = shapes.root.preorder().findLast((inner) => shapes.divergent.has(inner));
      if (loop === undefined) return;
      flagLoop(loop, shapes, this.options.flagType);
      this.refresh();
    }
  }

  private rewriteAccesses(): void {
    const { shapes } = this;
    const accesses = shapes.instructions.filter(isAccess).filter(({ pointer }) => shapes.isData(pointer));
    const isInRegisters = ({ pointer, type, align }: LoadInst): boolean =>
      permutationsFor(underlyingObject(pointer), type, align, this.options.machine) !== undefined;
    const isLookUp = (load: LoadInst | StoreInst): load is LoadInst =>
      load.opcode === "load" &&
      (this.mayRequire || shapes.isLookedUp(load.pointer)) &&
      !shapes.isOrdered(load) &&
      !isInRegisters(load);
    const choices = accesses.filter(({ pointer }) => shapes.isPrivate(pointer));
    const others = accesses.filter((access) => !choices.includes(access));
    if (this.options.mayLookUp) markLookUps(others.filter(isLookUp), shapes);
    for (const access of choices) {
      const count = choicesFor(access);
      if (count !== undefined) chooseAmong(access, count);
    }
  }

  /** Rewrites the twin, and models it if that is then possible. */
  model(): Scop | undefined {
    const hasOpenLoop = [...this.shapes.divergent].some((loop) => !this.shapes.boundOf(loop));
    const steps = [
      this.hoist,
      ...(this.mayRequire ? [this.markRequirements] : []),
      // A bounds check may rest on such a branch, and is better made on entry.
      ...(this.options.hasSoftErrors && !hasOpenLoop ? [] : [this.hideLaneConditions]),
      this.flagLoops,
      this.rewriteAccesses,
      this.markIterations,
    ];
    for (const step of steps) {
      step.call(this);
      this.refresh();
    }
    for (let objections = 0; ; objections++) {
      const { shapes } = this;
      const { scops, rejected } = scopsAmong(shapes.exits.loops, { keepsWhole: true }, [shapes.root]);
      const objection = rejected.at(0)?.reason.instruction;
      if (!objection || !this.options.mayLookUp || objections === MOST_OBJECTIONS || !this.mend(objection))
        return scops.at(0);
      this.refresh();
    }
  }

  /** Once its fast version is written: makes the loop itself the fallback, and erases the twin. */
  adopt(): void {
    const { preheader, header, end, resume } = this;
    const { root } = this.original;
    const resumed = splitEdge(preheader, root.header, "resume");
    const builder = new IRBuilder(preheader.terminator);
    builder.store(constZero(i64), resume);
    keepOnlySuccessor(preheader, preheader.successors[0]);
    const first = builder.beforeTerminator(resumed).load(i64, resume);
    for (const phi of this.isResumable ? root.header.phis : []) {
      const start = phi.operandUses[phi.incomingBlocks.indexOf(resumed)];
      start.set(advanced(builder, start.value, stepOf(phi, root) as Instruction, first));
    }
    const [exit] = end.successors;
    end.terminator.erase();
    const isDone = builder.atEnd(end).icmp("slt", builder.load(i64, resume), constZero(i64));
    builder.condBr(isDone, exit, resumed);
    const entering = header.predecessors.filter((block) => !this.shapes.root.contains(block));
    for (const block of entering) block.terminator.replaceOperand(header, resumed);
    this.sweep();
  }

  discard(): void {
    keepOnlySuccessor(this.preheader, this.original.root.header);
    this.sweep();
  }

  private sweep(): void {
    removeUnreachableBlocks(this.fn);
    for (const slot of [this.resume, ...this.slots]) if (!slot.hasUses) slot.erase();
    eraseMarkers(this.fn.module);
  }
}
