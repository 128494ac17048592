/** The parts that every shape of nest is made of: loops, subscripts, guards and statements, each with random twists. */
import { KernelArray, type Subscript } from "./arrays.ts";
import type { Random } from "./random.ts";
import { type Expr, expr, isReal, type Line, line, printExpr } from "./syntax.ts";
import { accumulated, combined, comparison, constant, converted, guarded, INTEGERS, REALS } from "./values.ts";

const SIZES = ["n", "m", "p"];
const MOST_ARRAYS = 8;

export interface Counter extends Subscript {
  readonly below: string;
  /** How far it keeps from 0 and from its size. */
  readonly margin: number;
}

export interface Range {
  readonly size?: string;
  readonly margin?: number;
  /** The first value and the one after the last, where they are not those of the size. */
  readonly from?: string;
  readonly to?: string;
  readonly down?: boolean;
}

export function shifted({ text, below, margin }: Counter, by: number): Subscript {
  if (by === 0) return { text, below };
  return { text: `${text} ${by < 0 ? "-" : "+"} ${Math.abs(by)}`, below: Math.abs(by) <= margin ? below : undefined };
}

const keep = ({ type, text }: Expr): Line => line(`keep_${isReal(type) ? "real" : "integer"}(${text});`);

export class Writer {
  readonly arrays: KernelArray[] = [];
  readonly sizeType: string;
  readonly type: string;
  /** For each loop, the sizes of it and of those around it. */
  readonly nests: string[][] = [];
  counters: Counter[] = [];
  private scalars: Expr[] = [];
  private names = 0;
  /** How often a shape is bent away from its textbook form. */
  private readonly mischief: number;
  private readonly mixing: number;
  private readonly blocking: number;
  /** How often the counter of a loop, and the scalars around it, are read after it. */
  private readonly curiosity: number;
  /** How often a value goes through a guarded call or division. */
  private readonly caution: number;
  /** Variables that outlast all the loops, and their declarations. */
  readonly declarations: Line[] = [];
  private readonly lasting: Expr[] = [];

  /** `spelling` is a second source, which leaves the kernel of a seed the same in all else. */
  constructor(
    readonly random: Random,
    private readonly spelling: Random,
    /** Many loops get a guard that leaves them one iteration, so that a planned loop is not there in the new code. */
    private readonly isThin = false,
  ) {
    this.sizeType = random.pick(["int", "int", "int", "int", "long", "long", "size_t", "unsigned"]);
    this.type = this.anyType();
    this.mischief = random.pick([0, 0.05, 0.1, 0.2, 0.3]);
    this.mixing = random.pick([0, 0, 0.15, 0.6]);
    this.blocking = random.chance(0.15) ? 0.8 : 0;
    this.curiosity = random.pick([0, 0, 0, 0, 0.3, 0.6, 1]);
    this.caution = random.pick([0, 0, 0, 0, 0.15, 0.5]);
  }

  private anyType() {
    return this.random.pick(this.random.chance(0.55) ? REALS : INTEGERS);
  }

  someType() {
    return this.random.chance(this.mixing) ? this.anyType() : this.type;
  }

  twists(weight = 1) {
    return this.random.chance(this.mischief * weight);
  }

  /** A new array while there is room for one. */
  array(rank: number, reuse = this.mischief / 2, type?: string): KernelArray {
    const { arrays, random } = this;
    const known = arrays.filter((array) => array.rank === rank && (type ?? array.type) === array.type);
    if (known.length > 0 && (arrays.length >= MOST_ARRAYS - 2 || random.chance(reuse))) return random.pick(known);
    arrays.push(new KernelArray("ABCDEFGHIJ"[arrays.length], type ?? this.someType(), rank, random));
    return arrays[arrays.length - 1];
  }

  private bounds({ size, margin = 0, from, to }: Range, isBent: boolean): [string, string] {
    const { random, counters } = this;
    let [first, end] = [from ?? `${margin}`, to ?? (margin > 0 ? `${size} - ${margin}` : size)];
    const outer = counters.length > 0 ? random.pick(counters).text : random.pick(SIZES);
    const reach = random.pick([1, 2, 3, 5, 17]);
    if (isBent || this.twists())
      random.weighted(
        [2, () => (first = random.pick([outer, `${outer} + 1`, `${margin + reach}`]))],
        [
          2,
          () =>
            (end = `MIN(${end}, ${random.pick([outer, `${outer} + ${reach}`, `2 * ${outer}`, random.pick(SIZES)])})`),
        ],
        [
          1,
          () => ([first, end] = [`MAX(${first} + ${reach}, ${outer}) - ${reach}`, `MIN(${end}, ${outer} + ${reach})`]),
        ],
        [1, () => (end = random.pick([outer, `${outer} + 1`, `${size} / 2`]))],
        [this.sizeType === "int", () => (end = `${end} - ${outer}`)],
      );
    return [first, end];
  }

  loop(range: Range, body: (counter: Counter) => Line[]): Line {
    const { random, counters, scalars } = this;
    const size =
      range.size ?? (this.twists() ? random.pick(["2", "3", "4", "5", "8", "16", "19"]) : random.pick(SIZES));
    const name = "ijklqr"[counters.length];
    const isUnsigned = this.sizeType === "size_t" || this.sizeType === "unsigned";
    const type = this.twists(0.3) ? random.pick(["int", "long", "short"]) : this.sizeType;
    const isWatched = random.chance(this.curiosity);
    const step = this.twists(0.5) || (isWatched && random.chance(0.3)) ? random.pick([2, 2, 3, 5]) : 1;
    const [first, end] = this.bounds({ ...range, size }, isWatched && random.chance(0.3));
    const forward = step > 1 ? `${name} += ${step}` : `${name}++`;
    // An unsigned size less its margin would wrap.
    const test =
      isUnsigned && /^\w+ - \d$/.test(end) ? `${name} + ${end.at(-1)} < ${end.split(" ")[0]}` : `${name} < ${end}`;
    let head = `${type} ${name} = ${first}; ${this.respelt(test, name, first, step === 1 ? end : undefined)}; ${forward}`;
    if ((range.down ?? false) !== this.twists(0.5))
      head = `long ${name} = (long)(${end}) - 1; ${name} >= (long)(${first}); ${name} -= ${step}`;
    if (head.includes("-=") && !isUnsigned) head = head.replaceAll("(long)", "").replace("long", type);
    const counter = { text: name, below: size, margin: range.margin ?? 0 };
    this.counters = [...counters, counter];
    this.nests.push(this.counters.map(({ below }) => below));
    const equation = this.isThin && random.chance(0.3) ? line(`if (${this.equation(name)})`) : undefined;
    const guard = equation ?? (this.twists(0.25) ? line("if ($0)", this.condition()) : undefined);
    const skip = this.twists(0.15)
      ? [line(`if ($0) ${random.pick(["continue", "continue", "break"])};`, this.condition())]
      : [];
    const lines = [...skip, ...this.stray(), ...body(counter), ...this.stray()];
    const inside = guard ? [{ ...guard, body: lines, once: "" }] : lines;
    [this.counters, this.scalars] = [counters, scalars];
    if (isWatched) return this.watchedLoop(head, inside);
    return {
      ...line(`for (${head})`),
      body: inside,
      once: skip.length > 0 ? undefined : `${type} ${name} = ${range.margin ?? 0};`,
    };
  }

  private equation(name: string): string {
    const { random } = this;
    const other = random.pick([...this.counters.slice(0, -1).flatMap(({ text }) => [text, text, text]), ...SIZES]);
    return random.pick([
      `${name} == ${other}`,
      `${random.between(2, 3)} * ${name} == ${other}`,
      `${name} == 2 * ${other} + 1`,
      `${name} == ${other} / 2`,
      `${name} + ${other} == ${random.pick(SIZES)}`,
      `${name} == ${random.between(0, 2)}`,
    ]);
  }

  /** Now and then a loop's test in other words, or with more to it. `end` is given if the counter meets it exactly. */
  private respelt(test: string, name: string, first: string, end: string | undefined): string {
    const { spelling: random } = this;
    if (!random.chance(this.mischief / 2)) return test;
    const other = () => random.pick([...SIZES, ...this.counters.map(({ text }) => text), "0", "3"]);
    const clause = () => `${name} ${random.pick(["!=", "!=", "==", "<", ">="])} ${other()}`;
    return random.pick([
      `!(${test.replace(" < ", " >= ")})`,
      test.replace(" < ", " + 1 <= "),
      `${test} && ${clause()}`,
      `(${clause()}) & (${test})`,
      `(${clause()} || ${clause()}) && ${test}`,
      `${test} && !(${clause()} && ${clause()})`,
      `${name} == ${first} || ${test}`,
      `${test} || ${name} < ${other()}`,
      ...(end && test === `${name} < ${end}` ? [`${name} != MAX(${first}, ${end})`] : []),
    ]);
  }

  /** A loop, and then reads of what it leaves behind: its counter, a running index or pointer, and other scalars. */
  private watchedLoop(head: string, body: readonly Line[]): Line {
    const { random } = this;
    const [type, name] = head.split(" ");
    const declare = (text: string, defines: string): Line => ({ ...line(text), defines });
    const [before, steps, after, left]: [Line[], Line[], Line[], Expr[]] = [[], [], [], []];
    const isCounterKept = random.chance(0.6);
    if (isCounterKept && random.chance(0.4)) {
      const last = expr(type, `last${this.names++}`);
      this.declarations.push(declare(`${type} ${last.text} = -3;`, last.text));
      this.lasting.push(last);
      after.push(line(`${last.text} = ${name};`));
    }
    if (isCounterKept) {
      before.push(declare(`${type} ${name} = -3;`, name));
      left.push(expr(type, name));
    }
    if (!isCounterKept || random.chance(0.4)) {
      const index = `x${this.names++}`;
      const isPointer = random.chance(0.25) && this.arrays.length > 0;
      const [kind, start] = isPointer
        ? ["char *", "(char *)A"]
        : [random.pick(["int", "int", "long", "unsigned", "uint8_t"]), random.pick(["0", "0", "n", "7"])];
      const isLasting = random.chance(0.3);
      const value = isPointer ? expr("long", `(${index} - ${start})`) : expr(kind, index);
      (isLasting ? this.declarations : before).push(declare(`${kind} ${index} = ${start};`, index));
      (isLasting ? this.lasting : left).push(value);
      steps.push(line(`${index}${random.pick(["++", "++", "--", " += 3", " += m", " -= 2"])};`));
    }
    const others = this.scalars.filter(() => random.chance(0.5));
    const loop = {
      ...line(`for (${isCounterKept ? head.slice(type.length + 1) : head})`),
      body: random.chance(0.5) ? [...steps, ...body] : [...body, ...steps],
    };
    const reads = [...left, ...others].flatMap((value) => this.record(value));
    return { ...line(""), body: [...before, loop, ...after, ...reads] };
  }

  /** Makes a value visible without a call inside a loop, which would keep that loop from being modelled. */
  private record(value: Expr): Line[] {
    const along = this.counters.slice(-2);
    if (along.length === 0) return [keep(value)];
    if (this.arrays.length >= MOST_ARRAYS - 2) return [];
    const target = this.array(along.length, 0, isReal(value.type) ? "double" : "int32_t").at(...along);
    return [line(`${target.text} = ${value.text};`)];
  }

  /** A perfect nest, now and then tiled by hand. */
  loops(ranges: readonly Range[], body: (...counters: Counter[]) => Line[]): Line[] {
    const isPlain = ranges.every(({ from, to, margin }) => !from && !to && !margin);
    if (ranges.length > 1 && isPlain && this.random.chance(0.05)) return this.flattened(ranges, body);
    if (ranges.length < 2 || !this.random.chance(this.blocking)) return this.pointLoops(ranges, body);
    const blocks = ranges.map((range) =>
      range.from || range.to || this.random.chance(0.25) ? { range } : this.block(range),
    );
    const points = this.pointLoops(
      blocks.map(({ range }) => range),
      body,
    );
    const heads = blocks.flatMap(({ head }) => head ?? []);
    return (this.random.chance(0.3) ? this.random.shuffled(heads) : heads).reduceRight(
      (inner, head) => [{ ...line(head), body: inner }],
      points,
    );
  }

  /** The first two loops as one, whose counter is taken apart again. */
  private flattened([first, second, ...rest]: readonly Range[], body: (...counters: Counter[]) => Line[]): Line[] {
    const { random, counters, scalars, sizeType } = this;
    const name = `x${this.names++}`;
    const [rows, columns] = [first, second].map(({ size }) => size ?? random.pick([...SIZES, "6"]));
    const row = `(${name} / ${columns})`;
    const column = random.pick([`(${name} % ${columns})`, `(${name} - ${row} * ${columns})`]);
    const digits = [
      { text: row, below: rows, margin: 0 },
      { text: column, below: columns, margin: 0 },
    ];
    this.counters = [...counters, ...digits];
    this.nests.push(this.counters.map(({ below }) => below));
    const lines = this.pointLoops(rest, (...inner) => body(...digits, ...inner));
    [this.counters, this.scalars] = [counters, scalars];
    return [{ ...line(`for (${sizeType} ${name} = 0; ${name} < ${rows} * ${columns}; ${name}++)`), body: lines }];
  }

  /** A loop over blocks, by their starts or by their numbers, and the range of one block. */
  private block({ size = this.random.pick(SIZES), margin = 0 }: Range): { head?: string; range: Range } {
    const { random, sizeType } = this;
    const [name, edge] = [`b${this.names++}`, random.pick(["2", "3", "4", "8", "16", "(ld / 5)", "(ld / 5)"])];
    const isNumbered = random.chance(0.3);
    const start = isNumbered ? `${name} * ${edge} + ${margin}` : name;
    const [first, step] = isNumbered ? [0, 1] : [margin, edge];
    const end = margin > 0 ? `${size} - ${margin}` : size;
    return {
      head: `for (${sizeType} ${name} = ${first}; ${start} + ${margin} < ${size}; ${name} += ${step})`,
      range: {
        size,
        margin,
        from: start,
        to: random.chance(0.85) ? `MIN(${start} + ${edge}, ${end})` : `${start} + ${edge}`,
      },
    };
  }

  private pointLoops(ranges: readonly Range[], body: (...counters: Counter[]) => Line[]): Line[] {
    if (ranges.length === 0) return body();
    return [this.loop(ranges[0], (first) => this.pointLoops(ranges.slice(1), (...rest) => body(first, ...rest)))];
  }

  private stray(): Line[] {
    return this.twists(0.25) ? this.anyStatement() : [];
  }

  private subscript(counter: Counter | undefined): Subscript {
    const { random, counters } = this;
    if (counter === undefined) return { text: random.pick(["0", "1", "2"]) };
    if (!this.twists(1.5)) return shifted(counter, random.between(-counter.margin, counter.margin));
    const { text, below } = counter;
    return random.weighted<Subscript>(
      [4, () => shifted(counter, random.between(1, 3))],
      [3, () => ({ text: `${text} + ${random.pick(counters).text}` })],
      [2, () => ({ text: `${below} - 1 - ${text}`, below })],
      [2, () => ({ text: random.pick([`2 * ${text}`, `2 * ${text} + 1`, `3 * ${text}`]) })],
      [1, () => this.subscript(undefined)],
      [0.5, () => shifted(counter, -1)],
      [
        0.5,
        () => ({
          text: random.pick([`${text} / 2`, `${text} % 2`, `MAX(${text}, 1) - 1`, `MIN(${text} + 1, ${below} - 1)`]),
        }),
      ],
      [0.5, () => ({ text: `(${printExpr(converted(this.array(1, 0.5).at(counter), "int"))} & 7)` })],
    );
  }

  /** An element of an array, along some of the counters. */
  element(along: readonly Counter[] = this.counters, reuse = 0.5): Expr {
    const { random } = this;
    const rank = Math.min(along.length, random.pick([1, 1, 2, 2, 2, 2, 2, 3]));
    const chosen = random.shuffled(along).slice(0, rank);
    const ordered = random.chance(0.6) ? along.filter((counter) => chosen.includes(counter)) : chosen;
    return this.at(this.array(Math.max(1, rank), reuse), ...(rank > 0 ? ordered : [undefined]));
  }

  /** The element at these counters, or now and then one near it. */
  at(array: KernelArray, ...counters: (Counter | undefined)[]): Expr {
    return array.at(...counters.map((counter) => (counter && !this.twists(2) ? counter : this.subscript(counter))));
  }

  operand(): Expr {
    const { random, counters, scalars } = this;
    return random.weighted(
      [6, () => this.element(counters, this.mischief)],
      [scalars.length > 0 ? 3 : 0, () => random.pick(scalars)],
      [1, () => constant(random, this.type)],
      [0.7, () => expr(this.sizeType, random.pick([...counters.map(({ text }) => text), random.pick(SIZES)]))],
    );
  }

  condition(): Expr {
    const { random, counters } = this;
    const counter = () => (counters.length > 0 ? random.pick(counters).text : "n");
    const onEdge = ({ text, below, margin }: Counter) =>
      expr("int", `(${text} == ${random.pick([margin, `${below} - ${margin + 1}`])})`);
    const other = () => random.pick([counter(), counter(), `${counter()} + 2`, "0", "3", random.pick(SIZES)]);
    return random.weighted(
      [4, () => comparison(random, expr("long", counter()), expr("long", other()))],
      [
        1,
        () => expr("int", random.pick([`(${counter()} % 2 == 0)`, `((${counter()} + ${counter()}) & 1)`, "(p > 4)"])),
      ],
      [counters.length > 0 ? 1.5 : 0, () => onEdge(random.pick(counters))],
      [5, () => comparison(random, this.operand(), random.chance(0.6) ? expr("int", "0") : this.operand())],
      [1.5, () => expr("int", `($0 ${random.pick(["&&", "||"])} $1)`, this.condition(), this.condition())],
    );
  }

  /** An expression that uses these operands, and perhaps others. */
  value(type: string, ...operands: Expr[]): Expr {
    const { random } = this;
    const all = operands.length === 0 || this.twists() ? [...operands, this.operand()] : operands;
    const plain = combined(random, type, random.shuffled(all));
    const value = random.chance(this.caution) ? guarded(random, plain, random.pick(all)) : plain;
    if (!this.twists(0.3)) return value;
    return expr(type, "($0 ? $1 : $2)", this.condition(), value, converted(this.operand(), type));
  }

  private store(target: Expr, value: () => Expr): Line {
    const plain = () => line(`${printExpr(target)} = $0;`, value());
    if (!this.twists(0.8)) return plain();
    const otherwise = this.random.chance(0.3) ? [plain()] : undefined;
    return { ...line("if ($0)", this.condition()), body: [plain()], otherwise, once: "" };
  }

  assign(target: Expr, ...operands: Expr[]): Line {
    return this.store(target, () => this.value(target.type, ...operands));
  }

  update(target: Expr, ...operands: Expr[]): Line {
    return this.store(target, () => accumulated(this.random, target, this.value(target.type, ...operands)));
  }

  private scalarType() {
    return this.twists(0.3) ? this.random.pick(["_Bool", "_Bool", "long_double", "int128"]) : this.someType();
  }

  /** A variable that lasts to the end of the enclosing loop's body. */
  scalar(first?: Expr, type = this.scalarType()): [Line, Expr] {
    const variable = expr(type, `s${this.names++}`);
    const value = first ? converted(first, type) : constant(this.random, type);
    this.scalars = [...this.scalars, variable];
    return [{ ...line(`${type} ${variable.text} = $0;`, value), defines: variable.text }, variable];
  }

  /** An array on the stack, cleared, and its element at a subscript. */
  local(length: string): [Line[], (subscript: Subscript) => Expr] {
    const [type, name] = [this.someType(), `t${this.names++}`];
    const lines = this.random.chance(0.5)
      ? [`${type} ${name}[${length}] = {0};`]
      : [`${type} ${name}[${length}];`, `for (int z = 0; z < ${length}; z++) ${name}[z] = z;`];
    return [lines.map((text) => ({ ...line(text), defines: name })), ({ text }) => expr(type, `${name}[${text}]`)];
  }

  /** Uses the outermost variables after the loops. */
  epilogue(): Line[] {
    return [...this.scalars, ...this.lasting].map(keep);
  }

  anyStatement(): Line[] {
    const { random, scalars } = this;
    const operands = random.times(1, 3, () => this.operand());
    const target = () => (scalars.length > 0 && random.chance(0.4) ? random.pick(scalars) : this.element());
    return random.weighted(
      [3, () => [this.assign(target(), ...operands)]],
      [4, () => [this.update(target(), ...operands)]],
      [1, () => [this.scalar(this.value(this.type, ...operands))[0]]],
    );
  }
}
