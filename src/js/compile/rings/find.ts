/** Finds a loop that writes one place of a ring in each iteration, and reads the others in an inner loop. */

import { DominatorTree, type Loop, LoopInfo, underlyingObject } from "../../../analysis/index.ts";
import {
  type Instruction,
  type IRFunction,
  isOpcode,
  type LoadInst,
  type StoreInst,
  type Value,
} from "../../../ir/index.ts";
import { floorDivide, plus, variablesOf } from "../../../scop/algebra/terms.ts";
import {
  add,
  asConstant,
  constant,
  involves,
  type Polynomial,
  scale,
  stride,
  substitute,
  subtract,
  variable,
  ZERO,
} from "../../../scop/polynomial.ts";
import { instructionsOf } from "../../../transforms/edit/cfg.ts";
import { type Condition, NotCyclic, Residues } from "./residues.ts";

/** For guessing which turn of the ring a read means: the value of every invariant. */
const LIKELY = constant(1000);

export interface Ring {
  readonly loop: Loop;
  readonly residues: Residues;
  readonly base: Value;
  readonly store: StoreInst;
  readonly modulus: Polynomial;
  readonly iterations: Polynomial;
  /** The place that is written in iteration `k` is congruent to `head + direction * k`. */
  readonly head: Polynomial;
  readonly direction: bigint;
  /** How many iterations before its own each load's element was written. */
  readonly ages: ReadonlyMap<LoadInst, Polynomial>;
  readonly conditions: readonly Condition[];
  /** The tests that the conditions make true. */
  readonly checks: readonly Instruction[];
}

/** Whether nothing else points into it. */
const isDistinct = (object: Value): boolean =>
  object.kind === "argument"
    ? object.attributes.has("noalias")
    : isOpcode(object, "call") && object.returnAttributes.has("noalias");

/** The loads that may touch what the store does, if nothing else may and it has one index into one array. */
function loadsBeside(loop: Loop, store: StoreInst): LoadInst[] | undefined {
  const object = underlyingObject(store.pointer);
  const loads: LoadInst[] = [];
  for (const other of instructionsOf(loop.blocks)) {
    if (other.opcode === "call" && !other.hasAttribute("speculatable") && !other.hasAttribute("cold")) return undefined;
    if ((other.opcode !== "load" && other.opcode !== "store") || other === store) continue;
    const touched = underlyingObject(other.pointer);
    if (!isDistinct(touched) || (touched === object && other.opcode === "store")) return undefined;
    if (touched === object && other.opcode === "load") loads.push(other);
  }
  return isDistinct(object) ? loads : undefined;
}

/** For a loop that ends only by the test at its top. It may be negative. */
function iterationsOf(loop: Loop, residues: Residues, k: number): Polynomial {
  const branch = loop.header.terminator;
  const test = branch.opcode === "br" ? branch.condition : null;
  const isOnlyExit = loop
    .exitBlocks()
    .every((block) => block === branch.successors[1] || block.terminator.opcode === "unreachable");
  if (
    !test ||
    !isOpcode(test, "icmp") ||
    test.predicate !== "slt" ||
    !isOnlyExit ||
    !loop.contains(branch.successors[0]) ||
    branch.successors[1].predecessors.length > 1
  )
    throw new NotCyclic();
  const left = residues.expanded(subtract(residues.linear(test.rhs, test), residues.linear(test.lhs, test)));
  const iterations = add(left, variable(k));
  if (variablesOf(iterations).some((id) => residues.atoms[id].kind !== "invariant")) throw new NotCyclic();
  return iterations;
}

function ringAt(store: StoreInst, loop: Loop, loops: LoopInfo): Ring | undefined {
  const [{ pointer }, { dominators }, latch] = [store, loops, loop.latch()];
  if (!isOpcode(pointer, "getelementptr") || !loop.isInvariant(pointer.operand(0)) || !latch) return undefined;
  const base = pointer.operand(0);
  const loads =
    store.block !== loop.header && dominators.dominates(store.block, latch) ? loadsBeside(loop, store) : undefined;
  if (!loads?.some(({ block }) => loops.loopOf(block) !== loop)) return undefined;
  const residues = new Residues(loop, loops);
  const placeOf = (access: LoadInst | StoreInst): Polynomial => {
    const address = access.pointer;
    const type = access.opcode === "load" ? access.type : access.value.type;
    if (!isOpcode(address, "getelementptr") || address.operand(0) !== base || type !== store.value.type)
      throw new NotCyclic();
    const index = residues.linear(address.operand(1), access);
    if (!residues.isWrapped(index)) throw new NotCyclic();
    return residues.residue(index);
  };
  const [k] = variablesOf(residues.counterOf(loop));
  const written = placeOf(store);
  const [direction = 0n, modulus = ZERO] = [asConstant(stride(written, k)), residues.modulus];
  if (direction * direction !== 1n) return undefined;
  const likely = (polynomial: Polynomial): bigint =>
    asConstant(substitute(polynomial, (id) => (residues.atoms[id].kind === "counter" ? constant(1) : LIKELY))) ?? 0n;
  const conditions: Condition[] = [];
  const ageOf = (load: LoadInst): Polynomial => {
    const distance = scale(subtract(written, placeOf(load)), direction);
    if (involves(distance, k) || likely(modulus) <= 0n) throw new NotCyclic();
    // Before the store, its place still has the element of a whole turn ago.
    const least = dominators.isAvailableAt(store, load) ? 0 : 1;
    const age = subtract(distance, scale(modulus, floorDivide(likely(distance) - BigInt(least), likely(modulus))));
    conditions.push(
      ...[plus(age, -least), plus(subtract(modulus, age), least - 1)].map((natural) => ({ at: load, natural })),
    );
    return age;
  };
  const ages = new Map(loads.map((load) => [load, ageOf(load)]));
  const head = subtract(written, scale(variable(k), direction));
  const iterations = iterationsOf(loop, residues, k);
  const checks = residues.takeChecks();
  return {
    checks,
    loop,
    residues,
    base,
    store,
    modulus,
    iterations,
    head,
    direction,
    ages,
    conditions: [...conditions, ...residues.allConditions()],
  };
}

export function findRing(fn: IRFunction): Ring | undefined {
  const loops = new LoopInfo(new DominatorTree(fn));
  for (const loop of loops.preorder())
    for (const store of loop.isInnermost ? [] : [...loop.ownBlocks].flatMap(({ instructions }) => instructions))
      try {
        const ring = store.opcode === "store" ? ringAt(store, loop, loops) : undefined;
        if (ring !== undefined) return ring;
      } catch (thrown) {
        if (!(thrown instanceof NotCyclic)) throw thrown;
      }
  return undefined;
}
