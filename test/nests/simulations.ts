/** Skeletons from simulations: sweeps along lines, long formulas, calls that fail, upwind schemes, strided views, pixels and tables. */
import { expr, isReal, type Line, line, printExpr } from "./syntax.ts";
import { comparison, constant, converted } from "./values.ts";
import { type Counter, shifted, type Writer } from "./writer.ts";

const outerLoops = (w: Writer) => w.random.pick([[{ size: "n" }], [{ size: "n" }], [{ size: "p" }, { size: "n" }]]);

/** A sweep along each line and one back, with the ends outside the loops, and perhaps a global temporary. */
export function lineSolver(w: Writer): Line[] {
  const { random } = w;
  return w.loops(outerLoops(w), (...points) => {
    const [grid, scratch] = [w.array(points.length + 1, 0), random.times(1, 2, () => w.array(1, 0))];
    const temporary = random.chance(0.4) ? w.array(1, 0).at({ text: "0" }) : undefined;
    const [first, last] = ["0", random.pick(["m - 1", "m - 1", "m - 2", "m"])].map((text) => ({ text, below: "m" }));
    const step = (j) => [
      ...(temporary ? [w.assign(temporary, w.at(grid, ...points, j))] : []),
      ...scratch.map((row) =>
        w.assign(row.at(j), random.pick(scratch).at(shifted(j, -1)), temporary ?? w.at(grid, ...points, j)),
      ),
    ];
    const back = (j) => [
      w.assign(grid.at(...points, j), ...scratch.map((row) => w.at(row, j)), grid.at(...points, shifted(j, 1))),
    ];
    return [
      ...scratch.map((row) => w.assign(row.at(first), grid.at(...points, first))),
      w.loop({ size: "m", from: "1" }, step),
      w.assign(grid.at(...points, last), random.pick(scratch).at(last)),
      w.loop({ size: "m", down: true, to: "m - 1" }, back),
    ];
  });
}

const FIELDS = 12;

/** Over a thousand operations on the fields of two records of scratch, whose old values outlive the stores to them. */
export function longFormula(w: Writer): Line[] {
  const { random } = w;
  const type = random.pick(["double", "double", "float"]);
  const [grid, scratch] = [w.array(2, 0, type), w.array(1, 0, type)];
  const cell = (j: string) => printExpr(grid.at({ text: "i", below: "n" }, { text: j, below: "m" }));
  const field = (j: string, at = random.between(0, FIELDS - 1)) =>
    `${scratch.name}[${FIELDS} * (${j}) + ${at}]${scratch.hasRecords ? ".x" : ""}`;
  const fill = (j: string) =>
    Array.from({ length: FIELDS }, (_, at) => line(`${field(j, at)} = ${cell(j)} * ${at + 1};`));
  const kept = [cell("j")];
  const operand = () => random.weighted([4, () => field("j")], [1, () => field("j - 1")], [2, () => random.pick(kept)]);
  const formula = () =>
    `(${operand()} - ${operand()}) * (${type})0.5 + ${operand()} / (2 + ${operand()} * ${operand()} / (${type})(ld + 99))`;
  const statement = (at: number) => {
    if (!random.chance(0.2))
      return line(`${random.chance(0.01) ? `if (${operand()} > 1) ` : ""}${field("j")} = ${formula()};`);
    const declaration = line(`${type} t${at} = ${random.chance(0.5) ? operand() : formula()};`);
    kept.push(`t${at}`);
    return { ...declaration, defines: `t${at}` };
  };
  const body = [
    ...fill("j"),
    ...Array.from({ length: 170 }, (_, at) => statement(at)),
    line(`${cell("j")} = ${formula()};`),
  ];
  w.nests.push(["n", "m", "FORMULA", "FORMULA", "FORMULA"]);
  const sweep = { ...line(`for (${w.sizeType} j = 1; j < m; j++)`), body };
  return [
    {
      ...line(`for (${w.sizeType} i = 0; i < n; i++)`),
      body: [...fill("0"), sweep, line(`${cell("0")} = ${field("m - 1")};`)],
    },
  ];
}

/** Calls at several depths, of which some in a hundred fail, with either error. */
export function failingCalls(w: Writer): Line[] {
  const { random } = w;
  const type = isReal(w.type) ? w.type : "double";
  const f = type === "float" ? "f" : "";
  const call = (along) => {
    const edge = random.pick(["0.97", "0.99", "0.9"]);
    const template = random.pick([
      `log${f}(${edge}${f} - $0)`,
      `sqrt${f}(${edge}${f} - $0)`,
      `exp${f}($0 > ${edge} ? 999 : $0)`,
      `($0 > ${edge} ? log${f}($0 - $0) : 1)`,
      `pow${f}(${edge}${f} - $0, 1.5${f})`,
      `asin${f}($0 / ${edge}${f})`,
    ]);
    return expr(type, template, converted(w.element(along, 0.3), type));
  };
  const nest = () =>
    w.loops([{}, { down: random.chance(0.2) }], (i, j) => {
      const target = w.at(w.array(2, 0.2, type), ...random.shuffled([i, j]));
      const sums = (k) => [
        w.update(target, random.chance(0.6) ? call([random.pick([i, j]), k]) : w.element([i, k]), w.element([k, j])),
      ];
      return [
        w.assign(target, call([i, j])),
        ...(random.chance(0.6) ? [w.loop({}, sums)] : []),
        w.update(target, call([i, j])),
      ];
    });
  return random.times(1, 2, nest).flat();
}

/** Subscripts that the sign of a flux chooses, by `?:` or in the arms of a branch. */
export function upwind(w: Writer): Line[] {
  const { random } = w;
  const field = w.array(2);
  const nest = () =>
    w.loops([{ margin: 2 }, { margin: 2 }], (i, j) => {
      const declarations: Line[] = [];
      const chosen = (counter: Counter) => {
        const name = `up${counter.text.replace(/\W/g, "")}${declarations.length}`;
        const arm = () =>
          random.weighted(
            [5, () => shifted(counter, random.between(-2, 2)).text],
            [1, () => `MIN(${counter.text} + 2, ${counter.below} - 2)`],
            [
              0.5,
              () => random.pick(["0", `${counter.below} - 1 - ${counter.text}`, declarations.at(-1)?.defines ?? "1"]),
            ],
          );
        const test = comparison(random, w.element([i, j]), constant(random, w.type));
        const text = random.pick([
          `= $0 ? ${arm()} : ${arm()};`,
          `= ${arm()}; if ($0) ${name} = ${arm()};`,
          `= 0; if ($0) ${name} = ${arm()}; else ${name} = ${arm()};`,
        ]);
        declarations.push({
          ...line(`${random.pick([w.sizeType, "int", "long"])} ${name} ${text}`, test),
          defines: name,
        });
        return { text: name, below: counter.below };
      };
      const [row, column] = [i, j].map((counter) => (random.chance(0.7) ? chosen(counter) : counter));
      const target = w.at(random.chance(0.3) ? field : w.array(2), i, j);
      return [...declarations, w.assign(target, field.at(row, column), random.pick([field, w.array(2)]).at(i, column))];
    });
  return random.times(1, 2, nest).flat();
}

/** A product of matrices whose elements lie a variable distance apart, which is 1 in half of the runs. */
export function stridedViews(w: Writer): Line[] {
  const { random } = w;
  const [out, left, right] = [0, 1, 2].map(() => w.array(1, 0));
  const view = (array, row: Counter, column: Counter) =>
    array.at({ text: `${row.text} * ${random.pick(["ld", "ld", "rows"])} + ${column.text} * inc` });
  const sizes = random.shuffled(["n", "m", "p"]);
  const nest = w.loops(
    sizes.map((size) => ({ size })),
    (...counters) => {
      const [i, j, k] = ["n", "m", "p"].map((size) => counters[sizes.indexOf(size)]);
      const sum = view(out, i, j);
      return [w.assign(sum, sum, view(left, i, k), view(right, k, j))];
    },
  );
  return [line("int inc = (n + p) % 2 ? 1 : m % 4 - 1, rows = 2 * ld;"), ...nest];
}

/** A filter over bytes, of which a pixel has a variable number. The channels are counted at any depth, or spelt out. */
export function pixels(w: Writer): Line[] {
  const { random } = w;
  const [out, image] = [0, 1].map(() => w.array(1, 0, "uint8_t"));
  const channel = random.pick([undefined, 0, 1, 2, 2, 2]);
  const body = (y: Counter, x: Counter, c: string) => {
    const at = (array, dy: number, dx: number) =>
      array.at({ text: `((${y.text} + ${dy}) * ld + ${x.text} + ${dx}) * bytes + ${c}` });
    const near = random.times(1, 3, () =>
      at(random.chance(0.1) ? out : image, random.between(-1, 1), random.between(-1, 1)),
    );
    return w.assign(at(out, 0, 0), ...near);
  };
  const counted = (depth: number, inner: Line[]): Line[] =>
    channel === depth ? [line("for (int c = 0; c < bytes; c++) {"), ...inner, line("}")] : inner;
  const nest = w.loop({ size: "n" }, (y) =>
    counted(1, [
      w.loop({ size: "m" }, (x) =>
        counted(
          2,
          (channel === undefined ? ["0", "1", "2"] : ["c"]).map((c) => body(y, x, c)),
        ),
      ),
    ]),
  );
  return [line("int bytes = (n + p) % 4 + 2;"), ...counted(0, [nest])];
}

/** A table on the stack for each point, which the point's own counters subscript too. So the loops are no longer than it. */
export function privateTable(w: Writer): Line[] {
  const { random } = w;
  const length = random.pick([5, 9, 11, 17, 20]);
  const [out, input] = [w.array(2, 0), w.array(2, 0)];
  const points = ["n", "m"].map((size) => (random.chance(0.7) ? { size, to: `MIN(${size}, ${length})` } : { size }));
  return w.loops(points, (i, j) => {
    const [declarations, cell] = w.local(`${length}`);
    const short = [i, j].filter((_, at) => "to" in points[at]).map(({ text }) => text);
    const some = (...inner: string[]) => {
      const text = random.pick([...short, ...inner, ...inner, "0"]);
      return cell({ text: random.chance(0.2) ? `${length - 1} - ${text}` : text });
    };
    const pass = (body: (k: Counter) => Line) => {
      const edge = short.length > 0 ? random.pick([{}, {}, { from: short[0] }, { to: `${short.at(-1)} + 1` }]) : {};
      return w.loop({ size: `${length}`, ...edge }, (k) => [body(k)]);
    };
    const [start, sum] = w.scalar();
    const step = () =>
      random.weighted(
        [1, () => w.assign(some(), w.at(input, i, j), some())],
        [1, () => w.update(sum, some())],
        [2, () => pass((k) => w.assign(some(k.text), some(k.text), w.at(input, k, j)))],
        [2, () => pass((k) => w.update(sum, some(k.text)))],
      );
    return [
      ...declarations,
      start,
      w.loop({ size: `${length}` }, (k) => [w.assign(cell(k), w.at(input, k, j))]),
      ...random.times(2, 3, step),
      w.assign(out.at(i, j), sum, some()),
    ];
  });
}
