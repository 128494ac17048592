// The programs of programs.ts as plain polyhedra, with their memory-based dependences.
import { Polyhedron } from "../../src/presburger/polyhedron.ts";
import { addConstant, combineRows, type Row, remapRow, sequence } from "../../src/presburger/row.ts";
import type { BandDependence } from "../../src/schedule/scheduler/outermost-band.ts";
import { type Access, compileExpression, type Program } from "./programs.ts";

function rowOf(expression: string, names: string[]): Row {
  const value = compileExpression(expression, names);
  const constant = value(names.map(() => 0));
  return [constant, ...names.map((_, v) => value(names.map((_, w) => Number(v === w))) - constant)];
}

export function positional({ parameters, statements }: Program) {
  const count = parameters.length;
  const dependences: BandDependence[] = [];
  for (const [source, from] of statements.entries())
    for (const [target, to] of statements.entries()) {
      const dimension = count + from.counters.length + to.counters.length;
      const lift = (counters: string[], first: number) => (expression: string) =>
        remapRow(rowOf(expression, [...parameters, ...counters]), dimension, [
          ...sequence(0, count),
          ...sequence(first, counters.length),
        ]);
      const [early, late] = [lift(from.counters, count), lift(to.counters, count + from.counters.length)];
      const difference = (a: string, b: string) => combineRows(1, late(b), -1, early(a));
      const both = Polyhedron.of(dimension, [], [...from.bounds.map(early), ...to.bounds.map(late)]);
      const touching: Access[][] = [
        ...[to.write, ...to.reads].map((access) => [from.write, access]),
        ...from.reads.map((access) => [access, to.write]),
      ];
      for (const [a, b] of touching.filter(([a, b]) => a.array === b.array)) {
        let tied = both.add(
          a.subscripts.map((subscript, d) => difference(subscript, b.subscripts[d])),
          [],
        );
        for (let level = 0; level < Math.min(from.order.length, to.order.length); level++) {
          const step = difference(from.order[level], to.order[level]);
          const pairs = tied.addInequality(addConstant(step, -1));
          if (!pairs.isEmpty()) dependences.push({ source, target, pairs });
          tied = tied.addEquality(step);
        }
      }
    }
  const domains = statements.map(({ counters, bounds }) => ({
    dimensions: counters.length,
    domain: Polyhedron.of(
      count + counters.length,
      [],
      bounds.map((bound) => rowOf(bound, [...parameters, ...counters])),
    ),
  }));
  return { parameters: count, statements: domains, dependences };
}

export function spell(row: Row, names: string[]) {
  const terms = names.map((name, v) => (row[v + 1] === 0 ? "" : `+${row[v + 1]}${name}`.replace(/\b1(?=\D)/, "")));
  const text = `${terms.join("")}${row[0] === 0 ? "" : `+${row[0]}`}`;
  return text.replaceAll("+-", "-").replace(/^\+/, "") || "0";
}
