/**
 * Register tiles. Along any parallel axis, several iterations can go through the rest of the nest in step, each
 * doing just what it did before: one axis as vector lanes, another as jammed copies. Accumulators then sit in
 * registers, their chains overlap, and an operand that ignores one axis is loaded once for the whole tile.
 * Such an operand is packed into a contiguous panel where it would be read with a stride
 * (Goto and van de Geijn, "Anatomy of high-performance matrix multiplication", 2008).
 */

import type { Access, Load } from "../../scop/model.ts";
import { accessesMemory, canLoadEarly, isLibraryCall, operatorOf } from "../../scop/operations.ts";
import { spend } from "../../support/budget.ts";
import { libmFunctionOf, MOST_LIBM_LANES } from "../../target/libm.ts";
import { carryingAxis, counterOf } from "../axes.ts";
import type { Costs } from "../costs.ts";
import { busyPieces, lanesPerRegister, OPEN_ROWS } from "../lanes.ts";
import type { Settings } from "../options.ts";
import { heaviest, type Piece, type Role } from "../piece.ts";
import { isLockstep, type Level, nest, PARALLEL, type Plan } from "../plan.ts";
import type { Axis, Edge, Problem } from "../problem.ts";
import type { OperationProfile } from "../profile.ts";
import { speculationOf } from "../speculation.ts";
import { inOrder, type LanesChooser } from "./in-order.ts";
import { type KnownPrices, type Orientation, type Price, shortlist } from "./orientations.ts";

/** `rows` copies along `jam`, each of `vectors` registers of `register` lanes along `lanes`. */
interface TileShape extends Orientation {
  readonly rows: number;
  readonly vectors: number;
  readonly register: number;
}

/** Instructions in the body of a tile, beyond which decoding and compiling cost more than the tile gains. */
const LARGEST_BODY = 400;
/** A call has the registers that are live saved and restored around it. */
const CALL_SIZE = 40;
/** A function of libm is called once for all the lanes, with a store and a load for each of their registers. */
const LIBM_SIZE = 4;
/** For each lane of an access that is transposed in registers: an address, a load or store, and its share of the shuffles. */
const TRANSPOSING_SIZE = 6;
/** Chains that keep two pipelines of four stages full. */
const CHAINS = 8;
/** Rows that are streamed side by side when lanes cross them and nothing is reused. */
const STREAMED_ROWS = 8;
const TRANSPOSING_TILE = 64;
const SHEAR = 4;
const PANEL_SHARE_OF_L2 = 0.5;

/** Costing a candidate does no integer-set work, but has to be bounded like the rest. */
const STEPS_PER_COSTED_PIECE = 40;

/** For an orientation that was passed over, so that it ranks behind the one that stood in for it. */
const slower = ({ cycles, computing }: Price): Price => ({ cycles: 1.01 * cycles, computing: 1.01 * computing });

export function panelBytes({ machine }: Settings): number {
  return PANEL_SHARE_OF_L2 * machine.l2Bytes;
}

export class RegisterTiler {
  private readonly busiest: number;
  private readonly busy: readonly Piece[];
  private readonly tiles = new Map<Orientation, TileShape[]>();
  /** For each shape, its arrangements. */
  private readonly built = new Map<Orientation, Plan[][]>();

  constructor(
    private readonly problem: Problem,
    private readonly axes: readonly Axis[],
    private readonly settings: Settings,
    private readonly costs: Costs,
  ) {
    this.busiest = problem.pieces.indexOf(heaviest(problem.pieces));
    this.busy = busyPieces(problem.pieces);
  }

  /** The cheapest tile, or the loops as they are. `known` spares it the orientations that are sure to lose. */
  best(known: KnownPrices): Plan {
    const { pieces } = this.problem;
    const all = this.orientations();
    const expected = all.map((one) => known.of(pieces, one));
    const fitting = all.flatMap((one, at) =>
      this.shapesOf(one).length > 0 ? [[one, expected[at] as Price] as const] : [],
    );
    const tried = expected.includes(undefined) ? this.survey(all, known) : shortlist(new Map(fitting));
    const plans = all.flatMap((one) => {
      if (!tried.includes(one)) return [];
      return this.shapesOf(one).flatMap((_, shape) => this.plansOf(one, shape));
    });
    return this.costs.cheapest(plans);
  }

  /** Simplest first. */
  private orientations(): Orientation[] {
    const long = this.axes.filter((axis) => this.extent(axis) > 1 && !this.shears(axis)).reverse();
    const jams = (lanes: Axis | undefined): Orientation[] =>
      long.flatMap((jam) => (jam === lanes ? [] : { lanes, jam }));
    return [{}, ...long.flatMap((lanes) => [{ lanes }, ...jams(lanes)]), ...jams(undefined)];
  }

  /** Prices one shape in each orientation that may win, and gives the few whose other shapes are worth a look. */
  private survey(all: readonly Orientation[], known: KnownPrices): Orientation[] {
    const { costs } = this;
    const prices = new Map<Orientation, Price>();
    const price = (one: Orientation): void => {
      // Where an operand is shared, the width that fits the loop can halve the time.
      const shapes = this.shapesOf(one).slice(0, one.jam && one.lanes && this.gainsByJam(one) ? undefined : 1);
      if (shapes.length === 0) return;
      const plan = costs.cheapest(shapes.flatMap((_, shape) => this.plansOf(one, shape)));
      prices.set(one, { cycles: costs.cycles(plan), computing: costs.computing(plan) });
    };
    if (all.length === 1) return [...all];
    const unjammed = all.filter(({ jam }) => jam === undefined);
    unjammed.forEach(price);
    const good = shortlist(prices).map(({ lanes }) => lanes);
    for (const one of all) if (one.jam && (good.includes(one.lanes) || this.gainsByJam(one))) price(one);
    for (const one of all) {
      const plainer = unjammed.find((other) => other.lanes === one.lanes && prices.has(other)) ?? all[0];
      known.note(this.problem.pieces, one, prices.get(one) ?? slower(prices.get(plainer) as Price));
    }
    return shortlist(prices);
  }

  /** Whether copies may redeem lanes that are poor alone: they share an operand, or they overlap scalar chains. */
  private gainsByJam(orientation: Orientation): boolean {
    if (orientation.lanes === undefined) return this.busy.some((piece) => this.inner(piece).length > 0);
    return this.busy.some((piece) =>
      piece.profile.operations.some(
        (step) =>
          step.address && this.varies(piece, step, orientation.lanes) && !this.varies(piece, step, orientation.jam),
      ),
    );
  }

  private shapesOf(orientation: Orientation): TileShape[] {
    const { lanes, jam } = orientation;
    const tiles =
      this.tiles.get(orientation) ??
      ((lanes ?? jam) ? this.shapes(lanes, jam) : [{ rows: 1, vectors: 1, register: 1 }]);
    this.tiles.set(orientation, tiles);
    return tiles;
  }

  private plansOf(orientation: Orientation, shape: number): Plan[] {
    const built = this.built.get(orientation) ?? [];
    this.built.set(orientation, built);
    if (built[shape] === undefined) {
      built[shape] = this.arrangements(this.shapesOf(orientation)[shape]);
      spend(STEPS_PER_COSTED_PIECE * built[shape].length * this.problem.pieces.length);
    }
    return built[shape];
  }

  /** Whether a step along the axis moves another loop's range so far that points in step would share none of it. */
  private shears(axis: Axis): boolean {
    return this.busy.some((piece) => {
      const column = (counter: number): number => 1 + piece.parameters + counter;
      const along = this.counter(piece, axis);
      return piece.statement.domain.inequalities.some((row) =>
        piece.own.some(
          (other) =>
            row[column(other)] !== 0 && Math.abs(Number(row[column(along)]) / Number(row[column(other)])) >= SHEAR,
        ),
      );
    });
  }

  private extent(axis: Axis): number {
    return this.problem.pieces[this.busiest].extents[counterOf(axis[this.busiest])];
  }

  private counter(piece: Piece, axis: Axis): number {
    return counterOf(axis[this.problem.pieces.indexOf(piece)]);
  }

  private varies(piece: Piece, { counters }: OperationProfile, axis: Axis | undefined): boolean {
    return axis !== undefined && (counters & (1 << this.counter(piece, axis))) !== 0;
  }

  /** The counters of the loops that run inside a tile. */
  private inner(piece: Piece): number[] {
    return piece.own.filter((c) => !this.axes.some((axis) => this.counter(piece, axis) === c) && piece.extents[c] > 1);
  }

  /** The most values, for one point of the tile, that an innermost loop keeps from one iteration to the next. */
  private accumulators(): number {
    const kept = new Map<unknown, Set<string>>();
    const loopOf = (piece: Piece): unknown => piece.statement.loops[this.inner(piece).at(-1) ?? -1];
    for (const piece of this.problem.pieces) {
      const [innermost, loop] = [this.inner(piece).at(-1), loopOf(piece)];
      if (innermost === undefined || !this.busy.some((other) => loopOf(other) === loop)) continue;
      // The parts of a statement that was cut at a border share theirs.
      for (const { operation, address } of piece.profile.operations)
        if (operation.kind === "store" && address?.strides[innermost] === 0)
          kept.set(loop, (kept.get(loop) ?? new Set()).add(`${operation.access.array.name} ${address.offset}`));
    }
    return Math.max(0, ...[...kept.values()].map(({ size }) => size));
  }

  /** Whether each lane would walk a row of its own in the innermost loop. */
  private walksRows(piece: Piece, { address }: OperationProfile, lanes: Axis | undefined): boolean {
    if (lanes === undefined || address === undefined) return false;
    const across = Math.abs(address.strides[this.counter(piece, lanes)]);
    return address.strides[this.inner(piece).at(-1) ?? -1] !== 0 && across > 8 * address.size;
  }

  private crossesRows(lanes: Axis | undefined): boolean {
    return this.busy.some((piece) => piece.profile.operations.some((step) => this.walksRows(piece, step, lanes)));
  }

  /** In instructions, for one register of one row. */
  private bodySize(lanes: Axis | undefined, register: number): number {
    const sizes = new Map<unknown, number>();
    for (const piece of this.busy)
      for (const { identity, operation, address } of piece.profile.operations) {
        const stride = lanes && address ? Math.abs(address.strides[this.counter(piece, lanes)]) : 0;
        const isScatter =
          operation.kind === "store" && operation.access.array.kind === "memory" && stride > (address?.size ?? 0);
        const isCall = operation.kind === "compute" && operatorOf(operation) === "call";
        const isShared = isCall && lanes && libmFunctionOf(operation.instruction, this.settings.machine);
        sizes.set(identity, isScatter ? 2 * register : isShared ? LIBM_SIZE : isCall ? CALL_SIZE : 1);
      }
    return [...sizes.values()].reduce((sum, size) => sum + size, 0);
  }

  /** The same for the accesses that each copy has to transpose for itself, in any of the tile's loops. */
  private transposing({ lanes, jam }: Orientation, register: number): number {
    const isOwn = (piece: Piece, step: OperationProfile): boolean =>
      this.walksRows(piece, step, lanes) && this.varies(piece, step, jam);
    const looping = this.problem.pieces.filter((piece) => this.inner(piece).length > 0);
    const walkers = looping.flatMap((piece) => piece.profile.operations.filter((step) => isOwn(piece, step)));
    return TRANSPOSING_SIZE * register * walkers.length;
  }

  private shapes(lanes: Axis | undefined, jam: Axis | undefined): TileShape[] {
    const { machine } = this.settings;
    const register = lanes ? lanesPerRegister(this.problem.pieces, this.extent(lanes), machine) : 1;
    if (register === undefined) return [];
    const staysRolled = (axis: Axis | undefined): boolean =>
      !!axis && this.problem.pieces.some((piece) => piece.statement.loops[this.counter(piece, axis)]?.staysRolled);
    if (staysRolled(jam)) return [];
    const size = this.bodySize(lanes, register) + this.transposing({ lanes, jam }, register);
    const accumulators = this.accumulators();
    const isStreaming = this.busy.every((piece) => this.inner(piece).length === 0);
    // Operands that all rows share stay in registers, though seldom more than two are needed at once.
    const operands = this.busy.some(
      (piece) => this.packsOf(piece, { lanes, jam, rows: 1, vectors: 1, register }).length > 1,
    )
      ? 2
      : 1;
    const room = (vectors: number): number =>
      Math.min((machine.vectorRegisters - operands * vectors - 2) / Math.max(1, accumulators), LARGEST_BODY / size) /
      vectors;
    const callsLibm = this.problem.pieces.some(({ statement }) =>
      statement.operations.some((step) => step.kind === "compute" && libmFunctionOf(step.instruction, machine)),
    );
    const widest = lanes ? Math.min(this.extent(lanes), callsLibm ? MOST_LIBM_LANES : Number.POSITIVE_INFINITY) : 1;
    const widths = (staysRolled(lanes) ? [1] : [8, 4, 2, 1]).filter(
      (vectors) => vectors === 1 || vectors * register <= widest,
    );
    if (jam === undefined) {
      // A formula for a call is one long chain, which only more lanes can overlap.
      const hasCalls = this.busy.some(({ statement }) => statement.operations.some(isLibraryCall));
      const most = isStreaming
        ? hasCalls || machine.isLastOptimiser
          ? 4
          : 2
        : this.crossesRows(lanes)
          ? OPEN_ROWS / register
          : CHAINS;
      const fitting = widths.filter(
        (vectors) =>
          (vectors === 1 || vectors <= most) &&
          (vectors === 1 || vectors * accumulators <= machine.vectorRegisters - 4) &&
          vectors * size <= Math.max(size, LARGEST_BODY),
      );
      return fitting
        .slice(0, 2)
        .toReversed()
        .map((vectors) => ({ lanes, rows: 1, vectors, register }));
    }
    const tiles = widths
      .filter((vectors) => vectors <= (isStreaming ? 1 : 4))
      .map((vectors) => {
        const limit = Math.min(room(vectors), this.extent(jam), isStreaming ? 4 : vectors > 1 ? 6 : CHAINS);
        return { lanes, jam, vectors, register, rows: [8, 6, 4, 3, 2].find((rows) => rows <= limit) ?? 1 };
      });
    return tiles
      .filter(({ rows }) => rows > 1)
      .slice(0, 2)
      .sort((a, b) => b.rows * b.vectors - a.rows * a.vectors);
  }

  private isPackable(piece: Piece, load: Load): boolean {
    const isFed = ({ target, dependence }: Edge): boolean =>
      this.problem.pieces[target] === piece && dependence.target.accesses.includes(load.access);
    return canLoadEarly(piece.statement, load) && !this.problem.edges.some(isFed);
  }

  /** The loads that every row of the tile shares, and that move in both the lanes and the innermost loop. */
  private sharedLoads(piece: Piece, { lanes, jam }: TileShape): OperationProfile[] {
    const innermost = this.inner(piece).at(-1);
    if (jam === undefined || innermost === undefined || !this.busy.includes(piece)) return [];
    const inner = this.inner(piece).reduce((bits, c) => bits | (1 << c), 0);
    return piece.profile.operations.filter(
      (profile) =>
        profile.operation.kind === "load" &&
        profile.operation.type.kind !== "ptr" &&
        (profile.counters & inner) !== 0 &&
        this.varies(piece, profile, lanes) &&
        !this.varies(piece, profile, jam),
    );
  }

  private packsOf(piece: Piece, tile: TileShape): OperationProfile[] {
    const { lanes } = tile;
    if (lanes === undefined || !this.settings.mayAllocate) return [];
    const long = this.inner(piece).findLast((c) => piece.extents[c] > 4) ?? -1;
    return this.sharedLoads(piece, tile).filter(({ operation, address }) => {
      if (operation.kind !== "load" || address === undefined || !this.isPackable(piece, operation)) return false;
      const isDense = address.strides[this.counter(piece, lanes)] === address.size;
      // A window that slides along the lanes is read from the cache as it lies.
      const slides = this.inner(piece).some((c) => Math.abs(address.strides[c]) === address.size);
      return (
        !isDense || (!slides && Math.abs(address.strides[long] ?? 0) > tile.vectors * tile.register * address.size)
      );
    });
  }

  private panel(tile: TileShape, lanes: Axis, packs: readonly OperationProfile[][]): Level {
    const strip = tile.vectors * tile.register;
    let bytes = 0;
    for (const [at, piece] of this.problem.pieces.entries())
      for (const { counters, bits } of packs[at])
        bytes += this.inner(piece).reduce(
          (product, c) => (counters & (1 << c) ? product * piece.extents[c] : product),
          bits / 8,
        );
    const size = strip * Math.max(1, Math.floor(panelBytes(this.settings) / bytes / strip));
    return { axis: lanes, role: { kind: "panel", size, strip } };
  }

  private arrangements(tile: TileShape): Plan[] {
    const { problem, settings } = this;
    const { lanes, jam, register } = tile;
    const dependences = [...new Set(problem.edges.map(({ dependence }) => dependence))];
    const build = (pieces: readonly Piece[], levels: readonly Level[]): Plan =>
      nest(pieces, levels, (inside) =>
        inOrder(inside, dependences, lanes ? undefined : innermostLanes(settings, this.costs)),
      );
    const point: Level[] = [];
    if (jam) point.push({ axis: jam, role: { kind: "jam", size: tile.rows, parallel: true } });
    if (lanes)
      point.push({ axis: lanes, role: { kind: "lanes", size: tile.vectors * register, register, parallel: true } });
    if (point.length === 0) return [build(problem.pieces, [])];

    // The shared operands stay in the cache while the axes that they ignore run.
    const others = this.axes.filter((axis) => axis !== lanes && axis !== jam);
    const moves = (axis: Axis): boolean =>
      this.busy.some((piece) => this.sharedLoads(piece, tile).some((load) => this.varies(piece, load, axis)));
    const plain = (axis: Axis): Level => ({ axis, role: PARALLEL });
    const outer = others.filter(moves).map(plain);
    const middle = others.filter((axis) => !moves(axis)).map(plain);
    const packs = problem.pieces.map((piece) => this.packsOf(piece, tile));
    if (lanes && packs.some((loads) => loads.length > 0)) {
      const accesses = (loads: OperationProfile[]): Access[] =>
        loads.flatMap(({ operation }) => (accessesMemory(operation) ? [operation.access] : []));
      const pieces = problem.pieces.map((piece, at) => ({ ...piece, packed: accesses(packs[at]) }));
      return [build(pieces, [...outer, this.panel(tile, lanes, packs), ...middle, ...point])];
    }
    const levels = [...outer, ...middle, ...point];
    const arrangements = [levels, ...this.streamingBlock(tile).map((block) => [block, ...levels])];
    if (
      lanes &&
      !jam &&
      others.length > 0 &&
      this.busy.every((piece) => this.inner(piece).length === 0) &&
      this.crossesRows(lanes)
    ) {
      // A transposition: square tiles, with the last of the other axes inside the lanes.
      const role = { kind: "tile", size: settings.tileSize ?? TRANSPOSING_TILE, parallel: true } as const;
      const tiles = [lanes, others[others.length - 1]].map((axis): Level => ({ axis, role }));
      arrangements.push([...others.slice(0, -1).map(plain), ...tiles, ...point]);
    }
    return arrangements.map((all) => build(problem.pieces, all));
  }

  /** A tile of the sequential loop, around lanes that would otherwise walk down the columns of an array. */
  private streamingBlock({ lanes, jam }: TileShape): Level[] {
    const { tileSize } = this.settings;
    const piece = this.problem.pieces[this.busiest];
    if (lanes === undefined || jam !== undefined) return [];
    const axis = carryingAxis(this.problem);
    if (axis === undefined || this.inner(piece).length > 1 || this.extent(axis) <= 4 * STREAMED_ROWS) return [];
    return [{ axis, role: { kind: "tile", size: tileSize ?? STREAMED_ROWS, parallel: false } }];
  }
}

/** They share one branch. More would send more iterations down the slow path with each change. */
const SPECULATED_VECTORS = 2;

/** Gives an innermost parallel loop explicit lanes, where the cost model prefers them. */
function innermostLanes({ machine }: Settings, costs: Costs): LanesChooser {
  return (pieces, extent, build, plain) => {
    const register = lanesPerRegister(pieces, extent, machine);
    if (register === undefined) return build(plain);
    const roles: Role[] = [plain];
    // LLVM unrolls the loop by itself.
    const sizes = machine.isLastOptimiser && extent >= 4 * register ? [register, 4 * register] : [register];
    if (plain.parallel) roles.push(...sizes.map((size): Role => ({ kind: "lanes", size, register, parallel: true })));
    else if (!plain.reduction && maySpeculate(pieces))
      roles.push({ ...plain, speculated: SPECULATED_VECTORS * register });
    // All wait for the same lines.
    return roles.length > 1 ? costs.cheapest(roles.map(build), "computing") : build(plain);
  };
}

function maySpeculate(pieces: readonly Piece[]): boolean {
  const isPlain = ({ steps, own, statement }: Piece): boolean =>
    own[0] === statement.loops.length - 1 &&
    !statement.loops[own[0]].staysRolled &&
    !steps.some(({ role }) => isLockstep(role));
  return pieces.every(isPlain) && speculationOf(pieces.map(({ statement }) => statement)) !== undefined;
}
