/** From a seed to a loop that holds loops which end on data, look-ups, private arrays and libm, and runs to try it on. */
import { Random } from "../nests/random.ts";
import type { Case } from "../nests/rig.ts";
import { MODES, type Run } from "../nests/runs.ts";

const SIZES = [0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 47, 64, 65, 97, 128, 150, 259];
const LIBM = ["exp", "exp2", "log", "log2", "sin", "cos", "asin"];
const [REALS, INTEGERS] = [
  ["x", "y", "z"],
  ["u", "v"],
];

class Writer {
  readonly real: string;
  /** The counters in sight. */
  private counters = ["i"];
  private names = 0;
  /** The labels that a `goto` may leave for. */
  private labels: string[] = [];
  private readonly has: Record<"libm" | "tables" | "array" | "strayStores", boolean>;

  constructor(private readonly random: Random) {
    this.real = random.pick(["float", "double"]);
    const [libm, tables, array, strayStores] = [0.3, 0.5, 0.2, 0.15].map((chance) => random.chance(chance));
    this.has = { libm, tables, array, strayStores };
  }

  private call(name: string, ...args: string[]) {
    return `${name}${this.real === "float" ? "f" : ""}(${args.join(", ")})`;
  }

  private index(depth: number): string {
    const { random } = this;
    return random.weighted(
      [3, () => `(int)(${this.integer(depth)} & ${random.pick([7, 63, 255])}) + ${random.pick([0, 0, 1, -9])}`],
      [1, () => `(int8_t)${this.integer(depth)}`],
      [1, () => `${this.integer(depth)} % (unsigned)(ld | 1)`],
      [1, () => `(int)(${this.integer(depth)} & 15) * m + ${random.pick(this.counters)}`],
    );
  }

  private affine() {
    const inner = this.counters.at(-1);
    return this.random.pick([
      "i",
      "i",
      "i + 1",
      "n - i",
      "2 * i",
      inner,
      inner,
      `${inner} * n + i`,
      `i * ld + ${inner}`,
    ]);
  }

  integer(depth = 2): string {
    const { random, has } = this;
    const part = () => this.integer(depth - 1);
    const isDeep = depth > 0;
    return random.weighted(
      [4, () => random.pick(INTEGERS)],
      [1, () => `(unsigned)${random.pick([...this.counters, "m", "3", "77"])}`],
      [1, () => `(unsigned)k[${this.affine()}]`],
      [isDeep && 3, () => `(${part()} ${random.pick(["+", "-", "*", "^"])} ${part()})`],
      [isDeep, () => `(${part()} >> ${random.between(1, 4)})`],
      [isDeep && 0.5, () => `(u & 3 ? ${part()} / (u & 3) : 5u)`],
      [isDeep && has.tables && 2, () => `(unsigned)${random.pick(["k", "bytes"])}[${this.index(depth - 1)}]`],
    );
  }

  number(depth = 2): string {
    const { random, has } = this;
    const part = () => this.number(depth - 1);
    const isDeep = depth > 0;
    const pair = (at: string) => `(t[${at}] - t[${at} + 1] * ${random.pick(REALS)})`;
    return random.weighted(
      [5, () => random.pick(REALS)],
      [1, () => `(${this.real})${random.pick(["0.5", "-1.25", "3", "0", ...this.counters])}`],
      [2, () => `a[${this.affine()}]`],
      [0.3, () => "t[2]"],
      [isDeep && 5, () => `(${part()} ${random.pick(["+", "-", "*", "*", "/"])} ${part()})`],
      [isDeep && 0.5, () => `(${this.real})(int8_t)${this.integer(depth - 1)}`],
      [isDeep && 0.5, () => this.call(random.pick(["sqrt", "fabs"]), part())],
      [isDeep && has.libm && 3, () => this.call(random.pick(LIBM), part())],
      [isDeep && has.libm && 0.5, () => this.call("pow", random.pick(REALS), `a[${this.affine()}] * 4`)],
      [isDeep && has.tables && 2, () => `t[${this.index(depth - 1)}]`],
      [isDeep && has.tables && 0.5, () => pair(this.index(0))],
      [has.array && 2, () => `own[${this.integer(0)} % 6]`],
    );
  }

  condition(): string {
    const { random } = this;
    return random.weighted(
      [5, () => `${this.number(1)} ${random.pick(["<", ">", "<="])} ${this.number(1)}`],
      [3, () => `(${this.integer(1)} & ${random.pick([1, 3, 7])}) ${random.pick(["==", "!="])} 0`],
      [1, () => `${random.pick(this.counters)} ${random.pick(["<", "==", ">"])} ${random.pick(["i", "m", "p", "2"])}`],
      [1, () => `(${this.condition()} ${random.pick(["&&", "||"])} ${this.condition()})`],
    );
  }

  private assignment(): string {
    const { random, has, real } = this;
    return random.weighted(
      [5, () => `${random.pick(REALS)} ${random.pick(["=", "+=", "*="])} ${this.number()};`],
      [3, () => `${random.pick(INTEGERS)} ${random.pick(["=", "+=", "^="])} ${this.integer()};`],
      [has.array && 3, () => `own[${random.pick([`${this.integer(1)} % 6`, "2"])}] = ${this.number(1)};`],
      [has.libm && 0.7, () => `{ ${real} s, c; ${this.call("sincos", this.number(1), "&s", "&c")}; x += s, y *= c; }`],
      [has.strayStores, () => `out[i] = ${this.number(1)};`],
    );
  }

  private loop(depth: number): string {
    const { random } = this;
    const [j, label] = [`j${this.names++}`, `after${this.names++}`];
    const [start, bound] = [random.pick(["0", "0", "1", "i - 3"]), random.pick(["m", "p", "5", "12"])];
    const end = start === "i - 3" ? "i + 2" : bound;
    const [head, tail] = random.weighted(
      [4, () => [`for (${j} = ${start}; ${j} < ${end}; ${j}++)`, ""]],
      [1, () => [`for (${j} = ${bound}; ${j} > 0; ${j} -= 2)`, ""]],
      [2, () => [`for (${j} = 0; ${j} < ${bound} && ${this.condition()}; ${j}++)`, ""]],
      [1, () => [`for (${j} = 0; ${this.condition()} && ${j} < ${bound}; ${j}++)`, ""]],
      [2, () => [`for (int to = (${j} = ${this.integer(1)} & 7, ${this.integer(1)} & 15); ${j} < to; ${j}++)`, ""]],
      [2, () => [`for (${j} = ${this.integer(1)} & 255; ${j} != 0; ${j} >>= 1)`, ""]],
      [1, () => [`${j} = 0; do`, `while (++${j} < 9 && ${this.condition()});`]],
      [1, () => [`${j} = ${this.integer(0)} & 3; while (1) { if (${j}++ > 6) break;`, "}"]],
    );
    this.counters.push(j);
    this.labels.push(label);
    const body = this.block(depth + 1);
    this.labels.pop();
    this.counters.pop();
    const used = random.chance(0.4) ? `${random.pick(INTEGERS)} += ${j};` : "";
    return `{ int ${j}; ${head} ${body} ${tail}\n${random.chance(0.3) ? this.assignment() : ""} ${label}: ; ${used} }`;
  }

  private statement(depth: number, isBranched: boolean): string {
    const { random, labels } = this;
    const jump = () => random.pick(["break;", "break;", "continue;", `goto ${random.pick(labels)};`]);
    const branch = () => this.block(depth, true);
    return random.weighted(
      [5, () => this.assignment()],
      [depth < 2 && this.names < 6 && (depth === 0 ? 4 : 1), () => this.loop(depth)],
      [!isBranched, () => `if (${this.condition()}) ${branch()}${random.chance(0.4) ? ` else ${branch()}` : ""}`],
      [depth > 0 && 3, () => `if (${this.condition()}) { ${random.chance(0.4) ? this.assignment() : ""} ${jump()} }`],
    );
  }

  block(depth: number, isBranched = false): string {
    return `{\n${this.random.times(1, isBranched ? 2 : 4, () => this.statement(depth, isBranched)).join("\n")}\n}`;
  }

  /** A step of `c` or `r`, which go from one iteration to the next. */
  private recurrence(): string {
    const { random } = this;
    return random.weighted(
      [3, () => "c += 0.37f;"],
      [2, () => "c += t[3]; if (c > 1) c -= 1.5f;"],
      [2, () => `c += (${this.call("fabs", `${random.pick(["a", "out"])}[i]`)} - c) * 0.25f;`],
      [3, () => "r = r * 1664525 + 1013904223;"],
      [1, () => "r ^= r << 13, r ^= r >> 17, c = c * 0.5f + (int8_t)r;"],
      [1, () => "if (k[i] & 1) r += k[i];"],
      [0.5, () => `if (${this.condition()}) c = ${this.number(1)};`],
    );
  }

  result(): string {
    const { random } = this;
    const all = "x + y * z + (int8_t)(u ^ v)";
    return random.weighted(
      [6, () => `out[i] = ${all};`],
      [2, () => `out[i] += ${all};`],
      [1, () => `if (${this.condition()}) out[n - i] = ${all};`],
      [2, () => "out[i] = x + y * z; counts[2 * i] = u ^ v;"],
      [1, () => `sum += ${all};`],
      [1, () => `if (${this.condition()}) total += u ^ v, sum -= x * y + z;`],
      [1, () => "counts[(u ^ v) & 15]++; out[i] = x + y * z;"],
      [0.5, () => `if (${this.condition()}) counts[total++] = u ^ v ^ (x < y * z);`],
    );
  }

  kernel(name: string): string {
    const { random, real } = this;
    const restrict = random.chance(0.25) ? "restrict " : "";
    const inputs = [
      `${real} *${restrict}a`,
      `${real} *${restrict}t`,
      `int32_t *${restrict}k`,
      `uint8_t *${restrict}bytes`,
    ];
    const arrays = [
      `${real} *${restrict}out`,
      `uint32_t *${restrict}counts`,
      ...inputs.map((input) => `const ${input}`),
    ];
    const head = random.pick([
      "i = 0; i < n; i++",
      "i = 0; i < n; i++",
      "i = n - 1; i >= 0; i--",
      "i = 1; i < n; i += 2",
    ]);
    const own = this.has.array ? `${real} own[6]; for (int e = 0; e < 6; e++) own[e] = a[i + e];` : "";
    const isLed = random.chance(0.3);
    const step = () => (isLed ? random.times(0, 2, () => this.recurrence()).join(" ") : "");
    const body = `for (int ${head}) {
${real} x = a[i], y = t[i], z = 0.25f; unsigned u = k[i], v = i; ${own}
${step()} ${isLed ? "y = c, v = r;" : ""}
${random.chance(0.15) ? `if (${this.condition()}) continue;` : ""}
${this.block(0)}${this.loop(0)}
${this.result()} ${step()}
}`;
    const repeated = random.chance(0.2) ? `for (int pass = 0; pass < 2; pass++, out += n) ${body}` : body;
    return `void ${name}(int n, int m, int p, int ld, ${arrays.join(", ")}) {
${real} sum = 0, c = 0.125f; unsigned total = 0, r = m;
${repeated}
keep_real(sum), keep_integer(total); ${isLed && random.chance(0.6) ? "keep_real(c), keep_integer(r);" : ""}
}\n`;
  }
}

/** `out` with `a` or `t`, and `counts` with `k`. */
const ALIKE = [
  [0, 2],
  [0, 3],
  [0, 3],
  [1, 4],
];

export function generateIrregular(seed: number): Case {
  const random = new Random(seed);
  const source = new Writer(random).kernel(`irregular${seed}`);
  const runs = Array.from(
    { length: 16 },
    (_, at): Run => ({
      sizes: [random.pick(at < 3 ? SIZES.slice(-5) : SIZES), random.between(0, 11), random.between(-1, 20)],
      seed: random.between(0, 1e6),
      data: random.pick(["ordinary", "ordinary", "special", "ties"]),
      overlap:
        at >= 10 && !source.includes("restrict")
          ? [...random.pick(ALIKE), random.pick([0, 1, -1, 40, -70, -200, -262, 300])]
          : undefined,
      mode: at === 5 ? random.pick(MODES.slice(1)) : undefined,
      traps: at === 6 || at === 2,
      isInterrupted: at === 0 || at === 7,
      isConfined: at % 2 === 1,
    }),
  );
  return { source, runs, options: { versions: [["own"], ["avx2"], ["avx512"]][seed % 3] } };
}
