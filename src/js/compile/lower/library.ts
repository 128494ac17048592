/** Built-in functions that are written in JavaScript and inlined like any helper. Free names are primitives of builtins.ts. */
import { Source } from "../source.ts";
import { type Closure, Scope } from "./values.ts";

/** The length is read once, as the language's methods do. */
const each = (body: string): string => `for (let i = 0, n = a.length; i < n; i++) ${body};`;
/** A callback would not be called for a hole. */
const visit = (body: string): string => `dense(a); ${each(body)}`;
const made = (Type: string, length: string, item: string): string =>
  `const out = blank(${Type}, ${length}); for (let i = 0, end = ${length}; i < end; i++) put(out, i, ${item}); return full(out);`;

/** A method takes its array first. Those of `array` serve typed arrays and plain ones. */
const SOURCES: Readonly<Record<string, string>> = {
  "typed.fill": "(a, value, start, end) => fill(a, +value, start, end)",
  "plain.fill": "(a, value, start, end) => fill(a, value, start, end)",
  fill: `(a, x, start = 0, end = a.length) => {
    const to = position(end, a.length);
    for (let i = position(start, a.length); i < to; i++) a[i] = x;
    return a; }`,
  "typed.subarray": "(a, start, end) => (classOf(a), part(a, start, end))",
  part: "(a, start = 0, end = a.length) => view(a, position(start, a.length), position(end, a.length))",
  "typed.slice": "(a, start, end) => copy(classOf(a), part(a, start, end))",
  "plain.slice": `(a, start, end = a.length) => {
    const from = position(start ?? 0, a.length), to = position(end, a.length);
    const n = start === undefined ? to : Math.max(to - from, 0);
    ${made("classOf(a)", "n", "once(a[from + i])")} }`,
  "plain.concat": `(a, ...rest) => {
    const out = [];
    classOf(a); append(out, a); expect(rest.length <= 3);
    if (rest.length > 0) join(out, rest[0]);
    if (rest.length > 1) join(out, rest[1]);
    if (rest.length > 2) join(out, rest[2]);
    return out; }`,
  "plain.pop": "(a) => { const n = a.length; expect(n > 0); const x = a[n - 1]; shorten(a, n - 1); return x; }",
  "plain.shift": "(a) => { expect(a.length > 0); const x = a[0]; dropFirst(a); return x; }",
  "plain.unshift": `(a, x, ...rest) => {
    expect(rest.length === 0);
    const n = a.push(x);
    for (let i = n - 1; i > 0; i--) replace(a, i, a[i - 1]);
    replace(a, 0, x);
    return n; }`,
  truncate: "(a, length) => { const n = whole(length); expect(n >= 0); expect(n <= a.length); shorten(a, n); }",
  indices: `(length) => { const n = whole(length); check(n >= 0); ${made("Array", "n", "i")} }`,
  join: "(out, b) => { if (Array.isArray(b)) append(out, b); else out.push(b); }",
  append: `(out, a) => { ${each("out.push(a[i])")} }`,
  "typed.set": `(target, source, offset = 0) => {
    const at = whole(offset), a = mayOverlap(target, source) ? copy(classOf(source), source) : source;
    check(at >= 0); check(at + a.length <= target.length);
    ${each("target[at + i] = a[i]")} }`,
  "typed.copyWithin": `(a, target, start, end) => {
    const to = part(a, target), from = part(a, start, end);
    to.set(part(from, 0, Math.min(from.length, to.length)));
    return a; }`,
  "array.forEach": `(a, f) => { ${visit("f(a[i], i, a)")} }`,
  "array.map": `(a, f) => { dense(a); const n = a.length; ${made("classOf(a)", "n", "f(a[i], i, a)")} }`,
  "plain.filter": `(a, f) => { const out = []; classOf(a); ${visit("{ const x = a[i]; if (f(x, i, a)) out.push(once(x)); }")} return out; }`,
  "array.reduce": `(a, f, ...first) => {
    dense(a);
    let total = first.length > 0 ? first[0] : (check(a.length > 0), a[0]);
    for (let i = first.length > 0 ? 0 : 1, n = a.length; i < n; i++) total = f(total, a[i], i, a);
    return total; }`,
  "array.reduceRight": `(a, f, ...first) => {
    dense(a);
    let total = first.length > 0 ? first[0] : (check(a.length > 0), a[a.length - 1]);
    for (let i = a.length - (first.length > 0 ? 1 : 2); i >= 0; i--) total = f(total, a[i], i, a);
    return total; }`,
  "plain.flat": `(a, depth = 1) => { const out = []; classOf(a); expect(depth === 1); ${visit("flatten(out, a[i])")} return out; }`,
  "plain.flatMap": `(a, f) => { const out = []; classOf(a); ${visit("flatten(out, f(a[i], i, a))")} return out; }`,
  // Unlike `concat`, these two would drop a row's holes.
  flatten: "(out, b) => { dense(b); join(out, b); }",
  "array.lastIndexOf": `(a, x, ...rest) => {
    expect(rest.length === 0);
    for (let i = a.length - 1; i >= 0; i--) if (a[i] === x) return i;
    return -1; }`,
  // A stable sort has one result where the order is total. `sign` is -1 to sort downwards.
  sort: `(a, key, sign) => {
    dense(a);
    const n = a.length, keys = new Float64Array(n);
    ${each("{ keys[i] = sign * keyOf(key, a[i]); expect(Math.abs(keys[i]) < Infinity); }")}
    for (let i = 1; i < n; i++) {
      const x = +a[i], own = keys[i];
      let j = i;
      for (const first = i & -32; j > first && keys[j - 1] > own; j--) { a[j] = +a[j - 1]; keys[j] = keys[j - 1]; }
      a[j] = x; keys[j] = own;
    }
    if (n > 32) merge(a, keys, new Float64Array(n), new Float64Array(n));
    return a; }`,
  merge: `(a, keys, oldItems, oldKeys) => {
    for (let run = 32, n = a.length; run < n; run = Math.min(2 * run, n)) {
      ${each("{ oldItems[i] = a[i]; oldKeys[i] = keys[i]; }")}
      for (let start = 0; start < n; start += 2 * run) {
        const middle = Math.min(start + run, n), end = Math.min(middle + run, n);
        for (let at = start, p = start, q = middle; at < end; at++) {
          const from = q >= end || (p < middle && oldKeys[p] <= oldKeys[q]) ? p++ : q++;
          a[at] = oldItems[from]; keys[at] = oldKeys[from];
        }
      }
    } }`,
  // Rows and objects are sorted through their indices.
  sortedCopy: `(a, key, sign) => {
    const n = a.length, order = new Int32Array(n);
    ${each("order[i] = i")}
    sort(order, (i) => key(a[i]), sign);
    ${made("Array", "n", "once(a[order[i]])")} }`,
  overwrite: `(a, source) => { ${each("replace(a, i, source[i])")} return a; }`,
  sortTyped: `(a) => { ${each("expect(1 / a[i] !== -Infinity)")} return sort(a, (x) => x, 1); }`,
  entries: "function* (a) { for (let i = 0; i < a.length; i++) yield [i, a[i]]; }",
  keys: "function* (a) { for (let i = 0; i < a.length; i++) yield i; }",
  "array.some": `(a, f) => { ${visit("if (f(a[i], i, a)) return true")} return false; }`,
  "array.every": `(a, f) => { ${visit("if (!f(a[i], i, a)) return false")} return true; }`,
  "array.find": `(a, f) => { ${each("{ const x = a[i]; if (f(x, i, a)) return x; }")} }`,
  "array.findIndex": `(a, f) => { ${each("if (f(a[i], i, a)) return i")} return -1; }`,
  "array.indexOf": `(a, x, start = 0) => {
    for (let i = position(start, a.length) | 0; i < a.length; i++) if (a[i] === x) return i;
    return -1; }`,
  "array.includes": `(a, x, start = 0) => {
    for (let i = position(start, a.length); i < a.length; i++) if (a[i] === x || (x !== x && a[i] !== a[i])) return true;
    return false; }`,
  "array.at": "(a, at) => { const i = whole(at); return a[i < 0 ? i + a.length : i]; }",
  "array.reverse": `(a) => {
    for (let i = 0, last = a.length - 1; i < a.length >> 1; i++) { const x = a[i]; a[i] = a[last - i]; a[last - i] = x; }
    return a; }`,
  "text.charCodeAt": "(s, at = 0) => unitAt(s, at)",
  "text.charAt": "(s, at = 0) => s[+at]",
  "text.slice": "(s, start = 0, end = s.length) => piece(s, position(start, s.length), position(end, s.length))",
  "text.substring":
    "(s, start = 0, end = s.length) => (expect(start >= 0), expect(start <= end), piece(s, position(start, s.length), position(end, s.length)))",
  sameText: `(a, b) => { if (a.length !== b.length) return false; ${each("if (unitAt(a, i) !== unitAt(b, i)) return false")} return true; }`,
  dense: `(a) => { if (mayHaveHoles(a)) ${each("present(a[i])")} }`,
  // Engines throw for some hundred thousand arguments.
  extreme: `(a, f) => { let best = f(); expect(a.length <= 65536); ${each("best = f(best, a[i])")} return best; }`,
  // The formula of numbers/elementary.ts, for any number of sides.
  hypot: `(a) => {
    let longest = 0, sum = 0, excess = 0;
    ${each("longest = Math.max(longest, Math.abs(a[i]))")}
    expect(longest < Infinity); expect(a.length <= 65536);
    if (longest > 0) ${each("{ const ratio = a[i] / longest, term = ratio * ratio - excess, next = sum + term; excess = next - sum - term; sum = next; }")}
    return Math.sqrt(sum) * longest; }`,
  tabulate: `(Type, n, f) => { ${made("Type", "n", "f(undefined, i)")} }`,
  repeat: `(n, item, whole, f) => { ${made("Array", "n", "f(item, i, whole)")} }`,
  mapCopy: "(Type, a, f) => copy(Type, copy(Array, a), f)",
  copy: `(Type, a, f) => {
    const n = a.length, out = blank(Type, n);
    for (let i = 0; i < n; i++) put(out, i, f === undefined ? once(a[i]) : f(a[i], i));
    expect(a.length === n);
    return full(out); }`,
  isNaN: "(x) => +x !== +x",
  isFinite: "(x) => Math.abs(x) < Infinity",
  Boolean: "(x) => !!x",
  Number: "(x) => +x",
  "Number.isNaN": 'x => typeof x === "number" && x !== x',
  "Number.isFinite": 'x => typeof x === "number" && Math.abs(x) < Infinity',
  "Number.isSafeInteger": "x => Number.isInteger(x) && Math.abs(x) < 2 ** 53",
  "Number.isInteger": "x => Number.isFinite(x) && Math.floor(x) === x",
};

const parsed = new Map<string, Source>();

export function libraryFunction(name: string): Closure | undefined {
  if (!Object.hasOwn(SOURCES, name)) return undefined;
  const source = parsed.get(name) ?? new Source(SOURCES[name], name);
  parsed.set(name, source);
  return { kind: "closure", node: source.node, source, scope: new Scope("library") };
}
