/**
 * The test, on first use, that the function which the program was linked with is as accurate as its margin says.
 * Some thousands of arguments take a few dozen microseconds, and a library that errs by 0.01 ulp more fails on several.
 */

import {
  constInt,
  constNumber,
  constVector,
  f64,
  functionType,
  type GlobalVariable,
  type IRBuilder,
  type IRFunction,
  i8,
  i32,
  type Module,
  type Value,
  vectorType,
  voidType,
} from "../../ir/index.ts";
import type { LibmFunction, LibmName } from "../../target/libm.ts";
import { evaluate } from "./formulas.ts";
import { addLibmHelper, libraryFunction } from "./helpers.ts";
import { Reals } from "./reals.ts";

export const Trust = { untried: 0, granted: 1, refused: 2 } as const;

export interface Trial {
  /** One of `Trust`. Threads that race to set it all write the same. */
  readonly trust: GlobalVariable;
  readonly run: IRFunction;
}

const WIDTH = 4;
const ARGUMENTS = 4096;
/** For each argument, a range in which the function sets no `errno`. */
const RANGES: Readonly<Record<LibmName, readonly (readonly [number, number])[]>> = {
  exp: [[-20, 20]],
  exp2: [[-20, 20]],
  log: [[0.1, 4]],
  log2: [[0.1, 4]],
  pow: [
    [0.1, 4],
    [-8, 8],
  ],
  sin: [[-8, 8]],
  cos: [[-8, 8]],
};
/** The fractions of their multiples are spread evenly. */
const IRRATIONALS = [(Math.sqrt(5) - 1) / 2, Math.SQRT2 - 1];

function define(builder: IRBuilder, trust: GlobalVariable, libm: LibmFunction): void {
  const [entry, loop, exit] = [builder.block, ...["loop", "exit"].map((name) => builder.fn.addBlock(name))];
  const reals = new Reals(builder, WIDTH);
  builder.br(loop);
  const first = builder.atEnd(loop).phi(i32, [{ value: constInt(i32, 0), block: entry }]);
  const lanes = Array.from({ length: WIDTH }, (_, lane) => lane);
  const numbers = builder.add(builder.splat(WIDTH, first), constVector(lanes.map((lane) => constInt(i32, lane))));
  const args = RANGES[libm.name].map(([low, high], at) => {
    const multiple = reals.mul(builder.sitofp(numbers, vectorType(WIDTH, f64)), IRRATIONALS[at]);
    const fraction = reals.sub(multiple, builder.intrinsic("floor", [multiple.type], [multiple]));
    return builder.fptrunc(reals.fma(fraction, high - low, low), vectorType(WIDTH, libm.type));
  });
  const { value, isSure } = evaluate(reals, libm, args);
  const expected = lanes.reduce((vector: Value, lane) => {
    const own = args.map((arg) => builder.extractElement(arg, lane));
    return builder.insertElement(vector, builder.call(libraryFunction(builder.module, libm), own), lane);
  }, value);
  const wrong = builder.and(isSure, builder.fcmp("une", value, expected));
  const isWrong = builder.intrinsic("vector.reduce.or", [wrong.type], [wrong]);
  const next = builder.add(first, constInt(i32, WIDTH));
  first.addIncoming(next, loop);
  builder.condBr(builder.or(isWrong, builder.icmp("eq", next, constInt(i32, ARGUMENTS))), exit, loop);
  const verdict = builder.atEnd(exit).select(isWrong, constNumber(i8, Trust.refused), constNumber(i8, Trust.granted));
  builder.store(verdict, trust).ordering = "monotonic";
  builder.ret();
}

/** The module's one trial of a function. */
export function trialOf(module: Module, libm: LibmFunction): Trial {
  const name = `loopwright.${libm.symbol}`;
  const [known, knownTrust] = [module.getFunction(`${name}.try`), module.getGlobal(`${name}.trust`)];
  if (known !== null && knownTrust !== null) return { trust: knownTrust, run: known };
  const trust = module.addGlobal(`${name}.trust`, i8, constInt(i8, Trust.untried));
  trust.linkage = "internal";
  const builder = addLibmHelper(module, `${name}.try`, functionType(voidType, []), 64 * WIDTH);
  define(builder, trust, libm);
  return { trust, run: builder.fn };
}
