/** A transformed module does what it did, and its kernels see the names that it sees. */
import { expect, it } from "vitest";
import { obstacleTo, Survey } from "../../src/js/transform/survey.ts";
import { instrumentLive } from "../../src/tools/on-load.ts";
import { runBothWays } from "./directives.ts";
import { expectSame } from "./helpers.ts";

const kernelOf = (value) =>
  `function f(a) { "use kernel"; for (let i = 0; i < a.length; i++) a[i] = ${value}; return a; }`;
const CALL = "f(Float64Array.of(1, 2, 3))";

it.each([
  [
    "constants and helpers",
    `const K = 3, g = (x) => h(x) + K; function h(x) { return x * K } ${kernelOf("g(a[i])")} return ${CALL}`,
  ],
  [
    "closures from one text",
    `const make = (k) => { ${kernelOf("a[i] * k")} return f }; return [2, 5].map(make).map((f) => ${CALL})`,
  ],
  [
    "a helper that is replaced",
    `let g = (x) => x; ${kernelOf("g(a[i])")} const r = ${CALL}; g = (x) => -x; return [r, ${CALL}]`,
  ],
  ["a helper made elsewhere", `const g = [4].map((k) => (x) => x * k)[0]; ${kernelOf("g(a[i])")} return ${CALL}`],
  ["a Math of its own", `const Math = { abs: (x) => x + 1 }; ${kernelOf("Math.abs(a[i])")} return ${CALL}`],
  ["the global isNaN", `${kernelOf("isNaN(a[i]) ? 0 : 5")} return ${CALL}`],
  ["an object's methods", `const k = 2, o = { g(x) { return x * k } }; ${kernelOf("o.g(a[i])")} return ${CALL}`],
  [
    "patterns and defaults",
    `const f = ({ n }, k = n * 2) => {'use kernel'\n"use loose"\nreturn n + k}\nreturn f({ n: 3 })`,
  ],
  [
    "defaults as Babel writes them",
    `function f(x) { "use kernel"; var k = arguments.length > 1 ? arguments[1] : 2; return x * k } return [f(3), f(3, 5)]`,
  ],
  ["a call before its declaration", `return ${CALL}; ${kernelOf("i")}`],
  [
    "super in a helper, whose home is not where it is found",
    `class A { g(x) { return x + this.k } get k() { return 1 } } class B extends A { g(x) { return super.g(x) * super.k } get k() { return 5 } }
     class C { g() { return 9 } } class D extends C {} D.prototype.g = B.prototype.g; D.prototype.k = 2;
     let o = new B(); ${kernelOf("o.g(a[i])")} const r = [${CALL}]; o = new D(); r.push(${CALL});
     Object.setPrototypeOf(B.prototype, { g: (x) => -x, k: 3 }); return [r, ${CALL}]`,
  ],
  [
    "super in the kernel",
    `class A { g(x) { return x * this.k } static h(x) { return x + 1 } }
     class B extends A { k = 3; g(a) { "use kernel"; return a.map((x) => super.g(x)) } static h(x) { "use kernel"; return super.h(x) * 2 } }
     return [new B().g([1, 2]), B.h(4)]`,
  ],
  [
    "super where a value may be missing",
    `class A { get k() { return 2 } get none() { return undefined } }
     class B extends A { g(x) { "use kernel"; if (super.none === undefined && super.k) x += super.none ?? 4; return super.k != null ? x : 0 } }
     return new B().g(1)`,
  ],
  [
    "a table for each size",
    `const tables = { 2: Float64Array.of(1, 2), 4: Float64Array.of(3, 4, 5), 6: Float64Array.of(6, 7, 8) };
     ${kernelOf("tables[2 * a.length][i]")} return [1, 3, 2, 3].map((n) => f(new Float64Array(n)))`,
  ],
  [
    "the keys of arrays",
    `function f(d, n) { "use kernel"; return [[...d.keys()].sort((a, b) => d[a] - d[b]), [-1, ...Array(n).keys()]] }
     return [f([3.5, 1, 2], 4), f(Float32Array.of(2, 1), 0)]`,
  ],
])("compiles with %s", (_, script) => {
  const { actual, expected, reports } = runBothWays(script);
  expectSame(actual, expected);
  expect(reports.length).toBeGreaterThan(0);
  expect(reports.filter(({ compiled }) => !compiled)).toEqual([]);
});

it.each([
  [
    "names of functions",
    "const a = () => {}, o = { b: function () {}, c() {} }; let d; d ??= () => {}; class E { e = () => {} }; return [a, o.b, o.c, d, new E().e].map((g) => g.name)",
  ],
  [
    "lines without semicolons",
    "let n = 0\nconst a = () => {}\n[1, 2].forEach((x) => { n += x })\nconst b = () => () => {}\n`x`\nreturn n",
  ],
  [
    "each form of return",
    'function f(x) { "use kernel"; try { if (x === 0) return; else if (x === 1) return(1),2\nelse if (x === 2) return\n(x++)\nif (x === 4) return function () {}\nreturn x++\n[9] } finally {} }\nreturn [0, 1, 2, 3, 4].map(f).map((r) => r?.name ?? r)',
  ],
  ["keywords with no space", "const a = function(){return()=>n++}; let n = 1; return a()()"],
  ["functions declared twice", "function g() { return 1 } function g() { return 2 } return g()"],
  [
    "private members",
    "class A { #x = 1; static #y = 2; #m() { return this.#x + A.#y } get z() { return this.#m() } constructor(k = 1) { this.k = k } } return [new A().z, Object.keys(new A()), Object.getOwnPropertyNames(A)]",
  ],
  [
    "a variable that has no value yet",
    `${kernelOf("late")} try { ${CALL} } catch (error) { return error.name } const late = 1`,
  ],
  [
    "a throw",
    `function f(x) { "use kernel"; throw new RangeError("no") } try { f(1) } catch (error) { return String(error) }`,
  ],
])("keeps %s", (_, body) => {
  const script = `function unused() { "use kernel" }\n${body}`;
  const { actual, expected, code } = runBothWays(script);
  expectSame(actual, expected);
  expect(code.split("\n").findIndex((line) => line.startsWith(";function $lw"))).toBe(script.split("\n").length);
});

it.each([
  ['async function f() { "use kernel" }', /async/],
  ['function f(a = 1) { "use kernel"; return arguments[0] }', /arguments/],
  ['class A extends B { constructor() { "use kernel"; super() } }', /derived/],
])("leaves %s alone", (text, reason) => {
  expect(obstacleTo(new Survey(text, "a.js").kernels[0])).toMatch(reason);
});

it("keeps the patterns by which Node finds the exports of CommonJS", () => {
  const patterns = [
    "module.exports = { f, g() {} };",
    'Object.defineProperty(exports, "h", { get: function () { return m.h; } });',
  ];
  const code = instrumentLive(`function f() { "use kernel" } ${patterns.join(" ")}`, "a.cjs").toString();
  for (const pattern of patterns) expect(code).toContain(pattern);
});

it("takes a function type for no function", () => {
  const [kernel] = new Survey('function f(g: (x: number) => number) { "use kernel" }', "a.ts").kernels;
  expect(obstacleTo(kernel)).toBeUndefined();
});

it("takes the types out of TypeScript", () => {
  const text = `class A<T> extends B<T> implements C, D {
    declare d: number; private readonly e?: number = 1; f!: string; [key: string]: unknown;
    g(x: 1): void;
    public g<U>(this: A<T>, x?: number, { y }: Y = {}, ...z: number[]): number {
      interface I {} type J = I; let k!: number; const h = <V,>(v: V): V => v;
      return (x as number) + y! + <number>h<number>(z[0] satisfies number);
    } }`;
  const survey = new Survey(text, "a.ts");
  expect(survey.textOf(survey.sites.at(-1)).replace(/\s/g, "")).toBe(
    "classAextendsB{e=1;f;g(x,{y}={},...z){letk;consth=(v)=>v;return(x)+y+h(z[0]);}}",
  );
  expect([...survey.namesAt(survey.sites.at(-1).node, []).keys()]).toEqual(["B"]);
});

it.each([
  [
    "an inner method's super",
    `class A { g() { return 1 } } class B extends A { g() { "use kernel"; return { h() { return super.g === undefined } }.h() } } return new B().g()`,
  ],
  [
    "a class whose name is hidden",
    `class A { g() { return 1 } } class B extends A { g(B) { "use kernel"; return super.g() } }
     return new B().g(class extends class { g() { return 2 } } {})`,
  ],
  [
    "the keys of an array that cannot be made",
    `function f(n) { "use kernel"; return [0, ...Array(n).keys()] } return [-1, 2.5].map((n) => { try { return f(n) } catch { return "thrown" } })`,
  ],
])("leaves %s to the function", (_, script) => {
  const { actual, expected, reports } = runBothWays(script);
  expectSame(actual, expected);
  expect(reports.map(({ compiled }) => compiled)).not.toContain(true);
});
