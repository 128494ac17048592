import type { Random } from "./random.ts";

/** The slots that a strided tensor takes, modulo the length of a vector or the size of a cache. */
export interface Layout {
  readonly sides: readonly number[];
  readonly strides: readonly number[];
  readonly modulus: number;
}

export function layoutText({ sides, strides, modulus }: Layout): string {
  const names = sides.map((_, at) => `x${at}`);
  const address = names.map((name, at) => `${strides[at]}${name}`).join(" + ");
  const box = names.map((name, at) => `0 <= ${name} < ${sides[at]}`).join(" and ");
  return `{ [${names}] -> [s] : (s - (${address})) mod ${modulus} = 0 and ${box} and 0 <= s < ${modulus} }`;
}

export function slotsOf({ sides, strides, modulus }: Layout): Set<number> {
  let slots = new Set([0]);
  for (const [at, side] of sides.entries())
    slots = new Set(
      [...slots].flatMap((slot) => Array.from({ length: side }, (_, x) => (slot + x * strides[at]) % modulus)),
    );
  return slots;
}

/** Rows with a step and padding, as programs lay them out, or one time in four any strides at all. */
export function randomLayout(random: Random, modulus: number, longest: number): Layout {
  const sides = random.list(random.between(2, 3), () => random.between(2, longest));
  const isPadded = random.between(0, 3) > 0;
  const strides = [random.between(1, 4)];
  for (const side of sides.slice(1).reverse())
    strides.unshift(
      isPadded ? (strides[0] * side + random.pick([0, 0, 1, 3])) * random.pick([1, 2]) : random.between(2, 300),
    );
  return { sides, strides, modulus };
}
