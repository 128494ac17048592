/**
 * Indices that wrap around, by `%`, by a mask or by a test, as linear expressions that they are congruent to. Each way
 * of wrapping is right only for operands in some range, which becomes a condition.
 */
import type { Loop, LoopInfo } from "../../../analysis/index.ts";
import {
  type Instruction,
  inverseIntPredicate,
  isOpcode,
  type PhiInst,
  type SelectInst,
  type Value,
} from "../../../ir/index.ts";
import { complement, equal, negate, plus, variablesOf } from "../../../scop/algebra/terms.ts";
import {
  add,
  asConstant,
  constant,
  multiply,
  type Polynomial,
  stride,
  substitute,
  subtract,
  variable,
  ZERO,
} from "../../../scop/polynomial.ts";

/** A variable of the polynomials. A counter counts its loop's iterations from 0. */
export type Atom =
  | { readonly kind: "invariant"; readonly value: Value }
  | { readonly kind: "counter"; readonly loop: Loop }
  | { readonly kind: "induction"; readonly equals: Polynomial }
  /** It lies from 0 to the modulus, less one. */
  | { readonly kind: "wrapped"; readonly value: Instruction; readonly congruent: Polynomial };

/** The polynomial must not be negative where the instruction runs. */
export interface Condition {
  readonly at: Instruction;
  readonly natural: Polynomial;
}

/** Thrown for an index that is of no such form. */
export class NotCyclic {}

const MAX_DEPTH = 24;
const INT32_MAX = constant(2 ** 31 - 1);

/** Whether a 32-bit value may differ from the sum that it is taken for. */
function mayWrap(value: Value): boolean {
  return (isOpcode(value, "add") || isOpcode(value, "sub") || isOpcode(value, "trunc")) && !value.hasFlag("nsw");
}

export class Residues {
  readonly atoms: Atom[] = [];
  modulus: Polynomial | undefined;
  /** Whether the modulus has to be a power of two. */
  isMasked = false;
  private readonly known = new Map<Value | Loop, Polynomial>();
  private readonly ranges: { at: Instruction; operand: Polynomial; low: Polynomial; high: Polynomial }[] = [];

  constructor(
    private readonly loop: Loop,
    private readonly loops: LoopInfo,
  ) {}

  private newAtom(atom: Atom): Polynomial {
    return variable(this.atoms.push(atom) - 1);
  }

  counterOf(loop: Loop): Polynomial {
    return this.known.get(loop) ?? this.known.set(loop, this.newAtom({ kind: "counter", loop })).get(loop) ?? ZERO;
  }

  /** The value as `user` sees it. Sums of 32 bits may wrap, which the conditions on their ranges rule out. */
  linear(value: Value, user: Instruction, depth = 0): Polynomial {
    if (value.kind === "int") return constant(value.number);
    const isInner = value.kind === "instruction" && this.loop.contains(value);
    if (depth > MAX_DEPTH || (isInner && !this.loops.loopOf(value.block)?.contains(user))) throw new NotCyclic();
    const linear = this.known.get(value) ?? this.analyse(value, depth + 1);
    this.known.set(value, linear);
    return linear;
  }

  private analyse(value: Value, depth: number): Polynomial {
    if (value.kind !== "instruction") return this.newAtom({ kind: "invariant", value });
    const operand = (at: number): Polynomial => this.linear(value.operand(at), value, depth);
    const isInvariant = this.loop.isInvariant(value);
    const isSum = value.opcode === "add" || value.opcode === "sub";
    if (isSum && (!isInvariant || value.hasFlag("nsw")))
      return (value.opcode === "add" ? add : subtract)(operand(0), operand(1));
    if (value.opcode === "sext" && !mayWrap(value.value)) return operand(0);
    if (isInvariant) return this.newAtom({ kind: "invariant", value });
    if (value.opcode === "trunc" && value.type.text === "i32") return operand(0);
    if (value.opcode === "srem") return this.wrapped(value, operand(0), operand(1), ZERO, INT32_MAX);
    if (value.opcode === "select") return this.selected(value, depth);
    if (value.opcode === "phi") return this.carried(value, depth);
    if (value.opcode !== "and") throw new NotCyclic();
    this.isMasked = true;
    return this.wrapped(value, operand(0), plus(operand(1), 1), negate(INT32_MAX), INT32_MAX);
  }

  private wrapped(
    value: Instruction,
    operand: Polynomial,
    modulus: Polynomial,
    low: Polynomial,
    high: Polynomial,
  ): Polynomial {
    this.modulus ??= modulus;
    if (!equal(modulus, this.modulus) || variablesOf(modulus).some((id) => this.atoms[id].kind !== "invariant"))
      throw new NotCyclic();
    this.ranges.push({ at: value, operand, low, high });
    return this.newAtom({ kind: "wrapped", value, congruent: operand });
  }

  /** `x >= n ? x - n : x`, `x === n ? 0 : x`, `x < 0 ? n - 1 : x` and their kin, however the test is turned. */
  private selected(select: SelectInst, depth: number): Polynomial {
    const test = select.condition;
    if (!isOpcode(test, "icmp")) throw new NotCyclic();
    const [lhs, rhs] = [test.lhs, test.rhs].map((side) => this.linear(side, select, depth));
    const arms = [select.trueValue, select.falseValue].map((arm) => this.linear(arm, select, depth));
    const gap = subtract(lhs, rhs);
    const isInvariant = (part: Polynomial): boolean =>
      variablesOf(part).every((id) => this.atoms[id].kind === "invariant");
    for (const [predicate, turned, x] of [
      [test.predicate, ...arms],
      [inverseIntPredicate(test.predicate), arms[1], arms[0]],
    ] as [string, Polynomial, Polynomial][]) {
      // Each of these is zero, or for an ordering not negative, where the index is turned round.
      const excesses =
        { eq: [gap, negate(gap)], sge: [gap], sgt: [plus(gap, -1)], sle: [negate(gap)], slt: [complement(gap)] }[
          predicate
        ] ?? [];
      for (const excess of excesses) {
        const n = subtract(x, excess);
        if (isInvariant(n) && (turned.length === 0 || equal(turned, excess)) && asConstant(n) !== -1n)
          return this.wrapped(select, x, n, ZERO, turned.length === 0 || predicate === "eq" ? n : plus(add(n, n), -1));
        const [span, last] = [subtract(turned, x), plus(turned, 1)];
        if (!equal(excess, complement(x))) continue;
        if (isInvariant(last)) return this.wrapped(select, x, last, constant(-1), turned);
        if (isInvariant(span) && predicate !== "eq") return this.wrapped(select, x, span, negate(span), plus(span, -1));
      }
    }
    throw new NotCyclic();
  }

  /** A variable that takes a constant step in each iteration, and may then be wrapped. */
  private carried(phi: PhiInst, depth: number): Polynomial {
    const loop = this.loops.loopOf(phi.block);
    const [before, latch] = [loop?.preheader(), loop?.latch()];
    if (loop?.header !== phi.block || !before || !latch) throw new NotCyclic();
    const first = this.linear(phi.incomingValueFor(before), phi, depth);
    const [id, itself] = [this.atoms.length, this.newAtom({ kind: "induction", equals: ZERO })];
    this.known.set(phi, itself);
    const next = this.linear(phi.incomingValueFor(latch), latch.terminator, depth);
    const last = this.atoms[variablesOf(next)[0]];
    const isWrapped = last?.kind === "wrapped" && equal(next, variable(variablesOf(next)[0])) && !equal(next, itself);
    const step = asConstant(subtract(isWrapped ? last.congruent : next, itself));
    if (step === undefined) throw new NotCyclic();
    const line = add(first, multiply(constant(step), this.counterOf(loop)));
    this.atoms[id] = isWrapped ? { kind: "wrapped", value: phi, congruent: line } : { kind: "induction", equals: line };
    if (isWrapped)
      this.ranges.push({ at: before.terminator, operand: first, low: ZERO, high: plus(this.modulus ?? ZERO, -1) });
    return itself;
  }

  /** Over invariants, counters and wrapped values. */
  expanded(polynomial: Polynomial): Polynomial {
    return substitute(polynomial, (id) => {
      const atom = this.atoms[id];
      return atom.kind === "induction" ? this.expanded(atom.equals) : variable(id);
    });
  }

  /** Over invariants and counters alone. */
  residue(polynomial: Polynomial): Polynomial {
    return substitute(this.expanded(polynomial), (id) => {
      const atom = this.atoms[id];
      return atom.kind === "wrapped" ? this.residue(atom.congruent) : variable(id);
    });
  }

  /** Whether it is one wrapped value and nothing more. */
  isWrapped(polynomial: Polynomial): boolean {
    const [id] = variablesOf(polynomial);
    return this.atoms[id]?.kind === "wrapped" && equal(polynomial, variable(id));
  }

  /** The checks of bounds and of overflow on what is wrapped. They become conditions, and so are true. */
  takeChecks(): Instruction[] {
    const values = new Set(this.atoms.flatMap((atom) => (atom.kind === "wrapped" ? atom.value : [])));
    const checks: Instruction[] = [];
    for (const value of values)
      for (const user of value.instructionUsers) {
        const isSimple = user.operands
          .slice(1)
          .every((other) => this.loop.isInvariant(isOpcode(other, "sext") ? other.value : other));
        if (!isSimple || user.operand(0) !== value || !this.loops.loopOf(value.block)?.contains(user)) continue;
        if (/^(add|sub|sext)$/.test(user.opcode) || (user.opcode === "trunc" && user.type.text === "i32"))
          values.add(user);
        if (user.opcode !== "icmp" || user.predicate !== "ult") continue;
        const [operand, end] = [value, user.rhs].map((side) => this.linear(side, user));
        this.ranges.push({ at: user, operand, low: ZERO, high: plus(end, -1) });
        checks.push(user);
      }
    return checks;
  }

  /** What must hold for all that has been analysed to wrap as it seems to. */
  allConditions(): Condition[] {
    const least = (polynomial: Polynomial): Polynomial =>
      substitute(polynomial, (id) => {
        if (this.atoms[id].kind !== "wrapped") return variable(id);
        return (asConstant(stride(polynomial, id)) ?? 0n) > 0n ? ZERO : plus(this.modulus ?? ZERO, -1);
      });
    return this.ranges.flatMap(({ at, operand, low, high }) =>
      [subtract(operand, low), subtract(high, operand)].map((slack) => ({ at, natural: least(this.expanded(slack)) })),
    );
  }
}
