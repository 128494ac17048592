/** Ordinary nests of two and three loops, from seeds. Each is `NAME(n, m, p, c, a, b)`, and `a` may be mostly zeros. */
import { Random } from "../../test/nests/random.ts";

export interface Nest {
  readonly name: string;
  readonly source: string;
  /** How `driver.c` fills `a` and `b`, and `c`. */
  readonly types: readonly [string, string];
  readonly depth: number;
  readonly isGuarded: boolean;
}

const TYPES: readonly [string, string][] = [
  ["double", "double"],
  ["double", "double"],
  ["float", "float"],
  ["float", "float"],
  ["int", "int"],
  ["short", "int"],
  ["uint8_t", "int"],
];
const LENGTHS: Record<string, string> = { i: "n", j: "m", k: "p" };

const loop = (counter: string, from = 0, short = 0): string =>
  `for (int ${counter} = ${from}; ${counter} < ${LENGTHS[counter]}${short ? ` - ${short}` : ""}; ${counter}++)`;
const element = (array: string, row: string, column?: string): string =>
  `${array}[${column ? `${row} * ${LENGTHS[column]} + ${column}` : row}]`;

export function generateNest(seed: number): Nest {
  const random = new Random(seed);
  const pick = <T>(...options: T[]): T => random.pick(options);
  const [input, output] = random.pick(TYPES);
  const isReal = output !== "int";
  const suffix = output === "float" ? "f" : "";
  const matrix = (array: string, one: string, other: string): string =>
    random.chance(0.7) ? element(array, one, other) : element(array, other, one);
  const term = (x: string, y: string): string =>
    isReal
      ? pick(
          `${x} * ${y}`,
          `${x} * ${y}`,
          `(${x} - ${y}) * (${x} - ${y})`,
          `fabs${suffix}(${x} - ${y})`,
          `${x} / (1 + ${y})`,
          `${x} + ${y}`,
        )
      : pick(`${x} * ${y}`, `${x} * ${y}`, `abs(${x} - ${y})`, `(${x} > ${y})`, `(${x} ^ ${y})`);
  const update = (sum: string, value: string): string =>
    pick(
      `${sum} += ${value};`,
      `${sum} += ${value};`,
      `${sum} += ${value};`,
      `{ T v = ${value}; if (v > ${sum}) ${sum} = v; }`,
    );
  const finish = (value: string): string =>
    isReal
      ? pick(
          value,
          value,
          `${value} > 1 ? ${value} : 0`,
          `sqrt${suffix}(${value})`,
          `exp${suffix}(-${value} / 64)`,
          `${value} / n`,
        )
      : pick(value, value, `${value} >> 3`, `${value} > 255 ? 255 : ${value}`);
  const isGuarded = random.chance(0.2);
  const guard = (value: string): string => (isGuarded ? `if (${value} != 0) ` : "");
  const mean = (...values: string[]): string => `(${values.join(" + ")}) / ${values.length + 1}`;
  const shuffled = (...counters: string[]): string[] =>
    random.chance(0.6) ? counters : counters.toSorted(() => random.fraction() - 0.5);
  const shapes: readonly [number, () => string][] = [
    [
      3,
      () =>
        `${loop("i")} ${loop("j")} ${guard(element("a", "i", "j"))}{ T s = 0; ${loop("k")} ${update("s", term(matrix(isGuarded ? "b" : "a", "i", "k"), matrix("b", "k", "j")))} ${matrix("c", "i", "j")} = ${finish("s")}; }`,
    ],
    [
      3,
      () => {
        const left = matrix("a", "i", "k");
        return `${shuffled("i", "k", "j")
          .map((counter) => loop(counter))
          .join(" ")} ${guard(left)}${update(element("c", "i", "j"), term(left, matrix("b", "k", "j")))}`;
      },
    ],
    [
      3,
      () =>
        `${loop("i")} ${loop("j")} { T s = 0; ${loop("k")} ${guard("a[k]")}${update("s", term("a[k]", "b[i * (m + p) + j + k]"))} c[i * m + j] = ${finish("s")}; }`,
    ],
    [
      3,
      () =>
        `${loop("k")} ${loop("i", 1, 1)} ${loop("j", 1, 1)} ${guard("a[i * m + j]")}c[i * m + j] = ${mean("b[i * m + j]", ...["c[(i - 1) * m + j]", "c[(i + 1) * m + j]", "c[i * m + j - 1]", "c[i * m + j + 1]"].filter(() => random.chance(0.7)), "c[i * m + j]")};`,
    ],
    [
      2,
      () => {
        const value = matrix("a", "i", "j");
        return `${loop("i")} { T s = 0; ${loop("j")} ${guard(value)}${update("s", term(value, pick("b[j]", "b[i]", matrix("b", "i", "j"))))} c[i] = ${finish("s")}; }`;
      },
    ],
    [
      2,
      () => {
        const value = matrix("a", "i", "j");
        return `${shuffled("i", "j")
          .map((counter) => loop(counter))
          .join(
            " ",
          )} ${guard(value)}{ T s = ${term(value, pick("b[j]", "b[i]", matrix("b", "i", "j")))}; ${matrix("c", "i", "j")} = ${finish("s")}; }`;
      },
    ],
    [
      2,
      () => {
        const [value, target] = [matrix("a", "i", "j"), matrix("c", "i", "j")];
        return `${loop("i")} { T s = 1; ${loop("j")} ${guard(value)}s += ${value}; ${loop("j")} ${target} = ${value} ${isReal ? pick("/", "-") : "-"} s; }`;
      },
    ],
    [
      2,
      () =>
        `${shuffled("i", "j")
          .map((counter) => loop(counter, 1))
          .join(
            " ",
          )} ${guard("a[i * m + j]")}c[i * m + j] = ${mean("b[i * m + j]", ...pick(["c[i * m + j - 1]"], ["c[(i - 1) * m + j]"], ["c[i * m + j - 1]", "c[(i - 1) * m + j]"]))};`,
    ],
    [
      2,
      () =>
        `${loop("i", 1, 1)} ${loop("j", 1, 1)} ${guard("a[i * m + j]")}{ T s = ${mean("b[i * m + j - 1]", "b[i * m + j + 1]", "b[(i - 1) * m + j]", "b[(i + 1) * m + j]")}; c[i * m + j] = ${finish("s")}; }`,
    ],
  ];
  const [depth, body] = random.pick(shapes);
  const name = `nest${seed}`;
  const arrays = [`${output} *c`, `const ${input} *a`, `const ${input} *b`].join(", ");
  const source = `void ${name}(int n, int m, int p, ${arrays}) {\n  typedef ${output} T;\n  ${body()}\n}\n`;
  return { name, source, types: [input, output], depth, isGuarded };
}
