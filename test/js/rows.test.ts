import { minify } from "terser";
import { expect, it } from "vitest";
import { expectCompiled, expectFallback, parsed, ramp } from "./helpers.ts";

const matrix = () => [Array.from({ length: 20 }, (_, y) => ramp(Float32Array, 33, (x) => x * y + 0.1)), 20, 33];
const kernelOf = (body) => `(a, n, m) => { ${body} }`;
const EACH = "for (let i = 0; i < n; i++)";
const COLUMNS = "for (let j = 0; j < m; j++)";
const ROW = "new Float64Array(m)";

const IN_A_LOOP = [
  `const c = []; ${EACH} { const row = ${ROW}; ${COLUMNS} row[j] = a[i][j] / 3; c.push(row); } return c;`,
  `const c = new Array(n); for (let i = 0; i < c.length; i++) { c[i] = ${ROW}; ${COLUMNS} c[i][j] = a[i][j]; } return c;`,
  `var c = [], d = Array(n + 1), i; for (i = 0; i <= n; i += 1) { c[i] = ${ROW}.fill(i); d[i] = new Int8Array(2); } return [c, d];`,
  `const c = []; ${EACH} { const row = c[i] = new Int32Array(a[i].length); if (i > 0) ${COLUMNS} row[j] = c[i - 1][j] + j; } return c;`,
];

it.each([
  ...IN_A_LOOP,
  `let s = 0, last = a[0]; for (let t = 0; t < 5; t++) { const c = []; ${EACH} s += c.push(new Float32Array(m)); c[1][t] = last[t] + s; s += last[0]; last = c[1]; } return s;`,
  "const c = a.map((row) => row.slice()); c[0][0] = 7; return c;",
  "return Array.from(a, (row, i) => Int16Array.from(row).fill(i, 30));",
  `let calls = 0; return [Array.from({ length: n }, (_, i) => { const row = ${ROW}; row[i] = ++calls; return row; }), calls];`,
  `return new Array(n).fill(0).map(() => ${ROW});`,
  `return Array(n).fill(4).map((four, i) => ${ROW}.fill(four * i));`,
  "return Array.from({ length: 3 }, () => new Int8Array(a[2]));",
])("makes rows by %s", (body) => {
  expectCompiled(kernelOf(body), matrix);
});

it.each(IN_A_LOOP)("makes rows after terser by %s", async (body) => {
  const { code } = await minify(`export default ${kernelOf(body)}`, { module: true });
  expectCompiled(code.replace(/^export default|;$/g, ""), matrix);
});

it("optimises the loop that makes rows as one nest", () => {
  const { loops } = expectCompiled(kernelOf(IN_A_LOOP[0]), matrix).lastCall;
  expect(loops.map(({ message }) => message)).toEqual([expect.stringContaining("order i, j")]);
});

const SWAPS = [
  `${EACH} { const p = (i * 7) % n; a[i][0]++; [a[i], a[p]] = [a[p], a[i]]; a[i][1] += a[p][2]; }`,
  "for (let i = 1; i < n; i++) if (a[i][1] > 4) { const t = a[i - 1]; a[i - 1] = a[i]; a[i] = t; a[i][0] = i; }",
  "const c = a.map((row) => row.slice()); [c[2], c[n - 1]] = [c[n - 1], c[2]]; return c;",
];

it.each(SWAPS)("swaps rows, and with them their objects, by %s", (body) => {
  const order = (fn) => {
    const args = matrix();
    const before = [...args[0]];
    fn(...args);
    return args[0].map((row) => before.indexOf(row));
  };
  expect(order(expectCompiled(kernelOf(body), matrix))).toEqual(order(parsed(kernelOf(body))));
});

it("leaves frozen rows to the function", () => {
  expectFallback(kernelOf(SWAPS[0]), () => matrix().map(Object.freeze), /frozen/);
});

const SWAP = "[a[1], a[2]] = [a[2], a[1]];";

it.each([
  `const old = a[1]; ${SWAP} let t = a[0]; ${EACH} { t[i]++; t = old; }`,
  `const c = a.map((row) => row.slice()), t = c[1]; ${EACH} { t[i]++; [c[1], c[i]] = [c[i], c[1]]; } return c;`,
  `const c = []; ${EACH} c.push(new Int8Array(i)); return c;`,
  "return a.map((row, i) => row.slice(i));",
  `const c = []; ${EACH} { if (a[i][1] > 5) continue; c.push(${ROW}); } return c;`,
  `const c = []; ${EACH} { c.push(${ROW}); i += a[i][1] | 0; } return c;`,
  `const c = []; ${EACH} { c.push(${ROW}); if (a[i][1] > 5) break; } return c;`,
  `const c = []; ${EACH} { c.push(${ROW}); n--; } return c;`,
  `const c = []; ${EACH} { let row = ${ROW}; row = a[i]; c.push(row); } return c;`,
  `const c = []; ${EACH} { c.push(${ROW}); a[0][i] = c.length; }`,
  `const c = [], d = c; ${EACH} c.push(${ROW}); ${EACH} d.push(${ROW}); return c;`,
  `const c = []; let s = 0; ${COLUMNS} { const d = c; ${EACH} d.push(${ROW}); s += d.length; } return s;`,
  `const row = ${ROW}, c = a.map(() => row); c[0][0] = 1; return c;`,
  "const c = a.map((row) => row); c[0][0] = 1;",
  `const c = new Array(n).fill(${ROW}); c[0][0] = 1; return c;`,
])("keeps the identity of rows that do not come one after another in %s", (body) => {
  expectCompiled(kernelOf(body), matrix);
});

it.each([
  ["a[1] = a[2];", /swapping two/],
  ["const t = a[1]; a[1] = a[2]; a[3] = t;", /swapping two/],
  ["const t = a[1]; a[1] = a[2]; a[1][0]++; a[2] = t;", /swapping two/],
  ["const t = a[1]; a[1] = a[2]; if (t[1] > 5) a[2] = t;", /swapping two/],
  [`const t = a[1].subarray(1); ${SWAP} t[0]++;`, /before a swap/],
  [`const t = a[1]; ${EACH} { t[i]++; ${SWAP} }`, /before a swap/],
  [`const c = []; ${EACH} { c[n - 1 - i] = ${ROW}.fill(i); } return c;`, /out of bounds/],
  [`const c = []; ${EACH} { c.push(${ROW}); c[i + 1][0] = 1; } return c;`, /out of bounds/],
  [`const c = new Array(n + 1); ${EACH} c[i] = ${ROW}; return c;`, /holes/],
  [`const c = new Array(n); ${EACH} c.push(${ROW}); return c;`, /holes/],
])("runs the function itself for %s", (body, reason) => {
  expectFallback(kernelOf(body), matrix, reason);
});
