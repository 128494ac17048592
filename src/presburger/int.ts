/**
 * Exact integers that cost a double while they are small (Pitchanathan et al., "FPL", OOPSLA 2021).
 *
 * An `Int` is a number whenever it is a safe integer, never -0, and a bigint otherwise. Each value has one
 * form, so `===`, `<` and `>` are exact. Arithmetic goes through the functions here.
 */
export type Int = number | bigint;

const MAX = Number.MAX_SAFE_INTEGER;

function shrink(value: bigint): Int {
  return value >= -MAX && value <= MAX ? Number(value) : value;
}

/** The canonical form of any integer. */
export function toInt(value: number | bigint): Int {
  return typeof value === "number" && Number.isSafeInteger(value) ? value + 0 : shrink(BigInt(value));
}

export function add(a: Int, b: Int): Int {
  if (typeof a === "number" && typeof b === "number") {
    const sum = a + b;
    if (sum <= MAX && sum >= -MAX) return sum;
  }
  return shrink(BigInt(a) + BigInt(b));
}

export function neg(a: Int): Int {
  return typeof a === "number" ? 0 - a : -a;
}

export function sub(a: Int, b: Int): Int {
  return add(a, neg(b));
}

export function mul(a: Int, b: Int): Int {
  if (a === 0 || b === 0) return 0;
  if (typeof a === "number" && typeof b === "number") {
    const product = a * b;
    if (product <= MAX && product >= -MAX) return product;
  }
  return shrink(BigInt(a) * BigInt(b));
}

/** `base + a * b`: the inner step of every row operation. */
export function addProduct(base: Int, a: Int, b: Int): Int {
  if (typeof base === "number" && typeof a === "number" && typeof b === "number") {
    const product = a * b;
    const sum = base + product;
    if (product <= MAX && product >= -MAX && sum <= MAX && sum >= -MAX) return sum;
  }
  return shrink(BigInt(base) + BigInt(a) * BigInt(b));
}

export function abs(a: Int): Int {
  return a < 0 ? neg(a) : a;
}

export function min(a: Int, b: Int): Int {
  if (b < a) return b;
  return a;
}

export function sign(a: Int): number {
  return a > 0 ? 1 : a < 0 ? -1 : 0;
}

/** `a / b` where `b` divides `a`. */
export function exactDiv(a: Int, b: Int): Int {
  if (a === 0) return 0;
  return typeof a === "number" && typeof b === "number" ? a / b : shrink(BigInt(a) / BigInt(b));
}

export function floorDiv(a: Int, b: Int): Int {
  if (a === 0) return 0;
  // A quotient of safe integers that is not whole lies further from a whole number than its rounding error.
  if (typeof a === "number" && typeof b === "number") return Math.floor(a / b);
  const quotient = BigInt(a) / BigInt(b);
  const roundedUp = a < 0 !== b < 0 && quotient * BigInt(b) !== BigInt(a);
  return shrink(roundedUp ? quotient - 1n : quotient);
}

export function ceilDiv(a: Int, b: Int): Int {
  return neg(floorDiv(neg(a), b));
}

/** The remainder in `[0, b)`, for positive `b`. */
export function mod(a: Int, b: Int): Int {
  if (a < 0) {
    const rest = mod(neg(a), b);
    return rest === 0 ? 0 : sub(b, rest);
  }
  return typeof a === "number" && typeof b === "number" ? a % b : shrink(BigInt(a) % BigInt(b));
}

/** Non-negative, and zero only when both are. */
export function gcd(a: Int, b: Int): Int {
  if (typeof a !== "number" || typeof b !== "number") return bigGcd(BigInt(abs(a)), BigInt(abs(b)));
  let x = a < 0 ? -a : a;
  let y = b < 0 ? -b : b;
  while (y !== 0) {
    const rest = x % y;
    x = y;
    y = rest;
  }
  return x;
}

function bigGcd(a: bigint, b: bigint): Int {
  let [x, y] = [a, b];
  while (y !== 0n) {
    const rest = x % y;
    x = y;
    y = rest;
  }
  return shrink(x);
}

export function lcm(a: Int, b: Int): Int {
  return a === 0 || b === 0 ? 0 : abs(mul(exactDiv(a, gcd(a, b)), b));
}

/** Increasing order, for sorting. */
export function compare(a: Int, b: Int): number {
  return sign(sub(a, b));
}
