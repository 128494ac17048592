/**
 * Arrays of rows that a kernel makes for itself. All the rows are allocated at once and end to end, so that the loop
 * which makes and fills them is an ordinary nest:
 *
 *     const c = [];
 *     for (let i = 0; i < n; i++) { const row = new Float64Array(m); ...; c.push(row); }
 *
 * Until that loop ends `c` is unusable, but for the rows that it has been given. So no other name for it can go stale.
 */
import type { AnyNode, Expression, ForStatement, NewExpression } from "acorn";
import { ELEMENTS, type Element } from "../../runtime/elements.ts";
import { constantOf, literal, type Num } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import { isLoop, nodesUnder } from "../source.ts";
import { checkedLength, newArray, readElement } from "./arrays.ts";
import type { Emitter, Frame, JumpTarget } from "./emitter.ts";
import { evaluate, numberOf } from "./expressions.ts";
import { isSame } from "./merge.ts";
import { type ArrayValue, type Binding, type Blank, type JsValue, MIXED, type Unusable } from "./values.ts";

const UNFINISHED: Unusable = {
  kind: "unusable",
  problem: "is a plain array that is not given a new typed row in each iteration of one loop",
};

function innermostLoop(frame: Frame | undefined): JumpTarget | undefined {
  return frame && (frame.targets.findLast(({ kind }) => kind === "loop") ?? innermostLoop(frame.caller));
}

/** `[]`, or with a length `new Array(length)`. */
export const blankArray = (e: Emitter, length?: Num): Unusable => ({
  ...UNFINISHED,
  blank: { length: length && checkedLength(e, length), loop: innermostLoop(e.frame), isTaken: false },
});

/** A blank array is filled only once, so not in a loop that it was made before. */
export function takeBlank(e: Emitter, value: JsValue | undefined): Blank | undefined {
  const blank = value?.kind === "unusable" ? value.blank : undefined;
  if (blank === undefined || blank.isTaken || blank.loop !== innermostLoop(e.frame)) return undefined;
  blank.isTaken = true;
  return blank;
}

/** Whether an expression can be evaluated ahead of its time. */
export const isPlain = (root: AnyNode): boolean =>
  nodesUnder(root).every(({ type }) => /^(Identifier|Literal|(Member|Binary)Expression)$/.test(type));

export const elementMadeBy = (e: Emitter, Type: JsValue): Element =>
  (Type.kind === "builtin" ? ELEMENTS.get(Type.name) : undefined) ?? e.refuse("makes rows that are not typed arrays");

export function requireEqual(e: Emitter, x: Num, y: Num, problem: string): void {
  if (x.ir !== y.ir) e.guard(compare(e, "===", x, y), "fault", problem);
}

export const UNEVEN = "makes rows of different lengths";

/** `name.push(row)`, or `name[key] = row`. */
interface RowStore {
  readonly node: AnyNode;
  readonly name: string;
  readonly key: AnyNode | undefined;
  readonly row: AnyNode;
  readonly made: NewExpression;
}

function storeAt(node: AnyNode): Omit<RowStore, "made"> | undefined {
  const isCall = node.type === "CallExpression" && node.arguments.length === 1;
  const isAssignment = node.type === "AssignmentExpression" && node.operator === "=";
  const [target, row] = isCall ? [node.callee, node.arguments[0]] : isAssignment ? [node.left, node.right] : [];
  if (row === undefined || target?.type !== "MemberExpression" || target.object.type !== "Identifier") return undefined;
  const { object, property, computed } = target;
  const isPush = !computed && property.type === "Identifier" && property.name === "push";
  return (isCall ? isPush : computed)
    ? { node, name: object.name, key: isCall ? undefined : property, row }
    : undefined;
}

/** Those that run at most once in an iteration. */
function findStores(body: AnyNode): RowStore[] {
  const nodes = nodesUnder(body, isLoop);
  const originOf = (row: AnyNode): AnyNode => {
    const declarator = nodes.find(
      (node) =>
        node.type === "VariableDeclarator" &&
        node.id.type === "Identifier" &&
        row.type === "Identifier" &&
        node.id.name === row.name,
    );
    return (declarator?.type === "VariableDeclarator" && declarator.init) || row;
  };
  return nodes.flatMap((node) => {
    const store = storeAt(node);
    const made = store && nodesUnder(originOf(store.row)).find((part) => part.type === "NewExpression");
    return store && made?.arguments.length === 1 && [made.callee, ...made.arguments].every(isPlain)
      ? [{ ...store, made }]
      : [];
  });
}

function incrementedBy(update: ForStatement["update"]): string | undefined {
  let target: AnyNode | undefined;
  if (update?.type === "UpdateExpression" && update.operator === "++") target = update.argument;
  if (update?.type === "AssignmentExpression" && update.operator === "+=" && update.right.type === "Literal")
    target = update.right.value === 1 ? update.left : undefined;
  return target?.type === "Identifier" ? target.name : undefined;
}

const stores = new WeakMap<AnyNode, readonly RowStore[]>();

interface Table {
  readonly store: RowStore;
  readonly binding: Binding;
  readonly rows: ArrayValue;
  readonly width: Num;
}

/** A loop that counts from 0 and gives each of some blank arrays one row at a time. */
export class RowLoop {
  private readonly tables: Table[];
  private readonly end: Num;
  private index: Num = literal(0);
  /** What each table's variable must hold when an iteration ends. */
  private readonly completed = new Map<Table, JsValue>();

  /** Undefined for any other loop. Its initialiser must have run. */
  static of(e: Emitter, { test, update, body }: ForStatement): RowLoop | undefined {
    if (test?.type !== "BinaryExpression" || !/^<=?$/.test(test.operator) || test.left.type !== "Identifier")
      return undefined;
    const counter = e.scope.find(test.left.name);
    const start = counter && e.variables.get(counter);
    if (!counter || start?.kind !== "number" || constantOf(start) !== 0) return undefined;
    const found = stores.get(body) ?? findStores(body);
    stores.set(body, found);
    if (incrementedBy(update) !== counter.name || !isPlain(test.right)) return undefined;
    const taken = found.flatMap((store) => {
      const binding = e.scope.find(store.name);
      const blank = binding && takeBlank(e, e.variables.get(binding));
      return blank ? [{ store, binding, blank }] : [];
    });
    return taken.length > 0 ? new RowLoop(e, counter, test.right, test.operator === "<=", taken) : undefined;
  }

  private constructor(
    private readonly e: Emitter,
    private readonly counter: Binding,
    private readonly bound: Expression,
    isInclusive: boolean,
    taken: readonly { store: RowStore; binding: Binding; blank: Blank }[],
  ) {
    this.end = numberOf(e, evaluate(e, bound));
    const count = applyOperator(e, "+", this.end, literal(Number(isInclusive)));
    this.tables = taken.map(({ store, binding, blank }) =>
      e.at(store.made, () => {
        if (blank.length && !store.key) e.refuse("is pushed after holes");
        if (blank.length) requireEqual(e, blank.length, count, "makes fewer or more rows than the array has room for");
        const element = elementMadeBy(e, evaluate(e, store.made.callee));
        const width = checkedLength(e, numberOf(e, evaluate(e, store.made.arguments[0])));
        return { store, binding, width, rows: newArray(e, element, count, width) };
      }),
    );
    this.showAll();
  }

  private get position(): Num {
    return numberOf(this.e, this.e.variables.get(this.counter) ?? MIXED);
  }

  private showAll(): void {
    for (const { binding, rows } of this.tables) this.e.variables.set(binding, rows);
  }

  private show({ binding, rows }: Table, length: Num): JsValue {
    const value = { ...UNFINISHED, rowsSoFar: { ...rows, length } };
    this.e.variables.set(binding, value);
    return value;
  }

  beforeTest(): void {
    requireEqual(this.e, numberOf(this.e, evaluate(this.e, this.bound)), this.end, "has a bound that changes");
  }

  enter(): void {
    const { e } = this;
    this.index = this.position;
    this.completed.clear();
    for (const table of this.tables) {
      const { store, binding, rows, width } = table;
      const before = this.show(table, this.index);
      let row: JsValue | undefined;
      e.meanings.set(store.made, () => {
        if (elementMadeBy(e, evaluate(e, store.made.callee)) !== rows.element) e.refuse("makes rows of several types");
        requireEqual(e, numberOf(e, evaluate(e, store.made.arguments[0])), width, UNEVEN);
        row = readElement(e, rows, this.index);
        return row;
      });
      e.meanings.set(store.node, () => {
        const isIntact = (): boolean => e.scope.find(store.name) === binding && e.variables.get(binding) === before;
        const isNext = isIntact() && (store.key === undefined || isSame(evaluate(e, store.key), this.index));
        const value = evaluate(e, store.row);
        if (!isNext || value !== row || !isIntact()) e.refuse("does not store a new row at the loop's counter");
        const length = applyOperator(e, "+", this.index, literal(1));
        this.completed.set(table, this.show(table, length));
        return store.key ? value : length;
      });
    }
  }

  /** Checks that the iteration has done its part. One that breaks has not, and leaves the arrays unusable. */
  beforeUpdate(): void {
    const { e, tables, index } = this;
    if (
      !isSame(this.position, index) ||
      tables.some((table) => e.variables.get(table.binding) !== this.completed.get(table))
    )
      e.refuse("does not make one row in each iteration");
    this.showAll();
  }

  finish(): void {
    for (const { store } of this.tables) for (const node of [store.made, store.node]) this.e.meanings.delete(node);
  }
}
