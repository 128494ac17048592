/** Operators on one integer of up to 64 bits. Operands and results have zeros above their width. */
import type { ValueType } from "../binary/opcodes.ts";
import { BITS, constant, type Graph, type Node } from "../graph.ts";
import type { Operation } from "./types.ts";

/** WebAssembly's name for an integer predicate: `slt` is `lt_s`. */
export function comparison(predicate: string): string {
  return predicate.length === 2 ? predicate : `${predicate.slice(1)}_${predicate[0]}`;
}

export class IntegerRules {
  /** The register's bits above the integer. */
  private readonly spare: number;

  constructor(
    private readonly g: Graph,
    private readonly bits: number,
    readonly register: ValueType = bits <= 32 ? "i32" : "i64",
  ) {
    this.spare = BITS[this.register] - bits;
  }

  number(value: bigint | number): Node {
    return constant(this.register, value);
  }

  op(name: string, ...args: (Node | bigint | number)[]): Node {
    const nodes = args.map((arg) => (typeof arg === "object" ? arg : this.number(arg)));
    return this.g.op(`${this.register}.${name}`, ...nodes);
  }

  private get ones(): bigint {
    return (1n << BigInt(this.bits)) - 1n;
  }

  /** Clears the spare bits. */
  wrap(node: Node): Node {
    if (this.spare === 0) return node;
    return node.isConstant ? this.number(node.bits & this.ones) : this.op("and", node, this.ones);
  }

  /** Fills the spare bits with the sign. */
  signed(node: Node): Node {
    const { g, bits, spare } = this;
    if (spare === 0) return node;
    if (node.isConstant) return this.number(BigInt.asIntN(bits, node.bits));
    if (g.isFresh(node, `i32.load${bits}_u`)) return g.reload(`i32.load${bits}_s`, node);
    if (this.register === "i32" && (bits === 8 || bits === 16)) return this.op(`extend${bits}_s`, node);
    return bits === 1 ? this.op("sub", 0, node) : this.op("shr_s", this.op("shl", node, spare), spare);
  }

  /** The value of an integer of this width as one of another. */
  resize(node: Node, bits: number, isSigned: boolean): Node {
    if (bits === this.bits) return node;
    const target = new IntegerRules(this.g, bits);
    if (node.isConstant) return target.wrap(target.number(isSigned ? BigInt.asIntN(this.bits, node.bits) : node.bits));
    const widens = bits > this.bits;
    let value = isSigned && widens ? this.signed(node) : node;
    if (target.register !== this.register) {
      if (widens) value = target.op(isSigned ? "extend_i32_s" : "extend_i32_u", value);
      else value = value.name.startsWith("i64.extend_i32") ? value.args[0] : target.op("wrap_i64", value);
    }
    return widens && !isSigned ? value : target.wrap(value);
  }

  compare(predicate: string, a: Node, b: Node): Node {
    const isSigned = predicate[0] === "s";
    return this.op(comparison(predicate), isSigned ? this.signed(a) : a, isSigned ? this.signed(b) : b);
  }

  apply({ name, predicate = "" }: Operation, args: readonly Node[]): Node | undefined {
    const { g, bits, spare } = this;
    const [a, b, c] = args;
    switch (name) {
      case "add":
      case "sub":
      case "mul":
      case "shl":
        return this.wrap(this.op(name, a, b));
      case "xor":
        return bits === 1 && b.isConstant && !b.isZero ? this.op("eqz", a) : this.op(name, a, b);
      case "and":
      case "or":
        return this.op(name, a, b);
      case "udiv":
      case "urem":
        return this.op(`${name.slice(1)}_u`, a, b);
      case "sdiv":
      case "srem":
        return this.wrap(this.op(`${name.slice(1)}_s`, this.signed(a), this.signed(b)));
      case "lshr":
        return this.op("shr_u", a, b);
      case "ashr":
        return this.wrap(this.op("shr_s", this.signed(a), b));
      case "icmp":
        return this.compare(predicate, a, b);
      case "smin":
      case "umin":
        return g.select(this.compare(`${name[0]}lt`, a, b), a, b);
      case "smax":
      case "umax":
        return g.select(this.compare(`${name[0]}gt`, a, b), a, b);
      case "abs":
        return g.select(this.isNegative(a), this.wrap(this.op("sub", 0, a)), a);
      case "ctpop":
        return this.op("popcnt", a);
      case "ctlz":
        return this.op("sub", this.op("clz", a), spare);
      case "cttz":
        return this.op("ctz", spare === 0 ? a : this.op("or", a, this.ones + 1n));
      case "bswap":
        return this.reverse(a, 8);
      case "bitreverse":
        return this.reverse(a, 1);
      case "fshl":
      case "fshr":
        return this.funnel(name === "fshl", a, b, c);
      case "sadd.sat":
      case "ssub.sat":
      case "uadd.sat":
      case "usub.sat":
        return this.saturate(name.slice(0, 4), a, b);
      default:
        return undefined;
    }
  }

  private isNegative(node: Node): Node {
    return this.compare("slt", node, this.number(0));
  }

  /** Swaps the register's halves, then their halves, down to groups of `finest` bits. */
  private reverse(node: Node, finest: number): Node {
    const width = BITS[this.register];
    let value = node;
    for (let group = width / 2; group >= finest; group /= 2) {
      const mask = ((1n << BigInt(width)) - 1n) / ((1n << BigInt(group)) + 1n);
      const raised = this.op("shl", this.op("and", value, mask), group);
      value = this.op("or", raised, this.op("and", this.op("shr_u", value, group), mask));
    }
    return this.op("shr_u", value, this.spare);
  }

  private funnel(isLeft: boolean, high: Node, low: Node, amount: Node): Node {
    if (high === low && this.spare === 0) return this.op(isLeft ? "rotl" : "rotr", high, amount);
    const shift = this.op("rem_u", amount, this.bits);
    // The other half moves in two steps, since a shift by the whole width would be none.
    const rest = this.op("sub", this.bits - 1, shift);
    const upper = isLeft ? this.op("shl", high, shift) : this.op("shl", this.op("shl", high, 1), rest);
    const lower = isLeft ? this.op("shr_u", this.op("shr_u", low, 1), rest) : this.op("shr_u", low, shift);
    return this.wrap(this.op("or", upper, lower));
  }

  private saturate(name: string, a: Node, b: Node): Node {
    const [result, overflows] = this.withOverflow(name, a, b);
    const greatest = this.ones >> 1n;
    const limit =
      name[0] === "u"
        ? this.number(name === "uadd" ? this.ones : 0)
        : this.g.select(this.isNegative(a), this.number(greatest + 1n), this.number(greatest));
    return this.g.select(overflows, limit, result);
  }

  /** The wrapped result of `sadd`, `umul` and their kin, and whether it is not the true one. */
  withOverflow(name: string, a: Node, b: Node): [Node, Node] {
    const result = this.wrap(this.op(name.slice(1), a, b));
    if (name === "uadd") return [result, this.compare("ult", result, a)];
    if (name === "usub") return [result, this.compare("ult", a, b)];
    if (name.endsWith("mul")) return [result, this.productOverflows(name[0] === "s", a, b)];
    const isSmaller = this.compare(name === "sadd" ? "slt" : "sgt", result, a);
    return [result, this.g.op("i32.xor", isSmaller, this.isNegative(b))];
  }

  /** Compares magnitudes: |a| |b| > limit exactly when |a| > limit / |b|. */
  private productOverflows(isSigned: boolean, a: Node, b: Node): Node {
    const { g } = this;
    const magnitude = (node: Node): Node =>
      isSigned ? g.select(this.isNegative(node), this.wrap(this.op("sub", 0, node)), node) : node;
    const greatest = this.ones >> 1n;
    const limit = isSigned
      ? g.select(this.isNegative(this.op("xor", a, b)), this.number(greatest + 1n), this.number(greatest))
      : this.number(this.ones);
    const isZero = this.op("eqz", b);
    const quotient = this.op("div_u", limit, g.select(isZero, this.number(1), magnitude(b)));
    return g.select(isZero, constant("i32", 0), this.op("gt_u", magnitude(a), quotient));
  }
}
