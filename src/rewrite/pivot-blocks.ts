/**
 * Blocks a sweep that updates a table from its pivot row and column, as shortest paths and closures do (Chowdhury and
 * Ramachandran, "The cache-oblivious Gaussian elimination paradigm", 2006). It splits the domain at a block of pivots,
 * and expands what the pivots hand on. The block's rows and columns need nothing from the rest, so they go first, and
 * each pivot's are saved as they were before its step and after it. Every other element then takes the block's steps
 * in one go, reading the values that it would have met. Nothing is assumed of the arithmetic.
 */
import { addConstant, combineRows, complementRow, type Row, sequence, variableRow } from "../presburger/row.ts";
import type { Access, Load, Operation, PrivateArray, Scop, SourceLoop, Statement } from "../scop/model.ts";
import { effectsOf, neededBy, withOperations } from "../scop/operations.ts";
import { inBasis } from "./basis.ts";
import { expanded, ownCopy } from "./expand.ts";
import { type Pin, type Sweep, sweepAround } from "./pivot-sweeps.ts";

/** A larger block leaves more of the work in its own rows and columns, which go one step at a time. */
const PIVOT_BLOCK = 16;

type Side = "before" | "after";
const SIDES: readonly Side[] = ["before", "after"];

/** A row, a column or a pivot that is read on one side of its step. */
interface Saved {
  readonly statement: Statement;
  readonly load: Load;
  readonly pin: Pin;
  readonly side: Side;
}

/** The variables of its statements are the outer ones, then the block, the pivot, the row and the column. */
class Blocker {
  readonly arrays = new Map<string, PrivateArray>();
  private readonly saved = new Map<string, Saved>();
  private readonly block: number;
  private readonly outer: readonly SourceLoop[];
  private readonly steps: SourceLoop;

  constructor(
    private readonly sweep: Sweep,
    private readonly size: number,
  ) {
    const [{ loops, domain }] = sweep.cells;
    const pivots = loops[loops.length - 3];
    this.block = domain.dimension - 3;
    this.outer = [...loops.slice(0, -3), { name: `${pivots.name}_block`, loop: pivots.loop, isArranged: true }];
    this.steps = { ...pivots, isArranged: true };
  }

  /** How far the variable at `offset` from the block's is past the start of the block. */
  private past(dimension: number, offset: number): Row {
    return combineRows(1, variableRow(dimension, this.block + offset), -this.size, variableRow(dimension, this.block));
  }

  private range(dimension: number, offset: number, side: Side | "within"): Row[] {
    const past = this.past(dimension, offset);
    const beyond = addConstant(past, -this.size);
    return { before: [complementRow(past)], within: [past, complementRow(beyond)], after: [beyond] }[side];
  }

  /** The block's copy of a row, a column or a pivot. The coordinate that is not pinned is the variable at `offset`. */
  private copyOf(
    of: Access,
    name: string,
    pin: Pin,
    statement: Pick<Statement, "domain" | "loops">,
    offset: number,
  ): Access {
    const { dimension } = statement.domain;
    const order = <T>(step: T, free: () => T): T[] =>
      pin === "both" ? [step] : pin === "row" ? [step, free()] : [free(), step];
    const array =
      this.arrays.get(name) ??
      expanded(
        name,
        of.type,
        this.outer.length,
        order<number | undefined>(this.size, () => undefined),
      );
    this.arrays.set(name, array);
    return ownCopy(
      array,
      statement,
      order(this.past(dimension, 1), () => variableRow(dimension, this.block + offset)),
    );
  }

  /** The code inside the loop over blocks. */
  private placed(code: Statement, name: string, loops: readonly SourceLoop[]): Statement {
    const dimension = code.domain.dimension + 1;
    const columns = sequence(0, dimension).filter((column) => column !== this.block);
    const moved = inBasis(
      code,
      columns.map((column) => variableRow(dimension, column)),
    );
    const domain = moved.domain.add([], this.range(dimension, 1, "within"));
    const placed = {
      ...moved,
      name: `${code.name}_${name}`,
      loops: [...this.outer, ...loops.slice(0, dimension - this.block - 1)],
      domain,
    };
    // A scalar of the row is kept for the whole block, as a column is.
    return withOperations(placed, (access) =>
      this.sweep.scalars.has(access.array)
        ? this.copyOf(access, `${access.array.name}_of_row`, "column", placed, 2)
        : access,
    );
  }

  private part(
    code: readonly Statement[],
    name: string,
    pivots: SourceLoop,
    ...sides: (Side | "within")[]
  ): Statement[] {
    const loops = [pivots, ...this.sweep.cells[0].loops.slice(-2).map((loop) => ({ ...loop }))];
    return code.map((statement) => {
      const part = this.placed(statement, name, loops);
      const { dimension } = part.domain;
      const rows = sides
        .slice(0, dimension - this.block - 2)
        .flatMap((side, at) => this.range(dimension, 2 + at, side));
      return { ...part, domain: part.domain.add([], rows).simplify() };
    });
  }

  private quadrant(row: Side, column: Side): Statement[] {
    const { cells, pins } = this.sweep;
    const parts = this.part(cells, `${row}_${column}`, { ...this.steps, isArranged: false }, row, column);
    return parts.flatMap((part, at) => {
      if (part.domain.isEmpty()) return [];
      const statement = cells[at];
      const replacements = new Map<Operation, Operation>();
      for (const [position, load] of statement.operations.entries()) {
        const pin = pins.get(load);
        if (pin === undefined || load.kind !== "load") continue;
        const [side, offset] = pin === "column" ? [column, 2] : [row, 3];
        const saved = { statement, load, pin, side };
        this.saved.set(`${statement.name} ${nameOf(saved)}`, saved);
        const access = this.copyOf(load.access, nameOf(saved), pin, part, offset);
        replacements.set(part.operations[position], { kind: "load", type: load.type, access });
      }
      const replaced = withOperations(part, undefined, undefined, replacements);
      return { ...replaced, operations: neededBy(replaced.operations, effectsOf(replaced)) };
    });
  }

  private saving(saved: Saved): Statement {
    const { statement, load, pin } = saved;
    const { pointer } = load.access;
    const operations = [...neededBy(statement.operations, pointer ? [pointer] : []), { ...load, guard: undefined }];
    const kept: number[] = { row: [2], column: [1], both: [] }[pin];
    const dimension = this.block + 1 + kept.length;
    const dropped = [1, 2].filter((offset) => !kept.includes(offset)).map((offset) => this.block + offset);
    const domain = statement.domain.eliminate(dropped).polyhedron;
    // The dropped counters are in no subscript of the load, so any variable can stand for them.
    const images = sequence(0, this.block + 3).map((at) => variableRow(dimension, Math.min(at, dimension - 1)));
    const reading = inBasis({ ...statement, operations, domain }, images);
    const along = kept.map((offset) => ({ ...statement.loops[statement.loops.length - 3 + offset] }));
    const read = this.placed(reading, nameOf(saved), [this.steps, ...along]);
    const access = this.copyOf(load.access, nameOf(saved), pin, read, 2);
    return {
      ...read,
      operations: [...read.operations, { kind: "store", access, value: read.operations[operations.length - 1] }],
    };
  }

  statements(): Statement[] {
    const { statements } = this.sweep;
    const quadrants = SIDES.flatMap((row) => SIDES.flatMap((column) => this.quadrant(row, column)));
    const savings = (when: Side): Statement[] =>
      [...this.saved.values()].flatMap((saved) => (saved.side === when ? this.saving(saved) : []));
    const strips = [
      ...this.part(statements, "above", this.steps, "before", "within"),
      ...this.part(statements, "rows", this.steps, "within"),
      ...this.part(statements, "below", this.steps, "after", "within"),
    ];
    return [
      ...savings("before"),
      ...strips.filter(({ domain }) => !domain.isEmpty()),
      ...savings("after"),
      ...quadrants,
    ];
  }
}

function nameOf({ load, pin, side }: Saved): string {
  return `${load.access.array.name}_${pin === "both" ? "pivot" : pin}_${side}`;
}

/** The same computation with its sweeps over pivots in blocks. */
export function withPivotBlocks(scop: Scop, size = PIVOT_BLOCK): Scop {
  let current = scop;
  for (const pivots of new Set(scop.statements.flatMap(({ loops }) => loops.at(-3) ?? []))) {
    const sweep = sweepAround(current, pivots);
    if (sweep === undefined) continue;
    const blocker = new Blocker(sweep, size);
    const first = current.statements.indexOf(sweep.statements[0]);
    const statements = current.statements.toSpliced(first, sweep.statements.length, ...blocker.statements());
    const kept = current.arrays.filter((array) => !sweep.scalars.has(array));
    current = { ...scop, statements, arrays: [...kept, ...blocker.arrays.values()] };
  }
  return current;
}
