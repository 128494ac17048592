/** The intrinsics that are not plain operators on each lane. */
import { type CallLike, i32, type Value } from "../../ir/index.ts";
import { constant, type Node } from "../graph.ts";
import { argumentListOf, type Context, startArguments } from "./calls.ts";
import { mapParts } from "./conversions.ts";
import { IntegerRules } from "./integers.ts";
import { range } from "./lanes.ts";
import { not } from "./masks.ts";
import { applyOperator, applyToScalars } from "./operators.ts";
import { registerOf, Unsupported } from "./types.ts";
import { asVectorType, isMask, type Lowered, type Values } from "./values.ts";
import { anyLane } from "./vectors.ts";

/** Hints, whose result, if any, can be anything. */
const IGNORED =
  /^(?:dbg\.|lifetime\.|invariant\.|assume$|prefetch$|donothing$|sideeffect$|va_end$|var\.annotation$|fake\.use$|experimental\.noalias)/;
/** These return their first argument. */
const TRANSPARENT =
  /^(?:expect|threadlocal\.address$|(?:launder|strip)\.invariant|ssa\.copy$|(?:ptr\.)?annotation$|arithmetic\.fence$)/;
const FLOAT_REDUCERS: Readonly<Record<string, string>> = {
  fmin: "minnum",
  fmax: "maxnum",
  fminimum: "minimum",
  fmaximum: "maximum",
};

function reduce(values: Values, operator: string, args: readonly Value[]): Node {
  const { g } = values;
  const vector = args[args.length - 1];
  if (isMask(vector.type) && (operator === "or" || operator === "and")) {
    const mask = values.vector(vector);
    if (operator === "or") return anyLane(g, mask);
    return g.op(
      "i32.eqz",
      anyLane(
        g,
        mapParts(mask, mask.shape, (part) => not(g, part)),
      ),
    );
  }
  const lane = values.types.scalar(vector.type);
  const operation = { name: FLOAT_REDUCERS[operator] ?? operator, source: lane, result: lane };
  const lanes = range(asVectorType(vector.type).length).map((index) => values.lane(vector, index));
  const start = args.slice(0, -1).map((arg) => values.scalar(arg));
  return [...start, ...lanes].reduce((a, b) => applyToScalars(values, operation, [a, b]));
}

/** The intrinsics that give two results from one float. */
function pairFrom(values: Values, name: string, argument: Value): Node[] {
  const type = values.types.scalar(argument.type);
  const apply = (name: string, ...args: Node[]): Node =>
    applyToScalars(values, { name, predicate: "oeq", source: type, result: type }, args);
  const x = values.scalar(argument);
  if (name === "sincos") return [apply("sin", x), apply("cos", x)];
  const whole = apply("trunc", x);
  // An infinity has no fraction, though subtracting it from itself gives NaN.
  const fraction = values.g.select(apply("fcmp", x, whole), constant(x.type, 0), apply("fsub", x, whole));
  return [apply("copysign", fraction, x), whole];
}

export function lowerIntrinsic(context: Context, call: CallLike, name: string): Lowered {
  const { values, memory } = context;
  const { g, types } = values;
  const { args, type } = call;
  const scalar = (index: number): Node => values.scalar(args[index]);
  if (IGNORED.test(name)) return types.parts(type).map((part) => constant(part, 0));
  if (TRANSPARENT.test(name)) return values.get(args[0]);
  if (name.startsWith("vector.reduce.")) return [reduce(values, name.slice("vector.reduce.".length), args)];
  if (name.endsWith(".with.overflow") && args[0].type.kind === "int")
    return new IntegerRules(g, types.scalar(args[0].type).bits).withOverflow(name.slice(0, 4), scalar(0), scalar(1));
  if ((name === "modf" || name === "sincos") && args[0].type.kind === "float") return pairFrom(values, name, args[0]);
  switch (name) {
    case "memcpy":
    case "memcpy.inline":
    case "memmove":
      memory.copy(scalar(0), scalar(1), scalar(2));
      return [];
    case "memset":
    case "memset.inline":
      memory.fill(scalar(0), scalar(1), scalar(2));
      return [];
    // Before LLVM 22 an alignment stands between the pointer and the mask.
    case "masked.load":
    case "masked.gather":
      return memory.maskedLoad(args[0], args[args.length - 2], args[args.length - 1]);
    case "masked.store":
    case "masked.scatter":
      memory.maskedStore(args[0], args[1], args[args.length - 1]);
      return [];
    case "stacksave":
      return [values.pointerTo(context.frame().top())];
    case "stackrestore":
      context.frame().setTop(memory.word(scalar(0)));
      return [];
    case "va_start":
      startArguments(context, scalar(0));
      return [];
    case "va_copy":
      memory.copy(scalar(0), scalar(1), constant("i32", argumentListOf(call.fn.module).size));
      return [];
    case "trap":
    case "debugtrap":
    case "ubsantrap":
      g.effect("unreachable", []);
      return [];
    case "is.constant":
      return [constant("i32", 0)];
    case "objectsize":
      return [constant(registerOf(types.scalar(type)), scalar(1).isZero ? -1 : 0)];
    case "ptrmask":
      return applyOperator(values, "and", type, args);
    case "load.relative": {
      const distance = memory.loadScalar(i32, g.op("i32.add", memory.word(scalar(0)), memory.word(scalar(1))));
      return [values.pointerTo(g.op("i32.add", memory.word(scalar(0)), distance))];
    }
    default:
      if (args.length === 0 || [type, args[0].type].some(({ kind }) => !/^(int|float|vector)$/.test(kind)))
        throw new Unsupported(`the intrinsic llvm.${name}`);
      return applyOperator(values, name, type, args);
  }
}
