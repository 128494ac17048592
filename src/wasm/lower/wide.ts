/** Integers of 65 to 128 bits, as two i64s with the lower first. C has them, and LLVM makes them of narrower code. */
import type { Type, Value } from "../../ir/index.ts";
import type { Graph, Node } from "../graph.ts";
import { IntegerRules } from "./integers.ts";
import { isWide, Unsupported } from "./types.ts";
import type { Values } from "./values.ts";

type Pair = readonly Node[];

class WideRules {
  private readonly low: IntegerRules;
  /** The upper word's own width, in an i64 however narrow it is. */
  private readonly high: IntegerRules;

  constructor(
    private readonly g: Graph,
    bits: number,
  ) {
    this.low = new IntegerRules(g, 64);
    this.high = new IntegerRules(g, bits - 64, "i64");
  }

  wrap([low, high]: Pair): Pair {
    return [low, this.high.wrap(high)];
  }

  signed([low, high]: Pair): Pair {
    return [low, this.high.signed(high)];
  }

  private choose(condition: Node, yes: Pair, no: Pair): Pair {
    return yes.map((part, index) => this.g.select(condition, part, no[index]));
  }

  private sum(name: "add" | "sub", a: Pair, b: Pair): Pair {
    const { low } = this;
    const lower = low.op(name, a[0], b[0]);
    const carry = name === "add" ? low.op("lt_u", lower, a[0]) : low.op("lt_u", a[0], b[0]);
    return [lower, low.op(name, low.op(name, a[1], b[1]), low.op("extend_i32_u", carry))];
  }

  /** Long multiplication, in digits of 32 bits for the lower words. */
  private product(a: Pair, b: Pair): Pair {
    const { low } = this;
    const digits = (word: Node): Node[] => [low.op("and", word, 0xffffffff), low.op("shr_u", word, 32)];
    const [[a0, a1], [b0, b1]] = [digits(a[0]), digits(b[0])];
    const [middle, firstCarry] = digits(low.op("add", low.op("mul", a1, b0), digits(low.op("mul", a0, b0))[1]));
    const [, secondCarry] = digits(low.op("add", low.op("mul", a0, b1), middle));
    const terms = [
      low.op("mul", a1, b1),
      firstCarry,
      secondCarry,
      low.op("mul", a[0], b[1]),
      low.op("mul", a[1], b[0]),
    ];
    return [low.op("mul", a[0], b[0]), terms.reduce((total, term) => low.op("add", total, term))];
  }

  private shift(name: string, value: Pair, amount: Node): Pair {
    const { low } = this;
    const isLeft = name === "shl";
    const [along, across] = isLeft ? ["shl", "shr_u"] : ["shr_u", "shl"];
    const [source, receiver] = isLeft ? value : value.toReversed();
    // WebAssembly takes amounts modulo 64.
    const moved = low.op(name === "ashr" ? "shr_s" : along, source, amount);
    const crossing = low.op(across, low.op(across, source, 1), low.op("sub", 63, amount));
    const near = [moved, low.op("or", low.op(along, receiver, amount), crossing)];
    const far = [name === "ashr" ? low.op("shr_s", source, 63) : low.number(0), moved];
    const result = this.choose(low.op("lt_u", amount, 64), near, far);
    return isLeft ? result : result.toReversed();
  }

  private compare(predicate: string, a: Pair, b: Pair): Node {
    const lower = this.low.compare(predicate.replace(/^s/, "u"), a[0], b[0]);
    return this.g.select(this.low.op("eq", a[1], b[1]), lower, this.high.compare(predicate, a[1], b[1]));
  }

  apply(name: string, predicate: string, [a, b]: readonly Pair[]): Pair | undefined {
    if (name === "icmp") return [this.compare(predicate, a, b)];
    if (name === "add" || name === "sub") return this.wrap(this.sum(name, a, b));
    if (name === "mul") return this.wrap(this.product(a, b));
    if (/^(and|or|xor)$/.test(name)) return a.map((part, index) => this.low.op(name, part, b[index]));
    if (/^(shl|[al]shr)$/.test(name)) return this.wrap(this.shift(name, name === "ashr" ? this.signed(a) : a, b[0]));
    if (!/^[su]m(in|ax)$/.test(name)) return undefined;
    return this.choose(this.compare(name[0] + (name.endsWith("min") ? "lt" : "gt"), a, b), a, b);
  }
}

function resize(values: Values, value: Value, type: Type, isSigned: boolean): Pair {
  const { g, types } = values;
  const word = new IntegerRules(g, 64);
  if (!isWide(type)) return [word.resize(values.scalar(value), types.scalar(type).bits, false)];
  let pair = values.parts(value);
  if (!isWide(value.type)) {
    const low = values.resized(value, 64, isSigned);
    pair = [low, isSigned ? word.op("shr_s", low, 63) : word.number(0)];
  } else if (isSigned) pair = new WideRules(g, value.type.bits).signed(pair);
  return new WideRules(g, type.bits).wrap(pair);
}

/** An operator whose result or first operand is wide. */
export function wideOperation(
  values: Values,
  name: string,
  type: Type,
  operands: readonly Value[],
  predicate = "",
): Pair {
  const source = operands[0].type;
  if (/^(trunc|[sz]ext)$/.test(name)) return resize(values, operands[0], type, name === "sext");
  const args = operands.map((operand) => values.parts(operand));
  const result = isWide(source) ? new WideRules(values.g, source.bits).apply(name, predicate, args) : undefined;
  if (result === undefined) throw new Unsupported(`${name} with the type ${isWide(source) ? source : type}`);
  return result;
}
