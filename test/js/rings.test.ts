import { expect, it } from "vitest";
import { expectCompiled, ramp } from "./helpers.ts";

const filter = (body) => `(x, taps, ring, head) => {
  const n = ring.length, mask = n - 1, out = new Float64Array(x.length);
  for (let i = 0; i < x.length; i++) { let s = 0; ${body} out[i] = s; }
  return [out, head]; }`;
const TAPS = "for (let t = 0; t < taps.length; t++)";
const call = (samples, taps, size, head) => () => [
  ...[samples, taps, size].map((length) => ramp(Float64Array, length)),
  head,
];

const SPELLINGS = [
  `ring[head] = x[i]; ${TAPS} s += taps[t] * ring[(head + n - t) % n]; head = (head + 1) % n;`,
  `ring[head] = x[i]; ${TAPS} s += taps[t] * ring[(head - t) & mask]; head = (head + 1) & mask;`,
  `ring[head] = x[i]; let k = head; ${TAPS} { s += taps[t] * ring[k]; if (--k < 0) k = n - 1; } if (++head >= n) head = 0;`,
  `head = head === 0 ? n - 1 : head - 1; ring[head] = x[i]; ${TAPS} { let k = head + t; if (k >= n) k -= n; s += taps[t] * ring[k]; }`,
  `for (let t = 0; t < n; t++) s += taps[0] * ring[(head + t) % n]; ring[head] = x[i]; head++; if (head === n) head = 0;`,
  `ring[i % n] = x[i]; ${TAPS} { const k = (i % n) - t; s += taps[t] * ring[k < 0 ? k + n : k]; }`,
];

it.each(SPELLINGS)("runs a filter in lanes by %s", (body) => {
  const fast = expectCompiled(filter(body), call(0, 32, 32, 3), call(20, 30, 32, 31), call(300, 32, 32, 5));
  expect(fast.lastCall.loops.map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/order i, t.*lanes along i/),
  );
});

it.each([
  [
    "feedback",
    `${TAPS} s += taps[t] * ring[(head + n - 1 - t) % n] / 999; ring[head] = x[i] + s; head = (head + 1) % n;`,
    call(99, 20, 24, 3),
  ],
  ["more taps than places", SPELLINGS[2], call(99, 40, 24, 3)],
  ["a mask with gaps", SPELLINGS[1], call(99, 20, 24, 3)],
  [
    "a head outside the ring",
    `${TAPS} s += ring[(head + t) % n]; ring[head % n] = x[i]; head = (head + 1) % n;`,
    call(99, 9, 24, 50),
  ],
])("keeps the values with %s", (_, body, make) => {
  expectCompiled(filter(body), make);
});
