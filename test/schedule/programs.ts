// Textbook loop nests in a small notation, for the tests and the benchmark of dependences and scheduling.

export interface Program {
  parameters: string[];
  statements: {
    name: string;
    counters: string[];
    /** Expressions that are non-negative in the domain. */
    bounds: string[];
    /** The original order: positions and counters in turn. */
    order: string[];
    write: Access;
    reads: Access[];
  }[];
}

export interface Access {
  array: string;
  subscripts: string[];
}

/** A line is `for COUNTER FROM BELOW` or `WRITE = READ READ ...`, and indentation nests. */
export function program(parameters: string, text: string): Program {
  const statements: Program["statements"] = [];
  const open: { indent: number; counter: string; bounds: string[]; position: number }[] = [];
  for (const [position, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const indent = line.search(/\S/);
    while (open.length > 0 && open[open.length - 1].indent >= indent) open.pop();
    const words = line.trim().split(" ");
    if (words[0] === "for") {
      const [, counter, from, below] = words;
      open.push({ indent, counter, position, bounds: [`${counter}-(${from})`, `${below}-1-${counter}`] });
      continue;
    }
    const [write, ...reads] = words
      .filter((word) => word !== "=")
      .map((word) => {
        const [array, subscripts] = word.split(/[[\]]/);
        return { array, subscripts: subscripts ? subscripts.split(",") : [] };
      });
    statements.push({
      name: `S${statements.length}`,
      counters: open.map((loop) => loop.counter),
      bounds: open.flatMap((loop) => loop.bounds),
      order: [...open.flatMap((loop) => [String(loop.position), loop.counter]), String(position)],
      write,
      reads,
    });
  }
  return { parameters: parameters.split(" "), statements };
}

const star = (array: string) => `${array}[y-1,x] ${array}[y+1,x] ${array}[y,x-1] ${array}[y,x+1] ${array}[y,x]`;
const star3 = (a: string) =>
  `${a}[z-1,y,x] ${a}[z+1,y,x] ${a}[z,y-1,x] ${a}[z,y+1,x] ${a}[z,y,x-1] ${a}[z,y,x+1] ${a}[z,y,x]`;

export const programs = {
  gemm: program(
    "N M K",
    `
    for i 0 N
      for j 0 M
        c[i,j] =
        for k 0 K
          c[i,j] = c[i,j] a[i,k] b[k,j]
        d[i,j] = c[i,j]`,
  ),
  chain: program(
    "N",
    `
    for i 0 N
      for j 0 N
        t[i,j] =
        for k 0 N
          t[i,j] = t[i,j] a[i,k] b[k,j]
    for i 0 N
      for j 0 N
        d[i,j] =
        for k 0 N
          d[i,j] = d[i,j] t[i,k] c[k,j]`,
  ),
  atax: program(
    "N M",
    `
    for j 0 M
      y[j] =
    for i 0 N
      t[i] =
      for j 0 M
        t[i] = t[i] a[i,j] x[j]
      for j 0 M
        y[j] = y[j] a[i,j] t[i]`,
  ),
  jacobi2d: program(
    "T H W",
    `
    for t 0 T
      for y 1 H-1
        for x 1 W-1
          b[y,x] = ${star("a")}
      for y 1 H-1
        for x 1 W-1
          a[y,x] = ${star("b")}`,
  ),
  heat3d: program(
    "T D H W",
    `
    for t 0 T
      for z 1 D-1
        for y 1 H-1
          for x 1 W-1
            b[z,y,x] = ${star3("a")}
      for z 1 D-1
        for y 1 H-1
          for x 1 W-1
            a[z,y,x] = ${star3("b")}`,
  ),
  seidel: program(
    "T H W",
    `
    for t 0 T
      for y 1 H-1
        for x 1 W-1
          a[y,x] = ${star("a")} a[y-1,x-1] a[y-1,x+1] a[y+1,x-1] a[y+1,x+1]`,
  ),
  fdtd: program(
    "T H W",
    `
    for t 0 T
      for x 0 W
        ey[0,x] = source[t]
      for y 1 H
        for x 0 W
          ey[y,x] = ey[y,x] hz[y,x] hz[y-1,x]
      for y 0 H
        for x 1 W
          ex[y,x] = ex[y,x] hz[y,x] hz[y,x-1]
      for y 0 H-1
        for x 0 W-1
          hz[y,x] = hz[y,x] ex[y,x+1] ex[y,x] ey[y+1,x] ey[y,x]`,
  ),
  luKij: program(
    "N",
    `
    for k 0 N
      for i k+1 N
        a[i,k] = a[i,k] a[k,k]
        for j k+1 N
          a[i,j] = a[i,j] a[i,k] a[k,j]`,
  ),
  luIjk: program(
    "N",
    `
    for i 0 N
      for j 0 i
        for k 0 j
          a[i,j] = a[i,j] a[i,k] a[k,j]
        a[i,j] = a[i,j] a[j,j]
      for j i N
        for k 0 i
          a[i,j] = a[i,j] a[i,k] a[k,j]`,
  ),
  cholesky: program(
    "N",
    `
    for i 0 N
      for j 0 i
        for k 0 j
          a[i,j] = a[i,j] a[i,k] a[j,k]
        a[i,j] = a[i,j] a[j,j]
      for k 0 i
        a[i,i] = a[i,i] a[i,k]
      a[i,i] = a[i,i]`,
  ),
  gramSchmidt: program(
    "N M",
    `
    for k 0 N
      r[k,k] =
      for i 0 M
        r[k,k] = r[k,k] a[i,k]
      for i 0 M
        a[i,k] = a[i,k] r[k,k]
      for j k+1 N
        r[k,j] =
        for i 0 M
          r[k,j] = r[k,j] a[i,k] a[i,j]
        for i 0 M
          a[i,j] = a[i,j] a[i,k] r[k,j]`,
  ),
  editDistance: program(
    "N M",
    `
    for i 1 N
      for j 1 M
        d[i,j] = d[i-1,j] d[i,j-1] d[i-1,j-1]`,
  ),
  floyd: program(
    "N",
    `
    for k 0 N
      for i 0 N
        for j 0 N
          d[i,j] = d[i,j] d[i,k] d[k,j]`,
  ),
  sweeps: program(
    "T N",
    `
    for t 0 T
      for i 0 N
        for j 1 N
          a[i,j] = a[i,j] a[i,j-1]
        for j 1 N
          a[i,N-1-j] = a[i,N-1-j] a[i,N-j]`,
  ),
};

/** The value of an expression in the given names. */
export function compileExpression(expression: string, names: string[]): (values: readonly number[]) => number {
  const evaluate = new Function(...names, `return ${expression} + 0`);
  return (values) => evaluate(...values);
}

/** Every instance for the given parameters, in the original order, with the cells that it touches. */
export function execute({ parameters, statements }: Program, values: number[]) {
  const limit = Math.max(...values);
  const instances = statements.flatMap(({ counters, bounds, order, write, reads }, statement) => {
    const at = (expression: string) => compileExpression(expression, [...parameters, ...counters]);
    const cell = ({ array, subscripts }: Access) => {
      const indices = subscripts.map(at);
      return (point: number[]) => `${array}[${indices.map((index) => index(point))}]`;
    };
    const [tests, time, written, read] = [bounds.map(at), order.map(at), cell(write), reads.map(cell)];
    let points = [values];
    for (const _ of counters) points = points.flatMap((p) => Array.from({ length: limit + 1 }, (_, v) => [...p, v]));
    return points
      .filter((point) => tests.every((test) => test(point) >= 0))
      .map((point) => ({
        statement,
        point,
        time: time.map((part) => part(point)),
        write: written(point),
        reads: read.map((one) => one(point)),
      }));
  });
  return instances.sort((a, b) => compareTimes(a.time, b.time));
}

export function compareTimes(a: readonly number[], b: readonly number[]) {
  const index = a.findIndex((value, i) => value !== b[i]);
  return index < 0 ? 0 : a[index] - b[index];
}

/** The pairs of instances, earlier first, that touch one cell which at least one of them writes. */
export function conflicts(instances: ReturnType<typeof execute>) {
  return instances.flatMap((first, i) =>
    instances
      .slice(i + 1)
      .filter(
        (last) => last.write === first.write || last.reads.includes(first.write) || first.reads.includes(last.write),
      )
      .map((last) => [first, last] as const),
  );
}

/** A random nest of a few statements over two arrays. `next(n)` gives an integer below n. */
export function randomProgram(next: (below: number) => number): Program {
  const lines: string[] = [];
  const counters: string[] = [];
  const subscript = () => {
    const counter = counters[next(counters.length)];
    return [counter, counter, `${counter}+1`, `${counter}-1`, `N-${counter}`, `${counter}+${counters[0]}`, "0"][
      next(7)
    ];
  };
  const access = () => `${"ab"[next(2)]}[${subscript()},${subscript()}]`;
  for (let left = 1 + next(3); left > 0; left--) {
    counters.length = next(counters.length + 1);
    for (const depth = 1 + next(3); counters.length < depth; ) {
      const outer = counters.at(-1);
      const range = outer ? ["0 N", "0 N", `0 ${outer}`, `${outer} N`][next(4)] : "0 N";
      lines.push(`${" ".repeat(counters.length)}for ${"ijk"[counters.length]} ${range}`);
      counters.push("ijk"[counters.length]);
    }
    lines.push(`${" ".repeat(counters.length)}${access()} = ${access()} ${access()}`);
  }
  return program("N", lines.join("\n"));
}

/** A seeded source of integers for `randomProgram`. */
export function seeded(seed: number) {
  let state = seed * 7919 + 1;
  return (below: number) => {
    state = (state * 48271) % 2147483647;
    return (state >> 8) % below;
  };
}
