/**
 * From a user's tree to a plan. The plan goes through the check that the optimiser's own do, and the check's findings
 * are the refusals. It also says which loops are parallel: all are taken to be, until it objects.
 */
import type { GivenPlan } from "../plan/given.ts";
import { lanesPerRegister } from "../plan/lanes.ts";
import { checkPlan, type Illegality } from "../plan/legality.ts";
import type { Settings } from "../plan/options.ts";
import {
  type AffineForm,
  counterForm,
  countersMovedBy,
  loopColumn,
  narrowed,
  type Piece,
  type Role,
  restrict,
  rowOf,
  sharedCount,
} from "../plan/piece.ts";
import { isLockstep, nest, type Plan, sequenceOf } from "../plan/plan.ts";
import { nominalPieces } from "../plan/sizes.ts";
import { combineRows, lastVariable, padRow, type Row, rowsEqual, sequence, variableRow } from "../presburger/row.ts";
import { withFloorNames } from "../presburger/text/print.ts";
import type { ScheduleNode, ScheduleTree } from "../schedule/tree/nodes.ts";
import { computeDependences } from "../scop/dependences.ts";
import type { Access, ScopArray, Statement } from "../scop/model.ts";
import { canLoadEarly, withOperations } from "../scop/operations.ts";
import { type Marks, marksOf } from "./marks.ts";
import { type Outline, type OutlineLoop, outlineOf, Strand } from "./outline.ts";
import { type Part, partsOf } from "./parts.ts";
import { ScheduleError } from "./schedule-error.ts";
import type { NamedScop } from "./sets.ts";
import { Witness } from "./witness.ts";

/** Sets of counters are the bits of an integer. */
const MOST_COUNTERS = 30;

const CONSEQUENCES: Record<Illegality["kind"], string> = {
  backwards: "this loop runs them the other way round",
  unordered: "nothing here keeps them in that order",
  parallel: "they could run on different threads",
  reduction: "they would be reordered",
  wave: "the second is in an earlier tile of the next loop",
  panel: "packing could run them the other way round",
  packed: "the second would read a packed copy that is made before the first",
};

/** The part as a statement of its own, whose last counters are its floors. */
function withFloorCounters({ statement, floors, domain }: Part, parameters: readonly string[]): Statement {
  if (statement.loops.length + floors.length > MOST_COUNTERS)
    throw new ScheduleError(`${statement.name} may have at most ${MOST_COUNTERS} counters and different floors`);
  const widened = withOperations(statement, (access) => ({
    ...access,
    subscripts: access.subscripts.map((row) => row && padRow(row, domain.dimension)),
  }));
  const names = withFloorNames([...parameters, ...statement.loops.map(({ name }) => name)], floors);
  const loops = names.slice(statement.domain.dimension).map((name) => ({ name }));
  return { ...widened, domain, loops: [...statement.loops, ...loops] };
}

/** A filter may keep a counter near an outer one, as within a diagonal block. Remarks and lowering go by the sizes. */
function sizedAs({ statement, domain }: Part, whole: Piece): Piece {
  const counter = (c: number): Row => variableRow(domain.dimension, whole.parameters + c);
  return statement.loops.reduce((piece, _, c) => {
    const widths = sequence(0, c).map((outer) => {
      const gap = combineRows(1, counter(c), -1, counter(outer));
      const [least, most] = [domain.minimum(gap), domain.maximum(gap)];
      return typeof least === "number" && typeof most === "number" ? most - least + 1 : Number.POSITIVE_INFINITY;
    });
    return narrowed(piece, c, (extent) => Math.min(extent, ...widths));
  }, whole);
}

function formOf({ part }: Strand, piece: Piece, row: Row): AffineForm {
  const [{ parameters }, loops] = [piece, 1 + part.domain.dimension];
  return {
    shared: [...row.slice(0, 1 + parameters), 0, ...row.slice(loops, loops + piece.steps.length)],
    counters: piece.counters.map((_, c) => Number(row[1 + parameters + c])),
  };
}

/** One attempt at the plan. */
class Builder {
  /** For each loop in the order of making, its role and where it came from. */
  readonly loops: { role: Role; from?: OutlineLoop }[] = [];
  readonly packed = new Set<Marks["packed"][number]>();

  constructor(
    private readonly settings: Settings,
    /** The loops that carry a dependence, by their number, and the loads that a store below the packing feeds. */
    private readonly objections: ReadonlySet<number | Access>,
  ) {}

  build(outline: Outline, pieces: ReadonlyMap<Strand, Piece>, packs: Marks["packed"] = []): Plan {
    if (outline.kind === "sequence")
      return sequenceOf(outline.children.map((child) => this.build(child, pieces, packs)));
    const { strands } = outline;
    const outside = strands.flatMap((strand) => pieces.get(strand) ?? []);
    if (outline.kind === "leaf") {
      const parts = outside.flatMap((piece, at) => {
        const rows = outline.constraints[at].map((row) => rowOf(piece, formOf(strands[at], piece, row)));
        return restrict(piece, rows) ?? [];
      });
      return this.inOrder(parts, 0, strands[0].part.statement.loops.length, packs);
    }
    const role = this.roleOf(outline, outside);
    this.loops.push({ role, from: outline });
    const axis = outside.map((piece, at) => formOf(strands[at], piece, outline.rows[at]));
    const plan = nest(outside, [{ axis, role }], (inside) =>
      this.build(
        outline.body,
        new Map(strands.map((strand, at) => [strand, inside[at]])),
        outline.packsFor ? outline.marks.packed : packs,
      ),
    );
    return plan.kind === "loop" ? { ...plan, threads: outline.marks.threads !== undefined } : plan;
  }

  private lanesOf({ marks: { lockstep } }: OutlineLoop, pieces: readonly Piece[]): { size: number; register: number } {
    const most = lanesPerRegister(pieces, Number.POSITIVE_INFINITY, this.settings.machine);
    if (most === undefined)
      throw new ScheduleError("the target has no vectors for the values of these statements", lockstep?.node);
    const size = lockstep?.size ?? most;
    return { size, register: Math.min(size, most) };
  }

  private roleOf(loop: OutlineLoop, pieces: readonly Piece[]): Role {
    const { packsFor, tileSize, marks } = loop;
    const { lockstep, threads } = marks;
    const around = pieces[0].steps.map(({ role }) => role).findLast(isLockstep);
    const misplaced =
      packsFor ?? threads ?? (lockstep?.kind === "lanes" && around?.kind === "jam" ? undefined : lockstep);
    if (around && misplaced)
      throw new ScheduleError(
        around.kind === "jam"
          ? "only lanes can stand inside a jammed loop"
          : "no mark can stand inside a loop with lanes",
        packsFor ? loop.node : misplaced.node,
      );
    if (threads?.isWavefront && (tileSize === undefined || loop.body.kind !== "loop"))
      throw new ScheduleError("a wavefront needs a tile loop with another loop just inside it", threads.node);
    if (packsFor) {
      const { size } = this.lanesOf(packsFor, pieces);
      return { kind: "panel", size, strip: size };
    }
    const parallel = !threads?.isWavefront && !this.objections.has(this.loops.length);
    if (lockstep?.kind === "lanes") return { kind: "lanes", ...this.lanesOf(loop, pieces), parallel };
    if (lockstep) return { kind: "jam", size: lockstep.size ?? 1, parallel };
    if (tileSize === undefined) return { kind: "plain", parallel, reduction: false };
    return { kind: "tile", size: tileSize, parallel, startsWave: threads?.isWavefront ?? false };
  }

  /** Loops over what the tree has left of one statement's `count` counters, from `counter` on, and then of its floors. */
  private inOrder(pieces: readonly Piece[], counter: number, count: number, packs: Marks["packed"]): Plan {
    if (pieces.every(({ own }) => own.length === 0) && pieces.length === 1)
      return { kind: "leaf", piece: { ...pieces[0], packed: this.packedLoads(pieces[0], packs) } };
    if (pieces.length === 0 || (counter >= count && pieces.length > 1))
      return sequenceOf(pieces.map((piece) => this.inOrder([piece], counter, count, packs)));
    const shared = sharedCount(pieces[0]);
    const isSettled = ({ counters }: Piece): boolean =>
      lastVariable(counters[counter]) < shared &&
      rowsEqual(pieces[0].counters[counter].slice(0, shared + 1), counters[counter]);
    if (pieces.every(isSettled)) return this.inOrder(pieces, counter + 1, count, packs);
    const role: Role = { kind: "plain", parallel: !this.objections.has(this.loops.length), reduction: false };
    this.loops.push({ role });
    const axis = pieces.map((piece) => counterForm(piece, counter));
    const plan = nest(pieces, [{ axis, role }], (inside) => this.inOrder(inside, counter + 1, count, packs));
    return plan.kind === "loop" ? { ...plan, threads: false } : plan;
  }

  /** The loads of the marked arrays that move with the lanes, and that all jammed copies share. */
  private packedLoads(piece: Piece, packs: Marks["packed"]): Access[] {
    const [lanes, jam] = ["lanes", "jam"].map((kind) => {
      const depth = piece.steps.findIndex(({ role }) => role.kind === kind);
      return depth < 0 ? 0 : countersMovedBy(piece, loopColumn(piece, depth));
    });
    return piece.profile.operations.flatMap(({ operation, counters }) => {
      if (operation.kind !== "load" || !(counters & lanes) || counters & jam) return [];
      const asked = packs.filter(({ array }) => array === operation.access.array);
      if (asked.length === 0 || this.objections.has(operation.access) || !canLoadEarly(piece.statement, operation))
        return [];
      for (const pack of asked) this.packed.add(pack);
      return [operation.access];
    });
  }
}

/** Throws a `ScheduleError` if the tree is illegal or does not fit. */
export function planOfTree(tree: ScheduleTree, named: NamedScop, settings: Settings): GivenPlan {
  const marks = marksOf(tree, named);
  const strands = partsOf(tree, named).map((part) => new Strand(part));
  const outline = outlineOf(strands, marks);
  const widened = new Set(strands.flatMap(({ needsFloors, part }) => (needsFloors ? [part.statement] : [])));
  const statements = strands.map(({ part }) =>
    widened.has(part.statement) ? withFloorCounters(part, named.parameters) : part.statement,
  );
  const scop = widened.size === 0 ? named.scop : { ...named.scop, statements: [...new Set(statements)] };
  const dependences = computeDependences(scop);
  const whole = nominalPieces(scop);
  const pieces = new Map(
    statements.map((statement, at) => [
      strands[at],
      sizedAs(strands[at].part, whole[scop.statements.indexOf(statement)]),
    ]),
  );
  const refusal = ({ kind, dependence, pairs, counters }: Illegality, node?: ScheduleNode): ScheduleError => {
    const witness = new Witness(pairs, named.parameters);
    const [first, second] = (["source", "target"] as const).map((end) =>
      witness.instance(strands[statements.indexOf(dependence[end].statement)].part.tuple, counters[end]),
    );
    const array = named.nameOf(dependence.source.accesses[0].array);
    return new ScheduleError(
      `this schedule is illegal: ${first} must run before ${second}${witness.when}, since they touch one element of ${array}, but ${CONSEQUENCES[kind]}`,
      node,
    );
  };

  const objections = new Set<number | Access>();
  const fed = new Map<ScopArray, Illegality>();
  for (;;) {
    const builder = new Builder(settings, objections);
    const plan = builder.build(outline, pieces);
    const found = checkPlan(plan, dependences);
    if (found === undefined) {
      const idle = [...marks.values()].flatMap(({ packed }) => packed).find((pack) => !builder.packed.has(pack));
      if (idle === undefined) return { scop, plan, dependences };
      const why = fed.get(idle.array);
      if (why) throw refusal(why, idle.node);
      throw new ScheduleError(
        `nothing of ${named.nameOf(idle.array)} can be packed: that takes a load with no condition, which moves with the lanes and not with a jammed loop`,
        idle.node,
      );
    }
    const at = builder.loops.findIndex(({ role }) => role === found.loop?.role);
    const from = builder.loops[at]?.from;
    const threads = found.kind === "parallel" || found.kind === "wave" ? from?.marks.threads : undefined;
    if (found.kind === "packed") {
      for (const access of found.dependence.target.accesses) objections.add(access);
      fed.set(found.dependence.target.accesses[0].array, found);
    } else if (found.kind === "parallel" && threads === undefined) objections.add(at);
    else throw refusal(found, threads?.node ?? from?.node);
  }
}
