import type { Random } from "./random.ts";

/** A piece of isl's notation, and its value computed directly. */
export interface Formula<T> {
  text: string;
  at: (values: Record<string, number>) => T;
}

const floorMod = (a: number, b: number) => a - b * Math.floor(a / b);

function linear(random: Random, names: string[]): Formula<number> {
  const factors = names.map(() => random.pick([0, 0, 0, 1, 1, -1, -1, 2, -2, 3]));
  const constant = random.between(-3, 3);
  return {
    text: [constant, ...names.flatMap((name, i) => (factors[i] === 0 ? [] : `${factors[i]}${name}`))].join(" + "),
    at: (values) => names.reduce((sum, name, i) => sum + factors[i] * values[name], constant),
  };
}

export function expression(random: Random, names: string[], depth = 1): Formula<number> {
  const kind = depth > 0 ? random.between(0, 13) : -1;
  if (kind < 0 || kind > 4) return linear(random, names);
  const [a, b] = [expression(random, names, depth - 1), linear(random, names)];
  const d = random.between(2, 4);
  const options: Formula<number>[] = [
    { text: `floor((${a.text})/${d}) + ${b.text}`, at: (v) => Math.floor(a.at(v) / d) + b.at(v) },
    { text: `ceild(${a.text}, ${d})`, at: (v) => Math.ceil(a.at(v) / d) + 0 },
    { text: `(${a.text}) mod ${d}`, at: (v) => floorMod(a.at(v), d) },
    { text: `min(${a.text}, ${b.text})`, at: (v) => Math.min(a.at(v), b.at(v)) },
    { text: `max(${a.text}, ${b.text})`, at: (v) => Math.max(a.at(v), b.at(v)) },
  ];
  return options[kind];
}

const COMPARISONS: [string, (a: number, b: number) => boolean][] = [
  ["<=", (a, b) => a <= b],
  ["<", (a, b) => a < b],
  [">=", (a, b) => a >= b],
  [">", (a, b) => a > b],
  ["=", (a, b) => a === b],
  ["!=", (a, b) => a !== b],
];

export function condition(random: Random, names: string[], depth = 2): Formula<boolean> {
  const kind = depth > 0 ? random.pick(["and", "and", "and", "or", "or", "not", "exists", "compare"]) : "compare";
  if (kind === "compare") {
    const [operator, holds] = random.pick(COMPARISONS);
    const [a, b] = [expression(random, names, random.between(1, 2)), random.between(-1, 2)];
    return { text: `${a.text} ${operator} ${b}`, at: (v) => holds(a.at(v), b) };
  }
  if (kind === "exists") {
    const name = `e${depth}`;
    const body = condition(random, [...names, name], depth - 1);
    return {
      text: `exists (${name} : -2 <= ${name} <= 2 and (${body.text}))`,
      at: (v) => [-2, -1, 0, 1, 2].some((value) => body.at({ ...v, [name]: value })),
    };
  }
  const [a, b] = random.list(2, () => condition(random, names, depth - 1));
  if (kind === "not") return { text: `not (${a.text})`, at: (v) => !a.at(v) };
  return {
    text: `(${a.text}) ${kind} (${b.text})`,
    at: (v) => (kind === "and" ? a.at(v) && b.at(v) : a.at(v) || b.at(v)),
  };
}
