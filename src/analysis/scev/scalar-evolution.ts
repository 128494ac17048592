/** Scalar evolution: closed forms of a function's integers and pointers, its trip counts, and what follows from them. */
import { type BasicBlock, type IntPredicate, type IntType, intType, type Type, type Value } from "../../ir/index.ts";
import type { Loop, LoopInfo } from "../loops.ts";
import { ScevAlgebra } from "./algebra.ts";
import { type Comparison, guardsOf } from "./conditions.ts";
import {
  isAffine,
  isRecurrenceOf,
  MAX_SIZE,
  type Scev,
  type ScevMinMax,
  type ScevRecurrence,
  type Sign,
} from "./expressions.ts";
import { extend } from "./extend.ts";
import { Facts } from "./facts.ts";
import { proves } from "./predicates.ts";
import { computeRanges, fits, type Interval, type Ranges, unwrappedInterval } from "./ranges.ts";
import { Translator } from "./translate.ts";
import { type BackedgeCount, countBackedges, UNKNOWN_COUNT } from "./trip-counts.ts";

/** Everything is computed when first asked for. After changing or deleting instructions, call `forget`. */
export class ScalarEvolution extends ScevAlgebra {
  readonly loops: LoopInfo;
  /** @internal */
  facts = new Facts();
  private readonly plain = new Translator(this, null);
  private readonly extending = new Map<string, Translator>();
  private readonly ranges = new Map<Scev, Ranges>();
  private readonly counts = new Map<Loop, BackedgeCount>();

  constructor(loops: LoopInfo) {
    super(loops.dominators);
    this.loops = loops;
  }

  /** Integers, and pointers that are nothing but an address. */
  isAnalysable(type: Type): boolean {
    if (type.kind !== "ptr") return type.kind === "int";
    const { layout } = this;
    if (layout.nonIntegralAddressSpaces.includes(type.addressSpace)) return false;
    return layout.pointerBits(type.addressSpace) === layout.indexType(type.addressSpace).bits;
  }

  /** An expression that equals `value` whenever `value` is not poison. */
  get(value: Value): Scev {
    return this.plain.get(value);
  }

  /** `value` as a `sext` or `zext` of it would be. This uses its `nsw` or `nuw` flags, which `resize` cannot. */
  extended(value: Value, type: IntType, sign: Sign): Scev {
    const own = this.get(value);
    if (own.width >= type.bits || own.kind === "constant") return this.resize(own, type, sign);
    const translator = this.extending.get(sign + type.bits) ?? new Translator(this, { type, sign });
    this.extending.set(sign + type.bits, translator);
    return translator.get(value);
  }

  signExtended(value: Value, type: IntType): Scev {
    return this.extended(value, type, "signed");
  }

  zeroExtended(value: Value, type: IntType): Scev {
    return this.extended(value, type, "unsigned");
  }

  /** Extends by `sign` or truncates, as `type` demands. */
  resize(expression: Scev, type: IntType, sign: Sign): Scev {
    const integer = this.toInteger(expression);
    return integer.width < type.bits ? extend(this, integer, type, sign) : this.truncate(integer, type);
  }

  /** Operands that can never be the result are left out. */
  override minMax(kind: ScevMinMax["kind"], ...operands: readonly Scev[]): Scev {
    const all = super.minMax(kind, ...operands);
    if (all.kind !== kind) return all;
    const sign = kind.startsWith("s") ? "signed" : "unsigned";
    const isAtMost = (a: Scev, b: Scev): boolean => this.range(a, sign).max <= this.range(b, sign).min;
    const beats = (a: Scev, b: Scev): boolean => (kind.endsWith("max") ? isAtMost(b, a) : isAtMost(a, b));
    const kept = new Set(all.operands);
    for (const operand of all.operands) {
      if ([...kept].some((other) => other !== operand && beats(other, operand))) kept.delete(operand);
    }
    return super.minMax(kind, ...kept);
  }

  range(expression: Scev, sign: Sign): Interval {
    let ranges = this.ranges.get(expression);
    if (ranges === undefined) {
      ranges = computeRanges(this, expression);
      this.ranges.set(expression, ranges);
    }
    return ranges[sign];
  }

  /**
   * Whether a sum, product or recurrence is what exact arithmetic would give on its operands, read by `sign`. Other
   * kinds have nothing to wrap. A recurrence's step is always read as signed, so it may count down without wrapping.
   */
  neverWraps(expression: Scev, sign: Sign): boolean {
    if (expression.kind !== "add" && expression.kind !== "mul" && expression.kind !== "addrec") return true;
    // This comes first because counting a loop's iterations can mark its counter.
    if (fits(unwrappedInterval(this, expression, sign), expression.width, sign)) return true;
    return expression.kind === "addrec" && this.facts.isExact(expression, sign);
  }

  /** Whether the comparison is certain to hold: everywhere, or whenever `block` is reached. False means "not proved". */
  isKnownPredicate(predicate: IntPredicate, left: Scev, right: Scev, block?: BasicBlock): boolean {
    let guards: Comparison<Scev>[] | undefined;
    const guardsOnce = (): Comparison<Scev>[] => {
      guards ??= block === undefined ? [] : guardsOf(this, block);
      return guards;
    };
    return proves(this, { predicate, left: this.toInteger(left), right: this.toInteger(right) }, guardsOnce);
  }

  /**
   * How often the back edge is taken in a run of `loop` that leaves by a branch, as an unsigned number. The header
   * runs once more. So this is the number of times that an unrotated loop runs its body, and one less if rotated.
   */
  backedgeTakenCount(loop: Loop): Scev | null {
    return this.countOf(loop).exact;
  }

  maxBackedgeTakenCount(loop: Loop): bigint | null {
    return this.countOf(loop).max;
  }

  /** How often the header runs, if that is a constant. */
  constantTripCount(loop: Loop): bigint | null {
    const count = this.backedgeTakenCount(loop);
    return count?.kind === "constant" ? BigInt.asUintN(count.width, count.value) + 1n : null;
  }

  /** The value in an iteration, counted from 0 and read as unsigned. Null for a degree above two. */
  atIteration(recurrence: ScevRecurrence, iteration: Scev): Scev | null {
    const { start, step, loop } = recurrence;
    const type = intType(recurrence.width);
    const n = this.resize(iteration, type, "unsigned");
    if (!isRecurrenceOf(step, loop)) return this.add(start, this.mul(step, n));
    if (!isAffine(step)) return null;
    // With h = floor(n / 2), n(n - 1) / 2 is h(2n - 2h - 1), in which no division follows a wrapping product.
    const halved =
      iteration.width > 1 ? this.udiv(iteration, this.constant(iteration.type, 2)) : this.constant(type, 0);
    const half = this.resize(halved, type, "unsigned");
    const pairs = this.mul(
      half,
      this.add(this.mul(this.constant(type, 2), this.subtract(n, half)), this.constant(type, -1)),
    );
    return this.add(start, this.mul(step.start, n), this.mul(step.step, pairs));
  }

  /** `expression` as seen from `scope`, null being the function: loops that are over give their last values if known. */
  atScope(expression: Scev, scope: Loop | null): Scev {
    if (expression.kind !== "addrec" || expression.loop.contains(scope)) {
      const inScope = this.mapOperands(expression, (operand) => this.atScope(operand, scope));
      return inScope.size <= MAX_SIZE ? inScope : expression;
    }
    // The count may depend on loops that are over too, so evaluate first and leave those afterwards.
    const count = this.backedgeTakenCount(expression.loop);
    const last = count && this.atIteration(expression, count);
    return (last !== null && last.size <= MAX_SIZE && this.facts.nested(() => this.atScope(last, scope))) || expression;
  }

  /** The same operation on other operands. */
  mapOperands(expression: Scev, map: (operand: Scev) => Scev): Scev {
    const operands = expression.operands.map(map);
    if (operands.every((operand, index) => operand === expression.operands[index])) return expression;
    const [first, second] = operands;
    switch (expression.kind) {
      case "constant":
      case "unknown":
        return expression;
      case "add":
      case "mul":
        return this[expression.kind](...operands);
      case "udiv":
        return this.udiv(first, second);
      case "addrec":
        return this.addRec(first, second, expression.loop);
      case "trunc":
      case "ptrtoint":
      case "zext":
      case "sext":
        return this.resize(first, intType(expression.width), expression.kind === "sext" ? "signed" : "unsigned");
      default:
        return this.minMax(expression.kind, ...operands);
    }
  }

  /** Drops all that was learnt from the IR. Expressions stay interned, and what is asked again is computed again. */
  forget(): void {
    this.facts = new Facts();
    for (const cache of [this.plain.known, this.extending, this.ranges, this.counts]) cache.clear();
  }

  private countOf(loop: Loop): BackedgeCount {
    const known = this.counts.get(loop);
    if (known !== undefined) return known;
    const count = this.facts.nested(() => {
      // A question about this loop that comes up meanwhile must not start over.
      this.counts.set(loop, UNKNOWN_COUNT);
      const found = countBackedges(this, loop);
      this.counts.set(loop, found);
      this.facts.note(this.counts, loop, found.exact);
      return found;
    });
    return count ?? UNKNOWN_COUNT;
  }
}
