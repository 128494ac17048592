/** Seeded random loop nests in C, made to strain the modeller: scalars that cross loops, guards, odd subscripts. */

/** `count` kernels for programs/driver.c. All subscripts stay within the driver's arrays. */
export function randomKernels(seed: number, count: number): string {
  return `#include "driver.h"\n${Array.from({ length: count }, (_, at) => randomKernel(seed + at)).join("\n")}`;
}

export function randomKernel(seed: number): string {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.floor(((state >>> 8) / 2 ** 24) * limit);
  };
  const pick = (...options) => {
    const option = options[below(options.length)];
    return typeof option === "function" ? option() : option;
  };
  const isStruct = below(4) === 0;
  const [n, m, p, a, b] = ["n", "m", "p", "a", "b"].map((name) => (isStruct ? `s->${name}` : name));
  const rowLength = pick(m, `(${m} + 3)`, "16", "ld");
  const type = pick("int", "int", "long", "unsigned", "size_t", "short");
  const isSigned = type !== "unsigned" && type !== "size_t";
  const size = () => pick(n, m, m, p, "3");
  let loops = 0;

  const index = (counters: string[]) => {
    const any = () => pick(...counters, ...counters.slice(-1), String(below(3)));
    return pick(
      any,
      any,
      any,
      any,
      any,
      () => `${any()} + 1`,
      () => `${any()} / 2`,
      () => `(${any()} + 1) % 3`,
      () => `x[${pick(counters[0] ?? "0", "1")}] % 4`,
      () => `(${any()} > 2 ? 2 : ${any()})`,
    );
  };
  const cell = (counters: string[], array: string) =>
    pick(
      ...Array(4).fill(() => `${array}[(${index(counters)}) * ${rowLength} + ${index(counters)}]`),
      () => `${array}[${index(counters)}]`,
    );
  const scalar = () => pick("u", "v", "w");
  const value = (counters: string[], depth = 2): string => {
    const leaf = () =>
      pick(
        scalar,
        scalar,
        () => cell(counters, a),
        () => cell(counters, b),
        () => cell(counters, "c"),
        () => `(double)(${pick(...counters, "walk", "0.5")})`,
        () => `t[${below(3)}]`,
      );
    const inner = () => value(counters, depth - 1);
    if (depth === 0) return leaf();
    return pick(
      leaf,
      () => `(${inner()} ${pick("+", "-", "*", "/")} ${inner()})`,
      () => `(${inner()} + ${inner()})`,
      () => `(${condition(counters, depth - 1)} ? ${inner()} : ${inner()})`,
      () => pick(leaf, leaf, `sqrt(${inner()})`),
    );
  };
  const condition = (counters: string[], depth = 1): string => {
    const side = () => pick(...counters, ...counters, size, "1");
    const affine = () => `${side()} ${pick("<", "<=", "==", "!=", ">")} ${side()}${pick("", " + 1")}`;
    const one = () =>
      pick(
        affine,
        affine,
        () => `${value(counters, 0)} > ${value(counters, 0)}`,
        () => `x[${pick(...counters, "0")}] > 2`,
        () => pick("flag", affine),
      );
    return depth === 0 ? one() : pick(one, one, () => `${one()} ${pick("&&", "||")} ${one()}`);
  };
  const loop = (counters: string[]) => {
    const i = `i${loops++}`;
    const outer = () => pick(...counters, "0");
    const [first, end] = [
      pick("0", "0", "0", "1", outer),
      pick(size, size, size, outer, () => `(${outer()} < ${m} ? ${outer()} : ${m})`),
    ];
    const inner = [...counters, i];
    const start = pick(
      "",
      "",
      "",
      () => `double ${scalar()} = ${pick("0", () => cell(inner, b))};`,
      "double t[3] = {0};",
      () => `if (${i} > ${size()}) break;`,
      () => `if (${condition(inner, 0)}) continue;`,
    );
    const body = `{ ${start} ${block(inner)} }`;
    const up = `for (${type} ${i} = ${first}; ${i} < ${end}; ${pick(`${i}++`, `${i}++`, `${i}++`, `${i} += 2`)}) ${body}`;
    const down = isSigned
      ? `for (${type} ${i} = ${end} - 1; ${i} >= ${first}; ${i}--) ${body}`
      : `for (${type} ${i} = ${end}; ${i}-- > ${first};) ${body}`;
    return pick(
      up,
      up,
      up,
      up,
      down,
      `if (${first} < ${end}) { ${type} ${i} = ${first}; do ${body} while (++${i} < ${end}); }`,
    );
  };
  const statement = (counters: string[], nesting: number): string => {
    const assign = () =>
      `${pick(
        scalar,
        scalar,
        () => cell(counters, a),
        () => cell(counters, a),
        () => cell(counters, b),
        () => `t[${below(3)}]`,
      )} ${pick("=", "+=")} ${value(counters)};`;
    const arm = () => `{ ${statement(counters, nesting + 1)} }`;
    const branch = () =>
      nesting > 1 ? assign() : `if (${condition(counters)}) ${arm()} ${pick("", () => `else ${arm()}`)}`;
    const both = (target = cell(counters, a)) =>
      `if (${condition(counters)}) ${target} = ${value(counters, 1)}; else ${target} += ${value(counters, 1)};`;
    const swap = (one = pick(scalar, () => cell(counters, a)), other = scalar()) =>
      `{ double held = ${one}; ${one} = ${other}; ${other} = held; }`;
    const rare = () =>
      pick(
        swap,
        both,
        "walk++;",
        () => `${scalar()} = ${scalar()};`,
        () => `memset(&${cell(counters, b)}, 0, ${pick("2", p)} * sizeof(double));`,
        "*out++ = u;",
      );
    const nest = () => (counters.length < 3 && loops < 5 ? loop(counters) : assign());
    return pick(assign, assign, branch, rare, nest, nest);
  };
  const block = (counters: string[]) => Array.from({ length: 1 + below(3) }, () => statement(counters, 0)).join("\n");

  const name = `k${seed}`;
  const body = `${loop([])}\n${pick("", "", () => `${statement([], 0)} ${loop([])}`)}`;
  return `
typedef struct { ${type} n, m, p; double *a, *b; } ${name}_sizes;
KERNEL double ${name}(${name}_sizes *s, ${type} n, ${type} m, ${type} p, ${type} ld, int flag, double *a, double *b, const double *c, float *out, const int *x) {
  double u = 1, v = 2, w = c[0], t[3] = {3, 4, 5};
  int walk = 0;
  ${body}
  return ${pick("0", "u", "u + 2 * v + 3 * w + walk + t[1]")};
}
RUN(${name}, keep(${name}(&(${name}_sizes){N, M, P, A, B}, N, M, P, 15, P & 1, A, B, C, F, X)))`;
}
