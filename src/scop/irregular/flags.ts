/**
 * Turns a loop that ends on data into one that the model can count. It runs to its bound, or for ever, and a flag says
 * whether an iteration still does anything:
 *
 *     for (k = 0; k < n; k++) {              for (k = 0, alive = true; k < n; k++) {
 *       x = f(x);                              while(alive);
 *       if (done(x)) break;                    if (alive) { x = f(x); if (done(x)) alive = false, last = k; }
 *     }                                      }
 *     use(x, k);                             if (alive) use(x, k); else use(x, last);
 */

import type { Loop } from "../../analysis/index.ts";
import {
  type BasicBlock,
  constBool,
  constInt,
  constPoison,
  constZero,
  Flag,
  type Instruction,
  type IntType,
  IRBuilder,
  i1,
  i32,
  i64,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { instructionsOf, keepOnlySuccessor } from "../../transforms/edit/cfg.ts";
import { cloneInstruction, type ValueMap } from "../../transforms/edit/clone.ts";
import { splitBlock, splitEdge } from "../../transforms/edit/split.ts";
import { closeValues } from "../../transforms/lcssa.ts";
import { stepOf } from "../../transforms/unrolling/counters.ts";
import { mark, NO_BOUND } from "./markers.ts";
import { type Shapes, type Staying, stayingOf } from "./shapes.ts";

/** A phi of the header, and what it takes from each way to the end of an iteration. After any other, no one reads it. */
interface CarriedValue {
  readonly phi: PhiInst;
  readonly updates: Map<BasicBlock, Value>;
}

function copyInto(builder: IRBuilder, instructions: readonly Instruction[]): ValueMap {
  const map: ValueMap = new Map();
  for (const instruction of instructions) {
    const copy = cloneInstruction(instruction, map);
    copy.remap((value) => map.get(value));
    builder.insert(copy);
  }
  return map;
}

class Flagger {
  private readonly builder = new IRBuilder();
  private readonly header: BasicBlock;
  private readonly variables: CarriedValue[] = [];

  constructor(
    private readonly loop: Loop,
    private readonly shapes: Shapes,
    private readonly preheader: BasicBlock,
  ) {
    this.header = loop.header;
    this.builder.debugLoc = loop.header.terminator.debugLoc;
  }

  private variable(name: string, initial: Value): CarriedValue {
    const phi = this.builder.atStart(this.header).phi(initial.type, [{ value: initial, block: this.preheader }], name);
    return this.variables[this.variables.push({ phi, updates: new Map() }) - 1];
  }

  /** What holds, after the loop, a value with which the way `from` left it. Mostly that is a variable it has anyway. */
  private keep(value: Value, from: BasicBlock): Value {
    const holds = ({ phi, updates }: CarriedValue): boolean =>
      (updates.get(from) ?? value) === value && (phi === value || [...updates.values()].includes(value));
    const { phi, updates } =
      this.variables.find(holds) ??
      this.variable(value.kind === "instruction" ? value.name : "", constZero(value.type));
    updates.set(from, value);
    return phi;
  }

  /** Takes the bound out of the first test. Returns the copy of the header that runs when the bound ends the loop. */
  private separate(bound: Value, top: BasicBlock, { terms, sense }: Staying): BasicBlock {
    const { builder } = this;
    const [onward, target] = sense ? top.successors : top.successors.toReversed();
    const last = top.fn.addBlock("counted", target);
    const copies = copyInto(builder.atEnd(last), top.instructions.slice(0, -1));
    builder.br(target);
    for (const phi of target.phis)
      phi.addIncoming(copies.get(phi.incomingValueFor(top)) ?? phi.incomingValueFor(top), last);
    const others = terms.filter((term) => term !== bound);
    builder.beforeTerminator(top);
    if (others.length === 0) keepOnlySuccessor(top, onward);
    else
      top.terminator.operandUses[0].set(
        others.reduce((a, b) =>
          sense ? builder.select(a, b, constBool(false)) : builder.select(a, constBool(true), b),
        ),
      );
    return last;
  }

  run(flagType: IntType): void {
    const { loop, shapes, builder, header } = this;
    const { fn } = header;
    const [bound, staying] = [shapes.boundOf(loop), stayingOf(header, loop)];
    const slice = bound ? shapes.sliceOf(bound, loop) : [];
    const steps = new Map(header.phis.map((phi) => [phi, bound && stepOf(phi, loop)]));
    const [oldLatch, oldExits] = [loop.latch() ?? header, shapes.exitsOf(loop)];
    const shared = header.phis.filter((phi) => !steps.get(phi) && shapes.isFreeRunning(phi) && !shapes.varies(phi));
    const sharedWork = new Set(shared.flatMap((phi) => shapes.sliceOf(phi.incomingValueFor(oldLatch), loop)));
    const sharedSteps = instructionsOf(loop.blocks).filter((step) => step.opcode !== "phi" && sharedWork.has(step));
    const inside = new Set<Value>(instructionsOf(loop.blocks));
    const top = splitBlock(header.firstNonPhi ?? header.terminator, "alive");
    const moved = (block: BasicBlock): BasicBlock => (block === header ? top : block);
    const stays = splitEdge(moved(oldLatch), header, "stays");

    header.terminator.erase();
    const test = copyInto(
      builder.atEnd(header),
      top.instructions.filter((instruction) => slice.includes(instruction)),
    );
    const counted = bound && staying && this.separate(bound, top, staying);
    const gate = fn.addBlock("gate", top);
    const [done, latch, joined] = ["done", "next", "joined"].map((name) => fn.addBlock(name, stays.next));
    const copies = copyInto(builder.atEnd(latch), sharedSteps);
    for (const [phi, step] of steps) {
      const next = phi.incomingValueFor(stays);
      phi.removeIncoming(stays);
      if (step !== undefined) phi.addIncoming(builder.insert(step.clone()), latch);
      else if (!shared.includes(phi)) this.variables.push({ phi, updates: new Map([[stays, next]]) });
      else {
        // What all lanes would compute alike goes on whichever are alive.
        const copy = copies.get(next) ?? next;
        phi.addIncoming(bound ? copy : mark(builder, "data", phi.type, [copy]), latch);
      }
    }
    stays.terminator.replaceOperand(header, joined);
    if (bound && staying) {
      const [whenTrue, whenFalse] = staying.sense ? [gate, done] : [done, gate];
      builder.atEnd(header).condBr(test.get(bound) ?? bound, whenTrue, whenFalse);
    } else {
      const counter = builder.atEnd(header).phi(i64, [{ value: constInt(i64, 0), block: this.preheader }], "step");
      builder.condBr(builder.icmp("slt", counter, constInt(i64, NO_BOUND)), gate, done);
      counter.addIncoming(builder.atEnd(latch).add(counter, constInt(i64, 1), { flags: Flag.nsw }), latch);
    }

    // The flag is as wide as the data and is read by its sign, which is how x86 blends without AVX-512.
    const alive = this.variable("alive", constInt(flagType, -1));
    alive.updates.set(stays, alive.phi);
    const isAlive = (): Value => builder.icmp("slt", alive.phi, constZero(flagType));
    builder.atEnd(gate);
    const lives = isAlive();
    mark(builder, "while", i1, [lives]);
    builder.condBr(lives, top, latch);

    const exits = oldExits
      .map(({ from, to }) => ({ from: moved(from), to }))
      .filter(({ from, to }) => from.successors.includes(to));
    const which = exits.length > 1 ? this.variable("exit", constInt(i32, 0)) : undefined;
    const ways = [stays];
    const arms = exits.map(({ from, to }, number) => {
      const arm = splitEdge(from, to, "left");
      const way = fn.addBlock("leaves", joined);
      from.terminator.replaceOperand(arm, way);
      builder.atEnd(way).br(joined);
      ways.push(way);
      alive.updates.set(way, constZero(flagType));
      which?.updates.set(way, constInt(i32, number));
      for (const phi of to.phis) {
        const use = phi.operandUses[phi.incomingBlocks.indexOf(arm)];
        if (inside.has(use.value)) use.set(this.keep(use.value, way));
      }
      return arm;
    });
    for (const { phi, updates } of this.variables) {
      const { type, name } = phi;
      const incoming = ways.map((block) => ({ block, value: updates.get(block) ?? constPoison(type) }));
      const next = builder.atStart(joined).phi(type, incoming, name);
      // A lane that was done before this iteration is known in good time, so the exit's test holds up nothing else.
      // It keeps only what is read afterwards. Its other numbers become zero, since they might reach subnormal ones.
      const isKept = phi !== alive.phi && [...updates.keys()].some((way) => way !== stays);
      const dropped = phi === alive.phi || type.kind === "float" ? constZero(type) : constPoison(type);
      const either = [
        { block: joined, value: next },
        { block: gate, value: isKept ? phi : dropped },
      ];
      phi.addIncoming(builder.atStart(latch).phi(type, either, name), latch);
    }
    builder.atEnd(joined).br(latch);
    builder.atEnd(latch).br(header);

    const targets = counted ? [counted, ...arms] : arms;
    builder.atEnd(done);
    for (const [at, target] of targets.slice(0, -1).entries()) {
      const next = fn.addBlock("done", builder.block.next);
      const number = constInt(i32, arms.indexOf(target));
      builder.condBr(at === 0 && counted ? isAlive() : builder.icmp("eq", which?.phi ?? number, number), target, next);
      builder.atEnd(next);
    }
    builder.br(targets[targets.length - 1]);
  }
}

/** The loop must have an exit, and no divergent loop within it. It leaves `shapes` and its loops stale. */
export function flagLoop(loop: Loop, shapes: Shapes, flagType: IntType): void {
  closeValues(instructionsOf(loop.blocks), shapes.exits.loops);
  new Flagger(loop, shapes, loop.preheader() ?? loop.header).run(flagType);
}
