/** Floating-point operators, on a scalar or on a v128 alike. */
import { constFloat, type FloatType } from "../../ir/index.ts";
import { constant, type Graph, type Node } from "../graph.ts";
import { bitSelect, splatConstant } from "./lanes.ts";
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
  trunc: "trunc",
  rint: "nearest",
  nearbyint: "nearest",
  roundeven: "nearest",
  minimum: "min",
  maximum: "max",
};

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

  /** Undefined when it takes a library call. */
  apply({ name, predicate = "" }: Operation, args: readonly Node[]): Node | undefined {
    const [a, b, c] = args;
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
    if (predicate in NEGATIONS)
      return g.op(this.isVector ? "v128.not" : "i32.eqz", this.compare(NEGATIONS[predicate], a, b));
    if (predicate === "false") return constant(logic, 0);
    if (predicate === "one") return g.op(`${logic}.or`, this.op("lt", a, b), this.op("lt", b, a));
    if (predicate === "ord") return g.op(`${logic}.and`, this.op("eq", a, a), this.op("eq", b, b));
    return predicate === "ogt" ? this.op("lt", b, a) : this.op(predicate.slice(1), a, b);
  }
}
