/** What "use kernel" can reach: `this`, classes, private members and closures. */
import { expect, it } from "vitest";
import { runBothWays } from "./directives.ts";
import { expectSame } from "./helpers.ts";

/** For each call of a kernel, true if it is to be compiled, or else why not. */
function check(script, ...outcomes) {
  const { actual, expected, reports } = runBothWays(script);
  expectSame(actual, expected);
  expect(reports.map(({ compiled, reason }) => compiled || reason)).toEqual(
    outcomes.map((outcome) => outcome === true || expect.stringMatching(outcome)),
  );
}

const GRID = `
  class Grid {
    static made = 0;
    #cells; #columns; scale = 2;
    constructor(rows, columns) {
      if (!Number.isInteger(rows)) throw new TypeError(\`no size: \${rows}\`);
      Grid.made++;
      this.rows = rows; this.#columns = columns; this.#cells = new Float64Array(rows * columns);
    }
    get columns() { return this.#columns; }
    #at(i, j) { return i * this.columns + j; }
    get(i, j) { return this.#cells[this.#at(i, j)]; }
    set(i, j, x) { this.#cells[this.#at(i, j)] = x; return this; }
    list() { return [this.constructor.name, this.rows, this.scale, ...this.#cells]; }
    turned() {
      "use kernel";
      const out = new Grid(this.columns, this.rows);
      for (let i = 0; i < this.rows; i++) for (let j = 0; j < this.#columns; j++) out.set(j, i, this.get(i, j) * this.scale);
      return out;
    }
  }
  const g = new Grid(3, 4).set(1, 2, 7).set(0, 3, 1);`;

it("merges options, with keys that the function never mentions", () => {
  const script = `const DEFAULTS = { gain: 2, mode: "same" };
    function f(options) {
      "use kernel";
      const all = { ...DEFAULTS, ...options };
      return [Object.assign({}, all, null, options), ["full", "same"].indexOf(all.mode) * all.gain];
    }
    return JSON.stringify([f({ other: 1, gain: 3 }), f({ gain: 3, other: 1 }), f(), f({ [Symbol()]: 1 })]);`;
  check(script, true, true, true, /symbols|fit/);
});

it("makes an instance with private fields, and counts it in a static one", () => {
  check(`${GRID} return [g.turned().list(), g.turned().turned().list(), Grid.made];`, true, true, true);
});

it.each([
  ["overridden", "class Odd extends Grid { get(i, j) { return i - j; } }; const h = new Odd(2, 2);"],
  ["patched", "Grid.prototype.get = () => 5; const h = g;"],
  ["given to one object", "g.get = (i) => i; const h = g;"],
  ["replaced by a getter", "Object.defineProperty(g, 'scale', { get() { return this.rows; } }); const h = g;"],
])("follows a member that is %s", (_, change) => {
  check(`${GRID} const first = g.turned().list(); ${change} return [first, h.turned().list(), Grid.made];`, true, true);
});

it("runs the constructors of derived classes and of old-style ones, and setters", () => {
  check(
    `function Base(x) { this.x = x; }
     Base.prototype.twice = function () { return 2 * this.x; };
     class Point extends Base {
       y = this.twice();
       constructor(x) { super(x + 1); this.size = 3; }
       set size(value) { this.z = value * this.y; }
     }
     class Last extends Point {}
     function make(n, other) {
       "use kernel";
       let p = new Last(0);
       for (let i = 0; i < n; i++) p = new Last(p.z / 7);
       return [p, Array.from({ length: n }, (_, i) => new Point(i)), p instanceof Base, other instanceof Last];
     }
     const [p, all, ...tests] = make(5, new Point(1));
     return [p, all, tests, p.constructor.name, all[4].twice(), Object.keys(all[0])];`,
    true,
  );
});

it("calls the methods of objects in an array, unless they differ", () => {
  check(
    `class Body {
       #mass;
       constructor(x) { this.x = x; this.#mass = x % 5; }
       get weight() { return this.#mass * 9.8; }
       fall(dt) { this.x -= this.weight * dt; this.#mass += 1; }
     }
     class Ghost extends Body { fall() {} }
     function step(bodies) { "use kernel"; for (const body of bodies) body.fall(0.5); }
     const bodies = Array.from({ length: 40 }, (_, i) => new Body(i));
     step(bodies);
     bodies[7] = new Ghost(1);
     step(bodies);
     return bodies.map((body) => [body.x, body.weight]);`,
    true,
    /differs from one object/,
  );
});

it("reads and assigns the variables of closures, shared or not", () => {
  check(
    `function generator(seed) {
       const next = () => (seed = (seed * 17 + 3) % 1009);
       const peek = () => seed;
       return { next, peek };
     }
     let total = 0;
     function fill(a, next, peek) { "use kernel"; for (let i = 0; i < a.length; i++) total += a[i] = next() + 2 * peek(); return a; }
     const [p, q] = [generator(1), generator(1)];
     const runs = [[p, p], [p, q], [q, q]].map(([x, y]) => fill(new Int32Array(50), x.next, y.peek));
     return [runs, total, p.peek(), q.peek()];`,
    true,
    true,
    true,
  );
});

it("follows a table and a constant that change between calls", () => {
  check(
    `const TABLE = Array.from({ length: 256 }, (_, i) => i / 3);
     let gain = 2;
     function look(a) { "use kernel"; return Array.from(a, (x) => TABLE[x] * gain); }
     const a = Uint8Array.of(1, 200, 7), runs = [look(a)];
     TABLE[200] = -1; gain = 0.5;
     runs.push(look(a));
     TABLE[7] = "9";
     return [...runs, look(a)];`,
    true,
    true,
    /something else/,
  );
});

it("leaves no assignment behind when it gives up", () => {
  check(
    `let count = 0;
     const state = { n: 0, walk(a) { "use kernel"; for (let i = 0; i <= a.length; i++) { count++; this.n += a[i]; } } };
     state.walk(new Int8Array(9));
     return [count, state.n];`,
    /out of bounds/,
  );
});

it("answers libraries' tests of what an argument is", () => {
  check(
    `const { toString } = Object.prototype;
     const isAnyArray = (x) => toString.call(x).endsWith("Array]");
     function kinds(...all) { "use kernel"; const [x, y, z] = all; return [isAnyArray(x), isAnyArray(y), isAnyArray(z), ArrayBuffer.isView(y)]; }
     return [kinds([1], new Int8Array(2), 3), kinds(Object.assign([1], { [Symbol.toStringTag]: "List" }), new Int8Array(2), 3)];`,
    true,
    /toStringTag/,
  );
});

it.each([
  ["", true],
  ["constructor() { made++; }", /private fields/],
])("makes a derived class with private fields, unless its parent has code: %s", (parent, outcome) => {
  check(
    `let made = 0;
     class Base { ${parent} }
     class Cell extends Base { #x; constructor(x) { super(); this.#x = x; } get x() { return this.#x; } }
     function make(x) { "use kernel"; return new Cell(x); }
     return [make(4).x, made];`,
    outcome,
  );
});
