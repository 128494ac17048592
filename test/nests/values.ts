/** Random arithmetic on given operands. What is undefined for some inputs is left to the rig, which skips those runs. */
import type { Random } from "./random.ts";
import { type Expr, expr, isReal } from "./syntax.ts";

export const REALS = ["float", "double"];
export const INTEGERS = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];
export const UNARY_FUNCTIONS = ["sqrt", "fabs", "exp", "log", "floor", "sin", "cos", "tanh", "asin", "log2"];
export const BINARY_FUNCTIONS = ["pow", "fmod"];

export function converted(value: Expr, type: string): Expr {
  if (value.type === type) return value;
  if (isReal(value.type) && !isReal(type)) return expr(type, `(${type})($0 > -100 && $0 < 100 ? (int)$0 : 7)`, value);
  return expr(type, `(${type})$0`, value);
}

export function constant(random: Random, type: string): Expr {
  if (!isReal(type)) return expr(type, random.pick(["0", "1", "2", "3", "7", "100"]));
  return expr(type, random.pick(["0.0", "0.3", "0.5", "0.9", "1.1", "-0.7"]) + (type === "float" ? "f" : ""));
}

export function comparison(random: Random, left: Expr, right: Expr): Expr {
  return expr("int", `($0 ${random.pick(["<", "<", ">", ">", "<=", ">=", "!=", "=="])} $1)`, left, right);
}

/** A call or a division that would trap, or set `errno`, if it ran where its guard is false. */
export function guarded(random: Random, value: Expr, other: Expr): Expr {
  const { type } = value;
  const f = type === "float" ? "f" : "";
  const reals = [
    `$0 > 0 ? log${f}($0) : exp${f}(-($0) * $0)`,
    `$0 > 0 ? ${random.pick(["log", "log2", "sqrt"])}${f}($0) : $1`,
    `$0 <= 0 ? 0 : 1 / sqrt${f}($0)`,
    `$0 > -80 && $0 < 80 ? exp${f}($0) : $1`,
    `fabs${f}($0) <= 1 ? asin${f}($0) : sqrt${f}(fabs${f}($0))`,
    `$0 > 0 ? pow${f}($0, $1) : $1`,
    `$0 != 0 ? fmod${f}($1, $0) : 0`,
    "$0 != 0 ? $1 / $0 : 0",
    "$0 == $1 ? 1 : $0 / ($0 - $1)",
    "$1 / ($0 * $0 + 1)",
  ];
  const integers = ["$0 != 0 ? $1 / $0 : 0", "$0 > 0 ? $1 % $0 : $1", "$0 == 0 || $0 == -1 ? 1 : $1 / $0"];
  return expr(type, `(${type})(${random.pick(isReal(type) ? reals : integers)})`, value, converted(other, type));
}

function realOperation(random: Random, type: string): string {
  const suffix = type === "float" ? "f" : "";
  return random.weighted(
    [24, () => random.pick(["($0 + $1)", "($0 - $1)", "($0 * $1)", `($0 * 0.4${suffix} + $1 * 0.6${suffix})`])],
    [2, () => random.pick(["($0 < $1 ? $0 : $1)", "($0 > $1 ? $0 : $1)"])],
    [1, () => random.pick(["($0 / $1)", "($1 != 0 ? $0 / $1 : $0)"])],
    [1, () => `fabs${suffix}($0 - $1)`],
    [1, () => random.pick([`($0 > 0 ? sqrt${suffix}($0) : $1)`, `($0 + sqrt${suffix}($1))`])],
    [0.6, () => `($0 + ${random.pick(["exp", "exp", "log", "floor", "sin", "cos", "tanh"])}${suffix}($1))`],
  );
}

function integerOperation(random: Random, type: string): string {
  const wrapping = type.includes("64") ? "(uint64_t)" : "(uint32_t)";
  const operation = random.weighted(
    [14, () => `${wrapping}$0 ${random.pick(["+", "+", "-", "*"])} $1`],
    [3, () => `${wrapping}$0 * 3 + $1`],
    [2, () => `$0 ${random.pick(["+", "-"])} $1`],
    [3, () => `$0 ${random.pick(["^", "^", "&", "|"])} $1`],
    [3, () => random.pick(["$0 < $1 ? $0 : $1", "$0 > $1 ? $0 : $1"])],
    [1.5, () => `$1 > 0 ? $0 ${random.pick(["/", "%"])} $1 : $0`],
    [1, () => random.pick(["$0 / 3 ^ $1", "$0 >> 2 ^ $1", "$0 >> ($1 & 7)", "$1 >= 0 && $1 < 8 ? $0 >> $1 : $0"])],
  );
  return `(${type})(${operation})`;
}

/** An expression of `type` that uses each of the operands. */
export function combined(random: Random, type: string, operands: readonly Expr[]): Expr {
  if (operands.length === 1) return converted(operands[0], type);
  const cut = random.between(1, operands.length - 1);
  const [left, right] = [operands.slice(0, cut), operands.slice(cut)].map((part) => combined(random, type, part));
  return expr(type, (isReal(type) ? realOperation : integerOperation)(random, type), left, right);
}

/** The right side of an assignment that folds `value` into `target`. */
export function accumulated(random: Random, target: Expr, value: Expr): Expr {
  const { type } = target;
  if (random.chance(0.35)) return combined(random, type, [target, value]);
  const sum = isReal(type) ? "$0 + $1" : `(${type})((uint${type.includes("64") ? 64 : 32}_t)$0 + $1)`;
  return expr(type, `(${sum})`, target, converted(value, type));
}
