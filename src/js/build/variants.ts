/** The variants of a kernel that is built ahead of time. No more can be made later, so they take more than was seen. */
import { Compiler } from "../compile/compiler.ts";
import { History } from "../compile/inputs.ts";
import { matchInputs } from "../runtime/inputs.ts";
import { hull, INT32, LENGTHS, type Range, range } from "../runtime/ranges.ts";
import type { Refusal } from "../runtime/refusal.ts";
import { isRefusal, type Variant } from "../runtime/variant.ts";
import type { CallSketch } from "../sketch/format.ts";
import { standInsFor } from "../sketch/stand-ins.ts";

/** One kind of call. */
export interface Wanted {
  readonly call: CallSketch;
  /** The same, with other values in the variables that are not constants. */
  readonly varied: CallSketch;
  /** The same, with fractions for the integers that need not be any. */
  readonly loosened: CallSketch;
  readonly mayGuess: boolean;
}

/** An integer that is no larger is a radius or a count of channels, and is better left small. */
const SMALL = 16;
/** With the margin that is added, the product of two such sides is still an i32. */
const SIDE = 8191;
const LENGTH = 2 ** 26;

/** For sizes like those seen, or for any at all. */
class WideHistory extends History {
  constructor(private readonly isWidest: boolean) {
    super();
    this.takesUniform = !isWidest;
  }

  override widened(key: string, seen: Range, limits: Range): Range {
    if (this.isWidest) return limits;
    if (limits === LENGTHS)
      return super.widened(key, hull(seen, range(seen.low, seen.high > SMALL ? LENGTH : 0)), limits);
    return super.widened(key, limits === INT32 && seen.high > SMALL ? hull(seen, range(1, SIDE)) : seen, limits);
  }
}

const binaryOf = ({ code }: Variant): string => (isRefusal(code) ? "" : code.base64);

/** In the order in which they are to be tried, or why there are none. */
export function variantsFor(text: string, name: string, wanted: readonly Wanted[]): Variant[] | Refusal {
  const tiers = [false, true].map((isWidest) => {
    const variants: Variant[] = [];
    // Code that makes no guesses was recorded only if they failed.
    for (const { call, varied, loosened, mayGuess } of wanted.toSorted((a, b) => +a.mayGuess - +b.mayGuess)) {
      const standIns = standInsFor(isWidest ? loosened : call);
      if (variants.some(({ inputs }) => matchInputs(inputs, standIns, true))) continue;
      for (const trustsEngine of [true, false]) {
        const compiler = new Compiler(text, name, Object.assign(new WideHistory(isWidest), { trustsEngine }));
        compiler.learn(standInsFor(varied));
        const variant = compiler.compile(standIns, mayGuess);
        variants.push(variant);
        // Code that relies on this engine's `Math` is followed by code for any other.
        if (!variant.inputs.some(({ via }) => via === "maths")) break;
      }
    }
    return variants;
  });
  const [close, widest] = tiers.map((variants) => variants.filter(({ code }) => !isRefusal(code)));
  if (close.length === 0) return tiers[0][0].code as Refusal;
  const same = new Set(widest.map(binaryOf));
  return [...close.filter((variant) => !same.has(binaryOf(variant))), ...widest];
}
