/** Skeletons of nests, one family for each kind of dependence that a strategy of the optimiser looks for. */
import { type Expr, expr, type Line, line, printExpr } from "./syntax.ts";
import { comparison, constant, converted, INTEGERS } from "./values.ts";
import { type Counter, shifted, type Writer } from "./writer.ts";

const ranges = (count: number) => Array.from({ length: count }, () => ({}));

function freeForm(w: Writer, depth = w.random.pick([1, 2, 2, 2, 3, 3, 4])): Line[] {
  const { random } = w;
  if (depth === 0) return random.times(1, 2, () => w.anyStatement()).flat();
  const beside = () => (random.chance(0.2) ? freeForm(w, random.between(0, Math.min(1, depth - 1))) : []);
  return [w.loop({ margin: random.pick([0, 0, 1]) }, () => [...beside(), ...freeForm(w, depth - 1), ...beside()])];
}

/** Sums over inner loops for each point of the outer ones, into a scalar or into memory. */
function contraction(w: Writer): Line[] {
  const { random } = w;
  const [outer, inner] = random.pick([
    [2, 1],
    [2, 1],
    [2, 1],
    [2, 1],
    [1, 1],
    [1, 1],
    [3, 1],
    [2, 2],
    [1, 2],
  ]);
  const output = w.array(outer);
  const factors = (points: Counter[], sums: Counter[]) =>
    points.slice(-2).map((point) => {
      const along = random.shuffled([point, ...sums]);
      return random.chance(0.15)
        ? w.array(1).at({ text: `${point.text} + ${sums[0].text}` })
        : w.at(w.array(along.length), ...along);
    });
  if (random.chance(0.3))
    return w.loops(ranges(outer + inner), (...counters) => {
      const order = random.shuffled(counters);
      const points = order.slice(0, outer);
      return [w.update(w.at(output, ...points), ...factors(points, order.slice(outer)))];
    });
  return w.loops(ranges(outer), (...points) => {
    const target = w.at(output, ...points);
    const sumInto = (...targets) =>
      w.loops(ranges(inner), (...sums) => targets.map((one) => w.update(one, ...factors(points, sums))));
    if (random.chance(0.3)) return [w.assign(target), ...sumInto(target)];
    const sums = random.times(1, random.pick([1, 1, 2, 3]), () => w.scalar());
    const variables = sums.map(([, variable]) => variable);
    return [...sums.map(([declaration]) => declaration), ...sumInto(...variables), w.assign(target, ...variables)];
  });
}

/** The best value along a row, and where it was. */
function search(w: Writer): Line[] {
  return w.loops(ranges(w.random.between(1, 2)), (...points) => {
    const [[first, best], [second, place]] = [w.scalar(w.element()), w.scalar()];
    const scan = w.loop({}, (k) => {
      const [third, candidate] = w.scalar(w.value(w.type, w.element(), w.element()));
      const body = [w.assign(best, candidate), w.assign(place, expr("long", k.text))];
      return [third, { ...line("if ($0 < $1)", candidate, best), body, once: "" }];
    });
    return [first, second, scan, w.assign(w.at(w.array(points.length), ...points), best, place)];
  });
}

function neighbours(w: Writer, array, counters: Counter[]) {
  return w.random.times(2, 4, () =>
    array.at(...counters.map((counter) => shifted(counter, w.random.between(-counter.margin, counter.margin)))),
  );
}

/** Sweeps under a time loop: in place, or back and forth between grids. */
function stencil(w: Writer): Line[] {
  const { random } = w;
  const rank = random.pick([1, 1, 2, 2, 2, 2, 3]);
  const margin = random.pick([1, 1, 1, 2]);
  const space = ["n", "m", "n"].slice(0, rank).map((size) => ({ size, margin }));
  const grids = random.times(1, 2, () => w.array(rank));
  const sweep = (grid, at: number) =>
    w.loops(space, (...point) => {
      const source = grids[(at + 1) % grids.length];
      const isCopy = at > 0 && random.chance(0.3);
      return [w.assign(grid.at(...point), ...(isCopy ? [source.at(...point)] : neighbours(w, source, point)))];
    });
  return [w.loop({ size: "p" }, () => grids.flatMap(sweep))];
}

/** Two rows that take turns as the old one and the new. */
function rollingRows(w: Writer): Line[] {
  const rows = w.array(2);
  return w.loops([{}, { margin: 1 }], (t, j) => {
    const [old, next] = [`${t.text} % 2`, `(${t.text} + 1) % 2`].map((text) => ({ text: `(${text})` }));
    const inputs = w.random.times(1, 3, () => rows.at(old, shifted(j, w.random.between(-1, 1))));
    return [w.assign(rows.at(next, j), ...inputs, ...(w.random.chance(0.3) ? [rows.at(next, shifted(j, -1))] : []))];
  });
}

/** Each point needs earlier ones of the same array, along one axis or along several. */
function recurrence(w: Writer): Line[] {
  const { random } = w;
  const rank = random.pick([2, 2, 2, 2, 3]);
  const margin = random.pick([1, 1, 2]);
  const tables = random.times(1, random.pick([1, 1, 2]), () => w.array(rank));
  const space = ranges(rank).map(() => ({ margin }));
  return w.loops(space, (...counters) => {
    const point = random.chance(0.2) ? random.shuffled(counters) : counters;
    const back = (table, axes) =>
      table.at(...point.map((one) => shifted(one, axes.includes(one) ? -random.between(1, margin) : 0)));
    return tables.map((table) => {
      const axes = random.chance(0.7) ? point.slice(-2) : [random.pick(point)];
      const inputs = axes.map((axis) => back(table, [axis]));
      if (random.chance(0.5)) inputs.push(back(random.pick(tables), point));
      if (random.chance(0.3)) inputs.push(neighbours(w, random.pick(tables), point)[0]);
      return w.assign(table.at(...point), ...inputs, ...random.times(0, 2, () => w.element(counters, 0)));
    });
  });
}

/** A scalar that runs along each row, as in a recursive filter. */
function scan(w: Writer): Line[] {
  const pass = (i: Counter) => {
    const [[first, state], [second, older]] = [w.scalar(), w.scalar(w.element())];
    const steps = w.loop({ size: "m", down: w.random.chance(0.3) }, (j) => {
      const point = w.random.chance(0.7) ? [i, j] : [j, i];
      const [third, next] = w.scalar(w.value(w.type, w.at(w.array(2, 0.3), ...point), state, older));
      return [third, w.assign(older, state), w.assign(state, next), w.assign(w.at(w.array(2, 0.3), ...point), next)];
    });
    return [first, second, steps];
  };
  return [w.loop({ size: "n" }, (i) => w.random.times(1, 2, () => pass(i)).flat())];
}

/** Elimination, triangular solves and their kin. */
function factorisation(w: Writer): Line[] {
  const a = w.array(2);
  const after = ({ text }) => ({ size: "n", from: `${text} + 1` });
  const before = ({ text }) => ({ size: "n", to: text });
  const whole = { size: "n" };
  const dot = (target, range, factors) => {
    if (w.random.chance(0.5)) return [w.loop(range, (k) => [w.update(target, ...factors(k))])];
    const [declaration, sum] = w.scalar(target);
    return [declaration, w.loop(range, (k) => [w.update(sum, ...factors(k))]), w.assign(target, sum)];
  };
  const rightLooking = (k) => [
    w.loop(after(k), (i) => [
      w.update(a.at(i, k), a.at(k, k)),
      w.loop(after(k), (j) => [w.update(a.at(i, j), a.at(i, k), a.at(k, j))]),
    ]),
  ];
  const byRows = (i) => [
    w.loop(before(i), (j) => [
      ...dot(a.at(i, j), before(j), (k) => [a.at(i, k), a.at(k, j)]),
      w.update(a.at(i, j), a.at(j, j)),
    ]),
    w.loop({ size: "n", from: i.text }, (j) => dot(a.at(i, j), before(i), (k) => [a.at(i, k), a.at(k, j)])),
  ];
  const symmetric = (i) => [
    w.loop(before(i), (j) => [
      ...dot(a.at(i, j), before(j), (k) => [a.at(i, k), a.at(j, k)]),
      w.update(a.at(i, j), a.at(j, j)),
    ]),
    ...dot(a.at(i, i), before(i), (k) => [a.at(i, k)]),
  ];
  const down = w.random.chance(0.3);
  const solved = down ? after : before;
  const solve = (i) => {
    const x = w.array(1);
    return [...dot(x.at(i), solved(i), (k) => [a.at(i, k), x.at(k)]), w.update(x.at(i), a.at(i, i))];
  };
  const solveMany = (i) => {
    const x = w.array(2);
    return [w.loop({ size: "m" }, (j) => dot(x.at(i, j), solved(i), (k) => [a.at(i, k), x.at(k, j)]))];
  };
  const closure = (k) => w.loops([whole, whole], (i, j) => [w.update(a.at(i, j), a.at(i, k), a.at(k, j))]);
  const intervals = (i) => [
    w.loop(after(i), (j) => dot(a.at(i, j), { ...after(i), to: j.text }, (k) => [a.at(i, k), a.at(shifted(k, 1), j)])),
  ];
  const body = w.random.pick([
    rightLooking,
    rightLooking,
    byRows,
    symmetric,
    solve,
    solveMany,
    closure,
    closure,
    intervals,
  ]);
  return [w.loop({ size: "n", down: body === intervals || (down && [solve, solveMany].includes(body)) }, body)];
}

/** A row that each outer iteration fills and then reads: the caller's, or a local one. */
function scratchRow(w: Writer): Line[] {
  const { random } = w;
  const size = random.pick(["m", "m", "m", "3", "4", "8"]);
  return w.loops(ranges(random.pick([1, 1, 2])), (...points) => {
    const i = points[points.length - 1];
    const shared = w.array(1);
    const [declarations, cell] = size === "m" ? [[], (j) => w.at(shared, j)] : w.local(size);
    const sums = (j, k) => [w.update(cell(j), w.at(w.array(2), i, k), w.at(w.array(2), k, j))];
    const fill = random.weighted(
      [1, () => [w.loop({ size }, (j) => [w.assign(cell(j)), w.loop({}, (k) => sums(j, k))])]],
      [1, () => [w.loop({ size }, (j) => [w.assign(cell(j))]), ...w.loops([{}, { size }], (k, j) => sums(j, k))]],
      [1, () => [w.loop({ size }, (j) => [w.assign(cell(j), w.at(w.array(2), i, j))])]],
    );
    const use = random.weighted(
      [2, () => [w.loop({ size }, (j) => [w.assign(w.at(w.array(points.length + 1), ...points, j), cell(j))])]],
      [1, () => w.loops([{}, { size }], (k, j) => [w.update(w.at(w.array(2), i, k), cell(j), w.element([k, j], 0))])],
    );
    const once = () => ({ ...line(`if (${i.text} == ${random.pick(["0", `${i.below} - 1`])})`), once: "" });
    const extra = () =>
      random.chance(0.25)
        ? [{ ...once(), body: [w.update(w.element([], 0), cell({ text: "0", below: size, margin: 0 }))] }]
        : [];
    return [...declarations, ...fill, ...use, ...extra()];
  });
}

/** Passes over one matrix, by rows and by columns, each feeding the next. */
function matrixPasses(w: Writer): Line[] {
  const { random } = w;
  const a = w.array(2);
  const [byRow, byColumn] = [w.array(1), w.array(1)];
  const [rows, columns] = [{ size: "n" }, { size: "m" }];
  const statement = () =>
    random.pick([
      (i, j) => [w.update(byRow.at(i), w.at(a, i, j), w.element([j], 0.2))],
      (i, j) => [w.update(byColumn.at(j), w.at(a, i, j), byRow.at(i))],
      (i, j) => [w.update(w.at(a, i, j), random.pick([byRow.at(i), byColumn.at(j)]))],
      (i, j) => [w.assign(w.at(w.array(2), j, i), w.at(a, i, j))],
    ]);
  if (random.chance(0.4))
    return [w.loop(rows, (i) => random.times(2, 3, () => w.loop(columns, (j) => statement()(i, j))))];
  const pass = () =>
    random.chance(0.7) ? w.loops([rows, columns], statement()) : w.loops([columns, rows], (j, i) => statement()(i, j));
  return random.times(1, 3, pass).flat();
}

/** A small window over an image, inside its border or with a test for it. */
function convolution(w: Writer): Line[] {
  const { random } = w;
  const [image, weights, output] = [w.array(2), w.array(2), w.array(2)];
  const isPadded = w.sizeType === "int" && random.chance(0.6);
  const window = { size: random.pick(["2", "3", "3", "5", "p"]) };
  return w.loops([{ size: "n" }, { size: "m" }], (i, j) => {
    const [declaration, sum] = w.scalar();
    const taps = w.loops([window, window], (k, l) => {
      const [row, column] = [`${i.text} + ${k.text}`, `${j.text} + ${l.text}`].map((text) =>
        isPadded ? `${text} - 1` : text,
      );
      const tap = w.update(sum, image.at({ text: row }, { text: column }), w.at(weights, k, l));
      const inside = `if (${row} >= 0 && ${row} < n && ${column} >= 0 && ${column} < m)`;
      return [isPadded ? { ...line(inside), body: [tap], once: "" } : tap];
    });
    return [declaration, ...taps, w.assign(w.at(output, i, j), sum)];
  });
}

/** One triangle of a product, mirrored into the other. */
function symmetricProduct(w: Writer): Line[] {
  const { random } = w;
  const [c, a] = [w.array(2), w.array(2)];
  const at = random.pick([(i, k) => w.at(a, i, k), (i, k) => w.at(a, k, i)]);
  const triangle = (i) => ({
    size: "n",
    ...random.pick([{ from: i.text }, { from: `${i.text} + 1` }, { to: `${i.text} + 1` }]),
  });
  const point = (i, j) => [
    w.assign(c.at(i, j)),
    w.loop({ size: "m" }, (k) => [w.update(c.at(i, j), at(i, k), at(j, k))]),
    ...(random.chance(0.6) ? [w.assign(c.at(j, i), c.at(i, j))] : []),
  ];
  return [w.loop({ size: "n" }, (i) => [w.loop(triangle(i), (j) => point(i, j))])];
}

/** Rows that are cleared or copied by the library, walked with a pointer, or swapped. */
function pointerRows(w: Writer): Line[] {
  const { random } = w;
  const [a, b] = [w.array(2), w.array(2)];
  const [first, row] = [{ text: "0" }, { size: "m" }];
  const pointer = (name, start) => ({ ...line(`${start.type} *${name} = &${start.text};`), defines: name });
  const swapping = () => {
    const [now, next] = [a.at(first, first), a.at({ text: "1" }, first)];
    const cell = (name, { text }) => expr(a.type, `${name}[${text}]`);
    const step = () => [
      w.loop({ ...row, margin: 1 }, (j) => [
        w.assign(cell("v", j), ...random.times(1, 3, () => cell("u", shifted(j, random.between(-1, 1))))),
      ]),
      line(`{ ${a.type} *was = u; u = v; v = was; }`),
    ];
    return [{ ...line(""), body: [pointer("u", now), pointer("v", next), w.loop({ size: "p" }, step)] }];
  };
  const walking = (i) => [
    pointer("u", b.at(i, first)),
    w.loop(row, (j) => [w.update(expr(b.type, "*u"), w.at(a, j, i)), line("u++;")]),
  ];
  const filling = (i) => {
    const [to, from] = [a.at(i, first), b.at(i, first)].map(({ text }) => `&${text}`);
    const call =
      a.type === b.type && a !== b && random.chance(0.5)
        ? `memcpy(${to}, ${from}`
        : `memset(${to}, ${random.pick([0, 0, 1])}`;
    const sums = w.loops([{}, row], (k, j) => [w.update(a.at(i, j), w.element([i, k], 0), w.element([k, j], 0))]);
    return [line(`if (m > 0) __builtin_${call}, m * sizeof(${a.type}));`), ...sums];
  };
  return random.chance(0.33) ? swapping() : [w.loop({ size: "n" }, random.pick([walking, filling]))];
}

/** Sums of quotients and roots over all pairs, as of forces between bodies. */
function pairSums(w: Writer): Line[] {
  const { random } = w;
  const type = random.pick(["float", "double"]);
  const [places, totals] = [w.array(1), w.array(1)];
  return w.loops([{ size: "n" }], (i) => {
    const others = random.pick([{ from: `${i.text} + 1` }, { from: `${i.text} + 1` }, { to: i.text }, {}]);
    const isMutual = random.chance(0.7);
    return [
      w.loop({ size: "n", ...others }, (j) => {
        const gap = w.value(type, w.at(places, i), w.at(places, j));
        const heavy = random.pick(["($0 / ($1 * $1 + 1))", "($0 / 3 / ($1 * $1 + 2))"]);
        const [declaration, term] = w.scalar(expr(type, heavy, w.value(type, w.element([j], 0)), gap), type);
        const updates = (isMutual ? [i, j] : [i]).map((body) => w.update(w.at(totals, body), term));
        return [declaration, ...updates];
      }),
    ];
  });
}

function foldOf({ random }: Writer, type: string): string {
  const wrapping = `(uint${type.includes("64") ? 64 : 32}_t)$0`;
  return random.pick([
    ...["+", "+", "-", "*", "^", "&", "|"].map((operator) => `${wrapping} ${operator} $1`),
    "$0 < $1 ? $0 : $1",
    "$0 > $1 ? $0 : $1",
  ]);
}

function folded(total: Expr, operation: string, term: Expr): Line {
  return line(`${total.text} = $0;`, expr(total.type, `(${total.type})(${operation})`, total, term));
}

/** Integers that are folded in any order to the same result, along rows or over a whole grid. */
function integerReduction(w: Writer): Line[] {
  const { random } = w;
  const type = random.pick(INTEGERS);
  const fold = (total, ...counters: Counter[]) =>
    folded(total, foldOf(w, type), w.value(type, ...random.times(1, 2, () => w.element(counters, 0.1))));
  const reduce = (...outer: Counter[]) => {
    const totals = random.times(1, 2, () => w.scalar(undefined, type));
    const folds = w.loops(ranges(outer.length > 0 ? random.pick([1, 1, 2]) : 2), (...inner) =>
      totals.map(([, total]) => fold(total, ...outer, ...inner)),
    );
    const kept =
      outer.length > 0 ? [w.assign(w.at(w.array(outer.length), ...outer), ...totals.map(([, one]) => one))] : [];
    return [...totals.map(([declaration]) => declaration), ...folds, ...kept];
  };
  return w.loops(ranges(random.between(0, 2)), reduce);
}

/** A dynamic program that keeps its table in one row, in two or whole, with statements at the ends of each row. */
function editDistance(w: Writer): Line[] {
  const { random } = w;
  const margin = random.pick([1, 1, 1, 2]);
  const [row, old] = [w.array(1), w.array(1)];
  const columns = { size: "m", from: `${margin}` };
  const back = (j: Counter, by = random.between(1, margin)) => ({ text: `${j.text} - ${by}`, below: "m" });
  const [first, last] = ["0", "m - 1"].map((text) => ({ text, below: "m" }));
  const costs = (i, j) => random.shuffled([[i], [j], [i, j]]).slice(random.between(1, 3));
  const step = (target, i, j, ...inputs) => w.assign(target, ...inputs, ...costs(i, j).map((at) => w.element(at, 0)));
  const opening = (cell, i) => (random.chance(0.7) ? [w.assign(cell(first), expr(w.sizeType, i.text))] : []);
  const closing = (cell, i) =>
    random.chance(0.3) ? [{ ...line("if (m > 0)"), body: [w.assign(w.array(1).at(i), cell(last))], once: "" }] : [];
  const inRow = (j) => row.at(j);
  const oneRow = (i) => {
    const [declaration, diagonal] = w.scalar(row.at(first), row.type);
    const point = (j) => {
      const [second, above] = w.scalar(row.at(j), row.type);
      return [second, step(row.at(j), i, j, above, row.at(back(j)), diagonal), w.assign(diagonal, above)];
    };
    return [declaration, ...opening(inRow, i), w.loop(columns, point), ...closing(inRow, i)];
  };
  const paths = (i) => [
    ...opening(inRow, i),
    w.loop(columns, (j) => [step(row.at(j), i, j, row.at(j), row.at(back(j)))]),
    ...closing(inRow, i),
  ];
  const twoRows = (i) => [
    ...opening(inRow, i),
    w.loop(columns, (j) => [step(row.at(j), i, j, old.at(j), old.at(back(j)), row.at(back(j)))]),
    ...closing(inRow, i),
    w.loop({ size: "m" }, (j) => [w.assign(old.at(j), row.at(j))]),
  ];
  const whole = (i) => {
    const table = w.array(2);
    const [here, above] = [i, shifted(i, -1)].map((at) => (j) => table.at(at, j));
    const point = (j) => [step(here(j), i, j, above(j), above(back(j)), here(back(j)))];
    return [...opening(here, i), w.loop(columns, point), ...closing(here, i)];
  };
  return [w.loop({ size: "n", margin: 1 }, random.pick([oneRow, oneRow, paths, twoRows, whole]))];
}

/** Updates at the sum or the difference of two counters, as in a product of polynomials. */
function scatter(w: Writer): Line[] {
  const { random } = w;
  const rank = random.pick([1, 1, 1, 2]);
  const output = w.array(rank);
  const taps = ranges(rank).map(() => ({ size: random.pick(rank > 1 ? ["3", "p"] : ["m", "m", "p", "5"]) }));
  const sumOf = (i: Counter, j: Counter) => ({
    text: random.pick([`${i.text} + ${j.text}`, `${i.text} + ${j.text}`, `${i.text} + ${j.below} - ${j.text}`]),
  });
  const points = ["n", "m"].slice(0, rank).map((size) => ({ size }));
  return w.loops(points, (...outer) => [
    ...(random.chance(0.15) ? [w.assign(random.pick([output, w.array(rank)]).at(...outer))] : []),
    ...w.loops(taps, (...inner) => {
      const target = output.at(...outer.map((i, at) => sumOf(i, inner[at])));
      return [w.update(target, w.at(w.array(rank), ...outer), w.at(w.array(rank), ...inner))];
    }),
  ]);
}

/** A table of integers over intervals, each cell first from its neighbours and then from all ways to split it. */
function bestSplits(w: Writer): Line[] {
  const { random } = w;
  const type = random.pick(INTEGERS);
  const table = w.array(2, 0, type);
  const cell = (i: Counter, j: Counter) => {
    const [target, below] = [table.at(i, j), { text: `${i.text} + 1` }];
    const before = [table.at(i, shifted(j, -1)), table.at(below, j), table.at(below, shifted(j, -1))];
    const range = { size: "n", from: random.pick([below, below, i]).text, to: random.pick([j, j, shifted(j, 1)]).text };
    const term = (k) => w.value(type, table.at(i, k), table.at(shifted(k, random.pick([0, 1, 1])), j));
    return [
      ...before.slice(0, random.between(1, 3)).map((other) => w.update(target, other)),
      w.loop(range, (k) => [folded(target, foldOf(w, type), term(k))]),
      ...(random.chance(0.2) ? [w.update(target)] : []),
    ];
  };
  const row = (i) => [w.loop({ size: "n", from: `${i.text} + 1` }, (j) => cell(i, j))];
  return [w.loop({ size: "n", down: true }, row)];
}

/** Forward or back substitution, by rows or by columns. */
function substitution(w: Writer): Line[] {
  const { random } = w;
  const [a, x, down] = [w.array(2), w.array(1), random.chance(0.3)];
  const [before, after] = [(i) => ({ size: "n", to: i.text }), (i) => ({ size: "n", from: `${i.text} + 1` })];
  const at = random.pick([(i, j) => w.at(a, i, j), (i, j) => w.at(a, i, j), (i, j) => w.at(a, j, i)]);
  const byRows = (i) => [
    ...(random.chance(0.5) ? [w.assign(x.at(i), w.element([i], 0))] : []),
    w.loop({ ...(down ? after : before)(i), down }, (j) => [w.update(x.at(i), at(i, j), x.at(j))]),
    w.update(x.at(i), a.at(i, i)),
  ];
  const byColumns = (j) => [
    w.update(x.at(j), a.at(j, j)),
    w.loop((down ? before : after)(j), (i) => [w.update(x.at(i), at(i, j), x.at(j))]),
  ];
  return [w.loop({ size: "n", down }, random.pick([byRows, byRows, byColumns]))];
}

/** One loop over all of a grid, next to nests that see its rows. */
function wholeArray(w: Writer): Line[] {
  const { random, sizeType } = w;
  const [a, b] = [w.array(2), w.array(2)];
  const origin = { text: "0", below: "m" };
  const flat = (array) => expr(array.type, `(&${array.at(origin, origin).text})[x]`);
  const count = () => random.pick(["n * m", "n * m", "n * m", "n * m - 1", "(n - 1) * m", "2 * n * m"]);
  const pass = () => ({
    ...line(`for (${sizeType} x = ${w.twists() ? 1 : 0}; x < ${count()}; x++)`),
    body: [w.assign(flat(a), flat(random.pick([a, b])))],
  });
  const margin = random.between(0, 1);
  const space = ["n", "m"].map((size) => ({ size, margin }));
  const sweep = () => w.loops(space, (...point) => [w.assign(b.at(...point), ...neighbours(w, a, point))]);
  const sums = () =>
    w.loops([{ size: "n" }, { size: "m" }, {}], (i, j, k) => [
      w.update(a.at(i, j), w.element([i, k], 0), w.element([k, j], 0)),
    ]);
  return random.chance(0.5) ? [w.loop({ size: "p" }, () => [...sweep(), pass()])] : [pass(), ...sums()];
}

/** A store that is made only where it lowers the element, and what else goes with it. */
function relaxed(w: Writer, target: Expr, operands: Expr[], beside: Line[] = []): Line[] {
  const [declaration, candidate] = w.scalar(w.value(target.type, ...operands), target.type);
  const body = [w.assign(target, candidate), ...beside];
  return [declaration, { ...line("if ($0 < $1)", candidate, target), body, once: "" }];
}

/** Every element of a square is updated from the pivot's row and column, as for shortest paths. */
function pivotSweep(w: Writer): Line[] {
  const { random } = w;
  const [a, hops] = [w.array(2), w.array(2)];
  const range = { size: "n", margin: random.pick([0, 0, 0, 1]) };
  return w.loops([range, range, range], (k, ...point) => {
    const [i, j] = random.chance(0.2) ? point.toReversed() : point;
    const pivots = random.shuffled([a.at(i, k), a.at(k, j)]).slice(random.pick([0, 0, 0, 1]));
    if (random.chance(0.25)) pivots.push(random.pick([a.at(k, k), a.at(j, k), hops.at(k, j)]));
    if (random.chance(0.5)) return [w.update(a.at(i, j), ...pivots)];
    return relaxed(w, a.at(i, j), pivots, random.chance(0.3) ? [w.assign(hops.at(i, j), hops.at(i, k))] : []);
  });
}

/** A product whose row operand is worked out from its element, or whose result is stored only when it is less. */
function scaledProduct(w: Writer): Line[] {
  const { random } = w;
  const type = random.pick(["float", "double"]);
  const [c, a, b] = [w.array(2), w.array(2), w.array(2)];
  const columns = (i: Counter) => random.pick([{ size: "m" }, { size: "m" }, { size: "n", to: `${i.text} + 1` }]);
  const terms = (i: Counter) => random.pick([{ size: "p" }, { size: "p" }, { size: "n", from: i.text }]);
  const point = (i: Counter, j: Counter, k: Counter) => {
    const row = expr(type, "(($0) * 1.5f)", w.value(type, w.at(a, ...random.shuffled([i, k]))));
    const operands = [row, w.at(b, ...random.shuffled([k, j]))];
    return random.chance(0.35) ? relaxed(w, c.at(i, j), operands) : [w.update(c.at(i, j), ...operands)];
  };
  return [w.loop({ size: "n" }, (i) => [w.loop(columns(i), (j) => [w.loop(terms(i), (k) => point(i, j, k))])])];
}

/** A fold over the neighbours of each element, cut short at the borders. */
function clampedWindow(w: Writer): Line[] {
  const { random } = w;
  const [input, output] = [w.array(2), w.array(2)];
  const [before, after] = ranges(2).map(() => random.pick(["p", "p", "2", "0"]));
  const window = ({ text }: Counter, size: string) => ({
    size,
    from: `MAX((long)${text} - (long)${before}, 0)`,
    to: `MIN((long)${text} + (long)${after} + 1, (long)${size})`,
  });
  return w.loops([{ size: "n" }, { size: "m" }], (i, j) => {
    const [declaration, sum] = w.scalar();
    const row = (at: Counter) => [w.loop(window(j, "m"), (l) => [w.update(sum, input.at(at, l), w.element([l], 0))])];
    return [
      declaration,
      ...(random.chance(0.4) ? [w.loop(window(i, "n"), row)] : row(i)),
      w.assign(output.at(i, j), sum),
    ];
  });
}

/** Sweeps over the cells of one colour and then those of the other, picked by a test or by where each row starts. */
function chequerboard(w: Writer): Line[] {
  const { random } = w;
  const grid = w.array(2);
  const [rows, columns] = ["n", "m"].map((size) => ({ size, margin: 1 }));
  const parity = (...terms: string[]) => `((${terms.join(" + ")}) ${random.pick(["% 2", "& 1"])})`;
  const relax = (...point: Counter[]) => [w.assign(grid.at(...point), ...neighbours(w, grid, point))];
  const isTested = random.chance(0.5);
  const sweep = (colour: string): Line =>
    w.loop(rows, (i) => {
      if (isTested)
        return [
          w.loop(columns, (j) => [
            { ...line(`if (${parity(i.text, j.text)} == ${colour})`), body: relax(i, j), once: "" },
          ]),
        ];
      const head = `for (${w.sizeType} z = 1 + ${parity(i.text, colour)}; z + 1 < m; z += 2)`;
      return [{ ...line(head), body: relax(i, { text: "z", below: "m", margin: 1 }) }];
    });
  const step = () =>
    random.chance(0.5) ? ["0", "1"].map(sweep) : [w.loop({ size: "2" }, ({ text }) => [sweep(text)])];
  return random.chance(0.7) ? [w.loop({ size: "p" }, step)] : step();
}

/** Neighbours that wrap around, are clamped or are mirrored at the borders, written out or visited by short loops. */
function borders(w: Writer): Line[] {
  const { random } = w;
  const [input, output] = [w.array(2), w.array(2)];
  const rules = [
    (at: string, size: string) => `(${at} + ${size}) % ${size}`,
    (at: string, size: string) => `MIN(MAX(${at}, 0), ${size} - 1)`,
    (at: string, size: string) => `(${at} < 0 ? -(${at}) : ${at} >= ${size} ? 2 * ${size} - 1 - (${at}) : ${at})`,
  ];
  const rule = random.pick([rules[0], ...rules]);
  const near = ({ text, below }: Counter, by: string) => ({
    text: by === "0" ? text : `(${rule(`(int)${text} + ${by}`, `(int)${below}`)})`,
  });
  const offset = () => random.pick(["-1", "0", "0", "1"]);
  const around = (name: string, body: Line[]): Line => ({
    ...line(`for (int ${name} = -1; ${name} <= 1; ${name}++)`),
    body,
  });
  const sweep = () =>
    w.loops([{ size: "n" }, { size: "m" }], (i, j) => {
      if (random.chance(0.6))
        return [w.assign(output.at(i, j), ...random.times(2, 5, () => input.at(near(i, offset()), near(j, offset()))))];
      const [declaration, sum] = w.scalar();
      const term = w.update(sum, input.at(near(i, "dy"), near(j, "dx")));
      const terms = random.chance(0.5) ? [line("if (!dy && !dx) continue;"), term] : [term];
      return [declaration, around("dy", [around("dx", terms)]), w.assign(output.at(i, j), sum)];
    });
  const copy = () => w.loops([{ size: "n" }, { size: "m" }], (i, j) => [w.assign(input.at(i, j), output.at(i, j))]);
  return random.chance(0.3) ? [w.loop({ size: "p" }, () => [...sweep(), ...copy()])] : sweep();
}

/** One integer from a whole array, which is often walked across its rows. */
function grandTotal(w: Writer): Line[] {
  const { random } = w;
  const rank = random.pick([2, 2, 3]);
  const type = random.pick(INTEGERS);
  const input = w.array(rank, 0, type);
  const [declaration, total] = w.scalar(undefined, type);
  const into = random.chance(0.3) ? w.array(1, 0, type).at({ text: "0" }) : total;
  return [
    declaration,
    ...w.loops(ranges(rank), (...point) => [w.update(into, w.at(input, ...random.shuffled(point)))]),
  ];
}

/** Updates an array from one of its own elements, which looks invariant and may not be. */
function fixedElement(w: Writer): Line[] {
  const { random } = w;
  const array = w.array(random.pick([1, 2, 2, 2, 3]));
  return w.loops(ranges(Math.max(2, array.rank)), (...counters) => {
    const along = random.shuffled(counters).slice(0, array.rank);
    const fixed = array.at(...along.map(({ below }) => ({ text: random.pick(["0", "1", `${below} - 1`, below]) })));
    const reader = random.chance(0.5) ? [w.assign(w.element(), fixed)] : [];
    return random.shuffled([...reader, w.update(w.at(array, ...along), reader.length > 0 ? w.operand() : fixed)]);
  });
}

/** A local array that gets its first values under a condition. The loops are not bent, so that it does get them. */
function unwrittenLocal(w: Writer): Line[] {
  const { random, type } = w;
  const length = random.pick(["4", "8", "16", "19", "32"]);
  const [i, k] = [
    { text: "i", below: length },
    { text: "k", below: "n" },
  ];
  const [x, flag, own] = [w.array(2, 0, type).at(k, i), w.array(1).at(k), expr(type, "best[i]")];
  const update = random.pick([
    "if (((k == 0) | ($0 > 1)) || $1 > $2) $2 = $1;",
    "if ((k == 0) | ($0 > 1)) $2 = $1; else if ($1 < $2) $2 = $1;",
    "$2 = (k == 0) | ($0 > 1) ? $1 : MAX($1, $2);",
  ]);
  const heads = [`for (int i = 0; i < ${length}; i++)`, "for (int k = 0; k < MAX(n, 1); k++)"];
  const nest = `${random.shuffled(heads).join(" ")} { ${update} }`;
  return [line(`{ ${type} best[${length}]; ${nest} ${heads[0]} $3 = $2; }`, flag, x, own, w.array(1).at(i))];
}

/** Inner loops that end on data: an escape time, a search for the first match, a run whose length is looked up. */
function earlyExit(w: Writer): Line[] {
  const { random } = w;
  return w.loops(ranges(random.pick([1, 2, 2])), (...points) => {
    const [[first, state], [second, steps]] = [w.scalar(w.element(points, 0), w.type), w.scalar(undefined, "int32_t")];
    const stop = () => comparison(random, state, random.chance(0.5) ? w.operand() : constant(random, state.type));
    const advance = (...along: Counter[]) => [w.update(state, w.element(along, 0)), line(`${steps.text}++;`)];
    const length = () => `(${printExpr(converted(w.element(points, 0), "int"))} & 15)`;
    const inner = random.weighted(
      [1, () => ({ ...line(`while (${steps.text} < (int)p && $0)`, stop()), body: advance(...points) })],
      [2, () => w.loop({}, (k) => random.shuffled([...advance(...points, k), line("if ($0) break;", stop())]))],
      [1, () => w.loop({ size: "16", to: length() }, (k) => advance(...points, k))],
    );
    const results = [state, steps].map((value) => w.assign(w.at(w.array(points.length), ...points), value));
    return [first, second, inner, ...results];
  });
}

/** A transposing copy from another address space, whose addresses say nothing of overlap with the usual one. */
function farCopy(w: Writer): Line[] {
  const [to, from] = [w.array(2, 0, w.type), w.array(1, 0, w.type)];
  const pointer = { ...line(`FAR(${w.type}, far, &${from.at({ text: "0" }).text});`), defines: "far" };
  const copy = (i, j) => [w.assign(to.at(j, i), expr(w.type, `far[${j.text} * m + ${i.text} - 1]`))];
  return [{ ...line(""), body: [pointer, ...w.loops([{ size: "m", margin: 1 }, { size: "n" }], copy)] }];
}

/** Sums down the columns of a wide table whose size is known, so that scratch has a known size as well. */
function wideTable(w: Writer): Line[] {
  const width = w.random.pick([300, 1100, 2500]);
  const [table, sums] = [w.array(1, 0), w.array(1, 0)];
  const column = (j: Counter) => {
    const [declaration, sum] = w.scalar();
    const rows = w.loop({ size: "p" }, (i) => [w.update(sum, table.at({ text: `${i.text} * ${width} + ${j.text}` }))]);
    return [declaration, rows, w.update(sums.at(j), sum)];
  };
  return [w.loop({ size: `${width}` }, column)];
}

/** Each iteration has a record of its own, and works on its fields in any order. */
function records(w: Writer): Line[] {
  const { random } = w;
  const size = random.pick([2, 3, 4, 5, 8, 9]);
  const [target, source] = [w.array(2, 0, w.type), w.array(2, 0.2, w.type)];
  return w.loops([{ size: "n" }, { size: "m" }], (i, j) => {
    const field = (array, at = random.between(0, size - 1)) => array.at(i, { text: `${size} * ${j.text} + ${at}` });
    const guard = random.chance(0.4) && line("if ($0)", comparison(random, w.element(), w.operand()));
    const [declaration, shared] = w.scalar(w.value(w.type, field(source), field(source)));
    const fields = random.shuffled(Array.from({ length: size }, (_, at) => at)).slice(random.pick([0, 0, 1]));
    const stores = fields.map((at) =>
      w.assign(field(target, at), shared, field(random.pick([source, source, target]))),
    );
    return [declaration, ...(guard ? [{ ...guard, body: stores, once: "" }] : stores)];
  });
}

/** The best row of a table for each point, and then stores to places that it picks. */
function searchThenScatter(w: Writer): Line[] {
  const [points, centres] = [w.array(2, 0), w.array(2, 0.1)];
  const sums = w.array(2, 0.3);
  const point = (i: Counter) => {
    const [[first, least], [second, best]] = [
      w.scalar(w.element([i], 0), w.type),
      w.scalar(expr("int", "0"), "int32_t"),
    ];
    const search = w.loop({ size: "m" }, (c) => {
      const [third, distance] = w.scalar(undefined, w.type);
      const sum = w.loop({ size: "p" }, (k) => [w.update(distance, points.at(i, k), centres.at(c, k))]);
      const body = [line(`${least.text} = ${distance.text};`), line(`${best.text} = ${c.text};`)];
      return [third, sum, { ...line("if ($0 < $1)", distance, least), body, once: "" }];
    });
    const found = { text: best.text };
    const row = w.loop({ size: "p" }, (k) => [w.update(sums.at(found, k), points.at(i, k))]);
    return [first, second, search, w.update(w.array(1).at(found), least), row];
  };
  return [w.loop({ size: "n" }, point)];
}

/** A running minimum or maximum and perhaps its place, alone or as the residual of a sweep. */
function extremum(w: Writer): Line[] {
  const { random, type } = w;
  const rank = random.pick([1, 2, 2]);
  const [grid, places] = [w.array(rank, 0, type), w.array(1, 0, "int32_t")];
  const [[first, best], [second, at]] = [w.scalar(undefined, type), w.scalar(undefined, "int32_t")];
  const test = `$0 ${random.pick(["<", ">", ">", "<=", ">="])} $1`;
  const update = random.pick([
    `if (${test}) $1 = $0;`,
    `$1 = ${test} ? $1 : $0;`,
    `if (${test}) $1 = $0, $2 = $3;`,
    `if (${test}) $1 = $0, $4 = $3;`,
    `if ($5 && ${test}) $1 = $0, $2 = $3;`,
    `if (${test}) $1 = $0, $2 += 100 / (($3 & 7) + 1);`,
  ]);
  const step = (...point: Counter[]) => {
    const [own, last] = [w.at(grid, ...point), point.at(-1)];
    const before = grid.at(...point.slice(0, -1), shifted(last, -1));
    const sweeps = random.chance(0.4);
    const [third, value] = w.scalar(sweeps ? w.value(type, own, before) : w.value(type, own), type);
    const place = [at, expr("int", `(int)${last.text}`), places.at({ text: "1" })];
    const isWanted = comparison(random, w.element(point, 0), constant(random, type));
    return [third, line(update, value, best, ...place, isWanted), ...(sweeps ? [w.assign(own, value)] : [])];
  };
  return [
    first,
    second,
    ...w.loops(
      ranges(rank).map(() => ({ margin: 1 })),
      step,
    ),
  ];
}

/** Each with its weight. */
export const SHAPES: [number, (w: Writer) => Line[]][] = [
  [6, freeForm],
  [5, contraction],
  [1, search],
  [2, stencil],
  [0.5, rollingRows],
  [3, recurrence],
  [1.5, scan],
  [3, factorisation],
  [2, scratchRow],
  [2, matrixPasses],
  [1, convolution],
  [1, symmetricProduct],
  [1.5, pointerRows],
  [1.5, pairSums],
  [1.5, integerReduction],
  [3, editDistance],
  [1.5, scatter],
  [1.5, bestSplits],
  [1, substitution],
  [1.5, wholeArray],
  [1.5, pivotSweep],
  [2, scaledProduct],
  [1.5, clampedWindow],
  [1.5, chequerboard],
  [2, borders],
  [1.5, grandTotal],
  [2, fixedElement],
  [1, unwrittenLocal],
  [2.5, earlyExit],
  [1.5, records],
  [1, searchThenScatter],
  [2.5, extremum],
  [0.3, farCopy],
  [0.5, wideTable],
];
