import { expect, it } from "vitest";
import { kernel } from "../../src/index.ts";

function interpolate(out, at, table, limit) {
  for (let i = 0; i < out.length; i++) {
    let x = at[i];
    for (let step = 0; step < limit && x < 30; step++) x = x * x * 0.25 + x + 0.5;
    out[i] = x * x * table[Math.floor(at[i] * 16)] + x;
  }
}

it("runs a kernel's loops that end on data in lanes, and notices a look-up out of bounds", () => {
  const inputs = (stray) => [
    new Float64Array(500),
    Float64Array.from({ length: 500 }, (_, i) => (i === 321 ? stray : ((i * 37) % 100) / 100)),
    Float64Array.from({ length: 16 }, (_, i) => i + 0.5),
    20,
  ];
  const fast = kernel(interpolate, { strict: true });
  const [ours, theirs] = [inputs(0.5), inputs(0.5)];
  fast(...ours);
  interpolate(...theirs);
  expect(ours[0]).toEqual(theirs[0]);
  expect(fast.lastCall.loops[0].message).toMatch(/lanes along i; inner loops run until/);
  for (const stray of [1.5, -1, 1e8]) expect(() => fast(...inputs(stray))).toThrow(/out of bounds/);
});
