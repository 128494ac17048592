/**
 * `exp`, `log` and their kin without branches, so that they run in lanes. The methods, the coefficients and the order of
 * roundings are those of Sun's fdlibm (1993), which V8 follows; `hypot` is a scaled Kahan sum, as in V8. Where fdlibm
 * tests the upper half of a double, these compare with the first double that has such a half.
 */
import {
  abs,
  add,
  both,
  choose,
  div,
  either,
  equal,
  exponentOf,
  fractionOf,
  highBits,
  less,
  mul,
  neg,
  polynomial,
  sqrt,
  sub,
  type Term,
  trunc,
  twoTo,
  withHighWord,
  withSignOf,
} from "./formulas.ts";

export interface Formula {
  readonly value: Term;
  /** Where this is false, the engine must be asked. */
  readonly holds?: Term;
}

/** ln 2 in two parts, the first so short that its multiples are exact. */
const LN2 = [0.6931471803691238, 1.9082149292705877e-10];
const EXP = [
  0.16666666666666602, -0.0027777777777015593, 6.613756321437934e-5, -1.6533902205465252e-6, 4.1381367970572385e-8,
];
const EXPM1 = [
  1, -0.03333333333333313, 0.0015873015872548146, -7.93650757867488e-5, 4.008217827329362e-6, -2.0109921818362437e-7,
];
const LOG_EVEN = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const LOG_ODD = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];
const LOG2 = [
  0.5999999999999946, 0.4285714285785502, 0.33333332981837743, 0.272728123808534, 0.23066074577556175,
  0.20697501780033842,
];
/** 2 / (3 ln 2), and then the same in two parts. */
const LOG2_SCALE = [0.9617966939259756, 0.9617967009544373, -7.028461650952758e-9];
const LOG2_OF_1_5 = [0.5849624872207642, 1.350039202129749e-8];
const SHORT_LN2 = [0.6931471824645996, -1.904654299957768e-9];
const SINE = [
  -0.16666666666666632, 0.00833333333332249, -0.0001984126982985795, 2.7557313707070068e-6, -2.5050760253406863e-8,
  1.58969099521155e-10,
];
const COSINE = [
  0.0416666666666666, -0.001388888888887411, 2.480158728947673e-5, -2.7557314351390663e-7, 2.087572321298175e-9,
  -1.1359647557788195e-11,
];
/** The first 33 bits of π/2 and what is left; then the next 33 and what is left after those. */
const HALF_PI = [1.5707963267341256, 6.077100506506192e-11, 6.077100506303966e-11, 2.0222662487959506e-21];

const HALF_LN2 = withHighWord(0x3fd62e43);
const QUARTER_PI = withHighWord(0x3fe921fc);
const LEAST_EXPONENT = -745.1332191019411;
const NEGLIGIBLE = 2 ** -28;

/** x = k ln 2 + high - low. */
function inPowersOfTwo(x: Term): { k: Term; high: Term; low: Term } {
  const k = choose(less(abs(x), HALF_LN2), 0, trunc(add(mul(Math.LOG2E, x), withSignOf(0.5, x))));
  return { k, high: sub(x, mul(k, LN2[0])), low: mul(k, LN2[1]) };
}

function exp(x: Term): Formula {
  const vanishes = less(x, LEAST_EXPONENT);
  const { k, high, low } = inPowersOfTwo(choose(vanishes, 0, choose(less(710, x), 710, x)));
  const r = sub(high, low);
  const square = mul(r, r);
  const c = sub(r, mul(square, polynomial(square, EXP)));
  const y = sub(1, sub(sub(low, div(mul(r, c), sub(2, c))), high));
  // 2^k may be no double, but its halves are, and only the second product rounds.
  const half = trunc(mul(k, 0.5));
  const scaled = mul(mul(y, twoTo(half)), twoTo(sub(k, half)));
  return {
    value: choose(vanishes, 0, choose(less(abs(x), NEGLIGIBLE), add(1, x), choose(equal(x, 1), Math.E, scaled))),
  };
}

/** exp(x) - 1, from -2 to 0 and from 2 to 44. */
function expMinusOne(x: Term): Term {
  const { k, high, low } = inPowersOfTwo(x);
  const r = sub(high, low);
  const lost = sub(sub(high, r), low);
  const half = mul(0.5, r);
  const halfSquare = mul(r, half);
  const series = polynomial(halfSquare, EXPM1);
  const t = sub(3, mul(series, half));
  const ratio = mul(halfSquare, div(sub(series, t), sub(6, mul(r, t))));
  const error = sub(sub(mul(r, sub(ratio, lost)), lost), halfSquare);
  const [rest, scale, unit] = [sub(r, error), twoTo(k), twoTo(neg(k))];
  // The 1 is taken off where it loses least: before scaling, unless it is far larger or smaller than the rest.
  const before = mul(choose(less(k, 20), add(sub(1, unit), rest), add(sub(r, add(error, unit)), 1)), scale);
  return choose(either(less(k, -1), less(56, k)), sub(mul(add(1, rest), scale), 1), before);
}

function tanh(x: Term): Formula {
  const size = choose(less(22, abs(x)), 22, abs(x));
  const isSmall = less(size, 1);
  const t = expMinusOne(mul(size, choose(isSmall, -2, 2)));
  const quotient = div(choose(isSmall, t, 2), add(t, 2));
  return { value: choose(less(size, NEGLIGIBLE), x, withSignOf(sub(choose(isSmall, 0, 1), quotient), x)) };
}

function log(x: Term): Formula {
  const isSubnormal = less(x, 2 ** -1022);
  const normal = choose(isSubnormal, mul(x, 2 ** 54), x);
  const [exponent, fraction] = [sub(exponentOf(normal), choose(isSubnormal, 54, 0)), fractionOf(normal)];
  const isBelow = (word: number): Term => less(fraction, withHighWord(word));
  const isAbove = (word: number): Term => less(withHighWord(word), highBits(fraction, 0x7fffffff));
  // x = 2^k (1 + f), with 1 + f between √2/2 and √2.
  const isLow = isBelow(0x3ff6a09c);
  const k = add(exponent, choose(isLow, 0, 1));
  const f = sub(mul(fraction, choose(isLow, 1, 0.5)), 1);
  const s = div(f, add(2, f));
  const z = mul(s, s);
  const w = mul(z, z);
  const series = add(mul(z, polynomial(w, LOG_EVEN)), mul(w, polynomial(w, LOG_ODD)));
  const [halfSquare, low] = [mul(mul(0.5, f), f), mul(k, LN2[1])];
  const nearOne = mul(mul(f, f), sub(0.5, mul(1 / 3, f)));
  const shortfall = choose(
    both(isAbove(0x3ff61479), isBelow(0x3ff6b852)),
    sub(halfSquare, add(mul(s, add(halfSquare, series)), low)),
    sub(choose(either(isBelow(0x3ff00001), isAbove(0x3ffffffd)), nearOne, mul(s, sub(f, series))), low),
  );
  const extreme = choose(equal(x, 0), -Infinity, choose(less(x, 0), NaN, x));
  return { value: choose(both(less(0, x), less(x, Infinity)), sub(mul(k, LN2[0]), sub(shortfall, f)), extreme) };
}

/** |x| = n π/2 + head + tail (Cody and Waite). Huge angles, and those very near a multiple, would need more of π. */
function inQuarterTurns(x: Term): { n: Term; head: Term; tail: Term; holds: Term } {
  const size = abs(x);
  const n = choose(less(size, QUARTER_PI), 0, trunc(add(mul(size, 2 / Math.PI), 0.5)));
  const [rough, first] = [sub(size, mul(n, HALF_PI[0])), mul(n, HALF_PI[1])];
  const step = mul(n, HALF_PI[2]);
  const fine = sub(rough, step);
  const second = sub(mul(n, HALF_PI[3]), sub(sub(rough, fine), step));
  const binade = highBits(x, 0x7ff00000);
  const isClose = less(abs(sub(rough, first)), mul(binade, 2 ** -16));
  const [whole, part] = [choose(isClose, fine, rough), choose(isClose, second, first)];
  const head = sub(whole, part);
  // Below 32 quarters fdlibm looks for cancellation in a table instead, and may overlook some.
  const least = mul(binade, choose(less(n, 32), 2 ** -15, 2 ** -49));
  const holds = both(less(size, withHighWord(0x413921fc)), either(less(least, abs(head)), equal(n, 0)));
  return { n, head, tail: sub(sub(whole, head), part), holds };
}

/** The sine of |x| plus so many quarter turns. */
function turned(x: Term, quarters: number): Formula {
  const { n, head, tail, holds } = inQuarterTurns(x);
  const z = mul(head, head);
  const [cube, series] = [mul(z, head), polynomial(z, SINE.slice(1))];
  const reduced = sub(head, sub(sub(mul(z, sub(mul(0.5, tail), mul(cube, series))), tail), mul(cube, SINE[0])));
  const direct = add(head, mul(cube, add(SINE[0], mul(z, series))));
  const size = abs(head);
  const sine = choose(less(size, 2 * NEGLIGIBLE), head, choose(equal(n, 0), direct, reduced));
  // Part of z/2 is taken from the 1 exactly.
  const large = choose(less(size, withHighWord(0x3fe90001)), mul(highBits(head, 0x7fffffff), 0.25), 0.28125);
  const exact = choose(less(size, withHighWord(0x3fd33333)), 0, large);
  const rest = sub(mul(z, mul(z, polynomial(z, COSINE))), mul(head, tail));
  const cosine = sub(sub(1, exact), sub(sub(mul(0.5, z), exact), rest));
  const turns = mul(add(n, quarters), 0.25);
  const phase = sub(turns, trunc(turns));
  const value = choose(equal(abs(sub(phase, 0.5)), 0.25), cosine, sine);
  return { value: choose(less(phase, 0.5), value, neg(value)), holds };
}

function sin(x: Term): Formula {
  const { value, holds } = turned(x, 0);
  return { value: mul(value, withSignOf(1, x)), holds };
}

/** The first 21 bits, so that a product of two such is exact. */
const leading = (x: Term): Term => highBits(x, 0xffffffff);

/** The base 2 logarithm of a normal number, as a short head and a tail. */
function longLog2(x: Term): [Term, Term] {
  const fraction = fractionOf(x);
  const [isLow, isHalved] = [
    less(fraction, withHighWord(0x3ff3988f)),
    less(withHighWord(0x3ffbb679), leading(fraction)),
  ];
  const nearOne = (usual: number, other: number): Term => choose(either(isLow, isHalved), usual, other);
  const [m, centre] = [mul(fraction, choose(isHalved, 0.5, 1)), nearOne(1, 1.5)];
  const n = add(exponentOf(x), choose(isHalved, 1, 0));
  const [u, v] = [sub(m, centre), div(1, add(m, centre))];
  const s = mul(u, v);
  const sHead = leading(s);
  // m + centre, cut to 21 bits as if it were at least 2.
  const rough = add(highBits(m, 0xfffffffe), centre);
  const sumTail = sub(m, sub(rough, centre));
  const sTail = mul(v, sub(sub(u, mul(sHead, rough)), mul(sHead, sumTail)));
  const [square, headSquare] = [mul(s, s), mul(sHead, sHead)];
  const r = add(mul(mul(square, square), polynomial(square, LOG2)), mul(sTail, add(sHead, s)));
  const tHead = leading(add(add(3, headSquare), r));
  const tTail = sub(r, sub(sub(tHead, 3), headSquare));
  const [most, least] = [mul(sHead, tHead), add(mul(sTail, tHead), mul(tTail, s))];
  const pHead = leading(add(most, least));
  const pTail = sub(least, sub(pHead, most));
  const offset = nearOne(0, LOG2_OF_1_5[0]);
  const zHead = mul(LOG2_SCALE[1], pHead);
  const zTail = add(add(mul(LOG2_SCALE[2], pHead), mul(pTail, LOG2_SCALE[0])), nearOne(0, LOG2_OF_1_5[1]));
  const head = leading(add(add(add(zHead, zTail), offset), n));
  return [head, sub(zTail, sub(sub(sub(head, n), offset), zHead))];
}

function pow(x: Term, y: Term): Formula {
  const size = abs(x);
  const isZero = equal(x, 0);
  const [logHead, logTail] = longLog2(choose(isZero, 1, size));
  const yHead = leading(y);
  const [head, tail] = [mul(yHead, logHead), add(mul(sub(y, yHead), logHead), mul(y, logTail))];
  const exponent = add(tail, head);
  const n = choose(less(abs(exponent), withHighWord(0x3fe00001)), 0, trunc(add(exponent, withSignOf(0.5, exponent))));
  const rest = sub(head, n);
  const t = leading(add(tail, rest));
  const [u, v] = [mul(t, SHORT_LN2[0]), add(mul(sub(tail, sub(t, rest)), Math.LN2), mul(t, SHORT_LN2[1]))];
  const z = add(u, v);
  const [lost, square] = [sub(v, sub(z, u)), mul(z, z)];
  const c = sub(z, mul(square, polynomial(square, EXP)));
  // V8 has the correction in the divisor, where fdlibm takes it from the quotient.
  const r = div(mul(z, c), sub(sub(c, 2), add(lost, mul(z, lost))));
  const general = choose(isZero, 0, mul(sub(1, sub(r, z)), twoTo(n)));
  const isWhole = (value: Term): Term => equal(trunc(value), value);
  const sign = choose(isWhole(y), choose(isWhole(mul(y, 0.5)), 1, x), 1);
  const exact = choose(equal(y, 2), mul(x, x), choose(equal(y, 1), size, general));
  const isNormal = both(less(2 ** -1022, size), less(size, Infinity));
  const isReal = either(both(isNormal, either(less(0, x), isWhole(y))), both(isZero, less(0, y)));
  const isUsual = both(isReal, both(less(abs(y), 2 ** 31), less(0, abs(add(y, 1)))));
  return {
    value: withSignOf(choose(equal(y, 0.5), sqrt(size), exact), sign),
    // One comparison, since the modeller would take a logical expression apart into all its cases.
    holds: less(choose(isUsual, abs(exponent), Infinity), 1000),
  };
}

function hypot(...sides: Term[]): Formula {
  const longest = sides.map((side) => abs(side)).reduce((a, b) => choose(less(a, b), b, a));
  const scale = choose(equal(longest, 0), 1, longest);
  const [first, ...rest] = sides.map((side) => div(side, scale)).map((ratio) => mul(ratio, ratio));
  let [sum, excess]: Term[] = [first, 0];
  for (const square of rest) {
    const term = sub(square, excess);
    const next = add(sum, term);
    [sum, excess] = [next, sub(sub(next, sum), term)];
  }
  const isInfinite = sides.map((side) => equal(abs(side), Infinity)).reduce((a, b) => either(a, b));
  return { value: choose(isInfinite, Infinity, mul(sqrt(sum), longest)) };
}

export const FORMULAS: ReadonlyMap<string, (...args: Term[]) => Formula> = new Map([
  ["exp", exp],
  ["log", log],
  ["tanh", tanh],
  ["sin", sin],
  ["cos", (x: Term): Formula => turned(x, 1)],
  ["pow", pow],
  ["hypot", hypot],
]);
