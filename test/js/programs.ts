/**
 * Seeded programs around one function that says "use kernel". It works on plain arrays, rows, objects, strings, `this`
 * and the variables around it, and is called several times, with the program changing things in between.
 */
import { chance } from "./generator.ts";

const PRELUDE = `
let count = 0, gain = 3, reads = 0;
const TABLE = Array.from({ length: 40 }, (_, i) => i / 8);
const BY_SIZE = { 3: TABLE, 20: TABLE.slice(1), 21: Int8Array.from(TABLE), 37: TABLE.map(Math.sqrt) };
function counter(state) { return { next: () => (state = (state * 5 + 1) % 64), peek: () => state }; }
let { next, peek } = counter(1);
class Point {
  #tag = 1;
  constructor(x, y) { this.x = x; this.y = y; this.w = 2; }
  get tag() { return this.#tag; }
  set tag(value) { this.#tag = value * 2; }
  size() { return this.x * this.x + this.y; }
  plus(other) { return new Point(this.x + other.x, this.y - other.y); }
}
class Spot extends Point { z = count++; size() { return this.z + super.size(); } }
class List extends Array { map() { return [++reads]; } }
class Doubles extends Float64Array { slice() { return [++reads]; } }
const STEPS = [{ on: (x) => x + gain }, { by: 3, on(x) { return x * this.by; } }, { on: Math.abs }];
const ramp = (length, make) => Array.from({ length }, (_, i) => make(i));`;

/** What may happen between calls. */
const CHANGES = [
  "b = a",
  "a = g[0]",
  "o.u = a",
  "o.v = o.u",
  "g[1] = g[0]",
  "g[0] = g[0].slice(1)",
  "ps[1] = ps[0]",
  "q = ps[0]",
  "q = o",
  "ps[0] = new Spot(1, 2)",
  "delete ps[1].y",
  "Array.isArray(a) && delete a[1]",
  "b[0] = '2'",
  "a[1] = NaN; b[0] = -0",
  "Array.isArray(b) && Object.defineProperty(b, 1, { get: () => ++reads, set() {} })",
  "Object.defineProperty(ps[1], 'x', { get: () => ++reads, set() {} })",
  "Object.defineProperty(o, 'k', { get: () => ++reads, set(value) { count += value; } })",
  "Object.freeze([o, q, ps[0], g, Array.isArray(a) && a][n % 5])",
  "a.map = b.slice = () => [7]",
  "Point.prototype.size = function () { return this.y; }",
  "self = new Other()",
  "self.scale = () => 9",
  "TABLE[3] = -1; gain = 0.5",
  "peek = counter(peek()).peek",
  "o.k = 0.5",
  "BY_SIZE[n] = b",
  "q = new Spot(3, 1)",
  "Object.setPrototypeOf(Machine.prototype, { scale: (x) => -x })",
  "text = 'b'",
  "STEPS.reverse()",
  "b = List.from(b)",
  "g[1] = List.from(g[1])",
  "a = Doubles.from(a)",
  "a = new Array(n)",
  "b = Object.assign(Array(n).fill(null), b)",
  "b[n - 1] = { valueOf: () => ++reads }",
  "delete g[n - 1][1]",
  "Array.isArray(g[1]) && Object.defineProperty(g[1], n - 1, { get: () => ++reads, set() {} })",
  "Array.isArray(a) && Object.defineProperty(a, n - 1, { writable: false })",
  "{ const row = g[1]; Object.defineProperty(g, 1, { get: () => (reads++, row), set() {} }); }",
  "a.elements = g[0].elements = b",
  "ps[n - 1].w = 1",
  "self = new (machinesWith(5)[0])()",
  "bytes = new Uint8Array(bytes.buffer, 4)",
  "a = new Int32Array(bytes.buffer, 0, n)",
];

function generateBody(random) {
  const { next, below, pick } = random;
  let names = 0;
  /** What is in scope. Counters run below n, and flat arrays and arrays of rows or objects mostly have n items. */
  let scope = {
    counter: [],
    number: ["s", "t"],
    flat: ["a", "b", "o.u", "o.v", "this.cells", "this.#spare"],
    rows: ["g"],
    objects: ["ps"],
    object: ["q"],
  };
  const any = (kind) => (next() < 0.5 ? scope[kind].at(-1) : pick(scope[kind]));
  const index = () => (scope.counter.length > 0 && next() < 0.9 ? any("counter") : pick(["0", "1", "n - 1"]));
  const within = (more, make) => {
    const outer = scope;
    scope = Object.fromEntries(Object.entries(outer).map(([kind, list]) => [kind, [...list, ...(more[kind] ?? [])]]));
    const text = make();
    scope = outer;
    return text;
  };
  const choose = (...makers) => pick(makers)();
  const fresh = () => `v${names++}`;
  const row = () => {
    const one = next() < 0.3 ? `${any("rows")}[${index()}]` : any("flat");
    return next() < 0.03 ? `(${one}.elements || ${one})` : one;
  };
  const object = () => (next() < 0.5 ? `${any("objects")}[${index()}]` : any("object"));
  const place = () =>
    choose(
      () => `${row()}[${index()}]`,
      () => `${row()}[${index()}]`,
      () => `${object()}.${pick(["x", "y"])}`,
      () => (next() < 0.5 ? `${any("objects")}[${index()}].${pick(["x", "w"])}` : `${row()}[${index()}]`),
      () => pick(["s", "t", "o.k", "count", "this.#total", "this.steps", "q.tag", "bias", `bytes[4 * ${index()} + 1]`]),
    );
  const atom = () =>
    choose(
      place,
      place,
      place,
      index,
      () => any("number"),
      () => pick(["2", "0.5", "(-1)", "gain", "n", "next()", "peek()", "this.width", "q.size()", "ps[0].size()"]),
      () =>
        choose(
          () => `${pick(["TABLE", "TABLE", "BY_SIZE[n]"])}[${index()} & 31]`,
          () => pick([`(${row()}[${index()} - 1] ?? 2)`, `(${any("rows")}[${index()} + 1]?.[${index()}] || 1)`]),
          () => `${row()}.length`,
          () => `text.${pick(["slice", "substring"])}(${index()}, ${pick(["n", "-1", index()])}).length`,
          () => `(${pick([row(), any("rows")])}[${index()} + 2] ${pick(["=== undefined", "!= null"])} ? 1 : 2)`,
          () => `text.charCodeAt(${index()} % text.length)`,
        ),
    );
  const number = (depth = 1) =>
    depth === 0
      ? atom()
      : choose(
          atom,
          () => `(${number(depth - 1)} ${pick("+ + - * * / &".split(" "))} ${number(depth - 1)})`,
          () => `(${number(depth - 1)} ${pick("+-*")} ${atom()})`,
          () =>
            choose(
              () => `(${test()} ? ${atom()} : ${atom()})`,
              () => `(${atom()} ${pick(["||", "??"])} 3)`,
              () => `${pick(["this", "this", "super"])}.scale(${atom()})`,
              () => `Math.${pick(["min", "max", "hypot"])}(...${row()})`,
              () => `${pick(["STEPS", "[...STEPS]"])}.reduce((x, step) => step.on(x), ${atom()})`,
              () => `(${atom()} ${pick("+|<")} ${pick(["null", "undefined"])})`,
              () => `${row()}.indexOf(${atom()})`,
              () => `${row()}.reduce(${callback("number", (x) => `sum + ${x} * ${atom()}`, "sum, ")}, 0)`,
            ),
        );
  const test = () =>
    choose(
      () => `${atom()} ${pick(["<", ">", "===", "!=="])} ${atom()}`,
      () => `${index()} % 3 ${pick(["===", "!=="])} 1`,
      () => `${atom()} > 4`,
      () => pick([`text[${index()} % text.length] === "b"`, `${object()} !== ${object()}`, `${place()} === undefined`]),
    );
  const callback = (kind, make, before = "") => {
    const [item, i] = [fresh(), fresh()];
    return `(${before}${item}, ${i}) => ${within({ [kind]: [item], counter: [i] }, () => make(item))}`;
  };
  const loop = (make, mayFall = false) => {
    const i = fresh();
    const header =
      mayFall && next() < 0.3
        ? pick([`let ${i} = n - 1; ${i} >= 0; ${i}--`, `let ${i} = n; ${i}--; `])
        : `let ${i} = 0; ${i} < ${next() < 0.05 ? `ps[${index()}].w` : "n"}; ${i}++`;
    return `for (${header}) {\n${within({ counter: [i] }, () => make(i))}\n}`;
  };
  const comparator = () => {
    const key = pick(["$.x", "-$.y", "$.size()", "($.x + next())", "Math.abs($.x - s)"]);
    return `(u, v) => ${key.replace("$", "u")} - ${key.replace("$", "v")}`;
  };
  const VALUES = {
    number: () => number(),
    flat: () =>
      choose(
        () => `${row()}.${pick(["slice()", "slice().reverse()", `map(${callback("number", () => number())})`])}`,
        () => `${any("objects")}.map(${callback("object", () => number())})`,
        () => `${any("rows")}.map(${callback("flat", () => number())})`,
        () => `Array.from({ length: n }, (_, k) => k * ${atom()})`,
        () => `new ${pick(["Array", "Array", "Float32Array"])}(n).fill(${atom()})`,
        () =>
          pick([
            `[...${row()}]`,
            row(),
            `(${test()} ? ${row()} : ${row()})`,
            `[${atom()}, ${atom()}, 1]`,
            "new Array(n)",
            `[...${pick([row(), "Array(n)"])}.keys()]`,
            `${row()}.slice().sort((x, y) => ${pick(["x - y", "y - x"])})`,
            `${any("rows")}.flat().slice(-n)`,
            `${row()}.concat(${pick(["", row(), atom()])}).slice(-n)`,
            "new Uint32Array(bytes.buffer, bytes.byteOffset, n)",
          ]),
      ),
    rows: () =>
      choose(
        () => `${any("rows")}.map(${callback("flat", VALUES.flat)})`,
        () => `Array(n).fill(${pick(["0", "null", ""])}).map(() => ${VALUES.flat()})`,
        () => `${any("rows")}.slice()${pick(["", ".sort((u, v) => v[1] - u[1])"])}`,
      ),
    object: () =>
      choose(
        () => `({ x: ${number()}, y: ${atom()} })`,
        () => `({ x: ${atom()}, y: ${atom()} })`,
        () => `new ${pick(["Point", "Point", "Spot"])}(${atom()}, ${atom()})`,
        () => `q.plus(${object()})`,
        () =>
          pick([
            `({ y: 1, ...${any("object")}, x: ${atom()} })`,
            `Object.assign({}, ${any("object")}, { y: ${atom()} })`,
          ]),
      ),
    objects: () =>
      choose(
        () => `${any("objects")}.map(${callback("object", VALUES.object)})`,
        () => `${any("objects")}.map(${callback("object", next() < 0.5 ? object : VALUES.object)})`,
        () => `${any("objects")}.filter(${callback("object", (p) => `${p}.y >= 0 || ${test()}`)})`,
        () => `${pick([`[...${any("objects")}]`, `${any("objects")}.slice()`])}.sort(${comparator()})`,
      ),
  };
  /** Declares an array, and fills it in a loop. */
  const filling = (name, kind, depth) => {
    const [start, add] = pick([
      ["[]", (_, item) => `${name}.push(${item});`],
      ["[]", (_, item) => `${name}.push(${item});`],
      ["[]", (i, item) => `${name}[${i}] = ${item};`],
      ["new Array(n)", (i, item) => `${name}[${i}] = ${item};`],
    ]);
    const body = (i) => {
      const [inner, guard] = [fresh(), next() < 0.1 ? `if (${test()}) ` : ""];
      const extra = next() < 0.3 ? statement(0) : "";
      if (kind === "flat" && next() < 0.3)
        return `${add(i, "[]")} ${next() < 0.5 ? loop(() => `${name}[${i}].push(${number()});`) : loop((j) => `${name}[${i}][${j}] = ${number()};`, true)}`;
      const made =
        kind === "flat" && depth > 0 && next() < 0.5
          ? filling(inner, "number", 0)
          : `const ${inner} = ${VALUES[kind]()};`;
      return `${extra} ${made} ${guard}${add(i, inner)} ${next() < 0.2 ? within({ [kind]: [inner] }, () => statement(0)) : ""}`;
    };
    const look = () => (next() < 0.15 ? `s += ${name}.length;` : "");
    return `let ${name} = ${start}; ${loop((i) => look() + body(i), !add("", "").includes("push"))}`;
  };
  /** Declares an empty array, or one of empty rows, and stores in it out of order. */
  const scattering = (name, kind) => {
    const put = (target, i) =>
      `${next() < 0.15 ? `if (${test()}) ` : ""}${target}[${pick([i, i, i, `${i} + 1`, `n - 1 - ${i}`])}] = ${number()};
       ${next() < 0.15 ? `s += ${pick([`${target}.length`, `${target}[${index()}] ?? 3`])};` : ""}`;
    const text =
      kind === "flat"
        ? `let ${name} = []; ${loop((i) => put(name, `${i} + 1`))} ${name}[0] = s;`
        : `let ${name} = g.map(() => [${pick(["", "", atom()])}]); ${loop((i) => loop((j) => pick([put(`${name}[${i}]`, j), put(`${name}[${j}]`, i)]), true))}`;
    scope[kind].push(name);
    return text;
  };
  const declaration = (depth) => {
    const [name, kind] = [fresh(), pick(["flat", "flat", "rows", "rows", "object", "objects"])];
    const item = { flat: "number", rows: "flat", objects: "object" }[kind];
    if (item && kind !== "objects" && depth > 0 && next() < 0.2) return scattering(name, kind);
    const text = item && depth > 0 && next() < 0.55 ? filling(name, item, depth) : `let ${name} = ${VALUES[kind]()};`;
    scope[kind].push(name);
    return text;
  };
  const block = (depth) =>
    Array.from({ length: 1 + below(2) }, () => (next() < 0.2 ? declaration(depth) : statement(depth))).join("\n");
  const statement = (depth) => {
    if (depth > 0 && next() < 0.7)
      return choose(
        () => loop(() => block(depth - 1), true),
        () => loop(() => block(depth - 1), true),
        () => {
          const [item, [kind, list]] = [
            fresh(),
            pick([
              ["number", "flat"],
              ["flat", "rows"],
              ["object", "objects"],
            ]),
          ];
          return `for (let ${item} of ${any(list)}) {\n${within({ [kind]: [item] }, () => block(0))}\n}`;
        },
      );
    const simple = () => `${place()} ${pick(["=", "+=", "-="])} ${number()};`;
    const exchange = (x, y) => `[${x}, ${y}] = [${y}, ${x}];`;
    return next() < 0.55
      ? simple()
      : choose(
          () => `if (${test()}) ${simple()} else ${simple()}`,
          () => `if (${test()}) { ${within({}, () => block(0))} }`,
          () => exchange(any("flat"), any("flat")),
          () => [any("rows")].map((rows) => exchange(`${rows}[${index()}]`, `${rows}[${index()}]`))[0],
          () => `${any("flat")} = ${VALUES.flat()};`,
          () => `${any("objects")}.sort(${comparator()});`,
          () => {
            const list = any(pick(["flat", "flat", "rows", "objects"]));
            const take = pick(["pop", "shift"]);
            return pick([
              `${list}.${pick(["push", "unshift"])}(${list}.${take}());`,
              `${list}.push(${list}[0]); ${list}.length = n;`,
            ]);
          },
          () => `${any("rows")}[${index()}] = ${VALUES.flat()};`,
          () =>
            [`${any("rows")}[${index()}]`].map(
              (one) => `${one} = ${one}.map(${callback("number", () => number())});`,
            )[0],
          () => `if (${test()}) ${any("object")} = ${pick([VALUES.object(), object()])};`,
          () =>
            `${pick(["o", "this", any("object")])}.${scope.counter.length > 0 ? "y" : "extra"} = ${pick([number, row, object])()};`,
          () => `if (${place()} > ${pick([9, 999])}) throw new RangeError();`,
          () => `if (${test()}) return ${pick([number, row, object])()};`,
        );
  };
  const body = Array.from({ length: 2 + below(2) }, () => (next() < 0.6 ? declaration(2) : statement(2))).join("\n");
  const kept = ["flat", "rows", "objects", "object"].flatMap((kind) => scope[kind].filter((name) => /^v/.test(name)));
  return `let s = 0, t = o.k;\n${body}\nreturn [s, t, ${kept.filter(() => next() < 0.8).join(", ")}];`;
}

/** The script returns, for each call, what `describe` makes of everything that the call could have changed. */
export function generateProgram(seed) {
  const random = chance(seed + 3e6);
  const { next, below, pick } = random;
  const flat = pick(["Array", "Array", "Array", "Float64Array", "Int32Array"]);
  const memory =
    flat !== "Array" && next() < 0.3 ? `new ${flat}(new SharedArrayBuffer(n * ${flat}.BYTES_PER_ELEMENT))` : "[]";
  const sizes = [pick([3, 20, 37, 37]), pick([2, 21, 21])];
  const changes = [0, 1, 2].map(() => pick(CHANGES));
  return `${PRELUDE}
const numbers = (n, k) => ${flat}.from(ramp(n, (i) => ((i + k) * 7) % 11 ${pick(["- 2", "/ 4"])}));
function machinesWith(bias) {
class Machine extends class { scale(x) { return x + this.steps; } } {
  #total = 0; #spare; steps = 0; y = 0;
  load(n) { this.cells = numbers(n, 5); this.#spare = numbers(n, 6); }
  get width() { return this.cells.length; }
  get hidden() { return [this.#total, this.#spare, bias]; }
  scale(x) { return x * gain; }
  run(n, a, b, g, ps, q, o, text, bytes) {
"use kernel";
${generateBody(random)}
  }
}
return [Machine, class extends Machine { scale(x) { return super.scale(x) + this.steps++; } }];
}
const [Machine, Other] = machinesWith(1);
let self = new Machine();
return [0, 1, 2, 3].map((round) => {
  const n = round === 3 ? ${sizes[below(2)]} : ${sizes[0]};
  let [a, b, g] = [Object.assign(${memory}, numbers(n, 0)), numbers(n, 1), ramp(n, (i) => numbers(n, i))];
  let [ps, q, text] = [ramp(n, (i) => new Point(i % 4, i / 2)), new Point(1, 2), "abcb".repeat(n)];
  let bytes = Uint8Array.from(ramp(4 * n + 4, (i) => (i % 4 < 2 ? i % 7 : 0)));
  const o = { k: 2, u: numbers(n, 2), v: numbers(n, 3), x: 1, y: 2 };
  ${changes.map((change, at) => `if (round === ${at + 1}) { ${change}; }`).join("\n  ")}
  self.load(n);
  let outcome;
  try { outcome = self.run(n, a, b, g, ps, q, o, text, bytes); } catch (error) { outcome = error.name; }
  return describe([outcome, a, b, g, ps, q, o, bytes, self, self.hidden, count, reads, peek()]);
});
function describe(root) {
  const seen = new Map();
  const walk = (value) => {
    if (Object(value) !== value) return Object.is(value, -0) ? "-0" : typeof value === "string" ? '"' + value : String(value);
    if (seen.has(value)) return "@" + seen.get(value);
    seen.set(value, seen.size);
    if (ArrayBuffer.isView(value)) return value.constructor.name + Array.from(value, walk);
    const parts = Reflect.ownKeys(value).map((key) => key + ":" + walk(Object.getOwnPropertyDescriptor(value, key).value));
    return typeof value === "function" ? "function" : value.constructor.name + (value instanceof Point ? value.tag : "") + "{" + parts + "}";
  };
  return root.map(walk);
}`;
}
