/**
 * Exact integers that cost a double while they are small (Pitchanathan et al., "FPL", OOPSLA 2021).
 *
 * An `Int` is a number whenever it is a safe integer, never -0, and a bigint otherwise. Each value has one
 * form, so `===`, `<` and `>` are exact. Arithmetic goes through the functions here.
 */
export type Int = number | bigint;

const MAX = Number.MAX_SAFE_INTEGER;
const BIG_MAX = 2n ** 53n - 1n;
const BIG_MIN = -BIG_MAX;
const MAX_INT32 = 0x7fffffff;

function shrink(value: bigint): Int {
  return value >= BIG_MIN && value <= BIG_MAX ? Number(value) : value;
}

/** The slow paths are functions of their own, which keeps the fast ones small enough to inline. */
function bigAddProduct(base: Int, a: Int, b: Int): Int {
  return shrink(BigInt(base) + BigInt(a) * BigInt(b));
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
  return bigAddProduct(a, b, 1);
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
  return bigAddProduct(0, a, b);
}

/** `base + a * b`: the inner step of every row operation. */
export function addProduct(base: Int, a: Int, b: Int): Int {
  if (typeof base === "number" && typeof a === "number" && typeof b === "number") {
    const product = a * b;
    const sum = base + product;
    if (product <= MAX && product >= -MAX && sum <= MAX && sum >= -MAX) return sum;
  }
  return bigAddProduct(base, a, b);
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
  return typeof a === "number" && typeof b === "number" ? a / b : bigFloorDiv(a, b);
}

export function floorDiv(a: Int, b: Int): Int {
  if (a === 0) return 0;
  // A quotient of safe integers that is not whole lies further from a whole number than its rounding error.
  return typeof a === "number" && typeof b === "number" ? Math.floor(a / b) : bigFloorDiv(a, b);
}

function bigFloorDiv(a: Int, b: Int): Int {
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
  if (typeof a !== "number" || typeof b !== "number") return bigGcd(a, b);
  let x = Math.abs(a);
  let y = Math.abs(b);
  while (y !== 0) {
    // The remainder of doubles is a library call; that of 32-bit integers is one instruction.
    const rest = x <= MAX_INT32 && y <= MAX_INT32 ? ((x | 0) % (y | 0)) | 0 : x % y;
    x = y;
    y = rest;
  }
  return x;
}

function bigGcd(a: Int, b: Int): Int {
  let x = BigInt(abs(a));
  let y = BigInt(abs(b));
  while (y > BIG_MAX) {
    const rest = x % y;
    x = y;
    y = rest;
  }
  return y === 0n ? shrink(x) : gcd(Number(y), Number(x % y));
}

export function lcm(a: Int, b: Int): Int {
  return a === 0 || b === 0 ? 0 : abs(mul(exactDiv(a, gcd(a, b)), b));
}

/** Increasing order, for sorting. */
export function compare(a: Int, b: Int): number {
  return sign(sub(a, b));
}
