/** What <math.h> has beside `mathFunction`'s: results in memory, integer results, and `errno` as glibc sets it. */
import { decompose, mathFunction } from "../host/maths.ts";
import { Errno, type Library, type Process } from "./process.ts";

/** Those whose true result is never zero, unless their first argument is. */
const MAY_UNDERFLOW = /^(exp|exp2|exp10|pow|ldexp|scalbn|atan2)f?$/;
const NEVER_FAILS = /^fmaf?$/;

export function mathFunctions(process: Process): Library {
  const frexp = (value: number, result: number): number => {
    const [integer, scale] = decompose(Math.abs(value));
    const length = integer.toString(2).length;
    const isOrdinary = value !== 0 && Number.isFinite(value);
    process.store(result, isOrdinary ? scale + length : 0, 4);
    return isOrdinary ? (Math.sign(value) * Number(integer)) / 2 ** length : value;
  };
  const modf =
    (size: 4 | 8) =>
    (value: number, whole: number): number => {
      process.data(whole, size)[size === 4 ? "setFloat32" : "setFloat64"](0, Math.trunc(value), true);
      return Math.abs(value) === Number.POSITIVE_INFINITY ? 0 * Math.sign(value) : value % 1;
    };
  const rounding = ["round", "rint"].flatMap((name) => {
    const round = mathFunction(name) ?? Math.round;
    // The standard leaves the result open when it does not fit. This is x86's.
    const toInteger = (value: number): bigint => (Math.abs(value) < 2 ** 63 ? BigInt(round(value)) : -(2n ** 63n));
    return [`l${name}`, `ll${name}`, `l${name}f`, `ll${name}f`].map((each) => [each, toInteger]);
  });
  return { ...Object.fromEntries(rounding), frexp, frexpf: frexp, modf: modf(8), modff: modf(4) };
}

/** The mathematical function of this name, if there is one, with its domain and range errors. */
export function settingErrno(name: string, process: Process): Library[string] | undefined {
  const fn = mathFunction(name);
  if (fn === undefined || NEVER_FAILS.test(name)) return fn;
  const round = name.endsWith("f") ? Math.fround : Number;
  const mayUnderflow = MAY_UNDERFLOW.test(name);
  return (...args) => {
    const result = round(fn(...args));
    if (Number.isFinite(result) && result !== 0) return result;
    if (Number.isNaN(result)) return args.some(Number.isNaN) ? result : process.fail(Errno.EDOM, result);
    const isOutOfRange = args.every(Number.isFinite) && (result !== 0 || (mayUnderflow && args[0] !== 0));
    return isOutOfRange ? process.fail(Errno.ERANGE, result) : result;
  };
}
