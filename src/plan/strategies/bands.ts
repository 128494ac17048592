/** Ways to run a group of statements that no single loop can run in parallel, built on its permutable band. */
import { addConstant, combineRows, complementRow, type Row, variableRow } from "../../presburger/row.ts";
import { outermostBand } from "../../schedule/scheduler/outermost-band.ts";
import { accessesMemory } from "../../scop/operations.ts";
import { busyPieces, lanesPerRegister, OPEN_ROWS } from "../lanes.ts";
import type { Settings } from "../options.ts";
import {
  type AffineForm,
  addForms,
  dimensionOf,
  heaviest,
  narrowed,
  type Piece,
  pivotOf,
  type Role,
  restrict,
  rowOf,
  sharedCount,
} from "../piece.ts";
import { type Level, nest, type Plan, SEQUENTIAL } from "../plan.ts";
import { type Axis, inside, type Problem, refine } from "../problem.ts";

/** Plans what is left inside some loops. */
export type Continuation = (problem: Problem) => Plan;

/** Loops around a whole problem, with the rest planned inside them. */
export function around(problem: Problem, levels: readonly Level[], rest: Continuation): Plan {
  if (levels.length === 0) return rest(problem);
  const [{ axis, role }, ...deeper] = levels;
  const inner = inside(problem, axis, role);
  return { kind: "loop", role, outside: problem.pieces, inside: inner.pieces, body: around(inner, deeper, rest) };
}

function formOf(piece: Piece, row: Row): AffineForm {
  const end = sharedCount(piece) + 1;
  return {
    shared: row.slice(0, end),
    counters: piece.counters.map((_, c) => (piece.own.includes(c) ? Number(row[end + piece.own.indexOf(c)]) : 0)),
  };
}

/** Axes along none of which any dependence runs backwards, so that they can be tiled and permuted. */
export function permutableBand({ pieces, edges }: Problem): Axis[] {
  const band = outermostBand(
    sharedCount(pieces[0]),
    pieces.map((piece) => ({ dimensions: piece.own.length, domain: piece.domain() })),
    edges.map(({ source, target, relation }) => ({ source, target, pairs: relation() })),
    { maxCoefficient: 8 },
  );
  return band.map(({ rows }) => rows.map((row, at) => formOf(pieces[at], row)));
}

/** Rows that are interleaved along a wavefront. */
const WAVEFRONT_ROWS = [4, 8];

/** The borders of a table lie a step or two outside its rows, and a skew multiplies that by at most 8. */
const BORDER_REACH = 32;

/** Whether the others stay near one piece along their innermost loop. They share that, so it runs through all that lies between. */
function keepNear(pieces: readonly Piece[], busiest: number): boolean {
  const domain = pieces[busiest].domain();
  const ends = domain.inequalities.filter((row) => row[domain.dimension] !== 0);
  const entered = domain.eliminate([domain.dimension - 2, domain.dimension - 1]).polyhedron;
  return pieces.every((piece, at) => {
    const own = at === busiest ? undefined : piece.domain().intersect(entered);
    return ends.every((row) => own?.implies(addConstant(row, BORDER_REACH)) ?? true);
  });
}

/**
 * Where both loops of a pair are recurrences, several rows advance in step, each one point behind the row before
 * (Lamport, "The parallel execution of DO loops", 1974), so that their chains overlap.
 */
export function wavefronts(problem: Problem, band: readonly Axis[], { machine }: Settings, rest: Continuation): Plan[] {
  if (band.length !== 2 || problem.pieces.some(({ own }) => own.length > 2)) return [];
  const [rows, columns] = band;
  const front = rows.map((form, at) => addForms(form, columns[at]));
  const mayJam = !problem.pieces.some(({ statement, own }) => statement.loops[own[0]]?.staysRolled);
  const roles: Role[] = (mayJam ? WAVEFRONT_ROWS : []).map((size) => ({ kind: "jam", size, parallel: false }));
  const busiest = heaviest(problem.pieces);
  const register = lanesPerRegister(problem.pieces, busiest.extents[busiest.own[0]], machine);
  if (register !== undefined)
    for (const size of new Set([register, Math.max(register, OPEN_ROWS)].map((rows) => Math.min(rows, OPEN_ROWS))))
      roles.push({ kind: "lanes", size, register: Math.min(size, register), parallel: false });
  const levels = (role: Role): Level[] => [
    { axis: rows, role },
    { axis: front, role: SEQUENTIAL },
  ];
  let isFlat = true;
  const flat: Continuation = (inner) => {
    isFlat &&=
      inner.pieces.every(({ own }) => own.length === 0) && keepNear(inner.pieces, problem.pieces.indexOf(busiest));
    return rest(inner);
  };
  const plans = roles.map((role) => around(problem, levels(role), flat));
  return isFlat ? plans : [];
}

/** Time steps in a tile, and the length of its rows, by the number of dimensions of space. */
const TIME_TILES = [
  { steps: 64, row: 1024 },
  { steps: 32, row: 512 },
  { steps: 8, row: 256 },
];
const TIME_TILE_SHARE_OF_L2 = 0.3;

/** The most elements of one array that an iteration stores: four, where a chequerboard was unrolled. */
function cellsPerPoint(pieces: readonly Piece[]): number {
  const cells = new Map<unknown, Set<number>>();
  for (const { operation, address } of busyPieces(pieces).flatMap(({ profile }) => profile.operations))
    if (operation.kind === "store" && address)
      cells.set(operation.access.array, (cells.get(operation.access.array) ?? new Set()).add(address.offset));
  return Math.max(1, ...[...cells.values()].map(({ size }) => size));
}

/** Skewed tiles that take a block of a grid through several time steps while it is in the cache. */
export function timeTiles(
  problem: Problem,
  band: readonly Axis[],
  { machine, tileSize }: Settings,
  rest: Continuation,
): Plan[] {
  const shape = TIME_TILES[band.length - 2];
  const busiest = heaviest(problem.pieces);
  if (shape === undefined || busiest.own.length !== band.length) return [];
  const [time] = busiest.own;
  if (
    busiest.profile.operations.some(
      ({ operation, address }) => operation.kind === "store" && address?.strides[time] !== 0,
    )
  )
    return [];
  const sizes = new Map<unknown, number>();
  for (const { profile } of problem.pieces)
    for (const { operation, bits } of profile.operations)
      if (accessesMemory(operation)) sizes.set(operation.access.array, bits / 8);
  const pointBytes = cellsPerPoint(problem.pieces) * [...sizes.values()].reduce((sum, size) => sum + size, 0);
  const rows = (TIME_TILE_SHARE_OF_L2 * machine.l2Bytes) / pointBytes / (band.length > 3 ? shape.row / 2 : shape.row);
  const side = Math.max(8, 4 * Math.round(rows ** (1 / Math.max(1, band.length - 2)) / 4));
  const levels = band.map((axis, at): Level => {
    const size = at === 0 ? shape.steps : at === band.length - 1 ? shape.row : side;
    return {
      axis,
      role: { kind: "tile", size: tileSize ?? size, parallel: false, startsWave: at === Number(band.length > 2) },
    };
  });
  return [around(problem, levels, rest)];
}

const TRIANGULAR_BLOCK = 64;
/** The side of a square of sums that wait in scratch, in blocks: 4.5 MiB of doubles. */
const SCRATCH_BLOCKS = 12;

/** The axes of a table of scalars that would have to wait in scratch from one block of `leader` to the next. */
function expandedAxes({ pieces }: Problem, band: readonly Axis[], leader: Axis): Axis[] {
  const at = pieces.indexOf(heaviest(pieces));
  const { statement } = pieces[at];
  const depths = statement.operations
    .filter(accessesMemory)
    .map(({ access: { array } }) => (array.kind === "private" ? array.depth : 0));
  const numbersCopies = (axis: Axis): boolean => axis[at].counters.findLastIndex(Boolean) < Math.max(0, ...depths);
  const axes = band.filter(numbersCopies);
  return axes.length > 1 && !numbersCopies(leader) ? axes : [];
}

/** The members of the band that never fall behind member `leader`, as `i` and `j` keep ahead of `k` in LU. */
function followers(problem: Problem, band: readonly Axis[], leader: Axis): Axis[] {
  const piece = heaviest(problem.pieces);
  const at = problem.pieces.indexOf(piece);
  const lead = rowOf(piece, leader[at]);
  const isPlain = (axis: Axis): boolean => axis[at].counters.filter((coefficient) => coefficient !== 0).length === 1;
  if (!isPlain(leader)) return [];
  return band.filter(
    (axis) =>
      axis !== leader && isPlain(axis) && piece.domain().implies(combineRows(1, rowOf(piece, axis[at]), -1, lead)),
  );
}

/** A loop over blocks of `size` along `blocked`, with each of `cuts` split where it leaves the block at `side`. */
function blocks(
  problem: Problem,
  blocked: Axis,
  size: number,
  cuts: readonly Axis[],
  side: "start" | "end",
  rest: Continuation,
): Plan {
  const halves = (part: Piece, form: AffineForm): Piece[] => {
    const row = rowOf(part, form);
    const within = combineRows(1, row, -size, variableRow(dimensionOf(part), sharedCount(part) - 1));
    const beyond = side === "end" ? addConstant(within, -size) : complementRow(within);
    const counter = pivotOf(part, row);
    // On average, half of the block is left.
    const near = narrowed(part, counter, (extent) => Math.min(size / 2, extent));
    const far = narrowed(part, counter, (extent) => Math.max(0, extent - size / 2));
    const both = [restrict(near, [complementRow(beyond)]), restrict(far, [beyond])];
    return (side === "end" ? both : both.toReversed()).flatMap((half) => half ?? []);
  };
  const split = (piece: Piece, at: number): Piece[] =>
    cuts.reduce((parts, axis) => parts.flatMap((part) => halves(part, axis[at])), [piece]);
  return nest(problem.pieces, [{ axis: blocked, role: { kind: "tile", size, parallel: false } }], (pieces) =>
    rest(refine(problem, (_, at) => split(pieces[at], at))),
  );
}

/**
 * Blocks the leading loop of a triangular recurrence, and splits the others at the block's end. What lies beyond it
 * no longer feeds the block, so it is parallel: for a factorisation, this is the right-looking blocked algorithm.
 * A substitution reads each element once, and may do better to block its rows and look left along all of each.
 */
export function triangularBlocks(
  problem: Problem,
  band: readonly Axis[],
  { tileSize }: Settings,
  rest: Continuation,
): Plan[] {
  const choices = band.map((leader) => ({ leader, cuts: followers(problem, band, leader) }));
  const { leader, cuts } = choices.reduce((best, choice) => (choice.cuts.length > best.cuts.length ? choice : best), {
    leader: band[0],
    cuts: [],
  });
  if (cuts.length === 0) return [];
  const size = tileSize ?? TRIANGULAR_BLOCK;
  const role = { kind: "tile", size: SCRATCH_BLOCKS * size, parallel: false } as const;
  const tiles = expandedAxes(problem, band, leader).map((axis): Level => ({ axis, role }));
  const plans = [around(problem, tiles, (inner) => blocks(inner, leader, size, cuts, "end", rest))];
  if (heaviest(problem.pieces).own.length === 2)
    plans.unshift(blocks(problem, cuts[0], tileSize ?? OPEN_ROWS, [leader], "start", rest));
  return plans;
}
