/** Any operator on scalars. */
import { f64 } from "../../ir/index.ts";
import { BITS, constant, type Graph, type Node } from "../graph.ts";
import { FloatRules } from "./floats.ts";
import { IntegerRules } from "./integers.ts";
import { type Operation, registerOf } from "./types.ts";

/** Undefined when it takes a library call, or is unknown. */
export function scalarOperation(g: Graph, operation: Operation, args: readonly Node[]): Node | undefined {
  const { name, source, result } = operation;
  const [a] = args;
  const [from, to] = [registerOf(source), registerOf(result)];
  if (source.kind === "int") {
    const rules = new IntegerRules(g, source.bits);
    if (name === "trunc" || name === "zext" || name === "sext") return rules.resize(a, result.bits, name === "sext");
    if (name === "sitofp") return g.op(`${to}.convert_${from}_s`, rules.signed(a));
    // The signed conversion is the quicker one.
    if (name === "uitofp") return g.op(`${to}.convert_${from}_${source.bits < BITS[from] ? "s" : "u"}`, a);
    if (name === "scmp" || name === "ucmp") {
      const [above, below] = ["gt", "lt"].map((order) => rules.compare(name[0] + order, a, args[1]));
      return new IntegerRules(g, 32).resize(g.op("i32.sub", above, below), result.bits, true);
    }
    return rules.apply(operation, args);
  }
  if (name === "fpext") return g.op("f64.promote_f32", a);
  if (name === "fptrunc") return g.op("f32.demote_f64", a);
  if (name.startsWith("fpto")) return toInteger(g, operation, a);
  if (name === "is.fpclass") return isOfClass(g, source.bits, g.op(`i${source.bits}.reinterpret_${from}`, a), args[1]);
  if (!/^ll?(round|rint)$/.test(name)) return new FloatRules(g, source, false).apply(operation, args);
  const rounded = scalarOperation(g, { name: name.replace(/^l+/, ""), source, result: source }, args);
  return rounded && toInteger(g, { ...operation, name: "fptosi" }, rounded);
}

/** The least and the greatest result of `fptosi` or `fptoui`. */
export function conversionLimits({ name, result }: Operation): [bigint, bigint] {
  const size = 1n << BigInt(result.bits);
  return name.startsWith("fptosi") ? [-size / 2n, size / 2n - 1n] : [0n, size - 1n];
}

/** Whether a conversion to an integer can take the low bits of `FloatRules.biased`. */
export const isBiased = ({ name, source, result }: Operation): boolean =>
  source.bits === 64 && result.bits <= 32 && !name.endsWith(".sat");

/** The saturating instructions serve some plain conversions too, which must give poison rather than trap. */
function toInteger(g: Graph, operation: Operation, value: Node): Node {
  const { name, result } = operation;
  const rules = new IntegerRules(g, result.bits);
  if (isBiased(operation))
    return new IntegerRules(g, 64).resize(
      g.op("i64.reinterpret_f64", new FloatRules(g, f64, false).biased(value)),
      result.bits,
      false,
    );
  const isNarrow = result.bits < BITS[rules.register];
  let integer = rules.op(`trunc_sat_${value.type}_${isNarrow || name.startsWith("fptosi") ? "s" : "u"}`, value);
  if (isNarrow && name.endsWith(".sat")) {
    const [least, greatest] = conversionLimits(operation).map((limit) => rules.number(limit));
    integer = g.select(rules.op("lt_s", integer, least), least, integer);
    integer = g.select(rules.op("gt_s", integer, greatest), greatest, integer);
  }
  return rules.wrap(integer);
}

/** Each of the ten classes of `llvm.is.fpclass` is a range of bit patterns; the two of NaN have either sign. */
function isOfClass(g: Graph, width: number, pattern: Node, classes: Node): Node {
  const rules = new IntegerRules(g, width);
  const sign = 1n << BigInt(width - 1);
  const normal = 1n << (width === 32 ? 23n : 52n);
  const infinity = sign - normal;
  const quiet = infinity + normal / 2n;
  const magnitude = rules.op("and", pattern, sign - 1n);
  const positive = [
    [0n, 1n],
    [1n, normal],
    [normal, infinity],
    [infinity, infinity + 1n],
  ];
  const negative = positive.map((range) => range.map((end) => end + sign)).reverse();
  return [[infinity + 1n, quiet], [quiet, sign], ...negative, ...positive].reduce(
    (found, [start, end], index) => {
      if (((classes.bits >> BigInt(index)) & 1n) === 0n) return found;
      const distance = rules.op("sub", index < 2 ? magnitude : pattern, start);
      return g.op("i32.or", found, rules.op("lt_u", distance, end - start));
    },
    constant("i32", 0),
  );
}
