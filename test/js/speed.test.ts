// What the compiler does for speed alone. Each test shows that it was done, and that the values are the function's.
import { expect, it, onTestFinished, vi } from "vitest";
import { printFunction } from "../../src/index.ts";
import { History, Inputs } from "../../src/js/compile/inputs.ts";
import { lowerKernel } from "../../src/js/compile/lower/lower.ts";
import { Source } from "../../src/js/compile/source.ts";
import { emit, optimise } from "../../src/js/compile/translate.ts";
import { Transfer } from "../../src/js/runtime/transfer.ts";
import { printLoops } from "../../src/plan/print.ts";
import { printScop } from "../../src/scop/print.ts";
import { expectCompiled, expectFallback, expectSame, outcomeOf, parsed, ramp } from "./helpers.ts";

/** The IR that the back end is left with. */
function irOf(source, args, observe = (_) => {}) {
  const inputs = new Inputs({ self: undefined, args, scope: {} }, new History(), false);
  const lowered = lowerKernel(new Source(source, "f"), inputs, true);
  optimise(lowered, observe);
  emit(lowered.fn);
  return printFunction(lowered.fn);
}

/** The models and the plans of the nests that are optimised. */
function plansOf(source, args) {
  let text = "";
  irOf(source, args, ({ result }) => {
    if (result.kind === "optimised") text += printScop(result.scop) + printLoops(result.optimised.plan);
  });
  return text;
}

const count = (text, pattern) => text.match(pattern)?.length ?? 0;
const reals = (Type, length) => ramp(Type, length, (i) => Math.sin(i) * 100);

const STEREO = `(samples, taps) => {
  const out = new Float64Array(samples.length);
  for (let i = 2 * taps.length; i + 1 < samples.length; i += 2)
    for (let k = 0; k < taps.length; k++) {
      out[i] += taps[k] * samples[i - 2 * k];
      out[i + 1] += taps[k] * samples[i - 2 * k - 1];
    }
  return out;
}`;

it.for([Int16Array, Uint8Array, Float32Array])("converts each channel of a much-read %o once", (Type) => {
  const sized = (length, taps) => () => [reals(Type, length), reals(Float64Array, taps)];
  expect(count(irOf(STEREO, sized(900, 40)()), /call ptr @doubles\.\w+\.\w+\.2\(/g)).toBe(2);
  expectCompiled(STEREO, sized(900, 40), sized(901, 41), sized(0, 40), sized(700, 1));
});

it.each(["s += a[i] * Math.cos(i / 9);", "if (a[i] > 0) s -= a[i] * Math.log(a[i]);"])(
  "takes a whole formula in lanes, ahead of the sum in %s",
  (step) => {
    const source = `(a) => { let s = 0; for (let i = 0; i < a.length; i++) ${step} return s; }`;
    expect(expectCompiled(source, () => [reals(Float64Array, 5000)]).lastCall.loops[0].message).toMatch(/lanes/);
  },
);

it("writes out the row of a small filter", () => {
  const source = `(a, w, h) => { const out = new Float32Array(w * h);
    for (let y = 2; y < h - 2; y++) for (let x = 2; x < w - 2; x++) {
      let sum = 0;
      for (let j = -2; j <= 2; j++) for (let i = -2; i <= 2; i++) sum += a[(y + j) * w + x + i];
      out[y * w + x] = sum; }
    return out; }`;
  const [{ message }] = expectCompiled(source, () => [reals(Float32Array, 301 * 40), 301, 40]).lastCall.loops;
  expect(message).toMatch(/order y, x, j;.*lanes along x/);
});

it("converts a table that is much looked up", () => {
  const source = "(a, out) => { for (let i = 0; i < out.length; i++) out[i] = a[Math.floor(i / 70.5)] * 0.3; }";
  const make = () => [reals(Float32Array, 300), new Float64Array(20000)];
  expect(irOf(source, make())).toContain("doubles.fpext");
  expectCompiled(source, make);
});

it("plans an elimination whole though it may throw, and throws where the function does", () => {
  const source = `(a, steps) => { for (let k = 0; k < steps; k++) {
    if (a[k][k] === 0) throw new RangeError("singular");
    for (let i = k + 1; i < a.length; i++) {
      a[i][k] /= a[k][k];
      for (let j = k + 1; j < a.length; j++) a[i][j] -= a[i][k] * a[k][j]; } } }`;
  const matrix = (entry) => ramp(Array, 40, (i) => ramp(Array, 40, (j) => entry(i, j)));
  const fast = expectCompiled(source, () => [matrix((i, j) => (i === j ? 50 : Math.sin(i + 2 * j))), 40]);
  expect(fast.lastCall.loops).toMatchObject([{ optimised: true, line: 1 }]);
  // With a step too many, the code meets an index out of bounds, to which the function never comes.
  for (const steps of [40, 41]) {
    const make = () => [matrix(() => 1), steps];
    expectSame(outcomeOf(fast, make()), outcomeOf(parsed(source), make()));
  }
});

it("tests for a Cholesky factorisation's throw once, after the nest", () => {
  const source = `(a, n) => { for (let i = 0; i < n; i++) for (let j = 0; j <= i; j++) {
    let sum = a[i * n + j];
    for (let k = 0; k < j; k++) sum -= a[i * n + k] * a[j * n + k];
    if (i === j) { if (sum <= 0) throw new RangeError("indefinite"); a[i * n + j] = Math.sqrt(sum); }
    else a[i * n + j] = sum / a[j * n + j]; } }`;
  const args = [new Float64Array(1600), 40];
  const inputs = new Inputs({ self: undefined, args, scope: {} }, new History(), false);
  const { exits } = lowerKernel(new Source(source, "f"), inputs, true).contract;
  expect(exits.filter(({ failure }) => failure === "throw")).toHaveLength(1);
  expect(JSON.stringify(exits)).toContain("has reached a throw");
});

// The allocations count the work. The function throws at x[9], or in the ninth step.
const WORK = "s += new Float64Array(1 + (t % 3)).length;";
const GUARD = "x[k] *= 2; if (!(x[k] < 1000)) throw new RangeError();";
it.for([
  ["repeats its test", `const k = 0; for (let t = 0; t < n; t++) { ${WORK} ${GUARD} }`],
  ["returns early", `for (let k = 0; k < n; k++) { const t = k; ${WORK} ${GUARD} if (x[k] < 0) return k; }`],
  ["has a second test", `for (let k = 0; k < n && s >= 0; k++) { const t = k; ${WORK} ${GUARD} }`],
  [
    "waits for a guarded value",
    `for (let k = 0; k < 10; k++) { ${GUARD} for (let t = 0; t < n; t++) { ${WORK} if (x[k] < 1000) break; } }`,
  ],
  ["runs to a guarded value", `for (let k = 0; k < 10; k++) { ${GUARD} for (let t = 0; t < (x[k] | 0); t++) ${WORK} }`],
  [
    "runs to an earlier guarded value",
    `let m = 0; for (let k = 0; k < 11; k++) { for (let t = 0; t < m; t++) ${WORK} ${GUARD} m = x[k] | 0; }`,
  ],
  ["allocates by a guarded value", `for (let k = 0; k < 10; k++) { ${GUARD} s += new Float64Array(x[k] | 0).length; }`],
])("does not put off a throw in a loop that %s", ([, body]) => {
  const allocate = vi.spyOn(Transfer.prototype, "allocate");
  onTestFinished(() => allocate.mockRestore());
  const make = () => [ramp(Float64Array, 5000, (i) => (i === 9 ? 5000 : 2)), 5000];
  expectFallback(`(x, n) => { let s = 0; ${body} return s; }`, make, /throw/);
  const bytes = allocate.mock.calls.reduce((sum, [, size]) => sum + size, 0);
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThan(2000);
});

it("takes the length of a point for a constant, until it meets another", () => {
  const source = "(points) => points.map((p) => p.reduce((sum, x) => sum + x * x, 0))";
  const points = (size) => () => [ramp(Array, 300, (i) => reals(Array, i + size).slice(i))];
  expect(expectCompiled(source, points(3)).lastCall.loops[0].message).toMatch(/order i(;|$)/);
  expectCompiled(source, points(3), points(2), points(9), points(3));
});

it("does not guess that a real is an integer because a loop compares it with one", () => {
  const source = `(out, w) => { for (let x = 0; x < w; x++) {
    let z = x / w, n = 0;
    while (n < 99 && z <= 4) { z = z * z + 0.3; n++; }
    out[x] = n; } }`;
  expect(irOf(source, [new Int32Array(300), 300])).not.toContain("fptosi");
  expectCompiled(source, () => [new Int32Array(300), 300]);
});

it("does not convert an array that is seldom read", () => {
  expect(irOf(STEREO, [reals(Int16Array, 900), reals(Float64Array, 3)])).not.toContain("doubles.");
});

const SIMULATIONS = {
  swapped: `(a, b, steps) => { for (let s = 0; s < steps; s++) {
    for (let i = 2; i < a.length - 2; i++) b[i] = (a[i - 2] + a[i - 1] + a[i + 1] + a[i + 2]) / 3.9 - b[i] * 0.1;
    [a, b] = [b, a]; } return a; }`,
  "in place, with an early return": `(a, b, steps) => { for (let s = 0; s < steps; s++) {
    for (let i = 2; i < a.length - 2; i++) a[i] = (a[i - 2] + a[i - 1] + a[i] + a[i + 1] + a[i + 2]) / 4.9;
    if (s === 40) return a[5]; } return a[6] + b[1]; }`,
  "in an array of its own": `(a, b, steps) => { let c = new Float32Array(a.length); for (let s = 0; s < steps; s++) {
    for (let i = 2; i < a.length - 2; i++) c[i] = (a[i - 2] + a[i - 1] + a[i + 1] + a[i + 2]) * 0.26 + b[i];
    const t = a; a = c; c = t; } return [a, c]; }`,
};

it.for(Object.entries(SIMULATIONS))("runs a simulation of floats on doubles: %s", ([, source]) => {
  const sized = (length, steps) => () => [reals(Float32Array, length), reals(Float32Array, length), steps];
  expect(irOf(source, sized(90, 60)())).toContain("call void @floats(");
  expect(irOf(source, sized(90, 2)())).not.toContain("@floats(");
  expectCompiled(source, sized(90, 60), sized(91, 33), sized(7, 0));
});

it("leaves the bits of floats that a simulation does not write", () => {
  const make = () => [reals(Float32Array, 90), reals(Float32Array, 90), 60];
  const [fast, args] = [expectCompiled(SIMULATIONS.swapped, make), make()];
  const bits = new Uint32Array(args[0].buffer).fill(0x7f800001, 0, 1);
  fast(...args);
  expect(bits[0]).toBe(0x7f800001);
});

it("filters with clamped borders, whatever the width and the reach", () => {
  const blur = `(data, width, reach) => {
    const out = new Float64Array(2 * width);
    for (let x = 0; x < width; x++) {
      let [r, g] = [0, 0];
      for (let d = -reach; d <= reach; d++) {
        const at = Math.min(width - 1, Math.max(0, x + d)) * 2;
        r += data[at] * 0.3; g += data[at + 1] * 0.7;
      }
      out[2 * x] = r; out[2 * x + 1] = g;
    }
    return out;
  }`;
  const sized = (width, reach) => () => [reals(Uint8Array, 2 * width), width, reach];
  expect(irOf(blur, sized(300, 20)())).toMatch(/%r\.\d+ = phi <\d+ x double>/);
  expectCompiled(blur, sized(300, 20), sized(33, 20), sized(17, 0), sized(1, 3), sized(64, 100));
});

it("checks neighbouring elements at once, and names one that is out of bounds", () => {
  const source = `(a, at) => { let sum = 0; for (let i = 0; i < at.length; i++) {
    const k = at[i]; sum += a[k] * a[k - 1] + a[k + 2]; if (sum > 1e99) break; } return sum; }`;
  const at = (index) => () => [reals(Float64Array, 9), Int32Array.of(3, index)];
  expect(count(irOf(source, at(1)()), /icmp ult/g)).toBeLessThan(count(source, /\w\[/g));
  expectCompiled(source, at(1), at(6));
  expectFallback(source, at(0), /a\[k - 1\].* is out of bounds/);
  expectFallback(source, at(7), /a\[k \+ 2\].* is out of bounds/);
});

it("does not check an element ahead of a `throw` that guards it", () => {
  const source = `(a, at) => { let sum = 0; for (const k of at) {
    sum += a[k]; if (k + 1 >= a.length) throw new RangeError("last"); sum += a[k + 1]; } return sum; }`;
  expectFallback(source, () => [reals(Float64Array, 9), Int32Array.of(3, 8)], /throw/);
});

it("takes no root where no lane needs one", () => {
  const source = `(xs, walls) => xs.map((x) => { let depth = 0;
    for (let w = 0; w < walls.length; w++) { const d = walls[w] - x; if (d > 0) depth += Math.sqrt(d); } return depth; })`;
  const make = () => [ramp(Float64Array, 203, (i) => (i === 77 ? Number.NaN : i)), reals(Float64Array, 50)];
  expect(irOf(source, make())).toMatch(/wanted[^\n]*\n[^\n]*@llvm\.sqrt\.v/);
  expectCompiled(source, make);
});

it("unrolls the loops over a cell's neighbours", () => {
  const source = `(a, n) => { let sum = 0; for (let dy = -1; dy <= 1; dy++) for (let dx = 1; dx > -2; dx--)
    if (dx !== 0 || dy !== 0) sum += a[(1 + dy) * n + 1 + dx]; return sum; }`;
  const make = () => [reals(Float64Array, 16), 4];
  expect(irOf(source, make())).not.toContain("phi");
  expectCompiled(source, make);
});

it("prices a loop that touches no memory", () => {
  expectCompiled("(a, s) => { for (let i = 0; i < 0; i += 4) { s += s | 3; a[i] += 1; } return s; }", () => [
    reals(Int32Array, 9),
    1,
  ]);
});

it.for([3, 4])("takes %i channels of a recursive filter as lanes, also in place", (channels) => {
  const each = (text) => Array.from({ length: channels }, (_, c) => text.replaceAll("#", c)).join(" ");
  const source = `(from, to, words, shift) => { ${each("let s# = #;")}
    for (let x = 0; x < words.length; x++) { let word = 0;
      ${each(`s# = s# * 0.75 + from[x * ${channels} + #] * 0.25; to[x * ${channels} + # + shift] = s# * s# / 9; word |= s# << (8 * #);`)}
      words[x] = word; if (s0 > 1e9) break; }
    return s1; }`;
  const apart = () => [reals(Int16Array, 99), new Uint8ClampedArray(99), new Int32Array(20), 0];
  const inPlace = (shift) => () => {
    const data = reals(Uint8ClampedArray, 99);
    return [data, data, new Int32Array(20), shift];
  };
  expect(irOf(source, apart())).toContain(`phi <${channels} x double>`);
  expectCompiled(source, apart, inPlace(0), inPlace(1), inPlace(2));
});

it("takes the channels of a pixel that is looked up as lanes", () => {
  const source = `(from, to, scale) => { for (let x = 0; x < to.length / 4; x++) {
    const at = Math.floor(x * scale), part = x * scale - at;
    if (at * 4 + 8 > from.length) break;
    for (let c = 0; c < 4; c++) to[4 * x + c] = from[4 * at + c] * (1 - part) + from[4 * at + 4 + c] * part; } }`;
  const scaled = (scale) => () => [reals(Uint8Array, 200), new Uint8ClampedArray(160), scale];
  expect(irOf(source, scaled(0.7)())).toContain("store <4 x i8>");
  expectCompiled(source, scaled(0.7), scaled(2.5));
});

it("runs a loop that counts down upwards, unless its order matters", () => {
  const down = (read) => `(a, b) => { for (let k = a.length - 2; k >= 0; k--) a[k] -= ${read} * 0.5; }`;
  const sized = (length) => () => [reals(Float64Array, length), reals(Float64Array, length)];
  expect(irOf(down("b[k]"), sized(300)())).toMatch(/fsub <8 x double>/);
  expect(irOf(down("b[k]"), sized(300)())).not.toMatch(/<i32 7, i32 6/);
  for (const read of ["b[k]", "a[k + 1]"]) expectCompiled(down(read), sized(300), sized(37), sized(1));
});

it("takes a pivot's row that is held in a variable for a row of its matrix", () => {
  const eliminate = `(m) => { const n = m.length; for (let j = 0; j < n; j++) {
    const best = m[j][0] > 0 ? n - 1 : j; [m[j], m[best]] = [m[best], m[j]];
    const top = m[j];
    for (let i = j + 1; i < n; i++) { const f = m[i][j] / 900; for (let k = j + 1; k < n; k++) m[i][k] -= top[k] * f; } } }`;
  const make = () => [ramp(Array, 21, (i) => reals(Float64Array, 22).map((x) => x + i))];
  expect(plansOf(eliminate, make())).toMatch(/lanes/);
  expect(plansOf(eliminate, make())).not.toContain("(apart)");
  expectCompiled(eliminate, make);
});

it.for(["i + k", "i - k + b.length"])(
  "gathers a short outer loop's terms for c[%s], where the call shows it to be short",
  (index) => {
    const scatter = `(a, b, c) => { for (let i = 0; i < a.length; i++) for (let k = 0; k < b.length; k++) c[${index}] += a[i] * b[k]; }`;
    const sized = (taps, length) => () => [taps, length, length + 21].map((size) => reals(Float64Array, size));
    expect(plansOf(scatter, sized(20, 5000)())).toMatch(/lanes\n +for i: sequential/);
    expectCompiled(scatter, sized(20, 5000), sized(7, 333), sized(19, 3), sized(0, 9));
  },
);
