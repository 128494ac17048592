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
  ptr,
  type Value,
  voidType,
} from "../../../ir/index.ts";
import { plus } from "../../../scop/algebra/terms.ts";
import { add, constant, type Polynomial, subtract, ZERO } from "../../../scop/polynomial.ts";
import { splitBlock } from "../../../transforms/edit/split.ts";

import { findRing, type Ring } from "./find.ts";

/** The host's numbers for the places that allocate. The lowering's own are far lower. */
const FIRST_SITE = 2 ** 30;
const MAX_MODULUS = constant(2 ** 29);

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
