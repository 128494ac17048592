/** Plain arrays, objects and strings. */
import { describe, expect, it } from "vitest";
import { expectCompiled, expectFallback, ramp } from "./helpers.ts";

const numbers = (length, shift = 0) => ramp(Array, length, (i) => (((i + shift) * 37) % 101) / 4 - 9);
const grid = (height, width) => ramp(Array, height, (y) => numbers(width, 7 * y));
const EACH = "for (let i = 0; i < a.length; i++)";

describe("arrays of numbers", () => {
  it.each([
    `${EACH} a[i] += b[i] * 2; return a;`,
    `const c = []; ${EACH} c.push(a[i] * b[i]); return c;`,
    `const c = []; ${EACH} { c[2 * i] = a[i]; c[2 * i + 1] = b[i]; } ${EACH} c[i] = -c[i]; return c;`,
    `const c = []; ${EACH} if (a[i] > 0) c.push(i, a[i]); return [c, c.length];`,
    "const c = [0, 1]; while (c.length < a.length) c.push(c[c.length - 1] / 2 + c.at(-2)); return c;",
    "const c = [1, 1]; for (let i = 2; i < a.length; i++) c[i] = c[i - 1] + c[i - 2]; return c;",
    `const c = []; ${EACH} c[i >> 1] = a[i]; return c;`,
    "const c = new Array(a.length); for (let i = a.length; i--; ) c[i] = a[i]; return c;",
    `const c = new Array(4); ${EACH} c[i & 3] = (c[i & 3] || 0) + a[i]; return c[0] + c[3];`,
    `const c = [0, 0, 0]; ${EACH} c[i % 3] += a[i]; return c;`,
    `const seen = Array(9).fill(false); ${EACH} seen[i % 7] = !seen[i % 7] && a[i] > 0; return seen;`,
    "return [a.map(Math.sqrt), Math.max(...a), Math.min(...b.slice(1, -1)), [...a].reverse(), a.concat(b)];",
    "for (const [i, x] of a.entries()) b[i] += x; for (const i of b.keys()) if (i > 1) a[i] = b[i - 1];",
    "return a.map((x, i) => (a[i - 1] || 0) + x + (b[i + 1] ?? 0.5));",
    "function scale(x) { var k = arguments.length > 1 && arguments[1] !== undefined ? arguments[1] : 2; return x * k; } return a.map((x) => scale(x) + scale(x, 3));",
    "return [[1, ...a, b[0], ...[2, 3], ...b], [...a, 0]];",
    "return a.filter((x) => x > 1).map((x, i) => x * i).reduce((s, x) => s + x, 0);",
    "return [Array.from(a), Array.from({ length: 5 }, (_, i) => a[i % 3]), [...Array(3)].map((_, i) => i), Float32Array.from(a)];",
    "return [a.indexOf(a[2]), a.includes(99), a.find((x) => x > 3), b.every((x) => x < 99), b.fill(2, 1)];",
    "let p = a, q = b.slice(); for (let t = 0; t < 3; t++) [p, q] = [q.map((x, i) => x + p[i]), p]; return [p, q];",
    "const c = []; let n = c.length; for (let i = a.length; i--; n += c.length) { c[i] = a[i]; c[i] += c[a.length - 1]; } return [c, n];",
    "return a.concat().concat(a, 2, b);",
    "const c = []; for (let i = 1; i <= a.length; i++) c[i] = a[i - 1]; return [c[2], c[0] || 7, c.length];",
    "b[1] = -0; b[2] = 0; return [b.sort((x, y) => y - x), Int8Array.from(a).sort(), a.map((_, i) => i).sort((p, q) => a[p] - a[q])];",
    "return [a.reduceRight((s, x) => s / 2 + x), a.lastIndexOf(a[1]), Math.max.apply(null, a), a.constructor === Array];",
    "return [(a.elements || a)[1], b.data === undefined, typeof Math, typeof Math.abs, typeof Float32Array];",
    "const c = []; for (const x of a) c.push(x); for (const x of c) if (c.length < 200) c.push(x + 1); return c;",
  ])("%s", (body) => {
    expectCompiled(`(a, b) => { ${body} }`, ...[3, 90].map((length) => () => [numbers(length), numbers(length, 5)]));
  });

  const DOUBLE = `(a, b) => { ${EACH} a[i] = b[i] * 2; }`;
  const withItem = (descriptor) => () => [numbers(90), Object.defineProperty(numbers(90), 80, descriptor)];

  it.each([
    ["a hole", DOUBLE, () => [numbers(90), numbers(80).concat(Array(10))], /hole/],
    ["a string", DOUBLE, withItem({ value: "7" }), /something else/],
    ["a frozen array", DOUBLE, () => [Object.freeze(numbers(90)), numbers(90)], /frozen/],
    ["a method of its own", "(a) => a.map((x) => x)", () => [Object.assign(numbers(90), { map: () => 7 })], /`map`/],
    [
      "an iterator of its own",
      "([x]) => x",
      () => [
        Object.assign([1], {
          *[Symbol.iterator]() {
            yield 9;
          },
        }),
      ],
      /`values`/,
    ],
    [
      "a typed array's own method",
      "(a) => a.fill(1)",
      () => [Object.assign(new Int8Array(9), { fill: () => 7 })],
      /`fill`/,
    ],
    ["holes in the result", "(a) => { const c = new Array(9); c[1] = a[1]; return c; }", () => [numbers(90)], /holes/],
    ["a test for a hole", "(a) => { const c = new Array(9); return c[1] === undefined; }", () => [numbers(90)], /hole/],
    ["a map over holes", "(a) => new Array(9).map(() => a[0]++).length", () => [numbers(90)], /hole/],
    ["holes that flat drops", "(a) => [new Array(9), a].flat().length", () => [numbers(90)], /hole/],
    ["holes that flatMap drops", "(a) => a.flatMap(() => new Array(2)).length", () => [numbers(90)], /hole/],
    ["an array's method on arguments", "function (x) { return arguments['indexOf'](x); }", () => [1], /not supported/],
    ["null among numbers", "(a) => Array(9).fill(null)[1] + 1", () => [numbers(90)], /null/],
    [
      "a property of its own",
      "(a) => (a.elements || a)[1]",
      () => [Object.assign(numbers(90), { elements: [1, 2] })],
      /`elements`/,
    ],
    [
      "a count down that stops short",
      "(a) => { const c = []; for (let i = 9; i > 1; i--) c[i] = a[i]; return c; }",
      () => [numbers(90)],
      /holes/,
    ],
    ["a sort of NaN", "(a) => a.sort((x, y) => x - y)", () => [[...numbers(90), NaN, 1]], /./],
    [
      "a sort that counts",
      "(a) => { let n = 0; a.sort((x, y) => x - y + n++ * 0); return n; }",
      () => [numbers(90)],
      /sorts/,
    ],
    ["a push to the caller's array", "(a) => a.push(1)", () => [numbers(90)], /caller's/],
    ["one row twice", "(m) => { m[0][0]++; m[1][0]++; }", () => [Array(2).fill(numbers(90))], /overlaps/],
    [
      "a row that is an argument too",
      "(m, a) => { m[0][0]++; return a[0]; }",
      () => [grid(30, 3)].flatMap((m) => [m, m[0]]),
      /overlaps/,
    ],
  ])("leaves %s to the function", (_, source, make, reason) => {
    expectFallback(source, make, reason);
  });

  it("runs an element's getter as often as the function does", () => {
    let reads = 0;
    expectFallback(`(a, b) => { ${EACH} a[i] = b[i]; b.length = 0; }`, withItem({ get: () => ++reads > 0 }), /./);
    expect(reads).toBe(2);
    const [a, b] = withItem({ get: () => ++reads })();
    expect(() => expectCompiled(DOUBLE, () => [a, b])).toThrow(/getter/);
    expect(reads).toBe(2);
  });

  it("fills an array of holes, provided that none is left", () => {
    expectCompiled(DOUBLE, ...[3, 90].map((length) => () => [new Array(length), numbers(length)]));
    expectFallback("(a) => { a[1] = 2; }", () => [new Array(90)], /holes/);
  });

  it("converts only what is touched", () => {
    const fast = expectCompiled("(a, b, { c }) => a[1] + b.length", () => [
      numbers(100),
      numbers(9000),
      { c: numbers(9000) },
    ]);
    expect(fast.lastCall.copiedBytes).toBe(800);
  });
});

describe("plain rows", () => {
  const ROWS = "for (let i = 0; i < n; i++)";
  const COLUMNS = "for (let j = 0; j < m; j++)";
  const kernelOf = (body) => `(a) => { const n = a.length, m = a[0].length; ${body} }`;

  it.each([
    `const c = []; ${ROWS} { const row = []; ${COLUMNS} row.push(a[i][j] * 2); c.push(row); } return c;`,
    `const c = []; ${ROWS} { c[i] = []; ${COLUMNS} { c[i][j] = 0; c[i][j] += a[i][j]; } } return c;`,
    `const c = []; ${ROWS} { c.push([]); ${COLUMNS} c[i].push(a[i][j]); } return c;`,
    `const c = Array(n); for (let i = n - 1; i >= 0; i--) { const row = Array(m); ${COLUMNS} row[j] = a[i][j]; c[i] = row; } return c;`,
    "const c = []; for (let i = n; i--; ) { const row = []; for (let j = m; j--; ) row[j] = a[i][j]; c[i] = row; } return c;",
    "const c = []; for (let i = n; i--; ) { c[i] = []; for (let j = m; j--; ) c[i][j] = a[i][j]; } return c;",
    "return a[0].map((_, j) => a.map((row) => row[j]));",
    `const c = []; ${ROWS} c.push([a[i][0], i]); return c;`,
  ])("makes them in one nest that can be modelled by %s", (body) => {
    const { loops } = expectCompiled(kernelOf(body), () => [grid(20, 33)]).lastCall;
    expect(loops.map(({ message }) => message)).toEqual([expect.not.stringContaining("not optimised")]);
  });

  it.each([
    `${ROWS} ${COLUMNS} a[i][j] += a[0][j]; return a[1];`,
    `const c = []; ${ROWS} { c[i] = []; ${COLUMNS} c[i][j] = i > 0 ? c[i - 1][j] + a[i][j] : 0; } return c;`,
    `const c = Array(n).fill(0); ${ROWS} c[i] = Array(m).fill(i); return { c, last: c[n - 1] };`,
    `const c = Array(n).fill(null).map(() => Array(m).fill(false)); ${ROWS} c[i][i % m] = true; return c;`,
    `const c = []; ${ROWS} ${COLUMNS} if (a[i][j] > 9) c.push([i, j]); return c;`,
    `const c = []; ${ROWS} { const row = []; for (let j = 0; j <= i; j++) row.push(j); c.push(row); } return c;`,
    `const c = a.map((row) => [...row]); ${ROWS} c[i] = c[i].map((x, j) => x - c[0][j]); return c;`,
    `const c = []; ${ROWS} { c[i] = []; ${COLUMNS} c[i][j] = [a[i][j], j]; } return c;`,
    `let c = a; for (let t = 0; t < 3; t++) c = c.map((row, i) => row.map((x) => x + c[(i + 1) % n][0])); return c;`,
    `${ROWS} { const top = a[n - 1]; a[n - 1] = a[i]; a[i] = top; top[0] += i; }`,
    "return a.map((row, i) => row.map((_, j) => (a[i - 1]?.[j + 1] ?? 7) + ((a[i + 1] && a[i + 1][j]) || 0) + (a[i - 2] ? 1 : 0)));",
    "return a.filter((row) => row[0] > 0).slice(1);",
    // Its bounds check depends on a choice between doubles, which no inspector can repeat.
    "for (const row of a) if ((a[2]?.[1] || 1) > 4) return a[1]; return a[0];",
    "return [a.flat(), a.flatMap((row) => row.map(Math.abs))];",
    `const c = a[0].map(() => []); ${ROWS} ${COLUMNS} c[j][i] = a[i][j]; return [c, c[1].length];`,
  ])("%s", (body) => {
    expectCompiled(
      kernelOf(body),
      () => [grid(2, 2)],
      () => [grid(20, 33)],
    );
  });

  it("leaves rows that were made first to the function, if it sees one that is not full", () => {
    const start = `const c = a.map(() => []); ${ROWS} for (let j = 0; j <= i; j++) c[i][j] = j;`;
    for (const end of ["return c;", "return c[1].length;"])
      expectFallback(kernelOf(start + end), () => [grid(20, 33)], /./);
  });

  it.each(["c[i] = [i];", "c[i] = []; c[i][0] = i;", "c.push([i]);"])(
    "fills a table whose rows start as %s",
    (seed) => {
      const fill =
        "for (let i = 1; i < n; i++) for (let j = 1; j < m; j++) c[i][j] = c[i - 1][j] + c[i][j - 1] + a[i][j];";
      expectCompiled(kernelOf(`const c = []; ${ROWS} { ${seed} } ${COLUMNS} c[0][j] = j; ${fill} return c;`), () => [
        grid(20, 33),
      ]);
    },
  );

  it("makes each row when it is first needed", () => {
    const body = `const c = []; ${ROWS} ${COLUMNS} { if (!c[j]) c[j] = []; c[j][i] = a[i][j]; } return c;`;
    expectCompiled(kernelOf(body), () => [grid(20, 33)]);
  });

  it("takes ragged rows, and rows of rows", () => {
    expectCompiled("(a) => a.map((row) => row.reduce((s, x) => s + x, 0))", () => [ramp(Array, 30, numbers)]);
    expectCompiled("(a) => { for (const plane of a) for (const row of plane) row[1] += plane[0][2]; }", () => [
      ramp(Array, 5, () => grid(4, 3)),
    ]);
  });
});

describe("arrays of objects", () => {
  const bodies = (length) =>
    ramp(Array, length, (i) => ({ x: i * 0.3, v: 4 - (i % 9), on: i % 3 > 0, at: { y: i }, w: numbers(3, i) }));

  it.each([
    "for (const p of a) { for (const q of a) if (p !== q) p.v += q.x - p.x; p.on = p.v > 0; }",
    "a.forEach(({ at, w, on }, i) => { if (on) at.y += w[i % 3]++; });",
    "let best = null; for (const p of a) if (!best || p.v < best.v) best = p; return best;",
    "return [a.find((p) => p.x > 99), a.find((p) => p.x > 9)?.v];",
    "return a.map((p, i) => ({ i, v: p.v })).reduce((p, q) => (q.v < p.v ? q : p));",
    "return a.map((p) => ({ x: p.x * 2, up: p.v > 0 }));",
    "const c = a.map(({ x }) => ({ x, n: 0 })); for (const p of c) p.n += p.x + c[0].n; return c;",
    "const c = []; for (const p of a) if (p.on) c.push({ x: p.x }); return c;",
    "let best = { at: -1, x: 0 }; a.forEach((p, at) => { if (p.v > best.x) best = { at, x: p.v }; }); return best;",
    "const sum = { x: 0, all: [] }; for (const p of a) { sum.x += p.x; sum.all.push(p.v); } sum.self = sum.all; return sum;",
  ])("%s", (body) => {
    expectCompiled(
      `(a) => { ${body} }`,
      () => [bodies(3)],
      () => [bodies(70)],
    );
  });

  const MOVE = "(a, first) => { for (const p of a) p.x += first.x; }";
  const changed = (change) => () => [bodies(70)].flatMap((a) => [a, change(a) ?? { x: 1 }]);

  it.each([
    ["an object that is there twice", MOVE, changed((a) => void a.push(a[0])), /overlaps/],
    ["an object that is an argument too", MOVE, changed((a) => a[3]), /overlaps/],
    ["a frozen object", MOVE, changed((a) => void Object.freeze(a[9])), /frozen/],
    ["a missing field", MOVE, changed((a) => void delete a[9].x), /hole/],
    [
      "a getter",
      MOVE,
      changed((a) => void Object.defineProperty(a[9], "x", { get: () => 1, set() {} })),
      /something else/,
    ],
    [
      "a change to one of two",
      "(a) => { const p = { x: 0 }, q = a[0].v ? p : { x: 1 }; p.x++; return q.x; }",
      changed(() => {}),
      /one of several/,
    ],
    [
      "a change after storing",
      "(a) => { const p = { x: 0 }, c = []; c.push(p); p.x++; return c; }",
      changed(() => {}),
      /in an array/,
    ],
  ])("leaves %s to the function", (_, source, make, reason) => {
    expectFallback(source, make, reason);
  });

  it("takes a few objects whose arrays differ in size", () => {
    const source =
      "(layers, x) => layers.reduce((v, { w, bias }) => w.map((row) => row.reduce((s, y, i) => s + y * v[i], bias)), x)";
    expectCompiled(source, () => [
      [
        { w: grid(9, 20), bias: 1 },
        { w: grid(2, 9), bias: 0.5 },
      ],
      numbers(20),
    ]);
  });

  it("takes a size that all the objects have for one number, until they differ or it is assigned", () => {
    const filters = (size) => () => [ramp(Array, 30, (i) => ({ size: size(i), w: numbers(40, i) }))];
    const source = "(a) => a.map((f) => { let s = 0; for (let i = 0; i < f.size; i++) s += f.w[i]; return s; })";
    const same = filters(() => 40);
    expect(expectCompiled(source, same).lastCall.copiedBytes).toBe(30 * 40 * 8);
    expectCompiled(
      source,
      same,
      filters((i) => (i === 29 ? 3 : 40)),
      filters((i) => (i ? 0 : -0)),
    );
    expectCompiled("(a) => { a[3].size = a[4].size + 1; return a[3].size; }", same);
  });

  it("converts only the fields that are used", () => {
    expect(expectCompiled("(a) => a[5].x", () => [bodies(70)]).lastCall.copiedBytes).toBe(560);
  });

  it("assigns and adds properties, and refuses to where the function could not", () => {
    const source =
      "(o) => { for (let i = 0; i < 9; i++) { [o.p, o.q] = [o.q, o.p]; o.p[0] += o.n++; } o.made = { n: o.n }; }";
    const make = () => [{ p: numbers(20), q: numbers(20), n: 1 }];
    expectCompiled(source, make, () => [{ ...make()[0], made: 1 }]);
    for (const lock of [Object.freeze, Object.preventExtensions])
      expectFallback(source, () => make().map(lock), /cannot be changed/);
  });
});

it.each([
  "let s = 0; for (let i = 0; i < a.length; i++) s = (s * 31 + a.charCodeAt(i)) | 0; return s;",
  'let n = 0; for (let i = 1; i < a.length; i++) if (a[i] === "é" || (a[i] >= "a" && a.charAt(i) !== a[i - 1])) n++; return [n, a[1]];',
  'return [words.findIndex((word) => word === a), words.map((word) => word.length + (word === "b")), words[1]];',
  "return words.reduce((best, word) => (word.length > best.length ? word : best));",
])("reads strings by %s", (body) => {
  const words = (text) => [text, ramp(Array, 40, (i) => (i === 30 ? text : "b".repeat(i % 5)))];
  expectCompiled(
    `(a, words) => { ${body} }`,
    () => words("café"),
    () => words("naïve 😀 ".repeat(9)),
  );
});

describe("views of one buffer", () => {
  it.each([
    "const words = new Uint32Array(a.buffer, a.byteOffset, 8); for (let i = 1; i < 8; i++) { words[i] += words[i - 1]; a[4 * i]++; } return words;",
    "const f = new Float32Array(1), bits = new Int32Array(f.buffer); for (let i = 0; i < 9; i++) { f[0] = a[i]; a[i] = bits[0] >> 23; }",
  ])("%s", (body) => {
    expectCompiled(
      `(a) => { ${body} }`,
      () => [ramp(Uint8Array, 48).subarray(8)],
      () => [Buffer.from(ramp(Uint8Array, 48).buffer)],
    );
  });

  it("takes views that overlap as arguments", () => {
    const source = "(bytes, words) => { for (let i = 1; i < 9; i++) { bytes[4 * i] = words[i - 1]; words[i] *= 3; } }";
    const apart = () => [ramp(Uint8Array, 48), ramp(Int32Array, 11)];
    expectCompiled(source, apart, () =>
      [ramp(Uint8Array, 48)].flatMap((a) => [a.subarray(1), new Int32Array(a.buffer, 4)]),
    );
  });

  it.each(["a.buffer", "a.buffer, 9, 1"])("leaves new Int32Array(%s) to the function", (args) => {
    expectFallback(
      `(a) => new Int32Array(${args})[0]`,
      () => [ramp(Uint8Array, 48).subarray(8)],
      /aligned, or reaches outside/,
    );
  });

  it("writes to shared memory only what the function writes", async () => {
    const { Worker } = await import("node:worker_threads");
    const a = new Int32Array(new SharedArrayBuffer(1 << 20));
    const fast = expectCompiled("(a) => { for (let i = 2; i < a.length; i++) a[i]++; }", () =>
      [a.fill(0)].map((b) => new Int32Array(b.buffer.slice())),
    );
    const count =
      "const a = require('node:worker_threads').workerData; while (!Atomics.load(a, 1)) Atomics.add(a, 0, 1), count++;";
    const worker = new Worker(`let count = 0; ${count} require('node:worker_threads').parentPort.postMessage(count);`, {
      eval: true,
      workerData: a,
    });
    const counted = new Promise((resolve) => worker.once("message", resolve));
    while (Atomics.load(a, 0) === 0) await new Promise(setImmediate);
    for (let call = 0; call < 40; call++) fast(a);
    Atomics.store(a, 1, 1);
    expect([await counted, 40]).toEqual([a[0], a[9]]);
  });
});

it("gives up only in a branch that cannot be compiled", () => {
  const source = `(a) => { ${EACH} { if (a[i] > 50) return \`too large at \${i}\`; a[i] *= 2; } }`;
  expectCompiled(source, () => [numbers(90)]);
  expectFallback(source, () => [[...numbers(90), 51]], /too large.*is not supported/);
});
