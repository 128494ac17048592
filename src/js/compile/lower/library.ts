/** Built-in functions that are written in JavaScript and inlined like any helper. Free names are primitives of calls.ts. */
import { Source } from "../source.ts";
import { type Closure, Scope } from "./values.ts";

const each = (body: string): string => `for (let i = 0; i < a.length; i++) ${body};`;

const SOURCES: Readonly<Record<string, string>> = {
  ".fill": `(a, value, start = 0, end = a.length) => {
    const x = +value, to = position(end, a.length);
    for (let i = position(start, a.length); i < to; i++) a[i] = x;
    return a; }`,
  ".subarray": "(a, start = 0, end = a.length) => view(a, position(start, a.length), position(end, a.length))",
  ".slice": "(a, start, end) => new a.constructor(a.subarray(start, end))",
  ".set": `(target, source, offset = 0) => {
    const at = whole(offset), a = mayOverlap(target, source) ? source.slice() : source;
    check(at >= 0); check(at + a.length <= target.length);
    ${each("target[at + i] = a[i]")} }`,
  ".copyWithin": `(a, target, start, end) => {
    const to = a.subarray(target), from = a.subarray(start, end);
    to.set(from.subarray(0, Math.min(from.length, to.length)));
    return a; }`,
  ".forEach": `(a, f) => { ${each("f(a[i], i, a)")} }`,
  ".map": `(a, f) => { const out = new a.constructor(a.length); ${each("out[i] = f(a[i], i, a)")} return out; }`,
  ".reduce": `(a, f, ...first) => {
    let total = first.length > 0 ? first[0] : a[0];
    for (let i = first.length > 0 ? 0 : 1; i < a.length; i++) total = f(total, a[i], i, a);
    return total; }`,
  ".some": `(a, f) => { ${each("if (f(a[i], i, a)) return true")} return false; }`,
  ".every": `(a, f) => { ${each("if (!f(a[i], i, a)) return false")} return true; }`,
  ".findIndex": `(a, f) => { ${each("if (f(a[i], i, a)) return i")} return -1; }`,
  ".indexOf": `(a, x, start = 0) => {
    for (let i = position(start, a.length); i < a.length; i++) if (a[i] === x) return i;
    return -1; }`,
  ".at": "(a, at) => { const i = whole(at); return a[i < 0 ? i + a.length : i]; }",
  ".reverse": `(a) => {
    for (let i = 0, last = a.length - 1; i < a.length >> 1; i++) [a[i], a[last - i]] = [a[last - i], a[i]];
    return a; }`,
  tabulate: `(Type, { length }, f) => { const a = new Type(length); ${each("a[i] = f(undefined, i)")} return a; }`,
  // The callback may change the source, which has been read to its end by then.
  mapCopy: "(Type, a, f) => copy(Type, a.slice(), f)",
  copy: `(Type, a, f) => { const out = new Type(a.length); ${each("out[i] = f === undefined ? a[i] : f(a[i], i)")} return out; }`,
  rows: `(n, make) => {
    const first = fresh(make, 0), out = rowsLike(first, n);
    out[0].set(first);
    for (let i = 1; i < out.length; i++) out[i].set(matches(fresh(make, i), first));
    return out; }`,
  repeat: "(n, f, item, ...whole) => rows(n, (i) => f(item, i, ...whole))",
  mapRows: "(a, f) => rows(a.length, (i) => f(a[i], i, a))",
  rowsFrom: "(a, f) => rows(a.length, (i) => f(a[i], i))",
  isNaN: "(x) => +x !== +x",
  isFinite: "(x) => Math.abs(x) < Infinity",
  Boolean: "(x) => !!x",
  Number: "(x) => +x",
  "Number.isNaN": 'x => typeof x === "number" && x !== x',
  "Number.isFinite": 'x => typeof x === "number" && Math.abs(x) < Infinity',
  "Number.isInteger": "x => Number.isFinite(x) && Math.floor(x) === x",
};

/** These are the same on plain arrays. */
export const GENERIC_METHODS: readonly string[] = ["forEach", "reduce", "some", "every", "findIndex"];

const parsed = new Map<string, Source>();

/** A method's name starts with a dot, and it takes its array first. */
export function libraryFunction(name: string): Closure | undefined {
  if (!Object.hasOwn(SOURCES, name)) return undefined;
  const source = parsed.get(name) ?? new Source(SOURCES[name], name);
  parsed.set(name, source);
  return { kind: "closure", node: source.node, source, scope: new Scope("library") };
}
