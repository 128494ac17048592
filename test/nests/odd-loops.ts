/** Nests whose control and subscripts are spelt in unusual ways, where C's integers differ most from a model's. */
import { type Line, line } from "./syntax.ts";
import type { Writer } from "./writer.ts";

const COUNTER_TYPES = ["int", "int", "int", "long", "unsigned", "size_t", "short", "uint8_t", "uint16_t", "int8_t"];

const block = (head: string, body: readonly Line[]): Line => ({ ...line(head), body });

class OddNest {
  private readonly counters: string[] = [];
  private readonly variables: string[] = [];
  private readonly arrays;
  private labels = 0;

  constructor(private readonly w: Writer) {
    this.arrays = [0, 1, 2].map(() => w.array(1, 0, "uint32_t"));
    w.nests.push(["n", "m", "p"]);
  }

  private variable(type: string, first = "3"): string {
    const name = `v${this.variables.length}_${this.w.declarations.length}`;
    this.w.declarations.push({ ...line(`${type} ${name} = ${first};`), defines: name });
    this.variables.push(type.endsWith("*") ? `${name} - ${first}` : name);
    return name;
  }

  private atom(): string {
    const { random } = this.w;
    const isCounter = this.counters.length > 0 && random.chance(0.65);
    return isCounter ? random.pick(this.counters) : random.pick(["n", "m", "p", "0", "1", "2", "5"]);
  }

  /** A small integer, which may be negative. */
  private number(depth = this.w.random.pick([0, 0, 1, 1, 2])): string {
    if (depth === 0) return this.atom();
    const { random } = this.w;
    const [a, b, k] = [this.number(depth - 1), this.atom(), random.pick([2, 2, 3, 4])];
    const forms = [
      ...[`${a} + ${b}`, `${a} + ${b}`, `(int)(${a} - ${b})`, `${k} * ${a}`, `(int)~${a} + 9`, `-(int)${a}`],
      ...["/", "%", ">>", "&", "|", "^", "<<"].map((operator) => `(int)(${a} - 3) ${operator} ${k}`),
      ...[`(uint8_t)(${a} + 250)`, `(int8_t)(${a} + 100)`, `(uint8_t)(${a} - 2)`, `(short)(${a} + 65534)`],
      ...[`MIN(${a}, ${b})`, `MAX(${a}, ${b})`, `__builtin_abs((int)(${a} - ${b}))`, `${a} % (${b} + 1)`],
      ...[`(${a} - 1u) % 5`, `(${a} + ${k} - 1) / ${k} * ${k}`, `${a} & ~3`, `!${a}`, `${a} < ${b}`],
      `${this.condition(0)} ? ${a} : ${b}`,
    ];
    return `(${random.pick(forms)})`;
  }

  private condition(depth = this.w.random.pick([0, 0, 1, 2])): string {
    const { random } = this.w;
    if (depth > 0) {
      const [a, b] = [this.condition(depth - 1), this.condition(0)];
      return random.pick([`!${a}`, ...["&&", "&&", "||", "||", "&", "|", "^", "=="].map((op) => `(${a} ${op} ${b})`)]);
    }
    const cast = random.pick(["", "", "", "", "(unsigned)", "(uint8_t)", "(size_t)"]);
    const left = random.pick([this.atom(), this.atom(), `(${this.atom()} - ${this.atom()})`]);
    return `(${cast}${left} ${random.pick(["<", "<=", ">", ">=", "==", "!=", "!="])} ${this.atom()})`;
  }

  private element(at = this.w.random.between(0, 2)): string {
    const { random } = this.w;
    const index = random.chance(0.5) ? `(long)${this.number()}` : `(long)${this.number()} * ld + ${this.number()}`;
    return this.arrays[at].at({ text: index }).text;
  }

  private statement(): Line {
    const { random } = this.w;
    const update = () => `${this.element(random.pick([0, 0, 1]))} ${random.pick(["=", "+=", "^="])} ${this.element()}`;
    return random.weighted(
      [6, () => line(`${update()} * 3 + ${this.number()};`)],
      [2, () => line(`if ${`(${this.condition()})`} ${update()};`)],
      [
        1,
        () => line(`${this.variable(random.pick(COUNTER_TYPES))} ${random.pick(["=", "+=", "-="])} ${this.number()};`),
      ],
      [1, () => line(`${this.arrays[0].at({ text: `${this.variable("long")}++` }).text} += ${this.number()};`)],
      [
        0.7,
        () =>
          line(`switch (${this.number()}) { case 0: ${update()}; case 2: ${update()}; break; default: ${update()}; }`),
      ],
    );
  }

  /** The header of a loop that ends, and the value that its body sees. */
  private head(): { before?: string; head: string; after?: string; counter: string } {
    const { random } = this.w;
    const type = random.pick(COUNTER_TYPES);
    const i = random.chance(0.5) ? this.variable(type) : `i${this.counters.length}`;
    const declared = i.startsWith("i") ? `${type} ${i}` : i;
    const from = random.pick(["0", "0", "0", "1", `(${this.number()} & 7)`, this.counters.at(-1) ?? "2"]);
    const size = random.pick(["n", "m", "p", "n", "m", "7", `MIN(${this.number()}, 40)`]);
    // An `int8_t` would never get there.
    const to = type === "int8_t" ? `MIN(${size}, 100)` : size;
    const step = random.pick([1, 1, 1, 2, 3]);
    const loop = (head: string, more = {}) => ({ head, counter: i, ...more });
    return random.weighted<ReturnType<OddNest["head"]>>(
      [3, () => loop(`for (${declared} = ${from}; ${i} ${random.pick(["<", "<="])} ${to}; ${i} += ${step})`)],
      [
        1,
        () =>
          loop(`for (${declared} = 0; ${i} != MAX(${to}, 0) * ${step > 2 ? 1 : step}; ${i} += ${step > 2 ? 1 : step})`),
      ],
      [
        1,
        () => loop(`for (${declared} = MAX(${to}, 0); ${random.pick([`${i}--`, `${i}-- > 0`, `${i}-- > ${from}`])};)`),
      ],
      [1, () => loop(`for (${declared} = MAX(${to}, 0); ${random.pick([i, `${i} > 0`, `${i} >= 1`])}; ${i}--)`)],
      [1, () => loop(`for (${declared} = ${from}; ${random.pick([`${i}++`, `++${i}`])} < ${to};)`)],
      [0.5, () => loop(`for (${declared} = ${to} - 1; (unsigned)${i} < (unsigned)MAX(${to}, 0); ${i}--)`)],
      [
        0.5,
        () =>
          loop(
            `for (${declared} = ${from}; ${random.pick([`2 * ${i}`, `${i} / 2 + 9`, `${i} * ${i}`])} < ${to}; ${i}++)`,
          ),
      ],
      [
        1.5,
        () =>
          loop(
            `for (${declared} = ${from}; ${i} < ${to} && ${this.withCounter(i, () => this.condition())}; ${i} += ${step})`,
          ),
      ],
      [1.5, () => loop("do", { before: `${declared} = ${from};`, after: `while ((${i} += ${step}) < ${to});` })],
      [0.5, () => loop("do", { before: `${declared} = MAX(${to}, 1);`, after: `while (--${i});` })],
      [
        1,
        () => {
          const j = this.variable("int");
          const head = `for (${declared} = 0; (int)${i} < ${j}; ${i}++, ${j} -= ${step})`;
          return { before: `${j} = ${to};`, head, counter: random.pick([i, j]) };
        },
      ],
      [
        1.5,
        () => {
          const q = this.variable("char *", "(char *)A");
          const end = `(char *)A + ${step} * MAX((int)${to}, 0)`;
          const head = random.pick([
            `for (${q} = (char *)A; ${q} ${random.pick(["<", "!=", "<="])} ${end}; ${q} += ${step})`,
            `for (${q} = ${end}; ${q} ${random.pick([">", "!="])} (char *)A; ${q} -= ${step})`,
          ]);
          return { head, counter: `(${q} - (char *)A)` };
        },
      ],
    );
  }

  private withCounter<T>(counter: string, write: () => T): T {
    this.counters.push(counter);
    const written = write();
    this.counters.pop();
    return written;
  }

  /** `outer` is a label at the end of the enclosing loop's body. */
  loop(depth: number, outer?: string): Line {
    const { random } = this.w;
    const { before, head, after, counter } = this.head();
    const label = `next${this.w.nests.length}_${this.labels++}`;
    const jump = () =>
      line(`if (${this.condition()}) ${random.pick(["break", "break", "continue", `goto ${outer ?? label}`])};`);
    const some = (chance: number, write: () => Line) => (random.chance(chance) ? [write()] : []);
    const body = this.withCounter(counter, () => [
      ...some(0.12, jump),
      ...some(0.25, () => this.statement()),
      depth > 1 ? this.loop(depth - 1, label) : this.statement(),
      ...some(0.12, jump),
      ...some(0.25, () => this.statement()),
      { ...line(`${label}:;`), defines: label },
    ]);
    return block("", [
      ...(before ? [{ ...line(before), defines: "" }] : []),
      block(head, body),
      ...(after ? [{ ...line(after), defines: "" }] : []),
    ]);
  }

  /** Some of them, since a variable that is read after its loop keeps many a nest from a model. */
  reads(): Line[] {
    return this.variables.filter(() => this.w.random.chance(0.5)).map((value) => line(`keep_integer(${value});`));
  }
}

export function oddLoops(w: Writer): Line[] {
  const nest = new OddNest(w);
  return [nest.loop(w.random.pick([1, 2, 2, 2, 3])), ...nest.reads()];
}
