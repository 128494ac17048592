/**
 * The loops of a user's tree, each with an affine form for each part, which is what a plan is made of.
 *
 * A member may have floors in it. One that is a single floor is a tile loop, and that floor is from then on a form of
 * the loop's variable: under `floor(i/32)`, the member `i mod 32` is `i - 32*c0`. Any other floor has to become one
 * more counter of its statement, with a loop of its own that runs once.
 */
import { abs, exactDiv, gcd, type Int, mul, neg, sub } from "../presburger/int.ts";
import {
  addConstant,
  combineRows,
  composeRow,
  divideRow,
  lastVariable,
  padRow,
  type Row,
  rowGcd,
  scaleRow,
  sequence,
  variableRow,
} from "../presburger/row.ts";
import type { ScheduleNode } from "../schedule/tree/nodes.ts";
import type { Marks } from "./marks.ts";
import type { Part } from "./parts.ts";
import { ScheduleError } from "./schedule-error.ts";

/** A part on its way down the tree. Its rows are over the part's variables and then the loops around it. */
export class Strand {
  /** Whether some floor is needed before a tile loop has given it. */
  needsFloors = false;
  readonly firstFloor: number;
  private readonly dimension: number;
  /** Each variable in terms of those that are left. */
  private readonly images: Row[];

  constructor(readonly part: Part) {
    this.firstFloor = part.statement.domain.dimension;
    // A level makes two loops if it is packed.
    this.dimension = part.domain.dimension + 2 * part.levels.length;
    this.images = sequence(0, this.dimension).map((variable) => variableRow(this.dimension, variable));
  }

  resolved(row: Row): Row {
    return composeRow(padRow(row, this.dimension), this.dimension, this.images);
  }

  floorsIn(row: Row): number[] {
    return sequence(this.firstFloor, this.part.floors.length).filter((variable) => row[variable + 1] !== 0);
  }

  /** The row as `floor(numerator / size)` with no floor inside, if it can be. */
  asQuotient(row: Row): { numerator: Row; size: Int } | undefined {
    const [variable, ...others] = this.floorsIn(row);
    if (variable === undefined) return { numerator: row, size: 1 };
    const sign = row[variable + 1];
    const { numerator, denominator: size } = this.part.floors[variable - this.firstFloor];
    const inner = this.resolved(numerator);
    if (others.length > 0 || abs(sign) !== 1 || this.floorsIn(inner).length > 0) return undefined;
    const sum = combineRows(size, row.with(variable + 1, 0), sign, inner);
    return { numerator: sign === 1 ? sum : addConstant(sum, sub(size, 1)), size };
  }

  /** Notes that the loop at `depth` has the value `row`, which has at most one floor, and that one unscaled. */
  learn(row: Row, depth: number): void {
    const loop = variableRow(this.dimension, this.part.domain.dimension + depth);
    for (const variable of this.floorsIn(row))
      this.images[variable] = combineRows(row[variable + 1], loop, neg(row[variable + 1]), row.with(variable + 1, 0));
  }

  use(row: Row): Row {
    this.needsFloors ||= this.floorsIn(row).length > 0;
    return row;
  }
}

export interface OutlineLoop {
  readonly kind: "loop";
  readonly node: ScheduleNode;
  readonly strands: readonly Strand[];
  readonly rows: readonly Row[];
  /** Set for a loop over tiles of the rows' values. */
  readonly tileSize?: number | undefined;
  /** Set for the loop that packs, which runs along these lanes. */
  readonly packsFor?: OutlineLoop;
  readonly marks: Marks;
  readonly body: Outline;
}

export type Outline =
  | OutlineLoop
  | { readonly kind: "sequence"; readonly children: readonly Outline[] }
  /** The parts of one statement, and the constraints of each. */
  | { readonly kind: "leaf"; readonly strands: readonly Strand[]; readonly constraints: readonly (readonly Row[])[] };

const NO_MARKS: Marks = { packed: [] };
/** Parameters and counters stay below 2^40, and the generated code multiplies them in 64 bits. */
const LARGEST_FACTOR = 2 ** 20;
const LARGEST_CONSTANT = 2 ** 40;

function groupsOf(strands: readonly Strand[], keyOf: (part: Part) => unknown): Strand[][] {
  const groups = new Map<unknown, Strand[]>();
  for (const strand of strands) groups.set(keyOf(strand.part), [...(groups.get(keyOf(strand.part)) ?? []), strand]);
  return [...groups.values()];
}

function requireSmall(rows: readonly Row[], node: ScheduleNode | undefined): void {
  if (rows.some((row) => row.some((entry, at) => abs(entry) > (at === 0 ? LARGEST_CONSTANT : LARGEST_FACTOR))))
    throw new ScheduleError(`a coefficient or a tile size may be at most ${LARGEST_FACTOR}`, node);
}

/** The loop that is marked for lanes and holds all of `outline`, and the loops on the way to it. */
export function loopsToLanes(outline: Outline): OutlineLoop[] | undefined {
  if (outline.kind !== "loop") return undefined;
  if (outline.marks.lockstep?.kind === "lanes") return [outline];
  const inner = loopsToLanes(outline.body);
  return inner && [outline, ...inner];
}

class Outliner {
  constructor(private readonly marks: ReadonlyMap<ScheduleNode, Marks>) {}

  /** The strands have come through `at` levels of the tree, and `depth` loops. */
  outline(strands: readonly Strand[], at: number, depth: number): Outline {
    const level = strands[0].part.levels.at(at);
    if (level === undefined) {
      const leaves = groupsOf(strands, ({ statement }) => statement).map((group): Outline => {
        const constraints = group.map((one) => one.part.domain.halfSpaces().map((row) => one.use(one.resolved(row))));
        requireSmall(
          group.flatMap(({ part }) => part.floors.map(({ numerator, denominator }) => [...numerator, denominator])),
          undefined,
        );
        return { kind: "leaf", strands: group, constraints };
      });
      return { kind: "sequence", children: leaves };
    }
    if (level.node.kind !== "band") {
      const inOrder = strands.toSorted((a, b) => a.part.levels[at].index - b.part.levels[at].index);
      const groups = groupsOf(inOrder, ({ levels }) => levels[at].index);
      const children = groups.map((group) => this.outline(group, at + 1, depth));
      return children.length === 1 ? children[0] : { kind: "sequence", children };
    }
    const marks = (level.index === 0 && this.marks.get(level.node)) || NO_MARKS;
    return marks.packed.length > 0
      ? this.packing(this.loop(strands, at, depth + 1, marks), depth)
      : this.loop(strands, at, depth, marks);
  }

  private loop(strands: readonly Strand[], at: number, depth: number, marks: Marks): OutlineLoop {
    const { node } = strands[0].part.levels[at];
    // Scaling does not change the order, and isl scales its tile loops.
    const scaled = strands.map((strand) => strand.resolved(strand.part.values[at]));
    const factor = scaled.reduce((common: Int, row) => gcd(common, rowGcd(row, 0)), 0) || 1;
    const values = scaled.map((row) => divideRow(row, factor));
    const quotients = strands.flatMap((strand, k) => strand.asQuotient(values[k]) ?? []);
    const size = quotients.reduce((all: Int, one) => mul(all, exactDiv(one.size, gcd(all, one.size))), 1);
    const isTile = quotients.length === strands.length && !marks.lockstep && (size !== 1 || marks.threads?.isWavefront);
    const rows = isTile
      ? quotients.map((one) => scaleRow(one.numerator, exactDiv(size, one.size)))
      : strands.map((strand, k) => strand.use(values[k]));
    requireSmall([...rows, [0, size]], node);
    if (isTile) for (const [k, strand] of strands.entries()) strand.learn(values[k], depth);
    const body = this.outline(strands, at + 1, depth + 1);
    return { kind: "loop", node, strands, rows, tileSize: isTile ? Number(size) : undefined, marks, body };
  }

  /** Panels are filled at the top of one more loop, which takes the range of the lanes a stretch at a time. */
  private packing(body: OutlineLoop, depth: number): OutlineLoop {
    const [{ node }] = body.marks.packed;
    const path = loopsToLanes(body) ?? [];
    const lanes = path.at(-1);
    if (lanes === undefined)
      throw new ScheduleError("packing needs a loop marked 'lanes' below it, with no sequence between the two", node);
    if (path.some(({ packsFor }) => packsFor)) throw new ScheduleError("the loops below already pack", node);
    if (lanes.rows.some((row, k) => lastVariable(row) >= lanes.strands[k].part.domain.dimension + depth))
      throw new ScheduleError(
        "the lanes count from the start of a tile, so packing must stand inside that tile's loop",
        node,
      );
    const { strands, rows } = lanes;
    return { kind: "loop", node, strands, rows, packsFor: lanes, marks: { packed: body.marks.packed }, body };
  }
}

export function outlineOf(strands: readonly Strand[], marks: ReadonlyMap<ScheduleNode, Marks>): Outline {
  return strands.length === 0 ? { kind: "sequence", children: [] } : new Outliner(marks).outline(strands, 0, 0);
}
