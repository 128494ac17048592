/** Random schedule trees over small boxes, with the instances that they must run found by trying every point. */
import type { UnionSet } from "../../../src/presburger/unions.ts";
import type { Instance } from "./interpret.ts";
import type { Parameters } from "./order.ts";
import type { Dice } from "./random.ts";

const COUNTERS = ["i", "j", "k"];
const LOW = -3;
const HIGH = 5;

interface Statement {
  name: string;
  counters: string[];
}

const tupleOf = ({ name, counters }: Statement) => `${name}[${counters.join(", ")}]`;
const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
const withChild = (own: string[], child: string[]) =>
  child.length === 0 ? own : [...own, "child:", ...indented(child)];

export class TreeMaker {
  constructor(private readonly dice: Dice) {}

  private affine(names: string[]) {
    const { dice } = this;
    const terms = names.map((name) => `${dice.pick([0, 0, 0, 1, 1, 1, -1, 2, -2, 3])}*${name}`);
    if (dice.oneIn(3)) terms.push(`${dice.pick([1, -1, 2])}*${dice.pick(["n", "m"])}`);
    return [...terms, dice.between(-3, 4)].join(" + ");
  }

  private value(names: string[]) {
    const { dice } = this;
    if (names.length > 0 && dice.oneIn(2))
      return `${dice.pick([1, 1, 1, 2, -1, 3])}*${dice.pick(names)} + ${dice.between(0, 2)}`;
    const form = this.affine(names);
    return dice.pick([
      form,
      form,
      form,
      `floor((${form})/${dice.between(2, 4)})`,
      `(${form}) mod 3`,
      `4*floor((${form})/4)`,
    ]);
  }

  private constraint(names: string[]) {
    const { dice } = this;
    const form = this.affine(names);
    const congruence = `(${form}) mod ${dice.between(2, 4)} ${dice.pick(["= 0", "= 1", "<= 1"])}`;
    return dice.pick([`${form} >= 0`, `${form} >= 0`, `${form} >= 0`, `${form} >= 0`, `${form} = 0`, congruence]);
  }

  private condition(names: string[]) {
    const conjunction = () =>
      Array.from({ length: this.dice.between(1, 2) }, () => this.constraint(names)).join(" and ");
    return this.dice.oneIn(4) ? `((${conjunction()}) or (${conjunction()}))` : `(${conjunction()})`;
  }

  private band(statements: Statement[], depth: number, fuel: number): string[] {
    const { dice } = this;
    const size = dice.between(1, 2);
    const member = () =>
      `{ ${statements.map((own) => `${tupleOf(own)} -> [(${this.value(own.counters)})]`).join("; ")} }`;
    const members = Array.from({ length: size }, member);
    const options = members.flatMap((_, i) =>
      dice.pick([[], [], [`atomic[${i}]`], [`separate[${i}]`], depth + i === 1 ? [`unroll[${i}]`] : []]),
    );
    if (dice.oneIn(5)) {
      const names = Array.from({ length: depth + size }, (_, i) => `t${i}`);
      options.push(`isolate[[${names.slice(0, depth)}] -> [${names.slice(depth)}]] : ${this.condition(names)}`);
      if (dice.oneIn(2)) options.push("[isolate[] -> separate[x]]");
    }
    const own = [`schedule: "[n, m] -> [${members.join(", ")}]"`, `options: "[n, m] -> { ${options.join("; ")} }"`];
    return withChild(own, this.node(statements, depth + size, fuel - size));
  }

  private branch(statements: Statement[], depth: number, fuel: number): string[] {
    const sides: { filters: string[]; statements: Statement[] }[] = [0, 1].map(() => ({ filters: [], statements: [] }));
    for (const statement of statements) {
      const test = this.condition(statement.counters);
      const parts = this.dice.pick([
        ["true"],
        ["true"],
        [undefined, "true"],
        [undefined, "true"],
        [test, `not ${test}`],
      ]);
      for (const [i, part] of parts.entries()) {
        if (part === undefined) continue;
        sides[i].filters.push(`${tupleOf(statement)} : ${part}`);
        sides[i].statements.push(statement);
      }
    }
    const items = sides.flatMap((side) => {
      const lines = withChild(
        [`filter: "[n, m] -> { ${side.filters.join("; ")} }"`],
        this.node(side.statements, depth, fuel - 1),
      );
      return lines.map((line, i) => `${i === 0 ? "-" : " "} ${line}`);
    });
    return [this.dice.oneIn(4) ? "set:" : "sequence:", ...items];
  }

  private node(statements: Statement[], depth: number, fuel: number): string[] {
    if (fuel <= 0 || statements.length === 0) return [];
    if (this.dice.oneIn(10)) return withChild(['mark: "here"'], this.node(statements, depth, fuel - 1));
    return this.dice.oneIn(3) ? this.branch(statements, depth, fuel) : this.band(statements, depth, fuel);
  }

  /** The text of a tree whose context allows `n` and `m` from -2 to 6. */
  tree() {
    const { dice } = this;
    const statements = ["A", "B", "C"]
      .slice(0, dice.between(1, 3))
      .map((name) => ({ name, counters: COUNTERS.slice(0, dice.pick([0, 1, 1, 2, 2, 3])) }));
    const sets = statements.map((statement) => {
      const box = statement.counters.map((name) => `${dice.between(LOW, 0)} <= ${name} <= ${dice.between(1, HIGH)}`);
      return `${tupleOf(statement)} : ${[...box, dice.oneIn(4) ? "true" : this.condition(statement.counters)].join(" and ")}`;
    });
    const body = this.node(statements, 0, dice.between(0, 3));
    const context = dice.oneIn(2) ? withChild(['context: "[n, m] -> { [] : -2 <= n, m <= 6 }"'], body) : body;
    return withChild([`domain: "[n, m] -> { ${sets.join("; ")} }"`], context).join("\n");
  }
}

export function instancesOf(domain: UnionSet, parameters: Parameters): Instance[] {
  return domain.members.flatMap((set) => {
    const values = Array.from({ length: HIGH - LOW + 1 }, (_, i) => BigInt(LOW + i));
    const box = set.tuple.labels.reduce<bigint[][]>(
      (points) => points.flatMap((point) => values.map((value) => [...point, value])),
      [[]],
    );
    const fixed = set.space.parameters.map((name) => parameters[name]);
    return box
      .filter((point) => set.contains([...fixed, ...point]))
      .map((counters) => ({ statement: set.tuple.name ?? "", counters }));
  });
}
