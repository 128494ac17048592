/** Random straight-line IR on scalars and vectors, free of poison and of any dependence on a NaN's bits. */
import { Random } from "./random.ts";

const INTEGERS = ["i8", "i16", "i32", "i32", "i64", "i1", "i5", "i24", "i40"];
const FLOATS = ["float", "double"];
const STORABLE = ["i8", "i16", "i32", "i64", ...FLOATS];
/** 0 stands for a scalar. */
const LENGTHS = [0, 0, 1, 2, 2, 3, 4, 4, 5, 8, 8, 16];
const NUMBERS = [
  0,
  -0,
  1,
  -1,
  0.5,
  -0.5,
  1.5,
  2.5,
  -2.5,
  0.49999997,
  127.5,
  255,
  256,
  -129,
  65535.5,
  2 ** 31,
  -(2 ** 31),
  2 ** 32,
  2 ** 63,
  1e30,
  1e-40,
  Infinity,
  -Infinity,
  NaN,
];
const INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split(" ");
const FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split(" ");
const TABLE = 64;
const SLOT_BYTES = 256;
const STEPS = 14;

const bitsOf = (element: string) => ({ float: 32, double: 64 })[element] ?? Number(element.slice(1));
const isFloat = (element: string) => FLOATS.includes(element);
const typeOf = (element: string, length: number) => (length === 0 ? element : `<${length} x ${element}>`);
const suffixOf = ({ element, length }) =>
  (length === 0 ? "" : `v${length}`) + (isFloat(element) ? `f${bitsOf(element)}` : element);

function literal(element: string, value: number | bigint) {
  if (!isFloat(element)) return String(BigInt.asIntN(bitsOf(element), BigInt(value)));
  const rounded = element === "float" ? Math.fround(Number(value)) : Number(value);
  return `0x${new BigUint64Array(Float64Array.of(rounded).buffer)[0].toString(16).padStart(16, "0")}`;
}

class Operand {
  readonly type: string;
  constructor(
    readonly name: string,
    readonly element: string,
    readonly length: number,
  ) {
    this.type = typeOf(element, length);
  }
  toString() {
    return `${this.type} ${this.name}`;
  }
}

function randomNumber(random: Random, element: string) {
  if (isFloat(element)) return random.chance(0.5) ? random.pick(NUMBERS) : (random.below(2e6) - 1e6) / 1000;
  const top = 1n << BigInt(bitsOf(element) - 1);
  const any = (BigInt(random.below(2 ** 32)) << 32n) + BigInt(random.below(2 ** 32));
  return random.pick([0n, 1n, -1n, 2n, 8n, top, top - 1n, any, any, any, any % 100n]);
}

class FunctionWriter {
  readonly lines: string[] = [];
  private readonly pool: Operand[] = [];
  private slots = 0;

  constructor(
    private readonly random: Random,
    private readonly length: number,
  ) {}

  private emit(element: string, length: number, text: string) {
    const operand = new Operand(`%v${this.lines.length}`, element, length);
    this.lines.push(`  ${operand.name} = ${text}`);
    return operand;
  }

  private constant(element: string, length: number, lane: (index: number) => number | bigint) {
    const lanes = Array.from({ length }, (_, index) => `${element} ${literal(element, lane(index))}`);
    return new Operand(length === 0 ? literal(element, lane(0)) : `<${lanes.join(", ")}>`, element, length);
  }

  private like = ({ element, length }: Operand, value: number | bigint) => this.constant(element, length, () => value);
  private binary = (opcode: string, a: Operand, b: Operand) =>
    this.emit(a.element, a.length, `${opcode} ${a}, ${b.name}`);
  private cast = (opcode: string, a: Operand, element: string, length = a.length) =>
    this.emit(element, length, `${opcode} ${a} to ${typeOf(element, length)}`);
  private select = (mask: Operand, a: Operand, b: Operand) =>
    this.emit(a.element, a.length, `select ${mask}, ${a}, ${b}`);
  private compare = (predicate: string, a: Operand, b: Operand) =>
    this.emit("i1", a.length, `${isFloat(a.element) ? "f" : "i"}cmp ${predicate} ${a}, ${b.name}`);
  private call = (name: string, a: Operand, ...rest: unknown[]) =>
    this.emit(a.element, a.length, `call ${a.type} @llvm.${name}.${suffixOf(a)}(${[a, ...rest].join(", ")})`);
  private withoutNaN = (a: Operand) =>
    isFloat(a.element) ? this.select(this.compare("uno", a, a), this.like(a, -7), a) : a;
  private input = (element: string) =>
    `getelementptr (${element}, ptr @${element}, i32 ${this.random.below(TABLE - 16)})`;
  private output = () => `getelementptr (i8, ptr @out, i32 ${SLOT_BYTES * this.slots++})`;

  private fresh(element: string, length: number): Operand {
    const { random } = this;
    if (random.chance(0.15)) return this.constant(element, length, () => randomNumber(random, element));
    if (random.chance(0.15)) return this.like(new Operand("", element, length), randomNumber(random, element));
    if (length > 0 && random.chance(0.2)) {
      const isPromoted = element === "double" && random.chance(0.5);
      const lane = isPromoted ? this.cast("fpext", this.fresh("float", 0), element) : this.any(element, 0);
      const one = this.emit(element, 1, `insertelement <1 x ${element}> poison, ${lane}, i32 0`);
      return this.emit(element, length, `shufflevector ${one}, ${one.type} poison, <${length} x i32> zeroinitializer`);
    }
    if (STORABLE.includes(element))
      return this.emit(element, length, `load ${typeOf(element, length)}, ptr ${this.input(element)}, align 1`);
    if (element !== "i1") return this.cast("trunc", this.fresh("i64", length), element);
    const source = random.pick(STORABLE);
    return this.compare(isFloat(source) ? "olt" : "slt", this.fresh(source, length), this.fresh(source, length));
  }

  private any(element: string, length = this.length) {
    const known = this.pool.filter((operand) => operand.type === typeOf(element, length));
    return known.length > 0 && this.random.chance(0.7) ? this.random.pick(known) : this.fresh(element, length);
  }

  private integerStep(a: Operand, b: Operand) {
    const { random } = this;
    const bits = bitsOf(a.element);
    const other = random.pick(INTEGERS);
    const inRange = () =>
      b.name[0] === "%" ? this.binary("urem", b, this.like(b, bits)) : this.like(b, random.below(bits));
    const divisor = () => {
      if (random.chance(0.5)) return this.like(b, 1n << BigInt(random.below(bits)));
      return this.select(
        this.compare("ult", this.binary("add", b, this.like(b, 1)), this.like(b, 2)),
        this.like(b, 3),
        b,
      );
    };
    const forAll = [
      () => this.binary(random.pick(["add", "sub", "mul", "and", "or", "xor"]), a, b),
      () => this.compare(random.pick(INTEGER_PREDICATES), a, b),
      () => this.call(random.pick(["smin", "smax", "umin", "umax"]), a, b),
      () =>
        other === a.element ? a : this.cast(bitsOf(other) < bits ? "trunc" : random.pick(["zext", "sext"]), a, other),
      () => {
        const whole = bits < 64 && random.chance(0.5) ? this.cast(random.pick(["zext", "sext"]), a, "i64") : a;
        return this.cast(random.pick(["sitofp", "uitofp"]), whole, random.pick(FLOATS));
      },
    ];
    const forWide = [
      () => (a.length > 0 ? a : this.throughWideInteger(a, b)),
      () => this.binary(random.pick(["shl", "lshr", "ashr"]), a, inRange()),
      () => this.binary(random.pick(["sdiv", "udiv", "srem", "urem"]), a, divisor()),
      () => this.call(random.pick(["sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"]), a, b),
      () => this.call(random.pick(["abs", "ctlz", "cttz"]), a, "i1 false"),
      () => this.call(random.pick(["ctpop", "bitreverse", bits % 16 === 0 ? "bswap" : "ctpop"]), a),
      () => this.call(random.pick(["fshl", "fshr"]), a, random.pick([a, b]), this.any(a.element)),
      () => {
        if (a.length > 0) return a;
        const [pair, name] = [`{ ${a.type}, i1 }`, random.pick(["s", "u"]) + random.pick(["add", "sub", "mul"])];
        const both = this.emit("", 0, `call ${pair} @llvm.${name}.with.overflow.${a.type}(${a}, ${b})`);
        return this.emit("i1", 0, `extractvalue ${pair} ${both.name}, 1`);
      },
    ];
    return random.pick(bits === 1 ? forAll : [...forAll, ...forWide])();
  }

  private throughWideInteger(a: Operand, b: Operand) {
    const { random } = this;
    const element = random.pick(["i65", "i72", "i96", "i128", "i128"]);
    const widened = (operand: Operand) => this.cast(random.pick(["zext", "sext"]), operand, element);
    const amount = () =>
      this.cast(
        "zext",
        this.binary(
          "urem",
          this.any("i8"),
          this.constant("i8", 0, () => bitsOf(element)),
        ),
        element,
      );
    const [x, y] = [a, b].map((operand) => this.binary("mul", widened(operand), widened(this.any("i64"))));
    const result = random.pick([
      () => this.binary(random.pick(["add", "sub", "mul", "xor"]), x, y),
      () => this.binary(random.pick(["shl", "lshr", "ashr"]), x, amount()),
      () => this.call(random.pick(["smin", "umax"]), x, y),
      () => widened(this.compare(random.pick(INTEGER_PREDICATES), x, y)),
    ])();
    const place = this.output();
    if (element === "i65") return this.cast("trunc", this.binary("ashr", result, this.like(result, 3)), "i64");
    this.lines.push(`  store ${result}, ptr ${place}, align 1`);
    return this.cast(
      "trunc",
      this.binary("lshr", this.emit(element, 0, `load volatile ${element}, ptr ${place}, align 1`), amount()),
      "i64",
    );
  }

  private floatStep(a: Operand, b: Operand) {
    const { random } = this;
    const integer = new Operand("", random.pick(INTEGERS), a.length);
    const sign = random.pick(["s", "u"]);
    return random.pick([
      () => this.binary(random.pick(["fadd", "fsub", "fmul", "fdiv", "frem"]), a, b),
      () => this.compare(random.pick(FLOAT_PREDICATES), a, b),
      () =>
        this.select(
          this.compare(random.pick(["olt", "ogt", "ult", "oge"]), a, b),
          ...random.pick([
            [a, b],
            [b, a],
          ]),
        ),
      () => this.call(random.pick("fabs sqrt ceil floor trunc rint round roundeven".split(" ")), a),
      () => this.call(random.pick(["minimum", "maximum", "copysign"]), a, this.withoutNaN(b)),
      // Either zero may be the smaller.
      () => this.binary("fadd", this.call(random.pick(["minnum", "maxnum"]), a, b), this.like(a, 0)),
      () => this.call("fma", a, b, this.any(a.element)),
      () => (a.element === "float" ? this.cast("fpext", a, "double") : this.cast("fptrunc", a, "float")),
      () =>
        this.emit(
          integer.element,
          a.length,
          `call ${integer.type} @llvm.fpto${sign}i.sat.${suffixOf(integer)}.${suffixOf(a)}(${a})`,
        ),
      () => {
        const limit = this.like(a, 2 ** (bitsOf(integer.element) - 1));
        const size = this.call("fabs", a);
        const fitting = this.select(this.compare("olt", size, limit), sign === "s" ? a : size, this.like(a, 0));
        return this.cast(`fpto${sign}i`, fitting, integer.element);
      },
    ])();
  }

  private addresses(element: string, base: string) {
    const indices = this.binary(
      "and",
      this.any("i16"),
      this.constant("i16", this.length, () => 15),
    );
    return this.emit("ptr", this.length, `getelementptr ${element}, ptr ${base}, ${indices}`);
  }

  private maskedStep(a: Operand) {
    const { element, length } = a;
    const [mask, suffix] = [this.any("i1"), suffixOf(a)];
    return this.random.pick([
      () =>
        this.emit(
          element,
          length,
          `call ${a.type} @llvm.masked.load.${suffix}.p0(ptr align 1 ${this.input(element)}, ${mask}, ${a})`,
        ),
      () =>
        this.emit(
          element,
          length,
          `call ${a.type} @llvm.masked.gather.${suffix}.v${length}p0(${this.addresses(element, this.input(element))}, ${mask}, ${a})`,
        ),
      () => {
        const [value, start] = [this.withoutNaN(a), this.output()];
        const [name, place] = this.random.chance(0.5)
          ? [`store.${suffix}.p0`, `ptr align 1 ${start}`]
          : [`scatter.${suffix}.v${length}p0`, this.addresses(element, start)];
        this.lines.push(`  call void @llvm.masked.${name}(${value}, ${place}, ${mask})`);
        return a;
      },
    ])();
  }

  private vectorStep(a: Operand, b: Operand) {
    const { random } = this;
    const { element, length } = a;
    const index = () =>
      random.chance(0.7)
        ? `i32 ${random.below(length)}`
        : this.binary(
            "urem",
            this.any("i8", 0),
            this.constant("i8", 0, () => length),
          );
    const shuffle = (x: Operand, y: Operand, count: number) =>
      this.emit(
        element,
        count,
        `shufflevector ${x}, ${y}, ${this.constant("i32", count, () => random.below(2 * x.length))}`,
      );
    return random.pick([
      () => this.emit(element, 0, `extractelement ${a}, ${index()}`),
      () => this.emit(element, length, `insertelement ${a}, ${this.any(element, 0)}, ${index()}`),
      () => shuffle(a, b, random.pick([length, 1 + random.below(16)])),
      () => {
        const name = random.pick(
          isFloat(element) ? ["fminimum", "fmaximum"] : "add mul and or xor smin umax".split(" "),
        );
        return this.emit(element, 0, `call ${element} @llvm.vector.reduce.${name}.${suffixOf(a)}(${a})`);
      },
      () => {
        if (element === "i1") return this.cast("bitcast", this.cast("bitcast", a, `i${length}`, 0), "i1", length);
        const size = length * bitsOf(element);
        const other = random.pick(["i8", "i16", "i32", "i64"]);
        if (!STORABLE.includes(element) || size % bitsOf(other) !== 0) return a;
        return this.cast("bitcast", this.withoutNaN(a), other, size === bitsOf(other) ? 0 : size / bitsOf(other));
      },
      () => (STORABLE.includes(element) ? this.maskedStep(a) : a),
    ])();
  }

  write() {
    const { random } = this;
    for (let step = 0; step < STEPS; step++) {
      const element = random.pick(random.chance(0.35) ? FLOATS : INTEGERS);
      const [a, b] = [this.any(element), this.any(element)];
      let result: Operand;
      if (random.chance(0.1)) result = this.select(this.any("i1", random.pick([0, a.length])), a, b);
      else if (a.length > 0 && random.chance(0.3)) result = this.vectorStep(a, b);
      else result = isFloat(element) ? this.floatStep(a, b) : this.integerStep(a, b);
      this.pool.push(result);
      const isWhole = STORABLE.includes(result.element) || (result.length === 0 && bitsOf(result.element) % 8 === 0);
      const shown = isWhole ? this.withoutNaN(result) : this.cast("zext", result, "i64");
      this.lines.push(
        `  store ${shown}, ptr ${this.output()}, align 1`,
        `  ; ${result.name} is in slot ${this.slots - 1}`,
      );
      if (random.chance(0.2)) this.lines.push(`  br label %b${step}`, `b${step}:`);
    }
    return this.lines.join("\n");
  }
}

/** Prints a hash of each value that each function computes. */
export function randomOperations(seed: number, count: number) {
  const random = new Random(seed);
  const tables = STORABLE.map((element) => {
    const entries = Array.from(
      { length: TABLE },
      () => `${element} ${literal(element, randomNumber(random, element))}`,
    );
    return `@${element} = global [${TABLE} x ${element}] [${entries.join(", ")}]`;
  });
  const numbers = Array.from({ length: count }, (_, index) => index);
  const bytes = 2 * STEPS * SLOT_BYTES;
  return `${tables.join("\n")}
@out = global [${bytes} x i8] zeroinitializer, align 16
@format = constant [22 x i8] c"f%d slot %d: %016llx\\0A\\00"
declare i32 @printf(ptr, ...)
define void @show(i32 %f) {
entry:
  br label %word
word:
  %at = phi i32 [ 0, %entry ], [ %next, %more ], [ %next, %word ]
  %hash = phi i64 [ 0, %entry ], [ 0, %more ], [ %mixed, %word ]
  %place = getelementptr i8, ptr @out, i32 %at
  %value = load i64, ptr %place
  store i64 0, ptr %place
  %turned = call i64 @llvm.fshl.i64(i64 %hash, i64 %hash, i64 7)
  %mixed = add i64 %turned, %value
  %next = add i32 %at, 8
  %within = urem i32 %next, ${SLOT_BYTES}
  %isFull = icmp eq i32 %within, 0
  br i1 %isFull, label %more, label %word
more:
  %slot = udiv i32 %at, ${SLOT_BYTES}
  call i32 (ptr, ...) @printf(ptr @format, i32 %f, i32 %slot, i64 %mixed)
  %isDone = icmp eq i32 %next, ${bytes}
  br i1 %isDone, label %done, label %word
done:
  ret void
}
${numbers.map((f) => `define void @f${f}() {\n${new FunctionWriter(random, random.pick(LENGTHS)).write()}\n  ret void\n}`).join("\n")}
define i32 @main() {
${numbers.map((f) => `  call void @f${f}()\n  call void @show(i32 ${f})`).join("\n")}
  ret i32 0
}
`;
}
