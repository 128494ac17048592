/**
 * Blocks a sweep that updates a whole square from its pivot row and column, as shortest paths and closures do
 * (Chowdhury and Ramachandran, "The cache-oblivious Gaussian elimination paradigm", 2006). The rows and columns of a
 * block of pivots need nothing from the rest, so they go first, and each pivot's are saved as they were before its
 * step and after it. Every other element then takes the block's steps in one go, reading the values that it would
 * have met. Nothing is assumed of the arithmetic.
 */
import {
  addConstant,
  combineRows,
  complementRow,
  composeRow,
  type Row,
  sequence,
  variableRow,
} from "../presburger/row.ts";
import type { Load, Operation, PrivateArray, Scop, SourceLoop, Statement, Store } from "../scop/model.ts";
import { accessesMemory, effectsOf, isWritable, neededBy, withOperations } from "../scop/operations.ts";
import { ZERO } from "../scop/polynomial.ts";
import { inBasis } from "./basis.ts";

/** A larger block leaves more of the work in its own rows and columns, which go one step at a time. */
const PIVOT_BLOCK = 16;

/** Which of the updated element's coordinates a load replaces by the pivot. */
type Pin = "row" | "column" | "both";
type Side = "before" | "after";
const SIDES: readonly Side[] = ["before", "after"];

/** The variables, with those of the last three loops replaced by the ones at these offsets from the first of them. */
function lastThreeAs({ domain: { dimension } }: Statement, offsets: readonly number[]): Row[] {
  const first = dimension - 3;
  return sequence(0, dimension).map((at) => variableRow(dimension, at < first ? at : first + offsets[at - first]));
}

/** Whether the last three loops have one range, which none of them moves. */
function isCube(statement: Statement): boolean {
  const { domain } = statement;
  const rows = domain.halfSpaces();
  const turned = domain.preimage(domain.dimension, lastThreeAs(statement, [1, 2, 0]));
  return rows.every((row) => row.slice(-3).filter((entry) => entry !== 0).length < 2 && turned.implies(row));
}

/** Whether a store has an element of its own for each row and column, whatever the pivot. */
function fillsSquare({ access }: Store): boolean {
  const moves = access.subscripts.map((row) => row?.slice(-3).map((entry) => Number(entry !== 0)) ?? []).map(String);
  const [byRow, byColumn] = ["0,1,0", "0,0,1"];
  return (
    [byRow, byColumn].every((move) => moves.includes(move)) &&
    moves.every((move) => [byRow, byColumn, "0,0,0"].includes(move))
  );
}

/** The loads of other elements than the updated one, if all are pivots' and can be made at any time. */
function pinsOf(statement: Statement): Map<Load, Pin> | undefined {
  const { operations, domain } = statement;
  const accesses = operations.filter(accessesMemory);
  const stores = accesses.filter((step) => step.kind === "store");
  if (accesses.some(({ access }) => access.array.kind === "private") || !stores.every(fillsSquare)) return undefined;
  const forms = { own: [0, 1, 2], row: [0, 0, 2], column: [0, 1, 0], both: [0, 0, 0] };
  const formOf = ({ access }: Load | Store): keyof typeof forms | undefined => {
    const element = stores.find((store) => store.access.array === access.array)?.access;
    if (element === undefined) return "own";
    return (["own", "row", "column", "both"] as const).find((form) => {
      const images = lastThreeAs(statement, forms[form]);
      const subscripts = element.subscripts.map((row) => row && composeRow(row, domain.dimension, images));
      return access.type === element.type && subscripts.join(";") === access.subscripts.join(";");
    });
  };
  const isPlain = (step: Operation): boolean =>
    step.kind === "load" ? !step.guard && !isWritable(step.access) : step.kind !== "compute" || step.speculatable;
  // Any access that is always made, and is not to the diagonal, shows that the whole square can be read.
  const isReadable = ({ access, guard }: Load): boolean =>
    (!guard || accesses.some((step) => step.access.array === access.array && !step.guard && formOf(step) !== "both")) &&
    neededBy(operations, access.pointer ? [access.pointer] : []).every(isPlain);
  const pins = new Map<Load, Pin>();
  for (const step of accesses) {
    const form = formOf(step);
    if (form === "own") continue;
    if (form === undefined || step.kind === "store" || !isReadable(step)) return undefined;
    pins.set(step, form);
  }
  return pins.size > 0 ? pins : undefined;
}

class Blocker {
  readonly saved = new Map<string, { load: Load; pin: Pin; side: Side; array: PrivateArray }>();
  /** The variable that counts blocks. The pivot, the row and the column follow it. */
  private readonly block: number;
  private readonly outer: readonly SourceLoop[];
  private readonly steps: SourceLoop;

  constructor(
    private readonly statement: Statement,
    private readonly pins: ReadonlyMap<Load, Pin>,
    private readonly size: number,
  ) {
    const { loops, domain } = statement;
    const pivots = loops[loops.length - 3];
    this.block = domain.dimension - 3;
    this.outer = [...loops.slice(0, -3), { name: `${pivots.name}_block`, loop: pivots.loop, isArranged: true }];
    this.steps = { ...pivots, isArranged: true };
  }

  /** How far a variable is past the start of the block. */
  private past(dimension: number, offset: number): Row {
    return combineRows(1, variableRow(dimension, this.block + offset), -this.size, variableRow(dimension, this.block));
  }

  private range(dimension: number, offset: number, side: Side | "within"): Row[] {
    const past = this.past(dimension, offset);
    const beyond = addConstant(past, -this.size);
    return { before: [complementRow(past)], within: [past, complementRow(beyond)], after: [beyond] }[side];
  }

  /** The code in a block, with its row and column at these offsets from the block's variable. */
  private placed(code: Statement, name: string, offsets: readonly number[], loops: readonly SourceLoop[]): Statement {
    const dimension = this.block + 1 + loops.length;
    const columns = [...sequence(0, this.block), ...[1, ...offsets].map((offset) => this.block + offset)];
    const moved = inBasis(
      code,
      columns.map((column) => variableRow(dimension, column)),
    );
    const domain = moved.domain.add([], this.range(dimension, 1, "within"));
    return { ...moved, name: `${code.name}_${name}`, loops: [...this.outer, ...loops], domain };
  }

  private part(name: string, pivots: SourceLoop, row: Side | "within", column?: Side | "within"): Statement {
    const loops = [pivots, ...this.statement.loops.slice(-2).map((loop) => ({ ...loop }))];
    const part = this.placed(this.statement, name, [2, 3], loops);
    const { dimension } = part.domain;
    const rows = [...this.range(dimension, 2, row), ...(column ? this.range(dimension, 3, column) : [])];
    return { ...part, domain: part.domain.add([], rows).simplify() };
  }

  /** The copy of a load's element, where the coordinate that is not pinned is the variable at `offset`. */
  private copyOf(load: Load, pin: Pin, side: Side, dimension: number, offset: number): Load["access"] {
    const order = <T>(step: T, free: T): T[] => ({ row: [step, free], column: [free, step], both: [step] })[pin];
    const { type } = load;
    const name = `${load.access.array.name}_${pin === "both" ? "pivot" : pin}_${side}`;
    const depth = this.outer.length;
    const array: PrivateArray = this.saved.get(name)?.array ?? {
      kind: "private",
      name,
      type,
      depth,
      extents: order(this.size, undefined),
      isResult: false,
    };
    this.saved.set(name, { load, pin, side, array });
    const copies = sequence(this.block + 1 - depth, depth).map((column) => variableRow(dimension, column));
    const free = variableRow(dimension, Math.min(this.block + offset, dimension - 1));
    return {
      array,
      type,
      alignment: 1,
      subscripts: [...copies, ...order(this.past(dimension, 1), free)],
      offset: ZERO,
    };
  }

  private quadrant(row: Side, column: Side): Statement {
    const part = this.part(`${row}_${column}`, { ...this.steps, isArranged: false }, row, column);
    const replacements = new Map<Operation, Operation>();
    for (const [load, pin] of this.pins) {
      const [side, offset] = pin === "column" ? [column, 2] : [row, 3];
      const access = this.copyOf(load, pin, side, part.domain.dimension, offset);
      const original = part.operations[this.statement.operations.indexOf(load)];
      replacements.set(original, { kind: "load", type: load.type, access });
    }
    const replaced = withOperations(part, undefined, undefined, replacements);
    return { ...replaced, operations: neededBy(replaced.operations, effectsOf(replaced)) };
  }

  private saving(load: Load, pin: Pin, side: Side): Statement {
    const { operations, loops } = this.statement;
    const { pointer } = load.access;
    const reading = [...neededBy(operations, pointer ? [pointer] : []), { ...load, guard: undefined }];
    const along = { row: [{ ...loops[loops.length - 1] }], column: [{ ...loops[loops.length - 2] }], both: [] }[pin];
    const offsets = { row: [1, 2], column: [2, 1], both: [1, 1] }[pin];
    const name = `${load.access.array.name}_${pin}_${side}`;
    const read = this.placed({ ...this.statement, operations: reading }, name, offsets, [this.steps, ...along]);
    const access = this.copyOf(load, pin, side, read.domain.dimension, 2);
    return {
      ...read,
      operations: [...read.operations, { kind: "store", access, value: read.operations[reading.length - 1] }],
    };
  }

  statements(): Statement[] {
    const quadrants = SIDES.flatMap((row) => SIDES.map((column) => this.quadrant(row, column)));
    const savings = (when: Side): Statement[] =>
      [...this.saved.values()].flatMap(({ load, pin, side }) => (side === when ? this.saving(load, pin, side) : []));
    return [
      ...savings("before"),
      this.part("above", this.steps, "before", "within"),
      this.part("rows", this.steps, "within"),
      this.part("below", this.steps, "after", "within"),
      ...savings("after"),
      ...quadrants,
    ];
  }
}

/** The same computation with its sweeps over pivots in blocks. */
export function withPivotBlocks(scop: Scop, size = PIVOT_BLOCK): Scop {
  const arrays = [...scop.arrays];
  const statements = scop.statements.flatMap((statement) => {
    const pivots = statement.loops.at(-3);
    const isAlone = scop.statements.every((other) => other === statement || !other.loops.some((one) => one === pivots));
    const pins = pivots && isAlone && isCube(statement) ? pinsOf(statement) : undefined;
    if (pins === undefined) return [statement];
    const blocker = new Blocker(statement, pins, size);
    const parts = blocker.statements();
    arrays.push(...[...blocker.saved.values()].map(({ array }) => array));
    return parts;
  });
  return arrays.length > scop.arrays.length ? { ...scop, statements, arrays } : scop;
}
