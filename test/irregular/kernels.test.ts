import { expect, it } from "vitest";
import { kernel } from "../../src/index.ts";

function interpolate(out, at, table, limit) {
  for (let i = 0; i < out.length; i++) {
    let x = at[i];
    for (let step = 0; step < limit && x < 30; step++) x = x * x * 0.25 + x + 0.5;
    out[i] = x * x * table[Math.floor(at[i] * 16)] + x;
  }
}

it("gives JavaScript's answers for loops that end on data, and for look-ups out of bounds", async () => {
  const inputs = (stray) => [
    new Float64Array(500),
    Float64Array.from({ length: 500 }, (_, i) => (i === 321 ? stray : ((i * 37) % 100) / 100)),
    Float64Array.from({ length: 16 }, (_, i) => i + 0.5),
    20,
  ];
  const fast = kernel(interpolate);
  await fast.prepare(...inputs(0.5));
  for (const stray of [0.5, 1.5, -1, 1e8, Number.NaN]) {
    const [ours, theirs] = [inputs(stray), inputs(stray)];
    fast(...ours);
    interpolate(...theirs);
    expect(ours[0]).toEqual(theirs[0]);
  }
});
