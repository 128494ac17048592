/**
 * Makes one statement of each run of neighbours in a twin's model, and one select of each nest of selects that
 * mostly keep an old value. A twin is never reordered, so it has no use for small statements, and in lanes each select
 * is a blend.
 */
import { constBool, i1 } from "../../ir/index.ts";
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import type { Access, Operation, Scop, ScopArray, Statement, Store } from "../model.ts";
import { effectsOf, inputsOf, neededBy, withInputs } from "../operations.ts";
import { polynomialKey } from "../polynomial.ts";
import { signatureOf } from "../values/invariants.ts";
import { assuming, type Fact } from "./conditions.ts";

const isPoison = (operation: Operation): boolean => operation.kind === "invariant" && operation.value.kind === "poison";
const isScalar = ({ array }: Access): boolean => array.kind === "private" && array.extents.length === 0;

/** The operations of one new statement, each made once. */
class Line {
  readonly operations: Operation[] = [];
  private readonly numbers = new Map<unknown, number>();
  private readonly made = new Map<string, Operation>();
  private readonly lastStores = new Map<ScopArray, Store>();

  /** A scalar of `assignedOnce` means nothing where the guard of its store is false. */
  constructor(private readonly assignedOnce: ReadonlySet<ScopArray>) {}

  private numberOf(part: unknown): number {
    return this.numbers.get(part) ?? this.numbers.set(part, this.numbers.size).size - 1;
  }

  /** Beside its inputs. No two effects are alike. */
  private detailsOf(operation: Operation): unknown[] {
    if (operation.kind === "select") return [];
    if (operation.kind === "invariant") return [operation.value];
    if (operation.kind === "index") return [operation.type, polynomialKey(operation.polynomial)];
    if (operation.kind === "load") {
      const { array, type, offset, subscripts } = operation.access;
      return [array, type, polynomialKey(offset), subscripts.join(";"), this.lastStores.get(array), !operation.guard];
    }
    if (operation.kind === "store" || !operation.speculatable) return [operation];
    const { instruction } = operation;
    return [signatureOf(instruction), instruction.flags, instruction.opcode === "call" && instruction.callee];
  }

  private once(operation: Operation): Operation {
    const parts = [operation.kind, ...this.detailsOf(operation), ...inputsOf(operation)];
    const key = parts.map((part) => this.numberOf(part)).join();
    const known = this.made.get(key);
    if (known !== undefined) return known;
    this.made.set(key, operation);
    this.operations.push(operation);
    return operation;
  }

  private conjunction(facts: readonly Fact[]): Operation {
    const [no, yes] = [false, true].map((truth) => this.once({ kind: "invariant", type: i1, value: constBool(truth) }));
    const choice = (condition: Operation, whenTrue: Operation, whenFalse: Operation): Operation =>
      this.once({ kind: "select", type: i1, condition, whenTrue, whenFalse });
    return facts
      .map(({ condition, holds }) => (holds ? condition : choice(condition, no, yes)))
      .reduce((all, next) => choice(all, next, no));
  }

  private select(operation: Extract<Operation, { kind: "select" }>): Operation {
    const { condition, whenTrue, whenFalse, type } = operation;
    if (isPoison(whenFalse) || whenTrue === whenFalse) return whenTrue;
    if (isPoison(whenTrue)) return whenFalse;
    for (const holds of type === i1 ? [] : [true, false]) {
      const [inner, old] = holds ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
      if (inner.kind !== "select" || (inner.whenTrue !== old && inner.whenFalse !== old)) continue;
      const changes = inner.whenFalse === old;
      const both = this.conjunction(assuming(assuming([], condition, holds), inner.condition, changes));
      const fresh = changes ? inner.whenTrue : inner.whenFalse;
      return this.once({ kind: "select", type, condition: both, whenTrue: fresh, whenFalse: old });
    }
    return this.once(operation);
  }

  private add(operation: Operation): Operation {
    if (operation.kind === "select") return this.select(operation);
    if (operation.kind === "store") {
      if (!isScalar(operation.access) || !isPoison(operation.value)) {
        this.lastStores.set(operation.access.array, operation);
        this.once(operation);
      }
      return operation;
    }
    const store =
      operation.kind === "load" && isScalar(operation.access) && this.lastStores.get(operation.access.array);
    return store && (!store.guard || this.assignedOnce.has(store.access.array)) ? store.value : this.once(operation);
  }

  append({ operations }: Statement): void {
    const copies = new Map<Operation, Operation>();
    for (const operation of operations)
      copies.set(operation, this.add(withInputs(operation, (input) => copies.get(input) ?? input)));
  }
}

const spellingOf = ({ equalities, inequalities }: Polyhedron): string =>
  [equalities, inequalities].map((rows) => rows.map(String).sort().join(";")).join("|");

function runsOf(statements: readonly Statement[]): Statement[][] {
  const runs: Statement[][] = [];
  for (const [at, statement] of statements.entries()) {
    const last = statements[at - 1];
    const continues =
      at > 0 &&
      last.loops.at(-1) === statement.loops.at(-1) &&
      spellingOf(last.domain) === spellingOf(statement.domain);
    if (continues) runs[runs.length - 1].push(statement);
    else runs.push([statement]);
  }
  return runs;
}

function arraysOf(statements: readonly Statement[], kind: "load" | "store"): ScopArray[] {
  return statements.flatMap(({ operations }) =>
    operations.flatMap((operation) => (operation.kind === kind ? operation.access.array : [])),
  );
}

export function straighten(scop: Scop): Scop {
  const stored = arraysOf(scop.statements, "store");
  const assignedOnce = new Set(stored.filter((array) => stored.indexOf(array) === stored.lastIndexOf(array)));
  const pruned = (statement: Statement, isWanted: (effect: Operation) => boolean = () => true): Statement => ({
    ...statement,
    operations: neededBy(statement.operations, effectsOf(statement).filter(isWanted)),
  });
  const joined = runsOf(scop.statements).map((run) => {
    const line = new Line(assignedOnce);
    for (const statement of run) line.append(statement);
    return pruned({ ...run[0], operations: line.operations });
  });
  const read = new Set(arraysOf(joined, "load"));
  const isDead = (array: ScopArray): boolean =>
    array.kind === "private" && !array.isResult && !array.isErrno && !read.has(array);
  const statements = joined
    .map((statement) => pruned(statement, (effect) => effect.kind !== "store" || !isDead(effect.access.array)))
    .filter(({ operations }) => operations.length > 0);
  return { ...scop, statements };
}
