/** Floating-point operators, on a scalar or on a v128 alike. */
import { constFloat, constFloatFromBits, type FloatType } from "../../ir/index.ts";
import { constant, type Graph, type Node } from "../graph.ts";
import { extractLane, isUniform, splat, splatConstant } from "./lanes.ts";
import { bitSelect, not } from "./masks.ts";
import { type Operation, registerOf, shapeOf } from "./types.ts";

const DIRECT: Readonly<Record<string, string>> = {
  fadd: "add",
  fsub: "sub",
  fmul: "mul",
  fdiv: "div",
  fneg: "neg",
  fabs: "abs",
  sqrt: "sqrt",
  ceil: "ceil",
  floor: "floor",
  rint: "nearest",
  nearbyint: "nearest",
  roundeven: "nearest",
};

const ROUNDING = /\.(ceil|floor|trunc|nearest)$/;

/** The predicates that are the negations of simpler ones. */
const NEGATIONS: Readonly<Record<string, string>> = {
  ueq: "one",
  ugt: "ole",
  uge: "olt",
  ult: "oge",
  ule: "ogt",
  uno: "ord",
  true: "false",
};

export class FloatRules {
  private readonly family: string;
  private readonly logic: "v128" | "i32";

  constructor(
    private readonly g: Graph,
    private readonly type: FloatType,
    private readonly isVector: boolean,
  ) {
    this.family = isVector ? shapeOf(type).name : registerOf(type);
    this.logic = isVector ? "v128" : "i32";
  }

  private op(name: string, ...args: Node[]): Node {
    return this.g.op(`${this.family}.${name}`, ...args);
  }

  private number(value: number): Node {
    const { bits } = constFloat(this.type, value);
    return this.isVector ? splatConstant(shapeOf(this.type), bits) : constant(registerOf(this.type), bits);
  }

  private choose(condition: Node, yes: Node, no: Node): Node {
    return this.isVector ? bitSelect(this.g, condition, yes, no) : this.g.select(condition, yes, no);
  }

  private copySign(magnitude: Node, sign: Node): Node {
    return this.isVector ? this.choose(this.number(-0), sign, magnitude) : this.op("copysign", magnitude, sign);
  }

  /**
   * On x86 `min` and `max` branch on scalars, and spend most of their instructions on making one particular NaN.
   * `pmin` and `pmax` are one instruction, which gives its first operand for a NaN or two zeros.
   */
  private extreme(isLeast: boolean, a: Node, b: Node): Node {
    const { g, type } = this;
    const shape = shapeOf(type);
    if (!this.isVector) {
      const lanes = new FloatRules(g, type, true).extreme(isLeast, splat(g, shape, a), splat(g, shape, b));
      return extractLane(g, shape, lanes, 0);
    }
    const pick = (first: Node, second: Node): Node => this.op(isLeast ? "pmin" : "pmax", first, second);
    const [other, limit] = a.isConstant ? [b, a] : [a, b];
    if (limit.isZero) return isLeast ? pick(other, limit) : this.op("add", pick(other, limit), limit);
    if (limit.isConstant && isUniform(shape, limit)) {
      const { value } = constFloatFromBits(type, extractLane(g, shape, limit, 0).bits);
      if (Math.abs(value) > 0) return pick(other, limit);
    }
    // The two differ only if one is a NaN, which stays one, or if they are 0 and -0.
    const [x, y] = [pick(a, b), pick(b, a)];
    const either = g.op("v128.or", x, y);
    return isLeast ? either : this.op("sub", either, g.op("v128.xor", x, y));
  }

  /** A double that has the whole part of a small one in the low bits of its significand. Engines convert more slowly. */
  biased(a: Node): Node {
    return this.op("add", this.whole("trunc", a), this.number(1.5 * 2 ** 52));
  }

  private whole(rounding: string, a: Node): Node {
    return ROUNDING.test(a.name) && a.name.startsWith(this.family) ? a : this.op(rounding, a);
  }

  /** Undefined when it takes a library call. */
  apply({ name, predicate = "" }: Operation, args: readonly Node[]): Node | undefined {
    const [a, b, c] = args;
    if (name === "trunc") return this.whole(name, a);
    if (name in DIRECT) return this.op(DIRECT[name], ...args);
    switch (name) {
      case "fcmp":
        return this.compare(predicate, a, b);
      case "fmuladd":
        return this.op("add", this.op("mul", a, b), c);
      case "copysign":
        return this.copySign(a, b);
      case "canonicalize":
        return this.op("mul", a, this.number(1));
      case "minimum":
      case "maximum":
        return this.extreme(name === "minimum", a, b);
      case "minnum":
      case "maxnum": {
        const isBetter = this.compare(name === "minnum" ? "olt" : "ogt", b, a);
        return this.choose(this.op("ne", a, a), b, this.choose(isBetter, b, a));
      }
      case "minimumnum":
      case "maximumnum": {
        const ordered = this.choose(this.op("ne", b, b), a, this.op(name.slice(0, 3), a, b));
        return this.choose(this.op("ne", a, a), b, ordered);
      }
      case "round": {
        // Adding a half itself would carry the number just below a half up to 1.
        const almostHalf = this.number(0.5 - 2 ** (this.type.bits === 32 ? -25 : -54));
        return this.op("trunc", this.op("add", a, this.copySign(almostHalf, a)));
      }
      default:
        return undefined;
    }
  }

  private compare(predicate: string, a: Node, b: Node): Node {
    const { g, logic } = this;
    if (predicate in NEGATIONS) {
      const opposite = this.compare(NEGATIONS[predicate], a, b);
      return this.isVector ? not(g, opposite) : g.op("i32.eqz", opposite);
    }
    if (predicate === "false") return constant(logic, 0);
    if (predicate === "one") return g.op(`${logic}.or`, this.op("lt", a, b), this.op("lt", b, a));
    if (predicate === "ord") return g.op(`${logic}.and`, this.op("eq", a, a), this.op("eq", b, b));
    return predicate === "ogt" ? this.op("lt", b, a) : this.op(predicate.slice(1), a, b);
  }
}
