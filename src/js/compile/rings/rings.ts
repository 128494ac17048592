/**
 * Ring buffers. A loop that puts one element into a ring in each iteration, and reads the latest ones in an inner loop,
 * is chained by the reuse of the ring's places and indexes it in a way that no model follows. So the ring is laid out
 * straight, as its old contents and then an element for each iteration, and turned back afterwards. That is expansion
 * of storage (Feautrier, "Array expansion", 1988), and what remains is an ordinary convolution.
 */
import { DominatorTree, type Loop, LoopInfo, underlyingObject } from "../../../analysis/index.ts";
import {
  AttributeSet,
  constBool,
  constFloat,
  constInt,
  Flag,
  f64,
  functionType,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i32,
  i64,
  isOpcode,
  type LoadInst,
  ptr,
  type StoreInst,
  type Value,
  voidType,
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
import { splitBlock } from "../../../transforms/edit/split.ts";
import { type Condition, NotCyclic, Residues } from "./residues.ts";

/** The host's numbers for the places that allocate. The lowering's own are far lower. */
const FIRST_SITE = 2 ** 30;
/** For guessing which turn of the ring a read means: the value of every invariant. */
const LIKELY = constant(1000);
const MAX_MODULUS = constant(2 ** 29);

interface Ring {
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
  for (const other of loop.blocks.flatMap(({ instructions }) => instructions)) {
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

function findRing(fn: IRFunction): Ring | undefined {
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

const EXACT = { flags: Flag.nsw };
const long = (value: number | bigint): Value => constInt(i64, value);

class Straightener {
  private readonly b = new IRBuilder();
  /** What each invariant and counter is. */
  private readonly values: (Value | undefined)[];

  constructor(
    private readonly ring: Ring,
    private readonly exit: number,
  ) {
    const { b } = this;
    this.values = ring.residues.atoms.map((atom) => {
      if (atom.kind !== "counter") return atom.kind === "invariant" ? atom.value : undefined;
      const { header } = atom.loop;
      const counter = b.before(header.instructions[0]).phi(i32, [], "i");
      for (const block of header.predecessors)
        counter.addIncoming(
          atom.loop.contains(block)
            ? b.beforeTerminator(block).add(counter, constInt(i32, 1), EXACT)
            : constInt(i32, 0),
          block,
        );
      return counter;
    });
  }

  private emit(polynomial: Polynomial): Value {
    const { b } = this;
    const factor = (product: Value, id: number): Value => b.mul(product, b.sext(this.values[id] as Value, i64), EXACT);
    return polynomial.reduce(
      (sum, { coefficient, variables }) => b.add(sum, variables.reduce(factor, long(coefficient)), EXACT),
      long(0),
    );
  }

  private guard(at: Instruction, test: () => Value): void {
    const { b } = this;
    b.before(at).debugLoc = at.debugLoc;
    const [holds, head] = [test(), at.block];
    if (holds.kind === "int" && !holds.isZero) return;
    const [onward, failed] = [splitBlock(at), b.fn.addBlock()];
    head.terminator.erase();
    b.atEnd(head).condBr(holds, onward, failed);
    const giveUp = b.module.declareFunction("giveUp", functionType(voidType, [i32]));
    giveUp.attributes = AttributeSet.of("noreturn", "cold", "nounwind");
    b.atEnd(failed).call(giveUp, [constInt(i32, this.exit)]);
    b.unreachable();
  }

  /** A loop before `at`. */
  private repeat(at: Instruction, from: Value, to: Value, body: (counter: Value) => void): void {
    const { b } = this;
    const head = at.block;
    const [onward, header, inside] = [splitBlock(at), b.fn.addBlock(), b.fn.addBlock()];
    head.terminator.setSuccessor(0, header);
    const counter = b.atEnd(header).phi(i64, [{ value: from, block: head }], "i");
    b.condBr(b.icmp("slt", counter, to), inside, onward);
    b.atEnd(inside);
    body(counter);
    counter.addIncoming(b.add(counter, long(1), EXACT), inside);
    b.br(header);
  }

  private wrap(x: Value): Value {
    const { b } = this;
    const n = this.emit(this.ring.modulus);
    return b.srem(b.add(b.srem(x, n), n, EXACT), n);
  }

  run(site: number): void {
    const { b, ring } = this;
    const { loop, residues, base, store, modulus, head, direction } = ring;
    const { type } = store.value;
    const entry = (loop.preheader() ?? loop.header).terminator;
    const exit = loop.header.successors[1].firstInsertionPoint as Instruction;
    const element = (array: Value, index: Value): Value => b.gep(type, array, [index], { flags: Flag.inbounds });
    const place = (time: Value): Value =>
      element(base, this.wrap(b.add(this.emit(head), b.mul(time, long(direction)))));
    for (const { value, congruent } of residues.atoms.filter((atom) => atom.kind === "wrapped"))
      if (value.opcode === "phi" && value.block === loop.header) {
        b.before(exit);
        const last = b.trunc(this.wrap(this.emit(residues.residue(congruent))), value.type);
        value.replaceUsesWhere(last, ({ user }) => user.kind === "instruction" && !loop.contains(user));
      }
    const limits = [plus(modulus, -1), subtract(MAX_MODULUS, modulus)].map((natural) => ({ at: entry, natural }));
    for (const { at, natural } of [...limits, ...ring.conditions])
      this.guard(at, () => b.icmp("sge", this.emit(natural), long(0)));
    for (const check of ring.checks) check.replaceAndErase(constBool(true));
    if (residues.isMasked)
      this.guard(entry, () => b.icmp("eq", b.and(this.emit(modulus), this.emit(plus(modulus, -1))), long(0)));
    b.before(entry);
    const [n, count] = [this.emit(modulus), b.intrinsic("smax", [i64], [this.emit(ring.iterations), long(0)])];
    const bytes = b.fmul(b.sitofp(b.add(n, count), f64), constFloat(f64, b.module.dataLayout.allocSize(type)));
    const allocate = b.module.declareFunction("allocate", functionType(ptr, [i32, f64, i32]));
    const line = b.call(allocate, [constInt(i32, site), bytes, constInt(i32, -1)], "ring");
    line.returnAttributes = AttributeSet.of("noalias");
    const now = add(modulus, residues.counterOf(loop));
    for (const [access, age] of [[store, ZERO] as const, ...ring.ages]) {
      b.before(access);
      access.setOperand(access === store ? 1 : 0, element(line, this.emit(subtract(now, age))));
    }
    b.debugLoc = null;
    this.repeat(entry, long(0), n, (j) => b.store(b.load(type, place(b.sub(j, n))), element(line, j)));
    const from = b.before(exit).intrinsic("smax", [i64], [b.sub(count, n), long(0)]);
    this.repeat(exit, from, count, (j) => b.store(b.load(type, element(line, b.add(n, j))), place(j)));
  }
}

/** Straightens one ring, and says whether there was one. `wrongGuess` gives an exit for when a condition fails. */
export function straightenRing(fn: IRFunction, number: number, wrongGuess: () => number): boolean {
  const ring = findRing(fn);
  if (ring !== undefined) new Straightener(ring, wrongGuess()).run(FIRST_SITE + number);
  return ring !== undefined;
}
