/**
 * Replaces every SCoP by the plainest code that its model describes, so that a model is tested without the optimiser.
 * The code reports each access to programs/driver.c, which aborts if the subscripts do not tell the truth about it,
 * and which keeps each element of a private array apart, so that a wrong depth loses a value.
 */
import { CheckFlow } from "../../src/codegen/versioning/flow.ts";
import { versionScop } from "../../src/codegen/versioning/version-scop.ts";
import {
  constInt,
  constPoison,
  functionType,
  i8,
  i64,
  parseModule,
  printModule,
  ptr,
  verifyFunction,
  voidType,
} from "../../src/ir/index.ts";
import { functionAnalyses } from "../../src/pass/index.ts";
import { findScops } from "../../src/scop/find.ts";
import { fromRow } from "../../src/scop/polynomial.ts";
import { canonicaliseLoops } from "../../src/transforms/canonicalise.ts";

const int = (value) => constInt(i64, value);
const UNKNOWN = int(-(2n ** 63n));

export function replay(scop, options = {}) {
  const { module } = scop.function;
  const site = versionScop(scop, {
    counter: module.getGlobal("optimised_runs") ?? module.addGlobal("optimised_runs", i64),
    ...options,
  });
  const { builder: b } = site;
  const flow = new CheckFlow(b, b.block.next);
  const hook = (name, type, args) => b.call(module.declareFunction(name, functionType(type, [i64], true)), args);
  const evaluate = (polynomial, at) =>
    polynomial.reduce(
      (sum, { coefficient, variables }) =>
        b.add(
          sum,
          variables.reduce((product, v) => b.mul(product, at[v] ?? int(0)), int(coefficient)),
        ),
      int(0),
    );
  const holds = (rows, at) => flow.all(rows.map((row) => b.icmp("sge", evaluate(fromRow(row), at), int(0))));
  const element = (array, subscripts) =>
    hook("private_element", ptr, [int(scop.arrays.indexOf(array)), int(subscripts.length), ...subscripts]);

  function run(statement, at) {
    const values = new Map();
    const address = ({ array, type, subscripts, offset, pointer }, writes) => {
      const known = subscripts.map((row) => (row ? evaluate(fromRow(row), at) : UNKNOWN));
      if (array.kind === "private") return element(array, known);
      const place = b.gep(i8, pointer ? values.get(pointer) : site.valueOf(array.base), [evaluate(offset, at)]);
      const facts = [
        scop.arrays.indexOf(array),
        Number(array.isWritten),
        Number(writes),
        module.dataLayout.storeSize(type),
        known.length,
      ];
      hook("accessed", voidType, [...facts.map(int), place, ...known]);
      return place;
    };
    const emit = (operation) => {
      const { kind, type, access } = operation;
      if (kind === "invariant") return site.valueOf(operation.value);
      if (kind === "index") return b.sextOrTrunc(evaluate(operation.polynomial, at), type);
      if (kind === "load") return b.load(type, address(access, false), { align: access.alignment });
      if (kind === "store")
        return b.store(values.get(operation.value), address(access, true), { align: access.alignment });
      if (kind === "select")
        return b.select(
          ...[operation.condition, operation.whenTrue, operation.whenFalse].map((operand) => values.get(operand)),
        );
      const copy = operation.instruction.clone();
      for (const [position, operand] of operation.operands.entries()) copy.setOperand(position, values.get(operand));
      b.block.append(copy);
      return copy;
    };
    for (const operation of statement.operations) {
      const unused = operation.kind === "store" ? [] : [constPoison(operation.type)];
      const guarded = () =>
        flow.when(values.get(operation.guard), unused, () => [emit(operation)].slice(0, unused.length))[0];
      values.set(operation, operation.guard ? guarded() : emit(operation));
    }
  }

  /** The counters from `first` up to `end` that a statement has in the next loop; none if the outer ones rule it out. */
  function range({ domain }, at) {
    const rows = domain.projectOut(at.length + 1, domain.dimension - at.length - 1).polyhedron.halfSpaces();
    const room = (row) => {
      const [value, divisor] = [evaluate(fromRow(row), at), int(Math.abs(row.at(-1)))];
      const sign = b.ashr(value, int(63));
      return b.xor(b.udiv(b.xor(value, sign), divisor), sign);
    };
    const [below, above] = [1, -1].map((sign) =>
      rows
        .filter((row) => row.at(-1) * sign > 0)
        .map(room)
        .reduce((x, y) => flow.least(x, y)),
    );
    const runs = holds(
      rows.filter((row) => row.at(-1) === 0),
      at,
    );
    return [b.select(runs, b.neg(below), int(2n ** 60n)), b.select(runs, b.add(above, int(1)), int(-(2n ** 60n)))];
  }

  function sequence(statements, at) {
    const depth = at.length - scop.parameters.length;
    for (let next = 0; next < statements.length; ) {
      const loop = statements[next].loops[depth];
      const members = loop ? statements.filter(({ loops }) => loops[depth] === loop) : [statements[next]];
      next += members.length;
      if (loop === undefined) flow.when(holds(members[0].domain.halfSpaces(), at), [], () => run(members[0], at) ?? []);
      else {
        const [first, end] = members
          .map((member) => range(member, at))
          .reduce((x, y) => [flow.least(x[0], y[0]), flow.greatest(x[1], y[1])]);
        flow.loop(first, end, [], (counter) => sequence(members, [...at, counter]) ?? []);
      }
    }
  }

  hook("scop_starts", voidType, [b.zext(holds(scop.context.halfSpaces(), site.parameters), i64)]);
  sequence(scop.statements, site.parameters);
  site.finish(new Map([...scop.results.values()].map((array) => [array, b.load(array.type, element(array, []))])));
}

/** The module with the SCoPs of its `noinline` functions replayed, and what was found in each. */
export function replayModule(text) {
  const module = parseModule(text);
  const found = new Map();
  for (const fn of module.functions) {
    if (fn.isDeclaration || !fn.attributes.has("noinline") || fn.attributes.has("optnone")) continue;
    canonicaliseLoops(fn);
    const { scops, rejected } = findScops(fn, functionAnalyses(fn));
    found.set(fn.name, { scops, rejected });
    for (const scop of scops) replay(scop);
    verifyFunction(fn);
  }
  return { ir: printModule(module), found };
}
