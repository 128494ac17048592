import { readdirSync } from "node:fs";
import { join } from "node:path";
import { PassManager, parseModule } from "../../src/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { negateRow, sequence } from "../../src/presburger/row.ts";
import { IntegerSet, PiecewiseAffine, Polyhedron, QuasiAffine, type Row, Space, Tuple } from "../../src/presburger.ts";
import { stepsSpent } from "../../src/support/budget.ts";
import { unoptimisedIR } from "../../src/toolchain/unoptimised-ir.ts";
import type { Case } from "./case.ts";

/** Of each kind of call, this many are kept, evenly spaced. */
const SAMPLE_SIZE = 400;

const text = (polyhedron: Polyhedron): string =>
  String(IntegerSet.fromPolyhedra(Space.set([], Tuple.of(polyhedron.dimension)), [polyhedron]));

/** Without its tableau or point. It is simplified, as isl's reader simplifies. */
const fresh = ({ dimension, equalities, inequalities }: Polyhedron): Polyhedron =>
  Polyhedron.of(dimension, equalities, inequalities).simplify();

function caseOf(method: string, target: Polyhedron, operand: string[], ...args: unknown[]): Case {
  return {
    request: [`polyhedron.${method}`, text(target), ...operand],
    prepare() {
      const [own, ...rest] = [target, ...args].map((value) => (value instanceof Polyhedron ? fresh(value) : value));
      return () => own[method](...rest);
    },
  };
}

/** For each method that does real work, the same call as both libraries can make it. */
const REPLAYS = {
  sample: (target: Polyhedron) => caseOf("isEmpty", target, []),
  counterexample: (target: Polyhedron, row: Row) =>
    caseOf("implies", target, [text(Polyhedron.of(target.dimension, [], [row]))], row),
  minimum(target: Polyhedron, row: Row) {
    const form = PiecewiseAffine.of(new Space([], Tuple.of(target.dimension), Tuple.of(1)), [
      QuasiAffine.fromRow(negateRow(row)),
    ]);
    return caseOf("maximum", target, [String(form)], negateRow(row));
  },
  lexMin: (target: Polyhedron) => caseOf("lexMin", target, []),
  removeRedundant: (target: Polyhedron) => caseOf("removeRedundant", target, []),
  gist: (target: Polyhedron, context: Polyhedron) => caseOf("gist", target, [text(context)], context),
  eliminate(target: Polyhedron, variables: number[]) {
    const all = sequence(0, target.dimension);
    const order = [...new Set([...variables, ...all])];
    const moved = target.remap(
      target.dimension,
      all.map((v) => order.indexOf(v)),
    );
    return caseOf("eliminate", moved, [String(variables.length)], sequence(0, variables.length));
  },
};

/** The outermost calls during `work` that were not answered from memory, by method. */
function record(work: () => void): (() => Case)[][] {
  let depth = 0;
  const spies = Object.entries(REPLAYS).map(([method, replay]) => {
    const original = Polyhedron.prototype[method];
    const calls: (() => Case)[] = [];
    Polyhedron.prototype[method] = function (this: Polyhedron, operand: never) {
      const before = stepsSpent();
      depth++;
      try {
        return original.call(this, operand);
      } finally {
        if (--depth === 0 && stepsSpent() > before) calls.push(() => replay(this, operand));
      }
    };
    return { method, original, calls };
  });
  work();
  for (const { method, original } of spies) Polyhedron.prototype[method] = original;
  return spies.map(({ calls }) => calls);
}

/** What the loop optimiser asks of polyhedra while it compiles every third C kernel in `folder`. */
export async function optimiserCases(folder: string): Promise<Case[]> {
  const sources = readdirSync(folder)
    .filter((file) => file.endsWith(".c"))
    .sort()
    .filter((_, n) => n % 3 === 0);
  const modules = await unoptimisedIR([
    "-march=native",
    "-fno-math-errno",
    ...sources.map((file) => join(folder, file)),
  ]);
  const recorded = record(() => {
    for (const { ir } of modules) new PassManager().add(optimiseLoops()).run(parseModule(ir));
  });
  return recorded.flatMap((calls) =>
    calls.filter((_, n) => n % Math.ceil(calls.length / SAMPLE_SIZE) === 0).map((call) => call()),
  );
}
