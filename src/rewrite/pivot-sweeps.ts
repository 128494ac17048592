/** What must hold of a loop over pivots for `pivot-blocks.ts` to keep every value that its statements read. */
import { composeRow, type Row, sequence, variableRow } from "../presburger/row.ts";
import type { Load, Operation, Scop, ScopArray, SourceLoop, Statement, Store } from "../scop/model.ts";
import { accessesMemory, isWritable, neededBy } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";

/** Which of the updated element's coordinates a load replaces by the pivot. */
export type Pin = "row" | "column" | "both";

export interface Sweep {
  /** All that the loop holds. They share a loop over rows, in which those that set scalars stand before the cells. */
  readonly statements: readonly Statement[];
  /** The statements that share a loop over columns, and update their own element from it and the pivots'. */
  readonly cells: readonly Statement[];
  readonly scalars: ReadonlySet<ScopArray>;
  /** The cells' loads of other elements than their own. */
  readonly pins: ReadonlyMap<Operation, Pin>;
}

/** The offsets from the pivot's variable that stand for the pivot, the row and the column. */
const FORMS = { own: [0, 1, 2], row: [0, 0, 2], column: [0, 1, 0], both: [0, 0, 0] };
type Position = keyof typeof FORMS;

/** The variables up to a cell's, with the last three replaced by those at these offsets from the first of them. */
function lastThreeAs(pivot: number, dimension: number, offsets: readonly number[]): Row[] {
  return sequence(0, pivot + 3).map((at) => variableRow(dimension, at < pivot ? at : pivot + offsets[at - pivot]));
}

/** Whether the last three loops have one range, which none of them moves. */
function isCube({ domain }: Statement): boolean {
  const turned = domain.preimage(domain.dimension, lastThreeAs(domain.dimension - 3, domain.dimension, [1, 2, 0]));
  return domain.halfSpaces().every((row) => row.slice(-3).filter(Boolean).length < 2 && turned.implies(row));
}

/** Whether a store has an element of its own for each row and column, whatever the pivot. */
function fillsTable({ access }: Store): boolean {
  const moves = access.subscripts.map((row) => row?.slice(-3).map((entry) => Number(entry !== 0)) ?? []).map(String);
  const [byRow, byColumn] = ["0,1,0", "0,0,1"];
  return (
    access.array.kind === "memory" &&
    [byRow, byColumn].every((move) => moves.includes(move)) &&
    moves.every((move) => [byRow, byColumn, "0,0,0"].includes(move))
  );
}

function isPlain(step: Operation): boolean {
  return step.kind === "load" ? !step.guard && !isWritable(step.access) : step.kind !== "compute" || step.speculatable;
}

class Examiner {
  private readonly stores: Store[];

  /** `pivot` is the pivot's variable. */
  constructor(
    cells: readonly Statement[],
    private readonly pivot: number,
  ) {
    this.stores = cells.flatMap(({ operations }) => operations.filter((step) => step.kind === "store"));
  }

  get fillsTables(): boolean {
    return this.stores.every(fillsTable);
  }

  /** What no cell writes counts as its own. */
  formOf({ domain: { dimension } }: Statement, { access }: Load | Store): Position | undefined {
    const element = this.stores.find((store) => store.access.array === access.array)?.access;
    if (element === undefined) return "own";
    const forms = (["own", "row", "column", "both"] as const).filter(
      (form) => this.pivot + Math.max(...FORMS[form]) < dimension,
    );
    return forms.find((form) => {
      const images = lastThreeAs(this.pivot, dimension, FORMS[form]);
      const subscripts = element.subscripts.map((row) => row && composeRow(row, dimension, images));
      return access.type === element.type && subscripts.join(";") === access.subscripts.join(";");
    });
  }

  /** Whether all that the load reads in one step can be read beforehand, by a loop that has only its free coordinate. */
  isSaveable(cell: Statement, { access, guard }: Load, pin: Pin): boolean {
    const { operations, domain } = cell;
    const dropped = { row: [1], column: [2], both: [1, 2] }[pin].map((offset) => this.pivot + offset);
    const address = neededBy(operations, access.pointer ? [access.pointer] : []);
    const polynomials = [
      access.offset,
      ...address.flatMap((step) =>
        step.kind === "load" ? [step.access.offset] : step.kind === "index" ? [step.polynomial] : [],
      ),
    ];
    // Any access that is always made, and is not to the diagonal, shows that the whole square can be read.
    const coversSquare = (step: Load | Store): boolean =>
      step.access.array === access.array && !step.guard && this.formOf(cell, step) !== "both";
    return (
      (!guard || (isCube(cell) && operations.filter(accessesMemory).some(coversSquare))) &&
      address.every(isPlain) &&
      !polynomials.some((polynomial) => dropped.some((column) => involves(polynomial, column))) &&
      domain.eliminate(dropped).exact
    );
  }
}

export function sweepAround({ statements: all, parameters }: Scop, pivots: SourceLoop): Sweep | undefined {
  const statements = all.filter(({ loops }) => loops.includes(pivots));
  const level = statements[0]?.loops.indexOf(pivots);
  const first = statements.findIndex(({ loops }) => loops.length > level + 2);
  if (first < 0) return undefined;
  const [setters, cells] = [statements.slice(0, first), statements.slice(first)];
  const isIn = ({ loops }: Statement, depth: number): boolean =>
    loops.length === depth && loops[depth - 1] === cells[0].loops[depth - 1];
  if (!setters.every((one) => isIn(one, level + 2)) || !cells.every((one) => isIn(one, level + 3))) return undefined;
  const pivot = parameters.length + level;
  // Where the rows shrink as the pivots advance, the planner has a better way.
  const shrinks = (row: Row): boolean => row[pivot + 1] !== 0 && row.slice(pivot + 2).some(Boolean);
  const examiner = new Examiner(cells, pivot);
  if (!examiner.fillsTables || cells.some(({ domain }) => domain.halfSpaces().some(shrinks))) return undefined;
  const scalars = new Set(
    setters.flatMap(({ operations }) => operations.flatMap((step) => (step.kind === "store" ? step.access.array : []))),
  );
  const isRowScalar = (array: ScopArray): boolean =>
    array.kind === "private" && array.depth === level + 2 && array.extents.length === 0;
  if (![...scalars].every(isRowScalar)) return undefined;
  const pins = new Map<Operation, Pin>();
  for (const statement of statements)
    for (const step of statement.operations.filter(accessesMemory)) {
      const form = examiner.formOf(statement, step);
      if (form === undefined || (step.access.array.kind === "private" && !scalars.has(step.access.array)))
        return undefined;
      if (form === "own" || setters.includes(statement)) continue;
      if (step.kind === "store" || !examiner.isSaveable(statement, step, form)) return undefined;
      pins.set(step, form);
    }
  return pins.size > 0 ? { statements, cells, scalars, pins } : undefined;
}
