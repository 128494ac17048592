/** Seeded kernels, with arguments that are meant to be awkward. */

const TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float32Array,
  Float64Array,
  Float64Array,
];
export const ODD_NUMBERS = [
  0,
  -0,
  1,
  -1,
  2,
  0.5,
  -0.5,
  1.5,
  2.5,
  0.49999999999999994,
  -7,
  31,
  32,
  255,
  255.5,
  256,
  65536,
  2 ** 24 + 1,
  2 ** 31 - 1,
  2 ** 31,
  -(2 ** 31),
  -(2 ** 31) - 1,
  2 ** 32 - 1,
  2 ** 32 + 5,
  2 ** 53 - 1,
  2 ** 53,
  -(2 ** 63),
  1e21,
  1e300,
  5e-324,
  1e-40,
  Infinity,
  -Infinity,
  NaN,
];
const LITERALS = "0 1 2 3 4 7 255 (-1) (-3) (-0) 0.5 0.25 0.1 65536 1103515245 2147483647 4294967296 Infinity".split(
  " ",
);
const OPERATORS = "+ + + - - * * * / % & | ^ << >> >>>".split(" ");
const FUNCTIONS = "abs floor ceil round trunc sqrt sign fround clz32 exp log sin cos tanh".split(" ");

export function chance(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return ((mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61))) >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return { next, below, pick: (items) => items[below(items.length)] };
}

export function generateSource(seed) {
  const { next, below, pick } = chance(seed);
  const counters = [];
  const arrays = ["a", "b", "c"];
  const variables = ["s", "t", "u"];
  const counter = () => pick(counters.length > 0 ? counters : ["0", "1"]);
  const index = () => {
    if (next() < 0.015) return pick([`${counter()} - 1`, `${counter()} / 2`, number(1)]);
    const [i, j] = [counter(), counter()];
    return pick([
      i,
      `${i} + 1`,
      `${i} * m + ${j}`,
      `${i} * m + ${j}`,
      `${i} * n + ${j} + 2`,
      `${i} + ${j}`,
      `(${i} + ${j}) % m`,
      `${i} >> 1`,
      `Math.min(Math.max(${i} - 2, 0), n - 1) * m + Math.max(1, Math.min(${j} + 1, m))`,
      `Math.floor(${i} / 3)`,
      `Math.max(${i} - 1, 0)`,
      `(${number(0)}) & 3`,
      `${i} * 4 + ${below(4)}`,
      `${i} * 2 + 1`,
      `clamp(${i} - 1, n) * m + clamp(${j} + 1, m)`,
      `((${i} + n - 1) % n) * m + (${j} + 1) % m`,
    ]);
  };
  const element = () => `${pick(arrays)}[${index()}]`;
  const test = (depth) => {
    const compare = () => `${number(depth)} ${pick(["<", "<=", ">", ">=", "===", "!=="])} ${number(0)}`;
    return pick([
      compare,
      compare,
      compare,
      () => `(${compare()} ${pick(["&&", "||"])} ${compare()})`,
      () => `!${number(depth)}`,
    ])();
  };
  const number = (depth) => {
    if (depth === 0)
      return pick([
        element,
        element,
        counter,
        () => pick(variables),
        () => pick(LITERALS),
        () => pick(["n", "x", "y"]),
      ])();
    const operand = () => number(below(depth));
    const binary = () => `(${operand()} ${pick(OPERATORS)} ${operand()})`;
    return pick([
      binary,
      binary,
      binary,
      binary,
      () => `(${pick(["-", "~"])}${operand()})`,
      () => `(${operand()} ${pick(["| 0", ">>> 0", "** 2", "% 8", "/ 4"])})`,
      () => `Math.${pick(FUNCTIONS)}(${operand()})`,
      () => `Math.${pick(["min", "max", "min", "max", "imul", "hypot"])}(${operand()}, ${operand()})`,
      () => `(${test(depth - 1)} ? ${operand()} : ${operand()})`,
      () => `mix(${operand()}, ${operand()})`,
    ])();
  };
  const block = (depth) => Array.from({ length: 1 + below(2) }, () => statement(depth)).join("\n");
  /** Its counter outlives it, and is read then, whether or not it ran. */
  const lasting = (depth) => {
    const [i, step, end] = [`i${counters.length}`, pick([1, 2, 3, 3, 5]), pick(["n", "m", "m - 9", counter()])];
    const [start, up] = [pick(["0", "2", counter(), counter()]), next() < 0.7];
    counters.push(i);
    const body =
      next() < 0.6 ? `sum += a[${counters[0]} * m + ${i}] * b[${i} * m + ${counters.at(-2) ?? 0}];` : block(depth - 1);
    counters.pop();
    const header = up
      ? `${start}; for (; ${i} ${pick(["<", "<="])} ${end}; ${i} += ${step})`
      : `${end}; for (; ${i} > ${start}; ${i} -= ${step})`;
    const place = `c[${counters[0] ?? 0} * m + ${counter()}]`;
    const use = pick([
      `${place} = ${i} + sum;`,
      `${place} = sum * 2 + ${i};`,
      `u += ${i};`,
      `t = ${i}; ${place} = sum;`,
    ]);
    return `{ let sum = 0, ${i} = ${header} {\n${body}\n} ${use} }`;
  };
  /** Each value is used twice by the next layer. */
  const network = () => {
    const layer = "w = Math.min(p, q); q = Math.max(p, q); p = w;";
    const difference = () => `Math.fround(${element()}) - Math.fround(${element()})`;
    return `{ let w, p = ${difference()}, q = ${difference()}; ${layer.repeat(pick([3, 40]))} s = Math.fround(p); }`;
  };
  /** Its length comes from the data. */
  const channels = () => {
    const [sums, array] = [["p", "q", "r", "w"].slice(below(2)), pick(arrays)];
    const form = pick([
      (s, x) => `${s} += ${x} * tap;`,
      (s, x) => `${s} = (${s} + tap * ${x}) | 0;`,
      (s, x) => `${s} = ${s} * 0.5 - ${x};`,
    ]);
    const body = sums.map((sum, at) => form(sum, `${array}[at + ${at}]`)).join(" ");
    return `for (let j = 0; j < n; j++) { let ${sums.map((sum) => `${sum} = 0`)}, at = j * ${pick([4, 90])};
      for (let k = b[j] & 7; k > 0; k--, at += 4) { const tap = b[k]; ${body} } ${sums.map((sum, at) => `c[4 * j + ${at}] = ${sum};`).join(" ")} }`;
  };
  const eachChannel = () => {
    const order = pick([
      [0, 1, 2],
      [0, 1, 2, 3],
      [0, 1, 2, 3],
      [2, 0, 3, 1],
    ]);
    return { count: order.length, each: (text) => order.map((at) => text.replaceAll("#", at)).join(" ") };
  };
  /** Channels that are read, carried and stored alike, where the pixels cannot run together. */
  const pixels = () => {
    const [{ each }, from, to] = [eachChannel(), pick(arrays), pick(arrays)];
    const read = () =>
      pick([
        `${from}[at + #]`,
        `${from}[at + 4 + #]`,
        `${to}[4 * j + #]`,
        `((at >> #) & 3)`,
        "p#",
        "p#",
        "p1",
        "x",
        "#",
      ]);
    const term = () =>
      pick([`${read()} * 0.3`, `(${read()} | 0)`, `Math.round(${read()} / 3)`, `Math.min(${read()}, 9.5)`, read()]);
    const steps = [
      `p# = ${term()} ${pick("+-")} ${term()};`,
      `${to}[4 * j + ${below(2)} + #] ${pick(["=", "+="])} ${term()} + p#;`,
      "u = (u + (p# << #)) | 0;",
    ];
    const body =
      next() < 0.5 ? each(steps.join(" ")) : steps.map(each).join(pick([" ", " ", " if (p0 > 50) continue; "]));
    const place = pick(["4 * j", "Math.floor(j * 1.7) * 4", "b[j] & 63"]);
    return `{ ${each("let p# = #;")} for (let j = 0; j < n; j++) { const at = ${place}; ${body} ${pick(["", "if (p2 === 77) break;"])} } t = p2; }`;
  };
  /** Each element is read many times. */
  const filter = () => {
    const [{ count, each }, [from, taps, to]] = [eachChannel(), pick(["abc", "abc", "bac", "aba"])];
    const place = pick(["i + k", "i + n - k", "clamp(i + k - 5, n * m - 90)", "Math.max(0, i - k)"]);
    const term = pick([`${taps}[k] * ${from}[(${place}) * ${count} + #]`, `${from}[${place} + #] / 3`]);
    return `for (let i = 0; i < n * 20; i++) { ${each("let p# = 0;")}
      for (let k = 0; k < m; k++) { ${each(`p# += ${term};`)} } ${each(`${to}[i * ${count} + #] = p#;`)} }`;
  };
  /** Tables and roots under conditions, in lanes. */
  const shading = () => {
    const place = pick([
      "(z | 0) & 255",
      "Math.floor(z) + 9",
      "Math.round(z * 0.7)",
      "(k & 7) + (a[(z | 0) & 15] & 31)",
    ]);
    const term = pick([`a[${place}] - a[(${place}) + 1]`, `Math.sqrt(z) / (k + x)`, `b[${place}] / z`]);
    return `for (let i = 0; i < n * m; i++) { let sum = 0, scale = 0.5;
      for (let k = 0; k < ${pick(["5", "m"])}; k++) { const z = i * scale - k; scale *= 0.9;
        if (z ${pick(["> 0", "< 40", "> b[k]"])}) sum += ${term}; ${pick(["", "if (sum > 99) break;"])} } c[i] = sum; }`;
  };
  const ring = () => {
    const forth = pick(["h = (h + 1) % m;", "h = (h + 1) & 15;", "if (++h >= m) h = 0;", "if (--h < 0) h = m - 1;"]);
    const place = forth.includes("&")
      ? `(h ${pick("+-")} k) & 15`
      : pick(["(h + m - k) % m", "(h + k + 1) % m", "h < k ? h - k + m : h - k"]);
    const parts = [
      `c[h] = a[j] + ${pick(["s", "1"])};`,
      `for (let k = 0; k < ${pick(["m", "n", "9"])}; k++) s += b[k] * c[${place}];`,
      forth,
    ];
    return `{ let h = ${pick(["0", "1", "x"])}; for (let j = 0; j < n; j++) { ${[...parts.splice(below(3), 1), ...parts].join(" ")} } u = h; }`;
  };
  const loop = (depth) => {
    if (next() < (counters.length > 1 ? 0.45 : 0.12)) return lasting(depth);
    const [i, end] = [`i${counters.length}`, pick(["n", "m", "n", "m", "n - 1", "m / 2", "3", counter()])];
    const start = pick(["0", "0", "0", "1", counter()]);
    counters.push(i);
    const body = block(depth - 1);
    counters.pop();
    const up = `for (let ${i} = ${start}; ${i} < ${end}; ${i}++) {\n${body}\n}`;
    return pick([
      up,
      up,
      up,
      up,
      up,
      up,
      up,
      `for (let ${i} = 0; ${i} <= ${end}; ${i} += 2) {\n${body}\n}`,
      `for (let ${i} = n - 1; ${i} >= ${start}; --${i}) {\n${body}\n}`,
      `{ let ${i} = m; while (${i}-- > 0) {\n${body}\n} }`,
      `if (m > 0) { let ${i} = m | 0; while (${i}--) {\n${body}\n} }`,
      `for (let ${i} = 0; ${i} < ${end}; ${i} += 4) {\n${body}\n}`,
      `for (let ${i} = 0; ${i} <= 2; ${i}++) {\n${body}\n}`,
      `for (const ${i} of [2, 0, 1]) {\n${body}\n}`,
    ]);
  };
  const statement = (depth) => {
    if (depth > 0 && next() < 0.75) return loop(depth);
    const operator = pick(["=", "=", "+=", "+=", "-=", "*=", "^="]);
    const simple = () => `${next() < 0.55 ? element() : pick(variables)} ${operator} ${number(1 + below(3))};`;
    if (next() < 0.7) return simple();
    const jump = counters.length > 0 ? pick(["break;", "continue;", "continue;", `return ${number(1)};`]) : simple();
    // Inside three loops, one of these would run for many seconds.
    const shallow = (make) => (counters.length > 2 ? simple : make);
    return pick([
      () => `if (${test(1)}) ${simple()}`,
      () => `if (${test(1)}) ${simple()} else ${simple()}`,
      () => `if (${test(0)}) ${jump}`,
      () => `${pick(variables)}${pick(["++", "--"])};`,
      () => `if (${test(0)}) ${pick(variables)} = ${pick(["undefined", "null", test(0), `t ?? ${number(0)}`])};`,
      () => `{ let at = 0; for (let k = 0; k < m; k++) if (a[k] < ${number(0)}) at = k; s = b[at * n] + c[at]; }`,
      () => `if (${counter()} ${pick(["<", ">", "!=="])} ${pick([counter(), "m - 3"])}) ${simple()}`,
      () => `if (${test(0)}) ${pick(variables)} = ${element()} ${pick(["/", "%"])} ${element()};`,
      () => `s = 1 / ${pick(arrays)}.indexOf(${pick([element(), "a[0]"])}, ${pick(["-0", "x", counter()])});`,
      () => `for (let k = 0, first = () => k; k < 5; k++) u += first() + k;`,
      network,
      shallow(channels),
      shallow(ring),
      () => `[s, t] = [t, ${number(1)}];`,
      shallow(() => `${pick(arrays)}.fill(${number(0)}, ${counter()}, ${pick(["m", "-2", "n * m"])});`),
      () => `${pick(arrays)}.set(${pick(arrays)}.subarray(${counter()}, m), ${counter()});`,
    ])();
  };
  return `(n, m, x, y, a, b, c) => {
const mix = (p, q) => { if (p < q) return p ${pick(OPERATORS)} q; return ${pick(["p", "q", "0", "-q"])}; };
const clamp = (p, size) => { if (p < 0) p = 0; else if (p >= size) p = size - 1; return p; };
let s = 0, t = ${next() < 0.1 ? pick(["undefined", "null", "false"]) : pick(LITERALS)}, u = x;
${chance(seed + 3e6).next() < 0.15 ? pick([pixels, pixels, filter, shading])() : loop(1 + below(3))}
${block(below(3))}
return [s, t, u];
}`;
}

/** The types depend on `seed` alone, and the values on `round` too. `create` makes each array. */
export function generateArguments(seed, round, create = (Type, length) => new Type(length)) {
  const types = chance(seed + 1e6);
  const { next, below, pick } = chance(seed * 16 + round + 2e6);
  // Optimised loops run only where there is enough work.
  const size = () => (round === 0 ? 66 + below(12) : next() < 0.15 ? pick([0, 1, -1, 2.5]) : 2 + below(30));
  const [n, m] = [size(), size()];
  const scalar = () => (next() < 0.5 ? below(9) - 2 : pick(ODD_NUMBERS));
  const arrays = [0, 1, 2].map(() => {
    const array = create(types.pick(TYPES), round > 0 && next() < 0.05 ? below(20) : 6400);
    const value = pick([() => below(100), () => below(2 ** 31), () => next() * 600 - 200, () => pick(ODD_NUMBERS)]);
    for (let at = 0; at < array.length; at++) array[at] = value();
    return array;
  });
  let [x, y] = [scalar(), scalar()];
  // Compiling is what takes the time, so most later calls fit the code of the first.
  if (round > 0 && next() < 0.75) {
    const first = generateArguments(seed, 0);
    [x, y] = first.slice(2);
    for (const [at, array] of arrays.entries())
      if (/nt32/.test(array.constructor.name)) array.set(first[4 + at].reverse().subarray(0, array.length));
  }
  if (round > 0 && next() < 0.15) arrays[1] = pick([arrays[0], arrays[0].subarray(1)]);
  if (round > 0 && next() < 0.1) arrays[below(3)][pick(["fill", "set", "indexOf"])] = () => 7;
  return [n, m, x, y, ...arrays];
}
